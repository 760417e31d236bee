"""The report of any sweep: a table of means, and cost and time against the setting with the most values."""

import pandas as pd

from dtexp.harness.frames import SEED, varying_settings
from dtexp.harness.plots import MAX_LINES, is_number, plot
from dtexp.harness.report import Report, escape

_MEASURES = ("cost", "lower_bound", "gap", "relative_error", "seconds")
_PLOTTED = ("cost", "seconds")


def report(runs: pd.DataFrame, page: Report) -> None:
    settings = [name for name in varying_settings(runs) if name != SEED]
    measures = [name for name in _MEASURES if name in runs and runs[name].notna().any()]
    groups = runs.assign(timed_out=runs["status"] == "time_limit").groupby(settings or ["solver"], dropna=False)
    counts = groups.agg(**{"runs": ("status", "size"), "timed out": ("timed_out", "sum")})
    page.text(
        "# Sweep\n\nMeans over the seeds of each setting. Relative error is known where a run proved the optimum."
    )
    page.table(counts.join(groups[measures].mean()).reset_index())

    if not settings:
        return
    x = max(settings, key=lambda name: (is_number(runs[name]), runs[name].nunique()))
    others = [name for name in settings if name != x]
    if others and len(runs.drop_duplicates(others)) > MAX_LINES:
        page.text("Too many settings vary for one figure: choose among them with `dtexp-run plot`.")
        return
    for y in _PLOTTED:
        if y in measures:
            figure = plot(runs, x, y, others, log_y=y == "seconds")
            page.figure(figure, y, f"{y.capitalize()} against {escape(x)}.")
