"""The object that users hold."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tiers import limits
from tiers.alignment.aligner import Aligner, Setup
from tiers.alignment.decoder import Decoder
from tiers.alignment.describing import grouped, model_tiers
from tiers.alignment.posteriorgram import Posteriorgram, posteriorgram
from tiers.alignment.refiner import BoundaryRefiner
from tiers.alignment.result import Alignment
from tiers.alignment.turns import align_transcript
from tiers.annotation import Annotation
from tiers.errors import AudioError, naming
from tiers.files import PathLike
from tiers.frontend.log_mel import RATE
from tiers.io.archive import write_model
from tiers.io.audio import AudioSource, load_audio, plot_source
from tiers.model.composition import Composer
from tiers.model.file import pack
from tiers.model.recognition import SILENCE, Recognition, Vocabulary
from tiers.phonetics.default_tiers import FURTHER_TIERS
from tiers.phonetics.lexicon import Lexicon, read_lexicon, read_word_list
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import IPA, PhoneSet
from tiers.phonetics.phones import Phone
from tiers.phonetics.transcript import Token, is_plainly_ipa
from tiers.search.topology import FIRST_SPEECH_PHONE
from tiers.variants.aligners import Occurrence, SiteAligner, VariantAligner, estimate_base_rates
from tiers.variants.rules import Rules, read_rules
from tiers.variants.sites import SiteFinder


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Describes recordings on its tiers. It never changes, so threads may share it.

    Audio is a path, or an array with its `sample_rate`. Channels are mixed, unless `channel`
    picks one, counting from 1.
    """

    decoder: Decoder
    refiner: BoundaryRefiner
    lexicon: Lexicon
    native: PhoneSet  # the phone set in which the decoder names its phones
    composer: Composer | None = None  # for languages other than the decoder's
    guesses: dict[str, tuple[str, ...]] = field(default_factory=dict)  # made during training

    sample_rate = RATE

    @property
    def tier_names(self) -> list[str]:
        return list(self.decoder.inventory.tiers)

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.tier_names) or 'phones'}; {self.lexicon!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def save(self, path: PathLike) -> None:
        write_model(
            path, pack(self.decoder, self.refiner, self.lexicon, self.native, self.composer)
        )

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
            PhoneMap(self.decoder.inventory.phones, self.native, model.lexicon.phone_set).string(
                model.lexicon.symbols
            )
        return model

    def without_lags(self) -> Model:
        """The same model with every tier tied to the phones' boundaries: a control."""
        return replace(self, decoder=replace(self.decoder, lags=False))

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
        decoder, refiner, _ = self.setup
        found = decoder.decode(decoder.acoustics.listen(sound.samples))
        times = refiner.times(decoder, found, sound)
        tiers = model_tiers(decoder, found, times)
        if phones or not tiers:
            keys = np.where(found.phones >= FIRST_SPEECH_PHONE, np.arange(len(found.phones)), -1)
            labels = [self._symbols[phone] for phone in found.phones.tolist()]
            confidences = found.sums(found.posteriors[:, 0]) / found.lengths
            tiers.insert(0, grouped("phones", keys, labels, times[found.edges], confidences))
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
        said: bool = False,
        rules: Rules | PathLike | None = None,
        base_rates: Mapping[str, float] | None = None,
        **layout: Any,
    ) -> Alignment:
        """The tiers `words` and `phones`, and the model's own, for a recording and its transcript.

        `text` is words, or with `phones` a string of phones, or an annotation of utterances with
        one tier a speaker. Stretches that do not match are marked on a tier `mismatch`. Another
        recording's transcript raises a MismatchError.

        With `rules`, words are aligned as the winning variants. How often each rule applies is
        estimated from this recording, unless `base_rates` gives it.
        """
        model = self if lexicon is None else self.with_lexicon(lexicon)
        if phones and isinstance(text, str) and is_plainly_ipa([text], model.lexicon.phone_set):
            model = model._in_ipa
        aligner = model.aligner(syllables=syllables, ipa=ipa, phones=phones, said=said)
        if rules is not None:
            if base_rates is None:
                heard = {key: value for key, value in layout.items() if key != "tiers"}
                _, found = model.occurrences(
                    audio, text, rules, sample_rate, channel, phones=phones, **heard
                )
                base_rates = estimate_base_rates(each.site for each in found)
            finder = model.site_finder(rules)
            aligner = VariantAligner(**vars(aligner), finder=finder, base_rates=base_rates)
        return align_transcript(aligner, audio, text, sample_rate, channel, **layout)

    def occurrences(
        self,
        audio: AudioSource,
        text: str | Annotation,
        rules: Rules | PathLike,
        sample_rate: int | None = None,
        channel: int | None = None,
        *,
        phones: bool = False,
        **layout: Any,
    ) -> tuple[Alignment, list[Occurrence]]:
        """An alignment, and each place in it where a rule could apply; see `find_variants`."""
        aligner = SiteAligner(**vars(self.aligner(phones=phones)), finder=self.site_finder(rules))
        alignment = align_transcript(aligner, audio, text, sample_rate, channel, **layout)
        return alignment, list(aligner.occurrences(alignment))

    def site_finder(self, rules: Rules | PathLike) -> SiteFinder:
        """Rules as this model's lexicon reads them. A symbol that it lacks is a LexiconError."""
        rules = read_rules(rules)
        if rules not in self._site_finders:
            self._site_finders[rules] = SiteFinder.of(rules, self.setup, self._setup_with)
        return self._site_finders[rules]

    def _setup_with(self, phones: Iterable[Phone]) -> Setup | None:
        return self._composed(phones).setup if self.composer else None

    @cached_property
    def _in_ipa(self) -> Model:
        return self.with_lexicon(Lexicon.from_dict({}, phone_set=IPA))

    @cached_property
    def _site_finders(self) -> dict[Rules, SiteFinder]:
        return {}

    def posteriorgram(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Posteriorgram:
        """Each tier's probabilities over time; see `tiers.posteriorgram`."""
        return posteriorgram(self, audio, sample_rate, channel=channel)

    def aligner(self, **options: bool) -> Aligner:
        names = [*self.tier_names, *(FURTHER_TIERS if self.composes else ())]
        return Aligner(self.setup_for, names, self.lexicon, **options)

    def vocabulary(self, words: Iterable[str] | PathLike) -> Vocabulary:
        """Compile a list of words, or a file with one a line, for `recognize`."""
        if isinstance(words, str | os.PathLike):
            with naming(words):
                return self.vocabulary(read_word_list(words))
        listed = tuple(words)
        # Keyed by content, so that a loop over recordings may pass the same list each time.
        compiled = self._last_vocabulary.get(listed)
        if compiled is None:
            compiled = Vocabulary(listed, self.lexicon, self.setup_for)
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
        elif lexicon is not None or vocabulary.setup_for != self.setup_for:
            vocabulary = model.vocabulary(vocabulary.words)
        sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
        limits.enforce(
            sound.name, sound.duration, limits.WORD_SECONDS, "seconds", "cut out the word"
        )
        with naming(sound.name):
            if not sound.samples.any():
                raise AudioError("the recording is silent")
            padded = np.concatenate((SILENCE, sound.samples, SILENCE))
            result = vocabulary.recognize(vocabulary.decoder.acoustics.listen(padded)[:], n_best)
            if not annotate:
                return result
            aligner = model.aligner()
            annotation = aligner.align(sound, aligner.tokens(result.word), trusting=True)
        annotation.audio = plot_source(audio, sound)
        return result._replace(annotation=annotation)

    @cached_property
    def composes(self) -> bool:
        """Whether the lexicon is of a language whose phones must be composed from their tiers."""
        lexicon = self.lexicon
        if self.composer is None or lexicon.phone_set.name not in ("ipa", "x-sampa", "sampa"):
            return False
        return not (lexicon.is_english if lexicon else lexicon.phone_set.name == "sampa")

    @cached_property
    def setup(self) -> Setup:
        """The parts that serve the lexicon's phones."""
        model = self.settled_on(())
        phone_map = PhoneMap(model.decoder.inventory.phones, model.native, self.lexicon.phone_set)
        return Setup(model.decoder, model.refiner, phone_map)

    def setup_for(self, tokens: Iterable[Token]) -> Setup:
        """The parts that serve a transcript, whose phones no lexicon need have listed."""
        if not self.composes:
            return self.setup
        symbols = {s for token in tokens for phones in token.pronunciations for s in phones}
        return self._composed(filter(None, map(self.lexicon.phone_set.phone, symbols))).setup

    def settled_on(self, phones: Iterable[Phone]) -> Model:
        """A model that composes no more: it has the lexicon's phones and these, for good."""
        return self._composed({*phones, *self._listed_phones}) if self.composes else self

    @cached_property
    def _listed_phones(self) -> set[Phone]:
        """eSpeak lists none, but its numerals have most of a language's."""
        symbols, pronouncer = set(self.lexicon.symbols), self.lexicon.pronouncer
        if pronouncer and not pronouncer.symbols:
            said = pronouncer.pronounce([[str(n) for n in (*range(21), *range(30, 101, 10), 1000)]])
            symbols.update(symbol for word in said for phones in word for symbol in phones)
        return {*filter(None, map(self.lexicon.phone_set.phone, symbols))}

    def _composed(self, phones: Iterable[Phone]) -> Model:
        assert self.composer is not None
        decoder, refiner = self.composer.compose(phones, self._listed_phones)
        model = Model(decoder, refiner, self.lexicon, IPA)
        return model if self.decoder.lags else model.without_lags()

    @cached_property
    def _last_vocabulary(self) -> dict[tuple[str, ...], Vocabulary]:
        return {}

    @cached_property
    def _symbols(self) -> list[str]:
        """The decoder's phones as the lexicon writes them, without stress."""
        written, symbols = self.lexicon.phone_set, list(self.setup.decoder.inventory.phones)
        for symbol in reversed(self.lexicon.symbols):
            phone = written.phone(symbol)
            if written != self.native and phone and phone.ipa in symbols:
                symbols[symbols.index(phone.ipa)] = written.bare(symbol)
        return symbols
