"""Tables of parallel arrays: the form in which frames and boxes travel through passerby."""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DEFAULT_LABEL = "person"


def copy_records(records: Array) -> Array:
    """As bytes, which is many times faster than NumPy's copy of each field."""
    return records.view(np.uint8).copy().view(records.dtype)


def runs(first: Array, counts: Array) -> Array:
    """The ranges from each `first`, `counts` long, end to end."""
    return np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def sums_by(group: Array, values: Array, count: int) -> Array:
    """The sum of the rows of each group, from 0 up to `count`."""
    order = np.argsort(group, kind="stable")
    first, sums = np.flatnonzero(np.diff(group[order], prepend=-1)), np.zeros((count, *values.shape[1:]))
    sums[group[order[first]]] = np.add.reduceat(values[order], first)
    return sums


def has_values(column: Array) -> Array:
    """Which entries of a column of objects are not None."""
    return np.frombuffer(bytes(map(operator.is_not, column.tolist(), itertools.repeat(None))), bool)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length. Indexing picks rows, as it does in NumPy."""

    def __post_init__(self) -> None:
        for name, column in self.columns().items():
            if len(column) != len(self):
                raise ValueError(f"{type(self).__name__}.{name}: expected {len(self)} rows, got shape {column.shape}")

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Array | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(**{name: column[rows] for name, column in self.columns().items()})
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(**{name: column.take(rows, axis=0) for name, column in self.columns().items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One table with the rows of all the parts, in order."""
        filled = [part for part in parts if len(part)] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        return cls(**{f.name: np.concatenate([getattr(part, f.name) for part in filled]) for f in fields(cls)})


@dataclass(frozen=True, eq=False)
class Frames(Table):
    """A row for each frame, whether or not anybody is in it."""

    frame: Array
    time_s: Array
    searched: Array
    """Whether a detector ran. Only then does a missing box count against a track."""
    shift: Array
    """(n, 2): pixels by which the scenery moved since the frame before; NaN where there were no pictures."""
    cut: Array
    """Whether a new shot begins."""

    @classmethod
    def without_pictures(cls, frame: Array, time_s: Array) -> Self:
        count = len(frame)
        return cls(frame, time_s, np.ones(count, bool), np.full((count, 2), np.nan), np.zeros(count, bool))

    @classmethod
    def one(cls, frame: int, time_s: float, searched: bool, shift: Array, cut: bool) -> Self:
        return cls(np.array([frame]), np.array([time_s], float), np.array([searched]), shift[None], np.array([cut]))


class Origin(IntEnum):
    """What made a box."""

    DETECTOR = 0
    FLOW = 1
    INSTANCE = 2


@dataclass(frozen=True, eq=False)
class Detections(Table):
    """A row for each box that a detector gave, or that was carried from one."""

    frame: Array
    corners: Array
    """(n, 4): left, top, right, bottom, in pixels from 0."""
    score: Array
    label: Array
    look: Array
    """Objects: the box's appearance as a vector, or None where none was taken."""
    origin: Array
    thread: Array
    """Shared by a run of detections and the boxes carried from them; 0 for none."""
    firm: Array
    """False for a carried box that nothing has borne out. It takes no part in linking."""
    palette: Array
    """Objects: the colours that the instance-specific detector learned at this box, or None."""

    @classmethod
    def of(cls, frame: Array, corners: Array, score: Array, label: Array | None = None) -> Self:
        label = np.full(len(frame), DEFAULT_LABEL) if label is None else label
        look, palette = np.empty((2, len(frame)), object)
        origin, thread, firm = np.zeros(len(frame), np.int8), np.zeros(len(frame), np.int64), np.ones(len(frame), bool)
        return cls(frame, corners, score, label, look, origin, thread, firm, palette)

    @classmethod
    def empty(cls) -> Self:
        return cls.of(np.empty(0, np.int64), np.empty((0, 4)), np.empty(0))

    def between(self, first: int, last: int) -> Self:
        """The rows of frames `first` to `last`, of a table in frame order."""
        return self[np.searchsorted(self.frame, first) : np.searchsorted(self.frame, last, side="right")]

    def likeliest(self) -> Array:
        """The corners of the boxes in about the upper half of the range of scores, whatever scale those are on."""
        return (
            self.corners[self.score >= (self.score.min() + self.score.max()) / 2 - 0.25] if len(self) else self.corners
        )

    def rows_with_looks(self) -> Array:
        return np.flatnonzero(has_values(self.look))


Parcel = tuple[Frames, Detections]
"""Consecutive frames, and their boxes."""
