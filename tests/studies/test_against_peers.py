import numpy as np
import pytest

import dtexp
from dtexp.experiments import peers
from dtexp.experiments.bench_problems import binary_rows
from dtexp.generators import random_problem
from dtexp.learn import SequentialTreeClassifier


@pytest.mark.parametrize("settings", [{}, {"seed": 1, "rho": 30, "cost_spread": 0.5, "loss_spread": 0.5}])
def test_dtexp_agrees_with_pyagrum(settings):
    pytest.importorskip("pyagrum")
    problem = random_problem(4, **settings)
    answer, claimed = peers.solve_with_pyagrum(problem)
    solution = dtexp.solve(problem)
    assert solution.tree.height > 1
    assert solution.cost == pytest.approx(claimed, rel=1e-9)
    assert solution.cost == pytest.approx(answer.tree.evaluate(problem).cost, rel=1e-9)


def test_dtexp_agrees_with_pystreed_but_for_the_rounding_of_rows():
    pytest.importorskip("pystreed")
    problem = random_problem(5, rho=12, cost_spread=0.5)
    answer = peers.solve_with_pystreed(problem, peers.expected_rows(problem, 20_000), max_depth=5)
    assert -1e-9 < answer.tree.evaluate(problem).cost / dtexp.solve(problem).cost - 1 < 1e-3


def test_the_estimator_agrees_with_pystreed_on_rows():
    pytest.importorskip("pystreed")
    rows = binary_rows("led", rho=16, n_rows=200, seed=1)
    answer = peers.solve_with_pystreed(rows.problem(), (rows.X, rows.y), max_depth=7)
    model = SequentialTreeClassifier(16, "rows", alpha=0).fit(rows.X, rows.y)
    assert model.solution_.cost == pytest.approx(answer.tree.evaluate(rows.problem()).cost, rel=1e-9)


def test_repeated_rows_have_the_problems_probabilities():
    problem = random_problem(6, noise=0.3)
    outcomes, states = peers.expected_rows(problem, 100_000)
    assert len(states) == 100_000
    np.testing.assert_allclose(np.bincount(states) / len(states), problem.prior, atol=2e-5)
    for state in range(problem.n_states):
        fires = [test[state, 1] for test in problem.likelihood]
        np.testing.assert_allclose(outcomes[states == state].mean(axis=0), fires, atol=2e-3)


def test_a_problem_that_the_encodings_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="two outcomes"):
        peers.expected_rows(random_problem(3, n_outcomes=3), 10)
