"""Reading detections, tracks and ground truth: MOT text, or tables with named columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.io.sheets import Sheet, read_sheet
from passerby.limits import MAX_BOXES_PER_FRAME, MAX_FRAME_NUMBER
from passerby.tables import DEFAULT_LABEL, Array, Detections

_SPELLINGS = {
    "frame": ("frame", "frameid", "frameindex", "frameidx", "framenumber", "framenum", "frameno"),
    "time": ("times", "time", "seconds"),
    "id": ("id", "trackid", "trackerid", "objectid"),
    "score": ("score", "confidence", "conf", "probability", "prob"),
    "class": ("classname", "class", "label", "category", "classid", "cls", "name"),
    "origin": ("origin",),
    "left": ("x1", "xmin", "left", "bbleft", "bboxleft", "xtl", "x", "bboxx"),
    "top": ("y1", "ymin", "top", "bbtop", "bboxtop", "ytl", "y", "bboxy"),
    "right": ("x2", "xmax", "right", "xbr"),
    "bottom": ("y2", "ymax", "bottom", "ybr"),
    "centre x": ("cx", "xc", "xcenter", "xcentre", "centerx", "centrex"),
    "centre y": ("cy", "yc", "ycenter", "ycentre", "centery", "centrey"),
    "width": ("width", "w", "bbwidth", "bboxwidth", "bboxw"),
    "height": ("height", "h", "bbheight", "bboxheight", "bboxh"),
}
_LAYOUTS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("centre x", "centre y", "width", "height"),
)
_MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "truth class")


def _is_header(names: Sequence[str]) -> bool:
    return sum(any(name in names for name in spellings) for spellings in _SPELLINGS.values()) >= 4


def has_views(path: Path) -> bool:
    """Whether a file is the table of a run with several sources."""
    with path.open("rb") as file:
        may_have = path.suffix.lower() in (".parquet", ".pq") or b"view" in file.read(4096).lower()
    return may_have and BoxFile.read(path).sheet.find("view") is not None


@dataclass(frozen=True)
class BoxFile:
    """A file of boxes, seen with frames and pixels from 0. Rows keep the file's order."""

    sheet: Sheet

    @classmethod
    def read(cls, path: Path) -> "BoxFile":
        return cls(read_sheet(path, _is_header, "MOT text, or CSV or Parquet with named columns"))

    @property
    def counts_from_one(self) -> bool:
        """True of MOT text, with or without its customary header."""
        return self.sheet.names is None or "bbleft" in self.sheet.names

    def _column(self, meaning: str) -> int | None:
        if self.sheet.names is not None:
            return self.sheet.find(*_SPELLINGS.get(meaning, ()))
        return _MOT_COLUMNS.index(meaning) if meaning in _MOT_COLUMNS[: self.sheet.width] else None

    def has(self, meaning: str) -> bool:
        return self._column(meaning) is not None

    def numbers(self, meaning: str, default: float | None = None) -> Array:
        if (column := self._column(meaning)) is not None:
            return self.sheet.numbers(column, meaning)
        if default is None:
            raise InputError(f"{self.sheet.path}: has no '{meaning}' column; add one, or name it so in the header")
        return np.full(self.sheet.cells.height, default)

    def whole_numbers(self, meaning: str, least: int, most: int) -> Array:
        values = self.numbers(meaning)
        if (bad := (values < least) | (values > most) | (values != np.floor(values))).any():
            row = int(np.argmax(bad))
            raise self.sheet.fault(
                row, f"the {meaning} is {values[row]:g}; give a whole number from {least} to {most:,}"
            )
        return values.astype(np.int64)

    def texts(self, meaning: str, default: str) -> Array:
        if (column := self._column(meaning)) is None:
            return np.full(self.sheet.cells.height, default)
        texts = self.sheet.texts(column)
        return np.where(texts == "", default, texts)

    @cached_property
    def frame(self) -> Array:
        frame = self.whole_numbers("frame", 0, MAX_FRAME_NUMBER)
        ordered = np.sort(frame)
        if (crowded := ordered[MAX_BOXES_PER_FRAME:] == ordered[:-MAX_BOXES_PER_FRAME]).any():
            raise InputError(
                f"{self.sheet.path}: frame {ordered[np.argmax(crowded)]} has over {MAX_BOXES_PER_FRAME:,} boxes, "
                "which is the limit; drop the lowest scores"
            )
        # MOT text that has a frame 0 was counted from 0 by its writer.
        return frame - 1 if self.counts_from_one and 0 not in ordered[:1] else frame

    @cached_property
    def corners(self) -> Array:
        layout = next((names for names in _LAYOUTS if all(map(self.has, names))), None)
        if layout is None:
            raise InputError(
                f"{self.sheet.path}: has no box columns that passerby knows; name them x, y, width, height or "
                "x1, y1, x2, y2, or give MOT text (frame, id, x, y, width, height, score)"
            )
        first, second, third, fourth = (self.numbers(name) for name in layout)
        if "centre x" in layout:
            first, second = first - third / 2, second - fourth / 2
        if "width" in layout:
            third, fourth = first + third, second + fourth
        corners = np.column_stack([first, second, third, fourth])
        if fault := boxes.first_fault(corners):
            raise self.sheet.fault(fault[0], f"the box {fault[1]}; correct it, or check the order of the columns")
        if len(corners) and 0 < corners.max() <= 1.5:
            raise InputError(f"{self.sheet.path}: the boxes are fractions of the picture; give them in pixels")
        return corners - self.counts_from_one

    def detections(self) -> Detections:
        """The boxes in frame order."""
        table = Detections.of(self.frame, self.corners, self.numbers("score", 1.0), self._classes())
        return table if (np.diff(table.frame) >= 0).all() else table[np.argsort(table.frame, kind="stable")]

    def _classes(self) -> Array:
        """Names that differ only in letter case are one class, spelt as it is most often."""
        labels = self.texts("class", DEFAULT_LABEL)
        if not self.has("class"):
            return labels
        names, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
        spelling = {name.casefold(): name for name in names[np.argsort(counts, kind="stable")].tolist()}
        return np.array([spelling[name.casefold()] for name in names.tolist()], str)[which]

    def ids(self, view: Array | None = None) -> Array:
        ids, frame = self.whole_numbers("id", 0, 2**53), self.frame
        frame = frame if view is None else frame + MAX_FRAME_NUMBER * np.unique(view, return_inverse=True)[1]
        order = np.lexsort((ids, frame))
        if (twice := (np.diff(ids[order]) == 0) & (np.diff(frame[order]) == 0)).any():
            row = order[np.argmax(twice) + 1]
            raise self.sheet.fault(row, f"id {ids[row]} has a second box in this frame; keep one")
        return ids

    def clock(self) -> tuple[Array, Array] | None:
        """The frames that have boxes and their times in seconds, if the file gives times."""
        if not self.has("time"):
            return None
        frames, rows = np.unique(self.frame, return_index=True)
        times = self.numbers("time")[rows]
        if (stuck := np.diff(times) <= 0).any():
            raise self.sheet.fault(
                rows[np.argmax(stuck) + 1], "the time is not later than the frame before; correct it"
            )
        return frames, times
