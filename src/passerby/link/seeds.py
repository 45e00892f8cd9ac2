"""Safe tracklets by dual-threshold linking of neighbouring frames (Huang, Wu and Nevatia; Wang, §3.3)."""

import numpy as np

from passerby import boxes
from passerby.compiled import kernel
from passerby.link.batch import Batch
from passerby.link.chains import link_equal
from passerby.link.settings import SeedSettings
from passerby.matching import NONE
from passerby.tables import Array

_MOST_SLACK_HEIGHTS = 0.4


def seed_links(batch: Batch, settings: SeedSettings, colours: Array | None = None) -> Array:
    """The final rows' links, and a link wherever two confident boxes match well and far better than any rival.

    The affinity is the IoU of the boxes, each widened by what a person can walk between frames, which weighs
    position and size together. `colours` holds a unit vector for each row, or zeros; their correlation is a factor.
    """
    after = link_equal(batch.owner)
    rows = np.flatnonzero(batch.reward > 0)
    corners, search = batch.steady.take(rows, axis=0), batch.search[rows]
    slack = boxes.heights(corners) * min(settings.slack_heights_per_s * batch.frame_s, _MOST_SLACK_HEIGHTS)
    corners[:, 0] -= slack
    corners[:, 2] += slack
    least = max(settings.least_affinity - settings.margin, 0.0)
    early, late, affinity = boxes.overlaps(search + 1, corners, search, corners, least)
    early, late = rows[early], rows[late]
    affinity = np.where(batch.group[early] == batch.group[late], affinity, 0.0)
    if colours is not None:
        both = colours[early].any(axis=1) & colours[late].any(axis=1)
        affinity *= np.where(both, (1 + np.einsum("ij,ij->i", colours[early], colours[late])) / 2, 1)
    safe = (affinity > settings.least_affinity) & _beats_rivals(early, late, affinity, len(batch), settings.margin)
    safe &= (after[early] == NONE) & (batch.owner[late] == 0)
    after[early[safe]] = late[safe]
    return after


@kernel
def _beats_rivals(early: Array, late: Array, affinity: Array, count: int, margin: float) -> Array:
    best, second = np.zeros((2, count)), np.zeros((2, count))
    for k in range(len(affinity)):
        for side in range(2):
            row = late[k] if side else early[k]
            second[side, row] = max(second[side, row], min(best[side, row], affinity[k]))
            best[side, row] = max(best[side, row], affinity[k])
    wins = np.empty(len(affinity), np.bool_)
    for k in range(len(affinity)):
        wins[k] = affinity[k] > max(second[0, early[k]], second[1, late[k]]) + margin
    return wins
