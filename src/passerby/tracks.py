"""The result of tracking, and its files."""

from dataclasses import dataclass, fields
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from passerby import boxes
from passerby.errors import InputError
from passerby.io.box_files import BoxFile
from passerby.io.sheets import plain_name
from passerby.io.track_files import as_text, write_tracks
from passerby.tables import DEFAULT_LABEL, Array, Table

DETECTED, FILLED, FOLLOWED, PROJECTED = "detected", "filled", "followed", "projected"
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
    """'detected'; 'carried' by optical flow; 'extended' by the instance detector; 'filled' along a gap; or
    'projected' from other views."""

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
        further = cls._further_columns(file)
        tracks = cls(file.frame, time_s, file.ids(further.get("view")), file.corners, score, label, origin, **further)
        return tracks[np.lexsort((tracks.id, tracks.frame, *([further["view"]] if further else [])))]

    @classmethod
    def _further_columns(cls, file: BoxFile) -> dict[str, Array]:
        if (column := file.sheet.find("view")) is not None and len(np.unique(file.sheet.texts(column))) > 1:
            raise InputError(f"{file.sheet.path}: holds several views; keep the rows of one, or load it as SceneTracks")
        return {}

    @classmethod
    def from_polars(cls, table: pl.DataFrame) -> Self:
        """The inverse of `to_polars`."""
        frame, time_s, ids, score = (table[name].to_numpy() for name in ("frame", "time_s", "id", "score"))
        corners = boxes.from_corner_and_size(table.select("x", "y", "width", "height").to_numpy())
        further = [field.name for field in fields(cls)[len(fields(Tracks)) :]]
        columns = [table[name] for name in ("class", "origin", *further)]
        rest = (np.array(c.to_list(), str) if c.dtype == pl.String else c.to_numpy() for c in columns)
        return cls(frame, time_s, ids, corners, score, *rest)

    def save(self, path: str | PathLike[str]) -> None:
        """Write .csv, .parquet, .jsonl, .xml (CVAT) or .txt (MOT text, which counts from 1), as the name ends."""
        write_tracks(self.to_polars().lazy(), Path(path))

    def to_polars(self) -> pl.DataFrame:
        """The columns of tracks.csv."""
        numbers = {
            name: getattr(self, name) for name in ("frame", "time_s", "id", "x", "y", "width", "height", "score")
        }
        texts = {"class": self.label, "origin": self.origin}
        further = {field.name: getattr(self, field.name) for field in fields(self)[len(fields(Tracks)) :]}
        columns = (numbers | texts | further).items()
        return pl.DataFrame(
            [pl.Series(n, c.tolist(), pl.String) if c.dtype.kind == "U" else pl.Series(n, c) for n, c in columns]
        )

    def to_pandas(self) -> Any:
        """The same as a pandas DataFrame. Needs pandas."""
        table = self.to_polars()
        return import_module("pandas").DataFrame({column.name: column.to_numpy() for column in table})

    def _repr_html_(self) -> str:
        return f"<p>Tracks of {len(np.unique(self.id))} identities</p>{self.to_polars()._repr_html_()}"

    def __repr__(self) -> str:
        return f"Tracks of {len(np.unique(self.id))} identities, {self.to_polars()}"


@dataclass(frozen=True, eq=False, repr=False)
class Followed(Tracks):
    """The rows of chosen targets. `score` is the confidence, from 0 to 1."""

    lost: Array
    """True where the target is out of sight, and the box only a guess."""


@dataclass(frozen=True, eq=False, repr=False)
class FollowedInViews(Followed):
    """The same from several cameras, view by view. Frames and times are each view's own."""

    view: Array


@dataclass(frozen=True, eq=False, repr=False)
class SceneTracks(Tracks):
    """The rows of several cameras, view by view. Frames and times are each view's own; ids are the scene's."""

    view: Array
    scene_time_s: Array
    """On the clock of the first view that shares this one's ground."""
    ground_x: Array
    """The person's place in metres, from all views; NaN in a view that shares no ground."""
    ground_y: Array

    @classmethod
    def _further_columns(cls, file: BoxFile) -> dict[str, Array]:
        sheet = file.sheet
        if (view := sheet.find("view")) is None:
            raise InputError(f"{sheet.path}: has no column called view; give the table of a scene")
        places = {name: sheet.find(plain_name(name)) for name in ("scene_time_s", "ground_x", "ground_y")}
        numbers = {
            name: np.full(len(file.frame), np.nan) if at is None else sheet.numbers_or_nan(at)
            for name, at in places.items()
        }
        return {"view": as_text(sheet.texts(view))} | numbers
