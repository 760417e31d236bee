"""The page that a study writes: report.md and its figures."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from dtexp.harness.folders import REPORT, TABLE
from dtexp.harness.frames import varying_settings
from dtexp.harness.plots import STYLE
from dtexp.harness.store import UNFINISHED
from dtexp.io.files import replacing, write_text

MAX_ROWS = 200

# An underscore inside a word means nothing to Markdown, and is common in our names.
_MARKUP = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")


class Report:
    """Collects a study's text, tables and figures in order. `settings` is the study's `experiment` config."""

    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        self.folder, self.settings = folder, settings
        self._blocks: list[str] = []

    def text(self, markdown: str) -> None:
        """Add a paragraph or heading. Pass any name that came from a user through `escape`."""
        self._blocks.append(markdown.strip())

    def table(self, table: pd.DataFrame) -> None:
        """Add a table, without its index. Numbers get four digits, and text stays text."""
        header = [_line(map(_cell, table.columns)), _line(["---"] * len(table.columns))]
        rows = [_line(map(_cell, row)) for row in table.head(MAX_ROWS).itertuples(index=False)]
        self._blocks.append("\n".join([*header, *rows]))
        if len(table) > MAX_ROWS:
            self.text(f"These are the first {MAX_ROWS} of {len(table)} rows; {TABLE} has every run.")

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Save a figure as NAME.png and NAME.pdf, and show it with its caption."""
        # Without a date, the same rows give the same file.
        for suffix, metadata in (("png", None), ("pdf", {"CreationDate": None})):
            with replacing(self.folder / f"{name}.{suffix}") as scratch:
                figure.savefig(scratch, metadata=metadata)
        self.text(f"![{name}]({name}.png)\n\n{caption}")

    def save(self) -> None:
        write_text(self.folder / REPORT, "\n\n".join(self._blocks) + "\n")


def write_report(study: ModuleType, runs: pd.DataFrame, settings: Mapping[str, Any], folder: Path) -> None:
    """Have a study's module report on its finished runs, and add an account of all runs."""
    page = Report(folder, settings)
    finished = runs[~runs["status"].isin(UNFINISHED)].reset_index(drop=True).infer_objects()
    if len(finished):
        with mpl.rc_context(STYLE):
            study.report(finished, page)
    _account(runs, page)
    page.save()


def escape(text: Any) -> str:
    """Return text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))


def _account(runs: pd.DataFrame, page: Report) -> None:
    page.text(f"## Runs\n\nHow the runs of each part ended. [{TABLE}]({TABLE}) has one row a run.")
    page.table(pd.crosstab(runs["part"], runs["status"]).reindex(runs["part"].unique()).reset_index(names="part"))
    unfinished = runs[runs["status"].isin(UNFINISHED)].drop_duplicates("run_id")
    if len(unfinished):
        page.text("These runs did not finish. They are left out above, and the same command tries them again.")
        page.table(unfinished.filter(["run_id", *varying_settings(runs), "status", "error"]))
    for title, name in (("Machine", "machine"), ("Versions", "versions"), ("Solver code", "code")):
        page.text(f"{title}: {escape('; '.join(runs[name].dropna().unique()))}.")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return f"{number:,.0f}" if 1e4 <= abs(number) < math.inf else f"{number:.4g}"
    return escape(value)
