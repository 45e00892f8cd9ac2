"""The work of tracking one source, which `track` does once and `scene` for each view."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from passerby.detect.given import Detector
from passerby.detect.model_store import Precision
from passerby.detect.selection import Region, Selection
from passerby.errors import InputError
from passerby.io.sources import Source, open_source
from passerby.link.settings import Method, Settings, Solver
from passerby.link.window import Window
from passerby.pipelines.delivery import Work
from passerby.pipelines.finder import Finder
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.stopwatch import Stopwatch
from passerby.tables import Detections, Frames
from passerby.tracks import Tracks

if TYPE_CHECKING:
    from passerby.pipelines.watch import Watch

_FRAMES_A_PARCEL = 100_000


@dataclass(frozen=True)
class Options:
    """The arguments of `track` that decide its rows."""

    start: float = 0.0
    end: float | None = None
    fps: float | None = None
    delay: float | None = None
    detections: str | PathLike[str] | None = None
    detector: Detector | str | PathLike[str] | None = None
    classes: str | Sequence[str] = ()
    ignore: Sequence[Region] = ()
    detect_every: float | None = None
    precision: Precision | None = None
    method: Method = "auto"
    solver: Solver = "sdp"
    reentry: bool = True
    settings: Mapping[str, object] | None = None


def _check_classes_occur(source: Source, selection: Selection) -> None:
    if selection.classes and source.detections and not selection.of_wanted_class(source.detections.label).any():
        present = ", ".join(np.unique(source.detections.label)[:8])
        raise InputError(f"{source.detections_path}: has no box of those --classes; its classes are {present}")


@dataclass
class Tracking(Work):
    job: Job
    finder: Finder
    selection: Selection
    window: Window
    watch: "Watch | None" = None
    frame_count: int = 0
    searched_count: int = 0
    cuts: list[int] = field(default_factory=list)
    on_frames: Callable[[Frames], None] | None = None

    @classmethod
    def of(cls, source: Path, options: Options, progress: Progress | None) -> Self:
        """Check the source and the options, before any work is done."""
        stopwatch, selection = Stopwatch(), Selection.of(options.classes, options.ignore)
        named: dict[str, object] = {"method": options.method, "solver": options.solver, "reentry": options.reentry}
        named |= {} if options.delay is None else {"delay_s": options.delay}
        with stopwatch("read"):
            opened = open_source(source, options.detections, options.fps)
        job = Job(opened, options.start, options.end, progress, stopwatch)
        _check_classes_occur(opened, selection)
        finder = Finder(opened, options.detector, selection.classes, options.detect_every, options.precision)
        if finder.is_built_in:
            from passerby.detect.detr import SCORE_SHIFT

            named["boxes.least_score_shift"] = SCORE_SHIFT
        chosen = Settings().changed(named | dict(options.settings or {}))
        if chosen.method == "hybrid" and opened.footage is None:
            raise InputError(
                f"{source}: has no pictures, which --method hybrid needs; give the video, or another method"
            )
        return cls(job, finder, selection, Window(chosen, opened.size))

    @property
    def jobs(self) -> dict[str, Job]:
        return {self.job.source.name: self.job}

    def rows(self, cache: Path | None) -> Iterator[Tracks]:
        job = self.job
        if job.source.footage is not None:
            from passerby.pipelines.watch import Watch  # a file of boxes need not wait for OpenCV to load

            self.watch = Watch(job, self.finder, self.window.settings, cache)
        with closing(self.watch.parcels() if self.watch else self._given_parcels()) as parcels:
            for frames, detections in parcels:
                if self.on_frames:
                    self.on_frames(frames)
                self.frame_count += len(frames)
                self.searched_count += int(frames.searched.sum())
                self.cuts += frames.frame[frames.cut].tolist()
                with job.stopwatch("link"):
                    rows = self.window.push(frames, self.selection(detections))
                yield rows
        if not self.frame_count and (job.start_s or job.given_end_s):
            raise job.nothing_in_span()
        with job.stopwatch("link"):
            rows = self.window.flush()
        yield rows

    def _given_parcels(self) -> Generator[tuple[Frames, Detections]]:
        job, source, report = self.job, self.job.source, self.job.reporter("Tracking")
        assert source.detections is not None and source.frame_count is not None
        for first in range(0, source.frame_count, _FRAMES_A_PARCEL):
            numbers = np.arange(first, min(first + _FRAMES_A_PARCEL, source.frame_count))
            frames = Frames.without_pictures(numbers, source.times(numbers))
            if len(frames := frames[slice(*np.searchsorted(frames.time_s, (job.start_s, job.end_s)))]):
                yield frames, source.detections.between(frames.frame[0], frames.frame[-1])
                report(frames.time_s[-1])

    def record(self) -> dict[str, Any]:
        window = self.window
        return {
            "boxes": self.finder.description() | {"classes": self.selection.classes},
            "ignored": [polygon.tolist() for polygon in self.selection.ignored],
            "frames": self.frame_count,
            "keyframes": self.searched_count,
            "identities": window.next_id - 1,
            "cuts": self.cuts,
            "settings": dict(window.settings.named()),
            "learned": window.learned.to_json(with_metric=False),
            "solver": asdict(window.solver_record) if window.settings.method == "bqpt" else None,
        }

    def tidy(self) -> None:
        if self.watch:
            self.watch.tidy()
