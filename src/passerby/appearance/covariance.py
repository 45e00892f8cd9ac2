"""The region covariance of 11 features on a 32×64 patch (Yun, Paper A, §2.2)."""

import cv2
import numpy as np

from passerby.appearance.patches import PATCH_HEIGHT, PATCH_WIDTH
from passerby.compiled import kernel
from passerby.tables import Array

FEATURES = 11
# Flat and grey regions would be singular. Differences below these variances are taken for noise.
_FLOOR = np.diag([0, 0, *[8.0] * 3, *[2.0] * 5, 0.01])


def pixel_features(image: Array) -> Array:
    """(height, width, 9): r, g, b, |Ix|, |Iy|, |Ixx|, |Iyy|, and the gradient's magnitude and orientation (2)."""
    colour = image.astype(np.float32)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    dx, dy, dxx, dyy = (cv2.Sobel(grey, cv2.CV_32F, x, y, ksize=1) for x, y in ((1, 0), (0, 1), (2, 0), (0, 2)))
    angle = np.arctan(dy / (dx + 1e-3))
    return np.dstack([colour, np.abs(dx), np.abs(dy), np.abs(dxx), np.abs(dyy), np.hypot(dx, dy), angle])


def region_covariances(features: Array, warps: Array) -> Array:
    """(n, 11, 11). Each of the `warps` (n, 3, 3) takes the square from −½ to ½ to a region of `features`."""
    return _covariances(features, np.ascontiguousarray(warps, np.float32)) + _FLOOR


def patch_covariance(patch: Array) -> Array:
    whole = np.array([[[PATCH_WIDTH, 0, PATCH_WIDTH / 2], [0, PATCH_HEIGHT, PATCH_HEIGHT / 2], [0, 0, 1]]])
    return region_covariances(pixel_features(patch), whole)[0]


@kernel
def _covariances(features: Array, warps: Array) -> Array:
    height, width, count = features.shape[0], features.shape[1], PATCH_WIDTH * PATCH_HEIGHT
    samples, found = np.empty((FEATURES, count), np.float32), np.empty((len(warps), FEATURES, FEATURES))
    for n in range(len(warps)):
        m = warps[n]
        for k in range(count):
            column, row = k % PATCH_WIDTH, k // PATCH_WIDTH
            u, v = (column + 0.5) / PATCH_WIDTH - 0.5, (row + 0.5) / PATCH_HEIGHT - 0.5
            depth = 1 / (m[2, 0] * u + m[2, 1] * v + m[2, 2])
            x = int(min(max((m[0, 0] * u + m[0, 1] * v + m[0, 2]) * depth, 0), width - 1))
            y = int(min(max((m[1, 0] * u + m[1, 1] * v + m[1, 2]) * depth, 0), height - 1))
            samples[0, k], samples[1, k] = column, row
            for f in range(2, FEATURES):
                samples[f, k] = features[y, x, f - 2]
        for f in range(FEATURES):
            total = np.float32(0)
            for k in range(count):
                total += samples[f, k]
            for k in range(count):
                samples[f, k] -= total / np.float32(count)
            for other in range(f + 1):
                total = np.float32(0)
                for k in range(count):
                    total += samples[f, k] * samples[other, k]
                found[n, f, other] = found[n, other, f] = total / (count - 1)
    return found
