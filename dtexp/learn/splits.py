"""The questions that a learned tree asks.

Each has one `default` branch, for a value that is missing or has no branch of its own. That is either one of the
ordinary branches or an extra one after them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dtexp.checks import Floats, Ints, Names
from dtexp.learn.features import Feature

NO_BRANCH = -1


@dataclass(frozen=True)
class Projection:
    """A weighted sum of numeric features, which is missing if any of them is."""

    features: tuple[int, ...]
    weights: tuple[float, ...]

    def apply(self, values: Floats, rows: Ints) -> Floats:
        # Term by term, since a matrix product may round the same row differently in another batch.
        total = np.zeros(len(rows))
        for feature, weight in zip(self.features, self.weights, strict=True):
            total += weight * values[feature, rows]
        return total

    def name(self, features: Sequence[Feature]) -> str:
        if self.weights == (1,):
            return features[self.features[0]].name
        terms = [
            f"{'-' if weight < 0 else '+'} {_number(abs(weight))}*{features[f].name}"
            for f, weight in zip(self.features, self.weights, strict=True)
        ]
        return " ".join(terms).removeprefix("+ ")


def single(feature: int) -> Projection:
    return Projection((feature,), (1.0,))


@dataclass(frozen=True)
class NumericSplit:
    """Branch x takes the values above `cuts[x - 1]`, up to and including `cuts[x]`."""

    projection: Projection
    cuts: tuple[float, ...]
    default: int

    @property
    def features(self) -> tuple[int, ...]:
        return self.projection.features

    @property
    def n_ordinary(self) -> int:
        return len(self.cuts) + 1

    def own_branches(self, values: Floats, rows: Ints) -> Ints:
        numbers = self.projection.apply(values, rows)
        return np.where(np.isnan(numbers), NO_BRANCH, np.searchsorted(self.cuts, numbers))

    def describe(self, features: Sequence[Feature]) -> tuple[str, Names]:
        cuts = [_number(cut) for cut in self.cuts]
        middle = [f"> {low} and <= {high}" for low, high in pairwise(cuts)]
        labels = [f"<= {cuts[0]}", *middle, f"> {cuts[-1]}"] if cuts else ["any number"]
        return self.projection.name(features), _marked(labels, self.default, "missing")


@dataclass(frozen=True)
class CategorySplit:
    """Branch x takes the categories at the positions `groups[x]`."""

    feature: int
    groups: tuple[tuple[int, ...], ...]
    default: int

    @property
    def features(self) -> tuple[int, ...]:
        return (self.feature,)

    @property
    def n_ordinary(self) -> int:
        return len(self.groups)

    def own_branches(self, values: Floats, rows: Ints) -> Ints:
        pairs = sorted((code, branch) for branch, group in enumerate(self.groups) for code in group)
        codes, branches = np.array([*pairs, (np.inf, NO_BRANCH)]).T
        wanted = values[self.feature, rows]
        nearest = np.searchsorted(codes[:-1], wanted)
        return np.where(codes[nearest] == wanted, branches[nearest], NO_BRANCH).astype(np.int64)

    def describe(self, features: Sequence[Feature]) -> tuple[str, Names]:
        feature = features[self.feature]
        assert feature.categories is not None
        labels = [" or ".join(feature.categories[code] for code in group) for group in self.groups]
        return feature.name, _marked(labels, self.default, "other/missing")


Split = NumericSplit | CategorySplit


def n_branches(split: Split | None) -> int:
    return 0 if split is None else max(split.n_ordinary, split.default + 1)


def route(split: Split, values: Floats, rows: Ints) -> Ints:
    """Return the branch that each of the rows takes."""
    branches = split.own_branches(values, rows)
    return np.where(branches == NO_BRANCH, split.default, branches)


def members(branches: Ints, count: int) -> list[Ints]:
    """Return the positions that hold each of the branches 0 to `count - 1`."""
    order = np.argsort(branches, kind="stable")
    bounds = np.searchsorted(branches[order], np.arange(count + 1)).tolist()
    return [order[start:stop] for start, stop in pairwise(bounds)]


def cut_between(low: float, high: float) -> float:
    """Return a short decimal close to the middle of two values, so that a printed tree is exact and readable."""
    middle = low / 2 + high / 2
    for digits in range(17):
        cut = float(f"{middle:.{digits}e}")
        if low <= cut < high and abs(cut - middle) <= high / 100 - low / 100:
            return cut
    return low


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _marked(labels: list[str], default: int, mark: str) -> Names:
    if default == len(labels):
        return (*labels, mark)
    return tuple(f"{label} (or {mark})" if branch == default else label for branch, label in enumerate(labels))
