"""Formants by linear prediction, with the window, order and pre-emphasis of Praat's defaults.

Praat resamples to twice the ceiling and uses Burg's method. We fit the part of each frame's
spectrum that is below the ceiling (Makhoul's selective linear prediction), which comes to the
same under a Gaussian window and needs no resampling.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import TiersError
from tiers.io.audio import Audio
from tiers.util.jit import kernel

_FORMANTS = 5
_WINDOW_SECONDS = 0.050  # a Gaussian, as selective as a Hamming window of half that length
_PRE_EMPHASIS_FROM = 50.0
_EDGE = 50.0  # poles this near to 0 Hz or to the ceiling shape the slope, and are no formants
_BLOCK = 256
_TELEPHONE_BAND = 3800.0


def ceiling_for(f0: ArrayLike) -> float:
    """The ceiling that Praat's manual advises: 5,000 Hz for a low voice, 5,500 for a high one."""
    voiced = np.asarray(f0)[~np.isnan(f0)]
    return 5000.0 if len(voiced) and np.median(voiced) < 160 else 5500.0


def power_spectra(audio: Audio, times: NDArray, seconds: float, size: int) -> NDArray[np.float32]:
    """The `size`-point power spectrum, under a Gaussian window, around each time."""
    from scipy.fft import rfft

    length = round(seconds * audio.rate)
    positions = (np.arange(length) + 0.5) / length - 0.5
    window = (np.exp(-48 * positions**2) - np.exp(-12)).astype(np.float32)
    starts = np.rint(times * audio.rate - length / 2).astype(np.int64)
    spectra = rfft(_windowed(audio.samples, starts, window, size), overwrite_x=True)
    return spectra.real**2 + spectra.imag**2


def formants_at(audio: Audio, times: ArrayLike, *, ceiling: float = 5500.0) -> NDArray[np.float64]:
    """F1, F2 and F3 in hertz, a row for each time, and NaN where there is none.

    Five formants are sought below `ceiling`, or fewer in a recording that stops short of it.
    """
    if not 2000 <= ceiling <= 8000:
        raise TiersError(f"the formant ceiling must be from 2000 to 8000 Hz, not {ceiling:g}")
    times = np.asarray(times, float)
    size = 1 << int(_WINDOW_SECONDS * audio.rate).bit_length()
    frequencies = np.fft.rfftfreq(size, 1 / audio.rate)
    top = min(ceiling, audio.rate / 2)
    probes = times[:: len(times) // 32 + 1]
    if _is_narrowband(power_spectra(audio, probes, _WINDOW_SECONDS, size), frequencies):
        top = min(top, _TELEPHONE_BAND)
    order = 2 * max(3, int(np.ceil(_FORMANTS * top / ceiling)))
    angles = np.pi * frequencies / top
    # How much of each bin lies between 0 Hz and the top.
    weights = np.clip((top - frequencies) / frequencies[1] + 0.5, 0, 1)
    weights[0] = 0.5
    pole = np.exp(-np.pi * _PRE_EMPHASIS_FROM / top)
    weights *= 1 + pole**2 - 2 * pole * np.cos(angles)
    cosines = weights[:, None] * np.cos(np.outer(angles, np.arange(order + 1)))
    found = np.empty((len(times), 3))
    for start in range(0, len(times), _BLOCK):
        spectra = power_spectra(audio, times[start : start + _BLOCK], _WINDOW_SECONDS, size)
        hertz = _pole_angles(spectra @ cosines) * top / np.pi
        hertz[~((hertz > _EDGE) & (hertz < top - _EDGE))] = np.nan
        found[start : start + _BLOCK] = np.sort(hertz)[:, :3]
    return found


def _is_narrowband(spectra: NDArray, frequencies: NDArray) -> bool:
    """Whether this is telephone speech, at any sample rate: 33 dB fainter above 4.2 kHz."""
    inside = spectra[:, (frequencies > 2600) & (frequencies < 3400)].sum()
    return bool(spectra[:, (frequencies > 4200) & (frequencies < 5000)].sum() < 5e-4 * inside)


@kernel
def _windowed(samples: NDArray, starts: NDArray, window: NDArray, size: int) -> NDArray:
    frames = np.zeros((len(starts), size), np.float32)
    for t in range(len(starts)):
        first, last = max(0, -starts[t]), min(len(window), len(samples) - starts[t])
        piece, frame, taper = samples[starts[t] + first :], frames[t, first:], window[first:]
        for i in range(last - first):
            frame[i] = piece[i] * taper[i]
    return frames


@kernel
def _pole_angles(correlations: NDArray) -> NDArray:
    """Levinson's recursion, then the predictor's roots by the Durand-Kerner iteration."""
    order = correlations.shape[1] - 1
    angles = np.full((len(correlations), order), np.nan)
    predictor, previous = np.zeros(order + 1), np.zeros(order + 1)
    roots = np.zeros(order, np.complex128)
    for t in range(len(correlations)):
        error = correlations[t, 0] * (1 + 1e-9)
        if error <= 0:
            continue
        predictor[0] = 1
        for m in range(1, order + 1):
            reflection = 0.0
            for i in range(m):
                reflection -= predictor[i] * correlations[t, m - i] / error
                previous[i] = predictor[i]
            for i in range(1, m):
                predictor[i] += reflection * previous[m - i]
            predictor[m] = reflection
            error *= 1 - reflection * reflection
        for k in range(order):
            angle = 2 * np.pi * (k + 0.4) / order
            roots[k] = complex(0.9 * np.cos(angle), 0.9 * np.sin(angle))
        for _ in range(200):
            moved = 0.0
            for k in range(order):
                value, spread = 1 + 0j, 1 + 0j
                for i in range(order):
                    value = value * roots[k] + predictor[i + 1]
                    if i != k:
                        spread *= roots[k] - roots[i]
                step = value * spread.conjugate() * (1 / (spread.real**2 + spread.imag**2))
                roots[k] -= step
                moved += step.real**2 + step.imag**2
            if moved < 1e-10:
                break
        for k in range(order):
            angles[t, k] = np.arctan2(roots[k].imag, roots[k].real)
    return angles
