import csv
import dataclasses
import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dtexp
from dtexp.cli import solve as solve_command
from dtexp.cli.json_report import print_json
from dtexp.cli.main import main

FIGURE_2 = "test,u1,u2,u3\nprior,0.3,0.4,0.3\nt1,0.9,0.8,0.4\nt2,0.8,0.2,0\nt3,0.1,0.9,0.1\n"
DTEXP = [sys.executable, "-m", "dtexp"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that has figure2.csv, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("figure2.csv").write_text(FIGURE_2)
    dtexp.warm_up()
    capsys.readouterr()

    def run(command, typed="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def without_figures(node):
    if "action" in node:
        return {"action": node["action"]}
    return {"test": node["test"], "branches": {x: without_figures(child) for x, child in node["branches"].items()}}


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *DTEXP[1:], "--help"], capture_output=True, text=True)
    assert "frontier" in done.stdout
    assert "dtexp.cli.main" in done.stderr
    assert not re.search(r"numba|pandas|matplotlib|sklearn|openpyxl|hydra", done.stderr)


def test_solve_reports_the_known_optimum(run):
    out = run("solve figure2.csv --rho 8 --details").out
    for line in ("Expected test cost +1.58", "Error rate +15.4%", "Cost +2.812", "Proven gap +0%", "Stopped +optimal"):
        assert re.search(f"^{line}", out, re.M)
    assert "u1 96.4%, u2 3.57%" in out
    assert re.search(r"^t2 +58$", out, re.M)
    assert re.search(r"^\(a\) u1 +72% +10% +18%$", out, re.M)


def test_solve_prints_only_json(run):
    result = json.loads(run("solve figure2.csv --rho 20 --json --details").out)
    assert (result["cost"], result["lower_bound"], result["gap"]) == pytest.approx((4.66, 4.66, 0), abs=1e-8)
    assert result["status"] == "optimal"
    assert without_figures(result["tree"]) == dtexp.solve(dtexp.read_problem("figure2.csv", 20)).tree.to_dict()
    assert result["tree"]["posterior"] == pytest.approx({"u1": 0.3, "u2": 0.4, "u3": 0.3})
    assert np.trace(result["confusion"]["matrix"]) == pytest.approx(1 - result["error_rate"])


def test_json_of_a_tree_deeper_than_the_recursion_limit(capsys):
    nodes = np.arange(2401)
    test = np.where((nodes % 2 == 0) & (nodes < 2400), 0, -1)
    tree = dtexp.Tree(test, 0 * nodes, nodes + 1, np.ones(2401), ("t1",), (("0", "1"),), ("u1",))
    print_json({}, dtexp.explain(tree, dtexp.Problem([1], [[[0.1, 0.9]]], repeatable=True)), details=False)
    out = capsys.readouterr().out
    assert out.count('"branches"') == 1200
    assert out.count("{") == out.count("}")


def test_every_solver_option_has_a_flag(run, monkeypatch):
    seen = {}
    monkeypatch.setattr(solve_command, "solve", lambda problem, **options: seen.update(options) or dtexp.solve(problem))
    run("solve figure2.csv --method greedy --no-prune --max-depth 2 --time-limit none --epsilon 0.5")
    expected = dtexp.SolverOptions(method="greedy", prune=False, max_depth=2, time_limit=None, epsilon=0.5)
    assert seen.pop("callback")
    assert seen == dataclasses.asdict(expected)


