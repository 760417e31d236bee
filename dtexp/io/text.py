"""A tree as text: an indented outline, a numbered key, or if-then rules."""

import math
from collections.abc import Iterator

from dtexp.io.outline import Outline
from dtexp.io.wording import columns, figure, likeliest, one_line, percent
from dtexp.problem import Problem
from dtexp.tree import Tree

TEXT_LEAVES = 40

Rule = dict[str, str | float]


def tree_to_text(
    tree: Tree,
    problem: Problem | None = None,
    *,
    missing_note: str | None = None,
    max_leaves: float = TEXT_LEAVES,
    posteriors: bool = False,
) -> str:
    """Return an indented outline with each node's chance of being reached.

    A problem adds the cost to go, how good each final action is and, with `posteriors`, the likeliest states.
    """
    outline = Outline(tree, problem, missing_note, max_leaves)
    explanation = outline.explanation
    rows = [["", "Reached"]]
    if explanation:
        rows[0] += ["Cost to go", "", *["Likeliest states"] * posteriors]
    for node, line in _indented(outline):
        row = [line, percent(outline.reach[node])]
        if explanation:
            row += [figure(explanation.cost_to_go[node]), outline.certainty(node)]
            if posteriors:
                row.append(likeliest(explanation.posterior(node), explanation.problem.states))
        rows.append(row)
    return "\n".join([columns(rows, "<>>><"), *outline.notes()])


def tree_to_key(
    tree: Tree, problem: Problem | None = None, *, missing_note: str | None = None, max_leaves: float = math.inf
) -> str:
    """Return numbered steps to print and follow: each names a test, and says where each outcome leads."""
    outline = Outline(tree, problem, missing_note, max_leaves, complete=True)
    steps = [node for node in outline.walk() if node in outline.children]
    number = {node: step for step, node in enumerate(steps, start=1)}
    margin = len(str(len(steps)))

    def lead(node: int) -> str:
        if node in number:
            return f"go to {number[node]}"
        if node in outline.folded:
            return f"{outline.test(node)}? ({outline.fold(node)})"
        return f"{outline.action(node)}  ({outline.figures(node)})"

    blocks = [] if steps else [f"Run no test → {lead(0)}"]
    for node in steps:
        lines = [f"{outline.outcome(child)} → {lead(child)}" for child in outline.children[node]]
        lines += filter(None, [outline.fallback(node)])
        blocks.append(f"\n{'':{margin + 4}}".join([f"{number[node]:{margin}}. {outline.test(node)}?", *lines]))
    return "\n\n".join(outline.notes() + blocks)


def tree_to_rules(tree: Tree, problem: Problem | None = None, *, missing_note: str | None = None) -> list[Rule]:
    """Return one if-then rule a leaf, as the rows of a table: `pandas.DataFrame(rules)` shows them.

    The keys are "rule", "if", "then" and "reach". A problem adds "loss" and, if actions name states, "confidence".
    A `missing_note` adds a rule for each test's missing result, which has the note under "note".
    """
    outline = Outline(tree, problem, missing_note, complete=True)
    figures = {}
    if explanation := outline.explanation:
        figures["loss"] = explanation.stop_loss.tolist()
        if explanation.confidence is not None:
            figures["confidence"] = explanation.confidence.tolist()
    rules: list[Rule] = []
    conditions = {0: ""}
    for node in outline.walk():
        condition = conditions.pop(node)
        start = f"{condition} and " if condition else ""
        conditions.update((child, start + outline.condition(child)) for child in outline.children.get(node, ()))
        is_leaf = outline.is_leaf(node)
        if is_leaf or missing_note:
            rule: Rule = {
                "rule": len(rules) + 1,
                "if": (condition or "always") if is_leaf else f"{start}{outline.test(node)} is missing or unseen",
                "then": outline.action(node),
                "reach": outline.reach[node] if is_leaf else 0.0,
            }
            rule |= {key: values[node] for key, values in figures.items()}
            if missing_note:
                rule["note"] = "" if is_leaf and node else one_line(missing_note)
            rules.append(rule)
    return rules


def _indented(outline: Outline) -> Iterator[tuple[int, str]]:
    prefixes = {0: ("", "")}  # for the node's own line, and for the lines under it
    for node in outline.walk():
        own, under = prefixes.pop(node)
        children = outline.children.get(node, [])
        for child in children:
            branch, trunk = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
            prefixes[child] = (f"{under}{branch}{outline.outcome(child)} → ", under + trunk)
        name = outline.action(node) if outline.is_leaf(node) else f"{outline.test(node)}?"
        remarks = "; ".join(filter(None, [outline.fallback(node), outline.fold(node)]))
        yield node, f"{own}{name} ({remarks})" if remarks else own + name
