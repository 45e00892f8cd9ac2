"""`passerby.scene`: one identity for each person in all the views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from passerby.addresses import Address
from passerby.analyze.run import Run
from passerby.io.atomic import whole_file
from passerby.io.sources import as_list
from passerby.limits import MAX_VIEWS
from passerby.multiview.camera import scene_time
from passerby.multiview.rig import Rig
from passerby.multiview.rig_file import rig_to_json, write_rig
from passerby.multiview.sharing import Shared, share_identities
from passerby.pipelines.correcting import Correcting
from passerby.pipelines.delivery import Delivery, Format
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.results import Results
from passerby.pipelines.run_folder import GROUND, RIG
from passerby.pipelines.viewing import GivenRig, Sources, Viewing, open_rig, split_options
from passerby.pipelines.work import Work, Writer
from passerby.render.blur import Veil
from passerby.review.questions import Question, open_questions, questions
from passerby.tracks import SceneTracks


def scene(
    sources: Sources,
    out: str | PathLike[str] | None = None,
    *,
    rig: GivenRig | None = None,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    blur: bool = False,
    report: bool = True,
    overwrite: bool = False,
    start_time: str | datetime | None = None,
    corrections: str | PathLike[str] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> SceneTracks:
    """Track the people in several overlapping views, with one id for each in all of them, and their place in metres.

    The cameras and their clocks are found from the people, unless `rig` has the cameras. A view that cannot be placed
    keeps ids of its own, and a warning says why. `options` are the other arguments of `track`; `detections` and `fps`
    may be lists, with one for each source.
    """
    delivery = Delivery(out, format, video, blur, report, start_time, overwrite, keep_rows)
    listed = as_list(sources)
    addresses = [address for source in listed if (address := Address.of(source))]
    if len(addresses) == len(listed) and 1 < len(listed) <= MAX_VIEWS:
        from passerby.pipelines.live.run import track_live

        own, settings = split_options(options | {"corrections": corrections})
        return cast(SceneTracks, track_live(addresses, own, delivery, (settings, rig)))
    viewing = Viewing.of(sources, options, progress)
    known = None if rig is None else open_rig(rig, viewing.jobs, viewing.settings.height_m)
    correcting = (
        None if corrections is None else Correcting.of(corrections, next(iter(viewing.jobs.values())).source.notes)
    )
    return cast(SceneTracks, delivery.of(_Sharing(viewing, rig, known, correcting)))


@dataclass
class _Sharing(Work):
    viewing: Viewing
    given: GivenRig | None
    known: Rig | None
    correcting: Correcting | None
    rig: Rig = field(init=False)
    asked: list[Question] = field(default_factory=list)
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
        for (name, tracking), tracks in zip(viewing.trackings.items(), own, strict=True):
            self.asked += questions(tracking.doubter.doubts, tracks, name) if tracking.doubter else []
        if self.correcting:
            rows = cast(SceneTracks, self.correcting.rows(SceneTracks.join(self.shared.tracks)))
            self.shared = Shared(
                [rows[rows.view == name] for name in self.jobs], self.correcting.ground(self.shared.ground)
            )
        yield from self.shared.tracks

    def prepare(self, report: bool, blur: bool) -> None:
        for tracking in self.viewing.trackings.values():
            tracking.prepare(report, blur)

    def find_everyone(self, name: str, cache: Path) -> Veil:
        return self.viewing.trackings[name].find_everyone(name, cache)

    def as_run(self, record: dict[str, Any], results: Results) -> tuple[Run, Rig]:
        return Run(record, results.table().collect(), self.shared.ground, rig_to_json(self.rig)), self.rig

    def record(self, results: Results) -> dict[str, Any]:
        views = {name: tracking.own_record() for name, tracking in self.viewing.trackings.items()}
        settings = [view.pop("settings") for view in views.values()][0]  # noqa: RUF015
        tracks, correcting = SceneTracks.join(self.shared.tracks), self.correcting
        start_s = np.array(next(iter(self.jobs.values())).start_s)
        return (correcting.record() if correcting else {}) | {
            "video_start_s": min(float(scene_time(mount.camera, start_s)) for mount in self.rig.mounts),
            "doubts": open_questions(self.asked, tracks, correcting.corrections if correcting else None),
            "frames": sum(view["frames"] for view in views.values()),
            "identities": len(np.unique(tracks.id)),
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
        self.draw_side_by_side(self.shared.tracks, self.rig, self.shared.ground, path)

    def tidy(self) -> None:
        for tracking in self.viewing.trackings.values():
            tracking.tidy()

    def _write_ground(self, _: Results, path: Path) -> None:
        with whole_file(path) as draft:
            self.shared.ground.with_columns(pl.col(pl.Float64).round(3)).write_csv(draft)
