"""Lexicons and word lists as people, spreadsheets and other programs save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tiers.errors import FormatError, LexiconError
from tiers.files import read_text
from tiers.phonetics.phone_sets import (
    CUSTOM,
    IPA,
    PhoneSet,
    detect_phone_set,
    is_noise,
    is_pause,
)
from tiers.phonetics.phones import split_ipa


class Entry(NamedTuple):
    """One pronunciation of a word."""

    word: str
    phones: tuple[str, ...]
    weight: float = 1.0


class _Row(NamedTuple):
    line: int
    cells: list[str]


_WORD_HEADING = re.compile(
    r"(head|target |key)?words?|orthography|spelling|graphemes?|vocabulary|items?|entry", re.I
)
_PHONES_HEADING = re.compile(
    r"pron(unciations?)?|phones|phonemes|phonetic|(phonetic )?transcription|ipa|arpabet|(x-)?sampa",
    re.I,
)
_WEIGHT_HEADING = re.compile(r"prob(ability)?|weight", re.I)
_COMMENT = re.compile(r"\s*(;;;|#(\s|#|$)|//|sep=.$)")
_FRACTION = re.compile(r"\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")
_VARIANT_NUMBER = re.compile(r"(?<=\S)\s?\(\d+\)$")
_SYLLABLE_BREAKS = (".", "-", "‿")
# A symbol that its phone set lacks is a slip if it is this rare, and otherwise the user's own.
_MOST_SLIPS = 2


def _rows(path: Path) -> list[_Row]:
    """The lines that say something, cut into cells where the file has a separator."""
    lines = [
        (number, line)
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if line.strip(' \t,;|"\u00a0') and not _COMMENT.match(line)
    ]
    sample = [line for _, line in lines[:200]]
    counts = {sign: sum(sign in line for line in sample) for sign in "\t;|,"}
    separator = max(counts, key=lambda sign: counts[sign])
    if 2 * counts[separator] <= len(sample):
        separator = "\t"
    try:
        return [_Row(number, _cells(line, separator)) for number, line in lines]
    except csv.Error as error:
        raise FormatError(f"{path}: not a list of words ({error})") from error


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    # A quote that is never closed is SAMPA's stress mark.
    if '"' in line and any(cell.rstrip().endswith('"') for cell in cells):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _column(cells: Sequence[str], heading: re.Pattern[str]) -> int | None:
    return next((index for index, cell in enumerate(cells) if heading.fullmatch(cell)), None)


def _under_header(rows: list[_Row]) -> list[_Row]:
    """The rows below a header, as word, probability and phones; all rows if there is none."""
    for index, row in enumerate(rows[:10]):
        headings = row.cells if len(row.cells) > 1 else row.cells[0].split()
        word, phones = _column(headings, _WORD_HEADING), _column(headings, _PHONES_HEADING)
        if word is None or phones is None:
            continue
        if len(row.cells) == 1:
            return rows[index + 1 :]
        weight = _column(headings, _WEIGHT_HEADING)
        # Phones may run on into columns that have no heading.
        end = phones + 1 if any(headings[phones + 1 :]) else None
        columns = [slice(word, word + 1), slice(phones, end)]
        if weight is not None:
            columns.insert(1, slice(weight, weight + 1))
        return [
            _Row(line, [cell for part in columns for cell in cells[part]])
            if len(cells) > 1
            else _Row(line, cells)
            for line, cells in rows[index + 1 :]
        ]
    return rows


def _entry(row: _Row, weighted: bool) -> Entry:
    cells = [cell for cell in row.cells if cell] or [""]
    word, *rest = cells if len(cells) > 1 else cells[0].split(None, 1) or [""]
    tokens = re.sub(r"\s(# [a-z]{3}.*|#[a-z]{3}.*)", "", " ".join(rest)).split()
    numbers = 0
    # MFA has up to four numbers, and a spreadsheet drops their `.0`; but SAMPA has digits too.
    while numbers < min(4, len(tokens) - 1) and (
        _FRACTION.fullmatch(tokens[numbers])
        or (weighted and tokens[numbers].isdigit() and _is_number(tokens, numbers, cells))
    ):
        numbers += 1
    weight = float(tokens[0].replace(",", ".")) if numbers else 1.0
    return Entry(_VARIANT_NUMBER.sub("", word), _phones(tokens[numbers:]), weight)


def _is_number(tokens: list[str], index: int, cells: list[str]) -> bool:
    return tokens[index] in ("0", "1") or (0 < index < len(cells) - 2 and len(cells) == 6)


def _phones(tokens: list[str]) -> tuple[str, ...]:
    text = " ".join(tokens)
    if text[:1] + text[-1:] in ("//", "[]"):
        tokens = text[1:-1].split()
    if len(tokens) == 1 and not text.isascii() and not IPA.phone(tokens[0]):
        letters = split_ipa(tokens[0])
        if all(map(IPA.phone, letters)):
            return tuple(letters)
    return tuple(token for token in tokens if token not in _SYLLABLE_BREAKS)


def stress_on_vowels(symbols: Sequence[str], phone_set: PhoneSet) -> tuple[str, ...]:
    """Move each stress mark from the start of its syllable to the syllable's vowel."""
    moved, mark = [], ""
    for symbol in symbols:
        if symbol[0] in phone_set.stress_marks:
            mark, symbol = symbol[0], symbol[1:]
        phone = phone_set.phone(symbol)
        if phone and phone.syllabic:
            mark, symbol = "", mark + symbol
        if symbol:
            moved.append(symbol)
    return tuple(moved)


