"""Shallow decision trees on binned features, split by weighted Gini impurity.

A tree is full and lies in heap order: node n has the children 2n + 1 and 2n + 2.
"""

from typing import NamedTuple

import numpy as np

from passerby.compiled import kernel, step
from passerby.tables import Array

_TINY = 1e-300


class Trees(NamedTuple):
    """One tree, or several along leading axes."""

    feature: Array
    threshold: Array
    """A greater value goes right. It is infinite where a node does not split."""
    leaf: Array
    """Each leaf's class."""

    def classes(self, samples: Array) -> Array:
        """What one tree says of each sample."""
        rows, node = np.arange(len(samples)), np.zeros(len(samples), np.intp)
        for _ in range(len(self.leaf).bit_length() - 1):
            node = 2 * node + 1 + (samples[rows, self.feature[node]] > self.threshold[node])
        return self.leaf[node - len(self.feature)]


class TreeGrower:
    """Bins the samples once, for all the trees that are grown on them."""

    def __init__(self, samples: Array, labels: Array, class_count: int, depth: int, bins: int) -> None:
        ordered = np.sort(samples.T, axis=1)
        ranks = np.arange(1, bins) * len(samples) // bins
        # Halfway to the next distinct value, so that tied values and a new value near them stay together.
        lower = ordered[:, np.maximum(ranks - 1, 0)]
        upper = [row[np.searchsorted(row[:-1], cuts, "right")] for row, cuts in zip(ordered, lower, strict=True)]
        self._edges = np.column_stack([lower / 2 + np.array(upper) / 2, np.full(len(ordered), np.inf)])
        self._codes = np.array(list(map(np.searchsorted, self._edges, samples.T)), np.uint8)
        self._labels, self._class_count, self._depth = labels.astype(np.int64), class_count, depth

    def grow(self, weights: Array) -> tuple[Trees, Array]:
        """The tree, and the class that it gives each sample."""
        bins, splits = self._edges.shape[1], 2**self._depth - 1
        feature, cut, node = np.zeros(splits, np.int64), np.full(splits, bins - 1), np.zeros_like(self._labels)
        totals = np.zeros((2 * splits + 1, self._class_count))
        room = np.empty((self._class_count, bins)), np.empty((4, bins)), np.empty((2, len(node)), np.uint32)
        _grow(self._codes, self._labels, weights, feature, cut, node, totals, *room, np.empty_like(weights))
        leaf = totals[splits:].argmax(axis=1)
        return Trees(feature, self._edges[feature, cut], leaf), leaf[node - splits]


@kernel
def _grow(
    codes: Array,
    labels: Array,
    weights: Array,
    feature: Array,
    cut: Array,
    node: Array,
    totals: Array,
    sums: Array,
    sides: Array,
    places: Array,
    own_weights: Array,
) -> None:
    """Fills in each split, each sample's `node`, and each node's weight of each class. The rest is room to work in."""
    bins, members, slots = sums.shape[1], places[0], places[1]
    for parent in range(len(totals)):
        size = classes = 0
        for i in range(len(node)):
            members[size] = i
            size += node[i] == parent
        for j in range(size):
            slots[j], own_weights[j] = labels[members[j]] * bins, weights[members[j]]
            classes += totals[parent, labels[members[j]]] == 0
            totals[parent, labels[members[j]]] += own_weights[j]
        if parent >= len(feature):
            continue
        best = 0.0
        for column in range(len(codes) if classes > 1 else 0):
            _histograms(codes[column], members, slots, own_weights, size, sums)
            _purities(sums, totals[parent], sides)
            for last_left in range(bins - 1):
                if sides[0, last_left] > best:
                    best, feature[parent], cut[parent] = sides[0, last_left], column, last_left
        for j in range(size):
            node[members[j]] = 2 * parent + 1 + (codes[feature[parent], members[j]] > cut[parent])


@step
def _histograms(codes: Array, members: Array, slots: Array, weights: Array, size: int, sums: Array) -> None:
    flat = sums.reshape(-1)
    for place in range(len(flat)):
        flat[place] = 0.0
    for j in range(size):
        flat[np.uint32(slots[j] + codes[members[j]])] += weights[j]


@step
def _purities(sums: Array, totals: Array, sides: Array) -> None:
    """Leaves Σ left² / Σ left + Σ right² / Σ right of each cut in the first row of `sides`, or 0 if a side is empty."""
    count, bins = sums.shape
    for row in range(4):
        for cut in range(bins):
            sides[row, cut] = 0.0
    whole = 0.0
    for k in range(count):
        if totals[k] > 0:
            whole, running, total = whole + totals[k], 0.0, totals[k]
            for cut in range(bins):
                running += sums[k, cut]
                sums[k, cut] = running
            for cut in range(bins):
                left = sums[k, cut]
                sides[1, cut] += left
                sides[2, cut] += left * left
                sides[3, cut] += (total - left) * (total - left)
    for cut in range(bins):
        left, right = sides[1, cut], whole - sides[1, cut]
        purity = (sides[2, cut] * right + sides[3, cut] * left) / (left * right + _TINY)
        sides[0, cut] = purity if min(left, right) > 1e-12 * whole else 0.0
