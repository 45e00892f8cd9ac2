"""A scene: who walks where, what hides them, and what a detector makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.io.atomic import whole_file
from passerby.io.video_writer import write_video
from passerby.simulate import painting
from passerby.simulate.painting import Colour
from passerby.simulate.postures import STANDING, Posture, are_upright, extents, skeletons
from passerby.tables import DEFAULT_LABEL, Array, Detections
from passerby.tracks import DETECTED, Tracks


@dataclass(frozen=True)
class Walker:
    path: Sequence[Sequence[float]]
    """Seconds, x and y of the feet in pixels, and optionally the height. They exist only along it."""
    shirt: Colour = (200, 60, 50)
    trousers: Colour = (40, 50, 90)
    stature: float = 1.0
    postures: Sequence[tuple[float, Posture]] = ()
    """Seconds, and the posture at that time. The simulated detector sees only those who stand."""


@dataclass(frozen=True)
class Scene:
    walkers: Sequence[Walker]
    seconds: float
    size: tuple[int, int] = (640, 360)
    fps: float = 20.0
    heights_px: tuple[float, float] = (40.0, 125.0)
    """A person's height at the top of the picture, and at the bottom."""
    occluders: Sequence[tuple[int, int, int, int]] = ()
    """Corners of things that hide whoever stands behind their foot."""
    box_noise: float = 0.015
    """As a share of the height."""
    miss_rate: float = 0.04
    false_boxes_per_frame: float = 0.15
    seed: int = 0

    @property
    def frame_count(self) -> int:
        return round(self.seconds * self.fps)

    @cached_property
    def truth(self) -> Tracks:
        """Everyone whose middle is in the picture, hidden or not. Walker k has id k + 1."""
        x, y = boxes.centres(self._everyone.corners).T
        return self._everyone[(x >= 0) & (x <= self.size[0]) & (y >= 0) & (y <= self.size[1])]

    @cached_property
    def detections(self) -> Detections:
        """The more hidden a person, the rarer, rougher and weaker their box."""
        random, truth, hidden = np.random.default_rng(self.seed), self.truth, self._hidden()
        noise = self.box_noise * truth.height * (1 + 2 * hidden)
        corners = truth.corners + random.normal(size=(len(truth), 4)).clip(-3, 3) * noise[:, None]
        score = 1 / (1 + np.exp(-random.normal(3 - 4 * hidden, 0.5)))
        found = Detections.of(truth.frame, corners, score)
        seen = (random.random(len(truth)) > self.miss_rate) & (hidden < random.uniform(0.5, 0.8, len(truth)))
        found = found[seen & are_upright(truth.corners)]
        count = random.poisson(self.false_boxes_per_frame * self.frame_count)
        places = random.random((count, 2)) * self.size
        places = _boxes_at(places, self._heights(places) * random.uniform(0.6, 1.2, count), STANDING[None])
        false = Detections.of(random.integers(self.frame_count, size=count), places, random.uniform(0.1, 0.7, count))
        together = Detections.join([found, false])
        return together[np.argsort(together.frame, kind="stable")]

    def picture(self, frame: int) -> Array:
        """8-bit RGB."""
        image = self._background.copy()
        rows = self._everyone[slice(*np.searchsorted(self._everyone.frame, (frame, frame + 1)))]
        things = [
            *zip(rows.corners.tolist(), rows.id.tolist(), strict=True),
            *((list(box), 0) for box in self.occluders),
        ]
        for box, identity in sorted(things, key=lambda thing: thing[0][3]):
            if identity:
                walker = self.walkers[identity - 1]
                (feet,), (height,), (joints,) = self._bodies(walker, np.array([frame / self.fps]))
                painting.paint_person(image, feet, height, joints, walker.shirt, walker.trousers)
            else:
                painting.paint_occluder(image, box)
        return image

    def write(self, folder: str | PathLike[str], pictures: bool = True) -> None:
        """Write a MOTChallenge sequence: seqinfo.ini, gt/gt.txt, det/det.txt and video.mp4."""
        folder, found = Path(folder), self.detections
        info = {"frameRate": self.fps, "seqLength": self.frame_count, "imWidth": self.size[0], "imHeight": self.size[1]}
        with whole_file(folder / "seqinfo.ini") as draft:
            draft.write_text("[Sequence]\n" + "".join(f"{key}={value}\n" for key, value in info.items()))
        self.truth.save(folder / "gt/gt.txt")
        unnamed = self._table(found.frame, np.full(len(found), -1), found.corners)
        replace(unnamed, score=found.score).save(folder / "det/det.txt")
        if pictures:
            frames = ((frame / self.fps, self.picture(frame)) for frame in range(self.frame_count))
            write_video(folder / "video.mp4", frames, self.size, self.fps)

    @cached_property
    def _background(self) -> Array:
        return painting.paint_ground(self.size, np.random.default_rng(self.seed))

    @cached_property
    def _everyone(self) -> Tracks:
        parts, clock = [Tracks.empty()], np.arange(self.frame_count) / self.fps
        for identity, walker in enumerate(self.walkers, 1):
            frames = np.arange(
                np.searchsorted(clock, walker.path[0][0]), np.searchsorted(clock, walker.path[-1][0], "right")
            )
            parts.append(
                self._table(frames, np.full(len(frames), identity), _boxes_at(*self._bodies(walker, clock[frames])))
            )
        everyone = Tracks.join(parts)
        return everyone[np.argsort(everyone.frame, kind="stable")]

    def _table(self, frame: Array, identity: Array, corners: Array) -> Tracks:
        texts = (np.full(len(frame), text) for text in (DEFAULT_LABEL, DETECTED))
        return Tracks(frame, frame / self.fps, identity, corners, np.ones(len(frame)), *texts)

    def _bodies(self, walker: Walker, times_s: Array) -> tuple[Array, Array, Array]:
        """The walker's feet, standing height and joints at those times."""
        at_s, *columns = np.transpose(walker.path)
        xs, ys, *height = (np.interp(times_s, at_s, column) for column in columns)
        feet = np.column_stack([xs, ys])
        return (
            feet,
            walker.stature * (height[0] if height else self._heights(feet)),
            skeletons(walker.postures, times_s),
        )

    def _heights(self, feet: Array) -> Array:
        return np.interp(feet[:, 1], (0, self.size[1]), self.heights_px)

    def _hidden(self) -> Array:
        """The share of each true box that nearer people and occluders cover, roughly."""
        truth, fixed = self.truth, np.array(self.occluders, float).reshape(-1, 4)
        frame = np.concatenate([truth.frame, np.repeat(np.arange(self.frame_count), len(fixed))])
        corners = np.vstack([truth.corners, np.tile(fixed, (self.frame_count, 1))])
        order = boxes.reading_order(frame, corners)
        own, other, iou = boxes.overlaps(frame[order], corners[order], frame[order], corners[order], 0.0)
        own, other, area = order[own], order[other], boxes.areas(corners)
        share = (area[own] + area[other]) * iou / (1 + iou) / area[own] * (corners[other, 3] > corners[own, 3])
        return np.minimum(np.bincount(own, share, len(frame)), 1)[: len(truth)]


def _boxes_at(feet: Array, height: Array, joints: Array) -> Array:
    return np.tile(feet, 2) + height[:, None] * extents(joints)
