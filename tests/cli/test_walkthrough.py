"""The walk-through shows what the commands print."""

import io
import re
import sys
from pathlib import Path

from dtexp.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "walkthrough.md").read_text(encoding="utf-8")


def test_the_commands_print_what_the_page_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("r\ny\n"))
    sessions = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.S)).split("$ dtexp ")[1:]
    assert len(sessions) >= 6
    for command, *shown in map(str.splitlines, sessions):
        arguments, _, target = command.partition(" > ")
        assert main(arguments.split()) == 0
        printed = capsys.readouterr().out
        assert set(shown) - {"..."} <= set(printed.splitlines())
        if target:
            Path(target).write_text(printed)
            Path("older.csv").write_text(re.sub("prior.*", re.search("`(prior,.*?)`", PAGE)[1], printed))


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], names)
    assert names["trade_off"].within_limit.loss <= 0.15
    assert Path("pump.pdf").exists()
