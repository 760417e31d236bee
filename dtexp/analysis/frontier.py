"""The trade-off between test cost W and loss D, found by solving at many values of rho.

Each rho picks the point of the (W, D) plane that a line of slope -1/rho touches first. Solving at the slope between
two neighbouring points finds a new point below them, or proves that there is none, so the search traces the lower
convex hull of all trees with two solves a point.
"""

import heapq
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from dtexp import checks
from dtexp.analysis.explanation import Explanation, explain
from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers import solve
from dtexp.tree import LEAF, Tree

TIME_LIMIT = 30.0
_LEAST_SOLVES = 16  # at first, no one solve gets more than this share of the time
_MORE_TIME = 4
_MOST_SOLVES = 200
_RHO_STEP = 4.0
_RUNGS, _RUNGS_FOR_A_LIMIT = 6, 12
_LEAST_PROGRESS = 0.01  # of the way to a limit, for the next rung to be worth a solve
_TREES_TRIMMED = 3
_TOLERANCE, _NOISE = 1e-9, 1e-15


@dataclass(frozen=True)
class Point:
    """A tree with its expected test cost and loss, the rho at which it was found, and its proven gap there."""

    tree: Tree
    test_cost: float
    loss: float
    rho: float
    gap: float


@dataclass(frozen=True)
class Frontier:
    """The trees found that are cheapest at some rho, by rising test cost and falling loss.

    Attributes:
        within_limit: with `max_error`, the tree with the least test cost found whose loss is within it, if any.
        least_test_cost: with `max_error`, a proven lower bound on the test cost of every such tree.
        status: "complete" if no rho was left to try, else "time_limit", "solve_limit" or "interrupted".
    """

    points: tuple[Point, ...]
    within_limit: Point | None
    least_test_cost: float | None
    status: Literal["complete", "time_limit", "solve_limit", "interrupted"]
    solves: int

    @property
    def break_even_rhos(self) -> list[float]:
        """The rho from which each point is the cheapest of them, until the next takes over."""
        return [0.0, *(_break_even(left, right) for left, right in pairwise(self.points))]


def frontier(
    problem: Problem,
    max_error: float | None = None,
    time_limit: float | None = TIME_LIMIT,
    *,
    callback: Callable[[Point], None] | None = None,
    **options: Any,
) -> Frontier:
    """Return the trade-off between test cost and loss. The problem's own rho is ignored.

    Args:
        max_error: a limit on the expected loss, which by default is the error rate. The search then spends its
            time near that limit first.
        time_limit: seconds for all the solves together. Ctrl-C also ends the search and keeps what it found.
        callback: called with the result of each solve.
        options: those of `dtexp.solve`.
    """
    SolverOptions(time_limit=time_limit, **options)
    if max_error is not None:
        checks.non_negative_number("max_error", max_error)
    search = _Search(problem, max_error, math.inf if time_limit is None else time_limit, options)
    status: Any = "complete"
    try:
        while status == "complete" and (rho := search.next_rho()) is not None:
            status = search.limit_reached() or search.solve_at(rho, callback)
    except KeyboardInterrupt:
        status = "interrupted"
    points, solves = tuple(_hull(search.found)), len(search.bounds)
    if max_error is None:
        return Frontier(points, None, None, status, solves)
    # Every tree has W + rho D >= the bound at that rho, so D <= max_error bounds W.
    least = max([0.0, *(bound - rho * max_error for rho, bound in search.bounds)])
    return Frontier(points, _cheapest_within(search.found, problem, max_error), least, status, solves)


class _Search:
    def __init__(self, problem: Problem, max_error: float | None, seconds: float, options: dict[str, Any]) -> None:
        self.problem, self.max_error, self.options = problem, max_error, options
        self.seconds_a_solve, self.seconds_left = seconds / _LEAST_SOLVES, seconds
        self.found = [_untested(problem)]
        self.bounds: list[tuple[float, float]] = []
        self.tried: dict[float, bool] = {}  # whether time cut the solve at this rho short
        self.rungs, self.loss_a_rung_ago = 0, math.inf

    def next_rho(self) -> float | None:
        """Return the rho to solve at. If none is left but some solves ran out of time, start over with more."""
        rho = self._untried_rho()
        if rho is None and any(self.tried.values()):
            self.tried = {rho: False for rho, was_cut in self.tried.items() if not was_cut}
            self.seconds_a_solve *= _MORE_TIME
            self.rungs, self.loss_a_rung_ago = 0, math.inf
            return self._untried_rho()
        return rho

    def _untried_rho(self) -> float | None:
        """Climb a ladder of rhos, and fill in the widest gaps; with `max_error`, close in on it first."""
        hull = _hull(self.found)
        gaps = [pair for pair in pairwise(hull) if not self._tried(_break_even(*pair))]
        rungs = _RUNGS
        if self.max_error is not None:
            for left, right in gaps:
                if _meets(right, self.max_error) and not _meets(left, self.max_error):
                    return _break_even(left, right)
            progress = self.loss_a_rung_ago - hull[-1].loss
            if not _meets(hull[-1], self.max_error) and progress > _LEAST_PROGRESS * (hull[-1].loss - self.max_error):
                rungs = _RUNGS_FOR_A_LIMIT
        while self.rungs < rungs and not _meets(hull[-1], 0):
            self.rungs, self.loss_a_rung_ago = self.rungs + 1, hull[-1].loss
            prices = self.problem.test_costs[self.problem.test_costs > 0]
            rho = float(prices.mean() if len(prices) else 1) / self.found[0].loss * _RHO_STEP**self.rungs
            if not self._tried(rho):
                return rho
        return _break_even(*max(gaps, key=_area)) if gaps else None

    def limit_reached(self) -> str | None:
        if self.seconds_left <= 0:
            return "time_limit"
        return "solve_limit" if len(self.bounds) >= _MOST_SOLVES else None

    def solve_at(self, rho: float, callback: Callable[[Point], None] | None) -> str:
        start = time.perf_counter()
        seconds = min(self.seconds_a_solve, self.seconds_left)
        solution = solve(self.problem.replace(rho=rho), time_limit=seconds, **self.options)
        # The first solve may have had to compile, which its own time leaves out.
        self.seconds_left -= time.perf_counter() - start if self.bounds else solution.seconds
        self.found.append(Point(solution.tree, solution.test_cost, solution.loss, rho, solution.gap))
        self.bounds.append((rho, solution.lower_bound))
        self.tried[rho] = solution.status == "time_limit"
        if callback:
            callback(self.found[-1])
        return "interrupted" if solution.status == "interrupted" else "complete"

    def _tried(self, rho: float) -> bool:
        return any(math.isclose(rho, tried, rel_tol=1e-6) for tried in self.tried)


