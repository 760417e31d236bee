"""What every export says about a tree: its wording, its figures, and which branches are shown."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from dtexp.analysis.explanation import explain, subtree_sums
from dtexp.io.wording import count, figure, one_line, percent
from dtexp.problem import Problem
from dtexp.tree import LEAF, Tree

_COMPARISONS = ("<", ">", "≤", "≥", "!= ", "in (")


class Outline:
    """A tree cut down to its likeliest `max_leaves` ends, each a leaf or a folded branch.

    Args:
        problem: adds confidence and cost to go, and replaces the tree's own chances of reaching each node.
        missing_note: says what to do about a missing result; each test then shows the action to take without it.
        complete: whether to keep outcomes that cannot occur. Only a problem can show that, and not for a tree with
            a `missing_note`, which was learned from past cases.
    """

    def __init__(
        self,
        tree: Tree,
        problem: Problem | None,
        missing_note: str | None,
        max_leaves: float = math.inf,
        complete: bool = False,
    ) -> None:
        if not max_leaves >= 1:
            raise ValueError(f"max_leaves must be 1 or more, not {max_leaves!r}")
        self.tree, self.missing_note = tree, missing_note
        self.explanation = None if problem is None else explain(tree, problem)
        self.reach: list[float] = (tree.reach if self.explanation is None else self.explanation.reach).tolist()
        self._test, self._action, self._parent = tree.test.tolist(), tree.action.tolist(), tree.parent.tolist()
        self._first_child = tree.first_child.tolist()
        self._complete = complete or problem is None or missing_note is not None
        self._sizes = subtree_sums(tree, (tree.test != LEAF).astype(float))
        self.children: dict[int, list[int]] = {}
        self.folded = self._unfold(max_leaves)

    def walk(self) -> Iterator[int]:
        """Yield the nodes shown, in reading order."""
        pending = [0]
        while pending:
            yield (node := pending.pop())
            pending += reversed(self.children.get(node, ()))

    def is_leaf(self, node: int) -> bool:
        return bool(self._test[node] == LEAF)

    def test(self, node: int) -> str:
        return one_line(self.tree.tests[self._test[node]])

    def action(self, node: int) -> str:
        return one_line(self.tree.actions[self._action[node]])

    def outcome(self, node: int) -> str:
        """Return the outcome that leads to a node."""
        parent = self._parent[node]
        return one_line(self.tree.outcomes[self._test[parent]][node - self._first_child[parent]])

    def condition(self, node: int) -> str:
        """Return the result that leads to a node, as in "leak = yes" or "age <= 40"."""
        outcome = self.outcome(node)
        return f"{self.test(self._parent[node])} {'' if outcome.startswith(_COMPARISONS) else '= '}{outcome}"

    def fallback(self, node: int) -> str:
        """Return what to do at a test whose result is missing, or "" if the tree has no rule for that."""
        return f"if missing: {self.action(node)}" if self.missing_note and not self.is_leaf(node) else ""

    def fold(self, node: int) -> str:
        return f"{count(int(self._sizes[node]), 'step')} folded" if node in self.folded else ""

    def certainty(self, node: int) -> str:
        """Return how good the action at a leaf is, as in "93% right", or "" without a problem."""
        if self.explanation is None or not self.is_leaf(node) or not self.reach[node]:
            return ""
        if self.explanation.confidence is None:
            return f"loss {figure(self.explanation.stop_loss[node])}"
        return f"{percent(self.explanation.confidence[node])} right"

    def figures(self, node: int) -> str:
        if not self.reach[node]:
            return "not expected"
        return ", ".join(filter(None, [f"{percent(self.reach[node])} of cases", self.certainty(node)]))

    def label(self, node: int) -> list[str]:
        """Return the lines of a node's box: its name, then smaller print."""
        name = self.action(node) if self.is_leaf(node) else self.test(node)
        return [name, *filter(None, [self.figures(node), self.fallback(node), self.fold(node)])]

    def notes(self) -> list[str]:
        notes = [one_line(self.missing_note)] if self.missing_note else []
        if self.folded:
            nodes = list(self.folded)
            hidden, share = int(self._sizes[nodes].sum()), percent(min(np.take(self.reach, nodes).sum(), 1))
            steps = f"{hidden:,} of {count(int(self._sizes[0]), 'step')}"
            notes.append(f"Folded: {steps}, in {count(len(nodes), 'branch')} that {share} of cases reach.")
        return notes

    def _unfold(self, max_leaves: float) -> set[int]:
        """Open the likeliest tests while their branches fit, and return the tests left closed."""
        closed = [] if self.is_leaf(0) else [(0.0, 0)]
        n_ends = 1
        while closed:
            node = closed[0][1]
            first = self._first_child[node]
            children = range(first, first + len(self.tree.outcomes[self._test[node]]))
            shown = [child for child in children if self._complete or self.reach[child] > 0] or list(children)
            n_ends += len(shown) - 1
            if n_ends > max_leaves and node:
                break
            heapq.heappop(closed)
            self.children[node] = shown
            for child in shown:
                if not self.is_leaf(child):
                    heapq.heappush(closed, (-self.reach[child], child))
        return {node for _, node in closed}
