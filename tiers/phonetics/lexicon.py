"""Words and their pronunciations."""

import json
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tiers.errors import LexiconError
from tiers.files import LEXICONS, write_text
from tiers.phonetics import phone_sets
from tiers.phonetics.lexicon_files import Entry, read_entries
from tiers.phonetics.phone_sets import ARPABET, CMU_SYMBOLS, IPA, PhoneSet, Pronunciation
from tiers.phonetics.phones import Phone, describe, distance, nearest
from tiers.phonetics.word_lists import read_word_list

if TYPE_CHECKING:
    from tiers.phonetics.guessing import Guesser

__all__ = ["Lexicon", "cmudict", "read_lexicon", "read_word_list", "write_lexicon"]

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


def headword(word: str) -> str:
    """The form under which a word is looked up: lower case, with plain apostrophes."""
    if word.isascii() and word.isalpha():
        return word.lower()
    return " ".join(unicodedata.normalize("NFC", word.translate(_APOSTROPHES)).lower().split())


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


class Pronouncer(Protocol):
    """Rules that give IPA for the words that a lexicon does not list."""

    @property
    def symbols(self) -> Iterable[str]:
        """The phones that it uses, as far as they are known beforehand."""

    @property
    def punctuation_letters(self) -> str:
        """The punctuation marks that stand for sounds."""

    def settings(self) -> dict[str, Any]:
        """What a model file keeps of it."""

    def pronounce(self, clauses: Sequence[Sequence[str]]) -> list[list[Pronunciation]]:
        """The pronunciations of every word of the clauses, in one list."""


def _pronouncer(settings: dict[str, Any]) -> Pronouncer:
    from tiers.phonetics.espeak import Espeak

    return Espeak(settings["voice"])


