"""Run a grid into a folder: check it, run what is missing, then write the table and the report."""

import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import pandas as pd
from filelock import FileLock
from tqdm import tqdm

from dtexp import checks
from dtexp.harness import folders, store
from dtexp.harness.frames import load_runs, setting_columns, to_frame, varying_settings, write_csv
from dtexp.harness.grid import expand
from dtexp.harness.overrides import read_overrides
from dtexp.harness.plots import describe
from dtexp.harness.report import write_report
from dtexp.harness.run import FAILED, SECTIONS, Outcome, Task
from dtexp.harness.validation import build, make_tasks
from dtexp.io.files import FilePath

_log = logging.getLogger(__name__)


def run_sweep(
    *settings: str | Mapping[str, Any], output_dir: FilePath | None = None, config_dir: FilePath | None = None
) -> pd.DataFrame:
    """Run what `dtexp-run` would run with these settings, and return one row a run.

    A setting is text as on the command line, or a dict in which a list is swept:
    `run_sweep("solver=greedy", {"problem.rho": [4, 8], "problem.seed": range(10)})`.
    A bad setting raises a ValueError before any work. A run that fails is logged, and has the status "failed".
    """
    folder = [] if output_dir is None else [{"output_dir": output_dir}]
    return Sweep(*settings, *folder, config_dir=config_dir).run()


class Sweep:
    """A command's grid and its folder."""

    def __init__(self, *settings: str | Mapping[str, Any], config_dir: FilePath | None = None) -> None:
        self._overrides = read_overrides(settings)
        self.grid = expand(self._overrides, config_dir)
        self.study = self.grid.options["experiment"]
        self.folder = folders.output_folder(self.grid.options, self._overrides)
        checks.one_of("resume", self.grid.options["resume"], (False, True))
        # A run that several parts share is stored under the first of them.
        self._part = {run.id: part for part, runs in reversed(self.grid.parts.items()) for run in runs}

    def run(self, as_reference: bool = False) -> pd.DataFrame:
        """Run what the folder lacks, write runs.csv and the report, and return this grid's rows."""
        folders.check_folder(self.folder, self.study["name"], self._overrides, as_reference, redraw=False)
        backend = build("backend", self.grid.options["backend"])
        with self._naming_extras():
            module = self._study_module()
            tasks = make_tasks(self.grid.runs)
        folders.open_folder(self.folder, self.study["name"], as_reference)
        stored = store.read_records(self.folder)
        resume = self.grid.options["resume"]
        missing = [task for task in tasks if not (resume and store.answers(stored.get(task.run.id), task))]
        _log.info("%s: %d to run, %d stored already", self.folder, len(missing), len(tasks) - len(missing))
        if missing:
            stored |= self._compute(backend, missing)

        own = {task.run.id: stored[task.run.id] for task in tasks}
        with FileLock(self.folder / store.STORE / ".lock"):
            # Read again, for what other sweeps have stored meanwhile.
            others = [record for run_id, record in store.read_records(self.folder).items() if run_id not in own]
            everything = to_frame([*others, *own.values()])
            runs = self._own_rows(everything)
            _log_unfinished(runs)
            write_csv(everything, self.folder / folders.TABLE)
            write_report(module, self._by_part(runs), self.study, self.folder)
        return runs

    def redraw(self) -> pd.DataFrame:
        """Write the report again from the folder's rows, whatever code made them."""
        folders.check_folder(self.folder, self.study["name"], self._overrides, as_reference=False, redraw=True)
        runs = self._own_rows(load_runs(self.folder))
        if runs.empty:
            raise ValueError(f"{self.folder} has no runs with these settings to draw")
        if len(runs) < len(self._part):
            _log.warning("%s has only %d of the %d runs", self.folder, len(runs), len(self._part))
        write_report(self._study_module(), self._by_part(runs), self.study, self.folder)
        return runs

    def _compute(self, backend: Any, tasks: list[Task]) -> dict[str, store.Record]:
        records = {}
        with (
            warnings.catch_warnings(),
            store.appending(self.folder) as append,
            closing(backend.outcomes(tasks)) as outcomes,
        ):
            warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")  # its remark on being interrupted
            for position, outcome in _with_progress(outcomes, len(tasks)):
                task = tasks[position]
                records[task.run.id] = append(task, self._part[task.run.id], outcome)
        return records

    def _study_module(self) -> ModuleType:
        try:
            return import_module(self.study["module"])
        except ImportError as error:
            raise ValueError(f"cannot import the study {self.study['module']}: {error}") from error

    @contextmanager
    def _naming_extras(self) -> Iterator[None]:
        """Add the study's optional dependencies to an error that a missing module caused."""
        try:
            yield
        except ValueError as error:
            if isinstance(error.__cause__, ImportError) and (extras := ",".join(self.study["extras"])):
                raise ValueError(f'{error} (this study needs pip install ".[{extras}]")') from error
            raise

    def _own_rows(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Return this grid's rows in its order, without the settings that only other sweeps have."""
        position = {run.id: i for i, run in enumerate(self.grid.runs)}
        own = runs[runs["run_id"].isin(position.keys())]
        own = own.sort_values("run_id", key=lambda ids: ids.map(position), ignore_index=True)
        keys = {f"{name}.{key}" for run in self.grid.runs for name in SECTIONS for key in getattr(run, name)}
        return own.drop(columns=[name for name in setting_columns(own) if name not in {*keys, *SECTIONS}])

    def _by_part(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Return the rows part by part, so that a run comes once for each part that has it."""
        members = [(run.id, part) for part, part_runs in self.grid.parts.items() for run in part_runs]
        return pd.DataFrame(members, columns=["run_id", "part"]).merge(runs.drop(columns="part"), on="run_id")


def _with_progress(outcomes: Iterator[tuple[int, Outcome]], total: int) -> Iterator[tuple[int, Outcome]]:
    """Show a bar from the first result on, below any word on compiling, and without flooding a log file."""
    yield next(outcomes)
    yield from tqdm(outcomes, initial=1, total=total, unit="run", mininterval=0.1 if sys.stderr.isatty() else 10)


def _log_unfinished(runs: pd.DataFrame) -> None:
    unfinished = runs[runs["status"].isin(store.UNFINISHED)]
    settings = varying_settings(runs) if len(unfinished) else []
    for _, run in unfinished.iterrows():
        cause = run["error"] if run["status"] == FAILED else run["status"]
        _log.error("run %s failed (%s): %s", run["run_id"], describe(run[settings].to_dict()) or run["solver"], cause)
