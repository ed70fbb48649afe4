import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from commands import SENTENCE, copy_demo, make_corpus, run

import tiers
from tiers import Annotation, Interval, Tier
from tiers.io.tables import read_table


@pytest.fixture(autouse=True)
def _take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_demo("take")


def table(result):
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tiers", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_commands_import_only_what_they_use():
    assert "numpy" not in modules_loaded_by("--help")
    run("align", "take.wav", "-o", "warm")
    slow = {"sklearn", "librosa", "matplotlib", "pandas", "joblib", "scipy.signal", "hmmlearn"}
    assert not slow & modules_loaded_by("align", "take.wav", "-o", "out")


def test_align_gives_what_the_api_gives():
    run("align", "take.wav", "-o", "out", "--text", SENTENCE.upper(), "--ipa")
    expected = tiers.load().align("take.wav", SENTENCE.upper(), ipa=True)
    assert tiers.read_annotation("out/take.TextGrid") == expected
    rows = [row.cells for row in read_table("out/confidences.tsv", ["confidence"])]
    found = [float(row["confidence"]) for row in rows if row["tier"] == "words"]
    assert found == pytest.approx([w.confidence for w in expected["words"].labelled()], abs=1e-3)


def test_phones_in_another_phone_set_need_no_lexicon():
    samples, rate = soundfile.read("take.wav")
    soundfile.write("word.wav", samples[44000:58000], rate)
    run("align", "word.wav", "-o", "out", "--phones", "--phone-set", "ipa", "--text", "s ɛ l f ɪ ʃ")
    assert "".join(tiers.read_annotation("out/word.TextGrid")["phones"].labels) == "sɛlfɪʃ"


def test_part_of_an_aligned_corpus_can_be_measured():
    run("align", make_corpus("corpus"), "-o", "out")
    assert {row["speaker"] for row in table(run("measure", "corpus/bo", "--textgrids", "out"))} == {
        "bo"
    }


def test_speaker_tier_chooses_what_is_aligned():
    Path("take.txt").unlink()
    said = {"Ann": SENTENCE, "French": "à moins que"}
    own = [Tier(name, [Interval(0, 5.3, text)]) for name, text in said.items()]
    Annotation(own, 5.3).save("take.TextGrid")
    run("align", "take.wav", "-o", "out", "--speaker-tier", "Ann")
    aligned = tiers.read_annotation("out/take.TextGrid")
    assert [name for name in aligned.names if name.endswith("words")] == ["words"]
    assert aligned["French"] == own[1]
    refusal = run("align", "take.wav", "-o", "new", "--speaker-tier", "Bo", status=1)
    assert "its tiers are Ann, French" in refusal.stderr


def test_recognize_prints_a_table():
    samples, rate = soundfile.read("take.wav")
    soundfile.write("word.wav", samples[44000:58000], rate)
    Path("words.txt").write_text("three\nselfish\nshellfish\n")
    [row] = table(run("recognize", "word.wav", "--vocabulary", "words.txt"))
    assert list(row) == ["audio", "word", "confidence"]
    assert (row["audio"], row["word"]) == ("word.wav", "selfish")
    ranked = table(run("recognize", "word.wav", "--vocabulary", "words.txt", "--n-best", 2))
    assert [(each["word"], each["rank"]) for each in ranked] == [
        ("selfish", "1"),
        ("shellfish", "2"),
    ]


def test_measure_follows_corrections_and_drops_their_confidence():
    run("align", "take.wav", "-o", "out", "--said")
    direct = table(run("measure", "take.wav"))
    annotation = tiers.read_annotation("out/take.TextGrid")
    labels = annotation["phones"].labels
    labels[labels.index("L")] = "R"
    annotation.save("out/take.TextGrid")
    corrected = table(run("measure", "take.wav", "--textgrids", "out"))
    assert (direct[2]["phone"], corrected[2]["phone"], corrected[2]["confidence"]) == ("L", "R", "")
    assert corrected[4:] == direct[4:]
    copy_demo("other")
    assert "other.TextGrid" in run("measure", ".", "--textgrids", "out", status=1).stderr


