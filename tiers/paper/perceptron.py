"""The paper's multi-layer perceptron: three frames in, one output for each element of a tier."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.fitting import fixed_passes
from tiers.paper.hmm import STATES

CONTEXT = 3
TARGETS = (0.1, 0.9)
VECTORS_PER_UPDATE = 50
PASSES = 20
_LEARNING_RATE = 0.003
_OUTPUT_LIMITS = (0.01, 1.0)  # the regressor's outputs are linear, and d(e,t) divides by their sum


def triplets(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each frame between its two neighbours; the first and last are their own neighbours."""
    rows = np.arange(len(frames))[:, None] + np.arange(CONTEXT) - CONTEXT // 2
    return frames.take(rows, axis=0, mode="clip").reshape(len(frames), -1)


class Perceptron(NamedTuple):
    """One hidden layer of tanh units, twice as many as there are outputs."""

    hidden_weights: NDArray[np.float32]
    hidden_biases: NDArray[np.float32]
    output_weights: NDArray[np.float32]
    output_biases: NDArray[np.float32]

    @classmethod
    def train(
        cls, inputs: NDArray[np.float32], elements: NDArray[np.integer], n_elements: int, seed: int
    ) -> Perceptron:
        """Fit to `triplets` and the element of each."""
        from sklearn.neural_network import MLPRegressor

        centre, spread = inputs.mean(0), np.maximum(inputs.std(0), np.float32(1e-3))
        targets = np.full((len(inputs), n_elements), TARGETS[0], np.float32)
        targets[np.arange(len(inputs)), elements] = TARGETS[1]
        regressor = MLPRegressor(
            hidden_layer_sizes=(2 * n_elements,),
            activation="tanh",
            batch_size=min(VECTORS_PER_UPDATE, len(inputs)),
            learning_rate_init=_LEARNING_RATE,
            max_iter=PASSES,
            n_iter_no_change=PASSES,
            random_state=seed,
        )
        with fixed_passes():
            regressor.fit((inputs - centre) / spread, targets)
        (first, second), (first_biases, second_biases) = regressor.coefs_, regressor.intercepts_
        first = first / spread[:, None]
        return cls(first, first_biases - centre @ first, second, second_biases)

    def outputs(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """o(e,t), as (frames, elements)."""
        hidden = np.tanh(triplets(frames) @ self.hidden_weights + self.hidden_biases)
        return np.clip(hidden @ self.output_weights + self.output_biases, *_OUTPUT_LIMITS)

    def distances(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """d(e,t): the share of the output that goes to the other elements."""
        outputs = self.outputs(frames)
        return 1 - outputs / outputs.sum(1, keepdims=True)

    def scores(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """Distances in the form of HMM scores, so that the same graphs and decoder serve."""
        return np.repeat(-self.distances(frames), STATES, axis=1)

    @property
    def steps(self) -> NDArray[np.float32]:
        """Staying and leaving are free."""
        return np.zeros((len(self.output_biases) * STATES, 2), np.float32)
