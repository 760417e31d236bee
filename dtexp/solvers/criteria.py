"""How much a split tells about the class: the criteria of greedy trees.

The three building blocks take floats or lanes, so that greedy and the learners share them.
"""

from dtexp.checks import Floats
from dtexp.solvers.jit import helper, inlined, kernel
from dtexp.solvers.lanes import TINY, Lanes, maximum, x_log_x

INFORMATION_GAIN, GAIN_RATIO, GINI = range(3)
CRITERION_CODES = {"information_gain": INFORMATION_GAIN, "gain_ratio": GAIN_RATIO, "gini": GINI}

_LEAST_SPLIT_INFORMATION = 1e-9  # bits; below this, rounding errors would pass for a large ratio


@inlined
def impurity_term(criterion: int, weight: Lanes) -> Lanes:
    return weight * weight if criterion == GINI else x_log_x(weight)


@inlined
def impurity_from(criterion: int, total: Lanes, terms: Lanes) -> Lanes:
    """Return the entropy in bits, or the Gini index, times the total weight, given the sum of the weights' terms."""
    return total - terms / maximum(total, TINY) if criterion == GINI else x_log_x(total) - terms


@inlined
def gain_score(criterion: int, gain: Lanes, total: Lanes, split_information: Lanes) -> Lanes:
    """Return the criterion's value, given the fall in impurity and the impurity of the branches' weights."""
    scale = maximum(split_information, total * _LEAST_SPLIT_INFORMATION) if criterion == GAIN_RATIO else total
    return gain / maximum(scale, TINY)


@helper
def impurity(criterion: int, weights: Floats) -> float:
    """Return the entropy in bits, or the Gini index, times the total weight."""
    total = terms = 0.0
    for weight in weights:
        total += weight
        terms += impurity_term(criterion, weight)
    return impurity_from(criterion, total, terms)


@kernel
def split_score(criterion: int, table: Floats) -> float:
    """Return the criterion's value for a split that sends weight `table[x, c]` of class c down branch x."""
    gain = impurity(criterion, table.sum(axis=0))
    for branch in table:
        gain -= impurity(criterion, branch)
    return gain_score(criterion, gain, table.sum(), impurity(criterion, table.sum(axis=1)))
