"""A stop's closure, burst and voice onset, found in the signal to the millisecond.

The aligner's landmarks nudge boundaries that its search has already placed. Here the labels only
say where to look, the burst and the voice onset are chosen as a pair, and there may be neither.
As in Sonderegger and Keshet (2012), a pair's score is a weighted sum of cues.
recipes/voice_onset.py fits the weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.io.audio import Audio
from tiers.measurement.spectra import decibels, excerpt, power_spectra
from tiers.util.clock import Clock
from tiers.util.jit import kernel

Span = tuple[float, float]

STEPS = Clock(1000)  # Whole numbers below are steps, and so milliseconds.
_REACH = 45  # how far outside its phone a stop's events may lie
_CONTEXT = 40
SHORTEST_LAG = 2
_LONGEST_STOP = 400
_LONGEST_PREVOICING = 250
_WINDOW_SECONDS = 0.008
_BAND_EDGES = np.array([0, 400, 1000, 3000])
_RANGE = 60.0  # decibels below the loudest sound, under which all is silence
_VOICE_RATE = 4000
_PERIODIC = 0.85
_LEAST_BURST = 6.0  # decibels of rise, in a band above 1 kHz

# Prevoicing often dies away just before the burst, as the pressure in the mouth rises.
PREVOICING_GAP = 20
# Decibels below the vowel. Voicing that runs on from the previous sound must keep its strength
# to count: what is left of it at the end of an English /b/ is fainter.
_FAINTEST_BAR, _SUSTAINED_BAR = 28.0, 15.0


class CueWeights(NamedTuple):
    """For each column of the `StopCues` of the same name."""

    burst: NDArray
    onset: NDArray
    between: NDArray
    no_burst: NDArray


WEIGHTS = CueWeights(
    burst=np.array([0.18, 0.51, -1.44, 1.16, 1.52, 2.65, -1.46, -0.71, -1.39, -18.39, -3.24]),
    onset=np.array([-0.53, 1.19, 1.01, 0.85, 0.24, 0.98, -2.6, 0.72, -1.97, 2.79, -0.47, -0.12,
                    12.92, 0.83, 0.55, -4.52]),
    between=np.array([-0.57, -0.02, 0.53, 0.97, -6.14, -1.01, -3.52, 2.25, 1.71]),
    no_burst=np.array([2.87, 2.93]),
)  # fmt: skip


class Stop(NamedTuple):
    """A stop or affricate among its neighbours."""

    span: Span
    affricate: bool = False
    previous_stop: Span | None = None
    next_stop: Span | None = None
    next_sonorant: Span | None = None
    pause: float | None = None  # its seconds, if the stop follows one


class Events(NamedTuple):
    """A stop's times. `voiced` is before `burst` where there is prevoicing."""

    closed: float | None = None
    burst: float | None = None
    ended: float | None = None  # the release with its aspiration, or a closure that has none
    voiced: float | None = None


def find_events(
    audio: Audio,
    stop: Stop,
    f0: float,
    *,
    burst: float | None = None,
    weights: CueWeights = WEIGHTS,
) -> Events:
    """Time a stop. `f0` is the next sound's, or NaN; `burst` is its time, if that is known."""
    cues = StopCues(audio, stop, f0)
    closed, bursts = cues.closure_start(), cues.burst @ weights.burst
    if burst is not None:
        bursts = -100 * abs(cues.steps - cues.step(burst)).astype(float)
    elif np.logaddexp.reduce(bursts[cues.abrupt]) < cues.no_burst @ weights.no_burst:
        return Events(cues.seconds(closed), None, stop.span[1])
    if stop.next_sonorant is None or len(bursts) <= SHORTEST_LAG:
        burst = cues.seconds(cues.steps[bursts.argmax()])
        return Events(cues.seconds(closed), burst, stop.span[1])
    pair = _best_pair(bursts, cues.onset @ weights.onset, cues.between @ weights.between)
    released, onset = cues.steps[list(pair)]
    voiced = cues.prevoicing(closed, released)
    if voiced is None and np.isnan(f0) and not cues.has_voice(onset):
        return Events(*map(cues.seconds, (closed, released, onset)))
    voiced = onset if voiced is None else voiced
    return Events(*map(cues.seconds, (min(closed, voiced), released, onset, voiced)))


