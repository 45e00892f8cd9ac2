"""Linking spots in time. At each tick every chain is cut, and the pasts are matched to the futures again."""

import math

import numpy as np

from passerby.compiled import kernel
from passerby.link.chains import reverse
from passerby.matching import NONE, assign
from passerby.multiview.ground.spots import Spots
from passerby.multiview.ground.walking import Walk, advance, correct, predict, walk_of
from passerby.multiview.places import LONERS_PER_M2
from passerby.multiview.settings import GroundSettings
from passerby.tables import Array

_TAIL = 6.0
_LOOK_MEMORY_S, _EVEN_LIKENESS = 3.0, 0.3
_FASTEST_M_PER_S = 4.0


def link_spots(spots: Spots, looks: Array, tick_s: float, max_gap_s: float, settings: GroundSettings) -> Array:
    """The next spot of each. `looks` (n, length + 1) has sums of unit vectors, and last their weight."""
    after = np.full(len(spots), NONE)
    walk = walk_of(settings)
    costs = 2 * settings.birth_cost, settings.gap_cost, settings.track_weight, settings.look_weight
    notes = np.column_stack([spots.worth, looks])
    tables = spots.time_s, spots.places.mean, spots.places.covariance, spots.tracks, notes
    time_s, mean, spread, tracks, notes = (np.ascontiguousarray(table[::-1]) for table in tables)
    backwards = -time_s, mean, spread, tracks, notes
    for gap_s in (0.0, min(1.0, max_gap_s), max_gap_s):
        reach = tick_s, gap_s + 1.5 * tick_s
        after = _sweep(after, reverse(after), *tables, walk, costs, reach)
        after = _mirrored(_sweep(_mirrored(after), reverse(_mirrored(after)), *backwards, walk, costs, reach))
    return after


def _mirrored(after: Array) -> Array:
    """The same chains, for the rows in the opposite order."""
    before = reverse(after)[::-1]
    return np.where(before == NONE, NONE, len(after) - 1 - before)


@kernel
def _take_in(
    memory: tuple[Array, Array, Array], row: int, earlier: int, tables: tuple[Array, ...], walk: Walk, guess: Array
) -> None:
    """What a chain knows at `row`: its state, each view's latest identity, its worth, and its recent looks."""
    (states, known, notes), (time_s, mean, spread, tracks, own) = memory, tables
    advance(states, row, earlier, time_s, walk, guess)
    correct(guess, mean[row], spread[row], states[row])
    kept = 0.0 if earlier == NONE else math.exp(-abs(time_s[row] - time_s[earlier]) / _LOOK_MEMORY_S * 0.5)
    for view in range(tracks.shape[1]):
        known[row, view] = tracks[row, view] if tracks[row, view] or kept < 0.5 else known[earlier, view]
    for k in range(own.shape[1]):
        notes[row, k] = own[row, k] + (0.0 if earlier == NONE else notes[earlier, k] * (kept if k else 1.0))


@kernel
def _motion_evidence(guess: Array, future: Array, speed_variance: float, work: Array) -> float:
    """log p(future | past) / p(future). The future's filter ran backwards, so its speeds have the other sign."""
    surprise, volume = 0.0, 1.0
    for i in range(4):
        for j in range(i + 1):
            value = guess[i, j] + future[i, j] * (1 if (i < 2) == (j < 2) else -1)
            for k in range(j):
                value -= work[i, k] * work[j, k]
            work[i, j] = math.sqrt(value) if i == j else value / work[j, j]
        value = guess[4, i] - future[4, i] * (1 if i < 2 else -1)
        for k in range(i):
            value -= work[i, k] * work[4, k]
        work[4, i] = value / work[i, i]
        surprise, volume = surprise + work[4, i] ** 2, volume * work[i, i]
    usual = speed_variance + (future[2, 2] + future[3, 3]) / 2
    rarity = min((future[4, 2] ** 2 + future[4, 3] ** 2) / (2 * usual), 2.0)
    return (
        rarity
        + math.log(usual / (2 * math.pi * LONERS_PER_M2 * volume))
        - (_TAIL / 2 + 2) * math.log1p(surprise / _TAIL)
    )


