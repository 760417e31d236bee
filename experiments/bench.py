"""Time, memory and proven gap of the default solver, what each bound adds, and two outside solvers beside it."""

import json

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from dtexp.experiments import bench_peers, summaries
from dtexp.experiments.summaries import NOISE, RHO, SYMBOLS, K, N, figures, span, style
from dtexp.harness.plots import draw_series, plain
from dtexp.harness.report import Report
from dtexp.options import BOUNDS

SWEEPS = {"size": N, "states": K, "rho": RHO, "noise": NOISE}
BOUND, LIMIT = "solver.bound", "solver.time_limit"

_TRAITS = {"problem.least_noise": "least noise", "problem.twins": "twins"}
_MEASURES = ("peak_mb", "gap", "bounds", "cost", "lower_bound", "trace")


def report(runs: pd.DataFrame, page: Report) -> None:
    runs = summaries.with_errors(runs, *SWEEPS.values(), *_TRAITS, *_MEASURES)
    runs = runs.assign(gap_percent=100 * runs["gap"].astype(float), milliseconds=1000 * runs["seconds"])
    page.text("# Benchmark")
    page.text(f"**Finding.** {finding(runs)}")
    page.text(
        "Each run has a process to itself. Times leave out compilation, and are medians of repeats where a run is "
        "short. Memory is the rise in peak resident size during the run. The gap is the proven cost / lower bound - 1. "
        "`docs/benchmarks.md` has the method in full."
    )
    sections = {
        _scaling: runs["part"].isin(SWEEPS),
        _anytime: (runs["part"] == "anytime") & runs["trace"].notna(),
        _bounds: runs["part"] == "bounds",
        bench_peers.on_problems: runs["part"].str.startswith("peers"),
        bench_peers.on_rows: runs["part"].str.startswith("rows"),
    }
    for write, chosen in sections.items():
        if chosen.any():
            write(runs[chosen], page)


def finding(runs: pd.DataFrame) -> str:
    clauses = []
    if len(sizes := runs[runs["part"] == "size"]):
        clauses.append(
            f"dtexp proved {(sizes['status'] == 'optimal').sum()} of {len(sizes)} optima on the paper's family, at "
            f"N = {span(sizes[N])}, in {span(sizes['milliseconds'], ' ms', 2)}"
        )
    return "; ".join([*clauses, *bench_peers.findings(runs)]) + "."


def _scaling(runs: pd.DataFrame, page: Report) -> None:
    page.text("## Time and memory")
    page.text(
        f"The paper's generator, with a limit of {span(runs[LIMIT], ' s')}. "
        "Where that cuts a run short, the gap says how far it got."
    )
    figure = Figure(figsize=(10.0, 6.2))
    panels = {"milliseconds": "Time (ms)", "peak_mb": "Peak memory (MB)", "gap_percent": "Proven gap (%)"}
    axes = figure.subplots(len(panels), len(SWEEPS), sharex="col", sharey="row")
    table = []
    for column, (name, x) in zip(axes.T, SWEEPS.items(), strict=True):
        sweep = runs[runs["part"] == name]
        for ax, measure in zip(column, panels, strict=True):
            draw_series(ax, sweep, x, measure, **style(0))
        column[0].set_title(summaries.fixed_settings(sweep), fontsize="small")
        summaries.setting_axis(column[-1], sweep, x)
        column[-1].tick_params("x", labelsize="small", labelrotation=45 if x == N else 0)
        table += [{"Setting": f"{SYMBOLS[x]} = {value:g}"} | _summary(rows) for value, rows in sweep.groupby(x)]
    for ax, title in zip(axes[:, 0], panels.values(), strict=True):
        ax.set_ylabel(title)
    axes[0, 0].set_yscale("log")
    figure.align_labels()
    if runs["timed_out"].any():
        summaries.add_legend(figure, runs, 1)
    page.figure(figure, "scaling", "Lines are means, and bands run from the least to the greatest.")
    page.table(pd.DataFrame(table))


def _summary(runs: pd.DataFrame) -> dict[str, object]:
    return {
        "Proven": f"{(runs['status'] == 'optimal').sum()} of {len(runs)}",
        "Median time (ms)": figures(runs["milliseconds"].median()),
        "Longest time (ms)": figures(runs["milliseconds"].max()),
        "Peak memory (MB)": round(runs["peak_mb"].max(), 1),
        "Mean gap (%)": round(runs["gap_percent"].mean(), 2),
    }


