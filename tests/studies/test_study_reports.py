import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from dtexp.cli.run import main
from dtexp.experiments import bench_peers, guarantee, scale, summaries
from dtexp.experiments.summaries import EPSILON, RHO, N
from dtexp.harness import run_sweep

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def undrawn(monkeypatch):
    """Build each figure, but skip the slow saving."""
    monkeypatch.setattr(Figure, "savefig", lambda self, path, **options: Path(path).touch())


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (53, 60), (200, 200)])
def test_the_interval_of_a_share_agrees_with_scipy(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert summaries.share_interval(hits, trials) == pytest.approx(expected, abs=1e-12)


def test_the_distribution_of_a_count_agrees_with_scipy():
    rates = [1.0, 0.95, 0.9, 0.7, 0.5, 0.0]
    expected = stats.poisson_binom(np.repeat(rates, 10)).pmf(np.arange(61))
    np.testing.assert_allclose(scale.count_distribution(rates), expected, atol=1e-12)


def test_a_timed_out_run_has_no_error():
    runs = pd.DataFrame({"status": ["heuristic", "time_limit", "heuristic"], "relative_error": [0.5, 0.5, None]})
    assert summaries.with_errors(runs)["percent"].tolist() == pytest.approx([50, math.nan, math.nan], nan_ok=True)


def test_the_finding_at_scale_follows_the_rows():
    runs = pd.DataFrame({N: np.repeat(scale.PAPER_SIZES, 2), "percent": [0.0] * 11 + [11.0]})
    finding = scale.finding(runs.assign(**{EPSILON: 0.1, scale.ORDER: "ascending"}))
    assert "held in 11 of 12 runs" in finding
    assert "from 100.0% at N = 5 to 50.0% at N = 30" in finding
    assert f"is {stats.binom.cdf(3, 10, 0.5):.0%} for its 53" in finding


def test_growth_leaves_out_settings_that_are_trivial_or_out_of_reach():
    runs = pd.DataFrame({N: 9, RHO: [1, 2, 4, 8, 16], "bounds": [1, 10, 80, 640, 700], "height": [0, 2, 3, 4, None]})
    runs = runs.assign(sweep="rho", solver="approx", timed_out=runs["height"].isna())
    (row,) = guarantee.growth(runs).to_dict("records")
    assert (row["From"], row["To"], row["Power"], row["Timed out at"]) == (2, 8, 3, "16")


def test_a_speed_up_is_over_the_faster_variant_on_a_problem_that_dtexp_finished():
    rows = [
        ("a", "dtexp", None, "optimal", 0.01),
        ("a", "pystreed", "exact", "time_limit", 30.0),
        ("a", "pystreed", "default", "done", 5.0),
        ("a", "pystreed", "told", "done", 0.1),
        ("b", "dtexp", None, "time_limit", 2.0),
        ("b", "pystreed", "default", "done", 9.0),
    ]
    runs = pd.DataFrame(rows, columns=["problem_id", "solver", bench_peers.VARIANT, "status", "seconds"])
    runs = summaries.with_errors(runs.assign(part="peers", **{N: 7}))
    assert bench_peers.findings(runs) == ["it is 500 times as fast as pystreed at N = 7"]


@pytest.mark.parametrize("study", ["heuristics", "scale", "guarantee", "bench"])
def test_the_committed_report_follows_from_the_committed_rows(study, tmp_path, undrawn):
    for name in ("runs.csv", ".reference"):
        shutil.copy(RESULTS / study / name, tmp_path)
    assert main([f"experiment={study}", f"output_dir={tmp_path}", "--redraw"]) == 0
    assert (tmp_path / "report.md").read_text() == (RESULTS / study / "report.md").read_text()
    assert {file.name for file in tmp_path.glob("*.png")} == {file.name for file in (RESULTS / study).glob("*.png")}


def test_a_narrowed_study_runs_and_reports(tmp_path, undrawn):
    settings = {"experiment": "guarantee", "experiment.problems": 1, "problem.n_tests": 5, "backend.workers": 1}
    runs = run_sweep(settings, output_dir=tmp_path)
    approximate = runs[runs[EPSILON] > 0]
    assert (approximate["relative_error"] <= approximate[EPSILON]).all()
    assert f"In {len(approximate)} runs" in (tmp_path / "report.md").read_text()
