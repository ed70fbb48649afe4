import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tiers.errors import LexiconError
from tiers.phonetics import numerals
from tiers.phonetics.lexicon import Lexicon, cmudict
from tiers.phonetics.phone_sets import ARPABET, IPA
from tiers.phonetics.transcript import phone_tokens, tokenize


def said(words):
    return tuple(phone for word in words.split() for phone in cmudict().pronunciations(word)[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("“Well,” said O’Neil—twice… ‘cause’?", "Well|said|O’Neil|twice|cause"),
        ("one,two--three - four (five) 6,000.", "one|two|three|four|five|6,000"),
        ("get 'em, goin' to the boys' U.S. camp", "get|'em|goin'|to|the|boys'|U.S.|camp"),
        ("I th- I th[e]- cold-hearted", "I|th-|I|th[e]-|cold-hearted"),
        ("so[door slams]we <unk> (laughs) {NS}", "so|[door slams]|we|<unk>|(laughs)|{NS}"),
        ("&-um =so:: # it's -5 or .5", "um|so|it's|-5|or|.5"),
        ("$2 million & 5%", "$2 million|&|5%"),
        (" ... ?! ", ""),
    ],
)
def test_words_keep_their_spelling_and_lose_their_punctuation(text, words):
    tokens = tokenize(text, cmudict())
    assert "|".join(token.text for token in tokens) == words
    assert all(token.noise == (token.text[0] in "[<({") for token in tokens)
    assert all(token.noise != bool(token.pronunciations) for token in tokens)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1984", "nineteen eighty four"),
        ("1905", "nineteen oh five"),
        ("2005", "two thousand and five"),
        ("101", "a hundred and one"),
        ("101", "one oh one"),
        ("1,200,017", "one million two hundred thousand seventeen"),
        ("007", "zero zero seven"),
        ("22nd", "twenty second"),
        ("1960s", "nineteen sixties"),
        ("3.14", "three point one four"),
        ("$3.50", "three dollars and fifty cents"),
        ("£1", "one pound"),
        ("€5m", "five million euros"),
        ("9:05pm", "nine oh five p. m."),
        ("2½", "two and a half"),
        ("3/4", "three quarters"),
        ("10-12", "ten to twelve"),
        ("2021-03-04", "march fourth twenty twenty one"),
        ("40%", "forty percent"),
        ("5km", "five kilometers"),
        ("1.5s", "one point five seconds"),
        ("119:105", "one hundred nineteen one hundred five"),
        ("B12", "b. twelve"),
        ("VIII", "the eighth"),
        ("St.", "saint"),
        ("e.g.", "for example"),
        ("naïve", "naive"),
        ("cat-shaped", "cat shaped"),
        ("xkcd", "x. k. c. d."),
        ("goin(g)", "going"),
    ],
)
def test_readings(written, spoken):
    (token,) = tokenize(written, cmudict())
    assert said(spoken) in token.pronunciations
    assert len(token.weights) == len(token.pronunciations)


def test_context_adds_readings():
    assert said("third") in tokenize("May 3", cmudict())[1].pronunciations
    assert said("third") not in tokenize("room 3", cmudict())[1].pronunciations
    assert said("w. h. o.") in tokenize("the WHO", cmudict())[1].pronunciations
    assert said("w. h. o.") not in tokenize("THE WHO", cmudict())[1].pronunciations


