"""`dtexp example`: print a small table to start from."""

import argparse

from dtexp.io.table import EXAMPLE_TABLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The table is an invented one: six faults of a pump, and six tests that cost minutes."


def run(args: argparse.Namespace) -> None:
    print(EXAMPLE_TABLE.read_text(encoding="utf-8"), end="")
