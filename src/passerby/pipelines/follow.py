"""`passerby.follow`: chosen targets through a source."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.io.pictures import ToneMap, read_ahead
from passerby.io.sources import open_footage
from passerby.limits import MAX_TARGETS
from passerby.pipelines.follower import Box, start_following
from passerby.pipelines.job import Format, Job, Progress
from passerby.pipelines.stopwatch import Stopwatch
from passerby.single.settings import FollowMethod, FollowSettings
from passerby.single.target import Sighting
from passerby.tracks import FILLED, FOLLOWED, Followed

_ROWS_A_PART = 5000


def follow(
    source: str | PathLike[str],
    box: Box | Sequence[Box],
    out: str | PathLike[str] | None = None,
    *,
    format: Format | Sequence[Format] = "csv",
    video: bool = False,
    overwrite: bool = False,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    method: FollowMethod = "auto",
    settings: Mapping[str, object] | None = None,
    keep_rows: bool = True,
    progress: Progress | None = None,
) -> Followed:
    """Follow whatever is in `box` (x, y, width, height) on the first frame from `start`, or in each of several boxes.

    Every target has a row in every frame. Its id is its place among the boxes, from 1. The other arguments are as
    for `track`.
    """
    targets = cast(Sequence[Box], box if _is_several(box) else [box])
    if len(targets) > MAX_TARGETS:
        raise InputError(f"{len(targets)} boxes is over the limit of {MAX_TARGETS}; to find everyone, use track")
    chosen = FollowSettings().changed({"method": method, **(settings or {})})
    job = Job(open_footage(Path(source), fps), start, end, progress, Stopwatch())
    return cast(Followed, job.deliver(_Following(job, targets, chosen), out, format, video, overwrite, keep_rows))


def _is_several(box: object) -> bool:
    first = box[0] if isinstance(box, (list, tuple, np.ndarray)) and len(box) else None
    return isinstance(first, (str, list, tuple, np.ndarray))


@dataclass
class _Following:
    job: Job
    targets: Sequence[Box]
    settings: FollowSettings
    frame_count: int = 0

    def rows(self, cache: Path | None) -> Iterator[Followed]:
        job, tone, report = self.job, ToneMap(), self.job.reporter("Following")
        seen: list[tuple[int, float, int, Sighting]] = []
        assert job.source.footage is not None
        with closing(read_ahead(job.source.footage.pictures(job.start_s, job.end_s))) as pictures:
            for frame, time_s, image in pictures:
                if len(seen) >= _ROWS_A_PART:
                    yield _table(seen)
                    seen = []
                image = tone(image, time_s)
                with job.stopwatch("follow"):
                    if self.frame_count == 0:
                        trackers, sightings = zip(
                            *(start_following(image, box, self.settings) for box in self.targets), strict=True
                        )
                    else:
                        sightings = tuple(tracker.update(image) for tracker in trackers)
                seen += [(frame, time_s, identity, sighting) for identity, sighting in enumerate(sightings, 1)]
                self.frame_count += 1
                report(time_s)
        if not seen:
            raise job.nothing_in_span()
        yield _table(seen)

    def record(self) -> dict[str, Any]:
        return {"frames": self.frame_count, "identities": len(self.targets), "settings": dict(self.settings.named())}

    def tidy(self) -> None:
        """Nothing is cached."""


def _table(seen: list[tuple[int, float, int, Sighting]]) -> Followed:
    frame, time_s, identity, centre, size, confidence, lost = map(
        np.array, zip(*((*row[:3], *row[3]) for row in seen), strict=True)
    )
    corners, label = boxes.from_centre_and_size(centre, size), np.full(len(seen), "target")
    return Followed(
        frame, time_s, identity, corners, confidence.astype(float), label, np.where(lost, FILLED, FOLLOWED), lost
    )
