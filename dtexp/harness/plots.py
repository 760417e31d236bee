"""Plot any measure against any setting, in the style that all figures share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import NullLocator

from dtexp.harness.frames import SEED, setting_columns, varying_settings
from dtexp.harness.overrides import unknown
from dtexp.harness.store import UNFINISHED

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vP*"
STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.figsize": (6.4, 4.0),
    "font.size": 9,
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 200,
}
MAX_LINES = 28

_DASHES = ("-", "--", ":", "-.")
_TIMED_OUT: dict[str, Any] = {"marker": "x", "markersize": 9, "color": "black", "linestyle": "none", "zorder": 5}
_MAX_TICKS = 12
_PLOT_WIDTH, _LEGEND_MARGIN = 5.4, 0.3  # inches


def plot(
    runs: pd.DataFrame,
    x: str,
    y: str = "cost",
    by: str | Sequence[str] | None = None,
    *,
    log_x: bool = False,
    log_y: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Plot the mean and range of the measure `y` against the setting `x`, with a line for each value of `by`.

    By default `by` is every other setting that varies but the seed, so that only like runs are averaged.
    Names may drop their prefix, as in `x="rho"`. A cross marks a mean that includes a timed-out run.
    """
    x, y = column(runs, x), column(runs, y)
    if by is None:
        by = [name for name in varying_settings(runs) if name not in (x, y, SEED)]
    by = [column(runs, name) for name in ([by] if isinstance(by, str) else by)]
    shown = _plottable(runs, x, y)
    lines = list(shown.groupby(by, dropna=False)) if by else [((), shown)]
    if len(lines) > MAX_LINES:
        raise ValueError(f"{', '.join(by)} would make {len(lines)} lines: choose which of them to draw lines by")

    with mpl.rc_context(STYLE):
        axes = ax or Figure().add_subplot()
        categories = None if is_number(shown[x]) else list(shown[x].map(_text).unique())
        for i, (values, line) in enumerate(lines):
            style: dict[str, Any] = {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}
            style |= {
                "linestyle": _DASHES[i // len(COLOURS)],
                "label": plain(describe(dict(zip(by, values, strict=True)))),
            }
            if categories is not None:
                places = line[x].map(_text).map(categories.index)
                line = line.assign(**{x: places + 0.5 * ((i + 0.5) / len(lines) - 0.5)})
                style["linestyle"] = "none"
            draw_series(axes, line, x, y, **style)
        axes.set(xlabel=plain(x), ylabel=plain(f"{y} (mean and range)"), yscale="log" if log_y else "linear")
        if categories is None:
            value_axis(axes, shown[x], log_x)
        else:
            axes.set_xticks(range(len(categories)), map(plain, categories), rotation=20, ha="right")
            axes.set_xlim(-0.5, len(categories) - 0.5)
        if left_out := len(runs) - len(shown):
            axes.set_title(f"{left_out} of {len(runs)} runs failed or have no value, and are left out", loc="left")
        figure = axes.get_figure(root=True)
        assert figure is not None
        handles = legend_handles(axes, shown)
        if handles and ax:
            ax.legend(handles=handles)
        elif handles:
            _legend_beside(figure, handles)
    return figure


def draw_series(ax: Axes, runs: pd.DataFrame, x: str, y: str, spread: bool = True, **style: Any) -> None:
    """Draw the mean of `y` at each `x`, its range, and a cross on each mean that includes a timed-out run."""
    values = runs.dropna(subset=[x, y]).astype({y: float}).groupby(x)[y].agg(["mean", "min", "max"])
    style.setdefault("marker", "o")
    (line,) = ax.plot(values.index, values["mean"], **style)
    if spread and line.get_linestyle() != "None" and len(values) > 1:
        ax.fill_between(values.index, values["min"], values["max"], color=line.get_color(), alpha=0.1, linewidth=0)
    elif spread:
        ax.vlines(values.index, values["min"], values["max"], color=line.get_color(), alpha=0.5)
    cut_short = values[values.index.isin(runs.loc[runs["status"] == "time_limit", x])]
    if len(cut_short):
        ax.plot(cut_short.index, cut_short["mean"], **_TIMED_OUT)


def legend_handles(ax: Axes, runs: pd.DataFrame) -> list[Any]:
    """Return the labelled artists of a plot, and the key to its crosses if it has any."""
    handles = ax.get_legend_handles_labels()[0]
    if (runs["status"] == "time_limit").any():
        handles.append(Line2D([], [], label="includes timed-out runs", **_TIMED_OUT))
    return handles


def value_axis(ax: Axes, values: pd.Series, log: bool) -> None:
    """Scale the horizontal axis, with ticks at the values that were run if they are few."""
    ax.set_xscale("log" if log else "linear")
    ticks = sorted(values.dropna().unique())
    if log and len(ticks) <= _MAX_TICKS:
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    elif pd.api.types.is_integer_dtype(values):
        ax.locator_params("x", **({} if log else {"integer": True}))


def column(runs: pd.DataFrame, name: str) -> str:
    """Return the column with this name, or the only setting that ends in it."""
    if name in runs:
        return name
    matches = [setting for setting in setting_columns(runs) if setting.endswith(f".{name}")]
    if len(matches) > 1:
        raise ValueError(f"{name} could be {' or '.join(matches)}: give it in full")
    if not matches:
        raise unknown("setting or measure", name, [column.rpartition(".")[2] for column in runs])
    return matches[0]


def describe(settings: Mapping[str, Any]) -> str:
    """Return settings as short text, without those that have no value."""
    given = {name: value for name, value in settings.items() if not pd.isna(value)}
    return ", ".join(f"{name.rpartition('.')[2]}={_text(value)}" for name, value in given.items())


def plain(text: str) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


def is_number(values: pd.Series) -> bool:
    """Say whether values belong on a scale, rather than in categories."""
    numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    return numeric and bool(values.map(math.isfinite).all())


def _legend_beside(figure: Figure, handles: list[Any]) -> None:
    """Add a legend and grow the figure to hold it, however long its labels are."""
    box = figure.legend(handles=handles, loc="outside right upper").get_window_extent()
    height = max(figure.get_figheight(), box.height / figure.dpi + _LEGEND_MARGIN)
    figure.set_size_inches(_PLOT_WIDTH + box.width / figure.dpi, height)


def _text(value: Any) -> str:
    if pd.isna(value):
        return "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _plottable(runs: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    shown = runs[~runs["status"].isin(UNFINISHED)].dropna(subset=[y])
    if shown.empty:
        hint = ": it needs a proven optimum, so add solver=branch_and_bound" if y == "relative_error" else ""
        raise ValueError(f"no finished run has a value of {y}{hint}")
    if not pd.api.types.is_numeric_dtype(shown[y].infer_objects()):
        raise ValueError(f"{y} is not a number, so it cannot go on the vertical axis")
    if x not in setting_columns(runs):
        shown = shown.dropna(subset=[x])
    return shown
