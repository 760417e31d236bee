"""Argument checks whose errors name the entry at fault."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Names = tuple[str, ...]

ROUNDING_TOLERANCE = 1.001e-3  # admits thirds typed as 0.333
_FLOAT_NOISE = 1e-12


def _entry(name: str, index: Iterable[int]) -> str:
    return name + "".join(f"[{i}]" for i in index)


def non_negative_array(name: str, values: ArrayLike, axes: Sequence[tuple[str, int | None]]) -> Floats:
    """Return a fresh array of finite, non-negative floats. Each axis is (what it runs over, its length if fixed)."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    lengths = [length for _, length in axes]
    if array.ndim != len(axes) or any(want not in (None, got) for want, got in zip(lengths, array.shape, strict=True)):
        expected = ", ".join(meaning if length is None else f"{length} {meaning}" for meaning, length in axes)
        raise ValueError(f"{name} has shape {array.shape}, but must have shape ({expected})")
    valid = np.isfinite(array) & (array >= 0)
    if not valid.all():
        index = tuple(np.argwhere(~valid)[0])
        raise ValueError(f"{_entry(name, index)} is {array[index]}, but must be a finite number, 0 or more")
    return array


def distributions(name: str, values: ArrayLike, axes: Sequence[tuple[str, int | None]]) -> Floats:
    """Return an array whose last axis holds probabilities, with any rounding scaled away."""
    array = non_negative_array(name, values, axes)
    totals = array @ np.ones(array.shape[-1])
    excess = np.abs(totals - 1)
    if (excess > ROUNDING_TOLERANCE).any():
        index = np.unravel_index(np.argmax(excess > ROUNDING_TOLERANCE), excess.shape)
        raise ValueError(f"{_entry(name, map(int, index))} sums to {totals[index]:.6g}, but must sum to 1")
    # Rows that are already right stay bit for bit, so that a problem survives a round trip.
    array /= np.where(excess > _FLOAT_NOISE, totals, 1.0)[..., None]
    return array


def distinct_names(name: str, values: Iterable[Any], count: int) -> Names:
    """Return `count` different names, as text."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of {count} names, not {values!r}")
    names = tuple(map(str, values))
    if len(names) != count:
        raise ValueError(f"{name} has {len(names)} names, but must have {count}")
    if len(set(names)) < count:
        raise ValueError(f"{name} has the name {Counter(names).most_common(1)[0][0]!r} more than once")
    return names


def non_negative_number(name: str, value: Any, allow_infinity: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not value >= 0 or (math.isinf(value) and not allow_infinity):
        raise ValueError(f"{name} must be a {'' if allow_infinity else 'finite '}number, 0 or more, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
