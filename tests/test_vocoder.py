import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt

from tiers.frontend.filterbank import envelopes, quick_envelopes
from tiers.frontend.landmarks import design_bands
from tiers.io.audio import load_audio
from tiers.paper.vocoder import CHANNELS, RATE, Vocoder, end_points, level_fault

VOCODER = Vocoder.design()


def noise(seconds, level=0.1):
    return np.random.default_rng(0).normal(0, level, int(seconds * RATE)).astype(np.float32)


def tone(hertz, seconds=0.5):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE, dtype=np.float32)


@given(st.integers(1, 32), st.integers(1, 3), st.integers(1, 200), st.integers(1, 900))
def test_mean_power_agrees_with_scipy(n_channels, order, hop, length):
    lows = np.linspace(200, 7000, n_channels)
    sos = [butter(order, (low, low + 300), "bandpass", fs=RATE, output="sos") for low in lows]
    samples = noise(0.1)[:length]
    padded = np.pad(samples, (0, -length % hop))
    expected = np.array([(sosfilt(s, padded) ** 2).reshape(-1, hop).mean(1) for s in sos]).T
    np.testing.assert_allclose(envelopes(samples, sos, hop), expected, atol=1e-3 * expected.max())


@given(st.integers(1, RATE))
def test_filtering_in_pieces_changes_nothing(length):
    samples, bands = noise(1)[:length], design_bands()
    whole = envelopes(samples, bands, 32)
    np.testing.assert_allclose(quick_envelopes(samples, bands, 32, 50), whole, rtol=1e-3)


def test_vocoder_channels_agree_with_scipy():
    samples = noise(1)
    bands = [sosfilt(VOCODER.smoothing, abs(sosfilt(band, samples))) for band in VOCODER.bands]
    found = envelopes(samples, VOCODER.bands, 160, smoothing=VOCODER.smoothing)
    np.testing.assert_allclose(found, np.array(bands).T[159::160], rtol=2e-3)


def test_too_many_channels_are_refused():
    with pytest.raises(ValueError, match="up to 32"):
        envelopes(noise(0.1), np.ones((33, 1, 6)), 160)


@pytest.mark.parametrize("channel", range(len(CHANNELS)))
def test_a_tone_has_all_its_energy_in_its_own_band(channel):
    frames = VOCODER.frames(tone(CHANNELS[channel][0]))
    assert frames.shape == (50, 20)
    assert frames[25, :-1].argmax() == channel
    assert frames[25, channel] == pytest.approx(0, abs=1)


def test_gain_does_not_change_the_frames_and_silence_is_finite():
    samples = np.pad(noise(0.5), 8000)
    np.testing.assert_allclose(VOCODER.frames(samples / 100), VOCODER.frames(samples), atol=0.05)
    silence = VOCODER.frames(np.zeros(RATE, np.float32))
    assert np.isfinite(silence).all()
    assert end_points(silence) == slice(0, 100)


@pytest.mark.parametrize(("background", "expected"), [(0.002, (85, 165)), (0, (100, 152))])
def test_end_points_keep_a_margin_of_recorded_silence(background, expected):
    samples = noise(3, background)
    samples[RATE : RATE + RATE // 2] += tone(500)
    span = end_points(VOCODER.frames(samples))
    assert (span.start, span.stop) == pytest.approx(expected, abs=3)


def test_quiet_and_overloaded_takes_are_named():
    def fault(samples):
        return level_fault(load_audio(samples, sample_rate=RATE))

    assert fault(tone(500)) is None
    assert "very quiet" in fault(tone(500) / 100)
    assert "overloaded" in fault(np.clip(tone(500) * 5, -1, 1))
