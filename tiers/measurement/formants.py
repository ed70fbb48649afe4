"""Formants by linear prediction, with the window, order and pre-emphasis of Praat's defaults.

Praat resamples to twice the ceiling and uses Burg's method. We fit the part of each frame's
spectrum that is below the ceiling (Makhoul's selective linear prediction), which comes to the
same under a Gaussian window and needs no resampling.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.errors import TiersError
from tiers.io.audio import Audio
from tiers.measurement.spectra import blocks, power_spectra
from tiers.util.jit import kernel

_ORDER = 10  # two poles for each of five formants
_WINDOW_SECONDS = 0.050
_PRE_EMPHASIS_FROM = 50.0
_EDGE = 50.0  # poles this near to 0 Hz or to the ceiling shape the slope, and are no formants
_TELEPHONE_BAND = 3800.0


def check_ceiling(ceiling: float | None) -> None:
    if ceiling is not None and not 2000 <= ceiling <= 8000:
        raise TiersError(f"the formant ceiling must be from 2000 to 8000 Hz, not {ceiling:g}")


def formants_at(audio: Audio, times: ArrayLike, *, ceiling: float = 5500.0) -> NDArray[np.float32]:
    """F1, F2 and F3 in hertz, a row for each time, and NaN where there is none."""
    return analyses(audio, times, [ceiling])[:, 0, :3]


def analyses(audio: Audio, times: ArrayLike, ceilings: Sequence[float]) -> NDArray[np.float32]:
    """(times, ceilings, 6): F1 to F3 and then their bandwidths, in hertz.

    Five formants are sought below each ceiling, or fewer in a recording that stops short of it.
    """
    times = np.asarray(times, float)
    size = 1 << int(_WINDOW_SECONDS * audio.rate).bit_length()
    band = _band(audio, times[:: len(times) // 32 + 1], size)
    found = np.empty((len(times), len(ceilings), 6), np.float32)
    for block in blocks(len(times)):
        spectra = power_spectra(audio, times[block], _WINDOW_SECONDS, size).astype(float)
        for k, ceiling in enumerate(ceilings):
            top, order = min(ceiling, band), _ORDER
            if top < ceiling and len(ceilings) == 1:
                order = 2 * max(3, int(np.ceil(_ORDER / 2 * top / ceiling)))
            elif top < ceiling:  # Candidates differ by how densely their poles lie.
                order = max(6, int(_ORDER * top / ceiling))
                top = min(top, ceiling * order / _ORDER)
            cosines = _cosines(audio.rate, size, top, order)
            found[block, k] = _resonances(_poles(spectra[:, : len(cosines)] @ cosines), top)
    return found


def _band(audio: Audio, times: NDArray, size: int) -> float:
    """The highest frequency of use. Telephone speech is 33 dB fainter above 4.2 kHz."""
    spectrum = power_spectra(audio, times, _WINDOW_SECONDS, size).sum(axis=0)
    hertz = np.fft.rfftfreq(size, 1 / audio.rate)
    inside = spectrum[(hertz > 2600) & (hertz < 3400)].sum()
    narrow = spectrum[(hertz > 4200) & (hertz < 5000)].sum() < 5e-4 * inside
    return min(audio.rate / 2, _TELEPHONE_BAND if narrow else np.inf)


@lru_cache(maxsize=64)
def _cosines(rate: int, size: int, top: float, order: int) -> NDArray[np.float64]:
    """Takes a spectrum to the autocorrelation of its pre-emphasised part below `top`."""
    hertz = np.fft.rfftfreq(size, 1 / rate)
    angles = np.pi * hertz / top
    # How much of each bin lies between 0 Hz and the top.
    weights = np.clip((top - hertz) / hertz[1] + 0.5, 0, 1)
    weights[0] = 0.5
    pole = np.exp(-np.pi * _PRE_EMPHASIS_FROM / top)
    weights *= 1 + pole**2 - 2 * pole * np.cos(angles)
    return (weights[:, None] * np.cos(np.outer(angles, np.arange(order + 1))))[weights > 0]


@kernel
def _resonances(poles: NDArray, top: float) -> NDArray:
    """The three lowest frequencies of each row of poles, and their bandwidths."""
    found = np.full((len(poles), 6), np.nan, np.float32)
    for t in range(len(poles)):
        for pole in poles[t]:
            hertz = np.arctan2(pole.imag, pole.real) * top / np.pi if pole.imag > 0 else 0.0
            if not _EDGE < hertz < top - _EDGE:
                continue
            width = -np.log(pole.real**2 + pole.imag**2) * top / np.pi
            for k in range(3):
                if not hertz >= found[t, k]:
                    hertz, found[t, k] = found[t, k], hertz
                    width, found[t, k + 3] = found[t, k + 3], width
                    if np.isnan(hertz):
                        break
    return found


@kernel
def _poles(correlations: NDArray) -> NDArray:
    """Levinson's recursion, then the predictor's roots by the Durand-Kerner iteration."""
    order = correlations.shape[1] - 1
    poles = np.zeros((len(correlations), order), np.complex128)
    predictor, previous = np.zeros(order + 1), np.zeros(order + 1)
    roots = np.zeros(order, np.complex128)
    for k in range(order):
        angle = 2 * np.pi * (k + 0.4) / order
        roots[k] = complex(0.9 * np.cos(angle), 0.9 * np.sin(angle))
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
        for k in range(order):  # The last frame's are near. Turned a little, none is stuck as real.
            roots[k] *= 1 + 0.01j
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
            poles[t, k] = roots[k]
    return poles
