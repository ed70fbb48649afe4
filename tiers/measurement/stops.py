"""Closure, burst and voice onset time, from the tiers `manner` and `voicing`."""

from typing import NamedTuple

import numpy as np

from tiers.annotation import Tier

Span = tuple[float, float]

# Prevoicing often dies away just before the burst, as the pressure in the mouth rises.
_LONGEST_PREVOICING_GAP = 0.020


class Stretches:
    """Where a tier has one label."""

    def __init__(self, tier: Tier, label: str, *, merge: bool = False) -> None:
        chosen = np.array([each.strip().lower() == label for each in tier.labels], bool)
        starts, ends = tier.starts[chosen], tier.ends[chosen]
        if merge and len(starts):
            apart = starts[1:] > ends[:-1] + 1e-6
            starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
        self.starts, self.ends = starts, ends

    def within(self, start: float, end: float) -> list[Span]:
        """The stretches that overlap a span, whole."""
        chosen = slice(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end))
        return list(zip(self.starts[chosen].tolist(), self.ends[chosen].tolist(), strict=True))

    def shares(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """How much of each span is covered, from 0 to 1."""
        edges = np.column_stack([self.starts, self.ends]).ravel()
        covered = np.repeat(np.append(0, np.cumsum(self.ends - self.starts)), 2)[1:-1]
        if not len(edges):
            return np.zeros(len(starts))
        inside = np.interp(ends, edges, covered) - np.interp(starts, edges, covered)
        return inside / np.maximum(ends - starts, 1e-9)


def overlap(one: Span, other: Span) -> float:
    """Seconds in common; negative by their distance, if they have none."""
    return min(one[1], other[1]) - max(one[0], other[0])


class Stop(NamedTuple):
    """A stop or affricate among its neighbours."""

    span: Span
    affricate: bool
    previous_stop: Span | None
    next_stop: Span | None
    next_sonorant: Span | None


class StopTimes(NamedTuple):
    closure: float | None = None
    burst: float | None = None
    burst_time: float | None = None
    vot: float | None = None


class StopTimer:
    """Times stops by tiers whose boundaries need not be those of the phones."""

    # How far outside its phone a closure or release may lie.
    REACH = 0.030

    def __init__(self, manner: Tier, voiced: Stretches) -> None:
        self._closures = Stretches(manner, "closure")
        self._releases = Stretches(manner, "release")
        self._fricatives = Stretches(manner, "fricative")
        self._voiced = voiced

    def __call__(self, stop: Stop) -> StopTimes:
        release = self._release(stop)
        closure = self._closure(stop, release)
        held = closure[1] - closure[0] if closure else None
        if release is None:
            return StopTimes(held)
        vot = self._vot(stop, closure[0] if closure else stop.span[0], release[0])
        return StopTimes(held, release[1] - release[0], release[0], vot)

    def _release(self, stop: Stop) -> Span | None:
        start, end = stop.span
        near = self._releases.within(start, end + self.REACH)
        if stop.affricate:
            # Its friction may run on into a fricative that follows.
            rest = [(a, min(b, end)) for a, b in self._fricatives.within(start, end) if a >= start]
            near += rest
        rivals = [span for span in (stop.previous_stop, stop.next_stop) if span]
        own = [
            span
            for span in near
            if all(overlap(span, stop.span) > overlap(span, rival) for rival in rivals)
        ]
        return max(own, key=lambda span: overlap(span, stop.span), default=None)

    def _closure(self, stop: Stop, release: Span | None) -> Span | None:
        start, end = stop.span
        if release:
            near = self._closures.within(min(start, release[0] - 1e-3), release[0])[-1:]
        else:
            near = self._closures.within(start, end)
        closure = max(near, key=lambda span: overlap(span, stop.span), default=None)
        if closure is None:
            return None
        # Two stops may share one closure, as in `act`; the phones' boundary divides it.
        first, last = closure
        if stop.previous_stop and first < sum(stop.previous_stop) / 2:
            first = start
        if stop.next_stop and not release and last > end:
            last = end
        return (first, last) if first < last else None

    def _vot(self, stop: Stop, closed: float, burst: float) -> float | None:
        if stop.next_sonorant is None:
            return None
        for start, end in self._voiced.within(closed, stop.next_sonorant[1]):
            if end > burst or (start >= closed and end >= burst - _LONGEST_PREVOICING_GAP):
                return max(start, min(closed, burst)) - burst
        return None
