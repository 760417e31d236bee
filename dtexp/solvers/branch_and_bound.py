"""The default solver: one search proves lower bounds while another grows better trees.

The prover starts alone, with a greedy tree and a short try at a proof, which is all that most problems need.
After that the two share nothing while they run. They take slices of equal work and compare notes in between, so
the result is the same on one core as on two.
"""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers.approx import follow_procedure
from dtexp.solvers.bayes import bayes_bound, bayes_work
from dtexp.solvers.capacity import add_capacity_bound
from dtexp.solvers.greedy import first_effort, greedy_passes
from dtexp.solvers.lanes import HUGE
from dtexp.solvers.model import Model
from dtexp.solvers.pairs import add_pair_bound
from dtexp.solvers.prover import prove
from dtexp.solvers.rollouts import RACE, grow
from dtexp.solvers.run import SLICE, Run
from dtexp.solvers.search import Search
from dtexp.solvers.table import forget_grades
from dtexp.solvers.worker import Pass, Worker

_PROVER_MEMORY = 0.7
_LEAST_GREEDY_GAIN = 0.002
_SHORT_PROOF_WORK = SLICE
_FIRST_STEPS = 32  # the first step of the lower bound is this part of the gap
_PASS_GROWTH = 2.0
_OVERRUN = 24.0  # times the work of the last pass, at which a step is given up for a smaller one
_FIRST_RACE, _RACE_STEP, _LAST_RACE = 256.0, 4.0, 1e18
_EXHAUSTION_LEAD, _NODES_PER_ENTRY = 32, 4
_RACE_CELLS, _FEWEST_RACE_TESTS = 100_000, 128  # past so many outcomes times states, races use only some tests


def branch_and_bound(problem: Problem, options: SolverOptions, run: Run) -> None:
    model, by_entropy = Model(problem, options.max_depth, simplify=True), options.bound == "entropy"
    search = run.new_search(model, _PROVER_MEMORY, by_entropy)
    prover = Worker(search, _proof_passes(search, run))
    while search.work < _SHORT_PROOF_WORK:
        prover.advance(run.slice)
        run.report()
        if prover.is_done or run.lower >= run.goal:
            return
        run.check_limits()
    if options.bound == "noise":
        add_capacity_bound(model)
        add_pair_bound(model)
    search = run.new_search(_model_for_races(search, options.max_depth), 1 - _PROVER_MEMORY, by_entropy)
    _close_gap(prover, Worker(search, _race_passes(search, run)), run)


def _close_gap(prover: Worker, racer: Worker, run: Run) -> None:
    model = prover.search.model
    bayes_due = bayes_work(model.problem) if run.options.bound == "noise" else math.inf
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(1) as second_core:
        while run.lower < run.goal and not prover.is_done:
            run.check_limits()
            work = math.ceil(run.slice / 2)
            racing = second_core.submit(racer.advance, work) if (run.options.threads or cores) > 1 else None
            prover.advance(work)
            if racing:
                racing.result()
            else:
                racer.advance(work)
            if run.work >= bayes_due:  # by now it at most doubles the time
                run.lower, bayes_due = max(run.lower, bayes_bound(model.problem) - model.unavoidable_cost), math.inf
            run.report()


def _proof_passes(search: Search, run: Run) -> Iterator[Pass]:
    """After the short proof, raise the bound in steps, sized so that each takes about twice the work of the last."""
    yield from greedy_passes(search, _LEAST_GREEDY_GAIN)
    forget_grades(search)
    yield Pass(prove, run.goal_for(search.best_cost) if run.options.epsilon else HUGE, _SHORT_PROOF_WORK)
    step, usual_work = (search.best_cost - search.best_lower) / _FIRST_STEPS, SLICE / 16
    while not search.is_settled and search.best_lower < (goal := min(run.goal, run.goal_for(search.best_cost))):
        work_before = search.work
        yield Pass(prove, min(search.best_lower + step, goal), _OVERRUN * usual_work)
        if search.is_finished:
            growth = (search.work - work_before) / usual_work
            step *= min(1.5, max(0.5, math.sqrt(_PASS_GROWTH / growth)))
            usual_work *= max(1.0, growth)
        else:
            step, usual_work = step / 3, usual_work * 2


def _race_passes(search: Search, run: Run) -> Iterator[Pass]:
    if not search.model.has_all_tests:
        yield from greedy_passes(search, _LEAST_GREEDY_GAIN)
        forget_grades(search)
    search.growth, effort = RACE, min(_FIRST_RACE, first_effort(search))
    exhaustion_due = _exhaustion_work(search) / _EXHAUSTION_LEAD
    while effort < _LAST_RACE and search.work < exhaustion_due:
        search.cost_scale = min(run.cost, search.best_cost)
        yield Pass(grow, effort)
        effort *= _RACE_STEP
    if exhaustion_due < math.inf:
        # Where bounds prune little, visiting each node once, as Fig. 5 does at epsilon 0, beats coming back to it.
        search.leaf_ratio = HUGE
        yield Pass(follow_procedure, 0.0)


def _exhaustion_work(search: Search) -> float:
    """Return the work of visiting every set of results, or infinity if the table would forget too many of them."""
    log_nodes = np.log1p(search.model.n_outcomes[: search.model.n_tests]).sum()
    is_in_reach = log_nodes < math.log(_NODES_PER_ENTRY * search.most_entries) and not search.model.repeatable
    return math.exp(log_nodes) * search.scan_work if is_in_reach else math.inf


def _model_for_races(prover: Search, max_depth: int | None) -> Model:
    """On a huge table, trees come far sooner from the tests that are rated best at the root."""
    model = prover.model
    n_tests = max(_FEWEST_RACE_TESTS, model.n_tests * _RACE_CELLS // model.likelihood.size)
    if 2 * n_tests > model.n_tests:
        return model
    best = np.argsort(prover.root_ratings.ravel()[: model.n_tests], kind="stable")[:n_tests]
    return Model(model.problem, max_depth, simplify=True, only_tests=model.original_test[best])
