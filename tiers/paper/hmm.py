"""Left-to-right HMMs of three states, one for each element, and their re-estimation."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.acoustic.gaussian import Gaussians, Statistics

STATES = 3
# Diagonal Gaussians count correlated bands many times over; posteriors need their scores scaled.
DENSITY_SCALE = 0.3
STAY_LIMITS = (0.02, 0.98)
_FIRST_STAY = 0.6


def best_states(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """(frames, elements): the best score among each element's states."""
    return reduce(np.maximum, (scores[:, state::STATES] for state in range(STATES)))


@dataclass(frozen=True)
class HmmStatistics:
    """What re-estimation needs of some utterances. Those of several batches add up with `+`."""

    statistics: Statistics
    stays: NDArray[np.float64]  # (states,): how often each self-loop was taken

    def __add__(self, other: HmmStatistics) -> HmmStatistics:
        return HmmStatistics(self.statistics + other.statistics, self.stays + other.stays)

    @classmethod
    def joined(cls, parts: Sequence[HmmStatistics]) -> HmmStatistics:
        """The counts of several sets of states, as those of one."""
        columns = zip(*(astuple(part.statistics) for part in parts), strict=True)
        stays = np.concatenate([part.stays for part in parts])
        return cls(Statistics(*map(np.concatenate, columns)), stays)

    def pooled(self, groups: NDArray[np.integer]) -> HmmStatistics:
        """Every state with the counts of its whole group, which ties their models."""
        together = (groups[:, None] == groups).astype(float)
        return self._mixed(together)

    def backed_off(self, groups: NDArray[np.integer], frames: float) -> HmmStatistics:
        """Every state with so many frames' worth of its group's counts added to its own."""
        together = (groups[:, None] == groups).astype(float)
        sizes = np.maximum(together @ self.statistics.counts.sum(1), frames)
        return self + self._mixed(together * (frames / sizes)[:, None])

    def without(self, element: int) -> HmmStatistics:
        """With nothing for one element, whose model then stays as it is."""
        return self._mixed(np.diag(np.arange(len(self.stays)) // STATES != element).astype(float))

    def _mixed(self, shares: NDArray[np.float64]) -> HmmStatistics:
        own = self.statistics
        moments = (np.tensordot(shares, each, 1) for each in (own.counts, own.sums, own.squares))
        return HmmStatistics(Statistics(*moments), shares @ self.stays)


@dataclass(frozen=True, eq=False)
class Hmms:
    """Element `e` has the states from `e * STATES`. Each stays, or leaves for the next."""

    gaussians: Gaussians
    stay: NDArray[np.float64]  # (states,) probabilities

    @classmethod
    def flat(cls, n_elements: int, frames: ArrayLike) -> Hmms:
        n_states = n_elements * STATES
        return cls(Gaussians.flat(n_states, frames), np.full(n_states, _FIRST_STAY))

    def __len__(self) -> int:
        return len(self.stay) // STATES

    def element(self, index: int) -> Hmms:
        states = index * STATES + np.arange(STATES)
        return Hmms(self.gaussians.select(states), self.stay[states])

    def scores(self, frames: ArrayLike) -> NDArray[np.float32]:
        return self.gaussians.scores(frames)

    @cached_property
    def steps(self) -> NDArray[np.float32]:
        """(states, 2): the log probabilities of staying and of leaving."""
        return np.log(np.stack((self.stay, 1 - self.stay), axis=1)).astype(np.float32)

    @property
    def durations(self) -> NDArray[np.float64]:
        """The mean length of each element, in frames."""
        return (1 / (1 - self.stay)).reshape(-1, STATES).sum(1)

    def updated(self, counts: HmmStatistics) -> Hmms:
        """The most likely models; a state with next to no data stays as it is."""
        frames = counts.statistics.counts.sum(1)
        stay = np.where(frames >= 1, counts.stays / np.maximum(frames, 1), self.stay)
        return Hmms(self.gaussians.updated(counts.statistics), np.clip(stay, *STAY_LIMITS))
