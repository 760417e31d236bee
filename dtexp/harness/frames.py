"""Runs as a tidy DataFrame, and as runs.csv."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from dtexp.harness.folders import TABLE, reference_study
from dtexp.harness.run import NAME, SECTIONS, arguments
from dtexp.harness.store import STORE, Record, check_version, read_records
from dtexp.io.files import FilePath, replacing
from dtexp.solution import OPTIMAL_GAP

SEED = "problem.seed"

_ORIGIN = ("problem_id", "code", "versions", "machine", "finished", "format_version")
_TEXT = ("run_id", "part", "problem", "solver", "status", "error", "problem_id", "code")
# A spreadsheet would run text that starts like this, so it is written behind an apostrophe.
_FORMULA = r"^(?='*[=+\-@\t\r])"


def load_runs(path: FilePath) -> pd.DataFrame:
    """Return the runs in a sweep's folder, finished or not, or in a runs.csv: one row a run.

    Settings keep their dotted names, such as `problem.rho`. Where the same settings were run
    more than once, the newest run stands.
    """
    path = Path(path).expanduser()
    if (path / STORE).is_dir() and reference_study(path) is None:
        return to_frame(read_records(path).values())
    table = path / TABLE if path.is_dir() else path
    if not table.is_file():
        raise ValueError(f"there are no runs in {path}")
    return _read_csv(table)


def to_frame(records: Iterable[Record]) -> pd.DataFrame:
    runs = pd.DataFrame([_row(record) for record in records])
    if runs.empty:
        return pd.DataFrame(columns=["run_id", "part", *SECTIONS, "status"])
    if "cost" in runs:
        _add_relative_error(runs)
    first = ["run_id", "part", *setting_columns(runs)]
    last = [name for name in ("error", *_ORIGIN) if name in runs]
    return runs[[*first, *runs.columns.drop([*first, *last]), *last]]


def setting_columns(runs: pd.DataFrame) -> list[str]:
    return [name for section in SECTIONS for name in runs if name.partition(".")[0] == section]


def varying_settings(runs: pd.DataFrame) -> list[str]:
    """Return the settings that tell the runs apart, leaving out any that merely comes with a problem or solver."""
    varying = []
    for name in setting_columns(runs):
        section = name.partition(".")[0]
        groups = [runs[name]] if name == section else [values for _, values in runs.groupby(section)[name]]
        if any(values.nunique(dropna=False) > 1 for values in groups):
            varying.append(name)
    return varying


def write_csv(runs: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        _replace_in_text(runs, _FORMULA, "'").to_csv(scratch, index=False, lineterminator="\n")


def _read_csv(path: Path) -> pd.DataFrame:
    try:
        runs = pd.read_csv(
            path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""], low_memory=False
        )
        # Blank rows and totals that a spreadsheet added are no runs.
        runs = runs[runs["run_id"].str.fullmatch("[0-9a-f]+", na=False)].reset_index(drop=True)
        version = int(runs["format_version"].max())
    except (ValueError, KeyError):
        layout = "commas, a first line with run_id and format_version, and a line a run"
        raise ValueError(f"{path} is not a table of runs as dtexp-run writes it, with {layout}") from None
    check_version(path, version)
    return _replace_in_text(runs, _FORMULA + "'", "")


def _replace_in_text(runs: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    text = [name for name in runs if not pd.api.types.is_numeric_dtype(runs[name])]
    return runs.replace(dict.fromkeys(text, pattern), replacement, regex=True)


def _row(record: Record) -> dict[str, Any]:
    row = dict(record["measures"])
    for section in SECTIONS:
        row[section] = record[section][NAME]
        row |= {f"{section}.{key}": value for key, value in arguments(record[section]).items()}
    known = record | record.get("origin", {})
    row |= {name: known.get(name) for name in ("run_id", "part", *_ORIGIN)}
    return {name: json.dumps(value) if isinstance(value, list | dict) else value for name, value in row.items()}


def _add_relative_error(runs: pd.DataFrame) -> None:
    """Compare each cost with an optimum that some run has proven, for the same problem and limit on depth."""
    same = [runs[name] for name in ("problem_id", "solver.max_depth") if name in runs]
    costs = runs["cost"].astype(float)
    runs["optimum"] = costs.where(runs["status"] == "optimal").groupby(same, dropna=False).transform("min")
    excess = costs - runs["optimum"]
    # Only rounding is cleared: a cost truly below the optimum is a fault, and must show.
    runs["relative_error"] = (excess / runs["optimum"]).mask(excess.abs() <= OPTIMAL_GAP * runs["optimum"], 0.0)
