"""Nothing is lost, and nothing stale is reused."""

import os
import shutil
import signal

import pandas as pd
import psutil
import pytest
from toy_folder import CONF, HERE, Toy, wait_until

import dtexp
from dtexp.cli.run import main
from dtexp.generators import random_problem
from dtexp.harness import load_runs, load_tree, run_sweep
from dtexp.harness.provenance import code_digest
from dtexp.harness.run import Run, Task, execute, function, problem_digest


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_real_sweep_stores_what_the_solver_gives(tmp_path):
    settings = {"solver": ["greedy", "branch_and_bound"], "problem.n_tests": [5, 7], "problem.seed": [1, 0]}
    runs = run_sweep(settings, "backend.workers=2", output_dir=tmp_path)

    assert len(runs) == 8
    for run in runs.to_dict("records"):
        problem = random_problem(run["problem.n_tests"], run["problem.seed"])
        assert run["cost"] == dtexp.solve(problem, run["solver"]).cost
        assert run["optimum"] == pytest.approx(dtexp.solve(problem).cost)
        assert load_tree(tmp_path, run["run_id"]).evaluate(problem).cost == pytest.approx(run["cost"])
    assert runs["versions"].str.contains("numba").all()
    assert list(load_runs(tmp_path / "runs.csv")["cost"]) == list(runs["cost"])
    assert "cost.png" in (tmp_path / "report.md").read_text()


def test_only_missing_runs_are_run(toy):
    toy.sweep("solver.number=0,1")
    assert toy.take_numbers() == [0, 1]
    assert list(toy.sweep("solver.number=2,1,0", "problem.rho=8")["cost"]) == [10, 9, 8]
    assert toy.take_numbers() == [2]
    assert list(toy.sweep("problem.rho=20")["cost"]) == [20]
    assert toy.take_numbers() == [0]
    toy.sweep("resume=false")
    assert toy.take_numbers() == [0]
    assert len(load_runs(toy.out)) == len(pd.read_csv(toy.out / "runs.csv")) == 4


def test_a_run_that_parts_share_is_computed_once(toy):
    assert len(toy.sweep("experiment=parts")) == len(toy.calls()) == 6
    assert (toy.out / "report.md").read_text().startswith("7 rows")


def test_a_changed_table_is_run_again(toy):
    table = toy.folder / "table.csv"
    for text, expected in [("0.9", [0]), ("0.9", []), ("0.8", [0])]:
        table.write_text(f"test,a,b\nt,{text},0.1\n")
        toy.sweep("problem=table", {"problem.path": table})
        assert toy.take_numbers() == expected


def test_changed_solver_code_is_run_again(toy, monkeypatch):
    (toy.folder / "edited_solver.py").write_text(
        "def solve(problem):\n    from edited_helper import COST\n    return {'cost': COST}\n"
    )
    monkeypatch.syspath_prepend(toy.folder)
    for cost in (1, 22):
        (toy.folder / "edited_helper.py").write_text(f"COST = {cost}\n")
        settings = {"experiment": "toy", "solver": {"_target_": "edited_solver.solve"}}
        assert list(run_sweep(settings, output_dir=toy.out, config_dir=CONF)["cost"]) == [cost]


