"""What a run keeps so that it can be resumed, or linked again without the pictures.

There are two shelves, each named for all that decided its contents. One has the detector's answers. The other has all
that was taken from the pictures: boxes, looks, carried boxes and the camera's movement.
"""

import hashlib
import itertools
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from passerby.errors import InputError
from passerby.io.archive import read_archive, table_from_arrays, table_to_arrays, write_archive
from passerby.tables import Detections, Frames

Parcel = tuple[Frames, Detections]
_KIND, _FORMAT_VERSION = "cache chunk", 1
_CHUNK_FRAMES, _CHUNK_WORK_S = 250, 20.0


class Shelf:
    """Parcels in frame order, in numbered files. With no `root` it keeps nothing."""

    def __init__(self, root: Path | None, name: str, recipe: object) -> None:
        self._folder = root and root / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
        self._waiting: list[Parcel] = []
        self._count, self._stored_at = 0, time.monotonic()

    def read(self) -> Iterator[tuple[Parcel, bool]]:
        """Each chunk up to the first that is missing or damaged, and whether it is the last. New ones follow these."""
        self._count = 0
        for number in itertools.count() if self._folder else ():
            try:
                header, arrays = read_archive(self._path(number), _KIND, _FORMAT_VERSION)
            except InputError:
                for later in self._path(number).parent.glob("*.npz"):
                    if later.name >= self._path(number).name:
                        later.unlink()
                return
            self._count = number + 1
            yield (
                (table_from_arrays("frames", Frames, arrays), table_from_arrays("boxes", Detections, arrays)),
                header["last"],
            )

    def add(self, parcel: Parcel) -> list[Parcel]:
        """Gives the chunk that this completes, if it does."""
        due = len(self._waiting) >= _CHUNK_FRAMES or time.monotonic() - self._stored_at > _CHUNK_WORK_S
        stored = self.store(last=False) if due else []
        self._waiting.append(parcel)
        return stored

    def store(self, last: bool) -> list[Parcel]:
        waiting, self._waiting, self._stored_at = self._waiting, [], time.monotonic()
        if not waiting:
            return []
        frames, detections = (
            Frames.join([rows for rows, _ in waiting]),
            Detections.join([found for _, found in waiting]),
        )
        if self._folder:
            arrays = table_to_arrays("frames", frames) | table_to_arrays("boxes", detections)
            write_archive(self._path(self._count), _KIND, _FORMAT_VERSION, {"last": last}, arrays)
            self._count += 1
        return [(frames, detections)]

    def remove_others(self) -> None:
        """Those of its kind, from runs with other settings."""
        if self._folder:
            for folder in self._folder.parent.iterdir():
                if re.fullmatch(self._folder.name[:-16] + "[0-9a-f]{16}", folder.name) and folder != self._folder:
                    shutil.rmtree(folder, ignore_errors=True)

    def _path(self, number: int) -> Path:
        assert self._folder is not None
        return self._folder / f"{number:08}.npz"