@kernel
def _other_evidence(
    past: tuple[Array, Array, Array], p: int, future: tuple[Array, Array, Array], f: int, costs: tuple[float, ...]
) -> float:
    life, _, track_weight, look_weight = costs
    one, other, votes = past[2][p], future[2][f], 0.0
    for view in range(past[1].shape[1]):
        if past[1][p, view] and future[1][f, view]:
            votes += 1.0 if past[1][p, view] == future[1][f, view] else -0.5
    # A chain that is worth less than a birth and a death would be dropped, so linking it saves less.
    weaker = min(one[0], other[0], 0.0)
    gain = max(min(one[0], life) + min(other[0], life) - life, weaker) + track_weight * votes / math.sqrt(
        max(abs(votes), 1)
    )
    product = length = their_length = 0.0
    for k in range(1, len(one) - 1):
        product, length, their_length = product + one[k] * other[k], length + one[k] ** 2, their_length + other[k] ** 2
    trust = math.sqrt(one[-1] / (one[-1] + 1) * other[-1] / (other[-1] + 1))
    return gain + look_weight * trust * (product / math.sqrt(length * their_length + 1e-12) - _EVEN_LIKENESS)


@kernel
def _sweep(
    after: Array,
    before: Array,
    time_s: Array,
    mean: Array,
    spread: Array,
    tracks: Array,
    notes: Array,
    walk: Walk,
    costs: tuple[float, ...],
    reach: tuple[float, float],
) -> Array:
    count, (tick_s, longest_s), tables = len(after), reach, (time_s, mean, spread, tracks, notes)
    past = np.empty((count, 5, 4)), np.empty_like(tracks), np.empty_like(notes)
    future = np.empty((count, 5, 4)), np.empty_like(tracks), np.empty_like(notes)
    guess, work = np.empty((5, 4)), np.empty((5, 4))
    for row in range(count - 1, -1, -1):
        _take_in(future, row, after[row], tables, walk, guess)
    ends, starts = np.empty(count, np.int64), np.empty(count, np.int64)
    oldest = cut = 0
    while cut < count:
        now_s = time_s[cut]
        while cut < count and time_s[cut] == now_s:
            _take_in(past, cut, before[cut], tables, walk, guess)
            cut += 1
        while time_s[oldest] < now_s - longest_s:
            oldest += 1
        end_count = start_count = 0
        for row in range(oldest, cut):
            if after[row] == NONE or after[row] >= cut:
                if after[row] != NONE:
                    before[after[row]] = NONE
                ends[end_count], after[row] = row, NONE
                end_count += 1
        for row in range(cut, count):
            if time_s[row] > now_s + longest_s:
                break
            if before[row] == NONE:
                starts[start_count] = row
                start_count += 1
        rows, columns = np.empty(end_count * start_count, np.int64), np.empty(end_count * start_count, np.int64)
        gains, found = np.empty(end_count * start_count), 0
        for i in range(end_count):
            p = ends[i]
            for j in range(start_count):
                f = starts[j]
                gap_s = time_s[f] - time_s[p]
                if gap_s > longest_s:
                    break
                doubt = spread[p, 0] + spread[p, 2] + spread[f, 0] + spread[f, 2]
                if (mean[p, 0] - mean[f, 0]) ** 2 + (mean[p, 1] - mean[f, 1]) ** 2 < (
                    _FASTEST_M_PER_S * gap_s + 1
                ) ** 2 + 16 * doubt:
                    predict(past[0][p], gap_s, walk, guess)
                    gain = _motion_evidence(guess, future[0][f], walk[0], work) + _other_evidence(
                        past, p, future, f, costs
                    )
                    rows[found], columns[found], gains[found] = i, j, gain - costs[1] * math.log(gap_s / tick_s)
                    found += 1
        for edge in assign(rows[:found], columns[:found], gains[:found]):
            after[ends[rows[edge]]], before[starts[columns[edge]]] = starts[columns[edge]], ends[rows[edge]]
    return after
