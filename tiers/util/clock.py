"""The frame clock: the one place where frames and seconds meet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Clock:
    """Frame `i` describes the stretch from `i / rate` to `(i + 1) / rate` seconds."""

    rate: int = 100

    def seconds(self, frames: ArrayLike) -> NDArray[np.float64]:
        """The times at which frames start."""
        return np.asarray(frames) / self.rate

    def centres(self, count: int) -> NDArray[np.float64]:
        """The mid-times of the first `count` frames."""
        return self.seconds(np.arange(count) + 0.5)

    def frames(self, seconds: ArrayLike) -> NDArray[np.int64]:
        """The frame edges nearest to the given times."""
        return np.rint(np.asarray(seconds) * self.rate).astype(np.int64)

    def hop(self, sample_rate: int) -> int:
        """Samples per frame."""
        return sample_rate // self.rate


FRAMES = Clock()
