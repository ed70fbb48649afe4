"""The paper's system end to end: on synthetic words whose boundaries are known, and on speech."""

import pickle
from itertools import product

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter, sosfilt

from tiers.acoustic.gaussian import Gaussians
from tiers.corpus import read_corpus
from tiers.errors import LexiconError, ModelError, SearchError, TiersError, TiersWarning
from tiers.loading import load
from tiers.paper.annotator import annotate
from tiers.paper.estimation import embedded_counts
from tiers.paper.hmm import Hmms
from tiers.paper.perceptron import Perceptron
from tiers.paper.tier import Labelling
from tiers.paper.training import train_paper
from tiers.paper.utterances import UtteranceReader
from tiers.paper.words import WordList
from tiers.phonetics.lexicon import Lexicon, read_lexicon
from tiers.phonetics.phone_sets import SAMPA

RATE = 16_000
FORMANTS = {"i:": (300, 2300), "A:": (750, 1100), "u:": (320, 800)}
NOISE_BANDS = {"s": (4000, 7000), "S": (2000, 4000)}
SPELLING = {"i:": "ee", "A:": "ah", "u:": "oo", "s": "s", "S": "sh", "m": "m"}
WORDS = {
    "".join(map(SPELLING.get, phones)): phones
    for phones in product(("s", "S", "m"), FORMANTS, ("s", "S", "m"))
}
LEXICON = Lexicon.from_dict({**WORDS, "thing": ("T", "I", "N")}, phone_set="sampa")


def sound(phone, count, random):
    if not phone:
        return np.zeros(count)
    if phone in NOISE_BANDS:
        band = butter(4, NOISE_BANDS[phone], "bandpass", fs=RATE, output="sos")
        return 0.05 * sosfilt(band, random.normal(size=count))
    wave = (np.arange(count) % random.integers(110, 140) == 0) - 1 / 125
    for hertz in FORMANTS.get(phone, (250, 260)):
        wave = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * hertz / RATE), 0.94], wave)
    return wave / wave.std() * (0.1 if phone in FORMANTS else 0.025)


def say(text, seed):
    """Samples, the phones with "" for a pause, and the phones' edges in seconds."""
    random = np.random.default_rng(seed)
    phones = ["", *(phone for word in text.split() for phone in (*WORDS[word], ""))]
    counts = random.integers(10, 20, len(phones)) * RATE // 100
    samples = np.concatenate([sound(*each, random) for each in zip(phones, counts, strict=True)])
    samples += random.normal(0, 3e-4, len(samples))
    return samples.astype(np.float32), phones, np.append(0, np.cumsum(counts)) / RATE


def write_corpus(folder, texts, delay=None):
    """With a `delay`, the corpus has phone labels that are late by so many seconds."""
    for number, text in enumerate(texts):
        samples, phones, edges = say(text, number)
        soundfile.write(folder / f"{number}.wav", samples, RATE)
        if delay is not None:
            ticks = np.rint(np.r_[0, edges[1:-1] + delay, edges[-1]] * 1e7).astype(int)
            rows = zip(ticks, ticks[1:], phones, strict=False)
            text = "\n".join(f"{start} {end} {phone or 'sil'}" for start, end, phone in rows)
        (folder / f"{number}.lab").write_text(text)
    return read_corpus(folder)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("words"), [*WORDS] * 2)


@pytest.fixture(scope="module")
def model(recordings):
    return train_paper(recordings, LEXICON, jobs=1, mlps=True)


def test_a_flat_start_finds_the_boundaries(model):
    samples, _, edges = say("sheem", 100)
    labels = model.reference(samples, "sheem", sample_rate=RATE)["labels"]
    assert labels.labels == ["sil", "ʃ-", "iː", "-m", "sil"]
    np.testing.assert_allclose(labels.starts, edges[:-1], atol=0.031)


