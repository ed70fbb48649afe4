"""A better basis for the network's input, used in training and then folded into its first layer.

Neighbouring bands and frames are much alike, and Adam, which only rescales each weight, is slow to
learn from their small differences.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.network import Network

# Full whitening, a power of one half, would raise the noise too.
_POWER, _FLOOR = 0.3, 0.02
_SPREAD = 0.7


class Whitening(NamedTuple):
    mean: NDArray[np.float32]  # (inputs,)
    axes: NDArray[np.float32]  # (inputs, components)

    @classmethod
    def fit(cls, inputs: NDArray[np.float32], n_components: int) -> Whitening:
        """The principal components, brought part of the way to equal variance."""
        variances, axes = np.linalg.eigh(np.cov(inputs.T, bias=True))
        variances, axes = variances[-n_components:] + _FLOOR, axes[:, -n_components:]
        gains = variances**-_POWER
        gains *= _SPREAD / np.sqrt(np.mean(gains**2 * variances))
        return cls(inputs.mean(0), (axes * gains).astype(np.float32))

    def applied(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return (inputs - self.mean) @ self.axes

    def folded_into(self, network: Network) -> Network:
        """The network that does on raw inputs what `network` does on whitened ones."""
        first = self.axes @ network.weights[0]
        biases = [network.biases[0] - self.mean @ first, *network.biases[1:]]
        return replace(network, weights=[first, *network.weights[1:]], biases=biases)
