"""The model and the options that a batch applies to every recording."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiers.annotation import Annotation, Tier
from tiers.batch.outputs import digest, file_digest
from tiers.corpus import Corpus, Recording, read_corpus
from tiers.corpus.recording import OTHER_SUFFIXES
from tiers.errors import FormatError, TiersError
from tiers.files import PACKAGE, PathLike, file_identity
from tiers.io.audio import Audio

if TYPE_CHECKING:
    from tiers.model import Model
    from tiers.phonetics.lexicon import Lexicon
    from tiers.variants.rules import Rules

type ModelSource = Model | PathLike | None
type Lexicons = Lexicon | PathLike | Sequence[Lexicon | PathLike] | None


def listed(lexicon: Lexicons) -> list[Any]:
    if isinstance(lexicon, list | tuple):
        return list(lexicon)
    return [] if lexicon is None else [lexicon]


def with_text(corpus: Corpus, text: str | None) -> list[Recording]:
    """The corpus's recordings; `text`, if given, is what is said in each of them."""
    recordings = read_corpus(corpus)
    return recordings if text is None else [replace(each, text=text) for each in recordings]


def input_files(recordings: Sequence[Recording], *others: object) -> Iterator[Path]:
    """Every file that a run reads, which no output may replace."""
    yield from (Path(each) for each in others if isinstance(each, str | os.PathLike))
    for recording in recordings:
        # A table beside a recording may be an earlier result. Its receipt protects it if it is not.
        beside = (
            each for each in recording.companions if each.suffix.lower() not in OTHER_SUFFIXES
        )
        yield from (recording.audio, *beside)
        yield from [recording.label_file] if recording.label_file else []


def fingerprint(*ingredients: object) -> str:
    """Differs whenever the installed package, a file or an object among `ingredients` does."""
    package = sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".tiers"))
    parts = [*map(file_identity, package), *map(_digest_of, ingredients)]
    return digest(repr(parts).encode())


def _digest_of(ingredient: object) -> str | None:
    if isinstance(ingredient, str | os.PathLike) and os.path.isfile(ingredient):
        return file_digest(Path(ingredient))
    return digest(pickle.dumps(ingredient))


@dataclass(frozen=True)
class Aligning:
    """How to align each recording; see `align_corpus`."""

    syllables: bool = False
    ipa: bool = False
    phones: bool = False
    speaker_tiers: tuple[str, ...] = ()
    force: bool = False
    tiers: tuple[str, ...] = ()
    said: bool = False
    rules: Rules | None = None
    base_rates: dict[str, float] | None = None

    def transcript(self, recording: Recording) -> str | Annotation:
        transcript = recording.transcript(self.speaker_tiers)
        if transcript is None:
            recording.load()  # A missing or broken recording is the cause to name first.
            raise recording.missing_transcript()
        return transcript

    def align_recording(
        self, model: Model, recording: Recording, channel: int | None = None
    ) -> Any:
        """The recording's alignment, in which each tier knows its speaker and channel."""
        audio = recording.load(rate=model.sample_rate, channel=channel)
        return self.align(model, audio, self.transcript(recording))

    def align(self, model: Model, audio: Audio, transcript: str | Annotation) -> Any:
        return model.align(audio, transcript, **vars(self))

    def check_tiers(self, model: Model, recordings: Sequence[Recording]) -> None:
        """Refuse a `--tier` that neither the model nor any transcript has."""
        made = [*model.aligner(syllables=True, said=True).tier_names, "mismatch"]
        unknown = {name for name in self.tiers if Tier(name).kind not in made}
        for recording in recordings:
            with suppress(TiersError):
                if unknown and isinstance(transcript := self.transcript(recording), Annotation):
                    unknown -= set(transcript.names)
        if unknown:
            raise FormatError(
                f"there is no tier {min(unknown)!r} to write; choose from {', '.join(made)}, "
                "or a tier of the transcripts"
            )
