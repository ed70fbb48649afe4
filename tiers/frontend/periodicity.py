"""How periodic each frame is: the voicing tier's own evidence."""

import numpy as np
from numpy.typing import NDArray

from tiers.util.jit import kernel

# The work is done at 4 kHz, on the band from about 70 to 900 Hz.
_DECIMATION = 4
_LOW_PASS = (np.sinc(np.linspace(-1.75, 1.75, 32)) * np.hamming(32)).astype(np.float32)
_RUMBLE_POLE = np.float32(0.9)
_HOP = 40
_WINDOW = 48  # 12 ms, short enough to follow a voicing onset
_SHORTEST_PERIOD, _PERIODS = 8, 56  # 500 Hz down to 63 Hz
_FAINT = np.float32(1e-7)  # of the peak power: too faint to be a voice
_REACH = _WINDOW + _SHORTEST_PERIOD + _PERIODS


def periodicity(samples: NDArray[np.float32], n_frames: int) -> NDArray[np.float32]:
    """The peak normalised correlation, 0 to 1, of each 10 ms frame of 16 kHz samples.

    Each frame is compared with the sound one period before and one period after it, so that
    the first and last pulses of a voiced stretch count.
    """
    low = _low_band(samples, _LOW_PASS, n_frames * _HOP)
    return _peak_correlations(low, n_frames, _FAINT * _WINDOW * np.abs(low).max() ** 2 + 1e-20)


@kernel
def _low_band(
    samples: NDArray[np.float32], taps: NDArray[np.float32], count: int
) -> NDArray[np.float32]:
    low = np.zeros(count + 2 * _REACH, np.float32)
    previous = held = np.float32(0)
    first = len(taps) // 2 // _DECIMATION
    for i in range(first, min(count, len(samples) // _DECIMATION - first)):
        piece = samples[(i - first) * _DECIMATION :]
        value = np.float32(0)
        for k in range(len(taps)):
            value += taps[k] * piece[k]
        if i == first:
            previous = value
        held = value - previous + _RUMBLE_POLE * held
        held = held if abs(held) > 1e-12 else np.float32(0)  # subnormal numbers are slow
        previous = value
        low[_REACH + i] = held
    return low


@kernel
def _peak_correlations(
    low: NDArray[np.float32], n_frames: int, floor: np.float32
) -> NDArray[np.float32]:
    peaks = np.zeros(n_frames, np.float32)
    products, energies = np.empty(64, np.float32), np.empty(64, np.float32)
    for t in range(n_frames):
        start = _REACH + t * _HOP + (_HOP - _WINDOW) // 2
        own = np.float32(0)
        for i in range(_WINDOW):
            own += low[start + i] ** 2
        for other in (start + _SHORTEST_PERIOD, start - _SHORTEST_PERIOD - _PERIODS + 1):
            products[:] = energies[:] = 0
            for i in range(_WINDOW):
                value, shifted = low[start + i], low[other + i :]
                for lag in range(64):
                    products[lag] += value * shifted[lag]
                    energies[lag] += shifted[lag] * shifted[lag]
            for lag in range(64):
                # Leaning towards the arithmetic mean: a dying ring is not a period.
                spread = np.float32(0.25) * (np.sqrt(own) + np.sqrt(energies[lag])) ** 2
                products[lag] /= spread + floor
            best = np.float32(0)
            for lag in range(_PERIODS):
                best = max(best, products[lag])
            peaks[t] = max(peaks[t], best)
    return peaks