@pytest.mark.parametrize("system", ["hmm", "mlp", "baseline"])
@pytest.mark.parametrize("bigrams", [False, True])
def test_every_system_decodes_a_new_take(model, system, bigrams):
    samples = np.pad(say("sahsh", 101)[0], (RATE, 1234))
    decoded = model.decode(samples, RATE, system=system, bigrams=bigrams, phones=True)
    assert decoded.names == ["phones", "excitation", "non-obstruent", "obstruent", "transition"]
    assert decoded["phones"].labels == ["", "s", "A:", "S", ""]
    assert decoded["excitation"].labels == ["NOE", "FRC", "VOI", "FRC", "NOE"]
    assert {"VA", "FSH"} <= {*decoded["non-obstruent"].labels, *decoded["obstruent"].labels}
    for tier in decoded:
        assert (tier.starts[0], tier.ends[-1]) == (0, len(samples) / RATE)


def test_a_model_of_words_decodes_minutes_of_them(model):
    samples = np.tile(say("sahsh meem", 102)[0], 130)
    assert len(samples) > 120 * RATE
    assert model.decode(samples, RATE)["excitation"].labels.count("VOI") == 260


def test_all_three_searches_find_the_word(model):
    listed = WordList(model, [*WORDS, "thing"])
    for seed, word in enumerate(("soom", "mahsh", "shees"), 103):
        samples = say(word, seed)[0]
        assert listed.baseline_word(samples, RATE) == word
        assert listed.closest_word(model.decode(samples, RATE)) == word
        assert model.recognize(samples, WORDS, sample_rate=RATE).word == word


def test_align_runs_on_the_joint_search(model):
    samples, phones, edges = say("shahm sees", 106)
    aligned = model.align(samples, "Shahm, sees!", sample_rate=RATE)
    assert aligned.names == ["words", "phones", *model.tier_names]
    assert aligned["phones"].labels == phones
    np.testing.assert_allclose(aligned["phones"].starts, edges[:-1], atol=0.041)
    assert " ".join(aligned["obstruent"].labels) == "SIL FSH VOC NM SIL FS VOC FS SIL"


def test_elements_without_data_stay_finite(model):
    frames = model.vocode(say("soom", 0)[0], RATE).frames
    for hmms in (*model.systems.hmms.values(), model.systems.annotator):
        assert np.isfinite(hmms.scores(frames)).all()
        assert np.isfinite(hmms.steps).all()


def test_a_model_survives_a_file_a_pickle_and_hmmlearn(model, tmp_path):
    samples = say("moosh", 107)[0]
    model.save(tmp_path / "paper.tiers")
    converted = model.with_hmmlearn("obstruent", model.to_hmmlearn("obstruent"))
    for copy in (load(tmp_path / "paper.tiers"), pickle.loads(pickle.dumps(model)), converted):
        for system in ("hmm", "mlp", "baseline"):
            expected = model.decode(samples, RATE, system=system)
            assert copy.decode(samples, RATE, system=system) == expected
    with pytest.raises(ModelError, match="no element XX"):
        model.with_hmmlearn("obstruent", {"XX": None})


def test_the_papers_bigrams_count_the_references_too(model):
    reference = model.reference(say("soom", 108)[0], "soom", sample_rate=RATE)
    counts = model.with_bigrams_of([reference]).systems.pair_counts["excitation"]
    added = counts - model.systems.pair_counts["excitation"]
    assert added.tolist() == [[0, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0]]


def test_odd_takes_get_a_warning_or_a_reason(model, tmp_path):
    samples = say("soom", 109)[0]
    with pytest.warns(TiersWarning, match="very quiet"):
        assert model.decode(samples / 1000, RATE) == model.decode(samples, RATE)
    with pytest.warns(TiersWarning, match="very quiet"):
        assert model.decode(np.zeros(RATE), RATE)["excitation"].labels == ["NOE"]
    soundfile.write(tmp_path / "click.wav", samples[5000:5200], RATE)
    with pytest.raises(SearchError, match=r"click\.wav: the recording is too short"):
        model.decode(tmp_path / "click.wav")


def test_two_processes_train_the_same_model(recordings, monkeypatch):
    monkeypatch.setattr("tiers.paper.training._BATCH_FRAMES", 1500)
    one, two = (train_paper(recordings, LEXICON, jobs=jobs).systems.arrays() for jobs in (1, 2))
    np.testing.assert_equal(one, two)


