"""The last level. A short chain may well be false, but a long one is a person, who came from somewhere."""

import numpy as np

from passerby import boxes
from passerby.link.auto.evidence import Evidence
from passerby.link.auto.levels import link_level
from passerby.link.batch import Batch
from passerby.link.chains import Chains
from passerby.link.learned import USUAL_STAY_S
from passerby.link.settings import AutoSettings, Settings
from passerby.matching import NONE
from passerby.tables import Array, copy_records


def close_tracks(batch: Batch, evidence: Evidence, after: Array, stay_s: float, settings: Settings) -> Array:
    """Join what a sweep left open, with the ends of long chains in mid-picture counted as far less likely."""
    auto, chains, cues = settings.auto, Chains.of(after), copy_records(evidence.cues)
    seen_s = chains.lengths * batch.frame_s
    most = max(auto.closing_bonus + auto.closing_stay_weight * np.log(stay_s / USUAL_STAY_S), 0)
    bonus = (most * seen_s / (seen_s + auto.closing_half_s))[chains.of_row] * ~batch.at_edge
    cues["birth"] += bonus
    cues["death"] += bonus
    cuts, trimmed = _handovers(batch, chains, after, auto), after.copy()
    stubs = after[cuts]
    trimmed[cuts], cues["final"][stubs] = NONE, True
    linked = link_level(evidence._replace(cues=cues), trimmed, settings.max_gap_s)
    unused = linked[cuts] == NONE
    linked[cuts[unused]] = stubs[unused]
    return linked


def _handovers(batch: Batch, chains: Chains, after: Array, auto: AutoSettings) -> Array:
    """Rows at which a chain that is about to end is joined by a lasting one: two boxes may be on one person."""
    heads = chains.heads[(chains.lengths > 2) & (batch.owner[chains.heads] == 0)]
    remaining_s = batch.time_s[chains.tails][chains.of_row] - batch.time_s
    ending = np.flatnonzero((remaining_s <= auto.handover_s) & (after != NONE) & (batch.owner[after] == 0))
    early, late = (batch.search[ending] + 1, batch.corners[ending]), (batch.search[heads], batch.corners[heads])
    row, head, _ = boxes.overlaps(*early, *late, auto.handover_iou)
    rows = ending[row[remaining_s[heads[head]] > remaining_s[ending[row]] + auto.handover_s]]
    return rows[np.unique(chains.of_row[rows], return_index=True)[1]]
