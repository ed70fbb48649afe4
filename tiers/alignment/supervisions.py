"""What a corpus says was said in a recording, as every kind of training reads it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus import Recording, speaker_tiers
from tiers.corpus.recording import Turn
from tiers.corpus.utterances import holds_phones
from tiers.errors import AudioError, FormatError, naming
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import (
    CUSTOM,
    PhoneSet,
    detect_phone_set,
    fold_timit,
    is_noise,
    is_pause,
    is_timit,
)
from tiers.phonetics.transcript import Token, phone_tokens, tokenize

UNKNOWN_SOUND = "spn"


class Supervision(NamedTuple):
    """A stretch of a recording with its words, or else with its phones and their times."""

    phone_set: PhoneSet
    start: float = 0.0
    end: float | None = None
    tokens: Sequence[Token] = ()
    # From 0 with no gaps. A pause is empty, and any other sound that is no phone UNKNOWN_SOUND.
    phones: Sequence[Interval] = ()
    n_words: int | None = None  # None if the labels do not show them
    channel: int | None = None  # the speaker's own, if the corpus names one

    @property
    def guesses(self) -> dict[str, tuple[str, ...]]:
        return {word: phones for token in self.tokens for word, phones in token.guesses.items()}

    @property
    def symbols(self) -> set[str]:
        listed = {s for token in self.tokens for phones in token.pronunciations for s in phones}
        return listed | {phone.label for phone in self.phones} - {"", UNKNOWN_SOUND}


def supervisions(
    recording: Recording, lexicon: Lexicon, *, phones: bool = False
) -> list[Supervision]:
    """Timed labels if there are any, or else the transcript, which may be in `phones`."""
    if recording.problem:
        raise AudioError(recording.problem)
    with naming(recording.audio):
        if (labels := recording.labels()) is not None:
            if found := list(_labelled(labels, lexicon.phone_set)):
                return found
            raise FormatError("its labels have no phones")
        if (text := recording.transcript()) is None:
            raise recording.missing_transcript()
        found = []
        for turn in _turns(text):
            read = (
                phone_tokens(turn.text, lexicon.phone_set)
                if phones
                else tokenize(turn.text, lexicon)
            )
            if read:
                end = None if turn.end == math.inf else turn.end
                count = sum(not token.noise for token in read)
                found.append(
                    Supervision(lexicon.phone_set, turn.start, end, read, (), count, turn.channel)
                )
        if not found:
            raise FormatError("the transcript has no words")
        return found


def _turns(transcript: str | Annotation) -> list[Turn]:
    if isinstance(transcript, str):
        return [Turn("", 0.0, math.inf, transcript)]
    return [
        Turn(tier.speaker or "", each.start, each.end, each.label, tier.channel)
        for tier in speaker_tiers(transcript)
        for each in tier.labelled()
    ]


def _labelled(labels: Annotation, usual: PhoneSet) -> Iterator[Supervision]:
    phone_tiers = list(filter(holds_phones, labels))
    words = {t.speaker_and_kind()[0]: len(t.labelled()) for t in labels if t.kind == "words"}
    # Where one of several speakers is silent, another may be talking.
    alone = len(phone_tiers) == 1 and not any(tier.kind == "mismatch" for tier in labels)
    pause = "" if alone else UNKNOWN_SOUND
    for tier in phone_tiers:
        symbols = {label.strip() for label in tier.labels}
        written = usual if usual == CUSTOM else detect_phone_set(symbols, prefer=usual)
        timit = written.name == "arpabet" and is_timit(symbols)
        found = Supervision(
            written,
            phones=_without_gaps(fold_timit(tier) if timit else tier, pause),
            n_words=words.get(tier.speaker_and_kind()[0]),
            channel=tier.channel,
        )
        if found.symbols:
            yield found


def _without_gaps(tier: Tier, pause: str) -> list[Interval]:
    """The tier between two pauses, which may take no time; pauses in a row become one."""
    phones = [Interval(0.0, 0.0, pause)]

    def add(label: str, end: float) -> None:
        start = phones.pop().start if label == phones[-1].label == pause else phones[-1].end
        phones.append(Interval(start, max(start, end), label))

    for start, end, label, _ in tier.rows():
        if start > phones[-1].end + 1e-3:
            add(pause, start)
        add(pause if is_pause(label) else UNKNOWN_SOUND if is_noise(label) else label.strip(), end)
    add(pause, phones[-1].end)
    return phones
