"""The default solver: a first tree, a short try at a proof, and then two searches that close the gap from both sides.

The two searches share nothing while they run. They take slices of equal work and compare notes in between, so the
result is the same on one core as on two.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers.greedy import first_effort
from dtexp.solvers.lanes import HUGE
from dtexp.solvers.model import Model
from dtexp.solvers.noise import add_noise_bounds
from dtexp.solvers.prover import prove
from dtexp.solvers.rollouts import RACE, grow
from dtexp.solvers.run import SLICE, Run, advance
from dtexp.solvers.search import P, Search
from dtexp.solvers.stack import start_pass

_PROVER_MEMORY = 0.7
_FIRST_TREE_EFFORT = 128.0
_SHORT_PROOF_WORK = 2 * SLICE
_MOST_EFFORT = 1e18


def branch_and_bound(problem: Problem, options: SolverOptions, run: Run) -> None:
    model = Model(problem, options.max_depth, simplify=True)
    prover = run.new_search(model, _PROVER_MEMORY, bounds_by_entropy=options.bound == "entropy")
    prover.growth = RACE
    start_pass(prover, min(_FIRST_TREE_EFFORT, first_effort(prover)))
    run.finish_pass(prover, grow)
    if run.lower < _goal(run):
        run.check_limits()
        start_pass(prover, _goal(run) if options.epsilon else HUGE)
        run.finish_pass(prover, prove, prover.work + _SHORT_PROOF_WORK)
    if run.lower < _goal(run) and not prover.is_settled:
        run.check_limits()
        if options.bound == "noise":
            add_noise_bounds(model)
        grower = run.new_search(model, 1 - _PROVER_MEMORY, bounds_by_entropy=options.bound == "entropy")
        _close_gap(_Climb(prover, run), _Race(grower), run)


def _goal(run: Run) -> float:
    """Return the lower bound that would prove the best tree good enough."""
    offset, epsilon = run.searches[0].model.unavoidable_cost, run.options.epsilon
    return min((run.cost + offset) / (1 + epsilon) * (1 + 1e-12) - offset, run.cost * (1 - 1e-12))


class _Climb:
    """Raises the lower bound in steps, sized so that each takes a fair part of the work of all before it."""

    def __init__(self, search: Search, run: Run) -> None:
        self.search, self.goal = search, _goal(run)
        self.step = (self.goal - search.best_lower) / 16
        self._start_step()

    def _start_step(self) -> None:
        self.work_before, self.aim = self.search.work, min(self.search.best_lower + self.step, self.goal)
        start_pass(self.search, self.aim)

    def advance(self, work: int, goal: float) -> None:
        search, until, self.goal = self.search, self.search.work + work, goal
        while search.work < until and search.best_lower < goal and not search.is_settled:
            advance(search, prove, until)
            growth = search.work / self.work_before - 1
            if search.is_finished:
                self.step *= min(2.0, max(0.5, P[7] / max(growth, 1e-9)) ** 0.7)
            elif growth > 6 * P[7]:
                self.step /= 3
            elif self.aim <= goal:
                continue
            self._start_step()


class _Race:
    """Grows the tree again and again, each time with more effort."""

    def __init__(self, search: Search) -> None:
        self.search, self.effort = search, first_effort(search)
        search.growth = RACE
        start_pass(search, self.effort)

    def advance(self, work: int) -> None:
        search, until = self.search, self.search.work + work
        while search.work < until and self.effort < _MOST_EFFORT:
            advance(search, grow, until)
            if search.is_finished:
                self.effort *= P[8]
                start_pass(search, self.effort)


def _close_gap(climb: _Climb, race: _Race, run: Run) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    is_parallel = (run.options.threads or cores) > 1
    with ThreadPoolExecutor(1) as second_core:
        while run.lower < (goal := _goal(run)) and not climb.search.is_settled:
            run.check_limits()
            work = math.ceil(run.slice / 2)
            racing = second_core.submit(race.advance, work) if is_parallel else None
            climb.advance(work, goal)
            racing.result() if racing else race.advance(work)
            run.report()
