"""Sound that libsndfile cannot read, such as M4A and video, decoded by the ffmpeg program."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import NDArray

from tiers.errors import AudioError
from tiers.files import PathLike

# Containers that hold their own sound. A playlist could name other files, so none is listed.
_CONTAINERS = "mov,matroska,asf,avi,flv,mpeg,mpegts,aac,ac3,amr,ape,wv,shn,nistsphere,wav,ogg"
_AU_HEADER = struct.Struct(">4s5I")
_CUT_SHORT = re.compile(rb"partial file|ended prematurely")


class Decoding:
    """The first sound track of a file, as ffmpeg writes it to a pipe in Sun's AU format."""

    frames = 0  # Not known in advance.

    def __init__(self, path: PathLike, process: subprocess.Popen[bytes], log: IO[bytes]):
        assert process.stdout is not None
        self._path, self._process, self._pipe, self._log = path, process, process.stdout, log
        header = self._pipe.read(_AU_HEADER.size)
        if len(header) < _AU_HEADER.size:
            raise self._damaged()
        _, offset, _, _, self.samplerate, self.channels = _AU_HEADER.unpack(header)
        self._pipe.read(offset - _AU_HEADER.size)

    def blocks_in_order(self, size: int) -> Iterator[NDArray[np.float32]]:
        width = 4 * self.channels
        while len(content := self._pipe.read(size * width)) >= width:
            block = np.frombuffer(content, ">f4", len(content) // width * self.channels)
            yield block.astype(np.float32).reshape(-1, self.channels)
        if self._process.wait() or _CUT_SHORT.search(self._complaints()):
            raise self._damaged()

    def _complaints(self) -> bytes:
        self._process.wait()
        self._log.seek(0)
        return self._log.read()

    def _damaged(self) -> AudioError:
        if b"matches no streams" in self._complaints():
            return AudioError(f"{self._path}: has no sound track")
        return AudioError(f"{self._path}: damaged, cut short, or not a recording; copy it again")


@contextmanager
def decoding(path: PathLike) -> Iterator[Decoding]:
    if (program := shutil.which("ffmpeg")) is None:
        raise AudioError(
            f"{path}: not a whole WAV, FLAC, MP3, Ogg, AIFF or SPHERE file. To read M4A, video "
            "and the like, install ffmpeg: `brew install ffmpeg` on macOS, `winget install "
            "ffmpeg` on Windows, or `apt install ffmpeg` on Linux"
        )
    command = [program, "-nostdin", "-v", "error", "-xerror", "-protocol_whitelist", "file"]
    command += ["-format_whitelist", _CONTAINERS, "-i", f"file:{os.path.abspath(path)}"]
    command += ["-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32be", "-f", "au", "pipe:1"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield Decoding(path, process, log)
        finally:
            process.kill()
