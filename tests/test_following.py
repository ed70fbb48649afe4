"""Following, believing and refusing a transcript, on made-up scores that no network can change."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiers.acoustic.calibration import Calibration, TranscriptModel
from tiers.acoustic.interfaces import Encoder, Head
from tiers.acoustic.model import AcousticModel
from tiers.alignment import confidence
from tiers.alignment.decoder import WINDOW, Decoder
from tiers.alignment.following import follow
from tiers.alignment.segments import UNSAID, Segments
from tiers.alignment.skimming import skim
from tiers.errors import MismatchError
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.phones import describe
from tiers.phonetics.transcript import Token
from tiers.search.topology import build_topology
from tiers.training.calibrating import Trial, calibrate, with_calibration

SYMBOLS = [
    "a",
    "e",
    "i",
    "o",
    "u",
    "ə",
    "y",
    "f",
    "v",
    "s",
    "z",
    "ʃ",
    "x",
    "m",
    "n",
    "ŋ",
    "l",
    "r",
    "j",
    "w",
]
TOPOLOGY, INVENTORY = build_topology(default_tier_set(map(describe, SYMBOLS)))
PHONE_MAP = PhoneMap(INVENTORY.phones, IPA, IPA)
FRAMES = 6  # of each phone


class Nothing(Encoder):
    def encode(self, samples):
        raise AssertionError("the scores are given")


class Given(Head):
    def log_joint(self, frames, out):
        out[:] = frames


def made_up_decoder():
    sizes = np.diff(TOPOLOGY.stream_edges)
    priors, weights = (
        -np.log(sizes.repeat(sizes), dtype="f4"),
        np.array([0.55, 0.1, 0.15, 0.2], "f4"),
    )
    calibration = Calibration(variant_weight=0.3, voicing_cost=1.0)
    parts = Nothing(), Given(), TOPOLOGY.stream_edges, priors, weights
    pairs = np.ones((len(INVENTORY.phones),) * 2, "f4")
    stay, leave = TOPOLOGY.stay.copy(), TOPOLOGY.leave.copy()
    stay[-1] = leave[-1] = 0
    stay[0] = -0.05
    topology = TOPOLOGY._replace(hurry=-3.0, stay=stay, leave=leave)
    acoustics = AcousticModel(*parts, calibration=calibration)
    return Decoder(acoustics, topology, INVENTORY, -3 * pairs, variant_odds=-6 * pairs)


DECODER = made_up_decoder()


def text(count, seed):
    """Words of three to five phones, no two neighbours alike."""
    random = np.random.default_rng(seed)
    phones = iter(np.cumsum(random.integers(1, len(SYMBOLS), 5 * count)) % len(SYMBOLS))
    words = [tuple(SYMBOLS[next(phones)] for _ in range(n)) for n in random.integers(3, 6, count)]
    return [Token("".join(word), (word,), (1.0,)) for word in words]


def speak(tokens, clarity=7.0, frames=FRAMES, seed=0):
    """Scores with a pause after every seventh word, and the frame at which each word starts."""
    random, phones, starts = np.random.default_rng(seed), [0] * 20, []
    for number, token in enumerate(tokens, 1):
        starts.append(len(phones))
        phones += np.repeat(PHONE_MAP.string(token.pronunciations[0]), frames).tolist()
        phones += [0] * 30 * (number % 7 == 0 or number == len(tokens))
    elements = TOPOLOGY.unit_elements[TOPOLOGY.first_unit[phones]]
    right = (elements[:, :, None] == TOPOLOGY.element[:-1]).any(1)
    logits = clarity * right + random.standard_normal(right.shape)
    return DECODER.acoustics.scores(logits.astype("f4")), starts


def follow_words(scores, tokens, **options):
    """The frame at which each word that was found starts."""
    found = follow(DECODER, scores, PHONE_MAP.words(tokens), **options)
    assert len(found.steps) == len(scores)
    heard = np.flatnonzero(found.in_word)[::-1]
    return dict(zip(found.words[heard].tolist(), found.edges[heard].tolist(), strict=True))


def assert_placed(found, numbers, starts):
    errors = [abs(found.get(n, -99) - start) for n, start in zip(numbers, starts, strict=True)]
    assert np.mean(np.array(errors) <= 2) > 0.97


@pytest.mark.parametrize("count", [10, 600])
def test_every_word_is_found_where_it_was_said(count):
    scores, starts = speak(tokens := text(count, 1))
    assert (len(scores) > 4 * WINDOW) == (count == 600)
    assert_placed(follow_words(scores, tokens), range(count), starts)


def test_a_passage_that_comes_again_and_again_is_counted():
    scores, starts = speak(tokens := text(21, 2) * 25)
    assert_placed(follow_words(scores, tokens), range(len(tokens)), starts)


@pytest.mark.parametrize("place", [0, 150, 300])
def test_minutes_of_untranscribed_talk_take_no_words(place):
    tokens, talk = text(300, 3), text(500, 4)
    scores, starts = speak([*tokens[:place], *talk, *tokens[place:]])
    assert_placed(follow_words(scores, tokens), range(300), starts[:place] + starts[place + 500 :])


@pytest.mark.parametrize(("place", "count"), [(0, 900), (150, 12), (150, 2500), (300, 900)])
def test_pages_that_were_skipped_are_left_out(place, count):
    tokens = text(300, 5)
    scores, starts = speak(tokens)
    found = follow_words(scores, [*tokens[:place], *text(count, 6), *tokens[place:]])
    assert_placed(found, [n + count * (n >= place) for n in range(300)], starts)
    assert len(found) <= 302


@pytest.mark.parametrize("count", [1, 5, 60, 150])
def test_words_that_sound_like_nothing_of_the_kind_are_believed_and_doubted(count):
    tokens, place = text(500, 7), 100
    scores, starts = speak([*tokens[:place], *text(count, 8), *tokens[place + count :]])
    words = PHONE_MAP.words(tokens)
    found = follow(DECODER, scores, words)
    sure = confidence.word_confidences(DECODER.calibration.word, found, words)
    assert set(found.words[found.spoken]) == set(range(500))
    assert np.median(sure[place : place + count]) < 0.9 < np.median(sure)
    assert_placed(follow_words(scores, tokens), range(place), starts[:place])


def test_speech_at_two_frames_a_phone_keeps_its_words():
    scores, starts = speak(tokens := text(40, 9), clarity=12, frames=2)
    assert_placed(follow_words(scores, tokens), range(40), starts)


@pytest.mark.parametrize("count", [12, 500])
def test_another_recordings_transcript_is_refused_unless_forced(count):
    scores, other = speak(text(count, 10))[0], text(count, 11)
    with pytest.raises(MismatchError):
        follow_words(scores, other)
    assert follow_words(scores, other, refuse=False, leave_out=False)


def test_skimming_knows_how_far_the_speaker_has_got():
    scores, starts = speak(tokens := text(400, 12))
    waypoints = skim(DECODER, scores, PHONE_MAP.words(tokens))
    assert all(abs(point.word - np.searchsorted(starts, point.frame)) <= 1 for point in waypoints)


@settings(max_examples=25)
@given(st.integers(1, 12), st.integers(0, 400), st.integers(0, 12), st.integers(0, 99))
def test_when_forced_every_phone_gets_time_in_order(count, extra, place, seed):
    tokens = text(count, seed)
    scores, _ = speak(tokens)
    tokens[place:place] = text(extra, seed + 1)
    found = follow(DECODER, scores, PHONE_MAP.words(tokens), refuse=False, leave_out=False)
    times = np.arange(len(scores) + 1) / 100
    tier = Segments.of(found, times, tokens, PHONE_MAP, keep_all=True).phones_tier(ipa=False)
    assert [i.label for i in tier.labelled()] == [s for t in tokens for s in t.pronunciations[0]]
    assert np.all(tier.ends > tier.starts) and (tier.starts[0], tier.ends[-1]) == (0, times[-1])


def test_a_phone_that_was_said_otherwise_or_not_at_all_is_heard_so():
    def word(phones):
        return [Token("word", (tuple(phones),), (1.0,))]

    scores, _ = speak(word("aʃoimu"), clarity=12, frames=8)
    tokens = word("asolimu")
    found = follow(DECODER, scores, PHONE_MAP.words(tokens))
    assert [INVENTORY.phones[p] for p in found.phones[found.spoken]] == list("aʃoimu")
    segments = Segments.of(
        found, np.arange(len(scores) + 1) / 100, tokens, PHONE_MAP, keep_all=False
    )
    phones = segments.phones_tier(ipa=False).labelled()
    assert [each.label for each in phones] == list("asolimu") and UNSAID in segments.heard
    assert phones[3].duration == pytest.approx(0.005) and phones[1].confidence < 0.1


def test_calibration_learns_to_believe_a_network_that_hears_little():
    def trial(seed):
        scores, _ = speak(tokens := text(10, seed), clarity=1.2, seed=seed)
        return Trial(DECODER, scores, PHONE_MAP.words(tokens))

    def refusals(decoder, shift):
        trials, count = [trial(seed) for seed in range(100, 120)], 0
        for own, other in zip(trials, np.roll(range(20), shift), strict=True):
            try:
                follow(decoder, own.scores, trials[other].words)
            except MismatchError:
                count += 1
        return count

    start = replace(DECODER.calibration, transcript=TranscriptModel(phone=-20))
    fitted = calibrate([trial(seed) for seed in range(60)], start, np.random.default_rng(0))
    assert refusals(with_calibration(DECODER, start), 0) > 10
    decoder = with_calibration(DECODER, fitted)
    assert refusals(decoder, 0) == 0 and refusals(decoder, 1) >= 16


def test_a_vowel_held_for_eight_seconds_in_another_quality_stays_in_its_word():
    tokens = [*text(3, 13), Token("same", (tuple("sem"),), (1.0,)), *text(3, 15)]
    held = Token("same", (("s", *"i" * 133, "m"),), (1.0,))
    scores, starts = speak([*tokens[:3], held, *tokens[4:]])
    found = follow(DECODER, scores, PHONE_MAP.words(tokens))
    assert_placed(follow_words(scores, tokens), range(7), starts)
    assert INVENTORY.phones[found.expected[found.lengths.argmax()]] == "e"
    assert found.lengths.max() == pytest.approx(800, abs=6)


@given(st.integers(0, 999), st.floats(1, 7))
@settings(max_examples=25)
def test_medians_keep_every_frame_in_order_around_untranscribed_talk(seed, clarity):
    tokens = text(30, seed)
    scores, _ = speak(tokens, clarity, seed=seed)
    found = follow(DECODER, scores, PHONE_MAP.words(tokens[:9] + tokens[19:]), refuse=False)
    places = np.arange(len(scores)) + found.shifts
    assert found.shifts.any()
    assert (np.diff([*places, len(scores)]) > 0).all()
