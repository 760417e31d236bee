"""Carry out runs in worker processes on this machine."""

import os
import re
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from queue import SimpleQueue

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from dtexp import checks
from dtexp.harness.run import TARGET, Outcome, Task, execute, failure, prepare

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DRIVER_CHECK_SECONDS = 0.5


class LocalWorkers:
    """Workers that each have a process pool of one.

    A pool breaks as a whole when a process dies, and cannot say which run that process had.
    With a pool each, a death costs exactly one run.
    """

    def __init__(self, workers: int | None = None) -> None:
        self.workers = joblib.cpu_count() if workers is None else checks.whole_number("workers", workers, 1)

    def outcomes(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Outcome]]:
        """Yield (position of the task, its outcome) as the runs end."""
        workers = [_Worker() for _ in range(min(self.workers, len(tasks)))]
        idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in workers:
            idle.put(worker)

        def run_one(position: int) -> tuple[int, Outcome]:
            worker = idle.get()
            try:
                return position, worker.execute(tasks[position])
            finally:
                idle.put(worker)

        try:
            workers[0].compile({task.run.solver[TARGET] for task in tasks})
            # In a batch, finished runs would wait unsaved for a slow one.
            parallel = joblib.Parallel(len(workers), "threading", return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(run_one)(position) for position in range(len(tasks)))
        finally:
            for worker in workers:
                worker.stop()


class _Worker:
    def __init__(self) -> None:
        self._pool = _new_pool()

    def compile(self, targets: set[str]) -> None:
        """Fill the kernel cache for all workers. An error here is left for the runs to meet and record."""
        if isinstance(self._pool.submit(prepare, targets).exception(), BrokenExecutor):
            self._pool = _new_pool()

    def execute(self, task: Task) -> Outcome:
        try:
            return self._pool.submit(execute, task).result()
        except BrokenExecutor as error:
            self._pool = _new_pool()
            exit_code = re.search(r"exit codes of the workers are \{(.+)\}", str(error))
            return failure(f"the worker died ({exit_code[1] if exit_code else error})")

    def stop(self) -> None:
        with suppress(OSError):
            self._pool.shutdown(kill_workers=True)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_follow_driver, initargs=(os.getpid(),), env=_ONE_THREAD)


def _follow_driver(driver: int) -> None:
    """Leave Ctrl-C to the driver, and end with the driver even if it is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(_DRIVER_CHECK_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
