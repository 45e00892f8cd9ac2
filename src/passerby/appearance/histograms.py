"""Joint colour histograms."""

import numpy as np

from passerby.tables import Array

LEVELS = 16


def colour_bins(image: Array, levels: int = LEVELS) -> Array:
    """Each pixel's bin, of levels³."""
    level = (image // (256 // levels)).astype(np.intp)
    return (level[..., 0] * levels + level[..., 1]) * levels + level[..., 2]


def histogram(bins: Array, weights: Array | None = None, levels: int = LEVELS) -> Array:
    """It sums to 1, unless there is no weight at all."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), levels**3)
    return counts / max(counts.sum(), 1e-12)


def bhattacharyya(p: Array, q: Array) -> float:
    """The coefficient ρ (Yun, Paper A, 8): 1 for equal histograms, and 0 for those with no colour in common."""
    return min(float(np.sqrt(p * q).sum()), 1.0)
