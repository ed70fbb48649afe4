"""One recording and its transcript, to words, phones and tiers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.alignment import judging
from tiers.alignment.decoder import Engine, Reading
from tiers.alignment.describing import grouped, model_tiers
from tiers.alignment.following import follow
from tiers.alignment.result import Alignment, mismatch_tier
from tiers.alignment.timing import Timing
from tiers.annotation import Tier
from tiers.errors import AudioError, FormatError, SearchError
from tiers.frontend.log_mel import MARGIN
from tiers.io.audio import Audio
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.syllables import syllabify
from tiers.phonetics.transcript import Token, phone_tokens, tokenize
from tiers.search.lattice import BETWEEN_WORDS, NOISE

NOISE_PHONE = "spn"  # as Kaldi and MFA write it


@dataclass(frozen=True)
class Aligner:
    """A model with one call's options."""

    engine: Engine
    timing: Timing
    lexicon: Lexicon
    spelling: PhoneMap
    syllables: bool = False
    ipa: bool = False
    phones: bool = False

    @property
    def tier_names(self) -> list[str]:
        """The tiers that an alignment may have, but for `mismatch`."""
        return ["words", "phones", *["syllables"] * self.syllables, *self.engine.inventory.tiers]

    def tokens(self, text: str) -> list[Token]:
        if self.phones:
            return phone_tokens(text, self.lexicon.phone_set)
        return tokenize(text, self.lexicon)

    def align(self, audio: Audio, tokens: Sequence[Token], *, trusting: bool = False) -> Alignment:
        """Unless `trusting`, stretches of the transcript may be passed over, or all refused."""
        if not tokens:
            raise FormatError("the transcript has no words")
        if not audio.samples.any():
            raise AudioError("the recording is silent")
        words = [self.spelling.choices(token.pronunciations, token.weights) for token in tokens]
        frames = self.engine.frontend.frames(audio.samples)
        n_phones = sum(min(len(string) for string, _ in word) for word in words if word)
        if 2 * n_phones > len(frames) - 2 * MARGIN:
            raise SearchError(
                f"the recording is too short for its transcript: {audio.duration:.2f} s "
                f"for {n_phones} phones"
            )
        reading = follow(self.engine, frames, words, gaps=not trusting)
        judgement = judging.judge(reading, words)
        if not trusting:
            judging.refuse_another_recordings(judgement)
        frame_times = self.timing.times(self.engine, reading, audio)
        times = frame_times[reading.edges]
        concerns = judging.concerns(reading, tokens, judgement, times)
        tiers = [
            *self._transcript_tiers(reading, tokens, judgement, times),
            *model_tiers(self.engine, reading, frame_times),
            *mismatch_tier(concerns, audio.duration),
        ]
        guesses = {word: phones for token in tokens for word, phones in token.guesses.items()}
        return Alignment(tiers, audio.duration, guesses=guesses, concerns=concerns)

    def _transcript_tiers(
        self,
        reading: Reading,
        tokens: Sequence[Token],
        judgement: judging.Judgement,
        times: NDArray[np.float64],
    ) -> list[Tier]:
        written = self.lexicon.phone_set
        symbols: list[str] = []
        syllables: list[str] = []
        # For each of the model's phones: its symbol and its syllable, or -1.
        symbol_keys: list[int] = []
        syllable_keys: list[int] = []
        for word, pronunciation, position in reading.origin.tolist():
            if pronunciation in (BETWEEN_WORDS, NOISE):
                symbol_keys.append(len(symbols) if pronunciation == NOISE else -1)
                symbols += [NOISE_PHONE] * (pronunciation == NOISE)
                syllable_keys.append(-1)
            elif position == 0:
                said = tokens[word].pronunciations[pronunciation]
                places = [i for i, symbol in enumerate(said) for _ in self.spelling[symbol]]
                symbol_keys += [len(symbols) + place for place in places]
                symbols += [written.ipa(symbol) for symbol in said] if self.ipa else said
                for start, stop, stress in syllabify(said, written) if self.syllables else ():
                    syllable_keys += [len(syllables)] * sum(start <= p < stop for p in places)
                    syllables.append(self._syllable(said[start:stop], stress))

        word_keys = np.where(reading.origin[:, 1] == BETWEEN_WORDS, -1, reading.origin[:, 0])
        word_confidences = np.append(judgement.words, np.nan)[word_keys]
        heard = np.where(reading.origin[:, 1] == NOISE, np.nan, judgement.phones)
        tiers = [
            grouped("words", word_keys, [t.text for t in tokens], times, word_confidences),
            grouped("phones", np.array(symbol_keys), symbols, times, heard),
        ]
        if self.syllables:
            tiers.append(grouped("syllables", np.array(syllable_keys), syllables, times, heard))
        return tiers

    def _syllable(self, symbols: Sequence[str], stress: int | None) -> str:
        if not self.ipa:
            return " ".join(symbols)
        mark = {1: "ˈ", 2: "ˌ"}.get(stress or 0, "")
        return mark + "".join(map(self.lexicon.phone_set.ipa, symbols))
