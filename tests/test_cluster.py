"""A real Dask cluster on this machine: a scheduler, and workers that are processes."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from commands import make_corpus, run, visible_files

import tiers
from tiers.io.archive import read_model
from tiers.training import Settings

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"scheduler_kwargs": {"dashboard": False}, "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=0, processes=False, **local, **options) as cluster:
        yield cluster


@pytest.fixture
def killed(scheduler, tmp_path, monkeypatch):
    """Two workers. The first is killed as soon as it has finished a task and holds another."""
    address = scheduler.scheduler_address
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
    command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
    command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
    workers = [
        subprocess.Popen([*command, f"--name={name}"], stderr=subprocess.DEVNULL) for name in "ab"
    ]
    scheduler.wait_for_workers(2, timeout=60)
    state = next(each for each in scheduler.scheduler.workers.values() if each.name == "a")
    killed, over = threading.Event(), threading.Event()

    def kill_midway():
        while not over.is_set() and not (len(state.has_what) > 1 and state.processing):
            time.sleep(0.001)
        if not over.is_set():
            workers[0].kill()
            killed.set()

    watcher = threading.Thread(target=kill_midway)
    watcher.start()
    monkeypatch.chdir(tmp_path)  # The workers started elsewhere, and must still find the files.
    yield killed
    over.set()
    watcher.join()
    for worker in workers:
        worker.kill()
        worker.wait()
    while scheduler.scheduler.workers:
        time.sleep(0.01)


def test_alignment_equals_one_machine_when_a_worker_is_killed(scheduler, killed):
    make_corpus("corpus", size=20)
    run("align", "corpus", "-o", "here", "--jobs", 1)
    run("align", "corpus", "-o", "there", "--scheduler", scheduler.scheduler_address)
    assert killed.is_set()
    assert visible_files("there") == visible_files("here")


def test_training_equals_one_machine_when_a_worker_is_killed(scheduler, killed):
    make_corpus("corpus", size=6)
    small = Settings(hidden=(16,), frames=1)
    tiers.train("corpus", settings=small, jobs=1).save("here.tiers")
    with tiers.cluster(scheduler.scheduler_address):
        tiers.train("corpus", settings=small).save("there.tiers")
    assert killed.is_set()
    here, there = read_model("here.tiers"), read_model("there.tiers")
    assert (here.settings, here.texts) == (there.settings, there.texts)
    np.testing.assert_equal(here.arrays, there.arrays)
