"""The search's account of a stretch of sound."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tiers.search.lattice import BETWEEN_WORDS
from tiers.search.product import Steps
from tiers.search.topology import GARBAGE_PHONE


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A string of phones, pauses and garbage included, and every stream's path through it."""

    # For each phone
    phones: NDArray[np.int32]  # as it was said
    lengths: NDArray[np.int64]  # in frames
    origin: NDArray[np.void]  # see `lattice.ORIGIN`
    # For each frame
    steps: Steps
    llr: NDArray[np.float32]  # the path's score, 0 being no better than chance
    ceiling: NDArray[np.float32]  # the most that any path could score

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum(self.lengths))

    @property
    def words(self) -> NDArray[np.int32]:
        return self.origin["word"]

    @property
    def in_word(self) -> NDArray[np.bool_]:
        """Which phones are a word's, or a transcribed noise's."""
        return self.origin["pronunciation"] != BETWEEN_WORDS

    @property
    def spoken(self) -> NDArray[np.bool_]:
        return self.origin["pronunciation"] >= 0

    @property
    def untranscribed(self) -> NDArray[np.bool_]:
        return (self.phones == GARBAGE_PHONE) & ~self.in_word

    def sums(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """From a value for each frame, one for each phone."""
        return np.add.reduceat(values, self.edges[:-1], dtype=np.float64)

    def between(self, start: int, stop: int) -> Hypothesis:
        """The part between two frames."""
        edges = self.edges.clip(start, stop)
        kept = edges[1:] > edges[:-1]
        parts = self.steps[start:stop], self.llr[start:stop], self.ceiling[start:stop]
        return Hypothesis(self.phones[kept], np.diff(edges)[kept], self.origin[kept], *parts)

    def with_repeats(self, repeats: NDArray[np.bool_]) -> Hypothesis:
        """Spread over more frames. The `repeats` prolong the frame before, and weigh nothing."""
        source = np.cumsum(~repeats) - 1
        lengths = np.diff(np.searchsorted(source, self.edges))
        fit = self.llr[source] * ~repeats, self.ceiling[source] * ~repeats
        return Hypothesis(self.phones, lengths, self.origin, self.steps.take(source), *fit)

    def renumbered(self, words: NDArray[np.integer]) -> Hypothesis:
        """With word `i` as the transcript's word `words[i]`."""
        origin = self.origin.copy()
        origin["word"] = words[self.words]
        return replace(self, origin=origin)

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        return cls(*(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(cls)))


@dataclass(frozen=True, eq=False)
class TieredHypothesis(Hypothesis):
    """A hypothesis after the second pass, in which every tier has followed the sound."""

    expected: NDArray[np.int32]  # for each phone, the dictionary's
    # For each frame
    elements: NDArray[np.int32]  # (frames, streams) indices into the inventory's
    # (frames, streams): of the dictionary's phone, and of each tier's element
    posteriors: NDArray[np.float32]
    said_posteriors: NDArray[np.float32]
    shifts: NDArray[np.float64]  # in frames, from the best path's timing to the median one
