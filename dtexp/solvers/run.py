"""One call of a solver: between short slices of work it minds the limits and the callback."""

import math
import time
from collections.abc import Callable

from dtexp.options import SolverOptions
from dtexp.solution import OPTIMAL_GAP, Progress, Solution, Status, relative_gap
from dtexp.solvers.model import Model
from dtexp.solvers.readout import read_tree
from dtexp.solvers.scan import scan
from dtexp.solvers.search import Search
from dtexp.solvers.stack import prepare_root, start_pass, take_stock
from dtexp.solvers.worker import Stop, Worker

SLICE = 10_000_000  # of work: some 10 ms
MOST_NODES_UNPROVEN, MOST_NODES_PROVEN = 100_000, 1_000_000
_NEGLIGIBLE = 1e-15  # of the root's lower bound
_ROUNDING = 1e-12
_MEGABYTE = 1 << 20


class Run:
    """`cost`, `lower` and `goal` are as of the last report, and leave out the model's unavoidable cost."""

    def __init__(self, options: SolverOptions, callback: Callable[[Progress], object] | None) -> None:
        self.start = time.perf_counter()
        self.options, self.callback = options, callback
        self.searches: list[Search] = []
        self.cost, self.lower, self.goal, self.unavoidable = math.inf, 0.0, math.inf, 0.0
        self.is_interrupted = False
        self._reported = (math.inf, 0.0)

    @property
    def work(self) -> int:
        return sum(search.work for search in self.searches)

    @property
    def slice(self) -> int:
        limit = self.options.work_limit
        return SLICE if limit is None else max(1, min(SLICE, math.ceil(limit - self.work)))

    def goal_for(self, cost: float) -> float:
        """Return the lower bound that would prove a tree of this cost good enough, with a margin for rounding."""
        within_epsilon = (cost + self.unavoidable) / (1 + self.options.epsilon) * (1 + _ROUNDING) - self.unavoidable
        return min(within_epsilon, cost * (1 - _ROUNDING))

    def new_search(
        self, model: Model, memory_share: float = 1.0, bounds_by_entropy: bool = False, follows_paper: bool = False
    ) -> Search:
        """Return a search that has bounded the root, and has the root as a leaf for its best tree."""
        memory = self.options.memory_limit * _MEGABYTE
        held = (self.searches[0].model if self.searches else model).likelihood.nbytes
        if 2 * held > memory:
            raise ValueError(f"memory_limit must be at least {math.ceil(2 * held / _MEGABYTE)} (MB) for this problem")
        search = Search(model, (memory - held) * memory_share, bounds_by_entropy)
        search.follows_paper = follows_paper
        prepare_root(search)
        scan(search)
        start_pass(search, 0.0)
        take_stock(search)
        search.negligible = _NEGLIGIBLE * search.best_lower
        self.unavoidable = model.unavoidable_cost
        self.searches.append(search)
        return search

    def finish(self, worker: Worker) -> None:
        while True:
            worker.advance(self.slice)
            self.report()
            if worker.is_done:
                return
            self.check_limits()

    def report(self) -> None:
        self._take_best()
        if self.callback and (self.cost, self.lower) != self._reported:
            self._reported, seconds = (self.cost, self.lower), time.perf_counter() - self.start
            lower = min(self.lower, self.cost)
            self.callback(Progress(self.cost + self.unavoidable, lower + self.unavoidable, seconds))

    def _take_best(self) -> None:
        for search in self.searches:
            self.cost = min(self.cost, search.best_cost)
            if search.model.has_all_tests:
                self.lower = max(self.lower, search.best_lower)
        self.goal = self.goal_for(self.cost)

    def check_limits(self) -> None:
        if self.is_interrupted:
            raise Stop("interrupted")
        time_limit, work_limit = self.options.time_limit, self.options.work_limit
        is_late = time_limit is not None and time.perf_counter() - self.start >= time_limit
        if is_late or (work_limit is not None and self.work >= work_limit):
            raise Stop("time_limit")

    def solution(self, ending: Status) -> Solution:
        """Return the best tree. `ending` is the status unless the gap earns a better one."""
        if ending == "interrupted":  # perhaps between a slice and its stock-taking
            for search in self.searches:
                take_stock(search)
        self._take_best()
        best = min(self.searches, key=lambda search: search.best_cost)
        is_proven = self._status(self.cost + self.unavoidable, self.lower + self.unavoidable, ending) != ending
        tree, value = read_tree(best, MOST_NODES_PROVEN if is_proven else MOST_NODES_UNPROVEN)
        lower = min(self.lower + self.unavoidable, value.cost)
        nodes, bounds = sum(s.n_nodes for s in self.searches), sum(s.n_bounds for s in self.searches)
        status, seconds = self._status(value.cost, lower, ending), time.perf_counter() - self.start
        return Solution(tree, value.cost, lower, status, value.test_cost, value.loss, nodes, bounds, seconds)

    def _status(self, cost: float, lower: float, ending: Status) -> Status:
        gap = relative_gap(cost, lower)
        if gap <= OPTIMAL_GAP:
            return "optimal"
        return "within_epsilon" if gap <= self.options.epsilon else ending
