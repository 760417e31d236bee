"""The pair bound: states that the tests hardly tell apart are dear, whatever else there is to find out.

A tree's cost is linear in the weights, so the optimum for a sum of weights is at least the sum of their optima.
Take equal weight m from two states: that part costs at least m times the optimum of their two-state problem, which
is worked out beforehand. Do so for each hard pair, and add any lower bound on the weights that are left.
"""

import math

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import (
    HUGE,
    TINY,
    WIDTH,
    Lanes,
    counting_from,
    if_less,
    least_lane,
    load,
    minimum,
    spread,
    store,
)
from dtexp.solvers.model import Model, cost_of, place_of
from dtexp.solvers.search import MOST_PAIRS, Search
from dtexp.solvers.structs import INTEGER, array

_WORTHWHILE_TESTS = 2.5  # a pair that costs fewer tests a case is worth more inside the Huffman bound
# Pairs times rows of the model, which keep the preparation to about 0.1 s.
_SCREENING_WORK, _PREPARATION_WORK = 4_000_000, 8_000
_GRID, _MOST_SWEEPS, _CONVERGED = 32, 8, 1.002
_ROUNDING = 1e-12


def add_pair_bound(model: Model) -> None:
    """Find the pairs that are worth taking out, if there are any."""
    pairs = _closest_pairs(model)
    costs = np.array([_pair_cost(model, first, second, np.zeros(_GRID + 2)) for first, second in pairs.tolist()])
    dearest = _worthwhile(model, costs)
    model.pair_costs, model.pairs = costs[dearest], model.best_action[pairs[dearest]]


@inlined
def find_live_pairs(search: Search) -> None:
    """List the pairs whose states both survive, as (class, class, pair)."""
    model, search.n_live_pairs = search.model, 0
    for action in range(len(search.class_of_action)):
        search.class_of_action[action] = -1
    for index in range(search.n_classes):
        state = search.states[search.depth, search.class_ends[index] - 1]
        search.class_of_action[model.best_action[state]] = index
    for pair in range(len(model.pairs)):
        live = search.live_pairs[search.n_live_pairs]
        live[0], live[1] = search.class_of_action[model.pairs[pair, 0]], search.class_of_action[model.pairs[pair, 1]]
        live[2] = pair
        search.n_live_pairs += live[0] >= 0 and live[1] >= 0


@inlined
def take_out_pairs(search: Search) -> Lanes:
    """Take weight out of `class_weights` for each pair, the dearest first, and return the sum of the charges."""
    class_weights, cost = search.class_weights, spread(0.0)
    for i, j, pair in search.live_pairs[: search.n_live_pairs]:
        first, second = load(class_weights, i), load(class_weights, j)
        taken = minimum(first, second)
        store(class_weights, i, first - taken)
        store(class_weights, j, second - taken)
        cost += taken * search.model.pair_costs[pair]
    search.work += WIDTH * (search.n_live_pairs + search.n_classes)
    return cost


def _closest_pairs(model: Model) -> Ints:
    """Return pairs of likely states, each alone in its class, that no single test tells apart cheaply."""
    weights, n_rows = model.prior * model.scale, len(model.likelihood)
    members = np.bincount(model.best_action, weights > 0)
    states = np.flatnonzero((weights > 0) & (members[model.best_action] == 1))
    states = states[np.argsort(-weights[states], kind="stable")[: math.isqrt(_SCREENING_WORK // max(n_rows, 16))]]
    pairs = states[np.stack(np.triu_indices(len(states), 1), axis=1)]
    at_most = np.empty(len(pairs))
    _one_test_costs(model, pairs, at_most)
    return pairs[_worthwhile(model, at_most)[: min(MOST_PAIRS, _PREPARATION_WORK // n_rows)]]


def _worthwhile(model: Model, costs: Floats) -> Ints:
    """Return the positions of the pair costs that are high enough to be of use, the highest first."""
    return np.argsort(-costs, kind="stable")[: np.count_nonzero(costs / 2 > _WORTHWHILE_TESTS * model.cheapest)]


@search_kernel(Model, array(np.int64, 2), array(float))
def _one_test_costs(model: Model, pairs: Ints, costs: Floats) -> None:
    for pair, (first, second) in enumerate(pairs):
        least = spread(HUGE)
        for block in range(model.n_blocks):
            cost = 2 * load(model.cost, block)
            for row in model.likelihood[model.first_row[block] : model.first_row[block + 1]]:
                cost += model.penalty * minimum(load(row, first), load(row, second))
            least = minimum(least, if_less(counting_from(block * WIDTH), model.n_tests, cost, HUGE))
        costs[pair] = least_lane(least)


@search_kernel(Model, INTEGER, INTEGER, array(float))
def _pair_cost(model: Model, first: int, second: int, value: Floats) -> float:
    """Return a lower bound on the optimum with weight 1 on each of two states, even if tests may repeat.

    That optimum is a concave function of the posterior, so it lies above the chords between lower bounds on a
    grid. `value` starts as zeros, and each Bellman update through those chords gives a lower bound again.
    """
    for _ in range(_MOST_SWEEPS):
        before = value[_GRID // 2]
        for step in range(2 * _GRID):
            point = _GRID - abs(step - _GRID)  # up the grid and down again
            least = model.penalty * min(point, _GRID - point) / _GRID
            for test in range(model.n_tests):
                least = min(least, _test_value(model, test, first, second, point, value))
            value[point] = least
        if value[_GRID // 2] <= before * _CONVERGED:
            break
    return 2 * value[_GRID // 2]


@inlined
def _test_value(model: Model, test: int, first: int, second: int, point: int, value: Floats) -> float:
    """A weak test mostly leads back to the same point; solving for that part saves many sweeps."""
    (block, lane), cost, leaves = place_of(test), cost_of(model, test), 0.0
    for row in model.likelihood[model.first_row[block] : model.first_row[block] + model.n_outcomes[test]]:
        weight = point * row[first, lane]
        mass = (weight + (_GRID - point) * row[second, lane]) / _GRID
        position = weight / max(mass, TINY)
        left = int(position)
        for neighbour, chance in ((left, mass * (left + 1 - position)), (left + 1, mass * (position - left))):
            if neighbour != point:
                cost += chance * value[neighbour]
                leaves += chance
    return cost / leaves if leaves > _ROUNDING else HUGE
