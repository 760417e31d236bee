"""Grow good trees: greedily, or by racing several tests at a node against each other.

A pass has an effort. It leaves a node alone if the node's gap is below the reciprocal of that effort, so growth
goes where probability times gap is largest. At each other node it grows the subtrees of its candidate tests, and
keeps a subtree only where that beats stopping, which is optimal pruning. Greedy has one candidate. A race starts
with many at a low effort, and each round keeps the better half and raises the effort, until the last one gets all.
"""

from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE
from dtexp.solvers.model import place_of
from dtexp.solvers.plans import test_of
from dtexp.solvers.ratings import rate_tests
from dtexp.solvers.scan import least_of, scan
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
    """Enter the test of the node's plan, then by turns the best rated and the one with the lowest bound."""
    frame, node, totals = top_frame(search), top_node(search), search.totals[search.depth]
    holder, width, frame.effort = test_of(search, node.plan), 1, frame.goal
    consider_single_tests(search)
    while width < MOST_CANDIDATES and frame.effort * node.mass >= search.p[4] * search.p[5]:
        width, frame.effort = 2 * width, frame.effort / search.p[5]
    by_bound = search.stop_costs  # no longer needed
    for block in range(search.model.n_blocks):
        for lane in range(totals.shape[1]):
            is_hopeful = totals[block, lane] < node.upper * TIE
            by_bound[block, lane] = totals[block, lane] if is_hopeful else HUGE
            search.ratings[block, lane] = search.ratings[block, lane] if is_hopeful else HUGE
    for count in range(width + 1):
        frame.n_candidates = count
        use_bound = (count % 2 == 0) if search.p[6] == 1 else (count % 2 == 1) if search.p[6] == 0 else search.p[6] == 2
        test, value = least_of(by_bound if use_bound else search.ratings, search.model.n_blocks)
        if count == width or value >= HUGE:
            break
        if count == 1 and holder != NONE and by_bound[place_of(holder)] < HUGE:
            test = holder
        search.candidates[search.depth, count] = test
        by_bound[place_of(test)] = search.ratings[place_of(test)] = HUGE
    while width >= 2 * frame.n_candidates and width > 1:
        width, frame.effort = width // 2, frame.effort * search.p[5]


@inlined
def _grow_next_branch(search: Search) -> None:
    frame, branches = top_frame(search), open_branches(search)
    lower, upper = test_bounds(search)
    is_hopeful = lower < top_node(search).upper * TIE
    if is_hopeful:
        for outcome in range(frame.outcome, len(branches)):
            child = branches[outcome]
            if child.grade < frame.effort:
                if (child.upper - child.lower) * frame.effort >= search.cost_scale:
                    descend(search, outcome, frame.effort)
                    return
                search.n_cut += 1
    if search.depth:
        search.candidate_costs[search.depth, frame.candidate] = upper if is_hopeful else HUGE
        frame.candidate += 1
        search.totals[search.depth][place_of(frame.test)] = lower
        close_test(search)
        frame.tried_lower = HUGE
    else:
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
    frame.effort *= search.p[5]
