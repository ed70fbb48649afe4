"""Stand-ins for the tiers `manner` and `voicing`, for labels that have only phones."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Interval, Tier
from tiers.io.audio import Audio
from tiers.measurement.formants import power_spectra
from tiers.measurement.pitch import Pitch
from tiers.measurement.stops import Span, Stop
from tiers.util.clock import FRAMES, Clock

_FINE = Clock(1000)
_SIZE = 128  # 8 ms at 16 kHz
_LEAST_BURST = 6.0  # decibels
_VOICE_BAR = 12.0  # decibels below the next vowel, up to which a low sound is taken for its start


def voicing_from_pitch(pitch: Pitch) -> Tier:
    """`voiced` wherever there is an F0."""
    voiced = np.concatenate([[False], ~np.isnan(pitch.hertz), [False]])
    edges = FRAMES.seconds(np.flatnonzero(np.diff(voiced)))
    return Tier.from_columns("voicing", edges[::2], edges[1::2], ["voiced"] * (len(edges) // 2))


def _levels(audio: Audio, start: float, end: float) -> tuple[NDArray, NDArray, NDArray]:
    """Times a millisecond apart, with the decibels of three high bands and of the low band."""
    times = _FINE.seconds(np.arange(*_FINE.frames([start, end])))
    spectra = power_spectra(audio, times, _SIZE / audio.rate, _SIZE)
    edges = np.array([0, 700, 2000, 4000]) * _SIZE // audio.rate
    bands = np.add.reduceat(spectra, edges, axis=1)
    return times, 10 * np.log10(bands[:, 1:] + 1e-5 * bands.max() + 1e-20), bands[:, 0]


def _running(values: NDArray, first: int, last: int) -> NDArray:
    """At each step, the greatest of the values from `first` to `last` steps away."""
    places = np.arange(len(values))[:, None] + np.arange(first, last + 1)
    return values.take(places, axis=0, mode="clip").max(axis=1)


def find_landmarks(audio: Audio, stops: Iterable[Stop], voicing: Tier) -> tuple[Tier, Tier]:
    """A `manner` tier for the stops, and a `voicing` tier that is exact at their voice onsets."""
    manner: list[Interval] = []
    voiced: list[Interval] = []
    for stop in stops:
        start, end = stop.span
        reach = min(end + 0.040, stop.next_sonorant[1]) if stop.next_sonorant else end
        times, high, low = _levels(audio, start - 0.015, reach + 0.020)
        rise = (_running(high, 1, 4) - _running(high, -12, -2)).clip(0).mean(axis=1)
        rise[(times < start) | (times > end)] = 0
        if rise.max() < _LEAST_BURST:
            manner.append(Interval(start, end, "closure"))
            continue
        burst = int(np.argmax(rise > 0.7 * rise.max()))
        burst += int(rise[burst : burst + 4].argmax())
        manner += [Interval(start, times[burst], "closure"), Interval(times[burst], end, "release")]
        if stop.next_sonorant:
            onset = _voice_onset(times, low, burst, stop.span, voicing)
            voiced.append(Interval(onset, max(onset, times[burst]) + 1e-3, "voiced"))
    return Tier("manner", (each for each in manner if each.duration > 0)), Tier("voicing", voiced)


def _voice_onset(times: NDArray, low: NDArray, burst: int, span: Span, voicing: Tier) -> float:
    run = int(voicing.ends.searchsorted(times[burst]))
    # A pitch window spreads voicing by about 20 ms, so prevoicing must start well before that.
    if run < len(voicing) and voicing.starts[run] < times[burst] - 0.025:
        return max(float(voicing.starts[run]), span[0])
    loud = low > low[burst:].max() * 10 ** (-_VOICE_BAR / 10)
    # The onset is the first pulse of the unbroken train that leads to the loudest one.
    top = burst + int(low[burst:].argmax())
    broken = np.flatnonzero(~_running(loud, -10, 0)[burst:top] | (np.arange(top - burst) < 5))
    return float(times[burst + (broken[-1] if len(broken) else 0)])
