"""Two bounds that see noise, to which the Huffman bound is blind. Both hold for the loss on classes."""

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
    empty_rows,
    if_less,
    least_lane,
    load,
    maximum,
    minimum,
    spread,
    store,
    x_log_x,
)
from dtexp.solvers.model import Model, cost_of, place_of
from dtexp.solvers.search import MOST_PAIRS, Search
from dtexp.solvers.structs import INTEGER, array

_WORTHWHILE_SLOWDOWN = 1.03  # of tests' bit rate; closer to noiseless, the Kraft bound is as good
_WORTHWHILE_TESTS = 2.0  # a pair that costs fewer tests a case is worth more inside the Huffman bound
_MOST_PAIRED_STATES = 256
_PAIR_WORK = 100_000  # pairs times outcomes, which keeps the preparation to about 0.1 s
_LEAST_CAPACITY = 1e-12  # bits, added to cover rounding
_GRID, _SWEEPS = 32, 3


def add_noise_bounds(model: Model) -> None:
    """Turn on whichever of the two bounds can help on this problem."""
    if not model.n_tests:
        return
    cheapest = model.problem.test_costs.min()
    cost_per_bit = _least_cost_per_bit(model, empty_rows(len(model.prior)))
    if cost_per_bit > _WORTHWHILE_SLOWDOWN * cheapest / model.bits_per_test:
        model.cost_per_bit = cost_per_bit
    pairs = _closest_pairs(model)
    costs = np.array([_pair_cost(model, first, second, np.zeros(_GRID + 2)) for first, second in pairs.tolist()])
    order = np.argsort(-costs, kind="stable")[: np.count_nonzero(costs > 2 * _WORTHWHILE_TESTS * cheapest)]
    model.pair_costs = costs[order]
    model.pairs = model.best_action[pairs[order]]


@inlined
def capacity_bound(class_weights: Floats, n_classes: int, mass: Lanes, cost_per_bit: float, penalty: float) -> Lanes:
    """Charge for the information that a tree must gather, at the best rate that any test offers.

    No test tells more than its channel capacity, so a tree's tests cost at least `cost_per_bit` times
    H(class) - H(class | action). Coding the class with 2^-beta for each wrong one against 1 for the action's own
    shows that H(class | action) <= beta P(error) + log2(1 + (n - 1) 2^-beta). At beta = penalty / cost_per_bit,
    the errors pay for the first term.
    """
    bits = x_log_x(mass) - mass * math.log2(1 + (n_classes - 1) * 2.0 ** (-penalty / cost_per_bit))
    for index in range(n_classes):
        bits -= x_log_x(load(class_weights, index))
    return bits * cost_per_bit


@search_kernel(Model, array(float, 2))
def _least_cost_per_bit(model: Model, divergences: Floats) -> float:
    """A test's capacity is at most its largest divergence from any one distribution q over its outcomes."""
    least = spread(HUGE)
    for block in range(model.n_blocks):
        total = spread(0.0)
        divergences[:] = 0
        for row in model.likelihood[model.first_row[block] : model.first_row[block + 1]]:
            highest = spread(TINY)  # q is in proportion to each outcome's highest probability
            for state in range(len(row)):
                highest = maximum(highest, load(row, state))
            total += highest
            for state in range(len(row)):
                store(divergences, state, load(divergences, state) + x_log_x(load(row, state) / highest) * highest)
        largest = spread(-HUGE)
        for state in range(len(divergences)):
            largest = maximum(largest, load(divergences, state))
        cost_per_bit = load(model.cost, block) / (largest + x_log_x(total) / total + _LEAST_CAPACITY)
        least = minimum(least, if_less(counting_from(block * WIDTH), model.n_tests, cost_per_bit, HUGE))
    return least_lane(least)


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
    """Take equal weight from both states of each hard pair, and return what telling those apart must cost.

    A tree's cost is linear in the weights, so the optimum for a sum of weights is at least the sum of the optima.
    The result plus any lower bound for the weights that are left is therefore a lower bound.
    """
    class_weights, cost = search.class_weights, spread(0.0)
    for live in search.live_pairs[: search.n_live_pairs]:
        first, second = load(class_weights, live[0]), load(class_weights, live[1])
        shared = minimum(first, second)
        store(class_weights, live[0], first - shared)
        store(class_weights, live[1], second - shared)
        cost += shared * search.model.pair_costs[live[2]]
    return cost


def _closest_pairs(model: Model) -> Ints:
    """Return the pairs of likely states, each alone in its class, that even their best test hardly tells apart."""
    problem, weights = model.problem, model.prior * model.scale
    members = np.bincount(model.best_action, weights > 0)
    states = np.flatnonzero((weights > 0) & (members[model.best_action] == 1))
    n_pairs = min(MOST_PAIRS, _PAIR_WORK // len(problem.columns))
    states = states[np.argsort(-weights[states], kind="stable")[: min(_MOST_PAIRED_STATES, n_pairs + 1)]]
    roots = np.sqrt(problem.columns[:, states])
    overlap = np.ones((len(states), len(states)))
    for start, stop in zip(problem.offsets[:-1], problem.offsets[1:], strict=True):
        np.minimum(overlap, roots[start:stop].T @ roots[start:stop], out=overlap)
    first, second = np.triu_indices(len(states), 1)
    closest = np.argsort(-overlap[first, second], kind="stable")[:n_pairs]
    return states[np.stack([first[closest], second[closest]], axis=1)]


@search_kernel(Model, INTEGER, INTEGER, array(float))
def _pair_cost(model: Model, first: int, second: int, value: Floats) -> float:
    """Return a lower bound on the optimum with weight 1 on each of two states, even if tests may repeat.

    That optimum is a concave function of the posterior, so it lies above the chords between lower bounds on a
    grid. `value` starts as zeros, and each Bellman update through those chords gives a lower bound again.
    """
    for step in range(2 * _SWEEPS * _GRID):
        point = _GRID - abs(step % (2 * _GRID) - _GRID)  # up the grid and down again
        share = point / _GRID
        least = model.penalty * min(share, 1 - share)
        for test in range(model.n_tests):
            (block, lane), cost = place_of(test), cost_of(model, test)
            for row in model.likelihood[model.first_row[block] : model.first_row[block] + model.n_outcomes[test]]:
                weight = share * row[first, lane]
                mass = weight + (1 - share) * row[second, lane]
                position = _GRID * weight / max(mass, TINY)
                left = int(position)
                cost += mass * (value[left] + (position - left) * (value[left + 1] - value[left]))
            least = min(least, cost)
        value[point] = least
    return 2 * value[_GRID // 2]
