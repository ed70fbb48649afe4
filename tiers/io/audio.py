"""Recordings from files or arrays, as mono float32 samples at the rate asked for."""

from __future__ import annotations

import math
import os
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import soundfile
from numpy.typing import ArrayLike, NDArray

from tiers import limits
from tiers.errors import AudioError
from tiers.files import PathLike
from tiers.io.balance import Balance

if TYPE_CHECKING:
    from tiers.io.ffmpeg import Decoding

Samples = NDArray[np.float32]

_BLOCK = 2**15
_STRIDE = 16  # One sample in so many is enough for a digest and for the channels' levels.
_MOST_CHANNELS = 64
_FRAMES_A_BYTE = 64  # Opus at its lowest bit rate.
_UNKNOWN_LENGTH = 2**63 - 1
# What programs put in a header when they write to a pipe and cannot know the size.
_PLACEHOLDER_SIZES = range(0x7F00_0000, 2**32)
_WINDOWS = os.name == "nt"
_CANCELLED = 0.01  # The mix's share of the channels' mean power.
_WHOLE = 0.99  # A file with less of the length that its header promises is cut short.


class Mix(NamedTuple):
    """Where the channels of mixed audio can be had again, and how they differ."""

    source: Any
    sample_rate: int | None
    balance: Balance


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono samples with full scale at 1. `duration` is the original's, whatever the rate.

    `digest` tells the original's sound from any other, whatever its file's name, tags or lossless
    format. `channel` is the one that was picked; if several were mixed, there is a `mix`.
    """

    samples: Samples = field(repr=False)
    rate: int
    duration: float
    name: str = "audio"
    digest: str = field(default="", repr=False)
    channel: int | None = None
    mix: Mix | None = field(default=None, repr=False)

    def between(self, start: float, end: float) -> Audio:
        """The stretch between two times that lie in the recording."""
        if end - start >= self.duration:
            return self
        samples = self.samples[round(start * self.rate) : round(end * self.rate)]
        return Audio(samples, self.rate, end - start, self.name)


AudioSource = PathLike | ArrayLike | Audio


def plot_source(source: AudioSource, sound: Audio) -> PathLike | Audio:
    """What a plot needs to find the sound again: its path, or else the samples themselves."""
    return source if isinstance(source, str | os.PathLike) else sound


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        # soundfile seeks after every read of a seekable file, which corrupts MP3 decoding.
        return False

    def blocks_in_order(self, size: int) -> Iterator[Samples]:
        # libsndfile turns 16-bit samples into floats several times more slowly than numpy.
        kind = np.int16 if self.subtype == "PCM_16" else np.float32
        buffer = np.empty((size, self.channels), kind)
        read = 0
        while count := self.buffer_read_into(buffer, buffer.dtype.name):
            block = buffer[:count].astype(np.float32)
            if kind is np.int16:
                block *= 2**-15
            read += count
            yield block
        if read < _WHOLE * (self.frames % _UNKNOWN_LENGTH):
            raise _cut_short(os.fsdecode(self.name))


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
        if channel is not None and source.mix is not None:
            origin, sample_rate, _ = source.mix
            return load_audio(
                origin, sample_rate=sample_rate, rate=rate or source.rate, channel=channel
            )
        if rate in (None, source.rate):
            return source
        blocks = [source.samples[:, None]]
        audio = _assemble(source.name, blocks, len(source.samples), source.rate, rate, None)
        return replace(source, samples=audio.samples, rate=audio.rate)
    if isinstance(source, str | os.PathLike):
        with open_audio(source) as stream:
            read, name = stream.blocks_in_order(_BLOCK), os.fspath(source)
            # A damaged header may promise hours.
            frames = min(stream.frames % _UNKNOWN_LENGTH, _FRAMES_A_BYTE * os.path.getsize(source))
            return _assemble(name, read, frames, stream.samplerate, rate, channel, source)
    if sample_rate is None:
        raise AudioError("an array of samples needs its sample_rate")
    samples = _as_columns(np.asarray(source))
    _check_size("audio", len(samples), sample_rate)
    return _assemble("audio", [samples], len(samples), int(sample_rate), rate, channel, samples)


@contextmanager
def open_audio(path: PathLike) -> Iterator[_Stream | Decoding]:
    """Open a recording by its content, whatever its extension; errors become AudioErrors."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(open(path, "rb", buffering=0))
            if not (header := file.read(1024)):
                raise AudioError(f"{path}: the file is empty")
            try:
                stream = stack.enter_context(
                    _Stream(os.fspath(path) if _WINDOWS else os.fsencode(path))
                )
            except soundfile.LibsndfileError:
                from tiers.io.ffmpeg import decoding

                stream = stack.enter_context(decoding(path))
            else:
                if stream.format == "MP3" and not _states_its_length(file):
                    stream = stack.enter_context(_through_pipe(file))
                if _is_cut_short(stream, header):
                    raise _cut_short(path)
            _check_size(path, stream.frames % _UNKNOWN_LENGTH, stream.samplerate)
            yield stream
    except OSError as error:
        raise AudioError(f"{path}: cannot be read ({error.strerror})") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{path}: the file is damaged or cut short; copy it again") from error


