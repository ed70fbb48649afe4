"""Annotations as tables: one row per interval, and the only format that keeps confidences."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from tiers.annotation import COLUMNS, Annotation, Interval
from tiers.errors import FormatError
from tiers.files import PathLike, read_text
from tiers.formats.times import ordered_tier, parse_clock, parse_time, spanning
from tiers.io.tables import SEPARATORS, TableRow, format_table, has_header, read_table, split_rows

TIME_ALIASES = dict.fromkeys(["tmin", "begin", "start_time", "begin_time", "sttime"], "start")
TIME_ALIASES |= dict.fromkeys(["tmax", "end_time", "entime"], "end")
# Praat's "Down to Table", MFA's CSV output and CORAAL's transcripts use these.
_ALIASES = TIME_ALIASES | {"type": "tier", "spkr": "speaker", "participant": "speaker"}
_ALIASES |= dict.fromkeys(["text", "content"], "label")
_REQUIRED = ("start", "end", "label")
_TIME = r' *+"?-?[\d.][\d:.,]*?(?:[eE][-+]?\d++)?"? *+'


def is_timed_table(path: PathLike) -> bool:
    """Whether a text file has columns of times and labels."""
    text = read_text(path)
    return has_header(text, _REQUIRED, _ALIASES) or _layout(text) is not None


def read(path: PathLike) -> Annotation:
    text = read_text(path)
    if not has_header(text, _REQUIRED, _ALIASES) and (layout := _layout(text)):
        rows = list(_headless_rows(path, text, *layout))
    else:
        rows = read_table(path, _REQUIRED, aliases=_ALIASES)
    unit = 1000 if (whispers := _is_whispers(rows)) else 1
    tiers: dict[tuple[str, str | None], list[Interval]] = {}
    for place, cells in rows:
        start, end = (parse_clock(cells[edge], place) / unit for edge in ("start", "end"))
        confidence = parse_time(cells["confidence"], place) if cells.get("confidence") else None
        intervals = tiers.setdefault((cells.get("speaker", ""), cells.get("tier")), [])
        intervals.append(Interval(start, end, cells["label"], confidence))
    unnamed = (
        "subtitles" if whispers else "labels" if Path(path).suffix.lower() == ".txt" else "phones"
    )
    several = len({speaker for speaker, _ in tiers}) > 1
    annotation = spanning(
        ordered_tier(speaker or (unnamed), intervals, path, speaker)
        if name is None
        else ordered_tier(name, intervals, path).of_speaker(speaker, named=several)
        for (speaker, name), intervals in tiers.items()
    )
    annotation.rough = whispers
    return annotation


def _is_whispers(rows: list[TableRow]) -> bool:
    """Whisper's table has these three columns, and counts whole milliseconds."""
    return (
        bool(rows)
        and tuple(rows[0].cells) == _REQUIRED
        and all((row.cells["start"] + row.cells["end"]).isdecimal() for row in rows)
        and float(rows[-1].cells["end"] or 0) >= 500 * len(rows)
    )


def _layout(text: str) -> tuple[str, int] | None:
    """The separator of a table with no header, and the number of columns before the times.

    FAVE has two, a speaker's code and name, and so has ELAN's export. Audacity has none.
    """
    lines = [line[:400] for line in text.split("\n", 200)[:200] if line.strip(f'{SEPARATORS} "')]
    for separator, names in [*((each, 2) for each in SEPARATORS), ("\t", 1), ("\t", 0)]:
        mark = re.escape(separator)
        row = re.compile(rf'(?:(?:"[^"]*+"|[^{mark}]*+){mark}){{{names}}}(?:{_TIME}{mark}){{2}}')
        rows = sum(bool(row.match(line)) for line in lines)
        # Prose may have numbers between commas, but not on line after line.
        if 3 * rows >= len(lines) and rows > (separator == ","):
            return separator, names
    return None


def _headless_rows(path: PathLike, text: str, separator: str, names: int) -> Iterator[TableRow]:
    def is_time(cell: str) -> bool:
        return bool(re.fullmatch(_TIME, cell[:40]))

    begun = False  # Titles and headings come first.
    for number, row in split_rows(path, text.split("\n"), separator):
        place, cells = f"{path}, line {number}", [cell.strip() for cell in row]
        rest = [cell for cell in cells[names:] if cell]
        if len(rest) < 2 or not is_time(rest[0]):
            is_row = any(cells) if begun else any(map(is_time, cells[names + 1 : names + 2]))
            if is_row and cells[0] != "\\":  # Audacity's line of frequencies.
                raise FormatError(
                    f"{place}: expected a start, an end and words, as in the rows above"
                )
            continue
        begun = True
        # ELAN may add the duration, and give each time twice: by the clock and in seconds.
        n_times = max(len(list(takewhile(is_time, rest[:-1]))), 2)
        twice = n_times > 3 and parse_clock(rest[0], place) == parse_clock(rest[1], place)
        yield TableRow(
            place,
            {
                "speaker": next(filter(None, reversed(cells[:names])), ""),
                "start": rest[0],
                "end": rest[1 + twice],
                "label": (", " if separator == "," else " ").join(rest[n_times:]),
            },
        )


def render(annotation: Annotation, separator: str) -> str:
    return format_table(COLUMNS, annotation.rows(), separator)
