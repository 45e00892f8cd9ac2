"""`follow` with several sources: their frames are taken in the order of the scene's clock."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from passerby.io.pictures import ToneMap, read_ahead
from passerby.multiview import camera as cam
from passerby.multiview.following.consensus import Consensus
from passerby.multiview.following.manifold_choice import ManifoldChoice
from passerby.multiview.following.standing import find_in
from passerby.multiview.rig import Rig
from passerby.pipelines.calibrate import find_rig_of
from passerby.pipelines.follower import Box, checked_box, followed_table, new_tracker
from passerby.pipelines.job import Job
from passerby.pipelines.results import Results
from passerby.pipelines.work import Work
from passerby.single.settings import FollowSettings
from passerby.single.target import Sighting, within_picture
from passerby.tables import Array
from passerby.tracks import FollowedInViews


@dataclass
class FollowingInViews(Work):
    views: dict[str, Job]
    targets: Sequence[Box]
    """One for each view, or the first view's alone."""
    settings: FollowSettings
    rig: Rig | None
    rig_file: Path | None
    fps: float | None

    @property
    def jobs(self) -> dict[str, Job]:
        return self.views

    def rows(self, cache: Path | None) -> Iterator[FollowedInViews]:
        jobs = list(self.views.values())
        firsts = {n: checked_box(box, jobs[n].source.size or (1, 1)) for n, box in enumerate(self.targets)}
        self.rig = self.rig or find_rig_of(jobs, self.fps, cache)
        alone = [[n] for n, mount in enumerate(self.rig.mounts) if mount.ground is None]
        seen: list[list[tuple[int, float, int, Sighting]]] = [[] for _ in jobs]
        for members in (*self.rig.grounds(), *alone):
            given = {place: firsts[n] for place, n in enumerate(members) if n in firsts}
            for place, row in (
                self._follow([jobs[n] for n in members], self.rig.cameras(members), given) if given else ()
            ):
                seen[members[place]].append(row)
        self._tracks = []
        for (name, job), rows in zip(self.views.items(), seen, strict=True):
            if not rows:
                job.source.notes.append(f"{name}: the target was never placed in this view; give it a --box of its own")
            self._tracks.append(FollowedInViews(**followed_table(rows).columns(), view=np.full(len(rows), name)))
        yield from self._tracks

    def _follow(
        self, jobs: list[Job], cameras: Array, given: dict[int, tuple[Array, Array]]
    ) -> Iterator[tuple[int, tuple[int, float, int, Sighting]]]:
        settings, report = self.settings, jobs[0].reporter("Following")
        team: ManifoldChoice | Consensus = (
            ManifoldChoice(cameras, settings)
            if settings.method == "covariance"
            else Consensus(cameras, lambda image, centre, size: new_tracker(image, centre, size, settings), settings)
        )
        latest: dict[int, tuple[Array, Sighting]] = {}
        unplaced: list[list[tuple[int, float]]] = [[] for _ in jobs]
        for now_s, pictures, ended in _in_step(jobs, cameras):
            with jobs[0].stopwatch("follow"):
                found = team.update({n: picture[2] for n, picture in pictures.items() if n in latest}, now_s)
                for n, (frame, time_s, image) in pictures.items():
                    jobs[n].passed.add_one(frame, time_s)
                    if n not in latest and (box := given.get(n) or _from_others(cameras, n, image, latest)):
                        team.begin(n, image, *within_picture(*box, image))
                        found[n] = Sighting(*box, 1.0, False)
                        yield from ((n, (*when, 1, Sighting(*box, 0.0, True))) for when in unplaced[n])
                    if n in found:
                        latest[n] = image, found[n]
                        yield n, (frame, time_s, 1, found[n])
                    else:
                        unplaced[n].append((frame, time_s))
            for n in ended:
                team.end(n)
                latest.pop(n, None)
            report(now_s)

    def record(self, results: Results) -> dict[str, Any]:
        return {"frames": results.row_count, "identities": 1, "settings": dict(self.settings.named())}

    def inputs(self) -> list[Path]:
        return super().inputs() + ([self.rig_file] if self.rig_file else [])

    def notes(self) -> list[str]:
        return (
            super().notes() + [f"{problem}. It is followed alone" for problem in self.rig.problems()]
            if self.rig
            else []
        )

    def draw(self, results: Results, path: Path) -> None:
        assert self.rig is not None
        self.draw_side_by_side(self._tracks, self.rig, None, path)


def _from_others(
    cameras: Array, view: int, image: Array, latest: dict[int, tuple[Array, Sighting]]
) -> tuple[Array, Array] | None:
    for other, (their_image, sighting) in latest.items():
        box = (
            None
            if sighting.lost
            else find_in(cameras[view], image, cameras[other], their_image, np.concatenate(sighting[:2]))
        )
        if box is not None:
            return box[:2], box[2:]
    return None


def _in_step(jobs: list[Job], cameras: Array) -> Iterator[tuple[float, dict[int, tuple[int, float, Array]], list[int]]]:
    """The scene's time, the pictures that fall on it, and the views whose last picture that is."""
    with ExitStack() as stack:
        streams = [
            stack.enter_context(closing(read_ahead(job.source.footage.pictures(job.start_s, job.end_s))))
            for job in jobs
            if job.source.footage
        ]
        coming, tones = {n: next(stream, None) for n, stream in enumerate(streams)}, [ToneMap() for _ in jobs]
        if empty := [job for job, picture in zip(jobs, coming.values(), strict=True) if picture is None]:
            raise empty[0].nothing_in_span()
        close_s = 0.6 / max(job.source.fps for job in jobs)
        while times_s := {n: float(cam.scene_time(cameras[n], np.array(p.time_s))) for n, p in coming.items() if p}:
            now_s = min(times_s.values())
            due = {n: p for n, p in coming.items() if p and times_s[n] < now_s + close_s}
            coming |= {n: next(streams[n], None) for n in due}
            pictures = {n: (p.frame, p.time_s, tones[n](p.image, p.time_s)) for n, p in due.items()}
            yield now_s, pictures, [n for n in due if coming[n] is None]
