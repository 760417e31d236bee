"""Branch and bound: raise a node's lower bound to a goal, or find its optimum if that lies below the goal.

To rule a test out, its children's bounds must together rise by what the test lacks. The work for a rise grows
exponentially with it, so it matters greatly who is asked for how much. Each child gets a share in proportion to its
gap, discounted by the work that it has already taken, which is its grade. A child that overruns its allowance gives
up, keeping in the table what it has proven, and the shares are dealt again.
"""

from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE, TINY, least_of
from dtexp.solvers.scan import scan
from dtexp.solvers.search import NONE, SETTLED, Record, Search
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

_OVERSHOOT = 1 + 1e-14  # children aim this much higher, so that rounding cannot leave the parent short
_SMALL_SCANS = 24  # work worth this many scans is always allowed, and halves a child's share
_ALLOWANCE = 0.5  # beyond that, of the work that a child and its siblings have taken so far


@search_kernel(Search)
def prove(search: Search) -> None:
    while can_step(search):
        frame = top_frame(search)
        if not frame.is_scanned:
            scan(search)
            consider_single_tests(search)
            frame.is_scanned = True
        limit = min(frame.goal, top_node(search).upper * TIE)
        frame.gave_up |= search.work > frame.last_work
        if frame.test == NONE:
            _try_next_test(search, limit)
        elif frame.gave_up or not _ask_a_child(search, limit):
            close_test(search)


@inlined
def _try_next_test(search: Search, limit: float) -> None:
    frame, node = top_frame(search), top_node(search)
    test, lower = least_of(search.totals[search.depth], search.model.n_blocks)
    if lower < limit and not frame.gave_up:
        open_test(search, test)
        return
    raise_lower(search, lower)
    is_settled = node.lower < frame.goal and not frame.gave_up
    ascend(search, SETTLED if is_settled else node.grade + (search.work - frame.first_work))
    if frame.gave_up:
        _deal_again(search)


@inlined
def _ask_a_child(search: Search, limit: float) -> bool:
    """Ask the most promising child for its share, and the last for all. Return whether the test must stay open."""
    lower, branches = test_bounds(search)[0], open_branches(search)
    if lower >= limit:
        return False
    chosen, chosen_promise, all_promise, spent = NONE, 0.0, 0.0, 0.0
    for outcome, child in enumerate(branches):
        spent += child.grade if child.grade < SETTLED else 0.0
        if child.grade < SETTLED and not child.is_asked:
            promise = _promise(search, child)
            all_promise += promise
            if promise > chosen_promise:
                chosen, chosen_promise = outcome, promise
    if chosen == NONE:
        return _deal_again(search)
    child, parent = branches[chosen], top_frame(search)
    child.is_asked = True
    allowance = _SMALL_SCANS * search.scan_work + _ALLOWANCE * spent if search.depth else HUGE
    descend(search, chosen, child.lower + (limit * _OVERSHOOT - lower) * (chosen_promise / all_promise))
    frame = top_frame(search)
    frame.first_work, frame.gave_up = search.work, False
    frame.last_work = min(parent.last_work, search.work + allowance)
    return True


@inlined
def _promise(search: Search, child: Record) -> float:
    return max((child.upper - child.lower) / (child.grade + _SMALL_SCANS * search.scan_work), TINY)


@inlined
def _deal_again(search: Search) -> bool:
    """Let every branch be asked again, and return whether any is unsettled."""
    is_open = False
    for child in open_branches(search):
        child.is_asked = False
        is_open |= child.grade < SETTLED
    return is_open
