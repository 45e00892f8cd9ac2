"""What `track` and `follow` share: a span of a source goes in, and rows come out, into a run folder if one is named."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from passerby.errors import InputError
from passerby.io.sources import Source
from passerby.io.track_files import SUFFIXES
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import TABLE, RunFolder, open_run_folder
from passerby.pipelines.stopwatch import Stopwatch
from passerby.tracks import Tracks

Format = Literal["csv", "mot", "parquet"]
Progress = Callable[[str, float, float | None], None]
"""Is told the stage, the seconds of footage done, and the seconds in all if those are known."""
VIDEO = "tracks.mp4"


class Work(Protocol):
    def rows(self, cache: Path | None) -> Iterator[Tracks]:
        """The final rows in order, in at least one part."""

    def record(self) -> dict[str, Any]:
        """Its share of run.json."""

    def tidy(self) -> None:
        """Called once the results are in place."""


@dataclass(frozen=True)
class Job:
    source: Source
    start_s: float
    given_end_s: float | None
    progress: Progress | None
    stopwatch: Stopwatch

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s:
            raise InputError(f"--start {self.start_s:g} and --end {self.end_s:g} leave nothing; give 0 ≤ start < end")

    @property
    def end_s(self) -> float:
        return math.inf if self.given_end_s is None else self.given_end_s

    def nothing_in_span(self) -> InputError:
        return InputError(
            f"{self.source.path}: has no frame from {self.start_s:g} s to {self.end_s:g} s; check --start"
        )

    def reporter(self, stage: str) -> Callable[[float], None]:
        """Takes the time of the frame that was just done."""
        count, progress = self.source.frame_count, self.progress
        end_s = min(self.end_s, count / self.source.fps if count else math.inf)
        total_s = end_s - self.start_s if end_s < math.inf else None
        return lambda time_s: progress(stage, time_s - self.start_s, total_s) if progress else None

    def deliver(
        self,
        work: Work,
        out: str | PathLike[str] | None,
        formats: Format | Sequence[Format],
        video: bool,
        overwrite: bool,
        keep_rows: bool,
    ) -> Tracks:
        files = self._file_names(formats, video)
        if out is not None:
            inputs = [path for path in (self.source.path, self.source.detections_path) if path]
            with open_run_folder(Path(out), files, inputs, overwrite) as folder:
                parts = self._write(work, folder, keep_rows)
        elif files != [TABLE] or not keep_rows:
            raise InputError("format, video and keep_rows are about a run folder; give one as `out`")
        else:
            parts = list(work.rows(None))
        for note in self.source.notes:
            warnings.warn(note, stacklevel=3)
        return type(parts[0]).join(parts)

    def _file_names(self, formats: Format | Sequence[Format], video: bool) -> list[str]:
        names = [TABLE]
        for kind in [formats] if isinstance(formats, str) else formats:
            if kind not in SUFFIXES:
                raise InputError(f"--format {kind}: give one of {', '.join(SUFFIXES)}")
            names.append((self.source.name if kind == "mot" else "tracks") + SUFFIXES[kind])
        if video and self.source.footage is None:
            raise InputError(
                f"{self.source.path}: has no pictures to draw on; leave out --video, or give the video too"
            )
        return list(dict.fromkeys(names + [VIDEO] * video))

    def _write(self, work: Work, folder: RunFolder, keep_rows: bool) -> list[Tracks]:
        source, results = self.source, Results(folder.drafts)
        kept: list[Tracks] = []
        for rows in work.rows(folder.cache):
            results.add(rows)
            kept += [rows] if keep_rows else [] if kept else [rows[np.arange(0)]]
        with self.stopwatch("write"):
            for name in folder.files:
                if name == VIDEO:
                    from passerby.render.video import write_annotated

                    span = self.start_s, self.end_s
                    write_annotated(source, span, results.parts(), folder.drafts / name, self.reporter("Drawing"))
                else:
                    results.write(name)
        about = {"path": str(source.path), "name": source.name, "fps": source.fps, "size": source.size}
        record = {"source": about, "start_s": self.start_s, "end_s": self.given_end_s, "rows": results.row_count}
        folder.finish(record | {"notes": source.notes, "seconds": self.stopwatch.seconds()} | work.record())
        work.tidy()
        return kept
