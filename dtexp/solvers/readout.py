"""Turn the best plan of a search into a `Tree`."""

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.evaluation import Evaluation
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE
from dtexp.solvers.model import cost_of
from dtexp.solvers.plans import branch_of, test_of
from dtexp.solvers.search import NONE, Search
from dtexp.solvers.stack import push_posterior, top_frame
from dtexp.solvers.structs import REAL, array
from dtexp.tree import LEAF, Tree

_FIRST_NODES = 1 << 10
_LEAST_FOLD = 1e-9  # of the tree's cost
_TEST, _ACTION, _FIRST_CHILD, _PLAN = range(4)


def read_tree(search: Search, most_nodes: int) -> tuple[Tree, Evaluation]:
    """Return the best tree and its cost, which ends the search. Past `most_nodes`, the least branches become leaves."""
    model, problem = search.model, search.model.problem
    size, fold_below = min(_FIRST_NODES, most_nodes), 0.0
    while True:
        nodes, reach = np.empty((4, size + 1), np.int64), np.empty(size + 1)
        count, test_cost, loss = _expand(search, fold_below, nodes, reach)
        if count <= size:
            break
        if size == most_nodes:
            fold_below = max(4 * fold_below, _LEAST_FOLD * search.best_cost)
        size = min(16 * size, most_nodes)
    test, action, first_child = nodes[:_PLAN, :count].copy()
    np.copyto(test, np.append(model.original_test, LEAF)[test])
    loss += model.unavoidable_loss
    tree = Tree(test, action, first_child, reach[:count].copy(), problem.tests, problem.outcomes, problem.actions)
    return tree, Evaluation(test_cost, loss, test_cost + problem.rho * loss)


@search_kernel(Search, REAL, array(np.int64, 2), array(float))
def _expand(search: Search, fold_below: float, nodes: Ints, reach: Floats) -> tuple[int, float, float]:
    """Return the number of nodes, which is too many for the arrays if it gave up, the test cost and the regret."""
    model, search.depth = search.model, 0
    frame, count, test_cost, regret = top_frame(search), 1, 0.0, 0.0
    frame.test, frame.outcome, frame.candidate = model.opening, 0, 0  # `candidate` holds the node's first child
    nodes[_PLAN, 0], nodes[_ACTION, 0] = branch_of(search, search.branches[0, 0].plan, 0), 0
    while search.depth or not frame.outcome:
        parent = top_frame(search)
        if parent.test == NONE or parent.outcome == model.n_outcomes[parent.test]:
            search.depth -= 1
            continue
        node = parent.candidate + parent.outcome
        parent.outcome += 1
        child = push_posterior(search, parent.test, parent.outcome - 1)
        reach[node], (action, leaf_regret) = child.mass, _best_leaf(search)
        if child.n_states:
            nodes[_ACTION, node] = action
        may_test = leaf_regret * model.rho > fold_below and search.depth + 1 < len(search.frames)
        child.test = nodes[_TEST, node] = test_of(search, nodes[_PLAN, node]) if may_test else NONE
        child.candidate = nodes[_FIRST_CHILD, node] = NONE if child.test == NONE else count
        if child.test == NONE:
            regret += leaf_regret
            continue
        test_cost += reach[node] * cost_of(model, child.test)
        count += model.n_outcomes[child.test]
        if count >= len(reach):
            break
        for outcome in range(model.n_outcomes[child.test]):
            nodes[_PLAN, child.candidate + outcome] = branch_of(search, nodes[_PLAN, node], outcome)
            nodes[_ACTION, child.candidate + outcome] = action
    return count, test_cost, regret


@inlined
def _best_leaf(search: Search) -> tuple[int, float]:
    """Return the top node's best action, and its regret."""
    model, n_states = search.model, top_frame(search).n_states
    states, weights = search.states[search.depth, :n_states], search.weights[search.depth, :n_states]
    class_weight = heaviest = others = 0.0
    best = 0
    for index, state in enumerate(states):
        class_weight += weights[index] * model.scale[state]
        if index + 1 == n_states or model.best_action[states[index + 1]] != model.best_action[state]:
            if class_weight > heaviest or heaviest == 0:
                best = model.best_action[state]
            others, heaviest, class_weight = others + min(heaviest, class_weight), max(heaviest, class_weight), 0.0
    least = HUGE if len(model.regret) else others * model.unit
    for action, regrets in enumerate(model.regret):
        regret = 0.0
        for index, state in enumerate(states):
            regret += weights[index] * regrets[state]
        if regret < least:
            best, least = action, regret
    return best, least
