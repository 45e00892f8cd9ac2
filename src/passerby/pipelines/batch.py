"""`passerby.batch`: many videos, a run folder for each, and one table about them all."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from passerby.errors import InputError
from passerby.io.atomic import whole_file, writing
from passerby.io.sources import as_list, list_sources, source_names
from passerby.io.track_files import as_spreadsheet_text
from passerby.link.settings import Settings
from passerby.pipelines.delivery import Delivery
from passerby.pipelines.finder import file_stamp
from passerby.pipelines.job import Progress
from passerby.pipelines.pieces import Pieces, seams
from passerby.pipelines.run_folder import RECORD, claimed
from passerby.pipelines.saved_run import read_record
from passerby.pipelines.tracking import Options, Tracking
from passerby.pipelines.workers import Plan, on_cluster, on_processes

_COLUMNS = {
    "source": pl.String,
    "run": pl.String,
    "status": pl.String,
    "frames": pl.Int64,
    "people": pl.Int64,
    "seconds": pl.Float64,
    "error": pl.String,
}
_CLUSTER_PIECE_S, _LEAST_PIECE_S = 600.0, 2.0


def batch(
    sources: str | PathLike[str] | Sequence[str | PathLike[str]],
    out: str | PathLike[str] = "runs",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    piece: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Track each video into out/<its name>, and give the table that is written to out/summary.csv.

    A folder stands for the videos or sequences in it. Runs that are finished are left alone. The work is done by local
    `workers`, or by the Dask `scheduler` at that address. Videos are cut into pieces of about `piece` seconds, which on
    a cluster is 600 unless given. `options` are those of `track`.
    """
    paths = list_sources([Path(path) for path in as_list(sources)], Path(out))
    written = {field.name: options.pop(field.name) for field in fields(Delivery) if field.name in options}
    if (workers is not None and workers < 1) or (piece is not None and not piece >= _LEAST_PIECE_S):
        raise InputError(f"--workers must be 1 or more, and --piece {_LEAST_PIECE_S:g} seconds or more")
    # What is wrong for every video is said once, before any is begun.
    Settings().changed((chosen := Options(**options).absolute()).settings or {})
    _ = Delivery(**written).formats
    piece_s, folder = piece or (_CLUSTER_PIECE_S if scheduler else None), Path(out).absolute()
    tasks = [
        _Task(path.absolute(), chosen, replace(Delivery(**written), out=folder / name, keep_rows=False), piece_s)
        for path, name in zip(paths, source_names(paths), strict=True)
    ]
    with claimed(folder, folder / ".batch lock"):
        outcomes = {number: task.earlier_outcome() for number, task in enumerate(tasks)}
        plans = {number: tasks[number].plan() for number, outcome in outcomes.items() if outcome is None}
        finished = on_cluster(plans, scheduler) if scheduler else on_processes(plans, workers)
        for done, (number, outcome) in enumerate(finished, 1):
            outcomes[number] = outcome if isinstance(outcome, dict) else {"status": "failed", "error": str(outcome)}
            if progress:
                progress("Tracking videos", done, len(plans))
        rows = [
            {"source": str(path), "run": task.folder.name} | (outcomes[n] or {})
            for n, (path, task) in enumerate(zip(paths, tasks, strict=True))
        ]
        summary = pl.DataFrame(rows, _COLUMNS)
        with whole_file(folder / "summary.csv") as draft:
            as_spreadsheet_text(summary.lazy()).sink_csv(draft)
    return summary


@dataclass(frozen=True)
class _Task:
    source: Path
    options: Options
    delivery: Delivery
    piece_s: float | None

    @property
    def folder(self) -> Path:
        return Path(self.delivery.out or "")

    def earlier_outcome(self) -> dict[str, Any] | None:
        if self.delivery.overwrite or not (self.folder / RECORD).exists():
            return None
        try:
            if (self.folder / "cache/batch").exists() and (
                self.folder / "cache/batch"
            ).read_text() != self._fingerprint():
                raise InputError(
                    f"{self.folder}: was made from other footage or options; give --overwrite, or another -o"
                )
            return self._outcome("already done")
        except (InputError, OSError) as error:
            return {"status": "failed", "error": str(error)}

    def plan(self) -> Plan:
        try:
            tracking = self._tracking() if self.piece_s else None
        except InputError:
            tracking = None  # the worker will meet the same fault, and report it
        count = len(tracking.seams_s) + 1 if tracking and tracking.seams_s else 0
        return Plan([(self._watch_piece, number) for number in range(count)], self._finish)

    def _tracking(self) -> Tracking:
        tracking = Tracking.of([self.source], self.options, None)
        if self.piece_s and tracking.job.source.footage and not callable(self.options.detector):
            tracking.seams_s = seams(tracking.job, self.piece_s)
        return tracking

    def _watch_piece(self, number: int) -> None:
        tracking = self._tracking()
        tracking.prepare(report=False, blur=self.delivery.blur)
        for _ in Pieces(
            tracking.job, tracking.finder, tracking.window.settings, self.folder / "cache", tracking.seams_s
        ).piece(number):
            pass

    def _finish(self) -> dict[str, Any]:
        # A worker may have died between finishing the run and saying so.
        if self.earlier_outcome() is None:
            tracking = self._tracking()
            self.delivery.of(tracking)
            with writing(self.folder):
                (self.folder / "cache/batch").write_text(self._fingerprint())
        return self._outcome("done")

    def _outcome(self, status: str) -> dict[str, Any]:
        record = read_record(self.folder)
        return {
            "status": status,
            "frames": record["frames"],
            "people": record["identities"],
            "seconds": record["seconds"]["total"],
        }

    def _fingerprint(self) -> str:
        options = {
            key: getattr(value, "__qualname__", value)
            for key, value in vars(self.options).items()
            if value not in (None, (), {}, [])
        }
        written = self.delivery.formats, self.delivery.video, self.delivery.blur, self.delivery.report
        return hashlib.sha256(repr((file_stamp(self.source)[:2], options, written)).encode()).hexdigest()
