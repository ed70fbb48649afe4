import pickle
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from needs import need

from tiers.errors import LexiconError, TiersWarning
from tiers.phonetics import espeak_program
from tiers.phonetics.espeak_phones import words_of
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon, write_lexicon
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.transcript import tokenize


@pytest.fixture(scope="module")
def language():
    need(shutil.which("espeak-ng"), "espeak-ng is not installed")
    return Lexicon.for_language


def sounds(token):
    return [" ".join(map(IPA.bare, phones)) for phones in token.pronunciations]


@pytest.mark.parametrize(
    ("code", "printed", "phones"),
    [
        ("fr", "l_ˈe-_z", "l ˈe z"),
        ("fr", "_(en)_w_ˈɜː_d_(fr)", "w ˈɜː d"),
        ("de", "d_ˈ??_ç", "d ˈʊ ɐ̯ ç"),
        ("de", "f_ˈɑː_t_ɜ", "f ˈaː t ɐ"),
        ("ru", 'ɭʲ_u"_b_ɭʲ_ˈu"', "lʲ u b lʲ ˈu"),
        ("ru", "ts_ˈɑ_r_ɪ^", "ts ˈa rʲ"),
        ("ru", "sʲ_i_mʲ_j_ˈja", "sʲ i mʲ j ˈa"),
        ("it", "r_ˈo_ss_o", "r ˈo sː o"),
        ("it", "b_ˈɛ_l_l_o", "b ˈɛ lː o"),
        ("pt", "k_ɐ̃_ŋ_t_ˈa_ɹ", "k ɐ̃ t ˈa ɾ"),
        ("hi", "ˈʌ_cʰcʰ_aː", "ˈə tʃʰː aː"),
        ("hi", "p_ˈʌ_r._h_n_aː", "p ˈə ɽʱ n aː"),
        ("ka", "ts_q_ˈa_l_i", "tsʼ qʼ ˈa l i"),
        ("ky", "tS_ˈo:_N", "tʃ ˈoː ŋ"),
        ("ro", "ˈa_nʲʲ", "ˈa nʲ"),
        ("cmn", "ts._ˈonɡ5_", "ʈʂ ʊ ŋ"),
        ("cmn", "j_ˈiou2", "j ou"),
        ("yue", "s_ˈiɜ_", "s i˧"),
        ("vi", "m_ˈaːɜ_t̪_", "m aː˧˥ t̪"),
    ],
)
def test_what_espeak_prints_becomes_phones(code, printed, phones):
    assert words_of(printed, code) == [tuple(phones.split())]


@given(st.text("_ ˈˌaɜtʃʲː(en)15^-.?S[̃͡", max_size=20), st.sampled_from(["ru", "vi", "pt"]))
def test_whatever_it_prints_gives_only_phones(printed, code):
    assert all(IPA.phone(symbol) for word in words_of(printed, code) for symbol in word)


@pytest.mark.parametrize(
    ("code", "text", "index", "wanted"),
    [
        ("es", "¿Mucho queso?", 0, ["m u tʃ o"]),
        ("es", "pan y queso", 1, ["i"]),
        ("ES_mx", "12 cenas", 0, ["d o s e"]),
        ("fr", "les amis", 0, ["l e z", "l e"]),
        ("fr", "Il y va", 1, ["i"]),
        ("fr", "10 000 ans", 0, ["d i m i l"]),
        ("fr", "le XIXe siècle", 1, ["d i z n œ f j ɛ m"]),
        ("de", "der 3. Mai", 1, ["d ʁ ɪ t ə", "d ʁ aɪ"]),
        ("de", "1900", 0, ["n ɔʏ n ts eː n h ʊ n d ɐ t"]),
        ("ru", "в парке", 0, ["f"]),
        ("ro", "s-a dus", 0, ["s a"]),
        ("as", "যা\u09df", 0, ["dʒ a j"]),
        ("tr", "Irmak", 0, ["ɯ r m a k"]),
        ("sv-SE", "sju", 0, ["ɧ ʉ"]),
        ("zh-CN", "你好！他", 2, ["tʰ a"]),
        ("fr", "à Омск", 1, ["o m s k"]),
    ],
)
def test_words_are_said_as_in_their_sentence_and_alone(language, code, text, index, wanted):
    token = tokenize(text, language(code))[index]
    assert set(wanted) <= set(sounds(token))
    assert list(token.guesses.values()) == [min(token.pronunciations, key=len)]


