"""The default front end: log mel bands to 7.8 kHz, and how periodic each frame is."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.frontend.periodicity import periodicity
from tiers.util.clock import FRAMES
from tiers.util.jit import kernel

RATE = 16000
HOP = FRAMES.hop(RATE)

_BANDS = 32
_FFT = 512
_WINDOW = np.hanning(402)[1:-1].astype(np.float32)
_BLOCK = 256  # frames whose spectra stay in cache
_NEPERS = np.log(10) / 10  # natural-log power in a decibel
_FLOOR_DB = 72.0  # below the loudest speech, in each band
_SPEECH_RANGE_DB = 32.0
_SPAN = 500
_BANG = 45  # frames: a knock or a cough is shorter
_AUDIBLE_DB, _CREST_DB = 20.0, 15.0  # above the noise; and of speech's peak, above its loud frames
_OTHER_VOICE_DB = 12.0
_ONE_VOICE, _PHRASE_PAUSE, _PHRASE_SPEECH = 2000, 22, 90  # frames
# The mean spectrum of less speech than this says more about its vowels than its microphone.
_COLOUR_FRAMES = 150.0
_LOW, _HIGH = 4, 22  # the bands from about 300 to 3400 Hz, which every channel passes
_UNIT, _CENTRE = 3.0, 0.5  # bring the features to about unit variance and zero mean


class Cues(NamedTuple):
    """What a phonetician reads from each frame. Levels are decibels from the mean of speech."""

    low: NDArray[np.float32]  # below 350 Hz
    middle: NDArray[np.float32]  # from 500 to 3400 Hz
    high: NDArray[np.float32]  # above 4000 Hz
    periodicity: NDArray[np.float32]  # from 0 to 1
    voice_odds: NDArray[np.float32]  # log odds that it is voiced


class LogMel(NamedTuple):
    """Features that ignore gain and, given a few seconds of speech, the channel's colour."""

    mel: NDArray[np.float32]  # (FFT bins, bands), with pre-emphasis
    typical: NDArray[np.float32]  # (bands,): the mean spectrum of speech, less its level
    colour_share: float = 1.0  # how much of the colour to remove: all of it erases a held vowel

    @classmethod
    def design(cls) -> LogMel:
        from librosa.filters import mel

        bands = mel(sr=RATE, n_fft=_FFT, n_mels=_BANDS, fmin=60, fmax=7800, htk=True, norm=None)
        emphasis = np.abs(np.fft.rfft([1, -0.9], _FFT)) ** 2
        return cls(np.ascontiguousarray((bands * emphasis).T, "f4"), np.zeros(_BANDS, "f4"))

    def frames(self, samples: NDArray[np.float32], margin: int = 0) -> NDArray[np.float32]:
        """(margin + frames + margin, bands + 1) features of 16 kHz samples.

        The margins are silence: a model that looks past the end of a trimmed word then sees what
        it would see in an untrimmed one.
        """
        power = self._power(samples)
        features = np.empty((len(power) + 2 * margin, power.shape[1] + 1), np.float32)
        for start, stop in pairwise(_phrase_edges(power)):
            skipped = margin * (start > 0)  # the margins between phrases are their neighbours
            logs, speech = _floored_logs(power[start:stop], margin)
            phrase = _normalise(logs, speech, self.typical, self.colour_share)
            features[start + skipped : stop + 2 * margin] = phrase[skipped:]
        features[margin:][: len(power), -1] += _UNIT * periodicity(samples, len(power))
        return features

    def survey(self, samples: NDArray[np.float32]) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Which frames are loud enough to be speech, and their contribution to `typical`."""
        logs, speech = _floored_logs(self._power(samples), 0)
        mean = logs[speech].mean(0)
        return speech, mean - mean[_LOW:_HIGH].mean()

    def _power(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        power = np.empty((frame_count(len(samples)), self.mel.shape[1]), np.float32)
        for start in range(0, len(power), _BLOCK):
            rows = power[start : start + _BLOCK]
            # With the default `norm`, numpy takes a path that is ten times as slow.
            spectra = np.fft.rfft(_windowed(samples, start, len(rows), _WINDOW), norm="ortho")
            np.matmul(_squared(spectra.view(np.float32)), self.mel, out=rows)
        return power


def cues(frames: NDArray[np.float32]) -> Cues:
    levels = np.multiply(frames[:, :-1] - _CENTRE, _UNIT / _NEPERS, dtype=np.float32)
    periodic = np.add(frames[:, -1] / _UNIT, _CENTRE, dtype=np.float32)
    # Voice is periodic, and strong below 550 Hz. Fitted to Praat's decisions on LibriSpeech.
    odds = np.clip(9.5 * periodic + 0.2 * levels[:, 1:6].mean(1) - 5.5, -5, 5)
    return Cues(
        levels[:, :4].max(1), levels[:, 6:22].mean(1), levels[:, 24:].mean(1), periodic, odds
    )


def frame_count(n_samples: int) -> int:
    return max(1, (n_samples + HOP // 2) // HOP)


def _levels(power: NDArray[np.float32]) -> tuple[NDArray[np.float32], float, float]:
    """Each frame's log power; that of the loudest twentieth of a second; and speech's least."""
    level = np.log(power.sum(1) + np.float32(1e-20))
    width = min(5, len(level))
    peak = float(np.convolve(level, np.full(width, 1 / width), "valid").max())
    ranked = np.sort(level)
    noise = float(ranked[len(level) // 10])
    # A slammed door must not make the speech beside it look like silence.
    n_sounding = len(level) - int(ranked.searchsorted(noise + _AUDIBLE_DB * _NEPERS))
    if n_sounding > 2 * _BANG:
        peak = min(peak, float(ranked[-_BANG]) + _CREST_DB * _NEPERS)
    return level, peak, min(noise + 0.3 * (peak - noise), peak - 1e-3)


def _floored_logs(
    power: NDArray[np.float32], margin: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The log bands, with margins, and which frames are loud enough to be speech."""
    level, peak, least = _levels(power)
    logs = np.full(
        (len(power) + 2 * margin, power.shape[1]), np.exp(peak - _FLOOR_DB * _NEPERS), "f4"
    )
    logs[margin:][: len(power)] += power
    return np.log(logs, out=logs), level >= max(least, peak - _SPEECH_RANGE_DB * _NEPERS)


