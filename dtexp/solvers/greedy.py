"""Greedy trees, on their own and as the first tree of branch and bound."""

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers.model import Model
from dtexp.solvers.ratings import RATING_CODES
from dtexp.solvers.rollouts import GREEDY_PRUNED, GREEDY_STOPPED, grow
from dtexp.solvers.run import Run
from dtexp.solvers.search import Search
from dtexp.solvers.stack import start_pass

_EFFORT_STEP = 32.0
_FIRST_PASS_WORK = 1e8
_MOST_EXPANSIONS = 20_000  # in a pass, beyond which the branches that are still open matter too little


def greedy(problem: Problem, options: SolverOptions, run: Run) -> None:
    search = run.new_search(Model(problem, options.max_depth, simplify=False))
    search.criterion = RATING_CODES[options.criterion]
    search.growth = GREEDY_PRUNED if options.prune else GREEDY_STOPPED
    effort = first_effort(search)
    while True:
        nodes_before = search.n_nodes
        start_pass(search, effort)
        run.finish_pass(search, grow)
        if not search.n_cut or search.n_nodes - nodes_before > _MOST_EXPANSIONS:
            return
        run.check_limits()
        effort *= _EFFORT_STEP


def first_effort(search: Search) -> float:
    """Return an effort at which even a large problem soon has a whole, if coarse, tree."""
    return 2.0 ** min(12, max(0, int(_FIRST_PASS_WORK / search.model.likelihood.size / 64)).bit_length())
