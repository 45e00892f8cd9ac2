"""The first half of a sweep's step: cut every track at the frame, and match the pasts to the futures again."""

import numpy as np

from passerby.compiled import step
from passerby.link.auto.cut import Cut, Edges, Sightings, gain_between
from passerby.link.auto.evidence import Evidence
from passerby.matching import NONE, assign
from passerby.motion.kalman import Record

UNREMARKABLE = 9.0
"""A box no more surprising than this stays with its track unscored, unless something competes."""
_UNSCORED = 1.0


@step
def rejoin(
    evidence: Evidence, cut: Cut, seen: Sightings, edges: Edges, past_count: int, future_count: int, tick: int
) -> None:
    model, rules = evidence.models[0], evidence.rules[0]
    before, after, pasts, futures, place = cut.before, cut.after, cut.pasts, cut.futures, cut.place
    (rows, columns, gains), (first_seen, seen_box, seen_surprise) = edges, seen

    # Rivals: a past, and another track's future that begins in this frame within its gate.
    best_rival, in_doubt, count = np.zeros(future_count), np.zeros(past_count, np.bool_), 0
    for k in range(past_count):
        past, own = pasts[k], after[pasts[k].row]
        in_doubt[k] = own != NONE and futures[place[own]].box.tick == tick
        for entry in range(first_seen[k], first_seen[k + 1]):
            column = place[seen_box[entry]]
            if seen_box[entry] == own:
                in_doubt[k] = (
                    seen_surprise[entry] > UNREMARKABLE or abs(futures[column].cue.search - past.cue.search) > 1
                )
            elif column != NONE and count < len(rows) - past_count:
                rows[count], columns[count], gains[count] = k, column, gain_between(past, futures[column], model, rules)
                best_rival[column] = max(best_rival[column], gains[count])
                count += gains[count] > 0

    # The standing links, scored only if something might change them.
    standing, lively = count, count > 0
    for k in range(past_count):
        past, own = pasts[k], after[pasts[k].row]
        if own != NONE:
            rows[count], columns[count], gains[count] = k, place[own], _UNSCORED
            if in_doubt[k] or past.scored or best_rival[place[own]] > 0:
                gains[count] = gain_between(past, futures[place[own]], model, rules)
                lively |= gains[count] <= 0
            count += 1
    if not lively:
        return

    # A past that may lose its future looks for another among those that begin in later frames.
    standing_end = count
    for edge in range(standing, standing_end):
        k, column = rows[edge], columns[edge]
        if gains[edge] <= 0 or best_rival[column] > max(gains[edge] - rules.slack, 0.0):
            for other in range(future_count):
                future = futures[other]
                if future.box.tick != tick and other != column and count < len(rows) and _near(pasts[k], future, rules):
                    rows[count], columns[count], gains[count] = k, other, gain_between(pasts[k], future, model, rules)
                    count += gains[count] > 0
    for edge in range(standing, standing_end):
        if gains[edge] == _UNSCORED and futures[columns[edge]].scored:
            gains[edge] = gain_between(pasts[rows[edge]], futures[columns[edge]], model, rules)
        after[pasts[rows[edge]].row] = before[futures[columns[edge]].row] = NONE

    for edge in assign(rows[:count], columns[:count], gains[:count]):
        earlier, later = pasts[rows[edge]].row, futures[columns[edge]].row
        after[earlier], before[later] = later, earlier


@step
def _near(past: Record, future: Record, rules: Record) -> bool:
    distance = 0.0
    for c in range(2):
        distance += (past.state.p[c] - future.state.p[c]) ** 2 / (past.state.pp[c] + future.state.pp[c])
    return distance < rules.gate * past.box.unit * future.box.unit
