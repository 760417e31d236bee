"""The Bayes bound: the errors that would remain even if every test were run."""

import math

import numpy as np

from dtexp.checks import Floats
from dtexp.problem import Problem

_MOST_WORK = 2e8  # a fifth of a second
_ROUNDING = 1e-12


def bayes_work(problem: Problem) -> float:
    """Return the work that the bound takes, or infinity where it is out of reach or does not hold."""
    log_results = np.log(np.diff(problem.offsets)).sum()
    work = math.exp(min(log_results, 100)) * problem.n_states * (1 if problem.has_hamming_loss else problem.n_actions)
    return work if work <= _MOST_WORK and not problem.repeatable else math.inf


def bayes_bound(problem: Problem) -> float:
    """Return a lower bound on the optimum.

    A tree acts on some of the results, so its loss is at least that of the best action given all of them.
    Unless it is a single leaf, it also pays for the cheapest test.
    """
    halves = [problem.prior[:, None], np.ones((problem.n_states, 1))]
    for test in problem.likelihood:
        halves.sort(key=np.size)
        halves[0] = (halves[0][:, :, None] * test[:, None, :]).reshape(problem.n_states, -1)
    few, many = sorted(halves, key=np.size)
    risk = sum(_least_loss(problem, many * results[:, None]) for results in few.T)
    leaf_cost = problem.rho * problem.action_losses(problem.prior).min()
    risk -= _ROUNDING * (1 + risk)
    return float(min(leaf_cost, problem.test_costs.min(initial=math.inf) + problem.rho * risk))


def _least_loss(problem: Problem, weights: Floats) -> float:
    """Sum the least loss over cases, for `weights[u, case]`: with the cases last, NumPy reduces far faster."""
    if problem.has_hamming_loss:
        return float(weights.sum() - weights.max(axis=0).sum())
    return float((problem.loss.T @ weights).min(axis=0).sum())
