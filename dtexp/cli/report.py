"""Describe a problem and a tree at the terminal."""

import argparse

import numpy as np

from dtexp.analysis.explanation import Explanation
from dtexp.analysis.limits import indistinguishable_states
from dtexp.io.text import TEXT_LEAVES, tree_to_text
from dtexp.io.wording import columns, count, figure, one_line, percent
from dtexp.problem import Problem
from dtexp.solution import OPTIMAL_GAP

_MOST_GROUPS, _MOST_NAMES, _MOST_ROWS, _MATRIX_SIDE = 10, 8, 20, 12


def print_blocks(*blocks: str) -> None:
    print("\n\n".join(filter(None, blocks)))


def heading(path: str, problem: Problem, with_rho: bool = True) -> str:
    """Say what was read, so that a misnamed prior or cost does not go unnoticed."""
    states = count(problem.n_states, "state") + (" (equally likely)" if np.ptp(problem.prior) == 0 else "")
    tests = count(problem.n_tests, "test") + (" (each costing 1)" if (problem.test_costs == 1).all() else "")
    return f"{path}: {states}, {tests}" + (f", rho {problem.rho:g}" if with_rho else "")


def gap_text(gap: float) -> str:
    return ">999%" if gap >= 9.99 else percent(gap if gap > OPTIMAL_GAP else 0)


def twins(problem: Problem) -> str:
    groups = indistinguishable_states(problem)
    lines = [
        "  " + ", ".join(map(one_line, group[:_MOST_NAMES])) + _more(len(group) - _MOST_NAMES, " and ", "state")
        for group in groups[:_MOST_GROUPS]
    ]
    rest = _more(len(groups) - _MOST_GROUPS, "\n  and ", "group")
    return "\n".join(["No test can tell these states apart (one group a line):", *lines]) + rest if groups else ""


def tree_text(args: argparse.Namespace, explanation: Explanation, missing_note: str | None = None) -> str:
    max_leaves = args.max_leaves or TEXT_LEAVES
    tree, problem = explanation.tree, explanation.problem
    text = tree_to_text(tree, problem, missing_note=missing_note, max_leaves=max_leaves, posteriors=args.details)
    if text.rpartition("\n")[2].startswith("Folded") and not args.save:
        return f"{text}\n--save key.txt writes the whole tree, and --max-leaves all prints it."
    return text


def scores(explanation: Explanation) -> list[list[str]]:
    rows = [["Expected test cost", figure(explanation.test_cost, 6)]]
    if explanation.error_rate is not None:
        rows.append(["Error rate", percent(explanation.error_rate)])
    if not explanation.problem.has_hamming_loss:
        rows.append(["Expected loss", figure(explanation.loss, 6)])
    return rows


def total_cost(explanation: Explanation) -> list[str]:
    loss = "error rate" if explanation.problem.has_hamming_loss else "loss"
    return ["Cost", f"{figure(explanation.cost, 7)} (test cost + {explanation.problem.rho:g} x {loss})"]


def details(explanation: Explanation) -> str:
    return "\n\n".join([_test_use(explanation), _confusion(explanation)])


def _test_use(explanation: Explanation) -> str:
    used = [[test, percent(use)] for test, use in explanation.test_use.items() if use > 0]
    n_unused = explanation.problem.n_tests - len(used)
    unused = f"\n{count(n_unused, 'test')} never used" if n_unused else ""
    return columns([["Test", "Runs per 100 cases"], *([test, use[:-1]] for test, use in used)], "<>") + unused


def _confusion(explanation: Explanation) -> str:
    problem, confusion = explanation.problem, explanation.confusion
    by_state = confusion / np.where(problem.prior > 0, problem.prior, 1)[:, None]
    if max(confusion.shape) <= _MATRIX_SIDE:
        return _confusion_matrix(problem, by_state)
    harm = confusion * problem.loss
    worst = np.argsort(-harm, axis=None, kind="stable")[: min(_MOST_ROWS, np.count_nonzero(harm))]
    rows = [
        [problem.states[u], problem.actions[a], percent(by_state[u, a]), percent(confusion[u, a])]
        for u, a in zip(*np.unravel_index(worst, harm.shape), strict=True)
    ]
    table = columns([["True state", "Ends in", "Of its cases", "Of all cases"], *rows], "<<>>")
    return f"The costliest confusions (--json has the whole matrix):\n{table}" if rows else "No state is confused."


def _confusion_matrix(problem: Problem, by_state: np.ndarray) -> str:
    """Letter the columns, as whole names would not fit across a terminal."""
    letters = [f"({chr(ord('a') + a)})" for a in range(problem.n_actions)]
    names, legend = list(problem.states), ""
    if problem.actions == problem.states:
        names = [f"{letter} {state}" for letter, state in zip(letters, names, strict=True)]
    else:
        legend = "\n" + ", ".join(f"{letter} {one_line(a)}" for letter, a in zip(letters, problem.actions, strict=True))
    rows = [[name, *(percent(x) if x else "." for x in row)] for name, row in zip(names, by_state, strict=True)]
    table = columns([["True state", *letters], *rows], "<" + ">" * len(letters))
    return f"Where the cases of each state end:\n{table}{legend}"


def _more(number: int, start: str, noun: str) -> str:
    return start + count(number, f"more {noun}") if number > 0 else ""