def test_solve_explains_an_empty_tree_and_twin_states(run):
    assert "rho 1 is too low for any test to be worth running" in run("solve figure2.csv --rho 1").out
    assert "too low" not in run("solve figure2.csv --max-depth 0").out
    Path("twins.csv").write_text("test,a,b,c\nt,1,0,1\n")
    assert "No test can tell these states apart (one group a line):\n  a, c" in run("solve twins.csv").out


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("solve bad.csv", "bad.csv, row 4, column 3 (C): 'x' is not a number"),
        ("solve absent.csv", "absent.csv: No such file"),
        ("solve figure2.csv --rho -1", "rho must be"),
        ("solve figure2.csv --epsilon -1", "epsilon must be"),
        ("solve figure2.csv --save tree.doc", "must end in one of"),
        ("solve figure2.csv --save absent/tree.png", "there is no folder absent"),
        ("solve figure2.csv --save ./figure2.csv", "is an input of this command"),
        ("evaluate figure2.csv figure2.csv", "not JSON"),
        ("frontier figure2.csv --max-error 5", "write 5%"),
        ("frontier figure2.csv --save tree.json", "--save writes the tree of --max-error"),
        ("ask figure2.csv --known t33=1", "did you mean 't3'?"),
        ("ask figure2.csv --known t3=maybe", "has no outcome 'maybe'"),
        ("ask figure2.csv --known t3=1 --known t3=0", "conflict"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(run, command, expected):
    Path("bad.csv").write_text(FIGURE_2.replace("0.2", "x"))
    out, err = run(command, status=1)
    assert expected in err
    assert (out, err.count("\n")) == ("", 1)
    assert Path("figure2.csv").read_text() == FIGURE_2


def test_a_saved_tree_is_scored_by_name_at_its_own_rho(run):
    Path("printed.json").write_text(run("solve figure2.csv --rho 9 --json --save saved.json").out)
    Path("changed.csv").write_text("test,u3,u2,u1\nprior,0,1,0\nt3,0.1,0.5,0.1\nt2,0,0.2,0.8\n")
    for tree in ("saved.json", "printed.json"):
        result = json.loads(run(f"evaluate {tree} changed.csv --json").out)
        assert (result["test_cost"], result["error_rate"], result["cost"]) == pytest.approx((1.5, 0.5, 6))
    assert re.search(r"^Cost +2\.5 ", run("evaluate saved.json changed.csv --rho 2").out, re.M)
    assert "1. t3?" in run("export saved.json").out
    run("export saved.json figure2.csv --save rules.csv")
    assert "confidence" in Path("rules.csv").read_text()


def test_frontier_writes_its_table_plot_and_tree(run):
    out = run("frontier figure2.csv --max-error 16% --points points.csv --plot plot.svg --save tree.json").out
    assert re.search(r"^0 to 3\.543 +0 +60% ", out, re.M)
    points = list(csv.DictReader(Path("points.csv").read_text().splitlines()))
    for rho, optimum in ((1, 0.6), (2, 1.2), (8, 2.812), (20, 4.66)):
        assert min(float(row["test_cost"]) + rho * float(row["loss"]) for row in points) == pytest.approx(optimum)
    assert "Error rate" in Path("plot.svg").read_text(encoding="utf-8")
    assert dtexp.load_tree("tree.json").evaluate(dtexp.read_problem("figure2.csv")).test_cost == pytest.approx(1.58)


def test_frontier_fails_when_no_tree_meets_the_limit(run):
    out, err = run("frontier figure2.csv --max-error 0.01 --json", status=1)
    assert "tree" not in json.loads(out)
    assert "the least error rate found is" in err


def test_ask_follows_the_tree_and_takes_back_an_answer(run):
    out = run("ask figure2.csv", "maybe\n0\nundo\nno\ny\n").out
    assert re.findall(r"^(t\d)\?", out, re.M) == ["t3", "t3", "t2", "t3", "t2"]
    assert "Conclusion: u1\nLikeliest: u1 96.4%, u2 3.57%" in out


def test_ask_plans_again_without_a_test_or_with_a_known_result(run):
    assert re.findall(r"^(t\d)\?", run("ask figure2.csv", "skip\nquit\n").out, re.M) == ["t3", "t2"]
    assert "t3?" not in run("ask figure2.csv --unavailable T3", "quit\n").out
    assert "Conclusion: u2" in run("ask figure2.csv --known t3=yes").out
    assert "Conclusion: u1" in run("ask figure2.csv", "t2 = 1\n0\n").out
    assert "the input ended" in run("ask figure2.csv", status=1).err


def test_ask_reports_a_conflict_and_carries_on(run):
    Path("sure.csv").write_text("test,a,b,c\nx,1,1,0\ny,1,0,0\nz,0,0,1\n")
    out = run("ask sure.csv --rho 50 --known x=1", "z=1\n1\n").out
    assert "conflict: no state in the table gives z = 1 together with x = 1" in out
    assert "Conclusion: a" in out
    assert "nan" not in out.lower()


def test_the_example_table_solves(run):
    Path("pump.csv").write_text(run("example").out)
    assert json.loads(run("solve pump.csv --rho 100 --json").out)["status"] == "optimal"


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_keeps_the_best_tree(run):
    chances = np.random.default_rng(0).uniform(0.1, 0.9, (60, 30))
    dtexp.write_problem(dtexp.Problem([1 / 30] * 30, np.stack([1 - chances, chances], axis=-1)), "hard.csv")
    command = [*DTEXP, "solve", "hard.csv", "--rho", "40", "--json", "--save", "tree.json"]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it ignores Ctrl-C
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any("gap" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["status"]) == (0, "interrupted")
    saved = dtexp.load_tree("tree.json").evaluate(dtexp.read_problem("hard.csv", 40))
    assert saved.cost == pytest.approx(result["cost"])


def test_flags_as_people_type_them(run, capsys):
    run("solve --work-limit 1e9 figure2.csv --save tree.json")
    run("export tree.json --save key.txt figure2.csv")
    assert "right" in Path("key.txt").read_text()
    for command, expected in [("--version", r"dtexp \d"), ("solve figure2.csv --max-depth 1.5", "a whole number")]:
        with pytest.raises(SystemExit):
            main(command.split())
        assert re.search(expected, "".join(capsys.readouterr()))


def test_the_tree_does_not_replace_the_trade_off(run):
    assert "both" in run("frontier figure2.csv --max-error 0.2 --points a.csv --save ./a.csv", status=1).err
