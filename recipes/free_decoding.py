"""Decoding with no vocabulary: the paper's tiers at their best, against its linear baseline.

python recipes/free_decoding.py MONOSYLLABLES

The tiers get the default system's network and the joint search. Both systems learn from the same
annotator, decode with the MONOS grammar and bigrams of the training words, and are scored against
the same frozen references. The paper's figures, in brackets, are of another corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from monos import PAPER, Experiment, print_tier
from numpy.typing import NDArray

import tiers
from tiers.acoustic.interfaces import Encoder
from tiers.acoustic.model import AcousticModel
from tiers.annotation import Annotation
from tiers.corpus import Recording
from tiers.frontend.log_mel import Cues, LogMel, cues
from tiers.io.audio import Audio, load_audio
from tiers.paper.decoding import as_tier
from tiers.paper.estimation import even_states
from tiers.paper.finite_state import EDGE
from tiers.paper.inventory import LINEAR, SILENT, TIER_NAMES
from tiers.paper.model import PaperModel
from tiers.paper.tier import Labelling
from tiers.paper.vocoder import DIMENSIONS, RATE, Vocoder
from tiers.search.bigram import log_bigram
from tiers.search.joint import Product
from tiers.search.lattice import Lattice
from tiers.search.topology import PAUSE_PHONE
from tiers.training import Settings
from tiers.training.learning import Learner
from tiers.training.pools import Pool

SPEEDS = (0.94, 0.96, 0.98, 1.0, 1.02, 1.04, 1.06)  # of the copies of each training word
PASSES = 6
MARGIN = 20  # frames of silence around each word, more than the network sees
SETTINGS = Settings(context=(1, 2, 3, 5, 8, 13), components=256, hidden=(256, 256, 256), balance=0)
LABEL_WEIGHT = 0.5  # the linear labels' share of a frame's score; the tiers split the rest
BIGRAM_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class BothFrontEnds(Encoder):
    """Mel bands beside the vocoder's channels, whose decibels are brought near unit size."""

    context = None

    log_mel: LogMel
    vocoder: Vocoder

    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.frames(samples)

    def frames(self, samples: NDArray[np.float32], margin: int = 0) -> NDArray[np.float32]:
        channels = self.vocoder.frames(samples) / 10 + 2
        padded = np.pad(channels, ((margin, margin), (0, 0)), constant_values=-4)
        return np.hstack((self.log_mel.frames(samples, margin), padded))

    def cues(self, frames: NDArray[np.float32]) -> Cues:
        return cues(frames[:, :-DIMENSIONS])


class AnnotatorsPupil(Learner):
    """Learns from frames that are labelled already, and distorts none."""

    def learn_pool(self, pool: Pool) -> AcousticModel:
        for rate in np.minimum(1, np.linspace(1.6, 0.1, PASSES)) * self.settings.rate:
            self._learn_from(pool, float(rate))
        return replace(self._acoustics(), voicing=None)


class NetworkSystem:
    """One network scores the labels and all four tiers, which keep step as the references do."""

    def __init__(self, paper: PaperModel) -> None:
        self._paper, self._inventory = paper, paper.systems.inventory
        self._encoder = BothFrontEnds(LogMel.design(), paper.systems.vocoder)
        # The paper model's topology, with each label a phone of its own so that MONOS applies.
        units = paper.decoder.topology
        self._topology = units._replace(
            first_unit=np.arange(len(units.within) + 1, dtype=np.int32),
            within=np.full_like(units.within, -np.inf),
            across=np.zeros_like(units.across),
        )
        self._search = Product(self._lattice(), self._topology, lags=False)

    def fit(self, recordings: Sequence[Recording]) -> None:
        examples = []
        for recording in recordings:
            samples, word = recording.load(rate=RATE).samples, str(recording.transcript())
            for speed in SPEEDS:
                copy = load_audio(samples, sample_rate=round(RATE * speed), rate=RATE)
                examples.append(self._example(copy, word))
        decoder = replace(self._paper.decoder, topology=self._topology)
        learner = AnnotatorsPupil(decoder, self._encoder, SETTINGS, seed=0)
        self._acoustics = learner.learn_pool(Pool.of(*zip(*examples, strict=True)))

    def decode(self, sound: Audio, label_weight: float) -> Annotation:
        weights = np.array([label_weight, *[(1 - label_weight) / 4] * 4], np.float32)
        scores = replace(self._acoustics, stream_weights=weights).listen(sound.samples)[:]
        nodes, edges = self._search.paths(scores)[0].visits()
        labels = self._paper.systems.grammar.symbols[nodes]
        found = []
        for name, tier in self._inventory.mapped_down(Labelling(labels, edges)).items():
            elements = [self._inventory.names[name][symbol] for symbol in tier.symbols]
            found.append(as_tier(name, elements, tier.edges, sound.duration))
        return Annotation(found, sound.duration)

    def _example(self, sound: Audio, word: str) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """Features, and the pdf that the annotator's labels give each frame in each stream."""
        linear = self._paper.label(self._paper.vocode(sound), word)
        mapped = self._inventory.mapped_down(linear)
        elements = [mapped[name].per_frame() for name in TIER_NAMES]
        pdfs = np.column_stack((even_states(linear), np.transpose(elements))).astype(np.int32)
        frames = self._encoder.frames(sound.samples, MARGIN)
        return frames, pdfs + self._topology.stream_edges[:-1]

    def _lattice(self) -> Lattice:
        """The baseline's grammar and bigram. A lattice's outer pauses may sound no time."""
        grammar, counts = (
            self._paper.systems.grammar,
            self._paper.systems.pair_counts[LINEAR].copy(),
        )
        counts[SILENT] += counts[EDGE]
        counts[:, SILENT] += counts[:, EDGE]
        counts[SILENT, SILENT] = counts[EDGE] = counts[:, EDGE] = 0
        inner = (grammar.arcs != EDGE).all(1)
        weights = BIGRAM_WEIGHT * log_bigram(counts)[*grammar.pairs[inner].T]
        units = np.where(grammar.symbols == SILENT, PAUSE_PHONE, grammar.symbols + 1)
        first, last = np.flatnonzero(grammar.symbols == SILENT)
        sources, targets = grammar.arcs[inner].T
        return Lattice.of(units, sources, targets, weights, [first], [last])


if __name__ == "__main__":
    experiment = Experiment(__doc__, mlps=False)
    system = NetworkSystem(experiment.model)
    system.fit(experiment.training)
    rows = {"Baseline": experiment.score(experiment.model, "baseline")}
    for name, weight in (("Network, joint search", LABEL_WEIGHT), ("its labels alone", 1.0)):
        decoded = [system.decode(sound, weight) for sound in experiment.sounds]
        rows[name] = tiers.score(experiment.references, decoded, tiers=TIER_NAMES)
    for tier, figures in PAPER.items():
        print_tier(tier.capitalize(), tier, rows, figures[:1])
