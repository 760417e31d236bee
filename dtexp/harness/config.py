"""Compose the Hydra config of a command.

Hydra takes tens of milliseconds to compose, so it is asked once for each choice of groups, never once a run.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from dtexp.harness.overrides import Overrides, unknown
from dtexp.io.files import FilePath

CONF = Path(__file__).parents[1] / "conf"
_OPTION_GROUPS = ("experiment", "backend")


class Composer:
    """The configs that one command can lead to, from conf/ and from the user's own `config_dir`."""

    def __init__(self, overrides: Overrides, config_dir: FilePath | None = None) -> None:
        if config_dir is not None and not Path(config_dir).is_dir():
            raise ValueError(f"there is no config folder {config_dir}")
        self._overrides = overrides
        self._own_folders = [] if config_dir is None else [Path(config_dir).resolve()]
        self._composed: dict[str, DictConfig] = {}

    def compose(self, **groups: Any) -> DictConfig:
        """Return the config with these choices of problem and solver, and with the command's options."""
        key = repr(groups)
        if key not in self._composed:
            with config_errors():
                self._composed[key] = self._compose(groups)
        return self._composed[key]

    def choices(self, group: str) -> list[str]:
        return [file.stem for folder in (CONF, *self._own_folders) for file in folder.glob(f"{group}/[!_]*.yaml")]

    def _compose(self, groups: dict[str, Any]) -> DictConfig:
        options = dict(self._overrides.options)
        groups = groups | {group: options.pop(group) for group in _OPTION_GROUPS if group in options}
        for group, choice in groups.items():
            if choice not in self.choices(group):
                raise unknown(group, choice, self.choices(group))
        urls = ",".join(QuotedString(f"file://{folder}", Quote.single).with_quotes() for folder in self._own_folders)
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = compose("config", [f"hydra.searchpath=[{urls}]", *(f"{g}={c}" for g, c in groups.items())])
        known = list(dotted_keys(as_dict(config, resolve=False)))
        for key, value in options.items():
            if key not in known and key not in self._overrides.added:
                near = [name for name in known if name.partition(".")[0] == key.partition(".")[0] and name != key]
                raise unknown("setting", key, near or known)
            OmegaConf.update(config, key, value, merge=False, force_add=True)
        return config


def as_dict(config: DictConfig, resolve: bool = True) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config, resolve=resolve, throw_on_missing=resolve))


def dotted_keys(settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names of the settings and sections that a command line may set."""
    for name, value in settings.items():
        yield name
        if isinstance(value, Mapping):
            yield from (f"{name}.{key}" for key in value if not key.startswith("_"))


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn the long errors of Hydra, OmegaConf and YAML into a short ValueError."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise ValueError(f"{error.full_key} has no default: add {error.full_key}=... to the command") from None
    except OmegaConfBaseException as error:
        raise ValueError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    except (HydraException, YAMLError) as error:
        raise ValueError(" ".join(str(error).partition("\n\n")[0].split())) from None
