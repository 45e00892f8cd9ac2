"""The tracklets of one level, their ends, and the motion affinity of a link (Wang, 3.5 and 4.23)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby import boxes
from passerby.link.batch import AWAY_S, Batch
from passerby.link.chains import Chains
from passerby.link.settings import Settings
from passerby.motion.drift import units
from passerby.tables import Array, Table, runs

_PAIRS_AT_ONCE = 500_000
_LEAST_LIKELIHOOD = 1e-4


@dataclass(frozen=True, eq=False)
class Ends(Table):
    """A straight line through the first or the last part of each tracklet."""

    row: Array
    time_s: Array
    position: Array
    velocity: Array
    height: Array
    unit: Array

    @classmethod
    def fit(cls, batch: Batch, chains: Chains, rows: Array, settings: Settings) -> Self:
        offset_s = batch.time_s - batch.time_s[rows][chains.of_row]
        weight = np.abs(offset_s) <= settings.thesis.end_part_s
        total = chains.sums(weight)

        def mean(values: Array) -> Array:
            return chains.sums(weight * values) / total

        mean_s, centres = mean(offset_s), boxes.centres(batch.steady).T
        # A tracklet too short to show its velocity is taken to stand nearly still.
        spread = mean(offset_s**2) - mean_s**2 + settings.thesis.least_part_s**2 / total
        middle = np.column_stack([mean(axis) for axis in centres])
        velocity = (np.column_stack([mean(offset_s * axis) for axis in centres]) - mean_s[:, None] * middle) / spread[
            :, None
        ]
        position = middle - velocity * mean_s[:, None]
        return cls(
            rows, batch.time_s[rows], position, velocity, mean(boxes.heights(batch.corners)), mean(units(batch.corners))
        )


@dataclass(frozen=True)
class Tracklets:
    batch: Batch
    chains: Chains
    starts: Ends
    ends: Ends
    usable: Array
    """False for a lone weak box."""

    @classmethod
    def of(cls, batch: Batch, after: Array, settings: Settings) -> Self:
        chains = Chains.of(after)
        usable = (batch.owner[chains.heads] > 0) | (batch.reward[chains.heads] > 0)
        starts, ends = (Ends.fit(batch, chains, rows, settings) for rows in (chains.heads, chains.tails))
        return cls(batch, chains, starts, ends, usable)

    def __len__(self) -> int:
        return len(self.chains)

    def candidates(self, max_gap_s: float, settings: Settings, any_pose: bool = False) -> tuple[Array, Array, Array]:
        """The earlier and the later tracklet of each possible link (3.6), and its motion likelihood."""
        tails = np.flatnonzero(self.usable)
        heads = np.flatnonzero(self.usable & (self.batch.owner[self.starts.row] == 0))
        times_s, longest_s = self.starts.time_s[heads], max(max_gap_s, 1.5 * self.batch.frame_s)
        first = np.searchsorted(times_s, self.ends.time_s[tails], side="right")
        counts = np.searchsorted(times_s, self.ends.time_s[tails] + longest_s, side="right") - first
        found = []
        for block in np.array_split(np.arange(len(tails)), counts.sum() // _PAIRS_AT_ONCE + 1):
            early, late = np.repeat(tails[block], counts[block]), heads[runs(first[block], counts[block])]
            likelihood = self._motion_likelihood(self.ends[early], self.starts[late], settings, any_pose)
            found.append([column[likelihood > _LEAST_LIKELIHOOD] for column in (early, late, likelihood)])
        early, late, likelihood = map(np.concatenate, zip(*found, strict=True))
        return early, late, likelihood

    def _motion_likelihood(self, end: Ends, start: Ends, settings: Settings, any_pose: bool) -> Array:
        """Each end is carried to the other, and the two misses are Gaussian. It is 1 for a perfect fit at no gap."""
        thesis, batch = settings.thesis, self.batch
        gap_s, step = start.time_s - end.time_s, start.position - end.position
        misses = sum(np.square(side.velocity * gap_s[:, None] - step).sum(axis=1) for side in (end, start))
        spread = thesis.motion_spread_heights + thesis.motion_spread_heights_per_s * gap_s
        growth = np.log(start.unit / end.unit if any_pose else start.height / end.height) / thesis.size_spread
        likelihood = np.exp(-0.5 * (misses / (spread**2 * end.unit * start.unit) + growth**2))
        likelihood *= (thesis.motion_spread_heights / spread) ** thesis.gap_power
        away = batch.at_edge[end.row] & batch.at_edge[start.row] & (gap_s > AWAY_S)
        return likelihood * (batch.group[end.row] == batch.group[start.row]) * (settings.reentry | ~away)
