"""Boosting with confidence-rated hypotheses, fused across bands in each round, on the logistic loss.

As in Yun and Gu (2012), all bands learn from the same sample weights, here the residual y − p of the whole ensemble.
A band's hypothesis is a ridge regression on that residual. Its share β goes with the root of the loss that it would
remove alone, and α is half a Newton step along the fused hypothesis.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.special import log_softmax, softmax

from passerby.boosting.settings import ConfidenceSettings
from passerby.tables import Array

_FOLDS, _PATIENCE_ROUNDS = 5, 10
_STEP = 0.5
_TINY = 1e-12


def boost_confident(bands: Sequence[Array], labels: Array, count: int, settings: ConfidenceSettings) -> Array:
    """(rounds, features of all bands, classes): what each round adds to the coefficients of the classes' scores."""
    can_stop = settings.early_stopping and np.bincount(labels).min() >= _FOLDS
    rounds = _best_rounds(bands, labels, count, settings) if can_stop else settings.rounds
    return np.array(list(islice(_rounds(bands, labels, count, settings), rounds)))


def _sample_weights(labels: Array, balanced: bool) -> Array:
    weights = 1 / np.bincount(labels)[labels] if balanced else np.ones(len(labels))
    return weights / weights.sum()


def _rounds(bands: Sequence[Array], labels: Array, count: int, settings: ConfidenceSettings) -> Iterator[Array]:
    weights, truth = _sample_weights(labels, settings.balanced)[:, None], np.eye(count)[labels]
    inverses = [np.linalg.inv(x.T @ (weights * x) + settings.ridge * np.eye(x.shape[1])) for x in bands]
    scores = np.zeros_like(truth)
    while True:
        chances = softmax(scores, axis=1)
        residual = weights * (truth - chances)
        fits = [inverse @ (x.T @ residual) for inverse, x in zip(inverses, bands, strict=True)]
        said = np.array([x @ fit for x, fit in zip(bands, fits, strict=True)])
        said -= (said * chances).sum(axis=2, keepdims=True)
        slopes = np.maximum((said * residual).sum(axis=(1, 2)), 0)
        merits = slopes / np.sqrt((said**2 * chances * weights).sum(axis=(1, 2)) + _TINY)
        beta = merits / (merits.sum() + _TINY)
        fused = np.tensordot(beta, said, 1)
        alpha = _STEP * (beta @ slopes) / ((fused**2 * chances * weights).sum() + _TINY)
        scores += alpha * fused
        yield np.vstack([alpha * share * fit for share, fit in zip(beta, fits, strict=True)])


def _best_rounds(bands: Sequence[Array], labels: Array, count: int, settings: ConfidenceSettings) -> int:
    """By cross-validated loss. A fold is a run of each class's samples, since neighbours are often near copies."""
    fold = np.empty_like(labels)
    for label, size in enumerate(np.bincount(labels)):
        fold[labels == label] = np.arange(size) * _FOLDS // size
    learners = [_rounds([x[fold != k] for x in bands], labels[fold != k], count, settings) for k in range(_FOLDS)]
    held_out = [np.hstack([x[fold == k] for x in bands]) for k in range(_FOLDS)]
    weights, scores = _sample_weights(labels, settings.balanced), np.zeros((len(labels), count))
    best, least_loss = 1, np.inf
    for rounds in range(1, settings.rounds + 1):
        for k, learner in enumerate(learners):
            scores[fold == k] += held_out[k] @ next(learner)
        if (loss := -weights @ log_softmax(scores, axis=1)[np.arange(len(labels)), labels]) < least_loss:
            best, least_loss = rounds, loss
        elif rounds - best >= _PATIENCE_ROUNDS:
            break
    return best
