"""When and where the detector looks. It is chosen from the pictures alone, so a busy machine changes nothing."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from passerby import boxes
from passerby.link.settings import KeyframeSettings
from passerby.tables import Array

_CELL_PX = 6
_CHANGED_LEVELS, _CHANGED_SHARE = 14, 0.3
_LEAST_CELLS = 3
_STILL_CAMERA_PX = 1.0
_MOST_REGION_SHARE = 0.6
_REGION_MARGIN, _LEAST_REGION = 0.08, 0.45
_JITTER_S = 1e-3


class Look(NamedTuple):
    region: Array | None = None
    """The corners of the only part in which there is something to see."""
    least_height_px: float = 0.0
    """How tall the smaller people are, if that is known."""


class Keyframes:
    """`every_s` fixes the interval; None leaves it to the content."""

    def __init__(self, every_s: float | None, settings: KeyframeSettings) -> None:
        self._every_s, self._settings = every_s, settings
        self._last_s = self._thorough_s = -math.inf
        self._reduced, self._restless, self._shift = np.empty((0, 0), np.uint8), np.empty((0, 0), bool), np.zeros(2)

    def plan(
        self,
        time_s: float,
        reduced: Array,
        shift: Array,
        cut: bool,
        people: Array,
        in_doubt: bool,
        size: tuple[int, int],
    ) -> Look | None:
        """How to search this frame, or None. `people` are the boxes being carried, in the source's pixels."""
        settings, waited_s = self._settings, time_s - self._last_s + _JITTER_S
        self._shift += np.nan_to_num(shift)
        fresh = cut or reduced.shape != self._reduced.shape
        if not fresh and waited_s < (
            min(settings.soonest_s, settings.usual_s) if self._every_s is None else self._every_s
        ):
            return None
        still = not fresh and np.abs(self._shift).max() * reduced.shape[1] / size[0] < _STILL_CAMERA_PX
        changed = self._changed(reduced) if still and self._every_s is None else None
        untracked = None if changed is None else changed & ~_cells_of(people, size, changed.shape)
        if self._every_s is None and not fresh and waited_s < self._patience_s(untracked, len(people), in_doubt):
            return None
        self._last_s, self._reduced, self._shift = time_s, reduced, np.zeros(2)
        self._restless = (
            np.empty((0, 0), bool) if untracked is None else cv2.dilate(untracked.astype(np.uint8), np.ones((5, 5))) > 0
        )
        if fresh or time_s - self._thorough_s >= settings.thorough_s or not settings.thrift:
            self._thorough_s = time_s
            return Look()
        heights = boxes.heights(people)
        return Look(None if changed is None else _region(changed, people, size), heights.min() if len(heights) else 0.0)

    def _changed(self, reduced: Array) -> Array:
        different = (cv2.absdiff(reduced, self._reduced) > _CHANGED_LEVELS).astype(np.float32)
        cells = max(reduced.shape[1] // _CELL_PX, 1), max(reduced.shape[0] // _CELL_PX, 1)
        return cv2.resize(different, cells, interpolation=cv2.INTER_AREA) > _CHANGED_SHARE

    def _patience_s(self, untracked: Array | None, people: int, in_doubt: bool) -> float:
        """Motion that the last search did not explain, such as leaves or traffic, brings no search forward."""
        settings = self._settings
        if in_doubt or (
            untracked is not None
            and untracked.shape == self._restless.shape
            and (untracked & ~self._restless).sum() >= _LEAST_CELLS
        ):
            return settings.soonest_s
        return settings.idle_s if untracked is not None and not people and not untracked.any() else settings.usual_s


def _cells_of(people: Array, size: tuple[int, int], shape: tuple[int, ...]) -> Array:
    """The cells that these people and their recent steps cover."""
    cells, reach = np.zeros(shape, bool), boxes.heights(people)[:, None] * (-0.35, -0.15, 0.35, 0.15)
    for left, top, right, bottom in (
        ((people + reach) * np.tile(np.divide(shape[::-1], size), 2)).clip(0).astype(int).tolist()
    ):
        cells[top : bottom + 1, left : right + 1] = True
    return cells


def _region(changed: Array, people: Array, size: tuple[int, int]) -> Array | None:
    rows, columns = np.nonzero(changed | _cells_of(people, size, changed.shape))
    if not len(rows):
        return None
    places = np.column_stack([columns, rows])
    low, high = places.min(axis=0) / changed.shape[::-1], (places.max(axis=0) + 1) / changed.shape[::-1]
    # The detector needs some surroundings to judge by.
    span = np.clip(high - low + 2 * _REGION_MARGIN, _LEAST_REGION, 1)
    low = np.clip((low + high - span) / 2, 0, 1 - span)
    return (
        np.round(np.concatenate([low, low + span]) * np.tile(size, 2)).astype(int)
        if span.prod() <= _MOST_REGION_SHARE
        else None
    )
