"""One function over many items: in this process, on every core, or on a Dask cluster."""

import io
import os
import pickle
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tiers.errors import TiersError

_WORTH_WORKERS = 5.0  # Seconds of work left; a worker takes about one to start.
_TRIAL = 0.3  # Seconds of work to time before judging the rest.
_CHUNKS_PER_WORKER = 64
_LARGEST_CHUNK = 16

_client: ContextVar[Any] = ContextVar("dask_client", default=None)


def run[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    description: str | None = None,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order.

    `jobs` is the number of processes. By default the first items are timed here, and every core
    takes over if the rest is worth it; -1 asks for every core at once. The function reaches each
    worker once, so it may hold a model. With a `description`, long work shows a progress bar.
    `threads` suits large items whose work is all in kernels, as threads need no copies.
    """
    total = len(items) if isinstance(items, Sized) else None
    if _client.get() is not None:
        results = _on_cluster(function, iter(items), total)
    elif threads and jobs != 1:
        results = _on_threads(function, items, jobs)
    else:
        results = _on_this_machine(function, iter(items), total, jobs)
    if description is None or total == 1:
        return results
    from tqdm import tqdm

    return iter(tqdm(results, description, total, leave=False, delay=1, disable=None, unit=""))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send the work of every `run` in the block to the Dask scheduler at `address`, if any."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise TiersError("a cluster needs Dask: install tiers with its [dask] extra") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TiersError(f"{address}: no Dask scheduler answers there ({error})") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def _on_this_machine[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], total: int | None, jobs: int | None
) -> Iterator[Result]:
    spent = 0.0
    for done, item in enumerate(items):
        left = max(done, 1) * 4 if total is None else total - done
        if jobs is None:
            worth_it = done > 1 and spent > _TRIAL and spent / (done - 1) * left > _WORTH_WORKERS
        else:
            worth_it = jobs != 1
        if worth_it and left > 1:
            from joblib import effective_n_jobs

            jobs = effective_n_jobs(jobs or -1)
            if jobs > 1:
                yield from _on_workers(function, chain([item], items), total, jobs)
                return
        started = time.perf_counter()
        [result] = _apply(function, [item])
        # The first item also pays for loading kernels, so it says little about the rest.
        spent += (time.perf_counter() - started) * (done > 0)
        yield result


def _on_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    with _thread_pools().limit(limits=1):
        yield from Parallel(jobs or -1, backend="threading", return_as="generator")(
            map(delayed(function), items)
        )


def _on_workers[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], total: int | None, jobs: int
) -> Iterator[Result]:
    import cloudpickle
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    with parallel_config(
        "loky", inner_max_num_threads=1, initializer=_follow_parent, initargs=(os.getpid(),)
    ):
        pool = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    with tempfile.TemporaryDirectory(prefix="tiers-") as folder:
        stored = Path(folder, "function")
        stored.write_bytes(cloudpickle.dumps(function))
        task = partial(delayed(_apply_stored), stored, os.getcwd())
        tasks = map(task, _chunks(items, total, jobs))
        try:
            yield from chain.from_iterable(pool(tasks))
        except TerminatedWorkerError as error:
            raise TiersError(
                "a worker was killed, perhaps for lack of memory; run again with fewer --jobs"
            ) from error


def _on_cluster[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], total: int | None
) -> Iterator[Result]:
    client = _client.get()
    workers = max(sum(client.nthreads().values()), 1)
    # A task, not scattered data: the scheduler can run it again when its worker dies.
    shared = client.submit(pickle.loads, _portable(function), pure=False)
    chunks = map(_portable, _chunks(items, total, workers))
    futures = (client.submit(_apply_pickled, shared, chunk, pure=False) for chunk in chunks)
    pending = deque(islice(futures, 4 * workers))
    while pending:
        yield from pending.popleft().result()
        pending.extend(islice(futures, 1))


def _portable(value: object) -> bytes:
    """A pickle whose paths are absolute, for workers that started in another folder."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, each: object) -> Any:
            if isinstance(each, Path):
                return Path, (os.fspath(each.absolute()),)
            return super().reducer_override(each)

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return stream.getvalue()


def _apply_pickled(function: Callable[[Any], Any], chunk: bytes) -> list[Any]:
    return _apply(function, pickle.loads(chunk))


def _chunks[Item](items: Iterator[Item], total: int | None, workers: int) -> Iterator[list[Item]]:
    size = min(max((total or 0) // (workers * _CHUNKS_PER_WORKER), 1), _LARGEST_CHUNK)
    while chunk := list(islice(items, size)):
        yield chunk


@lru_cache(maxsize=1)
def _load(stored: Path) -> Callable[[Any], Any]:
    return pickle.loads(stored.read_bytes())


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # On Windows a launcher may stand between us.
        threading.Thread(target=watch, daemon=True).start()


def _apply_stored(stored: Path, directory: str, chunk: list[Any]) -> list[Any]:
    os.chdir(directory)  # Workers are reused, and the parent may have moved since they started.
    return _apply(_load(stored), chunk)


@lru_cache(maxsize=1)
def _thread_pools() -> Any:
    import numpy  # noqa: F401  Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _apply[Item, Result](function: Callable[[Item], Result], chunk: list[Item]) -> list[Result]:
    # One BLAS thread wherever the work runs, so that sums round alike on any number of cores.
    with _thread_pools().limit(limits=1):
        return [function(item) for item in chunk]
