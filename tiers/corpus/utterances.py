"""Which tiers of a user's annotation are speakers, which are phones, and which are notes."""

import re
from collections.abc import Iterable
from itertools import pairwise

from tiers.annotation import Annotation, Interval, Tier

_STANDARD_NAMES = {"phone": "phones", "phoneme": "phones", "phonemes": "phones", "word": "words"}
_STANDARD_NAMES |= {"phones": "phones", "words": "words"}
_NOT_SPEECH = re.compile(
    r"\b(notes?|comments?|remarks?|translations?|gloss(es)?|events?|noises?|tasks?|topics?"
    r"|conditions?|tones?|phones|syllables|mismatch)\b",
    re.IGNORECASE,
)
_PAUSES = {"sil", "sp", "pau", "<sil>", "<eps>", "h#", "SIL", "SENT-START", "SENT-END"}
_TURN_GAP = 0.5


def with_standard_names(tiers: Iterable[Tier]) -> list[Tier]:
    """Tiers such as `Phone` or `Ann - word` under the names that we give them."""

    def standard(name: str) -> str:
        speaker, dash, kind = name.rpartition(" - ")
        return speaker + dash + _STANDARD_NAMES.get(kind.strip().lower(), kind)

    return [tier.renamed(standard(tier.name)) for tier in tiers]


def _named(annotation: Annotation, kind: str) -> list[Tier]:
    tiers = (tier for tier in annotation.tiers if not tier.points)
    return [tier for tier in tiers if tier.name.rpartition(" - ")[2] == kind]


def has_phones(annotation: Annotation) -> bool:
    return any(any(tier.labels) for tier in _named(annotation, "phones"))


def speaker_tiers(transcript: Annotation) -> list[Tier]:
    """The tiers to align: interval tiers with text, unless named like `notes` or `translation`."""
    return [
        tier
        for tier in transcript.tiers
        if not tier.points and tier.labelled() and not _NOT_SPEECH.search(tier.name)
    ]


def as_transcript(annotation: Annotation) -> str | Annotation | None:
    """An annotation as a transcript. One that is aligned already gives only its words."""
    standard = Annotation(with_standard_names(annotation), annotation.duration)
    words = _named(standard, "words")
    if not has_phones(standard) and not any(map(_is_word_by_word, words)):
        return annotation if speaker_tiers(annotation) else None
    speakers = list(map(_turns, words))
    if len(speakers) > 1:
        return Annotation(speakers, annotation.duration, annotation.audio)
    return " ".join(label for tier in speakers for label in tier.labels) or None


def _is_word_by_word(tier: Tier) -> bool:
    """Running speech cut into words, as opposed to utterances or a list read with pauses."""
    words = tier.labelled()
    touching = sum(first.end >= second.start for first, second in pairwise(words))
    return 2 * touching >= len(words) > 2 * sum(" " in word.label.strip() for word in words)


def _turns(words: Tier) -> Tier:
    runs: list[list[Interval]] = []
    for word in words.labelled():
        if word.label in _PAUSES:
            continue
        if not runs or word.start - runs[-1][-1].end > _TURN_GAP:
            runs.append([])
        runs[-1].append(word)
    margin = _TURN_GAP / 2
    turns = (
        Interval(
            max(run[0].start - margin, 0),
            min(run[-1].end + margin, float(words.ends[-1])),
            " ".join(word.label for word in run),
        )
        for run in runs
    )
    return Tier(words.name.rpartition(" - ")[0], turns)
