"""Lexicons as people, spreadsheets and other programs save them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tiers import limits
from tiers.errors import LexiconError, TiersWarning
from tiers.files import read_text
from tiers.phonetics.dictionary import Entry
from tiers.phonetics.phone_sets import (
    ARPABET,
    CUSTOM,
    IPA,
    PhoneSet,
    detect_phone_set,
    marks_on_letters,
    non_speech_kind,
    stress_on_vowels,
)
from tiers.phonetics.phones import is_diacritic, split_ipa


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
_MOST_SLIPS, _SLIPS_PER_ENTRY = 2, 0.001
# With more odd lines than this, it is the file that is wrong.
_ODD_SHARE = 0.25
_ODD_LINES_SHOWN = 10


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
    return [Row(number, _cells(line, separator)) for number, line in lines]


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    # A quote that is never closed is SAMPA's stress mark, or a letter.
    if '"' in line and any(cell.rstrip().endswith('"') for cell in cells):
        with suppress(csv.Error):
            trimmed = re.sub(f'" +(?=[{separator}]|$)', '"', line)
            (cells,) = csv.reader(
                [trimmed], delimiter=separator, skipinitialspace=True, strict=True
            )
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
            Row(line, [cell for part in columns for cell in cells[part] if any(cells[columns[0]])])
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
    if len(tokens) > 1 and tokens[-1] in ("sp", "sil") and len(tokens[0]) < 4:  # as HTK ends words
        tokens = tokens[:-1]
    return tuple(token for token in tokens if token not in _SYLLABLE_BREAKS)


def _detected(path: Path, counts: Counter[str], prefer: PhoneSet | None) -> PhoneSet:
    symbols = set(counts)
    try:
        found = detect_phone_set(symbols - set("ˈˌ\"'"), prefer=prefer)
    except LexiconError as error:
        raise LexiconError(f"{path}: {error}") from error
    rare = _SLIPS_PER_ENTRY * counts.total()
    twins = sorted(s for s in symbols if s.islower() and min(counts[s], counts[s.upper()]) > rare)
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
        named = (
            cells
            and TITLE_WORD.search(cells[0])
            and (len(cells[0].split()) < 3 or _is_prose(entry.phones))
        )
        if familiar or len(cells) > 1 or not (prose or set_apart or named):
            return index
    return min(5, len(entries) - 1)


def read_entries(
    path: Path, named: PhoneSet | None, prefer: PhoneSet | None
) -> tuple[list[Entry], PhoneSet]:
    """A lexicon file's entries and phone set. A few odd lines are left out, with a warning."""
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
    numbered = [(row.line, entry) for row, entry in zip(rows, entries, strict=True)][title:]
    spoken = [(line, entry) for line, entry in numbered if not non_speech_kind(entry.phones)]
    swapped = sum(" " in e.word and _is_a_word(" ".join(e.phones)) for _, e in spoken)
    if 2 * swapped > len(spoken):
        raise LexiconError(
            f"{path}: the phones seem to come before the words; swap the columns, or head them "
            "'pronunciation' and 'word'"
        )
    phone_set = named or _detected(path, _counts(spoken), prefer)
    if phone_set == IPA:
        spoken = _in_segments(spoken)
    counts = _counts(spoken)
    rare = max(_MOST_SLIPS, _SLIPS_PER_ENTRY * len(spoken))
    slips = {
        symbol
        for symbol, count in counts.items()
        if phone_set != CUSTOM and symbol not in phone_set.stress_marks
        if not phone_set.phone(symbol) and (named or count <= rare or _is_prose([symbol]))
    }
    if any(symbol[0] in phone_set.stress_marks for symbol in counts):
        spoken = [(n, e._replace(phones=stress_on_vowels(e.phones, phone_set))) for n, e in spoken]
        slips |= {phone_set.bare(symbol) for symbol in slips}
    faults = {line: fault for line, entry in spoken if (fault := _fault(entry, slips, phone_set))}
    _report(path, faults, len(numbered))
    entries = [entry for line, entry in spoken if line not in faults]
    return entries + [entry for _, entry in numbered if non_speech_kind(entry.phones)], phone_set


def _counts(numbered: list[tuple[int, Entry]]) -> Counter[str]:
    return Counter(symbol for _, entry in numbered for symbol in entry.phones)


def _in_segments(numbered: list[tuple[int, Entry]]) -> list[tuple[int, Entry]]:
    """IPA with one phone to a symbol: WikiPron sets tones apart, and some write `ja` or `əl`."""
    parts = {}
    for symbol in _counts(numbered):
        # Other runs of plain letters, such as `sh`, may not be IPA at all.
        if not IPA.phone(symbol) and (not symbol.isascii() or re.fullmatch("[jw][aeiou]", symbol)):
            letters = [symbol] if is_diacritic(symbol) else split_ipa(symbol)
            if is_diacritic(symbol) or all(map(IPA.phone, letters)):
                parts[symbol] = letters

    def mended(entry: Entry) -> Entry:
        symbols = [part for symbol in entry.phones for part in parts.get(symbol, [symbol])]
        return entry._replace(phones=marks_on_letters(symbols))

    return [(n, e if parts.keys().isdisjoint(e.phones) else mended(e)) for n, e in numbered]


def _fault(entry: Entry, slips: set[str], phone_set: PhoneSet) -> str | None:
    if not entry.word:
        return "the word is missing; write it beside each of its pronunciations"
    if not entry.phones or _FRACTION.fullmatch(entry.phones[0]):
        return (
            f"{entry.word!r} has no pronunciation; write its phones after it, separated by spaces"
        )
    if not slips.isdisjoint(entry.phones):
        slip = next(symbol for symbol in entry.phones if symbol in slips)
        return (
            f"{slip!r} in {entry.word!r} is no {phone_set.name} phone; correct it, or "
            "name the lexicon's phone set with --phone-set (custom, for symbols of your own)"
        )
    if not 0 <= entry.weight <= 1:
        return f"the probability {entry.weight:g} of {entry.word!r} is not between 0 and 1"
    return None


def _report(path: Path, faults: dict[int, str], entry_count: int) -> None:
    if not faults:
        return
    listed = [f"line {line}: {fault}" for line, fault in faults.items()]
    if len(listed) > _ODD_SHARE * entry_count:
        raise LexiconError(f"{path}, {listed[0]}")
    # The advice, after the semicolon, is given once.
    shown = [listed[0], *(each.split("; ")[0] for each in listed[1:_ODD_LINES_SHOWN])]
    if more := list(faults)[_ODD_LINES_SHOWN:]:
        shown.append(f"and lines {', '.join(map(str, more[:100]))}{'...' * (len(more) > 100)}")
    count = f"{len(listed)} lines are" if listed[1:] else "1 line is"
    warnings.warn("\n  ".join([f"{path}: {count} left out", *shown]), TiersWarning, stacklevel=4)
