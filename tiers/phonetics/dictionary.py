"""Listed words and their pronunciations, and CMUdict, against which English is recognised."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from tiers.files import LEXICONS
from tiers.phonetics.phone_sets import ARPABET, BRENT, CMU_SYMBOLS, SAMPA, PhoneSet, Pronunciation
from tiers.phonetics.phones import Phone, describe, distance, nearest

_APOSTROPHES = str.maketrans("’‘`´ʼ", "'''''")
_LIGATURES = str.maketrans(
    {"æ": "ae", "œ": "oe", "ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"}
)
_FULL_INVENTORY = 36
_ENOUGH_TO_LEARN_FROM = 200
# A lexicon this large in CMUdict's symbols is CMUdict.
_ALL_OF_CMUDICT = 130_000
_ENGLISH_WORDS = ("the", "and", "which", "would", "their", "there", "been", "these")
_INNER_SPACE = "\u00a0"


class Entry(NamedTuple):
    """One pronunciation of a word."""

    word: str
    phones: tuple[str, ...]
    weight: float = 1.0


def plain_apostrophes(text: str) -> str:
    return text.translate(_APOSTROPHES)


def headword(word: str) -> str:
    """The form under which a word is looked up: lower case, with plain apostrophes."""
    if word.isascii() and word.isalpha():
        return word.lower()
    return " ".join(unicodedata.normalize("NFC", plain_apostrophes(word)).lower().split())


def unaccented(word: str) -> str:
    """`café` as `cafe`."""
    letters = unicodedata.normalize("NFKD", word).translate(_LIGATURES)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _key(word: str) -> str:
    return headword(word).replace(" ", _INNER_SPACE) + " "


def _key_of(line: str) -> str:
    return line[: line.index(" ") + 1]


def _entry(line: str) -> Entry:
    text, _, weight = line.partition("\t")
    spelling, *phones = text.split(" ")
    return Entry(spelling.replace(_INNER_SPACE, " "), tuple(phones), float(weight or 1))


def sorted_lines(entries: Iterable[Entry]) -> tuple[list[str], set[str]]:
    """Entries as a Dictionary's lines and symbols. A word's own keep their order, once each."""
    lines: dict[str, str] = {}
    symbols: set[str] = set()
    for entry in entries:
        line = _key(entry.word) + " ".join(entry.phones)
        lines.setdefault(line, line if entry.weight == 1 else f"{line}\t{entry.weight!r}")
        symbols.update(entry.phones)
    return sorted(lines.values(), key=_key_of), symbols


class Dictionary:
    """Words, in any letter case, with their pronunciations in one phone set.

    It is held as sorted lines of text and searched by bisection, so that nothing is parsed on
    loading: a line is the word, its phones, and after a tab any probability other than 1.
    """

    def __init__(self, lines: list[str], symbols: Iterable[str], phone_set: PhoneSet) -> None:
        self.lines = lines
        self.symbols = tuple(sorted(symbols))
        self.phone_set = phone_set

    def _span(self, word: str) -> slice:
        key = _key(word)
        start = bisect_left(self.lines, key)
        return slice(start, bisect_left(self.lines, key[:-1] + "!", start))

    def entries(self, word: str | None = None) -> Iterator[Entry]:
        """The entries of one word, or of all."""
        return map(_entry, self.lines if word is None else self.lines[self._span(word)])

    def pronunciations(self, word: str) -> list[Pronunciation]:
        """The word's pronunciations in the lexicon's order; none if it is unknown."""
        return [entry.phones for entry in self.entries(word)]

    def weights(self, word: str) -> list[float]:
        """The probability of each of the word's pronunciations; 1 where the lexicon gave none."""
        return [entry.weight for entry in self.entries(word)]

    def __contains__(self, word: str) -> bool:
        return bool(self.lines[self._span(word)])

    def __iter__(self) -> Iterator[str]:
        for key, _ in groupby(self.lines, _key_of):
            yield key[:-1].replace(_INNER_SPACE, " ")

    def __len__(self) -> int:
        return self._size

    def __bool__(self) -> bool:
        return bool(self.lines)

    @cached_property
    def _size(self) -> int:
        return sum(1 for _ in groupby(self.lines, _key_of))

    def has_prefix(self, letters: str) -> bool:
        """Whether any word starts so."""
        prefix = _key(letters)[:-1]
        at = bisect_left(self.lines, prefix)
        return at < len(self.lines) and self.lines[at].startswith(prefix)

    def _lines_overridden_by(self, other: Dictionary) -> list[str]:
        lines: list[str] = []
        done = 0
        for key, replacements in groupby(other.lines, _key_of):
            span = self._span(key)
            lines += self.lines[done : span.start]
            lines += replacements
            done = span.stop
        return lines + self.lines[done:]

    @property
    def entry_count(self) -> int:
        return len(self.lines)

    def sample(self, count: int, *, prefix: str = "") -> list[Entry]:
        """At most `count` entries, evenly spread over those that start with `prefix`."""
        start, stop = (bisect_left(self.lines, prefix + end) for end in ("", "\U0010ffff"))
        return list(map(_entry, self.lines[start : stop : (stop - start) // count + 1]))

    @cached_property
    def has_cmudict_symbols(self) -> bool:
        return self.phone_set == ARPABET and set(CMU_SYMBOLS).issuperset(self.symbols)

    @property
    def is_cmudict(self) -> bool:
        return self.has_cmudict_symbols and self.entry_count > _ALL_OF_CMUDICT

    @cached_property
    def is_english(self) -> bool:
        """Whether its words are English, so that numerals are read and words guessed as such."""
        if self.phone_set in (ARPABET, BRENT) and self.entry_count < _ENOUGH_TO_LEARN_FROM:
            return True
        if self.has_cmudict_symbols and all(word in self for word in _ENGLISH_WORDS):
            return True
        probes = self.sample(100)
        if not probes:
            return self.phone_set == SAMPA
        # CMUdict has many foreign words as names, so they must sound as they do there.
        likeness = [self._likeness(e) for e in probes if e.word in cmu_dictionary()]
        # A large dictionary of English is mostly words that CMUdict lacks.
        share = 0.1 if all(word in self for word in _ENGLISH_WORDS) else 0.6
        return len(likeness) >= share * len(probes) and sum(likeness) >= 0.7 * len(likeness)

    def _likeness(self, entry: Entry) -> float:
        """From 0 to 1, how much of a pronunciation is CMUdict's. Unknown symbols may be any."""
        phones = [phone for symbol in entry.phones if (phone := self.phone_set.phone(symbol))]
        if len(phones) < len(entry.phones):
            return 1.0
        said = [sound for phone in phones for sound in _as_in_english(phone)]
        return max(
            SequenceMatcher(None, said, [ARPABET.ipa(symbol) for symbol in listed]).ratio()
            for listed in cmu_dictionary().pronunciations(entry.word)
        )

    @cached_property
    def _inventory(self) -> dict[Phone, str]:
        phones = self.phone_set
        return {phone: phones.bare(s) for s in self.symbols if (phone := phones.phone(s))}

    def respelt(self, arpabet: Sequence[str]) -> Pronunciation:
        """CMUdict's phones in this lexicon's symbols; none if these are all the user's own."""
        if self.has_cmudict_symbols:
            return tuple(arpabet)
        stressed = any(map(self.phone_set.stress, self.symbols))
        symbols: list[str] = []
        for symbol in arpabet if self._inventory else ():
            first, *rest = self._nearest_symbols(symbol)
            stress = ARPABET.stress(symbol) if stressed else None
            symbols += [self.phone_set.with_stress(first, stress), *rest]
        return tuple(symbols)

    def _nearest_symbols(self, arpabet: str) -> list[str]:
        wanted = describe(ARPABET.ipa(arpabet))
        near = nearest(wanted, self._inventory)
        # A handful of words does not show all the phones that English needs.
        if len(self._inventory) >= _FULL_INVENTORY or distance(wanted, near[0]) < 0.5:
            return [self._inventory[phone] for phone in near]
        if self.phone_set == ARPABET:
            bare = ARPABET.bare(arpabet)
            return [bare.lower() if self.symbols[0].islower() else bare]
        return self.phone_set.symbol(wanted).split()


@cache
def _as_in_english(phone: Phone) -> list[str]:
    """A phone as CMUdict would have it, unless it is of a kind that English lacks."""
    if phone.tone or phone.airstream != "pulmonic" or phone.ipa[0] in "yøœʁʀχ":
        return [phone.ipa]
    english = (describe(ARPABET.ipa(symbol)) for symbol in CMU_SYMBOLS)
    return [near.ipa for near in nearest(phone, english)]


@cache
def _cmudict_text() -> str:
    return (LEXICONS / "cmudict.dict").read_text(encoding="utf-8")


def _cmudict_of(text: str) -> Dictionary:
    lines = re.sub(r" #.*", "", re.sub(r"\(\d\)", "", text)).splitlines()
    return Dictionary(sorted(dict.fromkeys(lines), key=_key_of), CMU_SYMBOLS, ARPABET)


@cache
def cmu_dictionary() -> Dictionary:
    return _cmudict_of(_cmudict_text())


@cache
def in_cmudict(word: str) -> list[Pronunciation]:
    """One word's pronunciations in CMUdict, without the time that it takes to load them all."""
    lines = re.findall(rf"\n({re.escape(word)}[ (].*)", _cmudict_text())
    return _cmudict_of("\n".join(lines)).pronunciations(word)
