"""What a user's annotation holds, as far as can be told without listening to the recording."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import warn

# A hint only: a speaker may be called Tone, and a note may be on a tier of any name.
_LIKE_NOTES = re.compile(
    r"(?<![^\W_])(?:(?:note|comment|remark|translation|event|noise|task|topic|condition|tone|phone"
    r"|syllable|morph|morpheme)s?|gloss(?:es)?|mismatch|ref|ft|ge|mb|ps|pos)(?![^\W_])",
    re.IGNORECASE,
)
_PAUSES = {"sil", "sp", "pau", "<sil>", "<eps>", "h#", "SIL", "SENT-START", "SENT-END"}
_TURN_GAP = 0.5
_LONGEST_SYMBOL = 6  # Characters in the label of a phone, with its diacritics.
_SAME_LENGTH = 0.05
_ROUGH_END = 30.0  # How long speech may go on after the last subtitle.


def with_standard_names(tiers: Iterable[Tier]) -> list[Tier]:
    """Tiers such as `Phone` or `Ann - word` under the names that we give them."""
    pattern = re.compile(r"(?:phone|phoneme|word)s?\s*$", re.IGNORECASE)
    return [
        tier.renamed(pattern.sub(tier.kind, tier.name))
        if tier.kind in ("words", "phones")
        else tier
        for tier in tiers
    ]


def in_audio_time(annotation: Annotation, duration: float) -> Annotation:
    """Praat can extract a part with its times preserved, but a sound file always starts at 0."""
    start = annotation.start
    if not start or abs(annotation.duration - start - duration) > _SAME_LENGTH:
        return annotation
    tiers = (tier.with_intervals(moved(tier, -start)) for tier in annotation)
    return Annotation(tiers, annotation.duration - start, annotation.audio)


def moved(intervals: Iterable[Interval], by: float) -> list[Interval]:
    return [replace(each, start=each.start + by, end=each.end + by) for each in intervals]


def holds_phones(tier: Tier) -> bool:
    """Named so and filled so; the other end of a telephone call is not."""
    if tier.kind != "phones" or tier.points:
        return False
    labels = [label.strip() for label in tier.labels if label.strip()]
    symbols = sum(" " not in label and len(label) <= _LONGEST_SYMBOL for label in labels)
    return 2 * symbols > len(labels)


def why_no_speech(tier: Tier) -> str | None:
    """The reason, if a tier cannot be what someone said."""
    if not any(map(str.strip, tier.labels)):
        return "it has no text"
    if tier.points:
        return "it marks points"
    return "it holds phones" if holds_phones(tier) else None


def is_named_like_notes(tier: Tier) -> bool:
    return tier.name != tier.speaker and bool(_LIKE_NOTES.search(tier.name))


def lineage(tier: Tier, annotation: Annotation) -> list[Tier]:
    """The tier, and those that it depends on."""
    line = [tier]
    while line[-1].parent in annotation and len(line) <= len(annotation.tiers):
        line.append(annotation[line[-1].parent or ""])
    return line


def participant(tier: Tier, annotation: Annotation) -> str | None:
    return next((each.speaker for each in lineage(tier, annotation) if each.speaker), None)


def _share_during(tier: Tier, others: list[Tier]) -> float:
    """The share of a tier's labels that are half-way through while another tier has one."""
    middles = np.array([(each.start + each.end) / 2 for each in tier.labelled()])
    spans = np.reshape([(i.start, i.end) for other in others for i in other.labelled()], (-1, 2))
    starts, ends = np.sort(spans, axis=0).T
    return float(np.mean(starts.searchsorted(middles, "right") > ends.searchsorted(middles)))


def accompanies(tier: Tier, spoken: list[Tier], annotation: Annotation) -> bool:
    """Whether a tier runs along with its own speaker's speech, as a translation or gloss does."""

    def owner(each: Tier) -> object:
        return participant(each, annotation) or id(lineage(each, annotation)[-1])

    own = [each for each in spoken if (owner(each), each.channel) == (owner(tier), tier.channel)]
    return bool(own) and _share_during(tier, own) > 0.5


