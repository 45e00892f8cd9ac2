"""Where each person stood when: the form in which tracks are counted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from passerby.tables import Array, Table

BRIDGED_S = 8.0
"""Someone who is unseen for no longer than this is taken to have gone straight from one place to the next."""


@dataclass(frozen=True, eq=False)
class Steps(Table):
    """Person by person, in time order."""

    id: Array
    time_s: Array
    place: Array
    """(n, 2): the feet, in pixels or metres."""
    height: Array
    """The person's, in the same unit."""

    @classmethod
    def of(cls, ids: Array, time_s: Array, place: Array, height: Array) -> Self:
        order = np.lexsort((time_s, ids)) if (np.diff(time_s) < 0).any() else np.argsort(ids, kind="stable")
        return cls(ids, time_s, place, height)[order]

    @cached_property
    def frame_s(self) -> float:
        steps_s = np.diff(self.time_s)[np.diff(self.id) == 0][:100_000]
        return float(np.median(steps_s)) if len(steps_s) else 0.0

    @cached_property
    def goes_on(self) -> Array:
        """Whether the next row continues this one's stay."""
        same = (np.diff(self.id) == 0) & (np.diff(self.time_s) <= max(BRIDGED_S, 1.5 * self.frame_s))
        return np.append(same, False)[: len(self)]

    @cached_property
    def stay(self) -> Array:
        """A number for each unbroken stay."""
        return np.cumsum(~np.roll(self.goes_on, 1))

    def spans(self, chosen: Array, bridged_s: float) -> tuple[Array, Array, Array]:
        """The id, start and end of each run of chosen rows. Runs of one stay that are that close become one."""
        rows = np.flatnonzero(chosen)
        apart = (np.diff(rows) > 1) & (np.diff(self.time_s[rows]) > bridged_s + self.frame_s)
        begins = np.append(True, apart | (np.diff(self.stay[rows]) > 0))[: len(rows)]
        first, last = rows[begins], rows[np.roll(begins, -1)]
        return self.id[first], self.time_s[first], self.time_s[last] + self.frame_s

    def thinned(self, every_s: float) -> Self:
        """Each stay's first and last row, and one for each span of that length."""
        slot = np.floor(self.time_s / every_s + 1e-6)
        return self[(np.diff(slot, prepend=-np.inf) != 0) | (np.diff(self.stay, prepend=0) != 0) | ~self.goes_on]
