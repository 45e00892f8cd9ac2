"""Bundle adjustment: the cameras and clocks under which matched boxes are most nearly one person each.

The people are eliminated by the Schur complement, so a step takes time in proportion to the boxes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from passerby.compiled import kernel
from passerby.multiview import camera as cam
from passerby.multiview.camera import outline
from passerby.multiview.lifting import TAIL, Sample, rough_points, settle
from passerby.tables import Array

STANCE = [cam.TILT, cam.ROLL, cam.LOG_HEIGHT]
PLACE = [cam.YAW, cam.X, cam.Y]
OPTICS = [cam.LOG_FOCAL, cam.BARREL, cam.LOG_ASPECT, cam.CENTRE_X, cam.CENTRE_Y]
CLOCK = [cam.OFFSET, cam.RATE]

_PRIOR_SPREAD = np.full(cam.PARAMETERS, 1e3)
_PRIOR_SPREAD[STANCE + OPTICS + [cam.RATE]] = 0.4, 0.05, 0.7, 0.2, 0.1, 0.02, 0.025, 0.025, 0.001
_LONGEST_STEP = np.ones(cam.PARAMETERS)
_LONGEST_STEP[STANCE + PLACE + OPTICS + CLOCK] = 0.15, 0.1, 0.3, 0.3, 6, 6, 0.25, 0.2, 0.05, 0.1, 0.1, 0.4, 0.01
_NUDGE = 1e-5
_ALIKE_BOXES = 4
"""Boxes of one person err alike, so this many count as one against the priors."""


@dataclass(frozen=True)
class Fit:
    cameras: Array
    sample: Sample
    """Ordered by point."""
    point: Array
    """Each row's place in `points`."""
    points: Array
    errors: Array
    """(n, 3), in pixels."""
    freedom: Array
    """(n, 3): the share of each error that its point could not absorb."""
    doubt: Array
    """(views, parameters): standard deviations; 0 for those that were held."""

    @property
    def cost(self) -> float:
        stature = (self.points[:, 2] - cam.MEAN_HEIGHT_M) / 0.1
        return float(np.log1p((self.errors / self.sample.spread) ** 2 / TAIL).sum() * TAIL + (stature**2).sum())


def adjust(cameras: Array, sample: Sample, group: Array, free: Sequence[int], rounds: int) -> Fit:
    """Rows of one `group` show one point. The first camera keeps its place and its clock, which fixes the frame."""
    order = np.argsort(group, kind="stable")
    sample, (_, first, point) = sample[order], np.unique(group[order], return_index=True, return_inverse=True)
    bounds, cameras, columns = np.append(first, len(order)), cameras.copy(), np.array(free)
    usual = np.array([cam.usual_camera(camera[[cam.WIDTH, cam.HEIGHT]]) for camera in cameras])
    stiffness = np.tile(_ALIKE_BOXES / _PRIOR_SPREAD**2, (len(cameras), 1))
    stiffness[0, PLACE + CLOCK], usual[0, PLACE + CLOCK] = 1e14, cameras[0, PLACE + CLOCK]
    nudges = np.vstack([np.zeros(cam.PARAMETERS), _NUDGE * np.eye(cam.PARAMETERS)[columns]])
    # A change of clock moves the box, not the model of it.
    by_clock = np.column_stack([np.ones(len(sample)), sample.scene_s]) @ (columns == np.array(CLOCK)[:, None])
    points, doubt = rough_points(cam.packed(cameras), sample[first]), np.zeros_like(cameras)
    for round_ in range(rounds + 1):
        packs = cam.packed(cameras[:, None] + nudges)
        covariance, errors, slopes, weights = settle(packs[:, 0].copy(), sample, bounds, points, 2 if round_ else 4)
        if round_ == rounds:
            break
        rows = sample.view, sample.speed, sample.mark_spread_m, by_clock, errors, slopes, weights
        normal, pull = _reduce(packs, bounds, points, covariance, *rows)
        normal += np.diag(stiffness[:, columns].ravel())
        inverse = np.linalg.inv(normal + np.diag(1e-7 * np.diag(normal)))
        change = (inverse * (pull + (stiffness * (usual - cameras))[:, columns].ravel())).sum(axis=1)
        change = change.reshape(len(cameras), -1)
        change /= max(np.abs(change / _LONGEST_STEP[columns]).max(), 1.0)
        cameras[:, columns] += change
        doubt[:, columns] = np.sqrt(_ALIKE_BOXES * np.abs(np.diag(inverse))).reshape(change.shape)
        late_s = (by_clock * change[sample.view]).sum(axis=1)
        sample = replace(sample, axis=sample.axis + sample.speed * late_s[:, None])
    absorbed = weights * ((slopes @ covariance[point]) * slopes).sum(axis=2)
    return Fit(cameras, sample, point, points, errors, 1 - absorbed, doubt)


@kernel
def _reduce(
    packs: Array,
    bounds: Array,
    points: Array,
    covariance: Array,
    view: Array,
    speed: Array,
    marks: Array,
    by_clock: Array,
    errors: Array,
    slopes: Array,
    weights: Array,
) -> tuple[Array, Array]:
    """The normal equations of the cameras alone, at points that have settled."""
    free = packs.shape[1] - 1
    normal, pull = np.zeros((len(packs) * free, len(packs) * free)), np.zeros(len(packs) * free)
    own, shared, spent = np.empty((3, free)), np.zeros((len(view), 3, free)), np.empty((3, free))
    for k in range(len(points)):
        x, y, z = points[k, 0], points[k, 1], points[k, 2]
        for n in range(bounds[k], bounds[k + 1]):
            at, start = outline(packs[view[n], 0], x, y, z, marks[n] > 0), view[n] * free
            for a in range(free):
                nudged = outline(packs[view[n], a + 1], x, y, z, marks[n] > 0)
                for i in range(3):
                    own[i, a] = (nudged[i] - at[i]) / _NUDGE - speed[n, i] * by_clock[n, a]
            for i in range(3):
                for a in range(free):
                    weighted = weights[n, i] * own[i, a]
                    pull[start + a] += weighted * errors[n, i]
                    for j in range(3):
                        shared[n, j, a] += weighted * slopes[n, i, j]
                    for b in range(free):
                        normal[start + a, start + b] += weighted * own[i, b]
        for n in range(bounds[k], bounds[k + 1]):
            for i in range(3):
                for a in range(free):
                    spent[i, a] = 0.0
                    for j in range(3):
                        spent[i, a] += covariance[k, i, j] * shared[n, j, a]
            for m in range(bounds[k], bounds[k + 1]):
                for a in range(free):
                    for b in range(free):
                        normal[view[n] * free + a, view[m] * free + b] -= (
                            spent[0, a] * shared[m, 0, b]
                            + spent[1, a] * shared[m, 1, b]
                            + spent[2, a] * shared[m, 2, b]
                        )
    return normal, pull
