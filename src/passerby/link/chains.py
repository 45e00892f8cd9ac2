"""Chains of boxes, whose rows are in time order. The array `after` holds the next row of each, or NONE."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from passerby.compiled import kernel
from passerby.matching import NONE
from passerby.tables import Array


def reverse(after: Array) -> Array:
    """The row before each row."""
    before, linked = np.full(len(after), NONE), np.flatnonzero(after != NONE)
    before[after[linked]] = linked
    return before


def link_equal(ids: Array) -> Array:
    """Chain the rows that share an id. Id 0 is nobody's."""
    after, rows = np.full(len(ids), NONE), np.flatnonzero(ids)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    same = ids[rows[1:]] == ids[rows[:-1]]
    after[rows[:-1][same]] = rows[1:][same]
    return after


@dataclass(frozen=True)
class Chains:
    """The chains of a linking, numbered by their first rows. A row with no links is a chain of one."""

    of_row: Array
    order: Array
    """All rows, chain by chain."""
    bounds: Array
    """Chain k is order[bounds[k]:bounds[k + 1]]."""

    @classmethod
    def of(cls, after: Array) -> Self:
        return cls(*_walk(after))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def heads(self) -> Array:
        return self.order[self.bounds[:-1]]

    @cached_property
    def tails(self) -> Array:
        return self.order[self.bounds[1:] - 1]

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    def rows(self, chain: int) -> Array:
        return self.order[self.bounds[chain] : self.bounds[chain + 1]]

    def sums(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, len(self))

    def linked_rows(self) -> Array:
        """`order` without the rows that stand alone."""
        return self.order[self.lengths[self.of_row[self.order]] > 1]


@kernel
def _walk(after: Array) -> tuple[Array, Array, Array]:
    of_row, order, bounds = (
        np.full(len(after), NONE),
        np.empty(len(after), np.int64),
        np.empty(len(after) + 1, np.int64),
    )
    count = placed = 0
    for head in range(len(after)):
        if of_row[head] == NONE:
            bounds[count], row = placed, head
            while row != NONE:
                of_row[row], order[placed] = count, row
                row, placed = after[row], placed + 1
            count += 1
    bounds[count] = placed
    return of_row, order, bounds[: count + 1]
