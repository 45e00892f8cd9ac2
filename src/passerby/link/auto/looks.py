"""Appearance as evidence: how to compare this video's looks, and how far the likeness can be trusted at each gap."""

from dataclasses import replace

import numpy as np

from passerby.appearance.metric import LookMetric
from passerby.appearance.occupancy import hidden_cells
from passerby.link.auto.evidence import LOOK, Evidence, remember_along
from passerby.link.batch import Batch
from passerby.link.chains import Chains, reverse
from passerby.link.learned import TRUST_GAPS_S, Learned
from passerby.tables import Array

_LEAST_SAMPLES = 20
_PRIOR_PAIRS = 20
_PRIOR_SAME = (0.75, 0.65, 0.55, 0.45)
_PRIOR_VARIANCE = 0.08
_MOST_PAIRS = 1000


def clarity(batch: Batch) -> Array:
    """How much each look taken can be trusted, from 0 to 1: little where the person is hidden or the box is weak."""
    rows = batch.with_looks
    hidden = hidden_cells(batch.tick, batch.corners, np.flatnonzero(batch.reward > 0), rows, batch.size)
    return (1 - hidden.mean(axis=(1, 2))) ** 3 / (1 + np.exp(-np.maximum(batch.reward[rows], -30)))


def learn_metric(batch: Batch, chains: Chains, weight: Array, whiten: bool) -> LookMetric | None:
    person = chains.of_row[batch.with_looks]
    if (usable := chains.lengths[person] > 2).sum() < _LEAST_SAMPLES:
        return None
    # With every look a person of its own there is no scatter within people, which leaves the plain distance.
    person = person[usable] if whiten else np.arange(usable.sum())
    return LookMetric.learn(batch.looks(batch.with_looks[usable]), person, weight[usable])


def box_looks(batch: Batch, metric: LookMetric | None, weight: Array) -> Array:
    if metric is None or not len(batch.with_looks) or len(batch) < 2:
        return np.zeros(1, LOOK)
    looks, rows = np.zeros(len(batch), LOOK), batch.with_looks
    looks["sum"][rows] = metric.embed(batch.looks(rows)) * weight[:, None]
    looks["weight"][rows] = looks["length"][rows] = weight
    return looks


def learn_trust(learned: Learned, batch: Batch, evidence: Evidence, after: Array, chains: Chains) -> Learned:
    """A chain cut in two is a true link at a known gap, and two chains that coexist are a false one."""
    past = remember_along(evidence.looks, evidence.measured, reverse(after), 1, evidence.rules)
    future = remember_along(evidence.looks, evidence.measured, after, -1, evidence.rules)

    def likeness(early: Array, late: Array) -> Array:
        pick = slice(None, None, len(early) // _MOST_PAIRS + 1)
        one, other = past[early[pick]], future[late[pick]]
        clear = (one["weight"] > 1) & (other["weight"] > 1)
        return (one["sum"] * other["sum"]).sum(axis=1)[clear] / (one["length"] * other["length"] + 1e-9)[clear]

    order = chains.linked_rows()
    clock = chains.of_row[order] * (np.ptp(batch.frames.time_s) + 2 * TRUST_GAPS_S[-1]) + batch.time_s[order]
    same, squares, count = [], _PRIOR_PAIRS * _PRIOR_VARIANCE, _PRIOR_PAIRS
    for gap_s, prior in zip(TRUST_GAPS_S, _PRIOR_SAME, strict=True):
        later = order[np.searchsorted(clock, clock + gap_s).clip(max=len(order) - 1)]
        true = (chains.of_row[later] == chains.of_row[order]) & (batch.time_s[later] >= batch.time_s[order] + gap_s / 2)
        values = likeness(order[true], later[true])
        same.append(float((values.sum() + _PRIOR_PAIRS * prior) / (len(values) + _PRIOR_PAIRS)))
        squares, count = squares + float(((values - same[-1]) ** 2).sum()), count + len(values)
    rows = np.sort(order)
    beside = batch.tick[rows[1:]] == batch.tick[rows[:-1]]
    others = likeness(rows[:-1][beside], rows[1:][beside])
    other = float(others.sum() / (len(others) + _PRIOR_PAIRS))
    other_variance = (((others - other) ** 2).sum() + _PRIOR_PAIRS * _PRIOR_VARIANCE) / (len(others) + _PRIOR_PAIRS)
    return replace(learned, look_same=same, look_other=other, look_variance=float(squares / count + other_variance) / 2)


def trust_at(learned: Learned, gaps_s: Array) -> tuple[Array, Array]:
    """The slope of the log-likelihood ratio in the likeness, and the likeness at which it is zero, for each gap."""
    same = np.interp(gaps_s, TRUST_GAPS_S, learned.look_same or _PRIOR_SAME)
    variance = learned.look_variance if learned.look_same else _PRIOR_VARIANCE
    return np.maximum(same - learned.look_other, 0) / variance, (same + learned.look_other) / 2
