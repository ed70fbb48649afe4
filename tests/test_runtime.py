"""The graphs that we write for ONNX Runtime, against onnx's checker and plain numpy."""

import numpy as np
import onnx
import pytest
from networks import DILATIONS, FEATURES, convolutions, layer

from tiers.acoustic.runtime import Dense, Program

ROWS = np.random.default_rng(0).normal(size=(200, 24)).astype(np.float32)


def run(program, output, rows=ROWS):
    onnx.checker.check_model(onnx.load_from_string(program.encoded(output)), full_check=True)
    return program.session(output).run(None, {"x": rows})[0]


def window(rows, offsets, stride=1):
    zero = np.zeros_like(rows[0])
    return np.array(
        [
            np.concatenate([rows[t + k] if 0 <= t + k < len(rows) else zero for k in offsets])
            for t in range(0, len(rows), stride)
        ]
    )


def normalised(rows):
    return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)


def relative_error(ours, right):
    assert ours.shape == right.shape
    return np.linalg.norm(ours - right) / np.linalg.norm(right)


@pytest.mark.parametrize("offsets", [(0,), (-1, 0, 1), (-8, 0, 8), (-2, -1), (0, 3)])
@pytest.mark.parametrize(("length", "stride"), [(1, 1), (5, 1), (200, 1), (6, 2), (7, 2)])
def test_a_window_has_zeros_past_the_ends(offsets, length, stride):
    program, rows = Program("x"), ROWS[:length]
    found = run(program, program.window("x", offsets, stride), rows)
    np.testing.assert_array_equal(found, window(rows, offsets, stride))


def test_operators_and_their_attributes():
    program = Program("x")
    pairs = program.reshaped(program.normalised("x", 24), -1, 48)
    found = run(program, program.apply("Concat", pairs, program.apply("Relu", pairs), axis=1))
    expected = normalised(ROWS).reshape(-1, 48)
    np.testing.assert_allclose(found, np.hstack((expected, expected.clip(0))), atol=1e-5)


def test_a_rounded_layer_is_close_to_the_exact_one():
    weights, biases = layer(np.random.default_rng(1), 24, 700)
    weights[:, 0] = 0
    program = Program("x")
    found = run(program, program.dense("x", Dense.rounded(weights, biases)))
    assert relative_error(found, ROWS @ weights + biases) < 0.02


def test_the_convolutions_are_the_network_that_they_describe():
    encoder = convolutions()
    samples, stored = np.sin(np.arange(8000, dtype="f4") ** 1.3 / 50), encoder.arrays()

    def dense(rows, name):
        weights = stored[f"{name}/weights"] * stored.get(f"{name}/scales", 1)
        return rows @ weights + stored[f"{name}/biases"]

    fine = dense(window(encoder.inputs(samples)["bands"], range(-2, 3)), "stem").clip(0)
    state = dense(np.hstack((fine[::2], fine[1::2])), "down")
    for block, step in enumerate(DILATIONS):
        inner = dense(window(normalised(state), (-step, 0, step)), f"block {block}/in")
        state += dense(inner.clip(0), f"block {block}/out")
    both = dense(normalised(state), "up").reshape(-1, FEATURES) + dense(fine, "beside")
    assert relative_error(encoder.encode(samples), both.clip(0)[encoder.SILENCE :][:50]) < 0.03