@given(st.integers(0, 10**15 - 1), st.booleans())
def test_cardinals_add_up(number, conjunction):
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    values = {word: n for n, word in enumerate(f"{small} fifteen sixteen seventeen".split())}
    values |= {"eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
    values |= {"sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90, "and": 0}
    scales = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
    total = group = 0
    for word in numerals.cardinal(number, conjunction=conjunction).split():
        if word in scales:
            total, group = total + group * scales[word], 0
        else:
            group = group * 100 if word == "hundred" else group + values[word]
    assert total + group == number


@pytest.mark.parametrize(
    ("written", "phones"),
    [
        ("yacht's", "Y AA1 T S"),
        ("fridge's", "F R IH1 JH IH0 Z"),
        ("spoon'll", "S P UW1 N AH0 L"),
        ("scrubbin'", "S K R AH1 B IH0 N"),
        ("ummmm", "AH1 M"),
        ("uh-uh", "AH1 AH0"),
        ("mm-hm", "M HH M"),
        ("gonna", "G AH1 N AH0"),
        ("‘cause", "K AH0 Z"),
        ("goin", "G OW1 IH0 N"),
        ("tryna", "T R AY1 N AH0"),
        ("th-", "DH"),
        ("wh-", "W"),
        ("stra-", "S T R EY1"),
    ],
)
def test_words_that_no_lexicon_lists(written, phones):
    assert tuple(phones.split()) in tokenize(written, cmudict())[0].pronunciations


def test_guesses_are_reported_and_corrections_are_obeyed():
    (token,) = tokenize("Zorblax's-own", cmudict())
    assert list(token.guesses) == ["zorblax"]
    corrected = cmudict().overridden_by(Lexicon.from_dict({"zorblax": "Z AA1", "dr": "D ER1"}))
    name, title = tokenize("Zorblax's Dr.", corrected)
    assert (name.pronunciations, name.guesses) == ((("Z", "AA1", "Z"),), {})
    assert title.pronunciations == (("D", "ER1"),)
    with pytest.raises(LexiconError, match="zorblax"):
        tokenize("Zorblax", cmudict(), guess=False)


def test_what_cannot_be_said_is_an_error():
    with pytest.raises(LexiconError, match="你好"):
        tokenize("hello 你好", cmudict())
    spanish = Lexicon.from_dict({"casa": "k a s a", "mesa": "m e s a", "pico": "p i k o"})
    with pytest.raises(LexiconError, match="write it in words"):
        tokenize("casa 12", spanish)


def test_a_lexicon_may_spell_with_punctuation():
    lexicon = Lexicon.from_dict({"?a:b": "ʔ aː b"})
    assert tokenize("?a:b", lexicon)[0].pronunciations == (("ʔ", "aː", "b"),)


@given(st.text("abséIVX019 .,-'’\"$%&/:()[]*_½²!—=#", max_size=25))
def test_no_letter_or_digit_vanishes(text):
    assume(not re.search(r"[A-Z\d]\w*: |\w: .*\w: |[(\[][\d.,:]*[.,:]\d", text))  # labels, times
    tokens = tokenize(text, cmudict())
    kept = "".join(token.text for token in tokens)
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
    for token in tokens:
        assert token.noise or (token.pronunciations and all(token.pronunciations))


def test_phones_in_place_of_words():
    assert [t.text for t in phone_tokens("sil DH AH0 | K spn", ARPABET)] == [
        "DH",
        "AH0",
        "K",
        "spn",
    ]
    assert [t.text for t in phone_tokens("ðə ˈtʃaɪld", IPA)] == ["ð", "ə", "tʃ", "ˈaɪ", "l", "d"]
    with pytest.raises(LexiconError, match="'cat' is no arpabet phone"):
        phone_tokens("DH AH0 cat", ARPABET)


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("pau [epi] /ta/", "p a u e p i t a"),
        ("a ː n ˥˩ ‖ ⁿda", "aː˥˩ n ⁿd a"),
        ("p͡t j͡a h̩͡ŋ ʃ͡ɹ", "p͡t j͡a h̩͡ŋ ʃ ɹ"),
        ("t͡sʷʰaⁿda [noise]", "t͡sʷʰ a ⁿd a [noise]"),
    ],
)
def test_no_phone_is_dropped(text, phones):
    assert [token.text for token in phone_tokens(text, IPA)] == phones.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A: well\nB: yes", "well yes"),
        ("A: well B: yes", "well yes"),
        ("Mary: so John: yes Mary: no John: oh", "so yes no oh"),
        ("Well. SPEAKER_01: yes", "Well yes"),
        ("Mary: well\nJohn Smith: yes", "well yes"),
        ("01 I: well\n02 Speaker 2: yes\n03  no", "well yes no"),
        ("*CHI:\t<I want> [/] it", "I want it"),
        ("Note: he said: go. It is plan B: stay", "Note he said go It is plan B stay"),
        ("I: think so", "I think so"),
        ("so (0.5) we (.) went (pause 0.52) [00:01:02] in (1984)", "so we went in 1984"),
        ("a /unintelligible/ /RD-NAME-2/ /??/ /maybe so/ and/or", "a * * * maybe so and/or"),
        ("[Mm-hm.] [I] [know.] [went ho]me [door slams] ye[ah", "Mm-hm I know went home * yeah"),
        ("[the phone is ringing] [crash] [?]", "* * *"),
        ("°so quiet° ↑ye:ah >too fast< £fu(h)nny£ .hhh (  )", "so quiet yeah too fast funny * *"),
        ("20°C or C# at 3:30", "20°C or C# at 3:30"),
        ("good😀bye ❤️ 👍🏽 👨‍👩‍👧 1️⃣ :D", "good bye"),
    ],
)
def test_transcribers_marks_are_not_speech(text, words):
    assert " ".join("*" if t.noise else t.text for t in tokenize(text, cmudict())) == words


def test_the_words_of_a_numeral_are_not_reported_as_guesses():
    assert not any(token.guesses for token in tokenize("0.5 0 0th 5kHz 3/16", cmudict()))


def test_a_lexicon_may_make_a_word_a_pause_or_a_noise():
    own = Lexicon.from_dict({"PAUSE": "sil", "mumble": "spn", "!SIL": "sil", "<q>": "sp"})
    lexicon = cmudict().overridden_by(own)
    tokens = tokenize("so pause, Mumble !sil <q> [cough]", lexicon)
    assert [token.noise for token in tokens] == [False, True, True, True, True, True]
    assert [token.pause for token in tokens] == [False, True, False, True, True, False]
    spoken_again = lexicon.overridden_by(Lexicon.from_dict({"pause": "P AO1 Z"}))
    assert not tokenize("pause", spoken_again)[0].noise


def test_clitics_come_from_their_entries():
    french = Lexicon.from_dict({"l'": "l", "qu'": "k", "eau": "o", "on": "ɔ̃", "'s": "s", "a": "a"})
    tokens = tokenize("L’eau qu'l'on eau's l'a-on", french)
    assert ["".join(token.pronunciations[0]) for token in tokens] == ["lo", "klɔ̃", "os", "laɔ̃"]
    assert not any(token.guesses for token in tokens)


@pytest.mark.parametrize(
    ("listed", "text", "words"),
    [
        ("好 你 來", "好！你？來；「好」：（你）", "好 你 來 好 你"),
        ("研究 研究生 生命 起源 ok", "研究生命起源OK。", "研究 生命 起源 OK"),
        ("今日 は コーヒー コー です", "今日はコーヒーです", "今日 は コーヒー です"),
        ("กิน ข้าว ก ข", "กินข้าว\u200bกิน", "กิน ข้าว กิน"),
        ("ırmak iki", "IRMAK İki", "IRMAK İki"),
    ],
)
def test_other_scripts_find_their_entries(listed, text, words):
    lexicon = Lexicon.from_dict(dict.fromkeys(listed.split(), "ɕ a"))
    assert [token.text for token in tokenize(text, lexicon, guess=False)] == words.split()
