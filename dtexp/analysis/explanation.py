"""What a tree does on a problem, node by node."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.evaluation import bind, joint_weights
from dtexp.problem import Problem
from dtexp.tree import LEAF, Tree


class Explanation:
    """A tree's behaviour on a problem. Arrays have an entry a node, which is 0 where the node cannot be reached.

    Attributes:
        reach: the chance of reaching the node.
        test_cost_to_go, loss_to_go, cost_to_go: what a case at the node can still expect to cost.
        stop_loss: the expected loss of taking the node's action there.
        confidence: the chance that the node's action names the true state; None unless the actions name the states.
        test_cost, loss, cost: the expected W, D and W + rho D of the whole tree.
        error_rate: the chance of not naming the true state; None unless the actions name the states.
    """

    def __init__(self, tree: Tree, problem: Problem) -> None:
        self.tree, self.problem = tree, problem
        self._binding = bind(tree, problem)
        self.reach, stop_loss, right = np.zeros((3, tree.n_nodes))
        named_state = _named_states(problem)
        for nodes, weights in self._weights():
            action = self._binding.action[nodes]
            self.reach[nodes] = weights.sum(axis=1)
            if named_state is not None:
                right[nodes] = weights[np.arange(len(nodes)), named_state[action]] * (named_state[action] >= 0)
            if problem.has_hamming_loss:
                stop_loss[nodes] = self.reach[nodes] - right[nodes]
            else:
                stop_loss[nodes] = (weights * problem.loss.T[action]).sum(axis=1)

        is_leaf = tree.test == LEAF
        own_cost = np.append(problem.test_costs, 0)[self._binding.test] * self.reach
        self.test_cost_to_go = self._per_case(subtree_sums(tree, own_cost))
        self.loss_to_go = self._per_case(subtree_sums(tree, stop_loss * is_leaf))
        self.cost_to_go = self.test_cost_to_go + problem.rho * self.loss_to_go
        self.stop_loss = self._per_case(stop_loss)
        self.confidence = None if named_state is None else self._per_case(right)
        self.test_cost, self.loss = float(self.test_cost_to_go[0]), float(self.loss_to_go[0])
        self.cost = float(self.cost_to_go[0])
        self.error_rate = None if named_state is None else float((self.reach - right)[is_leaf].sum())

    def posterior(self, node: int) -> Floats:
        """Return the chance of each of the problem's states at a node."""
        weights = self.problem.prior
        while node > 0:
            weights = weights * self.problem.columns[self._binding.column[node]]
            node = self.tree.parent[node]
        return weights / (weights.sum() or 1)

    def posteriors(self) -> Iterator[tuple[int, Floats]]:
        """Yield (node, posterior) for every node, without holding them all."""
        for nodes, weights in self._weights():
            totals = weights.sum(axis=1, keepdims=True)
            yield from zip(nodes.tolist(), weights / np.where(totals > 0, totals, 1), strict=True)

    @cached_property
    def confusion(self) -> Floats:
        """`confusion[u][a]`: the chance that the state is u and the tree ends in the problem's action a."""
        by_action = np.zeros((self.problem.n_actions, self.problem.n_states))
        for nodes, weights in self._weights():
            is_leaf = self.tree.test[nodes] == LEAF
            np.add.at(by_action, self._binding.action[nodes[is_leaf]], weights[is_leaf])
        return by_action.T

    @cached_property
    def test_use(self) -> dict[str, float]:
        """How often each of the problem's tests is run, in times a case, the most used first."""
        is_test = self.tree.test != LEAF
        use = np.bincount(self._binding.test[is_test], self.reach[is_test], self.problem.n_tests)
        return {self.problem.tests[t]: float(use[t]) for t in np.argsort(-use, kind="stable")}

    def __repr__(self) -> str:
        return f"Explanation(cost={self.cost:.6g}, test_cost={self.test_cost:.6g}, loss={self.loss:.6g})"

    def _weights(self) -> Iterator[tuple[Ints, Floats]]:
        return joint_weights(self.tree, self.problem, self._binding)

    def _per_case(self, joint: Floats) -> Floats:
        return np.divide(joint, self.reach, out=np.zeros_like(joint), where=self.reach > 0)


def explain(tree: Tree, problem: Problem) -> Explanation:
    """Return each node's reach, posterior and cost to go, the confusion matrix, and how often each test is used."""
    return Explanation(tree, problem)


def subtree_sums(tree: Tree, values: Floats) -> Floats:
    """Return, for each node, the sum of `values` over it and all nodes below it."""
    sums, parent = values.tolist(), tree.parent.tolist()
    for node in range(tree.n_nodes - 1, 0, -1):
        sums[parent[node]] += sums[node]
    return np.array(sums)


def _named_states(problem: Problem) -> Ints | None:
    """Return the state that each action names, or -1; None if some state has no action that names it."""
    if problem.has_hamming_loss:
        return np.arange(problem.n_states)
    if not set(problem.states) <= set(problem.actions):
        return None
    index = {state: u for u, state in enumerate(problem.states)}
    return np.array([index.get(action, -1) for action in problem.actions])
