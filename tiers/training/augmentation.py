"""Synthetic rooms, microphones and voices, so that a model meets more than its corpus holds."""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from tiers.frontend.log_mel import HOP, MARGIN, RATE, Wideband, frame_count
from tiers.training.settings import Settings

_LONGEST_PADDING = 0.3  # seconds


def augment(
    frontend: Wideband,
    samples: NDArray[np.float32],
    spoken: NDArray[np.bool_],
    settings: Settings,
    random: Generator,
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The features of a distorted copy, and for each frame the original one that it came from.

    `spoken` marks the frames that are not pauses. Added silence comes from frame -1.
    """
    distorted, origin = _distort(samples, spoken, settings, random)
    if random.random() < 0.55:
        return frontend.frames(distorted), origin
    # As if said in isolation: too little speech to tell the channel's colour from, and slowly.
    frames = frontend.frames(distorted, span=int(random.integers(30, 120)))
    places = np.arange(0, len(origin) - 1, 1 / random.uniform(0.9, settings.longest_stretch))
    if not len(places):
        return frames, origin
    before, share = MARGIN + places.astype(int), (places % 1).astype(np.float32)[:, None]
    stretched = (1 - share) * frames[before] + share * frames[before + 1]
    margins = frames[:MARGIN], frames[-MARGIN:]
    return np.vstack((margins[0], stretched, margins[1])), origin[np.rint(places).astype(int)]


def _distort(
    samples: NDArray[np.float32], spoken: NDArray[np.bool_], settings: Settings, random: Generator
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    first, stop = 0, len(spoken)
    trimmed = random.random() < 0.25 and bool(spoken.any())
    if trimmed:
        first, stop = np.flatnonzero(spoken)[[0, -1]] + (0, 1)
    # A change of speed shifts formants and pitch too, like another vocal tract.
    speed = 1 + settings.speed_range * random.triangular(-1, 0, 1)
    voice = soxr.resample(samples[first * HOP : stop * HOP], RATE * speed, RATE, "LQ")
    longest = _LONGEST_PADDING if not trimmed and random.random() < 0.4 else 1 / 100
    before, after = (random.uniform(0, longest, 2) * RATE).astype(int)
    padded = np.pad(voice, (before, after))
    centres = (np.arange(frame_count(len(padded))) + 0.5) * HOP
    origin = np.floor((centres - before) * speed / HOP).astype(np.int64) + first
    origin[(origin < 0) | (origin >= len(spoken))] = -1
    if random.random() < settings.clean_share:
        return padded, origin
    power = np.square(voice, dtype=np.float64).sum() / max(1, spoken.sum() * HOP)
    return _record(padded, float(np.sqrt(power)), random), origin


def _record(samples: NDArray[np.float32], level: float, random: Generator) -> NDArray[np.float32]:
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


def _decay(random: Generator, seconds: float) -> NDArray[np.float32]:
    """Noise that falls by 60 dB in `seconds`, cut off at 40."""
    time = np.arange(int(seconds * RATE * 2 / 3), dtype=np.float32) / np.float32(seconds * RATE)
    return random.standard_normal(len(time), np.float32) * np.exp(np.float32(-6.9) * time)


def _room(random: Generator) -> NDArray[np.float32]:
    response = _decay(random, random.uniform(0.15, 0.8))
    response[: random.integers(30, 160)] = 0
    response *= 10 ** (-random.uniform(-2, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response / np.linalg.norm(response)


def _curve(
    hertz: NDArray[np.float32], random: Generator, spread: float, *, tilt: float
) -> NDArray[np.float32]:
    """Smooth random gains, with `tilt` decibels between the lowest and highest frequencies."""
    knots = np.array([0, 120, 250, 500, 1000, 2000, 3000, 4500, 6000, 8000])
    decibels = random.normal(0, spread, len(knots)) + np.linspace(0, tilt, len(knots))
    return np.interp(hertz, knots, 10 ** (decibels / 20)).astype(np.float32)


def _band(hertz: NDArray[np.float32], random: Generator) -> NDArray[np.float32]:
    """Mostly the full band; else a telephone's, or that of a low sample rate or bit rate."""
    kind = random.random()
    if kind > 0.3:
        return np.ones(1, np.float32)
    top = random.uniform(3400, 4000) if kind < 0.22 else random.uniform(5000, 7600)
    bottom = random.uniform(100, 350) if kind < 0.07 else 1.0
    return np.clip((top - hertz) / 250, 0, 1) * np.clip(hertz / bottom, 0, 1) ** 3
