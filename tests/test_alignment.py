"""The bundled model on the demo sentence, a real LibriVox recording."""

import pickle

import numpy as np
import pytest
import soxr

import tiers
from tiers.batch.demonstration import RECORDING
from tiers.errors import AudioError, FormatError, MismatchError, SearchError

TEXT = RECORDING.with_suffix(".txt").read_text().strip()
WORDS = TEXT.replace(",", "").removesuffix(".").split()
OTHER = "Quick zebras vexed my dozy jumping fox by the pool near Kingston"


@pytest.fixture(scope="module")
def model():
    return tiers.load()


@pytest.fixture(scope="module")
def samples():
    return tiers.load_audio(RECORDING, rate=16000).samples


@pytest.fixture(scope="module")
def clean(model):
    return model.align(RECORDING, TEXT)


def labels(tier):
    return [interval.label for interval in tier.labelled()]


def starts(tier):
    return np.array([interval.start for interval in tier.labelled()])


def assert_whole(annotation):
    for tier in annotation:
        assert tier.starts[0] == 0 and tier.ends[-1] == annotation.duration
        assert np.array_equal(tier.starts[1:], tier.ends[:-1]) and np.all(tier.ends > tier.starts)


def test_words_keep_their_spelling_and_every_tier_spans_the_recording(clean):
    assert clean.names == ["words", "phones", "voicing", "manner", "place"]
    assert labels(clean["words"]) == WORDS
    assert labels(clean["phones"])[:5] == ["AH0", "N", "L", "EH1", "S"]
    assert set(clean["words"].starts) <= set(clean["phones"].starts)
    assert_whole(clean)


def test_boundaries_leave_the_frame_grid_and_tiers_leave_the_phones(model, clean):
    assert np.mean(np.round(clean["phones"].starts * 1000) % 10 != 0) > 0.5
    tied = model.without_lags().align(RECORDING, TEXT)
    assert set(tied["place"].starts) <= set(tied["phones"].starts)
    assert set(clean["voicing"].starts) - set(clean["phones"].starts) - set(clean["manner"].starts)


def test_a_stop_is_one_phone_with_a_closure_and_a_release(clean):
    stop = next(phone for phone in clean["phones"] if phone.label == "P")
    inside = [i.label for i in clean["manner"] if stop.start < (i.start + i.end) / 2 < stop.end]
    assert inside == ["closure", "release"]


def test_syllables_and_ipa(model):
    annotation = model.align(RECORDING, TEXT, syllables=True, ipa=True)
    assert labels(annotation["syllables"])[:2] == ["ən", "ˈlɛs"]
    assert labels(annotation["phones"])[:3] == ["ə", "n", "l"]
    assert_whole(annotation)


def test_phones_in_place_of_words(model, clean):
    annotation = model.align(RECORDING, " ".join(labels(clean["phones"])), phones=True)
    assert np.median(np.abs(starts(annotation["phones"]) - starts(clean["phones"]))) < 0.005


def test_a_lexicon_in_another_phone_set_keeps_its_own_symbols(model, samples, clean):
    word = next(word for word in clean["words"] if word.label == "selfish")
    piece = samples[int(word.start * 16000) : int(word.end * 16000)]
    lexicon = tiers.Lexicon.from_dict({"selfish": "s e l f I S"}, phone_set="sampa")
    annotation = model.align(piece, "selfish", sample_rate=16000, lexicon=lexicon)
    assert labels(annotation["phones"]) == ["s", "e", "l", "f", "I", "S"]


def test_an_unknown_word_is_guessed(model):
    annotation = model.align(RECORDING, TEXT.replace("selfish", "selphish"))
    assert list(annotation.guesses) == ["selphish"] and "mismatch" not in annotation


def reverberant(samples, random):
    tail = random.standard_normal(6000) * np.exp(-np.arange(6000) / 900)
    return np.convolve(samples, np.append(1, 0.6 * tail / np.linalg.norm(tail)))[: len(samples)]


@pytest.mark.parametrize(
    "degrade",
    [
        lambda x, _: x / 1000,
        lambda x, _: soxr.resample(soxr.resample(x, 16000, 8000), 8000, 16000),
        lambda x, random: x + random.standard_normal(len(x)) * x.std() / 4,
        reverberant,
    ],
    ids=["quiet", "8 kHz", "noise at 12 dB", "reverberation"],
)
def test_poor_audio_gives_nearly_the_same_words(model, samples, clean, degrade):
    annotation = model.align(degrade(samples, np.random.default_rng(0)), TEXT, sample_rate=16000)
    assert np.median(np.abs(starts(annotation["words"]) - starts(clean["words"]))) < 0.02


@pytest.mark.parametrize("level", [0, 0.002])
def test_minutes_of_silence_are_a_pause(model, samples, clean, level):
    hush = level * np.random.default_rng(0).standard_normal(150 * 16000)
    annotation = model.align(np.concatenate((hush, samples, hush)), TEXT, sample_rate=16000)
    *others, worst = np.sort(np.abs(starts(annotation["words"]) - 150 - starts(clean["words"])))
    # The long closure of "cold" may be heard as a pause and a shorter closure.
    assert max(others) < 0.06 and worst < 0.07
    assert sum(concern.end - concern.start for concern in annotation.concerns) < 0.5  # a breath


