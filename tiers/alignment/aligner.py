"""One recording and its transcript, to words, phones and tiers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tiers.alignment import confidence
from tiers.alignment.concerns import concerns
from tiers.alignment.decoder import Decoder
from tiers.alignment.describing import model_tiers
from tiers.alignment.first_pass import phone_counts
from tiers.alignment.following import follow
from tiers.alignment.refiner import BoundaryRefiner
from tiers.alignment.result import Alignment, mismatch_tier
from tiers.alignment.said import said_tier
from tiers.alignment.segments import Segments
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
        if not tokens:
            raise FormatError("the transcript has no words")
        if not audio.samples.any():
            raise AudioError("the recording is silent")
        decoder, refiner, phone_map = self.setup_for(tokens)
        words, scores = phone_map.words(tokens), decoder.acoustics.listen(audio.samples)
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
        doubts = concerns(segments, sure, decoder, found)
        tiers = [segments.words_tier(sure), segments.phones_tier(ipa=self.ipa)]
        if self.syllables:
            tiers.append(segments.syllables_tier(ipa=self.ipa))
        if self.said:
            tiers.append(said_tier(segments, decoder, found, scores, audio))
        tiers += [*model_tiers(decoder, found, times), *mismatch_tier(doubts, audio.duration)]
        guesses = {word: phones for token in tokens for word, phones in token.guesses.items()}
        return Alignment(tiers, audio.duration, guesses=guesses, concerns=doubts)
