"""What an alignment leaves in doubt, in the one form that every command reports and stores."""

from typing import Any, NamedTuple

from tiers.annotation import Annotation


class Doubts(NamedTuple):
    """The fields are those of an `Alignment`, as plain data."""

    concerns: list[tuple[float, float, str, float, str]]
    guesses: dict[str, tuple[str, ...]]
    unaligned: dict[str, str]

    @classmethod
    def of(cls, annotation: Annotation) -> Doubts:
        return cls.from_notes(vars(annotation))

    @classmethod
    def from_notes(cls, notes: dict[str, Any]) -> Doubts:
        concerns = [
            (_rounded(start), _rounded(end), str(label), _rounded(confidence), str(reason))
            for start, end, label, confidence, reason, *_ in notes.get("concerns", ())
        ]
        guesses = {word: tuple(phones) for word, phones in notes.get("guesses", {}).items()}
        return cls(concerns, guesses, dict(notes.get("unaligned", {})))


def _rounded(value: float) -> float:
    return round(float(value), 3)
