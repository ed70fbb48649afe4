"""The object that holds a trained paper system."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.hmm import Hmms
from tiers.acoustic.perceptron import Perceptron
from tiers.annotation import Annotation, Tier
from tiers.audio import Audio, AudioSource, load_audio
from tiers.clock import FRAMES
from tiers.errors import LexiconError, ModelError, SearchError
from tiers.files import PathLike
from tiers.frontend.vocoder import RATE, Vocoder, end_points, level_fault, warn_of_level
from tiers.paper.annotator import annotate
from tiers.paper.decoding import TierDecoder, as_tier, in_silence
from tiers.paper.inventory import LINEAR, SILENT, TIER_NAMES, Inventory
from tiers.paper.utterances import Prepared, Reader
from tiers.phonetics.grammar import Grammar, count_pairs, log_bigram
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.paper_tier import Segments
from tiers.phonetics.phones import describe
from tiers.storage import Stored, write_model

KIND = "paper"
SYSTEMS = ("hmm", "mlp", "baseline")
_LONGEST_WORD = int(FRAMES.frames(2.0))  # more sound than this is decoded as connected speech
_ANNOTATOR = "annotator"


class Take(NamedTuple):
    """A recording after the front end."""

    audio: Audio
    frames: NDArray[np.float32]
    span: slice  # the end points

    @property
    def speech(self) -> NDArray[np.float32]:
        return self.frames[self.span]


@dataclass(frozen=True, eq=False, repr=False)
class PaperModel:
    """Huckvale's four tiers, with the linear baseline and the annotator that labelled both.

    `hmms` and `pair_counts` have an entry for each tier, and one for the linear labels.
    """

    vocoder: Vocoder
    inventory: Inventory
    lexicon: Lexicon
    grammar: Grammar  # of the linear labels
    annotator: Hmms
    hmms: dict[str, Hmms]
    mlps: dict[str, Perceptron]
    pair_counts: dict[str, NDArray[np.int64]]
    guesses: dict[str, tuple[str, ...]] = field(default_factory=dict)

    sample_rate = RATE

    @property
    def tier_names(self) -> list[str]:
        return list(TIER_NAMES)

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
        if system == "mlp" and not self.mlps:
            raise ModelError("this model has no MLPs: train it with train_paper(..., mlps=True)")
        bigrams = system != "mlp" if bigrams is None else bigrams
        take = self.hear(audio, sample_rate, channel=channel)
        tiers = []
        if phones or system == "baseline":
            linear, support = self._decode_tier(take, LINEAR, False, bigrams)
            tiers = [self._phones(linear, take, support)] * phones
        if system == "baseline":
            tiers += self._mapped_down(linear, take)[1:]
        else:
            for name in TIER_NAMES:
                segments, support = self._decode_tier(take, name, system == "mlp", bigrams)
                tiers.append(self._tier(name, segments, take, support))
        return Annotation(tiers, take.audio.duration, _source(audio, take))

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
        take = self.hear(audio, sample_rate, channel=channel)
        reader = Reader(self.vocoder, self.inventory, self.lexicon)
        try:
            linear = annotate(self.annotator, reader.transcribed(take.speech, text, Prepared()))
        except (LexiconError, SearchError) as error:
            raise type(error)(f"{take.audio.name}: {error}") from None
        tiers = self._mapped_down(in_silence(linear, take.span, len(take.frames)), take)
        return Annotation(tiers, take.audio.duration, _source(audio, take))

    def with_bigrams_of(self, references: Iterable[Annotation]) -> PaperModel:
        """A model whose bigrams also count these `reference`s, as the paper's counted its tests."""
        annotations, counts = list(references), {}
        for name, symbols in self.inventory.names.items():
            strings = (np.array([symbols.index(s) for s in a[name].labels]) for a in annotations)
            counts[name] = self.pair_counts[name] + count_pairs(strings, len(symbols))
        return replace(self, pair_counts=counts)

    def hear(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Take:
        """Run the front end, and warn of a take that is too quiet or overloaded."""
        sound = load_audio(audio, sample_rate=sample_rate, rate=RATE, channel=channel)
        warn_of_level(level_fault(sound))
        frames = self.vocoder.frames(sound.samples)
        return Take(sound, frames, end_points(frames))

    def to_hmmlearn(self, tier: str) -> dict[str, Any]:
        """A tier's HMMs as `GaussianHMM`s, by element."""
        from tiers.acoustic.hmmlearn_models import to_hmmlearn

        return dict(zip(self._symbols(tier), to_hmmlearn(self.hmms[tier]), strict=True))

    def with_hmmlearn(self, tier: str, models: dict[str, Any]) -> PaperModel:
        """A model with some of a tier's HMMs replaced."""
        from tiers.acoustic.hmmlearn_models import from_hmmlearn

        if unknown := sorted(models.keys() - set(self._symbols(tier))):
            raise ModelError(f"the tier {tier} has no element {', '.join(unknown)}")
        hmms = from_hmmlearn(list((self.to_hmmlearn(tier) | models).values()))
        return replace(self, hmms=self.hmms | {tier: hmms})

    def _symbols(self, tier: str) -> list[str]:
        if tier not in self.hmms:
            raise ModelError(f"no tier {tier!r}: choose from {', '.join(self.hmms)}")
        return self.inventory.names[tier]

    def _decode_tier(
        self, take: Take, name: str, mlp: bool, bigrams: bool
    ) -> tuple[Segments, NDArray[np.float32]]:
        connected = len(take.speech) > _LONGEST_WORD
        key = name, mlp, bigrams, connected
        if key not in self._decoders:
            grammar = self.grammar.looped() if connected else self.grammar
            if name != LINEAR:
                grammar = self.inventory.mappings[name].grammar(grammar)
            bigram = log_bigram(self.pair_counts[name]) if bigrams else None
            models = self.mlps[name] if mlp else self.hmms[name]
            self._decoders[key] = TierDecoder(models, grammar, bigram)
        try:
            segments, support = self._decoders[key](take.speech)
        except SearchError as error:
            raise SearchError(f"{take.audio.name}: {error}") from None
        outside = take.span.start, len(take.frames) - take.span.stop
        support = np.pad(support, outside, constant_values=1)
        return in_silence(segments, take.span, len(take.frames)), support

    @cached_property
    def _decoders(self) -> dict[tuple[str, bool, bool, bool], TierDecoder]:
        return {}

    def _tier(
        self, name: str, segments: Segments, take: Take, support: NDArray[np.float32] | None = None
    ) -> Tier:
        labels = [self.inventory.names[name][symbol] for symbol in segments.symbols.tolist()]
        return as_tier(name, labels, segments.edges, take.audio.duration, support)

    def _mapped_down(self, linear: Segments, take: Take) -> list[Tier]:
        return [self._tier(*tier, take) for tier in self.inventory.mapped_down(linear).items()]

    def _phones(self, linear: Segments, take: Take, support: NDArray[np.float32]) -> Tier:
        starts = self.inventory.phone_starts(linear.symbols)
        symbols = {phone: self.lexicon.phone_set.symbol(phone) for phone in self.inventory.phones}
        labels = [
            "" if label == SILENT else symbols[self.inventory.labels[label].phone]
            for label in linear.symbols[starts].tolist()
        ]
        edges = np.append(linear.edges[starts], linear.edges[-1])
        return as_tier("phones", labels, edges, take.audio.duration, support)

    def save(self, path: PathLike) -> None:
        parts: dict[str, Iterable[NDArray[Any]]] = {
            "vocoder": self.vocoder,
            "grammar": self.grammar,
        }
        for name, hmms in (self.hmms | {_ANNOTATOR: self.annotator}).items():
            densities = hmms.gaussians
            parts[f"hmm/{name}"] = (
                densities.means,
                densities.variances,
                densities.weights,
                hmms.stay,
            )
        parts |= {f"mlp/{name}": mlp for name, mlp in self.mlps.items()}
        parts |= {f"pairs/{name}": [counts] for name, counts in self.pair_counts.items()}
        arrays = {
            f"{key}/{n}": array for key, part in parts.items() for n, array in enumerate(part)
        }
        settings = {
            "phone_set": self.lexicon.phone_set.name,
            "phones": [phone.ipa for phone in self.inventory.phones],
            "labels": self.inventory.names[LINEAR],
            "mlps": list(self.mlps),
        }
        write_model(path, KIND, settings, arrays, {"lexicon": self.lexicon.to_text()})

    @classmethod
    def from_stored(cls, stored: Stored) -> PaperModel:
        def part(key: str, count: int) -> list[NDArray[Any]]:
            return [stored.arrays[f"{key}/{n}"] for n in range(count)]

        def hmms(name: str) -> Hmms:
            *densities, stay = part(f"hmm/{name}", 4)
            return Hmms(Gaussians(*densities), stay)

        settings = stored.settings
        inventory = Inventory(map(describe, settings["phones"]))
        if inventory.names[LINEAR] != settings["labels"]:
            raise ModelError("the model's labels are not this release's; train it again")
        return cls(
            Vocoder(*part("vocoder", 2)),
            inventory,
            Lexicon.from_text(stored.texts["lexicon"], settings["phone_set"]),
            Grammar(*part("grammar", 2)),
            hmms(_ANNOTATOR),
            {name: hmms(name) for name in inventory.names},
            {name: Perceptron(*part(f"mlp/{name}", 4)) for name in settings["mlps"]},
            {name: part(f"pairs/{name}", 1)[0] for name in inventory.names},
        )


def _source(audio: AudioSource, take: Take) -> PathLike | Audio:
    return audio if isinstance(audio, str | os.PathLike) else take.audio
