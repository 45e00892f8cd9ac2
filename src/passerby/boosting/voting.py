"""Boosted trees that vote: the fusion of Yun and Gu (2012), and SAMME (Zhu et al., 2009) on each band apart.

Numbers in brackets are the equations of the former. Both give `Trees` of (rounds, bands) and each tree's vote αβ.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from passerby.boosting.settings import TreeSettings
from passerby.boosting.trees import TreeGrower, Trees
from passerby.tables import Array

_LEAST_ERROR = 1e-10
"""Keeps a perfect tree's vote finite."""


def coded(classes: Array, count: int) -> Array:
    """1 for the class, and −1 / (K − 1) for each other."""
    return np.where(classes[..., None] == np.arange(count), 1.0, -1 / (count - 1))


def _log_odds(error: Array, count: int) -> Array:
    """log((1 − ε)(K − 1) / ε), and 0 where the error is that of chance or worse."""
    error = np.clip(error, _LEAST_ERROR, 1 - _LEAST_ERROR)
    return np.maximum(np.log((1 - error) / error * (count - 1)), 0)


def boost_fused(
    growers: Sequence[TreeGrower], labels: Array, count: int, settings: TreeSettings
) -> tuple[Trees, Array]:
    """Table 1. With one band and no 2^η it is SAMME."""
    log_weights, trees, votes = np.zeros(len(labels)), [], []
    for _ in range(settings.rounds):
        weights = softmax(log_weights)
        grown, said = zip(*(grower.grow(weights) for grower in growers), strict=True)
        wrong = np.array(said) != labels
        odds = _log_odds(wrong @ weights if settings.band_error == "weighted" else wrong.mean(axis=1), count)  # (8)
        beta = odds / odds.sum() if settings.band_weights and odds.any() else np.full(len(odds), 1 / len(odds))  # (7)
        fused = np.tensordot(beta, coded(np.array(said), count), 1)  # (6)
        margin = (coded(labels, count) * fused).sum(axis=1)
        missed = margin <= 1e-12 if settings.fused_error == "margin" else fused.argmax(axis=1) != labels
        alpha = (count - 1) ** 2 / count * _log_odds(missed @ weights, count)  # (3), (4)
        log_weights -= (alpha if settings.exponent == "alpha" else 1.0) * margin / count  # (10)
        log_weights += settings.eta_factor * np.log(2) * wrong.sum(axis=0)  # (9)
        trees.append(grown)
        votes.append(alpha * beta)
    return Trees(*(np.array([[tree[part] for tree in row] for row in trees]) for part in range(3))), np.array(votes)


def boost_apart(
    growers: Sequence[TreeGrower], labels: Array, count: int, settings: TreeSettings
) -> tuple[Trees, Array]:
    """SAMME on each band, with sample weights of its own."""
    samme = replace(settings, exponent="alpha", eta_factor=False)
    trees, votes = zip(*(boost_fused([grower], labels, count, samme) for grower in growers), strict=True)
    return Trees(*map(np.hstack, zip(*trees, strict=True))), np.hstack(votes)
