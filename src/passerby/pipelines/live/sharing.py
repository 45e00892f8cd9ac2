"""Shared identities for live cameras: the last seconds are associated over and over, and the oldest given out."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from passerby.link.settings import Settings
from passerby.matching import assign
from passerby.multiview import camera as cam
from passerby.multiview.calibration.rigging import find_rig, refit_rig
from passerby.multiview.collecting import Collector
from passerby.multiview.ground.association import Association, associate
from passerby.multiview.rig import Mount, Rig
from passerby.multiview.settings import GroundSettings
from passerby.multiview.sharing import GROUND_COLUMNS, in_scene, placed_people, placed_rows
from passerby.multiview.views import View
from passerby.pipelines.live.camera import LiveCamera
from passerby.tables import DEFAULT_LABEL, Array, Frames
from passerby.tracks import SceneTracks, Tracks

log = logging.getLogger("passerby")
_CONTEXT_S, _OVERLAP_S = 10.0, 2.0
_CALIBRATE_FROM_S, _TRY_EVERY_S, _CHECK_EVERY_S = 90.0, 20.0, 600.0
_REMEMBERED = 2000


@dataclass
class _Recent:
    """What one camera's own tracker has lately made final."""

    camera: LiveCamera
    collector: Collector = field(default_factory=Collector)
    frames: list[Frames] = field(default_factory=list)
    tracks: Tracks = field(default_factory=Tracks.empty)
    ids: dict[int, int] = field(default_factory=dict)
    """The scene's id that each of its own last had."""

    def view(self, from_s: float) -> View | None:
        self.frames = [Frames.join(self.frames)] if self.frames else []
        if not self.frames or not len(frames := self.frames[0][self.frames[0].time_s >= from_s]):
            return None
        stream, moves = self.camera.stream, self.camera.tracking.job.passed.camera_moves
        view = self.collector.since(from_s).view(
            stream.name, stream.size or (1, 1), frames, self.tracks[self.tracks.time_s >= from_s], moves
        )
        return view.only(view.boxes.label == DEFAULT_LABEL)

    def forget(self, before_s: float) -> None:
        self.frames = [frames[frames.time_s >= before_s] for frames in self.frames]
        self.tracks = self.tracks[self.tracks.time_s >= before_s]
        self.collector.detected = self.collector.since(before_s).detected
        self.ids = dict(list(self.ids.items())[-_REMEMBERED:])


