"""Gaussian mixtures for every stream, each on its own features of the mel bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians, Statistics
from tiers.acoustic.interfaces import Arrays, Head
from tiers.io.archive import checked

CONTEXT = 3
_CEPSTRA = 13
_VOICE_BANDS = 4  # up to about 350 Hz


def cepstra_and_source(
    frames: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Cepstra with their first and second differences; and periodicity with low-band level."""
    n_bands = frames.shape[1] - 1
    cosines = np.cos(np.outer(np.arange(n_bands) + 0.5, np.arange(_CEPSTRA)) * np.pi / n_bands)
    cepstra = frames[:, :-1] @ cosines.astype(np.float32)

    def at(offset: int) -> NDArray[np.float32]:
        return cepstra[CONTEXT + offset : len(frames) - CONTEXT + offset]

    inner = frames[CONTEXT:-CONTEXT]
    slope = at(1) - at(-1) + 0.5 * (at(2) - at(-2))
    curve = at(2) + at(-2) + 0.5 * (at(3) + at(-3)) - at(1) / 2 - at(-1) / 2 - 2 * at(0)
    source = np.stack((inner[:, -1], inner[:, :_VOICE_BANDS].max(1)), axis=1)
    return np.hstack((at(0), slope, curve)), source


@dataclass(frozen=True, eq=False)
class Mixtures(Head):
    """One set of Gaussians a stream, with a state for each of the stream's pdfs."""

    name = "mixtures"

    streams: list[Gaussians]
    log_priors: NDArray[np.float32]  # (pdfs,)

    @property
    def context(self) -> int:
        return CONTEXT

    @property
    def edges(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(len(stream.means) for stream in self.streams)])

    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        edges = self.edges
        for k, features in enumerate(self._features(frames)):
            out[:, edges[k] : edges[k + 1]] = self.streams[k].scores(features)
        out[:, : edges[-1]] += self.log_priors[: edges[-1]]
        out[:, edges[-1] :] = 0  # streams that training has not reached say nothing

    def statistics(self, frames: NDArray[np.float32], pdfs: NDArray[np.int32]) -> list[Statistics]:
        """Given each frame's (frames, streams) pdfs. Garbage and negative pdfs are left out."""
        states = np.where(pdfs < self.edges[-1], pdfs, -1)[:, : len(self.streams)]
        rows = zip(self.streams, self._features(frames), (states - self.edges[:-1]).T, strict=True)
        return [stream.statistics(features, labels) for stream, features, labels in rows]

    def _features(self, frames: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        by_width = {features.shape[1]: features for features in cepstra_and_source(frames)}
        return [by_width[stream.means.shape[2]] for stream in self.streams]

    def arrays(self) -> Arrays:
        arrays: Arrays = {"log_priors": self.log_priors}
        for k, stream in enumerate(self.streams):
            arrays[f"means{k}"], arrays[f"variances{k}"] = stream.means, stream.variances
            arrays[f"weights{k}"] = stream.weights
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Mixtures:
        streams = [
            Gaussians(
                checked(arrays, f"means{k}", "f8", (None,) * 3),
                checked(arrays, f"variances{k}", "f8", (None,) * 3),
                checked(arrays, f"weights{k}", "f8", (None,) * 2),
            )
            for k in range(sum(name.startswith("means") for name in arrays))
        ]
        return cls(streams, checked(arrays, "log_priors", "f4", (None,)))
