"""Intensity, the spectral moments of fricatives, and measures of voice quality."""

import numpy as np
from numpy.typing import NDArray

from tiers.io.audio import Audio
from tiers.measurement.spectra import blocks, decibels, excerpt, power_spectra

_REFERENCE = 2e-5  # Praat takes full scale for one pascal.
FRICTION_BAND = (300.0, 11_025.0)  # Below it are hum and the voice's fundamental.
_HARMONIC_SECONDS, _CEPSTRUM_SECONDS, _SIZE = 0.064, 0.100, 2048
_CEPSTRUM_TOP = 5000
_TREND = (0.001, 0.050)  # quefrencies


def intensities(audio: Audio, starts: NDArray, ends: NDArray) -> NDArray:
    """Each span's mean power, in Praat's decibels; NaN for digital silence."""
    edges = np.rint(np.column_stack([starts, ends]) * audio.rate).astype(int).clip(0)
    pieces = (audio.samples[first:last] for first, last in edges.tolist())
    power = np.array([piece.var() if len(piece) else 0 for piece in pieces], float)
    return np.where(power > 0, decibels(power / _REFERENCE**2), np.nan)


def spectral_moments(audio: Audio, starts: NDArray, ends: NDArray) -> NDArray:
    """Rows of mean, standard deviation, skewness and excess kurtosis, for spans' middle halves."""
    moments = np.full((len(starts), 4), np.nan)
    for row, start, seconds in zip(moments, starts, ends - starts, strict=True):
        count = round(seconds / 2 * audio.rate)
        if count < 16:
            continue
        piece = excerpt(audio, round((start + seconds / 4) * audio.rate), count)
        size = 1 << count.bit_length()
        hertz = np.fft.rfftfreq(size, 1 / audio.rate)
        inside = slice(*hertz.searchsorted(FRICTION_BAND))
        power = abs(np.fft.rfft(piece * np.hanning(count), size)[inside]) ** 2
        if total := power.sum():
            centre = power @ hertz[inside] / total
            away = hertz[inside] - centre
            squares = power * away * away / total
            spread = np.sqrt(squares.sum())
            row[:] = centre, spread, squares @ away / spread**3, squares @ away**2 / spread**4 - 3
    return moments


def harmonic_differences(audio: Audio, times: NDArray, f0: NDArray) -> NDArray:
    """H1-H2 in decibels: each harmonic is the spectrum's peak within a tenth of F0 of its place."""
    found = np.full(len(times), np.nan)
    voiced = np.flatnonzero(~np.isnan(f0))
    places = np.add.outer([1, 2], np.linspace(-0.1, 0.1, 9)) * _SIZE / audio.rate
    for own in (voiced[block] for block in blocks(len(voiced))):
        spectra = power_spectra(audio, times[own], _HARMONIC_SECONDS, _SIZE)
        bins = np.rint(f0[own, None, None] * places).astype(int).clip(max=_SIZE // 2)
        levels = decibels(spectra[np.arange(len(own))[:, None, None], bins].max(axis=2))
        found[own] = levels[:, 0] - levels[:, 1]
    return found


def formant_boost(f0: NDArray, formants: NDArray, rate: int) -> NDArray:
    """How much of H1-H2 is due to these formants (Iseli and Alwan, 2004).

    Measured bandwidths are too unsteady for this, so they are taken from the frequencies.
    """
    poles = np.exp((2j * formants - (80 + 0.024 * formants)) * np.pi / rate)

    def gain(hertz: NDArray) -> NDArray:
        delay = np.exp(-2j * np.pi * hertz[:, None] / rate)
        return -decibels(abs((1 - poles * delay) * (1 - poles.conj() * delay)) ** 2).sum(axis=1)

    return gain(f0) - gain(2 * f0)


def cepstral_prominences(audio: Audio, times: NDArray, pitch_range: tuple[float, float]) -> NDArray:
    """The power cepstrum's peak above its least-squares line, in decibels; NaN for silence."""
    hertz = np.arange(_CEPSTRUM_TOP * _SIZE // audio.rate + 1) * audio.rate / _SIZE
    emphasis = np.square(np.sin(np.pi * hertz / (2 * _CEPSTRUM_TOP))) + 2.5e-4  # from 50 Hz
    quefrencies = np.arange(len(hertz)) / (2 * _CEPSTRUM_TOP)
    trend = slice(*quefrencies.searchsorted(_TREND))
    periods = slice(*quefrencies.searchsorted([1 / pitch_range[1], 1 / pitch_range[0]]))
    found = np.empty(len(times))
    for block in blocks(len(times)):
        spectra = power_spectra(audio, times[block], _CEPSTRUM_SECONDS, _SIZE)[:, : len(hertz)]
        cepstra = decibels(np.fft.irfft(decibels(spectra * emphasis)) ** 2)
        slope, level = np.polyfit(quefrencies[trend], cepstra[:, trend].T, 1)
        peaks = periods.start + cepstra[:, periods].argmax(axis=1)
        before, top, after = np.take_along_axis(cepstra, peaks[:, None] + [-1, 0, 1], axis=1).T
        # The top of the parabola through them, unless the highest is at the range's edge.
        bend = np.maximum(2 * top - before - after, abs(after - before)) + 1e-9
        prominence = top + (after - before) ** 2 / (8 * bend) - (level + slope * quefrencies[peaks])
        found[block] = np.where(spectra.any(axis=1), prominence, np.nan)
    return found
