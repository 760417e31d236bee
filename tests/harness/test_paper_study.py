import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import fisher_exact

import dtexp
from dtexp.cli.run import main
from dtexp.experiments.paper_claims import PAPER_FAMILY, claims, fisher_p_value
from dtexp.generators import random_problem
from dtexp.harness import load_runs

REFERENCE = Path(__file__).parents[2] / "results" / "paper"


def papers_runs():
    """Return runs that have exactly the figures which the paper reports."""
    errors = {0.1: [0.009] * 53 + [0.03] * 7, 0.2: [0.03] * 49 + [0.19] * 11}
    sizes = [n for n in (5, 6, 7, 10, 20, 30, 50, 100) for _ in range(10)]
    rows = [{"part": "exact_g", "problem.n_tests": n, "seconds": 2.0} for n in sizes[:60]]
    for epsilon, growth in [(0.1, 18.0), (0.2, 5.0)]:
        for n, error in zip(sizes, errors[epsilon] + [0.5] * 20, strict=True):
            row = {"solver": "fast_approx", "solver.epsilon": epsilon, "solver.order": "ascending"}
            rows.append(row | {"problem.n_tests": n, "relative_error": error, "seconds": growth if n == 100 else 1.0})
    return pd.DataFrame(rows).assign(status="heuristic", bounds=1, **PAPER_FAMILY).reset_index(names="run_id")


def verdicts(runs):
    table = claims(runs, runs[runs["problem.n_tests"] <= 30])
    return table.set_index(["ε", "Claim"])["Verdict"].to_dict()


def test_the_papers_own_figures_pass_every_rule():
    assert list(verdicts(papers_runs()).values()) == ["reproduced"] * 11


@pytest.mark.parametrize(
    ("epsilon", "sizes", "column", "value", "claim", "verdict"),
    [
        (0.1, [5], "relative_error", 0.1, "errors below ε", "not reproduced"),
        (0.1, [5], "relative_error", 0.031, "largest error", "not reproduced"),
        (0.1, [5, 6], "relative_error", 0.01, "errors below 0.01", "not reproduced: ours is worse"),
        (0.2, [20, 30], "relative_error", 0.0, "errors at most 0.03", "not reproduced: ours is better"),
        (0.2, [100], "seconds", 10.1, "time at N = 100 over N = 5", "not reproduced: ours grows more"),
        (0.1, [100], "seconds", 8.9, "time at N = 100 over N = 5", "not reproduced: ours grows less"),
        (0.1, [7], "seconds", 2.1, "faster than exact", "not reproduced"),
        (0.1, [30], "relative_error", None, "errors below ε", "not tested"),
        (0.1, [30], "status", "time_limit", "largest error", "not tested"),
        (0.1, [100], "status", "time_limit", "time at N = 100 over N = 5", "not tested"),
        (0.1, [5], "problem.noise", 0.2, "errors below ε", "not tested"),
    ],
)
def test_each_rule_can_fail(epsilon, sizes, column, value, claim, verdict):
    runs = papers_runs()
    runs.loc[(runs["solver.epsilon"] == epsilon) & runs["problem.n_tests"].isin(sizes), column] = value
    assert verdicts(runs)[epsilon, claim] == verdict


@pytest.mark.parametrize(("hits", "trials"), [(60, 60), (53, 60), (44, 60), (0, 40), (39, 40)])
def test_fishers_test_agrees_with_scipy(hits, trials):
    assert fisher_p_value(hits, trials, 53, 60) == pytest.approx(fisher_exact([[hits, trials - hits], [53, 7]]).pvalue)


def test_the_committed_report_follows_from_the_committed_rows(tmp_path):
    for name in ("runs.csv", ".reference"):
        shutil.copy(REFERENCE / name, tmp_path)
    assert main(["experiment=paper", f"output_dir={tmp_path}", "--redraw"]) == 0
    assert (tmp_path / "report.md").read_text() == (REFERENCE / "report.md").read_text()
    assert {f"fig{n}.{kind}" for n in (6, 7, 8) for kind in ("png", "pdf")} <= {f.name for f in tmp_path.iterdir()}


def test_the_committed_costs_are_those_of_todays_solvers():
    runs = load_runs(REFERENCE)
    assert len(runs) == 420
    for run in runs[(runs["problem.n_tests"] == 7) | (runs["problem.n_tests"] == 100)].to_dict("records")[::5]:
        problem = random_problem(run["problem.n_tests"], run["problem.seed"])
        options = {key: run[f"solver.{key}"] for key in ("method", "epsilon", "bound", "order")}
        solution = dtexp.solve(problem, **{key: value for key, value in options.items() if pd.notna(value)})
        assert solution.cost == pytest.approx(run["cost"], abs=1e-9)
