"""Options that several commands share: languages, letters, transcripts of phones, and `said`."""

import shutil
from pathlib import Path

import pytest
from commands import SENTENCE, copy_demo, make_corpus, run
from needs import need

import tiers
from tiers.errors import LexiconError

IPA_TEXT = "ə n l ɛ s t ə b i ɹ æ ð ɚ k o l d h ɑ ɹ t ɪ d "
IPA_TEXT += "ə n ɹ æ ð ɚ s ɛ l f ɪ ʃ ɪ z t ə b i ɪ l d ɪ s p o z d"
SOUNDS = {"a": "æ", "c": "k", "e": "ɛ", "i": "ɪ", "r": "ɹ", "u": "ə", "sh": "ʃ", "th": "ð"}


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_demo("take")
    write_letters(SOUNDS)


def write_letters(sounds):
    rows = {letter: letter for letter in "bdfhlnopst"} | sounds
    text = "Grapheme\tIPA\n" + "".join(f"{letter}\t{ipa}\n" for letter, ipa in rows.items())
    Path("letters.tsv").write_text(text, encoding="utf-8")


def phones(name="take"):
    return " ".join(tiers.read_annotation(f"out/{name}.TextGrid")["phones"].labels)


def test_said_is_a_tier_and_a_column():
    run("align", "take.wav", "-o", "out", "--said")
    assert "ʃ" in tiers.read_annotation("out/take.TextGrid")["said"].labels
    table = tiers.measure_corpus("take.wav").to_frame()
    assert table[table.phone == "SH"].said.item() == "ʃ"


def test_letters_pronounce_and_a_lexicon_wins():
    command = "align", "take.wav", "-o", "out", "--force", "--letters", "letters.tsv"
    run(*command)
    assert "s ɛ l f ɪ ʃ" in phones()
    write_letters(SOUNDS | {"sh": "ʂ"})
    run(*command)
    assert "s ɛ l f ɪ ʂ" in phones()
    Path("mine.dict").write_text("selfish s ɛ w f i ʃ\n", encoding="utf-8")
    run(*command, "--lexicon", "mine.dict")
    assert "s ɛ w f i ʃ" in phones()
    assert "either" in run(*command, "--language", "es", status=1).stderr


def test_every_command_takes_letters():
    letters = "--letters", "letters.tsv"
    Path("words.txt").write_text("sash\nfit\n")
    Path("rules.txt").write_text("r: ʃ > s / _ #\n", encoding="utf-8")
    Path("few.tsv").write_text("Grapheme\tIPA\na\ta\n")
    assert "no pronunciation" in run("check", "take.wav", "--letters", "few.tsv", status=1).stdout
    assert "0 errors, 0 warnings" in run("check", "take.wav", *letters).stderr
    assert "\tʃ\t" in run("measure", "take.wav", *letters).stdout
    assert "selfish" in run("variants", "take.wav", "--rules", "rules.txt", *letters).stdout
    assert "s æ ʃ" in run("recognize", "take.wav", "--vocabulary", "words.txt", *letters).stderr


def test_a_manifest_names_each_recordings_language():
    need(shutil.which("espeak-ng"), "no eSpeak NG")
    for name in ("b", "c"):
        copy_demo(name)

    def align(languages, status=0):
        rows = [f"{name}.wav\t{SENTENCE}\t{code}" for name, code in languages.items()]
        Path("all.tsv").write_text("\n".join(["audio\ttext\tlanguage", *rows]))
        return run("align", "all.tsv", "-o", "out", "--force", "--language", "auto", status=status)

    assert "c.wav: has no language" in align({"take": "en", "b": "de", "c": ""}, 1).stderr
    assert "SH" in phones() and "ɛ" in phones("b")
    assert "1 by an earlier run" in align({"take": "en", "b": "en"}).stderr
    assert phones("b") == phones()
    assert "unknown word" not in run("check", "all.tsv", "--language", "auto").stdout
    assert "unknown word" not in run("check", "take.wav", "--language", "de").stdout
    run("align", "take.wav", "-o", "out", "--force", "--language", "de")
    assert "SH" not in phones()
    assert "manifest" in run("measure", "take.wav", "--language", "auto", status=1).stderr


def test_transcripts_in_plain_ipa_need_no_phone_set():
    run("align", "take.wav", "-o", "out", "--phones", "--text", IPA_TEXT)
    assert phones().split() == IPA_TEXT.split()
    model = tiers.load()
    assert "ʃ" in model.align("take.wav", IPA_TEXT, phones=True)["phones"].labels
    with pytest.raises(LexiconError, match="'o' is no arpabet"):
        model.align("take.wav", "hh ax l o", phones=True)


def test_train_and_adapt_pass_their_options_on(monkeypatch):
    calls, model = [], tiers.load()

    def record(*arguments, **options):
        calls.append((arguments, options))
        return model

    for name in ("train", "adapt"):
        monkeypatch.setattr(tiers, name, record, raising=False)
    make_corpus("corpus", text=IPA_TEXT)
    run("train", "corpus", "-o", "a.tiers", "--phones", "--base", "none")
    run("adapt", "corpus", "-o", "b.tiers", "--phones")
    run("train", "corpus", "-o", "c.tiers", "--letters", "letters.tsv")
    (_, train), ((start, _), adapt), (_, spelt) = calls
    assert (train["base"], train["phones"], train["lexicon"].phone_set.name) == (
        "none",
        True,
        "ipa",
    )
    assert (adapt["phones"], start.lexicon.phone_set.name) == (True, "ipa")
    assert (spelt["base"], spelt["lexicon"].guess("sash")) == ("bundled", ("s", "æ", "ʃ"))
