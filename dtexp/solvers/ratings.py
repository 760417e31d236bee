"""Rate every test at a node by a greedy criterion per unit of cost."""

from dtexp.solvers.criteria import CRITERION_CODES, GAIN_RATIO, gain_score, impurity_from, impurity_term
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import HUGE, WIDTH, Lanes, if_less, load, maximum, spread, store
from dtexp.solvers.scan import weigh_classes
from dtexp.solvers.search import Search

EXPECTED_COST = len(CRITERION_CODES)
RATING_CODES = {**CRITERION_CODES, "expected_cost": EXPECTED_COST}

_LEAST_COST = 1e-12  # of the dearest test and error: free tests come first, in the order of their scores


@search_kernel(Search)
def rate_tests(search: Search) -> None:
    """After a scan, fill in `ratings`: lower is better, and HUGE is a test that is used or tells nothing."""
    model, criterion = search.model, search.criterion
    if criterion == EXPECTED_COST:
        for block in range(model.n_blocks):
            store(search.ratings, block, load(search.stop_costs, block))
        return
    mass, before = _impurity(search, model.first_row[model.n_blocks])  # the opening test leaves the node as it is
    for block in range(model.n_blocks):
        gain, mass_terms = before, spread(0.0)
        for row in range(model.first_row[block], model.first_row[block + 1]):
            child_mass, after = _impurity(search, row)
            gain -= after
            if criterion == GAIN_RATIO:
                mass_terms += impurity_term(criterion, child_mass)
        score = gain_score(criterion, gain, mass, impurity_from(criterion, mass, mass_terms))
        rating = 0.0 - score / maximum(load(model.cost, block), _LEAST_COST * model.highest_price)
        store(search.ratings, block, if_less(load(search.stop_costs, block), HUGE, rating, HUGE))
        if search.depth == 1:
            store(search.root_ratings, block, rating)
    search.work += model.first_row[model.n_blocks] * WIDTH * search.frames[search.depth].n_states


@inlined
def _impurity(search: Search, row: int) -> tuple[Lanes, Lanes]:
    """Return the mass and the impurity of a row's children."""
    mass, terms = weigh_classes(search, row)[1], spread(0.0)
    for index in range(search.n_classes):
        terms += impurity_term(search.criterion, load(search.class_weights, index))
    return mass, impurity_from(search.criterion, mass, terms)
