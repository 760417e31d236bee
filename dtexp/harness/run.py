"""One run, `solver(problem(**its settings), **its settings)`, and how a worker carries it out."""

import hashlib
import json
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from dtexp.harness import provenance
from dtexp.io.tree_json import tree_to_json
from dtexp.problem import Problem
from dtexp.solution import Solution
from dtexp.tree import Tree

Settings = dict[str, Any]
Outcome = dict[str, Any]  # what a worker sends back: "measures" and, if it has them, "tree", "traceback" and "origin"

SECTIONS = ("problem", "solver")
TARGET, NAME = "_target_", "_name_"
FAILED = "failed"
SOLVE = "dtexp.solve"

_SOLUTION_MEASURES = ("status", "cost", "lower_bound", "gap", "test_cost", "loss", "nodes", "bounds", "seconds")


@dataclass(frozen=True)
class Run:
    """The settings of a run. Each section names its function under `_target_`."""

    problem: Settings
    solver: Settings

    @cached_property
    def id(self) -> str:
        return settings_digest([self.problem, self.solver])


@dataclass(frozen=True)
class Task:
    """A run, with digests of the problem and of the solver's code that the driver expects it to meet."""

    run: Run
    problem_id: str
    code: str


def settings_digest(settings: Any) -> str:
    """Return a digest that ignores the order of keys, and whether 8 is written 8.0."""
    plain = json.loads(json.dumps(settings), parse_float=lambda text: text.removesuffix(".0"), parse_int=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[: provenance.DIGEST_LENGTH]


def problem_digest(problem: Any) -> str:
    """Return a digest of a problem's content, whatever file or code it came from."""
    if not isinstance(problem, Problem):
        import joblib

        return joblib.hash(problem)[: provenance.DIGEST_LENGTH]
    names = (problem.states, problem.tests, problem.outcomes, problem.actions)
    digest = hashlib.sha256(repr((names, problem.rho, problem.repeatable)).encode())
    for array in (problem.prior, problem.columns, problem.test_costs):
        digest.update(array.tobytes())
    if not problem.has_hamming_loss:
        digest.update(problem.loss.tobytes())
    return digest.hexdigest()[: provenance.DIGEST_LENGTH]


@cache
def function(target: str) -> Callable[..., Any]:
    """Import a function by its dotted name."""
    return resolve_name(":".join(target.rsplit(".", 1)))


def arguments(section: Mapping[str, Any]) -> Settings:
    return {key: value for key, value in section.items() if key not in (TARGET, NAME)}


def call(section: Mapping[str, Any], *leading: Any) -> Any:
    return function(section[TARGET])(*leading, **arguments(section))


def prepare(targets: Iterable[str]) -> None:
    """Load and compile these solvers, so that no run is charged for it."""
    for target in targets:
        _loaded_code(target)


def execute(task: Task) -> Outcome:
    """Carry out a run. An error in it is an outcome like any other."""
    try:
        if _loaded_code(task.run.solver[TARGET]) != task.code:
            raise RuntimeError("this worker has other solver code than the driver had when the sweep began")
        problem = call(task.run.problem)
        if problem_digest(problem) != task.problem_id:
            raise RuntimeError(
                "this worker got another problem from these settings than the driver: did a file change?"
            )
        outcome = _outcome(call(task.run.solver, problem))
    except (Exception, SystemExit) as error:
        outcome = failure(f"{type(error).__name__}: {error}") | {"traceback": traceback.format_exc()}
    return outcome | {"origin": provenance.origin()}


def failure(cause: str) -> Outcome:
    return {"measures": {"status": FAILED, "error": cause}}


@cache
def _loaded_code(target: str) -> str:
    function(target)
    code = provenance.code_digest(target)
    if warm_up := getattr(sys.modules[target.rpartition(".")[0]], "warm_up", None):
        warm_up()
    return code


def _outcome(result: Solution | Mapping[str, Any]) -> Outcome:
    if not isinstance(result, Solution | Mapping):
        raise TypeError(f"a solver must return a Solution or a dict of measures, not {type(result).__name__}")
    measures: dict[str, Any] = {"solution": result} if isinstance(result, Solution) else dict(result)
    if solution := measures.pop("solution", None):
        measures = {name: getattr(solution, name) for name in (*_SOLUTION_MEASURES, "tree")} | measures
    tree: Tree | None = measures.pop("tree", None)
    if tree is not None:
        measures |= {"tree_nodes": tree.n_nodes, "tree_height": tree.height}
    # A measure that cannot be stored must fail here, where it costs only this run.
    measures = json.loads(json.dumps({"status": "done"} | measures, default=_plain))
    return {"measures": measures, "tree": tree and json.dumps(tree_to_json(tree), separators=(",", ":"))}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a measure must be a number, text or a list of them, not {type(value).__name__}")
