"""Weigh every test at a node: update the posterior and bound the child of each outcome, WIDTH tests at a time."""

from dtexp.solvers.capacity import capacity_bound
from dtexp.solvers.entropy import entropy_bound
from dtexp.solvers.huffman import TOP, all_but_heaviest, kraft_bound, rank, set_discard_prices, shape_bound
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import (
    HUGE,
    WIDTH,
    Lanes,
    if_less,
    load,
    maximum,
    minimum,
    spread,
    store,
)
from dtexp.solvers.model import NO_DEPTH_LIMIT, cost_of, place_of
from dtexp.solvers.pairs import find_live_pairs, take_out_pairs
from dtexp.solvers.search import WORK_PER_NODE, Search


@search_kernel(Search)
def scan(search: Search) -> None:
    """Fill in `leaf_costs`, `lowers`, `totals` and `stop_costs` for the node on top of the stack."""
    model, depth = search.model, search.depth
    _find_classes(search)
    if not search.are_prices_fixed:
        _set_prices(search)
    if len(model.pairs):
        find_live_pairs(search)
    first_block, last_block = (0, model.n_blocks) if depth else (model.n_blocks, model.n_blocks + 1)
    for block in range(first_block, last_block):
        _scan_block(search, block)
    n_bounds = (model.first_row[last_block] - model.first_row[first_block]) * WIDTH
    search.work += WORK_PER_NODE + n_bounds * max(search.frames[depth].n_states, TOP)
    search.n_bounds += search.n_free_outcomes if depth else 1
    search.n_nodes += depth > 0


@inlined
def _scan_block(search: Search, block: int) -> None:
    model, depth = search.model, search.depth
    leaf_costs, lowers = search.leaf_costs[depth], search.lowers[depth]
    mass_sum, leaf_sum, lower_sum, split = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
    for row in range(model.first_row[block], model.first_row[block + 1]):
        mass, class_mass = weigh_classes(search, row)
        ranking = rank(search.class_weights, search.n_classes)
        leaf_cost = _dense_leaf_cost(search, row) if len(model.regret) else all_but_heaviest(ranking) * model.penalty
        # The weight that scaling took away still pays for one test.
        testing = _testing_bound(search, ranking, class_mass) + (mass - class_mass) * search.prices[0]
        lower = minimum(leaf_cost, testing)
        store(leaf_costs, row, leaf_cost)
        store(lowers, row, lower)
        split += minimum(mass_sum, mass)
        mass_sum += mass
        leaf_sum += leaf_cost
        lower_sum += lower
    price = load(model.cost, block) * mass_sum + load(search.barred, block)
    if not search.follows_paper:
        price = if_less(0.0, split, price, HUGE)  # a test with one possible outcome tells nothing
    store(search.totals[depth], block, price + lower_sum)
    store(search.stop_costs, block, price + leaf_sum)


@inlined
def _testing_bound(search: Search, ranking: Lanes, mass: Lanes) -> Lanes:
    """Return a lower bound on the trees that run a test, for `class_weights`, which it may overwrite."""
    if search.bounds_by_entropy:
        return entropy_bound(search, ranking, mass)
    bound = _coding_bound(search, ranking, mass)
    if search.n_live_pairs:
        pair_cost = take_out_pairs(search)
        rest = rank(search.class_weights, search.n_classes)
        errors = all_but_heaviest(rest)
        rest_cost = minimum(errors * search.model.penalty, _coding_bound(search, rest, rest[0] + errors))
        bound = maximum(bound, pair_cost + rest_cost)
    return bound


@inlined
def _coding_bound(search: Search, ranking: Lanes, mass: Lanes) -> Lanes:
    model, weights, n_classes, prices = search.model, search.class_weights, search.n_classes, search.prices
    bound = shape_bound(ranking, prices, model.most_outcomes)
    if n_classes > TOP:
        bound = maximum(bound, kraft_bound(weights, n_classes, mass, search.bit_cost, model.penalty + prices[0]))
    if model.cost_per_bit > 0:
        bound = maximum(bound, capacity_bound(weights, n_classes, mass, model.cost_per_bit, model.penalty))
        search.work += WIDTH * n_classes
    return bound


@inlined
def weigh_classes(search: Search, row: int) -> tuple[Lanes, Lanes]:
    """Put the scaled weights of a row's children in `class_weights`; return their mass, and their mass as scaled."""
    likelihood, class_weights = search.model.likelihood[row], search.class_weights
    states, weights = search.states[search.depth], search.weights[search.depth]
    mass = spread(0.0)
    if search.model.is_plain:
        for index in range(search.n_classes):
            weight = load(likelihood, states[index]) * weights[index]
            store(class_weights, index, weight)
            mass += weight
        return mass, mass
    class_mass, start, scale = spread(0.0), 0, search.model.scale
    for class_index, end in enumerate(search.class_ends[: search.n_classes]):
        class_weight = spread(0.0)
        for index in range(start, end):
            weight = load(likelihood, states[index]) * weights[index]
            mass += weight
            class_weight += weight * scale[states[index]]
        store(class_weights, class_index, class_weight)
        class_mass += class_weight
        start = end
    return mass, class_mass


@inlined
def _dense_leaf_cost(search: Search, row: int) -> Lanes:
    likelihood, states, weights = (
        search.model.likelihood[row],
        search.states[search.depth],
        search.weights[search.depth],
    )
    least = spread(HUGE)
    for regret in search.model.regret:
        total = spread(0.0)
        for index in range(search.frames[search.depth].n_states):
            total += load(likelihood, states[index]) * (weights[index] * regret[states[index]])
        least = minimum(least, total)
    search.work += len(search.model.regret) * search.frames[search.depth].n_states
    return least * search.model.rho


@inlined
def _find_classes(search: Search) -> None:
    states, n_states = search.states[search.depth], search.frames[search.depth].n_states
    best_action, class_ends, n_classes = search.model.best_action, search.class_ends, 0
    for end in range(1, n_states + 1):
        class_ends[n_classes] = end
        n_classes += end == n_states or best_action[states[end]] != best_action[states[end - 1]]
    search.n_classes = n_classes
    for index in range(n_classes, n_classes + -n_classes % TOP):
        store(search.class_weights, index, spread(0.0))


@inlined
def _set_prices(search: Search) -> None:
    """Price each level below a child at the cheapest tests left; a level past `max_depth` at a whole error."""
    model, prices, level = search.model, search.prices, 0
    levels_left = TOP if search.follows_paper else min(TOP, model.max_depth - search.depth)
    for test in model.by_cost:
        # The paper's procedures keep one price, so that their bound is G as printed.
        while level < levels_left and (search.follows_paper or not search.barred[place_of(test)]):
            prices[level] = cost_of(model, test)
            level += 1
            if not (model.repeatable or search.follows_paper):
                break
        if level >= levels_left:
            break
    for unreachable in range(level, TOP):
        prices[unreachable] = model.highest_price
    set_discard_prices(prices, model.penalty)
    search.bit_cost = prices[0] / model.bits_per_test
    search.are_prices_fixed = search.follows_paper or (model.has_one_price and model.max_depth == NO_DEPTH_LIMIT)
