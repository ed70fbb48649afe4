"""Pools of freshly distorted, labelled speech: all that training holds in memory at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.interfaces import Encoder
from tiers.frontend.log_mel import HOP
from tiers.search.joint import pdfs_of
from tiers.search.topology import CENTRE, PAUSE_PHONE, Topology
from tiers.training.augmentation import Distortion, distort
from tiers.training.examples import TrainingRecording
from tiers.util import parallel

_TASK_FRAMES = 10_000
_LONGEST_CLIP = 700  # frames

_Task = tuple[list[TrainingRecording], int, int]  # with a number of copies to make, and a seed


class Pool(NamedTuple):
    frames: NDArray[np.float32]  # (rows, width), margins included
    pdfs: NDArray[np.int32]  # (rows, streams), -1 where there is no label

    @classmethod
    def of(cls, frames: Sequence[NDArray[np.floating]], pdfs: Sequence[NDArray[np.int32]]) -> Pool:
        """Many recordings in one pool; their margins get no label."""
        blank = np.full(((len(frames[0]) - len(pdfs[0])) // 2, pdfs[0].shape[1]), -1, np.int32)
        labels = [rows for each in pdfs for rows in (blank, each, blank)]
        return cls(np.concatenate(frames, dtype=np.float32), np.concatenate(labels))


@dataclass(frozen=True)
class PoolMaker:
    encoder: Encoder
    margin: int  # the context of the head that will learn
    topology: Topology
    distortion: Distortion

    def pools(
        self,
        recordings: Sequence[TrainingRecording],
        n_frames: int,
        n_pools: int,
        seed: Sequence[int],
        jobs: int | None,
    ) -> Iterator[Pool]:
        """Each pool is made by other processes while the one before is being learned."""
        tasks = _tasks(recordings, n_frames, np.random.default_rng(seed))

        def make() -> Pool:
            batch, size = [], 0
            while size < n_frames:
                group, copies, _ = task = next(tasks)
                batch.append(task)
                size += copies * sum(recording.n_frames for recording in group)
            made = parallel.run(self._distorted, batch, jobs=jobs or (-1 if n_pools > 1 else None))
            return Pool(*map(np.concatenate, zip(*made, strict=True)))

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

    def _distorted(self, task: _Task) -> Pool:
        recordings, copies, seed = task
        random, topology = np.random.default_rng(seed), self.topology
        pause = topology.pdfs[PAUSE_PHONE, CENTRE, 0]
        sounds = [sound for recording in recordings for sound in recording.sounds()]
        others = [samples[: _LONGEST_CLIP * HOP] for _, samples, _ in sounds]
        frames, labels = [], []
        for example, samples, _ in sounds:
            assert example.steps is not None
            pdfs = pdfs_of(example.steps, topology)
            spoken = topology.element[pdfs[:, 0]] != topology.element[pause[0]]
            steady = example.steps["right"] == CENTRE
            pdfs[pdfs == topology.n_pdfs] = -1
            clips = np.linspace(0, len(pdfs), len(pdfs) // _LONGEST_CLIP + 2).astype(int)
            for start, stop in [*pairwise(clips)] * copies:
                clip = samples[start * HOP : stop * HOP], spoken[start:stop], steady[start:stop]
                copy = distort(*clip, self.distortion, random, others)
                frames.append(self.encoder.frames(copy.samples, self.margin))
                labels.append(np.vstack((pdfs[start:stop], pause))[copy.source.astype(int)])
        return Pool.of(frames, labels)


def _tasks(
    recordings: Sequence[TrainingRecording], pool_frames: int, random: np.random.Generator
) -> Iterator[_Task]:
    copies = int(np.clip(round(pool_frames / sum(each.n_frames for each in recordings)), 1, 50))
    group: list[TrainingRecording] = []
    size = 0
    while True:
        for index in random.permutation(len(recordings)):
            group.append(recordings[index])
            size += copies * recordings[index].n_frames
            if size >= _TASK_FRAMES:
                yield group, copies, int(random.integers(2**63))
                group, size = [], 0
