"""Hiding people in a picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from passerby import boxes
from passerby.io.archive import read_archive, write_archive
from passerby.tables import Array

_HELD_S = 0.5
"""The detector does not run on every frame, so its boxes are kept hidden for this long before and after."""
_MARGIN_HEIGHTS, _SPREAD_HEIGHTS_PER_S = 0.1, 0.8
_CELLS_A_HEIGHT = 5
_KIND, _FORMAT_VERSION = "list of blurred boxes", 1


@dataclass(frozen=True)
class Veil:
    """Every box that a detector gave, tracked or not, in time order."""

    time_s: Array
    corners: Array

    def hide(self, image: Array, tracked: Array, time_s: float) -> None:
        """In place. Each box is brought down to a few cells of colour, which cannot be undone."""
        near = slice(*np.searchsorted(self.time_s, (time_s - _HELD_S, time_s + _HELD_S)))
        corners = np.vstack([tracked, self.corners[near]])
        away_s = np.append(np.zeros(len(tracked)), np.abs(self.time_s[near] - time_s))
        height = boxes.heights(corners)
        margin = height[:, None] * (_MARGIN_HEIGHTS + away_s[:, None] * (_SPREAD_HEIGHTS_PER_S, 0.1))
        covered = (corners + np.hstack([-margin, margin])).clip(0, np.tile(image.shape[1::-1], 2)).round().astype(int)
        # Boxes of about one size share a coarse copy of the picture. The coarsest is pasted last, over finer ones.
        level = np.ceil(np.log2(np.maximum(height / _CELLS_A_HEIGHT, 4))).astype(int)
        size, clear = image.shape[1::-1], image.copy()
        for own in np.unique(level).tolist():
            small = cv2.resize(clear, [max(side >> own, 1) for side in size], interpolation=cv2.INTER_AREA)
            coarse = cv2.resize(small, size, interpolation=cv2.INTER_LINEAR)
            for left, top, right, bottom in covered[level == own].tolist():
                image[top:bottom, left:right] = coarse[top:bottom, left:right]


def write_veils(veils: Mapping[str, Veil], path: Path) -> None:
    arrays = {f"{n} {key}": column for n, veil in enumerate(veils.values()) for key, column in vars(veil).items()}
    write_archive(path, _KIND, _FORMAT_VERSION, {"views": list(veils)}, arrays)


def read_veils(path: Path) -> dict[str, Veil]:
    header, arrays = read_archive(path, _KIND, _FORMAT_VERSION)
    return {name: Veil(arrays[f"{n} time_s"], arrays[f"{n} corners"]) for n, name in enumerate(header["views"])}
