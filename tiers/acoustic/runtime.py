"""Networks on ONNX Runtime, whose 8-bit matrix products are several times as fast as BLAS.

The graph is written here, as Protocol Buffers, because importing the `onnx` package would double
the time of a short command. The numbers are those of the fields in onnx.proto.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_INTEGER_ATTRIBUTE = 2
_EXTENSIONS = "com.microsoft"
_END = 2**62
# Seven bits: with eight, sums overflow on processors that lack VNNI.
_LARGEST_WEIGHT = 63


class Dense(NamedTuple):
    """An affine layer with whole-number weights: `x @ (weights * scales) + biases`."""

    weights: NDArray[np.int8]  # (inputs, outputs)
    scales: NDArray[np.float32]
    biases: NDArray[np.float32]

    @classmethod
    def rounded(cls, weights: NDArray[np.float32], biases: NDArray[np.float32]) -> Dense:
        scales = np.abs(weights).max(0) / _LARGEST_WEIGHT + np.float32(1e-12)
        return cls(np.rint(weights / scales).astype(np.int8), scales, biases)


class Program:
    """A graph over (frames, channels) matrices. Each method adds to it, and names its result."""

    def __init__(self, first_input: str) -> None:
        self._fields = [_field(2, "tiers")]
        self.input(first_input)

    def input(self, name: str) -> str:
        self._fields.append(_field(11, _matrix(name)))
        return name

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: int) -> str:
        """One of ONNX's operators, or with `com.microsoft.` in front, one of the runtime's own."""
        return self._apply(operator, inputs, attributes, 1)[0]

    def _apply(
        self,
        operator: str,
        inputs: Sequence[str | NDArray[Any]],
        attributes: dict[str, int],
        n_outputs: int,
    ) -> list[str]:
        domain, _, kind = operator.rpartition(".")
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{len(self._fields)}.{number}" for number in range(n_outputs)]
        node = [*(_field(1, n) for n in names), *(_field(2, n) for n in outputs), _field(4, kind)]
        for name, value in attributes.items():
            node.append(
                _field(5, _field(1, name), _field(3, value), _field(20, _INTEGER_ATTRIBUTE))
            )
        self._fields.append(_field(1, *node, _field(7, domain)))
        return outputs

    def dense(self, rows: str, layer: Dense) -> str:
        weights, scales, biases = layer
        return self.apply(f"{_EXTENSIONS}.DynamicQuantizeMatMul", rows, weights, scales, "", biases)

    def convolution(self, rows: str, offsets: Sequence[int], layer: Dense, stride: int = 1) -> str:
        """`dense` of `window`, but rounded first, so that only bytes are copied."""
        rounded, scale, zero = self._apply("DynamicQuantizeLinear", [rows], {}, 3)
        inputs = self.window(rounded, offsets, stride, zero), layer.weights, scale, layer.scales
        return self.apply(f"{_EXTENSIONS}.MatMulIntegerToFloat", *inputs, zero, "", layer.biases)

    def normalised(self, rows: str, width: int) -> str:
        return self.apply("LayerNormalization", rows, np.ones(width, np.float32))

    def reshaped(self, rows: str, *shape: int) -> str:
        return self.apply("Reshape", rows, np.array(shape, np.int64))

    def window(self, rows: str, offsets: Sequence[int], stride: int = 1, zero: str = "") -> str:
        """The rows at these offsets side by side, with zeros past the ends, for a convolution."""
        reach = max(map(abs, offsets))
        padded = self.apply("Pad", rows, np.array([reach, 0, reach, 0], np.int64), zero)
        limits = [(reach + offset, offset - reach or _END, 0, stride) for offset in offsets]
        pieces = [self.apply("Slice", padded, *np.array(row, np.int64)[:, None]) for row in limits]
        return self.apply("Concat", *pieces, axis=1)

    def session(self, output: str) -> Any:
        """The graph, ready to run on one thread, so that results do not depend on the cores."""
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_mem_pattern = 1, False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4  # it raises what it would log
        return onnxruntime.InferenceSession(self.encoded(output), options, ["CPUExecutionProvider"])

    def encoded(self, output: str) -> bytes:
        versions = (_field(8, _field(1, d), _field(2, v)) for d, v in (("", 17), (_EXTENSIONS, 1)))
        graph = _field(7, *self._fields, _field(12, _matrix(output)))
        return b"".join((_field(1, 8), *versions, graph))

    def _constant(self, array: NDArray[Any]) -> str:
        name = str(len(self._fields))
        sizes = (_field(1, size) for size in array.shape)
        kind = _field(2, _TYPES[array.dtype.name])
        self._fields.append(_field(5, *sizes, kind, _field(8, name), _field(9, array.tobytes())))
        return name


def _matrix(name: str) -> bytes:
    shape = _field(2, _field(1, b""), _field(1, b""))
    return _field(1, name) + _field(2, _field(1, _field(1, _TYPES["float32"]), shape))


def _field(number: int, value: int | str | bytes, *more: bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    parts = [value.encode() if isinstance(value, str) else value, *more]
    return b"".join((_varint(number << 3 | 2), _varint(sum(map(len, parts))), *parts))


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
