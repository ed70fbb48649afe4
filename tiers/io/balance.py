"""How a recording's sound is shared between its channels, from moment to moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Tier

_AUDIBLE = 10 ** (-30 / 20)  # of the loud moments' amplitude
# Two voices that are each 4.5 dB louder on their own microphone move the balance this far.
_OWN_MICROPHONES = 0.25
_SOLO = 0.95


@dataclass(frozen=True, eq=False)
class Balance:
    """`levels` has each channel's amplitude (columns) in moments of `step` seconds (rows)."""

    levels: NDArray[np.float32]
    step: float

    @property
    def channels(self) -> range:
        return range(1, self.levels.shape[1] + 1)

    @cached_property
    def _audible(self) -> NDArray[np.intp]:
        total = self.levels.sum(axis=1)
        return np.flatnonzero(total >= _AUDIBLE * np.quantile(total, 0.99))

    @cached_property
    def _shares(self) -> NDArray[np.float32]:
        levels = self.levels[self._audible] + 1e-12
        return levels / levels.sum(axis=1, keepdims=True)

    @cached_property
    def _extremes(self) -> NDArray[np.float64]:
        return np.quantile(self._shares, [0.01, 0.99], axis=0)

    @cached_property
    def _leanings(self) -> NDArray[np.float64]:
        """Shares from a channel's least to its most, so that a microphone's gain drops out."""
        least, most = self._extremes
        return (self._shares - least) / (most - least + 1e-9)

    @property
    def is_shifting(self) -> bool:
        """Whether the sound moves between channels, as when each speaker has a microphone."""
        return bool(np.ptp(self._extremes, axis=0).max() > _OWN_MICROPHONES)

    def leaning(self, tier: Tier) -> NDArray[np.float64]:
        """For each channel, from 0 to 1, how near to it the tier's labelled intervals sound."""
        inside = np.zeros(len(self.levels), bool)
        for each in tier.labelled():
            inside[max(int(each.start / self.step), 0) : int(each.end / self.step) + 1] = True
        leanings = self._leanings[inside[self._audible]]
        return leanings.sum(axis=0) / max(len(leanings), 1)

    def solos(self, channel: int) -> NDArray[np.floating]:
        """The starts of the moments in which the sound is most wholly this channel's."""
        return self._audible[self._leanings[:, channel - 1] > _SOLO] * self.step
