"""A multi-layer perceptron over a wide window of frames, run as plain matrix products."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.interfaces import Arrays, Head
from tiers.acoustic.runtime import Dense, Program
from tiers.io.archive import checked
from tiers.util.jit import kernel

_BLOCK = 512  # frames whose activations stay in cache
_SPARSE = 0.22  # the share of active units below which skipping the others beats BLAS


def context_window(edges: Sequence[int]) -> NDArray[np.int64]:
    """The ranges of frames, relative to the current one, whose means make the input.

    `edges` start at 1 and cut up the frames ahead; those behind mirror them.
    """
    ahead = list(pairwise(edges))
    return np.array([*((1 - b, 1 - a) for a, b in ahead[::-1]), (0, 1), *ahead], np.int64)


@dataclass(frozen=True, eq=False)
class Network(Head):
    """Rectified hidden layers, and one linear output for each pdf of every stream."""

    name = "perceptron"

    window: NDArray[np.int64]  # see `context_window`
    weights: list[NDArray[np.float32]]
    biases: list[NDArray[np.float32]]

    def __post_init__(self) -> None:
        widths = [len(self.weights[0]), *map(len, self.biases)]
        if [weights.shape for weights in self.weights] != list(pairwise(widths)):
            raise ValueError("the network's layers do not fit one another")
        if self.window.shape[1:] != (2,) or np.any(np.diff(self.window) < 1) or self.context > 1000:
            raise ValueError("the network's window is not a list of ranges of frames")

    @property
    def context(self) -> int:
        return int(max(-self.window.min(), self.window.max() - 1))

    @property
    def layers(self) -> Network:
        return self

    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        for start in range(0, len(out), _BLOCK):
            block = out[start : start + _BLOCK]
            rows = np.arange(len(block)) + start + self.context
            self.outputs(splice(frames, rows, self.window), block)

    def outputs(
        self, inputs: NDArray[np.float32], out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        layer = inputs @ self.weights[0]
        for biases, weights in zip(self.biases, self.weights[1:], strict=False):
            sparse = _rectify(layer, biases) < _SPARSE * layer.size
            layer = _sparse_product(layer, weights) if sparse else layer @ weights
        return np.add(layer, self.biases[-1], out=out)

    def arrays(self) -> Arrays:
        """Half precision halves the file, and changes no result that we measure."""
        weights = {f"weights{i}": w.astype(np.float16) for i, w in enumerate(self.weights)}
        biases = {f"biases{i}": b for i, b in enumerate(self.biases)}
        return {"context": self.window} | weights | biases

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Network:
        layers = range(sum(name.startswith("weights") for name in arrays))
        return cls(
            checked(arrays, "context", "i8", (None, 2)),
            [checked(arrays, f"weights{i}", "f4", (None, None)) for i in layers],
            [checked(arrays, f"biases{i}", "f4", (None,)) for i in layers],
        )


class RoundedNetwork(Network):
    """The same on ONNX Runtime with 8-bit products, for a head that reads one frame at a time."""

    name = "8-bit perceptron"

    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        for start in range(0, len(out), _BLOCK):
            block = slice(start, start + _BLOCK)
            [out[block]] = self._session.run(None, {"frames": frames[block]})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.window, self.weights, self.biases)

    @cached_property
    def _session(self) -> Any:
        program, rows = Program("frames"), "frames"
        for number, layer in enumerate(map(Dense.rounded, self.weights, self.biases, strict=True)):
            rows = program.dense(program.apply("Relu", rows) if number else rows, layer)
        return program.session(rows)


def splice(
    frames: NDArray[np.float32], rows: NDArray[np.int64], context: NDArray[np.int64]
) -> NDArray[np.float32]:
    """The network's input for each of the given rows of `frames`."""
    if len(rows) and not -context.min() <= rows.min() <= rows.max() <= len(frames) - context.max():
        raise ValueError(f"rows {rows.min()} to {rows.max()} lack their context in {len(frames)}")
    return _splice(frames, rows, context).reshape(len(rows), -1)


@kernel
def _splice(
    frames: NDArray[np.float32], rows: NDArray[np.int64], context: NDArray[np.int64]
) -> NDArray[np.float32]:
    inputs = np.zeros((len(rows), len(context), frames.shape[1]), np.float32)
    for i in range(len(rows)):
        for j in range(len(context)):
            share, target = np.float32(1 / (context[j, 1] - context[j, 0])), inputs[i, j]
            for t in range(rows[i] + context[j, 0], rows[i] + context[j, 1]):
                source = frames[t]
                for d in range(len(target)):
                    target[d] += share * source[d]
    return inputs


@kernel
def _rectify(layer: NDArray[np.float32], biases: NDArray[np.float32]) -> int:
    """In place; returns how many units are active."""
    n_active = 0
    for t in range(len(layer)):
        for unit in range(layer.shape[1]):
            value = max(layer[t, unit] + biases[unit], np.float32(0))
            layer[t, unit] = value
            n_active += int(value > 0)
    return n_active


@kernel
def _sparse_product(
    layer: NDArray[np.float32], weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`layer @ weights` for a rectified layer, four active units at a time."""
    product = np.zeros((len(layer), weights.shape[1]), np.float32)
    units, values = np.zeros(len(weights) + 4, np.uint32), np.zeros(len(weights) + 4, np.float32)
    for t in range(len(layer)):
        count, row = 0, product[t]
        for unit in range(len(weights)):
            units[np.uint32(count)], values[np.uint32(count)] = unit, layer[t, unit]
            count += layer[t, unit] > 0
        values[count : count + 4] = 0
        for k in range(0, count, 4):
            a, b, c, d = values[k], values[k + 1], values[k + 2], values[k + 3]
            p, q, r, s = units[k], units[k + 1], units[k + 2], units[k + 3]
            for j in range(len(row)):
                first = a * weights[p, j] + b * weights[q, j]
                row[j] += first + c * weights[r, j] + d * weights[s, j]
    return product
