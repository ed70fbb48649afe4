"""What an acoustic model is made of: an encoder of sound, and a head that scores its features.

A subclass with a `name` is registered under it, and a model file finds it again by that name.
"""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tiers.frontend.log_mel import HOP, Cues, frame_count

Arrays = dict[str, NDArray[Any]]

_PIECE = 6000  # frames encoded at a time


class Storable:
    name: ClassVar[str]
    registered: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            cls.registered[cls.name] = cls

    def arrays(self) -> Arrays:
        """All that `from_arrays` needs. The keys are part of the model format."""
        return {}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls()


class Encoder(Storable, ABC):
    """Turns 16 kHz samples into rows of features."""

    registered: ClassVar[dict[str, type[Encoder]]] = {}
    hop: ClassVar[int] = HOP  # samples from one row to the next
    # The samples on either side that a row needs, or None if it needs the whole recording.
    context: ClassVar[int | None] = 0

    @abstractmethod
    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """(rows, width), with at least one row. Row `i` describes the `i`th hop."""

    def frames(self, samples: NDArray[np.float32], margin: int = 0) -> NDArray[np.floating]:
        """The features on the frame clock, with `margin` more rows at each end."""
        count = frame_count(len(samples))
        if self.context is None or count <= _PIECE:
            return self._on_clock(samples, 0, np.arange(-margin, count + margin))
        frames = None
        edges = [-margin, *range(_PIECE, count, _PIECE), count + margin]
        for start, stop in pairwise(edges):
            first = max(start * HOP - self.context, 0) // self.hop * self.hop
            piece = samples[first : stop * HOP + self.context]
            rows = self._on_clock(piece, first, np.arange(start, stop))
            if frames is None:  # half precision, so that hours fit in memory
                frames = np.empty((count + 2 * margin, rows.shape[1]), np.float16)
            frames[start + margin : stop + margin] = rows
        assert frames is not None
        return frames

    def fetch(self) -> None:
        """Make sure of whatever it needs from outside the model file, or raise a ModelError."""

    def cues(self, frames: NDArray[np.float32]) -> Cues | None:
        """Levels and periodicity, if the features show them."""
        return None

    def _on_clock(
        self, samples: NDArray[np.float32], first: int, frames: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        rows = (frames * HOP + HOP // 2 - first) // self.hop
        return self.encode(samples).take(rows, axis=0, mode="clip")


class Head(Storable, ABC):
    """Turns features into a score for every pdf of every stream."""

    registered: ClassVar[dict[str, type[Head]]] = {}

    @property
    def context(self) -> int:
        """The frames on either side that a frame's scores need."""
        return 0

    @abstractmethod
    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        """Fill (frames, pdfs) with log p(frame, pdf), but for a constant in each stream.

        `frames` has `context` more rows at each end than `out`.
        """

    @property
    def layers(self) -> Any:
        """The perceptron from which training may go on, if the head is one."""
        return None
