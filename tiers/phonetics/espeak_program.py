"""eSpeak NG, run as a program that stays open and answers line by line."""

import atexit
import os
import shutil
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from tiers.errors import LexiconError

# eSpeak reads 1,000 bytes of a line at a time.
LONGEST_LINE = 900
# So little always fits in a pipe: writing never waits for an answer that is not being read.
_BATCH_BYTES = 3000
_PATIENCE_SECONDS = 60
# Phonemes with pauses between them, which no spelling gives. Its echo ends each answer.
_END = b"[[p_:t_:k_:p]]\n"


def _program() -> str:
    found = shutil.which("espeak-ng")
    if found is None:
        raise LexiconError(
            "pronouncing a language needs the program espeak-ng, which was not found. Install it "
            "(apt install espeak-ng, brew install espeak-ng, or on Windows the installer from "
            "github.com/espeak-ng/espeak-ng/releases), or use --lexicon or --letters"
        )
    return found


@cache
def language_codes() -> frozenset[str]:
    """The codes that choose a voice, in lower case."""
    listing = subprocess.run([_program(), "--voices"], capture_output=True, check=False).stdout
    rows = [line.split() for line in listing.decode(errors="replace").lower().splitlines()[1:]]
    # The last column has other codes that a voice serves, such as `(fr 5)`, which eSpeak resolves.
    others = {cell.rpartition("(")[2] for row in rows for cell in row[5:] if "(" in cell}
    return frozenset(others | {row[1] for row in rows if len(row) > 1})


class _Process:
    def __init__(self, voice: str) -> None:
        # Before version 1.51, eSpeak holds its answers back unless stdbuf makes it flush.
        flushing = ["stdbuf", "-oL"] if shutil.which("stdbuf") else []
        self._process = subprocess.Popen(
            [*flushing, _program(), "-q", "-b1", "--ipa", "--sep=_", "-v", voice],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # Ctrl-C is for us; eSpeak ends when its input does
        )
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout
        self._end = self._exchange(_END, b"\n", 1)
        if not self._end.strip():
            self.close()
            raise LexiconError(
                f"espeak-ng gives no answer with the voice {voice!r}: install version 1.51 or later"
            )

    def ask(self, lines: Sequence[bytes]) -> list[str]:
        """An answer for each line, or for those before the one at which eSpeak crashed."""
        output = self._exchange(b"".join(line + _END for line in lines), self._end, len(lines))
        return [answer.decode(errors="replace") for answer in output.split(self._end)[:-1]]

    def _exchange(self, question: bytes, end: bytes, count: int) -> bytes:
        watchdog = threading.Timer(_PATIENCE_SECONDS, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        output = b""
        try:
            with suppress(OSError):
                self._questions.write(question)
            while output.count(end) < count and (more := self._answers.read(65536)):
                output += more
        finally:
            watchdog.cancel()
        return output

    def close(self) -> None:
        self._process.kill()
        self._questions.close()
        self._answers.close()
        self._process.wait()


# Processes that no thread is using, by their owner's process id, since a fork inherits them.
_idle: dict[tuple[int, str], list[_Process]] = {}


@atexit.register
def _close_all() -> None:
    for (owner, _), processes in _idle.items():
        while owner == os.getpid() and processes:
            processes.pop().close()


def transcribe(voice: str, lines: Sequence[str]) -> list[str]:
    """eSpeak's IPA for each line, with `_` between phonemes. A line that crashes it gets none.

    The lines must be free of markup, and no longer than LONGEST_LINE in UTF-8.
    """
    idle = _idle.setdefault((os.getpid(), voice), [])
    questions = [f"{line}\n".encode() for line in lines]
    answers: list[str] = []
    while len(answers) < len(questions):
        batch = _batch(questions, len(answers))
        try:
            process, fresh = idle.pop(), False
        except IndexError:
            process, fresh = _Process(voice), True
        found: list[str] = []
        try:
            found = process.ask(batch)
        finally:
            if len(found) == len(batch):
                idle.append(process)
            else:
                process.close()
        # A line is blamed only if it is the first that a new process hears.
        answers += found or [""] * fresh
    return answers


def _batch(questions: list[bytes], start: int) -> list[bytes]:
    stop, size = start, 0
    while stop < len(questions) and size < _BATCH_BYTES:
        size += len(questions[stop]) + len(_END)
        stop += 1
    return questions[start:stop]
