import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiers
from tiers.errors import FormatError, LexiconError, LimitError
from tiers.files import LEXICONS
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.lexicon import Lexicon, cmudict
from tiers.phonetics.phones import describe
from tiers.phonetics.tier_set import parse_tier_set
from tiers.search.topology import build_topology

SMALL = """
tier voicing
  voiced = a b
  voiceless = p
tier manner
  vowel = a
  closure release = p b
"""
SYMBOLS = "p pʰ b t t̪ d k ɡ ʔ tʃ ts s sʲ z ʃ x χ h m n ŋ l ɫ r ɾ ɹ j w i iː y ɨ u e ɛ ɛ̃ a ã aɪ"


def test_a_phone_has_as_many_parts_as_its_longest_row():
    tier_set = parse_tier_set(SMALL)
    assert tier_set.parts("b") == [("voiced", "closure"), ("voiced", "release")]
    assert tier_set.parts("a") == [("voiced", "vowel")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_with_a_title(tmp_path, encoding):
    path = tmp_path / "mine.txt"
    text = "My tiers\n\n" + SMALL.replace("tier ", "Tier\t").replace(" = ", "=")
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert tiers.read_tier_set(path).tiers == parse_tier_set(SMALL).tiers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line `tier NAME`"),
        ("voiced = a", "line 1: start with"),
        (SMALL + "nasal = m", "voicing has no element for m"),
        (SMALL + "nasal = a", "line 8: the phone a already"),
        (SMALL + "nasal", "line 8: expected"),
        (SMALL + "vowel > - = a", "only element of a"),
        (SMALL + "nasal > vowel = a", "rule on nasal, which a lacks"),
        (SMALL + "release > - = p / _ x", "unknown phones: x"),
        (SMALL + "release > - = p / a", "needs one `_`"),
        (SMALL + "tier words\nx = a b p", "another name"),
        (SMALL + "tier third\nx y z = a b p", "different numbers of parts"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(FormatError, match=f"mine.txt.*{cause}"):
        parse_tier_set(text, "mine.txt")


def test_too_many_tiers_are_refused():
    with pytest.raises(LimitError):
        parse_tier_set("".join(f"tier t{n}\nx = a\n" for n in range(7)))


@given(
    st.lists(st.sampled_from([*SMALL.split(), ">", "-", "/", "_", "\n", "\n", "#"]), max_size=30)
)
def test_a_mangled_file_gives_tiers_or_our_error(words):
    try:
        tier_set = parse_tier_set(SMALL + " ".join(words))
    except tiers.TiersError as error:
        assert "the tier set" in str(error)
    else:
        topology, inventory = build_topology(tier_set)
        assert topology.n_streams == len(inventory.tiers) + 1


def test_lost_contrasts_are_listed():
    lexicon = Lexicon.from_dict({"pa": "p a", "ba": "b a", "bah": "b a", "ap": "a p"})
    assert not tiers.lost_contrasts(parse_tier_set(SMALL), lexicon)
    lost = tiers.lost_contrasts(parse_tier_set(SMALL[SMALL.index("tier manner") :]), lexicon)
    assert (lost.phones, lost.words) == ([["p", "b"]], [["ba", "pa"]])
    with pytest.raises(LexiconError, match="no elements for the lexicon's phones m"):
        tiers.lost_contrasts(parse_tier_set(SMALL), Lexicon.from_dict({"ma": "m a"}))


@given(st.sets(st.sampled_from(SYMBOLS.split()), min_size=1))
def test_the_default_tiers_merge_no_phones_of_any_inventory(symbols):
    assert default_tier_set(map(describe, symbols)).merged_phones() == []


def test_the_default_tiers_tell_all_of_cmudicts_phones_apart():
    tier_set = default_tier_set(map(cmudict().phone_set.phone, cmudict().symbols))
    assert len({tuple(tier_set.parts(phone)) for phone in tier_set.phones}) == 40
    assert tier_set.parts("t") == [
        ("voiceless", part, "alveolar") for part in ("closure", "release")
    ]


def test_the_spanish_example_loses_no_contrast():
    lexicon = tiers.read_lexicon(LEXICONS / "spanish-lexicon.txt", phone_set="custom")
    assert not tiers.lost_contrasts(LEXICONS / "spanish-tiers.txt", lexicon)
