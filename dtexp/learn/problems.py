"""Estimate a `Problem` from rows, and turn its solution back into a tree over the rows' own features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax, xlogy

from dtexp.checks import Floats, Ints
from dtexp.evaluation import Binding, bind, joint_weights, prune
from dtexp.learn.features import Rows, as_text
from dtexp.learn.learned_tree import LearnedTree
from dtexp.learn.pruning import cheapest_subtree
from dtexp.learn.scans import TIE
from dtexp.learn.splits import NO_BRANCH, NumericSplit, Split, n_branches, route
from dtexp.problem import Problem
from dtexp.solution import Solution
from dtexp.solvers import solve
from dtexp.tree import LEAF, Tree

MODELS = ("independent", "rows")

_BASE_WORK, _WORK_PER_CELL = 5e8, 500  # about half a second, and more for a table with many cells
_LEAST_ROWS = 0.1  # expected at a node, for its test to be kept
_BACKOFF_ALPHA = 0.5  # of the independent model toward which the rows model is smoothed


@dataclass(frozen=True)
class Fit:
    problem: Problem
    solution: Solution
    learned: LearnedTree


@dataclass(frozen=True)
class Task:
    """All that a problem needs besides rows: `costs[feature]`, `loss[true class, predicted class]` and the tests."""

    tests: Sequence[Split]
    alpha: float
    rho: float
    costs: Floats
    loss: Floats

    def fit(self, data: Rows, model: str, effort: float | None, **options: Any) -> Fit:
        """Estimate a problem and solve it. `effort` scales the repeatable limit on the search; None lifts it."""
        everyone = np.arange(len(data.labels))
        outcomes = [route(test, data.values, everyone) for test in self.tests]
        estimate = _independent if model == "independent" else _joint
        found = estimate(outcomes, [n_branches(test) for test in self.tests], data, self.alpha)
        problem = self._problem(found, data)
        if effort is not None:
            options["work_limit"] = int(effort * (_BASE_WORK + _WORK_PER_CELL * problem.columns.size))
        solution = solve(problem, **options)
        if solution.status == "interrupted":
            # A search or a cross-validation must stop too, not go on with a half-made tree.
            raise KeyboardInterrupt
        tree = solution.tree
        # Smoothing makes every series of outcomes possible, and the solver plans for all of them.
        unsupported = (tree.test != LEAF) & (tree.reach * len(everyone) < _LEAST_ROWS)
        if unsupported.any():
            tree = prune(tree.cut(unsupported), problem)
        learned = self._learned(tree, problem, found, data)
        if model == "rows" and self.alpha:
            learned = self._without_flukes(learned, len(everyone))
        return Fit(problem, solution, learned)

    def cost(self, tree: LearnedTree, data: Rows) -> float:
        """Return the total cost of a tree on some rows."""
        losses = self.loss[data.labels, tree.action[tree.leaves(data.values)]]
        return float(tree.features_read(data.values).sum(axis=0) @ self.costs + self.rho * losses.sum())

    def _without_flukes(self, tree: LearnedTree, n_rows: int) -> LearnedTree:
        """Prune as if each leaf had alpha more rows and got them wrong, since a small leaf may be right by chance."""
        price = np.array([0.0 if split is None else self.costs[split.features[0]] for split in tree.splits])
        spent = np.zeros(len(price))
        for level in tree.levels[1:]:
            spent[level] = spent[tree.parent[level]] + price[tree.parent[level]]
        counts = n_rows * tree.weights
        usual_loss = self.loss.sum() / max(np.count_nonzero(self.loss), 1)
        losses = (counts @ self.loss).min(axis=1) + self.alpha * usual_loss
        return cheapest_subtree(tree, counts.sum(axis=1) * spent + self.rho * losses)

    def _problem(self, found: "_Estimate", data: Rows) -> Problem:
        # Which ordinary branch is the default differs from node to node, so the problem marks none of them.
        plain = [test if test.default else replace(test, default=NO_BRANCH) for test in self.tests]
        described = [test.describe(data.features) for test in plain]
        is_even = len({len(outcomes) for _, outcomes in described}) == 1  # one array is checked in one go
        return Problem(
            found.prior,
            np.array(found.likelihood) if is_even else found.likelihood,
            self.rho,
            found.class_shares @ self.loss,
            self.costs[[test.features[0] for test in self.tests]],
            states=found.states,
            tests=[name for name, _ in described],
            outcomes=[outcomes for _, outcomes in described],
            actions=map(as_text, data.classes),
        )

    def _learned(self, tree: Tree, problem: Problem, found: "_Estimate", data: Rows) -> LearnedTree:
        """Return the solver's tree without the branches that cannot be reached, and with a default at each test."""
        binding = bind(tree, problem)
        weights = _class_weights(tree, problem, binding, found)
        reach = weights.sum(axis=1).tolist()
        narrowed = cache(lambda test, kept, heaviest: _narrowed(self.tests[test], kept, heaviest))
        order = [0]
        splits: list[Split | None] = []
        for node in order:
            if tree.test[node] == LEAF:
                splits.append(None)
                continue
            children = tree.children(node)
            kept = tuple(outcome for outcome, child in enumerate(children) if reach[child] > 0)
            most = max(reach[child] for child in children)
            heaviest = next(outcome for outcome in kept if reach[children[outcome]] >= most * (1 - TIE))
            splits.append(narrowed(binding.test[node], kept, heaviest))
            order += [children[outcome] for outcome in kept]
        weights = weights[order]
        # Between classes that tie, take the first, whichever the solver's rounding favoured.
        action = (weights @ self.loss / weights.sum(axis=1, keepdims=True) / (self.loss.max() or 1)).round(12)
        return LearnedTree(data.features, data.classes, tuple(splits), weights, action.argmin(axis=1))


