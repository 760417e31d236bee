import csv
import math

import pandas as pd
import pytest

from dtexp.cli.run import main
from dtexp.harness import Report, load_runs, plot
from dtexp.harness.frames import to_frame, write_csv


def record(cost, status="heuristic", solver="greedy", max_depth=None, **problem):
    return {
        "format_version": 1,
        "run_id": "12e345",
        "part": "sweep",
        "problem": {"_name_": "paper", "rho": 8, "seed": 0} | problem,
        "solver": {"_name_": solver, "max_depth": max_depth},
        "problem_id": repr(problem),
        "measures": {"status": status, "cost": cost},
    }


def lines(figure):
    return {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines if line.get_marker() != "x"}


def test_relative_error_needs_a_proven_optimum_of_the_same_problem():
    runs = to_frame(
        [
            record(2.0, "optimal", seed=0),
            record(2.5, seed=0),
            record(1.0, seed=0),
            record(0.0, "optimal", seed=2),
            record(3.0, "optimal", max_depth=1, seed=0),
            record(4.0, max_depth=2, seed=0),
            record(2.0, "time_limit", seed=1),
            record(2.5, seed=1),
            record(None, "failed", seed=0),
        ]
    )
    assert list(runs["relative_error"]) == pytest.approx([0, 0.25, -0.5, 0, 0, *[math.nan] * 4], nan_ok=True)


def test_text_stays_text_in_the_csv_and_comes_back_whole(tmp_path):
    paths = ["=1+1", "'=quoted", "-x.csv", "NA", "é,\n;"]
    write_csv(to_frame(record(-0.1 - 0.2, path=path) for path in paths), tmp_path / "runs.csv")
    with (tmp_path / "runs.csv").open(encoding="utf-8") as file:
        assert not any(row["problem.path"].startswith(("=", "-")) for row in csv.DictReader(file))
    with (tmp_path / "runs.csv").open("a") as file:
        file.write(",,,\nTotal,,,40\n")
    runs = load_runs(tmp_path)
    assert list(runs["problem.path"]) == paths
    assert set(zip(runs["run_id"], runs["cost"], strict=True)) == {("12e345", -0.1 - 0.2)}


def test_text_stays_text_in_a_report(tmp_path):
    page = Report(tmp_path, {})
    page.table(pd.DataFrame({"n_tests": ["<b>|_x_\n*y*"]}))
    page.save()
    assert (tmp_path / "report.md").read_text() == "| n_tests |\n| --- |\n| \\<b\\>\\|\\_x\\_ \\*y\\* |\n"


def test_a_plot_averages_over_seeds_alone():
    runs = to_frame(
        record(rho + seed + extra, solver=solver, rho=rho, seed=seed)
        for solver, extra in [("a", 0), ("b", 10)]
        for rho in (4, 8)
        for seed in (0, 1)
    )
    assert lines(plot(runs, "rho")) == {"solver=a": [[4, 4.5], [8, 8.5]], "solver=b": [[4, 14.5], [8, 18.5]]}
    assert list(lines(plot(runs, "rho", by=[])).values()) == [[[4, 9.5], [8, 13.5]]]


def test_a_plot_shows_timed_out_and_failed_runs():
    runs = to_frame([record(1, rho=4), record(2, "time_limit", rho=8), record(None, "failed", rho=16)])
    (ax,) = plot(runs, "rho").axes
    assert [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "x"] == [[[8, 2]]]
    assert "timed-out" in ax.figure.legends[0].get_texts()[0].get_text()
    assert ax.get_title("left").startswith("1 of 3 runs failed")


def test_the_plot_command_takes_any_setting(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    records = [record(1, path=path, max_depth=depth) for path in ("$\\bad{$", "b") for depth in (None, 2)]
    write_csv(to_frame(records), tmp_path / "runs.csv")

    assert main(["plot", ".", "-x", "path"]) == main(["plot", ".", "-x", "max_depth", "-o", "depth.pdf"]) == 0
    assert (tmp_path / "cost-by-path.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "depth.pdf").read_bytes().startswith(b"%PDF")
    for y, message in [("cots", "cost"), ("status", "not a number"), ("relative_error", "needs a proven optimum")]:
        assert main(["plot", ".", "-x", "path", "-y", y]) == 1
        assert message in capsys.readouterr().err
