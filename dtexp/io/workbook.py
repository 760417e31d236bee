"""Read and write xlsx workbooks."""

import datetime
import io
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from dtexp.io.files import FilePath

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1 << 20, 1 << 14, 32_767
MAX_UNPACKED_GB = 4  # about 100 million cells, and known without parsing them
_ROWS_SEARCHED = 50


def read_workbook(path: FilePath, sheet: str | None) -> tuple[str | None, Iterator[list[str]]]:
    """Return a sheet's name, if the workbook has several, and every row of it as text, from row 1.

    By default the sheet is the first visible one that has more than a column of notes.
    """
    content = io.BytesIO(Path(path).read_bytes())
    with _reporting_damage(path), warnings.catch_warnings():
        if sum(part.file_size for part in ZipFile(content).infolist()) > MAX_UNPACKED_GB * 1e9:
            raise ValueError(f"{path}: the workbook unpacks to more than {MAX_UNPACKED_GB} GB, which is the limit")
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    page = _find_sheet(path, book, sheet)
    return page.title if len(book.sheetnames) > 1 else None, _rows(path, page)


def write_workbook(path: FilePath, rows: Iterable[Sequence[str | float]]) -> None:
    """Write one sheet in which text is always text, never a formula."""
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet()
    try:
        for number, row in enumerate(rows, start=1):
            if number > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise ValueError(f"a workbook holds at most {MAX_ROWS:,} rows by {MAX_COLUMNS:,} columns: write a .csv")
            page.append([_text_cell(page, value) if isinstance(value, str) else value for value in row])
    finally:
        book.save(path)  # also removes openpyxl's scratch file


@contextmanager
def _reporting_damage(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, KeyError, OSError, ParseError, zlib.error):
        raise ValueError(f"{path}: not an xlsx workbook, or one that is damaged or has a password") from None


def _rows(path: FilePath, page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    with _reporting_damage(path):
        for values in page.iter_rows(values_only=True):
            yield list(map(_as_text, values))


def _find_sheet(path: FilePath, book: Any, name: str | None) -> Any:
    pages = [page for page in book.worksheets if name is None or page.title.casefold() == name.casefold()]
    if not pages:
        raise ValueError(f"{path}: there is no sheet {name!r}, only {', '.join(map(repr, book.sheetnames))}")
    for page in pages:
        first_rows = islice(_rows(path, page), _ROWS_SEARCHED)
        if page.sheet_state == "visible" and any(sum(map(bool, row)) > 1 for row in first_rows):
            return page
    return pages[0]


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _text_cell(page: Any, text: str) -> Any:
    if not text:
        return None
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a workbook's cell holds at most {MAX_CHARACTERS:,} characters: write a .csv")
    cell = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(" ", text))
    cell.data_type = "s"
    return cell
