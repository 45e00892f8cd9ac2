"""The two baselines, which leave out the social terms."""

import numpy as np

from passerby.link.solvers.problem import LinkProblem
from passerby.matching import assign
from passerby.tables import Array


def solve_assignment(problem: LinkProblem) -> Array:
    """The Hungarian method with entry and exit. It links as if every tracklet were real."""
    return problem.completed(assign(problem.early, problem.late, problem.linear[problem.count :]))


def solve_flow(problem: LinkProblem) -> Array:
    """Min-cost flow (4.7). With unit capacities it is a matching, in which a false tracklet is matched with itself."""
    nodes = np.arange(problem.count)
    gains = np.concatenate([-problem.linear[: problem.count], problem.linear[problem.count :]])
    chosen = assign(np.concatenate([nodes, problem.early]), np.concatenate([nodes, problem.late]), gains)
    return problem.completed(chosen[chosen >= problem.count] - problem.count)