class LiveSharing:
    """Until the cameras are known, and whenever one does not fit, a view has ids of its own."""

    def __init__(self, cameras: list[LiveCamera], known: Rig | None, settings: GroundSettings, last_id: int) -> None:
        self._recent, self._known, self._settings, self.last_id = (
            [_Recent(c) for c in cameras],
            known,
            settings,
            last_id,
        )
        for recent in self._recent:
            recent.camera.tracking.window.witnesses.append(recent.collector)
            recent.camera.tracking.on_frames = lambda frames, recent=recent: recent.frames.append(frames)
        alone = [Mount(c.stream.name, cam.usual_camera(c.stream.size or (1, 1))) for c in cameras]
        self.rig = Rig(tuple(alone), settings.height_m) if known is None else known.on_one_clock()
        self.given_s, self._tried_s, self._said = -np.inf, cameras[0].clock(), set[str]()
        self._calibrator, self._attempt = ThreadPoolExecutor(1), dict[str, Future[Rig]]()

    def take(self, number: int, rows: Tracks) -> None:
        self._recent[number].tracks = Tracks.join([self._recent[number].tracks, rows])

    def share(self, until_s: float) -> tuple[SceneTracks, pl.DataFrame]:
        """The rows and the places from where the last call stopped up to `until_s`."""
        self._calibrate()
        from_s, self.given_s = self.given_s, until_s
        views = [recent.view(from_s - _CONTEXT_S) for recent in self._recent]
        parts, places = (
            [in_scene(Tracks.empty(), "", np.empty(0), np.empty((0, 2)))],
            [pl.DataFrame(schema=GROUND_COLUMNS)],
        )
        for members in self.rig.grounds():
            if up := {n: view for n in members if (view := views[n])}:
                mounts = [self.rig.mounts[n] for n in up]
                found = associate(list(up.values()), mounts, Settings(reentry=False), self._settings)
                ids = self._continued(up, found, from_s)
                parts += [
                    replace(rows, id=ids[rows.id])
                    for rows in placed_rows(list(up.values()), mounts, found, self.rig.metres, self._settings)
                ]
                places.append(
                    placed_people(replace(found.paths, person=ids[found.paths.person]), mounts[0], self.rig.metres)
                )
        for recent, mount in zip(self._recent, self.rig.mounts, strict=True):
            own = recent.tracks[(recent.tracks.time_s >= from_s) & (recent.tracks.time_s < until_s)]
            own = own if mount.ground is None else own[own.label != DEFAULT_LABEL]
            for track in np.unique(own.id).tolist():
                recent.ids[track] = recent.ids.pop(track, 0) or self._new_id()
            own = replace(own, id=np.array([recent.ids[track] for track in own.id.tolist()], np.int64))
            parts.append(in_scene(own, mount.name, own.time_s, np.full((len(own), 2), np.nan)))
            recent.forget(until_s - _CALIBRATE_FROM_S)
        rows = SceneTracks.join(parts)
        rows = rows[(rows.time_s >= from_s) & (rows.time_s < until_s) & (rows.id > 0)]
        due = pl.col("time_s").is_between(from_s, until_s, "left") & (pl.col("id") > 0)
        return rows[np.lexsort((rows.id, rows.time_s))], pl.concat(places).filter(due).sort("time_s", "id")

    def close(self) -> None:
        self._calibrator.shutdown(wait=False, cancel_futures=True)

    def _new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def _continued(self, views: dict[int, View], found: Association, from_s: float) -> Array:
        """Each person's id: the one that their boxes had just before, or else that the views' own trackers recall."""
        votes: dict[tuple[int, int], float] = {}
        due = []
        for (n, view), (rows, person) in zip(views.items(), found.boxes, strict=True):
            recent, time_s = self._recent[n], view.boxes.time_s[rows]
            near = (person > 0) & (time_s >= from_s - _OVERLAP_S) & (time_s < self.given_s + _OVERLAP_S)
            for track, who, at_s in zip(
                view.boxes.track[rows[near]].tolist(), person[near].tolist(), time_s[near].tolist(), strict=True
            ):
                if track in recent.ids and track <= recent.tracks.id.max(initial=0):
                    votes[who, recent.ids[track]] = votes.get((who, recent.ids[track]), 0) + (
                        1 if at_s < from_s else 0.05
                    )
                due += [(recent, track, who)] if from_s <= at_s < self.given_s else []
        ids = np.zeros(found.paths.person.max(initial=0) + 1, np.int64)
        who, old = np.array(list(votes), np.int64).reshape(-1, 2).T.copy()
        chosen = assign(who, np.unique(old, return_inverse=True)[1], np.array(list(votes.values()), float))
        ids[who[chosen]] = old[chosen]
        for recent, track, person in due:
            ids[person] = ids[person] or self._new_id()
            recent.ids.pop(track, None)
            if track <= recent.tracks.id.max(initial=0):
                recent.ids[track] = int(ids[person])
        return ids

    def _calibrate(self) -> None:
        """On another thread. Once all views are placed their cameras are kept, and only checked now and then."""
        if (attempt := self._attempt.get("rig")) and attempt.done():
            self.rig, self._attempt = attempt.result(), {}
            if self._known is None and not self.rig.problems():
                self._known = self.rig
                log.warning("the cameras are calibrated, and share their ids from now on")
            for problem in set(self.rig.problems()) - self._said:
                self._said.add(problem)
                log.warning("%s. For now it keeps ids of its own", problem)
        now_s = self._recent[0].camera.clock()
        is_sure = (
            self._known is not None and all(mount.quality for mount in self.rig.mounts) and self.rig is not self._known
        )
        if not self._attempt and now_s > self._tried_s + (_CHECK_EVERY_S if is_sure else _TRY_EVERY_S):
            self._tried_s, views = (
                now_s,
                [view for recent in self._recent if (view := recent.view(now_s - _CALIBRATE_FROM_S))],
            )
            if len(views) == len(self._recent):
                job = (find_rig, views) if self._known is None else (refit_rig, self._known.on_one_clock(), views)
                self._attempt = {"rig": self._calibrator.submit(*job, self._settings)}
