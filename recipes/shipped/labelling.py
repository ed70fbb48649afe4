"""Labelling the training speech with the latest model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import tiers
from shipped.languages import Language, count_priors
from shipped.speech import ENGLISH, Utterance
from tiers.alignment import confidence
from tiers.alignment.aligner import Setup
from tiers.alignment.following import follow
from tiers.alignment.junctions import broad_classes
from tiers.alignment.refiner import BoundaryRefiner
from tiers.errors import TiersError
from tiers.frontend.log_mel import RATE
from tiers.io.audio import Audio
from tiers.phonetics.phone_map import PhoneMap
from tiers.search.joint import pdfs_of, run_edges
from tiers.search.topology import GARBAGE_PHONE, PAUSE_PHONE
from tiers.training.labelling import steps_of
from tiers.util.clock import FRAMES

LEAST_CONFIDENCE, MOST_UNFIT = 0.1, 0.35


def label(utterance: Utterance, setup: Setup, scores) -> None:
    """Words that do not fit get no labels, nor does an utterance of which much does not."""
    decoder, words = setup.decoder, setup.phone_map.words(utterance.tokens)
    utterance.pdfs = utterance.steps = None
    try:
        found = follow(decoder, scores, words, refuse=False, leave_out=False)
    except TiersError:
        return
    sure = np.append(confidence.word_confidences(decoder.calibration.word, found, words), 1)
    unfit = (found.spoken & (sure[found.words] < LEAST_CONFIDENCE)) | (
        found.phones == GARBAGE_PHONE
    )
    if not found.spoken.any() or found.lengths @ unfit > MOST_UNFIT * (
        found.lengths @ (found.phones > 0)
    ):
        return
    samples = utterance.samples()
    times = setup.refiner.times(decoder, found, Audio(samples, RATE, len(samples) / RATE))
    utterance.pdfs = pdfs_of(found.steps, decoder.topology).astype(np.int16)
    utterance.pdfs[unfit.repeat(found.lengths)] = -1
    utterance.frame_edges = (times * FRAMES.rate).astype(np.float32)
    utterance.word_edges = found.edges[run_edges(np.where(found.in_word, found.words, -1))]
    fitting = found.spoken & ~unfit
    heard = dict(zip(found.origin[fitting].tolist(), found.phones[fitting].tolist(), strict=True))
    pairs = [
        (phone, heard.get((word, number, position), PAUSE_PHONE))
        for word, number in {key[:2] for key in heard}
        for position, phone in enumerate(words[word][number][0])
    ]
    utterance.steps, utterance.said_as = steps_of(found), np.array(pairs, np.int16).reshape(-1, 2)


def relabel(
    model: tiers.Model,
    languages: dict[str, Language],
    utterances: list[Utterance],
    features: Path | None,
) -> None:
    """Label all the speech anew. The encoder's output goes to `features`, for a pupil to learn."""
    setups = {}
    for utterance in utterances:
        key = name, written = utterance.language, utterance.phone_set
        if key not in setups and name == ENGLISH:
            setups[key] = model.setup
        elif key not in setups:
            topology, inventory = languages[name].topology, languages[name].inventory
            # A contrast that is relabelled whenever it is not heard can never be learned.
            decoder = replace(model.composer.decoder(topology, inventory), variant_odds=None)
            refiner = BoundaryRefiner.untrained(broad_classes(topology, inventory, written))
            setups[key] = Setup(decoder, refiner, PhoneMap(inventory.phones, written, written))
        acoustics = setups[key].decoder.acoustics
        frames = acoustics.encoder.frames(utterance.samples())
        label(utterance, setups[key], acoustics.scores(frames))
        if features:
            np.save(features_file(features, utterance), frames.astype(np.float16))
    count_priors(languages, utterances)


def features_file(folder: Path, utterance: Utterance) -> Path:
    return folder / f"{utterance.corpus}-{utterance.audio.parent.name}-{utterance.audio.stem}.npy"
