import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from commands import SENTENCE, copy_demo, make_corpus, run, start, visible_files

import tiers
from tiers.batch import outputs
from tiers.io.tables import read_table

FIRST = Path("out/ann/0.TextGrid")
UNKNOWN = SENTENCE.replace("selfish", "selfishe")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_corpus("corpus")


def align(*arguments, status=0):
    return run("align", "corpus", "-o", "out", *arguments, status=status).stderr


def correct(path):
    annotation = tiers.read_annotation(path)
    annotation["words"].labels[1] = "corrected"
    annotation.save(path)
    return path.read_bytes()


def test_bad_files_are_named_and_cost_the_others_nothing(corpus):
    (corpus / "empty.wav").touch()
    (corpus / "video.m4a").write_bytes(bytes(999))
    for name in ("untranscribed", "long", "other"):
        copy_demo(corpus / name)
    (corpus / "untranscribed.txt").unlink()
    (corpus / "long.txt").write_text(f"{SENTENCE} " * 40)
    (corpus / "other.txt").write_text("My grandmother keeps six purple chickens in a wooden box.")
    failed = [line for line in align(status=1).splitlines() if line.startswith("failed: ")]
    names = ["empty", "long", "other", "untranscribed", "video"]
    assert [Path(line.split(": ")[1]).stem for line in failed] == names
    assert not any("fault in tiers" in line for line in failed)
    grids = {name for name in visible_files("out") if name.endswith("TextGrid")}
    assert grids == {"ann/0.TextGrid", "bo/1.TextGrid"}
    reasons = [row.cells["reason"] for row in read_table("out/check.tsv", ["reason"])]
    assert reasons[:5] == failed


def test_the_api_warns_of_a_failure_and_reports_it(corpus):
    (corpus / "empty.wav").touch()
    with pytest.warns(tiers.TiersWarning, match="empty.wav"):
        report = tiers.decode_corpus(corpus, "out")
    assert (report.done, [each.recording.audio.name for each in report.failures]) == (
        2,
        ["empty.wav"],
    )


def test_a_rerun_skips_what_is_done_and_gives_the_same_tables(corpus):
    (corpus / "ann/0.txt").write_text(UNKNOWN)
    align()
    before = visible_files("out")
    assert "(2 by an earlier run)" in align()
    assert visible_files("out") == before
    assert before.keys() >= {"guesses.dict", "check.tsv", "confidences.tsv"}


def test_the_tables_keep_what_other_runs_put_in_the_folder(corpus):
    (corpus / "ann/0.txt").write_text(UNKNOWN)
    for speaker in ("ann", "bo"):
        run("align", corpus / speaker, "-o", "out")
    listed = {row.cells["textgrid"] for row in read_table("out/confidences.tsv", ["textgrid"])}
    assert listed == {"0.TextGrid", "1.TextGrid"}
    assert "selfishe" in Path("out/guesses.dict").read_text()


def test_a_rerun_redoes_what_has_changed(corpus):
    align()
    (corpus / "ann/0.txt").write_text(SENTENCE.upper())
    assert "(1 by an earlier run)" in align()
    assert "UNLESS" in FIRST.read_text()
    shutil.copy2(corpus / "bo/1.wav", corpus / "ann/0.wav")
    assert "(1 by an earlier run)" in align()
    assert "earlier run" not in align("--syllables")
    assert "syllables" in tiers.read_annotation(FIRST)


def test_correcting_a_guess_and_a_textgrid(corpus):
    make_corpus(corpus, text=UNKNOWN)
    align()
    guesses = Path("out/guesses.dict")
    assert guesses.read_text().startswith("selfishe\tS EH")
    corrected = correct(FIRST)
    guesses.write_text("selfishe\tS EH1 L F IY0 SH\n")
    assert "has been edited but was not used" in align()
    assert "Kept 1 TextGrid" in align("--lexicon", guesses)
    assert "F IY0 SH" in " ".join(tiers.read_annotation("out/bo/1.TextGrid")["phones"].labels)
    assert FIRST.read_bytes() == corrected
    assert guesses.read_text() == "selfishe\tS EH1 L F IY0 SH\n"
    assert not Path("out/guesses-2.dict").exists()


