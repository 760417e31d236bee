"""Score the splits that a node could make. Rows carry weights, as a missing value shares its row among branches."""

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.solvers.criteria import GINI, INFORMATION_GAIN, impurity, split_score
from dtexp.solvers.jit import helper, kernel

TIE = 1e-10  # scores this close are equal, and the first of them wins

# The columns of a row of scores. An attribute with no CHOICES has no split with two branches of enough weight.
GAIN, SPLIT_INFORMATION, CHOICES, LOW, HIGH = range(5)
N_SCORES = 5


@helper
def _rate(criterion: int, table: Floats, total: float, scores: Floats) -> None:
    """As in C4.5, rows that lack the value dilute the gain, and count as one more branch in the split information."""
    sizes = np.zeros(len(table) + 1)
    known = 0.0
    for branch in range(len(table)):
        for weight in table[branch]:
            sizes[branch] += weight
        known += sizes[branch]
    sizes[-1] = total - known
    scores[GAIN] = split_score(GINI if criterion == GINI else INFORMATION_GAIN, table) * known / total
    scores[SPLIT_INFORMATION] = impurity(INFORMATION_GAIN, sizes) / total


@helper
def _scan(
    criterion: int, values: Floats, order: Ints, labels: Ints, weights: Floats, least: float, table: Floats, out: Floats
) -> None:
    """Find the cut that leaves the least impurity, and fill `table` with its two branches."""
    below, above = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    known = passed = 0.0
    for row in order:
        above[labels[row]] += weights[row]
        known += weights[row]
    best = 0.0
    for i in range(len(order) - 1):
        row, following = order[i], order[i + 1]
        below[labels[row]] += weights[row]
        above[labels[row]] -= weights[row]
        passed += weights[row]
        if values[row] == values[following] or min(passed, known - passed) < least - TIE:
            continue
        left = impurity(criterion, below) + impurity(criterion, above)
        if out[CHOICES] == 0 or left < best - TIE * known:
            best, out[LOW], out[HIGH] = left, values[row], values[following]
            for c in range(len(below)):
                table[0, c], table[1, c] = below[c], above[c]
        out[CHOICES] += 1


@kernel
def score_thresholds(
    criterion: int,
    values: Floats,
    order: Ints,
    n_known: Ints,
    labels: Ints,
    weights: Floats,
    class_weights: Floats,
    least: float,
) -> Floats:
    """Score the best cut of each row of `values`, which `order[a, :n_known[a]]` sorts. It lies between LOW and HIGH."""
    scores = np.zeros((len(values), N_SCORES))
    table = np.zeros((2, len(class_weights)))
    for a in range(len(values)):
        _scan(criterion, values[a], order[a, : n_known[a]], labels, weights, least, table, scores[a])
        if scores[a, CHOICES] > 0:
            _rate(criterion, table, class_weights.sum(), scores[a])
    return scores


@kernel
def score_categories(
    criterion: int, codes: Ints, widths: Ints, labels: Ints, weights: Floats, class_weights: Floats, least: float
) -> Floats:
    """Score one branch a category for each row of `codes`, where a negative code is a missing value."""
    scores = np.zeros((len(codes), N_SCORES))
    for a in range(len(codes)):
        table = np.zeros((widths[a], len(class_weights)))
        for row in range(len(labels)):
            if codes[a, row] >= 0:
                table[codes[a, row], labels[row]] += weights[row]
        large = 0
        for branch in range(len(table)):
            large += table[branch].sum() >= least - TIE
        if large >= 2:
            scores[a, CHOICES] = 1
            _rate(criterion, table, class_weights.sum(), scores[a])
    return scores
