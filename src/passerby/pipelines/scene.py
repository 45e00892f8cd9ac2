"""`passerby.scene`: one identity for each person in all the views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, cast

import polars as pl
from threadpoolctl import threadpool_limits

from passerby.io.atomic import whole_file
from passerby.multiview.rig import Rig
from passerby.multiview.rig_file import write_rig
from passerby.multiview.sharing import Shared, share_identities
from passerby.pipelines.delivery import Delivery, Format, Work, Writer
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import GROUND, RIG
from passerby.pipelines.viewing import GivenRig, Sources, Viewing, open_rig
from passerby.tracks import SceneTracks


def scene(
    sources: Sources,
    out: str | PathLike[str] | None = None,
    *,
    rig: GivenRig | None = None,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    overwrite: bool = False,
    keep_rows: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> SceneTracks:
    """Track the people in several overlapping views, with one id for each in all of them, and their place in metres.

    The cameras and their clocks are found from the people, unless `rig` has the cameras. A view that cannot be placed
    keeps ids of its own, and a warning says why. `options` are the other arguments of `track`; `detections` and `fps`
    may be lists, with one for each source.
    """
    viewing = Viewing.of(sources, options, progress)
    work = _Sharing(viewing, rig, None if rig is None else open_rig(rig, viewing.jobs, viewing.settings.height_m))
    return cast(SceneTracks, Delivery(out, format, video, overwrite, keep_rows).of(work))


@dataclass
class _Sharing(Work):
    viewing: Viewing
    given: GivenRig | None
    known: Rig | None
    rig: Rig = field(init=False)
    shared: Shared = field(init=False)

    @property
    def jobs(self) -> dict[str, Job]:
        return self.viewing.jobs

    def rows(self, cache: Path | None) -> Iterator[SceneTracks]:
        viewing, first = self.viewing, next(iter(self.viewing.trackings.values()))
        views, own, label = viewing.watch(cache)
        self.rig = viewing.rig(views, self.known)
        with first.job.stopwatch("associate"), threadpool_limits(1):
            self.shared = share_identities(views, own, label, self.rig, first.window.settings, viewing.settings)
        yield from self.shared.tracks

    def record(self) -> dict[str, Any]:
        views = {name: tracking.record() for name, tracking in self.viewing.trackings.items()}
        settings = [view.pop("settings") for view in views.values()][0]  # noqa: RUF015
        return {
            "frames": sum(view["frames"] for view in views.values()),
            "identities": max(int(rows.id.max(initial=0)) for rows in self.shared.tracks),
            "settings": settings | dict(self.viewing.settings.named("scene.")),
            "views": views,
        }

    def inputs(self) -> list[Path]:
        return super().inputs() + ([] if self.given is None or isinstance(self.given, Rig) else [Path(self.given)])

    def notes(self) -> list[str]:
        return super().notes() + [f"{problem}. It keeps ids of its own" for problem in self.rig.problems()]

    def further_files(self) -> dict[str, Writer]:
        return {GROUND: self._write_ground, RIG: lambda _, path: write_rig(self.rig, path)}

    def draw(self, results: Results, path: Path) -> None:
        from passerby.render.mosaic import write_mosaic

        first, sources = next(iter(self.jobs.values())), [job.source for job in self.jobs.values()]
        span_s = first.start_s, first.end_s
        write_mosaic(sources, span_s, self.shared.tracks, self.rig, self.shared.ground, path, first.reporter("Drawing"))

    def tidy(self) -> None:
        for tracking in self.viewing.trackings.values():
            tracking.tidy()

    def _write_ground(self, _: Results, path: Path) -> None:
        with whole_file(path) as draft:
            self.shared.ground.with_columns(pl.col(pl.Float64).round(3)).write_csv(draft)
