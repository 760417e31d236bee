"""Read a problem from a diagnosis table, and write one back. docs/tables.md describes the format."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dtexp.checks import ROUNDING_TOLERANCE, Floats, Names
from dtexp.io.files import FilePath, check_target
from dtexp.io.grid import LABELS, Grid, first_bad_name, is_corner, keyword, read_grid
from dtexp.io.loss_table import loss_rows, read_loss
from dtexp.io.rows import SUFFIXES, write_rows
from dtexp.io.sheet import Sheet
from dtexp.problem import DEFAULT_RHO, Problem

EXAMPLE_TABLE = Path(__file__).with_name("pump.csv")

_BINARY = ("0", "1")
_PAIRS = {"1": "0", "yes": "no", "true": "false", "positive": "negative", "present": "absent", "fail": "pass", "+": "-"}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
_LEAST_SLACK, _MOST_SLACK = 0.01, 0.25


def read_problem(
    path: FilePath,
    rho: float = DEFAULT_RHO,
    *,
    loss: FilePath | None = None,
    states_in_rows: bool = False,
    repeatable: bool = False,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
) -> Problem:
    """Return the problem in a CSV, TSV or xlsx table of up to 100 million cells.

    Args:
        path: a table with the states across and the tests down.
        rho: the weight of the loss, in units of test cost.
        loss: a second file, with the loss of each action in each state.
        states_in_rows: whether the table is transposed, with the states down the rows.
        repeatable: whether a test may be run again, with an independent result.
        sheet: the table's sheet in a workbook; by default the first.
        encoding: the encoding of text files.

    Raises:
        ValueError: one line that names the file, row and column at fault.
    """
    grid = read_grid(Sheet(path, sheet=sheet, encoding=encoding, is_corner=is_corner, skip_notes=True), states_in_rows)
    prior_line, tests = _group_lines(grid)
    _check_range(grid, prior_line)
    matrix, actions = (None, None) if loss is None else read_loss(loss, grid.states, encoding)
    return Problem(
        prior=np.full(len(grid.states), 1 / len(grid.states)) if prior_line is None else _prior(grid, prior_line),
        outcomes=[_outcomes(grid, lines) for lines in tests.values()],
        likelihood=[_likelihood(grid, name, lines) for name, lines in tests.items()],
        test_costs=[_cost(grid, lines) for lines in tests.values()] if "cost" in grid.labels else None,
        rho=rho,
        loss=matrix,
        repeatable=repeatable,
        states=grid.states,
        tests=list(tests),
        actions=actions,
    )


def write_problem(problem: Problem, path: FilePath, *, loss: FilePath | None = None) -> None:
    """Write a table that `read_problem` reads back. It holds neither rho nor `repeatable`.

    A problem with its own loss matrix or actions needs a second file, `loss`.
    """
    if loss is None and not (problem.has_hamming_loss and problem.actions == problem.states):
        raise ValueError("loss must name a second file, as the problem has its own loss matrix or actions")
    if loss is not None and Path(loss).resolve() == Path(path).resolve():
        raise ValueError("loss must name another file than the table")
    for name in (*problem.states, *problem.tests):
        if keyword(name) in (*LABELS, "prior") or not name.strip():
            raise ValueError(f"a table cannot have a state or test named {name!r}: rename it")
    check_target(path, SUFFIXES)
    if loss is not None:
        write_rows(loss, loss_rows(problem))
    write_rows(path, _table_rows(problem))


def _table_rows(problem: Problem) -> Iterator[list[str | float]]:
    has_outcomes = any(names != _BINARY for names in problem.outcomes)
    has_costs = bool((problem.test_costs != 1).any())

    def labels(test: str, outcome: str, cost: str | float) -> list[str | float]:
        return [test, *[outcome] * has_outcomes, *[cost] * has_costs]

    yield [*labels("test", "outcome", "cost"), *problem.states]
    yield labels("prior", "", "") + problem.prior.tolist()
    for t, (test, names) in enumerate(zip(problem.tests, problem.outcomes, strict=True)):
        for x, outcome in [(1, "")] if names == _BINARY else enumerate(names):
            yield labels(test, outcome, float(problem.test_costs[t])) + problem.likelihood[t][:, x].tolist()


def _group_lines(grid: Grid) -> tuple[int | None, dict[str, list[int]]]:
    """Return the prior's line, and each test's lines."""
    prior_line, previous = None, ""
    tests: dict[str, list[int]] = {}
    for line, name in enumerate(grid.labels["test"]):
        if not name and _outcome(grid, line):
            name = previous  # as under a merged cell
        if not name:
            raise grid.error("the cell is empty, but must hold the test's name", line, "test")
        if keyword(name) == "prior":
            if prior_line is not None:
                raise grid.error("duplicate prior", line, "test")
            prior_line, previous = line, ""
        elif name in tests and not (_outcome(grid, line) or _outcome(grid, tests[name][0])):
            raise grid.error(f"duplicate test {name!r}", line, "test")
        else:
            tests.setdefault(name, []).append(line)
            previous = name
    if not tests:
        raise grid.sheet.error("the table has no tests")
    _refuse_split_tests(grid, tests)
    return prior_line, tests


def _refuse_split_tests(grid: Grid, tests: dict[str, list[int]]) -> None:
    """Refuse "Leak, yes" beside "leak, no": as two binary tests, they would count one result twice."""
    spellings: dict[str, str] = {}
    for name, lines in tests.items():
        if _outcome(grid, lines[0]):
            first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if {_outcome(grid, line) for line in lines}.isdisjoint(_outcome(grid, line) for line in tests[first]):
                raise grid.error(f"{name!r} and {first!r} look like one test: spell them alike", lines[0], "test")


def _outcome(grid: Grid, line: int) -> str:
    return grid.labels["outcome"][line] if "outcome" in grid.labels else ""


def _check_range(grid: Grid, prior_line: int | None) -> None:
    faults = grid.values > 1
    if prior_line is not None:
        faults[prior_line] = False
    faults |= grid.values < 0
    if faults.any():
        line, state = map(int, np.unravel_index(faults.argmax(), faults.shape))
        value = grid.values[line, state]
        hint = f" (for a percentage, write {value:.10g}%)" if 2 <= value <= 100 else ""
        if line == 0 and prior_line is None and value > 1:
            hint += ", and counts must be named 'prior'"
        rule = "a prior cannot be negative" if line == prior_line else f"a probability is from 0 to 1{hint}"
        raise grid.error(f"{value:.10g} is out of range: {rule}", line, state)


def _prior(grid: Grid, line: int) -> Floats:
    for kind in LABELS:
        if kind in grid.labels and grid.labels[kind][line].strip("0.,-\u2013\u2014").casefold() not in ("", "n/a"):
            raise grid.error(f"the prior has no {kind}, so this cell must be empty", line, kind)
    weights = grid.values[line]
    total = weights.sum()
    are_counts = total > 0 and weights[weights > 0].min() >= 1
    if not (are_counts or _rounds_to_one(weights) or _rounds_to_one(weights / 100)):
        message = f"the prior sums to {total:.6g}: give probabilities that sum to 1, or counts (0, or 1 or more)"
        raise grid.error(message, line, "test")
    return weights if abs(total - 1) <= ROUNDING_TOLERANCE else weights / total


def _rounds_to_one(chances: Floats) -> bool:
    """Return whether rounding, to two decimals or to as many as are shown, explains why the sum is not 1."""
    decimals = next((n for n in range(2, 9) if np.allclose(chances, chances.round(n), rtol=0, atol=1e-12)), 9)
    slack = np.clip(len(chances) * 0.5 * 10.0**-decimals, _LEAST_SLACK, _MOST_SLACK)
    return bool(abs(chances.sum() - 1) <= slack + 1e-12)


def _likelihood(grid: Grid, test: str, lines: list[int]) -> Floats:
    chances = grid.values[lines]
    if len(lines) == 1:
        return np.concatenate([1 - chances, chances]).T
    totals = chances.sum(axis=0)
    excess = np.abs(totals - 1)
    for state in np.flatnonzero(excess > _LEAST_SLACK + 1e-12).tolist():
        if not _rounds_to_one(chances[:, state]):
            total = f"{totals[state]:.6g} for {grid.states[state]!r}"
            message = f"the {len(lines)} outcomes of {test!r} sum to {total}, but must sum to 1"
            raise grid.error(message, lines[0], state)
    return (chances / np.where(excess > ROUNDING_TOLERANCE, totals, 1)).T


def _outcomes(grid: Grid, lines: list[int]) -> Names:
    names = tuple(_outcome(grid, line) for line in lines)
    if len(names) == 1:
        return (_OPPOSITES.get(names[0].casefold(), f"not {names[0]}"), names[0]) if names[0] else _BINARY
    if fault := first_bad_name("outcome", names):
        raise grid.error(fault[1], lines[fault[0]], "outcome")
    return names


def _cost(grid: Grid, lines: list[int]) -> float:
    """Return a test's cost, which may stand on any or all of its lines."""
    cells = grid.labels["cost"]
    costs: list[float] = []
    for line in [line for line in lines if cells[line]] or lines:
        try:
            costs.append(grid.sheet.parse(cells[line]))
        except ValueError as error:
            raise grid.error(str(error), line, "cost") from None
        if costs[-1] < 0:
            raise grid.error(f"{cells[line]} is out of range: a cost cannot be negative", line, "cost")
        if costs[-1] != costs[0]:
            raise grid.error(f"the same test has two costs, {costs[0]:g} and {costs[-1]:g}", line, "cost")
    return costs[0]
