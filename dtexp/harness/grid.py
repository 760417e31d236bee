"""Expand a study and a command line into runs."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

from omegaconf import DictConfig, OmegaConf

from dtexp.harness.config import Composer, as_dict, config_errors, dotted_keys
from dtexp.harness.overrides import MAX_RUNS, Axes, Overrides, axis, unknown
from dtexp.harness.run import NAME, SECTIONS, TARGET, Run, Settings
from dtexp.io.files import FilePath

_LIMITS = {"at_most": operator.le, "at_least": operator.ge}


@dataclass(frozen=True)
class Grid:
    """A command's options (the config but for problem and solver), and the runs of each part of its study."""

    options: Settings
    parts: dict[str, list[Run]]

    @property
    def runs(self) -> list[Run]:
        """Every run once, even if several parts share it."""
        return list({run.id: run for runs in self.parts.values() for run in runs}.values())


def expand(overrides: Overrides, config_dir: FilePath | None = None) -> Grid:
    """Return the grid. The command line overrides a part, which overrides the study's `grid`."""
    composer = Composer(overrides, config_dir)
    config = composer.compose()
    with config_errors():
        study = config.experiment
        parts = {
            name: _entries(study.grid) | _entries(part) for name, part in (study.parts or {study.name: {}}).items()
        }
        options = as_dict(OmegaConf.masked_copy(config, [str(key) for key in config if key not in SECTIONS]))
        expansion = _Expansion(composer, overrides)
        runs = {name: expansion.runs(entries) for name, entries in parts.items()}
    expansion.check_keys({key for entries in parts.values() for key in entries} - set(_LIMITS))
    if not any(runs.values()):
        raise ValueError(f"the study {options['experiment']['name']} has no runs with these settings")
    return Grid(options, runs)


def _entries(node: Any) -> Settings:
    """Resolve a part's interpolations, but for those on the problem or solver, which differ from run to run."""
    if not node:
        return {}
    raw, resolved = as_dict(node, resolve=False), as_dict(node)
    return {key: value if _follows_run(value) else resolved[key] for key, value in raw.items()}


def _follows_run(value: Any) -> bool:
    return any(f"${{{section}." in str(value) for section in SECTIONS)


class _Expansion:
    """Makes runs, and remembers which settings they had, since a key need not apply to every solver or problem."""

    def __init__(self, composer: Composer, overrides: Overrides) -> None:
        self._composer, self._overrides = composer, overrides
        self._known_keys = set(overrides.added)
        self._count = 0

    def runs(self, entries: Settings) -> list[Run]:
        axes = {key: axis(key, value) for key, value in entries.items() if key not in _LIMITS} | self._overrides.axes
        limits = [(key, holds, end) for kind, holds in _LIMITS.items() for key, end in entries.get(kind, {}).items()]
        choices = product(*(axes.pop(section, [None]) for section in SECTIONS))
        runs = (run for choice in choices for run in self._product(self._template(choice), axes))
        return list({run.id: run for run in runs if all(_within(run, *limit) for limit in limits)}.values())

    def check_keys(self, study_keys: set[str]) -> None:
        for key in sorted({*self._overrides.axes, *study_keys} - self._known_keys):
            section = key.partition(".")[0]
            near = [name for name in self._known_keys if name.startswith(f"{section}.")]
            raise unknown("setting", key, near or self._known_keys)

    def _template(self, choice: tuple[Any, ...]) -> Settings:
        """Return the config for a problem and a solver, each a group's option, a dict, or None for the default."""
        chosen = {section: value for section, value in zip(SECTIONS, choice, strict=True) if value is not None}
        inline = {section: dict(value) for section, value in chosen.items() if isinstance(value, Mapping)}
        config = self._composer.compose(**{section: chosen[section] for section in chosen if section not in inline})
        template = as_dict(config, resolve=False) | inline
        for section in SECTIONS:
            if not isinstance(template[section].get(TARGET), str):
                raise ValueError(f"{section} needs a {TARGET}, the dotted name of its function")
            template[section].setdefault(NAME, template[section][TARGET].rpartition(".")[2])
        return template

    def _product(self, template: Settings, axes: Axes) -> Iterator[Run]:
        keys = set(dotted_keys({section: template[section] for section in SECTIONS}))
        self._known_keys |= keys
        axes = {key: values for key, values in axes.items() if key in keys or key in self._overrides.added}
        self._count += math.prod(map(len, axes.values()))
        if self._count > MAX_RUNS:
            raise ValueError(f"the grid has more than {MAX_RUNS:,} runs: split it into several sweeps")
        config: DictConfig = OmegaConf.create(template)
        for values in product(*axes.values()):
            for key, value in zip(axes, values, strict=True):
                section, _, name = key.partition(".")
                config[section][name] = _like_default(value, template[section].get(name, value))
            yield Run(as_dict(config.problem), as_dict(config.solver))


def _like_default(value: Any, default: Any) -> Any:
    """Return 1e9 as a whole number, unless the setting's default shows that it takes fractions."""
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and not isinstance(default, float) else value


def _within(run: Run, key: str, holds: Any, end: float) -> bool:
    section, _, name = key.partition(".")
    settings = getattr(run, section) if section in SECTIONS else {}
    if name not in settings:
        raise ValueError(f"the study sets a limit on {key}, but its runs have no such setting")
    # A value that is no number is kept, to be refused by name along with all other bad values.
    return not isinstance(settings[name], Real) or holds(settings[name], end)
