"""Who is who on one ground: group the boxes of each tick, link the groups in time, and let each step mend the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.appearance.metric import LookMetric
from passerby.link.chains import Chains
from passerby.link.settings import Settings
from passerby.multiview import camera as cam
from passerby.multiview.ground.dealing import deal_again
from passerby.multiview.ground.naming import name_chains, with_returns
from passerby.multiview.ground.spots import Footprints, Spots
from passerby.multiview.ground.sweep import link_spots
from passerby.multiview.lifting import Sample, lift
from passerby.multiview.places import Places, group_across_views
from passerby.multiview.rig import Mount
from passerby.multiview.settings import GroundSettings
from passerby.multiview.views import View
from passerby.tables import Array, Table, has_values, sums_by

_LEAST_LOOKS = 20


@dataclass(frozen=True, eq=False)
class Paths(Table):
    """A row for each person at each tick at which some view has them, person by person."""

    person: Array
    """From 1, in order of appearance."""
    time_s: Array
    place: Array
    """(n, 2)."""


@dataclass(frozen=True)
class Association:
    paths: Paths
    boxes: list[tuple[Array, Array]]
    """For each view, rows of its sightings and the person of each, or 0."""
    tick_s: float


def associate(
    views: Sequence[View], mounts: Sequence[Mount], tracker: Settings, settings: GroundSettings
) -> Association:
    cameras, noise = np.array([mount.camera for mount in mounts]), np.array([mount.noise for mount in mounts])
    ticks_s, tick_s = _ticks(views, cameras, settings.ticks_per_s)
    sample = Sample.of(views, cameras, noise, ticks_s)
    if not len(sample):
        nobody = np.empty(0, np.int64)
        return Association(Paths(nobody, np.empty(0), np.empty((0, 2))), [(nobody, nobody)] * len(views), tick_s)
    points, covariance = lift(cameras, sample)
    places = Places(sample.tick, points[:, :2].copy(), covariance).widened(settings.slack_m)
    prints = _footprints(views, sample)
    group, person = group_across_views(places, sample.view, 3), prints.track * len(views) + prints.view
    for round_ in range(settings.rounds + 1):
        spots = Spots.of(prints, places, group, cameras, settings.miss_cost)
        looks = _embedded(prints, _learn_metric(prints, person))
        after = link_spots(spots, spots.sums(looks), tick_s, tracker.max_gap_s, settings)
        chains = Chains.of(after)
        person = chains.of_row[spots.of_box]
        if round_ < settings.rounds:
            group = deal_again(prints, places, spots, after, settings)

    ids = name_chains(spots, chains, tick_s, settings)[chains.of_row]
    if tracker.reentry and tracker.gallery.size and (metric := _learn_metric(prints, person)):
        ids = with_returns(prints, ids[spots.of_box], metric, tracker)[ids]
    rows = np.flatnonzero(ids)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    paths = Paths(ids[rows], spots.time_s[rows], spots.smoothed(spots.places, after, settings).mean[rows])
    whose = ids[spots.of_box]
    return Association(
        paths, [(prints.row[prints.view == n], whose[prints.view == n]) for n in range(len(views))], tick_s
    )


def _ticks(views: Sequence[View], cameras: Array, most_per_s: float) -> tuple[Array, float]:
    """Times that fall on the frames of the view of middling rate, and that cover all views."""
    middling = int(np.argsort([view.frame_s for view in views], kind="stable")[(len(views) - 1) // 2])
    frame_s = views[middling].frame_s / (1 + cameras[middling, cam.RATE])
    tick_s = frame_s * max(round(1 / (most_per_s * frame_s)), 1)
    spans_s = np.array([cam.scene_time(c, view.frames.time_s[[0, -1]]) for view, c in zip(views, cameras, strict=True)])
    first, last = np.round((np.array([spans_s.min(), spans_s.max()]) - spans_s[middling, 0]) / tick_s)
    return spans_s[middling, 0] + np.arange(first, last + 1) * tick_s, tick_s


def _footprints(views: Sequence[View], sample: Sample) -> Footprints:
    """A look goes to the nearest box of its track that is at a tick."""
    length = max((len(look) for view in views for look in view.boxes.look[has_values(view.boxes.look)][:1]), default=0)
    parts = []
    for number, view in enumerate(views):
        own, seen = sample[sample.view == number], view.boxes
        looked = np.flatnonzero(has_values(seen.look) & (seen.clarity > 0))
        look, clarity = np.zeros((len(own), length), np.float32), np.zeros(len(own))
        if len(looked) and len(own):
            at, away_s = (values[looked] for values in view.nearest_in_track(own.row))
            weight, values = seen.clarity[looked] * (away_s < 0.5), np.stack(seen.look[looked].tolist())
            values = (values - np.average(values, axis=0, weights=weight + 1e-9)) * weight[:, None]
            look, clarity = sums_by(at, values, len(own)).astype(np.float32), sums_by(at, weight, len(own))
        worth = np.clip(seen.reward[own.row], -1, 3) + 0.5
        parts.append(Footprints(own.view, own.row, own.scene_s, seen.track[own.row], worth, look, clarity))
    return Footprints.join(parts)


def _learn_metric(prints: Footprints, person: Array) -> LookMetric | None:
    """Once people span views, whitening by the scatter within them also removes what differs between cameras."""
    rows = np.flatnonzero(prints.clarity > 1e-3)
    if len(rows) < _LEAST_LOOKS:
        return None
    return LookMetric.learn(prints.look[rows] / prints.clarity[rows, None], person[rows], prints.clarity[rows])


def _embedded(prints: Footprints, metric: LookMetric | None) -> Array:
    if metric is None:
        return np.zeros((len(prints), 1))
    rows = np.flatnonzero(prints.clarity > 1e-3)
    vectors = metric.embed(prints.look[rows] / prints.clarity[rows, None])
    return sums_by(rows, np.column_stack([vectors, np.ones(len(rows))]) * prints.clarity[rows, None], len(prints))
