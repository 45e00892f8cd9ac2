"""The programme made linear, and solved exactly by HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from passerby.link.solvers.problem import LinkProblem
from passerby.tables import Array


def solve_exact(problem: LinkProblem) -> Array:
    """Each product x_a·x_b becomes a variable that is at most x_a and at most x_b; its reward pushes it up to them."""
    size, terms = len(problem.linear), len(problem.reward)
    factors = [sparse.eye_array(size, format="csr")[problem.social[:, side]] for side in (0, 1)]
    limits = sparse.block_array([[problem.flow_limits(), None], *([-f, sparse.eye_array(terms)] for f in factors)])
    result = milp(
        -np.concatenate([problem.linear, problem.reward]),
        constraints=LinearConstraint(limits, ub=0),
        integrality=np.arange(size + terms) < size,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    return result.x[:size] > 0.5