def _anytime(runs: pd.DataFrame, page: Report) -> None:
    page.text("## Gap against time\n\nProblems on which a proof is hard, as the solver's callback reports them.")
    figure = Figure(figsize=(9.0, 3.5))
    gap_ax, sides_ax = figure.subplots(1, 2)
    marks = [mark for mark in (0.01, 0.1, 1.0) if mark < runs[LIMIT].max()]
    table = []
    for index, run in enumerate(runs.to_dict("records")):
        seconds, cost, lower = np.array(json.loads(run["trace"])).T
        gap, line = 100 * (cost / lower - 1), {"color": style(index)["color"], "where": "post"}
        gap_ax.step(seconds, gap, label=plain(run["problem"]), **line)
        sides_ax.step(seconds, cost / cost[-1], **line)
        sides_ax.step(seconds, lower / cost[-1], linestyle="--", **line)
        at_marks = {f"Gap at {mark:g} s (%)": np.append(np.nan, gap[seconds <= mark])[-1].round(2) for mark in marks}
        ending = {"Last gap (%)": round(gap[-1], 2), "After (s)": round(run["seconds"], 2), "Cost": run["cost"]}
        table.append(_description(run) | at_marks | ending | {"Peak memory (MB)": round(run["peak_mb"])})
    gap_ax.set(xscale="log", xlabel="Time (s)", ylabel="Proven gap (%)")
    gap_ax.set_yscale("symlog", linthresh=10, linscale=0.4)
    gap_ax.set_ylim(0, 1.1 * gap_ax.get_ylim()[1])
    gap_ax.yaxis.set_major_locator(FixedLocator([0, 5, 10, 20, 50, 100, 200, 500, 1000]))
    gap_ax.yaxis.set_major_formatter("{x:g}")
    sides_ax.set(xscale="log", xlabel="Time (s)", ylabel="Cost and lower bound, over the last cost")
    figure.legend(loc="outside upper center", ncols=4)
    page.figure(figure, "anytime", "The gap, and its two sides: the best tree (solid) and the lower bound (dashed).")
    page.table(pd.DataFrame(table))


def _description(run: dict) -> dict[str, str]:
    settings = [f"{SYMBOLS[name]} = {run[name]:g}" for name in (N, K, RHO, NOISE)]
    settings += [f"{label} = {run[name]:g}" for name, label in _TRAITS.items() if run[name] > 0]
    return {"Problem": run["problem"], "Settings": ", ".join(settings)}


def _bounds(runs: pd.DataFrame, page: Report) -> None:
    page.text("## What each bound contributes")
    page.text(
        "The same search with the paper's G (`entropy`), with the Huffman bound (`huffman`), and with that and the "
        f"capacity, pair and Bayes bounds (`noise`, the default), for {span(runs[LIMIT], ' s')} each. Work is "
        "compared where a proof is in reach, and the gap where it is not. *Least noise* flips every outcome with that "
        "chance, and each *twin* is a state that every test can hardly tell from another."
    )
    cases = list(runs.groupby("problem", sort=False))
    table = [
        (_description(rows.to_dict("records")[0]) | {"Bound": bound, "Mean bounds": round(rows["bounds"].mean(), 0)})
        | _summary(rows)
        for _, case in cases
        for bound, rows in case.groupby(BOUND, sort=False)
    ]
    in_reach = runs.groupby("problem")["timed_out"].transform(lambda timed_out: not timed_out.all()).astype(bool)
    figure = Figure(figsize=(9.0, 3.6))
    panels = (
        (runs[in_reach], "bounds", "Mean bounds evaluated", "A proof is in reach"),
        (runs[~in_reach], "gap_percent", "Mean proven gap (%)", "No proof is in reach"),
    )
    for ax, (rows, measure, label, title) in zip(figure.subplots(1, 2), panels, strict=True):
        names = list(rows["problem"].unique())
        for bound, same in rows.groupby(BOUND, sort=False):
            index, by_case = BOUNDS.index(bound), same.groupby("problem", sort=False)
            means = by_case[measure].mean()
            places = np.array([names.index(name) for name in means.index]) + 0.27 * (index - 1)
            bars = ax.barh(places, means, 0.27, color=style(index)["color"], label=bound, log=measure == "bounds")
            unproven = by_case["timed_out"].any().map({True: "unproven", False: ""})
            ax.bar_label(bars, unproven if measure == "bounds" else means.map(figures), fontsize=7, padding=2)
        ax.set_yticks(range(len(names)), map(plain, names))
        ax.set(xlabel=label, title=title)
        ax.margins(x=0.18)
        ax.invert_yaxis()
        ax.grid(False, axis="y")
    summaries.add_legend(figure, runs.assign(status=""), len(BOUNDS))
    page.figure(figure, "bounds", "Shorter is better. A bar marked unproven includes a run that the limit cut short.")
    page.table(pd.DataFrame(table))
