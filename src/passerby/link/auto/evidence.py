"""The gain of a link: how much likelier it makes the boxes than ending one track and starting another.

gain = motion + appearance − cost of the gap + the death and the birth that are saved
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.appearance.metric import DIMENSIONS
from passerby.compiled import kernel, step
from passerby.link.batch import AWAY_S
from passerby.matching import NONE
from passerby.motion import kalman
from passerby.motion.drift import CHANNELS
from passerby.motion.kalman import Record
from passerby.tables import Array

IMPOSSIBLE = -1e3
GAP_TABLE_LENGTH = 1024
TRUST_STEPS_PER_S, TRUST_TABLE_LENGTH = 4, 64

CUE = np.dtype(
    [
        *((name, "f4") for name in ("left", "width", "birth", "death", "room", "worth", "vanishing", "sureness")),
        *((name, "i4") for name in ("search", "group")),
        *((name, "?") for name in ("confident", "final", "closed", "at_edge")),
    ],
    align=True,
)
"""What is known of a box besides its measurement. `worth` is what it adds to a track, beyond its two links;
a `final` box keeps its past, and a `closed` one its future too."""
LOOK = np.dtype([("sum", "f4", DIMENSIONS), ("weight", "f4"), ("length", "f4")])
"""A weighted sum of unit look vectors, in which older ones fade."""
RULES = np.dtype(
    [
        *(
            (name, "f8")
            for name in (
                "max_gap_s",
                "bonus",
                "turn_chance",
                "score_weight",
                "score_memory_s",
                "velocity_weight",
                "gate",
                "slack",
            )
        ),
        *((name, "f8") for name in ("look_cap", "look_memory_s", "look_half_trust")),
        ("gap_cost", "f8", GAP_TABLE_LENGTH),
        ("look_slope", "f8", TRUST_TABLE_LENGTH),
        ("look_even", "f8", TRUST_TABLE_LENGTH),
        ("reentry", "?"),
    ],
    align=True,
)


class Evidence(NamedTuple):
    measured: Array
    cues: Array
    looks: Array
    """Each box's own look. Without pictures this, like every array of looks, is one blank that stands for all."""
    models: Array
    memo: Array
    rules: Array


class Side(NamedTuple):
    """What each box's chain says, up to and including that box, read in one direction of time."""

    states: Array
    looks: Array


@step
def look_of(looks: Array, row: int) -> Record:
    return looks[min(row, len(looks) - 1)]


@step
def remember(out: Record, old: Record, new: Record, elapsed_s: float, rules: Record) -> None:
    kept, length = np.float32(math.exp(-elapsed_s / rules.look_memory_s)), np.float32(0)
    for k in range(DIMENSIONS):
        out.sum[k] = kept * old.sum[k] + new.sum[k]
        length += out.sum[k] * out.sum[k]
    out.weight, out.length = kept * old.weight + new.weight, math.sqrt(length)


@kernel
def remember_along(looks: Array, measured: Array, before: Array, direction: int, rules: Array) -> Array:
    memories = looks.copy()
    for k in range(len(looks) if len(looks) > 1 else 0):
        row = k if direction > 0 else len(looks) - 1 - k
        if before[row] != NONE:
            elapsed_s = abs(measured[row].time_s - measured[before[row]].time_s)
            remember(memories[row], memories[before[row]], looks[row], elapsed_s, rules[0])
    return memories


@step
def look_gain(one: Record, other: Record, gap_s: float, rules: Record) -> float:
    if one.length < 1e-6 or other.length < 1e-6:
        return 0.0
    dot = np.float32(0)
    for k in range(DIMENSIONS):
        dot += one.sum[k] * other.sum[k]
    at = min(int(gap_s * TRUST_STEPS_PER_S), TRUST_TABLE_LENGTH - 1)
    ratio = rules.look_slope[at] * (dot / (one.length * other.length) - rules.look_even[at])
    trust = one.weight / (one.weight + rules.look_half_trust) * other.weight / (other.weight + rules.look_half_trust)
    return trust * min(max(ratio, -rules.look_cap), rules.look_cap)


@step
def link_gain(
    past: Record, future: Record, past_cue: Record, future_cue: Record, gap_s: float, model: Record, rules: Record
) -> float:
    """The gain without appearance. The two ends are at one moment, and may run either way in time."""
    if past_cue.group != future_cue.group or gap_s > rules.max_gap_s:
        return IMPOSSIBLE
    missed = abs(future_cue.search - past_cue.search) - 1
    if not rules.reentry and missed > 0 and gap_s > AWAY_S and past_cue.at_edge and future_cue.at_edge:
        return IMPOSSIBLE
    velocity, distance, volume = kalman.meet(past, future, model)
    # People sometimes turn on the spot, and boxes sometimes jump, so neither can count against a link without bound.
    turning = math.log(math.exp(min(rules.velocity_weight * velocity, 50.0)) + rules.turn_chance + 1e-30)
    motion = turning - 0.5 * volume - 0.5 * (model.tail + CHANNELS) * math.log(1 + distance / model.tail)
    saved = (
        past_cue.death + future_cue.birth if past_cue.search < future_cue.search else past_cue.birth + future_cue.death
    )
    gap = rules.gap_cost[min(missed, GAP_TABLE_LENGTH - 1)] + (missed > 0) * (past_cue.vanishing + future_cue.vanishing)
    # Whoever is in front keeps a high score, and whoever is behind a low one.
    motion += (
        rules.score_weight * (0.3 - abs(past_cue.sureness - future_cue.sureness)) / (1 + gap_s / rules.score_memory_s)
    )
    return motion + rules.bonus + past_cue.room + future_cue.room - gap + saved


@step
def surprise(state: Record, box: Record, model: Record) -> float:
    """The squared Mahalanobis distance of a box from a state that was carried to its frame."""
    total = np.float32(0)
    for c in range(CHANNELS):
        miss = (box.value[c] - state.p[c]) / (box.unit if c < 2 else np.float32(1)) - state.q[c]
        total += miss * miss / (state.pp[c] + state.pq[c] + state.pq[c] + state.qq[c] + model.noise[c] * box.noise)
    return float(total)