class StopCues:
    """What speaks for a burst or a voice onset at each of the `steps` where one may be.

    `between` is summed from the first step, so that a difference of two rows describes the
    stretch from a burst to an onset. Levels are in tens of decibels.
    """

    def __init__(self, audio: Audio, stop: Stop, f0: float) -> None:
        start, end, pause = STEPS.frames([*stop.span, stop.pause or 0]).tolist()
        start = max(start, end - _LONGEST_STOP)
        self._pause = min(pause, _LONGEST_PREVOICING)
        self._after_sound = stop.pause is None
        self._origin = start - max(_REACH, self._pause) - _CONTEXT
        self._start, end = start - self._origin, end - self._origin
        count = end + _REACH + 2 * _CONTEXT
        times = STEPS.seconds(self._origin + np.arange(count))
        size = round(_WINDOW_SECONDS * audio.rate)
        spectra = power_spectra(audio, times, _WINDOW_SECONDS, size)
        power = np.add.reduceat(spectra, _BAND_EDGES * size // audio.rate, axis=1).T.astype(float)
        voice, resonant = _voice_bands(audio, self._origin, count)
        power[0] = np.square(voice).reshape(count, -1).mean(axis=1) * size**2 / 16
        # Pulses come up to 10 ms apart, so a level is the highest or the mean of several steps.
        levels = decibels(power + power[:, self._start :].max() * 10 ** (-_RANGE / 10)) / 10
        levels -= levels[:, end - 10 :].max(axis=1, keepdims=True)
        bar, low, middle, high = levels
        noise = (middle + high) / 2
        self._bar, self._formants = bar, (low + middle) / 2
        periods = (1 / 500, 1 / 70) if np.isnan(f0) else (0.7 / f0, 1.3 / f0)
        lags = [round(period * _VOICE_RATE) for period in periods]
        self._periodic = periodic = _periodicity(voice, count, *lags)
        clear = _periodicity(resonant, count, *lags)

        first = self._start - (0 if stop.previous_stop else _REACH // 2)
        last = end + _REACH
        if following := stop.next_stop or stop.next_sonorant:
            last = min(last, max(end + _REACH // 2, self.step(following[1])))
        self.steps = steps = np.arange(max(first, 1 - self._origin), last)

        def mean(values: NDArray, first: int, last: int) -> NDArray:
            return _running(values, first, last, False)[steps]

        def peak(values: NDArray, first: int, last: int) -> NDArray:
            return _running(values, first, last, True)[steps]

        def rise(values: NDArray, after: int, before: int) -> NDArray:
            return peak(values, 0, after) - peak(values, -before, -2)

        late = (steps - end) / _REACH
        self.burst = np.column_stack(
            [
                np.sqrt(rise(high, 2, 12).clip(0)),
                np.sqrt(rise(middle, 2, 12).clip(0)),
                np.sqrt(rise(low, 2, 12).clip(0)),
                peak(noise, 1, 1) - peak(noise, -1, -1),
                peak(noise, 0, 0) - peak(noise, -2, -2),
                mean(noise, 2, 12) - mean(noise, -12, -2),
                peak(noise, -30, -3) - mean(noise, -8, -2),
                mean(noise, -15, -2) - mean(noise, -15, -2).min(initial=0),
                mean(low, -10, -2) - mean(low, -10, -2).min(initial=0),
                late.clip(0),
                ((self._start + 20 - steps) / _REACH).clip(0),
            ]
        )
        self.onset = np.column_stack(
            [
                rise(bar, 3, 12),
                rise(low, 2, 8),
                peak(low, 1, 1) - peak(low, -1, -1),
                mean(bar, 0, 5) - mean(bar, -5, -1),
                mean(bar, 0, 15) - mean(bar, -15, -1),
                mean(low, 0, 10) - mean(low, -10, -1),
                mean(noise, 0, 10) - mean(noise, -10, -1),
                peak(bar, 0, 8),
                mean(bar, 8, 25),
                mean(periodic, 5, 20),
                mean(clear, -12, -6),
                mean(clear, 0, 4),
                mean(clear, 5, 20),
                mean(noise, 0, 10),
                mean(bar, -10, -1),
                late**2,
            ]
        )
        held = peak(bar, -6, 0)
        between = [
            np.ones(len(steps)),
            (held - peak(noise, -6, 0)).clip(0),
            peak(noise, -6, 0),
            (held + 1.5).clip(0),
            (held + 0.7).clip(0),
            (peak(low, -6, 0) + 1).clip(0),
            mean(periodic, 0, 0) * (held + 2).clip(0),
            (mean(periodic, 0, 10) > 0.9) * (held - peak(low, -6, 0)).clip(0),
            (peak(noise, -4, 0) - noise[steps].min(initial=0)).clip(max=1.5),
        ]
        self.between = np.cumsum(between, axis=1).T / 10
        self.abrupt = np.maximum(rise(high, 15, 10), rise(middle, 15, 10)) > _LEAST_BURST / 10
        self.no_burst = np.array([1.0, stop.next_sonorant is None])

    def seconds(self, step: int) -> float:
        return max(float(STEPS.seconds(self._origin + step)), 0.0)

    def step(self, seconds: float) -> int:
        return int(STEPS.frames(seconds)) - self._origin

    def closure_start(self) -> int:
        """Where the formants fade fastest, near the phone's start."""
        if not self._after_sound:
            return self._start
        steps = self._start + np.arange(-30, 31)
        before, after = (_running(self._formants, *side, True) for side in ((-10, -1), (0, 9)))
        fall = (before - after)[steps] * (1 - ((steps - self._start) / 50) ** 2)
        return int(steps[fall.argmax()]) if fall.max() > 0.6 else self._start

    def has_voice(self, onset: int) -> bool:
        """Whether anything periodic follows, as it does not in a whisper."""
        return bool(_running(self._periodic, 0, 14, False)[onset : onset + 50].max() > _PERIODIC)

    def prevoicing(self, closed: int, burst: int) -> int | None:
        """The start of voicing that lasts until near the burst; `closed` at the earliest."""
        earliest = closed if self._after_sound else self._start - self._pause
        level = _running(self._bar, 0, 9, True)
        last = burst - PREVOICING_GAP - 2
        held = level[last]
        if held < -_FAINTEST_BAR / 10 or self._periodic[last - 10 : last + 2].mean() < _PERIODIC:
            return None
        onset = int(np.flatnonzero(level[:last] < held - 1.2).max(initial=-10)) + 10
        if onset <= earliest and held < -_SUSTAINED_BAR / 10:
            return None
        return max(onset, earliest) if earliest < burst - 10 else None


def _voice_bands(audio: Audio, first: int, count: int) -> NDArray:
    """`count` steps of the sound at a lower rate: from 80 to 500 Hz, and from 250 to 1,500."""
    hop, size = STEPS.hop(audio.rate), 64 * (count // 64 + 1)
    samples = excerpt(audio, first * hop - hop // 2, size * hop)
    hertz = np.arange(size * STEPS.hop(_VOICE_RATE) // 2 + 1) * STEPS.rate / size
    low, high = np.array([[80.0], [250.0]]), np.array([[500.0], [1500.0]])
    gain = hertz**4 / (hertz**4 + low**4) / (1 + (hertz / high) ** 4)
    band = np.fft.irfft(np.fft.rfft(samples)[: len(hertz)] * gain) * _VOICE_RATE / audio.rate
    return band[:, : count * STEPS.hop(_VOICE_RATE)]


@kernel
def _running(values: NDArray, first: int, last: int, greatest: bool) -> NDArray:
    """At each step, the greatest or the mean of the values from `first` to `last` steps away."""
    count, width = len(values), last - first + 1
    padded, result = np.empty(count + width), np.empty(count)
    for t in range(len(padded)):
        padded[t] = values[min(max(t + first, 0), count - 1)]
    for t in range(count):
        result[t] = padded[t] if greatest else padded[t] / width
    for offset in range(1, width):
        shifted = padded[offset:]
        for t in range(count):
            result[t] = max(result[t], shifted[t]) if greatest else result[t] + shifted[t] / width
    return result


@kernel
def _periodicity(samples: NDArray, count: int, shortest: int, longest: int) -> NDArray:
    """At each of `count` steps, how well the period that starts there matches the next one."""
    best, hop = np.zeros(count), len(samples) // count
    for t in range(count):
        for lag in range(shortest, min(longest, (len(samples) - t * hop) // 2) + 1):
            one, other = samples[t * hop :], samples[t * hop + lag :]
            product, power, other_power = 0.0, 1e-30, 1e-30
            for i in range(lag):
                product += one[i] * other[i]
                power += one[i] * one[i]
                other_power += other[i] * other[i]
            best[t] = max(best[t], product / np.sqrt(power * other_power))
    return best


def _best_pair(bursts: NDArray, onsets: NDArray, between: NDArray) -> tuple[int, int]:
    """The indices of the burst, and of the onset after it, that are likely to be nearest right."""
    opening, closing = (bursts - between)[:-SHORTEST_LAG], (onsets + between)[SHORTEST_LAG:]
    burst = _centre(opening + np.logaddexp.accumulate(closing[::-1])[::-1])
    return burst, burst + SHORTEST_LAG + _centre(closing[burst:])


def _centre(scores: NDArray) -> int:
    """The median of the distribution that has these log probabilities."""
    shares = np.exp(scores - scores.max()).cumsum()
    return int(shares.searchsorted(shares[-1] / 2))
