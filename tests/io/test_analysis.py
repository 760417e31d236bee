"""The analyses against enumeration of every case, or of every tree."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

import dtexp
from dtexp.analysis import frontier as frontier_module
from dtexp.tree import LEAF

SEEDS = range(4)


def all_scores(problem, weights=None, tests=None):
    """Return (test cost, loss) of every tree that no other beats on both."""
    weights = problem.prior if weights is None else weights
    tests = set(range(problem.n_tests)) if tests is None else tests
    scores = [(0.0, (weights @ problem.loss).min())]
    for t in tests:
        branches = [all_scores(problem, weights * column, tests - {t}) for column in problem.likelihood[t].T]
        for choice in itertools.product(*branches):
            costs, losses = zip(*choice, strict=True)
            scores.append((weights.sum() * problem.test_costs[t] + sum(costs), sum(losses)))
    best = []
    for cost, loss in sorted(scores):
        if not best or loss < best[-1][1] - 1e-12:
            best.append((cost, loss))
    return best


def least_cost(scores, rho):
    return min(cost + rho * loss for cost, loss in scores)


@pytest.mark.parametrize("own_loss", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_explanation_agrees_with_walking_every_case(random_problem, full_tree, seed, own_loss):
    made_for, rng = random_problem(seed, own_loss=own_loss), np.random.default_rng(seed)
    whole = full_tree(made_for)
    tree = dtexp.tree_from_json(dtexp.tree_to_json(whole.cut((whole.depth == 2) & (rng.random(whole.n_nodes) < 0.5))))
    problem = made_for.replace(prior=rng.dirichlet(np.ones(4)))
    joint, to_go = np.zeros((tree.n_nodes, 4)), np.zeros(tree.n_nodes)
    confusion, use = np.zeros((4, problem.n_actions)), dict.fromkeys(problem.tests, 0.0)
    for u, *outcomes in itertools.product(range(4), *(range(len(names)) for names in problem.outcomes)):
        chance = problem.prior[u] * math.prod(problem.likelihood[t][u, x] for t, x in enumerate(outcomes))
        path = [0]
        while tree.test[path[-1]] != LEAF:
            t = len(path) - 1
            use[problem.tests[t]] += chance
            to_go[path] += chance * problem.test_costs[t]
            path.append(tree.first_child[path[-1]] + outcomes[t])
        action = problem.actions.index(tree.actions[tree.action[path[-1]]])
        joint[path, u] += chance
        to_go[path] += chance * problem.rho * problem.loss[u, action]
        confusion[u, action] += chance

    explanation = dtexp.explain(tree, problem)
    assert explanation.reach == pytest.approx(joint.sum(axis=1))
    assert explanation.cost_to_go * explanation.reach == pytest.approx(to_go)
    assert explanation.confusion == pytest.approx(confusion)
    assert explanation.test_use == pytest.approx(use)
    assert explanation.error_rate == (None if own_loss else pytest.approx(1 - np.trace(confusion)))
    posteriors = dict(explanation.posteriors())
    for node in range(tree.n_nodes):
        assert explanation.posterior(node) * explanation.reach[node] == pytest.approx(joint[node])
        assert posteriors[node] == pytest.approx(explanation.posterior(node))


def test_an_action_that_names_no_state_counts_as_an_error(full_tree):
    loss = [[9, 0, 1], [0, 9, 1]]
    problem = dtexp.Problem([0.5, 0.5], [[[0.8, 0.2, 0], [0, 0.2, 0.8]]], loss=loss, actions=["u2", "u1", "refer"])
    assert dtexp.explain(full_tree(problem), problem).error_rate == pytest.approx(0.2)


def test_states_that_no_test_tells_apart():
    chances = np.array([[0.9, 0.1, 0.9, 0.1, 0.9], [0.3, 0.5, 0.1 + 0.2, 0.5, 0.31]])
    problem = dtexp.Problem([0.2] * 5, np.stack([1 - chances, chances], axis=-1))
    assert dtexp.indistinguishable_states(problem) == [("u1", "u3"), ("u2", "u4")]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_single_test_starts_to_pay_at_the_break_even_rho(random_problem, seed):
    problem = random_problem(seed, n_tests=4)
    rho = dtexp.break_even_rho(problem)
    assert dtexp.solve(problem.replace(rho=rho * 0.999), max_depth=1).tree.height == 0
    assert dtexp.solve(problem.replace(rho=rho * 1.001), max_depth=1).tree.height == 1


@pytest.mark.parametrize("own_loss", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_frontier_has_the_best_tree_for_every_rho(random_problem, seed, own_loss):
    problem = random_problem(seed, own_loss=own_loss)
    result, scores = dtexp.frontier(problem), all_scores(problem)
    assert result.status == "complete"
    for rho in np.geomspace(0.5, 2000, 40):
        point = result.points[np.searchsorted(result.break_even_rhos, rho) - 1]
        assert point.tree.evaluate(problem.replace(rho=rho)).cost == pytest.approx(least_cost(scores, rho))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_limit_on_error_is_met_and_its_bound_holds(random_problem, seed):
    problem = random_problem(seed)
    scores = all_scores(problem)
    for limit in np.linspace(scores[-1][1], scores[0][1], 5):
        result = dtexp.frontier(problem, max_error=limit)
        best, true_least = result.within_limit, min(cost for cost, loss in scores if loss <= limit + 1e-12)
        assert best.tree.evaluate(problem).loss <= limit + 1e-9
        assert best.tree.evaluate(problem).test_cost == pytest.approx(best.test_cost)
        assert result.least_test_cost <= true_least + 1e-6
        assert best.test_cost <= min(point.test_cost for point in result.points if point.loss <= limit + 1e-12) + 1e-9
    assert dtexp.frontier(problem, max_error=scores[-1][1] * 0.9).within_limit is None


def test_spare_error_buys_a_cheaper_tree_than_any_rho_gives():
    # Two perfect tests split four states in two steps. Skipping one of the second steps costs 25% error.
    halves = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], float)
    result = dtexp.frontier(dtexp.Problem([0.25] * 4, np.stack([1 - halves, halves], axis=-1)), max_error=0.25)
    assert [point.test_cost for point in result.points] == [0, 2]
    assert (result.within_limit.test_cost, result.within_limit.loss) == pytest.approx((1.5, 0.25))


@pytest.mark.parametrize(
    ("change", "status"), [({"status": "interrupted"}, "interrupted"), ({"seconds": 99}, "time_limit")]
)
def test_the_frontier_stops_early_and_keeps_what_it_has(random_problem, monkeypatch, change, status):
    def solve(*args, **options):
        return dataclasses.replace(dtexp.solve(*args, **options), **change)

    monkeypatch.setattr(frontier_module, "solve", solve)
    result = dtexp.frontier(random_problem(0))
    assert (result.status, result.solves) == (status, 1)
    assert result.points


def test_the_frontier_gives_spare_time_to_solves_that_lacked_it(random_problem, monkeypatch):
    def solve_that_needs_five_seconds(problem, time_limit):
        if time_limit >= 5:
            return dtexp.solve(problem)
        return dataclasses.replace(dtexp.solve(problem, max_depth=0), status="time_limit")

    expected = [point.loss for point in dtexp.frontier(random_problem(0)).points]
    monkeypatch.setattr(frontier_module, "solve", solve_that_needs_five_seconds)
    assert [point.loss for point in dtexp.frontier(random_problem(0)).points] == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_advice_is_optimal_whatever_is_known_or_unavailable(random_problem, seed):
    problem, rng = random_problem(seed, n_tests=4).replace(rho=80), np.random.default_rng(seed)
    case, weights, left = dtexp.Case(problem).without("t2"), problem.prior, {0, 2, 3}
    while True:
        advice = case.advise()
        assert advice.cost == pytest.approx(least_cost(all_scores(problem, weights / weights.sum(), left), 80))
        assert case.posterior == pytest.approx(weights / weights.sum())
        if not left:
            break
        t = problem.tests.index(advice.test) if advice.test and seed % 2 else min(left)
        x = rng.choice(np.flatnonzero(weights @ problem.likelihood[t]))
        case, weights, left = case.observe(problem.tests[t], x), weights * problem.likelihood[t][:, x], left - {t}
    assert (advice.test, advice.action) == (None, problem.states[weights.argmax()])


def test_impossible_evidence_names_only_the_results_in_conflict():
    chances = np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 0]])
    problem = dtexp.Problem([0.5, 0.5], np.stack([1 - chances, chances], axis=-1))
    case = dtexp.Case(problem).observe("t1", 1).observe("t2", 0)
    with pytest.raises(dtexp.ConflictError, match=r"gives t3 = 1 together with t1 = 1$"):
        case.observe("t3", 1)
    with pytest.raises(dtexp.ConflictError, match=r"gives t4 = 1$"):
        case.observe("t4", 1)
    with pytest.raises(dtexp.ConflictError):
        case.observe("t2", 1)
    assert case.observe("t2", 0).posterior.tolist() == [1, 0]


def test_a_repeatable_test_counts_each_time_and_toward_the_depth_limit():
    problem = dtexp.Problem([0.5, 0.5], [[[0.8, 0.2], [0.2, 0.8]]], rho=1000, repeatable=True)
    case = dtexp.Case(problem, max_depth=2).observe("t1", 1).observe("t1", 1)
    assert case.posterior == pytest.approx([1 / 17, 16 / 17])
    assert case.advise().test is None


def test_spare_error_gives_up_whole_branches_before_last_tests():
    # Naming half of 16 states costs 1 + 3/2 tests. Skipping every last test costs 3, for the same error.
    bits = (np.arange(16) >> np.arange(4)[:, None] & 1).astype(float)
    result = dtexp.frontier(dtexp.Problem([1 / 16] * 16, np.stack([1 - bits, bits], axis=-1)), max_error=0.5)
    assert result.within_limit.test_cost <= 2.5
