"""Re-entry: a bounded memory of what people look like, by which a newcomer is known as someone seen before."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from passerby import boxes
from passerby.appearance.metric import LookMetric
from passerby.link.auto.looks import clarity
from passerby.link.linking import Linking
from passerby.link.settings import Settings
from passerby.motion.drift import units
from passerby.tables import Array, Table

_PRIOR_PAIRS = 10
_PRIOR_SPREAD = 0.25


@dataclass(frozen=True, eq=False)
class People(Table):
    """A row for each person, in order of id."""

    id: Array
    label: Array
    look: Array
    """(n, length): the sum of their looks, each times its clarity."""
    weight: Array
    first_s: Array
    last_s: Array
    first_place: Array
    """(n, 3): x, y and size of their first box; NaN if that touched the picture's edge."""
    last_place: Array
    """The same of their last box; NaN also once the shot has changed."""

    @classmethod
    def empty(cls) -> Self:
        none, places = np.empty(0), np.empty((0, 3))
        return cls(np.empty(0, np.int64), np.empty(0, str), np.empty((0, 0)), none, none, none, places, places)

    def with_rows(self, linking: Linking, ids: Array) -> Self:
        """These people after taking in the batch's rows that have one of `ids` (0 is none)."""
        batch, rows = linking.batch, np.flatnonzero(ids)
        if not len(rows):
            return self
        seen, person = np.unique(ids[rows], return_inverse=True)
        first, last = np.full(len(seen), len(ids)), np.zeros(len(seen), np.int64)
        np.minimum.at(first, person, rows)
        np.maximum.at(last, person, rows)
        counted = ids[batch.with_looks] > 0
        looked, weight = batch.with_looks[counted], clarity(batch)[counted]
        looks = batch.looks(looked) if len(looked) else np.empty((0, self.look.shape[1]))
        place = np.where(
            batch.at_edge[:, None], np.nan, np.column_stack([boxes.centres(batch.corners), units(batch.corners)])
        )
        whose = np.searchsorted(seen, ids[looked])
        look = np.zeros((len(seen), looks.shape[1]))
        np.add.at(look, whose, looks * weight[:, None])
        times_s = batch.time_s[first], batch.time_s[last]
        new = type(self)(
            seen,
            batch.detections.label[first],
            look,
            np.bincount(whose, weight, len(seen)),
            *times_s,
            place[first],
            place[last],
        )
        old = self if self.look.shape[1] == look.shape[1] else replace(self, look=np.zeros((len(self), look.shape[1])))
        both = type(self).join([old, new])
        return both.merged(both.id)._after_cuts(batch.frames.time_s[batch.frames.cut])

    def most_recent(self, count: int) -> Self:
        return self[np.sort(np.argsort(-self.last_s, kind="stable")[:count])]

    def merged(self, ids: Array) -> Self:
        """Those who get one id become one person. Their rows must be in time order."""
        rows = replace(self, id=ids)[np.argsort(ids, kind="stable")]
        first = np.flatnonzero(np.diff(rows.id, prepend=0))
        last = np.append(first[1:], len(rows)) - 1
        sums = {"look": np.add.reduceat(rows.look, first), "weight": np.add.reduceat(rows.weight, first)}
        return replace(rows[first], last_s=rows.last_s[last], last_place=rows.last_place[last], **sums)

    def _after_cuts(self, cuts_s: Array) -> Self:
        gone = self.last_s < cuts_s.max(initial=-np.inf)
        return replace(self, last_place=np.where(gone[:, None], np.nan, self.last_place))


def recognise(people: People, first_new_id: int, metric: LookMetric | None, settings: Settings) -> Array:
    """Each person's id once newcomers are joined to those whom they were before. The surest pair is joined first."""
    ids = people.id.copy()
    is_new = ids >= first_new_id
    if metric is None or not is_new.any() or not people.look.shape[1]:
        return ids
    look, weight = people.look.copy(), people.weight.copy()
    together = (people.first_s[:, None] <= people.last_s) & (people.first_s <= people.last_s[:, None])
    apart = together | (people.label[:, None] != people.label) | ~(is_new[:, None] | is_new)
    allowed = _may_follow(people, settings)
    gallery = settings.gallery

    def vectors() -> Array:
        return metric.embed(look / np.maximum(weight, 1e-9)[:, None])

    unit = vectors()
    clear = weight > gallery.half_trust
    strangers = (unit @ unit.T)[np.triu(together & clear & clear[:, None], 1)]
    other = strangers.sum() / (len(strangers) + _PRIOR_PAIRS)
    spread = np.sqrt(
        (np.square(strangers - other).sum() + _PRIOR_PAIRS * _PRIOR_SPREAD**2) / (len(strangers) + _PRIOR_PAIRS)
    )
    while True:
        trust = weight / (weight + gallery.half_trust)
        same = other + (gallery.same_likeness - other) * np.sqrt(trust[:, None] * trust)
        evidence = np.where(apart, -np.inf, (same - other) / spread**2 * (unit @ unit.T - (same + other) / 2))
        # A rival is someone else whom either could be, and who cannot be both.
        odds = np.exp(np.minimum(evidence, 50))
        rivals = odds @ (apart & ~np.eye(len(ids), dtype=bool))
        sureness = np.where(
            allowed, evidence - np.log(1 + gallery.rival_weight * np.maximum(rivals, rivals.T)), -np.inf
        )
        one, two = sorted(np.unravel_index(np.argmax(sureness), sureness.shape))
        if sureness[one, two] <= gallery.least_evidence:
            return ids
        ids[ids == ids[two]] = ids[one]
        look[one], weight[one] = look[one] + look[two], weight[one] + weight[two]
        for table in (apart, allowed):
            table[one] = table[:, one] = table[one] | table[two]
        apart[two] = apart[:, two] = True
        weight[two], unit = 0.0, vectors()


def _may_follow(people: People, settings: Settings) -> Array:
    """Without re-entry, a person must come back near where they were hidden, away from the picture's edge."""
    if settings.reentry:
        return np.ones((len(people), len(people)), bool)
    distance = (
        np.linalg.norm(people.last_place[:, None, :2] - people.first_place[:, :2], axis=2) / people.first_place[:, 2]
    )
    near = (distance < settings.gallery.hiding_reach_heights) & (
        people.first_s - people.last_s[:, None] > settings.max_gap_s
    )
    return near | near.T
