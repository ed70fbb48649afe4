"""The paper's front end: the JSRU vocoder's 19 channels, and end-pointing by energy."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.errors import TiersWarning
from tiers.frontend.filterbank import envelopes
from tiers.frontend.log_mel import frame_count
from tiers.io.audio import Audio
from tiers.util.clock import FRAMES

RATE = 16_000
# Centre and bandwidth, in hertz.
CHANNELS = (
    *((centre, 120) for centre in (240, 360, 480, 600, 720, 840)),
    *((centre, 150) for centre in (1000, 1150, 1300, 1450, 1600)),
    *((centre, 200) for centre in (1800, 2000, 2200, 2400)),
    *((centre, 300) for centre in (2700, 3000, 3300)),
    (3750, 500),
)
DIMENSIONS = len(CHANNELS) + 1
_SMOOTHING_HZ = 50
_RUMBLE_HZ = 100

# Levels are in decibels from the recording's loud frames, so that gain does not matter.
_LOUD_PERCENTILE = 90
_RANGE_DB = 30  # frames further below the loudest say nothing about the speech level
_FLOOR_DB = -70
_DIGITAL_SILENCE_DB = -65
_ABOVE_NOISE_DB = 10
_THRESHOLD_LIMITS_DB = (-45, -25)
_SHORTEST_SOUND = int(FRAMES.frames(0.03))
_MARGIN = int(FRAMES.frames(0.15))

_QUIET_PEAK_DB = -40
_FULL_SCALE = 0.999
_CLIPPED_SHARE = 0.001


class Vocoder(NamedTuple):
    """Second-order sections for audio at `RATE`. The last channel is the whole signal."""

    bands: NDArray[np.float64]  # (20, 2, 6)
    smoothing: NDArray[np.float64]  # (1, 6)

    @classmethod
    def design(cls) -> Vocoder:
        """Four-pole Butterworth band-passes, and a two-pole low-pass to smooth them."""
        from scipy.signal import butter

        bands = [
            butter(2, (centre - width / 2, centre + width / 2), "bandpass", fs=RATE, output="sos")
            for centre, width in CHANNELS
        ]
        bands.append(butter(4, _RUMBLE_HZ, "highpass", fs=RATE, output="sos"))
        return cls(np.array(bands), butter(2, _SMOOTHING_HZ, fs=RATE, output="sos"))

    def frames(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, 20) decibels: each band relative to the overall energy, then that energy."""
        levels = envelopes(samples, self.bands, FRAMES.hop(RATE), smoothing=self.smoothing)
        levels = levels[: frame_count(len(samples))]
        np.abs(levels, out=levels)  # the smoothing undershoots after a sudden stop
        overall = levels[:, -1]
        audible = overall[overall >= overall.max() * _amplitude(-_RANGE_DB)]
        rank = len(audible) * _LOUD_PERCENTILE // 100
        levels /= max(np.partition(audible, rank)[rank], np.float32(1e-8))
        levels += _amplitude(_FLOOR_DB)
        np.log10(levels, out=levels)
        levels *= 20
        levels[:, :-1] -= levels[:, -1:]
        return levels


def end_points(frames: NDArray[np.float32]) -> slice:
    """The frames from a little before the first sound to a little after the last."""
    energy = frames[:, -1]
    threshold = np.clip(np.percentile(energy, 10) + _ABOVE_NOISE_DB, *_THRESHOLD_LIMITS_DB)
    sounding = np.convolve(energy > threshold, np.ones(_SHORTEST_SOUND)) == _SHORTEST_SOUND
    found = np.flatnonzero(sounding)  # the last frame of each long enough run
    if not len(found):
        return slice(0, len(frames))
    start = max(int(found[0]) + 1 - _SHORTEST_SOUND - _MARGIN, 0)
    # The margins leave out digital silence, which is like no recorded pause.
    recorded = np.flatnonzero(energy[start : found[-1] + 1 + _MARGIN] > _DIGITAL_SILENCE_DB)
    return slice(start + int(recorded[0]), start + int(recorded[-1]) + 1)


def level_fault(audio: Audio) -> str | None:
    """Why the paper would have had this recording made again, if it would."""
    samples = audio.samples
    peak = max(samples.max(), -samples.min())
    if peak < _amplitude(_QUIET_PEAK_DB):
        return f"{audio.name}: very quiet, with no peak above {_QUIET_PEAK_DB} dB of full scale"
    if peak >= _FULL_SCALE:
        clipped = np.count_nonzero(samples >= _FULL_SCALE)
        share = (clipped + np.count_nonzero(samples <= -_FULL_SCALE)) / len(samples)
        if share > _CLIPPED_SHARE:
            return f"{audio.name}: overloaded, with {share:.1%} of its samples at full scale"
    return None


def warn_of_level(fault: str | None) -> None:
    if fault:
        warnings.warn(f"{fault}; check its labels", TiersWarning, stacklevel=3)


def _amplitude(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))
