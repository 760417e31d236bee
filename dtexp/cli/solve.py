"""`dtexp solve`: find the cheapest order of testing for a table."""

import argparse
import math

from dtexp.analysis.explanation import explain
from dtexp.analysis.limits import break_even_rho, indistinguishable_states
from dtexp.cli import arguments, report
from dtexp.cli.json_report import finite, print_json
from dtexp.cli.live import LiveLine
from dtexp.io.wording import columns, count, figure
from dtexp.problem import DEFAULT_RHO, Problem
from dtexp.solution import Progress, Solution
from dtexp.solvers import solve

_WHY_STOPPED = {
    "optimal": "optimal: no tree costs less",
    "within_epsilon": "proven to be within --epsilon of the optimum",
    "time_limit": "time limit; a longer one may lower the cost or the gap",
    "interrupted": "interrupted; this is the best tree so far",
    "heuristic": "the method ran its course, or filled --memory-limit, without a proof",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = f"{arguments.RHO_HELP} (default: %(default)g; `dtexp frontier` helps to choose)"
    parser.add_argument("--rho", type=float, default=DEFAULT_RHO, metavar="R", help=summary)
    arguments.add_output_arguments(parser)
    arguments.add_report_arguments(parser)
    arguments.add_table_arguments(parser)
    arguments.add_solver_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = arguments.solver_options(args)
    arguments.check_outputs(args, args.save)
    problem = arguments.table_problem(args, args.rho)
    with LiveLine() as line:
        solution = solve(problem, callback=lambda progress: line.show(_progress(progress)), **options)
    try:
        arguments.save_outputs(args, solution.tree, problem)
    finally:
        (_print_json if args.json else _print_text)(args, problem, solution)


def _progress(progress: Progress) -> str:
    gap = report.gap_text(progress.gap)
    return f"cost {figure(progress.cost, 6)}  bound {figure(progress.lower_bound, 6)}  gap {gap}"


def _print_json(args: argparse.Namespace, problem: Problem, solution: Solution) -> None:
    fields = {
        "cost": solution.cost,
        "lower_bound": solution.lower_bound,
        "gap": finite(solution.gap),
        "status": solution.status,
        "seconds": solution.seconds,
        "indistinguishable_states": indistinguishable_states(problem),
        "note": _why_no_tests(args, problem, solution) or None,
    }
    print_json(fields, explain(solution.tree, problem), args.details)


def _print_text(args: argparse.Namespace, problem: Problem, solution: Solution) -> None:
    tree, explanation = solution.tree, explain(solution.tree, problem)
    why_stopped = _WHY_STOPPED[solution.status]
    if args.work_limit is not None:
        why_stopped = why_stopped.replace("time limit", "time or work limit")
    summary = [
        *report.scores(explanation),
        report.total_cost(explanation),
        ["Proven gap", f"{report.gap_text(solution.gap)} (no tree costs less than {figure(solution.lower_bound, 7)})"],
        ["Size", f"{count(tree.n_nodes - tree.n_leaves, 'step')}, at most {count(tree.height, 'test')} a case"],
        ["Stopped", f"{why_stopped} ({solution.seconds:.2f} s)"],
    ]
    report.print_blocks(
        report.heading(args.table, problem),
        report.tree_text(args, explanation),
        report.details(explanation) if args.details else "",
        columns(summary, "<<"),
        report.twins(problem),
        _why_no_tests(args, problem, solution),
    )


def _why_no_tests(args: argparse.Namespace, problem: Problem, solution: Solution) -> str:
    if solution.tree.n_nodes > 1 or args.max_depth == 0:
        return ""
    if solution.loss <= 0:
        return "No test is needed: this action loses nothing."
    rho = break_even_rho(problem)
    if math.isinf(rho):
        return "No test is worth running at this rho, and at any rho no single test would change the action."
    hint = f"Testing pays above rho {figure(rho)}, and perhaps sooner; `dtexp frontier` shows the trade-off."
    if solution.status == "optimal":
        return f"rho {problem.rho:g} is too low for any test to be worth running.\n{hint}"
    return f"The search found no test worth running; rho {problem.rho:g} may be too low.\n{hint}"
