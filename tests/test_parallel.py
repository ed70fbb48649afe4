import os
import time
from itertools import count, islice

import pytest

from tiers import TiersError
from tiers.util import parallel


def test_small_work_stays_in_this_process():
    assert set(parallel.run(lambda _: os.getpid(), range(200))) == {os.getpid()}


def test_work_that_proves_long_moves_to_workers(monkeypatch):
    if os.cpu_count() < 2:
        pytest.skip("one core")
    monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0.2)
    monkeypatch.setattr(parallel, "_TRIAL", 0.05)

    def slow(item):
        time.sleep(0.03)
        return item, os.getpid()

    items, processes = zip(*parallel.run(slow, range(20)), strict=True)
    assert items == tuple(range(20))
    assert processes[0] == os.getpid() != processes[-1]


def test_the_function_reaches_each_worker_once():
    calls = []

    def remember(item):
        calls.append(item)
        return len(calls)

    assert list(parallel.run(remember, range(40), jobs=2)).count(1) <= 2


@pytest.mark.filterwarnings("ignore:.*tasks")
def test_items_are_taken_lazily():
    assert list(islice(parallel.run(abs, count(), jobs=2), 5)) == [0, 1, 2, 3, 4]


def test_workers_follow_a_change_of_folder(tmp_path, monkeypatch):
    list(parallel.run(abs, range(4), jobs=2))
    monkeypatch.chdir(tmp_path)
    assert set(parallel.run(lambda _: os.getcwd(), range(4), jobs=2)) == {os.getcwd()}


def test_a_killed_worker_gives_a_clear_error():
    with pytest.raises(TiersError, match="fewer --jobs"):
        list(parallel.run(os._exit, [1, 1], jobs=2))
