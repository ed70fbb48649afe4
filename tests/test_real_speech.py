"""Accuracy on real corpora, and training on them. The floors sit a little below docs/results.md."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import tiers
from tiers.errors import MismatchError, TiersWarning
from tiers.phonetics.phone_sets import fold_timit
from tiers.scoring import phone_start_errors
from tiers.training import Settings

BRIEF = Settings(frames=250_000)


def within_20_ms(model, recordings, reference=lambda recording: recording.labels()["phones"]):
    errors = [
        phone_start_errors(reference(each), model.align(each.audio, each.transcript())["phones"])
        for each in recordings
    ]
    return np.mean(np.concatenate(errors) <= 0.02)


def words_right(model, recordings, change=lambda samples: samples):
    words = [each.text for each in recordings]
    sounds = (change(each.load(rate=16000).samples) for each in recordings)
    return np.mean(
        [model.recognize(s, words, sample_rate=16000).word for s in sounds] == np.array(words)
    )


@pytest.fixture(scope="module")
def timit(corpora):
    return tiers.read_corpus(corpora / "timit-sample")


def test_phone_starts_agree_with_hand_labels(timit):
    assert within_20_ms(tiers.load(), timit) > 0.87


def test_swapped_transcripts_are_refused(timit):
    model, refused = tiers.load(), []
    different = [each for each in timit if not each.audio.stem.startswith("sa")]
    for recording, other in zip(different, different[1:] + different[:1], strict=True):
        try:
            model.align(recording.audio, other.transcript())
            refused.append(False)
        except MismatchError, tiers.errors.SearchError:
            refused.append(True)
    assert np.mean(refused) >= 0.95


def test_words_of_an_unheard_voice(corpora):
    assert words_right(tiers.load(), tiers.read_corpus(corpora / "picture-words/all.tsv")) > 0.96


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        pytest.param(
            range(24), [*range(6), *range(11, 17), *range(24, 41), *range(17, 24)], id="pages"
        ),
        pytest.param([*range(20, 40), *range(8)], range(8), id="minutes of talk come first"),
    ],
)
def test_a_long_recording_and_its_transcript_each_have_more(corpora, heard, written):
    recordings = tiers.read_corpus(corpora / "librispeech/all.tsv")[::80]
    sounds = [recordings[n].load(rate=16000) for n in heard]
    samples = np.concatenate([sound.samples for sound in sounds])
    text = " ".join(recordings[n].text for n in written)
    words = tiers.load().align(samples, text, sample_rate=16000)["words"].labelled()
    edges = np.cumsum([0] + [sound.duration for sound in sounds])
    for n, (start, end) in zip(heard, pairwise(edges), strict=True):
        found = {word.label for word in words if start <= word.start < end}
        said = set(recordings[n].text.split())
        assert len(found & said) >= 0.85 * len(said) if n in written else len(found) <= 3


@pytest.fixture(scope="module")
def monosyllables(corpora):
    folder = corpora / "monosyllables"
    return folder / "lexicon.txt", *(
        tiers.read_corpus(folder / f"{n}.tsv") for n in ("train", "dev")
    )


def test_training_on_trimmed_words_serves_untrimmed_ones(monosyllables, tmp_path):
    lexicon, training, dev = monosyllables
    (tmp_path / "bad.wav").write_text("not sound")
    (tmp_path / "bad.txt").write_text("aim")
    with pytest.warns(TiersWarning, match="bad.wav"):
        model = tiers.train([*training[::2], tmp_path / "bad.wav"], lexicon=lexicon, settings=BRIEF)
    model.save(tmp_path / "words.tiers")
    model, random = tiers.load(tmp_path / "words.tiers"), np.random.default_rng(0)
    assert words_right(model, dev) > 0.7
    assert (
        words_right(model, dev, lambda s: np.pad(s, 8000) + random.normal(0, 1e-3, len(s) + 16000))
        > 0.65
    )
    assert model.align(dev[0].audio, dev[0].text)["phones"].labelled()[0].label == "eI"  # aim


def test_tiers_of_ones_own_over_ones_own_symbols(monosyllables, tmp_path):
    path, training, dev = monosyllables
    sampa = tiers.read_lexicon(path)
    own = {symbol: f"ph{n}" for n, symbol in enumerate(sampa.symbols)}
    words = {entry.word: [own[s] for s in entry.phones] for entry in sampa.entries()}
    vowels = [own[s] for s in own if sampa.phone_set.phone(s).is_vowel]
    others = [name for name in own.values() if name not in vowels]
    (tmp_path / "cv.txt").write_text(f"tier cv\nvowel = {' '.join(vowels)}\nC = {' '.join(others)}")
    lexicon = tiers.Lexicon.from_dict(words, phone_set="custom")
    with pytest.warns(TiersWarning, match="cv.txt: the tiers lose contrasts"):
        model = tiers.train(
            training[::3],
            preset="gaussian",
            lexicon=lexicon,
            tier_set=tmp_path / "cv.txt",
            settings=BRIEF,
        )
    spoken = ([i.label for i in model.decode(r.audio)["cv"]].count("vowel") for r in dev)
    assert np.mean([count == 1 for count in spoken]) > 0.6
    assert words_right(model, dev) > 0.4


def test_training_follows_a_corpuss_own_labels(corpora):
    recordings = tiers.read_corpus(corpora / "arctic-slt/all.tsv")
    model = tiers.train(recordings[:70], preset="linear", settings=BRIEF)
    assert model.tier_names == []
    assert within_20_ms(model, recordings[-15:]) > 0.83


def test_adaptation_learns_a_labellers_habit(timit, tmp_path):
    def late(recording):
        tier = fold_timit(recording.labels()["phones"])
        edges = np.concatenate(([0], tier.starts[1:] + 0.025, tier.ends[-1:] + 0.025))
        return tiers.Tier.from_edges("phones", edges, tier.labels)

    for recording in timit[:10]:
        path = tmp_path / f"{recording.name}.TextGrid"
        path.parent.mkdir(exist_ok=True)
        tiers.Annotation([tier := late(recording)], tier.ends[-1]).save(path)
    model = tiers.load()
    corrected = [
        replace(each, label_file=tmp_path / f"{each.name}.TextGrid") for each in timit[:10]
    ]
    adapted = tiers.adapt(model, corrected)
    assert within_20_ms(model, timit[10:30], late) < 0.45
    assert within_20_ms(adapted, timit[10:30], late) > 0.75
