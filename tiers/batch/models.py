"""The model for each recording of a batch: one network, and the recording's pronunciations."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import tiers
from tiers.batch.settings import Lexicons, ModelSource, listed
from tiers.corpus import Recording
from tiers.errors import LexiconError, TiersError
from tiers.files import PathLike

if TYPE_CHECKING:
    from tiers.model import Model
    from tiers.phonetics.lexicon import Lexicon
    from tiers.phonetics.phone_sets import PhoneSet

AUTO = "auto"

_SAMPLE = 200  # transcripts by which to tell their alphabet


@dataclass(frozen=True)
class Pronouncing:
    """How words get their phones. Each lexicon overrides the last, and the language or letters."""

    lexicon: Lexicons = None
    phone_set: str | None = None
    language: str | None = None
    letters: PathLike | None = None

    def __post_init__(self) -> None:
        if self.language and self.letters:
            raise LexiconError("give either --language or --letters; --lexicon can add to each")

    @property
    def is_auto(self) -> bool:
        return (self.language or "").strip().lower() == AUTO

    @property
    def files(self) -> list[Any]:
        return [*listed(self.lexicon), *listed(self.letters)]

    def of(self, recording: Recording) -> Pronouncing:
        if not self.is_auto:
            return self
        if not recording.language or recording.language.lower() == AUTO:
            raise LexiconError(
                f"{recording.audio}: has no language; --language auto needs a manifest with a "
                "code in its column 'language'"
            )
        return replace(self, language=recording.language)

    def spelling(self) -> list[Lexicon]:
        """What pronounces the words that no lexicon lists, if anything does."""
        if self.letters:
            return [tiers.read_letters(self.letters)]
        return [tiers.Lexicon.for_language(self.language)] if self.language else []

    def applied(self, model: Model) -> Model:
        lexicons = [*self.spelling(), *listed(self.lexicon)]
        if self.phone_set and not lexicons and self.phone_set != model.lexicon.phone_set.name:
            lexicons = [tiers.Lexicon.from_dict({}, phone_set=self.phone_set)]
        for each in lexicons:
            model = model.with_lexicon(each, phone_set=self.phone_set)
        return model

    def merged(self) -> Any:
        """All as one lexicon or its path, with no model's beneath; None if there is nothing."""
        first, *others = [*self.spelling(), *listed(self.lexicon)] or [None]
        if first is None and self.phone_set not in (None, "arpabet"):
            return tiers.Lexicon.from_dict({}, phone_set=self.phone_set)
        if others and not isinstance(first, tiers.Lexicon):
            first = tiers.read_lexicon(first, phone_set=self.phone_set)
        for each in others:
            own = tiers.read_lexicon(each, phone_set=self.phone_set, prefer=first.phone_set)
            first = first.overridden_by(own)
        return first

    def settled(
        self, recordings: Sequence[Recording], usual: PhoneSet, *, phones: bool
    ) -> Pronouncing:
        """With `phones`, transcripts in plain IPA need no `phone_set` to say so."""
        from tiers.phonetics.transcript import is_plainly_ipa

        if self.is_auto and not any(recording.language for recording in recordings):
            self.of(recordings[0])
        if self.files or self.language:
            return self
        if self.phone_set not in (None, usual.name) and not phones:
            raise LexiconError("--phone-set goes with --lexicon or --phones; for output, see --ipa")
        if phones and not self.phone_set and is_plainly_ipa(list(_texts(recordings)), usual):
            return replace(self, phone_set="ipa")
        return self


def _texts(recordings: Sequence[Recording]) -> Iterator[str]:
    for recording in recordings[:: len(recordings) // _SAMPLE + 1]:
        with suppress(TiersError):
            transcript = recording.transcript() or ""
            if isinstance(transcript, str):
                yield transcript
            else:
                yield from (" ".join(tier.labels) for tier in transcript)


@dataclass(frozen=True)
class Models:
    base: Model
    pronouncing: Pronouncing
    _ready: dict[str | None, Model] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        model: ModelSource,
        pronouncing: Pronouncing,
        recordings: Sequence[Recording],
        *,
        phones: bool = False,
    ) -> Models:
        """A fault that every recording would meet is raised here."""
        base = load_model(model)
        if pronouncing == Pronouncing() and not phones:
            return cls(base, pronouncing, {None: base})
        pronouncing = pronouncing.settled(recordings, base.lexicon.phone_set, phones=phones)
        if pronouncing.is_auto:
            return cls(base, pronouncing)
        return cls(base, pronouncing, {pronouncing.language: pronouncing.applied(base)})

    @property
    def common(self) -> Model:
        """The model of every recording, or where languages differ, the one beneath theirs."""
        return self._ready.get(self.pronouncing.language, self.base)

    def for_recording(self, recording: Recording) -> Model:
        own = self.pronouncing.of(recording)
        if own.language not in self._ready:
            self._ready[own.language] = own.applied(self.base)
        return self._ready[own.language]


def load_model(model: ModelSource) -> Model:
    return tiers.load(model) if model is None or isinstance(model, str | os.PathLike) else model


def by_language(
    recordings: list[Recording], pronouncing: Pronouncing
) -> tuple[list[Recording], Pronouncing, dict[str, Lexicon] | None]:
    """What training takes: a corpus, the way its model will pronounce, and speakers' lexicons.

    With several languages, the model gets the commonest that is not English, as that one is
    written in IPA and so leaves room for the phones of all.
    """
    if not pronouncing.is_auto:
        return recordings, pronouncing, None
    languages = Counter(pronouncing.of(recording).language for recording in recordings)
    lexicons = {code: replace(pronouncing, language=code).merged() for code in languages}
    main = max(languages, key=lambda code: (bool(lexicons[code].pronouncer), languages[code]))
    recordings = [replace(each, speaker=f"{each.speaker} ({each.language})") for each in recordings]
    own = {recording.speaker: lexicons[recording.language] for recording in recordings}
    return recordings, replace(pronouncing, language=main), own
