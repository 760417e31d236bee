"""Estimate a `Problem` from rows, and turn its solution back into a tree over the rows' own features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import softmax

from dtexp.checks import Floats, Ints
from dtexp.evaluation import bind, joint_weights
from dtexp.learn.features import Rows, as_text
from dtexp.learn.learned_tree import LearnedTree
from dtexp.learn.splits import NumericSplit, Split, n_branches, route
from dtexp.problem import Problem
from dtexp.tree import LEAF, Tree

MODELS = ("independent", "rows")


@dataclass(frozen=True)
class Estimate:
    """A distribution over states: `class_shares[u, c]` is the chance that state u has class c."""

    prior: Floats
    likelihood: list[Floats]
    class_shares: Floats


def estimate(model: str, data: Rows, tests: Sequence[Split], alpha: float) -> Estimate:
    everyone = np.arange(len(data.labels))
    outcomes = np.array([route(test, data.values, everyone) for test in tests], np.int64).reshape(-1, len(everyone))
    widths = [n_branches(test) for test in tests]
    estimator = _independent if model == "independent" else _joint
    return estimator(outcomes, widths, data.labels, len(data.classes), alpha)


def _independent(outcomes: Ints, widths: list[int], labels: Ints, n_classes: int, alpha: float) -> Estimate:
    """The states are the classes, and each outcome's count in each class starts at alpha."""
    counts = [_counts(labels, n_classes, test, width) + alpha for test, width in zip(outcomes, widths, strict=True)]
    likelihood = [table / table.sum(axis=1, keepdims=True) for table in counts]
    return Estimate(np.bincount(labels) / len(labels), likelihood, np.eye(n_classes))


def _joint(outcomes: Ints, widths: list[int], labels: Ints, n_classes: int, alpha: float) -> Estimate:
    """The states are the distinct rows of outcomes, so no test is noisy and any dependence among them is kept."""
    state = np.zeros(len(labels), np.int64)
    for test, width in zip(outcomes, widths, strict=True):
        if state.max() >= np.iinfo(np.int64).max // (width + 1):
            state = np.unique(state, return_inverse=True)[1]
        state = state * width + test
    _, examples, state = np.unique(state, return_index=True, return_inverse=True)
    counts = _counts(state, len(examples), labels, n_classes)
    prior = counts.sum(axis=1) / len(labels)
    if alpha:
        naive = _independent(outcomes, widths, labels, n_classes, 0.5)
        evidence = np.tile(np.log(naive.prior), (len(examples), 1))
        for table, test in zip(naive.likelihood, outcomes, strict=True):
            evidence += np.log(table.T)[test[examples]]
        counts += alpha * softmax(evidence, axis=1)
    likelihood = [np.eye(width)[test[examples]] for test, width in zip(outcomes, widths, strict=True)]
    return Estimate(prior, likelihood, counts / counts.sum(axis=1, keepdims=True))


def _counts(rows: Ints, n_rows: int, columns: Ints, n_columns: int) -> Floats:
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, -1).astype(float)


def as_problem(
    found: Estimate, data: Rows, tests: Sequence[Split], rho: float, costs: Floats, loss: Floats, model: str
) -> Problem:
    classes = [as_text(label) for label in data.classes]
    described = [(test if test.default else replace(test, default=-1)).describe(data.features) for test in tests]
    return Problem(
        found.prior,
        found.likelihood,
        rho,
        found.class_shares @ loss,
        costs[[test.features[0] for test in tests]],
        states=classes if model == "independent" else None,
        tests=[name for name, _ in described],
        outcomes=[outcomes for _, outcomes in described],
        actions=classes,
    )


def as_learned(tree: Tree, problem: Problem, found: Estimate, data: Rows, tests: Sequence[Split]) -> LearnedTree:
    """Return the solver's tree without the branches that cannot be reached, and with a default at each test."""
    binding = bind(tree, problem)
    weights = np.zeros((tree.n_nodes, len(data.classes)))
    for nodes, joint in joint_weights(tree, problem, binding):
        weights[nodes] = joint @ found.class_shares
    reach = weights.sum(axis=1).tolist()
    narrowed = cache(lambda test, kept, heaviest: _narrowed(tests[test], kept, heaviest))
    order = [0]
    splits: list[Split | None] = []
    for node in order:
        if tree.test[node] == LEAF:
            splits.append(None)
            continue
        children = tree.children(node)
        kept = tuple(outcome for outcome, child in enumerate(children) if reach[child] > 0)
        heaviest = max(kept, key=lambda outcome: reach[children[outcome]])
        splits.append(narrowed(binding.test[node], kept, heaviest))
        order += [children[outcome] for outcome in kept]
    return LearnedTree(data.features, data.classes, tuple(splits), weights[order], binding.action[order])


def _narrowed(test: Split, kept: tuple[int, ...], heaviest: int) -> Split:
    """Keep some outcomes of a test. A dropped bin joins the next one below, or above if there is none."""
    ordinary = [outcome for outcome in kept if outcome < test.n_ordinary]
    default = kept.index(test.n_ordinary if test.n_ordinary in kept else heaviest)
    if isinstance(test, NumericSplit):
        return replace(test, cuts=tuple(test.cuts[outcome - 1] for outcome in ordinary[1:]), default=default)
    return replace(test, groups=tuple(test.groups[outcome] for outcome in ordinary), default=default)
