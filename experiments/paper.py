"""Section 5 of the paper: Figs. 6 to 8, a verdict on each numeric claim, and the effect of the order of tests."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dtexp.experiments import summaries
from dtexp.experiments.paper_claims import EXACT_G, RULES, N, claims, departures, fast_approx, known_errors
from dtexp.experiments.summaries import ORDER_NAMES
from dtexp.harness.plots import COLOURS, draw_series, legend_handles, value_axis
from dtexp.harness.report import Report, escape
from dtexp.options import ORDERS

_BIN_WIDTH = 0.01
_MAX_BINS = 25

Series = dict[str, tuple[pd.DataFrame, dict[str, Any]]]  # label: (runs, line style)


def report(runs: pd.DataFrame, page: Report) -> None:
    runs = runs.reindex(columns=runs.columns.union([N, "solver.epsilon", "solver.order"], sort=False))
    epsilons = sorted(runs.loc[runs["solver"] == "fast_approx", "solver.epsilon"].unique())
    accuracy_runs = runs[runs[N] <= page.settings["accuracy_up_to"]]
    page.text(
        "# Reproduction of Ohta's experiment\n\n"
        'S. Ohta, "An Approximate Algorithm for Decision Tree Design", section 5, on new problems from its generator. '
        "The paper's exact solver is not available, so branch and bound on its bound G stands in for it. "
        "Fig. 5 leaves open the order in which FastApprox tries the tests, so it is run in ascending order of g "
        "and, where that is affordable, with the tests as listed."
    )
    if changed := departures(runs):
        page.text(f"**These runs depart from the paper in {escape(', '.join(changed))}.** The figures pool them all.")

    page.text("## Claims")
    page.table(claims(runs, accuracy_runs))
    page.text(RULES)

    page.text("## Time")
    series = _exact_series(runs) | _approximate_series(runs, epsilons, ["ascending"])
    caption = "Lines are means, and bands run from the least to the greatest. Compilation is excluded."
    page.figure(_work_figure(series), "fig6", f"Fig. 6. Time, and lower bounds evaluated, against N. {caption}")
    page.text("Mean time in milliseconds:")
    page.table(_time_table(series | _approximate_series(runs, epsilons, ["listed"])))

    page.text("## Accuracy")
    for number, epsilon in enumerate(epsilons, start=7):
        caption = f"Fig. {number}. FastApprox's relative error against the proven optimum, at ε = {epsilon:g}."
        page.figure(_error_figure(accuracy_runs, epsilon), f"fig{number}", caption)

    page.text("## The order of tests\n\nEach pair of rows is on the same problems: all that both orders were run on.")
    page.table(_order_table(runs, epsilons))
    figure = _work_figure(_approximate_series(runs, epsilons, list(ORDERS)))
    page.figure(figure, "order", "FastApprox's work in each order, drawn as in Fig. 6.")


def _exact_series(runs: pd.DataFrame) -> Series:
    return {
        "Exact, the paper's bound G": (runs[runs["part"] == EXACT_G], {"color": "black", "marker": "^"}),
        "Exact, dtexp's bounds": (runs[runs["part"] == "exact"], {"color": COLOURS[2], "marker": "D"}),
    }


def _approximate_series(runs: pd.DataFrame, epsilons: list[float], orders: list[str]) -> Series:
    series = {}
    for order in orders:
        for i, epsilon in enumerate(epsilons):
            label = f"FastApprox, ε = {epsilon:g}, {ORDER_NAMES[order]}"
            series[label] = fast_approx(runs, epsilon, order), summaries.style(i, hollow=order == "listed")
    return series


def _work_figure(series: Series) -> Figure:
    figure = Figure(figsize=(7.2, 3.7))
    runs = pd.concat([rows for rows, _ in series.values()] or [pd.DataFrame(columns=[N, "status"])])
    panels = {"seconds": "Computing time (s)", "bounds": "Lower bounds evaluated"}
    for ax, (measure, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for label, (rows, style) in series.items():
            if len(rows):
                draw_series(ax, rows, N, measure, label=label, **style)
        ax.set(xlabel="Number of tests $N$", ylabel=title, yscale="log")
        value_axis(ax, runs[N], log=True)
    figure.legend(handles=legend_handles(ax, runs), loc="outside upper center", ncols=2)
    return figure


def _time_table(series: Series) -> pd.DataFrame:
    def mean_time(runs: pd.DataFrame) -> str:
        timed_out = (runs["status"] == "time_limit").sum()
        return f"{round(1000 * runs['seconds'].mean(), 2):g}" + (f" ({timed_out} timed out)" if timed_out else "")

    times = {label: {n: mean_time(size) for n, size in runs.groupby(N)} for label, (runs, _) in series.items()}
    return pd.DataFrame(times).sort_index().rename(index="N = {}".format).T.reset_index(names="Solver")


def _error_figure(runs: pd.DataFrame, epsilon: float) -> Figure:
    width = max(_BIN_WIDTH, epsilon / _MAX_BINS)
    samples = {order: fast_approx(runs, epsilon, order) for order in ORDERS}
    # An error above epsilon would break the guarantee, and must not fall off the axis.
    reach = max([epsilon, width, *(error for rows in samples.values() for error in known_errors(rows))])
    edges = width * np.arange(math.ceil(reach / width - 1e-9) + 1)
    figure = Figure(figsize=(5.4, 3.1))
    ax = figure.add_subplot()
    for i, (order, rows) in enumerate(samples.items()):
        if len(errors := known_errors(rows)):
            counts = np.histogram(errors, edges)[0]
            left_out = f"; {len(rows) - len(errors)} timed out or unproven" if len(errors) < len(rows) else ""
            label = f"Tests {'in ' * (order == 'ascending')}{ORDER_NAMES[order]}"
            label += f" ({len(errors)} problems, $N$ ≤ {rows[N].max():g}{left_out})"
            bars = ax.bar(edges[:-1] + width * (0.28 + 0.44 * i), counts, 0.44 * width, label=label)
            ax.bar_label(bars, [str(count or "") for count in counts], fontsize=6, padding=1)
    ax.axvline(epsilon, color="black", linestyle=":", label=f"Guarantee, ε = {epsilon:g}")
    ax.set(xlabel="Relative error $E_r$", ylabel="Number of problems", xlim=(0, edges[-1] * 1.02))
    ax.set_xticks(edges[:: math.ceil(len(edges) / 11)])
    ax.set_xticks(edges, minor=True)
    ax.locator_params("y", integer=True)
    ax.grid(False, axis="x")
    ax.legend(loc="upper right", bbox_to_anchor=(0.97, 1), frameon=True, framealpha=1, edgecolor="none")
    return figure


def _order_table(runs: pd.DataFrame, epsilons: list[float]) -> pd.DataFrame:
    table = []
    for epsilon in epsilons:
        samples = {order: fast_approx(runs, epsilon, order) for order in ORDERS}
        shared = set.intersection(*(set(rows["problem_id"]) for rows in samples.values()))
        for order, sample in samples.items():
            rows = sample[sample["problem_id"].isin(shared)]
            errors = known_errors(rows)
            table.append(
                {
                    "ε": epsilon,
                    "Order": ORDER_NAMES[order],
                    "Problems": len(rows),
                    "Largest N": rows[N].max(),
                    "Timed out": (rows["status"] == "time_limit").sum(),
                    "Mean error (%)": round(100 * errors.mean(), 2),
                    "Largest error (%)": round(100 * errors.max(), 2),
                    "Mean time (ms)": round(1000 * rows["seconds"].mean(), 2),
                    "Mean bounds": rows["bounds"].mean(),
                }
            )
    return pd.DataFrame(table)
