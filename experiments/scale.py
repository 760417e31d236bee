"""The paper's claims on accuracy, on many more problems and much larger ones."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dtexp.checks import Floats
from dtexp.experiments import summaries
from dtexp.experiments.paper_claims import PAPER_PROBLEMS, departures
from dtexp.experiments.summaries import (
    CONFIDENCE,
    EPSILON,
    ORDER_NAMES,
    N,
    figures,
    mean_interval,
    share_interval,
    style,
)
from dtexp.harness.report import Report, escape

PAPER_SIZES = (5, 6, 7, 10, 20, 30)
ORDER = "solver.order"

_PER_SIZE = PAPER_PROBLEMS // len(PAPER_SIZES)


class Claim(NamedTuple):
    epsilon: float
    text: str
    holds: Callable[[pd.Series], pd.Series]
    paper: int  # the count, of the paper's 60 problems

    def hits(self, runs: pd.DataFrame, order: str) -> pd.Series:
        """Return whether the claim holds for each problem with a known error, indexed by N."""
        rows = runs[(runs[EPSILON] == self.epsilon) & (runs[ORDER] == order)].dropna(subset="percent")
        return self.holds(rows.set_index(N)["percent"])


CLAIMS = (
    Claim(0.1, "error below 1%", lambda percent: percent < 1, 53),
    Claim(0.1, "error at most 3%", lambda percent: percent <= 3, 60),
    Claim(0.2, "error at most 3%", lambda percent: percent <= 3, 49),
)


def report(runs: pd.DataFrame, page: Report) -> None:
    runs = summaries.with_errors(runs, N, EPSILON, ORDER)
    changed = departures(runs)
    runs = runs[runs["solver"] == "fast_approx"].drop_duplicates("run_id")
    page.text("# The paper's accuracy at scale")
    page.text(f"**Finding.** {finding(runs)}")
    page.text(
        f"FastApprox on {page.settings['problems']} problems of each size from the paper's generator. Fig. 5 leaves "
        "the order of tests open, so it runs in ascending order of g and, where that is affordable, as listed. "
        f"Errors are taken only against a proven optimum. Intervals are at {CONFIDENCE:.0%}: Wilson's for a share, "
        "and the normal one for a mean."
    )
    if changed:
        page.text(f"**These runs depart from the paper in {escape(', '.join(changed))}.**")
    page.text("## The claims, size by size")
    caption = "The share of problems for which each claim holds, and the mean error, with their intervals."
    page.figure(_figure(runs), "accuracy", f"{caption} The paper's share is over its six sizes together.")
    page.table(_size_table(runs))
    page.text("## Would a sample of 60 give the paper's counts?")
    page.text(
        f"The paper draws {_PER_SIZE} problems at each of N = {', '.join(map(str, PAPER_SIZES))}. With our share at "
        "each size as the true rate, the count is a sum of six binomials, whose distribution is computed exactly. "
        "The last column is generous to the paper: it puts every rate at the lower end of its interval. "
        "An order that was not run at all six sizes has no row."
    )
    page.table(_sample_table(runs))


def finding(runs: pd.DataFrame) -> str:
    known = runs.dropna(subset="percent")
    if known.empty:
        return "No run finished on a problem whose optimum is proven."
    kept = (known["percent"] <= 100 * known[EPSILON]).sum()
    text = f"The guarantee held in {kept:,} of {len(known):,} runs"
    claim = CLAIMS[0]
    if len(shares := claim.hits(runs, "ascending").groupby(N).mean()) > 1:
        ends = " to ".join(f"{shares[n]:.1%} at N = {n:g}" for n in shares.index[[0, -1]])
        text += f"; the share with {claim.text} at ε = {claim.epsilon:g} goes from {ends}"
    chances = [
        f"{_chance(count_distribution(hits.groupby(N).mean())[: claim.paper + 1].sum())} for its {claim.paper} "
        f"at ε = {claim.epsilon:g} ({name})"
        for claim in CLAIMS
        for order, name in ORDER_NAMES.items()
        if claim.paper < PAPER_PROBLEMS and (hits := _at_paper_sizes(claim.hits(runs, order))) is not None
    ]
    if chances:
        text += f"; the chance that {PAPER_PROBLEMS} problems give the paper's count or fewer is {', '.join(chances)}"
    return f"{text}."


def count_distribution(rates: Iterable[float], draws: int = _PER_SIZE) -> Floats:
    """Return the chance of each total number of hits, in `draws` trials at each of the rates."""
    binomials = ([math.comb(draws, k) * p**k * (1 - p) ** (draws - k) for k in range(draws + 1)] for p in rates)
    return reduce(np.convolve, binomials, np.ones(1))


def _at_paper_sizes(hits: pd.Series) -> pd.Series | None:
    return hits[hits.index.isin(PAPER_SIZES)] if set(PAPER_SIZES) <= set(hits.index) else None


def _expected(chances: Floats) -> float:
    return float(chances @ np.arange(len(chances)))


def _chance(probability: float) -> str:
    return "below 0.01%" if probability < 1e-4 else f"{figures(100 * probability, 2)}%"


def _share(hits: pd.Series) -> str:
    low, high = share_interval(hits.sum(), len(hits))
    return f"{hits.mean():.1%} ({low:.1%} to {high:.1%})"


def _sample_table(runs: pd.DataFrame) -> pd.DataFrame:
    table = []
    for order, name in ORDER_NAMES.items():
        for claim in CLAIMS:
            if (hits := _at_paper_sizes(claim.hits(runs, order))) is None:
                continue
            chances = count_distribution(hits.groupby(N).mean())
            generous = count_distribution(share_interval(size.sum(), len(size))[0] for _, size in hits.groupby(N))
            table.append(
                {
                    "Order": name,
                    "ε": claim.epsilon,
                    "Claim": claim.text,
                    "Our share": _share(hits),
                    "Expected count": round(_expected(chances), 1),
                    "Paper's count": claim.paper,
                    "Chance of that count": _chance(chances[claim.paper]),
                    "Or more": _chance(chances[claim.paper :].sum()),
                    "Or fewer": _chance(chances[: claim.paper + 1].sum()),
                    "Or fewer, at most": _chance(generous[: claim.paper + 1].sum()),
                }
            )
    return pd.DataFrame(table) if table else pd.DataFrame({"Order": ["none was run at all six sizes"]})


def _size_table(runs: pd.DataFrame) -> pd.DataFrame:
    table = []
    for (order, epsilon, n_tests), rows in runs.groupby([ORDER, EPSILON, N]):
        errors = rows["percent"].dropna()
        row = {"Order": ORDER_NAMES[order], "ε": epsilon, "N": n_tests, "Errors known": f"{len(errors)} of {len(rows)}"}
        if len(errors):
            row |= {claim.text.capitalize(): _share(claim.holds(errors)) for claim in CLAIMS}
            row["Mean error (%)"] = "{:.3f} ({:.3f} to {:.3f})".format(errors.mean(), *mean_interval(errors))
            row["Largest error (%)"] = round(errors.max(), 2)
        table.append(row)
    return pd.DataFrame(table)


def _figure(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9.0, 5.8))
    *claim_axes, mean_ax = figure.subplots(2, 2).flat
    for ax, claim in zip(claim_axes, CLAIMS, strict=True):
        ax.set(title=f"ε = {claim.epsilon:g}: {claim.text}", ylabel="Share of problems (%)")
        paper = [100 * claim.paper / PAPER_PROBLEMS] * 2
        ax.plot([PAPER_SIZES[0], PAPER_SIZES[-1]], paper, ":", color="black", label="the paper", zorder=4)
    for index, epsilon in enumerate(sorted(runs[EPSILON].unique())):
        for order, rows in runs[runs[EPSILON] == epsilon].dropna(subset="percent").groupby(ORDER):
            line = style(index, hollow=order == "listed") | {"label": f"ε = {epsilon:g}, {ORDER_NAMES[order]}"}
            _draw(mean_ax, {n: (e.mean(), *mean_interval(e)) for n, e in rows.groupby(N)["percent"]}, line)
            for ax, claim in zip(claim_axes, CLAIMS, strict=True):
                sizes = claim.hits(rows, order).groupby(N)
                _draw(ax, {n: 100 * np.array([h.mean(), *share_interval(h.sum(), len(h))]) for n, h in sizes}, line)
    mean_ax.set(title="Mean error", ylabel="Relative error (%)")
    for ax in figure.axes:
        summaries.setting_axis(ax, runs, N)
    summaries.add_legend(figure, runs.dropna(subset="percent"), 5)
    return figure


def _draw(ax: Axes, points: dict, line: dict) -> None:
    """Draw {x: (value, low, high)} as a line in a band."""
    if points:
        value, low, high = np.array(list(points.values())).T
        ax.plot(list(points), value, **line)
        ax.fill_between(list(points), low, high, color=line["color"], alpha=0.15, linewidth=0)
