"""What every registered encoder and head must do."""

import pickle

import numpy as np
import pytest
from networks import convolutions, need_whisper, perceptron

import tiers
from tiers.acoustic import interfaces
from tiers.acoustic.encoders import MelBands, Pair
from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.interfaces import Encoder, Head
from tiers.acoustic.mixtures import Mixtures
from tiers.acoustic.network import RoundedNetwork
from tiers.batch.demonstration import RECORDING
from tiers.frontend.log_mel import HOP, RATE, LogMel, frame_count

SPEECH = tiers.load_audio(RECORDING, rate=RATE).samples
PDFS = 7


def with_whisper():
    need_whisper()
    return convolutions(with_whisper=True)


def mixtures():
    random = np.random.default_rng(0)
    streams = [
        Gaussians(random.normal(size=shape), np.full(shape, 50.0), np.full(shape[:2], 0.5))
        for shape in [(4, 2, 39), (3, 2, 2)]
    ]
    return Mixtures(streams, np.log(np.full(PDFS, 0.3, np.float32)))


EXAMPLES = {
    "mel bands": lambda: MelBands(LogMel.design()),
    "convolutions": convolutions,
    "whisper-tiny and convolutions": with_whisper,
    "perceptron": lambda: perceptron(33, 20, PDFS),
    "whisper-tiny beside convolutions": lambda: Pair(with_whisper(), convolutions()),
    "8-bit perceptron": lambda: RoundedNetwork.from_arrays(
        perceptron(33, 20, PDFS, edges=(1,)).arrays()
    ),
    "mixtures": mixtures,
}


def ours(kind):
    return [name for name, each in kind.registered.items() if each.__module__.startswith("tiers.")]


@pytest.fixture(scope="module", params=ours(Encoder))
def encoder(request):
    return EXAMPLES[request.param]()


@pytest.fixture(scope="module", params=ours(Head))
def head(request):
    return EXAMPLES[request.param]()


def copies(part):
    yield part.registered[part.name].from_arrays(part.arrays())
    yield pickle.loads(pickle.dumps(part))


@pytest.mark.parametrize("length", [1, HOP - 1, HOP, HOP + 1, 3 * HOP, 4 * HOP + 7, RATE])
@pytest.mark.parametrize("gain", [0, 1])
def test_an_encoder_gives_a_finite_row_for_each_frame(encoder, length, gain):
    samples = gain * SPEECH[RATE : RATE + length]
    frames, padded = encoder.frames(samples), encoder.frames(samples, 5)
    assert frames.dtype == np.float32
    assert (len(frames), len(padded)) == (frame_count(length), frame_count(length) + 10)
    assert np.isfinite(padded).all()
    np.testing.assert_array_equal(padded[5:-5], frames)
    assert len(encoder.encode(samples)) >= 1


def test_an_encoder_keeps_time(encoder):
    samples = np.random.default_rng(0).normal(0, 1e-3, 2 * RATE).astype(np.float32)
    samples[80 * HOP : 120 * HOP] = 0.3 * np.sin(np.arange(40 * HOP) / 5)
    frames = encoder.frames(samples)
    steps = [
        np.linalg.norm(frames[t : t + 5].mean(0) - frames[t - 5 : t].mean(0))
        for t in range(60, 100)
    ]
    assert abs(60 + np.argmax(steps) - 80) <= 3


def test_long_sound_is_encoded_in_pieces_that_join(encoder, monkeypatch):
    samples = np.tile(SPEECH, 3)
    whole = encoder.frames(samples, 3)
    monkeypatch.setattr(interfaces, "_PIECE", 400)
    pieces = encoder.frames(samples, 3)
    assert pieces.shape == whole.shape
    # Levels and 8-bit scales are each piece's own, which must matter less than a slip of a frame.
    errors, slip = np.abs(pieces - whole).mean(1), np.abs(whole[1:] - whole[:-1]).mean()
    assert errors.mean() < slip / 2
    assert errors[np.add.outer([400, 800, 1200], range(6))].mean() < slip / 2


def test_an_encoder_survives_arrays_and_pickle(encoder):
    frames = encoder.frames(SPEECH[:RATE])
    for copy in copies(encoder):
        np.testing.assert_array_equal(copy.frames(SPEECH[:RATE]), frames)


def scored(head, frames):
    out = np.full((len(frames) - 2 * head.context, PDFS + 1), np.nan, np.float32)
    head.log_joint(frames, out[:, :PDFS])
    assert np.isnan(out[:, PDFS]).all()
    return out[:, :PDFS]


@pytest.mark.parametrize("rows", [slice(0, 1), slice(300, 700), slice(511, 514)])
def test_a_head_needs_only_its_context(head, rows):
    frames = LogMel.design().frames(np.tile(SPEECH, 2), head.context)
    whole = scored(head, frames)
    assert np.isfinite(whole).all()
    assert whole.std(0).min() > 0
    part = scored(head, frames[rows.start : rows.stop + 2 * head.context])
    np.testing.assert_allclose(part, whole[rows], atol=0.05 * whole.std())  # 8 bits


def test_a_head_survives_arrays_and_pickle(head):
    frames = LogMel.design().frames(SPEECH[:RATE], head.context)
    for copy in copies(head):
        np.testing.assert_array_equal(scored(copy, frames), scored(head, frames))
