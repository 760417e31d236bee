from functools import cache

import numpy as np
import pytest
from truth import LOSSES, assert_honest, brute_force, random_problem

import dtexp
from dtexp.options import BOUNDS, CRITERIA
from dtexp.solvers import branch_and_bound, run

BATCHES = [range(start, start + 50) for start in range(0, 400, 50)]


@cache
def solved(seed, losses=LOSSES):
    problem, max_depth = random_problem(seed, losses)
    return problem, max_depth, brute_force(problem, max_depth)


@pytest.fixture
def long_search(monkeypatch):
    """Send even tiny problems through the noise bounds and both searches, in many short slices."""
    monkeypatch.setattr(branch_and_bound, "_SHORT_PROOF_WORK", 0)
    monkeypatch.setattr(branch_and_bound, "SLICE", 1500)
    monkeypatch.setattr(run, "SLICE", 1500)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("seeds", BATCHES)
def test_branch_and_bound_finds_the_optimum(seeds, bound):
    for problem, max_depth, optimum in map(solved, seeds):
        solution = dtexp.solve(problem, max_depth=max_depth, bound=bound)
        assert_honest(solution, problem, optimum, max_depth)
        assert solution.status == "optimal"


@pytest.mark.usefixtures("long_search")
@pytest.mark.parametrize("seeds", BATCHES)
def test_every_report_of_a_long_search_brackets_the_optimum(seeds):
    for problem, max_depth, optimum in map(solved, seeds):
        reports = []
        solution = dtexp.solve(problem, max_depth=max_depth, callback=reports.append)
        assert_honest(solution, problem, optimum, max_depth)
        assert solution.status == "optimal"
        costs, lowers = np.array([(report.cost, report.lower_bound) for report in reports]).T
        assert (np.diff(costs) <= 0).all()
        assert (np.diff(lowers) >= -1e-9).all()
        assert lowers.max() - 1e-9 <= optimum <= costs.min() + 1e-9


@pytest.mark.usefixtures("long_search")
@pytest.mark.parametrize("method", ["branch_and_bound", "approx", "fast_approx", "greedy"])
def test_a_search_cut_off_anywhere_is_honest(method):
    statuses = set()
    for seed in range(120):
        problem, max_depth, optimum = solved(seed, ("hamming",) if method == "fast_approx" else LOSSES)
        for work_limit in [0, *np.geomspace(500, 100_000, 9, dtype=int)]:
            solution = dtexp.solve(problem, method, max_depth=max_depth, work_limit=work_limit, threads=1)
            assert_honest(solution, problem, optimum, max_depth)
            statuses.add(solution.status)
    assert {"time_limit", "optimal"} <= statuses


@pytest.mark.parametrize("method", ["branch_and_bound", "approx", "fast_approx"])
@pytest.mark.parametrize("epsilon", [0, 0.05, 0.3, 3])
def test_epsilon_is_guaranteed_under_any_costs_and_losses(method, epsilon):
    for seed in range(200):
        problem, max_depth, optimum = solved(seed, ("hamming",) if method == "fast_approx" else LOSSES)
        solution = dtexp.solve(problem, method, epsilon, max_depth=max_depth)
        assert_honest(solution, problem, optimum, max_depth, epsilon)
        assert solution.status in ("optimal", "within_epsilon")


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("prune", [True, False])
def test_greedy_is_honest_and_leaves_nothing_to_prune(criterion, prune):
    for problem, max_depth, optimum in map(solved, range(200)):
        solution = dtexp.solve(problem, "greedy", max_depth=max_depth, criterion=criterion, prune=prune)
        assert_honest(solution, problem, optimum, max_depth)
        assert dtexp.prune(solution.tree, problem).evaluate(problem).cost == pytest.approx(solution.cost)
