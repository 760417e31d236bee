"""A tree learned from rows: all that is needed to predict, show and save it, whichever learner made it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtexp.checks import Floats, Ints
from dtexp.learn.features import Feature, as_text, encode
from dtexp.learn.splits import Split, members, n_branches, route
from dtexp.tree import LEAF, Tree

Flags = NDArray[np.bool_]

DEFAULT_RULE = 'A missing value or an unlisted category follows the branch that says "missing".'


@dataclass(frozen=True, eq=False, repr=False)
class LearnedTree:
    """Nodes in breadth-first order: `splits[node]` is None at a leaf, and children follow in the order of branches.

    `weights[node, c]` is the training weight of class c at a node, and `action[node]` indexes `classes`.
    """

    features: tuple[Feature, ...]
    classes: np.ndarray
    splits: tuple[Split | None, ...]
    weights: Floats
    action: Ints

    @cached_property
    def n_children(self) -> Ints:
        return np.array([n_branches(split) for split in self.splits])

    @cached_property
    def first_child(self) -> Ints:
        return 1 + np.cumsum(self.n_children) - self.n_children

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes of each depth."""
        levels = [slice(0, 1)]
        while count := int(self.n_children[levels[-1]].sum()):
            levels.append(slice(levels[-1].stop, levels[-1].stop + count))
        return levels

    @cached_property
    def parent(self) -> Ints:
        return np.concatenate([[-1], np.repeat(np.arange(len(self.splits)), self.n_children)])

    @cached_property
    def used_features(self) -> frozenset[int]:
        return frozenset(f for split in self.splits if split is not None for f in split.features)

    @cached_property
    def tree(self) -> Tree:
        """The same tree with every test and branch spelled out, for the exports."""
        distinct = dict.fromkeys(split for split in self.splits if split is not None)
        position: dict[Split | None, int] = {split: i for i, split in enumerate(distinct)}
        described = [split.describe(self.features) for split in distinct]
        return Tree(
            test=np.array([position.get(split, LEAF) for split in self.splits]),
            action=self.action,
            first_child=np.where(self.n_children > 0, self.first_child, LEAF),
            reach=self.weights.sum(axis=1) / self.weights[0].sum(),
            tests=tuple(name for name, _ in described),
            outcomes=tuple(outcomes for _, outcomes in described),
            actions=tuple(map(as_text, self.classes)),
        )

    def predict(self, table: Any) -> np.ndarray:
        """Return the class of each row. A DataFrame needs only the columns that the tree tests."""
        return self.classes[self.action[self.leaves(encode(self.features, table, self.used_features))]]

    def visits(self, values: Floats) -> Iterator[tuple[int, Ints]]:
        """Yield (node, the encoded rows that pass through it) for every node that some row reaches, parents first."""
        pending = [(0, np.arange(values.shape[1]))]
        while pending:
            node, rows = pending.pop()
            yield node, rows
            if (split := self.splits[node]) is not None:
                parts = members(route(split, values, rows), self.n_children[node])
                pending += [
                    (child, rows[part]) for child, part in enumerate(parts, self.first_child[node]) if len(part)
                ]

    def leaves(self, values: Floats) -> Ints:
        leaves = np.zeros(values.shape[1], np.int64)
        for node, rows in self.visits(values):
            if self.splits[node] is None:
                leaves[rows] = node
        return leaves

    def features_read(self, values: Floats) -> Flags:
        """Return `read[row, feature]`: whether the row's path tests the feature."""
        read = np.zeros(values.shape, bool)
        for node, rows in self.visits(values):
            if (split := self.splits[node]) is not None:
                for feature in split.features:
                    read[feature, rows] = True
        return read.T

    def cut(self, stops: Flags) -> "LearnedTree":
        """Return the tree with each node where `stops[node]` holds turned into a leaf."""
        kept = np.ones(len(self.splits), bool)
        for level in self.levels[1:]:
            kept[level] = kept[self.parent[level]] & ~stops[self.parent[level]]
        splits = tuple(None if stops[node] else self.splits[node] for node in np.flatnonzero(kept).tolist())
        return replace(self, splits=splits, weights=self.weights[kept], action=self.action[kept])

    def __repr__(self) -> str:
        return f"LearnedTree({len(self.splits)} nodes, {len(self.features)} features, {len(self.classes)} classes)"
