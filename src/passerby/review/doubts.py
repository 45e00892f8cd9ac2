"""The links that the tracker was least sure of, taken or not.

A track is a row of clear stretches, parted by spells in which the person is hidden or overlaps someone. The link across
a spell is in doubt if another pairing of the stretches around it scores nearly as well.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from passerby import boxes
from passerby.link.auto.levels import candidate_links, read_sides
from passerby.link.auto.looks import clarity
from passerby.link.auto.method import gather_evidence
from passerby.link.batch import Batch
from passerby.link.chains import link_equal
from passerby.link.gallery import People
from passerby.link.linking import Linking
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.tables import Array, Table

KEPT = 20
_CROWDED_IOU, _PLAIN_COVER, _BREAK_S = 0.2, 0.3, 0.6
_LEAP_COST_PER_S, _SWAP_COST, _BREAK_COST = 20.0, 5.0, 4.0
"""Stretches are compared without the boxes between them, which favoured the links as they are."""
_LENIENCY = 8.0
"""Links that fall short of being made by less than this are still scored."""
_EVEN_LIKENESS, _LOOK_NATS, _RETURN_NATS = 0.6, 10.0, 25.0


@dataclass(frozen=True, eq=False)
class Doubts(Table):
    margin: Array
    """By how many nats the decision beat its best rival."""
    ids: Array
    """(n, 2): the person before, and after."""
    times_s: Array

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0), np.empty((0, 2), np.int64), np.empty((0, 2)))


@dataclass
class Doubter:
    """Is a witness of a window, and keeps the most doubtful links so far."""

    settings: Settings
    doubts: Doubts = field(default_factory=Doubts.empty)
    rivals: list[Doubts] | None = None
    """If a list, it gets every link that was weighed, at the very boxes where it would be made or broken."""

    def __call__(self, linking: Linking, ids: Array, final: Array, gallery: People) -> None:
        if (final & (ids > 0)).any():
            asked, rivals = _across_spells(linking, ids, final, self.settings)
            if self.rivals is not None:
                self.rivals.append(rivals)
            found = [self.doubts, asked]
            found += [_returns(linking, ids, final, gallery, self.settings)] if self.settings.reentry else []
            doubts = Doubts.join(found)
            self.doubts = doubts[np.argsort(doubts.margin, kind="stable")[:KEPT]]


def _stretches(linking: Linking, ids: Array) -> tuple[Array, Array, Array]:
    """The first and last rows of the clear stretches, and for each the stretch that follows in its track."""
    batch, rows = linking.batch, np.flatnonzero((ids > 0) & linking.batch.detected)
    one, other, _ = boxes.overlaps(
        batch.tick[rows], batch.corners[rows], batch.tick[rows], batch.corners[rows], _CROWDED_IOU
    )
    crowded = np.bincount(one[one != other], minlength=len(rows)) > 0
    order = np.argsort(ids[rows], kind="stable")
    rows, crowded = rows[order], crowded[order]
    begins = np.diff(ids[rows], prepend=0) != 0
    # A track that begins or ends in a crowd has nothing clearer to show there.
    kept = np.flatnonzero(~crowded | begins | np.roll(begins, -1))
    gap_s = np.diff(batch.time_s[rows[kept]], prepend=0)
    parted = begins[kept] | (np.diff(kept, prepend=0) > 1) | (gap_s > max(_BREAK_S, 2.5 * batch.frame_s))
    first, last = rows[kept[parted]], rows[kept[np.roll(parted, -1)]]
    return first, last, np.where(np.roll(~begins[kept[parted]], -1), np.arange(len(first)) + 1, NONE)


def _across_spells(linking: Linking, ids: Array, final: Array, settings: Settings) -> tuple[Doubts, Doubts]:
    """The worst, at boxes that can be judged by eye; and all, at their own."""
    batch = linking.batch
    first, last, following = _stretches(linking, ids)
    if not len(first):
        return Doubts.empty(), Doubts.empty()
    after, clear = link_equal(ids), clarity(batch) if len(batch.with_looks) else np.empty(0)
    evidence = gather_evidence(batch, after, linking.learned, clear, settings)
    evidence.cues["birth"] += _LENIENCY
    forward, backward = read_sides(evidence, after)
    by_end, by_start = np.argsort(last), np.argsort(first)
    early, late, gain = candidate_links(evidence, forward, backward, last[by_end], first[by_start], settings.max_gap_s)
    early, late, gain = by_end[early], by_start[late], gain - _LENIENCY
    taken, preceding = following[early] == late, np.full(len(first), NONE)
    preceding[following[following != NONE]] = np.flatnonzero(following != NONE)
    held = np.zeros(len(first) + 1)
    held[early[taken]] = np.maximum(gain[taken], 0)
    # To make a link, the two that hold its ends are given up, and their other ends may then join.
    rivals = np.flatnonzero(ids[last[early]] != ids[first[late]])
    early, late, code = early[rivals], late[rivals], early * len(first) + late
    order = np.argsort(code)
    codes = preceding[late] * len(first) + following[early]
    at = order[np.searchsorted(code[order], codes).clip(max=max(len(code) - 1, 0))]
    other_ends = np.where((code[at] == codes) & (following[early] != NONE), np.maximum(gain[at], 0), 0)
    margin = held[early] + held[preceding[late]] - gain[rivals] - other_ends
    # A rival that leaps over clear stretches of either track would leave those to nobody.
    starts_s, ends_s = np.append(batch.time_s[first], np.inf), np.append(batch.time_s[last], -np.inf)
    leapt_s = np.maximum(starts_s[late] - starts_s[following[early]], 0) + np.maximum(
        ends_s[preceding[late]] - ends_s[early], 0
    )
    margin += _LEAP_COST_PER_S * leapt_s + _SWAP_COST * (following[early] != NONE) * (preceding[late] != NONE)
    # Asking about one link settles its swap too, so each stretch's end is asked about once.
    linked = np.flatnonzero(following != NONE)
    gap_s = batch.time_s[first[following[linked]]] - batch.time_s[last[linked]]
    linked = linked[gap_s <= settings.max_gap_s]
    early, late, margin = (
        np.append(early, linked),
        np.append(late, following[linked]),
        np.append(margin, held[linked] + _BREAK_COST),
    )
    due = final[first[late]]
    own, margin = np.column_stack([last[early[due]], first[late[due]]]), margin[due]
    rows, weighed = _in_plain_sight(batch, ids, own), Doubts(margin, ids[own], batch.time_s[own])
    if len(evidence.looks) > 1:
        past, future = forward.looks[rows[:, 0]], backward.looks[rows[:, 1]]
        likeness = (past["sum"] * future["sum"]).sum(axis=1) / (past["length"] * future["length"] + 1e-9)
        trust = np.sqrt(past["weight"] / (past["weight"] + 1) * future["weight"] / (future["weight"] + 1))
        margin = margin + _LOOK_NATS * trust * (likeness - _EVEN_LIKENESS) * np.where(np.diff(ids[rows])[:, 0], -1, 1)
    order = np.argsort(margin, kind="stable")
    order = order[np.sort(np.unique(rows[order], axis=0, return_index=True)[1])][:KEPT]
    return Doubts(margin[order], ids[rows[order]], batch.time_s[rows[order]]), weighed


def _in_plain_sight(batch: Batch, ids: Array, own: Array) -> Array:
    """For pairs of rows, the nearest of the same tracks, before and after, that someone can judge by eye."""
    rows = np.flatnonzero((ids > 0) & batch.detected)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    is_plain = (batch.covered[rows] < _PLAIN_COVER) & (batch.reward[rows] > 0) & ~batch.at_edge[rows]
    goes_on = (np.diff(ids[rows], append=0) == 0) & (np.diff(batch.search[rows], append=0) == 1)
    steady = is_plain & goes_on & np.roll(is_plain, -1) & np.roll(is_plain & goes_on, 1)
    plain, (early, late) = np.append(rows[steady], NONE), own.T
    codes = ids[plain[:-1]] * len(ids) + plain[:-1]
    before = plain[np.searchsorted(codes, ids[early] * len(ids) + early, "right") - 1]
    after = plain[np.searchsorted(codes, ids[late] * len(ids) + late)]
    found = np.column_stack([before, after])
    return np.where((found != NONE) & (ids[found] == ids[own]), found, own)


def _returns(linking: Linking, ids: Array, final: Array, gallery: People, settings: Settings) -> Doubts:
    """Each arrival against those who left before it, by looks alone."""
    batch, metric, fresh = (
        linking.batch,
        linking.learned.look_metric,
        np.flatnonzero((ids > 0) & (linking.batch.owner == 0)),
    )
    if metric is None or not len(fresh) or not len(batch.with_looks):
        return Doubts.empty()
    rows = fresh[np.argsort(ids[fresh], kind="stable")]
    begins = (np.diff(ids[rows], prepend=0) != 0) | (np.diff(batch.time_s[rows], prepend=0) > settings.max_gap_s)
    stay = np.zeros(len(ids), np.int64)
    stay[rows] = np.cumsum(begins)
    arrivals = replace(People.empty().with_rows(linking, stay), id=ids[rows[begins]])
    gone = People.join([gallery, arrivals]) if gallery.look.shape[1] else arrivals
    looks = [metric.embed(side.look / np.maximum(side.weight, 1e-9)[:, None]) for side in (gone, arrivals)]
    same, possible = gone.id[:, None] == arrivals.id, gone.last_s[:, None] + settings.max_gap_s < arrivals.first_s
    possible &= (gone.weight[:, None] > 1) & (arrivals.weight > 1) & final[rows[begins]]
    possible &= np.where((same & (gone.first_s[:, None] < arrivals.first_s)).any(axis=0), same, True)
    margin = np.where(possible, _RETURN_NATS * (looks[0] @ looks[1].T - _EVEN_LIKENESS) * np.where(same, 1, -1), np.inf)
    late = np.flatnonzero(possible.any(axis=0))
    early = np.argmin(margin, axis=0)[late]
    pairs = (
        np.column_stack([gone.id[early], arrivals.id[late]]),
        np.column_stack([gone.last_s[early], arrivals.first_s[late]]),
    )
    return Doubts(margin[early, late], *pairs)
