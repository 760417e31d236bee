"""A real Dask scheduler and workers, on loopback."""

import json
import os
import signal
import subprocess
import sys

import pytest
from toy_folder import ENVIRONMENT, Toy, wait_until

from dtexp.harness import load_runs

_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self._file = folder / "scheduler.json"

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *_LOOPBACK, f"--scheduler-file={self._file}"]
        # A run may then outlive one worker, but not two.
        environment = ENVIRONMENT | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        self.processes.append(subprocess.Popen(command, env=environment, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1].pid

    def add_worker(self):
        return self.start("worker", "--nthreads=1", "--no-nanny", f"--local-directory={self.folder}")

    def settings(self):
        wait_until(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        return "backend=dask", f"backend.address={json.loads(self._file.read_text())['address']}"


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    cluster.start("scheduler", "--port=0")
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_a_sweep_outlives_a_killed_worker(cluster, tmp_path):
    toy = Toy(tmp_path)
    workers = {cluster.add_worker(), cluster.add_worker()}
    hang = toy.arrange("hang-20")
    driver = toy.start("solver.number=range(60)", *cluster.settings())
    try:
        wait_until(lambda: 20 in dict(toy.calls()))
        victim = dict(toy.calls())[20]
        os.kill(victim, signal.SIGKILL)
        hang.unlink()
        assert driver.wait(60) == 0
    finally:
        driver.kill()
        driver.communicate()

    # The default backend finds nothing left to do.
    calls = toy.calls()
    runs = toy.sweep("solver.number=range(60)")
    assert toy.calls() == calls
    assert list(runs["cost"]) == list(range(8, 68))
    assert set(runs["pid"]) <= workers
    assert {runs["pid"][20]} == workers - {victim}


def test_a_run_that_kills_its_workers_is_recorded(cluster, tmp_path):
    toy = Toy(tmp_path)
    toy.arrange("die-1")
    workers = {cluster.add_worker() for _ in range(3)}
    driver = toy.start("solver.number=range(4)", *cluster.settings())
    try:
        errors = driver.communicate(timeout=60)[1]
    finally:
        driver.kill()

    assert driver.returncode == 1
    assert "(number=1): the worker died (KilledWorker" in errors
    assert sorted(load_runs(toy.out)["status"]) == ["done", "done", "done", "failed"]
    assert {pid for _, pid in toy.calls()} <= workers
