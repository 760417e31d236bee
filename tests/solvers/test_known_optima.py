import numpy as np
import pytest
from truth import assert_honest, figure_2

import dtexp
from dtexp.generators import led_display, random_problem
from dtexp.solvers import branch_and_bound


@pytest.mark.parametrize(("rho", "optimum"), [(0, 0), (1, 0.6), (2, 1.2), (8, 2.812), (20, 4.66)])
def test_figure_2(rho, optimum):
    solution = dtexp.solve(figure_2(rho))
    assert (solution.cost, solution.status) == (pytest.approx(optimum), "optimal")


@pytest.mark.parametrize(("rho", "optimum"), [(8, 5.77208), (20, 9.246492)])
def test_led_display(rho, optimum):
    assert dtexp.solve(led_display(rho=rho)).cost == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize(
    ("n_tests", "seed", "optimum"),
    [
        (5, 0, 4.351623174447),
        (10, 1, 3.751140621405),
        (20, 4, 3.462397170713),
        (30, 9, 3.231299751162),
        (50, 1, 3.187196960527),
        (100, 9, 3.091670073798),
        (1000, 0, 2.975735606490),
    ],
)
@pytest.mark.parametrize("bound", ["entropy", "noise"])
def test_the_papers_family_against_an_independent_solver(n_tests, seed, optimum, bound):
    solution = dtexp.solve(random_problem(n_tests, seed), bound=bound)
    assert (solution.cost, solution.status) == (pytest.approx(optimum, abs=1e-9), "optimal")


@pytest.mark.parametrize("seed", range(3))
def test_all_three_bounds_prove_the_same_optimum_beyond_brute_force(seed):
    problem = random_problem(10, seed, 12, 0.3, rho=24, cost_spread=0.3 * seed)
    solutions = [dtexp.solve(problem, bound=bound) for bound in ("entropy", "huffman", "noise")]
    assert [solution.status for solution in solutions] == ["optimal"] * 3
    assert [solution.cost for solution in solutions] == pytest.approx([solutions[0].cost] * 3, rel=1e-11)


def test_races_on_some_of_the_tests_prove_nothing_about_the_rest(monkeypatch):
    problem = random_problem(60, 0, 12)
    optimum = dtexp.solve(problem).cost
    monkeypatch.setattr(branch_and_bound, "_SHORT_PROOF_WORK", 1)
    monkeypatch.setattr(branch_and_bound, "_RACE_CELLS", 0)
    monkeypatch.setattr(branch_and_bound, "_FEWEST_RACE_TESTS", 4)
    monkeypatch.setattr(dtexp.solvers.run, "SLICE", 100_000)
    reports = []
    assert_honest(dtexp.solve(problem, callback=reports.append), problem, optimum)
    assert max(report.lower_bound for report in reports) <= optimum + 1e-9


def test_a_repeatable_test_gives_walds_sequential_test():
    # With a symmetric test, the optimum stops at a lead of d: a gambler's ruin, with known error and length.
    p, rho = 0.9, 200
    errors = {d: 1 / (1 + (p / (1 - p)) ** d) for d in range(1, 10)}
    optimum = min(d * (1 - 2 * error) / (2 * p - 1) + rho * error for d, error in errors.items())
    problem = dtexp.Problem([0.5, 0.5], np.array([[[p, 1 - p], [1 - p, p]]]), rho, repeatable=True)
    solution = dtexp.solve(problem, epsilon=1e-4)
    assert_honest(solution, problem, optimum, epsilon=1e-4)
    assert solution.gap <= 1e-4
