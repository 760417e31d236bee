"""`dtexp export`: write a saved tree in other formats, or print it as a key."""

import argparse
import math

from dtexp.cli import arguments
from dtexp.io.text import tree_to_key
from dtexp.io.tree_json import load_saved_tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without --save, the numbered key is printed. A TABLE adds how good each final action is."
    arguments.add_tree_arguments(parser)
    arguments.add_output_arguments(parser)
    arguments.add_table_arguments(parser, optional=True)


def run(args: argparse.Namespace) -> None:
    arguments.check_outputs(args, args.save)
    tree, rho, note = load_saved_tree(args.tree)
    problem = arguments.table_problem(args, rho if args.rho is None else args.rho) if args.table else None
    arguments.save_outputs(args, tree, problem, note)
    if not args.save:
        print(tree_to_key(tree, problem, missing_note=note, max_leaves=args.max_leaves or math.inf))
