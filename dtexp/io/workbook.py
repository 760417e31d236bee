"""Read and write xlsx workbooks."""

import datetime
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from dtexp.io.files import FilePath

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1 << 20, 1 << 14, 32_767
MAX_UNPACKED_GB = 4  # about 100 million cells, and known without parsing them
_ROWS_SEARCHED = 50


def read_workbook(path: FilePath, sheet: str | None) -> tuple[str | None, Iterator[list[str]]]:
    """Return a sheet's name, if the workbook has several, and every row of it as text, from row 1.

    By default the sheet is the first visible one that has more than a column of notes.
    """
    content = io.BytesIO(Path(path).read_bytes())
    try:
        if sum(part.file_size for part in ZipFile(content).infolist()) > MAX_UNPACKED_GB * 1e9:
            raise ValueError(f"{path}: the workbook unpacks to more than {MAX_UNPACKED_GB} GB, which is the limit")
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        page = _find_sheet(path, book, sheet)
    except BadZipFile:
        raise ValueError(f"{path}: not an xlsx workbook, or one that is damaged or has a password") from None
    except CalamineError as error:
        raise ValueError(f"{path}: the workbook is damaged, or has a cell far outside its table: {error}") from None
    return page.name if len(book.sheet_names) > 1 else None, _rows(page)


def write_workbook(path: FilePath, rows: Iterable[Sequence[str | float]]) -> None:
    """Write one sheet in which text is always text, never a formula."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    page = book.create_sheet()
    try:
        for number, row in enumerate(rows, start=1):
            if number > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise ValueError(f"a workbook holds at most {MAX_ROWS:,} rows by {MAX_COLUMNS:,} columns: write a .csv")
            page.append([_text_cell(page, value) if isinstance(value, str) else value for value in row])
    finally:
        book.save(path)  # also removes openpyxl's scratch file


def _rows(page: CalamineSheet) -> Iterator[list[str]]:
    margin = [""] * (page.start or (0, 0))[1]  # the reader keeps empty rows above, but not empty columns to the left
    for values in page.iter_rows(preserve_errors=True):
        yield [*margin, *map(_as_text, values)]


def _find_sheet(path: FilePath, book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not sheets:
        raise ValueError(f"{path}: the workbook is damaged, or has only charts")
    # A sweep's settings give the sheet "2024" as a number.
    candidates = [sheet for sheet in sheets if name is None or sheet.name.casefold() == str(name).casefold()]
    if not candidates:
        raise ValueError(f"{path}: there is no sheet {name!r}, only {', '.join(map(repr, book.sheet_names))}")
    for sheet in candidates:
        if sheet.visible == SheetVisibleEnum.Visible:
            page = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            if any(sum(map(bool, row)) > 1 for row in islice(_rows(page), _ROWS_SEARCHED)):
                return page
    return book.get_sheet_by_name(candidates[0].name, load_merged_cells=False)


def _as_text(value: Any) -> str:
    if isinstance(value, float):  # as whole numbers are too
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.value if isinstance(value, CellError) else str(value)


def _text_cell(page: Any, text: str) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if not text:
        return None
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a workbook's cell holds at most {MAX_CHARACTERS:,} characters: write a .csv")
    cell = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(" ", text))
    cell.data_type = "s"
    return cell
