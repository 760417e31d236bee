"""The benchmark's solvers. Each returns the cost of its tree on the true problem, its time and its peak memory."""

import time
from functools import partial
from importlib import import_module
from typing import Any

import dtexp
from dtexp import checks
from dtexp.experiments import peers
from dtexp.experiments.bench_measure import Measures, measure
from dtexp.experiments.bench_problems import BinaryRows, binary_rows
from dtexp.generators import random_problem

# name: (use_upper_bound, whether it is told the height of dtexp's tree)
PYSTREED_VARIANTS = {"exact": (False, False), "default": (True, False), "told": (True, True)}

_TINY = random_problem(3)
_GRACE = 2.0  # a run is killed at this many times its limit, plus as many seconds

warm_up = dtexp.warm_up


def solve(problem: dtexp.Problem, time_limit: float, bound: str, threads: int, trace: bool) -> Measures:
    """Run branch and bound. With `trace`, keep (seconds, cost, lower bound) at each improvement."""

    def run(problem: dtexp.Problem) -> Measures:
        steps: list[dtexp.Progress] = []
        callback = steps.append if trace else None
        start = time.perf_counter()
        solution = dtexp.solve(problem, time_limit=time_limit, bound=bound, threads=threads, callback=callback)
        seconds = time.perf_counter() - start
        measures = {name: getattr(solution, name) for name in ("status", "cost", "lower_bound", "gap", "bounds")}
        return measures | {"seconds": seconds, "trace": _thinned([*steps, solution]) if trace else None}

    return measure(partial(run, problem), partial(run, _TINY), _deadline(time_limit))


def pyagrum(problem: dtexp.Problem, time_limit: float) -> Measures:
    def run(problem: dtexp.Problem) -> Measures:
        return _scored(peers.solve_with_pyagrum(problem)[0], problem)

    import_module("pyagrum.influence_diagram")
    return measure(partial(run, problem), partial(run, _TINY), time_limit)


def pystreed(problem: dtexp.Problem, variant: str, n_rows: int, time_limit: float) -> Measures:
    return _pystreed(problem, peers.expected_rows(problem, n_rows), variant, time_limit)


def pystreed_on_rows(rows: BinaryRows, variant: str, time_limit: float) -> Measures:
    return _described(rows) | _pystreed(rows.problem(), (rows.X, rows.y), variant, time_limit)


def fit_rows(rows: BinaryRows, time_limit: float, threads: int) -> Measures:
    """Time the estimator's whole `fit`, on the same arrays as pystreed's."""
    from dtexp import learn

    def run(rows: BinaryRows) -> Measures:
        model = learn.SequentialTreeClassifier(rows.rho, "rows", time_limit=time_limit, alpha=0, threads=threads)
        start = time.perf_counter()
        model.fit(rows.X, rows.y)
        seconds = time.perf_counter() - start
        cost = learn.held_out_cost(model, rows.X, rows.y).cost
        return {"status": model.solution_.status, "cost": cost, "seconds": seconds}

    tiny = binary_rows("led", rho=8, n_rows=20, seed=0)
    run(tiny)  # any compiling must happen before the fork, or each run would do it again
    return _described(rows) | measure(partial(run, rows), partial(run, tiny), _deadline(time_limit))


def _pystreed(problem: dtexp.Problem, rows: Any, variant: str, time_limit: float) -> Measures:
    checks.one_of("variant", variant, tuple(PYSTREED_VARIANTS))
    use_upper_bound, is_told = PYSTREED_VARIANTS[variant]
    depth = dtexp.solve(problem, time_limit=time_limit).tree.height if is_told else problem.n_tests

    def run() -> Measures:
        return _scored(peers.solve_with_pystreed(problem, rows, depth, use_upper_bound), problem)

    import_module("pystreed")
    return measure(run, partial(peers.solve_with_pystreed, _TINY, peers.expected_rows(_TINY, 100), 3), time_limit)


def _scored(answer: peers.Answer, problem: dtexp.Problem) -> Measures:
    # Never "optimal", which would make a peer's word the optimum that errors are taken against.
    return {"status": "done", "cost": answer.tree.evaluate(problem).cost, "seconds": answer.seconds}


def _described(rows: BinaryRows) -> Measures:
    return {"data": rows.name, "n_rows": len(rows.y), "n_features": rows.X.shape[1]}


def _deadline(time_limit: float) -> float:
    return _GRACE * (time_limit + 1)


def _thinned(steps: list[Any], spacing: float = 1.1) -> list[list[float]]:
    """Keep the last step, and others that lie this factor apart in time."""
    kept = [steps[-1]]
    for step in reversed(steps):
        if step.seconds * spacing < kept[-1].seconds:
            kept.append(step)
    return [[round(step.seconds, 6), round(step.cost, 9), round(step.lower_bound, 9)] for step in reversed(kept)]
