"""The stored runs of a folder.

Each sweep appends to two files of its own in `runs/`, one JSON line a run: first the tree, then the row that
points to it. A row counts once its newline is written. So a kill at any moment leaves only whole runs,
sweeps need no lock to share a folder, and rows load without parsing any tree.
"""

import json
import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dtexp.harness.run import FAILED, Outcome, Task
from dtexp.io.files import FilePath
from dtexp.io.tree_json import tree_from_json
from dtexp.tree import Tree

VERSION = 1
STORE = "runs"
UNFINISHED = (FAILED, "interrupted")

Record = dict[str, Any]

_ROWS, _TREES = ".rows.jsonl", ".trees.jsonl"
_log = logging.getLogger(__name__)


@contextmanager
def appending(folder: Path) -> Iterator[Callable[[Task, str, Outcome], Record]]:
    """Yield a function that stores the outcome of a task in some part of a study, and returns its record."""
    name = uuid.uuid4().hex
    with (
        (folder / STORE / f"{name}{_ROWS}").open("xb") as rows,
        (folder / STORE / f"{name}{_TREES}").open("xb") as trees,
    ):

        def append(task: Task, part: str, outcome: Outcome) -> Record:
            record = {
                "format_version": VERSION,
                "run_id": task.run.id,
                "part": part,
                "problem": task.run.problem,
                "solver": task.run.solver,
                "problem_id": task.problem_id,
                "code": task.code,
                "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
                **outcome,
                "tree": None,
            }
            if outcome.get("tree"):
                record["tree"] = {"file": f"{name}{_TREES}", "offset": trees.tell()}
                trees.write(f"{outcome['tree']}\n".encode())
                trees.flush()
            rows.write(f"{json.dumps(record)}\n".encode())
            rows.flush()
            return record

        yield append


def read_records(folder: Path) -> dict[str, Record]:
    """Return the newest record of each run, by its id, oldest first."""
    records = [record for file in (folder / STORE).glob(f"*{_ROWS}") for record in _read_rows(file)]
    return {record["run_id"]: record for record in sorted(records, key=lambda record: record["finished"])}


def answers(record: Record | None, task: Task) -> bool:
    """Say whether a stored run finished, on the same problem and with the same code."""
    if record is None or record["measures"]["status"] in UNFINISHED:
        return False
    return (record["problem_id"], record["code"]) == (task.problem_id, task.code)


def load_tree(folder: FilePath, run_id: str) -> Tree:
    """Return the tree of a stored run."""
    record = read_records(Path(folder)).get(run_id)
    if record is None or record["tree"] is None:
        raise ValueError(f"{folder} holds no tree for the run {run_id!r}")
    with (Path(folder) / STORE / Path(record["tree"]["file"]).name).open("rb") as trees:
        trees.seek(record["tree"]["offset"])
        return tree_from_json(json.loads(trees.readline()))


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise ValueError(f"{path} has runs of format {version}, but this dtexp reads up to {VERSION}: upgrade dtexp")


def _read_rows(file: Path) -> Iterator[Record]:
    # What follows the last newline is a row that was cut off, or is being written now.
    for number, line in enumerate(file.read_bytes().split(b"\n")[:-1], start=1):
        try:
            record = json.loads(line)
            version = int(record["format_version"])
        except (ValueError, TypeError, KeyError):
            _log.warning("%s, line %d is damaged, so its run counts as missing", file, number)
            continue
        check_version(file, version)
        yield record
