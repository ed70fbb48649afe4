"""A bank of recursive filters, run side by side so that the channels vectorise."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiers.util.jit import kernel

MAX_CHANNELS = 32
_PIECES, _LANES = 4, 8  # a small bank filters several pieces of a signal at once

# A section's workspace is rows of one value a channel: a block of input samples, five
# coefficients and two states. Offsets known at compile time turn the loop over channels into a
# few vector instructions, and the states stay in registers through a block.
_BLOCK = 8
_B0, _B1, _B2, _A1, _A2, _STATE1, _STATE2, _SECTION = (
    (_BLOCK + row) * MAX_CHANNELS for row in range(8)
)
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
    return _envelopes(signal, bands, hop, smoothing, -(-len(signal) // hop), None)


def quick_envelopes(
    samples: NDArray[np.float32], sos: NDArray[np.float64], hop: int, settling: int
) -> NDArray[np.float32]:
    """The same, for up to 8 filters that forget their input within `settling` hops."""
    n_frames, n_channels = -(-len(samples) // hop), len(sos)
    step = max(-(-(n_frames - settling) // _PIECES), 0)
    bands = np.tile(np.resize(sos, (_LANES, *sos.shape[1:])), (_PIECES, 1, 1))
    pieces = _envelopes(samples, bands, hop, None, settling + step, step * hop)
    pieces = pieces.reshape(-1, _PIECES, _LANES)[..., :n_channels].swapaxes(0, 1)
    return np.concatenate((pieces[0], *pieces[1:, settling:]))[:n_frames]


def _envelopes(
    signal: NDArray[np.float32],
    bands: NDArray[np.float64],
    hop: int,
    smoothing: ArrayLike | None,
    n_frames: int,
    stagger: int | None,
) -> NDArray[np.float32]:
    """Each group of lanes starts `stagger` samples later in the signal than the one before."""
    n_channels, n_band_sections, _ = bands.shape
    if smoothing is not None:
        low_pass = np.tile(np.reshape(smoothing, (-1, 6)), (n_channels, 1, 1))
        bands = np.concatenate([bands, low_pass], axis=1)
    work = _aligned_zeros((bands.shape[1] + 1) * _SECTION)
    rows = work.reshape(bands.shape[1] + 1, -1, MAX_CHANNELS)
    coefficients = (bands / bands[..., 3:4])[..., [0, 1, 2, 4, 5]]
    rows[:-1, _BLOCK : _BLOCK + 5, :n_channels] = np.moveaxis(coefficients, 0, 2)
    frames = np.empty((n_frames, n_channels), np.float32)
    _filter(signal, work, n_band_sections, int(hop), stagger, frames)
    return frames


def _aligned_zeros(count: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line: a vector stored across two is slow to load again."""
    spare = np.zeros(count + 16, np.float32)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + count]


@kernel
def _filter(
    samples: NDArray[np.float32],
    work: NDArray[np.float32],
    n_band_sections: int,
    hop: int,
    stagger: int | None,
    frames: NDArray[np.float32],
) -> None:
    n_sections = len(work) // _SECTION - 1
    smoothed = n_sections > n_band_sections
    output = max(n_sections, 0) * _SECTION
    power = output + _STATE1
    frame, to_go = 0, hop
    block = np.empty(_BLOCK, np.float32)
    for start in range(0, len(frames) * hop, _BLOCK):
        if stagger is None:  # settled at compile time
            for j in range(_BLOCK):
                block[j] = samples[start + j] if start + j < len(samples) else np.float32(0.0)
            for c in range(MAX_CHANNELS):
                for j in range(_BLOCK):
                    work[j * MAX_CHANNELS + c] = block[j]
        else:
            for piece in range(_PIECES):
                for j in range(_BLOCK):
                    at = np.uint64(start + piece * stagger + j)
                    sample = samples[at] if at < np.uint64(len(samples)) else np.float32(0.0)
                    for lane in range(_LANES):
                        work[j * MAX_CHANNELS + piece * _LANES + lane] = sample
        for section in range(n_sections):
            sign = np.float32(-1.0 if section == n_band_sections else 1.0)
            for c in range(MAX_CHANNELS):
                i = section * _SECTION + c
                b0, b1, b2 = work[i + _B0], work[i + _B1], work[i + _B2]
                a1, a2 = work[i + _A1], work[i + _A2]
                state1, state2 = work[i + _STATE1], work[i + _STATE2]
                for j in range(_BLOCK):
                    x = work[i + j * MAX_CHANNELS]
                    x = max(x, sign * x)  # rectifies what enters the smoothing
                    y = b0 * x + state1
                    state1 = b1 * x + state2 - a1 * y
                    state2 = b2 * x + _HUM - a2 * y
                    work[i + _SECTION + j * MAX_CHANNELS] = y
                work[i + _STATE1], work[i + _STATE2] = state1, state2
        for j in range(_BLOCK):
            row = output + j * MAX_CHANNELS
            if not smoothed:
                for c in range(MAX_CHANNELS):
                    work[power + c] += work[row + c] * work[row + c]
            to_go -= 1
            if to_go == 0 and frame < len(frames):
                for c in range(frames.shape[1]):
                    frames[frame, c] = work[row + c] if smoothed else work[power + c] / hop
                    work[power + c] = 0.0
                frame, to_go = frame + 1, hop
