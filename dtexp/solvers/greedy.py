"""Greedy trees, on their own and as the first tree of branch and bound."""

import math
from collections.abc import Iterator

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers.model import Model
from dtexp.solvers.ratings import RATING_CODES
from dtexp.solvers.rollouts import GREEDY_PRUNED, GREEDY_STOPPED, grow
from dtexp.solvers.run import Run
from dtexp.solvers.search import Search
from dtexp.solvers.worker import Pass, Worker

_EFFORT_STEP = 8.0
_FINE_EFFORT = 1024.0
_FIRST_PASS_WORK = 4e6
_MOST_EXPANSIONS = 20_000  # in a pass; the branches that are still open after that matter too little


def greedy(problem: Problem, options: SolverOptions, run: Run) -> None:
    search = run.new_search(Model(problem, options.max_depth, simplify=False))
    search.criterion = RATING_CODES[options.criterion]
    search.growth = GREEDY_PRUNED if options.prune else GREEDY_STOPPED
    run.finish(Worker(search, greedy_passes(search, least_gain=-math.inf)))


def greedy_passes(search: Search, least_gain: float) -> Iterator[Pass]:
    """Grow the tree in ever finer passes, until it is whole or a pass lowers its cost by less than this share."""
    effort = first_effort(search)
    while True:
        nodes_before, search.cost_scale = search.n_nodes, search.best_cost
        yield Pass(grow, effort)
        has_stalled = effort >= _FINE_EFFORT and search.best_cost > search.cost_scale * (1 - least_gain)
        if not search.n_cut or has_stalled or search.n_nodes - nodes_before > _MOST_EXPANSIONS:
            return
        effort *= _EFFORT_STEP


def first_effort(search: Search) -> float:
    """Return an effort at which even a large problem soon has a whole, if coarse, tree. The table holds it exactly."""
    return 2.0 ** min(12, int(_FIRST_PASS_WORK / search.scan_work).bit_length())
