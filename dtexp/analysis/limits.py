"""What no tree can do on a problem."""

import hashlib
import math

import numpy as np

from dtexp.checks import Names
from dtexp.problem import Problem

_DECIMALS = 12


def indistinguishable_states(problem: Problem) -> list[Names]:
    """Return the groups of states in which every test behaves alike, so that no tree can tell them apart."""
    groups: dict[bytes, list[str]] = {}
    for state, chances in zip(problem.states, problem.columns.T, strict=True):
        rounded = chances.round(_DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0
        groups.setdefault(hashlib.sha256(rounded.tobytes()).digest(), []).append(state)
    return [tuple(group) for group in groups.values() if len(group) > 1]


def break_even_rho(problem: Problem) -> float:
    """Return the rho above which one test alone pays for itself, or infinity if none ever does.

    Several tests together may pay at a lower rho.
    """
    if not problem.n_tests:
        return math.inf
    untested = problem.action_losses(problem.prior).min()
    by_outcome = problem.action_losses(problem.columns * problem.prior).min(axis=1)
    saving = untested - np.add.reduceat(by_outcome, problem.offsets[:-1])
    helps = saving > untested * 10.0**-_DECIMALS
    return float((problem.test_costs[helps] / saving[helps]).min(initial=math.inf))
