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
from collections.abc import Callable, Sequence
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
    words = sys.argv[1:] if argv is None else list(argv)
    return exit_status("dtexp", lambda: _run(words))


def exit_status(program: str, command: Callable[[], int | None], interrupted: str = "interrupted") -> int:
    """Run a command, showing each warning and any error that a user can mend as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect to a code page that lacks most names

    def say(message: str, status: int = FAILED) -> int:
        print(f"{program}: {message}", file=sys.stderr)
        return status

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        say(f"warning: {message}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            status = command() or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        return say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ValueError as error:
        return say(f"error: {error}")
    except MemoryError:
        return say("error: out of memory")
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return say(interrupted, INTERRUPTED)
    return status


def _run(words: list[str]) -> int | None:
    name = words[0] if words else "--help"
    if name not in COMMANDS:
        _overview().parse_args([name])  # exits with the help, the version or an error
    module = import_module(f"dtexp.cli.{name}")
    # A parser of its own, unlike a subparser, lets flags stand between file names and shows its own usage.
    parser = argparse.ArgumentParser(prog=f"dtexp {name}", description=f"{COMMANDS[name].capitalize()}.")
    module.add_arguments(parser)
    return module.run(parser.parse_intermixed_args(words[1:]))


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog="dtexp",
        description="Find the order of testing with the least expected test cost plus weighted error.",
        epilog="To start: dtexp example > pump.csv; dtexp solve pump.csv --rho 100",
    )
    parser.add_argument("--version", action="version", version=f"dtexp {version('dtexp-solver')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
