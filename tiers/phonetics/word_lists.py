"""Word lists as people and spreadsheets save them."""

import re
from os import PathLike
from pathlib import Path

from tiers.errors import LexiconError
from tiers.phonetics.lexicon_files import TITLE_WORD, WORD_HEADING, Row, column_of, read_rows


def read_word_list(path: str | PathLike[str]) -> list[str]:
    """The words or phrases of a list, one a line, as spelt and in order, without repeats."""
    rows = read_rows(Path(path))
    header = next((n for n in range(min(10, len(rows))) if _is_header(path, rows, n)), None)
    if header is None:
        found = _first_cells(path, _below_title(rows))
    else:
        column = column_of(rows[header].cells, WORD_HEADING) or 0
        found = [cell for row in rows[header + 1 :] for cell in row.cells[column : column + 1]]
    words: dict[str, str] = {}
    for word in filter(None, found):
        words.setdefault(word.lower(), " ".join(word.split()))
    if not words:
        raise LexiconError(f"{path}: no words; write one word a line")
    return list(words.values())


def _text(row: Row) -> str:
    return " ".join(filter(None, row.cells))


def _below_title(rows: list[Row]) -> list[Row]:
    """A title has several words, and says what it is or stands apart from a list of single ones."""
    for index, row in enumerate(rows[:5][: len(rows) - 1]):
        text = _text(row)
        singles = all(" " not in _text(later) for later in rows[5:50] or rows[-1:])
        apart = rows[index + 1].line > row.line + 1 and rows[-1].line < len(rows) + 10
        titled = TITLE_WORD.search(text) or (singles and (apart or len(text.split()) > 3))
        if sum(map(bool, row.cells)) > 1 or not (text.endswith(":") or (" " in text and titled)):
            return rows[index:]
    return rows[min(5, len(rows) - 1) :]


def _is_header(path: object, rows: list[Row], index: int) -> bool:
    row, below = rows[index], [_text(later) for later in rows[index + 1 : index + 50]]
    column = column_of(row.cells, WORD_HEADING)
    if column is None or not below:
        return False
    heading = row.cells[column]
    if sum(map(bool, row.cells)) > 1:
        # Beside the word `word` there would be a number or phones, and rows like it above.
        data = any(re.search(r"\d|\b\w \w", cell) for cell in row.cells)
        return not data and all(sum(map(bool, above.cells)) == 1 for above in rows[:index])
    if _below_title(rows)[0].line < row.line:
        return False
    if len(below) > 1 and [heading, *below] == sorted([heading, *below], key=str.lower):
        return False
    restyled = all(text.islower() != heading.islower() for text in below)
    if index or restyled or str(path).lower().endswith((".csv", ".tsv")):
        return True
    raise LexiconError(
        f"{path}, line {row.line}: {heading!r} may be a header or one of the words; "
        "delete it, or move it further down"
    )


def _first_cells(path: object, rows: list[Row]) -> list[str]:
    """Each row's word, which may have numbers or a pronunciation beside it."""
    table = [[cell for cell in row.cells if cell] for row in rows]
    texts = [
        [cell for cell in cells if not re.fullmatch(r"[\d.,]+", cell)] or cells for cells in table
    ]
    if len(texts) == 1:
        return texts[0]
    others = [cell for cells in texts for cell in cells[1:]]
    if others and not any(" " in cell for cell in others):
        raise LexiconError(
            f"{path}: has several words on a line; write one a line, or head their column 'word'"
        )
    return [cells[0] for cells in texts if cells]