def test_the_digest_covers_every_solver_file(tmp_path, monkeypatch):
    package = shutil.copytree(dtexp.__path__[0], tmp_path / "dtexp", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr("dtexp.harness.provenance._PACKAGE", package)
    monkeypatch.setattr(dtexp, "__file__", str(package / "__init__.py"))
    digests = [code_digest("dtexp.solve")]
    for file in [*package.glob("solvers/*.py"), package / "problem.py"]:
        file.write_text(file.read_text() + "\n")
        digests.append(code_digest("dtexp.solve"))
    assert len(set(digests)) == len(digests)


@pytest.mark.parametrize(("stale", "message"), [("code", "other solver code"), ("problem_id", "another problem")])
def test_a_worker_refuses_what_the_driver_did_not_plan(stale, message, tmp_path):
    solver = {"_target_": "toy_study.solve", "signals": tmp_path, "number": 0, "status": "done"}
    function(solver["_target_"])
    run = Run({"_target_": "dtexp.generators.random_problem", "n_tests": 3}, solver)
    planned = {"problem_id": problem_digest(random_problem(3)), "code": code_digest(solver["_target_"])}
    assert message in execute(Task(run, **planned | {stale: "0"}))["measures"]["error"]


def test_failures_are_listed_and_retried_while_the_rest_go_on(toy, capsys):
    mishaps = [toy.arrange(name) for name in ("raise-1", "die-2", "raise-4")]
    assert toy.command("solver.number=range(6)", "backend.workers=2") == 1

    errors = load_runs(toy.out).set_index("solver.number")["error"].dropna().to_dict()
    assert errors == {
        1: "ArithmeticError: run 1 went wrong",
        2: "the worker died (SIGKILL(-9))",
        4: "ArithmeticError: run 4 went wrong",
    }
    for text in (capsys.readouterr().err, (toy.out / "report.md").read_text()):
        assert all(error in text for error in errors.values())
    assert toy.take_numbers() == [0, 1, 2, 3, 4, 5]

    for mishap in mishaps:
        mishap.unlink()
    assert toy.command("solver.number=range(6)", "backend.workers=1") == 0
    assert toy.take_numbers() == [1, 2, 4]
    assert list(load_runs(toy.out)["status"]) == ["done"] * 6


@pytest.mark.parametrize(("status", "exit_status", "again"), [("interrupted", 1, [0]), ("time_limit", 0, [])])
def test_a_timed_out_run_is_finished_and_an_interrupted_one_is_not(toy, status, exit_status, again):
    assert toy.command(f"solver.status={status}") == exit_status
    toy.take_numbers()
    toy.command(f"solver.status={status}")
    assert toy.take_numbers() == again


@pytest.mark.parametrize(
    ("stop", "exit_status"),
    [(lambda pid: os.killpg(pid, signal.SIGINT), 130), (lambda pid: os.kill(pid, signal.SIGKILL), -9)],
    ids=["ctrl-c", "kill-9"],
)
def test_a_stopped_sweep_resumes(toy, stop, exit_status):
    hang = toy.arrange("hang-2")
    driver = toy.start("solver.number=range(5)", "backend.workers=2")
    try:
        wait_until(lambda: toy.stored() == 4 and len(toy.calls()) == 5)
        stop(driver.pid)
        assert driver.wait(30) == exit_status
        wait_until(lambda: all(has_ended(pid) for _, pid in toy.calls()))
    finally:
        hang.unlink()
        driver.kill()
    assert "Traceback" not in driver.communicate()[1]

    toy.take_numbers()
    assert list(toy.sweep("solver.number=range(5)")["cost"]) == [8, 9, 10, 11, 12]
    assert toy.take_numbers() == [2]


def test_a_row_cut_off_by_a_kill_counts_as_missing(toy):
    toy.sweep("solver.number=0,1", "backend.workers=1")
    (rows,) = toy.out.glob("runs/*.rows.jsonl")
    rows.write_bytes(rows.read_bytes()[:-20])
    toy.take_numbers()
    assert len(toy.sweep("solver.number=0,1")) == 2
    assert toy.take_numbers() == [1]


def test_two_sweeps_share_a_folder(toy):
    hang = toy.arrange("hang-50")
    other = toy.start("solver.number=range(100)", "backend.workers=1")
    try:
        wait_until(lambda: toy.stored() == 50)
        toy.sweep("solver.number=range(60,150)")
    finally:
        hang.unlink()
        other.communicate(timeout=60)
    assert other.returncode == 0
    for runs in (load_runs(toy.out), load_runs(toy.out / "runs.csv")):
        assert sorted(runs["cost"]) == list(range(8, 158))


def test_reference_results_are_recomputed_by_their_study_and_by_nothing_else(toy, monkeypatch, capsys):
    def command(*words):
        return main([f"--config-dir={CONF}", "experiment=toy", "output_dir=out", *words])

    monkeypatch.chdir(toy.folder)
    assert command("--reference") == command("--reference") == 0
    assert toy.take_numbers() == [0, 0]
    shutil.rmtree(toy.out / "runs")  # as in a fresh clone
    before = {file: file.read_bytes() for file in toy.out.iterdir()}

    for words in ([], ["problem.rho=4"], ["--reference", "problem.rho=4"], ["--reference", "experiment=parts"]):
        capsys.readouterr()
        assert command(*words) == 1
        assert "reference results" in capsys.readouterr().err
    (toy.out / "report.md").unlink()
    assert command("--redraw") == 0
    assert {file: file.read_bytes() for file in toy.out.iterdir()} == before
    assert not toy.calls()


def test_a_foreign_table_is_never_replaced(toy):
    toy.out.mkdir()
    (toy.out / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match="choose another output_dir"):
        toy.sweep()
    assert (toy.out / "runs.csv").read_text() == "mine"


def test_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    folder = shutil.copytree(HERE / "stored_v1", tmp_path / "stored")
    for path in (folder, folder / "runs.csv"):
        (run,) = load_runs(path).to_dict("records")
        assert (run["problem.n_tests"], run["solver"], run["status"]) == (5, "branch_and_bound", "optimal")
        assert run["cost"] == pytest.approx(4.351623174447)
    assert load_tree(folder, run["run_id"]).evaluate(random_problem(5)).cost == pytest.approx(run["cost"])

    (rows,) = folder.glob("runs/*.rows.jsonl")
    rows.write_text(rows.read_text().replace('"format_version": 1', '"format_version": 2'))
    pd.read_csv(folder / "runs.csv").assign(format_version=2).to_csv(folder / "runs.csv")
    for path in (folder, folder / "runs.csv"):
        with pytest.raises(ValueError, match=r"format 2.*upgrade"):
            load_runs(path)
