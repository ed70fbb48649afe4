"""How one written word may be said: by the lexicon, by its parts, or by a guess."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from tiers.errors import LexiconError
from tiers.phonetics import numerals
from tiers.phonetics.dictionary import headword, in_cmudict, unaccented
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import Pronunciation
from tiers.phonetics.phones import describe

Variants = dict[Pronunciation, float]

# Each variant is a branch of the search graph, and those of a compound multiply.
_MOST_VARIANTS = 12
_LONGEST_WORD = 100


def _table(text: str) -> dict[str, list[str]]:
    rows = (row.strip().split(" ", 1) for row in text.split(";"))
    return {written: spoken.split("/") for written, spoken in rows}


SIGNS = _table(
    """& and; % percent; + plus; = equals; @ at; ° degrees/degree; × times/by; ÷ divided by;
    § section; # number/hash; $ dollars; £ pounds; € euros; ¥ yen; ¢ cents; ± plus or minus"""
)
_ABBREVIATIONS = _table(
    """mr mister; mrs missus; dr doctor/drive; st saint/street; prof professor; mt mount;
    jr junior; sr senior; vs versus; etc et cetera; e.g for example/e. g.; i.e i. e./that is;
    capt captain; lt lieutenant; sgt sergeant; ave avenue; rd road; blvd boulevard;
    dept department; approx approximately; govt government; ltd limited; feb february;
    aug august; sept september; oct october; nov november; dec december; km kilometers/kilometer;
    kg kilograms/kilos; cm centimeters; mg milligrams; ml milliliters; lb pounds/pound;
    lbs pounds; oz ounces/ounce; ft feet/foot; mph miles per hour/m. p. h.; hz hertz;
    khz kilohertz; db decibels/d. b.; hrs hours; w/o without"""
)
_UNITS = _table(
    """m meters/million; mm millimeters; g grams; k thousand; s seconds; ms milliseconds;
    h hours; min minutes; p pence; x times; am a. m.; pm p. m.; c celsius; f fahrenheit"""
)
# Fillers, backchannels and casual forms, as patterns since people draw them out: `ummm`.
_FILLERS = {
    "u+h+": ["AH1", "AH0"],
    "u+h*m+|e+r+m+|e+h+m+": ["AH1 M", "ER1 M", "EH1 M"],
    "e+r+": ["ER1", "AH1"],
    "m{2,}": ["M", "AH0 M"],
    "h+m+": ["HH M", "M", "HH AH1 M"],
    "u?m+-?hu?m+": ["M HH M", "AH0 M HH AH1 M", "M"],
    "m+-m+": ["M M"],
    "u+h+-?hu+h+|unh-?hunh": ["AH0 HH AH1"],
    "u+h+-?u+h+|unh-?unh": ["AH1 AH0"],
    "nuh-?uh": ["N AH1 AH0"],
    "uh-?oh": ["AH1 OW2"],
    "m+-?kay": ["M K EY1"],
    "a+h+|aa+": ["AA1"],
    "o+h{2,}": ["OW1"],
    "oo+h+": ["UW1"],
    "a+w{2,}": ["AO1"],
    "sh+": ["SH"],
    "'cause|'?cuz|'?coz": ["K AH0 Z", "K AH1 Z"],
    "'n'?": ["AH0 N", "N"],
    "goin'?": ["G OW1 IH0 N", "G OW1 N"],
    "gonna": ["G AH1 N AH0", "G AH0 N AH0"],
    "gon'": ["G OW1 N", "G AH0 N"],
    "wanna": ["W AH1 N AH0"],
    "kinda": ["K AY1 N D AH0", "K AY1 N AH0"],
    "tryna": ["T R AY1 N AH0"],
    "finna": ["F IH1 N AH0"],
    "i'm?ma|imma|i'm'a": ["AY1 M AH0"],
    "hafta": ["HH AE1 F T AH0"],
    "useta": ["Y UW1 S T AH0"],
    "musta": ["M AH1 S T AH0"],
    "woulda": ["W UH1 D AH0"],
    "coulda": ["K UH1 D AH0"],
    "shoulda": ["SH UH1 D AH0"],
    "aight|a'ight": ["AY1 T", "AA0 AY1 T"],
    "y'know": ["Y AH0 N OW1"],
}
_FILLER = re.compile("|".join(f"({pattern})" for pattern in _FILLERS))
_CLITICS = {"'s": "Z", "'d": "D", "'ll": "AH0 L", "'ve": "AH0 V", "'re": "ER0"}
_PIECE = re.compile(
    r"[012]?\d:[0-5]\d(?!\d)|\d\d?⁄\d\d?|\d+(?:st|nd|rd|th|'?s)\b"
    rf"|[$£€¥]?{numerals.NUMBER}"
    rf"|[{re.escape(''.join(SIGNS))}]|[^\s\d{re.escape(''.join(SIGNS))}\-–_/⁄\\.,:()\[\]*\"“”]+"
)


def _pieces(word: str) -> list[str]:
    """The numbers, signs and words of a compound."""
    found = _PIECE.findall(word)
    return [piece for piece in found if piece in SIGNS or any(map(str.isalnum, piece))]


