"""Christiansen and Allen's network, measures and kinds of variation."""

import subprocess
import sys
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import chi2_contingency

from tiers.errors import MismatchError
from tiers.phonetics.lexicon import cmudict
from tiers.phonetics.phone_sets import ARPABET, BRENT
from tiers.segmentation import (
    RecurrentSegmenter,
    Tally,
    Utterances,
    chi_squared,
    connected_speech,
    score_words,
)
from tiers.segmentation.features import FEATURES, bits, phone_features, symbol_features
from tiers.segmentation.srn import SrnWeights, predict, train
from tiers.segmentation.variation import flip_features, peripheral_features, spread_features

BRENT_SYMBOLS = [chr(code) for code in range(33, 127) if BRENT.phone(chr(code))]


def corpus(*lines, phone_set="brent"):
    return Utterances.from_words([line.split() for line in lines], phone_set)


def test_the_papers_worked_example():
    reference = corpus("the dogs chase the cat", phone_set="custom")
    tokens = score_words(reference, corpus("the dog s chase thec at", phone_set="custom")).tokens
    assert tokens == Tally(hits=2, false_alarms=4, misses=3)
    assert (round(tokens.accuracy, 1), round(tokens.completeness, 1)) == (33.3, 40.0)


@given(st.lists(st.lists(st.tuples(st.sampled_from("ab"), st.booleans(), st.booleans()))))
def test_scores_agree_with_sets_of_spans(lines):
    versions = [["".join(" " * p[side] + p[0] for p in line) for line in lines] for side in (1, 2)]

    def units(version):
        edges = [list(accumulate(map(len, line.split()), initial=0)) for line in version]
        tokens = {(n, span) for n, line in enumerate(edges) for span in pairwise(line)}
        inner = {(n, edge) for n, line in enumerate(edges) for edge in line[1:-1]}
        return tokens, set(" ".join(version).split()), inner

    expected = [
        Tally(len(a & b), len(b - a), len(a - b))
        for a, b in zip(*map(units, versions), strict=True)
    ]
    assert list(score_words(*(corpus(*version) for version in versions))) == expected


def test_scoring_other_phones_names_the_line():
    with pytest.raises(MismatchError, match="line 2"):
        score_words(corpus("a b", "c d"), corpus("ab", "ce"))


@pytest.mark.parametrize(
    ("measure", "errors"), [("accuracy", (1257, 1437)), ("completeness", (722, 686))]
)
def test_chi_squared_agrees_with_scipy(measure, errors):
    ours = chi_squared(Tally(425, 1257, 722), Tally(462, 1437, 686), measure=measure)
    theirs = chi2_contingency([[425, errors[0]], [462, errors[1]]], correction=False)
    assert ours == pytest.approx((theirs.statistic, theirs.pvalue))


@pytest.mark.parametrize(
    ("phone_set", "symbols"),
    [
        (BRENT, BRENT_SYMBOLS),
        (ARPABET, [*{ARPABET.bare(s) for s in cmudict().symbols}, "AX", "DX", "Q", "IX"]),
    ],
)
def test_each_phone_has_its_own_vector(phone_set, symbols):
    assert len(FEATURES) == 18
    assert len({phone_features(phone_set.phone(symbol)) for symbol in symbols}) == len(symbols)


def test_input_has_features_stress_and_pauses_as_steps():
    said = corpus("p6", "", "bi")
    steps, rows = RecurrentSegmenter().fit(said).encode(said)
    assert steps.shape == (7, 20)
    assert rows.tolist() == [1, 2, 4, 5]
    assert steps[:, -1].tolist() == [1, 0, 0, 1, 0, 0, 1]
    assert steps[:, -2].tolist() == [0, 0, 0, 0, 0, 1, 0]
    assert np.flatnonzero(steps[1] != steps[4]).tolist() == [FEATURES.index("voiced")]


def forward(weights, step, context):
    hidden = expit(np.concatenate([step, context, [1]]) @ weights.hidden)
    return hidden, expit(weights.output @ np.append(hidden, 1))


