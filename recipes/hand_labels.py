"""The two corpora with hand-timed phones, and the choice of boundary settings on them."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

import tiers
from tiers.alignment.following import follow
from tiers.alignment.junctions import KINDS
from tiers.alignment.refiner import PREDICTORS, BoundaryRefiner
from tiers.alignment.segments import UNSAID, Segments
from tiers.frontend.landmarks import NONE
from tiers.phonetics.phone_sets import ARPABET, IPA, fold_timit, is_pause
from tiers.training.conventions import Observed, fit_refiner
from tiers.util.clock import FRAMES
from tiers.util.edits import LEVENSHTEIN, align_labels

NEAR = 0.06  # seconds within which a burst of ours is taken to be the labelled one


class Sentence:
    """One of TIMIT's, which is aligned from its words."""

    phones = False

    def __init__(self, recording: tiers.Recording) -> None:
        self.recording = recording
        self.speaker = recording.audio.parent.name
        self.text = recording.transcript()
        self.labels = recording.labels()["phones"]

    @cached_property
    def audio(self) -> tiers.Audio:
        return self.recording.load(rate=16000)

    def reference(self) -> list[tiers.Interval]:
        return fold_timit(self.labels).labelled()

    def bursts(self) -> list[float]:
        return [each.start for each in self.labels if each.label in list("ptkbdg")]

    def voiceless_stops(self) -> list[tuple[float, float]]:
        """The burst and the vowel's start, for each /p t k/ before a vowel."""
        pairs = zip(self.labels, self.labels[1:], strict=False)
        return [
            (stop.start, vowel.start)
            for stop, vowel in pairs
            if stop.label in ("p", "t", "k") and vowel.label[0] in "aeiou"
            if (phone := ARPABET.phone(vowel.label)) and phone.is_vowel
        ]

    def align(self, model: tiers.Model, audio=None, **options) -> tiers.Annotation:
        return model.align(audio or self.audio, self.text, phones=self.phones, **options)


class FieldWord(Sentence):
    """One of VoxAngeles's, which is aligned from its phones. Each language has one speaker."""

    phones = True

    def reference(self) -> list[tiers.Interval]:
        return [each for each in self.labels if not is_pause(each.label)]

    def bursts(self) -> list[float]:
        return []


def read_sentences(folder: Path) -> list[Sentence]:
    return [Sentence(recording) for recording in tiers.read_corpus(folder)]


def read_field_words(folder: Path) -> list[Sentence]:
    words = [FieldWord(recording) for recording in tiers.read_corpus(folder)]
    texts = {each.audio.name: each.text for each in tiers.read_corpus(folder / "all.tsv")}
    for word in words:
        word.text = texts[word.recording.audio.name]
    return words


def in_babble(sentence: Sentence, others: list[Sentence], random: np.random.Generator) -> Sentence:
    """Under six of the other speakers, who together are 5 dB weaker."""
    others, samples = (
        [each for each in others if each.speaker != sentence.speaker],
        sentence.audio.samples,
    )
    voices = (others[i].audio.samples for i in random.choice(len(others), 6, replace=False))
    noise = sum(
        np.resize(np.roll(v, random.integers(len(v))), len(samples)) / v.std() for v in voices
    )
    noisy = copy(sentence)
    noisy.audio = tiers.load_audio(
        samples + noise * samples.std() / noise.std() / 10 ** (5 / 20), sample_rate=16000
    )
    return noisy


def with_noisy_copies(sentences: list[Sentence]) -> list[Sentence]:
    """Weights that were chosen on clean speech alone trust landmarks too far."""
    random = np.random.default_rng(1)
    return [*sentences, *(in_babble(each, sentences, random) for each in sentences[::2])]


def for_ipa(model: tiers.Model) -> tiers.Model:
    return model.with_lexicon(tiers.Lexicon.from_dict({}, phone_set=IPA))


def observe(model: tiers.Model, sentence: Sentence) -> Observed:
    """The model's junctions, aligned from the transcript alone, against the hand labels."""
    tokens = model.aligner(phones=sentence.phones).tokens(sentence.text)
    decoder, refiner, phone_map = model.setup_for(tokens)
    scores = decoder.acoustics.listen(sentence.audio.samples)
    found = follow(decoder, scores, phone_map.words(tokens), refuse=False, leave_out=False)
    edges = FRAMES.seconds(np.arange(len(scores) + 1))
    segments = Segments.of(found, edges, tokens, phone_map, keep_all=True)
    symbols, keys = segments.symbols
    theirs, wanted = sentence.reference(), np.full(len(edges), np.nan)
    ours = list(map(phone_map.written.bare, symbols))
    for i, j in align_labels([phone.label for phone in theirs], ours, costs=LEVENSHTEIN):
        heard = segments.heard[keys == j]
        if i >= 0 and j >= 0 and heard[0] != UNSAID:
            wanted[found.edges[heard[0]]] = theirs[i].start
            if i == len(theirs) - 1 and sentence.phones:
                wanted[found.edges[heard[-1] + 1]] = theirs[i].end
    junctions = refiner.junctions(decoder, found, sentence.audio)
    inner = junctions.times[1:-1]
    shifts, bursts = wanted[junctions.edges[1:-1]] - inner, np.array([9e9, *sentence.bursts()])
    for n in np.flatnonzero((junctions.kinds == list(KINDS).index("burst")) & np.isnan(shifts)):
        nearest = min(bursts - inner[n], key=abs)
        shifts[n] = nearest if abs(nearest) < NEAR else np.nan
    return Observed(junctions, shifts)


def free_settings() -> np.ndarray:
    """A constant and a landmark's weight; for gradual changes, the two durations' too."""
    gradual = np.array([landmark == NONE for landmark in KINDS.values()])
    free = np.ones((len(KINDS), len(PREDICTORS)), bool)
    free[:, 2:4] = gradual[:, None]
    free[list(KINDS).index("other")] = False
    return free


def fitted(observations: list[Observed]) -> np.ndarray:
    """Boundary weights for these observations."""
    size = 1 + max(each.junctions.subphones.max() for each in observations)
    start = BoundaryRefiner.untrained([None] * size)
    return fit_refiner(start, observations, free=free_settings(), per_phone=False).weights


def with_weights(model: tiers.Model, weights: np.ndarray | None) -> tiers.Model:
    """The model with other boundary weights; with None, with none that was chosen on labels."""
    weights = BoundaryRefiner.untrained([None]).weights if weights is None else weights
    if not model.composes:
        return replace(model, refiner=replace(model.refiner, weights=weights))
    refiner = replace(model.composer.refiner, weights=weights)
    return replace(model, composer=replace(model.composer, refiner=refiner))


def held_out_models(model: tiers.Model, sentences: list[Sentence]) -> dict[str, tiers.Model]:
    """For each speaker, the model with its boundary weights chosen on the other speakers."""
    seen = [(sentence.speaker, observe(model, sentence)) for sentence in sentences]
    return {
        speaker: with_weights(model, fitted([each for other, each in seen if other != speaker]))
        for speaker in dict(seen)
    }
