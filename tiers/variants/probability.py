"""From cues to probabilities: a likelihood ratio, the corpus's base rates, and a user's coding."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.phonetics.phones import Phone
from tiers.variants.evidence import VariantCues

Floats = NDArray[np.float64]

# For each kind of change, the weights that turn cues into a log-likelihood ratio.
# `recipes/variants.py --fit` prints them.
WEIGHTS: dict[str, dict[str, float]] = {
    "substitution": {"constant": -0.59, "contrast": 1.93, "clarity": 2.08},
    "deletion": {"constant": 1.89, "contrast": 0.94, "duration": -1.26, "clarity": 0.77},
    "stop deletion": {"constant": 0.15, "contrast": 1.51, "voiceless": -0.8, "pause": -0.78},
    "tap": {"constant": 2.67, "duration": -0.74, "voiceless": -2.2},
    "glottal stop": {"constant": -0.68, "creak": 3.17, "burst": -3.28},
}
# Standard deviations, in log odds, of what is believed before any token is heard.
_RULE_SPREAD, _GROUP_SPREAD, _REFIT_SPREAD = 2.0, 0.7, 0.7
_ROUNDS, _FOLDS = 500, 10


def kind_of(target: Sequence[Phone | None], result: Sequence[Phone | None]) -> str:
    """An insertion is a deletion undone, so it is of the same kind."""
    is_stop = all(phone and phone.manner == "stop" for phone in target or result)
    if not target or not result:
        return "stop deletion" if is_stop else "deletion"
    # Networks learn from the dictionary's labels, in which these two are the stop itself.
    if is_stop and len(result) == 1 and (phone := result[0]):
        if phone.manner == "tap":
            return "tap"
        if phone.ipa == "ʔ":
            return "glottal stop"
    return "substitution"


def evidence(kind: str, cues: VariantCues, *, inserted: bool = False) -> float:
    """The log of how much likelier these cues are if the rule applied than if it did not."""
    values = cues._asdict() | {"constant": 1.0}
    if inserted:
        values["contrast"] *= -1
    total = sum(weight * values[name] for name, weight in WEIGHTS[kind].items())
    return -total if inserted else total


def logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _numbered(group: Sequence[Hashable]) -> NDArray[np.int64]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(each, len(numbers)) for each in group], int)


def prior_log_odds(evidences: Floats, *groups: Sequence[Hashable]) -> Floats:
    """For each token of one rule, the log odds that it applied, before that token is heard.

    They are a sum of the rule's base rate and an effect for each of its `groups`, such as its
    speaker, and are found by expectation maximisation (Saerens, Latinne and Decaestecker, 2002).
    """
    members = [np.zeros(len(evidences), int), *map(_numbered, groups)]
    effects = [np.zeros(each.max(initial=0) + 1) for each in members]
    prior = np.zeros(len(evidences))
    for _ in range(_ROUNDS):
        last = prior.copy()
        for number, (member, effect) in enumerate(zip(members, effects, strict=True)):
            precision = (_GROUP_SPREAD if number else _RULE_SPREAD) ** -2
            expected = logistic(prior)
            excess = np.bincount(member, logistic(prior + evidences) - expected, len(effect))
            curvature = np.bincount(member, expected * (1 - expected), len(effect)) + precision
            step = ((excess - precision * effect) / curvature).clip(-1, 1)
            effect += step
            prior += step[member]
        if np.allclose(prior, last, rtol=0, atol=1e-3):
            break
    return prior


class Agreement(NamedTuple):
    """The shares of one rule's coded tokens that we code alike: by default, and after refitting.

    The second is cross-validated: no token is judged by a fit that has seen it.
    """

    tokens: int
    before: float
    after: float


def refit(log_odds: Floats, predictors: Floats, codes: Floats) -> tuple[Floats, Agreement]:
    """Correct one rule's log odds by the tokens whose `codes` are 0 or 1, and not NaN.

    The correction is a ridge regression, so a few codes move it little and many decide it.
    """
    spread = predictors.std(0)
    scaled = (predictors - predictors.mean(0)) / np.where(spread > 1e-9, spread, 1)
    design = np.column_stack((np.full(len(codes), 3.0), log_odds / 2, scaled))
    coded = np.flatnonzero(~np.isnan(codes))

    def corrected(rows: NDArray[np.int64]) -> Floats:
        x, weights = design[rows], np.zeros(design.shape[1])
        # With the logistic's greatest curvature throughout, no step can overshoot.
        inverse = np.linalg.inv(x.T @ x / 4 + np.eye(len(weights)) / _REFIT_SPREAD**2)
        for _ in range(_ROUNDS):
            misses = codes[rows] - logistic(log_odds[rows] + x @ weights)
            weights += inverse @ (x.T @ misses - weights / _REFIT_SPREAD**2)
        return log_odds + design @ weights

    result, folds = corrected(coded), np.arange(len(coded)) % _FOLDS
    for fold in np.unique(folds):
        result[coded[folds == fold]] = corrected(coded[folds != fold])[coded[folds == fold]]
    before, after = (float(np.mean((z[coded] > 0) == codes[coded])) for z in (log_odds, result))
    return result, Agreement(len(coded), before, after)
