"""Saliency weights by boosting, and the affinity of two tracklets (Wang, Algorithms 3 and 4)."""

import numpy as np

from passerby.tables import Array

_BEST_PAIRS = 4


def boost_weights(responses: Array, labels: Array, weights: Array, rounds: int) -> Array:
    """Algorithm 3: each estimator's weight, summing to 1.

    `responses` holds h·v for each pair of boxes and each estimator, `labels` is +1 for pairs of one person and −1
    for the rest, and `weights` are the pairs' first weights.
    """
    margins = (responses * labels[:, None]).astype(np.float32)
    weights = (weights / weights.sum()).astype(np.float32)
    saliency = np.zeros(margins.shape[1])
    for _ in range(rounds):
        edge = np.clip(weights @ margins, 0, 0.999)  # an estimator that is worse than chance gets no weight
        alpha = np.arctanh(edge)
        factors = np.exp(-alpha * margins)
        best = int(np.argmin(weights @ factors))
        saliency[best] += alpha[best]
        weights *= factors[:, best]
        weights /= weights.sum()
    return saliency / saliency.sum() if saliency.any() else np.full(len(saliency), 1 / len(saliency))


def affinity(tails: Array, tails_visible: Array, heads: Array, heads_visible: Array, weights: Array) -> Array:
    """Algorithm 4, for n pairs of tracklets: the weighted mean over estimators of each one's four best correlations.

    Features are (n, samples, 42, 32), and their visibility (n, samples, 42). An estimator that is hidden in every
    pair is left out, and the result is NaN when all are.
    """
    correlation = tails.transpose(0, 2, 1, 3) @ heads.transpose(0, 2, 3, 1)
    seen = tails_visible.transpose(0, 2, 1)[..., None] & heads_visible.transpose(0, 2, 1)[:, :, None]
    best = np.sort(np.where(seen, correlation, -2).reshape(*weights.shape, -1), axis=2)[..., -_BEST_PAIRS:]
    count = (best > -2).sum(axis=2)
    mean = np.where(best > -2, best, 0).sum(axis=2) / np.maximum(count, 1)
    total = (weights * (count > 0)).sum(axis=1)
    return np.where(total > 0, (weights * mean).sum(axis=1) / np.maximum(total, 1e-12), np.nan)
