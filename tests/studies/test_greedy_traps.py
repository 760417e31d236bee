import pytest

import dtexp
from dtexp.experiments.greedy_traps import MOST_RARE_PAIRS, decoys, rare_pairs
from dtexp.options import CRITERIA


def proven_optimum(problem):
    solution = dtexp.solve(problem, threads=1)
    assert solution.status == "optimal"
    return solution.cost


def greedy_cost(problem, criterion, prune):
    return dtexp.solve(problem, "greedy", criterion=criterion, prune=prune).tree.evaluate(problem).cost


@pytest.mark.parametrize("size", [3, 8, 21, 55])
def test_decoys_defeat_every_criterion(size):
    problem = decoys(size)
    optimum = proven_optimum(problem)
    assert optimum == pytest.approx(2)
    # The chain runs until a decoy fires, and the two switches are read if none does.
    silent = [(1 + (1 - 1 / (2 * size)) ** n) / 2 for n in range(size + 1)]
    for criterion in CRITERIA:
        assert greedy_cost(problem, criterion, True) == pytest.approx(sum(silent[:-1]) + 2 * silent[-1])
        for prune in (True, False):
            assert greedy_cost(problem, criterion, prune) / optimum >= 3 * size / 8


@pytest.mark.parametrize("size", [5, 10, MOST_RARE_PAIRS])
def test_rare_pairs_defeat_information_gain_and_gini_under_hamming_loss(size):
    problem = rare_pairs(size)
    optimum = proven_optimum(problem)
    assert problem.has_hamming_loss
    assert optimum < 2.375
    for criterion in ("information_gain", "gini"):
        for prune in (True, False):
            assert greedy_cost(problem, criterion, prune) / optimum >= 0.3 * size


@pytest.mark.parametrize(("family", "size"), [(decoys, 0), (rare_pairs, 0), (rare_pairs, MOST_RARE_PAIRS + 1)])
def test_a_size_out_of_range_is_refused(family, size):
    with pytest.raises(ValueError, match="size"):
        family(size)
