"""The segmenters, their readers and their command, as users meet them."""

from dataclasses import replace

import numpy as np
import pytest
from commands import make_corpus, run

import tiers
from tiers.errors import FormatError, LexiconError, TiersWarning
from tiers.phonetics.phone_sets import CUSTOM
from tiers.segmentation import METHODS, Tally, Utterances, parse_utterances, segmenter
from tiers.segmentation.speech import score_times
from tiers.segmentation.vowels import find_vowels

CHAT = """@UTF8
@Begin
@Languages:\teng
@Participants:\tMOT Mother, CHI Target_Child
@ID:\teng|test|MOT|||||Mother|||
@ID:\teng|test|CHI|||||Target_Child|||
*MOT:\t&-um <look at> [/] look at the
\tice+cream !
*CHI:\tmore .
*MOT:\twant xxx now ?
*MOT:\t(be)cause it's cold &=laughs .
@End
"""


@pytest.fixture(scope="module")
def language():
    """An invented language in IPA, with words of one to three syllables and Zipf's law."""
    random = np.random.default_rng(0)

    def word():
        syllables = (
            [random.choice(list("ptkbdɡmnsʃl")), random.choice(list("aeiou"))]
            for _ in range(random.integers(1, 4))
        )
        return [*np.concatenate(list(syllables)).tolist(), *random.choice(["", "n", "s"])]

    words, weights = [word() for _ in range(60)], 1 / np.arange(2, 62)
    picks = (
        random.choice(60, random.integers(1, 6), p=weights / weights.sum()) for _ in range(700)
    )
    return Utterances.from_words([[words[i] for i in pick] for pick in picks], "ipa")


@pytest.fixture(scope="module")
def brent(corpora):
    return tiers.read_utterances(corpora / "child-directed/br-phono.txt")


def unsegmented(corpus):
    return [" ".join(sum(words, ())) for words in corpus.words()]


@pytest.mark.parametrize("method", METHODS)
def test_every_segmenter_keeps_the_phones_and_ignores_the_true_words(method, language):
    train, test = language[:100], language[100:130]
    found = segmenter(method).fit(train).segment(test)
    assert unsegmented(found) == unsegmented(test)
    blind = [each.with_starts(each.initial) for each in (train, test)]
    assert segmenter(method).fit(blind[0]).segment(blind[1]).lines() == found.lines()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "lines",
    [[], [""], ["AA1"], ["SH", "", "HH M"], ["", "K AE T", " "], ["S " * 900 + "AA T AA"] * 2],
)
def test_odd_corpora_keep_their_lines(method, lines):
    found = tiers.segment(lines, method=method, phone_set="arpabet")
    assert unsegmented(found) == [line.strip() for line in lines]


def test_finds_the_words_of_an_invented_language_whatever_the_threads(language):
    found = tiers.segment(language, jobs=1)
    assert tiers.score_words(language, found).tokens.f > 90
    assert tiers.segment(language, jobs=3).lines() == found.lines()


def test_a_training_corpus_helps_a_few_new_lines(language):
    new = language[:8]
    alone, helped = (segmenter().fit(each).segment(new) for each in (new, language[8:]))
    assert tiers.score_words(new, helped).tokens.f > tiers.score_words(new, alone).tokens.f + 20


def test_an_utterance_of_thousands_of_phones_does_not_underflow(language):
    whole = replace(language, offsets=language.offsets[[0, -1]])
    assert tiers.score_words(whole, tiers.segment(whole, chains=4)).tokens.f > 75


def test_the_brent_corpus_reaches_the_target(brent):
    assert tiers.score_words(brent, tiers.segment(brent, chains=3)).tokens.f > 90


def test_vowels_of_unknown_symbols_are_found_from_their_neighbours(language, brent):
    for corpus in language, brent[:1000]:
        inferred = find_vowels(replace(corpus, phone_set=CUSTOM))
        assert np.mean((inferred == find_vowels(corpus))[corpus.codes]) > 0.995


def test_an_alphabet_that_only_looks_like_sampa_is_not_trusted(language):
    lines = [line.translate(str.maketrans("aeɡʃ", "XRg@")) for line in unsegmented(language)]
    with pytest.warns(TiersWarning, match="do not pattern"):
        corpus = parse_utterances(lines)
    assert set(np.array(corpus.symbols)[find_vowels(corpus)]) == set("XRiou")


@pytest.mark.parametrize("text", ["D6 dOg\n\nW*z It\n", "D 6 ;eword d O g\r\n\r\nW * z ;eword I t"])
@pytest.mark.parametrize("phone_set", [None, "brent"])
def test_brent_symbols_with_or_without_spaces(tmp_path, text, phone_set):
    (tmp_path / "in.txt").write_text(text, encoding="utf-16")
    corpus = tiers.read_utterances(tmp_path / "in.txt", phone_set=phone_set)
    assert (corpus.phone_set.name, corpus.lines()) == ("brent", ["D6 dOg", "", "W*z It"])


