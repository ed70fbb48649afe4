"""The one reader of training corpora, and the paper's use of it."""

import numpy as np
import pytest
import soundfile
from test_paper_model import LEXICON, RATE, say

from tiers import Annotation, Interval, Tier, read_corpus
from tiers.alignment.supervisions import UNKNOWN_SOUND, supervisions
from tiers.paper.inventory import LabelInventory
from tiers.paper.utterances import UtteranceReader
from tiers.paper.vocoder import Vocoder

INVENTORY = LabelInventory(map(LEXICON.phone_set.phone, LEXICON.symbols))
SAMPLES = np.resize(say("soom sees", 0)[0], 3 * RATE)


def recording(folder, *tiers):
    soundfile.write(folder / "talk.wav", SAMPLES, RATE)
    Annotation(tiers, 3.0).save(folder / "talk.TextGrid")
    return read_corpus(folder)[0]


def utterances(recording, **options):
    return UtteranceReader(Vocoder.design(), INVENTORY, LEXICON, **options)(recording)[0]


def labelled(speaker, start):
    edges = start + np.arange(4) * 0.2
    yield Tier(f"{speaker} - word", [Interval(edges[0], edges[-1], "soom")])
    yield Tier.from_edges(f"{speaker} - Phone", edges, ["s", "u:", "m"])


def test_notes_are_not_taken_for_speech(tmp_path):
    speech = Tier("Ann", [Interval(0, 1, "soom"), Interval(1.5, 2.5, "sees meem")])
    found = supervisions(
        recording(tmp_path, Tier("notes", [Interval(0, 1, "shahm")]), speech), LEXICON
    )
    assert [(each.start, each.end, each.n_words) for each in found] == [(0, 1, 1), (1.5, 2.5, 2)]


def test_the_far_end_of_a_telephone_call_is_no_tier_of_phones(tmp_path):
    caller = Tier("phone", [Interval(2, 3, "sees meem")])
    [found] = supervisions(recording(tmp_path, caller, *labelled("Ann", 0.2)), LEXICON)
    assert (found.symbols, found.n_words) == ({"s", "u:", "m"}, 1)


@pytest.mark.parametrize(
    ("speakers", "pause", "lengths"),
    [(["Ann"], "", [300]), (["Ann", "Bo"], UNKNOWN_SOUND, [60, 60])],
)
def test_one_speakers_pause_is_not_silence_if_there_are_others(tmp_path, speakers, pause, lengths):
    talk = recording(
        tmp_path, *(t for n, who in enumerate(speakers) for t in labelled(who, n + 0.2))
    )
    for found in supervisions(talk, LEXICON):
        assert [phone.label for phone in found.phones] == [pause, "s", "u:", "m", pause]
    assert [len(each.frames) for each in utterances(talk)] == lengths


def test_a_turn_is_heard_on_its_speakers_channel(tmp_path):
    left, right = (np.resize(say(word, 0)[0], RATE) for word in ("soom", "shees"))
    soundfile.write(tmp_path / "call.wav", np.stack((left, right), axis=1), RATE, "FLOAT")
    rows = [
        "audio speaker start end channel text",
        "call.wav A 0 1 1 soom",
        "call.wav B 0 1 2 shees",
    ]
    (tmp_path / "calls.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    [call] = read_corpus(tmp_path / "calls.tsv")
    assert [each.channel for each in supervisions(call, LEXICON)] == [1, 2]
    first, second = utterances(call)
    assert not np.array_equal(first.frames, second.frames)


def test_a_transcript_may_be_phones(tmp_path):
    [spelt] = utterances(recording(tmp_path, Tier("Ann", [Interval(0, 1, "s u: m")])), phones=True)
    [word] = utterances(recording(tmp_path, Tier("Ann", [Interval(0, 1, "soom")])))
    np.testing.assert_equal(spelt.grammar, word.grammar)
