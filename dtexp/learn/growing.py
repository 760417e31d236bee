"""The top-down grower that ID3, C4.5 and LTree share."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.learn import scans
from dtexp.learn.discriminant import discriminants
from dtexp.learn.features import Rows
from dtexp.learn.learned_tree import LearnedTree
from dtexp.learn.scans import CHOICES, GAIN, HIGH, LOW, SPLIT_INFORMATION, TIE
from dtexp.learn.splits import NO_BRANCH, CategorySplit, NumericSplit, Projection, Split, cut_between, members, single
from dtexp.solvers.criteria import GAIN_RATIO, GINI

# C4.5 wants a tenth of the mean class on each side of a threshold, but never asks for more than 25 rows.
_SIDE_SHARE, _SIDE_LIMIT = 0.1, 25.0


@dataclass(frozen=True)
class Growth:
    """How to grow a tree.

    Attributes:
        criterion: a code of `dtexp.solvers.criteria`.
        least: the weight that two branches of a split must each have.
        cautious: apply C4.5's guards. A threshold pays for the bits that it took to choose, a split must gain
            something, and gain ratio chooses only among splits of at least average gain.
        oblique: add linear discriminants at each node, as LTree does.
    """

    criterion: int
    least: float
    max_depth: int | None
    cautious: bool
    oblique: bool


@dataclass(frozen=True)
class _Node:
    """The weighted rows at a node, and the attributes that may still split them."""

    rows: Ints
    weights: Floats
    categorical: Ints
    numeric: Ints
    projections: tuple[Projection, ...]
    depth: int


def grow(data: Rows, growth: Growth) -> LearnedTree:
    is_numeric = np.array([feature.categories is None for feature in data.features])
    n_rows = len(data.labels)
    root = _Node(np.arange(n_rows), np.ones(n_rows), np.flatnonzero(~is_numeric), np.flatnonzero(is_numeric), (), 0)
    pending = deque([root])
    splits: list[Split | None] = []
    weights = []
    while pending:
        node = pending.popleft()
        class_weights = np.bincount(data.labels[node.rows], node.weights, len(data.classes)).astype(float)
        split = None
        if node.depth != growth.max_depth and class_weights.sum() - class_weights.max() > TIE:
            split, node = _choose(data, node, class_weights, growth)
        if split is not None:
            children = list(_children(node, split.own_branches(data.values, node.rows), split.n_ordinary))
            split = replace(split, default=_first_best(np.array([child.weights.sum() for child in children])))
            pending += children
        splits.append(split)
        weights.append(class_weights)
    return LearnedTree(data.features, data.classes, tuple(splits), np.array(weights), np.argmax(weights, axis=1))


def threshold_scores(
    criterion: int, values: Floats, labels: Ints, weights: Floats, class_weights: Floats, least: float
) -> Floats:
    """Score the best threshold of each row of `values`."""
    values = np.ascontiguousarray(values)
    n_known = len(labels) - np.isnan(values).sum(axis=1)
    order = values.argsort(axis=1)  # NaN goes last
    return scans.score_thresholds(criterion, values, order, n_known, labels, weights, class_weights, least)


def _choose(data: Rows, node: _Node, class_weights: Floats, growth: Growth) -> tuple[Split | None, _Node]:
    """Return the best split, with no default branch yet, and the node with the attributes to pass down."""
    labels, total = data.labels[node.rows], class_weights.sum()
    numbers = data.values[node.numeric[:, None], node.rows]
    projections = node.projections
    if growth.oblique:
        projections += tuple(discriminants(node.numeric, numbers, labels, node.weights))
        numbers = np.vstack([numbers, *(projection.apply(data.values, node.rows) for projection in projections)])
    side = growth.least
    if growth.cautious:
        side = max(side, min(_SIDE_SHARE * total / len(class_weights), _SIDE_LIMIT))
    by_threshold = threshold_scores(growth.criterion, numbers, labels, node.weights, class_weights, side)
    codes = np.fmax(data.values[node.categorical[:, None], node.rows], -1).astype(np.int64, order="C")
    widths = data.n_categories[node.categorical]
    by_category = scans.score_categories(
        growth.criterion, codes, widths, labels, node.weights, class_weights, growth.least
    )

    # Ties go to the first column, and to a projection last.
    attributes = np.concatenate([node.categorical, node.numeric, len(data.features) + np.arange(len(projections))])
    order = attributes.argsort()
    scores = np.concatenate([by_category, by_threshold])
    merit = _merit(scores, total, growth)
    # Categories too small to split here are too small in every subset of these rows.
    node_after = replace(node, categorical=node.categorical[by_category[:, CHOICES] > 0], projections=projections)
    if not np.isfinite(merit).any():
        return None, node_after
    best = order[_first_best(merit[order])]
    attribute = int(attributes[best])
    if best < len(codes):
        present = np.unique(codes[best][codes[best] >= 0]).tolist()
        return CategorySplit(attribute, tuple((code,) for code in present), 0), node_after
    projection = single(attribute) if attribute < len(data.features) else projections[attribute - len(data.features)]
    return NumericSplit(projection, (cut_between(scores[best, LOW], scores[best, HIGH]),), 0), node_after


def _merit(scores: Floats, total: float, growth: Growth) -> Floats:
    """Return the criterion's value for each attribute, or minus infinity where it may not be chosen."""
    gain, allowed = scores[:, GAIN], scores[:, CHOICES] > 0
    if growth.cautious:
        if growth.criterion != GINI:
            gain = gain - np.log2(np.maximum(scores[:, CHOICES], 1)) / total
        allowed &= gain > TIE
        if allowed.any():
            allowed &= gain >= gain[allowed].mean() - TIE
    if growth.criterion == GAIN_RATIO:
        gain = gain / np.maximum(scores[:, SPLIT_INFORMATION], TIE)
    return np.where(allowed, gain, -np.inf)


def _first_best(merit: Floats) -> int:
    return int(np.argmax(merit >= merit.max() - TIE))


def _children(node: _Node, branches: Ints, count: int) -> Iterator[_Node]:
    """A row that lacks the value goes down every branch, in proportion to the rows that have it."""
    lacking = np.flatnonzero(branches == NO_BRANCH)
    known_weight = node.weights[branches != NO_BRANCH].sum()
    for part in members(branches, count):
        rows, weights = node.rows[part], node.weights[part]
        if len(lacking):
            shared = node.weights[lacking] * (weights.sum() / known_weight)
            rows, weights = np.concatenate([rows, node.rows[lacking]]), np.concatenate([weights, shared])
        yield _Node(rows, weights, node.categorical, node.numeric, node.projections, node.depth + 1)
