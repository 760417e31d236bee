"""The table of solvers. Each takes (problem, options, run), and leaves its tree and bound in the run's searches."""

import sys
from collections.abc import Callable
from functools import cache

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solution import Progress, Solution
from dtexp.solvers import jit
from dtexp.solvers.approx import approximate
from dtexp.solvers.branch_and_bound import branch_and_bound
from dtexp.solvers.greedy import greedy
from dtexp.solvers.run import Run
from dtexp.solvers.worker import Stop

SOLVERS = {"branch_and_bound": branch_and_bound, "approx": approximate, "fast_approx": approximate, "greedy": greedy}


@cache
def load_kernels() -> None:
    if not jit.is_cache_current():
        print("dtexp: compiling the solvers for this machine, once; this takes under a minute", file=sys.stderr)
    jit.load_search_kernels()


def run_method(problem: Problem, options: SolverOptions, callback: Callable[[Progress], object] | None) -> Solution:
    load_kernels()
    run = Run(options, callback)
    try:
        SOLVERS[options.method](problem, options, run)
    except Stop as stop:
        return run.solution(stop.status)
    except KeyboardInterrupt:
        if not run.searches:
            raise
        return run.solution("interrupted")
    return run.solution("heuristic")
