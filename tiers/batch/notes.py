"""What a receipt keeps of an annotation, for which a TextGrid has no fields."""

import csv
import io
import math
from typing import Any

import numpy as np

from tiers.alignment.result import Alignment, Concern
from tiers.annotation import Annotation, Tier
from tiers.batch.doubts import Doubts
from tiers.io.tables import unguarded

Notes = dict[str, Any]
Rated = tuple[float, float, str, float]  # start, end, label and confidence

_SAME_TIME = 1e-4  # Other programs round the times when they save a TextGrid.


def notes_on(annotation: Annotation, *, aligned: bool) -> Notes:
    rated = [
        tier
        for tier in annotation
        if tier.confidences is not None and (not aligned or tier.kind in ("words", "phones"))
    ]
    notes: Notes = {
        "confidences": {tier.name: _rated(tier) for tier in rated},
        "voices": {t.name: (t.speaker, t.channel) for t in annotation if t.speaker or t.channel},
    }
    if not aligned:
        return notes
    # What `realign` tells a person's corrections by.
    ours = [tier for tier in annotation if _is_made(tier)]
    notes["intervals"] = {tier.name: intervals_of(tier) for tier in ours}
    return notes | Doubts.of(annotation)._asdict()


def _is_made(tier: Tier) -> bool:
    """A transcript's own tiers have no confidences."""
    return bool(tier) and (tier.confidences is not None or tier.kind == "said")


def intervals_of(tier: Tier) -> tuple[list[float], list[str]]:
    """The edges and labels of a tier with no gaps."""
    return np.append(tier.starts, tier.ends[-1]).round(6).tolist(), tier.labels


def _rated(tier: Tier) -> list[Rated]:
    assert tier.confidences is not None
    columns = tier.starts.round(5), tier.ends.round(5), tier.confidences.round(3)
    rows = zip(*(column.tolist() for column in columns), tier.labels, strict=True)
    return [(start, end, label, p) for start, end, p, label in rows if label and not math.isnan(p)]


def confidences_in(notes: Notes) -> dict[str, list[Rated]]:
    """The labelled intervals that have a confidence, by tier."""
    stored = notes.get("confidences", {})
    if not isinstance(stored, str):
        return stored
    by_tier: dict[str, list[Rated]] = {}  # Release 0.1 kept its lines of confidences.tsv.
    for _, tier, start, end, label, confidence in csv.reader(io.StringIO(stored), delimiter="\t"):
        row = float(start), float(end), unguarded(label), float(confidence)
        by_tier.setdefault(unguarded(tier), []).append(row)
    return by_tier


def restored(annotation: Annotation, notes: Notes, *, untouched: bool) -> Alignment:
    """A TextGrid's annotation with what its receipt knows, and no correction has outdated."""
    confidences = confidences_in(notes)
    for tier in annotation:
        tier.speaker, tier.channel = notes.get("voices", {}).get(tier.name, (None, None))
        if rows := confidences.get(tier.name):
            starts, ends, labels, values = map(np.array, zip(*rows, strict=True))
            at = starts.searchsorted(tier.starts - _SAME_TIME).clip(max=len(rows) - 1)
            moved = np.maximum(abs(starts[at] - tier.starts), abs(ends[at] - tier.ends))
            same = (moved < _SAME_TIME) & (labels[at] == np.array(tier.labels, str))
            tier.confidences = np.where(same, values[at], np.nan)
    doubts = Doubts.from_notes(notes if untouched else {})
    concerns = [Concern(*each) for each in doubts.concerns]
    return Alignment(
        annotation,
        annotation.duration,
        guesses=doubts.guesses,
        concerns=concerns,
        unaligned=doubts.unaligned,
    )
