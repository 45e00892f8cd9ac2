"""The second half of a sweep's step: deal out the frame's boxes, weak ones too, among the tracks that pass."""

import numpy as np

from passerby.compiled import step
from passerby.link.auto.cut import Cut, Edges, Sightings, carry, gain_between
from passerby.link.auto.evidence import Evidence, look_of, remember
from passerby.link.auto.rejoin import UNREMARKABLE
from passerby.matching import NONE, assign
from passerby.motion import kalman
from passerby.motion.kalman import Record
from passerby.tables import Array

_GATE = 20.0
_RIVAL_MARGIN = 5.0
_GROWTH_GAP_S = 0.5
_KEPT = 1e3
_SLOT = np.dtype([(name, "i8") for name in ("past", "box", "future", "choices")])


@step
def deal(evidence: Evidence, cut: Cut, seen: Sightings, edges: Edges, past_count: int, tick: int) -> None:
    """A slot is a past and whatever follows this frame in its chain, or else a chain that begins here."""
    measured, cues, looks, models, memo, all_rules = evidence
    before, after, pasts, ahead, node = cut.before, cut.after, cut.pasts, cut.spare[0], cut.spare[1]
    model, rules, now, (far_states, far_looks) = models[0], all_rules[0], cut.times_s[tick], cut.far
    first, end = cut.starts[tick], cut.starts[tick + 1]
    rows, columns, gains = edges
    slots = np.empty(past_count + end - first, _SLOT)
    for slot in slots:
        slot.past, slot.box, slot.future, slot.choices = NONE, NONE, NONE, 0
    wanted, count = np.zeros(end - first, np.int64), 0
    for k in range(past_count):
        last = pasts[k].row
        own, future, bar = NONE, after[last], _GATE
        if future != NONE and measured[future].tick == tick:
            own, future = future, after[future]
            if cues[own].final:
                continue
            doubt = _GATE
            for entry in range(seen.first[k], seen.first[k + 1]):
                if seen.box[entry] == own:
                    doubt = seen.surprise[entry]
            bar = min(doubt + _RIVAL_MARGIN, _GATE)
            rows[count], columns[count] = k, own - first
            gains[count] = _KEPT if doubt < UNREMARKABLE and cues[own].confident else 0.0
            count += 1
        elif future == NONE and (
            abs(now - measured[last].time_s) > _GROWTH_GAP_S or (before[last] == NONE and not cues[last].final)
        ):
            continue
        slots[k].past, slots[k].box, slots[k].future = last, own, future
        for entry in range(seen.first[k], seen.first[k + 1]):
            row = seen.box[entry]
            if row != own and seen.surprise[entry] < bar and not cues[row].final and count < len(rows) - len(slots):
                rows[count], columns[count], gains[count] = k, row - first, 0.0
                count += 1
    for row in range(first, end):
        if before[row] == NONE and after[row] != NONE and not cues[row].final:
            k = past_count + row - first
            slots[k].box, slots[k].future = row, after[row]
            rows[count], columns[count], gains[count] = k, row - first, _KEPT if cues[row].confident else 0.0
            count += 1
    for edge in range(count):
        slots[rows[edge]].choices += 1
        wanted[columns[edge]] += 1

    # An unremarkable box that nothing competes with needs no score, and no place in the assignment.
    contested, prepared, unfilled = 0, NONE, 0.0
    for edge in range(count):
        k, column = rows[edge], columns[edge]
        slot, past, row = slots[k], pasts[min(k, past_count)], first + column
        if gains[edge] == _KEPT and slot.choices == 1 and wanted[column] == 1:
            slot.choices = NONE
            continue
        if k != prepared:
            prepared, unfilled, later = k, 0.0, slot.future
            if later != NONE:
                move = kalman.transition(memo, model, measured[later], tick, now)
                carry(ahead, measured[later], cues[later], far_states[later], look_of(far_looks, later), move)
                if slot.past != NONE:
                    unfilled = max(gain_between(past, ahead, model, rules), 0.0)
        node.box, node.cue, node.look = measured[row], cues[row], look_of(looks, row)
        rows[contested], columns[contested] = k, column
        gains[contested] = _gain_with_box(node, past, ahead, slot, model, rules) - unfilled
        contested += 1
    if contested == 0:
        return

    for k in range(len(slots)):
        if slots[k].choices != NONE:
            if slots[k].box != NONE:
                before[slots[k].box] = after[slots[k].box] = NONE
            _connect(before, after, slots[k].past, slots[k].future)
    for edge in assign(rows[:contested], columns[:contested], gains[:contested]):
        _connect(before, after, slots[rows[edge]].past, first + columns[edge])
        _connect(before, after, first + columns[edge], slots[rows[edge]].future)


@step
def _connect(before: Array, after: Array, earlier: int, later: int) -> None:
    if earlier != NONE:
        after[earlier] = later
    if later != NONE:
        before[later] = earlier


@step
def _gain_with_box(node: Record, past: Record, future: Record, slot: Record, model: Record, rules: Record) -> float:
    """What a track gains by the box in `node`, against ending before it and starting after it."""
    gain = np.float64(node.cue.worth)
    kalman.begin(node.state, model, node.box)
    if slot.past != NONE:
        node.scored = False
        gain += gain_between(past, node, model, rules)
        kalman.correct(node.state, past.state, model, node.box)
        if past.look.weight > 0:
            remember(node.look, past.look, node.look, abs(node.box.time_s - past.box.time_s), rules)
    if slot.future != NONE:
        node.scored = False
        gain += gain_between(node, future, model, rules)
    return gain
