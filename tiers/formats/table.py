"""Annotations as tables: one row per interval, and the only format that keeps confidences."""

from tiers.annotation import COLUMNS, Annotation, Interval
from tiers.files import PathLike
from tiers.formats.times import ordered_tier, parse_time, spanning
from tiers.io.tables import format_table, read_table

# Praat's "Down to Table" and MFA's CSV output use these.
_ALIASES = {"tmin": "start", "begin": "start", "tmax": "end", "text": "label", "type": "tier"}


def read(path: PathLike) -> Annotation:
    tiers: dict[str, list[Interval]] = {}
    for place, cells in read_table(path, ["start", "end", "label"], aliases=_ALIASES):
        start, end = parse_time(cells["start"], place), parse_time(cells["end"], place)
        confidence = parse_time(cells["confidence"], place) if cells.get("confidence") else None
        intervals = tiers.setdefault(cells.get("tier", "phones"), [])
        intervals.append(Interval(start, end, cells["label"], confidence))
    return spanning(ordered_tier(name, intervals, path) for name, intervals in tiers.items())


def render(annotation: Annotation, separator: str) -> str:
    return format_table(COLUMNS, annotation.rows(), separator)
