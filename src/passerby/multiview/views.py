"""What one camera saw, in the form that calibration and association read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from passerby import boxes
from passerby.tables import Array, Frames, Table, runs

_SPEED_SPAN_S = 0.3
_CUT_SPREAD_HEIGHTS = np.array([0.06, 0.3, 0.3])


@dataclass(frozen=True, eq=False)
class Sightings(Table):
    """A row for each box that the view's own tracker kept, and for each good one that it left over; in frame order."""

    frame: Array
    time_s: Array
    corners: Array
    drawn: Array
    """The corners as the tracker smoothed them."""
    score: Array
    label: Array
    origin: Array
    reward: Array
    track: Array
    """The view's own identity, from 1. A box that was left over has one to itself."""
    look: Array
    clarity: Array


@dataclass(frozen=True, eq=False)
class View:
    name: str
    size: tuple[float, float]
    frames: Frames
    boxes: Sightings
    camera_moves: bool = False

    @cached_property
    def frame_s(self) -> float:
        return float(np.median(np.diff(self.frames.time_s))) if len(self.frames) > 1 else 1.0

    @cached_property
    def axis(self) -> Array:
        """(n, 3): each box's middle column, bottom and top. A side that the frame cut off is put further out."""
        left, top, right, bottom = self.boxes.corners.T
        outward = np.column_stack([np.sign(left + right - self.size[0]), np.ones(len(top)), -np.ones(len(top))])
        return np.column_stack([(left + right) / 2, bottom, top]) + 0.5 * outward * self.cut_spread

    @cached_property
    def height(self) -> Array:
        return boxes.heights(self.boxes.corners)

    @cached_property
    def cut_spread(self) -> Array:
        """(n, 3): pixels of doubt about `axis` where a box ends at the frame. Boxes that reach beyond it are whole."""
        near = np.abs(self.boxes.corners - (0, 0, *self.size)) < 0.008 * max(self.size)
        cut = np.column_stack([near[:, 0] | near[:, 2], near[:, 3], near[:, 1]])
        return cut * _CUT_SPREAD_HEIGHTS * self.height[:, None]

    @cached_property
    def speed(self) -> Array:
        """(n, 3): pixels a second by which `axis` moves along the view's own tracks."""
        order, clock = self._along_tracks
        reach_s = max(_SPEED_SPAN_S, 1.1 * self.frame_s)
        early, late = order[np.searchsorted(clock, clock - reach_s)], order[np.searchsorted(clock, clock + reach_s) - 1]
        left, top, right, bottom = (self.boxes.drawn[late] - self.boxes.drawn[early]).T
        speed, span_s = np.empty((len(order), 3)), self.boxes.time_s[late] - self.boxes.time_s[early]
        speed[order] = np.column_stack([(left + right) / 2, bottom, top]) / np.maximum(span_s, 1e-9)[:, None]
        return speed

    def at(self, times_s: Array) -> tuple[Array, Array]:
        """The boxes of the frame nearest to each time, if one is near: their rows, and which time each is for."""
        clock = self.frames.time_s
        nearest = np.searchsorted((clock[1:] + clock[:-1]) / 2, times_s)
        first, end = (np.searchsorted(self.boxes.frame, self.frames.frame[nearest], side) for side in ("left", "right"))
        counts = (end - first) * (np.abs(clock[nearest] - times_s) <= self.frame_s)
        return runs(first, counts), np.repeat(np.arange(len(times_s)), counts)

    def nearest_in_track(self, rows: Array) -> tuple[Array, Array]:
        """For every box, the place in `rows` of the nearest one in its own track, and the seconds between the two."""
        order, sorted_clock = self._along_tracks
        clock = np.empty(len(order))
        clock[order] = sorted_clock
        rank = np.argsort(clock[rows], kind="stable")
        known = clock[rows[rank]]
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, clock)
        return rank[nearest], np.abs(known[nearest] - clock)

    def only(self, rows: Array) -> Self:
        return replace(self, boxes=self.boxes[rows])

    def backwards(self) -> Self:
        """The same footage played in reverse, which shows the same places and no true coincidences."""
        frames, seen = self.frames[::-1], self.boxes[::-1]
        last, both_s = frames.frame[0], frames.time_s[0] + frames.time_s[-1]
        return replace(
            self,
            frames=replace(frames, frame=last - frames.frame, time_s=both_s - frames.time_s),
            boxes=replace(seen, frame=last - seen.frame, time_s=both_s - seen.time_s),
        )

    @cached_property
    def _along_tracks(self) -> tuple[Array, Array]:
        """The rows track by track, and a rising clock for them on which different tracks lie far apart."""
        order = np.argsort(self.boxes.track, kind="stable")
        return order, self.boxes.track[order] * (np.ptp(self.frames.time_s) + 100) + self.boxes.time_s[order]
