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
from passerby.link.chains import link_equal
from passerby.link.gallery import People
from passerby.link.linking import Linking
from passerby.link.settings import Settings
from passerby.matching import NONE
from passerby.tables import Array, Table

KEPT = 20
_CROWDED_IOU, _BREAK_S = 0.2, 0.6
_LENIENCY = 8.0
"""Links that fall short of being made by less than this are still scored."""
_EVEN_LIKENESS, _LIKENESS_NATS = 0.6, 25.0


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

    def __call__(self, linking: Linking, ids: Array, final: Array, gallery: People) -> None:
        if (final & (ids > 0)).any():
            found = [self.doubts, _across_spells(linking, ids, final, self.settings)]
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


def _across_spells(linking: Linking, ids: Array, final: Array, settings: Settings) -> Doubts:
    batch = linking.batch
    first, last, following = _stretches(linking, ids)
    if not len(first):
        return Doubts.empty()
    after, clear = link_equal(ids), clarity(batch) if len(batch.with_looks) else np.empty(0)
    evidence = gather_evidence(batch, after, linking.learned, clear, replace(settings, reentry=True))
    evidence.cues["birth"] += _LENIENCY
    by_end, by_start = np.argsort(last), np.argsort(first)
    early, late, gain = candidate_links(
        evidence, *read_sides(evidence, after), last[by_end], first[by_start], settings.max_gap_s
    )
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
    # Asking about one link settles its swap too, so each stretch's end is asked about once.
    linked = np.flatnonzero(following != NONE)
    gap_s = batch.time_s[first[following[linked]]] - batch.time_s[last[linked]]
    linked = linked[gap_s <= settings.max_gap_s]
    early, late, margin = (
        np.append(early, linked),
        np.append(late, following[linked]),
        np.append(margin, held[linked] + 1),
    )
    order = np.argsort(margin, kind="stable")
    order = order[final[first[late[order]]]]
    order = order[np.sort(np.unique(early[order], return_index=True)[1])]
    order = order[np.sort(np.unique(late[order], return_index=True)[1])][:KEPT]
    rows = np.column_stack([last[early[order]], first[late[order]]])
    return Doubts(margin[order], ids[rows], batch.time_s[rows])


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
    margin = np.where(
        possible, _LIKENESS_NATS * (looks[0] @ looks[1].T - _EVEN_LIKENESS) * np.where(same, 1, -1), np.inf
    )
    late = np.flatnonzero(possible.any(axis=0))
    early = np.argmin(margin, axis=0)[late]
    pairs = (
        np.column_stack([gone.id[early], arrivals.id[late]]),
        np.column_stack([gone.last_s[early], arrivals.first_s[late]]),
    )
    return Doubts(margin[early, late], *pairs)
