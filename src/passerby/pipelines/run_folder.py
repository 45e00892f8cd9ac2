"""A run's folder. Results are made out of sight and moved in last, so a run that fails harms no earlier one."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from passerby.errors import InputError
from passerby.io.atomic import whole_file, writing

RECORD, TABLE, GROUND, RIG = "run.json", "tracks.csv", "ground.csv", "rig.json"
VIDEO, REPORT, VEIL = "tracks.mp4", "report.html", "blurred.npz"
FORMAT_VERSION = 1
_LIBRARIES = ("passerby", "numpy", "numba", "av", "opencv-python-headless", "onnxruntime")


@dataclass(frozen=True)
class RunFolder:
    path: Path
    files: Sequence[str]
    """The results that this run writes, besides its record."""

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def drafts(self) -> Path:
        return self.cache / "unfinished"

    def finish(self, record: Mapping[str, Any]) -> None:
        """Move the drafts into place, and remove what only the run before wrote."""
        text = json.dumps(
            {"format_version": FORMAT_VERSION, **record, "files": self.files, "versions": library_versions()}, indent=1
        )
        with whole_file(self.drafts / RECORD) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
        with writing(self.path):
            outdated = set(recorded_files(self.path)) - set(self.files)
            (self.drafts / "moving in").touch()
            (self.path / RECORD).unlink(missing_ok=True)
            for name in (*self.files, RECORD):
                (self.drafts / name).replace(self.path / name)
            for name in outdated:
                (self.path / name).unlink(missing_ok=True)


@contextmanager
def open_run_folder(path: Path, files: Sequence[str], inputs: Sequence[Path], overwrite: bool) -> Iterator[RunFolder]:
    """Claim the folder for one run, which is to write `files` and reads `inputs`."""
    folder = RunFolder(path, files)
    with writing(path):
        check_nothing_is_lost(path, files, inputs, overwrite)
    with claimed(path, folder.cache / "lock"):
        try:
            with writing(path):
                folder.drafts.mkdir(exist_ok=True)
                for left in folder.drafts.iterdir():  # by a run that was killed
                    if left.name != "moving in":
                        left.unlink()
            yield folder
        finally:
            if (path / RECORD).exists() or not (folder.drafts / "moving in").exists():
                shutil.rmtree(folder.drafts, ignore_errors=True)


@contextmanager
def claimed(path: Path, lock_file: Path) -> Iterator[None]:
    with writing(path):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            (lock := FileLock(lock_file, timeout=0)).acquire()
        except Timeout:
            raise InputError(f"{path}: another run is writing here; wait for it, or give another -o") from None
    try:
        yield
    finally:
        lock.release()


def check_nothing_is_lost(path: Path, files: Sequence[str], inputs: Sequence[Path], overwrite: bool) -> None:
    folder = RunFolder(path, files)
    names = dict.fromkeys((RECORD, *folder.files, *recorded_files(folder.path)))
    present = [folder.path / name for name in names if (folder.path / name).exists()]
    for file in present:
        if file.is_dir() or any(file.samefile(given) for given in inputs):
            raise InputError(f"{file}: is an input or a folder, and this run would replace it; give another -o")
    if overwrite or not present:
        return
    if present[0].name == RECORD:
        raise InputError(f"{folder.path}: holds a finished run; give --overwrite to replace it, or another -o")
    if not (folder.drafts / "moving in").exists():
        raise InputError(f"{present[0]}: already exists; give --overwrite to replace it, or another -o")


def recorded_files(path: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((path / RECORD).read_bytes())
        if "passerby" in record["versions"]:
            return [name for name in record["files"] if name == os.path.basename(name)]  # noqa: PTH119
    return []


@cache
def library_versions() -> dict[str, str | None]:
    return {name: _version(name) for name in _LIBRARIES}


def _version(library: str) -> str | None:
    with suppress(ImportError):  # a GPU runtime or another OpenCV wheel has another name
        return version(library)
    return None
