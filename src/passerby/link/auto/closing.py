"""The last level. A short chain may well be false, but a long one is a person, who came from somewhere."""

import numpy as np

from passerby import boxes
from passerby.link.auto.evidence import Evidence
from passerby.link.auto.levels import link_level
from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import USUAL_STAY_S
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.tables import Array


def close_tracks(batch: Batch, evidence: Evidence, after: Array, stay_s: float, settings: Settings) -> Array:
    """Join what the sweeps left open, with the ends of long chains in mid-picture counted as far less likely."""
    auto, chains = settings.auto, Chains.of(after)
    seen_s = chains.lengths * batch.frame_s
    worth = auto.closing_bonus + auto.closing_stay_weight * np.log(stay_s / USUAL_STAY_S)
    bonus = max(worth, 0) * seen_s / (seen_s + auto.closing_half_s)
    cues = evidence.cues.copy()
    for name in ("birth", "death"):
        cues[name] += bonus[chains.of_row] * ~batch.at_edge
    cuts = _handovers(batch, chains, after, auto.handover_s, auto.handover_iou)
    trimmed = after.copy()
    trimmed[cuts] = NONE
    stubs = after[cuts]
    cues["final"][stubs] = True
    linked = link_level(evidence._replace(cues=cues), trimmed, settings.max_gap_s)
    unused = linked[cuts] == NONE
    linked[cuts[unused]] = stubs[unused]
    return linked


def _handovers(batch: Batch, chains: Chains, after: Array, most_s: float, least_iou: float) -> Array:
    heads = chains.heads[(chains.lengths > 2) & (batch.owner[chains.heads] == 0)]
    remaining_s = batch.time_s[chains.tails][chains.of_row] - batch.time_s
    ending = np.flatnonzero((remaining_s <= most_s) & (after != NONE) & (batch.owner[after] == 0))
    row, head, _ = boxes.overlaps(
        batch.search[ending] + 1, batch.corners[ending], batch.search[heads], batch.corners[heads], least_iou
    )
    lasting = remaining_s[heads[head]] > remaining_s[ending[row]] + most_s
    rows = ending[row[lasting]]
    return rows[np.unique(chains.of_row[rows], return_index=True)[1]]
