"""Short-time spectra at chosen times."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tiers.io.audio import Audio
from tiers.util.jit import kernel

_BLOCK = 256  # spectra at a time, which stay in the processor's cache


def power_spectra(audio: Audio, times: NDArray, seconds: float, size: int) -> NDArray:
    """The `size`-point power spectrum around each time, under Praat's Gaussian window.

    The window lasts `seconds`, and is as selective as a Hamming window of half that length.
    """
    length = round(seconds * audio.rate)
    positions = (np.arange(length) + 0.5) / length - 0.5
    window = ((np.exp(-48 * positions**2) - np.exp(-12)) * np.sqrt(size)).astype(np.float32)
    starts = np.rint(times * audio.rate - length / 2).astype(np.int64)
    # With the default `norm`, numpy takes a slower path.
    spectra = np.fft.rfft(_windowed(audio.samples, starts, window, size), norm="ortho")
    return spectra.real**2 + spectra.imag**2


def blocks(count: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def decibels(power: NDArray) -> NDArray:
    return 10 * np.log10(power + 1e-30)


def excerpt(audio: Audio, first: int, count: int) -> NDArray[np.float32]:
    """`count` samples from the sample `first`, with zeros where there is no recording."""
    return _windowed(audio.samples, np.array([first]), np.ones(count, np.float32), count)[0]


@kernel
def _windowed(samples: NDArray, starts: NDArray, window: NDArray, size: int) -> NDArray:
    frames = np.zeros((len(starts), size), np.float32)
    for t in range(len(starts)):
        first, last = max(0, -starts[t]), min(len(window), len(samples) - starts[t])
        piece, frame, taper = samples[starts[t] + first :], frames[t, first:], window[first:]
        for i in range(last - first):
            frame[i] = piece[i] * taper[i]
    return frames
