import numpy as np
import pytest
import truth

import dtexp
from dtexp.options import CRITERIA


def plain_problem(seed, n_tests, kind="sharp", **keywords):
    rng = np.random.default_rng(seed)
    n_states, n_outcomes = rng.choice([3, 8, 13]), rng.choice([2, 2, 3])
    likelihood = [truth.random_test(rng, n_states, n_outcomes, kind) for _ in range(n_tests + 2 - n_outcomes)]
    return dtexp.Problem(rng.dirichlet(np.full(n_states, 2)), likelihood, rng.choice([4, 8, 20]), **keywords)


@pytest.mark.parametrize("epsilon", [0.1, 1.5, 2.5, 5, 15])
def test_approx_gives_the_cost_of_figure_4(epsilon):
    for seed in range(12):
        problem = plain_problem(seed, 4, "patchy" if seed % 2 else "sharp")
        if seed % 3 == 0:
            problem = problem.replace(loss=np.random.default_rng(seed).random((problem.n_states, 4)) ** 0.3 * 0.9)
        solution = dtexp.solve(problem, "approx", epsilon)
        assert solution.cost == pytest.approx(truth.approx(problem, problem.prior, range(problem.n_tests), epsilon))
        assert solution.tree.height <= dtexp.height_bound(problem.rho, epsilon)


@pytest.mark.parametrize("order", ["ascending", "listed"])
@pytest.mark.parametrize("epsilon", [0.1, 0.2, 0.6])
def test_fast_approx_gives_the_cost_of_figure_5(order, epsilon):
    inexact = 0
    for seed in range(25):
        problem = plain_problem(seed, 5 if seed % 2 else 4)
        printed = truth.fast_approx(problem, problem.prior, range(problem.n_tests), epsilon, order == "ascending")
        assert dtexp.solve(problem, "fast_approx", epsilon, order=order).cost == pytest.approx(printed, rel=1e-11)
        inexact += printed > dtexp.solve(problem).cost + 1e-9
    assert inexact, "these problems cannot tell Fig. 5 from an exact solver"


def test_fast_approx_refuses_other_losses():
    with pytest.raises(ValueError, match="Hamming"):
        dtexp.solve(truth.figure_2(loss=[[0, 1], [2, 0], [1, 0]]), "fast_approx", 0.1)


def test_heights_are_those_of_section_5():
    assert [dtexp.height_bound(8, epsilon) for epsilon in (0.1, 0.2, 7)] == [32, 27, 0]
    assert dtexp.height_bound(0.5, 0) == 0


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("prune", [True, False])
def test_greedy_equals_the_textbook_version(criterion, prune):
    for seed in range(20):
        problem = plain_problem(seed, 6)
        problem = problem.replace(test_costs=np.random.default_rng(seed).uniform(0.2, 1.5, problem.n_tests))
        expected = truth.greedy(problem, problem.prior, range(problem.n_tests), criterion, prune)
        assert dtexp.solve(problem, "greedy", criterion=criterion, prune=prune).cost == pytest.approx(expected)


@pytest.mark.parametrize("n_outcomes", [2, 5, 9])
def test_a_tree_cut_at_the_height_is_proven_within_epsilon(n_outcomes):
    # With many outcomes G is far below one test, so only Lemma 1 proves the leaf good enough.
    problem = dtexp.Problem([0.5, 0.5], [np.eye(n_outcomes)[:2]], rho=2.5)
    solution = dtexp.solve(problem, "fast_approx", epsilon=1.6)
    truth.assert_honest(solution, problem, truth.brute_force(problem), epsilon=1.6)
    assert (solution.tree.n_nodes, solution.status) == (1, "within_epsilon")
