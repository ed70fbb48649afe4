"""A bank of recursive filters, run side by side so that the channels vectorise."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.jit import kernel

MAX_CHANNELS = 32

# A section's workspace is rows of one value a channel. Its output row is the next one's input.
_INPUT, _B0, _B1, _B2, _A1, _A2, _STATE1, _STATE2, _SECTION = range(0, 9 * 32, MAX_CHANNELS)
# Keeps filters that ring down in digital silence away from slow subnormal numbers.
_HUM = np.float32(1e-14)


def envelopes(
    samples: ArrayLike, sos: ArrayLike, hop: int, *, smoothing: ArrayLike | None = None
) -> NDArray[np.float32]:
    """The (frames, channels) envelopes of a signal, one frame for every `hop` samples.

    `sos` is (channels, sections, 6): each channel's filter as scipy's second-order sections.
    A frame holds the mean power of each channel over its hop. Given `smoothing`, the
    (sections, 6) of a low-pass filter, it holds the rectified and smoothed channel at the hop's
    last sample instead. Zeros fill out the last hop.
    """
    signal, bands = np.ascontiguousarray(samples, np.float32), np.asarray(sos, np.float64)
    if signal.ndim != 1 or hop < 1:
        raise ValueError(f"samples have shape {signal.shape} and hop is {hop}; need (n,) and >= 1")
    if bands.ndim != 3 or bands.shape[2] != 6 or len(bands) > MAX_CHANNELS:
        raise ValueError(f"sos has shape {bands.shape}; need (up to {MAX_CHANNELS}, sections, 6)")
    n_channels, n_band_sections, _ = bands.shape
    if smoothing is not None:
        low_pass = np.tile(np.reshape(smoothing, (-1, 6)), (n_channels, 1, 1))
        bands = np.concatenate([bands, low_pass], axis=1)
    work = np.zeros((bands.shape[1] + 1, _SECTION // MAX_CHANNELS, MAX_CHANNELS), np.float32)
    work[:-1, 1:6, :n_channels] = np.moveaxis((bands / bands[..., 3:4])[..., [0, 1, 2, 4, 5]], 0, 2)
    frames = np.empty((-(-len(signal) // hop), n_channels), np.float32)
    _filter(signal, work.ravel(), n_band_sections, int(hop), frames)
    return frames


@kernel
def _filter(
    samples: NDArray[np.float32],
    work: NDArray[np.float32],
    n_band_sections: int,
    hop: int,
    frames: NDArray[np.float32],
) -> None:
    n_sections = len(work) // _SECTION - 1
    smoothed = n_sections > n_band_sections
    last = work[n_sections * _SECTION :]
    for frame in range(len(frames)):
        for n in range(frame * hop, (frame + 1) * hop):
            sample = samples[n] if n < len(samples) else np.float32(0.0)
            for c in range(MAX_CHANNELS):
                work[c] = sample
            for section in range(n_sections):
                w = work[section * _SECTION :]
                if section == n_band_sections:
                    for c in range(MAX_CHANNELS):
                        w[c] = abs(w[c])
                for c in range(MAX_CHANNELS):
                    x = w[_INPUT + c]
                    y = w[_B0 + c] * x + w[_STATE1 + c] + _HUM
                    w[_STATE1 + c] = w[_B1 + c] * x + w[_STATE2 + c] - w[_A1 + c] * y
                    w[_STATE2 + c] = w[_B2 + c] * x - w[_A2 + c] * y
                    w[_SECTION + c] = y
            if not smoothed:
                for c in range(MAX_CHANNELS):
                    last[_STATE1 + c] += last[c] * last[c]
        for c in range(frames.shape[1]):
            frames[frame, c] = last[c] if smoothed else last[_STATE1 + c] / hop
            last[_STATE1 + c] = 0.0
