"""Read `key=value` settings, written in Hydra's grammar or given as Python values."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import Any

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from dtexp.harness.run import SECTIONS

MAX_RUNS = 1_000_000

Axes = dict[str, list[Any]]

_SETTING = re.compile(r"(\+{0,2})([\w.]+)=(.*)", re.DOTALL)


@dataclass
class Overrides:
    """What a command asks for.

    Attributes:
        axes: the values of each problem or solver setting.
        options: every other setting, such as `experiment` or `backend.workers`.
        added: the keys written with a +, which the config need not have.
    """

    axes: Axes = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)


def read_overrides(given: Iterable[str | Mapping[str, Any]]) -> Overrides:
    overrides = Overrides()
    for item in given:
        pairs = item.items() if isinstance(item, Mapping) else [_parse(item)]
        for written, value in pairs:
            key = written.lstrip("+")
            if key != written:
                overrides.added.add(key)
            if key.partition(".")[0] not in SECTIONS:
                overrides.options[key] = _plain(value) if isinstance(item, Mapping) else _single(key, value)
            else:
                overrides.axes[key] = axis(key, value)
    return overrides


def axis(key: str, value: Any) -> list[Any]:
    """Return the values that a setting runs over: those of a list or of `range(...)`, or else the one value."""
    if isinstance(value, str) and value.startswith("range("):
        return _parse(f"{key}={value}")[1]
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [_plain(value)]
    values = list(islice(value, MAX_RUNS + 1))
    if not 0 < len(values) <= MAX_RUNS:
        raise ValueError(f"{key} must have between 1 and {MAX_RUNS:,} values")
    return [_plain(each) for each in values]


def unknown(kind: str, name: Any, known: Iterable[str]) -> ValueError:
    """Return the error for a misspelt name."""
    known = sorted(set(known))
    close = get_close_matches(str(name), known, n=1, cutoff=0.8)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return ValueError(f"there is no {kind} {name!r}; {hint}")


def _parse(text: str) -> tuple[str, list[Any]]:
    if not (match := _SETTING.fullmatch(text)):
        raise ValueError(f"cannot read {text!r}: a setting is written key=value, as in problem.rho=4,8")
    plus, key, value = match.groups()
    try:
        override = OverridesParser.create().parse_overrides([f"{key}={value}"])[0]
    except HydraException:
        # Hydra's grammar has no room for many file names. Any other such text fails the setting's own check.
        return plus + key, [value]
    if not override.is_sweep_override():
        if key == "output_dir" and isinstance(override.value(), int | float):
            return plus + key, [value]  # as numbers, 0.10 and 2027_01_04 would name other folders
        return plus + key, [override.value()]
    try:
        return plus + key, axis(key, override.sweep_iterator(Override._convert_value))
    except HydraException:
        raise ValueError(f"cannot sweep over {text!r}: list the values, or give range(start, stop, step)") from None


def _single(key: str, values: list[Any]) -> Any:
    if len(values) > 1:
        raise ValueError(f"{key} takes one value: only problem and solver settings can be swept (a list is [1,2])")
    return values[0]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
