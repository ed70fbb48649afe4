"""Annotations as tables: one row per interval, and the only format that keeps confidences."""

import re
from collections.abc import Iterator

from tiers.annotation import COLUMNS, Annotation, Interval
from tiers.errors import FormatError
from tiers.files import PathLike, read_text
from tiers.formats.times import ordered_tier, parse_clock, parse_time, spanning
from tiers.io.tables import SEPARATORS, Row, format_table, has_header, read_table, split_rows

TIME_ALIASES = dict.fromkeys(["tmin", "begin", "start_time", "begin_time", "sttime"], "start")
TIME_ALIASES |= dict.fromkeys(["tmax", "end_time", "entime"], "end")
# Praat's "Down to Table", MFA's CSV output and CORAAL's transcripts use these.
_ALIASES = TIME_ALIASES | {"type": "tier", "spkr": "speaker", "participant": "speaker"}
_ALIASES |= dict.fromkeys(["text", "content"], "label")
_REQUIRED = ("start", "end", "label")
_TIME = r' *+"?-?[\d.][\d:.,]*?"? *+'


def is_timed_table(path: PathLike) -> bool:
    """Whether a text file has columns of times and labels."""
    return has_header(path, _REQUIRED, _ALIASES) or _fave_separator(read_text(path)) is not None


def read(path: PathLike) -> Annotation:
    if not has_header(path, _REQUIRED, _ALIASES) and (mark := _fave_separator(read_text(path))):
        rows = list(_fave_rows(path, mark))
    else:
        rows = read_table(path, _REQUIRED, aliases=_ALIASES)
    unit = 1000 if (whispers := _is_whispers(rows)) else 1
    tiers: dict[tuple[str, str | None], list[Interval]] = {}
    for place, cells in rows:
        start, end = (parse_clock(cells[edge], place) / unit for edge in ("start", "end"))
        confidence = parse_time(cells["confidence"], place) if cells.get("confidence") else None
        intervals = tiers.setdefault((cells.get("speaker", ""), cells.get("tier")), [])
        intervals.append(Interval(start, end, cells["label"], confidence))
    several = len({speaker for speaker, _ in tiers}) > 1
    annotation = spanning(
        ordered_tier(speaker or ("subtitles" if whispers else "phones"), intervals, path, speaker)
        if name is None
        else ordered_tier(name, intervals, path).of_speaker(speaker, named=several)
        for (speaker, name), intervals in tiers.items()
    )
    annotation.rough = whispers
    return annotation


def _is_whispers(rows: list[Row]) -> bool:
    """Whisper's table has these three columns, and counts whole milliseconds."""
    return (
        bool(rows)
        and tuple(rows[0].cells) == _REQUIRED
        and all((row.cells["start"] + row.cells["end"]).isdecimal() for row in rows)
        and float(rows[-1].cells["end"] or 0) >= 500 * len(rows)
    )


def _fave_separator(text: str) -> str | None:
    """FAVE's rows have no header: the speaker's code and name, the start, the end and the words."""
    lines = [line[:400] for line in text.split("\n", 200)[:200] if line.strip(f'{SEPARATORS} "')]
    for separator in SEPARATORS:
        mark = re.escape(separator)
        row = re.compile(rf'(?:(?:"[^"]*+"|[^{mark}]*+){mark}){{2}}(?:{_TIME}{mark}){{2}}')
        rows = sum(bool(row.match(line)) for line in lines)
        # Prose may have numbers between commas, but not on line after line.
        if 3 * rows >= len(lines) and rows > (separator == ","):
            return separator
    return None


def _fave_rows(path: PathLike, separator: str) -> Iterator[Row]:
    begun = False
    for number, cells in split_rows(path, read_text(path).split("\n"), separator):
        code, name, start, end, *words = [cell.strip() for cell in cells] + [""] * 4
        timed = bool(re.fullmatch(_TIME, start[:40]))
        begun |= timed
        if begun and any(map(str.strip, cells)):
            place = f"{path}, line {number}"
            if not timed:
                raise FormatError(f"{place}: expected a code, a name, a start, an end and words")
            said = (", " if separator == "," else " ").join(filter(None, words))
            yield Row(place, {"speaker": name or code, "start": start, "end": end, "label": said})


def render(annotation: Annotation, separator: str) -> str:
    return format_table(COLUMNS, annotation.rows(), separator)
