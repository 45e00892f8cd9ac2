"""GCAST's level: the linking matrix (Wang, 3.4), refined by group context (Algorithm 2), and an assignment."""

import itertools
import math

import numpy as np

from passerby.link.settings import Settings
from passerby.link.thesis.groups import Companions, moving_groups
from passerby.link.thesis.likeness import Likeness
from passerby.link.thesis.tracklets import Tracklets
from passerby.matching import assign
from passerby.tables import Array

_LEAST_ACCEPTED, _ACCEPTED_SHARE = 0.7, 0.2
_BRIDGE = 0.9


def link_by_context(
    tracklets: Tracklets, likeness: Likeness | None, max_gap_s: float, settings: Settings
) -> tuple[Array, Array]:
    """The earlier and the later tracklet of each link that is made."""
    thesis = settings.thesis
    early, late, matrix = tracklets.candidates(max_gap_s, settings)
    groups = moving_groups(tracklets, thesis) if thesis.groups else ({}, {})
    if likeness:
        weights = (
            likeness.salient_weights(np.union1d(early, late), groups) if thesis.saliency else likeness.even_weights()
        )
        matrix = matrix * likeness.likelihood(early, late, weights)
    neither = 2 * math.log(thesis.entry_likelihood)
    # Elements that are as good as zero are not linkable, and stay so.
    early, late, matrix = (column[matrix > thesis.least_element] for column in (early, late, matrix))
    matrix = refine(early, late, matrix, assign(early, late, np.log(matrix) - neither), *groups, thesis.blend)
    chosen = assign(early, late, np.log(matrix) - neither)
    return early[chosen], late[chosen]


def refine(
    early: Array,
    late: Array,
    matrix: Array,
    matched: Array,
    start_groups: Companions,
    end_groups: Companions,
    blend: float,
) -> Array:
    """Algorithm 2, on the non-zero elements of the matrix. `matched` are those of the first assignment."""
    if not len(matched):
        return matrix
    accepted = matched[matrix[matched] >= max(_LEAST_ACCEPTED, np.quantile(matrix[matched], 1 - _ACCEPTED_SHARE))]
    confident = {(int(early[k]), int(late[k])): matrix[k] for k in accepted}
    mute = np.isin(early, early[accepted]) | np.isin(late, late[accepted])
    refined = matrix.copy()
    for k in np.flatnonzero(~mute & np.isin(early, list(end_groups)) & np.isin(late, list(start_groups))):
        before, after = end_groups[early[k]], start_groups[late[k]]
        supports = [confident[pair] for pair in itertools.product(sorted(before), sorted(after)) if pair in confident]
        for support in (*supports, *[_BRIDGE] * len(before & after)):
            refined[k] = blend * refined[k] + (1 - blend) * support
    return refined
