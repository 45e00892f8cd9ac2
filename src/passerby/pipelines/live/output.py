"""Where a live run's rows go: a folder, standard output, or back to the caller."""

from collections.abc import Generator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.io.pictures import Picture
from passerby.io.track_files import SUFFIXES
from passerby.pipelines.delivery import PIPE, Delivery, Pipe
from passerby.pipelines.live.camera import LiveCamera
from passerby.pipelines.live.folder import LiveFolder
from passerby.pipelines.live.recorder import Recorder
from passerby.pipelines.run_folder import GROUND, REPORT, RIG, VIDEO, claimed
from passerby.tables import Array
from passerby.tracks import SceneTracks, Tracks

_VEIL_S = 1.0


@dataclass(frozen=True)
class _Still:
    """Stands in for footage, of which a live run keeps one picture."""

    image: Array
    frame: int

    def pictures(self, start_s: float, only: Any) -> Generator[Picture]:
        yield Picture(self.frame, 0.0, self.image)


class LiveOutput:
    def __init__(self, delivery: Delivery, names: list[str], stack: ExitStack) -> None:
        self._delivery, self._kept, self.rows = delivery, [Tracks.empty()], 0
        self._pipe = Pipe(delivery) if str(delivery.out) == PIPE else None
        self._videos = {name: VIDEO if len(names) == 1 else f"{name}.mp4" for name in names if delivery.video}
        self._recorders: dict[str, tuple[Recorder, LiveCamera]] = {}
        self.folder: LiveFolder | None = None
        if delivery.out is not None and not self._pipe:
            path = Path(delivery.out)
            stack.enter_context(claimed(path, path / "cache/lock"))
            self.folder = LiveFolder(path, self._files(names), names, delivery.overwrite)
        elif not self._pipe and (delivery.formats != ["csv"] or delivery.video):
            raise InputError("format and video are about a run folder; give one as `out`")
        self.earlier: Mapping[str, Any] = self.folder.earlier if self.folder else {}
        self.start = (
            datetime.fromisoformat(self.earlier["start_time"]) if self.earlier else datetime.now(UTC).astimezone()
        )

    def watch(self, camera: LiveCamera) -> None:
        name = camera.stream.name
        if self.folder and (self._delivery.video or self._delivery.report):
            recorder = Recorder(self.folder.path / self._videos[name] if self._videos else None, camera.stream.fps)
            self._recorders[name], camera.on_picture = (recorder, camera), recorder.keep
            camera.tracking.prepare(report=False, blur=self._delivery.blur)

    def write(self, rows: Tracks, ground: pl.DataFrame | None, until_s: float) -> None:
        """`rows` are in time order, and with those before they are all the rows before `until_s`."""
        self.rows += len(rows)
        if self._delivery.out is None and len(rows):
            self._kept.append(rows)
        if self._pipe and len(rows):
            self._pipe.write(self._clocked(rows))
        if self.folder and len(rows):
            hour = (self.start.timestamp() + rows.time_s) // 3600
            for part in (rows[hour == each] for each in np.unique(hour)):
                self.folder.turn(self.start + timedelta(seconds=float(part.time_s[0])), self.close_videos)
                self.folder.append(self._clocked(part), ground)
                ground = None if ground is None else ground.clear()
        if self.folder and np.isfinite(until_s):
            self.folder.turn(self.start + timedelta(seconds=until_s), self.close_videos)
        for name, (recorder, camera) in self._recorders.items():
            own, tracking = rows[rows.view == name] if isinstance(rows, SceneTracks) else rows, camera.tracking
            recorder.draw(own, until_s, tracking.find_everyone(name, Path()) if self._delivery.blur else None)
            tracking.everyone = tracking.everyone and [
                part for part in tracking.everyone if part[0].max(initial=-np.inf) > until_s - _VEIL_S
            ]

    def open_tables(self, nobody: Tracks, ground: pl.DataFrame | None) -> None:
        if self.folder:
            self.folder.append(self._clocked(nobody), ground)

    def close_videos(self) -> None:
        for recorder, _ in self._recorders.values():
            recorder.close()

    def write_report(self) -> None:
        """Of the rows since the files were last begun. `passerby report` makes one of them all."""
        from passerby.multiview.rig_file import read_rig
        from passerby.pipelines.saved_run import open_run
        from passerby.render.report.page import write_report

        assert self.folder is not None
        run, sources, path = open_run(self.folder.path, latest=True), {}, self.folder.path
        for about in run.sources:
            recorder, camera = self._recorders[about["name"]]
            still: Any = None if recorder.still is None else _Still(recorder.still, about["first_frame"])
            sources[about["name"]] = replace(camera.tracking.job.source, footage=still)
        write_report(run, sources, None if run.ground is None else read_rig(path / RIG), {}, path / REPORT, path)

    def result(self) -> Tracks:
        return type(self._kept[-1]).join(self._kept)

    def _files(self, names: list[str]) -> dict[str, str | None]:
        files: dict[str, str | None] = {}
        for kind in self._delivery.formats:
            each = {name + SUFFIXES[kind]: name if len(names) > 1 else None for name in names}
            files |= each if kind in ("mot", "cvat") else {"tracks" + SUFFIXES[kind]: None}
        return files | dict.fromkeys(
            [*self._videos.values(), *[REPORT] * self._delivery.report, *[GROUND, RIG] * (len(names) > 1)]
        )

    def _clocked(self, rows: Tracks) -> pl.DataFrame:
        moment = pl.lit(self.start.astimezone(UTC)) + pl.duration(milliseconds=pl.col("time_s") * 1000)
        return rows.to_polars().with_columns(clock=moment.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"))
