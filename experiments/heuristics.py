"""Greedy trees, stopped or pruned, and FastApprox against the proven optimum."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from dtexp.experiments import summaries
from dtexp.experiments.summaries import EPSILON, NOISE, RHO, SYMBOLS, N, draw_statistic, figures, span, style
from dtexp.harness.plots import value_axis
from dtexp.harness.report import Report
from dtexp.options import CRITERIA
from dtexp.solution import OPTIMAL_GAP

SWEEPS = {"size": N, "rho": RHO, "noise": NOISE}
TRAPS = {"decoys": "Decoys", "rare_pairs": "Rare pairs"}
SIZE = "problem.size"
EXACT = "branch and bound"


def report(runs: pd.DataFrame, page: Report) -> None:
    runs = summaries.with_errors(runs, *SWEEPS.values(), SIZE, EPSILON, "solver.criterion", "solver.prune")
    runs["method"] = [_method(run) for run in runs.to_dict("records")]
    runs["sweep"] = runs["part"].str.removesuffix("_exact")
    runs["ratio"] = 1 + runs["percent"] / 100
    runs["milliseconds"] = 1000 * runs["seconds"]
    random, traps = runs[runs["sweep"].isin(SWEEPS)], runs[runs["sweep"].isin(TRAPS)]

    page.text("# Greedy trees against the optimum")
    page.text(f"**Finding.** {finding(random, traps)}")
    page.text(
        "A greedy tree takes the best test by its criterion at each node. It is then *pruned* optimally, or "
        "*stopped* where that test does not pay for itself at once. Errors are taken only against a proven optimum."
    )
    page.text("## Random problems")
    fixed = [f"{SYMBOLS[x]} varies at {_fixed(random[random['sweep'] == name])}" for name, x in SWEEPS.items()]
    page.text(f"The paper's generator, with {page.settings['problems']} problems at each setting. {'; '.join(fixed)}.")
    page.figure(_sweep_figure(random), "random", "Mean error and median time. The error axis is linear below 1%.")
    page.text("Over all these problems:")
    page.table(_overall_table(random.drop_duplicates("run_id")))
    for name, x in SWEEPS.items():
        page.text(f"Mean error (%) against {SYMBOLS[x]}:")
        page.table(_table(random[random["sweep"] == name], x, SYMBOLS[x], "percent"))

    page.text("## Problems built to defeat greedy")
    page.text(
        "`experiments/greedy_traps.py` has both families and the proofs. With n *decoys*, every criterion costs at "
        "least 3n/8 times the optimum, pruned or not. *Rare pairs* keeps to Hamming loss and noiseless tests: with n "
        "pairs, information gain and the Gini index cost at least 0.3n times the optimum, and for the other two "
        "criteria ties decide."
    )
    page.figure(_trap_figure(traps), "traps", "Cost over the proven optimum. Methods that make the same tree overlap.")
    for name, title in TRAPS.items():
        page.text(f"{title}, cost over the optimum:")
        page.table(_table(traps[traps["sweep"] == name], SIZE, "n", "ratio"))


def finding(random: pd.DataFrame, traps: pd.DataFrame) -> str:
    random = random.drop_duplicates("run_id").dropna(subset="percent")
    clauses = []
    for label, rows in (
        ("pruned greedy trees, by criterion", random[random["method"].str.endswith("pruned")]),
        ("stopped ones", random[random["method"].str.endswith("stopped")]),
        ("FastApprox", random[random["solver"] == "fast_approx"]),
    ):
        if len(rows):
            means = span(rows.groupby("method")["percent"].mean(), "%", 2)
            clauses.append(f"{means} for {label} (at worst {figures(rows['percent'].max(), 2)}%)")
    if not clauses:
        return "No heuristic finished on a problem whose optimum is proven."
    text = f"On {random['problem_id'].nunique()} random problems, the mean error is {', '.join(clauses)}"
    decoys = traps[(traps["sweep"] == "decoys") & (traps["solver"] == "greedy")].dropna(subset="ratio")
    if len(decoys):
        least = decoys.groupby(SIZE)["ratio"].min()
        text += (
            f"; on a family built to defeat them, the best greedy tree costs {figures(least.iloc[-1], 2)} times "
            f"the optimum at size {least.index[-1]:g}"
        )
    return f"{text}."


def _method(run: dict[Any, Any]) -> str:
    if run["solver"] == "greedy":
        return f"{run['solver.criterion'].replace('_', ' ')}, {'pruned' if run['solver.prune'] else 'stopped'}"
    name = "FastApprox" if run["solver"] == "fast_approx" else run["solver"].replace("_", " ")
    return f"{name}, ε = {run[EPSILON]:g}" if run[EPSILON] else name


def _style(rows: pd.DataFrame) -> dict[str, Any]:
    run = rows.iloc[0]
    if run["solver"] == "greedy":
        return style(CRITERIA.index(run["solver.criterion"]), hollow=not run["solver.prune"])
    return {"color": "0.55", "marker": "*"} if run["method"] == EXACT else {"color": "black", "marker": "v"}


def _fixed(runs: pd.DataFrame) -> str:
    return summaries.fixed_settings(runs.drop(columns=EPSILON))


def _sweep_figure(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9.4, 6.0))
    axes = figure.subplots(2, len(SWEEPS), sharex="col", sharey="row")
    for (error_ax, time_ax), (name, x) in zip(axes.T, SWEEPS.items(), strict=True):
        sweep = runs[runs["sweep"] == name]
        for method, rows in sweep.groupby("method", sort=False):
            if method != EXACT:
                draw_statistic(error_ax, rows, x, "percent", "mean", **_style(rows))
            draw_statistic(time_ax, rows, x, "milliseconds", "median", label=method, **_style(rows))
        summaries.setting_axis(time_ax, sweep, x)
    axes[0, 0].set_yscale("symlog", linthresh=1, linscale=0.5)
    axes[0, 0].yaxis.set_major_formatter("{x:g}")
    axes[0, 0].set(ylabel="Mean relative error (%)", ylim=(-0.1, None))
    axes[1, 0].set(ylabel="Median time (ms)", yscale="log")
    summaries.add_legend(figure, runs, 5)
    return figure


def _trap_figure(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9.4, 3.8))
    for ax, (name, title) in zip(figure.subplots(1, len(TRAPS)), TRAPS.items(), strict=True):
        trap = runs[(runs["sweep"] == name) & (runs["method"] != EXACT)]
        for method, rows in trap.groupby("method", sort=False):
            draw_statistic(ax, rows, SIZE, "ratio", "mean", label=method, **_style(rows))
        ax.set(title=title, xlabel="Size $n$", ylabel="Cost over the optimum", ylim=(0, None))
        value_axis(ax, trap[SIZE], log=False)
    summaries.add_legend(figure, runs, 5)
    return figure


def _overall_table(runs: pd.DataFrame) -> pd.DataFrame:
    table = []
    for method, rows in runs.groupby("method", sort=False):
        errors = rows["percent"].dropna()
        table.append(
            {
                "Method": method,
                "Errors known": f"{len(errors)} of {len(rows)}",
                "Optimal": (errors <= 100 * OPTIMAL_GAP).sum(),
                "Mean error (%)": round(errors.mean(), 2),
                "Largest error (%)": round(errors.max(), 2),
                "Median time (ms)": figures(rows["milliseconds"].median()),
                "Longest time (ms)": figures(rows["milliseconds"].max()),
            }
        )
    return pd.DataFrame(table)


def _table(runs: pd.DataFrame, x: str, symbol: str, measure: str) -> pd.DataFrame:
    means = runs[runs["method"] != EXACT].pivot_table(measure, "method", x, sort=False).round(2)
    return means.rename(columns=lambda value: f"{symbol} = {value:g}").reset_index(names="Method")
