"""What an alignment hands back, beyond its tiers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tiers.annotation import Annotation, Tier
from tiers.audio import Audio
from tiers.files import PathLike


class Concern(NamedTuple):
    """A stretch that deserves a look."""

    start: float
    end: float
    label: str
    confidence: float
    reason: str


class Alignment(Annotation):
    """An annotation, the pronunciations guessed for it, and what to check in it by hand."""

    def __init__(
        self,
        tiers: Iterable[Tier],
        duration: float,
        audio: PathLike | Audio | None = None,
        *,
        guesses: dict[str, tuple[str, ...]] | None = None,
        concerns: Iterable[Concern] = (),
    ) -> None:
        super().__init__(tiers, duration, audio)
        self.guesses = guesses or {}
        self.concerns = sorted(concerns, key=lambda concern: concern.confidence)
