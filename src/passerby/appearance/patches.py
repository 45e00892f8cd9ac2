"""Boxes cut out of a picture at one small size."""

import math

import cv2
import numpy as np

from passerby.tables import Array

PATCH_WIDTH, PATCH_HEIGHT = 32, 64


def cut_patches(image: Array, corners: Array) -> Array:
    """(n, 64, 32, 3)."""
    patches = np.empty((len(corners), PATCH_HEIGHT, PATCH_WIDTH, 3), np.uint8)
    for patch, box in zip(patches, corners, strict=True):
        patch[:] = cut_patch(image, box, (PATCH_WIDTH, PATCH_HEIGHT))
    return patches


def cut_patch(image: Array, box: Array, size: tuple[int, int]) -> Array:
    """The box at that width and height. What lies beyond the picture repeats its edge, so parts stay in place."""
    left, top, right, bottom = box.tolist()
    # Sampling at twice the size and halving keeps fine patterns from aliasing.
    factor = 2 if math.sqrt((right - left) * (bottom - top) / (size[0] * size[1])) > 1.5 else 1
    width, height = factor * size[0], factor * size[1]
    across, down = (right - left) / width, (bottom - top) / height
    to_image = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return patch if factor == 1 else cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
