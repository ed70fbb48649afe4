"""Fitting a model's calibration to right transcripts of hard speech, and to spoiled ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration, TranscriptModel, WordModel
from tiers.alignment import confidence
from tiers.alignment.decoder import WINDOW, Decoder
from tiers.alignment.first_pass import deepest_dip, first_pass, forced, phone_counts
from tiers.errors import SearchError
from tiers.frontend.log_mel import HOP
from tiers.search.lattice import Pronunciations
from tiers.search.product import Steps
from tiers.search.topology import CENTRE, PAUSE_PHONE
from tiers.training.augmentation import distort
from tiers.training.examples import TrainingRecording
from tiers.training.settings import Settings

Words = Sequence[Pronunciations]

_FEWEST, _MOST = 30, 150  # utterances; with fewer, the defaults are the better guess
_HARDEST = 5  # percent of right transcripts, which set the costs
# A person wrote the transcript: how many wrong ones we would let pass to keep a right one.
_BELIEF = 100.0
_WORD_BELIEF = 3.0
_PASSAGE = 30  # phones that match as well as most do
_USUAL_SCALE = 0.3  # from a transcript's terms, over the root of its phones, to log odds


class Trial(NamedTuple):
    """An utterance's scores and its right transcript. Trials may have different phones."""

    decoder: Decoder
    scores: NDArray[np.float32]
    words: Words


def calibrated(
    decoder: Decoder, recordings: Sequence[TrainingRecording], settings: Settings, seed: int
) -> Decoder:
    """A model knows its training speech too well, so it is tried on badly distorted copies."""
    random = np.random.default_rng(seed)
    distortion = replace(settings.distortion, clean_share=0.1, speed_range=0.2)

    def trial(samples: NDArray[np.float32], steps: Steps, words: Words) -> Trial:
        spoken, steady = steps["left"] != PAUSE_PHONE, steps["right"] == CENTRE
        copy = distort(samples, spoken, steady, distortion, random)
        return Trial(decoder, decoder.acoustics.listen(copy.samples)[:], words)

    trials = (
        trial(samples, example.steps, example.words)
        for recording in recordings
        if any(example.words for example in recording.examples)
        for example, samples, _ in recording.sounds()
        if example.words and example.steps is not None and len(samples) < WINDOW * HOP / 2
    )
    calibration = calibrate(list(islice(trials, _MOST)), decoder.calibration, random)
    ranking = calibration.ranking._replace(doubt=settings.doubt)
    return with_calibration(decoder, replace(calibration, ranking=ranking))


def with_calibration(decoder: Decoder, calibration: Calibration) -> Decoder:
    return replace(decoder, acoustics=replace(decoder.acoustics, calibration=calibration))


def calibrate(
    trials: Sequence[Trial], start: Calibration, random: np.random.Generator
) -> Calibration:
    """Garbage's share and cost, then the models of words and of transcripts."""
    right = []
    for trial in trials:
        with suppress(SearchError):
            right.append(forced(*trial))
    if len(right) < _FEWEST:
        return start
    # Garbage lies halfway between chance and the right words in the hardest speech.
    fits = [each.llr.sum() / each.ceiling.sum() for each in right]
    share = float(np.clip(np.percentile(fits, _HARDEST) / 2, 0, start.garbage_share))
    dips = [deepest_dip(each, share) for each in right]
    cost = max(float(np.percentile(dips, 100 - _HARDEST)), start.garbage_cost)
    fitted = replace(start, garbage_share=share, garbage_cost=cost)
    decoders = {id(trial.decoder): with_calibration(trial.decoder, fitted) for trial in trials}
    for decoder, scores, _ in trials:
        scores[:, -1] = share / decoder.topology.n_streams * decoder.acoustics.ceiling(scores)
    trials = [trial._replace(decoder=decoders[id(trial.decoder)]) for trial in trials]

    words: list[tuple[NDArray[np.float64], bool]] = []
    transcripts: list[tuple[NDArray[np.float64], bool]] = []
    for (decoder, scores, _), text, wrong in _spoiled(trials, random):
        with suppress(SearchError):
            found = first_pass(decoder, scores, text)
            terms = confidence.transcript_terms(found, text, range(len(text)))
            transcripts.append((terms, not wrong.all()))
            if not wrong.all() or len(text) == 1:
                terms = confidence.word_terms(decoder.second_pass(scores, found), text)
                words += [pair for pair in zip(terms, ~wrong, strict=True) if pair[0][0] > 0]
    return replace(
        fitted,
        word=_word_model(words, start.word),
        transcript=_transcript_model(transcripts, start.transcript),
    )