def test_guesses_passed_back_unchanged_are_an_input(corpus):
    make_corpus(corpus, text=UNKNOWN)
    align()
    align("--lexicon", "out/guesses.dict")
    assert "selfishe" in Path("out/guesses.dict").read_text()


def test_without_receipts_only_identical_textgrids_are_accepted():
    align()
    corrected = correct(FIRST)
    shutil.rmtree("out/.tiers")
    message = align(status=1)
    assert "Aligned 1 of 2" in message
    assert "left as it is" in message
    assert FIRST.read_bytes() == corrected


def test_a_textgrid_that_is_the_transcript_is_not_replaced(corpus):
    (corpus / "ann/0.txt").unlink()
    turns = tiers.Tier("Ann", [tiers.Interval(0, 5.3, SENTENCE)])
    tiers.Annotation([turns], 5.3).save(corpus / "ann/0.TextGrid")
    before = (corpus / "ann/0.TextGrid").read_bytes()
    assert "is an input" in run("align", corpus, "-o", corpus, status=1).stderr
    assert (corpus / "ann/0.TextGrid").read_bytes() == before
    align()
    assert "Ann" in tiers.read_annotation(FIRST)


def test_a_later_run_does_not_take_another_recordings_output():
    Path("second/ann").mkdir(parents=True)
    copy_demo("second/ann/0")
    align()
    before = FIRST.read_bytes()
    assert "belongs to" in run("align", "second", "-o", "out", status=1).stderr
    assert FIRST.read_bytes() == before


@pytest.mark.parametrize("target", ["corpus/ann/0.wav", "corpus/ann/0.txt", "mine.TextGrid"])
@pytest.mark.parametrize("command", ["measure", "check", "train", "adapt"])
def test_no_output_file_replaces_an_input_or_labels(command, target):
    Path("mine.TextGrid").write_text("by hand")
    before = Path(target).read_bytes()
    assert target in run(command, "corpus", "-o", target, status=1).stderr
    assert Path(target).read_bytes() == before


def test_a_stop_between_receipt_and_file_is_not_taken_for_a_correction(monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    align()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "atomic_write", stop)
        outputs.Output(Path("out"), "ann/0.TextGrid").write(b"never written", {})
    message = align()
    assert "Kept" not in message
    assert "(1 by an earlier run)" in message


@posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_resumes_to_the_same_result(corpus, how):
    make_corpus(corpus, size=24)
    process = start("align", corpus, "-o", "out", "--jobs", 2, start_new_session=True)
    while not FIRST.exists() and process.poll() is None:
        time.sleep(0.002)
    # A terminal sends Ctrl-C to the workers too; a kill reaches the parent alone.
    (os.killpg if how == "SIGINT" else os.kill)(process.pid, getattr(signal, how))
    message = process.communicate(timeout=30)[1]  # Returns only when the workers are gone too.
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[how]
    assert how == "SIGKILL" or "Traceback" not in message
    partial = visible_files("out")
    assert "by an earlier run" in align("--jobs", 1)
    run("align", corpus, "-o", "whole", "--jobs", 1)
    assert partial.items() < visible_files("whole").items()
    assert visible_files("out") == visible_files("whole")


@posix
def test_a_full_disk_leaves_no_part_of_a_file():
    import resource

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    run("align", "corpus", "-o", "whole")
    process = start("align", "corpus", "-o", "out", preexec_fn=fill_up)
    assert "0.TextGrid: cannot be written" in process.communicate()[1]
    assert process.returncode == 1
    assert not [*Path("out").rglob("*.TextGrid"), *Path("out").rglob("*.part")]
    align()
    assert FIRST.read_bytes() == Path("whole/ann/0.TextGrid").read_bytes()


def test_a_damaged_model_is_refused_before_any_output():
    tiers.load().save("model.tiers")
    os.truncate("model.tiers", 5000)
    assert "model.tiers: not a tiers model, or a damaged" in align(
        "--model", "model.tiers", status=1
    )
    assert not Path("out").exists()
