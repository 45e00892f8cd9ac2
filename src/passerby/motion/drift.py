"""How far boxes drift over time, fitted to a video's own tracklets.

A box has four channels: centre x and y + lean·height, in units of √(2.5·width·height), and the logarithms of its
height and width. Each is the sum of a random walk, the integral of a damped velocity, a pose term that returns to
zero, and noise. The variance of a channel's change over t seconds is then

    walk·t + 2·speed·τv²·(t/τv − 1 + exp(−t/τv)) + 2·pose·(1 − exp(−t/τq)) + 2·noise
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from passerby import boxes
from passerby.compiled import kernel, step
from passerby.tables import Array

CHANNELS = 4
_LAGS_S = (0.0, 0.1, 0.2, 0.35, 0.6, 1.0, 2.0)
_SPEED_MEMORIES_S = (0.3, 0.8, 2.0, 6.0)
_POSE_MEMORIES_S = (0.12, 0.35)
_SAMPLES = 400
_PRIOR_SAMPLES = 4.0
_LEAST_SHARE_OF_PRIOR = 0.03


@dataclass(frozen=True)
class Drift:
    """Variances and time constants, one for each channel. The defaults are a mild prior that suits walkers."""

    walk: tuple[float, ...] = (1e-3, 3e-4, 1e-3, 2e-3)
    speed: tuple[float, ...] = (0.15, 0.01, 3e-3, 3e-3)
    pose: tuple[float, ...] = (2e-4, 1e-4, 4e-4, 6e-3)
    noise: tuple[float, ...] = (1e-4, 5e-5, 2e-4, 1e-3)
    speed_memory_s: tuple[float, ...] = (4.0, 2.0, 2.0, 2.0)
    pose_memory_s: tuple[float, ...] = (0.25, 0.25, 0.25, 0.25)
    lean: float = 0.0
    """The share of the height added to y, which makes that channel independent of the height."""
    noise_slope: float = 0.4
    """How fast the logarithm of the noise's variance rises as a box's reward falls."""
    usual_reward: float = 2.5


def units(corners: Array) -> Array:
    """About a standing person's height, and steadier than the height when they bend."""
    return np.sqrt(2.5 * boxes.areas(corners))


def to_channels(corners: Array, lean: float) -> Array:
    height, width = boxes.heights(corners), boxes.widths(corners)
    x, y = corners[:, 0] + width / 2, corners[:, 1] + (0.5 + lean) * height
    return np.column_stack([x, y, np.log(height), np.log(width)])


def from_channels(channels: Array, lean: float) -> Array:
    height, width = np.exp(channels[:, 2]), np.exp(channels[:, 3])
    left, top = channels[:, 0] - width / 2, channels[:, 1] - (0.5 + lean) * height
    return np.column_stack([left, top, left + width, top + height])


def fit_drift(order: Array, chain: Array, time_s: Array, corners: Array, reward: Array, frame_s: float) -> Drift:
    """Fit to the rows `order`, which run through each chain in time.

    First differences show how far people go, and second differences how much of that was predictable. Both are
    measured at several lags as Student-t scales, blended with the prior, and matched by non-negative least squares.
    """
    prior = Drift()
    lags = np.unique(np.maximum(np.round(np.array(_LAGS_S) / frame_s), 1)) * frame_s
    triples = [_triples(order, chain, time_s, lag) for lag in lags]
    prior = _with_box_noise(prior, triples[0][0], triples[min(1, len(lags) - 1)][0], corners, reward)
    measured, evidence = np.ones((len(lags), 2, CHANNELS)), np.zeros(len(lags))
    for k, (rows, available) in enumerate(triples):
        if len(rows):
            measured[k] = _spreads(rows, time_s, corners, prior.lean)
            evidence[k] = available * frame_s / lags[k]
    parameters = np.array([prior.walk, prior.speed, prior.pose, prior.noise, prior.speed_memory_s, prior.pose_memory_s])
    fitted = [tuple(row) for row in _fit_channels(lags, measured, evidence, parameters).tolist()]
    return Drift(*fitted, prior.lean, prior.noise_slope, prior.usual_reward)  # type: ignore[call-arg,arg-type]


def _with_box_noise(prior: Drift, near: Array, wider: Array, corners: Array, reward: Array) -> Drift:
    """The prior with the lean, and the noise's dependence on the score, that these triples of rows show."""
    if len(near) < 10 or len(wider) < 10:
        return prior
    bend = (corners[wider[:, 0]] - 2 * corners[wider[:, 1]] + corners[wider[:, 2]]) / units(corners[wider[:, 1]])[
        :, None
    ]
    rise, growth = (bend[:, 1] + bend[:, 3]) / 2, bend[:, 3] - bend[:, 1]
    size = rise**2 + growth**2
    weight = 1 / (size + 4 * size.mean() + 1e-9)
    lean = -float(weight @ (rise * growth) / (weight @ growth**2 + 1))
    bend = (corners[near[:, 0]] - 2 * corners[near[:, 1]] + corners[near[:, 2]]) / units(corners[near[:, 1]])[:, None]
    jitter, score = np.log((bend**2).sum(axis=1) + 1e-6), reward[near].mean(axis=1)
    usual = float(score.mean())
    slope = float((20 * prior.noise_slope - (score - usual) @ jitter) / (20 + ((score - usual) ** 2).sum()))
    return replace(prior, lean=min(max(lean, -0.5), 0.5), noise_slope=min(max(slope, 0.1), 1.0), usual_reward=usual)


