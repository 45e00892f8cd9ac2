"""Boxes and looks kept in a run folder, so that a run can be resumed, or linked again without the pictures.

Each set of chunks has a folder named for all that decided its boxes, and then for all that decided its looks.
"""

import hashlib
import itertools
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.io.archive import read_archive, table_from_arrays, table_to_arrays, write_archive
from passerby.tables import Detections, Frames

_KIND, _FORMAT_VERSION = "cache chunk", 1


@dataclass(frozen=True)
class Chunk:
    frames: Frames
    detections: Detections
    state: dict[str, Any]
    """What is needed to carry on after the last frame."""


class Cache:
    def __init__(self, root: Path, boxes_recipe: object, looks_recipe: object) -> None:
        self._boxes, looks = (
            hashlib.sha256(repr(part).encode()).hexdigest()[:12] for part in (boxes_recipe, looks_recipe)
        )
        self.folder, self._count = root / f"{self._boxes}-{looks}", 0

    def read(self) -> Iterator[Chunk]:
        """The chunks so far. Those written afterwards follow the last that was read."""
        for chunk in _chunks(self.folder):
            self._count += 1
            yield chunk

    def write(self, chunk: Chunk) -> None:
        arrays = table_to_arrays("frames", chunk.frames) | table_to_arrays("detections", chunk.detections)
        write_archive(self.folder / f"{self._count:06}.npz", _KIND, _FORMAT_VERSION, {"state": chunk.state}, arrays)
        self._count += 1

    def boxes_with_other_looks(self) -> Iterator[tuple[int, Detections | None]]:
        """Frame by frame, what the same detector found in a run that took other looks."""
        others = sorted(set(self.folder.parent.glob(f"{self._boxes}-*")) - {self.folder})
        for chunk in _chunks(max(others, key=lambda folder: len(list(folder.iterdir())))) if others else ():
            bare = Detections.of(
                chunk.detections.frame, chunk.detections.corners, chunk.detections.score, chunk.detections.label
            )
            for frame, searched in zip(chunk.frames.frame.tolist(), chunk.frames.searched, strict=True):
                yield frame, bare.between(frame, frame) if searched else None

    def remove_others(self) -> None:
        for folder in self.folder.parent.iterdir():
            if re.fullmatch(r"[0-9a-f]{12}-[0-9a-f]{12}", folder.name) and folder != self.folder:
                shutil.rmtree(folder, ignore_errors=True)


def _chunks(folder: Path) -> Iterator[Chunk]:
    """They end at the first that is missing, damaged or out of turn; what follows is then worked out again."""
    expected = None
    for number in itertools.count():
        try:
            header, arrays = read_archive(folder / f"{number:06}.npz", _KIND, _FORMAT_VERSION)
        except InputError:
            return
        frames = table_from_arrays("frames", Frames, arrays)
        if expected not in (None, frames.frame[0]):
            return
        expected = frames.frame[-1] + 1
        yield Chunk(frames, table_from_arrays("detections", Detections, arrays), header["state"])
