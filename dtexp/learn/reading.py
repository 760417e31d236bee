"""Read labelled rows, new rows and the prices of tests from CSV, TSV or xlsx files."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from dtexp.checks import Floats, Names
from dtexp.io.files import FilePath
from dtexp.io.numerals import parse_number
from dtexp.io.sheet import Sheet
from dtexp.learn.features import MISSING_TEXTS, Feature, quoted

# Among words, "NA" or "none" may well be a category.
_MISSING_NUMBERS = {*MISSING_TEXTS, "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_NUMBERS_PER_WORD = 5  # with this many different numbers for each word in a column, the word is taken for a slip
_MANY_CLASSES = 20
_COST_HEADINGS = ("cost", "costs", "price")


class RowFile:
    """The cells of a file with one case a row. Columns are found by their heading, in any letter case."""

    def __init__(self, path: FilePath, **file_options: Any) -> None:
        self.sheet = Sheet(path, **file_options)
        self.rows = list(self.sheet)
        self.names = self.sheet.header.cells
        for index, name in enumerate(self.names):
            if name and name in self.names[:index]:
                raise self.sheet.error(f"two columns have the heading {name!r}", self.sheet.header, index)

    def find(self, name: str) -> int:
        if (found := _match(name, self.names)) is None:
            raise self.sheet.error(f"there is no column {name!r}; the columns are {quoted(self.names)}")
        return self.names.index(found)

    def labelled(
        self, target: str | None, categorical: Iterable[str] = (), ignore: Iterable[str] = ()
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Return the features and the classes. A column without a heading, such as a row index, is no feature."""
        target_index = len(self.names) - 1 if target is None else self.find(target)
        forced, left_out = set(map(self.find, categorical)), {target_index, *map(self.find, ignore)}
        if not self.rows:
            raise self.sheet.error("there are no rows below the headings")
        columns = {
            name: self._numbers(i) if i not in forced and self._holds_numbers(i) else self._cells[i]
            for i, name in enumerate(self.names)
            if name and i not in left_out
        }
        if not columns:
            raise self.sheet.error(f"there is no column to learn from besides {self.names[target_index]!r}")
        return pd.DataFrame(columns), pd.Series(self._classes(target_index), name=self.names[target_index])

    def like(self, features: Iterable[Feature]) -> pd.DataFrame:
        """Return the columns of these features, read as they were in training."""
        columns: dict[str, Any] = {}
        for feature in features:
            index = self.find(feature.name)
            is_numeric = feature.categories is None
            columns[feature.name] = self._numbers(index) if is_numeric else self._texts(index, feature.categories or ())
        return pd.DataFrame(columns, index=range(len(self.rows)))

    @cached_property
    def _cells(self) -> np.ndarray:
        """`_cells[column, row]`, with accents in one Unicode form, so that what looks alike is alike."""
        codes, texts = pd.factorize(np.array([cell for row in self.rows for cell in row.cells], object))
        return np.array([normalize("NFC", text) for text in texts], object)[codes].reshape(-1, len(self.names)).T

    def _holds_numbers(self, index: int) -> bool:
        counts = Counter(self._cells[index])
        filled = [text for text in counts if text.casefold() not in _MISSING_NUMBERS]
        words = [text for text in filled if not _is_number(text)]
        n_numbers = len(filled) - len(words)
        if (
            words
            and n_numbers >= _NUMBERS_PER_WORD * len(words)
            and 2 * sum(map(counts.__getitem__, words)) < len(self.rows)
        ):
            raise self._error(
                f"{words[0]!r} is not a number, though most of {self.names[index]!r} is: correct it, "
                "write ? if it is missing, or declare the column categorical",
                index,
                words[0],
            )
        return n_numbers > 0 and not words

    def _numbers(self, index: int) -> Floats:
        codes, texts = pd.factorize(self._cells[index])
        numbers = []
        for text in texts:
            try:
                numbers.append(np.nan if text.casefold() in _MISSING_NUMBERS else self.sheet.parse(text))
            except ValueError as error:
                raise self._error(str(error), index, text) from None
        return np.array(numbers)[codes]

    def _texts(self, index: int, categories: Names) -> np.ndarray:
        """Spreadsheets save 1.0 as 1 and true as TRUE, so a cell may be spelt unlike its category."""
        codes, texts = pd.factorize(self._cells[index])
        listed, spellings = set(categories), _unambiguous(categories, self._meaning)
        matches = [text if text in listed else spellings.get(self._meaning(text), text) for text in texts]
        return np.array(matches, object)[codes]

    def _meaning(self, text: str) -> float | str:
        with suppress(ValueError):
            return self.sheet.parse(text)
        return _folded(text)

    def _classes(self, index: int) -> np.ndarray:
        distinct = dict.fromkeys(self._cells[index])
        for text in distinct:
            if text in MISSING_TEXTS:
                raise self._error("the class is missing: fill it in, or delete the row", index, text)
        if len(distinct) > max(_MANY_CLASSES, len(self.rows) // 2):
            raise self.sheet.error(
                f"{self.names[index]!r} has {len(distinct)} different values in {len(self.rows)} rows, "
                "but the target must be a class that many rows share"
            )
        return self._cells[index]

    def _error(self, message: str, index: int, text: str) -> ValueError:
        return self.sheet.error(message, self.rows[self._cells[index].tolist().index(text)], index)


def read_rows(
    path: FilePath,
    target: str | None = None,
    *,
    categorical: Iterable[str] = (),
    ignore: Iterable[str] = (),
    **file_options: Any,
) -> tuple[pd.DataFrame, pd.Series]:
    """Return (X, y) from a file with one case a row. The classes are text, from the last column by default.

    A column is numeric if all its cells are numbers or missing, unless it is listed in `categorical`.
    The `file_options` are `sheet` and `encoding`.
    """
    return RowFile(path, **file_options).labelled(target, categorical, ignore)


def read_costs(path: FilePath, features: Iterable[str], **file_options: Any) -> dict[str, float]:
    """Return the cost of each of the `features` from a file of names and costs. Its other rows are not used."""
    sheet = Sheet(path, **file_options)
    headings = [_folded(cell) for cell in sheet.header.cells]
    cost = next((i for i, heading in enumerate(headings) if heading in _COST_HEADINGS), 1)
    if len(headings) < 2 or (len(headings) > 2 and headings[cost] not in _COST_HEADINGS):
        raise sheet.error("a file of costs needs a column of names and a column headed cost", sheet.header)
    name = next(i for i, heading in enumerate(headings) if i != cost and (heading or len(headings) == 2))
    rows = {}
    for row in [sheet.header, *sheet] if _is_number(headings[cost]) else sheet:
        if row.cells[name] and row.cells[name] in rows:
            raise sheet.error(f"{row.cells[name]!r} has a cost already", row, name)
        rows[row.cells[name]] = row
    costs = {}
    for feature in features:
        if (found := _match(feature, list(rows))) is None:
            raise sheet.error(f"there is no cost for {feature!r}; the file has {quoted(rows)}")
        costs[feature] = sheet.number(rows[found], cost)
        if costs[feature] < 0:
            raise sheet.error(f"a cost must be 0 or more, not {costs[feature]:g}", rows[found], cost)
    return costs


def _is_number(text: str) -> bool:
    try:
        parse_number(text, ".")
    except ValueError:
        return False
    return True


def _folded(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())


def _match(text: str, names: Sequence[str]) -> str | None:
    return text if text in names else _unambiguous(names, _folded).get(_folded(text))


def _unambiguous(names: Sequence[str], key: Callable[[str], Hashable]) -> dict[Hashable, str]:
    counts = Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}
