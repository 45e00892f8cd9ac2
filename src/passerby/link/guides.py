"""Guides are carried boxes that take no part in linking. Afterwards they shape the tracks whose threads they are."""

from dataclasses import replace

import numpy as np

from passerby.link.chains import Chains, link_equal, reverse
from passerby.link.linking import Linking
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.tables import Array, Detections


def with_guides(linking: Linking, ids: Array, guides: Detections, settings: Settings) -> tuple[Linking, Array]:
    """The linking and its rows' ids, with the guides that agree with its links put into their chains."""
    batch = linking.batch
    if not len(guides) or not len(batch):
        return linking, ids
    tick = guides.frame - batch.frames.frame[0]
    anchor = _anchors(linking, guides.thread, tick, settings)
    kept = np.flatnonzero((anchor != NONE) & (ids[anchor] > 0))
    order = np.argsort(np.concatenate([batch.tick, tick[kept]]), kind="stable")

    def merged(own: Array, theirs: Array | float) -> Array:
        return np.concatenate([own, np.broadcast_to(theirs, len(kept))])[order]

    chain, anchor = Chains.of(linking.after).of_row + 1, anchor[kept]
    batch = replace(
        batch,
        detections=Detections.join([batch.detections, guides[kept]])[order],
        tick=merged(batch.tick, tick[kept]),
        reward=merged(batch.reward, settings.carry.reward),
        covered=merged(batch.covered, batch.covered[anchor]),
        crowding=merged(batch.crowding, batch.crowding[anchor]),
        group=merged(batch.group, batch.group[anchor]),
        owner=merged(batch.owner, batch.owner[anchor]),
    )
    return Linking(batch, link_equal(merged(chain, chain[anchor])), linking.learned), merged(ids, ids[anchor])


def _anchors(linking: Linking, thread: Array, tick: Array, settings: Settings) -> Array:
    """For each guide, the row of its thread that it was carried from; NONE where it is not to be used."""
    batch, after = linking.batch, linking.after
    keys = batch.detections.thread * len(batch.frames) + batch.tick
    order = np.argsort(keys, kind="stable")
    place = np.searchsorted(keys[order], thread * len(batch.frames) + tick)
    early, late = (np.append(order, NONE)[at] for at in (place - 1, place))
    early, late = (np.where(batch.detections.thread[rows] == thread, rows, NONE) for rows in (early, late))
    anchor = np.where(early != NONE, early, late)
    beyond = np.where(early != NONE, after[early], reverse(after)[late])
    away_s = np.abs(batch.frames.time_s[tick] - batch.time_s[anchor])
    gap_s = np.where(beyond == NONE, np.inf, np.abs(batch.time_s[beyond] - batch.time_s[anchor]))
    # Where the detector seldom loses a visible person, whoever it has lost is most likely gone.
    trusted_s = batch.frame_s + settings.carry.open_end_s * linking.learned.carried_share
    open_end = (away_s < np.minimum(gap_s / 2 - 1e-6, trusted_s)) & (gap_s > settings.output.always_fill_s)
    return np.where(np.where((early != NONE) & (late != NONE), beyond == late, open_end), anchor, NONE)
