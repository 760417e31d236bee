"""Turn each feature into one test with a few outcomes."""

import math
from itertools import pairwise

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.learn.features import Rows
from dtexp.learn.growing import threshold_scores
from dtexp.learn.scans import CHOICES, GAIN, HIGH, LOW
from dtexp.learn.splits import CategorySplit, NumericSplit, Split, cut_between, single
from dtexp.solvers.criteria import INFORMATION_GAIN


def as_test(data: Rows, feature: int, max_bins: int) -> Split:
    """Return a split with a branch for each category or bin, and one more if some rows lack the value."""
    values = data.values[feature]
    known = ~np.isnan(values)
    if (categories := data.features[feature].categories) is not None:
        groups = tuple((code,) for code in range(len(categories)))
        return CategorySplit(feature, groups, 0 if known.all() else len(groups))
    cuts = bin_edges(values[known], data.labels[known], max_bins)
    return NumericSplit(single(feature), cuts, len(cuts) + 1 if known.any() and not known.all() else 0)


def bin_edges(values: Floats, labels: Ints, max_bins: int) -> tuple[float, ...]:
    """Give each value a bin if there are few. Otherwise add the most informative cut while it pays for itself."""
    distinct = np.unique(values)
    if len(distinct) <= max_bins:
        return tuple(cut_between(low, high) for low, high in pairwise(distinct.tolist()))
    cuts: list[float] = []
    offers = _best_cut(values, labels)
    while offers and len(cuts) + 1 < max_bins:
        offers.sort(key=lambda offer: (offer[0], -offer[1]))
        _, cut, values, labels = offers.pop()
        cuts.append(cut)
        for side in (values <= cut, values > cut):
            offers += _best_cut(values[side], labels[side])
    if not cuts:
        # A feature that says nothing alone may still say something together with another.
        middle = min(int(np.searchsorted(distinct, np.median(values), side="right")), len(distinct) - 1)
        cuts.append(cut_between(distinct[middle - 1], distinct[middle]))
    return tuple(sorted(cuts))


def _best_cut(values: Floats, labels: Ints) -> list[tuple[float, float, Floats, Ints]]:
    """Return (bits saved, cut, values, labels) in a list, which is empty if the cut takes more bits than it saves."""
    class_weights = np.bincount(labels).astype(float)
    scores = threshold_scores(INFORMATION_GAIN, values[None], labels, np.ones(len(labels)), class_weights, 1.0)[0]
    # To describe a cut, name its place, and the side that each class leans to.
    description = math.log2(max(scores[CHOICES], 1)) + np.count_nonzero(class_weights)
    saved = scores[GAIN] * len(labels) - description
    return [(saved, cut_between(scores[LOW], scores[HIGH]), values, labels)] if saved > 0 else []