@kernel
def _triples(order: Array, chain: Array, time_s: Array, lag_s: float) -> tuple[Array, int]:
    """A sample of three rows of one chain, `lag_s` apart, and about how many such triples there are."""
    stride = max(len(order) // _SAMPLES, 1)
    rows, found = np.empty((2 * _SAMPLES + 1, 3), np.int64), 0
    for middle in range(0, len(order), stride):
        row, complete = order[middle], True
        rows[found, 1] = row
        for side in (-1, 1):
            k = middle + side
            while 0 <= k < len(order) and chain[order[k]] == chain[row]:
                if abs(time_s[order[k]] - time_s[row]) > 0.5 * lag_s + max(0.5 * lag_s - 0.015, 0.0):
                    break
                k += side
            if (
                0 <= k < len(order)
                and chain[order[k]] == chain[row]
                and abs(time_s[order[k]] - time_s[row]) < 1.5 * lag_s
            ):
                rows[found, 1 + side] = order[k]
            else:
                complete = False
        found += complete
    return rows[:found], found * stride


@kernel
def _spreads(rows: Array, time_s: Array, corners: Array, lean: float) -> Array:
    """The squared Student-t scale (ν = 4) of each channel's first and second differences."""
    squares, values = np.empty((2, CHANNELS, len(rows))), np.empty((3, CHANNELS))
    for n in range(len(rows)):
        for k in range(3):
            row = rows[n, k]
            width, height = corners[row, 2] - corners[row, 0], corners[row, 3] - corners[row, 1]
            values[k, 0], values[k, 1] = corners[row, 0] + width / 2, corners[row, 1] + (0.5 + lean) * height
            values[k, 2], values[k, 3] = math.log(height), math.log(width)
        area = 2.5 * math.exp(values[1, 2] + values[1, 3])
        share = (time_s[rows[n, 1]] - time_s[rows[n, 0]]) / (time_s[rows[n, 2]] - time_s[rows[n, 0]])
        for c in range(CHANNELS):
            bend = 2 * ((1 - share) * values[0, c] + share * values[2, c] - values[1, c])
            squares[0, c, n] = (values[2, c] - values[1, c]) ** 2 / (area if c < 2 else 1.0)
            squares[1, c, n] = bend**2 / (area if c < 2 else 1.0)
    spreads = np.empty((2, CHANNELS))
    for kind in range(2):
        for c in range(CHANNELS):
            spread = 1.0
            for _ in range(12):
                total = 0.0
                for n in range(len(rows)):
                    total += 5 * squares[kind, c, n] / (4 * spread + squares[kind, c, n])
                spread = spread * total / len(rows) + 1e-7
            spreads[kind, c] = spread
    return spreads


@step
def _variance_of_change(term: int, lag_s: float, speed_s: float, pose_s: float) -> float:
    if term == 0:
        return lag_s
    if term == 1:
        return 2 * speed_s**2 * (lag_s / speed_s + math.expm1(-lag_s / speed_s))
    return -2 * math.expm1(-lag_s / pose_s) if term == 2 else 2.0


@step
def _fill_basis(basis: Array, lags: Array, speed_s: float, pose_s: float) -> None:
    for k in range(len(lags)):
        for term in range(4):
            once = _variance_of_change(term, lags[k], speed_s, pose_s)
            basis[2 * k, term] = once
            basis[2 * k + 1, term] = 4 * once - _variance_of_change(term, 2 * lags[k], speed_s, pose_s)


@kernel
def _fit_channels(lags: Array, measured: Array, evidence: Array, prior: Array) -> Array:
    """Rows as in `prior`: walk, speed, pose, noise, and the two time constants."""
    fitted, basis = prior.copy(), np.empty((2 * len(lags), 4))
    target, weight, terms, rest = np.empty(len(basis)), np.empty(len(basis)), np.empty(4), np.empty(len(basis))
    for c in range(CHANNELS):
        _fill_basis(basis, lags, prior[4, c], prior[5, c])
        for k in range(len(basis)):
            expected = 0.0
            for term in range(4):
                expected += basis[k, term] * prior[term, c]
            trust = evidence[k // 2] / (evidence[k // 2] + _PRIOR_SAMPLES)
            target[k] = measured[k // 2, k % 2, c] ** trust * expected ** (1 - trust)
            weight[k] = (evidence[k // 2] + 1) / (evidence[k // 2] + 50) / target[k] ** 2
        least_misfit = math.inf
        for speed_s in _SPEED_MEMORIES_S:
            for pose_s in _POSE_MEMORIES_S:
                _fill_basis(basis, lags, speed_s, pose_s)
                for k in range(len(basis)):
                    rest[k] = target[k]
                terms.fill(0.0)
                for turn in range(4 * 40):  # coordinate descent, noise first
                    term, pull, stiffness = 3 - turn % 4, 0.0, 0.0
                    for k in range(len(basis)):
                        pull += weight[k] * basis[k, term] * rest[k]
                        stiffness += weight[k] * basis[k, term] ** 2
                    change = max(pull / stiffness, _LEAST_SHARE_OF_PRIOR * prior[term, c] - terms[term])
                    terms[term] += change
                    for k in range(len(basis)):
                        rest[k] -= change * basis[k, term]
                misfit = 0.0
                for k in range(len(basis)):
                    misfit += weight[k] * rest[k] ** 2
                if misfit < least_misfit:
                    least_misfit, fitted[4, c], fitted[5, c] = misfit, speed_s, pose_s
                    for term in range(4):
                        fitted[term, c] = terms[term]
    return fitted
