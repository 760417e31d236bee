"""A solver that needs no compiling and misbehaves on request, and a report that draws nothing."""

import os
import signal
import time
from pathlib import Path


def solve(problem, signals, number, status):
    """Log the call in the folder `signals`, and obey any file there named for a mishap and this run's number."""
    signals = Path(signals)
    with (signals / "calls").open("a") as calls:
        calls.write(f"{number} {os.getpid()}\n")
    if (signals / f"raise-{number}").exists():
        raise ArithmeticError(f"run {number} went wrong")
    if (signals / f"die-{number}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    while (signals / f"hang-{number}").exists():
        time.sleep(0.01)
    return {"cost": problem.rho + number, "status": status, "pid": os.getpid()}


def report(runs, page):
    page.text(f"{len(runs)} rows")
