"""A tree in Graphviz's DOT language."""

from dtexp.io.outline import Outline
from dtexp.problem import Problem
from dtexp.tree import Tree

DOT_LEAVES = 200
# Graphviz reads HTML entities even in quoted labels, and backslashes start its own escapes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def tree_to_dot(
    tree: Tree, problem: Problem | None = None, *, missing_note: str | None = None, max_leaves: float = DOT_LEAVES
) -> str:
    """Return a Graphviz graph, whose nodes have their numbers in the tree."""
    outline = Outline(tree, problem, missing_note, max_leaves)
    lines = [
        f'graph [rankdir=LR, fontname="Helvetica", label={_quoted(outline.notes())}]',
        'node [shape=box, fontname="Helvetica"]',
        'edge [fontname="Helvetica"]',
    ]
    for node in outline.walk():
        style = "rounded,filled" if outline.is_leaf(node) else "dashed" if node in outline.folded else "solid"
        lines.append(f'{node} [label={_quoted(outline.label(node))}, style="{style}"]')
        for child in outline.children.get(node, ()):
            lines.append(f"{node} -> {child} [label={_quoted([outline.outcome(child)])}]")
    return "digraph tree {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def _quoted(lines: list[str]) -> str:
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
