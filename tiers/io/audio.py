"""Recordings from files or arrays, as mono float32 samples at the rate asked for."""

import math
import os
import re
import shlex
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
from numpy.typing import ArrayLike, NDArray

from tiers import limits
from tiers.errors import AudioError
from tiers.files import PathLike

Samples = NDArray[np.float32]

_BLOCK = 2**16
_MOST_CHANNELS = 64
_UNKNOWN_LENGTH = 2**63 - 1
# What programs put in a header when they write to a pipe and cannot know the size.
_PLACEHOLDER_SIZES = range(0x7F00_0000, 2**32)
_WINDOWS = os.name == "nt"
_CANCELLED = 0.01  # The mix's share of the channels' mean power.


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono samples with full scale at 1. `duration` is the original's, whatever the rate."""

    samples: Samples = field(repr=False)
    rate: int
    duration: float
    name: str = "audio"


AudioSource = PathLike | ArrayLike | Audio


def plot_source(source: AudioSource, sound: Audio) -> PathLike | Audio:
    """What a plot needs to find the sound again: its path, or else the samples themselves."""
    return source if isinstance(source, str | os.PathLike) else sound


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        # soundfile seeks after every read of a seekable file, which corrupts MP3 decoding.
        return False

    def blocks_in_order(self) -> Iterator[Samples]:
        # libsndfile turns 16-bit samples into floats several times more slowly than numpy.
        kind = np.int16 if self.subtype == "PCM_16" else np.float32
        buffer = np.empty((_BLOCK // self.channels, self.channels), kind)
        while count := self.buffer_read_into(buffer, buffer.dtype.name):
            block = buffer[:count].astype(np.float32)
            if kind is np.int16:
                block *= 2**-15
            yield block


def load_audio(
    source: AudioSource,
    *,
    sample_rate: int | None = None,
    rate: int | None = None,
    channel: int | None = None,
) -> Audio:
    """Load a file, or take an array that was sampled at `sample_rate`, and resample to `rate`.

    Channels are mixed unless `channel` picks one, counting from 1 as Praat does. A file is read
    in blocks, so that memory holds little more than the result.
    """
    if isinstance(source, Audio):
        if rate in (None, source.rate):
            return source
        blocks = [source.samples[:, None]]
        audio = _assemble(source.name, blocks, len(source.samples), source.rate, rate, None)
        return Audio(audio.samples, audio.rate, source.duration, source.name)
    if isinstance(source, str | os.PathLike):
        with open_audio(source) as stream:
            blocks_read = stream.blocks_in_order()
            name = os.fspath(source)
            return _assemble(name, blocks_read, stream.frames, stream.samplerate, rate, channel)
    if sample_rate is None:
        raise AudioError("an array of samples needs its sample_rate")
    samples = _as_columns(np.asarray(source))
    _check_size("audio", len(samples), sample_rate)
    return _assemble("audio", [samples], len(samples), int(sample_rate), rate, channel)


@contextmanager
def open_audio(path: PathLike) -> Iterator[_Stream]:
    """Open a recording by its content, whatever its extension; errors become AudioErrors."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(open(path, "rb", buffering=0))
            if not file.read(1):
                raise AudioError(f"{path}: the file is empty")
            stream = stack.enter_context(
                _Stream(os.fspath(path) if _WINDOWS else os.fsencode(path))
            )
            if stream.format == "MP3" and not _states_its_length(file):
                stream = stack.enter_context(_through_pipe(file))
            _check_size(path, stream.frames % _UNKNOWN_LENGTH, stream.samplerate)
            if _is_cut_short(stream.extra_info):
                raise AudioError(
                    f"{path}: the file is cut short; copy it again, or {_convert(path)}"
                )
            yield stream
    except OSError as error:
        raise AudioError(f"{path}: cannot be read ({error.strerror})") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(
            f"{path}: damaged, cut short, or not WAV, FLAC, MP3, Ogg, Opus, AIFF or uncompressed "
            f"SPHERE; {_convert(path)}"
        ) from error


def _convert(path: PathLike) -> str:
    source = Path(path).absolute()
    target = source.with_name(f"{source.stem}-converted.wav")
    return "convert it with: " + shlex.join(["ffmpeg", "-i", str(source), str(target)])


def _is_cut_short(log: str) -> bool:
    """libsndfile reads what is there, and only its log tells that more was promised."""
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log):
        promised, present = map(int, sizes.groups())
        return present < 0.99 * promised and promised not in _PLACEHOLDER_SIZES
    return "lacks an end-of-stream" in log and "Junk after the last page" in log


def _states_its_length(mp3: BinaryIO) -> bool:
    """Whether the first frame, after any ID3 tag, is a Xing or Info header."""
    mp3.seek(0)
    tag = mp3.read(10)
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    start = mp3.seek(10 + size if tag.startswith(b"ID3") else 0)
    first_frame = mp3.read(48)
    mp3.seek(start)
    return b"Xing" in first_frame or b"Info" in first_frame


@contextmanager
def _through_pipe(mp3: BinaryIO) -> Iterator[_Stream]:
    """From a file, libsndfile estimates an MP3's length by its first frame, and stops there."""
    outlet, inlet = os.pipe()

    def feed() -> None:
        with suppress(OSError), open(inlet, "wb") as pipe:
            while chunk := mp3.read(2**16):
                pipe.write(chunk)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    try:
        with _Stream(outlet) as stream:  # Closes the outlet, which ends the feeder.
            yield stream
    finally:
        feeder.join()


def _check_size(name: object, frames: int, rate: int) -> None:
    rates = limits.SAMPLE_RATES
    if rate not in rates:
        raise AudioError(f"{name}: the sample rate {rate} is not from {rates[0]} to {rates[-1]} Hz")
    limits.enforce(name, frames / rate, limits.RECORDING_SECONDS, "seconds", "cut it into parts")


def _as_columns(array: NDArray[np.generic]) -> Samples:
    if array.ndim == 1:
        array = array[:, None]
    elif array.ndim == 2 and array.shape[0] < array.shape[1]:
        array = array.T
    if array.ndim != 2 or array.shape[1] > _MOST_CHANNELS or array.dtype.kind not in "fiu":
        raise AudioError(
            f"audio: expected real samples by channels, got {array.dtype}{array.shape}"
        )
    samples = array.astype(np.float32, copy=False)
    if array.dtype.kind == "f":
        return samples
    # 64-bit integers are what a Python list of 16-bit samples turns into.
    full_scale = 2.0 ** (15 if array.itemsize == 8 else 8 * array.itemsize - 1)
    return samples / np.float32(full_scale) - np.float32(array.dtype.kind == "u")


def _mono(name: str, blocks: Iterable[Samples], channel: int | None) -> Iterator[Samples]:
    mix_power = channel_power = 0.0
    for block in blocks:
        channels = block.shape[1]
        if channel is not None and not 1 <= channel <= channels:
            raise AudioError(f"{name}: has no channel {channel}; choose from 1 to {channels}")
        if not math.isfinite(power := float(np.vdot(block, block))):
            raise AudioError(f"{name}: some samples are NaN or infinite; export it again")
        if channel is not None or channels == 1:
            yield np.ascontiguousarray(block[:, (channel or 1) - 1])
            continue
        mix = block @ np.full(channels, 1 / channels, np.float32)
        mix_power += float(np.vdot(mix, mix))
        channel_power += power / channels
        yield mix
    if mix_power < _CANCELLED * channel_power:
        raise AudioError(f"{name}: its channels cancel when mixed; choose one with --channel")


def _assemble(
    name: str,
    blocks: Iterable[Samples],
    frames: int,
    original_rate: int,
    rate: int | None,
    channel: int | None,
) -> Audio:
    rate = rate or original_rate
    resampler = None
    if rate != original_rate:
        import soxr

        resampler = soxr.ResampleStream(original_rate, rate, 1)
    samples = np.empty(frames % _UNKNOWN_LENGTH * rate // original_rate + 2, np.float32)
    read = filled = 0

    def append(block: Samples) -> int:
        if filled + len(block) > len(samples):
            _check_size(name, read, original_rate)
            samples.resize(filled + len(block) + filled // 4, refcheck=False)
        samples[filled : filled + len(block)] = block
        return filled + len(block)

    for block in _mono(name, blocks, channel):
        read += len(block)
        filled = append(resampler.resample_chunk(block) if resampler else block)
    if resampler:
        filled = append(resampler.resample_chunk(np.empty(0, np.float32), last=True))
    if not filled:
        raise AudioError(f"{name}: the recording has no samples")
    return Audio(samples[:filled], rate, read / original_rate, name)
