"""Pools of freshly distorted, labelled speech: all that training holds in memory at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.decoder import Engine
from tiers.frontend.log_mel import HOP, MARGIN, Wideband
from tiers.search.joint import columns_of
from tiers.search.topology import HUB, PAUSE_PHONE, Topology
from tiers.training.augmentation import augment
from tiers.training.settings import Settings
from tiers.training.takes import Take
from tiers.util import parallel

_TASK_FRAMES = 10_000
_LONGEST_CLIP = 700  # frames

# (rows, dims) features, margins included; (rows, streams) columns, -1 where there is no label.
Pool = tuple[NDArray[np.float32], NDArray[np.int32]]


def pools(
    engine: Engine,
    takes: Sequence[Take],
    settings: Settings,
    n_pools: int,
    seed: Sequence[int],
    jobs: int | None,
) -> Iterator[Pool]:
    """Each pool is made by other processes while the one before is being learned."""
    assert isinstance(engine.frontend, Wideband)
    tasks = _tasks(takes, settings.pool_frames, np.random.default_rng(seed))
    work = partial(_distorted, engine.frontend, engine.topology, settings)

    def make() -> Pool:
        batch, size = [], 0
        while size < settings.pool_frames:
            batch.append(next(tasks))
            size += batch[-1][1] * sum(take.n_frames for take in batch[-1][0])
        frames, labels = zip(
            *parallel.run(work, batch, jobs=jobs or (-1 if n_pools > 1 else None)), strict=True
        )
        return np.concatenate(frames), np.concatenate(labels)

    if jobs == 1 or n_pools == 1:
        yield from (make() for _ in range(n_pools))
        return
    with ThreadPoolExecutor(1) as background:
        coming = background.submit(copy_context().run, make)
        for left in reversed(range(n_pools)):
            pool = coming.result()
            if left:
                coming = background.submit(copy_context().run, make)
            yield pool


def _tasks(
    takes: Sequence[Take], pool_frames: int, random: np.random.Generator
) -> Iterator[tuple[list[Take], int, int]]:
    """Endless groups of takes, each with a number of copies to make and a seed."""
    copies = int(np.clip(round(pool_frames / sum(take.n_frames for take in takes)), 1, 50))
    group: list[Take] = []
    size = 0
    while True:
        for index in random.permutation(len(takes)):
            group.append(takes[index])
            size += copies * takes[index].n_frames
            if size >= _TASK_FRAMES:
                yield group, copies, int(random.integers(2**63))
                group, size = [], 0


def _distorted(
    frontend: Wideband, topology: Topology, settings: Settings, task: tuple[list[Take], int, int]
) -> Pool:
    takes, copies, seed = task
    random = np.random.default_rng(seed)
    pause = topology.columns[PAUSE_PHONE, HUB, 0]
    frames, labels = [], []
    for take in takes:
        for utterance, samples, _ in take.sounds():
            assert utterance.steps is not None
            columns = columns_of(utterance.steps, topology)
            spoken = topology.element[columns[:, 0]] != topology.element[pause[0]]
            columns[columns == topology.n_columns] = -1
            clips = np.linspace(0, len(columns), len(columns) // _LONGEST_CLIP + 2).astype(int)
            for start, stop in [*pairwise(clips)] * copies:
                clip = samples[start * HOP : stop * HOP]
                distorted, origin = augment(frontend, clip, spoken[start:stop], settings, random)
                frames.append(distorted)
                labels.append(np.vstack((columns[start:stop], pause))[origin])
    return pooled(frames, labels)


def pooled(frames: Sequence[NDArray[np.float32]], columns: Sequence[NDArray[np.int32]]) -> Pool:
    """Many recordings' frames and columns in one pool; their margins get no label."""
    blank = np.full((MARGIN, columns[0].shape[1]), -1, np.int32)
    return np.concatenate(frames), np.concatenate([r for c in columns for r in (blank, c, blank)])
