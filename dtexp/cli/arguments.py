"""Flags that several subcommands share."""

import argparse
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from dtexp.io import export
from dtexp.io.files import check_target
from dtexp.io.table import read_problem
from dtexp.options import SolverOptions
from dtexp.problem import DEFAULT_RHO, Problem
from dtexp.tree import Tree

RHO_HELP = "what one error costs, in units of test cost"


def add_file_arguments(parser: Any) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    parser.add_argument("--encoding", default="utf-8-sig", metavar="NAME", help="of text files (default: UTF-8)")


def add_table_arguments(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    summary = "a CSV, TSV or xlsx file with the states across and the tests down"
    parser.add_argument("table", metavar="TABLE", nargs="?" if optional else None, help=summary)
    group = parser.add_argument_group("the table")
    group.add_argument("--loss", metavar="FILE", help="the loss of each action (columns) in each state (rows)")
    group.add_argument("--states-in-rows", action="store_true", help="the states run down and the tests across")
    group.add_argument("--repeatable", action="store_true", help="a test may be run again, with an independent result")
    add_file_arguments(group)


def table_problem(args: argparse.Namespace, rho: float | None = None) -> Problem:
    return read_problem(
        args.table,
        DEFAULT_RHO if rho is None else rho,
        loss=args.loss,
        states_in_rows=args.states_in_rows,
        repeatable=args.repeatable,
        sheet=args.sheet,
        encoding=args.encoding,
    )


def add_tree_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tree", metavar="TREE", help="a tree written by --save tree.json or by --json")
    parser.add_argument("--rho", type=float, metavar="R", help=f"{RHO_HELP} (default: as the tree was solved)")


def add_solver_arguments(parser: argparse.ArgumentParser, **overrides: tuple[Any, str]) -> None:
    """Add a flag for each field of `SolverOptions`. An override gives a field another (default, help)."""
    group = parser.add_argument_group("the solver")
    hints = get_type_hints(SolverOptions)
    for option in fields(SolverOptions):
        default, summary = overrides.get(option.name, (option.default, option.metadata["help"]))
        kind, *or_none = get_args(hints[option.name]) or [hints[option.name]]
        read = whole_number if kind is int else kind
        settings: dict[str, Any] = {"type": _or_none(read) if or_none else read, "choices": option.metadata["choices"]}
        if kind is bool:
            settings = {"action": argparse.BooleanOptionalAction}
        elif not settings["choices"]:
            settings["metavar"] = "N" if kind is int else "X"
        summary = summary.replace("%", "%%") + ("" if default is None else " (default: %(default)s)")
        group.add_argument(f"--{option.name.replace('_', '-')}", default=default, help=summary, **settings)


def solver_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the solver's flags as checked keywords of `dtexp.solve`."""
    options = {option.name: getattr(args, option.name) for option in fields(SolverOptions)}
    SolverOptions(**options)
    return options


def add_output_arguments(parser: argparse.ArgumentParser, what: str = "the tree") -> None:
    formats = ".json to load back, .txt for a numbered key, .csv or .xlsx for rules, .dot, .png, .svg or .pdf"
    summary = f"write {what}: {formats}; may be repeated"
    parser.add_argument("--save", action="append", default=[], metavar="FILE", help=summary)
    summary = "fold unlikely branches until N ends are left, or 'all' to fold none (JSON and rules are never folded)"
    parser.add_argument("--max-leaves", type=_leaves, metavar="N", help=summary)


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--details", action="store_true", help="add posteriors, confusions and the use of each test")
    parser.add_argument("--json", action="store_true", help="print only JSON")


def check_outputs(args: argparse.Namespace, paths: Iterable[str], suffixes: Sequence[str] = export.SUFFIXES) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is one of the command's inputs."""
    inputs = [Path(name) for key in ("table", "loss", "tree") if (name := getattr(args, key, None))]
    for path in paths:
        check_target(path, suffixes)
        if Path(path).exists() and any(source.exists() and source.samefile(path) for source in inputs):
            raise ValueError(f"cannot write {path}: it is an input of this command")


def save_outputs(args: argparse.Namespace, tree: Tree, problem: Problem | None, note: str | None = None) -> None:
    """Write each file of `--save`. One that fails does not stop the others."""
    failures = []
    for path in args.save:
        try:
            export.export_tree(tree, path, problem, missing_note=note, max_leaves=args.max_leaves)
        except (OSError, ValueError) as error:
            failures.append(f"{path} was not written: {error}")
    if failures:
        raise ValueError("; ".join(failures))


def whole_number(text: str) -> int:
    """Read 1000000000, or 1e9."""
    if not (number := float(text)).is_integer():
        raise argparse.ArgumentTypeError(f"must be a whole number, not {text!r}")
    return int(number)


def _or_none(kind: Callable[[str], Any]) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        return None if text.casefold() == "none" else kind(text)

    convert.__name__ = kind.__name__  # argparse names it in errors
    return convert


def _leaves(text: str) -> float:
    if text.casefold() == "all":
        return math.inf
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be 'all' or a whole number, 1 or more, not {text!r}")
    return int(text)
