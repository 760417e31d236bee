"""Check every run of a grid before any starts, and note the problem and code that each must meet."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from dtexp.harness.provenance import code_digest
from dtexp.harness.run import SOLVE, TARGET, Run, Task, arguments, call, function, problem_digest
from dtexp.options import SolverOptions


def make_tasks(runs: Iterable[Run]) -> list[Task]:
    """Return a task for each run, or raise a ValueError for the first setting that cannot work."""
    problems: dict[str, tuple[str, bool]] = {}
    solvers: set[str] = set()
    codes: dict[str, str] = {}
    tasks = []
    for run in runs:
        if (solver_key := repr(run.solver)) not in solvers:
            solvers.add(solver_key)
            _check_solver(run.solver)
        if (target := run.solver[TARGET]) not in codes:
            codes[target] = code_digest(target)
        if (problem_key := repr(run.problem)) not in problems:
            problem = build("problem", run.problem)
            problems[problem_key] = problem_digest(problem), getattr(problem, "has_hamming_loss", True)
        problem_id, has_hamming_loss = problems[problem_key]
        if target == SOLVE and run.solver.get("method") == "fast_approx" and not has_hamming_loss:
            raise ValueError("solver: fast_approx needs Hamming loss, and a problem of this grid has another")
        tasks.append(Task(run, problem_id, codes[target]))
    return tasks


def build(name: str, section: Mapping[str, Any]) -> Any:
    """Call a section's function, naming the section in any error about its settings."""
    _check_call(name, section)
    try:
        return call(section)
    except (ValueError, TypeError, MemoryError) as error:
        raise ValueError(f"{name}: {error}") from error


def _check_solver(section: Mapping[str, Any]) -> None:
    _check_call("solver", section, None)
    if section[TARGET] == SOLVE:
        try:
            SolverOptions(**arguments(section))
        except (ValueError, TypeError) as error:
            raise ValueError(f"solver: {error}") from None


def _check_call(name: str, section: Mapping[str, Any], *leading: Any) -> None:
    try:
        target = function(section[TARGET])
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"{name}: cannot import {section[TARGET]}: {error}") from error
    try:
        inspect.signature(target).bind(*leading, **arguments(section))
    except TypeError as error:
        raise ValueError(f"{name}: {section[TARGET]} {error}") from None