def _phrase_edges(power: NDArray[np.float32]) -> list[int]:
    """Cut a long recording in its pauses, after each of which the voice may be another.

    A short one is cut only where its level jumps.
    """
    if len(power) <= 2 * _PHRASE_SPEECH + _PHRASE_PAUSE:
        return [0, len(power)]
    level, peak, least = _levels(power)
    # The peak of each half second and its neighbours, for a quiet voice beside a loud one.
    peaks = np.pad(np.maximum.reduceat(level, np.arange(0, len(level), 50)), 1, "edge")
    nearby = np.maximum.reduce([peaks[:-2], peaks[1:-1], peaks[2:]]).repeat(50)[: len(level)]
    least = min(max(least, peak - 50 * _NEPERS), peak - 1e-3)
    spoken = np.flatnonzero(level >= np.maximum(least, nearby - _SPEECH_RANGE_DB * _NEPERS))
    edges, firsts = [0], [0]
    for last in np.flatnonzero(np.diff(spoken) > _PHRASE_PAUSE).tolist():
        if min(last - firsts[-1], len(spoken) - last) >= _PHRASE_SPEECH:
            edges.append(int(spoken[last] + spoken[last + 1]) // 2)
            firsts.append(last)
    if len(level) <= _ONE_VOICE and len(edges) > 1:
        means = np.add.reduceat(level[spoken], firsts) / np.diff([*firsts, len(spoken)])
        edges = [0, *compress(edges[1:], np.abs(np.diff(means)) > _OTHER_VOICE_DB * _NEPERS)]
    return [*edges, len(level)]


@kernel
def _windowed(
    samples: NDArray[np.float32], first: int, count: int, window: NDArray[np.float32]
) -> NDArray[np.float32]:
    rows = np.zeros((count, _FFT), np.float32)
    for t in range(count):
        start = (first + t) * HOP + (HOP - len(window)) // 2
        low, high = max(0, -start), min(len(window), len(samples) - start)
        piece, taper, row = samples[start + low : start + high], window[low:high], rows[t, low:high]
        offset = np.float32(0)
        for i in range(len(piece)):
            offset += piece[i]
        offset /= np.float32(max(len(piece), 1))
        for i in range(len(piece)):
            row[i] = (piece[i] - offset) * taper[i]
    return rows


@kernel
def _squared(pairs: NDArray[np.float32]) -> NDArray[np.float32]:
    power = np.empty((len(pairs), pairs.shape[1] // 2), np.float32)
    for t in range(len(pairs)):
        for i in range(power.shape[1]):
            power[t, i] = pairs[t, 2 * i] ** 2 + pairs[t, 2 * i + 1] ** 2
    return power


@kernel
def _normalise(
    logs: NDArray[np.float32], speech: NDArray[np.bool_], typical: NDArray[np.float32], share: float
) -> NDArray[np.float32]:
    """Subtract the mean of the nearest speech frames, however long the silence between them."""
    bands, margin = logs.shape[1], (len(logs) - len(speech)) // 2
    spoken = np.empty(len(speech), np.int64)
    n_spoken = 0
    for t in range(len(speech)):
        if speech[t]:
            spoken[n_spoken] = t + margin
            n_spoken += 1
    width = min(_SPAN, n_spoken)
    trust = share * width**2 / (width**2 + _COLOUR_FRAMES**2)
    total = np.zeros(bands)
    for i in range(width):
        for band in range(bands):
            total[band] += logs[spoken[i], band]
    features = np.empty((len(logs), bands + 1), np.float32)
    first = 0
    for t in range(len(logs)):
        if first + width < n_spoken and t > spoken[first + width // 2]:
            for band in range(bands):
                total[band] += logs[spoken[first + width], band] - logs[spoken[first], band]
            first += 1
        level = 0.0
        for band in range(_LOW, _HIGH):
            level += total[band]
        level /= (_HIGH - _LOW) * width
        for band in range(bands):
            mean = trust * total[band] / width + (1 - trust) * (level + typical[band])
            features[t, band] = (logs[t, band] - mean) / _UNIT + _CENTRE
        features[t, bands] = -_CENTRE * _UNIT
    return features
