"""From boxes to the ground: where a person stands and how tall they are, by least squares on their boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.compiled import kernel
from passerby.multiview.camera import MEAN_HEIGHT_M, outline, packed, view_time
from passerby.multiview.views import View
from passerby.tables import Array, Table

USUAL_NOISE = (0.02, 0.03)
"""How far a box's middle column, and its bottom or top, stray from the model; in box heights."""
TAIL = 4.0
"""Degrees of freedom of the errors' Student-t distribution."""
_HEIGHT_SPREAD_M = 0.1
_NUDGE_M = 1e-4
_UNKNOWN_SPEED_HEIGHTS_PER_S = 0.3


@dataclass(frozen=True, eq=False)
class Sample(Table):
    """The boxes of several views at some of the scene's times, which are its ticks."""

    view: Array
    row: Array
    tick: Array
    scene_s: Array
    axis: Array
    """(n, 3): middle column, bottom and top, moved to the tick's time."""
    spread: Array
    """(n, 3): their standard deviations, in pixels."""
    speed: Array
    mark_spread_m: Array
    """0 for a person. For a point marked by hand, how far from the ground it may be."""

    @classmethod
    def of(cls, views: Sequence[View], cameras: Array, noise: Array, ticks_s: Array) -> Self:
        """`noise` is (views, 2), as USUAL_NOISE. Rows are ordered by view, and then by tick."""
        parts = []
        for number, view in enumerate(views):
            times_s = view_time(cameras[number], ticks_s)
            rows, tick = view.at(times_s)
            late_s, speed = (times_s[tick] - view.boxes.time_s[rows])[:, None], view.speed[rows]
            heights = np.hypot(noise[number, [0, 1, 1]], late_s * (_UNKNOWN_SPEED_HEIGHTS_PER_S, 0.05, 0.05))
            spread = np.hypot(heights * view.height[rows, None], view.cut_spread[rows] + 0.5)
            axis, which = view.axis[rows] + speed * late_s, np.full(len(rows), number)
            parts.append(cls(which, rows, tick, ticks_s[tick], axis, spread, speed, np.zeros(len(rows))))
        return cls.join(parts)


def lift(cameras: Array, sample: Sample) -> tuple[Array, Array]:
    """Each box on its own: (n, 3) x, y and height, and (n, 3) the xx, xy and yy of the position's covariance."""
    packs = packed(cameras)
    points = rough_points(packs, sample)
    covariance = settle(packs, sample, np.arange(len(sample) + 1), points, 3)[0]
    return points, covariance[:, [0, 0, 1], [0, 1, 1]]


def rough_points(packs: Array, sample: Sample) -> Array:
    """A start for `settle`: along the ray through the box's middle, as far as its height says."""
    c, (u, bottom, top) = packs[sample.view], sample.axis.T
    ray = ((u - c[:, 14]) / c[:, 12])[:, None] * c[:, 0:3] + c[:, 6:9]
    ray += (((bottom + top) / 2 - c[:, 15]) / c[:, 13])[:, None] * c[:, 3:6]
    length = np.linalg.norm(ray, axis=1)
    upright = np.hypot(ray[:, 0], ray[:, 1]) / length
    depth = c[:, 13] * (MEAN_HEIGHT_M * upright + 0.2 * np.abs(ray[:, 2]) / length) / np.maximum(bottom - top, 1)
    is_mark = sample.mark_spread_m > 0
    depth[is_mark] = (c[:, 11] / np.maximum(-ray[:, 2], 0.1))[is_mark]
    return np.column_stack([c[:, 9:11] + depth[:, None] * ray[:, :2], MEAN_HEIGHT_M * ~is_mark])


def settle(packs: Array, sample: Sample, bounds: Array, points: Array, rounds: int) -> tuple[Array, ...]:
    """Move `points` in place. Point k is seen in the sample's rows from bounds[k] up to bounds[k + 1].

    Gives the points' covariances, and for each row its errors and their slopes in the point, and their robust weights.
    """
    return _settle(packs, sample.view, sample.axis, sample.spread, sample.mark_spread_m, bounds, points, rounds)


@kernel
def _settle(
    packs: Array, view: Array, axis: Array, spread: Array, marks: Array, bounds: Array, points: Array, rounds: int
) -> tuple[Array, Array, Array, Array]:
    covariance, slopes = np.empty((len(points), 3, 3)), np.empty((len(view), 3, 3))
    errors, weights = np.empty((len(view), 3)), np.empty((len(view), 3))
    normal, pull, move = np.empty((3, 3)), np.empty(3), np.empty(3)
    for k in range(len(points)):
        p, inverse, is_mark = points[k], covariance[k], marks[bounds[k]] > 0
        for round_ in range(rounds):
            normal.fill(0.0)
            pull.fill(0.0)
            normal[0, 0] = normal[1, 1] = 1e-4
            normal[2, 2] = 1 / (marks[bounds[k]] if is_mark else _HEIGHT_SPREAD_M) ** 2
            pull[2] = normal[2, 2] * ((0.0 if is_mark else MEAN_HEIGHT_M) - p[2])
            reach = 0.0
            for n in range(bounds[k], bounds[k + 1]):
                c = packs[view[n]]
                at = outline(c, p[0], p[1], p[2], is_mark)
                reach = max(reach, 0.5 * at[3], 1.0)
                for j in range(3):
                    nudged = outline(
                        c, p[0] + _NUDGE_M * (j == 0), p[1] + _NUDGE_M * (j == 1), p[2] + _NUDGE_M * (j == 2), is_mark
                    )
                    for i in range(3):
                        slopes[n, i, j] = (nudged[i] - at[i]) / _NUDGE_M
                for i in range(3):
                    errors[n, i] = axis[n, i] - at[i]
                    # Early rounds trust everything, or a rough start would pass for an outlier.
                    surprise = (errors[n, i] / spread[n, i]) ** 2 * (round_ >= rounds - 2)
                    weights[n, i] = (TAIL + 1) / (TAIL + 1 + surprise) / spread[n, i] ** 2
                    for j in range(3):
                        pull[j] += weights[n, i] * slopes[n, i, j] * errors[n, i]
                        for m in range(3):
                            normal[j, m] += weights[n, i] * slopes[n, i, j] * slopes[n, i, m]
            for i in range(3):
                for j in range(3):
                    a, b, d, e = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                    inverse[i, j] = normal[a, d] * normal[b, e] - normal[a, e] * normal[b, d]
            scale = 1 / (normal[0, 0] * inverse[0, 0] + normal[0, 1] * inverse[0, 1] + normal[0, 2] * inverse[0, 2])
            for i in range(3):
                for j in range(3):
                    inverse[i, j] *= scale
            for i in range(3):
                move[i] = inverse[i, 0] * pull[0] + inverse[i, 1] * pull[1] + inverse[i, 2] * pull[2]
            share = min(1.0, reach / (math.hypot(move[0], move[1]) + 1e-12))
            for j in range(3):
                p[j] += share * move[j]
        for n in range(bounds[k], bounds[k + 1]):
            for i in range(3):
                errors[n, i] -= slopes[n, i, 0] * move[0] + slopes[n, i, 1] * move[1] + slopes[n, i, 2] * move[2]
    return covariance, errors, slopes, weights
