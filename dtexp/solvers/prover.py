"""Branch and bound: raise the root's lower bound to a goal, or find the optimum if that lies below it."""

from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.scan import least_of, scan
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


@search_kernel(Search)
def prove(search: Search) -> None:
    while can_step(search):
        frame = top_frame(search)
        if not frame.is_scanned:
            scan(search)
            consider_single_tests(search)
            frame.is_scanned = True
        limit = min(frame.goal, top_node(search).upper * TIE)
        if frame.test == NONE:
            _try_next_test(search, limit)
        else:
            _try_next_branch(search, limit)


@inlined
def _try_next_test(search: Search, limit: float) -> None:
    test, lower = least_of(search.totals[search.depth], search.model.n_blocks)
    if lower < limit:
        open_test(search, test)
    else:
        raise_lower(search, lower)
        ascend(search, SETTLED if top_node(search).lower < top_frame(search).goal else 0.0)


@inlined
def _try_next_branch(search: Search, limit: float) -> None:
    """Ask one child for its share of what the open test lacks of the limit.

    The effort to raise a bound grows exponentially with the rise, so it is cheapest to have every child close the
    same fraction of its gap. The last open child is asked for all that is still missing; if it turns out to be
    settled below that, the others are asked again.
    """
    frame, lower = top_frame(search), test_bounds(search)[0]
    chosen, chosen_gap, open_gaps = NONE, 0.0, 0.0
    if lower < limit:
        for outcome, child in enumerate(open_branches(search)):
            if child.grade < SETTLED and not child.is_asked:
                gap = _likely_gap(search, child)
                open_gaps += gap
                if chosen == NONE or (gap - chosen_gap) * search.p[1] > 0:
                    chosen, chosen_gap = outcome, gap
    if chosen != NONE:
        child = open_branches(search)[chosen]
        child.is_asked = True
        descend(
            search,
            chosen,
            child.lower
            + (limit * _OVERSHOOT - lower)
            * min(1.0, search.p[3] * chosen_gap / open_gaps if open_gaps > chosen_gap else 1.0),
        )
    elif lower >= limit or not _ask_again(search):
        close_test(search)


@inlined
def _likely_gap(search: Search, child: Record) -> float:
    return max(min(child.upper - child.lower, child.lower * search.p[0] + child.mass * search.p[2]), 1e-300)


@inlined
def _ask_again(search: Search) -> bool:
    """Start another round of the branches, and return whether any is still open."""
    is_open = False
    for child in open_branches(search):
        child.is_asked = False
        is_open |= child.grade < SETTLED
    return is_open
