import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiers import read_letters
from tiers.errors import LexiconError, TiersError
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.transcript import tokenize

ROWS = [
    row.split("=")
    for row in """a=a aa=aː i=i n=n ng=ŋ ngg=ᵑɡ k=k k'=kʼ '=ʔ x=ks h= -=NULL ñ=ɲ 7=ʕ i:=iː !=ǃ
    w=w k$=k̚ ^w=v o=o o=ɔ y=ʲ ◌̨=◌̃""".split()  # noqa: SIM905
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text, encoding="utf-8"):
        path = tmp_path_factory.getbasetemp() / "letters.tsv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def table(header="Grapheme\tIPA\n", row="{0}\t{1}\n"):
    return header + "".join(row.format(*cells) for cells in ROWS)


def said(text, lexicon):
    tokens = tokenize(text, lexicon)
    return {token.text: "/".join(map(" ".join, token.pronunciations)) for token in tokens}


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("nggaangan", "ᵑɡ aː ŋ a n"),
        ("NGaÑa", "ŋ a ɲ a"),
        ("'ak’a’", "ʔ a kʼ a ʔ"),
        ("xah-7a", "k s a ʕ a"),
        ("n-ki:", "n k iː"),
        ("!a!i", "ǃ a ǃ i"),
        ("wawkak", "v a w k a k̚"),
        ("no", "n o/n ɔ"),
        ("nyą", "nʲ ã"),
        ("náki", "n a k i"),
    ],
)
def test_the_longest_grapheme_wins(saved, word, phones):
    assert said(f"“{word},”", read_letters(saved(table()))) == {word: phones}


@pytest.mark.parametrize(
    "text",
    [
        table("GRAPHEME,ipa\r\n", "{0},{1}\r\n"),
        table("My letters;;\n;;\nIPA;Notes;Grapheme\n", '"{1}";seen;"{0}"\n;;\n'),
        table("Grapheme\tFrequency\tIPA\n", "{0}\t12\t/{1}/\n"),
        table("grapheme IPA\n", "{0}  {1}\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_people_save_them(saved, text, encoding):
    clean = read_letters(saved(table())).pronouncer
    assert read_letters(saved(text, encoding)).pronouncer == clean


def test_a_table_may_tell_capitals_apart_and_mark_tone(saved):
    lexicon = read_letters(saved('Grapheme\tIPA\nN\tŋ\nn\tn\na\ta\n1\t˥\n"\tʔ\n'))
    assert said('Nan1 nA"', lexicon) == {"Nan1": "ŋ a˥ n", 'nA"': "n a ʔ"}


def test_a_lexicon_wins_and_the_table_is_kept(saved):
    lexicon = read_letters(saved(table())).overridden_by(Lexicon.from_dict({"zed": "z ɛ d"}))
    for copy in (pickle.loads(pickle.dumps(lexicon)), Lexicon.from_text(lexicon.to_text(), "ipa")):
        assert said("Zed k'a", copy) == {"Zed": "z ɛ d", "k'a": "kʼ a"}
        assert [token.guesses for token in tokenize("zed na", copy)] == [{}, {"na": ("n", "a")}]
        assert not copy.is_english and {"z", "ŋ"} <= set(copy.symbols)


@pytest.mark.parametrize(("word", "letter"), [("naza", "z"), ("nä", "ä"), ("na2", "2")])
def test_a_missing_letter_is_named(saved, word, letter):
    with pytest.raises(LexiconError, match=f"no '{letter}', which is in '{word}'"):
        tokenize(word, read_letters(saved(table())))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\ta\n", "Grapheme and IPA"),
        ("Grapheme\tIPA\n", "no sounds"),
        ("Grapheme\tIPA\na\ta\nsh\tSH\n", "line 3: 'S'"),
        ("Grapheme\tIPA\na\ta\n\tʔ\n", "line 3.*apostrophe"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(LexiconError, match=f"letters.tsv.*{message}"):
        read_letters(saved(text))


@given(st.text("ak'ːʲ˥ˈ́^$/,\" \t\t\n\n", max_size=30), st.text("ak'́^$ ", max_size=8))
def test_mangled_tables_give_phones_or_our_errors(saved, rows, text):
    try:
        tokens = tokenize(text, read_letters(saved("Grapheme\tIPA\n" + rows)))
    except TiersError, UserWarning:
        return
    assert all(IPA.phone(s) for token in tokens for each in token.pronunciations for s in each)
