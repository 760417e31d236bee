"""One call of a solver: it runs kernels in short slices, and between them minds the limits and the callback."""

import math
import time
from collections.abc import Callable

from dtexp.options import SolverOptions
from dtexp.solution import OPTIMAL_GAP, Progress, Solution, Status, relative_gap
from dtexp.solvers.model import Model
from dtexp.solvers.plans import make_room_for_plans
from dtexp.solvers.readout import read_tree
from dtexp.solvers.scan import scan
from dtexp.solvers.search import Search
from dtexp.solvers.stack import prepare_root, start_pass, take_stock
from dtexp.solvers.table import grow_table

Engine = Callable[[Search], None]

SLICE = 10_000_000  # of work: some 10 ms
MOST_NODES_UNPROVEN, MOST_NODES_PROVEN = 50_000, 1_000_000
_NEGLIGIBLE = 1e-15  # of the root's lower bound
_MEGABYTE = 1 << 20


class Stop(Exception):
    """Ends a run early, with the best that it has."""

    def __init__(self, status: Status) -> None:
        self.status = status


def advance(search: Search, engine: Engine, until_work: int) -> None:
    """Run an engine until its pass is finished or `search.work` reaches a mark."""
    search.work_limit = until_work
    while True:
        engine(search)
        if search.n_entries >= search.entry_limit:
            grow_table(search)
        elif search.plans_used + search.plan_reserve < len(search.plans):
            break
        elif not make_room_for_plans(search):
            raise Stop("heuristic")  # the best tree alone fills the memory
    take_stock(search)


class Run:
    def __init__(self, options: SolverOptions, callback: Callable[[Progress], object] | None) -> None:
        self.start = time.perf_counter()
        self.options, self.callback = options, callback
        self.searches: list[Search] = []
        self.lower = 0.0  # like `cost`, without the model's unavoidable cost
        self.reported = (math.inf, 0.0)

    @property
    def cost(self) -> float:
        return min(search.best_cost for search in self.searches)

    @property
    def work(self) -> int:
        return sum(search.work for search in self.searches)

    @property
    def slice(self) -> int:
        limit = self.options.work_limit
        return SLICE if limit is None else max(1, min(SLICE, limit - self.work))

    def new_search(
        self, model: Model, memory_share: float = 1.0, bounds_by_entropy: bool = False, follows_paper: bool = False
    ) -> Search:
        """Return a search that has bounded the root, and has the root as a leaf for its best tree."""
        memory = self.options.memory_limit * _MEGABYTE
        if 2 * model.likelihood.nbytes > memory:
            needed = math.ceil(2 * model.likelihood.nbytes / _MEGABYTE)
            raise ValueError(f"memory_limit must be at least {needed} (MB) for a problem of this size")
        search = Search(model, (memory - model.likelihood.nbytes) * memory_share, bounds_by_entropy)
        search.follows_paper = follows_paper
        prepare_root(search)
        scan(search)
        start_pass(search, 0.0)
        take_stock(search)
        search.cost_scale = search.best_lower or search.best_cost * 1e-6
        search.negligible = _NEGLIGIBLE * search.cost_scale
        self.searches.append(search)
        return search

    def finish_pass(self, search: Search, engine: Engine, most_work: float = math.inf) -> bool:
        """Run the current pass, and return whether it finished before the search's work reached `most_work`."""
        while True:
            advance(search, engine, int(min(search.work + self.slice, most_work)))
            if search.is_finished or search.work >= most_work:
                self.report()
                return bool(search.is_finished)
            self.report()
            self.check_limits()

    def raise_lower(self, lower: float) -> None:
        self.lower = max(self.lower, lower)

    def report(self) -> None:
        self.raise_lower(max(search.best_lower for search in self.searches))
        if self.callback and (self.cost, self.lower) != self.reported:
            self.reported, offset = (self.cost, self.lower), self.searches[0].model.unavoidable_cost
            seconds = time.perf_counter() - self.start
            self.callback(Progress(self.cost + offset, min(self.lower, self.cost) + offset, seconds))

    def check_limits(self) -> None:
        time_limit, work_limit = self.options.time_limit, self.options.work_limit
        is_late = time_limit is not None and time.perf_counter() - self.start >= time_limit
        if is_late or (work_limit is not None and self.work >= work_limit):
            raise Stop("time_limit")

    def solution(self, ending: Status) -> Solution:
        """Return the best tree. `ending` is the status unless the gap earns a better one."""
        for search in self.searches:
            take_stock(search)
            self.raise_lower(search.best_lower)
        best = min(self.searches, key=lambda search: search.best_cost)
        offset = best.model.unavoidable_cost
        is_proven = self._status(best.best_cost + offset, self.lower + offset, ending) != ending
        tree, value = read_tree(best, MOST_NODES_PROVEN if is_proven else MOST_NODES_UNPROVEN)
        lower = min(self.lower + offset, value.cost)
        nodes, bounds = sum(s.n_nodes for s in self.searches), sum(s.n_bounds for s in self.searches)
        status, seconds = self._status(value.cost, lower, ending), time.perf_counter() - self.start
        return Solution(tree, value.cost, lower, status, value.test_cost, value.loss, nodes, bounds, seconds)

    def _status(self, cost: float, lower: float, ending: Status) -> Status:
        gap = relative_gap(cost, lower)
        if gap <= OPTIMAL_GAP:
            return "optimal"
        return "within_epsilon" if gap <= self.options.epsilon else ending
