"""Boxes cut out of a picture at one small size."""

import cv2
import numpy as np

from passerby.tables import Array

PATCH_WIDTH, PATCH_HEIGHT = 32, 64


def cut_patches(image: Array, corners: Array) -> Array:
    """(n, 64, 32, 3). What lies beyond the picture repeats its edge, so that body parts stay in their places."""
    patches = np.empty((len(corners), PATCH_HEIGHT, PATCH_WIDTH, 3), np.uint8)
    for patch, (left, top, right, bottom) in zip(patches, corners.tolist(), strict=True):
        # Sampling at twice the size and halving keeps fine patterns from aliasing.
        across, down = (right - left) / (2 * PATCH_WIDTH), (bottom - top) / (2 * PATCH_HEIGHT)
        to_image = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        double = cv2.warpAffine(
            image, to_image, (2 * PATCH_WIDTH, 2 * PATCH_HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        cv2.resize(double, (PATCH_WIDTH, PATCH_HEIGHT), dst=patch, interpolation=cv2.INTER_AREA)
    return patches
