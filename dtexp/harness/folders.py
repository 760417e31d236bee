"""Choose a command's folder, and keep it off results that are not its own."""

import shutil
from pathlib import Path

from dtexp.harness.overrides import Overrides
from dtexp.harness.run import Settings, settings_digest
from dtexp.harness.store import STORE

TABLE = "runs.csv"
REPORT = "report.md"
REFERENCE_MARK = ".reference"  # holds the name of the study whose reference results the folder has

_RUNS_UNCHANGED_BY = ("backend", "output_dir", "resume")


def output_folder(options: Settings, overrides: Overrides) -> Path:
    if options["output_dir"] is not None:
        return Path(str(options["output_dir"])).expanduser()
    name, changes = options["experiment"]["name"], _changes(overrides)
    return Path("outputs", f"{name}-{settings_digest(changes)[:6]}" if changes else name)


def check_folder(folder: Path, study: str, overrides: Overrides, as_reference: bool, redraw: bool) -> None:
    """Refuse a command that would overwrite reference results, or files that no sweep can write again."""
    owner = reference_study(folder)
    changes = _changes(overrides)
    if as_reference and changes:
        raise ValueError(f"reference results come from a study as it stands: drop {next(iter(changes))}")
    if owner is not None and (owner != study or changes or not (as_reference or redraw)):
        raise ValueError(f"{folder} holds the reference results of the study {owner}: choose another output_dir")
    if owner is None and not redraw:
        if as_reference and (folder / STORE).exists():
            raise ValueError(
                f"{folder} holds a sweep, which reference results would replace: choose another output_dir"
            )
        for name in (TABLE, REPORT):
            if (folder / name).exists() and not (folder / STORE).exists():
                raise ValueError(
                    f"{folder / name} has no stored runs beside it to rebuild it: choose another output_dir"
                )


def open_folder(folder: Path, study: str, as_reference: bool) -> None:
    """Make the folder ready for runs. A reference starts afresh; its old table and report stay until it ends."""
    if as_reference and (folder / STORE).exists():
        shutil.rmtree(folder / STORE)
    (folder / STORE).mkdir(parents=True, exist_ok=True)
    if as_reference:
        (folder / REFERENCE_MARK).write_text(f"{study}\n", encoding="utf-8")


def reference_study(folder: Path) -> str | None:
    mark = folder / REFERENCE_MARK
    return mark.read_text(encoding="utf-8").strip() if mark.is_file() else None


def _changes(overrides: Overrides) -> Settings:
    """Return the settings by which a command departs from its study."""
    given = overrides.axes | overrides.options
    return {k: v for k, v in given.items() if k != "experiment" and k.partition(".")[0] not in _RUNS_UNCHANGED_BY}
