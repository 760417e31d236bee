"""Follow one case: take in results, and plan again from what is known."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from dtexp.analysis.explanation import Explanation, explain
from dtexp.checks import Floats
from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solution import OPTIMAL_GAP, relative_gap
from dtexp.solvers import solve
from dtexp.tree import LEAF

TIME_LIMIT = 2.0


class ConflictError(ValueError):
    """Results that no state can give together. `results` holds them as (test, outcome), with none to spare."""

    def __init__(self, results: list[tuple[str, str]]) -> None:
        self.results = results
        *earlier, last = [f"{test} = {outcome}" for test, outcome in results]
        together = f" together with {' and '.join(earlier)}" if earlier else ""
        super().__init__(f"conflict: no state in the table gives {last}{together}")


@dataclass(frozen=True)
class Advice:
    """The next `test` to run, or None to stop and take `action`; what that plan costs from here, and its proven gap."""

    test: str | None
    action: str
    test_cost: float
    loss: float
    cost: float
    gap: float


class _Plan(NamedTuple):
    explanation: Explanation
    node: int
    gap: float

    @property
    def cost(self) -> float:
        return float(self.explanation.cost_to_go[self.node])

    @property
    def test(self) -> str | None:
        tree = self.explanation.tree
        return None if tree.test[self.node] == LEAF else tree.tests[tree.test[self.node]]


class Case:
    """What is known about one case. A case never changes: `observe` and `without` return a new one.

    Args:
        time_limit: seconds for each new plan.
        options: those of `dtexp.solve`. The results known count toward `max_depth`.

    Attributes:
        results: the (test, outcome) pairs known.
        unavailable: the tests that cannot be run.
        posterior: the chance of each state, given the results.
    """

    def __init__(self, problem: Problem, time_limit: float | None = TIME_LIMIT, **options: Any) -> None:
        SolverOptions(time_limit=time_limit, **options)
        self.problem = problem
        self.results: tuple[tuple[str, str], ...] = ()
        self.unavailable: frozenset[str] = frozenset()
        self.posterior: Floats = problem.prior
        self._options: dict[str, Any] = options | {"time_limit": time_limit}
        self._inherited: _Plan | None = None
        self._plan: _Plan | None = None

    def observe(self, test: str, outcome: Any) -> "Case":
        """Return the case with one more result, or raise a ConflictError if that is impossible."""
        result = (test, str(outcome))
        weights = self.posterior * self._likelihood(*result)
        if not self.problem.repeatable and (known := dict(self.results).get(test)) is not None:
            if known != result[1]:
                raise ConflictError([(test, known), result])
            return self
        if not weights.any():
            raise ConflictError(self._conflict(result))
        inherited = None
        if self._plan and self._plan.test == test:
            explanation, node, gap = self._plan
            child = explanation.tree.children(node)[self.outcomes(test).index(result[1])]
            inherited = _Plan(explanation, child, gap)
        return self._changed(results=(*self.results, result), posterior=weights / weights.sum(), _inherited=inherited)

    def without(self, test: str) -> "Case":
        """Return the case with one more test that cannot be run."""
        self._index(test)
        return self._changed(unavailable=self.unavailable | {test}, _inherited=None)

    def outcomes(self, test: str) -> tuple[str, ...]:
        return self.problem.outcomes[self._index(test)]

    def remaining_problem(self) -> Problem:
        """Return the problem from here on: the posterior as its prior, and only the tests that are left."""
        problem = self.problem
        gone = self.unavailable | set(() if problem.repeatable else dict(self.results))
        left = [t for t, name in enumerate(problem.tests) if name not in gone]
        return problem.replace(
            prior=self.posterior,
            likelihood=[problem.likelihood[t] for t in left],
            test_costs=problem.test_costs[left],
            tests=[problem.tests[t] for t in left],
            outcomes=[problem.outcomes[t] for t in left],
        )

    def advise(self) -> Advice:
        """Return what to do next. Ctrl-C while planning settles for the best plan so far."""
        if self._plan is None:
            self._plan = self._make_plan()
        explanation, node, gap = self._plan
        action = explanation.tree.actions[explanation.tree.action[node]]
        test_cost, loss = float(explanation.test_cost_to_go[node]), float(explanation.loss_to_go[node])
        return Advice(self._plan.test, action, test_cost, loss, self._plan.cost, gap)

    def _make_plan(self) -> _Plan:
        old = self._inherited
        # A branch of an optimal tree is optimal, unless it is too rare for the proof's tolerance to cover it.
        if old and old.gap <= OPTIMAL_GAP and old.explanation.reach[old.node] > 1e-3:
            return old
        options = self._options.copy()
        if options.get("max_depth") is not None:
            options["max_depth"] = max(0, options["max_depth"] - len(self.results))
        problem = self.remaining_problem()
        solution = solve(problem, **options)
        if old and old.explanation.reach[old.node] > 0 and old.cost < solution.cost:
            return old._replace(gap=relative_gap(old.cost, solution.lower_bound))
        return _Plan(explain(solution.tree, problem), 0, solution.gap)

    def _changed(self, **changes: Any) -> "Case":
        case = object.__new__(Case)
        vars(case).update(vars(self), _plan=None, **changes)
        return case

    def _index(self, test: str) -> int:
        if test not in self.problem.tests:
            near = get_close_matches(test, self.problem.tests, 1)
            raise ValueError(f"there is no test {test!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
        return self.problem.tests.index(test)

    def _likelihood(self, test: str, outcome: str) -> Floats:
        names = self.outcomes(test)
        if outcome not in names:
            raise ValueError(f"the test {test!r} has no outcome {outcome!r}, only {', '.join(names)}")
        return self.problem.likelihood[self._index(test)][:, names.index(outcome)]

    def _is_possible(self, results: Iterable[tuple[str, str]]) -> bool:
        allowed = [self.problem.prior > 0, *(self._likelihood(*result) > 0 for result in results)]
        return bool(np.all(allowed, axis=0).any())

    def _conflict(self, newest: tuple[str, str]) -> list[tuple[str, str]]:
        """Return the newest result with only those earlier ones that are needed to rule it out."""
        needed = list(dict.fromkeys(self.results))
        for result in needed.copy():
            if not self._is_possible([*(other for other in needed if other != result), newest]):
                needed.remove(result)
        return [*needed, newest]
