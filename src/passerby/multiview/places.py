"""Uncertain places on the ground, and which boxes of different views stand on the same one."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.compiled import kernel, step
from passerby.matching import NONE, assign
from passerby.tables import Array, Table

LONERS_PER_M2 = 0.008
"""The density of boxes that no other view bears out, against which a match is weighed."""
LEAST_GAIN = -4.0


@dataclass(frozen=True, eq=False)
class Places(Table):
    tick: Array
    mean: Array
    """(n, 2), in metres."""
    covariance: Array
    """(n, 3): xx, xy and yy."""

    def fused(self, group: Array, count: int) -> Self:
        """A place for each group, from its members. A group with none lies nowhere, with a huge covariance."""
        xx, xy, yy = _inverse(self.covariance).T
        x, y = self.mean.T
        xx, xy, yy, x, y = (np.bincount(group, v, count) for v in (xx, xy, yy, xx * x + xy * y, xy * x + yy * y))
        covariance = _inverse(np.column_stack([xx + 1e-8, xy, yy + 1e-8]))
        xx, xy, yy = covariance.T
        tick = np.zeros(count, np.int64)
        tick[group] = self.tick
        return type(self)(tick, np.column_stack([xx * x + xy * y, xy * x + yy * y]), covariance)

    def widened(self, slack_m: float) -> Self:
        return type(self)(self.tick, self.mean, self.covariance + np.array([1, 0, 1]) * slack_m**2)


def _inverse(matrices: Array) -> Array:
    xx, xy, yy = matrices.T
    return np.column_stack([yy, -xy, xx]) / (xx * yy - xy * xy)[:, None]


def near_pairs(boxes: Places, people: Places) -> tuple[Array, Array, Array]:
    """Rows of both that share a tick and may be one person, and the log-likelihood ratio that they are."""
    order = np.argsort(people.tick, kind="stable")
    first, end = (np.searchsorted(people.tick[order], boxes.tick, side) for side in ("left", "right"))
    return _near_pairs(boxes.mean, boxes.covariance, people.mean, people.covariance, order, first, end)


@step
def _odds(dx: float, dy: float, xx: float, xy: float, yy: float) -> float:
    """A Student-t density with 6 degrees of freedom, over that of loners."""
    area = xx * yy - xy * xy
    surprise = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / area
    return 1 / (2 * math.pi * LONERS_PER_M2 * math.sqrt(area) * (1 + surprise / 6) ** 4)


@kernel
def _near_pairs(
    mean: Array,
    spread: Array,
    their_mean: Array,
    their_spread: Array,
    order: Array,
    first: Array,
    end: Array,
) -> tuple[Array, Array, Array]:
    room = 4 * len(mean)
    while True:
        rows, columns, gains, found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), 0
        for i in range(len(mean)):
            for j in order[first[i] : end[i]]:
                dx, dy = mean[i, 0] - their_mean[j, 0], mean[i, 1] - their_mean[j, 1]
                xx, xy = spread[i, 0] + their_spread[j, 0], spread[i, 1] + their_spread[j, 1]
                yy = spread[i, 2] + their_spread[j, 2]
                odds = _odds(dx, dy, xx, xy, yy)
                if odds > math.exp(LEAST_GAIN):
                    if found < room:
                        rows[found], columns[found], gains[found] = i, j, math.log(odds)
                    found += 1
        if found <= room:
            return rows[:found], columns[:found], gains[:found]
        room = found


def group_across_views(places: Places, view: Array, rounds: int) -> Array:
    """Each box's group, with at most one box of a view. One view at a time is matched to the others' groups."""
    group, count = np.full(len(view), NONE), 0
    for number in np.tile(np.unique(view), rounds):
        own, others = np.flatnonzero(view == number), np.flatnonzero((view != number) & (group != NONE))
        used, group[others] = np.unique(group[others], return_inverse=True)
        count = len(used)
        rows, columns, gains = near_pairs(places[own], places[others].fused(group[others], count))
        chosen = assign(rows, columns, gains)
        group[own] = count + np.arange(len(own))
        group[own[rows[chosen]]] = columns[chosen]
    return np.unique(group, return_inverse=True)[1]
