"""What a sweep holds at one frame: the tracks' pasts and futures, and a list of possible matches."""

import math
from typing import NamedTuple

import numpy as np

from passerby.compiled import step
from passerby.link.auto.evidence import CUE, LOOK, Side, link_gain, look_gain
from passerby.matching import NONE
from passerby.motion import kalman
from passerby.motion.kalman import END, MEASURED, STATE, Record
from passerby.tables import Array

NODE = np.dtype(
    [("box", MEASURED), ("cue", CUE), ("state", STATE), ("end", END), ("look", LOOK), ("row", "i8"), ("scored", "?")],
    align=True,
)
"""A past or a future, carried to the frame of the cut. Most are never scored, so `end` is made only on demand."""


class Cut(NamedTuple):
    """'Before' and 'after' are as the sweep sees them, so they are swapped when it runs backwards."""

    before: Array
    after: Array
    near: Side
    """Written as the sweep goes: each box's chain up to that box."""
    far: Side
    """Each box's chain from that box on."""
    starts: Array
    """The rows of frame t are starts[t] to starts[t + 1]."""
    times_s: Array
    pasts: Array
    futures: Array
    spare: Array
    place: Array
    """Where each row stands among the futures, or NONE."""
    direction: int


class Edges(NamedTuple):
    """Room for one frame's possible matches."""

    rows: Array
    columns: Array
    gains: Array


class Sightings(NamedTuple):
    """The frame's boxes that lie within each past's gate: those of past k are entries first[k] to first[k + 1]."""

    first: Array
    box: Array
    surprise: Array


def make_cut(before: Array, after: Array, near: Side, far: Side, starts: Array, times_s: Array, direction: int) -> Cut:
    pasts, futures = np.empty(len(after) + 1, NODE), np.empty(len(after), NODE)
    spare, place = np.zeros(2, NODE), np.full(len(after), NONE)
    return Cut(before, after, near, far, starts, times_s, pasts, futures, spare, place, direction)


@step
def carry(node: Record, box: Record, cue: Record, state: Record, look: Record, move: Record) -> None:
    kalman.predict(node.state, state, move, box.unit)
    node.box, node.cue, node.look, node.scored = box, cue, look, False


@step
def gain_between(past: Record, future: Record, model: Record, rules: Record) -> float:
    if not past.scored:
        kalman.to_end(past.end, past.state, past.box.unit, 1.0)
    if not future.scored:
        kalman.to_end(future.end, future.state, future.box.unit, -1.0)
    past.scored = future.scored = True
    gap_s = abs(future.box.time_s - past.box.time_s)
    gain = link_gain(past.end, future.end, past.cue, future.cue, gap_s, model, rules)
    return gain + look_gain(past.look, future.look, gap_s, rules)


@step
def reach(state: Record, unit: float, model: Record, gate: float) -> float:
    """How far to either side, in pixels, a box can lie from a carried state and still be in its gate."""
    return unit * math.sqrt(gate * (state.pp[0] + model.pose[0] + 4 * model.noise[0]))
