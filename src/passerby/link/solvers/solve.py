"""One way in for all solvers: constraints, connected components, the fallback, and margins."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from passerby.errors import InputError
from passerby.link.settings import Solver
from passerby.link.solvers.exact import solve_exact
from passerby.link.solvers.linear import solve_assignment, solve_flow
from passerby.link.solvers.problem import LinkProblem
from passerby.link.solvers.record import SolverRecord
from passerby.link.solvers.sdp import solve_sdp
from passerby.tables import Array

Pairs = Sequence[tuple[int, int]]
MOST_VARIABLES = {"sdp": 80, "exact": 1500}
"""A component with more variables than this in its products is solved as a flow."""


@dataclass(frozen=True)
class Solution:
    real: Array
    early: Array
    late: Array
    margin: Array
    """How much more each link is worth than its best rival: another link at either end, or none."""
    value: float


def solve(
    problem: LinkProblem,
    solver: Solver,
    must: Pairs = (),
    cannot: Pairs = (),
    seed: int = 0,
    record: SolverRecord | None = None,
) -> Solution:
    """In each of `must` the second tracklet comes right after the first. No pair of `cannot` ends on one track."""
    problem = _with_links(problem, must)
    forced = np.array([link in must for link in _links(problem)], bool) if must else np.zeros(len(problem.gain), bool)
    if len(set(problem.early[forced])) < forced.sum() or len(set(problem.late[forced])) < forced.sum():
        raise InputError(
            f"the must-link pairs {list(must)} give a tracklet two successors or two forerunners; drop one"
        )
    allowed = forced | ~(np.isin(problem.early, problem.early[forced]) | np.isin(problem.late, problem.late[forced]))
    allowed &= forced | np.array([link not in cannot and link[::-1] not in cannot for link in _links(problem)], bool)
    # With its rivals gone, a link is sure to be taken once it outweighs all that its two tracklets could cost.
    stake = np.abs(problem.linear)
    bonus = forced * (1 + stake[problem.count :] + stake[problem.early] + stake[problem.late])
    while True:
        x = _solve_allowed(replace(problem, gain=problem.gain + bonus), allowed, solver, seed, record or SolverRecord())
        x = problem.completed(np.flatnonzero(x[problem.count :] | forced))
        if not (path := _forbidden_path(problem, x, cannot)):
            return _solution(problem, x)
        if not (loose := [link for link in path if not forced[link]]):
            raise InputError(f"the must-link pairs {list(must)} join a cannot-link pair of {list(cannot)}; drop one")
        allowed[min(loose, key=lambda link: problem.linear[problem.count + link])] = False


def _links(problem: LinkProblem) -> list[tuple[int, int]]:
    return list(zip(problem.early.tolist(), problem.late.tolist(), strict=True))


def _with_links(problem: LinkProblem, pairs: Pairs) -> LinkProblem:
    if not pairs or not (missing := sorted(set(pairs) - set(_links(problem)))):
        return problem
    early, late = np.array(missing).T
    gain = np.append(problem.gain, problem.exit[early] + problem.entry[late])
    return replace(problem, early=np.append(problem.early, early), late=np.append(problem.late, late), gain=gain)


def _forbidden_path(problem: LinkProblem, x: Array, cannot: Pairs) -> list[int]:
    """The links by which x joins a pair that it should not, if it does."""
    leaving = {int(problem.early[link]): int(link) for link in np.flatnonzero(x[problem.count :])}
    for node, goal in (*cannot, *(pair[::-1] for pair in cannot)):
        path = []
        while node != goal and node in leaving:
            path.append(leaving[node])
            node = int(problem.late[path[-1]])
        if node == goal:
            return path
    return []


def _solve_allowed(problem: LinkProblem, allowed: Array, solver: Solver, seed: int, record: SolverRecord) -> Array:
    could_pay = problem.worth(np.ones(len(problem.linear)))[problem.count :] > 0
    places = np.flatnonzero(np.concatenate([np.ones(problem.count, bool), allowed & could_pay]))
    x, problem = np.zeros(len(problem.linear), bool), problem.part(places)
    if solver in ("assignment", "flow"):
        x[places] = (solve_assignment if solver == "assignment" else solve_flow)(problem)
        return x
    problem = _with_sure_companions_folded(problem)
    x[places] = solve_flow(problem)
    for component in _social_components(problem):
        part, started = problem.part(component), time.perf_counter()
        variables = len(np.unique(part.social))
        record.components, record.largest = record.components + 1, max(record.largest, variables)
        if variables > MOST_VARIABLES[solver]:
            record.fell_back_to_flow += 1
            continue
        found, bound = solve_sdp(part, seed) if solver == "sdp" else (solve_exact(part), 0.0)
        x[places[component]] = found
        record.value, record.relaxed_value = record.value + part.value(found), record.relaxed_value + bound
        record.seconds += time.perf_counter() - started
    return x


def _with_sure_companions_folded(problem: LinkProblem) -> LinkProblem:
    """A tracklet that pays by itself is real in every optimum, so a product with it is a linear term."""
    link, other = problem.social.T
    sure = (other < problem.count) & (problem.linear[other] > 0)
    gain = problem.gain + np.bincount(link[sure] - problem.count, problem.reward[sure], len(problem.gain))
    return replace(problem, gain=gain, social=problem.social[~sure], reward=problem.reward[~sure])


def _social_components(problem: LinkProblem) -> Iterator[Array]:
    """The places in x of each connected component that has a product. A sure tracklet's two ends are independent."""
    count, size = problem.count, len(problem.linear)
    links, doubtful = np.arange(count, size), np.flatnonzero(problem.linear[:count] <= 0)
    one = np.concatenate([links, links, doubtful, problem.social[:, 0]])
    other = np.concatenate([problem.early, size + problem.late, size + doubtful, problem.social[:, 1]])
    graph = sparse.coo_array((np.ones(len(one)), (one, other)), shape=(size + count,) * 2)
    component = connected_components(graph, directed=False)[1]
    for number in np.unique(component[problem.social[:, 0]]):
        yield np.unique(np.flatnonzero(component == number) % size)


def _solution(problem: LinkProblem, x: Array) -> Solution:
    taken, worth = x[problem.count :], problem.worth(x)[problem.count :]
    rival = np.zeros((2, problem.count))
    np.maximum.at(rival[0], problem.early[~taken], worth[~taken])
    np.maximum.at(rival[1], problem.late[~taken], worth[~taken])
    early, late = problem.early[taken], problem.late[taken]
    margin = worth[taken] - np.maximum(rival[0, early], rival[1, late])
    return Solution(x[: problem.count], early, late, margin, problem.value(x))
