"""Each lower bound on its own, held under brute force, and shown to be of some use."""

import heapq
import itertools
import math

import numpy as np
import pytest
import truth

import dtexp
from dtexp.generators import led_display
from dtexp.solvers.bayes import bayes_bound, bayes_work
from dtexp.solvers.capacity import add_capacity_bound
from dtexp.solvers.criteria import CRITERION_CODES, split_score
from dtexp.solvers.huffman import sorting_network
from dtexp.solvers.model import Model
from dtexp.solvers.pairs import add_pair_bound
from dtexp.solvers.run import Run


def root_bound(problem, max_depth=None, add=(), by_entropy=False):
    model = Model(problem, max_depth, simplify=True)
    for add_bound in add:
        add_bound(model)
    search = Run(dtexp.SolverOptions(), None).new_search(model, bounds_by_entropy=by_entropy)
    return search.best_lower + model.unavoidable_cost


BOUNDS = {
    "entropy": lambda problem, depth: root_bound(problem, depth, by_entropy=True),
    "huffman": root_bound,
    "capacity": lambda problem, depth: root_bound(problem, depth, [add_capacity_bound]),
    "pairs": lambda problem, depth: root_bound(problem, depth, [add_pair_bound]),
    "both": lambda problem, depth: root_bound(problem, depth, [add_capacity_bound, add_pair_bound]),
    "bayes": lambda problem, _: bayes_bound(problem) if bayes_work(problem) < math.inf else 0,
}


def test_every_bound_is_at_most_the_optimum_and_each_beats_the_one_it_refines():
    wins = dict.fromkeys(["huffman", "capacity", "pairs", "bayes"], 0)
    for seed in range(1000, 1500):
        problem, max_depth = truth.random_problem(seed)
        optimum = truth.brute_force(problem, max_depth)
        values = {name: bound(problem, max_depth) for name, bound in BOUNDS.items()}
        assert max(values.values()) <= optimum * (1 + 1e-12) + 1e-12, (seed, values)
        for name in wins:
            wins[name] += values[name] > 1.01 * values["entropy" if name == "huffman" else "huffman"]
    assert min(wins.values()) >= 20, wins


def with_every_noiseless_test(prior, n_outcomes, rho):
    answers = np.array(list(itertools.product(range(n_outcomes), repeat=len(prior) - 1)))
    return dtexp.Problem(prior, np.eye(n_outcomes)[np.insert(answers, 0, 0, axis=1)], rho)


def huffman_optimum(prior, rho, b):
    """The optimum with every noiseless test: a Huffman code on the m heaviest, the others joining the heaviest."""

    def length(weights):
        heap, total = sorted([*weights, *[0] * (-(len(weights) - 1) % (b - 1))]), 0
        while len(heap) > 1:
            merged = sum(heapq.heappop(heap) for _ in range(b))
            heapq.heappush(heap, merged)
            total += merged
        return total

    q = sorted(prior, reverse=True)
    return min(length([q[0] + sum(q[m:]), *q[1:m]]) + rho * sum(q[m:]) for m in range(1, len(q) + 1))


def test_the_huffman_formula_is_the_optimum_with_every_noiseless_test():
    for seed, rho in enumerate([2, 3, 5, 8, 50]):
        prior = np.random.default_rng(seed).dirichlet(np.ones(4))
        problem = with_every_noiseless_test(prior, 2, rho)
        assert huffman_optimum(prior, rho, 2) == pytest.approx(truth.brute_force(problem))


@pytest.mark.parametrize("b", [2, 3, 4, 5, 6, 7, 8, 11])
def test_the_bounds_equal_their_formulas_and_stay_under_them_for_many_states(b):
    rng = np.random.default_rng(b)
    for n_states in [*range(2, 20), 33, 64, 255] * 3:
        prior, rho = rng.dirichlet(np.full(n_states, rng.choice([0.2, 1, 20]))), rng.choice([2, 4, 8, 30, 1000])
        problem = dtexp.Problem(prior, rng.dirichlet(np.ones(b), (12, n_states)), rho)
        assert root_bound(problem, by_entropy=True) == pytest.approx(truth.g_bound(prior, rho, b), rel=1e-11)
        exact, bound = huffman_optimum(prior, rho, b), root_bound(problem)
        assert bound <= exact * (1 + 1e-12)
        if n_states <= 8:
            assert bound == pytest.approx(exact, rel=1e-12)
        elif b == 2:
            assert bound > 0.9 * exact


def test_states_that_no_test_tells_apart_are_a_certain_loss():
    answers = np.eye(2)[[[0, 0, 0, 1, 1], [0, 0, 0, 0, 1]]]
    problem = dtexp.Problem([0.1, 0.3, 0.2, 0.2, 0.2], answers, rho=100)
    assert 100 * 0.3 + 1 < root_bound(problem) <= truth.brute_force(problem)


def test_the_capacity_of_a_symmetric_test_is_the_textbook_one():
    model = Model(led_display(0.1), None, simplify=True)
    add_capacity_bound(model)
    assert 1 / model.cost_per_bit == pytest.approx(1 - truth.entropy([0.1, 0.9]))


def test_the_bayes_bound_has_the_published_error_of_the_led_display():
    assert bayes_bound(led_display(0.1, rho=1000)) == pytest.approx(1 + 1000 * 0.25997752)


@pytest.mark.parametrize("size", range(1, 13))
def test_the_network_sorts_every_input_of_zeros_and_ones(size):
    rows = np.array(list(itertools.product([0, 1], repeat=size)))
    for i, j in sorting_network(size):
        rows[:, [i, j]] = np.sort(rows[:, [i, j]])
    assert (np.diff(rows) >= 0).all()


def test_the_criteria_give_quinlans_values_for_outlook():
    table = np.array([[2.0, 3], [4, 0], [3, 2]])
    scores = [split_score(code, table) for code in CRITERION_CODES.values()]
    assert scores == pytest.approx([0.2467, 0.1564, 0.1163], abs=1e-4)
