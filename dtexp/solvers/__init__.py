"""The solvers' front door. Numba is imported with the first solve, not with the package."""

import math
from collections.abc import Callable
from typing import Any

from dtexp import checks
from dtexp.options import METHODS, OPTION_NAMES, SolverOptions
from dtexp.problem import Problem
from dtexp.solution import Progress, Solution


def solve(
    problem: Problem,
    method: str = "branch_and_bound",
    epsilon: float = 0.0,
    time_limit: float | None = 60.0,
    max_depth: int | None = None,
    *,
    callback: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Solution:
    """Find a cheap tree, and prove a lower bound on the cost of every tree.

    Args:
        method: "branch_and_bound" (exact), "approx" (the paper's Fig. 4), "fast_approx" (Fig. 5) or "greedy".
        epsilon: stop once the cost is proven to be within this fraction of the optimum.
        time_limit: seconds, or None. At the limit, or on Ctrl-C, the best tree so far is returned.
        max_depth: the most tests on any path. The lower bound is then on trees of this depth.
        callback: called with a `Progress` whenever the cost or the bound has improved.
        options: the other fields of `SolverOptions`.
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a dtexp.Problem, not {type(problem).__name__}")
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function, not {callback!r}")
    for name in options:
        checks.one_of("an option", name, OPTION_NAMES)
    settings = SolverOptions(method, epsilon, time_limit, max_depth, **options)
    from dtexp.solvers.methods import run_method

    return run_method(problem, settings, callback)


def warm_up() -> None:
    """Load every kernel, compiling it if need be, and run each method once, as a first call takes longer."""
    problem = Problem([0.5, 0.5], [[[0.9, 0.1], [0.1, 0.9]]] * 3, rho=100)
    for method in METHODS:
        solve(problem, method)


def height_bound(rho: float, epsilon: float) -> int:
    """Return h of the paper's Eq. 16: some tree no higher than this is within epsilon of the optimum."""
    checks.non_negative_number("rho", rho)
    if checks.non_negative_number("epsilon", epsilon) >= rho - 1:
        return 0
    if epsilon == 0:
        raise ValueError("epsilon must be above 0 for the height to have a bound")
    return math.ceil(math.log(epsilon / (rho - 1)) / math.log1p(-1 / rho))
