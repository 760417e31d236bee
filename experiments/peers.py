"""Our problems in the terms of two outside solvers, and their answers as our trees. Both need the extra `peers`."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.problem import Problem
from dtexp.tree import LEAF, Tree

Node = TypeVar("Node")

_PYSTREED_MAX_DEPTH = 20
_NO_LIMIT = 1e6  # seconds; the benchmark stops every peer in the same way


@dataclass(frozen=True)
class Answer:
    """A peer's tree, and the time it took without our encoding and decoding."""

    tree: Tree
    seconds: float


def solve_with_pyagrum(problem: Problem) -> tuple[Answer, float]:
    """Return pyAgrum's answer for the problem's influence diagram, and the cost that it claims."""
    import pyagrum.influence_diagram as gum

    diagram = _influence_diagram(problem)
    start = time.perf_counter()
    inference = gum.ShaferShenoyLIMIDInference(diagram)
    inference.makeInference()
    seconds = time.perf_counter() - start
    policies = {name: inference.optimalDecision(name) for name in diagram.names() if diagram.isDecisionNode(name)}

    def decision(name: str, history: dict[str, int]) -> int:
        known = {parent: value for parent, value in history.items() if parent in policies[name].names}
        return int(policies[name].extract(known).toarray().argmax())

    def follow(history: dict[str, int]) -> tuple[int, list[dict[str, int]]]:
        for stage in range(len(history) // 2, problem.n_tests):
            test = decision(f"test{stage}", history)
            branches = [history | {f"test{stage}": test, f"outcome{stage}": x} for x in range(2)]
            if test < problem.n_tests:
                return test, branches
            history = branches[0]
        return decision("action", history), []

    return Answer(_unfold(problem, dict[str, int](), follow), seconds), -inference.MEU()["mean"]


def _influence_diagram(problem: Problem) -> Any:
    """Return N stages, each a choice of test (or, as choice N, of none) and its outcome, and then the action.

    Every decision sees all earlier choices and outcomes. A fine, above the cost of any leaf, bars repeating a test.
    """
    import pyagrum
    import pyagrum.influence_diagram as gum

    n_tests, diagram = problem.n_tests, gum.InfluenceDiagram()

    def add(adder: Callable[[Any], int], name: str, size: int, parents: Sequence[str]) -> None:
        adder(pyagrum.RangeVariable(name, "", 0, size - 1))
        for parent in parents:
            diagram.addArc(parent, name)

    # A table's axes are its variables in reverse, so the parents are added in reverse too.
    def add_chance(name: str, parents: Sequence[str], table: Floats) -> None:
        add(diagram.addChanceNode, name, table.shape[-1], parents[::-1])
        diagram.cpt(name).fillWith(table.ravel().tolist())

    def add_cost(name: str, parents: Sequence[str], table: Floats) -> None:
        add(diagram.addUtilityNode, name, 1, parents[::-1])
        diagram.utility(name).fillWith((-table).ravel().tolist())

    add_chance("state", [], problem.prior)
    no_test = np.tile([1.0, 0.0], (problem.n_states, 1))
    history: list[str] = []
    for stage in range(n_tests):
        add(diagram.addDecisionNode, f"test{stage}", n_tests + 1, history)
        add_chance(f"outcome{stage}", [f"test{stage}", "state"], np.stack([*_binary_tests(problem), no_test]))
        add_cost(f"price{stage}", [f"test{stage}"], np.append(problem.test_costs, 0))
        history += [f"test{stage}", f"outcome{stage}"]
    add(diagram.addDecisionNode, "action", problem.n_actions, history)
    add_cost("loss", ["state", "action"], problem.rho * problem.loss)
    fine = (1 + problem.rho * problem.loss.max()) * np.diag([1.0] * n_tests + [0.0])
    for first, second in combinations(range(n_tests), 2):
        add_cost(f"fine{first}_{second}", [f"test{first}", f"test{second}"], fine)
    return diagram


def expected_rows(problem: Problem, n_rows: int) -> tuple[Ints, Ints]:
    """Return (outcomes, states): `n_rows` rows, each repeated in proportion to its probability, as near as can be."""
    joint = problem.prior[:, None]
    for test in _binary_tests(problem):
        joint = (test[:, :, None] * joint[:, None, :]).reshape(problem.n_states, -1)
    # Rounding the running total keeps the mass of the many rows that are each too rare to appear.
    counts = np.diff(np.round(n_rows * joint.cumsum()).astype(int), prepend=0)
    states, patterns = np.divmod(np.repeat(np.arange(joint.size), counts), joint.shape[1])
    return (patterns[:, None] >> np.arange(problem.n_tests)) & 1, states


def solve_with_pystreed(
    problem: Problem, rows: tuple[Ints, Ints], max_depth: int, use_upper_bound: bool = False
) -> Answer:
    """Return pystreed's tree for rows of (outcomes, best action), with the problem's costs and rho for each error.

    With `use_upper_bound`, which is its own default, it can call a suboptimal tree optimal.
    """
    from pystreed import STreeDCostSensitiveClassifier
    from pystreed.data import CostSpecifier, FeatureCostSpecifier

    # Each test is a group of its own, so that none earns a discount.
    prices = [FeatureCostSpecifier(cost, cost, str(t), t, t) for t, cost in enumerate(problem.test_costs.tolist())]
    n_labels = rows[1].max() + 1
    costs = CostSpecifier((problem.rho * (1 - np.eye(n_labels))).tolist(), prices)
    model = STreeDCostSensitiveClassifier(
        min(max_depth, _PYSTREED_MAX_DEPTH), time_limit=_NO_LIMIT, use_upper_bound=use_upper_bound
    )
    start = time.perf_counter()
    model.fit(*rows, costs)
    seconds = time.perf_counter() - start

    def follow(node: Any) -> tuple[int, list[Any]]:
        return (node.label, []) if node.is_leaf_node() else (node.feature, [node.left_child, node.right_child])

    return Answer(_unfold(problem, model.get_tree(), follow), seconds)


def _binary_tests(problem: Problem) -> tuple[Floats, ...]:
    if problem.repeatable or any(len(outcomes) != 2 for outcomes in problem.outcomes):
        raise ValueError("the peers are given only tests that have two outcomes and cannot be repeated")
    return problem.likelihood


def _unfold(problem: Problem, root: Node, follow: Callable[[Node], tuple[int, list[Node]]]) -> Tree:
    """Build a tree from `follow`, which gives a node's (test, children) or, at a leaf, (action, no children)."""
    nodes, reach = [], []
    pending = deque([(root, problem.prior)])
    while pending:
        node, weights = pending.popleft()
        choice, children = follow(node)
        reach.append(weights.sum())
        if children:
            nodes.append((choice, int(problem.action_losses(weights).argmin()), len(reach) + len(pending)))
            pending.extend(zip(children, weights * problem.likelihood[choice].T, strict=True))
        else:
            nodes.append((LEAF, choice, LEAF))
    test, action, first_child = np.array(nodes).T
    return Tree(test, action, first_child, np.array(reach), problem.tests, problem.outcomes, problem.actions)
