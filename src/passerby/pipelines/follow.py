"""`passerby.follow`: chosen targets through a source."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from passerby.errors import InputError
from passerby.io.pictures import ToneMap, read_ahead
from passerby.io.sources import as_list, open_footage
from passerby.limits import MAX_TARGETS
from passerby.pipelines.delivery import Delivery, Format
from passerby.pipelines.follower import Box, followed_table, start_following
from passerby.pipelines.job import Job, Progress
from passerby.pipelines.results import Results
from passerby.pipelines.stopwatch import Stopwatch
from passerby.pipelines.work import Work
from passerby.single.settings import FollowMethod, FollowSettings
from passerby.single.target import Sighting
from passerby.tracks import Followed

if TYPE_CHECKING:
    from passerby.multiview.rig import Rig

_ROWS_A_PART = 5000


def follow(
    source: str | PathLike[str] | Sequence[str | PathLike[str]],
    box: Box | Sequence[Box],
    out: str | PathLike[str] | None = None,
    *,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    blur: bool = False,
    report: bool = True,
    overwrite: bool = False,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    start_time: str | datetime | None = None,
    method: FollowMethod = "auto",
    rig: "Rig | str | PathLike[str] | None" = None,
    settings: Mapping[str, object] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
) -> Followed:
    """Follow whatever is in `box` (x, y, width, height) on the first frame from `start`, or in each of several boxes.

    Every target has a row in every frame. Its id is its place among the boxes, from 1. The other arguments are as
    for `track`.

    Several sources are views of one target: give a box for each, or one for the first. Without a `rig`, the cameras are
    first found from the people in the views.
    """
    targets = cast(Sequence[Box], box if _is_several(box) else [box])
    if len(targets) > MAX_TARGETS:
        raise InputError(f"{len(targets)} boxes is over the limit of {MAX_TARGETS}; to find everyone, use track")
    chosen = FollowSettings().changed({"method": method, **(settings or {})})
    paths = [Path(path) for path in as_list(source)]
    stopwatch, delivery = Stopwatch(), Delivery(out, format, video, blur, report, start_time, overwrite, keep_rows)
    if len(paths) == 1:
        if rig is not None:
            raise InputError("--rig is for several views; give more sources, or leave it out")
        job = Job(open_footage(paths[0], fps), start, end, progress, stopwatch)
        return cast(Followed, delivery.of(_Following(job, targets, chosen)))
    from passerby.pipelines.follow_views import FollowingInViews
    from passerby.pipelines.viewing import list_views, open_rig

    if len(targets) not in (1, len(paths)):
        raise InputError(f"{len(targets)} boxes for {len(paths)} views; give one --box for each view, or one in all")
    jobs = {
        name: Job(open_footage(path, fps), start, end, progress, stopwatch) for name, path in list_views(paths).items()
    }
    known, file = None if rig is None else open_rig(rig, jobs), Path(rig) if isinstance(rig, (str, PathLike)) else None
    return cast(Followed, delivery.of(FollowingInViews(jobs, targets, chosen, known, file, fps)))


def _is_several(box: object) -> bool:
    first = box[0] if isinstance(box, (list, tuple, np.ndarray)) and len(box) else None
    return isinstance(first, (str, list, tuple, np.ndarray))


@dataclass
class _Following(Work):
    job: Job
    targets: Sequence[Box]
    settings: FollowSettings

    @property
    def jobs(self) -> dict[str, Job]:
        return {self.job.source.name: self.job}

    def rows(self, cache: Path | None) -> Iterator[Followed]:
        job, tone, report = self.job, ToneMap(), self.job.reporter("Following")
        seen: list[tuple[int, float, int, Sighting]] = []
        assert job.source.footage is not None
        with closing(read_ahead(job.source.footage.pictures(job.start_s, job.end_s))) as pictures:
            for frame, time_s, image in pictures:
                if len(seen) >= _ROWS_A_PART:
                    yield followed_table(seen)
                    seen = []
                image = tone(image, time_s)
                with job.stopwatch("follow"):
                    if not job.passed.count:
                        trackers, sightings = zip(
                            *(start_following(image, box, self.settings) for box in self.targets), strict=True
                        )
                    else:
                        sightings = tuple(tracker.update(image) for tracker in trackers)
                seen += [(frame, time_s, identity, sighting) for identity, sighting in enumerate(sightings, 1)]
                job.passed.add_one(frame, time_s)
                report(time_s)
        if not seen:
            raise job.nothing_in_span()
        yield followed_table(seen)

    def record(self, results: Results) -> dict[str, Any]:
        return {
            "frames": self.job.passed.count,
            "identities": len(self.targets),
            "settings": dict(self.settings.named()),
        }
