"""What the reports of several studies share."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtexp.harness.plots import COLOURS, MARKERS, draw_series, legend_handles, value_axis

N, K, RHO, NOISE, EPSILON = "problem.n_tests", "problem.n_states", "problem.rho", "problem.noise", "solver.epsilon"
SYMBOLS = {N: "N", K: "K", RHO: "rho", NOISE: "noise", EPSILON: "ε"}
AXIS_LABELS = {
    N: "Number of tests $N$",
    K: "Number of states $K$",
    RHO: r"Weight of errors $\rho$",
    NOISE: "Noise",
    EPSILON: "Guarantee ε",
}
ORDER_NAMES = {"ascending": "ascending g", "listed": "as listed"}
CONFIDENCE = 0.95

_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def with_errors(runs: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Add `percent`, the relative error of each run that ended by itself on a problem whose optimum is proven.

    Any of `columns` that no run has is added empty, so that a narrowed grid still gets its report.
    """
    runs = runs.reindex(columns=runs.columns.union([*columns, "relative_error"], sort=False))
    timed_out = runs["status"] == "time_limit"
    return runs.assign(percent=100 * runs["relative_error"].mask(timed_out), timed_out=timed_out)


def share_interval(hits: int, trials: int) -> tuple[float, float]:
    """Return Wilson's confidence interval for a proportion."""
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def mean_interval(values: pd.Series) -> tuple[float, float]:
    """Return the normal confidence interval for the mean of values that cannot be negative."""
    half = _Z * values.sem()
    return max(0.0, values.mean() - half), values.mean() + half


def style(index: int, hollow: bool = False) -> dict[str, Any]:
    line = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
    return line | ({"linestyle": "--", "markerfacecolor": "white"} if hollow else {})


def draw_statistic(ax: Axes, runs: pd.DataFrame, x: str, y: str, statistic: str, **line: Any) -> None:
    """Draw one statistic of `y` at each `x`, with a cross where a run timed out."""
    points = runs.astype({y: float}).groupby(x).agg(value=(y, statistic), timed_out=("timed_out", "any")).reset_index()
    points["status"] = points["timed_out"].map({True: "time_limit", False: "done"})
    draw_series(ax, points, x, "value", spread=False, **line)


def setting_axis(ax: Axes, runs: pd.DataFrame, setting: str) -> None:
    ax.set_xlabel(AXIS_LABELS[setting])
    if len(runs):
        value_axis(ax, runs[setting], log=setting != NOISE)


def add_legend(figure: Figure, runs: pd.DataFrame, columns: int) -> None:
    """Put one key above all panels."""
    handles = {handle.get_label(): handle for ax in figure.axes for handle in legend_handles(ax, runs)}
    drawn = {label for ax in figure.axes for label in ax.get_legend_handles_labels()[1]}
    in_order = sorted(handles.values(), key=lambda handle: handle.get_label() not in drawn)
    figure.legend(handles=in_order, loc="outside upper center", ncols=columns, columnspacing=1.0, handletextpad=0.5)


def figures(value: float, digits: int = 3) -> str:
    """Return a number to so many significant digits, without an exponent."""
    if not math.isfinite(value):
        return "unknown"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:.6f}".rstrip("0").rstrip(".")


def span(values: Iterable[float], unit: str = "", digits: int = 3) -> str:
    known = pd.Series(list(values), dtype=float)
    least, most = figures(known.min(), digits), figures(known.max(), digits)
    return f"{least}{unit}" if least == most else f"{least}{unit} to {most}{unit}"


def fixed_settings(runs: pd.DataFrame) -> str:
    """Return the settings that all these runs share, as in "K = 8, rho = 8"."""
    shared = [name for name in SYMBOLS if name in runs and runs[name].nunique() == 1]
    return ", ".join(f"{SYMBOLS[name]} = {runs[name].dropna().iloc[0]:g}" for name in shared)
