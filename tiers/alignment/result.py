"""What an alignment hands back, beyond its tiers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tiers.annotation import Annotation, Interval, Tier
from tiers.files import PathLike
from tiers.io.audio import Audio

DOUBTFUL, MISMATCHED = 0.5, 0.1  # a word's confidence below which it is listed, and marked
NOT_TRANSCRIBED = "sound that the transcript lacks"
NOT_HEARD = "not found in the recording"
POOR_MATCH = "does not sound like this"


class Concern(NamedTuple):
    """A stretch that deserves a look."""

    start: float
    end: float
    label: str
    confidence: float
    reason: str


class Alignment(Annotation):
    """An annotation, the pronunciations guessed for it, and what to check in it by hand.

    `unaligned` gives, for each tier of the transcript that was not taken for speech, the reason.
    """

    def __init__(
        self,
        tiers: Iterable[Tier],
        duration: float,
        audio: PathLike | Audio | None = None,
        *,
        guesses: dict[str, tuple[str, ...]] | None = None,
        concerns: Iterable[Concern] = (),
        unaligned: dict[str, str] | None = None,
    ) -> None:
        super().__init__(tiers, duration, audio)
        self.guesses = guesses or {}
        self.concerns = sorted(concerns, key=lambda concern: concern.confidence)
        self.unaligned = unaligned or {}


def mismatch_tier(found: Sequence[Concern], duration: float) -> list[Tier]:
    """The worst concerns as a tier, if there are any."""
    marked = [
        Interval(c.start, c.end, f"{c.reason}: {c.label}" if c.label else c.reason)
        for c in sorted(found)
        if c.confidence < MISMATCHED
    ]
    return [filled(Tier("mismatch", marked), duration)] if marked else []


def filled(tier: Tier, duration: float) -> Tier:
    """The tier from 0 to `duration`, with empty labels where it had nothing."""
    intervals: list[Interval] = []
    reached = 0.0
    for interval in [*tier, Interval(duration, duration, "")]:
        for piece in (Interval(reached, interval.start, ""), interval):
            if piece.end <= reached:
                continue
            if intervals and not piece.label and not intervals[-1].label:
                reached = intervals.pop().start
            intervals.append(Interval(reached, piece.end, piece.label, piece.confidence))
            reached = piece.end
    return tier.with_intervals(intervals)
