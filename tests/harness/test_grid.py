import dataclasses
import inspect
from pathlib import Path

import numpy as np
import pytest
from toy_folder import CONF as TOY_CONF

import dtexp
from dtexp.cli.run import main
from dtexp.harness.config import CONF
from dtexp.harness.grid import expand
from dtexp.harness.overrides import read_overrides
from dtexp.harness.run import arguments, function
from dtexp.harness.validation import make_tasks
from dtexp.io.table import EXAMPLE_TABLE


def grid(*settings):
    return expand(read_overrides(settings), TOY_CONF)


def choices(group):
    return sorted(file.stem for file in CONF.glob(f"{group}/[!_]*.yaml"))


def test_a_sweep_is_the_product_of_its_values():
    runs = grid("problem.rho=4,8,16", "problem.n_states=4,8").runs
    pairs = [(run.problem["rho"], run.problem["n_states"]) for run in runs]
    assert pairs == [(4, 4), (4, 8), (8, 4), (8, 8), (16, 4), (16, 8)]


def test_python_values_give_the_runs_of_the_command_line():
    typed = grid("problem.rho=4,8", "problem.seed=range(3)", "solver=greedy").runs
    given = grid({"solver": "greedy", "problem.seed": range(3), "problem.rho": np.array([8.0, 4.0])}).runs
    assert {run.id for run in typed} == {run.id for run in given}
    assert len(typed) == 6


def test_a_problem_does_not_depend_on_the_grid_around_it():
    alone = make_tasks(grid("problem.seed=2").runs)
    among = make_tasks(grid("solver=greedy,approx", "problem.n_tests=7,10", "problem.seed=3,2").runs)
    assert sum(task.problem_id == alone[0].problem_id for task in among) == 2
    assert len({task.problem_id for task in among}) == 4


def test_a_setting_multiplies_only_the_solvers_that_have_it():
    runs = grid("solver=greedy,fast_approx", "solver.order=ascending,listed").runs
    assert [run.solver.get("order") for run in runs] == [None, "ascending", "listed"]


def test_an_interpolation_follows_the_sweep():
    runs = grid("problem.n_states=3,5", "problem.n_tests=${problem.n_states}").runs
    assert [run.problem["n_tests"] for run in runs] == [3, 5]


def test_a_plus_adds_an_argument():
    assert grid("+solver.order=listed").runs[0].solver["order"] == "listed"


@pytest.mark.parametrize("name", ["données (1).csv", "a b.csv", "k=8.csv"])
def test_a_file_name_needs_no_quotes(name):
    assert [run.problem["path"] for run in grid("problem=table", f"problem.path={name}").runs] == [name]


def test_parts_limits_and_the_command_line():
    def points(*settings):
        parts = grid("experiment=parts", *settings).parts
        return {name: [(run.problem["rho"], run.solver["number"]) for run in runs] for name, runs in parts.items()}

    assert points() == {"all": [(4, 1), (4, 2), (8, 1), (8, 2)], "few": [(4, 2), (4, 3), (4, 4)]}
    assert points("problem.rho=9", "experiment.numbers=[7]") == {"all": [(9, 7)], "few": []}
    assert len(grid("experiment=parts").runs) == 6


def test_the_paper_study_has_the_papers_grid():
    parts = grid("experiment=paper").parts
    sizes = {name: sorted({run.problem["n_tests"] for run in runs}) for name, runs in parts.items()}
    assert sizes["exact"] == sizes["ascending"] == [5, 6, 7, 10, 20, 30, 50, 100]
    assert [len(runs) for runs in parts.values()] == [80, 60, 160, 80, 40]
    assert max(sizes["exact_g"]) == 30
    assert {run.solver["epsilon"] for run in parts["listed_large"]} == {0.2}


@pytest.mark.parametrize("study", choices("experiment"))
def test_every_study_has_valid_runs(study):
    parts = grid(f"experiment={study}").parts
    assert len(make_tasks(runs[-1] for runs in parts.values())) == len(parts)


@pytest.mark.parametrize("problem", ["paper", "led", "table"])
def test_every_argument_of_a_generator_is_a_setting(problem):
    path = {"problem.path": EXAMPLE_TABLE} if problem == "table" else {}
    (task,) = make_tasks(grid(f"problem={problem}", path).runs)
    assert set(arguments(task.run.problem)) == set(inspect.signature(function(task.run.problem["_target_"])).parameters)


def test_every_option_of_the_solver_is_a_setting():
    tasks = make_tasks(grid({"solver": list(dtexp.options.METHODS)}).runs)
    settings = {key for task in tasks for key in arguments(task.run.solver)}
    assert settings == {field.name for field in dataclasses.fields(dtexp.SolverOptions)}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("problem.rh=4,8", "no setting 'problem.rh'; did you mean problem.rho?"),
        ("problme.rho=4", "did you mean problem.rho?"),
        ("backend.worker=1", "did you mean backend.workers?"),
        ("solver=gredy", "no solver 'gredy'; did you mean greedy?"),
        ("experiment=papre", "did you mean paper?"),
        ("solver.criterion=gini", "no setting 'solver.criterion'"),
        ("problem.rho=4,-8", "problem: rho must be a finite number, 0 or more, not -8"),
        ("problem.noise=0.1,2", "noise must be between 0 and 1"),
        ("experiment=paper problem.n_tests=many", "n_tests must be a whole number"),
        ("solver.bound=entropy,magic", "solver: bound must be one of"),
        ("+solver.speed=3", "speed"),
        ("solver=fast_approx problem.loss_spread=0,0.5", "Hamming"),
        ("problem=table", "problem.path has no default"),
        ("problem=table problem.path=absent.csv", "absent.csv"),
        ("backend=dask", "backend.address has no default"),
        ("backend=dask backend.address=127.0.0.1", "address must look like"),
        ("backend.workers=0", "workers must be a whole number, 1 or more"),
        ("backend.workers=1,2", "only problem and solver settings can be swept"),
        ("problem.rho", "key=value"),
        ("problem.rho=interval(1,2)", "cannot sweep"),
        ("problem.rho=${problem.nothing}", "problem.nothing"),
        ("problem.seed=range(2000) problem.rho=range(2000)", "more than 1,000,000 runs"),
        ("experiment.module=absent experiment.extras=[peers]", 'pip install ".[peers]"'),
        ("resume=maybe", "resume must be one of"),
        ("--config-dir absent", "no config folder"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["-m", *command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(Path().iterdir())


def test_cfg_shows_the_settings(capsys):
    assert main(["problem.rho=3,5", "--cfg", "job"]) == 0
    shown = capsys.readouterr().out
    assert "first of 2 runs" in shown
    assert "rho: 3\n" in shown


def test_a_whole_number_may_have_an_exponent():
    tasks = make_tasks(grid("solver.work_limit=1e3,1e9", "problem.n_tests=1e1").runs)
    assert [task.run.solver["work_limit"] for task in tasks] == [1000, 10**9]


@pytest.mark.parametrize("name", ["0.10", "2027_01_04", "1e3"])
def test_a_folder_named_like_a_number_keeps_its_name(name):
    assert grid(f"output_dir={name}").options["output_dir"] == name


def test_a_missing_table_is_named(tmp_path, capsys):
    assert main(["problem=table", f"problem.path={tmp_path / 'none.csv'}"]) == 1
    assert capsys.readouterr().err.endswith("none.csv: No such file or directory\n")
