"""The paper's bound G (Eq. 26)."""

import math

from dtexp.solvers.huffman import TOP
from dtexp.solvers.jit import inlined
from dtexp.solvers.lanes import HUGE, Lanes, load, maximum, minimum, spread, store, x_log_x
from dtexp.solvers.search import Search


@inlined
def entropy_bound(search: Search, ranking: Lanes, mass: Lanes) -> Lanes:
    """Return G over m >= 2, with every test at the cheapest price; m = 1 is the leaf. Sorts `class_weights`.

    It is the Huffman bound with each code's length replaced by its entropy, which is never more: the m heaviest
    classes are kept, and the others go with the heaviest and count as errors.
    """
    if search.n_classes < 2:
        return mass * search.prices[0]
    _sort_classes(search, ranking)
    class_weights, penalty = search.class_weights, search.model.penalty
    digit_cost = search.prices[0] / math.log2(max(search.model.most_outcomes, 2))
    heaviest, discarded, least = load(class_weights, 0), spread(0.0), spread(HUGE)
    # Going from m = K down, this sums over the discarded, and in the end over all but the heaviest.
    lighter_terms = spread(0.0)
    for index in range(search.n_classes - 1, 0, -1):
        least = minimum(least, discarded * penalty + (lighter_terms - x_log_x(heaviest + discarded)) * digit_cost)
        weight = load(class_weights, index)
        discarded += weight
        lighter_terms += x_log_x(weight)
    return maximum(least + (x_log_x(mass) - lighter_terms) * digit_cost, 0.0)


@inlined
def _sort_classes(search: Search, ranking: Lanes) -> None:
    class_weights = search.class_weights
    if search.n_classes <= TOP:
        for index in range(TOP):
            store(class_weights, index, ranking[index])
        return
    for i, j in search.comparisons:
        if j < search.n_classes:
            first, second = load(class_weights, i), load(class_weights, j)
            store(class_weights, i, maximum(first, second))
            store(class_weights, j, minimum(first, second))
