"""The settings of a solver, checked without loading one."""

from dataclasses import dataclass, field, fields
from typing import Any

from dtexp import checks

METHODS = ("branch_and_bound", "approx", "fast_approx", "greedy")
BOUNDS = ("entropy", "huffman", "noise")
ORDERS = ("ascending", "listed")
CRITERIA = ("information_gain", "gain_ratio", "gini", "expected_cost")
LEAST_MEMORY_MB = 16


def _option(default: Any, summary: str, choices: tuple[Any, ...] | None = None) -> Any:
    return field(default=default, metadata={"help": summary, "choices": choices})


@dataclass(frozen=True)
class SolverOptions:
    """The keywords of `dtexp.solve`. Each field's metadata has its `help` and its `choices`, if it has any."""

    method: str = _option("branch_and_bound", "the solver", METHODS)
    epsilon: float = _option(0.0, "stop once the cost is proven to be within this fraction of the optimum")
    time_limit: float | None = _option(60.0, "seconds after which the best tree so far is returned")
    max_depth: int | None = _option(None, "the most tests that any one case may need")
    bound: str = _option("noise", "branch_and_bound: the paper's G, Huffman, or Huffman with noise bounds", BOUNDS)
    order: str = _option("ascending", "fast_approx: try tests in ascending order of g, or as listed", ORDERS)
    criterion: str = _option("information_gain", "greedy: how the next test is chosen", CRITERIA)
    prune: bool = _option(True, "greedy: grow and then prune, instead of stopping at a test that does not pay at once")
    memory_limit: int = _option(1024, "the most memory that the search may take, in MB")
    work_limit: float | None = _option(None, "a time limit that gives the same tree on every run: about 1e9 a second")
    threads: int | None = _option(None, "branch_and_bound: cores for a long search; by default two, if there are two")

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.metadata["choices"]:
                checks.one_of(option.name, getattr(self, option.name), option.metadata["choices"])
        checks.one_of("prune", self.prune, (False, True))
        checks.non_negative_number("epsilon", self.epsilon)
        checks.whole_number("memory_limit", self.memory_limit, LEAST_MEMORY_MB)
        if self.time_limit is not None:
            checks.non_negative_number("time_limit", self.time_limit, allow_infinity=True)
        if self.max_depth is not None:
            checks.whole_number("max_depth", self.max_depth, 0)
        if self.work_limit is not None:
            checks.non_negative_number("work_limit", self.work_limit)
        if self.threads is not None:
            checks.whole_number("threads", self.threads, 1)


OPTION_NAMES = tuple(option.name for option in fields(SolverOptions))
