"""`passerby.track`: from a source to tracks."""

import math
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from passerby.detect.given import Detector
from passerby.detect.selection import Region, Selection
from passerby.errors import InputError
from passerby.io.sources import Source, open_source
from passerby.io.track_files import SUFFIXES
from passerby.link.settings import OFFLINE_DELAY_S, Method, Settings, Solver
from passerby.link.window import Window
from passerby.pipelines.cache import Cache
from passerby.pipelines.finder import Finder, file_stamp
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import TABLE, RunFolder, open_run_folder
from passerby.pipelines.stopwatch import Stopwatch
from passerby.tables import Detections, Frames
from passerby.tracks import Tracks

Format = Literal["csv", "mot", "parquet"]
Progress = Callable[[str, float, float | None], None]
"""Is told the stage, the seconds of footage done, and the seconds in all if those are known."""
VIDEO = "tracks.mp4"
_FRAMES_A_PARCEL = 100_000


def track(
    source: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    overwrite: bool = False,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    delay: float | None = None,
    detections: str | PathLike[str] | None = None,
    detector: Detector | str | PathLike[str] | None = None,
    classes: str | Sequence[str] = (),
    ignore: Sequence[Region] = (),
    detect_every: float = 0.0,
    method: Method = "auto",
    solver: Solver = "sdp",
    reentry: bool = True,
    settings: Mapping[str, object] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
) -> Tracks:
    """Find the people in a video, a folder or a file of boxes, and give each one identity.

    The arguments are the options of `passerby track`; `settings` is its `--set`. Nothing is written unless `out`
    names a run folder. With `keep_rows=False` the rows go only there, so that memory stays flat however long the video.
    """
    stopwatch, span = Stopwatch(), (start, math.inf if end is None else end)
    if not 0 <= span[0] < span[1]:
        raise InputError(
            f"--start {start:g} and --end {span[1]:g} leave nothing to track; give 0 ≤ start < end, in seconds"
        )
    named = {
        "method": method,
        "solver": solver,
        "reentry": reentry,
        "delay_s": OFFLINE_DELAY_S if delay is None else delay,
    }
    chosen, selection = Settings().changed(named | dict(settings or {})), Selection.of(classes, ignore)
    with stopwatch("read"):
        opened = open_source(Path(source), detections, fps)
    _check_classes_occur(opened, selection)
    finder = Finder(opened, detector, selection.classes, detect_every)
    if finder.is_built_in and "boxes.least_score_shift" not in (settings or {}):
        from passerby.detect.detr import SCORE_SHIFT

        chosen = chosen.changed({"boxes.least_score_shift": SCORE_SHIFT})
    run = _Run(opened, span, finder, selection, Window(chosen, opened.size), stopwatch, progress)
    files = _file_names(opened, format, video)
    if out is not None:
        inputs = [path for path in (opened.path, opened.detections_path) if path]
        with open_run_folder(Path(out), files, inputs, overwrite) as folder:
            tracks = run.into(folder, keep_rows)
    elif files != [TABLE] or not keep_rows:
        raise InputError("format, video and keep_rows are about a run folder; give one as `out`")
    else:
        tracks = Tracks.join(list(run.final_rows(None)))
    for note in opened.notes:
        warnings.warn(note, stacklevel=2)
    return tracks


def _file_names(source: Source, formats: Format | Sequence[Format], video: bool) -> list[str]:
    names = [TABLE]
    for kind in [formats] if isinstance(formats, str) else formats:
        if kind not in SUFFIXES:
            raise InputError(f"--format {kind}: give one of {', '.join(SUFFIXES)}")
        names.append((source.name if kind == "mot" else "tracks") + SUFFIXES[kind])
    if video and source.footage is None:
        raise InputError(f"{source.path}: has no pictures to draw on; leave out --video, or give the video too")
    return list(dict.fromkeys(names + [VIDEO] * video))


def _check_classes_occur(source: Source, selection: Selection) -> None:
    if selection.classes and source.detections and not selection.of_wanted_class(source.detections.label).any():
        present = ", ".join(np.unique(source.detections.label)[:8])
        raise InputError(f"{source.detections_path}: has no box of those --classes; its classes are {present}")


