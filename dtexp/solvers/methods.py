"""The table of solvers. Each takes (problem, options, run), and leaves its tree and bound in the run's searches."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solution import Progress, Solution, Status
from dtexp.solvers import jit
from dtexp.solvers.approx import approximate
from dtexp.solvers.branch_and_bound import branch_and_bound
from dtexp.solvers.greedy import greedy
from dtexp.solvers.run import Run
from dtexp.solvers.worker import Stop

SOLVERS = {"branch_and_bound": branch_and_bound, "approx": approximate, "fast_approx": approximate, "greedy": greedy}
_WORTH_KEEPING_SECONDS = 0.1


@cache
def _load_kernels() -> None:
    if not jit.is_cache_current():
        print("dtexp: compiling the solvers for this machine, once; this takes under a minute", file=sys.stderr)
    jit.load_search_kernels()


def run_method(problem: Problem, options: SolverOptions, callback: Callable[[Progress], object] | None) -> Solution:
    _load_kernels()
    run = Run(options, callback)
    with _ctrl_c_held_for(run):
        try:
            SOLVERS[options.method](problem, options, run)
            ending: Status = "heuristic"
        except Stop as stop:
            ending = stop.status
        except KeyboardInterrupt:  # from the callback, or from a signal handler that is not ours
            if not run.searches:
                raise
            ending = "interrupted"
        solution = run.solution(ending)
    if run.is_interrupted and ending != "interrupted" and solution.seconds < _WORTH_KEEPING_SECONDS:
        raise KeyboardInterrupt  # it came too late to stop anything, and must still stop a loop of quick solves
    return solution


@contextmanager
def _ctrl_c_held_for(run: Run) -> Iterator[None]:
    """Let Ctrl-C take effect only between slices, when both threads are at rest and the searches are whole."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: setattr(run, "is_interrupted", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
