"""Calibrating a model on the speakers and languages that were kept out of its training."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import hand_labels
import numpy as np

import tiers
from shipped.learning import DISTORTION
from shipped.speech import ENGLISH, Utterance
from tiers.alignment.aligner import Setup
from tiers.alignment.first_pass import forced
from tiers.errors import SearchError
from tiers.frontend.log_mel import frame_count
from tiers.training.augmentation import distort
from tiers.training.calibrating import Trial, calibrate, with_calibration

HARDER = replace(DISTORTION, clean_share=0.15, babble_share=0.65, telephone_share=0.4, hold_share=0)


def trials(
    setup: Setup, utterances: list[Utterance], random: np.random.Generator
) -> Iterator[Trial]:
    """Each utterance in a distorted copy, and a few of its words alone, as in a short turn."""
    decoder, others = setup.decoder, [each.samples() for each in utterances[:30]]
    for utterance in utterances:
        samples, words = utterance.samples(), setup.phone_map.words(utterance.tokens)
        everywhere = np.ones(frame_count(len(samples)), bool)
        copy = distort(samples, everywhere, ~everywhere, HARDER, random, others)
        scores = decoder.acoustics.listen(copy.samples)[:]
        yield Trial(decoder, scores, words)
        with suppress(SearchError):
            found, first = forced(decoder, scores, words), int(random.integers(len(words)))
            stop = first + int(random.integers(1, 7))
            inside = np.flatnonzero(found.in_word & (found.words >= first) & (found.words < stop))
            own = slice(found.edges[inside[0]], found.edges[inside[-1] + 1])
            yield Trial(decoder, scores[own].copy(), words[first:stop])


def finished(model: tiers.Model, speech: list[Utterance], field_words: list) -> tiers.Model:
    random, start = np.random.default_rng(0), model.decoder.calibration
    unheard = [speech[i] for i in random.permutation(len(speech)) if speech[i].held_out]
    unheard = [each for each in unheard if each.pdfs is not None and len(each.pdfs) < 1500]
    english = 3 * [each for each in unheard if each.language == ENGLISH]
    calibration = calibrate(list(trials(model.setup, english, random)), start, random)
    model = replace(model, decoder=with_calibration(model.decoder, calibration))

    foreign, abroad = hand_labels.for_ipa(model), []
    for language in sorted({each.language for each in unheard} - {ENGLISH}):
        if len(own := [each for each in unheard if each.language == language][:40]) > 2:
            setup = foreign.setup_for(token for each in own for token in each.tokens)
            abroad += trials(setup, own, random)
    composer = replace(model.composer, calibration=calibrate(abroad, start, random))
    foreign = replace(foreign, composer=composer)
    weights = hand_labels.fitted([hand_labels.observe(foreign, word) for word in field_words])
    return replace(model, composer=hand_labels.with_weights(foreign, weights).composer)
