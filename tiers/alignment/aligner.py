"""One recording and its transcript, to words, phones and tiers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import FrameScores
from tiers.alignment import confidence
from tiers.alignment.concerns import concerns
from tiers.alignment.decoder import Decoder
from tiers.alignment.describing import model_tiers
from tiers.alignment.first_pass import phone_counts
from tiers.alignment.following import follow
from tiers.alignment.hypothesis import TieredHypothesis
from tiers.alignment.refiner import BoundaryRefiner
from tiers.alignment.result import Alignment, mismatch_tier
from tiers.alignment.said import said_tier
from tiers.alignment.segments import Segments
from tiers.annotation import Tier
from tiers.errors import AudioError, FormatError, SearchError
from tiers.io.audio import Audio
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.transcript import Token, phone_tokens, tokenize


class Setup(NamedTuple):
    """The parts of a model that serve some phones."""

    decoder: Decoder
    refiner: BoundaryRefiner
    phone_map: PhoneMap


class Searched(NamedTuple):
    """What the search found in one stretch of sound, from which its tiers are written."""

    decoder: Decoder
    audio: Audio
    scores: FrameScores
    found: TieredHypothesis
    times: NDArray[np.float64]  # of every frame edge
    segments: Segments
    word_confidences: NDArray[np.float64]


@dataclass(frozen=True)
class Aligner:
    """A model with one call's options."""

    setup_for: Callable[[Iterable[Token]], Setup]
    model_tier_names: Sequence[str]
    lexicon: Lexicon
    syllables: bool = False
    ipa: bool = False
    phones: bool = False
    said: bool = False

    @property
    def tier_names(self) -> list[str]:
        """The tiers that an alignment may have, but for `mismatch`."""
        wanted = *["syllables"] * self.syllables, *["said"] * self.said
        return ["words", "phones", *wanted, *self.model_tier_names]

    def tokens(self, text: str) -> list[Token]:
        if self.phones:
            return phone_tokens(text, self.lexicon.phone_set)
        return tokenize(text, self.lexicon)

    def align(self, audio: Audio, tokens: Sequence[Token], *, trusting: bool = False) -> Alignment:
        """Unless `trusting`, words with no room in the sound are left out, or all refused."""
        check_usable(audio, tokens)
        setup = self.setup_for(tokens)
        scores = setup.decoder.acoustics.listen(audio.samples)
        return self.describe(self.search(setup, audio, scores, tokens, trusting=trusting))

    def search(
        self,
        setup: Setup,
        audio: Audio,
        scores: FrameScores,
        tokens: Sequence[Token],
        *,
        trusting: bool,
    ) -> Searched:
        decoder, refiner, phone_map = setup
        words = phone_map.words(tokens)
        if 2 * (n_phones := phone_counts(words).sum()) > len(scores) and not trusting:
            raise SearchError(
                f"the recording is too short for its transcript: {audio.duration:.2f} s "
                f"for {n_phones} phones"
            )
        keep_all = trusting or self.phones
        found = follow(decoder, scores, words, refuse=not trusting, leave_out=not keep_all)
        times = refiner.times(decoder, found, audio)
        sure = confidence.word_confidences(decoder.calibration.word, found, words)
        segments = Segments.of(found, times, tokens, phone_map, keep_all=keep_all)
        return Searched(decoder, audio, scores, found, times, segments, sure)

    def describe(self, searched: Searched) -> Alignment:
        decoder, audio, _, found, _, segments, sure = searched
        doubts = concerns(segments, sure, decoder, found)
        tiers = [segments.words_tier(sure), segments.phones_tier(ipa=self.ipa)]
        if self.syllables:
            tiers.append(segments.syllables_tier(ipa=self.ipa))
        tiers += [*self.sound_tiers(searched), *mismatch_tier(doubts, audio.duration)]
        guesses = {word: phones for t in segments.tokens for word, phones in t.guesses.items()}
        return Alignment(tiers, audio.duration, guesses=guesses, concerns=doubts)

    def sound_tiers(self, searched: Searched) -> list[Tier]:
        """The tiers that follow the sound, and not the lexicon."""
        decoder, audio, scores, found, times, segments, _ = searched
        said = [said_tier(segments, decoder, found, scores, audio)] if self.said else []
        return said + model_tiers(decoder, found, times)


def check_usable(audio: Audio, tokens: Sequence[Token]) -> None:
    if not tokens:
        raise FormatError("the transcript has no words")
    if not audio.samples.any():
        raise AudioError("the recording is silent")
