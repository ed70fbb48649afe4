"""Lexicons: the words that are listed, and a way to pronounce the others."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tiers.errors import LexiconError
from tiers.files import write_text
from tiers.phonetics import phone_sets
from tiers.phonetics.dictionary import (
    Dictionary,
    Entry,
    cmu_dictionary,
    headword,
    in_cmudict,
    sorted_lines,
    unaccented,
)
from tiers.phonetics.lexicon_files import read_entries
from tiers.phonetics.phone_sets import ARPABET, CMU_SYMBOLS, IPA, PhoneSet, Pronunciation
from tiers.phonetics.word_lists import read_word_list

if TYPE_CHECKING:
    from tiers.phonetics.guessing import Guesser

__all__ = [
    "Entry",
    "Lexicon",
    "Pronunciation",
    "cmudict",
    "headword",
    "in_cmudict",
    "read_letters",
    "read_lexicon",
    "read_word_list",
    "unaccented",
    "write_lexicon",
]


class Pronouncer(Protocol):
    """Rules that give IPA for the words that a lexicon does not list."""

    @property
    def symbols(self) -> Iterable[str]:
        """The phones that it uses, as far as they are known beforehand."""

    @property
    def graphemes(self) -> Iterable[str]:
        """Spellings that stand for sounds, even if they have punctuation marks in them."""

    @property
    def uses_context(self) -> bool:
        """Whether a word's neighbours matter, so that it needs to see listed words too."""

    @property
    def reads_han(self) -> bool:
        """Whether it can say Chinese characters one by one."""

    def settings(self) -> dict[str, Any]:
        """What a model file keeps of it."""

    def pronounce(self, clauses: Sequence[Sequence[str]]) -> list[list[Pronunciation]]:
        """The pronunciations of every word of the clauses, in one list."""


def _pronouncer(settings: dict[str, Any]) -> Pronouncer | None:
    if "voice" in settings:
        from tiers.phonetics.espeak import Espeak

        return Espeak(str(settings["voice"]))
    if "letters" in settings:
        from tiers.phonetics.letters import LetterTable

        return LetterTable.of(settings["letters"])
    return None