@pytest.mark.parametrize("intruder", ["a slammed door", "a louder voice"])
def test_a_loud_sound_beside_quiet_speech_changes_little(model, samples, clean, intruder):
    bang = np.random.default_rng(0).normal(0, samples.std(), 8000) * np.exp(-np.arange(8000) / 1300)
    loud = bang if intruder == "a slammed door" else samples[::-1] / 2
    lead = np.pad(loud, (0, 8000))
    both = np.concatenate((lead, samples / 100)).astype(np.float32)
    text = " ".join(labels(clean["words"]))
    found = starts(model.align(both, text, sample_rate=16000)["words"]) - len(lead) / 16000
    assert np.median(np.abs(found - starts(clean["words"]))) < 0.01


def test_speech_that_the_transcript_lacks_is_marked(model, clean):
    annotation = model.align(RECORDING, TEXT.replace("and rather selfish,", ""))
    [mark] = annotation["mismatch"].labelled()
    omitted = clean["words"].labelled()[5:8]
    assert mark.start == pytest.approx(omitted[0].start, abs=0.2)
    assert mark.end == pytest.approx(omitted[-1].end, abs=0.2)
    assert "voiced" in {i.label for i in annotation["voicing"] if mark.start < i.start < mark.end}
    assert_whole(annotation)


def test_words_that_the_recording_lacks_are_marked(model):
    annotation = model.align(RECORDING, TEXT.replace("and", "jumping zebras quickly and"))
    assert labels(annotation["words"]) == WORDS
    assert "jumping zebras quickly" in labels(annotation["mismatch"])[0]


def test_a_wrong_word_is_the_first_thing_to_check(model):
    annotation = model.align(RECORDING, TEXT.replace("selfish", "moody"))
    assert annotation.concerns[0].label == "moody"


def test_a_bracketed_noise_takes_the_sound_that_it_stands_for(model, clean):
    annotation = model.align(RECORDING, TEXT.replace("cold-hearted", "[inaudible]"))
    noise, word = annotation["words"].labelled()[4], clean["words"].labelled()[4]
    assert noise.label == "[inaudible]" and noise.start == pytest.approx(word.start, abs=0.15)
    assert noise.end == pytest.approx(word.end, abs=0.15)


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        (OTHER, MismatchError, "does not match"),
        (" ... ", FormatError, "no words"),
        (f"{TEXT} " * 30, SearchError, "too short"),
    ],
)
def test_a_transcript_that_cannot_fit_names_the_file(model, text, error, cause):
    with pytest.raises(error, match=f"demo.flac: .*{cause}"):
        model.align(RECORDING, text)


def test_digital_silence_is_refused_but_decodes_as_silence(model):
    with pytest.raises(AudioError, match="silent"):
        model.align(np.zeros(16000), "hello", sample_rate=16000)
    assert model.decode(np.zeros(16000), 16000)["manner"].labels == ["silence"]


def test_a_long_recording_aligns_as_its_sentences_do(model, samples, clean):
    whole = samples[: len(samples) // 160 * 160]
    annotation = model.align(np.tile(whole, 25), f"{TEXT} " * 25, sample_rate=16000)
    times = (
        starts(annotation["words"]).reshape(25, -1) - np.arange(25)[:, None] * len(whole) / 16000
    )
    assert np.mean(np.abs(times - starts(clean["words"])) < 0.02) > 0.9
    assert_whole(annotation)


def test_utterance_intervals_one_tier_a_speaker(model, samples, clean):
    length = len(samples) / 16000
    turns = [("Ann", 0, TEXT), ("Bo", length, TEXT), ("notes", 1, "a remark")]
    own = [tiers.Tier(name, [tiers.Interval(t, t + length, text)]) for name, t, text in turns]
    transcript = tiers.Annotation(own, 2 * length)
    annotation = model.align(np.tile(samples, 2), transcript, sample_rate=16000)
    assert annotation.tiers[-3:] == own
    assert np.allclose(
        starts(annotation["Bo - words"]) - length, starts(clean["words"]), atol=0.011
    )
    assert_whole(tiers.Annotation(annotation.tiers[:-3], annotation.duration))


def test_decoding_finds_much_of_what_aligning_does(model, samples, clean):
    decoded = model.decode(RECORDING)
    assert decoded.names == ["voicing", "manner", "place"]
    assert tiers.score(clean, decoded)["voicing"].frames_correct > 85
    long = model.decode(np.tile(samples, 15), 16000, phones=True)
    assert len(labels(long["phones"])) / 15 == pytest.approx(len(labels(clean["phones"])), rel=0.2)
    assert_whole(long)


def test_recognition_ranks_words_and_doubts_one_outside_the_list(model, samples, clean):
    word = next(word for word in clean["words"] if word.label == "selfish")
    piece = tiers.load_audio(
        samples[int(word.start * 16000) : int(word.end * 16000)], sample_rate=16000
    )
    result = model.recognize(
        piece, ["seven", "Selfish", "cold fish", "12"], n_best=4, annotate=True
    )
    assert result.word == "Selfish" and result.confidence > 0.5
    assert len(result.alternatives) == 4 and sum(p for _, p in result.alternatives) <= 1
    assert labels(result.annotation["words"]) == ["Selfish"]
    assert model.recognize(piece, ["banana", "green", "12"]).confidence < 0.2


def test_a_saved_or_pickled_model_gives_the_same_result(model, clean, tmp_path):
    model.save(tmp_path / "copy.tiers")
    for copy in (tiers.load(tmp_path / "copy.tiers"), pickle.loads(pickle.dumps(model))):
        assert copy.align(RECORDING, TEXT) == clean
