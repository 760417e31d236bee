"""Write rows of text and numbers as CSV, TSV or xlsx, so that no name can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from dtexp.io.files import FilePath, check_target, replacing

Rows = Iterable[Sequence[str | float]]

SUFFIXES = (".csv", ".tsv", ".xlsx")
_FORMULA = re.compile(r"(?![+-][\d.]*\Z)'*[=+\-@]")  # a lone sign or a signed number is harmless


def write_rows(path: FilePath, rows: Rows) -> None:
    """Write a spreadsheet in the format that its suffix names."""
    suffix = check_target(path, SUFFIXES)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            from dtexp.io.workbook import write_workbook

            write_workbook(scratch, rows)
        else:
            with open(scratch, "w", encoding="utf-8", newline="") as file:
                _write_text(file, rows, "\t" if suffix == ".tsv" else ",")


def csv_text(rows: Rows) -> str:
    """Return what `write_rows` would put in a CSV file."""
    text = io.StringIO()
    _write_text(text, rows, ",")
    return text.getvalue()


def _write_text(file: TextIO, rows: Rows, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    for row in rows:
        writer.writerow([_guarded(cell) if isinstance(cell, str) else cell for cell in row])


def _guarded(text: str) -> str:
    """Put an apostrophe before would-be formulas; `Sheet` takes it off again."""
    # With "\n" as the line end, the csv module would leave a carriage return unquoted.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text.lstrip()}" if _FORMULA.match(text.lstrip()) else text