def test_score_plot_and_convert():
    run("align", "take.wav", "-o", "out")
    run("convert", "out", "-o", "elan", "--to", "elan")
    run("score", "out", "elan", "--tier", "words", "-o", "scores.csv")
    [row] = read_table("scores.csv", ["tier"])
    assert row.cells["label_accuracy"] == row.cells["boundaries_10ms"] == "100"
    run("plot", "take.wav", "elan/take.eaf", "--end", 1, "-o", "take.svg")
    assert "<svg" in Path("take.svg").read_text()


def test_check_finds_each_problem():
    corpus = make_corpus("corpus", size=1)
    samples, rate = soundfile.read("take.wav")
    clipped = np.clip(samples * 20, -1, 1)
    sounds = {"silent": samples * 0, "quiet": samples / 100, "clipped": clipped / 2}
    sounds |= {"one-side": np.c_[clipped, samples], "short": samples[8000:16000]}
    for name, sound in sounds.items():
        soundfile.write(corpus / f"{name}.wav", sound, rate)
        (corpus / f"{name}.txt").write_text(SENTENCE)
    for name in ("bare", "word", "phone"):
        copy_demo(corpus / name)
    (corpus / "bare.txt").rename(corpus / "orphan.txt")
    (corpus / "word.txt").write_text("rather blorfish")
    phones = ["AH0", "N", "L", "EH1", "S", "T", "UW1", "B", "IY1", "QQ"]
    Annotation([Tier.from_edges("phones", range(11), phones)], 10).save(corpus / "phone.TextGrid")
    (corpus / "broken.wav").write_text("not audio")
    rows = table(run("check", corpus, status=1))
    assert {(Path(row["file"]).stem, row["severity"], row["problem"]) for row in rows} == {
        ("broken", "error", "unreadable"),
        ("silent", "error", "silent"),
        ("bare", "error", "no transcript"),
        ("short", "error", "transcript too long"),
        ("quiet", "warning", "quiet"),
        ("clipped", "warning", "clipped"),
        ("one-side", "warning", "clipped"),
        ("orphan", "warning", "no recording"),
        ("word", "warning", "unknown word"),
        ("phone", "warning", "unknown phones"),
        ("phone", "warning", "labels too long"),
    }
    assert table(run("check", corpus / "ann")) == []


def test_check_lists_the_contrasts_that_a_tier_set_loses():
    Path("words.dict").write_text("pa p a\nba b a\nma m a\n")
    Path("tiers.txt").write_text("tier manner\n  stop = p b\n  nasal = m\n  vowel = a\n")
    rows = table(run("check", "--tier-set", "tiers.txt", "--lexicon", "words.dict"))
    assert [(row["problem"], sorted(row["detail"].split())) for row in rows] == [
        ("phones merge", ["b", "p"]),
        ("words merge", ["ba", "pa"]),
    ]


def test_training_names_a_bad_file_and_still_writes_the_model_and_its_guesses():
    corpus = make_corpus("corpus", text=SENTENCE.replace("selfish", "selfishe"))
    (corpus / "empty.wav").touch()
    result = run("train", corpus, "-o", "my.tiers", "--preset", "paper", status=1)
    assert "empty.wav" in result.stderr
    assert "Trained on 2 of 3" in result.stderr
    assert Path("my-guesses.dict").read_text().startswith("selfishe\t")
    assert "excitation" in tiers.load("my.tiers").tier_names


def test_only_corrected_textgrids_become_labels():
    make_corpus("corpus")
    run("align", "corpus", "-o", "out")
    with pytest.raises(tiers.TiersError, match="no corrected TextGrid"):
        tiers.with_corrections("corpus", "out")
    path = Path("out/bo/1.TextGrid")
    tiers.read_annotation(path).save(path, format="short-textgrid")
    assert [each.label_file for each in tiers.with_corrections("corpus", "out")] == [None, path]
