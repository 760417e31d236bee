import os
import platform
import time

import numpy as np
import pytest

import dtexp
from dtexp.experiments import bench_runs
from dtexp.experiments.bench_measure import measure
from dtexp.experiments.bench_problems import binary_rows, case
from dtexp.generators import random_problem

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def fill(megabytes):
    np.ones(megabytes << 20, np.uint8)
    return {"seconds": 1.0}


def test_no_peak_hides_another():
    fill(150)
    peaks = [measure(lambda size=size: fill(size), dict, 60)["peak_mb"] for size in (100, 50, 0)]
    assert peaks == pytest.approx([100, 50, 0], abs=8)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's free heap is released")
def test_memory_that_was_freed_before_the_run_hides_nothing():
    def fill_heap():
        return [b"x" * size for size in [50_000] * 1000]

    # Each kept block pins the heap below it.
    pins = fill_heap()[::50]
    peak = measure(lambda: {"seconds": 1.0, "blocks": len(fill_heap())}, dict, 60)["peak_mb"]
    assert peak == pytest.approx(48, abs=8), len(pins)


def test_a_run_past_its_deadline_is_stopped():
    assert measure(lambda: time.sleep(60), dict, 0.05) == {"status": "time_limit", "seconds": 0.05}


def test_an_error_or_a_crash_is_not_taken_for_a_time_out():
    with pytest.raises(ZeroDivisionError):
        measure(lambda: 1 / 0, dict, 60)
    with pytest.raises(RuntimeError, match="exit code 3"):
        measure(lambda: os._exit(3), dict, 60)


def test_the_cases_have_their_traits():
    np.testing.assert_array_equal(case(2, n_tests=9).columns, random_problem(9, 2).columns)
    assert case(0, n_tests=50, least_noise=0.15).columns.min() >= 0.15
    apart = np.abs(np.diff(case(0, n_tests=50, twins=2).columns, axis=1)).max(axis=0)
    assert list(apart <= 0.25) == [True, False, True, False, False, False, False]


def test_rows_come_from_a_file_if_its_features_are_binary(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("a,b,class\n0,yes,ill\n1,no,well\n1,yes,ill\n")
    rows = binary_rows(str(path), 8, n_rows=500, seed=0)
    assert (rows.name, rows.X.tolist(), rows.y.tolist()) == ("cases", [[0, 1], [1, 0], [1, 1]], [0, 1, 0])
    path.write_text("a,b,class\n0,1,ill\n1,2,well\n1,3,ill\n")
    with pytest.raises(ValueError, match="'b' is not"):
        binary_rows(str(path), 8, n_rows=500, seed=0)
    with pytest.raises(ValueError, match="neither a file"):
        binary_rows("lde", 8, n_rows=500, seed=0)


def test_a_trace_ends_at_the_solution_and_brackets_it_throughout():
    bench_runs.warm_up()
    problem = random_problem(10, rho=64)  # several slices of work
    measures = bench_runs.solve(problem, time_limit=60, bound="huffman", threads=1, trace=True)
    seconds, cost, lower = np.array(measures["trace"]).T
    assert measures["cost"] == pytest.approx(dtexp.solve(problem).cost)
    assert (cost[-1], lower[-1]) == pytest.approx((measures["cost"],) * 2)
    assert len(seconds) > 1
    assert (np.diff([seconds, -cost, lower]) >= -1e-8).all()


def test_both_solvers_of_rows_are_scored_alike():
    pytest.importorskip("pystreed")
    rows = binary_rows("led", rho=16, n_rows=100, seed=0)
    ours, theirs = bench_runs.fit_rows(rows, 60, threads=1), bench_runs.pystreed_on_rows(rows, "exact", 60)
    assert (ours["status"], theirs["status"]) == ("optimal", "done")
    assert ours["cost"] == pytest.approx(theirs["cost"], rel=1e-9)
