"""Synthetic voices, tempos, rooms and channels, to stretch a corpus."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from tiers.frontend.log_mel import HOP, RATE, frame_count
from tiers.util.jit import kernel

Samples = NDArray[np.float32]

_LONGEST_PADDING = 0.3  # seconds
_LONGEST_HOLD = 400  # frames
_GRAIN = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
_SEEK = HOP // 2  # samples each way, which covers a period of 100 Hz
_TELEPHONE_RATE = 8000


@dataclass(frozen=True)
class Distortion:
    """How far copies stray. A share is the chance that a copy gets that treatment."""

    speed_range: float = 0.06  # formants and pitch move with speed, as with another vocal tract
    fastest: float = 1.1  # tempo, of the original's
    slowest: float = 0.8
    tempo_share: float = 0.5
    clean_share: float = 0.55  # no room, noise or filter
    child_share: float = 0.0
    babble_share: float = 0.0
    telephone_share: float = 0.0
    whisper_share: float = 0.0
    hold_share: float = 0.0  # one sound is held for seconds


class Copy(NamedTuple):
    samples: Samples
    # For the middle of each frame, where it was in the original, in frames; -1 in added silence.
    source: NDArray[np.float64]
    whispered: bool


def distort(
    samples: Samples,
    spoken: NDArray[np.bool_],
    steady: NDArray[np.bool_],
    distortion: Distortion,
    random: Generator,
    others: Sequence[Samples] = (),
) -> Copy:
    """A distorted copy of a clip, in which `others` may talk in the background.

    `spoken` marks the frames that are not pauses, and `steady` those that slow speech draws out.
    """
    first, stop = 0, len(spoken)
    trimmed = random.random() < 0.2 and bool(spoken.any())
    if trimmed:
        first, stop = np.flatnonzero(spoken)[[0, -1]] + (0, 1)
    speed = 1 + distortion.speed_range * random.triangular(-1, 0, 1)
    if child := random.random() < distortion.child_share:
        speed = random.uniform(1.15, 1.45)
    voice = soxr.resample(samples[first * HOP : stop * HOP], RATE * speed, RATE, "LQ")
    starts = np.arange(frame_count(len(voice))) * HOP  # of each frame of the copy, in `voice`
    if child or random.random() < distortion.tempo_share:
        lengths = _frame_lengths(steady[first:stop], distortion, random)
        wanted = np.arange(max(lengths.sum(), 1))
        places = np.interp(wanted, lengths.cumsum() - lengths, range(stop - first))
        starts = (places * HOP / speed).astype(np.int64)
        voice = retimed(voice, starts)
    if whispered := random.random() < distortion.whisper_share:
        voice = _whisper(voice, random)
    longest = _LONGEST_PADDING if not trimmed and random.random() < 0.4 else 0.01
    before, after = random.integers(0, round(longest * RATE / HOP) + 1, 2)
    source = np.minimum(first + (starts + HOP / 2) * speed / HOP, len(spoken) - 0.5)
    source = np.pad(source, (before, after), constant_values=-1)
    copy = np.zeros(len(source) * HOP, np.float32)
    copy[before * HOP :][: len(voice)] = voice[: len(copy) - before * HOP]
    if random.random() >= distortion.clean_share:
        n_spoken = max(1, (spoken[source.astype(int)] & (source >= 0)).sum())
        level = float(np.sqrt(voice @ voice / (n_spoken * HOP)))
        if others and random.random() < distortion.babble_share:
            copy += level * _babble(others, len(copy), random)
        copy = _record(copy, level, random)
        if random.random() < distortion.telephone_share:
            copy = telephone(copy, random)
    return Copy(copy, source, whispered)


def _frame_lengths(
    steady: NDArray[np.bool_], distortion: Distortion, random: Generator
) -> NDArray[np.float64]:
    """How long each frame becomes, at a tempo that wanders. Steady sounds give and take most."""
    low, high = -np.log(distortion.fastest), -np.log(distortion.slowest)
    knots = random.triangular(low, 0, high) + random.normal(
        0, (high - low) / 8, len(steady) // 60 + 2
    )
    logs = np.interp(np.linspace(0, len(knots) - 1, len(steady)), range(len(knots)), knots)
    lengths = np.exp(logs.clip(low, high) * np.where(steady, 1.5, 0.8))
    inner = 1 + np.flatnonzero(steady[:-2] & steady[1:-1] & steady[2:])
    if len(inner) and random.random() < distortion.hold_share:
        held = random.choice(inner)
        lengths[held - 1 : held + 1] += np.exp(random.uniform(3, np.log(_LONGEST_HOLD))) / 2
    return lengths


def retimed(samples: Samples, starts: NDArray[np.int64]) -> Samples:
    """A frame from about each of `starts`, at the same pitch. They move to where it was taken."""
    return _overlap_add(np.pad(samples, 4 * HOP), starts, _GRAIN)


@kernel
def _overlap_add(padded: Samples, starts: NDArray[np.int64], grain: Samples) -> Samples:
    """WSOLA (Verhelst and Roelands, 1993)."""
    joined = np.zeros((len(starts) + 2) * HOP, np.float32)
    last = 0
    for t in range(len(starts)):
        wanted = min(starts[t] + 4 * HOP - HOP // 2, len(padded) - 4 * HOP)
        taken, best = wanted, np.float32(0)
        natural = padded[last + HOP : last + 3 * HOP]
        for start in range(wanted - _SEEK, wanted + _SEEK, 2):
            piece, product, energy = padded[start:], np.float32(0), np.float32(1e-12)
            for i in range(2 * HOP):
                product += natural[i] * piece[i]
                energy += piece[i] * piece[i]
            if product * abs(product) > best * energy:
                taken, best = start, product * abs(product) / energy
        for i in range(2 * HOP):
            joined[t * HOP + i] += grain[i] * padded[taken + i]
        starts[t], last = max(taken - 4 * HOP + HOP // 2, 0), taken
    return joined[HOP // 2 : HOP // 2 + len(starts) * HOP]


def _whisper(samples: Samples, random: Generator) -> Samples:
    """Noise with the spectral envelope of the speech, less the weight that voice gives it."""
    padded = np.pad(samples, (HOP, 2 * HOP))
    grains = np.lib.stride_tricks.sliding_window_view(padded, 2 * HOP)[::HOP] * _GRAIN
    correlations = fft.irfft(np.abs(fft.rfft(grains)) ** 2)
    lags = np.minimum(np.arange(2 * HOP), np.arange(2 * HOP, 0, -1))
    power = fft.rfft(correlations * np.exp(-((lags / 24) ** 2))).real.clip(0)
    hertz = fft.rfftfreq(2 * HOP, 1 / RATE)
    gains = np.sqrt(power) / (1 + (random.uniform(500, 1200) / (hertz + 1)) ** 2)
    grains = fft.irfft(gains * np.exp(2j * np.pi * random.random(gains.shape))) * np.sqrt(_GRAIN)
    return (grains[1:, :HOP] + grains[:-1, HOP:]).ravel()[: len(samples)].astype(np.float32)


def _babble(others: Sequence[Samples], length: int, random: Generator) -> Samples:
    """Other voices, relative to speech of level 1. The fewer they are, the fainter."""
    count = int(random.choice((1, 2, 4, 6, 6, 8)))
    babble = np.zeros(length, np.float32)
    for index in random.integers(len(others), size=count):
        other = others[index]
        babble += np.resize(np.roll(other, random.integers(len(other))), length) / (
            other.std() + 1e-9
        )
    decibels = random.uniform(2, 16) + 8 / count**2
    return babble * np.float32(10 ** (-decibels / 20) / np.sqrt(count))


def telephone(samples: Samples, random: Generator) -> Samples:
    narrow = soxr.resample(samples, RATE, _TELEPHONE_RATE, "LQ")
    edge = random.uniform(100, 380)
    size = fft.next_fast_len(len(narrow), real=True)
    gains = np.minimum(fft.rfftfreq(size, 1 / _TELEPHONE_RATE) / edge, 1) ** 4
    narrow = fft.irfft(fft.rfft(narrow, size) * gains.astype(np.float32), size)[: len(narrow)]
    narrow = np.clip(narrow * random.uniform(0.1, 1.3) / (np.abs(narrow).max() + 1e-9), -0.99, 0.99)
    codec, stream = random.choice(["ULAW", "ULAW", "GSM610", "IMA_ADPCM"]), io.BytesIO()
    soundfile.write(stream, narrow, _TELEPHONE_RATE, str(codec), format="WAV")
    stream.seek(0)
    heard = soundfile.read(stream, len(narrow), dtype="float32")[0]
    return np.resize(soxr.resample(heard, _TELEPHONE_RATE, RATE), len(samples))


def _record(samples: Samples, level: float, random: Generator) -> Samples:
    response = _room(random) if random.random() < 0.3 else np.ones(1, np.float32)
    # Powers of two and their halfway points keep the FFT plans few.
    needed = len(samples) + len(response)
    size = min(n for k in range(8, 40) for n in (2 << k, 3 << k) if n >= needed)
    hertz = np.linspace(0, RATE / 2, size // 2 + 1, dtype=np.float32)
    spectrum = fft.rfft(samples, size)
    if len(response) > 1:
        spectrum *= fft.rfft(response, size)
    if random.random() < 0.7:
        colour = _curve(hertz, random, 5.0, tilt=random.uniform(-30, 3))
        for harmonic in range(1, 6) if random.random() < 0.15 else ():
            colour[int(harmonic * 55 / hertz[1])] *= np.sqrt(size) / 10 / harmonic  # mains hum
        loudness = level * 10 ** (-random.uniform(5, 45) / 20)
        colour *= loudness * np.sqrt(size / 2 / np.mean(colour**2))
        spectrum += random.standard_normal(2 * len(hertz), np.float32).view(np.complex64) * colour
    spectrum *= _curve(hertz, random, 3.5, tilt=random.normal(0, 5)) * _band(hertz, random)
    recorded = fft.irfft(spectrum, size)[: len(samples)]
    if random.random() < 0.15:  # a key press or a lip smack
        start, click = random.integers(len(recorded)), _decay(random, random.uniform(0.005, 0.05))
        piece = recorded[start : start + len(click)]
        piece += click[: len(piece)] * level * random.uniform(0.05, 1)
    return recorded


def _decay(random: Generator, seconds: float) -> Samples:
    """Noise that falls by 60 dB in `seconds`, cut off at 40."""
    time = np.arange(int(seconds * RATE * 2 / 3), dtype=np.float32) / np.float32(seconds * RATE)
    return random.standard_normal(len(time), np.float32) * np.exp(np.float32(-6.9) * time)


def _room(random: Generator) -> Samples:
    response = _decay(random, random.uniform(0.15, 0.8))
    response[: random.integers(30, 160)] = 0
    response *= 10 ** (-random.uniform(-2, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response / np.linalg.norm(response)


def _curve(hertz: Samples, random: Generator, spread: float, *, tilt: float) -> Samples:
    """Smooth random gains, with `tilt` decibels between the lowest and highest frequencies."""
    knots = np.array([0, 120, 250, 500, 1000, 2000, 3000, 4500, 6000, 8000])
    decibels = random.normal(0, spread, len(knots)) + np.linspace(0, tilt, len(knots))
    return np.interp(hertz, knots, 10 ** (decibels / 20)).astype(np.float32)


def _band(hertz: Samples, random: Generator) -> Samples:
    """Mostly the full band; else a telephone's, or that of a low sample rate or bit rate."""
    kind = random.random()
    if kind > 0.3:
        return np.ones(1, np.float32)
    top = random.uniform(3400, 4000) if kind < 0.22 else random.uniform(5000, 7600)
    bottom = random.uniform(100, 350) if kind < 0.07 else 1.0
    return np.clip((top - hertz) / 250, 0, 1) * np.clip(hertz / bottom, 0, 1) ** 3
