"""`dtexp ask`: step through one case at the terminal."""

import argparse
import sys
from collections.abc import Sequence

from dtexp.analysis.case import TIME_LIMIT, Advice, Case
from dtexp.cli import arguments, report
from dtexp.io.wording import count, figure, likeliest, one_line
from dtexp.problem import DEFAULT_RHO
from dtexp.solution import OPTIMAL_GAP

_HELP = """Answer with an outcome or its first letters, or with:
  skip          the test is unavailable, so plan without it
  TEST=OUTCOME  a result that you already have
  undo          take back the last answer
  quit          stop, and see the best action so far"""
_YES_AND_NO = {"yes": "1", "y": "1", "+": "1", "no": "0", "n": "0", "-": "0"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = f"{arguments.RHO_HELP} (default: %(default)g)"
    parser.add_argument("--rho", type=float, default=DEFAULT_RHO, metavar="R", help=summary)
    summary = "a result that is already known; may be repeated"
    parser.add_argument("--known", action="append", default=[], metavar="TEST=OUTCOME", help=summary)
    summary = "a test that cannot be run; may be repeated"
    parser.add_argument("--unavailable", action="append", default=[], metavar="TEST", help=summary)
    arguments.add_table_arguments(parser)
    arguments.add_solver_arguments(parser, time_limit=(TIME_LIMIT, "seconds to plan before each question"))


def run(args: argparse.Namespace) -> None:
    options = arguments.solver_options(args)
    problem = arguments.table_problem(args, args.rho)
    case = Case(problem, **options)
    for result in args.known:
        case = _observe(case, result)
    for test in args.unavailable:
        case = case.without(_test_named(case, test))
    report.print_blocks(report.heading(args.table, problem), _HELP)

    history = [case]
    while (advice := history[-1].advise()).test is not None:
        print(f"\n{_state(history[-1])}\n{_outlook(advice)}")
        if not _take_answer(history, advice.test):
            break
    print(f"\n{_conclusion(history[-1], advice)}")


def _take_answer(history: list[Case], test: str) -> bool:
    """Ask until an answer moves the case on or back; return False to quit."""
    case = history[-1]
    outcomes = case.outcomes(test)
    while True:
        answer = _read(one_line(f"{test}? [{' / '.join(outcomes)}] "), test)
        # An outcome may be called "skip"; "/skip" is then the command.
        command = "" if answer.casefold() in map(str.casefold, outcomes) else answer.casefold().lstrip("/")
        try:
            if command == "quit":
                return False
            if command in ("help", "?") or not answer:
                print(_HELP)
                continue
            if command == "undo":
                if len(history) == 1:
                    raise ValueError("there is no answer to take back")
                history.pop()
            elif command == "skip":
                history.append(case.without(test))
            elif "=" in command and not _matches(answer, outcomes):
                history.append(_observe(case, answer))
            else:
                history.append(case.observe(test, _outcome_named(case, test, answer)))
        except ValueError as error:
            print(f"{one_line(str(error))}. Answer again, or type skip, undo or quit.")
        else:
            return True


def _read(prompt: str, test: str) -> str:
    try:
        answer = input(prompt).strip()
    except EOFError:
        print()
        if sys.stdin.isatty():
            return "/quit"
        raise ValueError(f"the input ended before an answer for {test!r}") from None
    if not sys.stdin.isatty():
        print(one_line(answer))
    return answer


def _observe(case: Case, result: str) -> Case:
    """Take in TEST=OUTCOME, where either name may itself hold an equals sign."""
    splits = [(result[:at].strip(), result[at + 1 :].strip()) for at, sign in enumerate(result) if sign == "="]
    if not splits:
        raise ValueError(f"a known result is written TEST=OUTCOME, not {result!r}")
    named = [(_test_named(case, test), outcome) for test, outcome in splits]
    test, outcome = next((split for split in reversed(named) if split[0] in case.problem.tests), named[0])
    return case.observe(test, _outcome_named(case, test, outcome))


def _matches(typed: str, names: Sequence[str]) -> list[str]:
    """Return the name as typed, or else those equal to it but for case, or else those that it begins."""
    folded = typed.casefold()
    exact = [name for name in names if name == typed] or [name for name in names if name.casefold() == folded]
    return exact or [name for name in names if folded and name.casefold().startswith(folded) and not typed.isdigit()]


def _test_named(case: Case, typed: str) -> str:
    """Return the test's own name. It must be typed in full, as a slip would go unseen."""
    matches = [name for name in _matches(typed, case.problem.tests) if name.casefold() == typed.casefold()]
    return matches[0] if len(matches) == 1 else typed


def _outcome_named(case: Case, test: str, typed: str) -> str:
    outcomes = case.outcomes(test)
    if set(outcomes) == {"0", "1"}:
        return _YES_AND_NO.get(typed.casefold(), typed)
    matches = _matches(typed, outcomes)
    if len(matches) > 1:
        raise ValueError(f"{typed!r} could be {' or '.join(matches)}")
    return matches[0] if matches else typed


def _state(case: Case) -> str:
    return f"Likeliest: {likeliest(case.posterior, case.problem.states)}"


def _outlook(advice: Advice) -> str:
    return f"Expected from here: test cost {figure(advice.test_cost)}, loss {figure(advice.loss, 3)}"


def _conclusion(case: Case, advice: Advice) -> str:
    problem = case.problem
    spent = sum(problem.test_costs[problem.tests.index(test)] for test, _ in case.results)
    lines = [f"{'Best action so far' if advice.test else 'Conclusion'}: {one_line(advice.action)}", _state(case)]
    if case.results:
        lines.append(f"From {count(len(case.results), 'result')}, costing {figure(spent)}.")
    if advice.test is None and advice.loss > 0:
        lines.append(f"No further test was found to be worth its cost at --rho {problem.rho:g}, the price of an error.")
        if advice.gap > OPTIMAL_GAP:
            lines.append("That is not proven: a longer --time-limit may find one.")
    return "\n".join(lines)
