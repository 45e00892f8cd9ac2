"""One window's worth of boxes, made ready for any method."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from passerby.link.chains import Chains
from passerby.link.settings import MotionSettings, Settings
from passerby.matching import NONE
from passerby.motion.drift import Drift, units
from passerby.motion.smoothing import measure
from passerby.motion.sway import shared_shift
from passerby.tables import Array, Detections, Frames, Origin

AWAY_S = 1.0
"""Whoever is unseen for longer than this between two boxes at the picture's edge has left and come back."""


@dataclass(frozen=True)
class Batch:
    """Rows are in reading order. A row with an `owner` is final: it keeps its id and the links to its past."""

    frames: Frames
    detections: Detections
    size: tuple[float, float]
    tick: Array
    """Each row's place in `frames`."""
    reward: Array
    covered: Array
    """The greatest share of each box that another covers."""
    crowding: Array
    """The sum of each box's IoUs with the boxes of its frame, itself included."""
    group: Array
    """Rows link only within a group: one class in one shot."""
    owner: Array
    """The id that a row was given for good, or 0."""
    camera: Array
    """(frames, 2): how far the scenery has moved in the picture since the first frame."""

    def __len__(self) -> int:
        return len(self.tick)

    @property
    def corners(self) -> Array:
        return self.detections.corners

    @cached_property
    def detected(self) -> Array:
        """Statistics and evidence come from these boxes only."""
        return self.detections.origin == Origin.DETECTOR

    @cached_property
    def time_s(self) -> Array:
        return self.frames.time_s[self.tick]

    @cached_property
    def search_of_frame(self) -> Array:
        """A count of the frames in which a detector ran. Gaps are measured in these."""
        return np.cumsum(self.frames.searched)

    @cached_property
    def search(self) -> Array:
        return self.search_of_frame[self.tick]

    @cached_property
    def frame_s(self) -> float:
        """The usual time from one run of the detector to the next."""
        steps = np.sort(np.diff(self.frames.time_s[self.frames.searched]))
        return float(steps[len(steps) // 2]) if len(steps) else 1 / 30

    @cached_property
    def steady(self) -> Array:
        """The boxes with the camera's movement taken out."""
        return self.corners - np.tile(self.camera, 2).take(self.tick, axis=0) if self.camera.any() else self.corners

    @cached_property
    def at_edge(self) -> Array:
        """Whether a box touches a side of the picture, or is cut short by its top or bottom."""
        left, top, right, bottom = self.corners.T
        margin = 0.1 * (right - left) + 2
        cut_short = ((top < margin) | (bottom > self.size[1] - margin)) & (bottom - top < 1.5 * (right - left))
        return (left < margin) | (right > self.size[0] - margin) | cut_short

    def measured(self, drift: Drift, motion: MotionSettings) -> Array:
        """The boxes as the motion filter reads them."""
        obscured = motion.covered_noise * self.covered + motion.edge_noise * self.at_edge
        noise = np.exp(drift.noise_slope * (drift.usual_reward - self.reward) + obscured)
        return measure(self.steady, noise, self.tick, self.time_s, drift.lean)

    @cached_property
    def with_looks(self) -> Array:
        """The rows whose appearance was taken."""
        return self.detections.rows_with_looks()

    def looks(self, rows: Array) -> Array:
        return np.stack(self.detections.look[rows].tolist())

    def steadied(self, after: Array, settings: Settings) -> Self:
        """The batch with the camera's movement known: from the pictures, or else from the tracks in `after`."""
        if not settings.camera:
            return self
        shift = self.frames.shift
        if np.isnan(shift).all():
            chains = Chains.of(after)
            rows = chains.order[after[chains.order] != NONE]
            rows = rows[self.search[after[rows]] == self.search[rows] + 1]
            old, new = self.corners.take(rows, axis=0), self.corners.take(after[rows], axis=0)
            entries = chains.of_row[rows], self.tick[after[rows]]
            unit, reach = units(old), max(round(settings.camera_reach_s / self.frame_s), 2)
            moved = [(new[:, axis] + new[:, axis + 2] - old[:, axis] - old[:, axis + 2]) / 2 for axis in (0, 1)]
            shift = np.column_stack([shared_shift(*entries, axis, unit, len(self.frames), reach) for axis in moved])
        return replace(self, camera=np.cumsum(np.nan_to_num(shift), axis=0))