def test_stress_file_marks_the_vowels_and_must_fit(tmp_path):
    (corpus := tmp_path / "in.txt").write_text("&nd 6 dOgi\nhQ\n")
    (stress := tmp_path / "stress").write_text("222 0 2200\n22\n")
    read = tiers.read_utterances(corpus, stress=stress)
    assert np.flatnonzero(read.stressed).tolist() == [0, 5, 9]
    stress.write_text("222 0 2200\n2\n")
    with pytest.raises(FormatError, match="stress: line 2"):
        tiers.read_utterances(corpus, stress=stress)


def test_spelling_becomes_citation_forms():
    corpus = parse_utterances(["The cat!", "", "[laughs] dogs"], format="text")
    assert corpus.lines(separator="-") == ["DH-AH0 K-AE1-T", "", "D-AA1-G-Z"]


def test_chat_gives_what_the_adults_said(tmp_path):
    (tmp_path / "a.cha").write_text(CHAT)
    expected = parse_utterances(["look at the ice cream", "", "because it's cold"], format="text")
    assert tiers.read_utterances(tmp_path).lines() == expected.lines()
    assert tiers.read_utterances(tmp_path / "a.cha", speakers=["chi"]).lines() == ["MAO1R"]
    with pytest.raises(FormatError, match="by FAT; choose from CHI, MOT"):
        tiers.read_utterances(tmp_path, speakers=["FAT"])


def test_the_command_prints_the_words_line_for_line(tmp_path, language):
    lines = ["", *unsegmented(language[:200]), "", ""]
    (path := tmp_path / "in.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    printed = run("segment", path).stdout
    assert printed.split("\n") == [*tiers.segment(lines).lines(), ""]
    assert printed.replace(" ", "") == path.read_text(encoding="utf-8").replace(" ", "")
    run("segment", path, "-o", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text(encoding="utf-8") == printed
    assert "is an input" in run("segment", path, "-o", path, status=1).stderr
    assert ";eword" in run("segment", path, "--score", status=1).stderr


def test_the_command_scores_against_the_files_own_words(tmp_path):
    (path := tmp_path / "in.txt").write_text("h a i ;eword\nn o ;eword w e ;eword\n")
    assert (
        "tokens\t50.0\t33.3\t40.0" in run("segment", path, "--method=utterances", "--score").stdout
    )


def test_an_unknown_symbol_is_named_with_its_line(tmp_path):
    (path := tmp_path / "in.txt").write_text("DH AH0 K AE1 T\n\nDH AH0 D QQ G\n")
    named = "line 3: unknown symbol 'QQ'"
    assert named in run("segment", path, "--phone-set", "arpabet", status=1).stderr
    assert named in run("segment", path, "--method", "srn", status=1).stderr
    detected = run("segment", path)
    assert named in detected.stderr
    assert "QQ" in detected.stdout
    with pytest.raises(LexiconError, match="line 2: unknown symbol 'X'"):
        parse_utterances(["D6 dOg", "D6 kXt"], phone_set="brent")


def test_words_are_not_taken_for_phones():
    with pytest.raises(FormatError, match=r"line 1: unknown symbol 'where'.*--format text"):
        parse_utterances(["where is the little rabbit"])


def test_words_in_time_stay_between_pauses(language):
    lines = [sum(words, ()) for words in language.words()]
    labels = [label for line in lines for label in (*line, "sil")]
    phones = tiers.Tier.from_edges("phones", np.arange(len(labels) + 1) / 10, labels)
    [found] = tiers.find_words([phones])
    assert found.labels == [" ".join(w) for words in tiers.segment(language).words() for w in words]
    for word in found:
        assert labels[round(10 * word.start) : round(10 * word.end)] == word.label.split()


def test_times_count_within_the_tolerance_and_only_once():
    true = tiers.Tier.from_edges("words", [0, 1, 2, 3], ["a", "b", "c"])
    found = tiers.Tier.from_edges("words", [0, 0.99, 1.01, 2.1, 3], ["a", "x", "b", "c"])
    assert score_times([true], [found], 0.02) == (Tally(1, 3, 2), Tally(1, 2, 1))
    assert score_times([true], [found], 0.1) == (Tally(3, 1, 0), Tally(2, 1, 0))


def test_recordings_get_textgrids_and_a_bad_one_costs_no_other(tmp_path):
    folder = make_corpus(tmp_path / "corpus")
    (folder / "broken.wav").write_text("not audio")
    assert "broken.wav" in run("segment", folder, "-o", tmp_path / "out", status=1).stderr
    annotation = tiers.read_annotation(tmp_path / "out/ann/0.TextGrid")
    words, phones = (annotation[name].labelled() for name in ("word-like", "phones"))
    assert " ".join(word.label for word in words).split() == [phone.label for phone in phones]
    assert 1 < len(words) < len(phones)
    assert {word.start for word in words} < {phone.start for phone in phones}