class Lexicon:
    """Words, in any letter case, with their pronunciations in one phone set.

    It is held as sorted lines of text and searched by bisection, so that nothing is parsed on
    loading: a line is the word, its phones, and after a tab any probability other than 1.
    A `pronouncer` says the words that it does not list.
    """

    def __init__(
        self,
        lines: list[str],
        symbols: Iterable[str],
        phone_set: PhoneSet,
        pronouncer: Pronouncer | None = None,
    ) -> None:
        self._lines = lines
        self.symbols = tuple(sorted({*symbols, *(pronouncer.symbols if pronouncer else ())}))
        self.phone_set = phone_set
        self.pronouncer = pronouncer

    @classmethod
    def for_language(cls, code: str) -> "Lexicon":
        """Pronounces ordinary spelling in IPA, through eSpeak NG. English is CMUdict."""
        from tiers.phonetics.espeak import Espeak, voice_for

        if re.match(r"eng?([-_]|$)", code.strip().lower()):
            return cmudict()
        return cls([], (), IPA, Espeak(voice_for(code)))

    @classmethod
    def from_entries(cls, entries: Iterable[Entry], phone_set: PhoneSet) -> "Lexicon":
        """A lexicon of entries; a word's pronunciations keep their order, without repeats."""
        lines: dict[str, str] = {}
        symbols: set[str] = set()
        for entry in entries:
            line = _key(entry.word) + " ".join(entry.phones)
            lines.setdefault(line, line if entry.weight == 1 else f"{line}\t{entry.weight!r}")
            symbols.update(entry.phones)
        return cls(sorted(lines.values(), key=_key_of), symbols, phone_set)

    @classmethod
    def from_dict(
        cls, words: Mapping[str, str | Sequence[str]], *, phone_set: str | PhoneSet | None = None
    ) -> "Lexicon":
        """A lexicon of one pronunciation a word, given as symbols or as a string with spaces."""
        entries = [
            Entry(word, tuple(phones.split() if isinstance(phones, str) else phones))
            for word, phones in words.items()
        ]
        symbols = (symbol for entry in entries for symbol in entry.phones)
        chosen = phone_sets.phone_set(phone_set or phone_sets.detect_phone_set(symbols))
        return cls.from_entries(entries, chosen)

    @classmethod
    def from_text(cls, text: str, phone_set: str | PhoneSet) -> "Lexicon":
        """The inverse of `to_text`. People's files go through `read_lexicon`."""
        lines = text.split("\n")
        symbols, _, rules = lines.pop(0).partition("\t")
        pronouncer = _pronouncer(json.loads(rules)) if rules else None
        return cls(lines, symbols.split(), phone_sets.phone_set(phone_set), pronouncer)

    def to_text(self) -> str:
        """The form in which a model stores its lexicon."""
        rules = f"\t{json.dumps(self.pronouncer.settings())}" if self.pronouncer else ""
        return "\n".join([" ".join(self.symbols) + rules, *self._lines])

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon.from_text, (self.to_text(), self.phone_set)

    def _span(self, word: str) -> slice:
        key = _key(word)
        start = bisect_left(self._lines, key)
        return slice(start, bisect_left(self._lines, key[:-1] + "!", start))

    def entries(self, word: str | None = None) -> Iterator[Entry]:
        """The entries of one word, or of all."""
        return map(_entry, self._lines if word is None else self._lines[self._span(word)])

    def pronunciations(self, word: str) -> list[Pronunciation]:
        """The word's pronunciations in the lexicon's order; none if it is unknown."""
        return [entry.phones for entry in self.entries(word)]

    def weights(self, word: str) -> list[float]:
        """The probability of each of the word's pronunciations; 1 where the lexicon gave none."""
        return [entry.weight for entry in self.entries(word)]

    def __contains__(self, word: str) -> bool:
        return bool(self._lines[self._span(word)])

    def __iter__(self) -> Iterator[str]:
        for key, _ in groupby(self._lines, _key_of):
            yield key[:-1].replace(_INNER_SPACE, " ")

    def __len__(self) -> int:
        return self._size

    def __bool__(self) -> bool:
        return bool(self._lines or self.pronouncer)

    @cached_property
    def _size(self) -> int:
        return sum(1 for _ in groupby(self._lines, _key_of))

    def __repr__(self) -> str:
        others = f", and {self.pronouncer} for others" if self.pronouncer else ""
        return f"<Lexicon of {len(self)} words in {self.phone_set.name}{others}>"

    def overridden_by(self, other: "Lexicon") -> "Lexicon":
        """This lexicon with `other`'s words in place of its own.

        It is just `other` where that is another language, or lists words in another phone set
        than a lexicon that has no pronouncer.
        """
        if other.pronouncer != self.pronouncer and (other.pronouncer or other.is_cmudict):
            return other
        if other.phone_set != self.phone_set:
            return self.overridden_by(other._in_ipa()) if self.pronouncer else other
        lines: list[str] = []
        done = 0
        for key, replacements in groupby(other._lines, _key_of):
            span = self._span(key)
            lines += self._lines[done : span.start]
            lines += replacements
            done = span.stop
        lines += self._lines[done:]
        return Lexicon(lines, {*self.symbols, *other.symbols}, self.phone_set, self.pronouncer)

    def _in_ipa(self) -> "Lexicon":
        ipa = {symbol: self.phone_set.ipa(symbol, stress=True) for symbol in self.symbols}
        entries = (
            e._replace(phones=tuple(ipa.get(s, s) for s in e.phones)) for e in self.entries()
        )
        return Lexicon.from_entries(entries, IPA)

    @property
    def entry_count(self) -> int:
        return len(self._lines)

    def sample(self, count: int, *, prefix: str = "") -> list[Entry]:
        """At most `count` entries, evenly spread over those that start with `prefix`."""
        start, stop = (bisect_left(self._lines, prefix + end) for end in ("", "\U0010ffff"))
        return list(map(_entry, self._lines[start : stop : (stop - start) // count + 1]))

    @cached_property
    def has_cmudict_symbols(self) -> bool:
        return self.phone_set == ARPABET and set(CMU_SYMBOLS).issuperset(self.symbols)

    @property
    def is_cmudict(self) -> bool:
        return self.has_cmudict_symbols and self.entry_count > _ALL_OF_CMUDICT

    @cached_property
    def is_english(self) -> bool:
        """Whether its words are English, so that numerals are read and words guessed as such."""
        if self.pronouncer:
            return False
        if all(word in self for word in _ENGLISH_WORDS):
            return True
        if self.has_cmudict_symbols and self.entry_count < _ENOUGH_TO_LEARN_FROM:
            return True
        # CMUdict has many foreign words as names, so the phones must look English too.
        sounds = "".join(phone.ipa for phone in self._inventory)
        vowels = "".join(phone.ipa for phone in self._inventory if phone.is_vowel)
        if set(sounds) & set("yøœʁʀχ˥˦˧˨˩") or (len(vowels) > 2 and set(vowels) <= set("aeɛioɔu")):
            return False
        probes = self.sample(100)
        return sum(entry.word in cmudict() for entry in probes) >= 0.6 * len(probes)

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

    @cached_property
    def guesser(self) -> "Guesser":
        """What guesses the words that this lexicon lacks; made on first use."""
        from tiers.phonetics.guessing import guesser_for

        return guesser_for(self)

    def guess(self, word: str) -> Pronunciation:
        """A pronunciation from the word's spelling, in this lexicon's symbols."""
        if self.pronouncer:
            phones = next(iter(self.pronouncer.pronounce([[word]])[0]), ())
        else:
            phones = self.guesser(headword(word))
        if not phones:
            raise LexiconError(
                f"{word!r} has no pronunciation, and none can be guessed from its spelling: "
                "add it to a lexicon and pass that with --lexicon"
            )
        return phones


def read_lexicon(
    path: str | PathLike[str],
    *,
    phone_set: str | PhoneSet | None = None,
    prefer: PhoneSet | None = None,
) -> Lexicon:
    """Read a lexicon file. Its phone set is detected, unless named; `prefer` settles a tie."""
    named = phone_sets.phone_set(phone_set) if phone_set else None
    return Lexicon.from_entries(*read_entries(Path(path), named, prefer))


def write_lexicon(
    lexicon: Lexicon | Mapping[str, Sequence[str]], path: str | PathLike[str]
) -> None:
    """Write a lexicon, or a mapping from words to phones, as tab-separated text that MFA reads."""
    if isinstance(lexicon, Lexicon):
        entries = list(lexicon.entries())
    else:
        entries = [Entry(word, tuple(lexicon[word])) for word in sorted(lexicon, key=headword)]
    weighted = any(entry.weight != 1 for entry in entries)
    lines = (
        "\t".join([entry.word, *[repr(entry.weight)] * weighted, " ".join(entry.phones)]) + "\n"
        for entry in entries
    )
    write_text(path, "".join(lines))


@cache
def _cmudict_text() -> str:
    return (LEXICONS / "cmudict.dict").read_text(encoding="utf-8")


def _cmudict_of(text: str) -> Lexicon:
    lines = re.sub(r" #.*", "", re.sub(r"\(\d\)", "", text)).splitlines()
    return Lexicon(sorted(dict.fromkeys(lines), key=_key_of), CMU_SYMBOLS, ARPABET)


@cache
def cmudict() -> Lexicon:
    """The CMU Pronouncing Dictionary: American English in ARPAbet, with stress."""
    return _cmudict_of(_cmudict_text())


@cache
def in_cmudict(word: str) -> list[Pronunciation]:
    """One word's pronunciations in CMUdict, without the time that it takes to load them all."""
    lines = re.findall(rf"\n({re.escape(word)}[ (].*)", _cmudict_text())
    return _cmudict_of("\n".join(lines)).pronunciations(word)
