import itertools

import numpy as np
import pytest

from tiers.errors import LexiconError
from tiers.phonetics.guessing import G2P, english_spelling
from tiers.phonetics.joint_sequence import JointSequenceModel
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
from tiers.phonetics.phone_sets import ARPABET, CUSTOM


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("splick", "S P L IH1 K"),
        ("snoked", "S N OW1 K T"),
        ("phrumption", "F R AH1 M P SH AH0 N"),
        ("plorking", "P L AO1 R K IH0 NG"),
    ],
)
def test_invented_english_words(word, phones):
    guess = cmudict().guess(word)
    assert word not in cmudict()
    assert " ".join(guess) == phones


def test_accents_are_dropped_and_other_scripts_refused():
    assert cmudict().guess("Splïck") == cmudict().guess("splick")
    with pytest.raises(LexiconError, match="привет"):
        cmudict().guess("привет")


def test_the_bundled_model_is_of_this_cmudict():
    entries = cmudict().sample(300)
    assert np.mean([english_spelling()(entry.word) == entry.phones for entry in entries]) > 0.75


def by_rule(word):
    """An invented orthography: a digraph, a letter for two phones, and one that softens."""
    word = word.replace("sh", "S").replace("x", "ks").replace("ci", "Ci").replace("c", "k")
    return [f"{letter}1" for letter in word]


def test_a_lexicon_in_own_symbols_teaches_its_spelling():
    syllables = list(map("".join, itertools.product(["c", "sh", "x", "s", "m"], "aiu")))
    words = list(map("".join, itertools.product(syllables, repeat=3)))
    lexicon = Lexicon.from_dict({word: by_rule(word) for word in words[::7]})
    assert lexicon.phone_set == CUSTOM
    assert all(list(lexicon.guess(word)) == by_rule(word) for word in words[3::49])


def test_a_small_english_lexicon_borrows_from_cmudict():
    lexicon = Lexicon.from_dict({"cat": "k æ t", "dog": "d ɑ ɡ"})
    assert lexicon.guess("sheep") == ("ʃ", "i", "p")


def test_the_lexicons_accent_is_learned(corpora):
    british = read_lexicon(corpora / "monosyllables" / "lexicon.txt")
    assert "carpet" not in british
    assert british.guess("carpet")[:3] == ("k", "A:", "p")
    assert british.guess("measure")[2] in ("Z", "z", "S")
    assert set(british.guess("zorblax")) <= set(british.symbols)


@pytest.mark.parametrize("pruning", [0.0, 1.0])
def test_every_context_shares_out_all_its_probability(pruning, tmp_path):
    learned = G2P.learn(cmudict().sample(2000), ARPABET, pruning).model
    learned.save(tmp_path / "model.npz")
    model = JointSequenceModel.load(tmp_path / "model.npz")
    parents = np.repeat(np.arange(len(model.children)), model.children)
    shares = np.bincount(parents, np.exp(model.shares[1:] / -16), len(model.children))
    assert shares + np.exp(model.rests / -16) == pytest.approx(1, abs=0.04)
    assert model("blick") == learned("blick") != ()
