"""From chains of spots to people: handovers between views are joined, and those who come back are recognised."""

import numpy as np

from passerby.appearance.metric import LookMetric
from passerby.link.chains import Chains
from passerby.link.gallery import People, recognise
from passerby.link.settings import Settings
from passerby.multiview.ground.spots import Footprints, Spots
from passerby.multiview.settings import GroundSettings
from passerby.tables import Array, sums_by

_SECOND_VIEW_WORTH = 1.5
_HANDOVER_S, _HANDOVER_M, _MOST_CLASH_S = 2.5, 1.5, 0.8
_NEWCOMERS_AT_ONCE = 100


def name_chains(spots: Spots, chains: Chains, tick_s: float, settings: GroundSettings) -> Array:
    """Each chain's person from 1, or 0 if it has too little evidence."""
    further_views = np.maximum((spots.tracks > 0).sum(axis=1) - 1, 0)
    evidence = chains.sums(spots.worth + _SECOND_VIEW_WORTH * further_views)
    real = np.flatnonzero(evidence > settings.least_evidence * max(1, 0.3 / tick_s))
    ids, (begins_s, ends_s) = np.zeros(len(chains), np.int64), spots.time_s[[chains.heads[real], chains.tails[real]]]
    ids[real], taken = 1 + np.arange(len(real)), set()
    for early in np.argsort(ends_s, kind="stable"):
        for late in range(*np.searchsorted(begins_s, (ends_s[early] - _HANDOVER_S, ends_s[early] + 1e-6))):
            is_next = begins_s[late] > begins_s[early] and ends_s[late] > ends_s[early] + _HANDOVER_S
            if (
                is_next
                and late not in taken
                and _is_handover(spots, chains.rows(real[early]), chains.rows(real[late]), tick_s)
            ):
                ids[real[late]] = ids[real[early]]
                taken.add(late)
                break
    return _renumbered(ids)


def _is_handover(spots: Spots, early: Array, late: Array, tick_s: float) -> bool:
    """Whether one chain ends just where and after another began, with no view that shows two people there."""
    _, one, other = np.intersect1d(spots.places.tick[early], spots.places.tick[late], return_indices=True)
    one, other = early[one], late[other]
    apart_m = np.linalg.norm(spots.places.mean[one] - spots.places.mean[other], axis=1)
    clashes = ((spots.tracks[one] > 0) & (spots.tracks[other] > 0)).sum()
    return bool(len(one) and apart_m.min() < _HANDOVER_M and clashes * tick_s < _MOST_CLASH_S)


def with_returns(prints: Footprints, person: Array, metric: LookMetric, tracker: Settings) -> Array:
    """A table from each person to whom they prove to be, by their looks in any view. `person` is each box's."""
    count = person.max() + 1
    first_s, last_s, nowhere = np.full(count, np.inf), np.full(count, -np.inf), np.full((count, 3), np.nan)
    np.minimum.at(first_s, person, prints.time_s)
    np.maximum.at(last_s, person, prints.time_s)
    looks, weight = (sums_by(person, values, count) for values in (prints.look, prints.clarity))
    ids = np.arange(count)
    everyone = People(ids.copy(), np.full(count, ""), looks, weight, first_s, last_s, nowhere, nowhere)
    gallery = everyone[:0]
    for first in range(1, count, _NEWCOMERS_AT_ONCE):
        people = People.join([gallery, everyone[first : first + _NEWCOMERS_AT_ONCE]])
        known = recognise(people, first, metric, tracker)
        ids[first : first + _NEWCOMERS_AT_ONCE] = known[len(gallery) :]
        gallery = people.merged(known).most_recent(tracker.gallery.size)
    return _renumbered(ids)


def _renumbered(ids: Array) -> Array:
    return np.unique(np.append(0, ids), return_inverse=True)[1][1:]