@dataclass
class _Run:
    source: Source
    span: tuple[float, float]
    finder: Finder
    selection: Selection
    window: Window
    stopwatch: Stopwatch
    progress: Progress | None
    frame_count: int = 0
    cuts: list[int] = field(default_factory=list)

    def final_rows(self, cache: Cache | None) -> Iterator[Tracks]:
        with closing(self._parcels(cache)) as parcels:
            for frames, detections in parcels:
                self.frame_count += len(frames)
                self.cuts += frames.frame[frames.cut].tolist()
                with self.stopwatch("link"):
                    rows = self.window.push(frames, self.selection(detections))
                yield rows
        if not self.frame_count and self.span != (0, math.inf):
            raise InputError(
                f"{self.source.path}: has no frame from {self.span[0]:g} s to {self.span[1]:g} s; check --start"
            )
        with self.stopwatch("link"):
            rows = self.window.flush()
        yield rows

    def into(self, folder: RunFolder, keep_rows: bool) -> Tracks:
        cache, results, kept = self._cache(folder), Results(folder.drafts), [Tracks.empty()]
        for rows in self.final_rows(cache):
            results.add(rows)
            kept += [rows] * keep_rows
        with self.stopwatch("write"):
            for name in folder.files:
                if name == VIDEO:
                    from passerby.render.video import write_annotated

                    write_annotated(
                        self.source, self.span, results.parts(), folder.drafts / name, self._reporter("Drawing")
                    )
                else:
                    results.write(name)
        folder.finish(self._record(results.row_count))
        if cache:
            cache.remove_others()
        return Tracks.join(kept)

    def _parcels(self, cache: Cache | None) -> Generator[tuple[Frames, Detections]]:
        source, report = self.source, self._reporter("Tracking")
        if source.footage is not None:
            from passerby.link.observer import Observer  # a file of boxes need not wait for OpenCV to load
            from passerby.pipelines.watch import Watch

            yield from Watch(
                source, self.finder, Observer(self.window.settings), cache, self.stopwatch, report
            ).parcels(*self.span)
            return
        assert source.detections is not None and source.frame_count is not None
        for first in range(0, source.frame_count, _FRAMES_A_PARCEL):
            numbers = np.arange(first, min(first + _FRAMES_A_PARCEL, source.frame_count))
            frames = Frames.without_pictures(numbers, source.times(numbers))
            if len(frames := frames[slice(*np.searchsorted(frames.time_s, self.span))]):
                yield frames, source.detections.between(frames.frame[0], frames.frame[-1])
                report(frames.time_s[-1])

    def _cache(self, folder: RunFolder) -> Cache | None:
        if self.source.footage is None or (recipe := self.finder.recipe()) is None:
            return None
        pictures = [file_stamp(file) for file in self.source.footage.files], self.source.fps, float(self.span[0])
        settings = self.window.settings
        return Cache(
            folder.cache, (pictures, recipe), (settings.method == "auto", settings.appearance, settings.look_every_s)
        )

    def _reporter(self, stage: str) -> Callable[[float], None]:
        start_s, end_s = self.span
        end_s = min(end_s, self.source.frame_count / self.source.fps if self.source.frame_count else math.inf)
        total_s, progress = end_s - start_s if end_s < math.inf else None, self.progress
        return lambda time_s: progress(stage, time_s - start_s, total_s) if progress else None

    def _record(self, row_count: int) -> dict[str, Any]:
        source, window = self.source, self.window
        boxes_from = str(source.detections_path or ("built-in detector" if self.finder.is_built_in else "own detector"))
        return {
            "source": {"path": str(source.path), "name": source.name, "fps": source.fps, "size": source.size},
            "start_s": self.span[0],
            "end_s": self.span[1] if self.span[1] < math.inf else None,
            "boxes": {"from": boxes_from, "classes": self.selection.classes, "detect_every_s": self.finder.every_s},
            "ignored": [polygon.tolist() for polygon in self.selection.ignored],
            "frames": self.frame_count,
            "rows": row_count,
            "identities": window.next_id - 1,
            "cuts": self.cuts,
            "notes": source.notes,
            "seconds": self.stopwatch.seconds(),
            "settings": dict(window.settings.named()),
            "learned": window.learned.to_json(with_metric=False),
            "solver": asdict(window.solver_record) if window.settings.method == "bqpt" else None,
        }