def _spoiled(
    trials: Sequence[Trial], random: np.random.Generator
) -> Iterator[tuple[Trial, Words, NDArray[np.bool_]]]:
    """Each transcript as it is, with one word wrong, cut short, and swapped for one as long."""
    for trial in trials:
        words = list(trial.words)
        right = np.zeros(len(words), bool)
        yield trial, words, right
        others = [t.words for t in trials if t.decoder is trial.decoder and t.words != trial.words]
        if not others:
            continue
        some = [others[i] for i in random.integers(len(others), size=8)]
        other = min(
            some, key=lambda text: abs(phone_counts(text).sum() - phone_counts(words).sum())
        )
        yield trial, other, np.ones(len(other), bool)
        if len(words) > 3:
            place, stranger = random.integers(len(words)), other[random.integers(len(other))]
            wrong = (np.arange(len(words)) == place) & (stranger != words[place])
            yield trial, [*words[:place], stranger, *words[place + 1 :]], wrong
            kept = sorted(random.choice(len(words) + 1, 2, replace=False))
            yield trial, words[kept[0] : kept[1]], right[kept[0] : kept[1]]


def _word_model(rows: list[tuple[NDArray[np.float64], bool]], start: WordModel) -> WordModel:
    terms, right = map(np.array, zip(*rows, strict=True))
    signs = WordModel(constant=0, shortness=0, llr=1, shortfall=-1, posterior=1)
    return WordModel(*_logistic(terms, right, _WORD_BELIEF, np.array(start), signs))


def _transcript_model(
    rows: list[tuple[NDArray[np.float64], bool]], start: TranscriptModel
) -> TranscriptModel:
    totals = np.array([[1, *terms.sum(0)] for terms, _ in rows])
    right, phones = np.array([ok for _, ok in rows]), totals[:, start._fields.index("phone")]
    scaled = totals * _USUAL_SCALE / np.sqrt(phones + 5)[:, None]
    signs = TranscriptModel(benefit=1, llr=1, phone_llr=1, phone=0, left_out=-1, garbage=-1)
    benefit, *weights = _logistic(scaled, right, _BELIEF, np.array(start[:-1]), signs[:-1])
    by_phone = np.median((totals[:, 1:] @ weights / phones.clip(1))[right])
    luck = max(
        (confidence.best_passage(terms @ weights) for terms, ok in rows if not ok), default=0
    )
    return TranscriptModel(benefit, *weights, max(float(_PASSAGE * by_phone), 2 * luck))  # type: ignore[call-arg]


def _logistic(
    terms: NDArray[np.float64],
    right: NDArray[np.bool_],
    belief: float,
    start: NDArray[np.float64],
    signs: Sequence[float],
) -> list[float]:
    """Logistic regression, drawn towards `start`, whose weights keep the `signs` that are not 0.

    The right examples together weigh `belief` times as much as the wrong ones.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    if right.all() or not right.any():
        return start.tolist()
    sizes = np.sqrt((terms**2).mean(0)) + 1e-9
    signed = terms / sizes * np.where(right, 1, -1)[:, None]
    weights = np.where(right, belief * (~right).sum() / right.sum(), 1)

    def loss(x: NDArray[np.float64]) -> tuple[float, Any]:
        margins, pull = signed @ x, 0.05 * (x - start * sizes)
        value = weights @ np.logaddexp(0, -margins) + pull @ (x - start * sizes) / 2
        return value, pull - (weights * expit(-margins)) @ signed

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    return (minimize(loss, start * sizes, jac=True, bounds=bounds).x / sizes).tolist()