def _cut_short(path: PathLike) -> AudioError:
    return AudioError(
        f"{path}: the file is cut short; copy it again, or save what is left with an audio editor"
    )


def _is_cut_short(stream: _Stream, header: bytes) -> bool:
    """libsndfile reads what is there, and at most its log tells that more was promised."""
    log = stream.extra_info
    if sizes := re.search(
        r"(?:data|SSND|Data Size|riff|Riff size) +: (\d+) \(should be (\d+)", log
    ):
        promised, present = map(int, sizes.groups())
        return present < _WHOLE * promised and promised not in _PLACEHOLDER_SIZES
    if stream.format == "NIST" and (count := re.search(rb"sample_count -i (\d{1,18})", header)):
        return stream.frames < _WHOLE * int(count[1])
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
    source: object = None,
) -> Audio:
    rate = rate or original_rate
    resampler = None
    if rate != original_rate:
        import soxr

        resampler = soxr.ResampleStream(original_rate, rate, 1)
    samples = np.empty(frames * rate // original_rate + 2, np.float32)
    read = filled = 0

    def append(block: Samples) -> int:
        if filled + len(block) > len(samples):
            _check_size(name, read, original_rate)
            samples.resize(filled + len(block) + filled // 4, refcheck=False)
        samples[filled : filled + len(block)] = block
        return filled + len(block)

    checksum = 0
    levels: list[Samples] = []
    # About a syllable, and a whole part of a block.
    moment = min(2 ** round(math.log2(original_rate / 8)), _BLOCK)

    def surveyed(block: Samples) -> Samples:
        nonlocal checksum
        sparse = np.ascontiguousarray(block[::_STRIDE])
        checksum = zlib.crc32(sparse.data, checksum)
        if channel is None and block.shape[1] > 1 and len(block):
            starts = np.arange(0, len(sparse), moment // _STRIDE)
            levels.append(np.add.reduceat(np.abs(sparse), starts))
        return block

    for block in _mono(name, map(surveyed, blocks), channel):
        read += len(block)
        filled = append(resampler.resample_chunk(block) if resampler else block)
    if resampler:
        filled = append(resampler.resample_chunk(np.empty(0, np.float32), last=True))
    if not filled:
        raise AudioError(f"{name}: the recording has no samples")
    mix = None
    if levels:
        mix = Mix(source, original_rate, Balance(np.vstack(levels), moment / original_rate))
    digest = f"{read}/{original_rate}/{checksum:08x}"
    return Audio(samples[:filled], rate, read / original_rate, name, digest, channel, mix)
