"""A decision tree, held as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dtexp.checks import Floats, Ints, Names

if TYPE_CHECKING:
    from dtexp.evaluation import Evaluation
    from dtexp.problem import Problem

LEAF = -1


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A procedure of tests that ends in an action.

    Node 0 is the root, and a parent comes before its children. `test[node]` indexes `tests`, or is `LEAF`.
    A test node has a child for every outcome: outcome x leads to node `first_child[node] + x`.
    An outcome that was impossible when the tree was made leads to a leaf with its parent's action,
    so the tree still has an answer under other probabilities.

    `action[node]` indexes `actions`; at a test node it is the action to take if testing must stop there.
    `reach[node]` is the chance of reaching the node in the problem that the tree was made for.
    """

    test: Ints
    action: Ints
    first_child: Ints
    reach: Floats
    tests: Names
    outcomes: tuple[Names, ...]
    actions: Names

    @property
    def n_nodes(self) -> int:
        return len(self.test)

    @property
    def n_leaves(self) -> int:
        return int((self.test == LEAF).sum())

    @cached_property
    def depth(self) -> Ints:
        """The number of tests above each node."""
        depth = [0] * self.n_nodes
        for node, parent in enumerate(self.parent.tolist()[1:], start=1):
            depth[node] = depth[parent] + 1
        return np.array(depth)

    @property
    def height(self) -> int:
        return int(self.depth.max())

    @cached_property
    def n_children(self) -> Ints:
        # LEAF is -1, so it picks the appended 0.
        return np.array([*map(len, self.outcomes), 0])[self.test]

    @cached_property
    def parent(self) -> Ints:
        """The parent of each node; the root has -1."""
        parents, _, children = self.branches(np.arange(self.n_nodes))
        parent = np.full(self.n_nodes, -1)
        parent[children] = parents
        return parent

    def children(self, node: int) -> range:
        """Return the children of a node, in the order of its test's outcomes."""
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    def branches(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """Return (position of the parent in `nodes`, outcome, child) for every branch out of `nodes`."""
        counts = self.n_children[nodes]
        position = np.repeat(np.arange(len(nodes)), counts)
        outcome = np.arange(len(position)) - (np.cumsum(counts) - counts)[position]
        return position, outcome, self.first_child[nodes][position] + outcome

    def cut(self, stops: NDArray[np.bool_]) -> "Tree":
        """Return the tree with each node where `stops[node]` holds turned into a leaf."""
        levels = [np.zeros(1, np.int64)]
        while len(levels[-1]):
            levels.append(self.branches(levels[-1][~stops[levels[-1]]])[2])
        kept = np.concatenate(levels)
        test = np.where(stops[kept], LEAF, self.test[kept])
        counts = np.where(test == LEAF, 0, self.n_children[kept])
        first_child = np.where(test == LEAF, LEAF, 1 + np.cumsum(counts) - counts)
        return replace(self, test=test, action=self.action[kept], first_child=first_child, reach=self.reach[kept])

    def evaluate(self, problem: "Problem") -> "Evaluation":
        """Return the expected test cost, loss and cost on any problem that has the names this tree uses."""
        from dtexp.evaluation import evaluate

        return evaluate(self, problem)

    def decide(self, results: Mapping[str, Any]) -> str:
        """Return the action for one case, given as {test: outcome}."""
        node = 0
        while (test := self.test[node]) != LEAF:
            name, outcomes = self.tests[test], self.outcomes[test]
            if name not in results or str(results[name]) not in outcomes:
                raise ValueError(f"results must give test {name!r} one of the outcomes {', '.join(outcomes)}")
            node = self.first_child[node] + outcomes.index(str(results[name]))
        return self.actions[self.action[node]]

    def to_dict(self) -> dict[str, Any]:
        """Return nested `{"test": name, "branches": {outcome: node}}` and `{"action": name}`."""
        nodes: list[dict[str, Any]] = [{} for _ in range(self.n_nodes)]
        rows = zip(nodes, self.test.tolist(), self.action.tolist(), self.first_child.tolist(), strict=True)
        for node, test, action, first in rows:
            if test == LEAF:
                node["action"] = self.actions[action]
            else:
                node["test"] = self.tests[test]
                node["branches"] = {name: nodes[first + x] for x, name in enumerate(self.outcomes[test])}
        return nodes[0]

    def _repr_svg_(self) -> str:
        """Draw the tree in a notebook."""
        from dtexp.io.picture import tree_to_svg

        return tree_to_svg(self)

    def __repr__(self) -> str:
        return f"Tree({self.n_nodes} nodes, {self.n_leaves} leaves, height {self.height})"