@dataclass(frozen=True)
class _Estimate:
    """A distribution over states: `class_shares[u, c]` is the chance that state u has class c."""

    prior: Floats
    likelihood: list[Floats]
    class_shares: Floats
    states: list[str] | None = None
    outcomes: Ints | None = None  # [test, state], if no test is noisy


def _independent(outcomes: list[Ints], widths: list[int], data: Rows, alpha: float) -> _Estimate:
    """The states are the classes, and each outcome's count in each class starts at alpha."""
    n_classes = len(data.classes)
    sizes = np.bincount(data.labels, minlength=n_classes)
    start = np.where(sizes > 0, alpha, 1.0)[:, None]  # a fold may lack a class
    counts = [_counts(data.labels, n_classes, *test) + start for test in zip(outcomes, widths, strict=True)]
    likelihood = [table / table.sum(axis=1, keepdims=True) for table in counts]
    return _Estimate(sizes / sizes.sum(), likelihood, np.eye(n_classes), [as_text(label) for label in data.classes])


def _joint(outcomes: list[Ints], widths: list[int], data: Rows, alpha: float) -> _Estimate:
    """The states are the distinct rows of outcomes, so no test is noisy and any dependence among them is kept.

    Each state's classes are those of its rows, and of alpha more rows that follow the independent model.
    """
    state = np.zeros(len(data.labels), np.int64)
    for test, width in zip(outcomes, widths, strict=True):
        if state.max() >= np.iinfo(np.int64).max // (width + 1):
            state = np.unique(state, return_inverse=True)[1]
        state = state * width + test
    _, examples, state = np.unique(state, return_index=True, return_inverse=True)
    counts = _counts(state, len(examples), data.labels, len(data.classes))
    prior = counts.sum(axis=1) / counts.sum()
    if alpha:
        naive = _independent(outcomes, widths, data, _BACKOFF_ALPHA)
        evidence = np.tile(xlogy(1, naive.prior), (len(examples), 1))
        for table, test in zip(naive.likelihood, outcomes, strict=True):
            evidence += np.log(table.T)[test[examples]]
        counts += alpha * softmax(evidence, axis=1)
    likelihood = [np.eye(width)[test[examples]] for test, width in zip(outcomes, widths, strict=True)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    return _Estimate(prior, likelihood, shares, outcomes=np.array([test[examples] for test in outcomes], np.int64))


def _class_weights(tree: Tree, problem: Problem, binding: Binding, found: _Estimate) -> Floats:
    """Return the chance of each class together with reaching each node."""
    weights = np.zeros((tree.n_nodes, found.class_shares.shape[1]))
    if found.outcomes is None:
        for nodes, joint in joint_weights(tree, problem, binding):
            weights[nodes] = joint @ found.class_shares
        return weights
    # Each state has one path, and weighing every state at every node would take time quadratic in the rows.
    states, nodes = np.arange(problem.n_states), np.zeros(problem.n_states, np.int64)
    while True:
        np.add.at(weights, nodes, found.prior[states, None] * found.class_shares[states])
        states, nodes = states[tree.test[nodes] != LEAF], nodes[tree.test[nodes] != LEAF]
        if not len(states):
            return weights
        nodes = tree.first_child[nodes] + found.outcomes[binding.test[nodes], states]


def _counts(rows: Ints, n_rows: int, columns: Ints, n_columns: int) -> Floats:
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, -1).astype(float)


def _narrowed(test: Split, kept: tuple[int, ...], heaviest: int) -> Split:
    """Keep some outcomes of a test. A dropped bin joins the next one below, or above if there is none."""
    ordinary = [outcome for outcome in kept if outcome < test.n_ordinary]
    default = kept.index(test.n_ordinary if test.n_ordinary in kept else heaviest)
    if isinstance(test, NumericSplit):
        return replace(test, cuts=tuple(test.cuts[outcome - 1] for outcome in ordinary[1:]), default=default)
    return replace(test, groups=tuple(test.groups[outcome] for outcome in ordinary), default=default)