class Lexicon(Dictionary):
    """Words, in any letter case, with their pronunciations in one phone set.

    Words that it does not list are said by its `pronouncer`, or else guessed from those that it
    does. `non_speech` has `sil` for the words that stand for a pause, and `spn` for a noise.
    """

    def __init__(
        self,
        lines: list[str],
        symbols: Iterable[str],
        phone_set: PhoneSet,
        pronouncer: Pronouncer | None = None,
        non_speech: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(lines, {*symbols, *(pronouncer.symbols if pronouncer else ())}, phone_set)
        self.pronouncer = pronouncer
        self.non_speech = dict(non_speech or {})

    @classmethod
    def for_language(cls, code: str) -> Lexicon:
        """Pronounces ordinary spelling in IPA, through eSpeak NG. English is CMUdict."""
        from tiers.phonetics.espeak import Espeak, voice_for

        if re.match(r"eng?([-_]|$)", code.strip().lower()):
            return cmudict()
        return cls([], (), IPA, Espeak(voice_for(code)))

    @classmethod
    def from_entries(cls, entries: Iterable[Entry], phone_set: PhoneSet) -> Lexicon:
        """A lexicon of entries; a word's pronunciations keep their order, without repeats."""
        spoken, non_speech = [], {}
        for entry in entries:
            if kind := phone_sets.non_speech_kind(entry.phones):
                non_speech[headword(entry.word)] = kind
            else:
                spoken.append(entry)
        lexicon = cls(*sorted_lines(spoken), phone_set)
        lexicon.non_speech = {w: kind for w, kind in non_speech.items() if w not in lexicon}
        return lexicon

    @classmethod
    def from_dict(
        cls, words: Mapping[str, str | Sequence[str]], *, phone_set: str | PhoneSet | None = None
    ) -> Lexicon:
        """A lexicon of one pronunciation a word, given as symbols or as a string with spaces."""
        entries = [
            Entry(word, tuple(phones.split() if isinstance(phones, str) else phones))
            for word, phones in words.items()
        ]
        symbols = (symbol for entry in entries for symbol in entry.phones)
        chosen = phone_sets.phone_set(phone_set or phone_sets.detect_phone_set(symbols))
        return cls.from_entries(entries, chosen)

    @classmethod
    def from_text(cls, text: str, phone_set: str | PhoneSet) -> Lexicon:
        """The inverse of `to_text`. People's files go through `read_lexicon`."""
        lines = text.split("\n")
        symbols, _, extras = lines.pop(0).partition("\t")
        try:
            settings = json.loads(extras or "{}")
            others = _pronouncer(settings), dict(settings.get("non_speech", {}))
        except (ValueError, TypeError, AttributeError) as error:
            raise LexiconError(f"the stored lexicon is damaged ({error})") from error
        return cls(lines, symbols.split(), phone_sets.phone_set(phone_set), *others)

    def to_text(self) -> str:
        """As a model stores it: its symbols and settings, then its lines."""
        settings = self.pronouncer.settings() if self.pronouncer else {}
        settings |= {"non_speech": self.non_speech} if self.non_speech else {}
        extras = f"\t{json.dumps(settings)}" if settings else ""
        return "\n".join([" ".join(self.symbols) + extras, *self.lines])

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon.from_text, (self.to_text(), self.phone_set)

    def __bool__(self) -> bool:
        return bool(self.lines or self.pronouncer or self.non_speech)

    def __repr__(self) -> str:
        others = f", and {self.pronouncer} for others" if self.pronouncer else ""
        return f"<Lexicon of {len(self)} words in {self.phone_set.name}{others}>"

    def overridden_by(self, other: Lexicon) -> Lexicon:
        """This lexicon with `other`'s words in place of its own.

        It is just `other` where that is another language, or lists words in another phone set
        than a lexicon that has no pronouncer.
        """
        if other.pronouncer != self.pronouncer and (other.pronouncer or other.is_cmudict):
            return other
        if other.phone_set != self.phone_set and self.pronouncer:
            other = other._in_ipa()
        elif other.phone_set != self.phone_set and (other.lines or not other.non_speech):
            return other
        non_speech = {word: kind for word, kind in self.non_speech.items() if word not in other}
        return Lexicon(
            self._lines_overridden_by(other),
            {*self.symbols, *other.symbols},
            self.phone_set,
            self.pronouncer,
            non_speech | other.non_speech,
        )

    def _in_ipa(self) -> Lexicon:
        ipa = {symbol: self.phone_set.ipa(symbol, stress=True) for symbol in self.symbols}
        entries = (
            e._replace(phones=tuple(ipa.get(s, s) for s in e.phones)) for e in self.entries()
        )
        return Lexicon(*sorted_lines(entries), IPA, None, self.non_speech)

    @cached_property
    def is_english(self) -> bool:
        """Whether its words are English, so that numerals are read and words guessed as such."""
        return not self.pronouncer and super().is_english

    @cached_property
    def guesser(self) -> Guesser:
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


def read_letters(path: str | PathLike[str]) -> Lexicon:
    """A lexicon that pronounces by a table with the columns `Grapheme` and `IPA`."""
    from tiers.phonetics.letters import read_letter_table

    return Lexicon([], (), IPA, read_letter_table(Path(path)))


def write_lexicon(
    lexicon: Lexicon | Mapping[str, Sequence[str]], path: str | PathLike[str]
) -> None:
    """Write a lexicon, or a mapping from words to phones, as tab-separated text that MFA reads."""
    if isinstance(lexicon, Lexicon):
        entries = [Entry(word, (kind,)) for word, kind in lexicon.non_speech.items()]
        entries += (e for e in lexicon.entries() if e.word not in lexicon.non_speech)
    else:
        entries = [Entry(word, tuple(lexicon[word])) for word in sorted(lexicon, key=headword)]
    weighted = any(entry.weight != 1 for entry in entries)
    lines = (
        "\t".join([entry.word, *[repr(entry.weight)] * weighted, " ".join(entry.phones)]) + "\n"
        for entry in entries
    )
    write_text(path, "".join(lines))


@cache
def cmudict() -> Lexicon:
    """The CMU Pronouncing Dictionary: American English in ARPAbet, with stress."""
    return Lexicon(cmu_dictionary().lines, CMU_SYMBOLS, ARPABET)
