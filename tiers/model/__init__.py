"""The object that users hold."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tiers import limits
from tiers.alignment.aligner import Aligner
from tiers.alignment.decoder import Engine
from tiers.alignment.describing import grouped, means, model_tiers
from tiers.alignment.result import Alignment
from tiers.alignment.timing import Timing
from tiers.alignment.turns import align_transcript
from tiers.annotation import Annotation
from tiers.errors import AudioError, ModelError, naming
from tiers.files import PACKAGE, PathLike
from tiers.frontend.log_mel import RATE
from tiers.io.archive import read_model, write_model
from tiers.io.audio import AudioSource, load_audio, plot_source
from tiers.model.file import KIND, pack, unpack
from tiers.model.recognition import SILENCE, Recognition, Vocabulary
from tiers.phonetics.lexicon import Lexicon, read_lexicon, read_word_list
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import PhoneSet
from tiers.search.topology import FIRST_SPEECH_PHONE

if TYPE_CHECKING:
    from tiers.paper.model import PaperModel

BUNDLED = PACKAGE / "data" / "english.tiers"


def load(path: PathLike | None = None) -> Model | PaperModel:
    """Open a model file; by default, the bundled English model."""
    stored = read_model(BUNDLED if path is None else path)
    try:
        if stored.kind == KIND:
            return Model(*unpack(stored))
        if stored.kind == "paper":
            from tiers.paper.model import PaperModel

            return PaperModel.from_stored(stored)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: the model is damaged ({error!r})") from None
    raise ModelError(f"{path}: unknown kind of model {stored.kind!r}; upgrade tiers")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Describes recordings on its tiers. It never changes, so threads may share it.

    Audio is a path, or an array with its `sample_rate`. Channels are mixed, unless `channel`
    picks one, counting from 1.
    """

    engine: Engine
    timing: Timing
    lexicon: Lexicon
    native: PhoneSet  # the phone set in which the engine names its phones
    guesses: dict[str, tuple[str, ...]] = field(default_factory=dict)  # made during training

    sample_rate = RATE

    @property
    def tier_names(self) -> list[str]:
        return list(self.engine.inventory.tiers)

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.tier_names) or 'phones'}; {self.lexicon!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def save(self, path: PathLike) -> None:
        write_model(path, *pack(self.engine, self.timing, self.lexicon, self.native))

    def with_lexicon(self, lexicon: Lexicon | PathLike, *, phone_set: str | None = None) -> Model:
        """Override the model's lexicon word by word, or replace it if the phone set is another."""
        source = "the lexicon"
        if not isinstance(lexicon, Lexicon):
            source = os.fspath(lexicon)
            if phone_set is None and self.lexicon.phone_set.name == "custom":
                phone_set = "custom"
            lexicon = read_lexicon(source, phone_set=phone_set, prefer=self.lexicon.phone_set)
        model = replace(self, lexicon=self.lexicon.overridden_by(lexicon))
        with naming(source):
            model._spelling.string(lexicon.symbols)
        return model

    def without_lags(self) -> Model:
        """The same model with every tier tied to the phones' boundaries: a control."""
        return replace(self, engine=replace(self.engine, lags=False))

    def decode(
        self,
        audio: AudioSource,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        phones: bool = False,
    ) -> Annotation:
        """Label the model's tiers with no transcript. `phones` adds the phones that they imply."""
        sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
        frames = self.engine.frontend.frames(sound.samples)
        reading = self.engine.decode(frames)
        times = self.timing.times(self.engine, reading, sound)
        tiers = model_tiers(self.engine, reading, times)
        if phones or not tiers:
            spoken = reading.phones >= FIRST_SPEECH_PHONE
            keys = np.where(spoken, np.arange(len(spoken)), -1)
            labels = [self._symbols[phone] for phone in reading.phones.tolist()]
            confidences = means(reading.posteriors[:, 0], reading.edges)
            tiers.insert(0, grouped("phones", keys, labels, times[reading.edges], confidences))
        return Annotation(tiers, sound.duration, plot_source(audio, sound))

    def align(
        self,
        audio: AudioSource,
        text: str | Annotation,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        lexicon: Lexicon | PathLike | None = None,
        syllables: bool = False,
        ipa: bool = False,
        phones: bool = False,
        **layout: Any,
    ) -> Alignment:
        """The tiers `words` and `phones`, and the model's own, for a recording and its transcript.

        `text` is words, or with `phones` a string of phones, or an annotation of utterances with
        one tier a speaker. Stretches that do not match are marked on a tier `mismatch`. Another
        recording's transcript raises a MismatchError.
        """
        model = self if lexicon is None else self.with_lexicon(lexicon)
        parts = model.engine, model.timing, model.lexicon, model._spelling
        aligner = Aligner(*parts, syllables=syllables, ipa=ipa, phones=phones)
        return align_transcript(aligner, audio, text, sample_rate, channel, **layout)

    def vocabulary(self, words: Iterable[str] | PathLike) -> Vocabulary:
        """Compile a list of words, or a file with one a line, for `recognize`."""
        if isinstance(words, str | os.PathLike):
            with naming(words):
                return self.vocabulary(read_word_list(words))
        listed = tuple(words)
        # Keyed by content, so that a loop over recordings may pass the same list each time.
        compiled = self._last_vocabulary.get(listed)
        if compiled is None:
            compiled = Vocabulary(listed, self.engine, self.lexicon, self._spelling)
            self._last_vocabulary.clear()
            self._last_vocabulary[listed] = compiled
        return compiled

    def recognize(
        self,
        audio: AudioSource,
        vocabulary: Vocabulary | Iterable[str] | PathLike,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        lexicon: Lexicon | PathLike | None = None,
        n_best: int = 1,
        annotate: bool = False,
    ) -> Recognition:
        """Which word of the vocabulary was said. A word outside it gets a low confidence.

        With `annotate`, the result also has the winner's words, phones and tiers.
        """
        if n_best < 1:
            raise ValueError(f"n_best is {n_best}; need 1 or more")
        model = self if lexicon is None else self.with_lexicon(lexicon)
        if not isinstance(vocabulary, Vocabulary):
            vocabulary = model.vocabulary(vocabulary)
        elif lexicon is not None or vocabulary.engine is not self.engine:
            vocabulary = model.vocabulary(vocabulary.words)
        sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
        limits.enforce(
            sound.name, sound.duration, limits.WORD_SECONDS, "seconds", "cut out the word"
        )
        frames = self.engine.frontend.frames(np.concatenate((SILENCE, sound.samples, SILENCE)))
        with naming(sound.name):
            if not sound.samples.any():
                raise AudioError("the recording is silent")
            result = vocabulary.recognize(self.engine.acoustics.scores(frames), n_best)
            if not annotate:
                return result
            aligner = Aligner(model.engine, model.timing, model.lexicon, model._spelling)
            annotation = aligner.align(sound, aligner.tokens(result.word), trusting=True)
        annotation.audio = plot_source(audio, sound)
        return result._replace(annotation=annotation)

    @cached_property
    def _spelling(self) -> PhoneMap:
        return PhoneMap(self.engine.inventory.phones, self.native, self.lexicon.phone_set)

    @cached_property
    def _last_vocabulary(self) -> dict[tuple[str, ...], Vocabulary]:
        return {}

    @cached_property
    def _symbols(self) -> list[str]:
        """The engine's phones as the lexicon writes them, without stress."""
        written, symbols = self.lexicon.phone_set, list(self.engine.inventory.phones)
        for symbol in reversed(self.lexicon.symbols):
            phone = written.phone(symbol)
            if written != self.native and phone and phone.ipa in symbols:
                symbols[symbols.index(phone.ipa)] = written.bare(symbol)
        return symbols
