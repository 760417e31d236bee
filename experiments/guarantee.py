"""What epsilon and the height h promise, against the error, height and work that result."""

import math

import pandas as pd
from matplotlib.figure import Figure

import dtexp
from dtexp.experiments import summaries
from dtexp.experiments.summaries import EPSILON, RHO, SYMBOLS, N, draw_statistic, figures, style
from dtexp.harness.report import Report

SOLVERS = {"approx": "Approx", "fast_approx": "FastApprox", "branch_and_bound": "branch and bound"}
SWEEPS = {"epsilon": EPSILON, "rho": RHO}

_PROMISE = {"color": "black", "linestyle": ":", "marker": "", "label": "the promise: ε, or h"}


def report(runs: pd.DataFrame, page: Report) -> None:
    runs = summaries.with_errors(runs, N, RHO, EPSILON)
    runs = runs[runs["solver"].isin(SOLVERS) & (runs[EPSILON] > 0)]
    page.text("# The guarantee against practice")
    if runs.empty:
        page.text("No run has an ε above 0.")
        return
    runs = runs.assign(
        sweep=runs["part"].str.partition("_")[0],
        h=list(map(dtexp.height_bound, runs[RHO], runs[EPSILON])),
        promise=100 * runs[EPSILON],
        height=runs["tree_height"].mask(runs["timed_out"]),
    )
    page.text(f"**Finding.** {finding(runs)}")
    page.text(
        f"{page.settings['problems']} problems from the paper's generator at each setting. Errors are taken only "
        "against a proven optimum, and errors and heights only from runs that ended by themselves. The height h of "
        "Eq. 16 binds Approx and FastApprox; no tree can be higher than N either. Work is the number of lower bounds "
        "evaluated, one for each outcome of each test weighed. Both procedures keep a memo, so they visit each of the "
        "3^N sets of results at most once."
    )
    for name, x in SWEEPS.items():
        sweep = runs[runs["sweep"] == name]
        page.text(f"## As {SYMBOLS[x]} varies")
        caption = "Largest error, greatest height, and median work. The error axis is linear below 0.1%."
        page.figure(_figure(sweep, x), name, caption)
        page.table(_table(sweep, x))
    page.text("## Growth in rho and 1/ε")
    page.text(
        "The paper ends by asking for an algorithm that is polynomial in rho and 1/ε. Measurements cannot settle "
        "that, but they show which of the two costs more. Each row spans the settings at which most runs finished, so "
        "that the median is known, with a tree that is more than a leaf. "
        "A power p means that work grew like rho^p, or (1/ε)^p, from end to end."
    )
    page.table(growth(runs))


def finding(runs: pd.DataFrame) -> str:
    known = runs.drop_duplicates("run_id").dropna(subset="percent")
    if known.empty:
        return "No run finished on a problem whose optimum is proven."
    shares, largest = 100 * known["percent"] / known["promise"], runs[runs[N] == runs[N].max()]
    text = (
        f"In {len(known):,} runs the error averaged {figures(shares.mean(), 2)}% of ε and reached "
        f"{figures(shares.max(), 2)}% of it; at N = {runs[N].max():g}, no tree was higher than "
        f"{largest['height'].max():g} while h went up to {largest['h'].max()}"
    )
    for solver, rows in growth(largest).groupby("Solver", sort=False):
        powers = [
            f"{row['Power']:.1f} of {row['In']}"
            + (f" (to {row['To']:g}, and then timed out)" * bool(row["Timed out at"]))
            for row in rows.to_dict("records")
        ]
        text += f"; the work of {solver} grew like the power {' and '.join(powers)}"
    return f"{text}."


def growth(runs: pd.DataFrame) -> pd.DataFrame:
    """Return how each solver's median work grew, from the easiest setting that needs a test to the hardest in reach."""
    table = []
    for (name, n_tests, solver), rows in runs[runs["sweep"].isin(SWEEPS)].groupby(["sweep", N, "solver"], sort=False):
        hardness = rows[RHO] if name == "rho" else 1 / rows[EPSILON]
        # A timed-out run needs more work than any other, however little it had done.
        work = rows["bounds"].mask(rows["timed_out"], math.inf).groupby(hardness).median()
        known = work[(work < math.inf) & (rows["height"].groupby(hardness).median() > 0)]
        if len(known) > 1:
            first, last, factor = known.index[0], known.index[-1], known.iloc[-1] / known.iloc[0]
            row = ["rho" if name == "rho" else "1/ε", n_tests, SOLVERS[solver], first, last, figures(factor)]
            beyond = ", ".join(map(figures, work.index[work == math.inf]))
            table.append([*row, round(math.log(factor, last / first), 2), beyond])
    return pd.DataFrame(table, columns=["In", "N", "Solver", "From", "To", "Work grew by", "Power", "Timed out at"])


def _figure(runs: pd.DataFrame, x: str) -> Figure:
    sizes = list(runs.groupby(N))
    figure = Figure(figsize=(9.0, 0.5 + 2.6 * len(sizes)))
    for axes, (_, size) in zip(figure.subplots(len(sizes), 3, squeeze=False), sizes, strict=True):
        error_ax, height_ax, work_ax = axes
        for solver, rows in size.groupby("solver", sort=False):
            line = style(list(SOLVERS).index(solver), hollow=solver == "fast_approx") | {"label": SOLVERS[solver]}
            draw_statistic(error_ax, rows, x, "percent", "max", **line)
            draw_statistic(height_ax, rows, x, "height", "max", **line)
            draw_statistic(work_ax, rows, x, "bounds", "median", **line)
        for ax, promise in ((error_ax, "promise"), (height_ax, "h")):
            draw_statistic(ax, size.assign(timed_out=False), x, promise, "max", **_PROMISE)
        error_ax.set_yscale("symlog", linthresh=0.1, linscale=0.5)
        height_ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        error_ax.set(ylabel="Largest relative error (%)", ylim=(-0.02, 2 * size["promise"].max()))
        height_ax.set(ylabel="Greatest height", ylim=(-0.2, 2 * max(1, size["h"].max(), size["tree_height"].max())))
        work_ax.set(ylabel="Median bounds evaluated", yscale="log")
        for ax in (error_ax, height_ax):
            ax.yaxis.set_major_formatter("{x:g}")
        error_ax.set_title(summaries.fixed_settings(size[[N, RHO, EPSILON]]), loc="left")
        for ax in axes:
            summaries.setting_axis(ax, size, x)
    summaries.add_legend(figure, runs, 5)
    return figure


def _table(runs: pd.DataFrame, x: str) -> pd.DataFrame:
    table = [
        {
            "N": n_tests,
            SYMBOLS[x]: value,
            "Solver": SOLVERS[solver],
            "Timed out": rows["timed_out"].sum(),
            "Errors known": f"{rows['percent'].count()} of {len(rows)}",
            "Mean error (%)": round(rows["percent"].mean(), 2),
            "Largest error (%)": round(rows["percent"].max(), 2),
            "h": rows["h"].max(),
            "Greatest height": rows["height"].max(),
            "Median bounds": rows["bounds"].median(),
            "Median time (ms)": figures(1000 * rows["seconds"].median()),
        }
        for (n_tests, solver, value), rows in runs.groupby([N, "solver", x], sort=False)
    ]
    return pd.DataFrame(table)
