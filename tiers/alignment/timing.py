"""Boundaries finer than the frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.audio import Audio
from tiers.clock import FRAMES
from tiers.engine import Engine, Reading


@dataclass(frozen=True, eq=False)
class Timing:
    def times(
        self, engine: Engine, reading: Reading, audio: Audio, frames: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        times = FRAMES.seconds(np.arange(len(reading.steps) + 1))
        times[-1] = audio.duration
        return times
