"""What a corpus says was said in a recording, as every kind of training reads it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiers.annotation import Annotation, Interval, Tier
from tiers.corpus import Recording, speaker_tiers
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
        turns: list[tuple[float, float | None, str]]
        if isinstance(text, str):
            turns = [(0.0, None, text)]
        else:
            turns = [
                (t.start, t.end, t.label) for tier in speaker_tiers(text) for t in tier.labelled()
            ]
        found = []
        for start, end, said in turns:
            tokens = phone_tokens(said, lexicon.phone_set) if phones else tokenize(said, lexicon)
            found += [Supervision(lexicon.phone_set, start, end, tokens)] * bool(tokens)
        if not found:
            raise FormatError("the transcript has no words")
        return found


def _labelled(labels: Annotation, usual: PhoneSet) -> Iterator[Supervision]:
    phone_tiers = [tier for tier in labels if tier.name.rpartition(" - ")[2] == "phones"]
    # Where one of several speakers is silent, another may be talking.
    pause = "" if len(phone_tiers) == 1 and "mismatch" not in labels else UNKNOWN_SOUND
    for tier in phone_tiers:
        symbols = {label.strip() for label in tier.labels}
        written = usual if usual == CUSTOM else detect_phone_set(symbols, prefer=usual)
        timit = written.name == "arpabet" and is_timit(symbols)
        found = Supervision(
            written, phones=_without_gaps(fold_timit(tier) if timit else tier, pause)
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
