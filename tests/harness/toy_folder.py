"""Drive sweeps of the toy solver in a temporary folder."""

import os
import subprocess
import sys
import time
from pathlib import Path

from dtexp.cli.run import main
from dtexp.harness import load_runs, run_sweep

HERE = Path(__file__).parent
CONF = HERE / "toy_conf"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(HERE)}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Toy:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self._settings = ["experiment=toy", f"solver.signals={folder}", f"output_dir={self.out}"]

    def sweep(self, *settings):
        return run_sweep(*self._settings, *settings, config_dir=CONF)

    def command(self, *words):
        return main([f"--config-dir={CONF}", *self._settings, *words])

    def start(self, *words):
        """Start the command in a process group of its own, as a terminal would."""
        command = [Path(sys.executable).with_name("dtexp-run"), f"--config-dir={CONF}", *self._settings, *words]
        return subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, start_new_session=True)

    def calls(self):
        """Return (number, process id) for each call of the solver so far."""
        file = self.folder / "calls"
        return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []

    def take_numbers(self):
        """Return the numbers that were run since this was last asked."""
        numbers = sorted(number for number, _ in self.calls())
        (self.folder / "calls").unlink(missing_ok=True)
        return numbers

    def arrange(self, mishap):
        (self.folder / mishap).touch()
        return self.folder / mishap

    def stored(self):
        return len(load_runs(self.out)) if (self.out / "runs").exists() else 0
