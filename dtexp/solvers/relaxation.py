"""Bound any loss matrix from below by Hamming loss on classes of states, which is what the bounds understand."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dtexp.checks import Floats, Ints
from dtexp.problem import Problem


@dataclass(frozen=True)
class ClassLoss:
    """A loss in the form `loss[u, a] >= unavoidable[u] + unit * scale[u] * (a != best_action[u])`.

    The states that share a best action form a class. As `scale` is at most 1, multiplying each state's weight
    by it can only lower the expected cost of the tests. So every tree costs at least the unavoidable loss plus
    its cost under the scaled weights and a loss of `unit` for naming the wrong class.

    `regret[a, u]` is the loss beyond the unavoidable. It is None where the form above holds with equality for
    every action worth taking, and the best action is therefore that of the heaviest class.
    """

    best_action: Ints
    unavoidable: Floats
    scale: Floats
    unit: float
    regret: Floats | None


def class_loss(problem: Problem, merge_twins: bool) -> ClassLoss:
    if problem.has_hamming_loss:
        return _hamming_loss(problem, merge_twins)
    best_action, unavoidable = problem.loss.argmin(axis=1), problem.loss.min(axis=1)
    regret = problem.loss - unavoidable[:, None]
    least = np.partition(regret, 1, axis=1)[:, 1] if problem.n_actions > 1 else regret[:, 0]
    # A large unit shrinks the weights of mild states, and a small one forgives grave errors: take the middle.
    unit = float(np.median(least[least > 0])) if least.any() else 1.0
    is_exact = least.max() <= unit and np.array_equal(regret.max(axis=1), least)
    return ClassLoss(best_action, unavoidable, np.minimum(least / unit, 1), unit, None if is_exact else regret.T)


def _hamming_loss(problem: Problem, merge_twins: bool) -> ClassLoss:
    """Of states that no test tells apart, only the likeliest is ever worth naming: the others always lose 1."""
    states = np.arange(problem.n_states)
    named = _likeliest_twins(problem) if merge_twins else states
    is_named = (named == states).astype(float)
    return ClassLoss(named, 1 - is_named, is_named, 1.0, None)


def _likeliest_twins(problem: Problem) -> Ints:
    named = np.arange(problem.n_states)
    # Twins have equal weighted sums, so most states need no full comparison.
    sums = np.einsum("r,ru->u", np.log(np.arange(2, 2 + len(problem.columns))), problem.columns).tolist()
    counts = Counter(sums)
    if len(counts) < problem.n_states:
        likeliest: dict[bytes, int] = {}
        for state in np.argsort(-problem.prior, kind="stable").tolist():
            if counts[sums[state]] > 1:
                named[state] = likeliest.setdefault(problem.columns[:, state].tobytes(), state)
    return named
