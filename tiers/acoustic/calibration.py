"""How one network's scores become decisions. `tiers.training.calibrating` fits these numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class WordModel(NamedTuple):
    """Weights for the log odds that a word is right. Each term is over one more than its phones."""

    constant: float = -0.75
    shortness: float = 3.0  # a reduced `the` is too little to judge by
    llr: float = 1.5  # the sum of its phones' mean log-likelihood ratios
    shortfall: float = 0.0  # and of how far they fall short of the best state's
    posterior: float = 0.0  # and of their mean probabilities


class TranscriptModel(NamedTuple):
    """Weights of the terms whose sum over the words says whether a transcript belongs."""

    benefit: float = 60.0  # of the doubt, once for the whole transcript
    llr: float = 1.0  # of a word's frames
    phone_llr: float = 0.0  # of its phones' means, in which a long vowel outvotes nothing
    phone: float = -4.0
    left_out: float = -7.0  # more for each phone of a word that was passed over
    garbage: float = -60.0  # for each interruption
    passage: float = 250.0  # what a run of words must reach to vouch for the rest


class Ranking(NamedTuple):
    """How recognition weighs its best words again."""

    subphone_weight: float = 28.0
    duration_weight: float = 8.0
    pause_weight: float = 1.2
    allowance: float = 0.4  # of the best state's score, by which a right subphone may fall short
    temperature: float = 18.0
    usual_shortfall: float = 0.3
    doubt: float = 1.0  # the shortfall at which a word is as likely to be outside the list
    doubt_slope: float = 4.5


@dataclass(frozen=True)
class Calibration:
    """Costs are in the units of the scores. The defaults are where fitting starts from."""

    # Garbage's share of the best score on each frame. With none, words picked from a long
    # transcript would always explain untranscribed speech better.
    garbage_share: float = 0.45
    garbage_cost: float = 36.0  # to leave the transcript
    skip_cost: float = 5.0  # for a leap over words, inside garbage
    pause_cost: float = 2.0
    # Times the log odds against a phone being said otherwise. None: it never is.
    variant_weight: float | None = None
    voicing_cost: float | None = None  # a frame, for voicing to differ from the phone's
    # Of the scores, against durations, when all timings are weighed. None: the best path's stands.
    timing_scale: float | None = 0.5
    word: WordModel = WordModel()
    transcript: TranscriptModel = TranscriptModel()
    ranking: Ranking = Ranking()

    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, name) for key, name in _KEYS.items()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Calibration:
        values = {name: settings[key] for key, name in _KEYS.items()}
        for name, value in values.items():
            if isinstance(default := getattr(cls, name), tuple):
                values[name] = type(default)._make(map(_number, value))  # type: ignore[attr-defined]
            elif value is not None or name not in _OPTIONAL:
                values[name] = _number(value)
        return cls(**values)


# A model file's keys. It stores the tuples as lists, so their order is part of the format.
_KEYS = {
    "garbage share": "garbage_share",
    "garbage cost": "garbage_cost",
    "skip cost": "skip_cost",
    "pause cost": "pause_cost",
    "variant weight": "variant_weight",
    "voicing cost": "voicing_cost",
    "timing scale": "timing_scale",
    "word": "word",
    "transcript": "transcript",
    "ranking": "ranking",
}
_OPTIONAL = ("variant_weight", "voicing_cost", "timing_scale")


def _number(value: float) -> float:
    if not abs(value) < 1e6:
        raise ValueError(f"{value} is out of range")
    return float(value)
