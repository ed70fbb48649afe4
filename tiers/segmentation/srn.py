"""Christiansen and Allen's simple recurrent network."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tiers.phonetics.phone_sets import CUSTOM
from tiers.segmentation.features import symbol_features, unpack
from tiers.segmentation.utterances import Utterances
from tiers.util.jit import kernel

INITIAL_CONTEXT = 0.5
# Added to inputs in the update only. Without it, the momentum of an input that is long off decays
# into subnormal numbers, which are slow.
_TRACE = 1e-15


class SrnWeights(NamedTuple):
    """Both have the hidden units along their rows, where loops are fastest. Biases come last."""

    hidden: NDArray  # (inputs + context + 1, hidden)
    output: NDArray  # (outputs, hidden + 1)


@dataclass(kw_only=True)
class RecurrentSegmenter:
    """Learns to predict the next phone, and puts a boundary wherever it expects a pause.

    Inputs and outputs are the 18 features, stress and the utterance boundary. Symbols of the
    user's own have no features, so each gets a unit. The defaults are the paper's.
    """

    hidden: int = 80
    passes: int = 2
    rate: float = 0.1
    momentum: float = 0.95
    spread: float = 0.2
    seed: int = 0

    def fit(self, corpus: Utterances) -> Self:
        """Train from fresh weights, with an update after every phone."""
        self.symbols_ = corpus.symbols
        steps, _ = self.encode(corpus)
        width, random = steps.shape[1], np.random.default_rng(self.seed)
        shapes = (width + self.hidden + 1, self.hidden), (width, self.hidden + 1)
        self.weights_ = SrnWeights(
            *(random.uniform(-self.spread, self.spread, s).astype(np.float32) for s in shapes)
        )
        train(self.weights_, steps, passes=self.passes, rate=self.rate, momentum=self.momentum)
        return self

    def encode(self, corpus: Utterances) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """The network's input, with a pause around each utterance, and the row of each phone."""
        if corpus.phone_set == CUSTOM:
            units = np.equal.outer(np.array(corpus.symbols, str), np.array(self.symbols_, str))
            phones = units[corpus.codes]
        else:
            phones = unpack(symbol_features(corpus)[corpus.codes] ^ corpus.flips)
        rows = np.arange(len(phones)) + np.cumsum(corpus.initial)
        steps = np.zeros((rows.max(initial=-1) + 2, phones.shape[1] + 2), dtype=np.float32)
        steps[:, -1] = 1
        steps[rows, :-2], steps[rows, -2], steps[rows, -1] = phones, corpus.stressed, 0
        return steps, rows

    def activations(self, corpus: Utterances) -> NDArray[np.float32]:
        """The boundary unit after each phone."""
        steps, rows = self.encode(corpus)
        return predict(self.weights_, steps)[rows, -1]

    def segment(self, corpus: Utterances) -> Utterances:
        """The corpus with a boundary after each phone at which the unit is above its mean."""
        activations = self.activations(corpus)
        mean = activations.sum(dtype=np.float64) / max(len(activations), 1)
        return corpus.with_starts(np.roll(activations > mean, 1))


def train(
    weights: SrnWeights, steps: NDArray, *, passes: int, rate: float, momentum: float
) -> None:
    """Change `weights` in place to predict each row of `steps` from those before it.

    The loss is half the squared error, and its gradient stops at the context units. Each update
    is `rate` times a running mean of the gradients, of which `momentum` is the decay.
    """
    _check(weights, steps)
    real = weights.hidden.dtype.type
    gain = real(rate * (1 - momentum))
    _run(*weights, steps, np.empty_like(steps), passes, gain, real(momentum), real(1), real(_TRACE))


def predict(weights: SrnWeights, steps: NDArray) -> NDArray:
    """The output units after each row of `steps`."""
    _check(weights, steps)
    real, outputs = weights.hidden.dtype.type, np.empty_like(steps)
    _run(*weights, steps, outputs, 1, real(0), real(0), real(1), real(0))
    return outputs


def _check(weights: SrnWeights, steps: NDArray) -> None:
    width, hidden = steps.shape[1], weights.hidden.shape[1]
    required = (width + hidden + 1, hidden), (width, hidden + 1)
    if (shapes := (weights.hidden.shape, weights.output.shape)) != required:
        raise ValueError(f"inputs of {width} units need weights of shapes {required}, not {shapes}")


@kernel
def _run(
    to_hidden: NDArray,
    to_output: NDArray,
    steps: NDArray,
    outputs: NDArray,
    passes: int,
    gain: float,
    momentum: float,
    one: float,  # in the weights' precision, as a literal would widen the loops to doubles
    trace: float,
) -> None:
    (n_inputs, n_hidden), width = to_hidden.shape, steps.shape[1]
    hidden_change, output_change = np.zeros_like(to_hidden), np.zeros_like(to_output)
    inputs, hidden = np.ones(n_inputs, steps.dtype), np.ones(n_hidden + 1, steps.dtype)
    sums, blame = np.zeros(n_hidden, steps.dtype), np.zeros(n_hidden + 1, steps.dtype)
    hidden[:n_hidden] = INITIAL_CONTEXT
    for step in range(passes * len(steps)):
        t = step % len(steps)
        for i in range(width):
            inputs[i] = steps[t, i]
        for h in range(n_hidden):
            inputs[width + h], sums[h] = hidden[h], 0
        for i in range(n_inputs):
            value = inputs[i]
            if value != 0:
                for h in range(n_hidden):
                    sums[h] += value * to_hidden[i, h]
        for h in range(n_hidden):
            hidden[h] = one / (one + np.exp(-sums[h]))
        for o in range(width):
            total = one - one
            for h in range(n_hidden + 1):
                total += hidden[h] * to_output[o, h]
            outputs[t, o] = one / (one + np.exp(-total))
        if gain == 0 or t + 1 == len(steps):
            continue

        for h in range(n_hidden + 1):
            blame[h] = 0
        for o in range(width):
            output = outputs[t, o]
            error = gain * (steps[t + 1, o] - output) * output * (one - output)
            for h in range(n_hidden + 1):
                weight = to_output[o, h]
                change = momentum * output_change[o, h] + error * hidden[h]
                blame[h] += error * weight
                output_change[o, h], to_output[o, h] = change, weight + change
        for h in range(n_hidden):
            blame[h] *= hidden[h] * (one - hidden[h])
        for i in range(n_inputs):
            value = inputs[i] + trace
            for h in range(n_hidden):
                change = momentum * hidden_change[i, h] + value * blame[h]
                hidden_change[i, h] = change
                to_hidden[i, h] += change
