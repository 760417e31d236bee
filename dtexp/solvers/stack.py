"""The moves of a depth-first search, from which every solver is built.

At the node on top of the stack, a solver opens a test, descends into its branches one after another, closes it,
and so on until it ascends. Each move keeps `lower <= optimum <= upper` true for every node.
"""

import numpy as np
from numpy.typing import NDArray

from dtexp.solvers.jit import inlined, search_kernel, view
from dtexp.solvers.lanes import HUGE, WIDTH, least_of
from dtexp.solvers.model import NO_DEPTH_LIMIT, cost_of, place_of
from dtexp.solvers.plans import STOP, new_plan, plan_of_one_test
from dtexp.solvers.search import NONE, SETTLED, Record, Search
from dtexp.solvers.structs import REAL
from dtexp.solvers.table import hash_of, recall, remember

TIE = 1 - 1e-13  # a test must beat the best by more than rounding does
_WORK_PER_BRANCH = 40


@inlined
def top_frame(search: Search) -> Record:
    return search.frames[search.depth]


@inlined
def top_node(search: Search) -> Record:
    return search.branches[search.depth, top_frame(search).via]


@view
def open_branches(search: Search) -> NDArray[np.void]:
    return search.branches[search.depth + 1, : search.model.n_outcomes[top_frame(search).test]]


@inlined
def can_step(search: Search) -> bool:
    """Return whether the pass is unfinished, and the slice has work and room left."""
    has_room = search.n_entries < search.entry_limit and search.plans_used + search.plan_reserve < len(search.plans)
    return search.frames[0].test != NONE and search.work < search.work_limit and has_room


@inlined
def open_test(search: Search, test: int) -> None:
    """Start trying a test: fetch what the scan and the table know of its children."""
    model, depth, frame = search.model, search.depth, top_frame(search)
    frame.test, frame.outcome = test, 0
    block, lane = place_of(test)
    search.totals[depth, block, lane] = HUGE
    _set_used(search, test, True)
    must_stop = depth >= model.max_depth or not search.n_free_outcomes
    is_deepest = depth + 1 == len(search.frames)
    for outcome, child in enumerate(open_branches(search)):
        row = model.first_row[block] + outcome
        child.leaf_cost = search.leaf_costs[depth, row, lane]
        child.lower = child.leaf_cost if must_stop else search.lowers[depth, row, lane]
        child.upper, child.plan, child.grade, child.is_asked = child.leaf_cost, STOP, 0.0, False
        if is_deepest or child.upper - child.lower <= search.negligible:
            child.grade = SETTLED
        else:
            _set_key(search, child, row, lane)
            recall(search, child)
        search.work += _WORK_PER_BRANCH


@inlined
def _set_used(search: Search, test: int, is_used: bool) -> None:
    if search.depth and not search.model.repeatable:
        search.barred[place_of(test)] = HUGE if is_used else 0.0
        search.n_free_outcomes += search.model.n_outcomes[test] * (-1 if is_used else 1)


@inlined
def _set_key(search: Search, child: Record, row: int, lane: int) -> None:
    """Key a child by its results; or by its surviving states, and the results that are not certain in all of them.

    Either way the key fixes the weights, and which tests of any use are left.
    """
    model, parent_results = search.model, top_node(search).results_key
    result = hash_of(row * WIDTH + lane)
    if not model.keys_by_support:
        child.key = child.results_key = parent_results + result
        return
    likelihood, support, is_certain = model.likelihood[row], 0, True
    for state in search.states[search.depth, : top_frame(search).n_states]:
        probability = likelihood[state, lane]
        support += model.state_keys[state] * (probability > 0)
        is_certain &= (probability == 0) | (probability == 1)
    child.results_key = parent_results + (0 if is_certain else result)
    child.key = child.results_key + support + (hash_of(-2 - search.depth) if model.max_depth < NO_DEPTH_LIMIT else 0)


@inlined
def test_bounds(search: Search) -> tuple[float, float]:
    """Return the lower and upper bounds of the open test."""
    lower = upper = top_frame(search).mass * cost_of(search.model, top_frame(search).test)
    for child in open_branches(search):
        lower += child.lower
        upper += child.upper
    return lower, upper


