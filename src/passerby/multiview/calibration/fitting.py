"""Matching boxes and adjusting cameras in turns, and measuring how well two views then agree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from passerby.matching import assign
from passerby.multiview import camera as cam
from passerby.multiview.calibration.adjust import Fit, adjust
from passerby.multiview.lifting import Sample, lift
from passerby.multiview.places import Places, group_across_views, near_pairs
from passerby.multiview.views import View
from passerby.tables import Array

CLOSE_SLACK_M = 0.1
_MOST_SLIP_M_PER_S = 0.8
_LEAST_MATCHES = 8
_MOMENT_S = 0.1


class Agreement(NamedTuple):
    matches: int
    chances: float
    """The most matches that there could have been, going by whom each view sees within the other's picture."""
    places: Array
    """(matches, 2): where they are."""

    @property
    def share(self) -> float:
        return self.matches / (self.chances + 5)


def velocities(cameras: Array, sample: Sample, points: Array) -> Array:
    """(n, 2): on the ground, in metres a second."""
    later = lift(cameras, replace(sample, axis=sample.axis + _MOMENT_S * sample.speed))[0]
    return (later - points)[:, :2] / _MOMENT_S


def match_and_adjust(
    views: Sequence[View], cameras: Array, noise: Array, ticks_s: Array, slack_m: float, free: Sequence[int]
) -> Fit | None:
    """One turn. None if next to nothing matches."""
    sample = Sample.of(views, cameras, noise, ticks_s)
    points, covariance = lift(cameras, sample)
    places = Places(sample.tick, points[:, :2].copy(), covariance).widened(slack_m)
    group = group_across_views(places, sample.view, 1 if len(views) == 2 else 2)
    matched = np.bincount(group)[group] > 1
    if matched.sum() < 2 * _LEAST_MATCHES:
        return None
    return adjust(cameras, sample[matched], group[matched], free, 2)


def agreement(views: Sequence[View], cameras: Array, noise: Array, ticks_s: Array) -> Agreement:
    """Of two views: how many boxes stand on one place and move one way."""
    sample = Sample.of(views, cameras, noise, ticks_s)
    points, covariance = lift(cameras, sample)
    places, (one, other) = Places(sample.tick, points[:, :2].copy(), covariance), (sample.view == 0, sample.view == 1)
    places = places.widened(CLOSE_SLACK_M)
    rows, columns, gains = near_pairs(places[one], places[other])
    velocity = velocities(cameras, sample, points)
    slip = np.linalg.norm(velocity[one][rows] - velocity[other][columns], axis=1)
    chosen = assign(rows, columns, gains - (slip / _MOST_SLIP_M_PER_S) ** 2)
    within = [cam.sees(cameras[1], points[one]).sum(), cam.sees(cameras[0], points[other]).sum()]
    return Agreement(len(chosen), max(float(np.mean(within)), len(chosen)), points[one][rows[chosen], :2])
