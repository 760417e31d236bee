"""The paper's two procedures, Approx (Fig. 4) and FastApprox (Fig. 5).

A node's posterior and its epsilon depend only on the set of results that led to it, so the table serves as a
memo, which leaves the answer as printed. A frame's goal is its epsilon. Lower bounds are passed up as in
branch and bound, so each run carries its own proof of Theorem 2 or 3.

Test costs and losses above 1 keep the guarantee. Lemmas 1 and 3 need only that a tree with a test costs at least
the cheapest test, and that a leaf costs at most r times as much, so r takes the place of rho. With a free test r
is infinite: epsilon never grows, and no height cuts the tree.
"""

import math

from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE, least_of
from dtexp.solvers.model import Model, place_of
from dtexp.solvers.run import Run
from dtexp.solvers.scan import scan
from dtexp.solvers.search import NONE, SETTLED, Search
from dtexp.solvers.stack import (
    ascend,
    can_step,
    close_test,
    descend,
    open_branches,
    open_test,
    raise_lower,
    top_frame,
    top_node,
)
from dtexp.solvers.worker import Pass, Worker


def approximate(problem: Problem, options: SolverOptions, run: Run) -> None:
    is_fast = options.method == "fast_approx"
    if is_fast and not problem.has_hamming_loss:
        raise ValueError("method 'fast_approx' needs Hamming loss; use 'approx' or 'branch_and_bound' for this loss")
    model = Model(problem, options.max_depth, simplify=False)
    search = run.new_search(model, bounds_by_entropy=is_fast, follows_paper=True)
    search.is_listed_order = options.order == "listed" or not is_fast
    search.tries_every_test, search.leaf_ratio = not is_fast, _leaf_ratio(problem)
    run.finish(Worker(search, iter([Pass(follow_procedure, options.epsilon)])))


def _leaf_ratio(problem: Problem) -> float:
    worst = 1.0 if problem.has_hamming_loss else max(1.0, problem.loss.max())
    cheapest = problem.test_costs.min(initial=math.inf)
    return float(problem.rho * worst / cheapest) if cheapest else HUGE


@search_kernel(Search)
def follow_procedure(search: Search) -> None:
    while can_step(search):
        frame = top_frame(search)
        if not frame.is_scanned:
            scan(search)
            frame.is_scanned, frame.candidate = True, 0
        if frame.test == NONE:
            _try_next_test(search)
        else:
            _try_next_branch(search)


@inlined
def _is_worth_trying(search: Search, cost: float, lower: float, epsilon: float) -> bool:
    """Lines 3 and 6 of Fig. 5. Fig. 4 tries everything."""
    return lower < HUGE and (search.tries_every_test != 0 or cost > (1 + epsilon) * lower)


@inlined
def _try_next_test(search: Search) -> None:
    frame, cost, totals = top_frame(search), top_node(search).upper, search.totals[search.depth]
    if search.is_listed_order:
        for test in range(frame.candidate, search.model.n_tests):
            if _is_worth_trying(search, cost, totals[place_of(test)], frame.goal):
                frame.candidate = test + 1
                open_test(search, test)
                return
    test, lower = least_of(totals, search.model.n_blocks)
    if _is_worth_trying(search, cost, lower, frame.goal):
        open_test(search, test)
    else:
        raise_lower(search, lower)
        ascend(search, SETTLED)


@inlined
def _try_next_branch(search: Search) -> None:
    frame, branches, ratio = top_frame(search), open_branches(search), search.leaf_ratio
    epsilon = frame.goal * ratio / (ratio - 1) if search.depth and ratio < HUGE else frame.goal
    for outcome in range(frame.outcome, len(branches)):
        child = branches[outcome]
        if epsilon >= ratio - 1:
            child.lower = max(child.lower, child.upper / max(ratio, 1.0))  # Lemma 1
        elif child.grade < SETTLED and _is_worth_trying(search, child.upper, child.lower, epsilon):
            descend(search, outcome, epsilon)
            return
    close_test(search)
