"""The result of tracking, and its files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from passerby import boxes
from passerby.io.box_files import BoxFile
from passerby.io.track_files import as_text, write_tracks
from passerby.tables import DEFAULT_LABEL, Array, Table

DETECTED, FILLED, FOLLOWED = "detected", "filled", "followed"
ORIGINS = (DETECTED, "carried", "extended")
"""A row's word for each `Origin`."""


@dataclass(frozen=True, eq=False, repr=False)
class Tracks(Table):
    """A row for each person in each frame, ordered by frame and id. Every column is a NumPy array.

    Frames and pixels count from 0, and ids from 1. `tracks[tracks.id == 3]` picks rows.
    """

    frame: Array
    time_s: Array
    id: Array
    corners: Array
    """(n, 4): left, top, right, bottom."""
    score: Array
    """The detector's own score; 0 for a row that was not detected."""
    label: Array
    """The class, such as 'person'."""
    origin: Array
    """'detected'; 'carried' by optical flow; 'extended' by the instance detector; or 'filled' along a gap."""

    @property
    def x(self) -> Array:
        return self.corners[:, 0]

    @property
    def y(self) -> Array:
        return self.corners[:, 1]

    @property
    def width(self) -> Array:
        return boxes.widths(self.corners)

    @property
    def height(self) -> Array:
        return boxes.heights(self.corners)

    @classmethod
    def empty(cls) -> Self:
        whole, real, text = np.empty(0, np.int64), np.empty(0), np.empty(0, str)
        return cls(whole, real, whole, np.empty((0, 4)), real, text, text)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read CSV, Parquet or MOT text, another tracker's too. Times are NaN where the file has none."""
        file = BoxFile.read(Path(path))
        time_s, score = file.numbers("time", np.nan), file.numbers("score", 1.0)
        label, origin = as_text(file.texts("class", DEFAULT_LABEL)), file.texts("origin", DETECTED)
        tracks = cls(file.frame, time_s, file.ids(), file.corners, score, label, origin)
        return tracks[np.lexsort((tracks.id, tracks.frame))]

    @classmethod
    def from_polars(cls, table: pl.DataFrame) -> Self:
        """The inverse of `to_polars`."""
        frame, time_s, ids, score = (table[name].to_numpy() for name in ("frame", "time_s", "id", "score"))
        corners = boxes.from_corner_and_size(table.select("x", "y", "width", "height").to_numpy())
        return cls(
            frame, time_s, ids, corners, score, *(np.array(table[name].to_list(), str) for name in ("class", "origin"))
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write .csv, .parquet or .txt (MOT text, with frames and pixels from 1), as the name ends."""
        write_tracks(self.to_polars().lazy(), Path(path))

    def to_polars(self) -> pl.DataFrame:
        """The columns of tracks.csv."""
        numbers = {
            name: getattr(self, name) for name in ("frame", "time_s", "id", "x", "y", "width", "height", "score")
        }
        texts = {"class": self.label, "origin": self.origin}
        return pl.DataFrame(numbers | {name: pl.Series(text.tolist(), dtype=pl.String) for name, text in texts.items()})

    def __repr__(self) -> str:
        return f"Tracks of {len(np.unique(self.id))} identities, {self.to_polars()}"


@dataclass(frozen=True, eq=False, repr=False)
class Followed(Tracks):
    """The rows of chosen targets. `score` is the confidence, from 0 to 1."""

    lost: Array
    """True where the target is out of sight, and the box only a guess."""

    def to_polars(self) -> pl.DataFrame:
        return super().to_polars().with_columns(lost=pl.Series(self.lost))