def numerical_gradient(weights, step, context, target):
    gradients = SrnWeights(*map(np.zeros_like, weights))
    for matrix, gradient in zip(weights, gradients, strict=True):
        for index in np.ndindex(matrix.shape):
            for change, sign in (1e-6, 1), (-2e-6, -1), (1e-6, 0):
                matrix[index] += change
                loss = np.sum((forward(weights, step, context)[1] - target) ** 2) / 2
                gradient[index] += sign * loss / 2e-6
    return gradients


def test_training_follows_numerical_gradients_with_momentum():
    random = np.random.default_rng(0)
    steps = random.integers(0, 2, (6, 4)).astype(float)
    ours = SrnWeights(random.normal(size=(10, 5)), random.normal(size=(4, 6)))
    expected, means = SrnWeights(*map(np.copy, ours)), SrnWeights(*map(np.zeros_like, ours))
    context = np.full(5, 0.5)
    for step, target in pairwise(steps):
        gradients = numerical_gradient(expected, step, context, target)
        context = forward(expected, step, context)[0]
        for matrix, mean, gradient in zip(expected, means, gradients, strict=True):
            mean += 0.3 * (gradient - mean)
            matrix -= 2.0 * mean
    train(ours, steps, passes=1, rate=2.0, momentum=0.7)
    for matrix, other in zip(ours, expected, strict=True):
        np.testing.assert_allclose(matrix, other, atol=1e-7)
    np.testing.assert_allclose(predict(ours, steps)[0], forward(ours, steps[0], [0.5] * 5)[1])


def test_the_network_carries_utterance_ends_over_to_word_ends():
    random = np.random.default_rng(0)
    words = ["bat", "dik", "gup", "mEs", "nOf"]
    said = corpus(*(" ".join(random.choice(words, 3)) for _ in range(1500)))
    assert score_words(said, RecurrentSegmenter().fit(said).segment(said)).tokens.f > 95


def test_flips_come_at_their_rate_and_never_make_another_phone():
    said = corpus(*["".join(BRENT_SYMBOLS)] * 400)
    assert {loose.bit_count() for loose in peripheral_features(said).tolist()} == {2}
    flips, table = flip_features(said, 0.1).flips, symbol_features(said)
    assert np.mean(flips > 0) == pytest.approx(1 - 0.9**2, abs=0.01)
    assert not np.isin((table[said.codes] ^ flips)[flips > 0], table).any()


def test_features_spread_backwards_over_words_but_not_pauses():
    nasal, rounded = bits("nasal"), bits("round")
    flips = spread_features(corpus("k&n", "Its tu", "si", "mi")).flips.tolist()
    assert flips == [0, nasal, 0, 0, rounded, rounded, rounded, 0, 0, 0, 0, 0]


def test_connected_speech_rules(monkeypatch):
    certain = [rule._replace(probability=1) for rule in connected_speech.RULES[:9]]
    monkeypatch.setattr(connected_speech, "RULES", certain)
    said = corpus("gEt It", "dId yu", "", "tEn bOlz tu go", "lEft hIz bUk keS")
    assert connected_speech.coarticulate(said).lines() == [
        "ɡɛɾ ɪʔ", "dɪdʒ ju", "", "tɛm bɔls tə ɡoʊ", "lɛf ɪz bʊ keɪʃ",
    ]  # fmt: skip


def test_the_recipe_takes_a_pair_of_transcriptions(tmp_path):
    random = np.random.default_rng(0)
    words = ["K AE1 T ;eword", "DH AH0 ;eword", "D AO1 G Z ;eword", "S IY1 ;eword"]
    text = "\n".join(" ".join(random.choice(words, 3)) for _ in range(300))
    (tmp_path / "a.txt").write_text(text)
    (tmp_path / "b.txt").write_text(text.replace("T ;eword DH", "Q ;eword DH"))
    recipe = Path(__file__).parents[1] / "recipes/christiansen_allen.py"
    command = [sys.executable, recipe, "--pair", "a.txt", "b.txt", "--seeds", "2"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "(25.27)" in printed.stdout
    assert len(list(tmp_path.glob("srn-figure-[234].png"))) == 3
