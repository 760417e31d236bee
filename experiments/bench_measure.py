"""Measure a solver's time and peak memory in a process of its own."""

import ctypes
import gc
import multiprocessing
import resource
import signal
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

Measures = dict[str, Any]

MOST_REPEATS = 9
REPEAT_SECONDS = 0.25  # no further repeat starts after this

_MAXRSS_PER_MB = 1 << (20 if sys.platform == "darwin" else 10)


def measure(run: Callable[[], Measures], rehearse: Callable[[], object], deadline: float) -> Measures:
    """Return the measures of `run`, with the median of its "seconds" if it is quick enough to repeat, and "peak_mb".

    A process's peak only ever rises, so each run has a fork to itself, whose peak starts at its present size.
    `rehearse` should solve a tiny problem: it brings in the solver's code, which is then charged to no run.
    A run that passes the deadline is killed, and has the status "time_limit".
    """
    _release_free_memory()
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report() -> None:
        gc.freeze()  # or collecting the parent's garbage would make room for the run
        try:
            rehearse()
            sender.send(_repeat(run, deadline))
        except Exception as error:
            sender.send(error)

    child = context.Process(target=report)
    child.start()
    sender.close()
    try:
        result = receiver.recv()
    except EOFError:
        result = None
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return {"status": "time_limit", "seconds": deadline}
    if result is None:
        raise RuntimeError(f"the solver's process died, with the exit code {child.exitcode}")
    if isinstance(result, Exception):
        raise result
    return result


def _repeat(run: Callable[[], Measures], deadline: float) -> Measures:
    # The signal's default action ends the process even inside compiled code, and even if the parent is gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, deadline)
    start, before = time.perf_counter(), _peak_mb()
    measures = run() | {"peak_mb": _peak_mb() - before}
    signal.setitimer(signal.ITIMER_REAL, 0)
    seconds = [measures["seconds"]]
    while len(seconds) < MOST_REPEATS and time.perf_counter() - start < REPEAT_SECONDS:
        seconds.append(run()["seconds"])
    return measures | {"seconds": statistics.median(seconds)}


def _release_free_memory() -> None:
    """Have glibc give back the heap that it keeps for reuse, which a run could fill without raising its peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MAXRSS_PER_MB
