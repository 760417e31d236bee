import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from truth import assert_honest, figure_2

import dtexp
from dtexp.generators import random_problem
from dtexp.options import METHODS
from dtexp.solvers import plans, run, search

HARD = random_problem(200, 0, 64, 0.3, rho=100)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize("method", METHODS)
def test_a_time_limit_gives_a_valid_tree_and_says_so(method):
    solution = dtexp.solve(HARD, method, time_limit=0)
    assert_honest(solution, HARD)
    assert solution.status == "time_limit"
    assert 0 < solution.nodes < solution.bounds


@pytest.mark.parametrize("method", METHODS)
def test_ctrl_c_keeps_the_best_tree(method):
    reports = []

    def press_ctrl_c(progress):
        reports.append(progress)
        signal.raise_signal(signal.SIGINT)

    solution = dtexp.solve(HARD, method, callback=press_ctrl_c)
    assert_honest(solution, HARD)
    assert solution.status == "interrupted"
    assert solution.cost <= reports[0].cost * (1 + 1e-12)


def test_ctrl_c_is_not_swallowed_by_a_solve_that_was_over_anyway(monkeypatch):
    monkeypatch.setattr("dtexp.solvers.methods._WORTH_KEEPING_SECONDS", np.inf)
    with pytest.raises(KeyboardInterrupt):
        dtexp.solve(figure_2(), callback=lambda _: signal.raise_signal(signal.SIGINT))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_result_is_the_same_on_one_core_as_on_two():
    problem = random_problem(60, 0, 24, rho=16)
    one, two = (dtexp.solve(problem, work_limit=1e8, threads=threads) for threads in (1, 2))
    assert one.status == "time_limit"
    assert (one.tree.to_dict(), one.lower_bound, one.bounds) == (two.tree.to_dict(), two.lower_bound, two.bounds)


def test_more_work_gives_a_better_tree_and_a_better_bound():
    problem = random_problem(60, 1, 24, rho=16)
    greedy, short, long = dtexp.solve(problem, "greedy"), *(dtexp.solve(problem, work_limit=w) for w in (10**7, 10**8))
    assert greedy.lower_bound <= short.lower_bound < long.lower_bound < long.cost < greedy.cost


def peak_megabytes(problem, **options):
    dtexp.warm_up()
    tracemalloc.start()
    dtexp.solve(problem, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def test_memory_stays_under_the_cap_and_small_problems_do_not_pay_for_it():
    problem = random_problem(20, 0, rho=300)
    assert peak_megabytes(problem, work_limit=6 * 10**8, memory_limit=16) < 16
    assert peak_megabytes(problem, work_limit=6 * 10**8) > 16
    assert peak_megabytes(figure_2()) < 0.5


def test_a_table_too_large_for_the_memory_limit_is_refused():
    with pytest.raises(ValueError, match="memory_limit must be at least"):
        dtexp.solve(random_problem(5000, 0, 200), memory_limit=16)


@pytest.mark.parametrize("method", ["branch_and_bound", "approx"])
def test_the_optimum_survives_a_table_and_a_store_of_plans_that_overflow(method, monkeypatch):
    problem = random_problem(9, 0, rho=200)
    optimum, collections, collect = dtexp.solve(problem).cost, [], plans._collect
    monkeypatch.setattr(plans, "_collect", lambda *arguments: collections.append(collect(*arguments)))
    monkeypatch.setattr(search, "_TABLE_SHARE", 0.01)
    monkeypatch.setattr(search, "_PLAN_SHARE", 0.0)
    solution = dtexp.solve(problem, method, memory_limit=16)
    assert collections
    assert_honest(solution, problem, optimum)
    assert solution.status == "optimal"


def test_a_tree_deeper_than_pythons_stack():
    # Repeating one very weak test is the only way to learn anything, and only a rare result ends it.
    problem = dtexp.Problem([0.5, 0.5], [[[1, 0], [0.995, 0.005]]], rho=1e7, repeatable=True)
    solution = dtexp.solve(problem)
    assert_honest(solution, problem)
    assert solution.status == "optimal"
    assert solution.tree.height > sys.getrecursionlimit()
    assert solution.tree.to_dict()["test"] == "t1"


def test_an_unproven_tree_is_folded_to_its_size_limit(monkeypatch):
    whole = dtexp.solve(HARD, work_limit=10**8)
    monkeypatch.setattr(run, "MOST_NODES_UNPROVEN", whole.tree.n_nodes // 2)
    folded = dtexp.solve(HARD, work_limit=10**8)
    assert_honest(folded, HARD)
    assert whole.tree.n_nodes // 10 < folded.tree.n_nodes <= whole.tree.n_nodes // 2
    assert whole.cost < folded.cost < 2 * whole.cost


@pytest.mark.parametrize(
    "option",
    [
        {"method": "best"},
        {"epsilon": -1},
        {"epsilon": np.nan},
        {"time_limit": "soon"},
        {"max_depth": 1.5},
        {"bound": "G"},
        {"memory_limit": 1},
        {"threads": 0},
        {"callback": 3},
        {"time_limt": 3},
    ],
)
def test_a_bad_argument_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        dtexp.solve(figure_2(), **option)


def test_importing_the_package_loads_no_heavy_library():
    assert python("import sys, dtexp; print({'numba', 'pandas', 'matplotlib'} & set(sys.modules))").stdout == "set()\n"


def test_every_method_runs_from_a_warm_cache_in_a_new_process():
    dtexp.warm_up()
    code = """
import dtexp
from dtexp.generators import led_display
print(*(round(dtexp.solve(led_display(), method).cost, 1) for method in dtexp.options.METHODS))
"""
    result = python(code)
    assert (result.stdout, result.stderr) == ("5.8 5.8 5.8 5.8\n", "")


def test_threads_may_solve_at_once_from_a_cold_start():
    code = """
from concurrent.futures import ThreadPoolExecutor
import dtexp
from dtexp.generators import led_display
print({round(solution.cost, 5) for solution in ThreadPoolExecutor(4).map(dtexp.solve, [led_display()] * 8)})
"""
    assert python(code).stdout == "{5.77208}\n"


def test_a_cached_kernel_sees_a_changed_constant_in_another_file(tmp_path):
    shutil.copy(Path(dtexp.solvers.__file__).with_name("jit.py"), tmp_path)
    (tmp_path / "caller.py").write_text("from jit import kernel\nfrom value import X\n@kernel\ndef get(): return X\n")
    code = "import sys; sys.dont_write_bytecode = True; from caller import get; print(get(), len(get.stats.cache_hits))"
    outputs = []
    for value in (1, 1, 2):
        (tmp_path / "value.py").write_text(f"X = {value}\n")
        outputs.append(python(code, cwd=tmp_path).stdout)
    assert outputs == ["1 0\n", "1 1\n", "2 0\n"]
