"""Whether two views show one scene at one time, and if so how they fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.calibration.adjust import PLACE, STANCE, Fit
from passerby.multiview.calibration.fitting import CLOSE_SLACK_M, agreement, match_and_adjust, velocities
from passerby.multiview.calibration.stance import telling_times
from passerby.multiview.calibration.voting import Guess, Walkers, vote
from passerby.multiview.lifting import USUAL_NOISE, Sample, lift
from passerby.multiview.views import View
from passerby.tables import Array, runs

SAMPLE_SPAN_S = 200.0
_SAMPLE_BOXES, _OFFSET_STEP_S = 400, 0.5
_GUESSES, _FINALISTS = 4, 2
_FREE = [*STANCE, *PLACE, cam.LOG_FOCAL, cam.BARREL, cam.OFFSET]
_ROUGH_SLACKS_M, _FINE_SLACKS_M = (0.9, 0.5), (0.35, 0.2, CLOSE_SLACK_M)
_WRONG_OFFSETS_S = (-5.0, -2.5, 2.5, 5.0)
_NOISE = np.array([USUAL_NOISE] * 2)


@dataclass(frozen=True)
class Pairing:
    fit: Fit | None = None
    """On the first view's clock."""
    matches: int = 0
    chances: float = 0.0
    share: float = 0.0
    chance_share: float = 0.0
    """The share that matches with the clock set wrong."""
    breadth_m: float = 0.0
    """The spread of the matches across their main direction."""

    @property
    def score(self) -> float:
        return self.matches * (self.share - self.chance_share)


def pair_up(views: Sequence[View], cameras: Array, most_offset_s: float) -> Pairing:
    """The best fit there is, which may be no good. `cameras` are the two views' own, each on a ground of its own."""
    ticks_s, rough = _shared_times(views[0], views[1], most_offset_s), []
    for guess in _guesses(views, cameras, ticks_s, _offsets(most_offset_s)):
        start = np.array([cameras[0], cam.moved(cameras[1], guess.yaw, guess.shift)])
        start[1, cam.OFFSET] = guess.offset_s
        if fit := _refined(views, start, ticks_s, _ROUGH_SLACKS_M, _FREE):
            agreed = agreement(views, fit.cameras, _NOISE, ticks_s)
            rough.append((agreed.matches * agreed.share, fit.cameras))
    rough = sorted(rough, key=lambda entry: -entry[0])[:_FINALISTS]
    fits = [_refined(views, start, ticks_s, _FINE_SLACKS_M, _FREE) for worth, start in rough if worth > rough[0][0] / 2]
    return max((_judged(views, fit, ticks_s) for fit in fits if fit), key=lambda p: p.score, default=Pairing())


def synchronise(views: Sequence[View], cameras: Array, most_offset_s: float) -> Pairing:
    """The same for cameras that are known, so that only their clocks are not."""
    ticks_s, offsets_s = _shared_times(views[0], views[1], most_offset_s), _offsets(most_offset_s)
    trials = np.repeat(cameras[None], len(offsets_s), axis=0)
    trials[:, :, [cam.OFFSET, cam.RATE]], trials[:, 1, cam.OFFSET] = 0, offsets_s
    if not len(ticks_s):
        return Pairing()
    agreed = [agreement(views, trial, _NOISE, ticks_s[::2]) for trial in trials]
    best = int(np.argmax([found.matches for found in agreed] - 0.01 * np.abs(offsets_s)))
    fit = _refined(views, trials[best], ticks_s, _FINE_SLACKS_M, [cam.OFFSET])
    return _judged(views, fit, ticks_s) if fit else Pairing(chances=2 * agreed[best].chances)


def _offsets(most_offset_s: float) -> Array:
    steps = int(np.ceil(max(most_offset_s, 3.0) / _OFFSET_STEP_S))
    return np.arange(-steps, steps + 1) * _OFFSET_STEP_S


def _shared_times(one: View, other: View, most_offset_s: float) -> Array:
    """Times on the first view's clock, from the stretch with the most walking. Within it, drift does not yet matter."""
    rows = slice(*np.searchsorted(one.boxes.time_s, other.frames.time_s[[0, -1]] + (-most_offset_s, most_offset_s)))
    if not len(time_s := one.boxes.time_s[rows]):
        return np.empty(0)
    walked = np.cumsum(np.minimum(np.abs(one.speed[rows, 0]) / one.height[rows], 1.0))
    start_s = time_s[np.argmax(walked[np.searchsorted(time_s, time_s + SAMPLE_SPAN_S) - 1] - walked)]
    return telling_times(one, _SAMPLE_BOXES, (start_s, min(start_s + SAMPLE_SPAN_S, time_s[-1] + 1e-6)))


def _judged(views: Sequence[View], fit: Fit, ticks_s: Array) -> Pairing:
    agreed, by_chance = agreement(views, fit.cameras, _NOISE, ticks_s), []
    for number, wrong_s in enumerate(_WRONG_OFFSETS_S):
        wrong = fit.cameras.copy()
        wrong[1, cam.OFFSET] += wrong_s
        by_chance.append(agreement(views, wrong, _NOISE, ticks_s[number % 2 :: 2]).share)
    breadth = np.sqrt(max(np.linalg.eigvalsh(np.cov(agreed.places.T))[0], 0)) if agreed.matches > 2 else 0.0
    return Pairing(fit, agreed.matches, agreed.chances, agreed.share, float(np.mean(by_chance)), float(breadth))


def _refined(
    views: Sequence[View], cameras: Array, ticks_s: Array, slacks_m: Sequence[float], free: Sequence[int]
) -> Fit | None:
    for slack_m in slacks_m:
        if (fit := match_and_adjust(views, cameras, _NOISE, ticks_s, slack_m, free)) is None:
            return None
        cameras = fit.cameras
    return fit


def _guesses(views: Sequence[View], cameras: Array, ticks_s: Array, offsets_s: Array) -> list[Guess]:
    rows, slot = views[1].at((ticks_s + offsets_s[:, None]).ravel())
    if not len(rows):
        return []
    own = Sample.of(views[:1], cameras[:1], _NOISE, ticks_s)
    theirs = Sample.of(views[1:], cameras[1:], _NOISE, np.unique(views[1].boxes.time_s[rows]))
    when, tick = np.divmod(slot, len(ticks_s))
    first, end = (np.searchsorted(own.tick, tick, side) for side in ("left", "right"))
    counts = end - first
    pairs = runs(first, counts), np.repeat(np.searchsorted(theirs.row, rows), counts), np.repeat(when, counts)
    return vote(_walkers(cameras[:1], own), _walkers(cameras[1:], theirs), pairs, offsets_s, _GUESSES)


def _walkers(cameras: Array, sample: Sample) -> Walkers:
    points, covariance = lift(cameras, sample)
    velocity, weight = velocities(cameras, sample, points), 1 / (1 + covariance[:, 0] + covariance[:, 2])
    return Walkers(points[:, 0] + 1j * points[:, 1], velocity[:, 0] + 1j * velocity[:, 1], weight)
