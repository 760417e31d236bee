"""The `dtexp` command.

A subcommand is a line in `COMMANDS` and a module `dtexp.cli.NAME` with two functions:
`add_arguments(parser)`, and `run(args)`, which may return an exit status. Only the chosen module is imported.
A ValueError or OSError that it raises is shown as one line.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

COMMANDS = {
    "solve": "find the cheapest order of testing for a table",
    "frontier": "show how test cost trades against error, or meet a limit on error",
    "ask": "step through one case, planning again as results come in",
    "evaluate": "score a saved tree on a table",
    "export": "write a saved tree as a key, rules, DOT or a picture",
    "example": "print a small table to start from",
    "fit": "learn a tree from labelled rows",
    "predict": "apply a learned tree to new rows",
}
FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect to a code page that lacks most names
    try:
        args = _parse(sys.argv[1:] if argv is None else list(argv))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"dtexp: warning: {message}", file=sys.stderr)
            status = args.run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except KeyboardInterrupt:
        print("\ndtexp: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="dtexp",
        description="Find the order of testing with the least expected test cost plus weighted error.",
        epilog="To start: dtexp example > pump.csv; dtexp solve pump.csv --rho 100",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if argv[:1] == [name]:
            module = import_module(f"dtexp.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def _fail(message: str) -> int:
    print(f"dtexp: error: {message}", file=sys.stderr)
    return FAILED
