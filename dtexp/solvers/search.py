"""The state of a search, all of it in arrays, so that a kernel can stop after any step and go on later.

Weights are joint probabilities: a node's weights are P(state and the results so far). Its costs are therefore
already scaled by the chance of reaching it, and the cost of a test is its price plus the sum over its outcomes.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtexp.checks import Floats, Ints
from dtexp.solvers.huffman import TOP, sorting_network
from dtexp.solvers.lanes import HUGE, WIDTH, empty_rows
from dtexp.solvers.model import Model
from dtexp.solvers.structs import Struct, array

NONE = -1
SETTLED = math.inf  # the grade of a node that further search cannot change
MOST_CANDIDATES = 64
MOST_PAIRS = 256

# What is known of a node: `lower` is proven, `upper` is the cost of `plan`, and `grade` is the effort spent on it.
_KNOWLEDGE = [("key", "i8"), ("lower", "f8"), ("upper", "f8"), ("plan", "i4")]
ENTRY = np.dtype([*_KNOWLEDGE, ("grade", "f4")], align=True)
BRANCH = np.dtype(
    [*_KNOWLEDGE, ("is_asked", "?"), ("grade", "f8"), ("results_key", "i8"), ("leaf_cost", "f8")], align=True
)
FRAME = np.dtype(
    [
        ("via", "i8"),  # the outcome that led here
        ("n_states", "i8"),
        ("mass", "f8"),
        ("goal", "f8"),  # what the parent asks: a lower bound, an effort or an epsilon, as the engine has it
        ("test", "i8"),  # the test being tried, or NONE
        ("outcome", "i8"),  # the next branch of that test
        ("tried_lower", "f8"),  # the least lower bound among the tests tried
        ("candidate", "i8"),  # the place in a list of tests to try
        ("n_candidates", "i8"),
        ("effort", "f8"),  # of the current round of a race
        ("first_work", "f8"),  # the prover's allowance, as readings of `Search.work`
        ("last_work", "f8"),
        ("gave_up", "?"),
        ("is_scanned", "?"),
    ],
    align=True,
)
Record = Any

WORK_PER_NODE = 200  # what opening and closing a node takes, in the time of one state of one bound

_DEEPEST_REPETITION = 4096
_FIRST_ENTRIES = 1 << 11
_FIRST_PLANS = 1 << 12
_MOST_STACK_SHARE = 0.5  # of the memory
# Shares of what the stack leaves. The rest is for the old copies while these two are enlarged or compacted.
_TABLE_SHARE, _PLAN_SHARE = 0.55, 0.08


class Search(Struct):
    """A stack of open nodes over a table of what is known, with the scratch space of the bounds.

    Depth 0 is a node above the root that runs the model's opening test. The children of the test being tried at
    depth d are `branches[d + 1]`. So `branches[1, 0]` is the root, and `branches[0, 0]` has the best tree so far.
    """

    model: Model
    depth: int
    negligible: float  # a node whose gap is smaller is settled
    n_free_outcomes: int  # of the tests that may still be run
    bounds_by_entropy: int  # use the paper's G, not the Huffman bound
    comparisons: Ints = array(np.int64, 2)  # the sorting network that G needs

    # For Figs. 4 and 5.
    follows_paper: int  # take no short cut that would change their answer
    is_listed_order: int
    tries_every_test: int
    leaf_ratio: float  # their rho

    # For growing trees.
    criterion: int
    growth: int
    cost_scale: float  # a pass leaves a node alone if its gap is below this, over the effort
    n_cut: int  # nodes that this pass left alone for lack of effort

    # As of the last `take_stock`.
    best_cost: float
    best_lower: float
    is_finished: int  # the pass
    is_settled: int  # the root

    work: int  # bounds times states, the measure by which searches are sliced
    work_limit: int
    scan_work: int  # of a node at which all states survive
    n_nodes: int
    n_bounds: int

    # By depth.
    frames: NDArray[np.void] = array(FRAME)
    branches: NDArray[np.void] = array(BRANCH, 2)
    states: Ints = array(np.int64, 2)  # those with positive weight, a class after a class
    weights: Floats = array(float, 2)
    leaf_costs: Floats = array(float, 3)  # this and the next: for the child of each row and lane
    lowers: Floats = array(float, 3)
    totals: Floats = array(float, 3)  # a lower bound for each test not yet tried
    candidates: Ints = array(np.int64, 2)
    candidate_costs: Floats = array(float, 2)

    # For the node being scanned.
    barred: Floats = array(float, 2)  # HUGE for a test that may not be run
    stop_costs: Floats = array(float, 2)  # of each test followed by leaves
    ratings: Floats = array(float, 2)
    root_ratings: Floats = array(float, 2)
    class_weights: Floats = array(float, 2)
    class_ends: Ints = array(np.int64)
    class_of_action: Ints = array(np.int64)
    n_classes: int
    live_pairs: Ints = array(np.int64, 2)
    n_live_pairs: int
    prices: Floats = array(float)
    are_prices_fixed: int
    bit_cost: float

    table: NDArray[np.void] = array(ENTRY)
    n_entries: int
    entry_limit: int
    plans: NDArray[np.int32] = array(np.int32)
    plans_used: int
    plan_reserve: int  # kept free, so that the open nodes can always be given plans

    def __init__(self, model: Model, memory_bytes: float, bounds_by_entropy: bool = False) -> None:
        super().__init__()
        self.model, self.n_free_outcomes = model, model.n_columns
        self.scan_work = WORK_PER_NODE + model.likelihood.size
        self.bounds_by_entropy = bounds_by_entropy
        if bounds_by_entropy and len(model.prior) > TOP:
            self.comparisons = np.fromiter(sorting_network(len(model.prior)), np.dtype((np.int64, 2)))
        memory_bytes -= self._allocate_stack(memory_bytes * _MOST_STACK_SHARE)
        self.most_entries = int(memory_bytes * _TABLE_SHARE / ENTRY.itemsize)
        self.most_plans = min(int(memory_bytes * _PLAN_SHARE / 4), 1 << 30)
        self._allocate_scratch()
        self.table = np.zeros(_FIRST_ENTRIES, ENTRY)
        self.entry_limit = _FIRST_ENTRIES // 2
        self.plan_reserve = 2 * len(self.branches) * (model.most_outcomes + 1)
        self.plans = np.empty(_FIRST_PLANS + self.plan_reserve, np.int32)

    def _allocate_stack(self, memory_bytes: float) -> int:
        """Return the bytes set aside. Untouched pages cost nothing, so a depth that is never reached is free."""
        model = self.model
        n_rows, n_states, _ = model.likelihood.shape
        words = (2 * n_rows + model.n_blocks + 1) * WIDTH + 2 * (n_states + MOST_CANDIDATES)
        frame_bytes = 8 * words + FRAME.itemsize + (BRANCH.itemsize + 8) * model.most_outcomes
        longest_path = min(model.max_depth, _DEEPEST_REPETITION if model.repeatable else model.n_tests)
        depth = 2 + min(longest_path, int(memory_bytes / frame_bytes))
        self.frames = np.empty(depth, FRAME)
        self.branches = np.empty((depth + 1, model.most_outcomes), BRANCH)
        self.states, self.weights = np.empty((depth, n_states), np.int64), np.empty((depth, n_states))
        self.leaf_costs, self.lowers = empty_rows(2, depth, n_rows)
        self.totals = empty_rows(depth, model.n_blocks + 1)
        self.candidates = np.empty((depth, MOST_CANDIDATES), np.int64)
        self.candidate_costs = np.empty((depth, MOST_CANDIDATES))
        return depth * frame_bytes

    def _allocate_scratch(self) -> None:
        model = self.model
        self.barred, self.stop_costs, self.ratings, self.root_ratings = empty_rows(4, model.n_blocks + 1)
        self.barred[:] = self.root_ratings[:] = 0
        self.barred.ravel()[model.n_tests :] = HUGE
        self.class_weights = empty_rows(len(model.prior) + WIDTH)
        self.class_ends = np.empty(len(model.prior), np.int64)
        self.class_of_action = np.empty(model.problem.n_actions, np.int64)
        self.live_pairs = np.empty((MOST_PAIRS, 3), np.int64)
        self.prices = np.empty(WIDTH * (WIDTH + 1))
