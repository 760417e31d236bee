"""The new attributes of an LTree node: Fisher's linear discriminants of the rows that reach it."""

import numpy as np
from scipy.linalg import eigh

from dtexp.checks import Floats, Ints
from dtexp.learn.splits import Projection

_RIDGE = 1e-3  # keeps the scatter of standardised features invertible when some are collinear
_NEGLIGIBLE = 1e-3  # relative to the largest; such a term would cost a test and change nothing
_DIGITS = 4


def discriminants(features: Ints, values: Floats, labels: Ints, weights: Floats) -> list[Projection]:
    """Return up to q - 1 projections of `values[i]`, the values of `features[i]`, that best separate q classes.

    A class takes part if it has more rows than there are features, and a feature if it varies and most rows have it.
    """
    known = ~np.isnan(values)
    usable = (2 * (known @ weights) > weights.sum()) & (np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1))
    class_weights = np.bincount(labels, weights)
    classes = np.flatnonzero(class_weights > usable.sum())
    if usable.sum() < 2 or len(classes) < 2:
        return []
    standard, spread = _standardised(values[usable], known[usable], weights)
    membership = (labels == classes[:, None]) * weights
    shares = class_weights[classes] / class_weights[classes].sum()
    means = standard @ membership.T / class_weights[classes]
    within = (standard * membership.sum(axis=0)) @ standard.T / membership.sum() - (means * shares) @ means.T
    centred = means - (means @ shares)[:, None]
    separations, directions = eigh((centred * shares) @ centred.T, within + _RIDGE * np.eye(len(within)))
    best = [i for i in np.argsort(-separations)[: len(classes) - 1] if separations[i] > _NEGLIGIBLE]
    projections = [_rounded(features[usable], directions[:, i], spread) for i in best]
    return [projection for projection in projections if len(projection.features) > 1]


def _standardised(values: Floats, known: np.ndarray, weights: Floats) -> tuple[Floats, Floats]:
    """Return the values with mean 0 and variance 1, a missing one at the mean, and what they were divided by."""
    totals = known @ weights
    centred = np.where(known, values - (np.where(known, values, 0) @ weights / totals)[:, None], 0)
    largest = np.abs(centred).max(axis=1)
    spread = largest * np.sqrt((centred / largest[:, None]) ** 2 @ weights / totals)
    return centred / spread[:, None], spread


def _rounded(features: Ints, direction: Floats, spread: Floats) -> Projection:
    """Round the weights before any split uses them, so that the printed formula is the test itself."""
    leading = np.abs(direction).argmax()
    kept = np.abs(direction) > _NEGLIGIBLE * abs(direction[leading])
    weights = direction / direction[leading] * (spread[leading] / spread)
    return Projection(tuple(features[kept].tolist()), tuple(float(f"{w:.{_DIGITS}g}") for w in weights[kept]))
