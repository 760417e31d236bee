"""`dtexp frontier`: show how test cost trades against error, or meet a limit on error."""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dtexp.analysis.explanation import Explanation, explain
from dtexp.analysis.frontier import TIME_LIMIT, Frontier, Point, frontier
from dtexp.cli import arguments, report
from dtexp.cli.json_report import finite, print_json
from dtexp.cli.live import LiveLine
from dtexp.io import picture, rows
from dtexp.io.numerals import parse_number
from dtexp.io.wording import columns, count, figure, percent
from dtexp.problem import Problem

_MOST_ROWS = 20
_WHY_STOPPED = {
    "complete": "",
    "time_limit": "; a longer --time-limit may find more or better ones",
    "solve_limit": ", which is the most that are tried",
    "interrupted": " before the interruption",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "show the cheapest tree found with at most this error rate (0.05 or 5%%), or expected loss with --loss"
    parser.add_argument("--max-error", type=number, metavar="E", help=summary)
    parser.add_argument("--plot", metavar="FILE", help="draw the trade-off: .png, .svg or .pdf")
    parser.add_argument("--points", metavar="FILE", help="write the trade-off as a table: .csv, .tsv or .xlsx")
    arguments.add_output_arguments(parser, "the tree of --max-error")
    arguments.add_report_arguments(parser)
    arguments.add_table_arguments(parser)
    arguments.add_solver_arguments(parser, time_limit=(TIME_LIMIT, "seconds for all the solves together"))


def number(text: str) -> float:
    return parse_number(text, ".")


def run(args: argparse.Namespace) -> None:
    options = arguments.solver_options(args)
    _check_flags(args)
    problem = arguments.table_problem(args)
    loss_name, show_loss = ("Error rate", percent) if problem.has_hamming_loss else ("Expected loss", figure)
    solves = itertools.count(1)

    def show_progress(point: Point) -> None:
        scores = f"test cost {figure(point.test_cost)}, {loss_name.lower()} {show_loss(point.loss)}"
        line.show(f"solve {next(solves)}: {scores}")

    with LiveLine() as line:
        result = frontier(problem, args.max_error, callback=show_progress, **options)
    best = result.within_limit
    explanation = explain(best.tree, problem.replace(rho=best.rho)) if best else None
    try:
        _save(args, result, explanation, loss_name)
    finally:
        if args.json:
            fields = {"status": result.status, "points": _records(result), "least_test_cost": result.least_test_cost}
            print_json(fields, explanation, args.details)
        else:
            _print_text(args, problem, result, explanation, _table(result, loss_name, show_loss))
    if args.max_error is not None and not best:
        limit, least = show_loss(args.max_error), show_loss(result.points[-1].loss)
        raise ValueError(
            f"no tree was found within --max-error {limit}; the least {loss_name.lower()} found is {least}"
        )


def _check_flags(args: argparse.Namespace) -> None:
    if args.save and args.max_error is None:
        raise ValueError("--save writes the tree of --max-error; for the trade-off itself, use --plot or --points")
    if not args.loss and (args.max_error or 0) >= 1:
        raise ValueError(f"--max-error must be below 1; for a percentage, write {args.max_error:g}%")
    for path in filter(None, [args.plot, args.points]):
        if Path(path).resolve() in [Path(name).resolve() for name in args.save]:
            raise ValueError(f"cannot write both the tree and the trade-off to {path}")
    arguments.check_outputs(args, args.save)
    arguments.check_outputs(args, filter(None, [args.plot]), picture.SUFFIXES)
    arguments.check_outputs(args, filter(None, [args.points]), rows.SUFFIXES)


def _save(args: argparse.Namespace, result: Frontier, explanation: Explanation | None, loss_name: str) -> None:
    if args.points:
        records = _records(result)
        rows.write_rows(args.points, [list(records[0]), *(list(record.values()) for record in records)])
    if args.plot:
        picture.write_picture(picture.plot_frontier(result, loss_name), args.plot)
    if explanation:
        arguments.save_outputs(args, explanation.tree, explanation.problem)


def _records(result: Frontier) -> list[dict[str, Any]]:
    return [
        {
            "from_rho": from_rho,
            "test_cost": point.test_cost,
            "loss": point.loss,
            "steps": point.tree.n_nodes - point.tree.n_leaves,
            "solved_at_rho": point.rho,
            "gap": finite(point.gap),
        }
        for from_rho, point in zip(result.break_even_rhos, result.points, strict=True)
    ]


def _table(result: Frontier, loss_name: str, show_loss: Callable[[float], str]) -> str:
    points, starts = result.points, [figure(rho) for rho in result.break_even_rhos]
    ranges = [*(f"{start} to {end}" for start, end in itertools.pairwise(starts)), f"{starts[-1]} and up"]
    shown = np.linspace(0, len(points) - 1, min(len(points), _MOST_ROWS)).round().astype(int).tolist()
    lines = [["Best for rho", "Test cost", loss_name, "Steps", "Proven gap"]]
    for index in shown:
        point = points[index]
        steps = f"{point.tree.n_nodes - point.tree.n_leaves:,}"
        lines.append([ranges[index], figure(point.test_cost), show_loss(point.loss), steps, report.gap_text(point.gap)])
    footer = f"{count(len(points), 'tree')} from {count(result.solves, 'solve')}{_WHY_STOPPED[result.status]}."
    if len(shown) < len(points):
        footer += f" {len(shown)} are shown; --points or --json has all."
    return f"{columns(lines, '<>>>>')}\n{footer}"


def _print_text(
    args: argparse.Namespace, problem: Problem, result: Frontier, explanation: Explanation | None, table: str
) -> None:
    blocks = [report.heading(args.table, problem, with_rho=False), table, report.twins(problem)]
    if explanation:
        bound = f"every tree within the limit has a test cost of {figure(result.least_test_cost or 0, 6)} or more"
        blocks += [
            f"The cheapest tree found within --max-error (costs to go are at rho {figure(explanation.problem.rho)}):",
            report.tree_text(args, explanation),
            report.details(explanation) if args.details else "",
            columns([*report.scores(explanation), ["Proven", bound]], "<<"),
        ]
    report.print_blocks(*blocks)
