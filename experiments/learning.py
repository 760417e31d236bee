"""The report of the learning study: cost, accuracy and fitting time, and where the solver's trees lose."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dtexp.harness.plots import COLOURS, MARKERS, plain, value_axis
from dtexp.harness.report import Report

DEFAULT = "sequential"
OURS = (DEFAULT, "independent", "rows")
ORDER = (*OURS, "tuned CART", "ID3", "C4.5", "LTree", "CART", "forest")
_PANELS_ACROSS = 3
_HIGHEST_RATIO = 4.0

_INTRODUCTION = """# Learning from rows

Cost is the mean price of the features that a held-out row needs, each charged once, plus rho times the error rate.
Every learner meets the same stratified folds, with its default settings.

- `sequential` is `SequentialTreeClassifier`; `independent` and `rows` are the same with that `model` fixed.
- `tuned CART` has its depth and pruning chosen for the same cost, by a cross-validation inside each fold.
- ID3, C4.5, LTree, CART and the random forest know nothing of rho or prices.
"""


def report(runs: pd.DataFrame, page: Report) -> None:
    rhos = sorted(set(runs["solver.rho"].dropna())) or np.ravel(page.settings["rhos"]).tolist()
    folds = pd.DataFrame(_folds(runs, rhos))
    means = folds.groupby(["data", "rho", "learner"], sort=False).mean().reset_index()
    cost = _by_learner(means, "cost", ["data", "rho"])
    ratios = cost.div(cost.min(axis=1), axis=0).fillna(1.0).where(cost.notna())

    page.text(_INTRODUCTION)
    sizes = runs.drop_duplicates("data").set_index("data")[["n_rows", "n_features", "n_classes"]]
    page.table(sizes.rename(columns=lambda name: name.removeprefix("n_")).reset_index())
    page.text("## Summary\n\nOver every set and rho. Ratios and times are geometric means.")
    page.table(_summary(means, ratios))
    if DEFAULT in cost and set(cost) - set(OURS):
        _losses(folds, cost, page)

    page.text("## Cost")
    relative = ratios.stack().rename("ratio").reset_index()
    caption = f"Cost over the best learner's. A line that leaves the top is above {_HIGHEST_RATIO:g} times the best."
    page.figure(_panels(relative, "ratio", "cost / best cost"), "cost", caption)
    page.table(cost.reset_index())
    page.text("## Accuracy")
    page.figure(
        _panels(means, "accuracy", "accuracy"), "accuracy", "At a low rho, the cheapest tree gives up accuracy."
    )
    page.table(_by_learner(means, "accuracy", ["data", "rho"]).reset_index())
    page.text("## Fitting time")
    page.figure(_panels(means, "seconds", "seconds a fit"), "seconds", "Wall time of one fit, without compilation.")
    page.table(_by_learner(means, "seconds", ["data"]).reset_index())


def _folds(runs: pd.DataFrame, rhos: list[float]) -> Iterator[dict[str, Any]]:
    for run in runs.to_dict("records"):
        results = list(zip(json.loads(run["fold_test_costs"]), json.loads(run["fold_errors"]), strict=True))
        for rho in rhos if pd.isna(run["solver.rho"]) else [run["solver.rho"]]:
            for fold, (test_cost, error) in enumerate(results):
                yield {
                    "data": run["data"],
                    "rho": rho,
                    "learner": run["solver.learner"],
                    "fold": fold,
                    "cost": test_cost + rho * error,
                    "accuracy": 1 - error,
                    "seconds": run["seconds"],
                    "proven": math.nan if pd.isna(run.get("share_proven")) else run["share_proven"],
                }


def _by_learner(rows: pd.DataFrame, measure: str, index: list[str]) -> pd.DataFrame:
    table = rows.pivot_table(measure, index, "learner", sort=False)
    return table[[learner for learner in ORDER if learner in table]]


def _summary(means: pd.DataFrame, ratios: pd.DataFrame) -> pd.DataFrame:
    learners = means.groupby("learner")
    summary = {
        "cost / best cost": ratios.apply(_geometric_mean),
        "worst cost / best cost": ratios.max(),
        "mean accuracy": learners["accuracy"].mean(),
        "seconds a fit": learners["seconds"].agg(_geometric_mean),
        "share of fits proven optimal": learners["proven"].mean(),
    }
    return pd.DataFrame(summary).reindex(ratios.columns).reset_index(names="learner")


def _geometric_mean(values: pd.Series) -> float:
    return math.exp(np.log(values).mean())


def _losses(folds: pd.DataFrame, cost: pd.DataFrame, page: Report) -> None:
    by_fold = _by_learner(folds, "cost", ["data", "rho", "fold"]).sort_index()
    compared = cost.dropna(subset=DEFAULT).drop(columns=list(OURS), errors="ignore").dropna(how="all")
    losses = []
    for (data, rho), rival in compared.idxmin(axis=1).items():
        paired = by_fold.loc[data, rho]
        excess = paired[DEFAULT] - paired[rival]
        if excess.mean() > 1e-9:
            losses.append([data, rho, paired[DEFAULT].mean(), rival, paired[rival].mean(), excess.mean(), excess.sem()])
    page.text(
        f"## Where we lose\n\nAnother kind of learner costs less than `{DEFAULT}` in {len(losses)} of "
        f"{len(compared)} settings. The standard error is that of the differences, fold by fold."
    )
    if losses:
        headings = ["data", "rho", DEFAULT, "best rival", "its cost", "difference", "standard error"]
        page.table(pd.DataFrame(losses, columns=headings))


def _panels(rows: pd.DataFrame, measure: str, label: str) -> Figure:
    """Draw a panel a set of rows, and in it a line a learner against rho."""
    names = rows["data"].unique()
    across, down = min(len(names), _PANELS_ACROSS), math.ceil(len(names) / _PANELS_ACROSS)
    figure = Figure(figsize=(1.4 + 2.7 * across, 2.6 * down))
    for position, name in enumerate(names):
        shared = figure.axes[0] if position and measure == "seconds" else None
        ax = figure.add_subplot(down, across, position + 1, sharey=shared)
        table = _by_learner(rows[rows["data"] == name], measure, ["rho"]).sort_index()
        for learner in table:
            ax.plot(table.index, table[learner], label=learner, **_style(learner))
        ax.set(title=plain(name), xlabel="rho", ylabel="" if position % across else label)
        ax.set_yscale("linear" if measure == "accuracy" else "log")
        value_axis(ax, table.index.to_series(), log=table.index.min() > 0)
        if measure == "ratio":
            ticks = [1, 1.25, 1.5, 2, 3, _HIGHEST_RATIO]
            ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
            ax.set_yticks([], minor=True)
            ax.set_ylim(0.96, _HIGHEST_RATIO)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def _style(learner: str) -> dict[str, Any]:
    if learner == DEFAULT:
        return {"color": "black", "linewidth": 2.2, "marker": "o", "zorder": 3}
    index = ORDER.index(learner) - 1
    dashes = "-" if learner in OURS else "--" if index < len(COLOURS) - 1 else ":"
    return {"color": COLOURS[index % (len(COLOURS) - 1)], "marker": MARKERS[index % len(MARKERS)], "linestyle": dashes}
