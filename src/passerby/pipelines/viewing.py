"""What `scene` and `calibrate` share: each source is tracked on its own, and a rig is found for them or checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.errors import InputError
from passerby.io.sources import as_list, source_names
from passerby.limits import MAX_VIEWS
from passerby.multiview.calibration.rigging import find_rig, refit_rig
from passerby.multiview.camera import MEAN_HEIGHT_M
from passerby.multiview.collecting import Collector
from passerby.multiview.rig import Rig
from passerby.multiview.rig_file import read_rig, rig_for
from passerby.multiview.settings import GroundSettings, SceneSettings
from passerby.multiview.views import View
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.tracking import Options, Tracking
from passerby.tables import DEFAULT_LABEL, Frames
from passerby.tracks import Tracks

Sources = str | PathLike[str] | Sequence[str | PathLike[str]]
GivenRig = Rig | str | PathLike[str]


def list_views(sources: Sources) -> dict[str, Path]:
    """By name. One folder of MOTChallenge sequences stands for them all."""
    paths = [Path(source) for source in as_list(sources)]
    if len(paths) == 1:
        paths = sorted(file.parent for file in paths[0].glob("*/seqinfo.ini")) or paths
    if not 2 <= len(paths) <= MAX_VIEWS:
        raise InputError(f"a scene has from 2 to {MAX_VIEWS} sources, not {len(paths)}; for one camera, use track")
    return dict(zip(source_names(paths), paths, strict=True))


def split_options(options: dict[str, Any]) -> tuple[Options, GroundSettings]:
    """Those of each view's own tracker, and the scene's."""
    given = dict(options.get("settings") or {})
    own = {key: given.pop(key) for key in list(given) if key.startswith("scene.")}
    return replace(Options(**options), settings=given), SceneSettings().changed(own).scene


def open_rig(given: GivenRig, jobs: dict[str, Job], height_m: float = MEAN_HEIGHT_M) -> Rig:
    rig, place = (given, "the rig") if isinstance(given, Rig) else (read_rig(Path(given), height_m), given)
    return rig_for(rig, place, {name: job.source.size for name, job in jobs.items()})


@dataclass
class Viewing:
    trackings: dict[str, Tracking]
    settings: GroundSettings

    @classmethod
    def of(cls, sources: Sources, options: dict[str, Any], progress: Progress | None) -> Self:
        """`options` are those of `track`. `detections` and `fps` may be a list, with one for each source."""
        paths, (common, settings), trackings = list_views(sources), split_options(options), dict[str, Tracking]()
        detections, rates = (_for_each(name, options.get(name), len(paths)) for name in ("detections", "fps"))
        for (name, path), boxes, fps in zip(paths.items(), detections, rates, strict=True):
            trackings[name] = Tracking.of([path], replace(common, detections=boxes, fps=fps), _named(progress, name))
        first, *others = trackings.values()
        files = [file.resolve() for one in (first, *others) if (file := one.job.source.detections_path)]
        if len(set(files)) < len(files):
            raise InputError(
                f"{max(files, key=files.count)}: is the boxes of several views; give --detections for each"
            )
        for tracking in others:
            tracking.job = replace(tracking.job, stopwatch=first.job.stopwatch)
        return cls(trackings, settings)

    @property
    def jobs(self) -> dict[str, Job]:
        return {name: tracking.job for name, tracking in self.trackings.items()}

    def watch(self, cache: Path | None) -> tuple[list[View], list[Tracks], str]:
        """Each view's boxes of the class that is shared, its own tracks, and that class."""
        views, own = [], []
        for name, tracking in self.trackings.items():
            frames: list[Frames] = []
            tracking.window.witnesses.append(collector := Collector())
            tracking.on_frames = frames.append
            own.append(Tracks.join(list(tracking.rows(cache and cache / f"view {name}"))))
            if not frames:
                raise tracking.job.nothing_in_span()
            size = tracking.window.size or tracking.window.reach
            views.append(collector.view(name, size, Frames.join(frames), own[-1], tracking.job.passed.camera_moves))
            tracking.finder.release()
        labels, counts = np.unique(np.concatenate([view.boxes.label for view in views]), return_counts=True)
        label = DEFAULT_LABEL if DEFAULT_LABEL in labels or not len(labels) else str(labels[np.argmax(counts)])
        return [view.only(view.boxes.label == label) for view in views], own, label

    def rig(self, views: Sequence[View], known: Rig | None) -> Rig:
        # The matrices are small, and threads only get in each other's way.
        with next(iter(self.jobs.values())).stopwatch("calibrate"), threadpool_limits(1):
            return find_rig(views, self.settings) if known is None else refit_rig(known, views, self.settings)


def _for_each(name: str, given: object, count: int) -> list[Any]:
    values = list(given) if isinstance(given, (list, tuple)) else [given]
    if len(values) not in (0, 1, count):
        raise InputError(f"--{name} is given {len(values)} times for {count} sources; give it once, or once for each")
    return values if len(values) == count else (values or [None]) * count


def _named(progress: Progress | None, name: str) -> Progress | None:
    return progress and (lambda stage, done, total: progress(f"{stage} {name}", done, total))
