"""The capacity bound: a noisy test tells less than a bit, however it is used."""

import math

from dtexp.checks import Floats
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
from dtexp.solvers.model import Model
from dtexp.solvers.structs import array

_WORTHWHILE_MARKUP = 1.03  # on the price of a noiseless bit; below it the Huffman bound is as good
_ROUNDING = 1e-12


def add_capacity_bound(model: Model) -> None:
    """Turn the bound on, if it can help on this problem."""
    cost_per_bit = _least_cost_per_bit(model, empty_rows(len(model.prior)))
    if _WORTHWHILE_MARKUP * model.cheapest / model.bits_per_test < cost_per_bit < HUGE:
        model.cost_per_bit = cost_per_bit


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
        cost_per_bit = load(model.cost, block) / (largest + x_log_x(total) / total + _ROUNDING)
        least = minimum(least, if_less(counting_from(block * WIDTH), model.n_tests, cost_per_bit, HUGE))
    return least_lane(least)
