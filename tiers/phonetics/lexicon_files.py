"""Lexicons as people, spreadsheets and other programs save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tiers import limits
from tiers.errors import FormatError, LexiconError
from tiers.files import read_text
from tiers.phonetics.phone_sets import (
    ARPABET,
    CUSTOM,
    IPA,
    PhoneSet,
    detect_phone_set,
    is_noise,
    is_pause,
    stress_on_vowels,
)
from tiers.phonetics.phones import split_ipa


class Entry(NamedTuple):
    """One pronunciation of a word."""

    word: str
    phones: tuple[str, ...]
    weight: float = 1.0


class Row(NamedTuple):
    line: int
    cells: list[str]


WORD_HEADING = re.compile(
    r"(head|target |key)?words?|orthography|spelling|graphemes?|vocabulary|items?|entry", re.I
)
_PHONES_HEADING = re.compile(
    r"pron(unciations?)?|phones|phonemes|phonetic|(phonetic )?transcription|ipa|arpabet|(x-)?sampa",
    re.I,
)
_WEIGHT_HEADING = re.compile(r"prob(ability)?|weight", re.I)
TITLE_WORD = re.compile(
    r"\b(lexicon|dictionary|pronunciations|vocabulary|words|(word ?)?list)\b", re.I
)
_COMMENT = re.compile(r"\s*(;;;|#(\s|#|$)|//|```|sep=.$)")
_FRACTION = re.compile(r"\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")
_VARIANT_NUMBER = re.compile(r"(?<=\S)\s?\(\d+\)$")
_SYLLABLE_BREAKS = (".", "-", "‿")
# A symbol that its phone set lacks is a slip if it is this rare, and otherwise the user's own.
_MOST_SLIPS = 2


def read_rows(path: Path) -> list[Row]:
    """The lines that say something, cut into cells where the file has a separator."""
    text = read_text(path)
    limits.enforce(
        path, text.count("\n"), limits.LEXICON_ENTRIES, "lines", "keep the words you need"
    )
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(' \t,;|"\u00a0') and not _COMMENT.match(line)
    ]
    sample = [line for _, line in lines[:200]]
    counts = {sign: sum(sign in line for line in sample) for sign in "\t;|,"}
    separator = max(counts, key=lambda sign: counts[sign])
    if 2 * counts[separator] <= len(sample):
        separator = "\t"
    try:
        return [Row(number, _cells(line, separator)) for number, line in lines]
    except csv.Error as error:
        raise FormatError(f"{path}: not a list of words ({error})") from error


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    # A quote that is never closed is SAMPA's stress mark.
    if '"' in line and any(cell.rstrip().endswith('"') for cell in cells):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def column_of(cells: Sequence[str], heading: re.Pattern[str]) -> int | None:
    return next((index for index, cell in enumerate(cells) if heading.fullmatch(cell)), None)


def _under_header(rows: list[Row]) -> list[Row]:
    """The rows below a header, as word, probability and phones; all rows if there is none."""
    for index, row in enumerate(rows[:10]):
        headings = row.cells if len(row.cells) > 1 else row.cells[0].split()
        word, phones = column_of(headings, WORD_HEADING), column_of(headings, _PHONES_HEADING)
        if word is None or phones is None:
            continue
        if len(row.cells) == 1:
            return rows[index + 1 :]
        weight = column_of(headings, _WEIGHT_HEADING)
        # Phones may run on into columns that have no heading.
        end = phones + 1 if any(headings[phones + 1 :]) else None
        columns = [slice(word, word + 1), slice(phones, end)]
        if weight is not None:
            columns.insert(1, slice(weight, weight + 1))
        return [
            Row(line, [cell for part in columns for cell in cells[part]])
            if len(cells) > 1
            else Row(line, cells)
            for line, cells in rows[index + 1 :]
        ]
    return rows


def _entry(row: Row, weighted: bool) -> Entry:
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


def _detected(path: Path, symbols: set[str], prefer: PhoneSet | None) -> PhoneSet:
    try:
        found = detect_phone_set(symbols - set("ˈˌ\"'"), prefer=prefer)
    except LexiconError as error:
        raise LexiconError(f"{path}: {error}") from error
    twins = sorted(symbol for symbol in symbols if symbol.islower() and symbol.upper() in symbols)
    if found == ARPABET and twins:
        raise LexiconError(
            f"{path}: has both {twins[0]!r} and {twins[0].upper()!r}; say --phone-set arpabet if "
            "they are one phone, or --phone-set custom if they are two"
        )
    return found


def _is_prose(tokens: Sequence[str]) -> bool:
    return any(re.search("[a-z]{4}", token, re.I) for token in tokens)


def _is_a_word(text: str) -> bool:
    return bool(re.fullmatch(r"[\w'][^\s\d]{2,}", text))


def _title_rows(rows: list[Row], entries: list[Entry]) -> int:
    """How many of the first rows are a title: text that has neither columns nor phones."""
    if _is_prose(entries[-1].phones):
        return 0
    later = {symbol for entry in entries[5:] or entries[-1:] for symbol in entry.phones}
    for index, (row, entry) in enumerate(zip(rows[:5], entries[:-1], strict=False)):
        cells = list(filter(None, row.cells))
        familiar = 2 * sum(symbol in later for symbol in entry.phones) > len(entry.phones)
        prose = _is_prose(entry.phones) and not " ".join(entry.phones).isupper()
        set_apart = not entry.phones and rows[index + 1].line > row.line + 1
        named = TITLE_WORD.search(cells[0]) and (
            len(cells[0].split()) < 3 or _is_prose(entry.phones)
        )
        if familiar or len(cells) > 1 or not (prose or set_apart or named):
            return index
    return min(5, len(entries) - 1)


def read_entries(
    path: Path, named: PhoneSet | None, prefer: PhoneSet | None
) -> tuple[list[Entry], PhoneSet]:
    """A lexicon file's entries and phone set. Entries for silence and noise are left out."""
    rows = _under_header(read_rows(path))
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
    swapped = sum(" " in e.word and _is_a_word(" ".join(e.phones)) for _, e in spoken)
    if 2 * swapped > len(spoken):
        raise LexiconError(
            f"{path}: the phones seem to come before the words; swap the columns, or head them "
            "'pronunciation' and 'word'"
        )
    counts = Counter(symbol for _, entry in spoken for symbol in entry.phones)
    phone_set = named or _detected(path, set(counts), prefer)
    slips = {
        symbol
        for symbol, count in counts.items()
        if phone_set != CUSTOM and symbol not in phone_set.stress_marks
        if not phone_set.phone(symbol) and (named or count <= _MOST_SLIPS or _is_prose([symbol]))
    }
    for line, entry in spoken:
        _check(entry, slips, phone_set, f"{path}, line {line}")
    entries = [entry for _, entry in spoken]
    if any(symbol[0] in phone_set.stress_marks for symbol in counts):
        entries = [e._replace(phones=stress_on_vowels(e.phones, phone_set)) for e in entries]
    return entries, phone_set


def _check(entry: Entry, slips: set[str], phone_set: PhoneSet, where: str) -> None:
    if not entry.phones or _FRACTION.fullmatch(entry.phones[0]):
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
