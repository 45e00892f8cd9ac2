"""Where a run's boxes come from: a file, the built-in detector, or the user's own."""

import math
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from passerby.detect.given import Detector, run_detector
from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.tables import DEFAULT_LABEL, Array, Detections


@dataclass
class Finder:
    source: Source
    detector: Detector | str | PathLike[str] | None
    classes: tuple[str, ...]
    every_s: float

    def __post_init__(self) -> None:
        if self.source.detections is not None and self.detector is not None:
            raise InputError("--detector has nothing to do when the boxes are given; leave out one or the other")
        if not 0 <= self.every_s <= 60:
            raise InputError(f"--detect-every {self.every_s:g}: give from 0 to 60 seconds")

    @property
    def is_built_in(self) -> bool:
        return self.source.detections is None and not callable(self.detector)

    def recipe(self) -> list[object] | None:
        """All that decides the boxes, besides the pictures. None for a user's function, which may have changed."""
        if self.source.detections_path:
            return [file_stamp(self.source.detections_path)]
        if callable(self.detector):
            return None
        from passerby.detect.model_store import graph_path

        return [graph_path(self._folder).name, self.classes or (DEFAULT_LABEL,), self.every_s]

    def find(self, frame: int, time_s: float, before_s: float, image: Array) -> Detections | None:
        """The frame's boxes, or None if it is not searched. `before_s` is the time of the frame before."""
        if self.source.detections is not None:
            return self.source.detections.between(frame, frame)
        if (
            self.every_s
            and math.isfinite(before_s)
            and (time_s + 1e-6) // self.every_s == (before_s + 1e-6) // self.every_s
        ):
            return None
        return run_detector(self._loaded, frame, image)

    @property
    def _folder(self) -> Path | None:
        return None if self.detector is None or callable(self.detector) else Path(self.detector)

    @cached_property
    def _loaded(self) -> Detector:
        if callable(self.detector):
            return self.detector
        from passerby.detect.detr import Detr

        return Detr(self.classes or (DEFAULT_LABEL,), self._folder)


def file_stamp(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return path.name, status.st_size, status.st_mtime_ns
