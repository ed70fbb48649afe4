"""Praat's TextGrid text files, long and short.

Both forms are one stream of numbers and quoted strings: Praat skips everything between them.
We read them ourselves, as the libraries refuse repeated tier names or change labels.
"""

import re

from tiers.annotation import Annotation, Tier
from tiers.errors import FormatError
from tiers.formats.times import (
    check_range,
    checked,
    parse_time,
    spanning,
    without_gaps,
    without_overlaps,
)

_VALUE = re.compile(
    r"""(?: [\s=]++ | ![^\n]*+ | [^\s="<\d+.\-][^\s=]*+ )*+
        ( "[^"]*+(?:""[^"]*+)*+" | \S++ | \Z )""",
    re.VERBOSE,
)


class _Values:
    """The file's values, taken from the front."""

    def __init__(self, text: str, place: object):
        self.values = [value for value in _VALUE.findall(text) if value]
        self.position = 0
        self.place = place

    def take(self, count: int) -> list[str]:
        self.position += count
        if self.position > len(self.values):
            raise FormatError(f"{self.place}: the TextGrid is cut short; save it again from Praat")
        return self.values[self.position - count : self.position]

    def count(self) -> int:
        [value] = self.take(1)
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise FormatError(f"{self.place}: expected a count, found {value[:40]!r}")
        return int(value)

    def times(self, values: list[str]) -> list[float]:
        return [parse_time(value, self.place) for value in values]

    def strings(self, values: list[str]) -> list[str]:
        for value in values:
            if len(value) < 2 or value[0] != '"':
                raise FormatError(f"{self.place}: expected text in quotes, found {value[:40]!r}")
        return [value[1:-1].replace('""', '"') for value in values]


def parse(text: str, place: object) -> Annotation:
    """The annotation in a TextGrid's text."""
    values = _Values(text, place)
    if values.values[1:2] != ['"TextGrid"']:
        raise FormatError(f"{place}: not a TextGrid; in Praat, use 'Save as text file'")
    start, duration = values.times(values.take(4)[2:])
    check_range([start, duration], place)
    count = values.count() if values.take(1) == ["<exists>"] else 0
    tiers = [_parse_tier(values) for _ in range(count)]
    if values.position < len(values.values):
        raise FormatError(f"{place}: the TextGrid holds more than its 'size' lines say; mend them")
    return spanning(tiers, duration, start)


def _parse_tier(values: _Values) -> Tier:
    kind, name = values.strings(values.take(2))
    if kind not in ("IntervalTier", "TextTier"):
        raise FormatError(f"{values.place}: unknown kind of tier {kind[:40]!r}")
    values.times(values.take(2))
    points = kind == "TextTier"
    width = 2 if points else 3
    cells = values.take(width * values.count())
    starts, ends = values.times(cells[::width]), values.times(cells[width - 2 :: width])
    labels = values.strings(cells[width - 1 :: width])
    return checked(Tier.from_columns(name, starts, ends, labels, points=points), values.place)


def render(annotation: Annotation, place: object, *, short: bool = False) -> str:
    """A TextGrid's text. Every interval tier covers the whole duration, as Praat requires."""
    tiers = [tier if tier.points else without_overlaps(tier, place) for tier in annotation]
    whole = spanning(tiers, annotation.duration, annotation.start)
    start, duration = whole.start or 0, whole.duration
    parts = ['File type = "ooTextFile"\nObject class = "TextGrid"\n\n']
    size = len(annotation.tiers)
    if short:
        parts.append(f"{start}\n{duration}\n<exists>\n{size}\n")
    else:
        parts.append(
            f"xmin = {start} \nxmax = {duration} \ntiers? <exists> \nsize = {size} \nitem []: \n"
        )
    for number, tier in enumerate(tiers, 1):
        kind, unit = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        items = _points(tier, short) if tier.points else _intervals(tier, whole, short)
        name = _escape(tier.name)
        if short:
            parts.append(f'"{kind}"\n"{name}"\n{start}\n{duration}\n{len(items)}\n')
        else:
            parts.append(
                f'    item [{number}]:\n        class = "{kind}" \n        name = "{name}" \n'
                f"        xmin = {start} \n        xmax = {duration} \n"
                f"        {unit}: size = {len(items)} \n"
            )
        parts += items
    return "".join(parts)


def _escape(label: str) -> str:
    return label.replace('"', '""')


def _intervals(tier: Tier, whole: Annotation, short: bool) -> list[str]:
    edges, labels = without_gaps(tier, whole.start, whole.duration)
    times = list(map(repr, edges))
    if '"' in "".join(labels):
        labels = list(map(_escape, labels))
    rows = zip(range(1, len(times)), times, times[1:], labels, strict=False)
    if short:
        return [f'{start}\n{end}\n"{label}"\n' for _, start, end, label in rows]
    return [
        f"        intervals [{number}]:\n            xmin = {start} \n"
        f'            xmax = {end} \n            text = "{label}" \n'
        for number, start, end, label in rows
    ]


def _points(tier: Tier, short: bool) -> list[str]:
    rows = enumerate(zip(tier.starts.tolist(), map(_escape, tier.labels), strict=True), 1)
    if short:
        return [f'{time}\n"{label}"\n' for _, (time, label) in rows]
    return [
        f'        points [{number}]:\n            number = {time} \n            mark = "{label}" \n'
        for number, (time, label) in rows
    ]
