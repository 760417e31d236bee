"""Run grids of problems and solvers, store every run, and read the runs back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dtexp.harness.frames import load_runs
    from dtexp.harness.plots import plot
    from dtexp.harness.report import Report
    from dtexp.harness.store import load_tree
    from dtexp.harness.sweep import run_sweep

__all__ = ["Report", "load_runs", "load_tree", "plot", "run_sweep"]

_MODULES = {"Report": "report", "load_runs": "frames", "load_tree": "store", "plot": "plots", "run_sweep": "sweep"}


def __getattr__(name: str) -> Any:
    # Workers import this package too, and should not wait for Hydra, pandas or matplotlib.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
