"""Two families of problems on which a greedy tree costs ever more times the optimum.

In both, rho grows with the size. It must: by the paper's Lemma 1, even a single leaf is within rho times the optimum.
"""

import numpy as np

from dtexp import checks
from dtexp.checks import Floats
from dtexp.problem import Problem

MOST_RARE_PAIRS = 16  # keeps the rarest faults well above rounding errors


def decoys(size: int) -> Problem:
    """Return a problem with n = `size` decoys, on which every criterion costs at least 3n/8 times the optimum.

    The four equally likely states are the positions of two switches, and the action is to say whether they differ.
    Two tests read a switch each, so the optimum is at most 2. Each decoy fires with chance 1/(2n) if the switches
    differ, and never otherwise. An error costs rho = 4n.

    While no decoy has fired, one switch alone says nothing about the answer. A decoy does say something, and lowers
    the chance of an error too, as its firing overturns the best guess. So all four criteria strictly prefer every
    decoy to a switch, and the tree begins with a chain of all n. At least half of the cases where the switches differ
    pass the whole chain. A tree that keeps the chain therefore runs it in 3/4 of all cases, at a cost of 3n/4, and
    one that is pruned or stopped within it errs in 1/4 of all cases, at a cost of rho/4 = n.
    """
    size = checks.whole_number("size", size, 1)
    first, second = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    differ = first ^ second
    # The switches are listed first, so that no tie can favour a decoy.
    fires = np.array([first, second, *[differ / (2 * size)] * size])
    return Problem(np.full(4, 1 / 4), _binary(fires), rho=4.0 * size, loss=1 - np.eye(2)[differ])


def rare_pairs(size: int) -> Problem:
    """Return a problem with n = `size` pairs of faults, on which two criteria cost at least 0.3n times the optimum.

    This is the paper's own setting, with Hamming loss and unit costs, and no test is even noisy. Pair i has a left
    and a right fault, each with probability w(i) = 3^-i / 4, which leaves over 3/4 for the healthy state. One test
    finds every left fault, one every right fault, and each pair has a test that finds its two. An error costs
    rho = n / w(n).

    The left and right tests clear a healthy case, and a fault of pair i then takes at most i more tests, so the
    optimum is at most 2 + sum(2 i w(i)) < 2.375. But once the pairs before i are ruled out, pair i's test splits off
    2 w(i), and the left or the right test less than 1.5 w(i). Information gain and the Gini index both take the
    pair's test, so a healthy case runs all n of them, at a cost of 3n/4. Stopping sooner misses the last pair, at a
    cost of 2n.

    Gain ratio and expected cost rate these three tests alike, so nothing is claimed for them: ties decide.
    """
    if checks.whole_number("size", size, 1) > MOST_RARE_PAIRS:
        raise ValueError(f"size must be at most {MOST_RARE_PAIRS}, not {size}")
    weights = np.repeat([1 / (4 * 3**i) for i in range(1, size + 1)], 2)
    finds = np.vstack([np.tile(np.eye(2), size), np.repeat(np.eye(size), 2, axis=1)])
    fires = np.pad(finds, [(0, 0), (1, 0)])
    return Problem(np.append(1 - weights.sum(), weights), _binary(fires), rho=size / weights[-1])


def _binary(fires: Floats) -> Floats:
    return np.stack([1 - fires, fires], axis=-1)
