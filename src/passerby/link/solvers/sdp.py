"""The semidefinite relaxation (Wang, 4.17) in SCS, and its rounding (§4.5.1)."""

import math

import numpy as np
import scs
from scipy import sparse

from passerby.link.solvers.problem import LinkProblem
from passerby.matching import assign
from passerby.tables import Array

_RANDOM_ROUNDINGS = 30
_TOLERANCE, _MOST_ITERATIONS = 1e-3, 2500


def solve_sdp(problem: LinkProblem, seed: int) -> tuple[Array, float]:
    """A feasible x, and the relaxation's value, which no x can beat."""
    relaxed, bound = _relax(problem)
    rounded = relaxed > 0.5
    if (problem.flow_limits() @ rounded <= 0).all() and np.abs(relaxed - rounded).max() < 0.1:
        return rounded, bound
    draws = np.random.default_rng(seed).random((_RANDOM_ROUNDINGS, len(relaxed))) < relaxed
    return max((_feasible(problem, x) for x in (rounded, *draws)), key=problem.value), bound


def _feasible(problem: LinkProblem, x: Array) -> Array:
    """Where the links in x share an end, keep those that are worth most."""
    worth = np.maximum(problem.worth(x), 1e-6) * x
    return problem.completed(assign(problem.early, problem.late, worth[problem.count :]))


def _relax(problem: LinkProblem) -> tuple[Array, float]:
    """The relaxed x, from the leading eigenvector of X, and its value.

    Only variables in a product need a row of X; for the others, X ⪰ 0 says no more than 0 ≤ x ≤ 1. The unknowns are x
    and then the entries of X above its diagonal. The diagonal and the last column are x itself (4.15).
    """
    size, members = len(problem.linear), np.unique(problem.social)
    order = len(members) + 1
    row, column = np.triu_indices(order)  # the order in which SCS lists a symmetric matrix
    # Links that share an end have no product: this is the limit of the penalty K in (4.21).
    early, late = (
        np.concatenate([-1 - np.arange(problem.count), end])[members] for end in (problem.early, problem.late)
    )
    early, late = np.append(early, -size - 1), np.append(late, -size - 1)
    is_own = ((row == column) | (column == order - 1)) & (row < order - 1)
    is_product = (row < column) & (column < order - 1) & (early[row] != early[column]) & (late[row] != late[column])
    unknown = np.full((order, order), -1)
    unknown[row[is_own], column[is_own]] = members[row[is_own]]
    unknown[row[is_product], column[is_product]] = size + np.arange(is_product.sum())
    width, entries = size + int(is_product.sum()), np.flatnonzero(is_own | is_product)
    stretch = np.where(row == column, 1, math.sqrt(2))
    matrix = sparse.csr_array((-stretch[entries], (entries, unknown[row, column][entries])), shape=(len(row), width))

    rewarded = unknown[tuple(np.searchsorted(members, np.sort(problem.social, axis=1)).T)]
    objective = np.bincount(rewarded[rewarded >= 0], problem.reward[rewarded >= 0], width).astype(float)
    objective[:size] += problem.linear
    own = sparse.eye_array(size, width)
    limits = sparse.vstack([problem.flow_limits() @ own, -own, own])
    right = np.concatenate([np.zeros(limits.shape[0] - size), np.ones(size), np.zeros(len(row) - 1), [1]])
    data = {"A": sparse.csc_matrix(sparse.vstack([limits, matrix])), "b": right, "c": -objective}
    options = {"eps_abs": _TOLERANCE, "eps_rel": _TOLERANCE, "max_iters": _MOST_ITERATIONS, "verbose": False}
    answer = scs.solve(data, {"l": limits.shape[0], "s": [order]}, **options)

    square = np.zeros((order, order))
    square[row, column] = square[column, row] = answer["s"][-len(row) :] / stretch
    leading = np.linalg.eigh(square)[1][:, -1]
    relaxed = answer["x"][:size].copy()
    relaxed[members] = leading[:-1] / leading[-1]
    return relaxed.clip(0, 1), -float(answer["info"]["pobj"])
