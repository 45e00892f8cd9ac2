"""From pairs of views to one ground: a spanning tree, and then all cameras adjusted together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from passerby.multiview import camera as cam
from passerby.multiview.calibration.adjust import CLOCK, OPTICS, PLACE, STANCE, Fit, adjust
from passerby.multiview.calibration.fitting import CLOSE_SLACK_M, match_and_adjust
from passerby.multiview.calibration.pairs import SAMPLE_SPAN_S, Pairing
from passerby.multiview.calibration.stance import telling_times
from passerby.multiview.lifting import USUAL_NOISE, Sample, lift
from passerby.multiview.places import Places
from passerby.multiview.rig import Mount
from passerby.multiview.views import View
from passerby.tables import Array

GEOMETRY = [*STANCE, *PLACE, *OPTICS]
Links = Mapping[tuple[int, int], Pairing]
_SLACKS_M = (0.4, 0.25, 0.15, CLOSE_SLACK_M, CLOSE_SLACK_M)
_BOXES_A_VIEW, _MOST_TICKS = 300, 240
_PRIOR_BOXES = 30


def spanning_tree(links: Links, root: int) -> list[tuple[int, int, Fit]]:
    """A view that is placed, one that it places, and their fit with the placed one first; the best link each time."""
    tree: list[tuple[int, int, Fit]] = []
    placed = {root}
    while leads := [pair for pair in links if (pair[0] in placed) != (pair[1] in placed)]:
        one, other = max(leads, key=lambda pair: links[pair].score)
        fit = links[one, other].fit
        assert fit is not None
        tree.append((one, other, fit) if one in placed else (other, one, _swapped(fit)))
        placed |= {one, other}
    return tree


def _swapped(fit: Fit) -> Fit:
    cameras, offset_s = fit.cameras[::-1].copy(), fit.cameras[1, cam.OFFSET]
    cameras[:, cam.OFFSET] -= offset_s
    sample = replace(fit.sample, view=1 - fit.sample.view, scene_s=fit.sample.scene_s + offset_s)
    return replace(fit, cameras=cameras, sample=sample)


def chain_cameras(tree: Sequence[tuple[int, int, Fit]]) -> Array:
    """The cameras of the root and of each view that the tree places, in that order."""
    order, cameras = [tree[0][0]], tree[0][2].cameras[:1]
    samples: list[Sample] = []
    groups = np.empty(0, np.int64)
    for placed, new, fit in tree:
        at, seen = order.index(placed), fit.sample.view == 0
        known = lift(cameras[at : at + 1], fit.sample[seen])[0]
        camera = cam.moved(fit.cameras[1], *rigid_motion(fit.points[fit.point[seen]], known))
        camera[cam.OFFSET] += cameras[at, cam.OFFSET]
        samples.append(replace(fit.sample, view=np.where(seen, at, len(order))))
        groups, order = np.append(groups, groups.max(initial=-1) + 1 + fit.point), [*order, new]
        cameras = adjust(np.vstack([cameras, camera]), Sample.join(samples), groups, GEOMETRY, 3).cameras
    return cameras


def rigid_motion(points: Array, onto: Array) -> tuple[float, Array]:
    """The turn and then the shift on the ground that bring the points closest to the others."""
    a, b = (side[:, 0] + 1j * side[:, 1] for side in (points, onto))
    yaw = float(np.angle(((b - b.mean()) * (a - a.mean()).conj()).sum()))
    shift = b.mean() - np.exp(1j * yaw) * a.mean()
    return yaw, np.array([shift.real, shift.imag])


def settle_together(
    views: Sequence[View], mounts: Sequence[Mount], middle_s: float, free: Sequence[int]
) -> tuple[list[Mount], Fit | None]:
    """Match and adjust all views at once, on ever more of the footage around `middle_s`, as the drift becomes known."""
    cameras, noise = np.array([mount.camera for mount in mounts]), np.array([USUAL_NOISE] * len(views))
    longest_s = max(np.ptp(view.frames.time_s) for view in views)
    spans_s = SAMPLE_SPAN_S * 2.5 ** np.arange(max(np.log(longest_s / SAMPLE_SPAN_S + 1e-9) / np.log(2.5), 0))
    last = None
    for span_s, slack_m in [*((span_s, _SLACKS_M[0]) for span_s in spans_s), *((np.inf, s) for s in _SLACKS_M)]:
        ticks_s = _ticks(views, cameras, (middle_s - span_s, middle_s + span_s))
        if fit := match_and_adjust(views, cameras, noise, ticks_s, slack_m, [*free, *CLOCK]):
            cameras, noise, last = fit.cameras, _noise(views, fit) if slack_m < 0.2 else noise, fit
    settled = [
        replace(mount, camera=camera, noise=(float(column), float(row)))
        for mount, camera, (column, row) in zip(mounts, cameras, noise, strict=True)
    ]
    if last is None:
        return settled, None
    everyone = Sample.of(views, cameras, noise, ticks_s)
    return [
        replace(mount, quality=mount.quality | _quality(last, everyone, n)) for n, mount in enumerate(settled)
    ], last


def _ticks(views: Sequence[View], cameras: Array, span_s: tuple[float, float]) -> Array:
    times_s = [
        cam.scene_time(camera, telling_times(view, _BOXES_A_VIEW, tuple(cam.view_time(camera, np.array(span_s)))))
        for view, camera in zip(views, cameras, strict=True)
    ]
    step_s = float(np.median([view.frame_s for view in views]))
    ticks_s = np.sort(np.concatenate(times_s))
    ticks_s = ticks_s[np.unique(np.round(ticks_s / step_s), return_index=True)[1]]
    return ticks_s[np.linspace(0, len(ticks_s) - 1, min(len(ticks_s), _MOST_TICKS)).astype(int)]


def _noise(views: Sequence[View], fit: Fit) -> Array:
    noise = np.empty((len(views), 2))
    for number, view in enumerate(views):
        own = np.flatnonzero(fit.sample.view == number)
        own = own[~view.cut_spread[fit.sample.row[own]].any(axis=1)]
        limit = 3 * fit.sample.spread[own]
        errors = fit.errors[own].clip(-limit, limit) / view.height[fit.sample.row[own], None]
        for kind, (sides, usual) in enumerate(zip(([0], [1, 2]), USUAL_NOISE, strict=True)):
            squares, freedom = np.square(errors[:, sides]).sum(), fit.freedom[own][:, sides].sum()
            noise[number, kind] = np.sqrt((squares + _PRIOR_BOXES * usual**2) / (freedom + _PRIOR_BOXES))
    return noise


def _quality(fit: Fit, everyone: Sample, number: int) -> dict[str, float]:
    own = fit.sample.view == number
    if not own.any():
        return {}
    points, covariance = lift(fit.cameras, fit.sample)
    others = Places(fit.sample.tick, points[:, :2], covariance)[~own].fused(fit.point[~own], len(fit.points))
    apart_m = np.linalg.norm(points[own, :2] - others.mean[fit.point[own]], axis=1)
    people = lift(fit.cameras, everyone[everyone.view == number])[0]
    shared = np.any([cam.sees(camera, people) for n, camera in enumerate(fit.cameras) if n != number], axis=0)
    return {
        "matched_boxes": int(own.sum()),
        "matched_share": round(min(float(own.sum() / max(shared.sum(), 1)), 1.0), 3),
        "residual_px": round(float(np.median(np.linalg.norm(fit.errors[own][:, :2], axis=1))), 2),
        "disagreement_m": round(float(np.median(apart_m)), 3),
        "offset_doubt_s": round(float(fit.doubt[number, cam.OFFSET]), 3),
    }
