"""What `--json` prints."""

import json
import math
from typing import Any

import numpy as np

from dtexp.analysis.explanation import Explanation
from dtexp.io.tree_json import tree_to_json
from dtexp.tree import LEAF

_LEAST_POSTERIOR = 1e-3


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None


def print_json(fields: dict[str, Any], explanation: Explanation | None, details: bool) -> None:
    """Print the fields as one JSON object, followed by the figures and the tree of an explanation."""
    if explanation is None:
        print(json.dumps(fields, allow_nan=False))
        return
    problem = explanation.problem
    scores = {name: getattr(explanation, name) for name in ("cost", "test_cost", "loss", "error_rate")}
    fields = scores | fields | {"rho": problem.rho}
    if details:
        fields["test_use"] = explanation.test_use
        matrix = explanation.confusion.tolist()
        fields["confusion"] = {"states": problem.states, "actions": problem.actions, "matrix": matrix}
    fields["saved_tree"] = tree_to_json(explanation.tree)
    print(f'{json.dumps(fields, allow_nan=False)[:-1]}, "tree": {_nested_tree(explanation, details)}}}')


def _nested_tree(explanation: Explanation, details: bool) -> str:
    """Return `tree.to_dict()` with each node's figures, as JSON. `json.dumps` would fail on a deep tree."""
    tree = explanation.tree
    figures = zip(explanation.reach.tolist(), explanation.cost_to_go.tolist(), strict=True)
    nodes: list[dict[str, Any]] = [{"reach": reach, "cost_to_go": cost} for reach, cost in figures]
    for node, posterior in explanation.posteriors() if details else ():
        likely = np.flatnonzero(posterior >= min(_LEAST_POSTERIOR, posterior.max() or 1))
        nodes[node]["posterior"] = {explanation.problem.states[u]: posterior[u] for u in likely}
    parts = []
    pending: list[int | str] = [0]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
        elif (test := tree.test[item]) == LEAF:
            parts.append(json.dumps({"action": tree.actions[tree.action[item]]} | nodes[item]))
        else:
            parts.append(json.dumps({"test": tree.tests[test]} | nodes[item])[:-1] + ', "branches": {')
            pending.append("}}")
            for x, child in reversed(list(enumerate(tree.children(item)))):
                pending += [child, f"{', ' if x else ''}{json.dumps(tree.outcomes[test][x])}: "]
    return "".join(parts)
