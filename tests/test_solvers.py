import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import InputError
from passerby.link.solvers import solve as solving
from passerby.link.solvers.problem import LinkProblem
from passerby.link.solvers.record import SolverRecord
from passerby.link.solvers.solve import solve

SOLVERS = ["assignment", "flow", "sdp", "exact"]
seeds = st.integers(0, 10_000)


def random_problem(seed, social=True):
    random, count, links = np.random.default_rng(seed), 5, 7
    early, late = random.permutation(list(itertools.combinations(range(count), 2)))[:links].T.copy()
    problem = LinkProblem(
        random.normal(3, 3, count), *-random.uniform(1, 3, (2, count)), early, late, -random.uniform(0, 6, links)
    )
    terms = [(count + link, other) for link in range(links) for other in range(count + link) if random.random() < 0.15]
    terms = np.array(terms * social, int).reshape(-1, 2)
    return replace(problem, social=terms, reward=random.uniform(0, 2, len(terms)))


def brute_force(problem, allowed=lambda links: True):
    """The greatest value of (4.9), with every flow written out."""
    n, best = problem.count, -np.inf
    for x in np.array(list(itertools.product((0, 1), repeat=n + len(problem.gain)))):
        entry, leave = x[:n] - np.bincount(problem.late, x[n:], n), x[:n] - np.bincount(problem.early, x[n:], n)
        if min(entry.min(), leave.min()) >= 0 and allowed(
            set(zip(problem.early[x[n:] > 0], problem.late[x[n:] > 0], strict=True))
        ):
            linear = problem.real @ x[:n] + problem.entry @ entry + problem.exit @ leave + problem.gain @ x[n:]
            best = max(best, linear + problem.reward @ x[problem.social].prod(axis=1))
    return best


def links_of(solution):
    return set(zip(solution.early.tolist(), solution.late.tolist(), strict=True))


def assert_feasible(solution):
    assert len(set(solution.early)) == len(set(solution.late)) == len(solution.early)
    assert solution.real[solution.early].all() and solution.real[solution.late].all()


def test_exact_is_the_optimum_and_the_relaxation_comes_close():
    shortfalls = []
    for seed in range(40):
        problem, record = random_problem(seed), SolverRecord()
        best, relaxed = brute_force(problem), solve(problem, "sdp", record=record)
        assert solve(problem, "exact").value == pytest.approx(best)
        assert_feasible(relaxed)
        assert record.value <= record.relaxed_value + 0.05
        shortfalls.append(best - relaxed.value)
    assert min(shortfalls) > -1e-9 and np.mean(shortfalls) < 0.05


@pytest.mark.parametrize("seed", range(15))
def test_linear_solvers_are_optimal_on_their_own_problems(seed):
    problem = random_problem(seed, social=False)
    assert solve(problem, "flow").value == solve(problem, "sdp").value == pytest.approx(brute_force(problem))
    all_real = replace(problem, real=problem.real + 20)
    assert solve(all_real, "assignment").value == pytest.approx(brute_force(all_real))


@given(seeds, st.sampled_from(SOLVERS))
def test_constraints_hold(seed, solver):
    solution = solve(random_problem(seed), solver, must=[(1, 3)], cannot=[(4, 0), (1, 2)])
    assert_feasible(solution)
    following = dict(links_of(solution))
    assert following[1] == 3
    node = 0
    while node in following:
        node = following[node]
    assert node != 4


@pytest.mark.parametrize("seed", range(10))
def test_exact_is_optimal_under_a_must_link(seed):
    problem = random_problem(seed)
    pair = int(problem.early[0]), int(problem.late[0])
    assert solve(problem, "exact", must=[pair]).value == pytest.approx(
        brute_force(problem, lambda links: pair in links)
    )


@pytest.mark.parametrize(("must", "cannot"), [([(0, 1), (0, 2)], []), ([(0, 1), (1, 2)], [(0, 2)])])
def test_contradictions_are_named(must, cannot):
    with pytest.raises(InputError, match="must-link"):
        solve(random_problem(0), "flow", must, cannot)


def two_companions():
    """0 and 1 walk together and come back as 2 and 3. Alone, 0 fits 4 a little better."""
    door = np.full(5, -2.0)
    links = np.array([0, 1, 0]), np.array([2, 3, 4]), np.array([-1.0, -1.0, -0.7])
    return LinkProblem(np.full(5, 9.0), door, door, *links, np.array([[5, 6]]), np.array([1.0]))


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_social_term_keeps_companions_together(solver):
    solution = solve(two_companions(), solver)
    assert links_of(solution) == ({(0, 2), (1, 3)} if solver in ("sdp", "exact") else {(0, 4), (1, 3)})
    if solver == "exact":
        assert solution.margin == pytest.approx([0.7, 4.0])


def test_a_component_that_is_too_large_falls_back_to_flow(monkeypatch):
    monkeypatch.setitem(solving.MOST_VARIABLES, "sdp", 1)
    record = SolverRecord()
    assert links_of(solve(two_companions(), "sdp", record=record)) == {(0, 4), (1, 3)}
    assert record.fell_back_to_flow == 1