def speaker_tiers(transcript: Annotation) -> list[Tier]:
    """The tiers that are speech, judged by their layout, with intervals that may be cut out.

    Aligning also listens; see `tiers.alignment.speakers`. Rough times are no place to cut, so
    they give one long utterance.
    """
    possible = [tier for tier in transcript if why_no_speech(tier) is None]
    if transcript.rough and possible:
        text = "\n".join(each.label for each, _ in in_order(possible))
        return [Tier("subtitles", [Interval(0, transcript.duration + _ROUGH_END, text)])]
    spoken: list[Tier] = []
    for tier in sorted(
        possible, key=lambda t: (is_named_like_notes(t), len(lineage(t, transcript)))
    ):
        comments = is_named_like_notes(tier) and _share_during(tier, spoken) > 0.5
        if not comments and not accompanies(tier, spoken, transcript):
            spoken.append(tier)
    kept = set(map(id, spoken))
    return [tier.with_intervals(stretches(tier)) for tier in possible if id(tier) in kept]


def in_order(tiers: list[Tier]) -> list[tuple[Interval, int]]:
    """The utterances of all tiers by their start, each with the number of its tier."""
    turns = ((each, number) for number, tier in enumerate(tiers) for each in tier.labelled())
    return sorted(turns, key=lambda turn: turn[0].start)


def stretches(tier: Tier, margin: float = 0.0) -> list[Interval]:
    """A speaker's utterances, widened by `margin`, with those that overlap joined into one.

    One with no duration gets about the time that its words take, on either side.
    """
    runs: list[tuple[float, float, list[str]]] = []
    for each in sorted(tier.labelled(), key=lambda each: each.start):
        if (
            each.duration
            and runs
            and runs[-1] == (each.start - margin, each.end + margin, [each.label])
        ):
            continue  # The same row twice.
        room = margin if each.duration else margin + _TURN_GAP * (1 + len(each.label.split()))
        start, end, labels = each.start - room, each.end + room, [each.label]
        while runs and start < runs[-1][1] - 1e-6:
            first, last, earlier = runs.pop()
            earlier += labels
            start, end, labels = min(start, first), max(end, last), earlier
        runs.append((start, end, labels))
    return [Interval(start, end, "\n".join(labels)) for start, end, labels in runs]


def _covers(tiers: list[Tier], annotation: Annotation) -> bool:
    """Whether words or phones are labelled throughout, and not just here and there.

    They are then more than half as many as the words, or labels, of any other tier.
    """
    others = (
        len(" ".join(tier.labels).split())
        for tier in annotation
        if not (
            tier.points or tier.kind in ("words", "syllables", "mismatch") or holds_phones(tier)
        )
    )
    labelled = sum(bool(label.strip()) for tier in tiers for label in tier.labels)
    most = max(others, default=0)
    return labelled > 0 and (not most or labelled > max(most / 2, 1))


def has_phones(annotation: Annotation) -> bool:
    return _covers(list(filter(holds_phones, annotation)), annotation)


def as_transcript(annotation: Annotation, place: object) -> str | Annotation | None:
    """An annotation as a transcript. One that is aligned already gives only its words."""
    words = [tier for tier in annotation if tier.kind == "words" and not why_no_speech(tier)]
    cut_up = [tier for tier in words if not tier.parent and _is_word_by_word(tier)]
    sentences = [
        tier.name
        for tier in annotation
        if tier.kind not in ("words", "syllables", "mismatch")
        and any(" " in label.strip() for label in tier.labels)
    ]
    is_aligned = has_phones(annotation) or _covers(cut_up, annotation)
    if not is_aligned or (sentences and not words):
        return annotation if any(why_no_speech(tier) is None for tier in annotation) else None
    if sentences:
        warn(
            f"{place}: is aligned already, so its words were used and not the tiers "
            f"{', '.join(sentences)}; to align one of those, give --speaker-tier"
        )
    speakers = list(map(_turns, words))
    if len(speakers) > 1:
        return Annotation(speakers, annotation.duration, annotation.audio, start=annotation.start)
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
    speaker = words.speaker_and_kind()[0]
    return Tier(speaker, turns, speaker=speaker or None)
