"""F0 by Boersma's (1993) autocorrelation method, with the settings that Praat has by default."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.annotation import Tier
from tiers.errors import TiersError
from tiers.io.audio import Audio
from tiers.util.clock import FRAMES
from tiers.util.jit import kernel

PITCH_RANGE = (75.0, 600.0)
_PERIODS_PER_WINDOW = 3
_CANDIDATES = 8
_SILENCE_THRESHOLD = 0.03
_VOICING_THRESHOLD = 0.45
_OCTAVE_COST = 0.01
_OCTAVE_JUMP_COST = 0.35
_VOICING_CHANGE_COST = 0.14


@dataclass(frozen=True)
class Pitch:
    """F0 in hertz at the centre of each frame, and NaN where there is no voice."""

    hertz: NDArray[np.float64]

    @property
    def times(self) -> NDArray[np.float64]:
        return FRAMES.centres(len(self.hertz))

    def at(self, times: ArrayLike) -> NDArray[np.float64]:
        """F0 between the two nearest frames; the nearer one's alone if the other has no voice."""
        times = np.asarray(times, float)
        between = np.interp(times, self.times, self.hertz)
        nearer = np.rint(np.interp(times, self.times, np.arange(len(self.hertz)))).astype(int)
        return np.where(np.isnan(between), self.hertz[nearer], between)

    def median(self, start: float, end: float) -> float:
        """The median F0 from `start` to `end` seconds; NaN if there is no voice."""
        hertz = self.hertz[slice(*FRAMES.frames([start, end]).clip(0))]
        voiced = np.sort(hertz[~np.isnan(hertz)])
        return float(voiced[len(voiced) // 2]) if len(voiced) else np.nan

    def voicing(self) -> Tier:
        """`voiced` wherever there is an F0."""
        voiced = np.concatenate([[False], ~np.isnan(self.hertz), [False]])
        edges = FRAMES.seconds(np.flatnonzero(np.diff(voiced)))
        return Tier.from_columns("voicing", edges[::2], edges[1::2], ["voiced"] * (len(edges) // 2))


def track_pitch(audio: Audio, *, pitch_range: tuple[float, float] = PITCH_RANGE) -> Pitch:
    """The F0 of a recording, looked for within `pitch_range` hertz."""
    floor, ceiling = map(float, pitch_range)
    if not 20 <= floor < ceiling <= audio.rate / 4:
        raise TiersError(
            f"the pitch range {floor:g} to {ceiling:g} Hz must rise, and lie between 20 and "
            f"{audio.rate // 4} Hz"
        )
    size = 2 * int(_PERIODS_PER_WINDOW * audio.rate / floor / 2)
    window = np.hanning(size + 2)[1:-1].astype(np.float32)
    taper = np.correlate(window, window, "full")[size - 1 :][: size // _PERIODS_PER_WINDOW + 2]
    times = FRAMES.centres(max(1, int(FRAMES.frames(audio.duration))))
    starts = np.rint(times * audio.rate).astype(np.int64) - size // 2
    samples, peak = audio.samples, _peak(audio)
    octaves, strengths = _candidates(
        samples, starts, window, taper / taper[0], audio.rate / ceiling, peak
    )
    chosen = _best_path(octaves, strengths)
    periods = np.exp2(octaves[np.arange(len(chosen)), chosen])
    return Pitch(np.where(chosen > 0, audio.rate / periods, np.nan))


def _peak(audio: Audio) -> float:
    """The amplitude that silence is judged by. Unlike Praat's, it ignores a bang or a thump."""
    cuts = np.arange(0, len(audio.samples), FRAMES.hop(audio.rate))
    swings = np.maximum.reduceat(audio.samples, cuts) - np.minimum.reduceat(audio.samples, cuts)
    return max(min(0.6 * float(swings.max()), 2 * float(np.percentile(swings, 98))), 1e-20)


@kernel
def _candidates(
    samples: NDArray, starts: NDArray, window: NDArray, taper: NDArray, shortest: float, peak: float
) -> tuple[NDArray, NDArray]:
    """Each frame's periods, as log2 of samples, and their strengths. The first is `no voice`."""
    size, lags = len(window), len(taper)
    octaves = np.zeros((len(starts), _CANDIDATES))
    strengths = np.full((len(starts), _CANDIDATES), -np.inf)
    frame, products = np.zeros(size + lags + 4, np.float32), np.zeros(lags + 4, np.float32)
    for t in range(len(starts)):
        strengths[t, 0] = _VOICING_THRESHOLD + 2
        if starts[t] < 0 or starts[t] + size > len(samples):
            continue
        piece = samples[starts[t] : starts[t] + size]
        mean = loudest = np.float32(0)
        for sample in piece[size // 6 : size - size // 6]:
            mean += sample
        mean /= np.float32(size - 2 * (size // 6))
        for i in range(size):
            frame[i] = (piece[i] - mean) * window[i]
        for sample in frame[size // 3 : size - size // 3]:
            loudest = np.maximum(loudest, abs(sample))
        quietness = 2 - loudest / peak * (1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD
        strengths[t, 0] = _VOICING_THRESHOLD + max(0.0, float(quietness))
        if strengths[t, 0] > 1 + 2 * _VOICING_CHANGE_COST:
            continue  # too quiet for any period to win
        # Four lags at a time, to load each sample once.
        for lag in range(0, lags, 4):
            shifted = frame[lag:]
            a = b = c = d = np.float32(0)
            for i in range(size - lag):
                a += frame[i] * shifted[i]
                b += frame[i] * shifted[i + 1]
                c += frame[i] * shifted[i + 2]
                d += frame[i] * shifted[i + 3]
            products[lag], products[lag + 1], products[lag + 2], products[lag + 3] = a, b, c, d
        scale = np.float32(1) / (products[0] + np.float32(1e-30))
        for lag in range(lags):
            products[lag] *= scale / taper[lag]
        for lag in range(int(shortest), lags - 1):
            before, top, after = products[lag - 1], products[lag], products[lag + 1]
            if top > _VOICING_THRESHOLD / 2 and before < top >= after:
                shift = 0.5 * (after - before) / (2 * top - before - after)
                height = top + 0.25 * (after - before) * shift
                octave = np.log2(lag + shift)
                strength = min(height, 1 / height) - _OCTAVE_COST * (octave - np.log2(shortest))
                weakest = 1
                for k in range(2, _CANDIDATES):
                    if strengths[t, k] < strengths[t, weakest]:
                        weakest = k
                if lag + shift >= shortest and strength > strengths[t, weakest]:
                    octaves[t, weakest], strengths[t, weakest] = octave, strength
    return octaves, strengths


@kernel
def _best_path(octaves: NDArray, strengths: NDArray) -> NDArray:
    """Viterbi over candidates, whose transition costs change from frame to frame."""
    sources = np.zeros(strengths.shape, np.int8)
    for t in range(1, len(strengths)):
        for k in range(_CANDIDATES):
            best = -np.inf
            for source in range(_CANDIDATES):
                cost = _VOICING_CHANGE_COST * ((k == 0) != (source == 0))
                if k > 0 and source > 0:
                    cost = _OCTAVE_JUMP_COST * abs(octaves[t, k] - octaves[t - 1, source])
                if strengths[t - 1, source] - cost > best:
                    best, sources[t, k] = strengths[t - 1, source] - cost, source
            strengths[t, k] += best
    path = np.zeros(len(strengths), np.int64)
    for k in range(_CANDIDATES):
        if strengths[-1, k] > strengths[-1, path[-1]]:
            path[-1] = k
    for t in range(len(path) - 1, 0, -1):
        path[t - 1] = sources[t, path[t]]
    return path
