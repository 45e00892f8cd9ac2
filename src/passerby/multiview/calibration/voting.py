"""A rough guess of how two views fit: all boxes that could be simultaneous vote on clock, turn and shift."""

import math
from typing import NamedTuple

import numpy as np

from passerby.compiled import kernel
from passerby.tables import Array

_YAWS, _CELLS = 36, 48


class Walkers(NamedTuple):
    """Boxes on one view's own ground."""

    place: Array
    """Complex: x + iy, in metres."""
    velocity: Array
    weight: Array


class Guess(NamedTuple):
    """Turn the second view's ground by `yaw` and then shift it; its clock is ahead by `offset_s`."""

    offset_s: float
    yaw: float
    shift: Array


def vote(one: Walkers, other: Walkers, pairs: tuple[Array, Array, Array], offsets_s: Array, count: int) -> list[Guess]:
    """The best guesses. `pairs` has rows of `one`, rows of `other`, and the offset at which the two coincide."""
    centres = [complex(np.median(side.place.real), np.median(side.place.imag)) for side in (one, other)]
    a, b = one.place - centres[0], other.place - centres[1]
    cell_m = max(1.0, 2 * sum(np.percentile(np.abs(side), 80) for side in (a, b)) / _CELLS)
    turns = np.exp(2j * np.pi * np.arange(_YAWS) / _YAWS)
    i, j, when = pairs
    places = a[i] / cell_m, b[j] / cell_m, one.velocity[i], other.velocity[j]
    height, cell = _peaks(*places, one.weight[i] * other.weight[j], when, turns, len(offsets_s))
    guesses = []
    for _ in range(count):
        yaw, offset = np.unravel_index(np.argmax(height), height.shape)
        shift = (complex(*divmod(cell[yaw, offset], _CELLS)) + (1 + 1j) * (1 - _CELLS / 2)) * cell_m
        shift += centres[0] - turns[yaw] * centres[1]
        guesses.append(Guess(offsets_s[offset], float(np.angle(turns[yaw])), np.array([shift.real, shift.imag])))
        height[np.arange(yaw - 2, yaw + 3) % _YAWS, max(offset - 3, 0) : offset + 4] = -np.inf
    return guesses


@kernel
def _peaks(
    a: Array, b: Array, a_speed: Array, b_speed: Array, weight: Array, when: Array, turns: Array, offsets: int
) -> tuple[Array, Array]:
    """For each turn and offset, the block of 2×2 cells whose votes stand out most from those at all offsets."""
    height, cell = np.zeros((len(turns), offsets)), np.zeros((len(turns), offsets), np.int64)
    votes, usual = np.empty((offsets, _CELLS * _CELLS), np.float32), np.empty(_CELLS * _CELLS, np.float32)
    scale, blocks = np.empty(_CELLS * _CELLS, np.float32), _CELLS * (_CELLS - 1) - 1
    for yaw in range(len(turns)):
        votes.fill(0.0)
        usual.fill(0.0)
        for n in range(len(a)):
            shift, slip = a[n] - turns[yaw] * b[n], a_speed[n] - turns[yaw] * b_speed[n]
            x, y = shift.real + _CELLS / 2, shift.imag + _CELLS / 2
            if 0 <= x < _CELLS and 0 <= y < _CELLS:
                votes[when[n], int(x) * _CELLS + int(y)] += weight[n] / (1 + slip.real**2 + slip.imag**2) ** 2
        for k in range(offsets):
            row = votes[k]
            for c in range(blocks):
                row[c] += row[c + 1] + row[c + _CELLS] + row[c + _CELLS + 1]
                usual[c] += row[c] / offsets
        for c in range(blocks):
            scale[c] = 1 / math.sqrt(usual[c] + 1)
        for k in range(offsets):
            for c in range(blocks):
                if (votes[k, c] - usual[c]) * scale[c] > height[yaw, k]:
                    height[yaw, k], cell[yaw, k] = (votes[k, c] - usual[c]) * scale[c], c
    return height, cell
