"""Delimited tables, read as spreadsheets save them and written so that spreadsheets read them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from tiers import limits
from tiers.errors import FormatError
from tiers.files import PathLike, atomic_write, open_text, read_text

SEPARATORS = "\t,;|"
_TITLE_LINES = 30
_MOST_COLUMNS = 2**14  # As in Excel.
_TEXTS = (str, Path)
# A spreadsheet would run these as formulas. A leading apostrophe keeps them text; reading takes
# it off again. A lone sign, or SAMPA's @, is no formula.
_FORMULA = re.compile(r"'*\s*(?:[=+\-].|@.*\()", re.DOTALL)


class TableRow(NamedTuple):
    """The cells of one row by lower-case column name, and where the row is, for messages."""

    place: str
    cells: dict[str, str]


def read_table(
    path: PathLike, required: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> list[TableRow]:
    """The rows under the first line that names all `required` columns.

    `aliases` maps other names that people give a column to ours.
    """
    lines = read_text(path, keep_returns=True).split("\n")
    start, separator, header = _find_header(path, lines, required, aliases or {})
    if repeated := [name for name, times in Counter(header).items() if name and times > 1]:
        raise FormatError(f"{path}, line {start + 1}: two columns mean '{repeated[0]}'; rename one")
    rows = []
    for offset, cells in split_rows(path, lines[start + 1 :], separator):
        place = f"{path}, line {start + offset + 1}"
        cells = [unguarded(cell.strip()) for cell in cells]
        if any(cells[len(header) :]):
            raise FormatError(
                f"{place}: more cells than the header's {len(header)}; "
                f"put quotes around a cell that contains {separator!r}"
            )
        if any(cells) and _column_names(cells, aliases or {}) != header:
            cells += [""] * (len(header) - len(cells))
            rows.append(TableRow(place, dict(zip(header, cells, strict=False))))
    return rows


def has_header(text: str, required: Sequence[str], aliases: Mapping[str, str]) -> bool:
    """Whether `read_table` would find these columns in a file's text."""
    with suppress(FormatError):
        return bool(_find_header("", text.split("\n", _TITLE_LINES), required, aliases))
    return False


def _column_names(cells: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    names = (re.sub(r"[\s_-]+", "_", cell.strip(' \t\r\xa0"#').lower()) for cell in cells)
    return [aliases.get(name, name) for name in names]


def _find_header(
    path: PathLike, lines: list[str], required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            header = _column_names(line.split(separator, _MOST_COLUMNS), aliases)
            if set(required) <= set(header):
                return number, separator, header
    raise FormatError(
        f"{path}: no header line with the column{'s' * (len(required) > 1)} "
        f"{', '.join(required)}; add one, with tabs, commas or semicolons between the columns"
    )


def split_rows(path: PathLike, lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each row's last line, counting from 1, and its cells."""
    csv.field_size_limit(limits.TEXT_FILE_BYTES)
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
        if separator != "\t" or not any(map(_swallowed_rows, rows)):
            return rows
    except csv.Error as error:
        if separator != "\t":
            raise FormatError(
                f"{path}, {reader.line_num} lines below the header: a quotation mark is not "
                'closed; inside a quoted cell, write it twice ("")'
            ) from error
    # Scripts write tab-separated files with no quoting, so the quotation marks are the text's own.
    return [(number, line.split("\t")) for number, line in enumerate(lines, 1)]


def _swallowed_rows(row: tuple[int, list[str]]) -> bool:
    return any("\n" in cell and "\t" in cell for cell in row[1])


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@lru_cache(maxsize=2**16)
def _text_cell(value: str | Path, separator: str) -> str:
    # The csv module leaves a carriage return unquoted unless lines end with one.
    cell = f"'{value}" if _FORMULA.match(str(value)) else str(value)
    return '"' + cell.replace('"', '""') + '"' if re.search(f'["\n\r{separator}]', cell) else cell


def _number_cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    return "" if value is None else str(value)


def print_table(
    stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]], separator: str = "\t"
) -> None:
    """Write rows to an open stream as they come. None and NaN are empty cells."""
    for row in chain([header], rows):
        cells = [
            _text_cell(value, separator) if isinstance(value, _TEXTS) else _number_cell(value)
            for value in row
        ]
        stream.write(separator.join(cells) + "\n")


def tsv_cell(text: str) -> str:
    """One text cell of a tab-separated line, for code that formats many lines itself."""
    return _text_cell(text, "\t")


def separator_for(path: PathLike) -> str:
    """Commas for a `.csv` file and tabs for any other."""
    return "," if Path(path).suffix.lower() == ".csv" else "\t"


def format_table(
    header: Sequence[str], rows: Iterable[Iterable[object]], separator: str = "\t"
) -> str:
    """A table as one string."""
    stream = io.StringIO()
    print_table(stream, header, rows, separator)
    return stream.getvalue()


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table whole or not at all, without holding its rows in memory."""
    with atomic_write(path) as temporary, open_text(temporary) as stream:
        print_table(stream, header, rows, separator_for(path))
