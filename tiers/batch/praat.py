"""A Praat window that shows one stretch at a time, and hands back the TextGrid as it was left.

Praat runs a fixed script, and the two programs pass files in a private folder. No text of the
user's is ever part of the script.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from tiers.errors import TiersError
from tiers.files import PathLike, write_text

_USUAL_PLACES = ("praat", "Praat", "/Applications/Praat.app/Contents/MacOS/Praat")
_POLL_SECONDS = 0.05
_LONGEST_LINE = 70

_SCRIPT = """
turn = 0
while 1
    turn += 1
    while not fileReadable("ask-" + string$(turn))
        if fileReadable("end")
            Quit
        endif
        sleep(0.05)
    endwhile
    ask = Read Strings from raw text file: "ask-" + string$(turn)
    for line to 6
        line$[line] = Get string: line
    endfor
    removeObject: ask
    sound = Open long sound file: line$[1]
    grid = Read from file: "shown.TextGrid"
    Rename: line$[4]
    selectObject: sound, grid
    View & Edit
    editor: grid
        Zoom: number(line$[2]) - 0.5, number(line$[3]) + 0.5
        Select: number(line$[2]), number(line$[3])
    endeditor
    beginPause: "tiers review"
        comment: line$[4]
        comment: line$[5]
        comment: line$[6]
        comment: "Correct the TextGrid. Every button saves it."
    button = endPause: "Stop", "Back", "Later", "Done", 4, 1
    selectObject: grid
    Save as text file: "left.TextGrid"
    removeObject: sound, grid
    writeFileLine: "button", button
    writeFileLine: "answered-" + string$(turn), ""
endwhile
"""


class Button(IntEnum):
    STOP = 1
    BACK = 2
    LATER = 3
    DONE = 4


class Answer(NamedTuple):
    button: Button
    textgrid: Path


class Window:
    """`folder` is where the sounds to be shown must be put."""

    def __init__(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder, self._process, self._turn = folder, process, 0

    def show(
        self, sound: Path, textgrid: Path, span: tuple[float, float], lines: tuple[str, str, str]
    ) -> Answer | None:
        """Wait until the user presses a button. None if they quit Praat instead."""
        self._turn += 1
        shutil.copyfile(textgrid, self.folder / "shown.TextGrid")
        shown = (" ".join(line.split())[:_LONGEST_LINE] or "-" for line in lines)
        asked = "".join(f"{each}\n" for each in (sound.name, *span, *shown))
        write_text(self.folder / f"ask-{self._turn}", asked, encoding="utf-16")
        answered = self.folder / f"answered-{self._turn}"
        while self._process.poll() is None and not answered.exists():
            time.sleep(_POLL_SECONDS)
        if answered.exists():
            button = Button(int((self.folder / "button").read_text()))
            return Answer(button, self.folder / "left.TextGrid")
        if self._process.returncode:
            said = " ".join((self.folder / "log").read_text(errors="replace").split())
            raise TiersError(
                "Praat ended with an error; it needs a screen, and version 6.3 or later: "
                f"{said[-300:]}"
            )
        return None


def find_praat(program: PathLike | None) -> str:
    places = _USUAL_PLACES if program is None else [os.fspath(program)]
    if found := next(filter(None, map(shutil.which, places)), None):
        return found
    raise TiersError(
        f"{program or 'Praat'}: not found; get Praat from praat.org, and give its path with --praat"
    )


@contextmanager
def window(program: str) -> Iterator[Window]:
    with tempfile.TemporaryDirectory(prefix="tiers-") as name:
        folder = Path(name)
        write_text(folder / "review.praat", _SCRIPT)
        command = [program, "--new-send", "--hide-picture", str(folder / "review.praat")]
        with (
            (folder / "log").open("wb") as log,
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
        ):
            try:
                yield Window(folder, process)
                # Left to quit by itself, Praat remembers the user's window size and settings.
                (folder / "end").touch()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(3)
            finally:
                process.terminate()
