"""The Huffman bound: the optimum if every noiseless test existed.

Take any tree that runs a test, and follow for each class the shallowest leaf that names it. A case of that class
either ends in such a leaf, and pays for at least that many tests, or is an error, and pays the penalty plus at
least the tests down to the shallowest leaf of all. So the tree costs no less than the best assignment of classes
to the leaves of a bare tree shape, or to a "discarded" pile, in which level d costs the d-th cheapest test left.
Exchanging two classes shows that heavier ones go no deeper, and that the discarded are the lightest.

All functions work on lanes: each lane is the child of another test.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from dtexp.checks import Floats
from dtexp.solvers.jit import inlined
from dtexp.solvers.lanes import TINY, Lanes, binade, formula, formula_returning, load, maximum, minimum, spread

TOP = 8  # so many of the heaviest classes are placed exactly


def sorting_network(size: int) -> Iterator[tuple[int, int]]:
    """Yield the comparisons of Batcher's merge exchange (Knuth, Algorithm 5.2.2M)."""
    half = 1
    while 2 * half < size:
        half *= 2
    stride = half
    while stride:
        span, phase, distance = half, 0, stride
        while distance:
            for first in range(size - distance):
                if first & stride == phase:
                    yield first, first + distance
            span, phase, distance = span // 2, stride, span - stride
        stride //= 2


def _exchanged(weights: list[Lanes], comparisons: Any) -> list[Lanes]:
    for i, j in comparisons:
        weights[i], weights[j] = maximum(weights[i], weights[j]), minimum(weights[i], weights[j])
    return weights


@formula_returning(TOP + 1)
def _first_ranking(rows: Floats) -> Lanes:
    weights = _exchanged([rows[i] for i in range(TOP)], sorting_network(TOP))
    return [*weights, weights[0].wrap(0)]


@formula_returning(TOP + 1)
def _merged_ranking(ranking: Lanes, rows: Floats) -> Lanes:
    # Pairing one descending list with the other reversed leaves the heaviest half as a bitonic sequence.
    pairs = list(zip(ranking[:TOP], _first_ranking(rows)[TOP - 1 :: -1], strict=True))
    bitonic_merge = [(i, i + step) for step in (4, 2, 1) for i in range(TOP) if not i & step]
    return [
        *_exchanged([maximum(*pair) for pair in pairs], bitonic_merge),
        sum((minimum(*p) for p in pairs), ranking[TOP]),
    ]


@inlined
def rank(class_weights: Floats, n_classes: int) -> Lanes:
    """Return the TOP heaviest weights in descending order, then the sum of the rest. Rows of zeros must follow."""
    ranking = _first_ranking(class_weights)
    for start in range(TOP, n_classes, TOP):
        ranking = _merged_ranking(ranking, class_weights[start:])
    return ranking


def _tails(ranking: Lanes) -> list[Lanes]:
    tails = [ranking[TOP]]
    for weight in ranking[TOP - 1 :: -1]:
        tails.insert(0, tails[0] + weight)
    return tails


@formula
def all_but_heaviest(ranking: Lanes) -> Lanes:
    return _tails(ranking)[1]


@inlined
def set_discard_prices(prices: Floats, penalty: float) -> None:
    """Complete `prices`, whose first TOP entries are the costs of the levels.

    `prices[TOP * (1 + first) + last]` is what is left to pay for a discarded class that has been charged for every
    level down to `last`, if the shallowest leaf is at level `first`. It is never negative in an optimal shape,
    where a class that deep would sooner be discarded, so cutting it off at 0 leaves the minimum as it is.
    """
    for first in range(TOP):
        left = penalty
        for last in range(first, TOP):
            left -= prices[last] if last > first else 0.0
            prices[TOP * (1 + first) + last] = max(left, 0.0)


def _shape_formula(arity: int) -> Any:
    @formula
    def cheapest_shape(ranking: Lanes, prices: Floats) -> Lanes:
        tails = _tails(ranking)

        @cache
        def from_level(level: int, placed: int, nodes: int, first_leaf_level: int) -> Lanes:
            """The cost from a level on that has so many nodes, when the `placed` heaviest classes lie above."""
            first = first_leaf_level if placed else level
            if placed + nodes > TOP:
                return prices[level] * tails[placed]
            discard = prices[TOP * (1 + first) + level]
            if placed + nodes == TOP:  # the rest are discarded, or go at least one level further
                rest = minimum(discard, prices[level + 1]) * tails[TOP]
            else:
                deeper = (from_level(level + 1, placed + n, (nodes - n) * arity, first) for n in range(nodes))
                rest = minimum(discard * tails[placed + nodes], *deeper)
            return prices[level] * tails[placed] + rest

        return from_level(0, 0, arity, 0)

    return cheapest_shape


_BINARY, _TERNARY, _FOUR_WAY, _FIVE_WAY, _SIX_WAY, _SEVEN_WAY = map(_shape_formula, range(2, TOP))


@inlined
def shape_bound(ranking: Lanes, prices: Floats, arity: int) -> Lanes:
    """Return the least cost over all shapes with a test at the root; exact for up to TOP classes."""
    if arity <= 2:
        return _BINARY(ranking, prices)
    if arity == 3:
        return _TERNARY(ranking, prices)
    if arity == 4:
        return _FOUR_WAY(ranking, prices)
    if arity == 5:
        return _FIVE_WAY(ranking, prices)
    if arity == 6:
        return _SIX_WAY(ranking, prices)
    if arity == 7:
        return _SEVEN_WAY(ranking, prices)
    return (ranking[0] + all_but_heaviest(ranking)) * prices[0]


@formula
def _kraft_term(share: Lanes, discard_bits: float) -> Lanes:
    exponent, power = binade(share)
    return minimum(2 * power - share * (exponent + 1), share * discard_bits)


@inlined
def kraft_bound(class_weights: Floats, n_classes: int, mass: Lanes, bit_cost: float, discard_cost: float) -> Lanes:
    """Bound the same minimum in linear time, which is the tighter way when many classes matter.

    A test is worth at most ceil(log2 outcomes) binary questions, each at `bit_cost` or more, and the numbers of
    questions l of the classes that are kept obey Kraft's inequality, sum(2^-l) <= 1. Adding m (sum(2^-l) - 1),
    which is not positive, lets each class of weight w choose alone between the least w l + m 2^-l and being
    discarded. Any m > 0 gives a bound; m = mass / ln 2 gives at least the entropy where nothing is discarded.
    """
    discard_bits = min(discard_cost / max(bit_cost, TINY), 1e6)
    to_share = math.log(2) / maximum(mass, TINY)
    total = spread(-1.0)
    for index in range(n_classes):
        total += _kraft_term(load(class_weights, index) * to_share, discard_bits)
    return total * mass * (bit_cost / math.log(2))
