"""The default for several views: trackers that are sure and agree place the target, which steers the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.following.standing import box_at, sample_of
from passerby.multiview.ground.walking import correct, predict
from passerby.multiview.lifting import lift
from passerby.single.settings import FollowSettings
from passerby.single.target import Sighting, TargetTracker, within_picture
from passerby.tables import Array

Start = Callable[[Array, Array, Array], TargetTracker]
_WALK = (1.0, 3.0, 0.3)
_HABIT_S = 4.0
_NO_PLACE_M2 = 1e4


@dataclass
class _Eye:
    tracker: TargetTracker
    box: Array
    """Centre and size, as last given out."""
    habit: Array
    """How this view's box differs from the projected one: its centre and size, in projected heights."""
    trusted: bool = True


class Consensus:
    def __init__(self, cameras: Array, start: Start, settings: FollowSettings) -> None:
        self._cameras, self._start, self._settings = cameras, start, settings.views
        self._eyes: dict[int, _Eye] = {}
        self._state: Array = np.diag([_NO_PLACE_M2, _NO_PLACE_M2, 1.0, 1.0, 0.0])[:, :4].copy()
        self._time_s: float | None = None

    def begin(self, view: int, image: Array, centre: Array, size: Array) -> None:
        box = np.concatenate([centre, size])
        self._eyes[view] = _Eye(self._start(image, centre, size), box, np.zeros(4))
        self._state[:2, :], self._state[:4, :2] = 0, 0
        self._state[0, 0] = self._state[1, 1] = _NO_PLACE_M2
        for other, eye in self._eyes.items():
            self._state = self._with(self._state, other, eye.box, np.zeros(4))
        for other, eye in self._eyes.items():
            eye.habit = self._habit(other, eye.box)

    def end(self, view: int) -> None:
        self._eyes.pop(view, None)

    def update(self, images: Mapping[int, Array], time_s: float) -> dict[int, Sighting]:
        settings, expected = self._settings, np.empty((5, 4))
        seconds, self._time_s = 0.1 if self._time_s is None else max(time_s - self._time_s, 1e-3), time_s
        predict(self._state, seconds, _WALK, expected)
        found = {view: self._eyes[view].tracker.update(image) for view, image in images.items()}
        self._state = expected
        # The surest view goes first; each further one must agree with those before it.
        for view in sorted(found, key=lambda view: -found[view].confidence - 0.2 * self._eyes[view].trusted):
            eye, sighting = self._eyes[view], found[view]
            box, least = np.concatenate(sighting[:2]), settings.keep_above if eye.trusted else settings.regain_above
            agrees = self._surprise(view, box, eye.habit) < settings.most_surprise
            eye.trusted = agrees and not sighting.lost and sighting.confidence > least
            if eye.trusted:
                self._state = self._with(self._state, view, box, eye.habit)
        anchored = any(eye.trusted for eye in self._eyes.values())
        return {view: self._settled(view, images[view], found[view], anchored, seconds) for view in found}

    def _settled(self, view: int, image: Array, sighting: Sighting, anchored: bool, seconds: float) -> Sighting:
        eye, own = self._eyes[view], np.concatenate(sighting[:2])
        projected = box_at(self._cameras[view], self._state[4, :2])
        if eye.trusted:
            eye.habit += min(seconds / _HABIT_S, 1) * (self._habit(view, own) - eye.habit)
        if projected is None or eye.trusted or not anchored:
            eye.box = own
            return sighting._replace(lost=sighting.lost or (anchored and not eye.trusted))
        eye.box = projected + projected[3] * eye.habit
        eye.tracker.restart(*within_picture(eye.box[:2], eye.box[2:], image))
        return Sighting(eye.box[:2], eye.box[2:], sighting.confidence, True)

    def _habit(self, view: int, box: Array) -> Array:
        projected = box_at(self._cameras[view], self._state[4, :2])
        return np.zeros(4) if projected is None else (box - projected) / projected[3]

    def _place(self, view: int, box: Array, habit: Array) -> tuple[Array, Array]:
        plain = box - habit * box[3] / max(1 + habit[3], 0.2)
        points, covariance = lift(self._cameras[view : view + 1], sample_of(plain, self._settings.box_noise))
        return points[0, :2].copy(), covariance[0]

    def _with(self, state: Array, view: int, box: Array, habit: Array) -> Array:
        new = np.empty((5, 4))
        correct(state, *self._place(view, box, habit), new)
        return new

    def _surprise(self, view: int, box: Array, habit: Array) -> float:
        place, (xx, xy, yy) = self._place(view, box, habit)
        apart, slack = place - self._state[4, :2], (0.05 * cam.MEAN_HEIGHT_M) ** 2 * np.eye(2)
        return float(apart @ np.linalg.solve(self._state[:2, :2] + [[xx, xy], [xy, yy]] + slack, apart))
