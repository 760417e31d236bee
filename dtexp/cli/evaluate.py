"""`dtexp evaluate`: score a saved tree on a table, whose priors or accuracies may have changed."""

import argparse

from dtexp.analysis.explanation import explain
from dtexp.cli import arguments, report
from dtexp.cli.json_report import print_json
from dtexp.io.tree_json import load_saved_tree
from dtexp.io.wording import columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_tree_arguments(parser)
    arguments.add_output_arguments(parser, "the tree with its figures on this table")
    arguments.add_report_arguments(parser)
    arguments.add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    arguments.check_outputs(args, args.save)
    tree, rho, note = load_saved_tree(args.tree)
    problem = arguments.table_problem(args, rho if args.rho is None else args.rho)
    explanation = explain(tree, problem)
    arguments.save_outputs(args, tree, problem, note)
    if args.json:
        print_json({}, explanation, args.details)
        return
    report.print_blocks(
        report.heading(args.table, problem),
        report.tree_text(args, explanation, note),
        report.details(explanation) if args.details else "",
        columns([*report.scores(explanation), report.total_cost(explanation)], "<<"),
    )