def test_text_is_never_markup(language):
    spanish = language("es")
    plain = [sounds(token) for token in tokenize("mesa queso", spanish)]
    for text in ("--mesa\x01 queso", "mesa ]] [[ queso", "mesa\x00 queso"):
        assert [sounds(token) for token in tokenize(text, spanish)] == plain
    assert spanish.guess("[[queso]]") == spanish.guess("queso")
    assert spanish.guess("[[p_:t_:k_:p]]") != ("p", "t", "k", "p")
    assert [sounds(token) for token in tokenize("mesa queso", spanish)] == plain


@pytest.mark.filterwarnings("ignore::tiers.errors.TiersWarning")
@settings(max_examples=40, deadline=None)
@given(st.text("aéßяλ好のไक्1٣½ .,:-'’[]<>_$%°😀\n", max_size=30), st.sampled_from(["es", "hi"]))
def test_no_text_fails(language, text, code):
    for token in tokenize(text, language(code)):
        assert token.noise != bool(token.pronunciations)
        assert all(IPA.phone(symbol) for phones in token.pronunciations for symbol in phones)


def test_kanji_are_aligned_whole_and_named(language):
    with pytest.warns(TiersWarning, match="日本"):
        tokens = tokenize("日本です。", language("ja"))
    assert [(token.text, token.noise) for token in tokens] == [("日本", True), ("です", False)]


def test_one_process_serves_a_long_text_and_is_replaced_if_it_dies(language, monkeypatch):
    italian = language("it")
    started, popen = [], subprocess.Popen
    espeak_program._close_all()
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1]
    )
    text = " ".join(f"casa {number}," for number in range(500))
    tokens = tokenize(text, italian)
    assert len(started) == 1
    assert (sounds(tokens[-2]), sounds(tokens[7])) == (["k a z a"], ["t r e"])
    started[0].kill()
    assert tokenize(text, italian) == tokens


def test_threads_get_their_own_answers(language):
    texts, spanish = [f"{number} gatos" for number in range(40)], language("es")
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: tokenize(text, spanish), texts))
    assert together == [tokenize(text, spanish) for text in texts]


def test_the_users_words_win_and_the_language_is_kept(language):
    own = Lexicon.from_dict({"mesa": "M EY1 S AH0", "eh": "sil"}, phone_set="arpabet")
    lexicon = cmudict().overridden_by(language("es")).overridden_by(own)
    stored = Lexicon.from_text(lexicon.to_text(), "ipa")
    for copy in (lexicon, stored, pickle.loads(pickle.dumps(lexicon))):
        mesa, pause, queso = tokenize("Mesa eh queso", copy)
        assert (sounds(mesa), mesa.guesses, sounds(queso)) == (["m eɪ s ə"], {}, ["k e s o"])
        assert pause.pause and not copy.is_english
    assert "mesa" in lexicon.overridden_by(language("es"))
    assert "mesa" not in lexicon.overridden_by(language("fr"))
    assert lexicon.overridden_by(language("en-GB")) is cmudict()


def test_guesses_can_be_passed_back(language, tmp_path):
    text, french = "L'eau coûte 3,5 € à Paris", language("fr")
    guesses = {w: p for token in tokenize(text, french) for w, p in token.guesses.items()}
    write_lexicon(guesses, tmp_path / "guesses.txt")
    tokens = tokenize(text, french.overridden_by(read_lexicon(tmp_path / "guesses.txt")))
    assert [token.pronunciations for token in tokens] == [(each,) for each in guesses.values()]
    assert not any(token.guesses for token in tokens)


@pytest.mark.parametrize("code", ["xx", "", "--help", "../en", "spanish"])
def test_an_unknown_language_is_named(language, code):
    with pytest.raises(LexiconError, match=r"no language.*--letters"):
        language(code)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    espeak_program.language_codes.cache_clear()
    with pytest.raises(LexiconError, match="install espeak-ng"):
        Lexicon.for_language("es")
    assert Lexicon.for_language("en") is cmudict()
