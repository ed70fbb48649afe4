"""Pronouncing by a table of letters and their sounds: an orthography profile."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

from tiers.errors import LexiconError
from tiers.phonetics.dictionary import plain_apostrophes
from tiers.phonetics.lexicon_files import Row, column_of, read_rows
from tiers.phonetics.phone_sets import IPA, Pronunciation, marks_on_letters, stress_on_vowels
from tiers.phonetics.phones import STRESS_MARKS, is_diacritic, is_tone, split_ipa

_GRAPHEME_HEADING = re.compile(r"graphemes?|letters?|orthography|orth|spelling", re.I)
_IPA_HEADINGS = re.compile("ipa", re.I), re.compile(r"phon(eme|e)?s?|sounds?|mapping", re.I)
_SILENT = ("", "null", "∅", "-", "+", "_")
_MOST_VARIANTS = 12
# A profile's `^` and `$`, as characters that no word has.
_START, _END = "\x02", "\x03"


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _folded(text: str) -> str:
    return plain_apostrophes(text).lower()


@dataclass(frozen=True)
class LetterTable:
    """Pronounces words from left to right, by the longest grapheme that matches."""

    sounds: dict[str, list[Pronunciation]]

    uses_context = False
    reads_han = True

    @classmethod
    def of(cls, sounds: Mapping[str, Iterable[Iterable[str]]]) -> LetterTable:
        return cls({grapheme: list(map(tuple, each)) for grapheme, each in sounds.items()})

    def __str__(self) -> str:
        return f"a table of {len(self.sounds)} letters"

    @property
    def symbols(self) -> set[str]:
        return set(filter(IPA.phone, chain(*chain(*self.sounds.values()))))

    @property
    def graphemes(self) -> list[str]:
        return [grapheme.strip(_START + _END) for grapheme, s in self.sounds.items() if any(s)]

    def settings(self) -> dict[str, Any]:
        return {"letters": self.sounds}

    @cached_property
    def _any_case(self) -> dict[str, list[Pronunciation]]:
        # Where a table tells N from n, it is n that stands for both in other graphemes.
        ranked = sorted(self.sounds, key=lambda grapheme: grapheme == _folded(grapheme))
        return {_folded(grapheme): self.sounds[grapheme] for grapheme in ranked}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.sounds), default=0)

    def pronounce(self, clauses: Sequence[Sequence[str]]) -> list[list[Pronunciation]]:
        words = list(chain(*clauses))
        said = {word: self._pronunciations(word) for word in dict.fromkeys(words)}
        return [said[word] for word in words]

    def _pronunciations(self, word: str) -> list[Pronunciation]:
        text, at = _START + _decomposed(word) + _END, 0
        parts: list[list[Pronunciation]] = []
        while at < len(text):
            size, sounds = self._match(text, at)
            if sounds:
                parts.append(sounds)
            elif not _is_silent(text, at, parts):
                raise LexiconError(
                    f"the table of letters has no {_letter_at(text, at)!r}, which is in {word!r}: "
                    "add a row for it, or put the word in a lexicon"
                )
            at += size
        variants = (_phones(list(chain(*each))) for each in islice(product(*parts), _MOST_VARIANTS))
        return list(dict.fromkeys(filter(None, variants)))

    def _match(self, text: str, at: int) -> tuple[int, list[Pronunciation] | None]:
        for size in range(min(self._longest, len(text) - at), 0, -1):
            letters = text[at : at + size]
            if sounds := self.sounds.get(letters) or self._any_case.get(_folded(letters)):
                return size, sounds
        return 1, None


def _is_silent(text: str, at: int, before: list[list[Pronunciation]]) -> bool:
    """A table need not list punctuation, nor the accents that mark a vowel's stress or tone."""
    if text[at] in "\u0300\u0301" and before and before[-1][0]:
        phone = IPA.phone(before[-1][0][-1])
        return phone is not None and phone.syllabic
    return unicodedata.category(text[at])[0] not in "LMN"


def _letter_at(text: str, at: int) -> str:
    start, stop = at, at + 1
    while unicodedata.combining(text[start]):
        start -= 1
    while unicodedata.combining(text[stop]):
        stop += 1
    return unicodedata.normalize("NFC", text[start:stop])


def _phones(symbols: list[str]) -> Pronunciation:
    """A letter that stands for a mark, such as length or ʲ, changes the phone before it."""
    joined: list[str] = []
    for symbol in symbols:
        if joined and is_diacritic(symbol) and not is_tone(symbol):
            joined[-1] += symbol
        else:
            joined.append(symbol)
    phones = stress_on_vowels(marks_on_letters(joined), IPA)
    return tuple(IPA.ipa(symbol, stress=True) for symbol in phones)


def read_letter_table(path: Path) -> LetterTable:
    """Read an orthography profile. A grapheme with several rows has several sounds."""
    sounds: dict[str, list[Pronunciation]] = {}
    for line, written, ipa in _columns(path, read_rows(path)):
        found = [_sound(each, f"{path}, line {line}") for each in re.split("[,~]", ipa)]
        grapheme = _decomposed(written).replace("◌", "")
        grapheme = re.sub(r"(?<=.)\$$", _END, re.sub(r"^\^(?=.)", _START, grapheme))
        if grapheme:
            sounds[grapheme] = list(dict.fromkeys([*sounds.get(grapheme, []), *found]))
        elif any(found):
            raise LexiconError(
                f"{path}, line {line}: {ipa!r} has no grapheme. If that is an apostrophe, which "
                "spreadsheets take for their own, type two"
            )
    if not any(chain(*sounds.values())):
        raise LexiconError(f"{path}: has no sounds; each row needs a grapheme and its IPA")
    return LetterTable(sounds)


def _columns(path: Path, rows: list[Row]) -> list[tuple[int, str, str]]:
    """The line, grapheme and IPA of each row below the header."""
    for index, row in enumerate(rows[:10]):
        headings = row.cells if len(row.cells) > 1 else row.cells[0].split()
        grapheme = column_of(headings, _GRAPHEME_HEADING)
        ipa = next((at for h in _IPA_HEADINGS if (at := column_of(headings, h)) is not None), None)
        if grapheme is None or ipa is None:
            continue
        found = []
        for line, cells in rows[index + 1 :]:
            cells = cells if len(cells) > 1 else cells[0].split(None, len(headings) - 1)
            cells = cells + [""] * len(headings)
            found.append((line, cells[grapheme], cells[ipa]))
        return found
    raise LexiconError(f"{path}: needs a header row with the columns Grapheme and IPA")


def _sound(cell: str, where: str) -> Pronunciation:
    symbols: list[str] = []
    for written in cell.strip().strip("/[]").replace("◌", "").split():
        # Lexibank's profiles write the source's symbol, a slash, and the sound.
        symbol = written.rpartition("/")[2]
        if symbol.lower() not in _SILENT:
            symbols += [symbol] if IPA.phone(symbol) or is_diacritic(symbol) else split_ipa(symbol)
    for symbol in symbols:
        if not (IPA.phone(symbol) or is_diacritic(symbol) or symbol in STRESS_MARKS):
            raise LexiconError(f"{where}: {symbol!r} in {cell!r} is no IPA phone; correct it")
    return tuple(symbols)
