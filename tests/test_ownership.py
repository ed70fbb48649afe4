"""A result belongs to its sound, and no command replaces what is not its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, run, start, visible_files

import tiers
from tiers.batch.corrections import read_textgrid
from tiers.batch.outputs import locked
from tiers.corpus.attempts import attempt_each

GRID = Path("o/001.TextGrid")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture(autouse=True)
def _aligned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d1").mkdir()
    copy_demo("d1/001")
    run("align", "d1", "-o", "o")


def rewrite(path, change):
    samples, rate = soundfile.read(path)
    soundfile.write(path, change(samples), rate)


def padded(samples):
    return np.pad(samples, (8000, 0))


def rolled(samples):
    return np.roll(samples, 1600)


def correct():
    tiers.read_annotation(GRID).save(GRID, format="short-textgrid")


def as_first_released():
    """The receipt with only what release 0.1 put in it."""
    path = Path("o/.tiers/001.TextGrid.json")
    receipt = json.loads(path.read_text())
    lines = Path("o/confidences.tsv").read_text().partition("\n")[2]
    kept = {key: receipt["notes"][key] for key in ("guesses", "concerns", "job", "audio")}
    receipt["notes"] = kept | {"confidences": lines, "request": "0" * 64}
    path.write_text(json.dumps(receipt))


@pytest.mark.parametrize("change", [padded, rolled])
def test_a_changed_recording_is_not_used_with_its_old_textgrid(change):
    rewrite("d1/001.wav", change)
    for command in (["measure", "d1", "--textgrids", "o"], ["plot", "d1/001.wav", GRID]):
        assert "made from another recording" in run(*command, status=1).stderr
    assert "earlier run" not in run("align", "d1", "-o", "o").stderr
    run("measure", "d1", "--textgrids", "o")


def test_corrections_to_another_sound_are_kept_but_not_used():
    correct()
    before = GRID.read_bytes()
    rewrite("d1/001.wav", rolled)
    assert "before it changed" in run("align", "d1", "-o", "o", status=1).stderr
    assert GRID.read_bytes() == before
    [recording] = tiers.with_corrections("d1", "o")
    with pytest.raises(tiers.TiersError, match="another recording"):
        recording.load()


def test_a_corpus_that_is_its_own_output_folder():
    Path("d1/001.txt").unlink()
    for text in (SENTENCE, SENTENCE.upper()):
        Path("d1/001.srt").write_text(f"1\n0:00,0 --> 0:05,0\n{text}")
        run("align", "d1", "-o", "d1")
    assert "UNLESS" in Path("d1/001.TextGrid").read_text()
    rewrite("d1/001.wav", rolled)
    result = run("train", "d1", "-o", "my.tiers", "--preset", "paper", status=1)
    assert "another recording" in result.stderr


def test_another_recording_of_the_same_name_is_refused_after_a_rename():
    shutil.copytree("d1", "d2")
    rewrite("d2/001.wav", rolled)
    os.rename("d1", "renamed")
    before = GRID.read_bytes()
    for command in (
        ["measure", "--textgrids"],
        ["align", "-o"],
        ["decode", "-o"],
        ["segment", "-o"],
    ):
        assert "another recording" in run(*command, "o", "d2", status=1).stderr
    assert GRID.read_bytes() == before
    assert "1 by an earlier run" in run("align", "renamed", "-o", "o").stderr


def test_the_same_sound_in_another_format_keeps_its_textgrid():
    soundfile.write("001.flac", *soundfile.read("d1/001.wav", dtype="int16"))
    shutil.rmtree("d1")
    run("measure", "001.flac", "--textgrids", "o")


def test_receipts_of_the_first_release_work_until_they_are_renewed():
    before, [recording] = visible_files("o"), tiers.read_corpus("d1")
    confidences = read_textgrid(Path("o"), recording)["phones"].confidences
    as_first_released()
    np.testing.assert_equal(read_textgrid(Path("o"), recording)["phones"].confidences, confidences)
    assert np.nanmin(confidences) >= 0
    copy_demo("002")
    run("align", "002.wav", "-o", "o")
    assert before["confidences.tsv"].partition(b"\n")[2] in Path("o/confidences.tsv").read_bytes()
    shutil.copytree("d1", "d2")
    rewrite("d2/001.wav", rolled)
    run("align", "d2", "-o", "o", status=1)
    rewrite("d1/001.wav", padded)
    run("measure", "d1", "--textgrids", "o", status=1)
    run("align", "d1", "-o", "o")
    assert "sound" in json.loads(Path("o/.tiers/001.TextGrid.json").read_text())["notes"]


def test_a_second_run_waits_for_the_folder():
    before = GRID.read_bytes()
    with locked(Path("o")):
        process = start("align", "d1", "-o", "o", "--ipa")
        assert any("waiting" in line for line in process.stderr)
        assert GRID.read_bytes() == before
    assert "Aligned 1 of 1" in process.communicate(timeout=60)[1]
    assert GRID.read_bytes() != before


WRITERS = {
    "t.csv": ["measure", "d1", "--textgrids", "o"],
    "c.tsv": ["check", "d1"],
    "s.tsv": ["score", "o", "o"],
    "p.png": ["plot", "d1/001.wav", GRID, "--end", "0.3"],
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_only_its_own_unchanged_file(name):
    path, command = Path(name), [*WRITERS[name], "-o", name]
    path.write_text("audio,speaker,text\nmy,own,work\n")
    assert "no record" in run(*command, status=1).stderr
    assert path.read_text().endswith("work\n")
    path.unlink()
    run(*command)
    run(*command)
    path.write_bytes(edited := path.read_bytes() + b"mine\n")
    assert "has been changed" in run(*command, status=1).stderr
    assert path.read_bytes() == edited
    shutil.rmtree(".tiers")
    aside = path.with_stem(f"{path.stem}-old")
    assert str(aside) in run(*command).stderr
    assert aside.read_bytes() == edited != path.read_bytes()


def test_a_model_with_no_receipt_is_moved_aside_and_is_no_place_for_a_table():
    tiers.load().save("my.tiers")
    before = Path("my.tiers").read_bytes()
    run("check", "d1", "-o", "my.tiers", status=1)
    for _ in range(2):
        run("train", "d1", "-o", "my.tiers", "--preset", "paper")
    assert [path.read_bytes() for path in Path().glob("my-old*")] == [before]
    assert "another command's" in run("check", "d1", "-o", "my.tiers", status=1).stderr


@pytest.mark.parametrize("target", ["k/text", "k/wav.scp", "o/confidences.tsv", str(GRID)])
def test_inputs_and_other_results_survive(target):
    Path("k").mkdir()
    Path("k/wav.scp").write_text("a d1/001.wav")
    Path("k/text").write_text(f"a {SENTENCE}")
    before = Path(target).read_bytes()
    for command in (["check", "k"], ["score", "o", "o"], ["convert", GRID], ["segment", "k/text"]):
        run(*command, "-o", target, status=1)
    assert Path(target).read_bytes() == before


def test_ctrl_c_inside_compiled_code_is_no_failure_of_the_recording():
    def interrupted(_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        list(attempt_each(interrupted, tiers.read_corpus("d1"), on_failure=print))


@posix
def test_ctrl_c_stops_a_run_even_if_a_library_swallows_it():
    program = """
import sys, time, tiers.cli, tiers.batch.textgrids as batch
def stubborn(*_, **__):
    while True:
        try:
            print(flush=True)
            time.sleep(60)
        except KeyboardInterrupt:
            pass
batch.align_corpus = stubborn
tiers.cli.main()
"""
    command = [sys.executable, "-c", program, "align", "d1", "-o", "o"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 130
        finally:
            process.kill()


def test_an_unforeseen_error_gives_no_traceback(monkeypatch):
    monkeypatch.setattr("tiers.scoring.score", lambda **_: 1 / 0)
    assert "a fault in tiers" in run("score", "o", "o", status=1).stderr
