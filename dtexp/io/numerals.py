"""Numbers as people type them: 0.9, 0,9, 90%, 1 200."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from dtexp.checks import Floats

_CURRENCY = "$€£¥₽₹"
_GROUP_SPACES = " \u00a0\u202f\u2009'\u2019"
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(rf"([+-]?[1-9]\d{{0,2}}([.,{_GROUP_SPACES}])\d{{3}}(?:\2\d{{3}})*)(?:(?!\2)[.,](\d+))?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


def looks_numeric(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text.rstrip("% ")))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Return the marks that these cells use in a way that can only be decimal, as in 0,9 but not in 1,200."""
    numbers = (text.rstrip("% ") for text in texts)
    certain = "".join(text for text in numbers if _PLAIN.fullmatch(text) and not _EITHER_WAY.fullmatch(text))
    return {mark for mark in ".," if mark in certain}


def parse_number(text: str, decimal_mark: str | None) -> float:
    """Return the finite number in a cell. `decimal_mark` settles cells like 1,200; with None they are refused."""
    if not text:
        raise ValueError("the cell is empty, but must hold a number")
    digits = text.removesuffix("%").strip(_CURRENCY).strip().replace("\u2212", "-")
    unclear = _EITHER_WAY.fullmatch(digits)
    if unclear and decimal_mark is None:
        whole, fraction = digits.split(unclear[1])
        raise ValueError(
            f"{text!r} may have a decimal mark or a thousands mark: write {digits}0 or {whole}{fraction} to say which"
        )
    is_decimal = unclear and unclear[1] == decimal_mark
    if not is_decimal and (grouped := _GROUPED.fullmatch(digits)):
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    if not _PLAIN.fullmatch(digits) or not math.isfinite(number := float(digits.replace(",", "."))):
        raise ValueError(f"{text!r} is not a number")
    # Shifting the decimal point, unlike dividing by 100, makes 57% the very same float as 0.57.
    return float(Decimal(repr(number)).scaleb(-2)) if text.endswith("%") else number


def parse_plain_numbers(texts: Iterable[str], decimal_mark: str | None) -> Floats | None:
    """Read a whole row at once, ten times faster than `parse_number`; return None if any cell needs that."""
    row = "\0".join(texts)
    if any(mark in row for mark in ".,_" if mark != decimal_mark):
        return None
    try:
        numbers = np.array(row.replace(",", ".").replace(" %", "%").replace("%", "e-2").split("\0"), np.float64)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
