"""What a person changed on a tier, and putting new intervals in without undoing any of it."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Interval, Tier
from tiers.util.edits import LEVENSHTEIN, align_labels

SAME_TIME = 1e-4  # Other programs round the times when they save a TextGrid.
NEW = -1

Span = tuple[float, float]


def among(times: NDArray[np.float64], others: Iterable[float]) -> NDArray[np.bool_]:
    known = np.array([*sorted(others), np.inf])
    return known[known.searchsorted(times - SAME_TIME)] < times + SAME_TIME


def edges_of(tier: Tier) -> NDArray[np.float64]:
    return np.append(tier.starts, tier.ends[-1:])


@dataclass(eq=False)
class Edits:
    """A tier without gaps, beside the one that we wrote."""

    tier: Tier
    written: Tier
    source: NDArray[np.int64]  # for each interval, the written one that it was, or NEW
    relabelled: NDArray[np.bool_]
    fresh: NDArray[np.bool_]  # for each edge: whether a person has set it since we wrote
    pinned: NDArray[np.bool_]  # or at any time
    spans: list[Span]  # where something has changed since we wrote

    @classmethod
    def of(cls, tier: Tier, written: Tier, earlier: Iterable[float] = ()) -> Edits:
        """`earlier` are the boundaries that were set before we wrote."""
        source, edges = _sources(tier, written), edges_of(tier)
        labels = [label.strip() for label in tier.labels]
        was = [written.labels[i].strip() if i != NEW else None for i in source.tolist()]
        relabelled = np.array([a != b for a, b in zip(labels, was, strict=True)], bool)
        spans = [(each.start, each.end) for each in compress(tier, relabelled)]
        spans += [
            (written[i].start, written[i].end) for i in np.setdiff1d(range(len(written)), source)
        ]
        pinned = ~among(edges, edges_of(written))
        for side, old in enumerate((written.starts[source], written.ends[source])):
            new = edges[side:][: len(tier)]
            moved = (abs(new - old) >= SAME_TIME) & (source != NEW)
            pinned[side:][: len(tier)] |= moved
            pinned[side:][: len(tier)] |= relabelled & (np.array(labels) == "")
            spans += zip(np.minimum(new, old)[moved], np.maximum(new, old)[moved], strict=True)
        return cls(tier, written, source, relabelled, pinned, pinned | among(edges, earlier), spans)

    @property
    def pins(self) -> list[float]:
        return edges_of(self.tier)[1:-1][self.pinned[1:-1]].tolist()

    def pin(self, edge: int) -> float | None:
        """The time of an edge, if a person set it."""
        if not self.pinned[edge]:
            return None
        return float(self.tier.starts[edge] if edge < len(self.tier) else self.tier.ends[-1])

    @property
    def vacated(self) -> NDArray[np.float64]:
        """The times from which a boundary has been moved."""
        own = self.source != NEW
        was = self.source[own]
        old = np.append(self.written.starts[was], self.written.ends[was])
        return old[abs(old - np.append(self.tier.starts[own], self.tier.ends[own])) >= SAME_TIME]


def _sources(tier: Tier, written: Tier) -> NDArray[np.int64]:
    """Intervals that are as they were pair off, and the labels decide between those."""
    at = written.starts.searchsorted(tier.starts - SAME_TIME).clip(max=len(written) - 1)
    shift = np.maximum(abs(written.starts[at] - tier.starts), abs(written.ends[at] - tier.ends))
    same = (shift < SAME_TIME) & (np.array(written.labels)[at] == np.array(tier.labels))
    source = np.where(same, at, NEW)
    anchors: list[tuple[int, int]] = [
        (-1, -1),
        *zip(np.flatnonzero(same).tolist(), at[same].tolist(), strict=True),
        (len(tier), len(written)),
    ]
    for (before, old_before), (after, old_after) in pairwise(anchors):
        ours, theirs = tier.labels[before + 1 : after], written.labels[old_before + 1 : old_after]
        if ours and theirs:
            pairs = align_labels(ours, theirs, costs=LEVENSHTEIN)
            pairs = pairs[pairs.min(1) >= 0]
            source[before + 1 + pairs[:, 0]] = old_before + 1 + pairs[:, 1]
    return source


def clipped(tier: Tier, start: float, end: float) -> list[Interval]:
    inside = tier[tier.ends.searchsorted(start, "right") : tier.starts.searchsorted(end)]
    rows = inside.rows() if end > start else ()
    return [Interval(max(a, start), min(b, end), label, sure) for a, b, label, sure in rows]


def spliced(tier: Tier, patches: Sequence[Sequence[Interval]], *, elements: bool) -> Tier:
    """The tier with each patch, in order, in place of what it covers.

    An interval that a patch's end cuts is made whole again. On a tier of `elements`, as in a
    pause, like labels on both sides of that end always join.
    """
    pieces, reached = [], float(tier.starts[0])
    for patch in filter(None, patches):
        pieces += [clipped(tier, reached, patch[0].start), list(patch)]
        reached = patch[-1].end
    old = set(tier.starts.tolist())
    intervals: list[Interval] = []
    for first, *rest in filter(None, [*pieces, clipped(tier, reached, tier.ends[-1])]):
        alike = intervals and intervals[-1].label == first.label
        if alike and (elements or not first.label or first.start not in old):
            first = Interval(intervals.pop().start, first.end, first.label, first.confidence)
        intervals += [first, *rest]
    return tier.with_intervals(intervals)


def with_pins(tier: Tier, edits: Edits, *, elements: bool) -> Tier:
    """The tier with every boundary that a person set, which takes the place of our own nearby."""
    edges, labels, theirs = edges_of(tier).tolist(), list(tier.labels), edits.tier
    sure = np.full(len(tier), np.nan) if tier.confidences is None else tier.confidences
    confidences, fixed = sure.tolist(), {*edits.pins, edges[0], edges[-1]}
    for time in sorted(fixed.difference(edges)):
        index, own = bisect(edges, time) - 1, int(theirs.starts.searchsorted(time))
        beside = theirs.labels[own - 1 : own + 1]
        free = [edge for edge in (index, index + 1) if edges[edge] not in fixed]
        alike = [edge for edge in free if labels[edge - 1 : edge + 1] == beside]
        if choices := alike or (free if not elements else ()):
            edges[min(choices, key=lambda edge: abs(edges[edge] - time))] = time
        else:
            edges.insert(index + 1, time)
            labels[index : index + 1] = beside if elements else [labels[index]] * 2
            confidences[index : index + 1] = [np.nan] * 2
    return tier.with_intervals(Tier.from_edges("", edges, labels, confidences))
