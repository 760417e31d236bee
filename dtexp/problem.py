"""A diagnosis problem: hidden states, noisy tests and the price of a wrong action."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtexp import checks
from dtexp.checks import Floats, Ints, Names

DEFAULT_RHO = 8.0


class Problem:
    """A probabilistic decision table, with the cost C = W + rho D to be minimised.

    W is the expected cost of the tests run and D the expected loss of the action taken.
    Results of different tests are independent given the state.

    Args:
        prior: `prior[u]`, the probability of state u.
        likelihood: `likelihood[t][u][x]`, the probability that test t gives outcome x in state u;
            one array, or one matrix a test where tests differ in their number of outcomes.
        rho: the weight of the loss, in units of test cost.
        loss: `loss[u][a]`, the loss of action a in state u. By default the action names a state,
            and a wrong name loses 1 (Hamming loss).
        test_costs: the cost of each test, 1 by default.
        repeatable: whether a test may be run again, with an independent result.
        states, tests, actions: names.
        outcomes: one list of names a test, or one list for all tests.

    The arrays are read-only copies. All tests are held in `columns`, one row an outcome:
    `columns[offsets[t] + x, u]` is `likelihood[t][u][x]`.
    """

    def __init__(
        self,
        prior: ArrayLike,
        likelihood: ArrayLike | Sequence[ArrayLike],
        rho: float = DEFAULT_RHO,
        loss: ArrayLike | None = None,
        test_costs: ArrayLike | None = None,
        *,
        repeatable: bool = False,
        states: Iterable[Any] | None = None,
        tests: Iterable[Any] | None = None,
        outcomes: Iterable[Any] | None = None,
        actions: Iterable[Any] | None = None,
    ) -> None:
        self.prior = _frozen(checks.distributions("prior", prior, [("states", None)]))
        columns, offsets = _stack_outcomes(likelihood, self.n_states)
        self.columns: Floats = _frozen(columns)
        self.offsets: Ints = _frozen(offsets)
        self.rho = checks.non_negative_number("rho", rho)
        self._loss = None if loss is None else _frozen(_loss_matrix(loss, self.n_states))
        costs = np.ones(self.n_tests) if test_costs is None else test_costs
        self.test_costs = _frozen(checks.non_negative_array("test_costs", costs, [("tests", self.n_tests)]))
        checks.one_of("repeatable", repeatable, (False, True))
        self.repeatable = bool(repeatable)

        self.states = _names("states", states, self.n_states, "u")
        self.tests = _names("tests", tests, self.n_tests, "t")
        self.outcomes = _outcome_names(outcomes, np.diff(offsets).tolist())
        if self._loss is None and actions is None:
            self.actions = self.states
        else:
            self.actions = _names("actions", actions, self.n_actions, "a")

    @property
    def n_states(self) -> int:
        return len(self.prior)

    @property
    def n_tests(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_actions(self) -> int:
        return self.n_states if self._loss is None else self._loss.shape[1]

    @cached_property
    def likelihood(self) -> tuple[Floats, ...]:
        """One matrix a test: `likelihood[t][u][x]`."""
        return tuple(self.columns[start:stop].T for start, stop in pairwise(self.offsets.tolist()))

    @cached_property
    def loss(self) -> Floats:
        """`loss[u][a]`. Prefer `action_losses`, which never builds the Hamming matrix."""
        return _frozen(1 - np.eye(self.n_states)) if self._loss is None else self._loss

    @cached_property
    def has_hamming_loss(self) -> bool:
        if self._loss is None:
            return True
        return self.n_actions == self.n_states and np.array_equal(self._loss, 1 - np.eye(self.n_states))

    def action_losses(self, weights: Floats) -> Floats:
        """Return the loss of each action, summed over the states with `weights[..., u]`."""
        if self._loss is not None:
            return weights @ self._loss
        # Adding up the other states keeps a tiny loss that subtracting from the total would round away.
        others = np.zeros_like(weights)
        others[..., 1:] = weights[..., :-1].cumsum(axis=-1)
        others[..., :-1] += weights[..., :0:-1].cumsum(axis=-1)[..., ::-1]
        return others

    def replace(self, **changes: Any) -> "Problem":
        """Return a copy with some constructor arguments changed, as in `problem.replace(rho=20)`."""
        arguments: dict[str, Any] = {
            "prior": self.prior,
            "likelihood": self.likelihood,
            "rho": self.rho,
            "loss": self._loss,
            "test_costs": self.test_costs,
            "repeatable": self.repeatable,
            "states": self.states,
            "tests": self.tests,
            "outcomes": self.outcomes,
            "actions": None if "loss" in changes or self.actions is self.states else self.actions,
        }
        return Problem(**arguments | changes)

    def __repr__(self) -> str:
        return f"Problem({self.n_states} states, {self.n_tests} tests, {self.n_actions} actions, rho={self.rho:g})"


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _stack_outcomes(likelihood: Any, n_states: int) -> tuple[Floats, Ints]:
    matrix_axes = [("states", n_states), ("outcomes", None)]
    if isinstance(likelihood, np.ndarray) and likelihood.size and likelihood.dtype != object:
        array = checks.distributions("likelihood", likelihood, [("tests", None), *matrix_axes])
        n_tests, _, width = array.shape
        return np.ascontiguousarray(array.transpose(0, 2, 1)).reshape(-1, n_states), np.arange(n_tests + 1) * width
    if not isinstance(likelihood, Iterable):
        raise ValueError(f"likelihood must hold one matrix a test, not {likelihood!r}")
    blocks = [checks.distributions(f"likelihood[{t}]", test, matrix_axes).T for t, test in enumerate(likelihood)]
    offsets = np.cumsum([0, *map(len, blocks)])
    return np.ascontiguousarray(np.concatenate([np.empty((0, n_states)), *blocks])), offsets


def _loss_matrix(loss: ArrayLike, n_states: int) -> Floats:
    matrix = checks.non_negative_array("loss", loss, [("states", n_states), ("actions", None)])
    if not matrix.size:
        raise ValueError("loss must have at least one action")
    return np.ascontiguousarray(matrix)


def _names(name: str, given: Iterable[Any] | None, count: int, prefix: str) -> Names:
    if given is None:
        return tuple(f"{prefix}{i}" for i in range(1, count + 1))
    return checks.distinct_names(name, given, count)


@cache
def _numbered_outcomes(count: int) -> Names:
    return tuple(map(str, range(count)))


def _outcome_names(given: Iterable[Any] | None, counts: list[int]) -> tuple[Names, ...]:
    if given is None:
        return tuple(map(_numbered_outcomes, counts))
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"outcomes must be a list of names, or one such list a test, not {given!r}")
    lists = list(given)
    if lists and all(np.isscalar(name) for name in lists):
        lists = [lists] * len(counts)
    if len(lists) != len(counts):
        raise ValueError(f"outcomes has {len(lists)} lists of names, but there are {len(counts)} tests")
    return tuple(checks.distinct_names(f"outcomes[{t}]", names, counts[t]) for t, names in enumerate(lists))
