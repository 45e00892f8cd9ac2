"""Boxes smoothed along their tracks, and carried through gaps, with the fitted model."""

import numpy as np

from passerby.compiled import kernel, step
from passerby.matching import NONE
from passerby.motion import kalman
from passerby.motion.drift import CHANNELS, Drift, to_channels, units
from passerby.motion.kalman import END, MEASURED, STATE, Record
from passerby.tables import Array


def measure(corners: Array, noise: Array, tick: Array, time_s: Array, lean: float) -> Array:
    """Boxes as the filter reads them. `noise` multiplies the model's noise for each."""
    measured = np.empty(len(corners), MEASURED)
    measured["value"], measured["unit"] = to_channels(corners, lean), units(corners)
    measured["noise"], measured["tick"], measured["time_s"] = noise, tick, time_s
    return measured


@step
def advance(out: Record, state: Record, model: Record, memo: Array, before: Record, box: Record) -> None:
    kalman.predict(out, state, kalman.transition(memo, model, before, box.tick, box.time_s), before.unit)
    kalman.correct(out, out, model, box)


@step
def end_at(
    end: Record,
    spare: Record,
    state: Record,
    model: Record,
    memo: Array,
    box: Record,
    tick: int,
    time_s: float,
    sign: float,
) -> None:
    """A box's state carried to another frame, ready to meet another. The carried state is left in `spare`."""
    kalman.predict(spare, state, kalman.transition(memo, model, box, tick, time_s), box.unit)
    kalman.to_end(end, spare, box.unit, sign)


def run_filter(measured: Array, before: Array, direction: int, models: Array, memo: Array) -> Array:
    """Each row's state given itself and the rows `before` it in its chain, going in `direction` (±1)."""
    states = np.empty(len(measured), STATE)  # NumPy asks for huge pages, which compiled code does not
    _filter(states, measured, before, direction, models, memo)
    return states


@kernel
def _filter(states: Array, measured: Array, before: Array, direction: int, models: Array, memo: Array) -> None:
    for k in range(len(measured)):
        row = k if direction > 0 else len(measured) - 1 - k
        if before[row] == NONE:
            kalman.begin(states[row], models[0], measured[row])
        else:
            advance(states[row], states[before[row]], models[0], memo, measured[before[row]], measured[row])


@kernel
def smooth(
    rows: Array,
    ticks: Array,
    times_s: Array,
    after: Array,
    measured: Array,
    forward: Array,
    backward: Array,
    models: Array,
    memo: Array,
    pose_share: float,
) -> Array:
    """The channels at each of `ticks`, which is the frame of its row or lies in the gap that follows that row."""
    values, model = np.empty((len(rows), CHANNELS)), models[0]
    ends, spare = np.empty(2, END), np.empty(1, STATE)
    for k in range(len(rows)):
        row, later = rows[k], after[rows[k]]
        if later == NONE:
            for c in range(CHANNELS):
                values[k, c] = forward[row].p[c] + pose_share * forward[row].q[c] * (measured[row].unit if c < 2 else 1)
            continue
        end_at(ends[0], spare[0], forward[row], model, memo, measured[row], ticks[k], times_s[ticks[k]], 1.0)
        end_at(ends[1], spare[0], backward[later], model, memo, measured[later], ticks[k], times_s[ticks[k]], -1.0)
        for c in range(CHANNELS):
            values[k, c] = kalman.blend(ends[0], ends[1], model, c, pose_share)
    return values


def doubt_in_gap(drift: Drift, gap_s: Array) -> Array:
    """The standard deviation of x, in units, halfway through a gap whose two ends are known."""
    memory = drift.speed_memory_s[0]

    def change(seconds: Array) -> Array:
        return drift.walk[0] * seconds + 2 * drift.speed[0] * memory**2 * (
            seconds / memory + np.expm1(-seconds / memory)
        )

    return np.sqrt(np.maximum(change(gap_s / 2) - change(gap_s) / 4, 0))
