"""Three ways to cut back a grown tree. Each prices every node as a leaf, and keeps the cheapest subtree."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincinv

from dtexp.checks import Floats, Ints
from dtexp.learn.features import Rows
from dtexp.learn.learned_tree import Flags, LearnedTree

Grower = Callable[[Rows], LearnedTree]

_TIE = 1e-9  # in rows; the smaller tree wins
_N_STRENGTHS = 40


def pessimistic_errors(errors: Floats, totals: Floats, confidence: float) -> Floats:
    """Return C4.5's N U(E, N), where U is the error rate at which E errors or fewer in N have chance `confidence`."""
    return totals * betaincinv(errors + 1, totals - errors, 1 - confidence)


def prune_pessimistically(tree: LearnedTree, confidence: float) -> LearnedTree:
    return cheapest_subtree(tree, pessimistic_errors(_training_errors(tree), tree.weights.sum(axis=1), confidence))


def grow_with_reduced_error(grow: Grower, data: Rows, folds: Ints) -> LearnedTree:
    """Grow on all folds but the last, then keep the smallest subtree with the fewest errors on that one."""
    held_out = folds == folds.max()
    if held_out.all():
        return grow(data)
    tree = grow(data.subset(~held_out))
    return cheapest_subtree(tree, _held_out_errors(tree, data.subset(held_out)))


def grow_with_best_strength(grow: Grower, data: Rows, folds: Ints) -> tuple[LearnedTree, float]:
    """Minimise error rate + strength * leaves, at the greatest strength with the least cross-validated error."""
    n_rows = len(data.labels)
    strengths = np.concatenate([np.geomspace(0.5, 0.25 / n_rows, _N_STRENGTHS), [0.0]])
    errors = np.zeros(len(strengths))
    for fold in np.unique(folds) if folds.any() else ():
        tree = grow(data.subset(folds != fold))
        stops = _stops(tree, _training_errors(tree)[:, None] + strengths * tree.weights[0].sum())
        below = np.repeat(_held_out_errors(tree, data.subset(folds == fold))[:, None], len(strengths), axis=1)
        for level in reversed(tree.levels):
            below[level] = np.where(stops[level], below[level], _sum_over_children(tree, level, below))
        errors += below[0]
    strength = float(strengths[errors.argmin()])
    tree = grow(data)
    return cheapest_subtree(tree, _training_errors(tree) + strength * n_rows), strength


def stratified_folds(labels: Ints, n_folds: int, random: np.random.RandomState) -> Ints:
    """Deal each class's rows round the folds. Unlike StratifiedKFold, this accepts classes of any size."""
    shuffled = random.permutation(len(labels))
    folds = np.empty(len(labels), np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


def _training_errors(tree: LearnedTree) -> Floats:
    return tree.weights.sum(axis=1) - tree.weights.max(axis=1)


def _held_out_errors(tree: LearnedTree, data: Rows) -> Floats:
    errors = np.zeros(len(tree.splits))
    for node, rows in tree.visits(data.values):
        errors[node] = np.count_nonzero(data.labels[rows] != tree.action[node])
    return errors


def cheapest_subtree(tree: LearnedTree, leaf_costs: Floats) -> LearnedTree:
    return tree.cut(_stops(tree, leaf_costs[:, None])[:, 0])


def _stops(tree: LearnedTree, leaf_costs: Floats) -> Flags:
    """For each column of `leaf_costs[node]`, tell where a leaf costs no more than the best subtree."""
    costs, stops = leaf_costs.copy(), np.ones(leaf_costs.shape, bool)
    for level in reversed(tree.levels):
        subtree = _sum_over_children(tree, level, costs)
        stops[level] = (tree.n_children[level] == 0)[:, None] | (costs[level] <= subtree + _TIE)
        costs[level] = np.where(stops[level], costs[level], subtree)
    return stops


def _sum_over_children(tree: LearnedTree, level: slice, values: Floats) -> Floats:
    children = slice(level.stop, level.stop + tree.n_children[level].sum())
    sums = np.zeros_like(values[level])
    np.add.at(sums, tree.parent[children] - level.start, values[children])
    return sums
