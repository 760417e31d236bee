"""Names, figures and columns as people read them."""

import re
from collections.abc import Sequence

import numpy as np

from dtexp.checks import Floats, Names

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")


def one_line(name: str) -> str:
    """Return a name without line breaks or terminal controls."""
    return _CONTROLS.sub(" ", name)


def percent(chance: float) -> str:
    """Return a percentage that is 0% or 100% only if the chance is."""
    if 1e-300 < chance < 1e-4:
        return "<0.01%"
    if 0.999 < chance < 1 - 1e-12:
        return ">99.9%"
    return f"{100 * chance:.{3 if chance >= 0.01 else 2}g}%" if chance < 9.99 else f"{chance:,.0%}"


def figure(value: float, digits: int = 4) -> str:
    return f"{value:.0f}" if 10 ** (digits - 1) <= value < 1e15 else f"{value:.{digits}g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


def likeliest(posterior: Floats, states: Names, most: int = 3) -> str:
    """Return the likeliest states with their chances, as in "pump 70%, valve 25%"."""
    order = np.argsort(-posterior, kind="stable")[:most]
    return ", ".join(f"{one_line(states[u])} {percent(posterior[u])}" for u in order if posterior[u] > 0)


def width(text: str) -> int:
    """Return the columns that a text takes in a terminal, where a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """Return the rows as lines, with each column aligned to the left ("<") or right (">")."""
    cells = [[(text, width(text)) for text in map(one_line, row)] for row in rows]
    widths = [max(used for _, used in column) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        parts = zip(row, widths, align, strict=False)
        lines.append("  ".join(f"{text:{side}{len(text) + full - used}}" for (text, used), full, side in parts))
    return "\n".join(map(str.rstrip, lines))
