"""What both shipped models must do: other languages, and tiers that follow the sound."""

import shutil

import numpy as np
import pytest
from needs import need

import tiers
from tiers.batch.demonstration import RECORDING, TRANSCRIPT
from tiers.errors import ModelError
from tiers.phonetics.phones import describe
from tiers.training.augmentation import Distortion, distort

TEXT = TRANSCRIPT.read_text().strip()


@pytest.fixture(scope="module", params=["bundled", "large"])
def model(request):
    try:
        return tiers.load(request.param)
    except ModelError as error:
        need("huggingface.co" not in str(error), "Whisper-tiny could not be downloaded")
        raise


def during(tier, interval):
    middle = (interval.start + interval.end) / 2
    return next(each.label for each in tier if each.start <= middle < each.end)


def test_a_wrong_phone_in_the_lexicon_shows_as_what_was_said(model):
    lexicon = tiers.Lexicon.from_dict({"selfish": "SH EH1 L F IH0 SH"})
    result = model.align(RECORDING, TEXT, lexicon=lexicon, said=True)
    phone = next(each for each in result["phones"] if each.label == "SH")
    assert during(result["place"], phone) == "alveolar" and during(result["said"], phone) == "s"
    assert ("selfish", "SH sounds like [s]") in [(c.label, c.reason) for c in result.concerns]


def test_a_phone_that_was_not_said_keeps_a_sliver(model):
    lexicon = tiers.Lexicon.from_dict({"unless": "AH0 N K L EH1 S"})
    result = model.align(RECORDING, TEXT, lexicon=lexicon, said=True)
    phone = result["phones"].labelled()[2]
    assert (phone.label, phone.confidence, during(result["said"], phone)) == ("K", 0, "")
    assert phone.duration == pytest.approx(0.005)
    assert set(result["phones"].starts) <= set(result["said"].starts)


def test_said_has_the_tap_of_hearted(model):
    result = model.align(RECORDING, TEXT, said=True)
    word = next(each for each in result["words"] if each.label == "cold-hearted")
    assert "ɾ" in [each.label for each in result["said"] if word.start <= each.start < word.end]


def test_synthetic_whisper_is_voiceless(model):
    samples = tiers.load_audio(RECORDING, rate=16000).samples
    every = np.ones(len(samples) // 160, bool)
    whispering = Distortion(clean_share=1, tempo_share=0, whisper_share=1)
    copy = distort(samples, every, every, whispering, np.random.default_rng(0)).samples
    result = model.align(copy, TEXT, sample_rate=16000)
    assert sum(each.duration for each in result["voicing"] if each.label == "voiced") < 0.3


def test_unheard_phones_are_composed_and_keep_their_place(model):
    lexicon = tiers.Lexicon.from_dict({"a": "tʲ aː", "b": "kʼ a", "c": "ǃ ã", "d": "ɓ u"})
    decoder = model.with_lexicon(lexicon).setup.decoder
    assert decoder.inventory.tiers == [
        "voicing",
        "manner",
        "place",
        "airstream",
        "secondary",
        "length",
    ]
    scores = decoder.acoustics.listen(tiers.load_audio(RECORDING, rate=16000).samples)[:]
    llrs = dict(zip(decoder.inventory.phones, decoder.phone_llrs(scores).T, strict=True))
    likeness = {name: np.corrcoef(llrs["kʼ"], llrs[name])[0, 1] for name in ("k", "m", "a")}
    assert 0.999 > likeness["k"] > max(likeness["m"], likeness["a"])
    assert describe("tʲ").place == "alveolar" and "tʲ" not in decoder.inventory.elements[-30:]


def test_field_words_keep_every_phone_near_its_hand_label(model, corpora):
    errors, ipa = [], model.with_lexicon(tiers.Lexicon.from_dict({}, phone_set="ipa"))
    for each in tiers.read_corpus(corpora / "field-words/all.tsv")[::8]:
        ours = ipa.align(each.audio, each.text, phones=True)["phones"].labelled()
        theirs = tiers.read_annotation(each.audio.with_suffix(".TextGrid"))["phones"].labelled()
        errors += [abs(a.start - b.start) for a, b in zip(ours, theirs, strict=True)]
    assert np.mean(np.array(errors) <= 0.02) > 0.75


def test_an_unheard_language_keeps_its_words_and_adapts(model, corpora, tmp_path):
    need(shutil.which("espeak-ng"), "no espeak-ng")
    recordings = [r for r in tiers.read_corpus(corpora / "world/all.tsv") if r.language == "hu"]
    hungarian = model.with_lexicon(tiers.Lexicon.for_language("hu"))

    def confidence(own):
        results = [own.align(each.audio, each.text) for each in recordings[-10:]]
        assert not any("not found" in c.reason for result in results for c in result.concerns)
        return np.mean([p.confidence for result in results for p in result["phones"].labelled()])

    tiers.adapt(hungarian, recordings[:20], jobs=1).save(tmp_path / "hu.tiers")
    assert confidence(tiers.load(tmp_path / "hu.tiers")) > confidence(hungarian) + 0.02


def test_no_word_of_real_conversation_is_lost(model, corpora, tmp_path):
    report = tiers.align_corpus(corpora / "conversation", tmp_path, model=model, jobs=1)
    assert (report.failures, report.words_left_out, report.unaligned) == ([], 0, {})
    assert report.done > 50
