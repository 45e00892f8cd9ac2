"""Linking the ends of tracklets by assignment, across gaps up to a given length."""

import numpy as np

from passerby.compiled import kernel
from passerby.link.auto.evidence import Evidence, Side, link_gain, look_gain, look_of, remember_along
from passerby.link.chains import reverse
from passerby.matching import NONE, assign
from passerby.motion import kalman
from passerby.motion.kalman import END, STATE
from passerby.motion.smoothing import end_at, run_filter
from passerby.parallel import both
from passerby.tables import Array


def read_sides(evidence: Evidence, after: Array) -> tuple[Side, Side]:
    """The chains read forwards, and backwards."""

    def read(before: Array, direction: int) -> Side:
        return Side(
            run_filter(evidence.measured, before, direction, evidence.models, evidence.memo.copy()),
            remember_along(evidence.looks, evidence.measured, before, direction, evidence.rules),
        )

    return both(lambda: read(reverse(after), 1), lambda: read(after, -1), len(after))


def link_level(evidence: Evidence, after: Array, max_gap_s: float) -> Array:
    before, cues = reverse(after), evidence.cues
    in_play = cues["confident"] | (before != NONE) | (after != NONE)
    tails = np.flatnonzero(in_play & (after == NONE))
    heads = np.flatnonzero(in_play & (before == NONE) & ~cues["final"])
    if not len(heads):
        return after
    sides = read_sides(evidence, after)
    tail, head, gain = candidate_links(evidence, *sides, tails, heads, max_gap_s)
    chosen = assign(tail, head, gain)
    after = after.copy()
    after[tails[tail[chosen]]] = heads[head[chosen]]
    return after


@kernel
def candidate_links(
    evidence: Evidence, forward: Side, backward: Side, tails: Array, heads: Array, max_gap_s: float
) -> tuple[Array, Array, Array]:
    measured, cues, _, models, memo, all_rules = evidence
    model, rules = models[0], all_rules[0]
    ends, spare = np.empty(len(heads) + 1, END), np.empty(1, STATE)
    places = np.empty((len(heads), 3))
    for h in range(len(heads)):
        box = measured[heads[h]]
        kalman.to_end(ends[h], backward.states[heads[h]], box.unit, -1.0)
        places[h, 0], places[h, 1], places[h, 2] = box.time_s, box.value[0], box.value[1]
    found_tails, found_heads, gains = [0][:0], [0][:0], [0.0][:0]
    first = 0
    for t in range(len(tails)):
        row = tails[t]
        box, state = measured[row], forward.states[row]
        while first < len(heads) and places[first, 0] <= box.time_s:
            first += 1
        carried_to, x, y, reach_x, reach_y = -np.inf, 0.0, 0.0, 0.0, 0.0
        for h in range(first, len(heads)):
            later, gap_s = heads[h], places[h, 0] - box.time_s
            if places[h, 0] != carried_to:
                if gap_s > max_gap_s and cues[later].search > cues[row].search + 1:
                    break
                carried_to = places[h, 0]
                end_at(ends[-1], spare[0], state, model, memo, box, measured[later].tick, carried_to, 1.0)
                x, y = spare[0].p[0], spare[0].p[1]
                reach_x = box.unit**2 * (rules.gate * spare[0].pp[0] + 0.1)
                reach_y = box.unit**2 * (rules.gate * spare[0].pp[1] + 0.1)
            if (places[h, 1] - x) ** 2 > reach_x or (places[h, 2] - y) ** 2 > reach_y:
                continue
            gain = link_gain(ends[-1], ends[h], cues[row], cues[later], gap_s, model, rules)
            gain += look_gain(look_of(forward.looks, row), look_of(backward.looks, later), gap_s, rules)
            if gain > 0:
                found_tails.append(t)
                found_heads.append(h)
                gains.append(gain)
    return np.array(found_tails), np.array(found_heads), np.array(gains)
