"""HYBRID's last association (Wang, §5.6): motion, and the likeness of colour filters, which holds across poses."""

import math

import numpy as np

from passerby.detect.instance import palette_distance
from passerby.link.settings import Settings
from passerby.link.thesis.tracklets import Tracklets
from passerby.matching import NONE, assign
from passerby.tables import Array

_SAME_COLOURS, _COLOUR_SPREAD = 0.45, 0.25


def link_across_poses(tracklets: Tracklets, settings: Settings) -> tuple[Array, Array]:
    """The earlier and the later tracklet of each link that is made (5.12)."""
    palettes, chains = tracklets.batch.detections.palette, tracklets.chains
    rows = np.flatnonzero([palette is not None for palette in palettes.tolist()])
    first, last = np.full((2, len(chains)), NONE)
    first[chains.of_row[rows[::-1]]], last[chains.of_row[rows]] = rows[::-1], rows
    early, late, motion = tracklets.candidates(settings.max_gap_s, settings, any_pose=True)
    early, late, motion = (column[(last[early] != NONE) & (first[late] != NONE)] for column in (early, late, motion))
    if not len(early):
        return early, late
    distance = palette_distance(*(np.array(palettes[ends].tolist()) for ends in (last[early], first[late])))
    appearance = -np.maximum(distance - _SAME_COLOURS, 0) / _COLOUR_SPREAD
    chosen = assign(early, late, np.log(motion) + appearance - 2 * math.log(settings.thesis.entry_likelihood))
    return early[chosen], late[chosen]
