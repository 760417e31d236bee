"""Read a CSV, TSV or xlsx file as a header and rows of text, remembering where each cell was."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtexp.checks import Floats
from dtexp.io.files import FilePath
from dtexp.io.numerals import decimal_marks, looks_numeric, parse_number, parse_plain_numbers

MAX_CELLS = 100_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_SEPARATORS = "\t;,|"  # a tie goes to the first: commas between semicolons are decimal marks
_END = "\0end\0"
_SAMPLE_ROWS = 50
_SAMPLE_COLUMNS = 200
_NOTES = re.compile(r"(note|comment|remark|description|source|reference)s?", re.I)
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")


class Row(NamedTuple):
    """The cells of a row without surrounding spaces, and its number as a spreadsheet shows it."""

    number: int
    cells: list[str]


class Sheet:
    """A file's header and, by iterating once, the rows below it, each with as many cells as the header.

    Cells stay text: "007" and "NA" are as typed. Empty rows and columns, and titles above the header, are left out.
    With `skip_notes`, so is a column of words under a heading such as "Notes".

    Attributes:
        header: the first row that is as wide as most rows are, or a row near it whose first cell `is_corner`.
        columns: the file's column number of each cell in a row, from 1.
    """

    def __init__(
        self,
        path: FilePath,
        *,
        sheet: str | None = None,
        encoding: str = "utf-8-sig",
        is_corner: Callable[[str], bool] = lambda text: False,
        skip_notes: bool = False,
    ) -> None:
        self.path = path
        self._name = str(path)
        self._separator = ""
        rows = self._filled_rows(self._open(sheet, encoding))
        sample = list(islice(rows, _SAMPLE_ROWS))
        if not sample:
            raise self.error("the file is empty")
        sample = sample[_header_index(sample, is_corner) :]
        width = len(sample[0].cells)
        self._headed = {i + 1 for i in range(width) if any(any(row.cells[i : i + 1]) for row in sample)}
        self.columns = [n for n in sorted(self._headed) if not (skip_notes and _holds_notes(sample, n - 1))]
        self._decimal_mark = self._find_decimal_mark(sample[1:])
        self._rows = map(self._aligned, chain(sample, rows))
        self.header = next(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def error(self, message: str, row: Row | None = None, index: int | None = None) -> ValueError:
        """Return an error of one line that names the file, the row, and the column of `row.cells[index]`."""
        return self.error_at(message, row.number if row else None, None if index is None else self.columns[index])

    def error_at(self, message: str, row: int | None, column: int | None) -> ValueError:
        place = [self._name, row and f"row {row}", column and f"column {column} ({_column_letters(column)})"]
        return ValueError(f"{', '.join(part for part in place if part)}: {message}")

    def parse(self, text: str) -> float:
        """Return the number in a text, read with this file's decimal mark, or raise a ValueError."""
        return parse_number(text, self._decimal_mark)

    def number(self, row: Row, index: int) -> float:
        """Return the finite number in `row.cells[index]`, or raise an error that names the cell."""
        try:
            return self.parse(row.cells[index])
        except ValueError as error:
            raise self.error(str(error), row, index) from None

    def numbers(self, row: Row, indices: Sequence[int]) -> Floats:
        """Return `number(row, index)` for many cells."""
        plain = parse_plain_numbers(map(row.cells.__getitem__, indices), self._decimal_mark)
        if plain is not None and len(plain) == len(indices):
            return plain
        return np.array([self.number(row, index) for index in indices])

    def _open(self, sheet: str | None, encoding: str) -> Iterator[list[str]]:
        suffix = Path(self.path).suffix.lower()
        if suffix in _OTHER_WORKBOOKS:
            raise self.error(f"{suffix} files cannot be read: save it as .xlsx or CSV")
        if suffix in WORKBOOK_SUFFIXES:
            from dtexp.io.workbook import read_workbook

            title, rows = read_workbook(self.path, sheet)
            self._name += f", sheet {title!r}" if title else ""
            return rows
        if sheet is not None:
            raise self.error(f"there is no sheet {sheet!r}, as only .xlsx files have sheets")
        return self._text_rows(encoding)

    def _text_rows(self, encoding: str) -> Iterator[list[str]]:
        try:
            with open(self.path, encoding=encoding, newline="") as file:
                head = list(islice(file, 4 * _SAMPLE_ROWS))
                if any("\0" in line for line in head):
                    raise UnicodeError
                self._separator = max(_SEPARATORS, key=lambda separator: _rows_alike(head, separator))
                self._refuse_oversized_text()
                yield from self._split(chain(head, file))
        except UnicodeError:
            name = encoding.removesuffix("-sig").upper()
            raise self.error(f'not {name} text: save it as "CSV UTF-8" or .xlsx, or give its --encoding') from None
        except LookupError:
            raise ValueError(f"encoding must be a name such as cp1251 or utf-16, not {encoding!r}") from None

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield the rows. An open quote would silently swallow the rest of the file, and so the end mark with it."""
        number = 1
        with suppress(csv.Error):  # a cell that outgrew the csv module's limit
            for cells in csv.reader(chain(lines, [_END]), delimiter=self._separator, skipinitialspace=True):
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    break
                yield cells
                number += 1
        raise self.error_at("a quote is never closed", number, None)

    def _refuse_oversized_text(self) -> None:
        if Path(self.path).stat().st_size > MAX_CELLS:
            with open(self.path, "rb") as file:
                n_cells = 0
                while block := file.read(1 << 20):
                    n_cells += block.count(self._separator.encode())
                    self._check_size(n_cells)

    def _check_size(self, n_cells: int) -> None:
        if n_cells > MAX_CELLS:
            raise self.error(f"the file has more than {MAX_CELLS:,} cells, which is the limit")

    def _filled_rows(self, raw_rows: Iterator[list[str]]) -> Iterator[Row]:
        n_cells = 0
        for number, raw in enumerate(raw_rows, start=1):
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if "'" in "".join(cells):
                cells = [cell[1:] if self._separator and _FORMULA_GUARD.match(cell) else cell for cell in cells]
            self._check_size(n_cells := n_cells + len(cells))
            if cells:
                yield Row(number, cells)

    def _find_decimal_mark(self, rows: list[Row]) -> str | None:
        marks = decimal_marks(cell for row in rows for cell in row.cells[:_SAMPLE_COLUMNS])
        if not self._separator:  # a workbook's numbers always arrive with a point
            return "."
        if len(marks) == 1:
            return marks.pop()
        return "." if self._separator == "," else None

    def _aligned(self, row: Row) -> Row:
        if len(row.cells) == len(self.columns) == self.columns[-1]:
            return row
        for column, cell in enumerate(row.cells, start=1):
            if cell and column not in self._headed:
                hint = "; a decimal comma needs quotes, or semicolons between cells" if self._separator == "," else ""
                raise self.error_at(f"{cell!r} is in a column that has no heading{hint}", row.number, column)
        return Row(row.number, [row.cells[column - 1] if column <= len(row.cells) else "" for column in self.columns])


def _header_index(rows: list[Row], is_corner: Callable[[str], bool]) -> int:
    usual_width, _ = _usual_width(len(row.cells) for row in rows)
    first_wide = next(index for index, row in enumerate(rows) if len(row.cells) >= usual_width)
    # A header may lack its last name, or stand under a title that spills into as many cells.
    if not any(is_corner(cell) for cell in rows[first_wide].cells):
        for index, row in reversed(list(enumerate(rows[: first_wide + 2]))):
            filled = [cell for cell in row.cells if cell]
            if 2 * len(filled) > usual_width and is_corner(filled[0]) and not decimal_marks(filled):
                return index
    return first_wide


def _holds_notes(rows: list[Row], index: int) -> bool:
    heading, *cells = ("".join(row.cells[index : index + 1]) for row in rows)
    return bool(_NOTES.fullmatch(heading)) and 2 * sum(map(looks_numeric, cells)) < len(cells)


def _usual_width(widths: Iterable[int]) -> tuple[int, int]:
    """Return the commonest width above 1, and the number of rows that have it."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts.items(), key=lambda item: item[::-1], default=(1, 0))


def _rows_alike(lines: list[str], separator: str) -> int:
    try:
        return _usual_width(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))[1]
    except csv.Error:
        return 0


def _column_letters(column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters
