"""Closure, burst and voice onset time: from the signal, or where a person put them."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Tier
from tiers.io.audio import Audio
from tiers.measurement.pitch import Pitch
from tiers.measurement.releases import PREVOICING_GAP, STEPS, Events, Span, Stop, find_events

# The aligner's boundaries are whole multiples of this apart. One that was dragged is not.
_ALIGNED_GRID = 1e-5
_SAME_BURST = 0.010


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
        return covered(self.starts, self.ends, starts, ends) / np.maximum(ends - starts, 1e-9)


def covered(
    starts: NDArray, ends: NDArray, firsts: NDArray, lasts: NDArray, amounts: NDArray | None = None
) -> NDArray:
    """How many of the stretches' seconds, or of their `amounts`, lie in each span."""
    if not len(starts):
        return np.zeros(len(firsts))
    edges = np.column_stack([starts, ends]).ravel()
    sums = np.repeat(np.append(0, np.cumsum(ends - starts if amounts is None else amounts)), 2)
    return np.interp(lasts, edges, sums[1:-1]) - np.interp(firsts, edges, sums[1:-1])


def overlap(one: Span, other: Span) -> float:
    """Seconds in common; negative by their distance, if they have none."""
    return min(one[1], other[1]) - max(one[0], other[0])


def time_stops(
    stops: Collection[Stop],
    sound: Audio,
    pitch: Pitch,
    manner: Tier,
    voicing: Tier,
    believed: Collection[str],
) -> list[tuple[Events, bool]]:
    """Each stop's events, and whether any is from a tier.

    The tiers named in `believed` are followed throughout, the others only where a boundary was
    placed by hand.
    """
    timer = StopTimer(manner, Stretches(voicing, "voiced", merge=True))
    names = "manner", "manner", "manner", "voicing"
    timed = []
    for stop in stops:
        marked = timer(stop)
        followed = [
            name in believed or _is_hand_placed(time, stop)
            for name, time in zip(names, marked, strict=True)
        ]
        found = marked
        if not all(followed) and not (followed[1] and marked.burst is None):
            f0 = pitch.median(*stop.next_sonorant) if stop.next_sonorant else np.nan
            found = find_events(sound, stop, f0, burst=marked.burst if followed[1] else None)
        events = (a if kept else b for a, b, kept in zip(marked, found, followed, strict=True))
        timed.append((Events(*events), any(followed)))
    for index, stop in enumerate(stops):
        # Two stops with one closure, as in `act`, both find the second's burst.
        own, followed_any = timed[index]
        later = timed[index + 1][0].burst if stop.next_stop else None
        if own.burst and later and own.burst > later - _SAME_BURST and not followed_any:
            timed[index] = Events(own.closed, None, min(stop.span[1], later)), False
    return timed


def _is_hand_placed(time: float | None, stop: Stop) -> bool:
    if time is None:
        return False
    steps = ((time - edge) / _ALIGNED_GRID for edge in (*stop.span, *(stop.next_sonorant or ())))
    return all(abs(each - round(each)) > 1e-3 for each in steps)


class StopTimer:
    """Times stops by tiers whose boundaries need not be those of the phones."""

    # How far outside its phone a closure or release may lie.
    REACH = 0.030

    def __init__(self, manner: Tier, voiced: Stretches) -> None:
        self._closures = Stretches(manner, "closure")
        self._releases = Stretches(manner, "release")
        self._fricatives = Stretches(manner, "fricative")
        self._voiced = voiced

    def __call__(self, stop: Stop) -> Events:
        release = self._release(stop)
        closed, ended = self._closure(stop, release) or (None, None)
        if release is None:
            return Events(closed, None, ended)
        voiced = self._voice_onset(stop, stop.span[0] if closed is None else closed, release[0])
        return Events(closed, *release, voiced)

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

    def _voice_onset(self, stop: Stop, closed: float, burst: float) -> float | None:
        if stop.next_sonorant is None:
            return None
        for start, end in self._voiced.within(closed, stop.next_sonorant[1]):
            if end > burst or (start >= closed and end >= burst - PREVOICING_GAP / STEPS.rate):
                return max(start, min(closed, burst))
        return None
