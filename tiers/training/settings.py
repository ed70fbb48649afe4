"""The sizes and rates of training, which by default follow the size of the corpus."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_LARGE_CORPUS = 500_000  # frames; about an hour and a half


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...] = (256, 256)
    frames: int = 3_500_000  # distorted frames shown to the network in all
    batch_size: int = 512
    rate: float = 2e-3
    weight_decay: float = 1e-4
    masked_bands: int = 6  # at most, in half of the training frames
    phone_contexts: int = 2  # the most columns for the head, or the tail, of one phone part
    tier_contexts: int = 3  # and of one tier element
    phone_weight: float = 0.4  # the phones' share of a frame's score; the tiers split the rest

    @classmethod
    def for_corpus(cls, n_frames: int, with_tiers: bool = True) -> Settings:
        if n_frames < _LARGE_CORPUS:
            return cls(frames=int(np.clip(100 * n_frames, 500_000, cls.frames + 5 * n_frames)))
        return cls(
            hidden=(384, 384, 256),
            frames=10 * n_frames,
            batch_size=1024,
            rate=1.5e-3,
            weight_decay=1e-5,
            masked_bands=4,
            phone_contexts=3,
        )

    def stream_weights(self, n_streams: int) -> NDArray[np.float32]:
        if n_streams == 1:
            return np.ones(1, np.float32)
        tiers = [(1 - self.phone_weight) / (n_streams - 1)] * (n_streams - 1)
        return np.array([self.phone_weight, *tiers], np.float32)
