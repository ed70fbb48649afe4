"""Automatic annotation with linear labels, learned from transcripts alone.

The paper aligned its words with a hand-made dictionary of spectra. Here knowledge of phonetics
enters only as the order in which labels are untied: five broad classes, then the classes that the
tiers tell apart, then every label.
"""

from collections.abc import Hashable, Sequence
from functools import partial, reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.paper.element_graph import element_graph
from tiers.paper.estimation import transcript_counts, widening
from tiers.paper.finite_state import Grammar
from tiers.paper.hmm import STATES, Hmms
from tiers.paper.inventory import SILENT, LabelInventory
from tiers.paper.subphones import Label
from tiers.paper.tier import Labelling
from tiers.paper.utterances import Utterance
from tiers.search.viterbi import viterbi
from tiers.util.parallel import run

BACK_OFF_FRAMES = 5.0  # what a label's state borrows from those of labels like it
# The scale of the scores in each pass. Early on, soft alignments keep bad guesses from setting.
_BROAD_PASSES = (0.1, 0.2, 0.3, 0.5)
_CLASS_PASSES = (0.3, 0.5, 1.0)
_LABEL_PASSES = (0.5, 1.0, 1.0)
_BROAD_CLASSES = QUIET, MURMUR, NOISE, SONORANT, VOWEL = range(5)
_LOW_BANDS = 4  # to 660 Hz


def flat_start(inventory: LabelInventory, batches: list[list[Utterance]], jobs: int | None) -> Hmms:
    """HMMs of the labels, from utterances that have no times, or only those of their phones."""
    frames = np.concatenate([utterance.frames for batch in batches for utterance in batch])
    broad = [_broad_class(label) for label in inventory.labels]
    flat, rough = Gaussians.flat(len(_BROAD_CLASSES), frames), _rough_classes(frames)
    seeds = flat.updated(flat.statistics(frames, rough))
    hmms = Hmms(seeds.select(np.repeat(broad, STATES)), Hmms.flat(len(broad), frames).stay)

    classes = label_classes(inventory)
    narrow = _groups(list(zip(broad, classes[::STATES], strict=True))) // STATES
    ties = [np.repeat(broad, STATES)] * len(_BROAD_PASSES) + [narrow] * len(_CLASS_PASSES)
    for number, scale in enumerate((*_BROAD_PASSES, *_CLASS_PASSES, *_LABEL_PASSES)):
        count = partial(transcript_counts, hmms, scale=scale)
        counts = reduce(add, run(count, batches, jobs=jobs, description="flat start", threads=True))
        tied = number < len(ties)
        counts = (
            counts.pooled(ties[number]) if tied else counts.backed_off(classes, BACK_OFF_FRAMES)
        )
        # Silence keeps its seed: left to learn, it takes over the edges of trimmed words.
        hmms = hmms.updated(counts.without(SILENT))
    return hmms


def _rough_classes(frames: NDArray[np.float32]) -> NDArray[np.int64]:
    """Each frame's broad class, guessed from its level and the share of it that is low, in dB."""
    energy, low = frames[:, -1], frames[:, :_LOW_BANDS].max(1)
    quiet = energy < max(float(np.percentile(energy, 5)) + 3, -35)
    rules = [quiet, low < -12, energy < -15, energy < -6]
    return np.select(rules, np.array([QUIET, NOISE, MURMUR, SONORANT]), VOWEL)


def label_classes(inventory: LabelInventory) -> NDArray[np.int64]:
    """A group for each state: that state of all the labels that the tiers do not tell apart."""
    elements = np.stack([mapping.element for mapping in inventory.mappings.values()], axis=1)
    return _groups([tuple(row) for row in elements.tolist()])


def annotate(hmms: Hmms, utterance: Utterance) -> Labelling:
    """The utterance's most likely labels. Given phone boundaries stay where they are."""
    frames, grammar, times = utterance
    graph = element_graph(grammar, hmms.steps)
    path = widening(viterbi, graph, hmms.scores(frames), corridor=times and times.corridor())
    symbols, edges = segments_of(grammar, path.states)
    if times:
        edges = np.rint(np.interp(edges, times.roomy, times.given)).astype(np.int64)
    return Labelling(symbols, edges).merged()


def segments_of(grammar: Grammar, states: NDArray[np.int32]) -> Labelling:
    """The symbols along a path through a grammar's `element_graph`."""
    return Labelling(grammar.symbols[states // STATES], np.arange(len(states) + 1)).merged()


def _broad_class(label: Label) -> int:
    match label.kind:
        case "silence" | "gap":
            return MURMUR if label.phone.voiced else QUIET
        case "burst" | "aspiration" | "frication":
            return NOISE
        case "vowel" | "glide" | "transition":
            return VOWEL
    return SONORANT


def _groups(keys: Sequence[Hashable]) -> NDArray[np.int64]:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return (np.array([numbers[key] for key in keys])[:, None] * STATES + np.arange(STATES)).ravel()
