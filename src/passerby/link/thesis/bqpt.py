"""BQPT's level: the binary quadratic programme (Wang, 4.9) with its two social terms (4.21, 4.22)."""

import itertools
import math
from dataclasses import replace

import numpy as np

from passerby.link.settings import Settings
from passerby.link.solvers.problem import LinkProblem
from passerby.link.thesis.groups import dependent_trajectories
from passerby.link.thesis.likeness import Likeness
from passerby.link.thesis.tracklets import Tracklets
from passerby.link.together import cosines
from passerby.tables import Array

_SURE = 30.0


def pose_problem(tracklets: Tracklets, likeness: Likeness | None, max_gap_s: float, settings: Settings) -> LinkProblem:
    thesis, batch, chains = settings.thesis, tracklets.batch, tracklets.chains
    early, late, likelihood = tracklets.candidates(max_gap_s, settings)
    if likeness and len(early):
        weights = likeness.shared_weights() if thesis.saliency else likeness.even_weights()
        likelihood = likelihood * likeness.likelihood(early, late, weights)
    early, late, likelihood = (column[likelihood > thesis.least_element] for column in (early, late, likelihood))
    real = np.where(batch.owner[chains.heads] > 0, _SURE, np.minimum(chains.sums(batch.reward), _SURE))
    door = np.full(len(tracklets), math.log(thesis.entry_likelihood))
    return _with_social_terms(LinkProblem(real, door, door, early, late, np.log(likelihood)), tracklets, settings)


def _with_social_terms(problem: LinkProblem, tracklets: Tracklets, settings: Settings) -> LinkProblem:
    thesis, dependent = settings.thesis, dependent_trajectories(tracklets, settings.thesis)
    pairs = zip(problem.early.tolist(), problem.late.tolist(), strict=True)
    places = {pair: place for place, pair in enumerate(pairs, problem.count)}
    terms = []
    for (i, j), place in places.items():
        for m, n in itertools.product(sorted(dependent.get(i, ())), sorted(dependent.get(j, ()))):
            if m == n and thesis.companion_term:
                terms.append((place, m, i, j, m, n))
            elif thesis.pair_term and places.get((m, n), 0) > place:
                terms.append((place, places[m, n], i, j, m, n))
    table = np.array(terms, np.int64).reshape(-1, 6)

    def agreement(velocity: Array, own: int, other: int) -> Array:
        return cosines(velocity[table[:, own]], velocity[table[:, other]])

    alike = agreement(tracklets.ends.velocity, 2, 4) * agreement(tracklets.starts.velocity, 3, 5)
    return replace(problem, social=table[:, :2], reward=thesis.social_weight * np.log(2 + alike))
