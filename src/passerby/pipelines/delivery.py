"""What `track`, `scene` and `follow` share: rows come out of some work, and go into a run folder if one is named."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.io.track_files import SUFFIXES, write_tracks
from passerby.pipelines.job import Job
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import TABLE, RunFolder, open_run_folder
from passerby.tracks import Tracks

Format = Literal["csv", "mot", "parquet"]
Writer = Callable[[Results, Path], None]
VIDEO = "tracks.mp4"


class Work(ABC):
    @property
    @abstractmethod
    def jobs(self) -> dict[str, Job]:
        """By the name of their source. With several, the rows have a `view`."""

    @abstractmethod
    def rows(self, cache: Path | None) -> Iterator[Tracks]:
        """The final rows in order, in at least one part."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """Its share of run.json."""

    def inputs(self) -> list[Path]:
        sources = [job.source for job in self.jobs.values()]
        return [path for source in sources for path in (source.path, source.detections_path) if path]

    def notes(self) -> list[str]:
        return [note for job in self.jobs.values() for note in job.source.notes]

    def further_files(self) -> dict[str, Writer]:
        return {}

    def draw(self, results: Results, path: Path) -> None:
        from passerby.render.video import write_annotated

        (job,) = self.jobs.values()
        write_annotated(job.source, (job.start_s, job.end_s), results.parts(), path, job.reporter("Drawing"))

    def tidy(self) -> None:  # noqa: B027
        """Called once the results are in place."""


@dataclass(frozen=True)
class Delivery:
    out: str | PathLike[str] | None
    formats: Format | Sequence[Format]
    video: bool
    overwrite: bool
    keep_rows: bool

    def of(self, work: Work) -> Tracks:
        writers = self._writers(work)
        if self.out is not None:
            writers |= work.further_files()
            with open_run_folder(Path(self.out), list(writers), work.inputs(), self.overwrite) as folder:
                parts = self._write(work, folder, writers)
        elif list(writers) != [TABLE] or not self.keep_rows:
            raise InputError("format, video and keep_rows are about a run folder; give one as `out`")
        else:
            parts = list(work.rows(None))
        for note in work.notes():
            warnings.warn(note, stacklevel=3)
        return type(parts[0]).join(parts)

    def _writers(self, work: Work) -> dict[str, Writer]:
        jobs, writers = work.jobs, dict[str, Writer]()
        for kind in ["csv", *([self.formats] if isinstance(self.formats, str) else self.formats)]:
            if kind not in SUFFIXES:
                raise InputError(f"--format {kind}: give one of {', '.join(SUFFIXES)}")
            if kind == "mot":
                writers |= {
                    name + SUFFIXES[kind]: partial(_write_table, name if len(jobs) > 1 else None) for name in jobs
                }
            else:
                writers["tracks" + SUFFIXES[kind]] = partial(_write_table, None)
        if self.video and all(job.source.footage is None for job in jobs.values()):
            path = next(iter(jobs.values())).source.path
            raise InputError(f"{path}: has no pictures to draw on; leave out --video, or give the video too")
        return writers | ({VIDEO: work.draw} if self.video else {})

    def _write(self, work: Work, folder: RunFolder, writers: dict[str, Writer]) -> list[Tracks]:
        results, first = Results(folder.drafts), next(iter(work.jobs.values()))
        kept: list[Tracks] = []
        for rows in work.rows(folder.cache):
            results.add(rows)
            kept += [rows] if self.keep_rows else [] if kept else [rows[np.arange(0)]]
        with first.stopwatch("write"):
            for name, write in writers.items():
                write(results, folder.drafts / name)
        sources = [
            {"path": str(job.source.path), "name": name, "fps": job.source.fps, "size": job.source.size}
            for name, job in work.jobs.items()
        ]
        record = {"sources": sources} if len(sources) > 1 else {"source": sources[0]}
        span = {"start_s": first.start_s, "end_s": first.given_end_s, "rows": results.row_count}
        folder.finish(record | span | {"notes": work.notes(), "seconds": first.stopwatch.seconds()} | work.record())
        work.tidy()
        return kept


def _write_table(view: str | None, results: Results, path: Path) -> None:
    table = results.table()
    write_tracks(table if view is None else table.filter(pl.col("view") == view).drop("view"), path)
