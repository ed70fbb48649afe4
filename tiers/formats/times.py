"""What the label formats share: reading times, and tiers that are in order."""

import math
from collections.abc import Iterable

import numpy as np

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError

# Times closer than this are one time, rounded twice.
TOLERANCE = 1e-6


def parse_time(text: str, place: object) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FormatError(f"{place}: expected a number, found {text[:40]!r}")
    return value


def ordered_tier(name: str, intervals: Iterable[Interval], place: object) -> Tier:
    """The intervals in time order; a point tier if none has a duration."""
    tier = Tier(name, sorted(intervals, key=lambda interval: (interval.start, interval.end)))
    tier.points = len(tier) > 0 and bool((tier.starts == tier.ends).all())
    return checked(tier, place)


def checked(tier: Tier, place: object) -> Tier:
    """The tier, unless one of its intervals runs backwards."""
    if len(backwards := np.flatnonzero(~(tier.ends >= tier.starts))):
        interval = tier[int(backwards[0])]
        raise FormatError(
            f"{place}: in tier {tier.name!r}, {interval.label!r} ends at {interval.end:g} s, "
            f"before its start at {interval.start:g} s"
        )
    return tier


def spanning(tiers: Iterable[Tier], duration: float = 0.0) -> Annotation:
    """An annotation that lasts until its last interval ends, or for `duration` if longer."""
    tiers = list(tiers)
    return Annotation(tiers, max([duration, *(tier.ends.max(initial=0) for tier in tiers)]))


def without_gaps(tier: Tier, duration: float, place: object) -> tuple[list[float], list[str]]:
    """Edges and labels that cover 0 to `duration`, with an empty label in each gap."""
    starts, ends = tier.starts, tier.ends
    if (
        len(tier)
        and (starts[0], ends[-1]) == (0, duration)
        and (starts[1:] == ends[:-1]).all()
        and (ends > starts).all()
    ):
        return [0.0, *ends.tolist()], tier.labels
    edges, labels = [float(starts.min(initial=0))], []
    for start, end, label, _ in tier.rows():
        if end <= start and not label:
            continue
        if start < edges[-1] - TOLERANCE or not end > max(start, edges[-1]):
            raise FormatError(
                f"{place}: in tier {tier.name!r}, {label!r} at {start:g} s overlaps its neighbour "
                "or has no duration, which this format cannot hold; write a .tsv table"
            )
        if start > edges[-1] + TOLERANCE:
            edges.append(start)
            labels.append("")
        edges.append(end)
        labels.append(label)
    if edges[-1] < duration - TOLERANCE or not labels:
        edges.append(duration)
        labels.append("")
    edges[-1] = max(edges[-1], duration)
    return edges, labels