def _untested(problem: Problem) -> Point:
    losses = problem.action_losses(problem.prior)
    leaf = np.array([LEAF])
    tree = Tree(leaf, np.array([losses.argmin()]), leaf, np.ones(1), problem.tests, problem.outcomes, problem.actions)
    return Point(tree, 0.0, float(losses.min()), 0.0, 0.0)


def _meets(point: Point, max_error: float) -> bool:
    return point.loss <= max_error * (1 + _TOLERANCE) + _NOISE


def _break_even(left: Point, right: Point) -> float:
    return (right.test_cost - left.test_cost) / (left.loss - right.loss)


def _area(pair: tuple[Point, Point]) -> float:
    """Return the area of a gap in a plot whose loss axis is roughly logarithmic."""
    left, right = pair
    return (right.test_cost - left.test_cost) * (left.loss - right.loss) / left.loss


def _hull(points: Iterable[Point]) -> list[Point]:
    """Return the lower convex hull; of points that coincide, the one with the least gap."""
    hull: list[Point] = []
    for point in sorted(
        points, key=lambda point: (float(f"{point.test_cost:.10g}"), float(f"{point.loss:.10g}"), point.gap)
    ):
        if hull and _meets(hull[-1], point.loss):
            continue
        while len(hull) > 1 and _break_even(hull[-1], point) <= _break_even(hull[-2], hull[-1]) * (1 + _TOLERANCE):
            hull.pop()
        hull.append(point)
    return hull


def _cheapest_within(found: list[Point], problem: Problem, max_error: float) -> Point | None:
    distinct = {(point.test_cost, point.loss): point for point in found if _meets(point, max_error)}
    trimmed = [_trim(distinct[key], problem, max_error) for key in sorted(distinct)[:_TREES_TRIMMED]]
    return min(trimmed, key=lambda point: point.test_cost, default=None)


def _trim(point: Point, problem: Problem, max_error: float) -> Point:
    """Spend the loss left under the limit on cutting branches. The result is off the hull, so no rho would find it."""
    trimmed = point.tree.cut(_weakest_links(explain(point.tree, problem), max_error - point.loss))
    if trimmed.n_nodes == point.tree.n_nodes:
        return point
    score = trimmed.evaluate(problem)
    growth = (score.test_cost + point.rho * score.loss) / (point.test_cost + point.rho * point.loss)
    return Point(trimmed, score.test_cost, score.loss, point.rho, max((1 + point.gap) * growth - 1, 0.0))


def _weakest_links(explanation: Explanation, slack: float) -> NDArray[np.bool_]:
    """Return the nodes to stop at: those that add least loss for the test cost saved, while the slack lasts."""
    parent = explanation.tree.parent.tolist()
    saving = (explanation.reach * explanation.test_cost_to_go).tolist()
    harm = (explanation.reach * (explanation.stop_loss - explanation.loss_to_go)).tolist()
    links = sorted((harm[node] / saved, node) for node, saved in enumerate(saving) if saved > 0)
    stops = np.zeros(len(parent), bool)
    while links:
        ratio, node = heapq.heappop(links)
        if harm[node] > slack + _NOISE or saving[node] <= _NOISE:
            continue
        if harm[node] / saving[node] > ratio:  # a cut below it has made this link stronger
            heapq.heappush(links, (harm[node] / saving[node], node))
            continue
        above = [parent[node]]
        while above[-1] >= 0:
            above.append(parent[above[-1]])
        if not stops[above[:-1]].any():
            stops[node], slack = True, slack - harm[node]
            for ancestor in above[:-1]:
                harm[ancestor] -= harm[node]
                saving[ancestor] -= saving[node]
    return stops
