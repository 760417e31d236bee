"""Subtrees found by the search, stored once and shared.

A plan is a number. STOP is a leaf; below STOP, it is one test followed by leaves; otherwise it is the position
in `search.plans` of a test, which the plans of that test's outcomes precede. Plans refer only to older plans.
"""

import numpy as np
from numpy.typing import NDArray

from dtexp.solvers.jit import inlined, search_kernel, view
from dtexp.solvers.lanes import HUGE
from dtexp.solvers.search import NONE, Record, Search
from dtexp.solvers.structs import array

STOP = -1
_GROWTH = 4


@inlined
def plan_of_one_test(test: int) -> int:
    return STOP - 1 - test


@inlined
def test_of(search: Search, plan: int) -> int:
    return search.plans[plan] if plan >= 0 else STOP - 1 - plan if plan < STOP else NONE


@inlined
def branch_of(search: Search, plan: int, outcome: int) -> int:
    return search.plans[plan - 1 - outcome] if plan >= 0 else STOP


@inlined
def new_plan(search: Search, test: int, branches: NDArray[np.void]) -> int:
    plan = search.plans_used + len(branches)
    for outcome, branch in enumerate(branches):
        search.plans[plan - 1 - outcome] = branch.plan
    search.plans[plan] = test
    search.plans_used = plan + 1
    return plan


def make_room_for_plans(search: Search) -> bool:
    """Enlarge the store or, once at its share of the memory, keep only the plans in use. Return whether that helped."""
    size = min(_GROWTH * len(search.plans), search.most_plans)
    if size > len(search.plans):
        larger = np.empty(size, np.int32)
        larger[: search.plans_used] = search.plans[: search.plans_used]
        search.plans = larger
        return True
    _collect(search, np.zeros(search.plans_used, np.int32))
    return search.plans_used < (len(search.plans) - search.plan_reserve) // 2


@view
def _held_branches(search: Search, depth: int) -> NDArray[np.void]:
    test = search.frames[depth - 1].test if depth else search.model.opening
    return search.branches[depth, : 0 if test == NONE else search.model.n_outcomes[test]]


@search_kernel(Search, array(np.int32))
def _collect(search: Search, moved_to: NDArray[np.int32]) -> None:
    """Drop the plans that no open node holds. `moved_to` is scratch space full of zeros, a position no plan has."""
    for depth in range(search.depth + 2):
        for node in _held_branches(search, depth):
            _mark(moved_to, node.plan)
    for plan in range(search.plans_used - 1, 0, -1):
        if moved_to[plan]:
            for outcome in range(search.model.n_outcomes[search.plans[plan]]):
                _mark(moved_to, branch_of(search, plan, outcome))
    _compact(search, moved_to)
    for depth in range(search.depth + 2):
        for node in _held_branches(search, depth):
            _follow(moved_to, node)
    for entry in search.table:
        if entry.key:
            _follow(moved_to, entry)


@inlined
def _mark(moved_to: NDArray[np.int32], plan: int) -> None:
    if plan >= 0:
        moved_to[plan] = 1


@inlined
def _compact(search: Search, moved_to: NDArray[np.int32]) -> None:
    plans, used = search.plans, 0
    for plan in range(search.plans_used):
        if moved_to[plan]:
            for branch in plans[plan - search.model.n_outcomes[plans[plan]] : plan]:
                plans[used] = moved_to[branch] if branch >= 0 else branch
                used += 1
            plans[used], moved_to[plan] = plans[plan], used
            used += 1
    search.plans_used = used


@inlined
def _follow(moved_to: NDArray[np.int32], node: Record) -> None:
    if node.plan >= 0 and moved_to[node.plan]:
        node.plan = moved_to[node.plan]
    elif node.plan >= 0:
        node.plan, node.upper, node.grade = STOP, HUGE, 0.0
