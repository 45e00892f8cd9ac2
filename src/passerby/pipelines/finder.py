"""Where a run's boxes come from: a file, the built-in detector, or the user's own."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from passerby.detect.given import Detector, run_detector
from passerby.detect.model_store import Precision, graph_path
from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.tables import DEFAULT_LABEL, Array, Detections

if TYPE_CHECKING:
    from passerby.carry.keyframes import Look
    from passerby.detect.detr import Detr


@dataclass
class Finder:
    source: Source
    detector: Detector | str | PathLike[str] | None
    classes: tuple[str, ...]
    every_s: float | None
    precision: Precision | None
    """None is int8 on a processor, and float32 on a GPU."""

    def __post_init__(self) -> None:
        if self.source.detections is not None and self.detector is not None:
            raise InputError("--detector has nothing to do when the boxes are given; leave out one or the other")
        if not 0 <= (self.every_s or 0) <= 5:
            raise InputError(f"--detect-every {self.every_s:g}: give from 0 to 5 seconds")
        if self.precision not in (None, *get_args(Precision)):
            raise InputError(f"--precision {self.precision}: give int8 or float32")
        if self._path is not None and not self._path.exists():
            raise InputError(f"{self._path}: no such file or folder; give an .onnx file, or a folder of DETR's weights")

    @property
    def is_built_in(self) -> bool:
        return (
            self.source.detections is None and not callable(self.detector) and not (self._path and self._path.is_file())
        )

    def description(self) -> dict[str, object]:
        if self.source.detections_path:
            return {"from": str(self.source.detections_path)}
        name = str(self._path or ("built-in detector" if self.is_built_in else "own function"))
        return {
            "from": name,
            "detect_every_s": self.every_s,
            "precision": self._precision if self.is_built_in else None,
        }

    def recipe(self) -> list[object] | None:
        """All that decides a frame's boxes, besides its picture. None for a user's function, which may have changed."""
        if self.source.detections_path:
            return [file_stamp(self.source.detections_path)]
        if callable(self.detector):
            return None
        model = (
            graph_path(self._path, self._precision).name
            if self._path is None or self.is_built_in
            else file_stamp(self._path)
        )
        return [model, self.classes or (DEFAULT_LABEL,)]

    def find(self, frame: int, image: Array, look: "Look") -> Detections:
        if self.is_built_in:
            return run_detector(lambda picture: self._detr(picture, *look), frame, image)
        return run_detector(self._own, frame, image)

    def also_find_people(self) -> None:
        """Whatever else is tracked."""
        if self.classes and self.source.detections is None:
            self.classes = tuple(sorted({*self.classes, DEFAULT_LABEL}))

    def release(self) -> None:
        """Free the model's memory; it is loaded again if needed."""
        for name in ("_detr", "_own"):
            self.__dict__.pop(name, None)

    @property
    def _path(self) -> Path | None:
        return None if self.detector is None or callable(self.detector) else Path(self.detector)

    @cached_property
    def _precision(self) -> Precision:
        from passerby.detect.runtime import gpus

        return self.precision or ("float32" if gpus() else "int8")

    @cached_property
    def _detr(self) -> "Detr":
        from passerby.detect.detr import Detr

        return Detr(self.classes or (DEFAULT_LABEL,), self._path, self._precision)

    @cached_property
    def _own(self) -> Detector:
        if callable(self.detector):
            return self.detector
        from passerby.detect.exports import ExportedDetector

        assert self._path is not None
        return ExportedDetector(self._path, self.classes)


def file_stamp(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return path.name, status.st_size, status.st_mtime_ns
