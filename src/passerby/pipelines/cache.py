"""What a run keeps so that it can be resumed, or linked again without the pictures.

There are two shelves, each named for all that decided its contents. One has the detector's answers. The other has all
that was taken from the pictures: boxes, looks, carried boxes and the camera's movement.
"""

import hashlib
import itertools
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from passerby.errors import InputError
from passerby.io.archive import read_archive, table_from_arrays, table_to_arrays, write_archive
from passerby.tables import Detections, Frames, Parcel

_KIND, _FORMAT_VERSION = "cache chunk", 1


class Shelf:
    """Parcels in frame order, in numbered files. With no `root` it keeps nothing."""

    def __init__(self, root: Path | None, name: str, recipe: object) -> None:
        self._folder = root and root / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
        self._waiting: list[Parcel] = []
        self._count = 0
        self.checkpoint = self._folder and self._folder / "checkpoint"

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

    def add(self, parcels: Iterable[Parcel]) -> None:
        self._waiting += parcels

    def store(self, last: bool) -> list[Parcel]:
        """Write what was added as one chunk, and give it."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return []
        frames, detections = (
            Frames.join([rows for rows, _ in waiting]),
            Detections.join([found for _, found in waiting]),
        )
        if self._folder:
            arrays = table_to_arrays("frames", frames) | table_to_arrays("boxes", detections)
            write_archive(self._path(self._count), _KIND, _FORMAT_VERSION, {"last": last}, arrays, lasting=False)
            self._count += 1
            if last:
                (self._folder / "checkpoint").unlink(missing_ok=True)
        return [(frames, detections)]

    def remove_others(self) -> None:
        for folder in self._others():
            shutil.rmtree(folder, ignore_errors=True)

    def has_unfinished_others(self) -> bool:
        return any((folder / "checkpoint").exists() for folder in self._others())

    def _others(self) -> list[Path]:
        """The shelves of its kind, from runs with other settings."""
        own = self._folder
        return [] if own is None else [one for one in own.parent.glob(own.name[:-16] + "[0-9a-f]" * 16) if one != own]

    def _path(self, number: int) -> Path:
        assert self._folder is not None
        return self._folder / f"{number:08}.npz"
