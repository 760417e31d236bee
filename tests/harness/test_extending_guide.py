"""The examples of docs/extending.md, saved as the files that they name and run as the page says."""

import re
from pathlib import Path

import pytest

from dtexp.harness import load_runs, run_sweep

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_the_guides_study_runs(tmp_path, monkeypatch):
    for block in re.findall(r"```(?:python|yaml)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        file = tmp_path / re.search(r"^# (\S+\.(?:py|yaml))$", block, re.MULTILINE)[1]
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as text:
            text.write(block)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    run_sweep("experiment=depth", {"backend.workers": 1}, config_dir="conf")

    runs = load_runs("outputs/depth").set_index(["problem.n_states", "solver.depth"])
    assert len(runs) == 8
    # One test splits four states into pairs, and is right 95% of the time.
    assert runs.loc[(4, 1), "cost"] == pytest.approx(1 + 20 * (1 - 0.95 / 2))
    assert runs.loc[(4, 1), "relative_error"] > runs.loc[(4, 2), "relative_error"]
    assert "# What a limit on depth costs" in Path("outputs/depth/report.md").read_text()
    assert Path("outputs/depth/error.pdf").exists()
