"""Work that turns sources into rows, and knows how to show them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from passerby.pipelines.job import Job
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import VEIL
from passerby.tracks import Tracks

if TYPE_CHECKING:
    from passerby.analyze.run import Run
    from passerby.multiview.rig import Rig
    from passerby.render.blur import Veil

Writer = Callable[[Results, Path], None]


class Work(ABC):
    @property
    @abstractmethod
    def jobs(self) -> dict[str, Job]:
        """By the name of their source. With several, the rows have a `view`."""

    @abstractmethod
    def rows(self, cache: Path | None) -> Iterator[Tracks]:
        """The final rows in order, in at least one part."""

    @abstractmethod
    def record(self, results: Results) -> dict[str, Any]:
        """Its share of run.json."""

    def prepare(self, report: bool, blur: bool) -> None:  # noqa: B027
        """Called first, so that what those need can be gathered on the way."""

    def inputs(self) -> list[Path]:
        sources = [job.source for job in self.jobs.values()]
        return [path for source in sources for path in (*source.paths, source.detections_path) if path]

    def notes(self) -> list[str]:
        return [note for job in self.jobs.values() for note in job.source.notes]

    def further_files(self) -> dict[str, Writer]:
        return {}

    def write_veils(self, results: Results, path: Path) -> None:
        from passerby.render.blur import write_veils

        write_veils({name: self.find_everyone(name, path.parent.parent) for name in self.jobs}, path)

    def find_everyone(self, name: str, cache: Path) -> "Veil":
        """Work that runs no detector of its own needs one to hide the passers-by."""
        from passerby.pipelines.tracking import Options, Tracking

        job = self.jobs[name]
        tracking = Tracking.of(job.source.paths, Options(job.start_s, job.given_end_s, job.source.fps), job.progress)
        tracking.prepare(report=False, blur=True)
        for _ in tracking.rows(cache / f"view {name}"):
            pass
        return tracking.find_everyone(tracking.job.source.name, cache)

    def draw(self, results: Results, path: Path) -> None:
        from passerby.render.video import write_annotated

        ((name, job),) = self.jobs.items()
        span_s, veil = (job.start_s, job.end_s), veils_beside(path).get(name)
        write_annotated(job.source, span_s, results.parts(), veil, path, job.reporter("Drawing"))

    def draw_side_by_side(self, tracks: Sequence[Tracks], rig: "Rig", ground: pl.DataFrame | None, path: Path) -> None:
        from passerby.render.mosaic import write_mosaic

        first, sources = next(iter(self.jobs.values())), [job.source for job in self.jobs.values()]
        span_s = first.start_s, first.end_s
        write_mosaic(sources, span_s, tracks, rig, veils_beside(path), ground, path, first.reporter("Drawing"))

    def as_run(self, record: dict[str, Any], results: Results) -> tuple["Run", "Rig | None"]:
        from passerby.analyze.run import Run

        return Run(record, results.table().collect()), None

    def write_report(self, record: dict[str, Any], results: Results, path: Path) -> None:
        from passerby.render.report.page import write_report

        run, rig = self.as_run(record, results)
        write_report(
            run, {name: job.source for name, job in self.jobs.items()}, rig, veils_beside(path), path, path.parent
        )

    def tidy(self) -> None:  # noqa: B027
        """Called once the results are in place."""


def veils_beside(draft: Path) -> dict[str, "Veil"]:
    from passerby.render.blur import read_veils

    return read_veils(draft.with_name(VEIL)) if draft.with_name(VEIL).exists() else {}
