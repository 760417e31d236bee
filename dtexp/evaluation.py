"""Score and prune any tree on a problem, sharing no code with the solvers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.problem import Problem
from dtexp.tree import LEAF, Tree

_BATCH_CELLS = 1 << 18  # nodes times states held at once, a level


@dataclass(frozen=True)
class Evaluation:
    """The expected test cost W, the expected loss D, and the cost W + rho D."""

    test_cost: float
    loss: float
    cost: float


@dataclass(frozen=True)
class Binding:
    """For each node of a tree, the problem's index of its test, its action, and the `columns` row that leads to it."""

    test: Ints
    action: Ints
    column: Ints


def bind(tree: Tree, problem: Problem) -> Binding:
    """Match a tree to a problem by name, never by position."""
    test = np.full(len(tree.tests) + 1, LEAF)
    used_tests = np.unique(tree.test[tree.test != LEAF])
    test[used_tests] = _positions("test", [tree.tests[t] for t in used_tests], problem.tests)
    action = np.zeros(len(tree.actions), np.int64)
    used_actions = np.unique(tree.action)
    action[used_actions] = _positions("action", [tree.actions[a] for a in used_actions], problem.actions)

    starts = np.cumsum([0, *map(len, tree.outcomes)])
    rows = np.zeros(starts[-1], np.int64)
    for t in used_tests:
        ours, theirs = tree.outcomes[t], problem.outcomes[test[t]]
        if set(ours) != set(theirs):
            raise ValueError(f"test {tree.tests[t]!r} has the outcomes {ours} in the tree, but {theirs} in the problem")
        rows[starts[t] : starts[t + 1]] = problem.offsets[test[t]] + _positions("outcome", ours, theirs)
    parents, outcomes, children = tree.branches(np.arange(tree.n_nodes))
    column = np.zeros(tree.n_nodes, np.int64)
    column[children] = rows[starts[tree.test[parents]] + outcomes]
    if not problem.repeatable:
        _refuse_repeats(tree)
    return Binding(test[tree.test], action[tree.action], column)


def joint_weights(tree: Tree, problem: Problem, binding: Binding) -> Iterator[tuple[Ints, Floats]]:
    """Yield every node once, in batches (nodes, weights): `weights[i, u]` is P(state u and reaching `nodes[i]`)."""
    batch = max(1, _BATCH_CELLS // problem.n_states)
    pending = [(np.zeros(1, np.int64), problem.prior[None])]
    while pending:
        nodes, weights = pending.pop()
        yield nodes, weights
        parents, _, children = tree.branches(nodes)
        for start in range(0, len(children), batch):
            part = slice(start, start + batch)
            pending.append((children[part], weights[parents[part]] * problem.columns[binding.column[children[part]]]))


def evaluate(tree: Tree, problem: Problem) -> Evaluation:
    """Return what a tree costs on a problem, whether or not it was made for that problem."""
    binding = bind(tree, problem)
    test_cost = loss = 0.0
    for nodes, weights in joint_weights(tree, problem, binding):
        is_leaf = tree.test[nodes] == LEAF
        test_cost += weights[~is_leaf].sum(axis=1) @ problem.test_costs[binding.test[nodes[~is_leaf]]]
        losses = problem.action_losses(weights[is_leaf])
        loss += losses[np.arange(len(losses)), binding.action[nodes[is_leaf]]].sum()
    return Evaluation(float(test_cost), float(loss), float(test_cost + problem.rho * loss))


def prune(tree: Tree, problem: Problem) -> Tree:
    """Return the cheapest tree that results from cutting branches off this one and choosing its actions anew."""
    binding = bind(tree, problem)
    reach, cost, action = np.zeros(tree.n_nodes), np.zeros(tree.n_nodes), binding.action.copy()
    for nodes, weights in joint_weights(tree, problem, binding):
        losses = problem.action_losses(weights)
        reach[nodes] = weights.sum(axis=1)
        cost[nodes] = problem.rho * losses.min(axis=1)
        action[nodes] = np.where(reach[nodes] > 0, losses.argmin(axis=1), action[nodes])
    stops = np.ones(tree.n_nodes, bool)
    for node in np.flatnonzero(tree.test != LEAF)[::-1].tolist():
        go_on = reach[node] * problem.test_costs[binding.test[node]] + sum(cost[child] for child in tree.children(node))
        if go_on < cost[node]:
            cost[node], stops[node] = go_on, False
    return replace(tree, action=action, actions=problem.actions, reach=reach).cut(stops)


def _positions(kind: str, wanted: Sequence[str], available: Sequence[str]) -> Ints:
    position = {name: i for i, name in enumerate(available)}
    for name in wanted:
        if name not in position:
            raise ValueError(f"the tree uses the {kind} {name!r}, which the problem does not have")
    return np.array([position[name] for name in wanted], np.int64)


def _refuse_repeats(tree: Tree) -> None:
    nodes = np.flatnonzero(tree.test != LEAF)
    ancestors = tree.parent[nodes]
    while (below_root := ancestors >= 0).any():
        nodes, ancestors = nodes[below_root], ancestors[below_root]
        repeats = nodes[tree.test[nodes] == tree.test[ancestors]]
        if len(repeats):
            name = tree.tests[tree.test[repeats[0]]]
            raise ValueError(f"the tree runs the test {name!r} twice on a path, but the problem is not repeatable")
        ancestors = tree.parent[ancestors]
