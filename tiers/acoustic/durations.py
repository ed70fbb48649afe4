"""How long each phone part lasts, given its neighbours: a vowel is short before /t/."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.util.jit import kernel

_TEMPO_SHARE = 0.5  # of a word's general slowness or haste, which is not held against it


class Durations(NamedTuple):
    """A part's log duration has the mean `before[previous, part] + after[part, next]`."""

    before: NDArray[np.float32]
    after: NDArray[np.float32]
    deviation: NDArray[np.float32]  # (parts,)

    @classmethod
    def fit(
        cls, strings: Iterable[tuple[NDArray[np.int32], NDArray[np.int64]]], n_parts: int
    ) -> Durations:
        """From strings of parts with their lengths. Part 0 is the pause, whose length is free."""
        rows = [np.stack((np.roll(p, 1), p, np.roll(p, -1), n), axis=1) for p, n in strings]
        table = np.concatenate(rows, dtype=np.int64)
        table = table[(table[:, 1] > 0) & (table[:, :3] < n_parts).all(1)]
        previous, part, following, lengths = table.T
        rest = np.log(lengths)

        def explained(keys: NDArray[np.int64], size: int, doubt: float) -> NDArray[np.float64]:
            means = np.bincount(keys, rest, size) / (np.bincount(keys, minlength=size) + doubt)
            rest[:] -= means[keys]
            return means

        own = explained(0 * part, 1, 1e-9) + explained(part, n_parts, 1)
        after = own[:, None] + explained(following, n_parts, 3)
        after += explained(part * n_parts + following, n_parts**2, 3).reshape(after.shape)
        before = explained(previous * n_parts + part, n_parts**2, 4).reshape(after.shape)
        squares, counts = np.bincount(part, rest**2, n_parts), np.bincount(part, minlength=n_parts)
        deviation = 1.15 * np.sqrt((squares + 0.5) / (counts + 5))  # new words fit less well
        return cls(before.astype("f4"), after.astype("f4"), deviation.astype("f4"))

    def log_score(self, parts: NDArray[np.int32], lengths: NDArray[np.int64]) -> float:
        """0 if every part has just its expected length, and less otherwise."""
        return float(np.log(self._bells(parts, lengths, lengths[:, None])).sum())

    def densities(
        self, parts: NDArray[np.int32], lengths: NDArray[np.int64], others: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """In proportion to the chances of the (parts, n) `others`, at the tempo of `lengths`."""
        bells = self._bells(parts, lengths, others)
        return np.divide(bells, others, out=bells, where=parts[:, None] > 0, casting="unsafe")

    def _bells(
        self, parts: NDArray[np.int32], lengths: NDArray[np.int64], others: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        if not len(parts) == len(lengths) == len(others) or parts.max() >= len(self.deviation):
            raise ValueError("every part needs one length, and must be one of the model's")
        return _bells(parts, lengths, np.log(others, dtype=np.float32), *self)


@kernel
def _bells(
    parts: NDArray[np.int32],
    lengths: NDArray[np.int64],
    logs: NDArray[np.float32],
    before: NDArray[np.float32],
    after: NDArray[np.float32],
    deviation: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Student's t with four degrees of freedom, at 1 for the expected length, and for a pause."""
    means = np.zeros(len(parts))
    tempo, spoken = 0.0, 0
    for i, part in enumerate(parts):
        if part:
            previous, following = (
                parts[i - 1] if i else 0,
                parts[i + 1] if i + 1 < len(parts) else 0,
            )
            means[i] = before[previous, part] + after[part, following]
            tempo, spoken = tempo + np.log(lengths[i]) - means[i], spoken + 1
    bells = np.ones(logs.shape, np.float32)
    for i, part in enumerate(parts):
        for j in range(logs.shape[1] if part else 0):
            z = (logs[i, j] - means[i] - _TEMPO_SHARE * tempo / spoken) / deviation[part]
            fall = 1 / (1 + z * z / 4)
            bells[i, j] = fall * fall * np.sqrt(fall)
    return bells
