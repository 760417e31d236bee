"""The benchmark's account of dtexp beside pystreed and pyAgrum."""

from statistics import geometric_mean
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from dtexp.experiments import summaries
from dtexp.experiments.summaries import RHO, N, draw_statistic, figures, span, style
from dtexp.harness.report import Report

VARIANT = "solver.variant"
NAMES = {"exact": "pystreed, exact", "default": "pystreed, default", "told": "pystreed, told the height"}

_SAME_PROBLEM = (NAMES["exact"], NAMES["default"])
_HOW_TO_READ = (
    "A speed-up is the geometric mean, over the problems, of the peer's time over dtexp's. It is a lower limit, "
    "marked >, if the peer was stopped. The excess is the most by which its tree costs more than the proven optimum."
)


def paired(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the peers' runs on problems that dtexp solved to the end, each with its speed-up."""
    ours = runs[(runs["solver"] == "dtexp") & (runs["status"] == "optimal")].groupby("problem_id")["seconds"].median()
    theirs = _named(runs[runs["solver"] != "dtexp"])
    theirs = theirs.assign(our_seconds=theirs["problem_id"].map(ours).astype(float)).dropna(subset="our_seconds")
    return theirs.assign(speed_up=theirs["seconds"] / theirs["our_seconds"])


def findings(runs: pd.DataFrame) -> list[str]:
    """Return the speed-ups over each peer, taking the faster of pystreed's two ways to solve the same problem."""
    clauses = []
    pairs = paired(runs[runs["part"].str.startswith("peers")])
    for peer, rows in (("pystreed", _faster_variant(pairs)), ("pyAgrum", pairs[pairs["solver"] == "pyagrum"])):
        if len(rows):
            largest = rows[rows[N] == rows[N].max()]
            clauses.append(f"it is {_speed_up(largest)} times as fast as {peer} at N = {rows[N].max():g}")
    if len(rows := _faster_variant(paired(runs[runs["part"].str.startswith("rows")]))):
        at_least = "at least " if rows["timed_out"].any() else ""
        clauses.append(f"on binary rows it is {at_least}{span(rows['speed_up'], digits=2)} times as fast as pystreed")
    return clauses


def on_problems(runs: pd.DataFrame, page: Report) -> None:
    page.text("## Beside pystreed and pyAgrum")
    page.text(
        "The paper's family, with every tree scored on the true model. pyAgrum solves an influence diagram. pystreed "
        "takes no weights, so it gets rows repeated in proportion to their probability, whose rounding can cost it "
        "a little. It runs in three ways: *exact* turns off its upper bound, with which it can miss the optimum; "
        "*default* leaves that on; and *told the height* also limits it to the height of dtexp's tree, which makes "
        f"its problem easier than dtexp's. {_HOW_TO_READ}"
    )
    figure = Figure(figsize=(6.4, 4.0))
    ax = figure.add_subplot()
    for index, (name, rows) in enumerate(_named(runs).groupby("name", sort=False)):
        draw_statistic(ax, rows, N, "seconds", "median", label=name, **style(index, hollow=name == NAMES["told"]))
    ax.set(yscale="log", ylabel="Median time (s)")
    summaries.setting_axis(ax, runs, N)
    summaries.add_legend(figure, runs, 3)
    page.figure(figure, "peers", "Time to an optimal tree, on the same problems.")
    groups = paired(runs).groupby(["name", N], sort=False)
    _table([{"Peer": name, "N": int(n), "Problems": len(rows)} | _compared(rows) for (name, n), rows in groups], page)


def on_rows(runs: pd.DataFrame, page: Report) -> None:
    page.text("## Beside pystreed on binary rows")
    page.text(
        'The whole `fit` of `SequentialTreeClassifier(model="rows", alpha=0)` against that of pystreed, on the same '
        "arrays. Both minimise the mean number of tests plus rho times the error rate on these rows, so no encoding "
        "stands between them. The table has the rows on which dtexp proved the optimum."
    )
    table = []
    for run in (pairs := paired(runs)).to_dict("records"):
        data = f"{run['data']} ({run['n_rows']:g} x {run['n_features']:g})"
        about = {"Rows": data, "rho": run[RHO], "Optimum": f"{run['optimum']:.6f}", "Peer": run["name"]}
        table.append(about | _compared(pairs[pairs["run_id"] == run["run_id"]]))
    _table(table, page)


def _table(rows: list[dict[str, Any]], page: Report) -> None:
    if rows:
        page.table(pd.DataFrame(rows))
    else:
        page.text("No peer finished on a problem whose optimum dtexp proved.")


def _named(runs: pd.DataFrame) -> pd.DataFrame:
    variants = runs.reindex(columns=[VARIANT])[VARIANT]
    names = [NAMES.get(variant, solver) for variant, solver in zip(variants, runs["solver"], strict=True)]
    return runs.assign(name=names).replace({"name": {"pyagrum": "pyAgrum"}})


def _faster_variant(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs["name"].isin(_SAME_PROBLEM)].sort_values("seconds").drop_duplicates("problem_id")


def _speed_up(pairs: pd.DataFrame) -> str:
    return f"{'> ' if pairs['timed_out'].any() else ''}{figures(geometric_mean(pairs['speed_up']), 2)}"


def _compared(pairs: pd.DataFrame) -> dict[str, Any]:
    return {
        "dtexp (ms)": figures(1000 * geometric_mean(pairs["our_seconds"])),
        "Peer (ms)": figures(1000 * geometric_mean(pairs["seconds"])),
        "Speed-up": _speed_up(pairs),
        "Excess (%)": round(pairs["percent"].max(), 4),
        "Peer's memory (MB)": round(pairs["peak_mb"].max(), 1),
    }
