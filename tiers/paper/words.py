"""The two ways to a word in the paper's section 5.2."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tiers.annotation import Annotation
from tiers.errors import LexiconError, naming
from tiers.io.audio import AudioSource
from tiers.paper.element_graph import element_graph
from tiers.paper.estimation import widening
from tiers.paper.grammars import vocabulary_grammar
from tiers.paper.hmm import STATES
from tiers.paper.inventory import LINEAR, SILENT, TIER_NAMES
from tiers.paper.model import PaperModel
from tiers.paper.tier import Labelling
from tiers.search.viterbi import viterbi
from tiers.util.clock import FRAMES
from tiers.util.jit import kernel

# An element that is inserted or deleted costs 1. One that is matched costs this for each frame
# by which it is too long or too short, and an unmatched one for each of its frames.
DISTORTION_COST = 0.2


class WordList:
    """A vocabulary, compiled for the linear baseline and for the tier-by-tier matcher."""

    def __init__(self, model: PaperModel, words: Iterable[str]) -> None:
        self._model, inventory, lexicon = model, model.systems.inventory, model.lexicon
        self._words, strings = [], []
        for word in words:
            for symbols in lexicon.pronunciations(word) or [lexicon.guess(word)]:
                self._words.append(word)
                strings.append(inventory.string(symbols, lexicon.phone_set))
        if not strings:
            raise LexiconError("the vocabulary has no words")

        self._baseline = model.systems.hmms[LINEAR]
        grammar, self._string_of_node = vocabulary_grammar(inventory, strings)
        self._graph = element_graph(grammar, self._baseline.steps)

        durations = np.rint(model.systems.annotator.durations).astype(np.int64)
        predicted = []
        for string in strings:
            labels = np.array(inventory.after_pause(string), np.int32)
            edges = np.append(0, np.cumsum(durations[labels]))
            predicted.append(inventory.mapped_down(Labelling(labels, edges)))
        self._entries = {}
        for name in TIER_NAMES:
            tables = [_table(tiers[name]) for tiers in predicted]
            offsets = np.cumsum([0, *map(len, tables)])
            self._entries[name] = np.concatenate(tables), offsets

    def baseline_word(self, audio: AudioSource, sample_rate: int | None = None) -> str:
        """The linear baseline's word, with the vocabulary as its grammar."""
        sound = self._model.vocode(audio, sample_rate)
        with naming(sound.audio.name):
            path = widening(viterbi, self._graph, self._baseline.scores(sound.speech))
        return self._words[self._string_of_node[path.states // STATES].max()]

    def closest_word(self, decoded: Annotation) -> str:
        """The word whose predicted tiers are nearest, matching each tier by itself."""
        distances = np.zeros(len(self._words))
        for name in TIER_NAMES:
            tier, elements = decoded[name], self._model.systems.inventory.names[name]
            symbols = np.array([elements.index(label) for label in tier.labels], np.int32)
            heard = Labelling(symbols, FRAMES.frames(np.append(tier.starts, tier.ends[-1])))
            _add_distances(_table(heard), *self._entries[name], DISTORTION_COST, distances)
        return self._words[distances.argmin()]


def _table(segments: Labelling) -> NDArray[np.int64]:
    """Rows of element and length, less the silence at the ends."""
    rows = np.stack((segments.symbols, np.diff(segments.edges)), axis=1).astype(np.int64)
    return rows[int(rows[0, 0] == SILENT) : len(rows) - int(rows[-1, 0] == SILENT)]


@kernel
def _add_distances(
    heard: NDArray[np.int64],
    entries: NDArray[np.int64],
    offsets: NDArray[np.int64],
    distortion: float,
    distances: NDArray[np.float64],
) -> None:
    costs = np.empty(len(heard) + 1)  # one row of the DP table
    for word in range(len(distances)):
        costs[0] = 0.0
        for i in range(len(heard)):
            costs[i + 1] = costs[i] + 1 + distortion * heard[i, 1]
        for entry in range(offsets[word], offsets[word + 1]):
            element, length = entries[entry, 0], entries[entry, 1]
            deletion = 1 + distortion * length
            diagonal, costs[0] = costs[0], costs[0] + deletion
            for i in range(len(heard)):
                best = min(costs[i + 1] + deletion, costs[i] + 1 + distortion * heard[i, 1])
                if heard[i, 0] == element:
                    best = min(best, diagonal + distortion * abs(heard[i, 1] - length))
                diagonal, costs[i + 1] = costs[i + 1], best
        distances[word] += costs[len(heard)]
