"""Write a tree in the format that a file's suffix names."""

from typing import Any

from dtexp.io import picture, rows
from dtexp.io.dot import tree_to_dot
from dtexp.io.files import FilePath, check_target, write_text
from dtexp.io.text import Rule, tree_to_key, tree_to_rules
from dtexp.io.tree_json import save_tree
from dtexp.problem import Problem
from dtexp.tree import Tree

_TEXT_FORMATS = {".txt": tree_to_key, ".dot": tree_to_dot, ".gv": tree_to_dot, ".svg": picture.tree_to_svg}
SUFFIXES = (".json", ".txt", *rows.SUFFIXES, ".dot", ".gv", *picture.SUFFIXES)


def export_tree(
    tree: Tree,
    path: FilePath,
    problem: Problem | None = None,
    *,
    missing_note: str | None = None,
    max_leaves: float | None = None,
) -> None:
    """Write JSON (.json), a numbered key (.txt), rules (.csv, .tsv, .xlsx), DOT (.dot) or a picture (.png, .svg, .pdf).

    Args:
        problem: adds how good each final action is.
        missing_note: one line on what to do about a missing result; each test then shows its fallback action.
        max_leaves: fold the unlikeliest branches down to this many ends; `math.inf` folds nothing. By default
            pictures and DOT are folded and the key is not. JSON and rules never are.
    """
    suffix = check_target(path, SUFFIXES)
    options: dict[str, Any] = {"missing_note": missing_note} | (
        {} if max_leaves is None else {"max_leaves": max_leaves}
    )
    if suffix == ".json":
        save_tree(tree, path, rho=None if problem is None else problem.rho, missing_note=missing_note)
    elif suffix in rows.SUFFIXES:
        rows.write_rows(path, rule_rows(tree_to_rules(tree, problem, missing_note=missing_note)))
    elif suffix in _TEXT_FORMATS:
        write_text(path, _TEXT_FORMATS[suffix](tree, problem, **options) + "\n")
    else:
        picture.write_picture(picture.plot_tree(tree, problem, **options), path)


def rule_rows(rules: list[Rule]) -> rows.Rows:
    """Return a header and the rules, without the last digits of floating-point noise."""
    yield list(rules[0])
    for rule in rules:
        yield [float(f"{value:.10g}") if isinstance(value, float) else value for value in rule.values()]
