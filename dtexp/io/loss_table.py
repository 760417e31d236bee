"""A loss matrix in a file of its own, joined to a table by the states' names."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtexp.checks import Floats
from dtexp.io.files import FilePath
from dtexp.io.grid import first_bad_name
from dtexp.io.sheet import Row, Sheet
from dtexp.problem import Problem

_CORNER = re.compile(r"\b(?:(states?|true|actual)|actions?|decisions?)\b", re.I)


class _Heading(NamedTuple):
    name: str
    row: Row
    cell: int


def read_loss(path: FilePath, states: Sequence[str], encoding: str) -> tuple[Floats, list[str]]:
    """Return `loss[u][a]` in the order of `states`, and the actions' names."""
    sheet = Sheet(path, encoding=encoding, is_corner=lambda text: bool(_CORNER.fullmatch(text)), skip_notes=True)
    header, rows = sheet.header, list(sheet)
    corner = next((index for index, name in enumerate(header.cells) if name.casefold() == "state"), 0)
    number_cells = [index for index in range(len(header.cells)) if index != corner]
    spelling = {_composed(state): state for state in states} | {state: state for state in states}

    def heading(row: Row, cell: int) -> _Heading:
        name = row.cells[cell]
        return _Heading(spelling.get(name) or spelling.get(_composed(name), name), row, cell)

    across, down = [heading(header, cell) for cell in number_cells], [heading(row, corner) for row in rows]
    if not across or not down:
        raise sheet.error("a loss file needs a row for each state and a column for each action", sheet.header)
    matrix = np.array([sheet.numbers(row, number_cells) for row in rows])
    for line, index in np.argwhere(matrix < 0)[:1].tolist():
        message = f"{matrix[line, index]:g} is out of range: a loss cannot be negative"
        raise sheet.error(message, rows[line], number_cells[index])
    if not _states_run_down(sheet, corner, matrix, _names(down), _names(across), set(states)):
        matrix, down, across = matrix.T, across, down

    for kind, headings in (("state", down), ("action", across)):
        if fault := first_bad_name(kind, _names(headings)):
            raise sheet.error(fault[1], headings[fault[0]].row, headings[fault[0]].cell)
    _check_states(sheet, down, states)
    # Actions that name the states take their order, so that shuffling the file cannot change a tie.
    actions = list(states) if set(_names(across)) == set(states) else _names(across)
    return matrix[np.ix_(_positions(states, _names(down)), _positions(actions, _names(across)))], actions


def loss_rows(problem: Problem) -> Iterator[list[str | float]]:
    yield ["state", *problem.actions]
    for state, losses in zip(problem.states, problem.loss, strict=True):
        yield [state, *losses.tolist()]


def _states_run_down(
    sheet: Sheet, corner: int, matrix: Floats, down: list[str], across: list[str], states: set[str]
) -> bool:
    if word := _CORNER.search(sheet.header.cells[corner]):
        return bool(word[1])
    if states.isdisjoint(across) or states.isdisjoint(down):
        return states.isdisjoint(across)
    if sorted(down) == sorted(across):
        square = matrix[:, _positions(down, across)]
        if np.array_equal(square, square.T):
            return True
    strangers = [name for name in down + across if name not in states]
    detail = f", and {strangers[0]!r} may be an action or an unknown state" if strangers else ""
    remedy = "write 'state' here if each row is a true state, or 'action' if it is an action"
    raise sheet.error(f"both rows and columns name states{detail}: {remedy}", sheet.header, corner)


def _check_states(sheet: Sheet, headings: list[_Heading], states: Sequence[str]) -> None:
    known, listed = set(states), set(_names(headings))
    missing = [state for state in states if state not in listed]
    for name, row, cell in headings:
        if name not in known:
            hint = f" (the table's {missing[0]!r} is not listed)" if missing else ""
            raise sheet.error(f"unknown state {name!r}{hint}", row, cell)
    if missing:
        raise sheet.error(f"the state {missing[0]!r} is not listed", sheet.header, 0)


def _composed(name: str) -> str:
    """An accent may be stored with its letter or after it, and looks the same either way."""
    return unicodedata.normalize("NFC", name)


def _names(headings: list[_Heading]) -> list[str]:
    return [heading.name for heading in headings]


def _positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(names)}
    return [position[name] for name in wanted]
