import itertools
import re

import numpy as np
import pytest

import dtexp
from dtexp.generators import random_problem

PRIOR = [0.5, 0.5]
TEST = [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"prior": [0.5, np.nan]}, "prior[1] is nan"),
        ({"prior": [1.5, -0.5]}, "prior[1] is -0.5"),
        ({"prior": [0.5, 0.4]}, "prior sums to 0.9"),
        ({"prior": []}, "prior sums to 0"),
        ({"prior": [PRIOR]}, "prior has shape (1, 2)"),
        ({"prior": ["half", 0.5]}, "prior must be"),
        ({"likelihood": np.array([TEST, [[0.5, 0.5], [0.5, 0.6]]])}, "likelihood[1][1] sums to 1.1"),
        ({"likelihood": [TEST, [[0.5, 0.5], [np.inf, 0]]]}, "likelihood[1][1][0] is inf"),
        ({"likelihood": [TEST, [[1.0]]]}, "likelihood[1] has shape (1, 1)"),
        ({"likelihood": np.array(TEST)}, "likelihood has shape (2, 2)"),
        ({"likelihood": None}, "likelihood must"),
        ({"rho": -1}, "rho must"),
        ({"rho": np.inf}, "rho must"),
        ({"loss": [[0, 1], [-1, 0]]}, "loss[1][0] is -1"),
        ({"loss": [[0, 1]]}, "loss has shape (1, 2)"),
        ({"loss": [[], []]}, "at least one action"),
        ({"test_costs": [1, 2]}, "test_costs has shape (2,)"),
        ({"states": ["a", "a"]}, "states has the name 'a' more than once"),
        ({"tests": "x"}, "tests must be a list"),
        ({"outcomes": [["only"]]}, "outcomes[0] has 1 names"),
        ({"repeatable": "yes"}, "repeatable must"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(ValueError, match=re.escape(named)):
        dtexp.Problem(**{"prior": PRIOR, "likelihood": [TEST]} | arguments)


def test_rounding_is_scaled_away_and_the_input_is_copied():
    prior = np.array([0.333, 0.333, 0.333])
    problem = dtexp.Problem(prior, [])
    prior[0] = 9
    assert problem.prior == pytest.approx([1 / 3] * 3, abs=1e-15)


def test_default_names():
    problem = dtexp.Problem(PRIOR, [TEST, np.full((2, 3), 1 / 3)])
    assert (problem.states, problem.tests, problem.actions) == (("u1", "u2"), ("t1", "t2"), ("u1", "u2"))
    assert problem.outcomes == (("0", "1"), ("0", "1", "2"))
    assert problem.replace(loss=np.ones((2, 3))).actions == ("a1", "a2", "a3")
    assert problem.replace(states=["ok", "bad"]).actions == ("ok", "bad")


def test_a_tree_costs_the_average_of_its_cases():
    made_for, problem = (random_problem(4, seed, 3, 0.3, rho=30, cost_spread=0.5, loss_spread=0.5) for seed in (0, 1))
    tree, test_cost, loss = dtexp.solve(made_for).tree, 0, 0
    for state, *results in itertools.product(range(3), *[range(2)] * 4):
        chance = problem.prior[state] * np.prod([problem.likelihood[t][state, x] for t, x in enumerate(results)])
        node = tree.to_dict()
        while "test" in node:
            t = problem.tests.index(node["test"])
            test_cost, node = test_cost + chance * problem.test_costs[t], node["branches"][str(results[t])]
        assert node["action"] == tree.decide(dict(zip(problem.tests, results, strict=True)))
        loss += chance * problem.loss[state, problem.actions.index(node["action"])]
    value = tree.evaluate(problem)
    assert tree.height > 1
    assert (value.test_cost, value.loss, value.cost) == pytest.approx((test_cost, loss, test_cost + 30 * loss))


def test_a_tree_meets_a_problem_by_name():
    problem = random_problem(5)
    solution = dtexp.solve(problem)
    backwards = dtexp.Problem(
        problem.prior[::-1],
        np.array(problem.likelihood)[::-1, ::-1, ::-1],
        states=problem.states[::-1],
        tests=problem.tests[::-1],
        outcomes=["1", "0"],
    )
    assert solution.tree.evaluate(backwards).cost == pytest.approx(solution.cost)
    with pytest.raises(ValueError, match="which the problem does not have"):
        solution.tree.evaluate(problem.replace(tests=list("abcde")))


def test_a_repeated_test_needs_a_repeatable_problem():
    problem = dtexp.Problem(PRIOR, [TEST], rho=100, repeatable=True)
    with pytest.raises(ValueError, match="'t1' twice"):
        dtexp.solve(problem, max_depth=3).tree.evaluate(problem.replace(repeatable=False))


@pytest.mark.parametrize("rho", [1, 4, 8, 15])
def test_pruning_finds_the_cheapest_of_all_cuts(rho):
    problem = random_problem(4, 0, 6, rho=rho)
    tree = dtexp.solve(problem.replace(rho=1000), max_depth=3).tree
    inner = np.flatnonzero(tree.test >= 0)
    cuts = itertools.chain.from_iterable(itertools.combinations(inner, n) for n in range(len(inner) + 1))
    cheapest = min(tree.cut(np.isin(np.arange(tree.n_nodes), cut)).evaluate(problem).cost for cut in cuts)
    assert dtexp.prune(tree, problem).evaluate(problem).cost == pytest.approx(cheapest)
