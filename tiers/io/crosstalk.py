"""Taking one speaker's voice out of another's microphone."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from tiers.io.audio import Audio, load_audio

_WINDOW = 0.064  # Seconds: the direct sound and the first reflections.
_MOST_WINDOWS = 1000
_BLOCK = 2**16


def separated(sound: Audio) -> dict[int, Audio]:
    """Each channel of a mix of microphones, without what it picked up of the others' voices."""
    assert sound.mix is not None
    balance = sound.mix.balance
    recorded = {channel: load_audio(sound, channel=channel) for channel in balance.channels}
    cleaned = dict(recorded)
    for own, other in permutations(balance.channels, 2):
        cleaned[own] = _without(cleaned[own], recorded[other], balance.solos(other))
    return cleaned


def _without(own: Audio, other: Audio, solos: NDArray[np.floating]) -> Audio:
    """Subtract what `other` predicts of `own`, by a filter fitted where only the other speaks.

    `solos` are the starts of such moments. The filter is the least-squares one at each frequency,
    scaled by the channels' coherence there, so that nothing is subtracted on a chance likeness.
    """
    size = round(_WINDOW * own.rate)
    starts = np.add.outer(np.round(solos * own.rate).astype(int), [0, size // 2, size]).ravel()
    starts = starts[starts + size <= len(own.samples)][:: len(starts) // _MOST_WINDOWS + 1]
    if len(starts) < 2:
        return own
    places, taper = np.add.outer(starts, np.arange(size)), np.hanning(size)
    leaked, source = (np.fft.rfft(each.samples[places] * taper) for each in (own, other))
    cross = (leaked * source.conj()).sum(axis=0)
    leaked_power, source_power = ((abs(each) ** 2).sum(axis=0) + 1e-20 for each in (leaked, source))
    coherence = abs(cross) ** 2 / (leaked_power * source_power)
    taps = np.fft.fftshift(np.fft.irfft(coherence * cross / source_power, size))
    # Overlap and add; scipy.signal, which has it, takes longer to import than this to run.
    response, step = np.fft.rfft(taps.astype(np.float32), _BLOCK), _BLOCK - size
    samples = np.pad(own.samples, (size // 2, _BLOCK))
    for start in range(0, len(other.samples), step):
        spectrum = np.fft.rfft(other.samples[start : start + step], _BLOCK)
        samples[start : start + _BLOCK] -= np.fft.irfft(spectrum * response)
    return replace(own, samples=samples[size // 2 : -_BLOCK])
