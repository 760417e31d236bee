"""The numeric claims of the paper's section 5, and the rules by which our runs judge them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd

import dtexp

N = "problem.n_tests"
EXACT_G = "exact_g"
PAPER_PROBLEMS = 60
PAPER_FAMILY = {
    "problem.n_states": 8,
    "problem.n_outcomes": 2,
    "problem.rho": 8,
    "problem.noise": 0.1,
    "problem.prior": "zipf",
    "problem.zipf_exponent": 1,
    "problem.cost_spread": 0,
    "problem.loss_spread": 0,
    "problem.repeatable": False,
}
SIGNIFICANCE = 0.05
TIME_TOLERANCE = 2

REPRODUCED, NOT_REPRODUCED, NOT_TESTED = "reproduced", "not reproduced", "not tested"
BETTER, WORSE = f"{NOT_REPRODUCED}: ours is better", f"{NOT_REPRODUCED}: ours is worse"

RULES = f"""
A claim is reproduced by these rules.

- **Equal:** our value is the paper's.
- **Every problem:** no problem breaks it.
- **Fisher:** our problems are a new sample, so our count need only agree with the paper's by Fisher's
  exact test, two-sided, at the {SIGNIFICANCE:.0%} level.
- **Factor {TIME_TOLERANCE}:** our ratio of mean times is within a factor of {TIME_TOLERANCE} of the paper's.
  A call's fixed cost is much of the time of these small problems, so the ratio of bounds evaluated stands beside it.
- **Every N:** FastApprox's mean time is below that of the exact solver on G at every N where both were run.
  We give the number of sizes where it is, the range of its speed-up, and the number of sizes where it evaluates
  fewer bounds. This judges FastApprox against our stand-in, which may be stronger than the paper's exact solver.

Errors are taken only against a proven optimum. A claim is not tested where its runs are missing or timed out.
"""


class Finding(NamedTuple):
    ours: str = ""
    verdict: str = NOT_TESTED


def fast_approx(runs: pd.DataFrame, epsilon: float, order: str) -> pd.DataFrame:
    chosen = (runs["solver"] == "fast_approx") & (runs["solver.epsilon"] == epsilon) & (runs["solver.order"] == order)
    return runs[chosen].drop_duplicates("run_id")


def known_errors(runs: pd.DataFrame) -> pd.Series:
    """Return the relative errors of the runs that ended by themselves on a problem whose optimum is proven."""
    return runs.loc[runs["status"] != "time_limit", "relative_error"].dropna()


def departures(runs: pd.DataFrame) -> list[str]:
    """Return the settings in which any run leaves the paper's family of problems."""
    return [name for name, value in PAPER_FAMILY.items() if name not in runs or (runs[name] != value).any()]


