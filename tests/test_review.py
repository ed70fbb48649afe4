"""`tiers review` in real Praat, on a virtual screen."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, run, start
from needs import need
from sounds import tier

import tiers
from tiers.batch.demonstration import RECORDING
from tiers.batch.outputs import Output

TEXTGRID = Path("out/take.TextGrid")
BUTTONS = {"Stop": 178, "Back": 272, "Later": 366, "Done": 460}  # pixels across the form


@pytest.fixture
def screen(tmp_path, monkeypatch):
    for program in ("praat", "Xvfb", "xdotool"):
        need(shutil.which(program), f"{program} is not installed")
    outlet, inlet = os.pipe()
    command = ["Xvfb", "-displayfd", str(inlet), "-screen", "0", "1600x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[inlet], stderr=subprocess.DEVNULL) as server:
        os.close(inlet)
        with open(outlet) as number:
            monkeypatch.setenv("DISPLAY", f":{number.readline().strip()}")
        monkeypatch.setenv("HOME", str(tmp_path))  # Praat's default window, not the user's.
        yield
        server.terminate()


@pytest.fixture(autouse=True)
def _aligned(tmp_path, monkeypatch):
    """An MP3's output folder, with one tier and two doubtful stretches whatever the model."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    soundfile.write("take.mp3", *soundfile.read(RECORDING))
    run("align", "take.mp3", "--text", SENTENCE, "-o", "out")
    duration = tiers.read_annotation(TEXTGRID).duration
    tiers.Annotation([tier("words", "0 ʃ 1000 b 2500 c 4000")], duration).save(TEXTGRID)
    concerns = [[0.8, 1.2, "ʃ", 0.4, "mild"], [2.3, 2.7, "\"'b$'", 0.1, "worst"]]
    Output.at(TEXTGRID).renew({"concerns": concerns})


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()


def window(title):
    found = xdotool("search", "--sync", "--onlyvisible", "--name", title)[0]
    time.sleep(1)  # to be drawn
    return found


def shown(number, total):
    """Wait for a stretch, and move the form off its editor."""
    editor, form = window(f"take__{number}_of_{total}"), window("Pause")
    xdotool("windowmove", "--sync", form, 1000, 0)
    return editor


def press(button):
    form = xdotool("search", "--onlyvisible", "--name", "Pause")[0]
    xdotool("mousemove", "--window", form, BUTTONS[button], 158, "sleep", 0.2, "click", 1)


def drag_the_middle_boundary(editor):
    xdotool("mousemove", "--window", editor, 320, 460, "sleep", 0.2, "mousedown", 1, "sleep", 0.3)
    for x in (335, 350):
        xdotool("mousemove", "--window", editor, x, 460, "sleep", 0.2)
    xdotool("mouseup", 1, "sleep", 0.3)


@pytest.fixture
def review(screen):
    started = []
    yield lambda *arguments: started.append(start("review", *arguments)) or started[-1]
    for process in started:
        process.terminate()
        process.communicate()


def test_open_move_a_boundary_save_and_resume(review):
    process = review("out")
    drag_the_middle_boundary(shown(1, 2))
    (decoded,) = Path("scratch").rglob("*.wav")
    ours = tiers.load_audio("take.mp3").samples
    assert np.abs(tiers.load_audio(decoded).samples - ours).max() < 1e-3
    press("Done")
    shown(2, 2)
    press("Stop")
    assert "1 left" in process.communicate(timeout=60)[1] and process.returncode == 0
    words = tiers.read_annotation(TEXTGRID)["words"]
    assert words.labels[:3] == ["ʃ", "b", "c"]
    assert words.ends[0] == 1 and 2.55 < words.ends[1] < 2.65

    corrected = TEXTGRID.read_bytes()
    process = review("out")
    shown(1, 1)
    press("Done")
    assert "none is left" in process.communicate(timeout=60)[1]
    assert "Checked 0" in run("review", "out").stderr
    run("align", "take.mp3", "--text", SENTENCE, "-o", "out")
    assert TEXTGRID.read_bytes() == corrected and not any(Path("scratch").glob("tiers-*"))
    assert "Checked 0" in run("review", "out").stderr


def test_a_textgrid_that_changed_meanwhile_is_kept(review):
    process = review(TEXTGRID)
    drag_the_middle_boundary(shown(1, 2))
    TEXTGRID.write_bytes(theirs := TEXTGRID.read_bytes().replace(b'"c"', b'"see"'))
    press("Stop")
    assert "take-reviewed-1.TextGrid" in process.communicate(timeout=60)[1]
    assert TEXTGRID.read_bytes() == theirs
    assert tiers.read_annotation("out/take-reviewed-1.TextGrid")["words"].ends[1] > 2.55


def test_a_recording_that_changed_is_not_shown(screen):
    samples, rate = soundfile.read(RECORDING)
    soundfile.write("take.mp3", samples[::-1], rate)
    assert "another recording" in run("review", "out", status=1).stderr


def test_what_is_missing_is_named(monkeypatch):
    assert "praat.org" in run("review", "out", "--praat", "nowhere", status=1).stderr
    assert "tiers align" in run("review", "scratch", status=1).stderr
    need(shutil.which("praat"), "Praat is not installed")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert "needs a screen" in run("review", "out", status=1).stderr


def test_an_mp3_with_nothing_doubtful_is_shown(review):
    Output.at(TEXTGRID).renew({"concerns": []})
    process = review("out")
    shown(1, 1)
    press("Done")
    assert "Checked 1" in process.communicate(timeout=60)[1]