def _in_sequence(parts: Iterable[Variants]) -> Variants:
    whole: Variants = {(): 1.0}
    for part in parts:
        longer = [(a + b, p * q) for a, p in whole.items() for b, q in part.items()]
        whole = dict(sorted(longer, key=lambda variant: -variant[1])[:_MOST_VARIANTS])
    return whole


def _either(choices: Iterable[Variants]) -> Variants:
    """Alternatives together. Where they are too many, each keeps its first variants."""
    ranked = sorted(
        (rank, order, phones, weight)
        for order, choice in enumerate(choices)
        for rank, (phones, weight) in enumerate(choice.items())
    )
    merged: Variants = {}
    for _, _, phones, weight in ranked:
        if len(merged) < _MOST_VARIANTS:
            merged.setdefault(phones, weight)
    return merged


class Verbalizer:
    """Reads words aloud with a lexicon. Numerals and abbreviations are read in English only."""

    def __init__(self, lexicon: Lexicon, *, guess: bool = True, mixed_case: bool = True) -> None:
        """Where a text is in `mixed_case`, a short word in capitals may be said as letters."""
        self._lexicon = lexicon
        self._guess = guess
        self._mixed_case = mixed_case
        self._guesses: dict[str, Pronunciation] = {}

    def read(
        self, written: str, *, beside_month: bool = False
    ) -> tuple[Variants, dict[str, Pronunciation]]:
        """A word's pronunciations with their weights, and the guesses that went into them."""
        if len(written) > _LONGEST_WORD:
            raise LexiconError(
                f"{written[:30]!r}... is {len(written)} characters long; put spaces between words"
            )
        self._guesses = {}
        word = headword(written)
        # In Turkish and its neighbours' spelling, İ is the capital of i, and I of ı.
        if "I" in written.replace("İ", "I") and word not in self._lexicon:
            turkic = headword(written.replace("I", "ı").replace("İ", "i"))
            word = turkic if turkic in self._lexicon else word
        numbers = numerals.days(word) if beside_month else numerals.roman(written)
        if numbers and self._lexicon.is_english:
            plain = self._word(word) if beside_month else self._listed(word) or self._spelt(word)
            return _either([*map(self._phrase, numbers), plain]), self._guesses
        variants = self._word(word)
        acronym = self._mixed_case and written.isupper() and 2 <= len(word) <= 4
        if acronym and (word in self._guesses or self._is_as_in_cmudict(word)):
            variants = _either([variants, self._spelt(word)])
        return variants, self._guesses

    def _is_as_in_cmudict(self, word: str) -> bool:
        """CMUdict's entries may gain readings, but the user's own are taken as they are."""
        return self._lexicon.pronunciations(word) == in_cmudict(word)

    def _listed(self, word: str) -> Variants:
        return {entry.phones: entry.weight for entry in self._lexicon.entries(word)}

    def _word(self, word: str) -> Variants:
        listed = self._listed(word)
        filler = _FILLER.fullmatch(word)
        if (filler or word.rstrip(".") in _ABBREVIATIONS) and self._lexicon.is_english:
            return self._special(word, filler, listed)
        return listed or self._unlisted(word)

    def _special(self, word: str, filler: re.Match[str] | None, listed: Variants) -> Variants:
        if listed and not self._is_as_in_cmudict(word):
            return listed
        if filler:
            sounds = list(_FILLERS.values())[(filler.lastindex or 1) - 1]
            said = _either(map(self._sounds, sounds))
        else:
            said = _either(map(self._phrase, _ABBREVIATIONS[word.rstrip(".")]))
        return _either([listed, said]) or self._guessed(word)

    def _unlisted(self, word: str) -> Variants:
        if word.endswith("-"):
            return self._cut_off(word)
        if any(character.isnumeric() or character in SIGNS for character in word):
            return self._with_figures(word)
        for spelling in (unaccented(word), word.replace("-", ""), word + ".", word.strip("'")):
            if spelling != word and not word.endswith("in'") and (listed := self._listed(spelling)):
                return _either([listed, self._joined(word)]) if "-" in word else listed
        if _pieces(word) not in ([word], []):
            return self._joined(word)
        if "'" in word and (with_clitic := self._with_clitic(word)):
            return with_clitic
        if "'" in word and self._lexicon.is_english and (contracted := self._contracted(word)):
            return contracted
        guessed = self._guessed(word)
        if not re.search("[aeiouy]", unaccented(word)) and (spelt := self._spelt(word)):
            self._guesses[word] = next(iter(spelt))
            return _either([spelt, guessed])
        return guessed

    def _guessed(self, word: str) -> Variants:
        if not self._guess:
            raise LexiconError(f"{word!r} is not in the lexicon; add it, or pass it with --lexicon")
        self._guesses[word] = self._lexicon.guess(word)
        return {self._guesses[word]: 1.0}

    def _phrase(self, words: str) -> Variants:
        return _in_sequence(self._listed(word) or self._supplied(word) for word in words.split())

    def _supplied(self, word: str) -> Variants:
        """A word of a reading, such as `nought`. That CMUdict lacks it is no news for the user."""
        return {self._lexicon.guess(word): 1.0} if self._lexicon.is_cmudict else self._guessed(word)

    def _spelt(self, word: str) -> Variants:
        """Letter by letter, if the lexicon has the letters' names as CMUdict does."""
        return _in_sequence(self._listed(letter + ".") for letter in word)

    def _joined(self, word: str) -> Variants:
        if "(" in word:  # CHAT puts what was not said in brackets: `goin(g)`
            spellings = re.sub(r"\(\w+\)", "", word), re.sub("[()]", "", word)
            if word not in spellings:
                return _either(self._word(spelling) for spelling in spellings if spelling)
        pieces = _pieces(word)
        if "." in word and all(len(piece) == 1 for piece in pieces):
            return self._spelt("".join(pieces)) or _in_sequence(map(self._word, pieces))
        if "." in word and self._lexicon.is_english:
            dotted = _pieces(word.replace(".", " dot "))
            return _either(_in_sequence(map(self._word, each)) for each in (pieces, dotted))
        return _in_sequence(map(self._word, pieces))

    def _with_figures(self, word: str) -> Variants:
        if not self._lexicon.is_english:
            raise LexiconError(
                f"{word!r} can only be read out in English: write it in words, or add it to "
                "the lexicon"
            )
        word = unicodedata.normalize("NFKC", re.sub("(?<=\\d)(?=[¼-¾⅐-⅞])", "-", word))
        if readings := SIGNS.get(word) or numerals.readings(word):
            return _either(map(self._phrase, readings))
        pieces = _pieces(word)
        if pieces == [word]:
            return self._guessed(word)
        return _in_sequence(map(self._beside_figures, pieces))

    def _beside_figures(self, piece: str) -> Variants:
        if not piece.isalpha():
            return self._word(piece)
        units = [self._phrase(reading) for reading in _UNITS.get(piece, [])]
        spelt = self._spelt(piece) if len(piece) <= 3 else {}
        if spelt and piece not in self._lexicon and piece not in _ABBREVIATIONS:
            return _either([spelt, *units])
        return _either([spelt, *units, self._word(piece)])

    def _sounds(self, arpabet: str) -> Variants:
        """ARPAbet phones in the lexicon's symbols; nothing, if those are the user's own."""
        symbols = self._lexicon.respelt(arpabet.split())
        return {symbols: 1.0} if symbols else {}

    def _with_clitic(self, word: str) -> Variants:
        """A word with a clitic that has an entry, as `l'` and `'s` have in MFA's dictionaries."""
        first, last = word.index("'") + 1, word.rindex("'")
        for clitic, parts in (
            (word[:first], (word[:first], word[first:])),
            (word[last:], (word[:last], word[last:])),
        ):
            # CMUdict's `'s` is the name of the letter.
            listed = clitic in self._lexicon and all(part.strip("'") for part in parts)
            if listed and not self._is_as_in_cmudict(clitic):
                return _in_sequence(map(self._word, parts))
        return {}

    def _contracted(self, word: str) -> Variants:
        """Possessives, contractions and dropped g's, from the word without them."""
        if word.endswith("in'") and (full := self._listed(word[:-1] + "g")):
            return _in_sequence([{p[:-1]: w for p, w in full.items()}, self._sounds("N")])
        stem, apostrophe, ending = word.rpartition("'")
        clitic = _CLITICS.get(apostrophe + ending)
        if not stem or not clitic or not self._sounds(clitic):
            return {}
        return _either(
            _in_sequence([{phones: weight}, self._sounds(self._assimilated(clitic, phones[-1]))])
            for phones, weight in self._word(stem).items()
        )

    def _assimilated(self, clitic: str, last_symbol: str) -> str:
        last = self._lexicon.phone_set.phone(last_symbol) or describe("ə")
        if clitic == "Z" and last.ipa[-1] in "szʃʒ":
            return "IH0 Z"
        if clitic == "D" and last.ipa in "td":
            return "IH0 D"
        return "S" if clitic == "Z" and not last.voiced else clitic

    def _cut_off(self, word: str) -> Variants:
        """A fragment sounds as the words that start so do, and not as a word of its own would."""
        fragment = re.sub(r"\[.*\]|-+$", "", word)
        if not fragment.isalpha():
            return self._word(fragment)
        starts = self._beginnings(fragment) if self._guess else []
        if not starts:
            return self._word(fragment)
        whole = self._listed(fragment) if re.search("[aeiouy]", fragment) else {}
        variants = _either([dict.fromkeys(starts, 1.0), whole])
        self._guesses[word] = next(iter(variants))
        return variants

    def _beginnings(self, fragment: str) -> list[Pronunciation]:
        entries = self._lexicon.sample(200, prefix=fragment)
        if not entries:
            return []
        # The guess is only trusted for its length: alone, `th` would be read as two letters.
        vowelless = not re.search("[aeiouy]", fragment)
        length = len(self._lexicon.guesser(fragment + "in" * vowelless)) - 2 * vowelless
        starts = Counter(entry.phones[: max(length, 1)] for entry in entries)
        return [phones for phones, count in starts.most_common(4) if count >= 0.02 * len(entries)]
