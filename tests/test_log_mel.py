"""The default front end, network and landmarks, on synthetic signals with known answers."""

import librosa
import numpy as np
import pytest
from scipy import signal, special, stats
from sklearn.neural_network import MLPRegressor

from tiers.acoustic.durations import Durations
from tiers.acoustic.encoders import MelBands
from tiers.acoustic.model import AcousticModel
from tiers.acoustic.network import Network, context_window, splice
from tiers.frontend.landmarks import BURST, CHANGE, VOICE, design_bands, landmark_offsets
from tiers.frontend.log_mel import LogMel
from tiers.frontend.periodicity import periodicity

MARGIN = 4
FRONT_END = LogMel.design()


def noise(seconds, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * 16000)).astype("f4")


def buzz(seconds, hertz):
    phases = 2 * np.pi * hertz * np.arange(round(seconds * 16000)) / 16000
    return sum(np.sin(n * phases) / n for n in range(1, 8)).astype("f4")


def test_the_bands_are_librosas_mel_spectrogram():
    samples = noise(1) * np.linspace(0.3, 1, 16000, dtype="f4")
    window = signal.windows.hann(402)[1:-1]
    spectra = librosa.stft(samples[80:], n_fft=512, hop_length=160, win_length=400, window=window)
    expected = librosa.power_to_db(np.abs(spectra.T) ** 2 @ FRONT_END.mel, top_db=None)[2:98, 2:]
    levels = FRONT_END.frames(samples)[2:98, 2:-1] * 30 / np.log(10)
    assert np.abs((levels - levels.mean(0)) - (expected - expected.mean(0))).mean() < 0.1


def test_gain_offset_and_long_silence_change_nothing():
    samples = np.concatenate((0.01 * noise(0.2), buzz(0.5, 120), 0.3 * noise(0.2)))
    frames = FRONT_END.frames(samples)
    scaled = FRONT_END.frames(0.001 * samples + 0.01)
    padded = FRONT_END.frames(np.concatenate((0.01 * noise(60), samples)))[-90:]
    assert np.abs(scaled - frames)[3:-3].max() < 0.05
    assert np.abs(padded - frames)[3:].max() < 0.1


@pytest.mark.parametrize("n_samples", [1, 79, 161, 16000])
def test_silence_and_tiny_inputs_give_finite_frames(n_samples):
    for samples in (np.zeros(n_samples, "f4"), noise(1)[:n_samples]):
        assert np.isfinite(FRONT_END.frames(samples)).all()


@pytest.mark.parametrize("hertz", [70, 120, 250, 450])
def test_periodicity_tells_a_voice_from_noise(hertz):
    values = periodicity(np.concatenate((noise(0.5), buzz(0.5, hertz))), 100)
    assert np.median(values[:48]) < 0.55
    assert values[52:98].min() > 0.9


def test_a_stored_network_predicts_as_scikit_learn_does():
    random = np.random.default_rng(0)
    frames, context = (
        random.standard_normal((2 * MARGIN + 600, 3)).astype("f4"),
        context_window((1, 2, 5)),
    )
    rows = range(MARGIN, MARGIN + 600)
    inputs = np.array(
        [np.hstack([frames[t + a : t + b].mean(0) for a, b in context]) for t in rows]
    )
    assert np.allclose(splice(frames, np.array(rows), context), inputs, atol=1e-5)
    mlp = MLPRegressor(loss="poisson", hidden_layer_sizes=(8, 6), random_state=0)
    mlp.partial_fit(inputs, random.random((600, 7)).astype("f4"))
    priors, weights = np.log(np.full(7, 0.3, "f4")), np.array([0.7, 0.3], "f4")
    network = Network(context, mlp.coefs_, mlp.intercepts_)
    acoustics = AcousticModel(
        MelBands(FRONT_END), network, np.array([0, 4, 7], "i4"), priors, weights
    )
    scores, logs = acoustics.scores(frames), np.log(mlp.predict(inputs))
    assert np.allclose(
        scores[:, 4:7], 0.3 * (special.log_softmax(logs[:, 4:], 1) - priors[4:]), atol=1e-4
    )
    shares = acoustics.posteriors(scores, 0, np.tile([1, 3], (600, 1)))
    assert np.allclose(shares, special.softmax(logs[:, :4], 1)[:, 1:3].sum(1), atol=1e-4)


@pytest.mark.parametrize("late", [-0.007, 0.0, 0.004, 0.009])
@pytest.mark.parametrize("kind", [BURST, VOICE, CHANGE])
def test_a_landmark_is_found_between_frames(kind, late):
    sound = buzz(0.2 - late, 150) if kind == VOICE else noise(0.2 - late)
    samples = np.concatenate((0.01 * noise(0.2 + late, 1), sound))
    [offset] = landmark_offsets(samples, design_bands(), np.array([0, 20, 40]), np.array([kind]))
    assert offset == pytest.approx(late, abs=0.004)


def test_durations_learn_that_the_next_phone_shortens_a_vowel():
    random = np.random.default_rng(0)
    short, long = np.array([0, 1, 2, 0], "i4"), np.array([0, 1, 3, 0], "i4")
    examples = [(short, np.array([5, 10, 8, 5])), (long, np.array([5, 25, 8, 5]))] * 100
    jittered = [
        (p, (n * stats.lognorm.rvs(0.1, size=4, random_state=random)).round().astype(int))
        for p, n in examples
    ]
    durations = Durations.fit(jittered, 4)
    assert (
        durations.log_score(short, examples[0][1]) > durations.log_score(long, examples[0][1]) + 3
    )
    assert (
        durations.log_score(long, examples[1][1]) > durations.log_score(short, examples[1][1]) + 3
    )
