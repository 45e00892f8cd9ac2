"""Corrections, and their file. Each points at a box in a frame, never at an id, so that it outlives the ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.io.json_files import check_version, read_json
from passerby.limits import MAX_CORRECTIONS
from passerby.polygons import typed_numbers
from passerby.tables import Array
from passerby.tracks import SceneTracks, Tracks

_FORMAT_VERSION = 1
_LEAST_IOU, _NEAR_FRAMES = 0.3, 3


class Anchor(NamedTuple):
    frame: int
    box: tuple[float, ...]
    """x, y, width and height."""
    view: str | None = None

    @classmethod
    def at(cls, tracks: Tracks, row: int) -> Self:
        left, top, right, bottom = tracks.corners[row].tolist()
        box = tuple(round(value, 1) for value in (left, top, right - left, bottom - top))
        return cls(int(tracks.frame[row]), box, str(tracks.view[row]) if isinstance(tracks, SceneTracks) else None)

    def to_json(self) -> dict[str, Any]:
        return {"frame": self.frame, "box": self.box} | ({} if self.view is None else {"view": self.view})

    def find(self, tracks: Tracks) -> int | None:
        """The row that it points at."""
        near: Array = np.abs(tracks.frame - self.frame) <= _NEAR_FRAMES
        rows = np.flatnonzero(near & (tracks.view == self.view) if isinstance(tracks, SceneTracks) else near)
        iou = boxes.iou(tracks.corners[rows], boxes.from_corner_and_size(np.array([self.box])))
        fit = np.where(iou > _LEAST_IOU, iou - 0.2 * np.abs(tracks.frame[rows] - self.frame), -np.inf)
        return int(rows[np.argmax(fit)]) if np.isfinite(fit).any() else None

    def __str__(self) -> str:
        return f"the box at {self.box[0]:.0f},{self.box[1]:.0f} in frame {self.frame}" + (
            f" of {self.view}" if self.view else ""
        )


@dataclass(frozen=True)
class Corrections:
    same: tuple[tuple[Anchor, Anchor], ...] = ()
    different: tuple[tuple[Anchor, Anchor], ...] = ()
    names: tuple[tuple[Anchor, str], ...] = ()
    place: str = "the corrections"

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_json(read_json(path), path)

    @classmethod
    def from_json(cls, content: Any, path: Path) -> Self:
        lists = ("same", "different", "names")
        if not isinstance(content, dict) or not set(content) <= {"kind", "format_version", *lists}:
            raise InputError(f"{path}: holds no corrections; give a file from the report, or from passerby correct")
        check_version(path, content, _FORMAT_VERSION)
        found: dict[str, Any] = {}
        for kind in lists:
            entries = content.get(kind, [])
            if not isinstance(entries, list) or len(entries) > MAX_CORRECTIONS:
                raise InputError(f"{path}: {kind} is not a list of up to {MAX_CORRECTIONS:,}; save the file again")
            found[kind] = tuple(
                _entry(f"{path}, {kind} {number}", kind, entry) for number, entry in enumerate(entries, 1)
            )
        return cls(**found, place=str(path))

    def to_json(self) -> dict[str, Any]:
        pairs = {kind: [[a.to_json(), b.to_json()] for a, b in getattr(self, kind)] for kind in ("same", "different")}
        names = [[anchor.to_json(), name] for anchor, name in self.names]
        return {"kind": "corrections", "format_version": _FORMAT_VERSION, **pairs, "names": names}

    def __add__(self, other: Self) -> Self:
        joined: dict[str, Any] = {
            k: tuple(dict.fromkeys(getattr(self, k) + getattr(other, k))) for k in ("same", "different", "names")
        }
        return type(self)(**joined, place=self.place)


def _entry(place: str, kind: str, entry: Any) -> tuple[Anchor, Anchor | str]:
    if not isinstance(entry, list) or len(entry) != 2:
        raise InputError(f"{place}: is not a pair; give a box and {'a name' if kind == 'names' else 'another'}")
    return _anchor(place, entry[0]), str(entry[1]).strip() if kind == "names" else _anchor(place, entry[1])


def _anchor(place: str, entry: Any) -> Anchor:
    entry = entry if isinstance(entry, Mapping) else {}
    box, frame, view = (
        typed_numbers(entry.get("box")),
        str(entry.get("frame")).strip().removesuffix(".0"),
        entry.get("view"),
    )
    if len(box) != 4 or box[2:].min() <= 0 or not frame.isdecimal() or len(frame) > 12:
        raise InputError(f'{place}: points at no box; give {{"frame": N, "box": [x, y, width, height]}}')
    return Anchor(int(frame), tuple(box.tolist()), None if view is None else str(view))