def fisher_p_value(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Return the two-sided p-value of Fisher's exact test that two samples share a rate."""
    total = hits + other_hits
    ways = [math.comb(trials, k) * math.comb(other_trials, total - k) for k in range(total + 1)]
    return sum(count for count in ways if count <= ways[hits]) / sum(ways)


def claims(runs: pd.DataFrame, accuracy_runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each claim, with our value and a verdict for each order of tests."""
    exact = runs[runs["part"] == EXACT_G]
    faster = partial(_faster, exact=exact)
    table: list[tuple[float, str, str, str, pd.DataFrame, Callable[[pd.DataFrame], Finding]]] = [
        (0.1, "height h", "32", "equal", runs, partial(_height, paper=32)),
        (0.2, "height h", "27", "equal", runs, partial(_height, paper=27)),
        (0.1, "errors below ε", "60 of 60", "every problem", accuracy_runs, _all_below_epsilon),
        (0.2, "errors below ε", "60 of 60", "every problem", accuracy_runs, _all_below_epsilon),
        (0.1, "errors below 0.01", "53 of 60", "Fisher", accuracy_runs, partial(_count, 53, lambda e: e < 0.01)),
        (0.1, "largest error", "at most 3%", "every problem", accuracy_runs, partial(_largest, limit=0.03)),
        (0.2, "errors at most 0.03", "49 of 60", "Fisher", accuracy_runs, partial(_count, 49, lambda e: e <= 0.03)),
        (0.1, "time at N = 100 over N = 5", "18", f"factor {TIME_TOLERANCE}", runs, partial(_growth, paper=18)),
        (0.2, "time at N = 100 over N = 5", "5", f"factor {TIME_TOLERANCE}", runs, partial(_growth, paper=5)),
        (0.1, "faster than exact", "by far", "every N", runs, faster),
        (0.2, "faster than exact", "by far", "every N", runs, faster),
    ]
    comparable = not departures(runs)
    rows = []
    for epsilon, claim, paper, rule, sample, judge in table:
        row = [epsilon, claim, paper, rule]
        for order in ("ascending", "listed"):
            chosen = fast_approx(sample, epsilon, order)
            ours, verdict = judge(chosen) if len(chosen) else Finding()
            if ours and chosen[N].max() < sample[N].max() and sample is accuracy_runs:
                ours += f" (N ≤ {chosen[N].max():g} only)"
            row += [ours, verdict if comparable else NOT_TESTED]
        rows.append(row)
    columns = ["ε", "Claim", "Paper", "Rule", "Ours, ascending g", "Verdict", "Ours, as listed", "Verdict, as listed"]
    return pd.DataFrame(rows, columns=columns)


def _verdict(holds: bool) -> str:
    return REPRODUCED if holds else NOT_REPRODUCED


def _height(runs: pd.DataFrame, paper: int) -> Finding:
    height = dtexp.height_bound(float(runs["problem.rho"].iloc[0]), float(runs["solver.epsilon"].iloc[0]))
    return Finding(str(height), _verdict(height == paper))


def _on_errors(runs: pd.DataFrame, ours: str, verdict: str) -> Finding:
    """Withhold the verdict if errors are missing, as the hard problems are the ones that go missing."""
    if unknown := len(runs) - len(known_errors(runs)):
        return Finding(f"{ours}; {unknown} timed out or unproven" if unknown < len(runs) else "")
    return Finding(ours, verdict)


def _all_below_epsilon(runs: pd.DataFrame) -> Finding:
    below = known_errors(runs) < runs["solver.epsilon"].iloc[0]
    return _on_errors(runs, f"{below.sum()} of {len(below)}", _verdict(below.all()))


def _largest(runs: pd.DataFrame, limit: float) -> Finding:
    largest = known_errors(runs).max()
    return _on_errors(runs, f"{largest:.2%}", _verdict(largest <= limit))


def _count(paper: int, is_hit: Callable[[pd.Series], pd.Series], runs: pd.DataFrame) -> Finding:
    errors = known_errors(runs)
    hits = int(is_hit(errors).sum())
    p_value = fisher_p_value(hits, len(errors), paper, PAPER_PROBLEMS)
    differs = BETTER if hits * PAPER_PROBLEMS > paper * len(errors) else WORSE
    verdict = REPRODUCED if p_value >= SIGNIFICANCE else differs
    return _on_errors(runs, f"{hits} of {len(errors)}, p = {p_value:.2g}", verdict)


def _growth(runs: pd.DataFrame, paper: float) -> Finding:
    ends = runs[runs[N].isin([5, 100])]
    if ends[N].nunique() < 2 or (ends["status"] == "time_limit").any():
        return Finding()
    means = _mean_work(ends)
    time, bounds = means.loc[100] / means.loc[5]
    close = 1 / TIME_TOLERANCE <= time / paper <= TIME_TOLERANCE
    differs = f"{NOT_REPRODUCED}: ours grows {'less' if time < paper else 'more'}"
    return Finding(f"{time:.1f} (bounds: {bounds:.1f})", REPRODUCED if close else differs)


def _faster(runs: pd.DataFrame, exact: pd.DataFrame) -> Finding:
    ratios = (_mean_work(exact) / _mean_work(runs)).dropna()
    if ratios.empty or (runs.loc[runs[N].isin(ratios.index), "status"] == "time_limit").any():
        return Finding()
    faster, leaner = (ratios > 1).sum()
    spread = f"{ratios['seconds'].min():.2f} to {ratios['seconds'].max():.2f} times"
    return Finding(
        f"at {faster} of {len(ratios)} sizes, {spread} (bounds: at {leaner})", _verdict(faster == len(ratios))
    )


def _mean_work(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.groupby(N)[["seconds", "bounds"]].mean()