def _detected(path: Path, symbols: set[str], prefer: PhoneSet | None) -> PhoneSet:
    try:
        return detect_phone_set(symbols - set("ˈˌ\"'"), prefer=prefer)
    except LexiconError as error:
        raise LexiconError(f"{path}: {error}") from error


def _title_rows(rows: list[_Row], entries: list[Entry]) -> int:
    """How many of the first rows are a title: text that has neither columns nor phones."""
    for index, (row, entry) in enumerate(zip(rows[:5], entries[:-1], strict=False)):
        later = {symbol for other in entries[index + 1 :] for symbol in other.phones}
        alone = sum(map(bool, row.cells)) == 1
        tabular = sum(map(bool, rows[-1].cells)) > 1
        prose = any(
            len(token) > 3 and token.isalnum() and token.isascii() for token in entry.phones
        )
        familiar = 2 * sum(symbol in later for symbol in entry.phones) > len(entry.phones)
        set_apart = rows[index + 1].line > row.line + 1 or tabular
        if familiar or not alone or not (prose or (set_apart and len(entry.phones) < 2)):
            return index
    return min(5, len(entries) - 1)


def read_entries(
    path: Path, named: PhoneSet | None, prefer: PhoneSet | None
) -> tuple[list[Entry], PhoneSet]:
    """A lexicon file's entries and phone set. Entries for silence and noise are left out."""
    rows = _under_header(_rows(path))
    if not rows:
        raise LexiconError(f"{path}: no entries; each line needs a word and then its phones")
    weighted = any(
        _FRACTION.fullmatch(token) or (token == "1" and len(row.cells) > 2)
        for row in rows[:1000]
        for token in " ".join(row.cells).split()[1:2]
    )
    entries = [_entry(row, weighted) for row in rows]
    title = _title_rows(rows, entries)
    spoken = [
        (row.line, entry)
        for row, entry in zip(rows[title:], entries[title:], strict=True)
        if len(entry.phones) != 1 or not (is_pause(entry.phones[0]) or is_noise(entry.phones[0]))
    ]
    counts = Counter(symbol for _, entry in spoken for symbol in entry.phones)
    phone_set = named or _detected(path, set(counts), prefer)
    slips = {
        symbol
        for symbol, count in counts.items()
        if phone_set != CUSTOM and symbol not in phone_set.stress_marks
        if not phone_set.phone(symbol) and (named or count <= _MOST_SLIPS)
    }
    for line, entry in spoken:
        _check(entry, slips, phone_set, f"{path}, line {line}")
    entries = [entry for _, entry in spoken]
    if any(symbol[0] in phone_set.stress_marks for symbol in counts):
        entries = [e._replace(phones=stress_on_vowels(e.phones, phone_set)) for e in entries]
    return entries, phone_set


def _check(entry: Entry, slips: set[str], phone_set: PhoneSet, where: str) -> None:
    if not entry.phones:
        raise LexiconError(
            f"{where}: {entry.word!r} has no pronunciation; write its phones after it, "
            "separated by spaces"
        )
    if not slips.isdisjoint(entry.phones):
        slip = next(symbol for symbol in entry.phones if symbol in slips)
        raise LexiconError(
            f"{where}: {slip!r} in {entry.word!r} is no {phone_set.name} phone; correct it, or "
            "name the lexicon's phone set with --phone-set (custom, for symbols of your own)"
        )
    if not 0 <= entry.weight <= 1:
        raise LexiconError(f"{where}: the probability {entry.weight:g} is not between 0 and 1")


def read_word_list(path: str | PathLike[str]) -> list[str]:
    """The words or phrases of a list, one a line, as spelt and in order, without repeats."""
    rows = _rows(Path(path))
    column = 0
    for index, row in enumerate(rows[:10]):
        found = _column(row.cells, _WORD_HEADING)
        if found is not None and _is_header(rows, index):
            rows, column = rows[index + 1 :], found
            break
    words: dict[str, str] = {}
    for row in rows:
        cells = row.cells[column : column + 1] if column else list(filter(None, row.cells))[:1]
        for word in filter(None, cells):
            words.setdefault(word.lower(), " ".join(word.split()))
    if not words:
        raise LexiconError(f"{path}: no words; write one word a line")
    return list(words.values())


def _is_header(rows: list[_Row], index: int) -> bool:
    return sum(map(bool, rows[index].cells)) > 1
