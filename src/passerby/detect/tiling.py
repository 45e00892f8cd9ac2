"""Detecting in parts of a picture that is too large or too crowded for one look."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from passerby import boxes
from passerby.tables import Array, Table

_DUPLICATE_IOU = 0.7
_SURE_SCORE = 0.97
_CROWD = 25
_SMALL_PX = 48
_ALWAYS_TILED_SHRINKAGE, _WORTH_TILING_SHRINKAGE = 2.5, 1.4
_MOST_TILES_A_SIDE = 4
_OVERLAP = 0.25
_SEAM_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Found(Table):
    """The boxes of one picture."""

    corners: Array
    score: Array
    label: Array

    def without_duplicates(self) -> "Found":
        sized = np.hstack([self.corners[:, :2], self.corners[:, 2:] - self.corners[:, :2]])
        classes = np.unique(self.label, return_inverse=True)[1]
        kept = cv2.dnn.NMSBoxesBatched(sized.tolist(), self.score.tolist(), classes.tolist(), 0.0, _DUPLICATE_IOU)
        return self[np.array(kept, np.int64)]


def detect_in_tiles(image: Array, detect: Callable[[Array], Found], shrinkage: float) -> Found:
    """Look at the whole picture, which `detect` shrinks by that factor, and then at tiles if it calls for them."""
    whole = detect(image).without_duplicates()
    if (count := _tiles_a_side(whole, shrinkage)) == 1:
        return whole
    size = np.array(image.shape[1::-1])
    side = np.ceil(size / (count - (count - 1) * _OVERLAP)).astype(int)
    parts, in_a_tile = [], np.zeros(len(whole), bool)
    for place in itertools.product(range(count), repeat=2):
        start = (size - side) * place // (count - 1)
        end = start + side
        found = detect(image[start[1] : end[1], start[0] : end[0]])
        found = replace(found, corners=found.corners + np.tile(start, 2))
        low = np.where(start > 0, start + _SEAM_SHARE * side, -np.inf)
        high = np.where(end < size, end - _SEAM_SHARE * side, np.inf)
        parts.append(found[_within(found.corners, low, high)])
        # The wider margin leaves no box that both looks pass over.
        in_a_tile |= _within(whole.corners, low + _SEAM_SHARE * side, high - _SEAM_SHARE * side)
    return Found.join([whole[~in_a_tile], *parts]).without_duplicates()


def _within(corners: Array, low: Array, high: Array) -> Array:
    return np.minimum(corners[:, :2] - low, high - corners[:, 2:]).min(axis=1) > 0


def _tiles_a_side(whole: Found, shrinkage: float) -> int:
    heights = boxes.heights(whole.corners[whole.score > _SURE_SCORE]) / shrinkage
    mostly_small = len(heights) > 0 and np.median(heights) < _SMALL_PX
    if (
        shrinkage > _ALWAYS_TILED_SHRINKAGE
        or len(heights) >= _CROWD
        or (mostly_small and shrinkage > _WORTH_TILING_SHRINKAGE)
    ):
        return min(max(math.ceil(shrinkage / 1.5), 2), _MOST_TILES_A_SIDE)
    return 1
