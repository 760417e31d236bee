"""Turn the columns of a table into one matrix of numbers, the same way for every learner.

An encoded matrix is `values[feature, row]`. A numeric feature keeps its value, a categorical one has the position of
its category, and NaN stands for a value that is missing or a category that training never saw.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from dtexp import checks
from dtexp.checks import Floats, Ints, Names

MISSING_TEXTS = ("", "?")
MAX_CATEGORIES = 255  # for learners whose memory grows with rows times categories
_LEAST_IDENTIFIERS = 8
_IDENTIFIER_NAME = re.compile(
    r"(.*[\W_])?(id|index|key|no|nr|number)\.?|(?-i:.*[a-z]I[dD])|#|row|case|patient|record|sample|serial|unnamed: 0",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Feature:
    """A column: numeric if `categories` is None."""

    name: str
    categories: Names | None = None

    def encode(self, column: Any) -> Floats:
        if self.categories is None:
            return _numbers(self.name, column)
        codes, texts = _factorize(column)
        position = {category: i for i, category in enumerate(self.categories)}
        return np.array([*(position.get(text, np.nan) for text in texts), np.nan])[codes]


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded training rows. `labels[row]` indexes `classes`."""

    features: tuple[Feature, ...]
    values: Floats
    classes: np.ndarray
    labels: Ints

    @cached_property
    def n_categories(self) -> Ints:
        return np.array([len(feature.categories or ()) for feature in self.features], np.int64)

    def subset(self, rows: np.ndarray) -> "Rows":
        return replace(self, values=self.values[:, rows], labels=self.labels[rows])


def named_columns(table: Any) -> dict[str, Any]:
    """Return the columns of a DataFrame by name, or those of a matrix as x0, x1 and so on."""
    if not isinstance(table, pd.DataFrame):
        return {f"x{i}": column for i, column in enumerate(table.T)}
    names = checks.distinct_names("X", table.columns, table.shape[1])
    return {name: column for name, (_, column) in zip(names, table.items(), strict=True)}


def describe(name: str, column: Any, categorical: bool = False, max_categories: int | None = None) -> Feature:
    """Return the feature of a training column. Only the `max_categories` most common categories are kept."""
    if not categorical and _is_numeric(column):
        return Feature(name)
    codes, texts = _factorize(column)
    counts: dict[str, int] = {}
    for text, count in zip(texts, np.bincount(codes[codes >= 0], minlength=len(texts)).tolist(), strict=True):
        if text not in MISSING_TEXTS:
            counts[text] = counts.get(text, 0) + count
    common = sorted(counts, key=lambda text: (-counts[text], text))[:max_categories]
    return Feature(name, tuple(sorted(common)))


def encode(features: Sequence[Feature], table: Any, needed: Collection[int] | None = None) -> Floats:
    """Encode a DataFrame by column name, or a matrix by position. Features that are not `needed` are left as NaN."""
    columns = named_columns(table)
    if not isinstance(table, pd.DataFrame):
        if len(columns) != len(features):
            raise ValueError(f"X has {len(columns)} columns, but must have {len(features)}")
        columns = dict(zip((feature.name for feature in features), columns.values(), strict=True))
    needed = range(len(features)) if needed is None else sorted(needed)
    if absent := [features[f].name for f in needed if features[f].name not in columns]:
        raise ValueError(f"the rows have no column {quoted(absent)}; they have {quoted(columns)}")
    values = np.full((len(features), len(table)), np.nan)
    for f in needed:
        values[f] = features[f].encode(columns[features[f].name])
    return values


def is_identifier(feature: Feature, values: Floats) -> bool:
    """Tell whether an encoded column names the rows instead of describing them.

    Text does if most rows have a value of their own. Whole numbers might be measurements, so they must all differ
    and have a heading such as "id", "case" or "order_no".
    """
    if feature.categories is None and not _IDENTIFIER_NAME.fullmatch(feature.name):
        return False
    known = values[~np.isnan(values)]
    singles = int((np.unique(known, return_counts=True)[1] == 1).sum())
    if singles < _LEAST_IDENTIFIERS:
        return False
    if feature.categories is None:
        return singles == len(known) and bool((known % 1 == 0).all())
    return 2 * singles > len(known)


def as_text(value: Any) -> str:
    """Return a value's name. A gap turns a pandas column of integers into floats, so 4.0 is called 4."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def quoted(names: Iterable[Any]) -> str:
    return ", ".join(repr(str(name)) for name in names) or "none"


def _factorize(column: Any) -> tuple[Ints, list[str]]:
    """Return each row's position among the distinct values, -1 if it is missing, and those values as text."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # unhashable cells
        codes, distinct = pd.factorize(np.array([str(cell) for cell in column], object))
    return codes, [as_text(value) for value in distinct]


def _is_numeric(column: Any) -> bool:
    if column.dtype != object:
        return column.dtype.kind in "iuf"
    cells = np.asarray(column)
    return all(isinstance(cell, Real) and not isinstance(cell, bool) for cell in cells[~_is_missing(cells)])


def _is_missing(cells: np.ndarray) -> np.ndarray:
    return pd.isna(cells) | pd.Series(cells, dtype=object).isin(MISSING_TEXTS).to_numpy()


def _numbers(name: str, column: Any) -> Floats:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        numbers = np.asarray(column, np.float64)
    else:
        cells = np.asarray(column, object)
        try:
            numbers = np.where(_is_missing(cells), np.nan, cells).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"column {name!r} must hold numbers: {error}") from None
    if np.isinf(numbers).any():
        raise ValueError(f"column {name!r} holds infinity, but its numbers must be finite or missing")
    return numbers
