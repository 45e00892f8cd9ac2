"""The work of tracking one source, which `track` does once and `scene` for each view."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from passerby.detect.given import Detector
from passerby.detect.model_store import Precision
from passerby.detect.selection import Region, Selection
from passerby.errors import InputError
from passerby.io.sources import Source, open_source
from passerby.link.settings import Method, Settings, Solver
from passerby.link.window import Window
from passerby.pipelines.finder import Finder
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.results import Results
from passerby.pipelines.stopwatch import Stopwatch
from passerby.pipelines.work import Work
from passerby.review.doubts import Doubter
from passerby.review.questions import open_questions, questions
from passerby.tables import Array, Detections, Frames
from passerby.tracks import Tracks

if TYPE_CHECKING:
    from passerby.pipelines.correcting import Correcting
    from passerby.pipelines.pieces import Pieces
    from passerby.pipelines.watch import Watch
    from passerby.render.blur import Veil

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
    corrections: str | PathLike[str] | None = None
    settings: Mapping[str, object] | None = None

    def absolute(self) -> Self:
        """With paths that hold in any working folder."""
        files = {name: getattr(self, name) for name in ("detector", "corrections")}
        found: dict[str, Any] = {
            name: Path(file).absolute() for name, file in files.items() if file and not callable(file)
        }
        return replace(self, **found)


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
    watch: "Watch | Pieces | None" = None
    seams_s: list[float] = field(default_factory=list)
    """Where the footage is cut into pieces, if it is."""
    correcting: "Correcting | None" = None
    doubter: Doubter | None = None
    everyone: list[tuple[Array, Array]] | None = None
    """For blurring: the times and corners of all boxes, wanted or not."""
    _uncorrected: Tracks | None = None
    on_frames: Callable[[Frames], None] | None = None

    @classmethod
    def of(cls, source: Sequence[Path] | Source, options: Options, progress: Progress | None) -> Self:
        """Check the source and the options, before any work is done."""
        stopwatch, selection = Stopwatch(), Selection.of(options.classes, options.ignore)
        named: dict[str, object] = {"method": options.method, "solver": options.solver, "reentry": options.reentry}
        named |= {} if options.delay is None else {"delay_s": options.delay}
        with stopwatch("read"):
            opened = source if isinstance(source, Source) else open_source(source, options.detections, options.fps)
        job = Job(opened, options.start, options.end, progress, stopwatch)
        _check_classes_occur(opened, selection)
        finder = Finder(opened, options.detector, selection.classes, options.detect_every, options.precision)
        if finder.is_built_in:
            from passerby.detect.detr import BOX_BONUS, SCORE_SHIFT

            named |= {"boxes.least_score_shift": SCORE_SHIFT, "box_bonus": BOX_BONUS}
        chosen = Settings().changed(named | dict(options.settings or {}))
        if chosen.method == "hybrid" and opened.detections is not None and opened.footage is None:
            raise InputError(
                f"{opened.path}: has no pictures, which --method hybrid needs; give the video, or another method"
            )
        correcting = None
        if options.corrections is not None:
            from passerby.pipelines.correcting import Correcting

            correcting = Correcting.of(options.corrections, opened.notes)
        return cls(job, finder, selection, Window(chosen, opened.size), correcting=correcting)

    @property
    def jobs(self) -> dict[str, Job]:
        return {self.job.source.name: self.job}

    def prepare(self, report: bool, blur: bool) -> None:
        if report:
            self.doubter = Doubter(self.window.settings)
            self.window.witnesses.append(self.doubter)
        if blur:
            self.everyone = []
            self.finder.also_find_people()

    def rows(self, cache: Path | None) -> Iterator[Tracks]:
        if self.correcting is None:
            yield from self._linked(cache)
        else:
            self.prepare(report=self.doubter is None, blur=False)
            assert self.doubter is not None
            self.doubter.rivals = []
            self._uncorrected = Tracks.join(list(self._linked(cache)))
            yield self.correcting.rows(self._uncorrected, self.doubter.rivals)

    def _linked(self, cache: Path | None) -> Iterator[Tracks]:
        job = self.job
        if self.seams_s and cache:
            from passerby.pipelines.pieces import Pieces

            self.watch = Pieces(job, self.finder, self.window.settings, cache, self.seams_s)
        elif job.source.footage is not None:
            from passerby.pipelines.watch import Watch  # a file of boxes need not wait for OpenCV to load

            self.watch = Watch(job, self.finder, self.window.settings, cache)
        with closing(self.watch.parcels() if self.watch else self._given_parcels()) as parcels:
            for parcel in parcels:
                yield self.take(*parcel)
        if not job.passed.count and (job.start_s or job.given_end_s):
            raise job.nothing_in_span()
        with job.stopwatch("link"):
            rows = self.window.flush()
        yield rows

    def take(self, frames: Frames, detections: Detections) -> Tracks:
        self.job.passed.add(frames, self.job.source.size)
        if self.on_frames:
            self.on_frames(frames)
        if self.everyone is not None:
            self.everyone.append(
                (frames.time_s[detections.frame - frames.frame[0]], detections.corners.astype(np.float32))
            )
        with self.job.stopwatch("link"):
            return self.window.push(frames, self.selection(detections))

    def find_everyone(self, name: str, cache: Path) -> "Veil":
        from passerby.render.blur import Veil

        return Veil(
            *map(np.concatenate, zip((np.empty(0), np.empty((0, 4), np.float32)), *self.everyone or (), strict=True))
        )

    def _given_parcels(self) -> Generator[tuple[Frames, Detections]]:
        job, source, report = self.job, self.job.source, self.job.reporter("Tracking")
        assert source.detections is not None and source.frame_count is not None
        for first in range(0, source.frame_count, _FRAMES_A_PARCEL):
            numbers = np.arange(first, min(first + _FRAMES_A_PARCEL, source.frame_count))
            frames = Frames.without_pictures(numbers, source.times(numbers))
            if len(frames := frames[slice(*np.searchsorted(frames.time_s, (job.start_s, job.end_s)))]):
                yield frames, source.detections.between(frames.frame[0], frames.frame[-1])
                report(frames.time_s[-1])

    def record(self, results: Results) -> dict[str, Any]:
        record, correcting = self.own_record(), self.correcting
        if correcting:
            record |= correcting.record() | {
                "identities": results.table().select(pl.col("id").n_unique()).collect().item()
            }
        if self.doubter:
            doubts = self.doubter.doubts
            tracks = Tracks.from_polars(
                results.table().filter(pl.col("id").is_in(doubts.ids.ravel()) | bool(correcting)).collect()
            )
            asked = questions(doubts, self._uncorrected or tracks)
            record["doubts"] = open_questions(asked, tracks, correcting.corrections if correcting else None)
        return record

    def own_record(self) -> dict[str, Any]:
        window, passed = self.window, self.job.passed
        return {
            "boxes": self.finder.description() | {"classes": self.selection.classes},
            "ignored": [polygon.tolist() for polygon in self.selection.ignored],
            "frames": passed.count,
            "keyframes": passed.searched,
            "identities": window.next_id - 1,
            "cuts": passed.cuts,
            "settings": dict(window.settings.named()),
            "learned": window.learned.to_json(with_metric=False),
            "solver": asdict(window.solver_record) if window.settings.method == "bqpt" else None,
        }

    def tidy(self) -> None:
        if self.watch:
            self.watch.tidy()
