"""The object that holds a trained paper system."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.refiner import BoundaryRefiner
from tiers.annotation import Annotation, Tier
from tiers.errors import ModelError, naming
from tiers.files import PathLike
from tiers.io.archive import Stored, write_model
from tiers.io.audio import Audio, AudioSource, load_audio, plot_source
from tiers.model import Model
from tiers.paper.annotator import annotate
from tiers.paper.decoding import TierDecoder, as_tier, in_silence
from tiers.paper.finite_state import count_pairs
from tiers.paper.inventory import LINEAR, SILENT, TIER_NAMES
from tiers.paper.joint import joint_decoder
from tiers.paper.systems import Systems
from tiers.paper.tier import Labelling
from tiers.paper.utterances import UtteranceReader
from tiers.paper.vocoder import RATE, end_points, level_fault, warn_of_level
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.transcript import tokenize
from tiers.search.bigram import log_bigram
from tiers.search.topology import FIRST_SPEECH_PHONE
from tiers.util.clock import FRAMES

KIND = "paper"
SYSTEMS = ("hmm", "mlp", "baseline")
_LONGEST_WORD = int(FRAMES.frames(2.0))  # more sound than this is decoded as connected speech


class Vocoded(NamedTuple):
    """A recording after the front end."""

    audio: Audio
    frames: NDArray[np.float32]
    span: slice  # the end points

    @property
    def speech(self) -> NDArray[np.float32]:
        return self.frames[self.span]


@dataclass(frozen=True, eq=False, repr=False)
class PaperModel(Model):
    """Huckvale's four tiers, with the linear baseline and the annotator that labelled both.

    `decode` is the paper's; `align` and `recognize` run the same HMMs in the joint search.
    """

    systems: Systems = field(kw_only=True)

    @classmethod
    def of(cls, systems: Systems, lexicon: Lexicon, **details: Any) -> PaperModel:
        return cls(
            joint_decoder(systems), BoundaryRefiner(), lexicon, IPA, systems=systems, **details
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> PaperModel:
        lexicon = Lexicon.from_text(stored.texts["lexicon"], stored.settings["phone_set"])
        return cls.of(Systems.from_stored(stored), lexicon)

    def save(self, path: PathLike) -> None:
        settings = self.systems.settings() | {"phone_set": self.lexicon.phone_set.name}
        texts = {"lexicon": self.lexicon.to_text()}
        write_model(os.fspath(path), Stored(KIND, settings, self.systems.arrays(), texts))

    def decode(
        self,
        audio: AudioSource,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        phones: bool = False,
        system: str = "hmm",
        bigrams: bool | None = None,
    ) -> Annotation:
        """Label the four tiers, each independently of the others, with no transcript.

        `system` is "hmm", "mlp", or "baseline" for linear labels mapped down. As in the paper,
        the MLPs alone use no `bigrams` by default. `phones` adds the baseline's phones.
        """
        if system not in SYSTEMS:
            raise ModelError(f"no system {system!r}: choose from {', '.join(SYSTEMS)}")
        if system == "mlp" and not self.systems.mlps:
            raise ModelError("this model has no MLPs: train it with train_paper(..., mlps=True)")
        bigrams = system != "mlp" if bigrams is None else bigrams
        sound = self.vocode(audio, sample_rate, channel=channel)
        tiers = []
        if phones or system == "baseline":
            linear, support = self._decode_tier(sound, LINEAR, False, bigrams)
            tiers = [self._phones(linear, sound, support)] * phones
        if system == "baseline":
            tiers += self._mapped_down(linear, sound)[1:]
        else:
            for name in TIER_NAMES:
                segments, support = self._decode_tier(sound, name, system == "mlp", bigrams)
                tiers.append(self._tier(name, segments, sound, support))
        return Annotation(tiers, sound.audio.duration, plot_source(audio, sound.audio))

    def reference(
        self,
        audio: AudioSource,
        text: str,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
    ) -> Annotation:
        """The linear `labels` of a transcript and the tiers mapped down from them.

        They are made as the training labels were, by models that no decoder uses.
        """
        sound = self.vocode(audio, sample_rate, channel=channel)
        tiers = self._mapped_down(self.label(sound, text), sound)
        return Annotation(tiers, sound.audio.duration, plot_source(audio, sound.audio))

    def label(self, sound: Vocoded, text: str) -> Labelling:
        """The `reference`'s linear labels, as numbers and frames."""
        reader = UtteranceReader(self.systems.vocoder, self.systems.inventory, self.lexicon)
        with naming(sound.audio.name):
            utterance = reader.transcribed(sound.speech, tokenize(text, self.lexicon))
            linear = annotate(self.systems.annotator, utterance)
        return in_silence(linear, sound.span, len(sound.frames))

    def with_bigrams_of(self, references: Iterable[Annotation]) -> PaperModel:
        """A model whose bigrams also count these `reference`s, as the paper's counted its tests."""
        annotations, counts = list(references), {}
        for name, symbols in self.systems.inventory.names.items():
            strings = (np.array([symbols.index(s) for s in a[name].labels]) for a in annotations)
            counts[name] = self.systems.pair_counts[name] + count_pairs(strings, len(symbols))
        return self.of(self.systems._replace(pair_counts=counts), self.lexicon)

    def vocode(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Vocoded:
        """Run the front end, and warn of a recording that is too quiet or overloaded."""
        loaded = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
        warn_of_level(level_fault(loaded))
        frames = self.systems.vocoder.frames(loaded.samples)
        return Vocoded(loaded, frames, end_points(frames))

    def to_hmmlearn(self, tier: str) -> dict[str, Any]:
        """A tier's HMMs as `GaussianHMM`s, by element."""
        from tiers.paper.hmmlearn_models import to_hmmlearn

        return dict(zip(self._elements(tier), to_hmmlearn(self.systems.hmms[tier]), strict=True))

    def with_hmmlearn(self, tier: str, models: dict[str, Any]) -> PaperModel:
        """A model with some of a tier's HMMs replaced."""
        from tiers.paper.hmmlearn_models import from_hmmlearn

        if unknown := sorted(models.keys() - set(self._elements(tier))):
            raise ModelError(f"the tier {tier} has no element {', '.join(unknown)}")
        hmms = from_hmmlearn(list((self.to_hmmlearn(tier) | models).values()))
        return self.of(self.systems._replace(hmms=self.systems.hmms | {tier: hmms}), self.lexicon)

    def _elements(self, tier: str) -> list[str]:
        if tier not in self.systems.hmms:
            raise ModelError(f"no tier {tier!r}: choose from {', '.join(self.systems.hmms)}")
        return self.systems.inventory.names[tier]

    def _decode_tier(
        self, sound: Vocoded, name: str, mlp: bool, bigrams: bool
    ) -> tuple[Labelling, NDArray[np.float32]]:
        if not sound.audio.samples.any():
            silence = Labelling(np.array([SILENT], np.int32), np.array([0, len(sound.frames)]))
            return silence, np.ones(len(sound.frames), np.float32)
        connected = len(sound.speech) > _LONGEST_WORD
        key = name, mlp, bigrams, connected
        if key not in self._decoders:
            grammar = self.systems.grammar.looped() if connected else self.systems.grammar
            if name != LINEAR:
                grammar = self.systems.inventory.mappings[name].grammar(grammar)
            bigram = log_bigram(self.systems.pair_counts[name]) if bigrams else None
            models = self.systems.mlps[name] if mlp else self.systems.hmms[name]
            self._decoders[key] = TierDecoder(models, grammar, bigram)
        with naming(sound.audio.name):
            segments, support = self._decoders[key](sound.speech)
        outside = sound.span.start, len(sound.frames) - sound.span.stop
        support = np.pad(support, outside, constant_values=1)
        return in_silence(segments, sound.span, len(sound.frames)), support

    @cached_property
    def _decoders(self) -> dict[tuple[str, bool, bool, bool], TierDecoder]:
        return {}

    def _tier(
        self,
        name: str,
        segments: Labelling,
        sound: Vocoded,
        support: NDArray[np.float32] | None = None,
    ) -> Tier:
        labels = [
            self.systems.inventory.names[name][symbol] for symbol in segments.symbols.tolist()
        ]
        return as_tier(name, labels, segments.edges, sound.audio.duration, support)

    def _mapped_down(self, linear: Labelling, sound: Vocoded) -> list[Tier]:
        return [
            self._tier(*tier, sound) for tier in self.systems.inventory.mapped_down(linear).items()
        ]

    def _phones(self, linear: Labelling, sound: Vocoded, support: NDArray[np.float32]) -> Tier:
        inventory = self.systems.inventory
        starts = inventory.phone_starts(linear.symbols)
        symbols = dict(zip(inventory.phones, self._symbols[FIRST_SPEECH_PHONE:], strict=True))
        labels = [
            symbols.get(inventory.labels[n].phone, "") for n in linear.symbols[starts].tolist()
        ]
        edges = np.append(linear.edges[starts], linear.edges[-1])
        return as_tier("phones", labels, edges, sound.audio.duration, support)