@inlined
def _adopt_if_better(search: Search, upper: float) -> None:
    node = top_node(search)
    if upper < node.upper * TIE:
        node.upper, node.plan = upper, new_plan(search, top_frame(search).test, open_branches(search))


@inlined
def close_test(search: Search) -> None:
    """Stop trying the open test, and keep it if it is the best so far."""
    frame = top_frame(search)
    lower, upper = test_bounds(search)
    _adopt_if_better(search, upper)
    frame.tried_lower = min(frame.tried_lower, lower)
    _set_used(search, frame.test, False)
    frame.test = NONE


@inlined
def consider_single_tests(search: Search) -> None:
    """After a scan, take the best test followed by leaves if it beats the node's plan."""
    test, cost = least_of(search.stop_costs, search.model.n_blocks)
    node = top_node(search)
    if cost < node.upper * TIE:
        node.upper, node.plan = cost, plan_of_one_test(test)


@inlined
def push_posterior(search: Search, test: int, outcome: int) -> Record:
    """Put a child's surviving states and their weights on the stack, and return its frame."""
    depth, (block, lane) = search.depth, place_of(test)
    likelihood = search.model.likelihood[search.model.first_row[block] + outcome]
    states, weights, count, mass = search.states, search.weights, 0, 0.0
    for index in range(search.frames[depth].n_states):
        state = states[depth, index]
        weight = weights[depth, index] * likelihood[state, lane]
        states[depth + 1, count], weights[depth + 1, count] = state, weight
        count += weight > 0
        mass += weight
    search.depth = depth + 1
    frame = search.frames[depth + 1]
    frame.via, frame.n_states, frame.mass, frame.outcome = outcome, count, mass, 0
    return frame


@inlined
def descend(search: Search, outcome: int, goal: float) -> None:
    parent = top_frame(search)
    parent.outcome = outcome + 1
    frame = push_posterior(search, parent.test, outcome)
    frame.goal, frame.is_scanned, frame.test, frame.tried_lower = goal, False, NONE, HUGE


@inlined
def raise_lower(search: Search, untried_lower: float) -> None:
    """Raise the node's lower bound to the least over its plan and all its tests."""
    node = top_node(search)
    node.lower = max(node.lower, min(node.upper, top_frame(search).tried_lower, untried_lower))


@inlined
def ascend(search: Search, grade: float) -> None:
    node = top_node(search)
    node.grade = SETTLED if node.lower >= node.upper * TIE else grade
    remember(search, node)
    search.depth -= 1


@search_kernel(Search)
def prepare_root(search: Search) -> None:
    """Set up the node above the root, ready to be scanned."""
    frame, node, count = search.frames[0], search.branches[0, 0], 0
    for state in search.model.by_class:
        search.states[0, count], search.weights[0, count] = state, search.model.prior[state]
        count += search.model.prior[state] > 0
    frame.via, frame.n_states, frame.mass, frame.is_scanned, frame.test = 0, count, 1.0, True, NONE
    frame.last_work, frame.gave_up = HUGE, False
    node.results_key, node.lower, node.upper, node.plan = 0, 0.0, HUGE, STOP


@search_kernel(Search, REAL)
def start_pass(search: Search, goal: float) -> None:
    """Drop any unfinished pass, and start from the root with a new goal."""
    while search.depth:
        if top_frame(search).test != NONE:
            close_test(search)
        search.depth -= 1
    frame = top_frame(search)
    frame.goal, frame.effort, frame.tried_lower, search.n_cut = goal, goal, HUGE, 0
    open_test(search, search.model.opening)


@search_kernel(Search)
def take_stock(search: Search) -> None:
    """Update `best_cost` and `best_lower`, counting the best tree that the unfinished tests would give."""
    top = search.depth
    for depth in range(top, -1, -1):
        search.depth = depth
        if top_frame(search).test != NONE:
            _adopt_if_better(search, test_bounds(search)[1])
    search.depth = top
    search.best_cost, search.best_lower = search.branches[0, 0].upper, search.branches[1, 0].lower
    search.is_finished = search.frames[0].test == NONE
    search.is_settled = search.branches[1, 0].grade >= SETTLED
