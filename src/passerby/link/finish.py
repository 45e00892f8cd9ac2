"""From chains of boxes to rows: gaps filled, and boxes smoothed."""

import numpy as np

from passerby import boxes
from passerby.link.batch import AWAY_S
from passerby.link.chains import reverse
from passerby.link.linking import Linking
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.motion import smoothing
from passerby.motion.drift import from_channels, units
from passerby.motion.kalman import make_model
from passerby.tables import Array, runs
from passerby.tracks import FILLED, ORIGINS, Tracks


def finish(linking: Linking, ids: Array, first: int, end: int, settings: Settings) -> Tracks:
    """The rows of frames `first` up to `end` of the batch, for the boxes that have one of `ids` (0 is none)."""
    batch, after, drift, frames = linking.batch, linking.after, linking.learned.drift, linking.batch.frames
    rows = np.flatnonzero((ids > 0) & (batch.tick < end))
    lasts = np.minimum(batch.tick[rows] + _frames_covered(linking, rows, settings), end)
    starts = np.maximum(batch.tick[rows], first)
    counts = np.maximum(lasts - starts, 0)
    rows, ticks = np.repeat(rows, counts), runs(starts, counts)
    order = np.argsort(ticks * (ids.max(initial=0) + 1) + ids[rows])
    rows, ticks = rows[order], ticks[order]

    measured = batch.measured(drift, settings.motion)
    # A walker's box jitters about a steady one. Where people truly change shape, the boxes are followed closely.
    calm = min(settings.output.calm_size_speed / (drift.speed[2] + drift.speed[3]), 1.0)
    measured["noise"] *= settings.output.noise_scale**calm
    pose_share = 1 - calm * (1 - settings.output.pose_share)
    model = make_model(drift, settings.motion.tail)
    sides = smoothing.run_filter(measured, reverse(after), 1, *model), smoothing.run_filter(measured, after, -1, *model)
    channels = smoothing.smooth(rows, ticks, frames.time_s, after, measured, *sides, *model, pose_share)
    corners = from_channels(channels, drift.lean) + np.tile(batch.camera, 2).take(ticks, axis=0)
    own = batch.tick[rows] == ticks
    if not settings.output.smooth:
        corners[own] = batch.corners[rows[own]]
    score, origin = (
        batch.detections.score[rows] * own,
        np.array([*ORIGINS, FILLED]).take(np.where(own, batch.detections.origin[rows], -1)),
    )
    tracks = Tracks(
        frames.frame[ticks], frames.time_s[ticks], ids[rows], corners, score, batch.detections.label[rows], origin
    )
    x, y = (corners[:, 0] + corners[:, 2]) / 2, (corners[:, 1] + corners[:, 3]) / 2
    in_view = own | ((x >= 0) & (x <= batch.size[0]) & (y >= 0) & (y <= batch.size[1]))
    return tracks if in_view.all() else tracks[in_view]


def _frames_covered(linking: Linking, rows: Array, settings: Settings) -> Array:
    """For each row, its own frame and those of the gap after it, if the path through the gap is sure enough."""
    batch, later = linking.batch, linking.after[rows]
    covered = np.where(later == NONE, 1, batch.tick[later] - batch.tick[rows])
    gaps = np.flatnonzero(covered > 1)
    early, late = rows[gaps], later[gaps]
    gap_s, corners = batch.time_s[late] - batch.time_s[early], batch.corners[early]
    doubt = smoothing.doubt_in_gap(linking.learned.drift, gap_s) * units(corners) / boxes.widths(corners)
    sure = (gap_s <= settings.output.always_fill_s) | (doubt <= settings.output.fill_doubt_widths)
    away = batch.at_edge[early] & batch.at_edge[late] & (gap_s > AWAY_S)
    unsearched = batch.search[late] <= batch.search[early] + 1
    covered[gaps[~(unsearched | (sure & ~away))]] = 1
    return covered
