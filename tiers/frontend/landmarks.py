"""Acoustic landmarks near a boundary: a burst, the onset of voice or sound, a spectral change."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.frontend.filterbank import quick_envelopes
from tiers.frontend.log_mel import HOP, RATE
from tiers.util.jit import kernel

NONE, BURST, VOICE, CHANGE, SOUND = range(5)

_BAND_EDGES = (80, 400, 900, 1600, 2500, 3600, 5200, 7600)
_VOICE_BANDS = 2
_STEPS = 5  # to a frame; a step is 2 ms
_SIDE = 5  # steps compared on each side of a candidate: about one pitch period
_REACH = 14
_SETTLING = 50  # steps in which the filters ring down to nothing
_SHARPNESS = 4.0
_SPREAD = 6.0  # steps; how far the search's own boundary is expected to be off
_LONGEST_ONSET = 60  # steps of glottal sound that may lead into a vowel


def design_bands() -> NDArray[np.float64]:
    from scipy.signal import butter

    bands = pairwise(_BAND_EDGES)
    return np.array([butter(2, band, "bandpass", fs=RATE, output="sos") for band in bands])


def landmark_offsets(
    samples: NDArray[np.float32],
    bands: NDArray[np.float64],
    edges: NDArray[np.float64],
    sought: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Seconds from each inner edge, which is in frames, to the kind of landmark `sought` there."""
    if len(sought) != len(edges) - 2:
        raise ValueError(f"{len(edges)} edges need {len(edges) - 2} kinds, not {len(sought)}")
    power = quick_envelopes(samples, bands, HOP // _STEPS, _SETTLING)
    power += power.max() * 1e-7 + 1e-30
    steps = np.rint(edges * _STEPS).astype(np.int64)
    return _offsets(power, steps, sought) * (HOP // _STEPS / RATE)


@kernel
def _offsets(
    power: NDArray[np.float32], edges: NDArray[np.int64], sought: NDArray[np.int64]
) -> NDArray[np.float64]:
    n_bands = power.shape[1]
    offsets = np.zeros(len(sought))
    direction = np.empty(n_bands)
    for i in range(len(sought)):
        start, edge, stop = edges[i], edges[i + 1], min(edges[i + 2], len(power))
        first = max(edge - _REACH, start + 3, _SIDE)
        last = min(edge + _REACH, stop - 3, len(power) - _SIDE)
        if sought[i] == NONE or not first <= edge <= last:
            continue
        if sought[i] == SOUND:
            offsets[i] = _sound_onset(power, start, edge, stop) - edge
            continue
        norm = 1e-9
        for band in range(n_bands):
            if sought[i] == CHANGE:
                right = _mean(power, band, edge + 2, min(edge + 20, stop))
                left = _mean(power, band, max(edge - 20, start), edge - 2)
                direction[band] = np.log(right / left)
            else:
                direction[band] = (band < _VOICE_BANDS) == (sought[i] == VOICE)
            norm += abs(direction[band])
        # The mean of the candidates, each weighted by the size of its step in that direction.
        ahead = 2 if sought[i] == BURST else _SIDE
        total = moment = 0.0
        for t in range(first, last + 1):
            step = 0.0
            for band in range(n_bands):
                if direction[band]:
                    rise = _mean(power, band, t, t + ahead) / _mean(power, band, t - _SIDE, t)
                    step += direction[band] * np.log(rise)
            weight = np.exp(_SHARPNESS * step / norm - 0.5 * ((t - edge) / _SPREAD) ** 2)
            total += weight
            moment += weight * (t - edge)
        offsets[i] = moment / total
    return offsets


@kernel
def _mean(power: NDArray[np.float32], band: int, start: int, stop: int) -> np.float32:
    total = np.float32(0)
    for t in range(start, stop):
        total += power[t, band]
    return total / np.float32(stop - start)


@kernel
def _sound_onset(power: NDArray[np.float32], start: int, edge: int, stop: int) -> int:
    """Go back through creak and glottal pulses to the last 30 ms of quiet before them."""
    loud = 0.0
    for band in range(1, 5):
        loud += float(_mean(power, band, edge, min(edge + 30, stop)))
    onset = edge
    for t in range(edge + 2, max(start, edge - _LONGEST_ONSET), -1):
        level = 0.0
        for band in range(1, 5):
            level += power[t, band]
        if level > loud / 100:
            onset = t
        elif onset - t > 15:
            break
    # A short silence between two sounds is a glottal stop, and so the vowel's.
    return start if 0 < start >= onset - 20 else onset
