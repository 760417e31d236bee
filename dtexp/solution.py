"""What a solver returns, and what it reports on the way."""

import math
from dataclasses import dataclass
from typing import Literal

from dtexp.tree import Tree

Status = Literal["optimal", "within_epsilon", "time_limit", "interrupted", "heuristic"]

OPTIMAL_GAP = 1e-9


def relative_gap(cost: float, lower_bound: float) -> float:
    """Return cost / lower_bound - 1, the most by which the cost can exceed the optimum."""
    if cost <= lower_bound:
        return 0.0
    return cost / lower_bound - 1 if lower_bound > 0 else math.inf


@dataclass(frozen=True)
class Progress:
    """The best cost and the proven lower bound, `seconds` into a search."""

    cost: float
    lower_bound: float
    seconds: float

    @property
    def gap(self) -> float:
        return relative_gap(self.cost, self.lower_bound)


@dataclass(frozen=True)
class Solution:
    """A tree, its cost, and a proven lower bound on the cost of every tree.

    Attributes:
        cost: `test_cost + rho * loss`.
        status: "optimal" if the gap is at most 1e-9, else "within_epsilon" if it is at most epsilon, else why
            the search ended: "time_limit", "interrupted", or "heuristic" for a method that ran its course.
        nodes: how many times the solver expanded a node.
        bounds: how many lower bounds it evaluated, one for each outcome of each test that it weighed.
        seconds: wall time, without compilation.
    """

    tree: Tree
    cost: float
    lower_bound: float
    status: Status
    test_cost: float
    loss: float
    nodes: int
    bounds: int
    seconds: float

    @property
    def gap(self) -> float:
        return relative_gap(self.cost, self.lower_bound)
