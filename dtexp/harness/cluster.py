"""Carry out runs on a Dask cluster. Workers only compute; the driver stores what they send back."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

import joblib
from joblib._dask import DaskDistributedBackend

from dtexp import checks
from dtexp.harness.run import Outcome, Task, execute, failure

try:
    from distributed import Client, KilledWorker
    from distributed.comm import get_address_host_port
except ImportError as error:
    raise ImportError('backend=dask needs the dask extra, as in pip install ".[dask]"') from error

_QUEUED_RUNS = "16 * n_jobs"  # hides the round trip to the scheduler when runs are short


class DaskCluster:
    def __init__(self, address: str, timeout: float = 30.0) -> None:
        self.address = str(address)
        try:
            get_address_host_port(self.address)
        except (ValueError, NotImplementedError):
            raise ValueError(f"address must look like tcp://127.0.0.1:8786, not {address!r}") from None
        self.timeout = checks.non_negative_number("timeout", timeout)

    def outcomes(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Outcome]]:
        """Yield (position of the task, its outcome) as the runs end."""
        with Client(self.address, timeout=self.timeout, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=self.timeout)
            parallel = joblib.Parallel(
                -1, _Backend(client=client), return_as="generator_unordered", batch_size=1, pre_dispatch=_QUEUED_RUNS
            )
            try:
                # As a tuple, a task is never scattered to a worker, where it would be lost with that worker.
                yield from parallel(joblib.delayed(_execute)(numbered) for numbered in enumerate(tasks))
            except CancelledError as error:
                raise ConnectionError(f"lost the scheduler at {self.address}; finished runs are stored") from error


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Given a single job, joblib would do the work in the driver.
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        """Report a run that Dask gave up on, for which joblib's own backend would wait forever."""

        def report_loss(future: Future[Any]) -> None:
            if error := future.exception():
                what = "the worker died" if isinstance(error, KilledWorker) else "the cluster could not run it"
                cause = f"{what} ({type(error).__name__}: {error})"
                callback([(position, failure(cause)) for _, ((position, _),), _ in func.items])

        future = super().submit(func, callback)
        future.add_done_callback(report_loss)
        return future


def _execute(numbered: tuple[int, Task]) -> tuple[int, Outcome]:
    position, task = numbered
    return position, execute(task)
