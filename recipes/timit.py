"""The TIMIT sample, its hand labels in our terms, and the choice of boundary settings on it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

import tiers
from tiers.alignment.following import follow
from tiers.alignment.timing import KINDS
from tiers.frontend.landmarks import NONE
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import ARPABET, fold_timit
from tiers.phonetics.transcript import tokenize
from tiers.training.conventions import Observed, fit_timing, landmark_timing
from tiers.training.expectations import broad_classes
from tiers.util.clock import FRAMES
from tiers.util.edits import LEVENSHTEIN, align_labels

NEAR = 0.06  # seconds within which a burst of ours is taken to be the labelled one


class Sentence:
    def __init__(self, recording: tiers.Recording) -> None:
        self.recording = recording
        self.speaker = recording.audio.parent.name
        self.text = recording.transcript()
        self.labels = recording.labels()["phones"]

    @cached_property
    def audio(self) -> tiers.Audio:
        return self.recording.load(rate=16000)

    def voiceless_stops(self) -> list[tuple[float, float]]:
        """The burst and the vowel's start, for each /p t k/ before a vowel."""
        pairs = zip(self.labels, self.labels[1:], strict=False)
        return [
            (stop.start, vowel.start)
            for stop, vowel in pairs
            if stop.label in ("p", "t", "k") and vowel.label[0] in "aeiou"
            if (phone := ARPABET.phone(vowel.label)) and phone.is_vowel
        ]


def read_sentences(folder: Path) -> list[Sentence]:
    return [Sentence(recording) for recording in tiers.read_corpus(folder)]


def observe(model: tiers.Model, sentence: Sentence) -> Observed:
    """The model's junctions, aligned from the words alone, against the hand labels."""
    engine, tokens = model.engine, tokenize(sentence.text, model.lexicon)
    spelling = PhoneMap(engine.inventory.phones, model.native, ARPABET)
    words = [spelling.choices(token.pronunciations, token.weights) for token in tokens]
    reading = follow(engine, engine.frontend.frames(sentence.audio.samples), words)
    spoken = reading.origin[:, 1] >= 0
    ours = [ARPABET.bare(tokens[w].pronunciations[p][i]) for w, p, i in reading.origin[spoken]]
    theirs = fold_timit(sentence.labels).labelled()
    wanted = np.full(len(reading.steps) + 1, np.nan)
    for i, j in align_labels([phone.label for phone in theirs], ours, costs=LEVENSHTEIN):
        if i >= 0 and j >= 0:
            wanted[reading.edges[:-1][spoken][j]] = theirs[i].start
    junctions = model.timing.junctions(engine, reading, sentence.audio)
    inner = junctions.edges[1:-1]
    shifts = wanted[inner] - FRAMES.seconds(inner)
    bursts = np.array([9e9, *(i.start for i in sentence.labels if i.label in list("ptkbdg"))])
    for n in np.flatnonzero((junctions.kinds == list(KINDS).index("burst")) & np.isnan(shifts)):
        nearest = min(bursts - FRAMES.seconds(inner[n]), key=abs)
        shifts[n] = nearest if abs(nearest) < NEAR else np.nan
    return Observed(junctions, shifts)


def free_settings() -> np.ndarray:
    """A constant and a landmark's weight; for gradual changes, the two durations' too."""
    abrupt = np.array([landmark != NONE for landmark in KINDS.values()])
    free = np.stack((np.ones_like(abrupt), np.ones_like(abrupt), ~abrupt, ~abrupt), axis=1)
    free[[list(KINDS).index(kind) for kind in ("other", "into pause")]] = False
    return free


def untimed(model: tiers.Model) -> tiers.Model:
    """The model with no setting that was chosen on these speakers."""
    return replace(model, timing=landmark_timing(broad_classes(model.engine, model.native)))


def timed(model: tiers.Model, observations: list[Observed]) -> tiers.Model:
    timing = fit_timing(untimed(model).timing, observations, free=free_settings(), per_phone=False)
    return replace(model, timing=timing)


def held_out_models(model: tiers.Model, sentences: list[Sentence]) -> dict[str, tiers.Model]:
    """For each speaker, the model with its boundary settings chosen on the other speakers."""
    seen = [(sentence.speaker, observe(untimed(model), sentence)) for sentence in sentences]
    return {
        speaker: timed(model, [observed for other, observed in seen if other != speaker])
        for speaker in dict(seen)
    }
