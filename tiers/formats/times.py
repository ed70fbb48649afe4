"""What the label formats share: reading times, and tiers that are in order."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tiers import limits
from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError, LimitError, warn

# Times closer than this are one time, rounded twice.
TOLERANCE = 1e-6
_SHORTEST = 0.001  # What a label with no duration gets where it needs one.
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d\d?(?:[.,]\d+)?)")


def parse_time(text: str, place: object) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FormatError(f"{place}: expected a number, found {text[:40]!r}")
    return value


def parse_clock(text: str, place: object) -> float:
    """Seconds, or a clock's reading such as `1:02.5` or `00:01:02,500`."""
    if clock := _CLOCK.fullmatch(text.strip()):
        hours, minutes, seconds = (parse_time(part, place) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    return parse_time(text, place)


def ordered_tier(
    name: str, intervals: Iterable[Interval], place: object, speaker: str | None = None
) -> Tier:
    """The intervals in time order; a point tier if none has a duration."""
    tier = Tier(name, sorted(intervals, key=lambda interval: (interval.start, interval.end)))
    tier.speaker = speaker or None
    tier.points = len(tier) > 0 and bool((tier.starts == tier.ends).all())
    return checked(tier, place)


def checked(tier: Tier, place: object) -> Tier:
    """The tier, unless one of its intervals runs backwards or lies beyond belief."""
    check_range([tier.starts.min(initial=0), tier.ends.max(initial=0)], place)
    if len(backwards := np.flatnonzero(~(tier.ends >= tier.starts))):
        interval = tier[int(backwards[0])]
        raise FormatError(
            f"{place}: in tier {tier.name!r}, {interval.label!r} ends at {interval.end:g} s, "
            f"before its start at {interval.start:g} s"
        )
    return tier


def check_range(times: Iterable[float], place: object) -> None:
    for time in times:
        if not abs(time) <= limits.LABEL_SECONDS:
            raise LimitError(
                f"{place}: a time of {time:g} s is past the limit of {limits.LABEL_SECONDS:,}; "
                "check the file's unit"
            )


def spanning(tiers: Iterable[Tier], duration: float = 0.0, start: float = 0.0) -> Annotation:
    """An annotation from `start` to `duration`, or wider if its intervals are."""
    tiers = list(tiers)
    start = min([start, *(tier.starts.min(initial=start) for tier in tiers)])
    duration = max([duration, *(tier.ends.max(initial=duration) for tier in tiers)])
    return Annotation(tiers, duration, start=start)


def without_overlaps(tier: Tier, place: object) -> Tier:
    """The tier as Praat and ELAN can hold it: one label at a time, each with a duration.

    Neighbours share their overlap evenly. A label that lies inside another joins it.
    """
    if (tier.ends > tier.starts).all() and (tier.starts[1:] >= tier.ends[:-1] - TOLERANCE).all():
        return tier
    kept: list[Interval] = []
    for each in sorted(tier.labelled(), key=lambda each: (each.start, each.end)):
        start, end = each.start, max(each.end, each.start + _SHORTEST)
        if kept and start < (last := kept[-1]).end:
            middle = (max(start, last.start) + last.end) / 2
            if end < last.end or last.duration < _SHORTEST / 2:
                kept[-1] = Interval(last.start, max(end, last.end), f"{last.label} {each.label}")
                continue
            kept[-1], start = replace(last, end=middle), middle
        kept.append(replace(each, start=start, end=end))
    if kept != tier.labelled():
        warn(f"{place}: labels of {tier.name!r} that overlap or have no duration were fitted in")
    return tier.with_intervals(kept)


def without_gaps(tier: Tier, first: float, last: float) -> tuple[list[float], list[str]]:
    """Edges and labels from `first` to `last` of a tier with no overlaps; a gap's is empty."""
    starts, ends = tier.starts, tier.ends
    if len(tier) and (starts[0], ends[-1]) == (first, last) and (starts[1:] == ends[:-1]).all():
        return [first, *ends.tolist()], tier.labels
    edges, labels = [first], []
    for start, end, label, _ in tier.rows():
        if start > edges[-1] + TOLERANCE:
            edges.append(start)
            labels.append("")
        edges.append(end)
        labels.append(label)
    if edges[-1] < last - TOLERANCE or not labels:
        edges.append(last)
        labels.append("")
    edges[-1] = max(edges[-1], last)
    return edges, labels
