import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiers import limits
from tiers.errors import LexiconError, LimitError, TiersError, TiersWarning
from tiers.phonetics.dictionary import Entry
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon, read_word_list, write_lexicon
from tiers.phonetics.phone_sets import ARPABET, CMU_SYMBOLS, IPA

CLEAN = {"café": ["K AE0 F EY1"], "o'er": ["AO1 R"], "read": ["R IY1 D", "R EH1 D"]}
ROWS = [(word, phones) for word, variants in CLEAN.items() for phones in variants]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text, encoding="utf-8"):
        path = tmp_path_factory.getbasetemp() / "saved.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def lines(template):
    return "".join(template.format(word, phones) + "\n" for word, phones in ROWS)


def contents(lexicon):
    return {word: list(map(" ".join, lexicon.pronunciations(word))) for word in lexicon}


@pytest.mark.parametrize(
    "text",
    [
        lines("{}\t{}"),
        lines("{}  {} # checked by ear\r").upper().replace("CHECKED BY EAR", "checked"),
        ";;; version 2\n" + lines("{}(2) {}").replace("'", "’"),
        "My lexicon\n\n" + lines("{} {}"),
        "Study 4;;\n;;\nWord;Pronunciation;Notes\n" + lines("{};{};checked\n;;"),
        "sep=,\nid,phones,word\n" + lines('7,"{1}","{0}"'),
        lines("{} {}").replace(" ", ","),
        "<unk>\tspn\n!SIL\tsil\n" + lines("{}\t1.0\t0.2\t1.5\t1.0\t{}"),
        lines("{};1;0,2;2;1;{}"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(saved, text, encoding):
    lexicon = read_lexicon(saved(text, encoding))
    assert contents(lexicon) == CLEAN
    assert lexicon.phone_set == ARPABET


def test_probabilities_are_not_confused_with_sampa_digits(saved):
    lexicon = read_lexicon(saved("oeuf 0.25 9 f\nun 1 9~\neux 1.0 2\n"))
    assert contents(lexicon) == {"eux": ["2"], "oeuf": ["9 f"], "un": ["9~"]}
    assert lexicon.weights("OEUF") == [0.25]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("about\t/əˈbaʊt/", "ə b ˈaʊ t"),
        ("about\tə . ˈ b aʊ t", "ə b ˈaʊ t"),
        ('about\t@ "b aU t', '@ b "aU t'),
        ('about,"@ ""b aU t"', '@ b "aU t'),
    ],
)
def test_stress_marks_go_on_vowels(saved, line, expected):
    assert contents(read_lexicon(saved(line))) == {"about": [expected]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no entries"),
        ("cat K AE1 T\ndog\n", "line 2: 'dog' has no pronunciation"),
        ("dog\t\ncat\tK AE1 T\n", "line 1: 'dog' has no pronunciation"),
        ("cat K AEE1 T\ndog D AO1 G\n", "line 1: 'AEE1' in 'cat' is no arpabet phone"),
        ("cat K AE1 T\ntack t ae1 k\n", "--phone-set custom"),
        ("word,ipa\n,k a s a\nmesa,m e s a\n", "line 2: the word is missing"),
        ("cat 7.5 K AE1 T\n", "probability"),
        (lines("{1}\t{0}"), "before the words"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(LexiconError, match=f"saved.txt.*{message}"):
        read_lexicon(saved(text))


def test_a_few_odd_lines_cost_only_their_own_words(saved):
    good = [f"w{number}\tK AE1 T" for number in range(5000)]
    odd = ["cot\tK OO1 T", "dot\tD OO1 T", "pot\tP OO1 T", "nil", "big\t7.5 B IH1 G"]
    with pytest.warns(TiersWarning) as caught:
        lexicon = read_lexicon(saved("\n".join([*good, *odd, "tack\tt ae1 k"])))
    (warning,) = caught
    assert all(f"line {5001 + at}: " in str(warning.message) for at in range(len(odd)))
    assert len(lexicon) == 5001 and all(map(ARPABET.phone, lexicon.symbols))


def test_ipa_as_wikipron_and_mfa_write_it(saved):
    lexicon = read_lexicon(saved("a\tm a n ˧˥\nb\ts⁽ʲ⁾ ja ‿ t ː\nc\tˤː ŋm iə˨˩ˀ sp\n"))
    assert contents(lexicon) == {"a": ["m a˧˥ n"], "b": ["s⁽ʲ⁾ j a tː"], "c": ["ˤː ŋm iə˨˩ˀ"]}
    assert all(map(IPA.phone, lexicon.symbols))


def test_silence_and_noise_entries_are_stored_and_written(saved):
    lexicon = read_lexicon(saved("PAUSE\tsil\nmumble\tspn\ncat\tK AE1 T\n"))
    path = saved("")
    write_lexicon(pickle.loads(pickle.dumps(lexicon)), path)
    copy = read_lexicon(path)
    assert (copy.non_speech, copy.symbols) == ({"pause": "sil", "mumble": "spn"}, ("AE1", "K", "T"))


@pytest.mark.parametrize(
    ("words", "phone_set", "english"),
    [
        ({"ship": "ʃ ɪ p", "water": "w ɔː t ə", "go": "ɡ əʊ"}, "ipa", True),
        ({"zorblax": "Z AO1 R"}, "arpabet", True),
        ({"casa": "k a s a", "mesa": "m e s a"}, "ipa", False),
        ({"pain": "p ɛ̃", "chat": "ʃ a", "rose": "ʁ o z"}, "ipa", False),
        ({"wind": "v ɪ n t", "die": "d iː", "hose": "h oː z ə", "war": "v aː ɐ"}, "ipa", False),
        ({}, "ipa", False),
        ({}, "sampa", True),
    ],
)
def test_english_is_recognised_by_words_and_sounds(words, phone_set, english):
    assert Lexicon.from_dict(words, phone_set=phone_set).is_english == english


def test_own_symbols_keep_their_case(saved):
    lexicon = read_lexicon(saved("Ta t1 Aa\nta T1 aa\n"))
    assert lexicon.phone_set.name == "custom"
    assert contents(lexicon) == {"ta": ["t1 Aa", "T1 aa"]}


def test_too_many_lines_are_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "LEXICON_ENTRIES", 3)
    with pytest.raises(LimitError):
        read_lexicon(saved(lines("{} {}")))


@pytest.mark.filterwarnings("ignore::tiers.errors.TiersWarning")
@given(st.text("ab ˥ːAE1T\t\n,;\"'#().09ˈə/@%\x0b\x01", max_size=40))
def test_mangled_files_give_only_our_errors(saved, text):
    for read in (read_lexicon, read_word_list):
        try:
            found = list(read(saved(text)))
        except TiersError as error:
            assert "saved.txt" in str(error)
        else:
            assert found and all(found)


entries = st.lists(
    st.builds(
        Entry,
        st.from_regex(r"[ab][ab'!é-]{0,2}( a)?", fullmatch=True),
        st.lists(st.sampled_from(["AE1", "B", "NG"]), min_size=1, max_size=3).map(tuple),
        st.sampled_from([1.0, 0.5, 1e-05]),
    ),
    min_size=1,
    unique_by=lambda entry: entry[:2],
)


def by_word(listed):
    return {word: [e for e in listed if e.word == word] for word in {e.word for e in listed}}


@given(entries, entries)
def test_look_up_override_and_storage_agree_with_a_dict(saved, first, second):
    lexicon = Lexicon.from_entries(first, ARPABET).overridden_by(
        Lexicon.from_entries(second, ARPABET)
    )
    path = saved("").with_name("written.txt")
    write_lexicon(lexicon, path)
    for copy in (pickle.loads(pickle.dumps(lexicon)), read_lexicon(path, prefer=ARPABET)):
        found = {word: list(copy.entries(word.upper())) for word in copy}
        assert found == by_word(first) | by_word(second)
        assert "c" not in copy and len(copy) == len(found)


def test_another_phone_set_replaces_the_lexicon():
    other = Lexicon.from_dict({"cat": "k æ t"})
    assert other.phone_set == IPA
    assert list(cmudict().overridden_by(other)) == ["cat"]


def test_cmudict():
    assert cmudict().pronunciations("Aalborg")[0] == ("AO1", "L", "B", "AO0", "R", "G")
    assert len(cmudict().pronunciations("the")) == 3
    assert {symbol for entry in cmudict().entries() for symbol in entry.phones} == set(CMU_SYMBOLS)


@pytest.mark.parametrize(
    "text",
    [
        "three\r\n\r\nfree \r\nTHREE\r\nice cream",
        "Word list for day 2\n\nthree\nfree\nice cream\n",
        "WORD\nthree\nfree\nice cream\n",
        "Day 2;\nid;Word\n1;three\n2;free\n3;ice cream\n",
        "three,12\nfree,7\nice cream,1\n",
        "three\tTH R IY1\nfree\tF R IY1\nice cream\tAY1 S K R IY2 M\n",
        "three, free, ice cream\n",
    ],
)
def test_word_lists_as_people_save_them(saved, text):
    assert read_word_list(saved(text)) == ["three", "free", "ice cream"]


def test_the_word_word(saved):
    assert read_word_list(saved("bird\nword\nheard\n")) == ["bird", "word", "heard"]
    assert read_word_list(saved("word\nwork\nworld\n")) == ["word", "work", "world"]
    with pytest.raises(LexiconError, match="may be a header"):
        read_word_list(saved("word\nbird\nheard\n"))
    with pytest.raises(LexiconError, match="several words on a line"):
        read_word_list(saved("cat,dog\nfish,bird\n"))
