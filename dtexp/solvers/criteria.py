"""How much a split tells about the class: the criteria of greedy trees."""

import math

import numpy as np

from dtexp.checks import Floats
from dtexp.solvers.jit import helper, kernel

INFORMATION_GAIN, GAIN_RATIO, GINI = range(3)
CRITERION_CODES = {"information_gain": INFORMATION_GAIN, "gain_ratio": GAIN_RATIO, "gini": GINI}


@helper
def _x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@helper
def impurity(criterion: int, weights: Floats) -> float:
    """Return the entropy in bits, or the Gini index, times the total weight."""
    total = terms = 0.0
    for weight in weights:
        total += weight
        terms += weight * weight if criterion == GINI else _x_log_x(weight)
    if total <= 0:
        return 0.0
    return total - terms / total if criterion == GINI else _x_log_x(total) - terms


@kernel
def split_score(criterion: int, table: Floats) -> float:
    """Return the criterion's value for a split that sends weight `table[x, c]` of class c down branch x."""
    before = table.sum(axis=0)
    gain = impurity(criterion, before)
    for branch in table:
        gain -= impurity(criterion, branch)
    scale = impurity(criterion, table.sum(axis=1)) if criterion == GAIN_RATIO else np.sum(before)
    return gain / scale if scale > 0 else 0.0
