"""What `track`, `scene` and `follow` share: rows come out of some work, and go into a run folder if one is named."""

import io
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.io.clock import as_clock
from passerby.io.track_files import SUFFIXES, write_text, write_tracks
from passerby.pipelines.job import Job
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import REPORT, TABLE, VEIL, VIDEO, RunFolder, open_run_folder
from passerby.pipelines.work import Work, Writer
from passerby.tracks import Tracks

Format = Literal["csv", "mot", "parquet", "cvat", "jsonl"]
PIPE = "-"


@dataclass(frozen=True)
class Delivery:
    """The arguments of `track` that decide what is written."""

    out: str | PathLike[str] | None = None
    format: Format | Sequence[Format] = "csv"
    video: bool = False
    blur: bool = False
    report: bool = True
    start_time: str | datetime | None = None
    overwrite: bool = False
    keep_rows: bool = True

    def of(self, work: Work) -> Tracks:
        writers, start = self.writers(work), as_clock(self.start_time)
        if str(self.out) == PIPE:
            pipe, parts = Pipe(self), [Tracks.empty()]
            for rows in work.rows(None):
                pipe.write(rows.to_polars())
        elif self.out is not None:
            work.prepare(self.report, self.blur)
            writers |= work.further_files()
            files = [*writers, *[REPORT] * self.report]
            with open_run_folder(Path(self.out), files, work.inputs(), self.overwrite) as folder:
                parts = self._write(work, folder, writers, start)
        elif list(writers) != [TABLE] or not self.keep_rows:
            raise InputError("format, video, blur and keep_rows are about a run folder; give one as `out`")
        else:
            parts = list(work.rows(None))
        for note in work.notes():
            warnings.warn(note, stacklevel=3)
        return type(parts[0]).join(parts)

    @property
    def formats(self) -> list[str]:
        kinds: list[str] = list(
            dict.fromkeys(["csv", *([self.format] if isinstance(self.format, str) else self.format)])
        )
        if unknown := [kind for kind in kinds if kind not in SUFFIXES]:
            raise InputError(f"--format {unknown[0]}: give one of {', '.join(SUFFIXES)}")
        return kinds

    def writers(self, work: Work) -> dict[str, Writer]:
        jobs, writers = work.jobs, dict[str, Writer]()
        for kind in self.formats:
            if kind in ("mot", "cvat"):
                writers |= {name + SUFFIXES[kind]: partial(_write_view, name, job) for name, job in jobs.items()}
            else:
                writers["tracks" + SUFFIXES[kind]] = lambda results, path: write_tracks(results.table(), path)
        if self.video and all(job.source.footage is None for job in jobs.values()):
            path = next(iter(jobs.values())).source.path
            raise InputError(f"{path}: has no pictures to draw on; leave out --video, or give the video too")
        return writers | ({VEIL: work.write_veils} if self.blur else {}) | ({VIDEO: work.draw} if self.video else {})

    def _write(self, work: Work, folder: RunFolder, writers: dict[str, Writer], start: datetime | None) -> list[Tracks]:
        results, first = Results(folder.drafts), next(iter(work.jobs.values()))
        kept: list[Tracks] = []
        for rows in work.rows(folder.cache):
            results.add(rows)
            kept += [rows] if self.keep_rows else [] if kept else [rows[np.arange(0)]]
        with first.stopwatch("write"):
            for name, write in writers.items():
                write(results, folder.drafts / name)
        record = _record_of(work, start) | {"rows": results.row_count} | work.record(results)
        if self.report:
            with first.stopwatch("report"):
                work.write_report(record | {"files": folder.files}, results, folder.drafts / REPORT)
        folder.finish(record | {"seconds": first.stopwatch.seconds()})
        work.tidy()
        return kept


class Pipe:
    """Rows on standard output, as they become final."""

    def __init__(self, delivery: Delivery) -> None:
        kinds = delivery.formats[1:] or ["csv"]
        if len(kinds) > 1 or kinds[0] not in ("csv", "jsonl", "mot") or delivery.video:
            raise InputError("-o - carries one of csv, jsonl and mot, and no video; give a folder for the others")
        self._suffix, self._is_first = SUFFIXES[kinds[0]], True

    def write(self, rows: pl.DataFrame) -> None:
        if self._suffix == ".txt" and "view" in rows.columns:
            raise InputError("MOT text holds one view; give --format jsonl, or a folder")
        write_text(rows.lazy(), self._suffix, text := io.BytesIO(), self._is_first)
        sys.stdout.buffer.write(text.getvalue())
        sys.stdout.buffer.flush()
        self._is_first = False


def _record_of(work: Work, start: datetime | None) -> dict[str, Any]:
    """What every run.json begins with."""
    sources, first = [job.about(name) for name, job in work.jobs.items()], next(iter(work.jobs.values()))
    start = start or first.source.start_time
    record = {"sources": sources} if len(sources) > 1 else {"source": sources[0]}
    return record | {
        "start_s": first.start_s,
        "end_s": first.given_end_s,
        "start_time": start and start.isoformat(),
        "notes": work.notes(),
    }


def _write_view(name: str, job: Job, results: Results, path: Path) -> None:
    table = results.table()
    table = table.filter(pl.col("view") == name).drop("view") if "view" in table.collect_schema() else table
    write_tracks(table, path, name, max(job.source.frame_count or 0, job.passed.last_frame + 1), job.source.size)
