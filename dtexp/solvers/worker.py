"""Drive one search through a series of passes, a slice of work at a time."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dtexp.solution import Status
from dtexp.solvers.plans import make_room_for_plans
from dtexp.solvers.search import Search
from dtexp.solvers.stack import start_pass, take_stock
from dtexp.solvers.table import grow_table


class Stop(Exception):
    """Ends a run early, with the best that it has."""

    def __init__(self, status: Status) -> None:
        self.status = status


class Pass(NamedTuple):
    """One descent from the root, which is dropped if it is still unfinished after `most_work`."""

    engine: Callable[[Search], None]
    goal: float
    most_work: float = math.inf


class Worker:
    """`passes` is asked for each pass only when the one before has ended, so it can look at the search."""

    def __init__(self, search: Search, passes: Iterator[Pass]) -> None:
        self.search, self.passes = search, passes
        self.current: Pass | None = None
        self.deadline = math.inf
        self.is_done = False

    def advance(self, work: int) -> None:
        search, until = self.search, self.search.work + work
        while search.work < until and (current := self.current or self._start_next_pass()):
            search.work_limit = math.ceil(min(until, self.deadline))
            current.engine(search)
            self._make_room()
            take_stock(search)
            if search.is_finished or search.work >= self.deadline:
                self.current = None

    def _start_next_pass(self) -> Pass | None:
        self.current = next(self.passes, None)
        self.is_done = self.current is None
        if self.current:
            self.deadline = self.search.work + self.current.most_work
            start_pass(self.search, self.current.goal)
        return self.current

    def _make_room(self) -> None:
        search = self.search
        if search.n_entries >= search.entry_limit:
            grow_table(search)
        if search.plans_used + search.plan_reserve >= len(search.plans) and not make_room_for_plans(search):
            raise Stop("heuristic")  # the best tree alone fills the memory