def test_time_aligned_labels_are_enough_and_keep_their_boundaries(tmp_path):
    late = write_corpus(tmp_path, [*WORDS], delay=0.05)
    systems = train_paper(late, LEXICON, jobs=1).systems
    [utterance], _ = UtteranceReader(systems.vocoder, systems.inventory, LEXICON)(late[0])
    edges = annotate(systems.annotator, utterance).edges
    np.testing.assert_allclose(edges[1:-1] / 100, say("sees", 0)[2][1:-1] + 0.05)


def test_bad_recordings_are_named_and_the_rest_train(tmp_path):
    write_corpus(tmp_path, [f"{word} soom" for word in WORDS])
    (tmp_path / "0.wav").write_bytes(b"")
    (tmp_path / "1.lab").unlink()
    (tmp_path / "2.lab").write_text("soom " * 40)
    (tmp_path / "3.lab").write_text("soom 語")
    (tmp_path / "4.lab").write_text("sheem seeshee")
    failures = {}
    model = train_paper(
        read_corpus(tmp_path),
        LEXICON,
        on_failure=lambda recording, error: failures.update({recording.audio.name: str(error)}),
    )
    causes = {"0.wav": "empty", "1.wav": "no transcript", "2.wav": "too short", "3.wav": "語"}
    assert failures.keys() == causes.keys()
    assert all(name in failures[name] and causes[name] in failures[name] for name in causes)
    assert list(model.guesses) == ["seeshee"]
    assert model.systems.grammar.accepts([2 * model.systems.inventory.string(WORDS["mees"], SAMPA)])
    with pytest.raises(TiersError, match="empty"):
        train_paper(read_corpus(tmp_path), LEXICON)


def test_phones_of_the_users_own_are_refused(recordings):
    with pytest.raises(LexiconError, match="no element for the phone 'p1'"):
        train_paper(recordings, Lexicon.from_dict({"soom": "p1 p2"}, phone_set="custom"))


def test_the_distance_is_the_share_of_the_other_outputs():
    zeros = np.zeros((60, 6), np.float32), np.zeros(6, np.float32), np.zeros((6, 3), np.float32)
    mlp = Perceptron(*zeros, np.array([0.9, 0.1, 0.2], np.float32))
    distances = mlp.distances(np.zeros((1, 20), np.float32))
    np.testing.assert_allclose(distances, [[0.3 / 1.2, 1.1 / 1.2, 1.0 / 1.2]], rtol=1e-6)


def test_the_baseline_knows_most_real_words(corpora):
    folder = corpora / "monosyllables"
    model = train_paper(read_corpus(folder / "train.tsv"), read_lexicon(folder / "lexicon.txt"))
    unseen = read_corpus(folder / "dev.tsv")
    listed = WordList(model, [recording.text for recording in unseen])
    assert np.mean([listed.baseline_word(each.audio) == each.text for each in unseen]) > 0.8


def test_utterances_searched_together_count_as_they_do_alone():
    random = np.random.default_rng(0)
    strings = []
    for n in range(40):
        lengths = random.integers(3, 12, 4) if n != 7 else np.full(4, 2)  # one is too short
        strings.append(
            Labelling(random.integers(0, 5, 4, np.int32), np.append(0, lengths.cumsum()))
        )
    takes = [random.normal(size=(string.edges[-1], 3)).astype(np.float32) for string in strings]
    densities = Gaussians(random.normal(size=(15, 1, 3)), np.ones((15, 1, 3)), np.ones((15, 1)))
    hmms = Hmms(densities, np.full(15, 0.6))
    together = embedded_counts(hmms, np.concatenate(takes), strings)
    alone = [embedded_counts(hmms, take, [s]) for take, s in zip(takes, strings, strict=True)]
    assert np.allclose(together.stays, sum(each.stays for each in alone), rtol=1e-4)
    assert np.allclose(together.statistics.sums, sum(c.statistics.sums for c in alone), atol=1e-2)
