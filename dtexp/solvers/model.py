"""A problem laid out for the kernels."""

import math

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.problem import Problem
from dtexp.solvers.jit import inlined, search_kernel
from dtexp.solvers.lanes import WIDTH, empty_rows
from dtexp.solvers.relaxation import class_loss
from dtexp.solvers.structs import Struct, array

NO_DEPTH_LIMIT = 1 << 40


class Model(Struct):
    """Tests sit in blocks of WIDTH, one to a lane, and a block has one row for each outcome.

    `likelihood[first_row[t // WIDTH] + x, u, t % WIDTH]` is P(outcome x of test t | state u). Tests are
    numbered by their place here. A last block holds the `opening`: a free test with one outcome, whose child is
    the root, so that the root is bounded and searched like any other node.

    Costs inside the search leave out `unavoidable_cost`, which every tree pays.

    Args:
        simplify: drop useless tests, regroup the others, merge inseparable states and let nodes with the same
            posterior share a table entry. The optimum stays, but the paper's procedures and greedy would differ.
        only_tests: leave out all other tests. Trees stay valid, but lower bounds then say nothing of the problem.
    """

    likelihood: Floats = array(float, 3)
    first_row: Ints = array(np.int64)
    n_outcomes: Ints = array(np.int64)
    cost: Floats = array(float, 2)
    by_cost: Ints = array(np.int64)
    n_tests: int
    n_blocks: int
    opening: int
    most_outcomes: int
    bits_per_test: int
    has_one_price: int
    highest_price: float  # more than any test and any error together
    repeatable: int
    max_depth: int
    keys_by_support: int

    prior: Floats = array(float)
    state_keys: Ints = array(np.int64)
    by_class: Ints = array(np.int64)
    best_action: Ints = array(np.int64)
    scale: Floats = array(float)
    regret: Floats = array(float, 2)
    rho: float
    unit: float  # the loss of naming the wrong class
    penalty: float  # and its cost
    is_plain: int  # each state is a class of its own, at full scale

    # Set only if the capacity bound, or the pair bound, is in use.
    cost_per_bit: float
    pairs: Ints = array(np.int64, 2)
    pair_costs: Floats = array(float)

    def __init__(self, problem: Problem, max_depth: int | None, simplify: bool, only_tests: Ints | None = None) -> None:
        super().__init__()
        self.problem = problem
        self.repeatable = problem.repeatable
        is_limited = max_depth is not None and (problem.repeatable or max_depth < problem.n_tests)
        self.max_depth = min(max_depth or 0, NO_DEPTH_LIMIT) if is_limited else NO_DEPTH_LIMIT
        self.keys_by_support = simplify and not problem.columns.all()
        self.has_all_tests = only_tests is None
        if only_tests is None:
            only_tests = _distinct_tests(problem) if self.keys_by_support else np.arange(problem.n_tests)
        self._lay_out_tests(problem, only_tests, simplify)
        self._lay_out_loss(problem, simplify)
        if self.keys_by_support:
            self.state_keys = np.random.PCG64(0).random_raw(problem.n_states).view(np.int64)

    def _lay_out_tests(self, problem: Problem, tests: Ints, simplify: bool) -> None:
        counts = problem.offsets[1:] - problem.offsets[:-1]
        if simplify:
            tests = tests[counts[tests].argsort(kind="stable")]  # like with like leaves fewer lanes idle
        self.original_test = tests
        self.n_tests, self.n_blocks = len(tests), math.ceil(len(tests) / WIDTH)
        self.opening = self.n_blocks * WIDTH
        n_outcomes, cost = np.zeros(self.opening + WIDTH, np.int64), np.zeros(self.opening + WIDTH)
        n_outcomes[: len(tests)], n_outcomes[self.opening] = counts[tests], 1
        cost[: len(tests)] = problem.test_costs[tests]
        self.n_outcomes, self.cost = n_outcomes, cost.reshape(-1, WIDTH)
        self.by_cost = cost[: len(tests)].argsort(kind="stable")
        heights = n_outcomes.reshape(-1, WIDTH).max(axis=1)
        self.most_outcomes = int(heights.max())
        self.bits_per_test = max(self.most_outcomes - 1, 1).bit_length()
        self.cheapest: float
        self.cheapest, dearest = cost[self.by_cost[[0, -1]]].tolist() if len(tests) else (0.0, 0.0)
        self.has_one_price = self.cheapest == dearest
        self.n_columns = int(n_outcomes.sum()) - 1
        self.first_row = np.zeros(len(heights) + 1, np.int64)
        heights.cumsum(out=self.first_row[1:])
        self.likelihood = empty_rows(int(self.first_row[-1]), problem.n_states)
        _fill_likelihood(self, problem.columns, problem.offsets[tests])

    def _lay_out_loss(self, problem: Problem, simplify: bool) -> None:
        loss = class_loss(problem, merge_twins=simplify)
        self.prior = problem.prior.copy()
        self.best_action, self.scale = loss.best_action, loss.scale
        self.by_class = loss.best_action.argsort(kind="stable")
        if loss.regret is not None:
            self.regret = np.ascontiguousarray(loss.regret)
        self.rho, self.unit, self.penalty = problem.rho, loss.unit, problem.rho * loss.unit
        worst = loss.unit if loss.regret is None else loss.regret.max()
        self.highest_price = float(self.cost.max() + problem.rho * max(worst, loss.unit))
        self.is_plain = len(set(loss.best_action.tolist())) == problem.n_states and loss.scale.min().item() == 1
        self.unavoidable_loss = float(problem.prior @ loss.unavoidable)
        self.unavoidable_cost = problem.rho * self.unavoidable_loss


def _distinct_tests(problem: Problem) -> Ints:
    """Return the tests without the copies of a noiseless test, keeping the cheapest. A noisy copy is of use."""
    is_certain = ((problem.columns == 0) | (problem.columns == 1)).all(axis=1)
    is_kept = ~np.logical_and.reduceat(is_certain, problem.offsets[:-1])
    noiseless = np.flatnonzero(~is_kept)
    cheapest: dict[frozenset[bytes], int] = {}
    for test in noiseless[problem.test_costs[noiseless].argsort(kind="stable")].tolist():
        outcomes = problem.columns[problem.offsets[test] : problem.offsets[test + 1]] > 0
        cheapest.setdefault(frozenset(map(np.ndarray.tobytes, outcomes)), test)
    is_kept[list(cheapest.values())] = True
    return np.flatnonzero(is_kept)


@search_kernel(Model, array(float, 2, readonly=True), array(np.int64))
def _fill_likelihood(model: Model, columns: Floats, first_column: Ints) -> None:
    likelihood = model.likelihood
    for test in range(len(model.n_outcomes)):
        block, lane = place_of(test)
        for outcome in range(model.first_row[block + 1] - model.first_row[block]):
            row = likelihood[model.first_row[block] + outcome]
            is_given = test < model.n_tests and outcome < model.n_outcomes[test]
            filler = 1.0 if test >= model.opening else 0.0
            for state in range(len(row)):
                row[state, lane] = columns[first_column[test] + outcome, state] if is_given else filler


@inlined
def place_of(test: int) -> tuple[int, int]:
    """Return a test's block and lane."""
    return test // WIDTH, test % WIDTH


@inlined
def cost_of(model: Model, test: int) -> float:
    return model.cost[place_of(test)]
