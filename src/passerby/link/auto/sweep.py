"""Revisiting every link once both the past and the future are known.

At each frame in turn all tracks are cut, their pasts and futures are matched again, and the frame's boxes are dealt
out again. A tracklet that mixes two people comes apart at the frame where it changes over.
"""

from collections.abc import Sequence

import numpy as np

from passerby.compiled import kernel, step
from passerby.link.auto.cut import Cut, Edges, Sightings, carry, make_cut, reach
from passerby.link.auto.deal import deal
from passerby.link.auto.evidence import Evidence, Side, look_of, remember, surprise
from passerby.link.auto.levels import read_sides
from passerby.link.auto.rejoin import rejoin
from passerby.link.chains import reverse
from passerby.matching import NONE
from passerby.motion import kalman
from passerby.parallel import WORTH_A_THREAD, both
from passerby.tables import Array, copy_records

_MATCHES_PER_BOX = 200


def sweep(evidence: Evidence, after: Array, times_s: Array, forwards: bool) -> Array:
    """The links after one sweep.

    A long batch is swept in two halves at once. The links between them are then left open, for a level to make again.
    """
    final, ticks = evidence.cues["final"], evidence.measured["tick"]
    free = np.flatnonzero(~final)
    if not len(free):
        return after
    starts = np.searchsorted(ticks, np.arange(len(times_s) + 1))
    order = np.arange(ticks[free[0]], len(times_s))
    order = order[starts[order + 1] > starts[order]]
    sides, middle = read_sides(evidence, after), ticks[free[len(free) // 2]]
    if len(free) < WORTH_A_THREAD or middle == order[0] or final[starts[middle] :].any():
        return _sweep_frames(evidence, after, sides, starts, times_s, order, forwards)
    own_evidence = evidence._replace(memo=evidence.memo.copy())
    own_sides = [
        Side(*map(copy_records, side)) if written else side
        for side, written in zip(sides, (forwards, not forwards), strict=True)
    ]
    early, late = both(
        lambda: _sweep_frames(evidence, after, sides, starts, times_s, order[order < middle], forwards),
        lambda: _sweep_frames(own_evidence, after, own_sides, starts, times_s, order[order >= middle], forwards),
        len(free),
    )
    late[: starts[middle]] = np.where(early < starts[middle], early, NONE)[: starts[middle]]
    return late


def _sweep_frames(
    evidence: Evidence, after: Array, sides: Sequence[Side], starts: Array, times_s: Array, order: Array, forwards: bool
) -> Array:
    room = _MATCHES_PER_BOX * int(np.diff(starts).max()) + 2 * len(after)
    edges = Edges(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
    seen = Sightings(np.empty(len(after) + 1, np.int64), np.empty(room, np.int64), np.empty(room))
    before, after, (forward, backward) = reverse(after), after.copy(), sides
    if forwards:
        _sweep(evidence, make_cut(before, after, forward, backward, starts, times_s, 1), seen, edges, order)
    else:
        _sweep(
            evidence, make_cut(after, before, backward, forward, starts, times_s, -1), seen, edges, order[::-1].copy()
        )
    return after


@kernel
def _sweep(evidence: Evidence, cut: Cut, seen: Sightings, edges: Edges, order: Array) -> None:
    measured, cues, rules = evidence.measured, evidence.cues, evidence.rules[0]
    before, after, pasts, futures, place, sign = cut.before, cut.after, cut.pasts, cut.futures, cut.place, cut.direction
    zero = len(order) * 0  # a literal 0 would have each step compiled twice
    passed = unlisted = 0 if sign > 0 else len(measured) - 1
    past_count = future_count = zero
    for tick in order:
        now = cut.times_s[tick]

        # The pasts: every chain's last box before this frame, while it can still be continued.
        while sign * measured[passed].tick < sign * tick:
            if not (cues[passed].closed if sign > 0 else cues[passed].final):
                pasts[past_count].row = passed
                past_count += 1
            passed += sign
        kept = zero
        for k in range(past_count):
            row = pasts[k].row
            if after[row] != NONE:
                stays = sign * measured[after[row]].tick >= sign * tick
            else:
                stays = (cues[row].confident or before[row] != NONE) and abs(
                    now - measured[row].time_s
                ) <= rules.max_gap_s
            if stays:
                pasts[kept].row = row
                kept += 1
        past_count = kept

        # The futures: every chain's first box from this frame on.
        kept = zero
        for k in range(future_count):
            row = futures[k].row
            place[row] = NONE
            if sign * measured[row].tick >= sign * tick and before[row] == NONE:
                kept = _list_future(futures, place, kept, row)
        future_count = kept
        for k in range(past_count):
            if after[pasts[k].row] != NONE:
                future_count = _list_future(futures, place, future_count, after[pasts[k].row])
        while 0 <= unlisted < len(measured) and sign * (measured[unlisted].time_s - now) <= rules.max_gap_s:
            row, unlisted = unlisted, unlisted + sign
            begins = before[row] == NONE and (cues[row].confident or after[row] != NONE)
            if (
                begins
                and sign * measured[row].tick >= sign * tick
                and not (cues[row].final if sign > 0 else cues[row].closed)
            ):
                future_count = _list_future(futures, place, future_count, row)

        _carry_all(evidence, cut.near, pasts, past_count, tick, now)
        _carry_all(evidence, cut.far, futures, future_count, tick, now)
        _sight(evidence, cut, seen, past_count, tick)
        rejoin(evidence, cut, seen, edges, past_count, future_count, tick)
        deal(evidence, cut, seen, edges, past_count, tick)
        _take_in(evidence, cut, past_count, tick)


@step
def _list_future(futures: Array, place: Array, count: int, row: int) -> int:
    if place[row] != NONE:
        return count
    futures[count].row, place[row] = row, count
    return count + 1


@step
def _carry_all(evidence: Evidence, side: Side, nodes: Array, count: int, tick: int, time_s: float) -> None:
    measured, cues, _, models, memo, _ = evidence
    states, looks = side
    for k in range(count):
        row = nodes[k].row
        move = kalman.transition(memo, models[0], measured[row], tick, time_s)
        carry(nodes[k], measured[row], cues[row], states[row], look_of(looks, row), move)


@step
def _sight(evidence: Evidence, cut: Cut, seen: Sightings, past_count: int, tick: int) -> None:
    """List the frame's boxes in each past's gate. The boxes are in order from left to right."""
    measured, cues, model, gate = evidence.measured, evidence.cues, evidence.models[0], evidence.rules[0].gate
    first, end = cut.starts[tick], cut.starts[tick + 1]
    widest, count = 0.0, 0
    for row in range(first, end):
        widest = max(widest, cues[row].width)
    for k in range(past_count):
        node = cut.pasts[k]
        x, radius = node.state.p[0], reach(node.state, node.box.unit, model, gate)
        row, high = first, end
        while row < high:
            middle = (row + high) // 2
            if cues[middle].left < x - radius - widest / 2:
                row = middle + 1
            else:
                high = middle
        seen.first[k] = count
        while row < end and cues[row].left < x + radius and count < len(seen.box):
            seen.box[count], seen.surprise[count] = row, surprise(node.state, measured[row], model)
            count += seen.surprise[count] < gate
            row += 1
    seen.first[past_count] = count


@step
def _take_in(evidence: Evidence, cut: Cut, past_count: int, tick: int) -> None:
    """Bring the near side up to date with the frame's boxes as they are now linked."""
    measured, looks, model, near = evidence.measured, evidence.looks, evidence.models[0], cut.near
    for row in range(cut.starts[tick], cut.starts[tick + 1]):
        if cut.before[row] == NONE:
            kalman.begin(near.states[row], model, measured[row])
            if len(looks) > 1:
                near.looks[row] = looks[row]
    for k in range(past_count):
        node = cut.pasts[k]
        row = cut.after[node.row]
        if row != NONE and measured[row].tick == tick:
            kalman.correct(near.states[row], node.state, model, measured[row])
            if len(looks) > 1:
                elapsed_s = abs(measured[row].time_s - node.box.time_s)
                remember(near.looks[row], near.looks[node.row], looks[row], elapsed_s, evidence.rules[0])
