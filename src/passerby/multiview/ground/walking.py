"""How people move on the ground: a Kalman filter whose velocity fades toward rest.

A state is (5, 4): the covariance of x, y and their speeds, and below it their mean.
"""

import math

import numpy as np

from passerby.compiled import kernel, step
from passerby.matching import NONE
from passerby.multiview.settings import GroundSettings
from passerby.tables import Array

_UNKNOWN_M2 = 1e4
_OUTLIER = 6.0
Walk = tuple[float, float, float]


def walk_of(settings: GroundSettings) -> Walk:
    return settings.speed_m_per_s**2, settings.speed_memory_s, settings.rest_share


@step
def _begin(state: Array, speed_variance: float) -> None:
    state.fill(0.0)
    state[0, 0] = state[1, 1] = _UNKNOWN_M2
    state[2, 2] = state[3, 3] = speed_variance


@kernel
def predict(old: Array, seconds: float, walk: Walk, new: Array) -> None:
    speed_variance, memory_s, rest_share = walk
    # Whoever stands is likelier to keep standing than a walker is to keep their course.
    pace = old[4, 2] ** 2 + old[4, 3] ** 2 + old[2, 2] + old[3, 3]
    speed_variance *= rest_share + (1 - rest_share) * min(pace, 1.0)
    kept = math.exp(-seconds / memory_s)
    reach = memory_s * (1 - kept)
    for i in range(2):
        new[4, i], new[4, i + 2] = old[4, i] + reach * old[4, i + 2], kept * old[4, i + 2]
        for j in range(2):
            speeds = old[i + 2, j + 2]
            new[i, j] = old[i, j] + reach * (old[i, j + 2] + old[i + 2, j] + reach * speeds)
            new[i, j + 2] = new[j + 2, i] = kept * (old[i, j + 2] + reach * speeds)
            new[i + 2, j + 2] = kept * kept * speeds
        new[i, i] += speed_variance * memory_s**2 * (2 * seconds / memory_s - 3 + 4 * kept - kept * kept)
        new[i, i + 2] = new[i + 2, i] = new[i, i + 2] + speed_variance * reach * (1 - kept)
        new[i + 2, i + 2] += speed_variance * (1 - kept * kept)


@kernel
def correct(old: Array, place: Array, spread: Array, new: Array) -> None:
    """A place far from the prediction is given less weight."""
    dx, dy = place[0] - old[4, 0], place[1] - old[4, 1]
    xx, xy, yy = old[0, 0] + spread[0], old[0, 1] + spread[1], old[1, 1] + spread[2]
    excess = max((yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy) / _OUTLIER - 1, 0.0)
    xx, xy, yy = xx + excess * spread[0], xy + excess * spread[1], yy + excess * spread[2]
    scale = 1 / (xx * yy - xy * xy)
    for i in range(4):
        gain_x, gain_y = (old[i, 0] * yy - old[i, 1] * xy) * scale, (old[i, 1] * xx - old[i, 0] * xy) * scale
        new[4, i] = old[4, i] + gain_x * dx + gain_y * dy
        for j in range(i + 1):
            new[i, j] = new[j, i] = old[i, j] - gain_x * old[0, j] - gain_y * old[1, j]


@kernel
def advance(states: Array, row: int, earlier: int, time_s: Array, walk: Walk, guess: Array) -> None:
    """Put into `guess` what the chain up to `earlier` expects at `row`. Time may run either way."""
    if earlier == NONE:
        _begin(guess, walk[0])
    else:
        predict(states[earlier], abs(time_s[row] - time_s[earlier]), walk, guess)


@kernel
def expectations(
    order: Array, before: Array, time_s: Array, mean: Array, spread: Array, walk: Walk
) -> tuple[Array, Array]:
    """For each row, the place that the rows before it in its chain lead one to expect, and its covariance."""
    states, guess = np.empty((len(order), 5, 4)), np.empty((5, 4))
    places, spreads = np.empty((len(order), 2)), np.empty((len(order), 3))
    for row in order:
        advance(states, row, before[row], time_s, walk, guess)
        places[row, 0], places[row, 1] = guess[4, 0], guess[4, 1]
        spreads[row, 0], spreads[row, 1], spreads[row, 2] = guess[0, 0], guess[0, 1], guess[1, 1]
        correct(guess, mean[row], spread[row], states[row])
    return places, spreads
