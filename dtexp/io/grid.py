"""The cells of a diagnosis table, sorted into names and numbers whichever way round it is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dtexp.checks import Floats
from dtexp.io.sheet import Row, Sheet

LABELS = ("outcome", "cost")
_KEYWORD = re.compile(
    r"(?:test )?(test|state|outcome|cost|prior|prevalence)(?:s| names?| probabilit(?:y|ies))? *(?:[(\[].*[)\]])?:?",
    re.I,
)


def keyword(text: str) -> str | None:
    """Return the keyword that a heading such as "Prior" or "Cost (EUR)" stands for, if any."""
    match = _KEYWORD.fullmatch(text)
    return match[1].casefold().replace("prevalence", "prior") if match else None


def is_corner(text: str) -> bool:
    return keyword(text) in ("test", "state")


@dataclass
class Grid:
    """A table as lines, each a test's outcome or the prior, with one number a state.

    Attributes:
        labels: the "test" cell of each line, and its "outcome" and "cost" cells where the table has those.
        values: `values[line, state]`.
        line_at, state_at, label_at: the row or column of the file that holds each line, state and kind of label.
    """

    sheet: Sheet
    states_in_rows: bool
    values: Floats = field(init=False)
    states: list[str] = field(default_factory=list)
    labels: dict[str, list[str]] = field(default_factory=dict)
    line_at: list[int] = field(default_factory=list)
    state_at: list[int] = field(default_factory=list)
    label_at: dict[str, int] = field(default_factory=dict)
    state_names_at: int = 0

    def error(self, message: str, line: int | None, part: int | str) -> ValueError:
        """Return an error that names a cell: of a line (None for the states' names), for a state or a label."""
        along = self.state_names_at if line is None else self.line_at[line]
        across = self.label_at[part] if isinstance(part, str) else self.state_at[part]
        return self.sheet.error_at(message, *((across, along) if self.states_in_rows else (along, across)))


def read_grid(sheet: Sheet, states_in_rows: bool) -> Grid:
    _refuse_missing_header(sheet)
    grid = Grid(sheet, states_in_rows)
    if states_in_rows:
        _read_states_down(grid)
    else:
        _read_states_across(grid)
    if not grid.states:
        raise sheet.error("the table has no states: separate the cells by commas, semicolons or tabs", sheet.header)
    if fault := first_bad_name("state", grid.states):
        raise grid.error(fault[1], None, fault[0])
    return grid


def first_bad_name(kind: str, names: Sequence[str]) -> tuple[int, str] | None:
    """Return the index of the first empty or repeated name, and what is wrong with it."""
    seen = set()
    for index, name in enumerate(names):
        if not name:
            return index, f"the cell is empty, but must hold the {kind}'s name"
        if name in seen:
            return index, f"duplicate {kind} {name!r}"
        seen.add(name)
    return None


def _read_states_across(grid: Grid) -> None:
    sheet, header = grid.sheet, grid.sheet.header
    kinds = list(map(keyword, header.cells))
    name_index = kinds.index("test") if "test" in kinds else 0
    if "prior" in kinds or kinds[name_index] == "state":
        raise _wrong_way_round(grid, header, kinds.index("prior") if "prior" in kinds else name_index)
    label_index = {"test": name_index}
    for index, kind in enumerate(kinds):
        if kind in LABELS and label_index.setdefault(kind, index) != index:
            raise sheet.error(f"duplicate {kind} column", header, index)
    state_index = [index for index in range(len(kinds)) if index not in label_index.values()]

    grid.states = [header.cells[index] for index in state_index]
    grid.state_names_at = header.number
    grid.state_at = [sheet.columns[index] for index in state_index]
    grid.label_at = {kind: sheet.columns[index] for kind, index in label_index.items()}
    grid.labels = {kind: [] for kind in label_index}
    lines = []
    for row in sheet:
        if keyword(row.cells[name_index]) in LABELS:
            raise _wrong_way_round(grid, row, name_index)
        for kind, index in label_index.items():
            grid.labels[kind].append(row.cells[index])
        grid.line_at.append(row.number)
        lines.append(sheet.numbers(row, state_index))
    grid.values = np.array(lines).reshape(len(lines), len(state_index))


def _read_states_down(grid: Grid) -> None:
    sheet, header = grid.sheet, grid.sheet.header
    kinds = list(map(keyword, header.cells))
    name_index = kinds.index("state") if "state" in kinds else 0
    line_index = [index for index in range(len(kinds)) if index != name_index]
    for index in line_index:
        if kinds[index] in LABELS:
            raise _wrong_way_round(grid, header, index)

    grid.state_names_at = sheet.columns[name_index]
    grid.line_at = [sheet.columns[index] for index in line_index]
    grid.label_at = {"test": header.number}
    grid.labels = {"test": [header.cells[index] for index in line_index]}
    states = []
    for row in sheet:
        kind = keyword(row.cells[name_index])
        if kind == "prior":
            raise _wrong_way_round(grid, row, name_index)
        if kind in LABELS:
            if grid.label_at.setdefault(kind, row.number) != row.number:
                raise sheet.error(f"duplicate {kind} row", row, name_index)
            grid.labels[kind] = [row.cells[index] for index in line_index]
        else:
            grid.states.append(row.cells[name_index])
            grid.state_at.append(row.number)
            states.append(sheet.numbers(row, line_index))
    grid.values = np.array(states).reshape(len(states), len(line_index)).T


def _wrong_way_round(grid: Grid, row: Row, index: int) -> ValueError:
    way, remedy = ("across the columns", "drop") if grid.states_in_rows else ("down the rows", "pass")
    message = f"{row.cells[index]!r} here suggests that the states run {way}: {remedy} --states-in-rows, or rename it"
    return grid.sheet.error(message, row, index)


def _refuse_missing_header(sheet: Sheet) -> None:
    """Refuse to take a row of probabilities for names. States may still be numbered."""
    first, *rest = sheet.header.cells
    if is_corner(first):
        return
    try:
        numbers = [sheet.parse(cell) for cell in rest if cell]
    except ValueError:
        return
    if keyword(first) == "prior" or len(set(numbers)) < len(numbers) or any(0 < number < 1 for number in numbers):
        raise sheet.error("numbers come before any header that names every column", sheet.header, 0)
