"""Grow good trees: greedily, or by racing several tests at a node against each other.

A pass has an effort. It leaves a node alone if the node's gap is below the tree's cost over that effort, so growth
goes where probability times gap is largest. At each other node it grows the subtrees of its candidate tests, and
keeps a subtree only where that beats stopping, which is optimal pruning. Greedy has one candidate. A race starts
with many at a low effort, and each round keeps the better half and raises the effort, until the last one gets all.
"""

import math

from dtexp.checks import Floats
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE, if_less, least_of, load, store
from dtexp.solvers.model import place_of
from dtexp.solvers.plans import test_of
from dtexp.solvers.ratings import rate_tests
from dtexp.solvers.scan import scan
from dtexp.solvers.search import MOST_CANDIDATES, NONE, Search
from dtexp.solvers.stack import (
    TIE,
    ascend,
    can_step,
    close_test,
    consider_single_tests,
    descend,
    open_branches,
    open_test,
    raise_lower,
    test_bounds,
    top_frame,
    top_node,
)

GREEDY_PRUNED, GREEDY_STOPPED, RACE = range(3)

_ROUND_STEP = 8.0  # the factor in effort from one round of a race to the next
_LEAST_ROUND = 8.0  # effort times mass; with less, a subtree says too little about its test
_FINEST_RACE = 1e6  # the effort past which a race grows no further branches, as they would only swell the tree


@search_kernel(Search)
def grow(search: Search) -> None:
    while can_step(search):
        frame = top_frame(search)
        if not frame.is_scanned:
            scan(search)
            rate_tests(search)
            if search.growth == RACE:
                _enter_racers(search)
            else:
                _enter_greedy_choice(search)
            frame.is_scanned, frame.candidate = True, 0
        if frame.test != NONE:
            _grow_next_branch(search)
        elif frame.candidate < frame.n_candidates:
            open_test(search, search.candidates[search.depth, frame.candidate])
        elif frame.n_candidates > 1:
            _start_next_round(search)
        else:
            raise_lower(search, least_of(search.totals[search.depth], search.model.n_blocks)[1])
            ascend(search, frame.goal)


@inlined
def _enter_greedy_choice(search: Search) -> None:
    frame = top_frame(search)
    test, rating = least_of(search.ratings, search.model.n_blocks)
    pays_at_once = search.stop_costs[place_of(test)] < top_node(search).leaf_cost * TIE
    search.candidates[search.depth, 0], frame.effort = test, frame.goal
    frame.n_candidates = rating < HUGE and (search.growth == GREEDY_PRUNED or pays_at_once)


@inlined
def _enter_racers(search: Search) -> None:
    """Enter by turns the best rated test and the one with the lowest bound; second comes that of the node's plan."""
    frame, holder = top_frame(search), test_of(search, top_node(search).plan)
    consider_single_tests(search)
    by_rating, by_bound, most = search.ratings, search.stop_costs, 1  # the stop costs have been used
    _bar_hopeless_tests(search, by_rating, by_bound)
    while most < MOST_CANDIDATES and frame.goal * frame.mass >= _LEAST_ROUND * _ROUND_STEP ** math.log2(2 * most):
        most *= 2
    count = 0
    while count < most:
        test, value = least_of(by_bound if count % 2 else by_rating, search.model.n_blocks)
        if value >= HUGE:
            break
        if count == 1 and holder != NONE and by_bound[place_of(holder)] < HUGE:
            test = holder
        by_rating[place_of(test)] = by_bound[place_of(test)] = HUGE
        search.candidates[search.depth, count] = test
        count += 1
    frame.n_candidates, frame.effort = count, frame.goal
    while count > 1:
        count, frame.effort = (count + 1) // 2, frame.effort / _ROUND_STEP


@inlined
def _bar_hopeless_tests(search: Search, by_rating: Floats, by_bound: Floats) -> None:
    best = top_node(search).upper * TIE
    for block in range(search.model.n_blocks):
        lower = load(search.totals[search.depth], block)
        store(by_rating, block, if_less(lower, best, load(by_rating, block), HUGE))
        store(by_bound, block, if_less(lower, best, lower, HUGE))


@inlined
def _grow_next_branch(search: Search) -> None:
    frame, branches = top_frame(search), open_branches(search)
    lower, upper = test_bounds(search)
    is_hopeful = lower < top_node(search).upper * TIE
    least_gap = search.cost_scale / (min(frame.effort, _FINEST_RACE) if search.growth == RACE else frame.effort)
    for outcome in range(frame.outcome, len(branches) if is_hopeful else 0):
        child = branches[outcome]
        if child.grade < frame.effort:
            if child.upper - child.lower >= least_gap:
                descend(search, outcome, frame.effort)
                return
            search.n_cut += 1
    if search.depth:
        search.candidate_costs[search.depth, frame.candidate] = upper if is_hopeful else HUGE
        frame.candidate += 1
    close_test(search)


@inlined
def _start_next_round(search: Search) -> None:
    frame, tests, costs = top_frame(search), search.candidates[search.depth], search.candidate_costs[search.depth]
    for last in range(1, frame.n_candidates):
        for index in range(last, 0, -1):
            if costs[index] < costs[index - 1]:
                costs[index], costs[index - 1] = costs[index - 1], costs[index]
                tests[index], tests[index - 1] = tests[index - 1], tests[index]
    frame.n_candidates, frame.candidate = (frame.n_candidates + 1) // 2, 0
    frame.effort *= _ROUND_STEP
