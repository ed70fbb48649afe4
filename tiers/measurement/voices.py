"""Choosing among a vowel's candidate analyses, by what the speaker's other vowels show.

A candidate's cost is minus its log probability, up to a constant. On its own it is likely if its
tracks are smooth, its formants sharp, and other ceilings give the same. For a speaker it is likely
if its ceiling is near their usual one, and its formants near theirs for that vowel. Every value
is one analysis's own: what is expected only chooses, and has heavy tails so that it can lose.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.phonetics.phones import BACKNESSES, HEIGHTS, Phone

CEILINGS = tuple(np.geomspace(3360, 8000, 16).round(-1).tolist())
POINTS = np.arange(1, 10) / 10  # of a vowel's duration
MIDDLE = 4

# The outer points belong as much to the neighbours, and the middle matters most.
_INNER = slice(1, -1)
_POINT_SHARES = np.array([1, 2, 5, 11, 5, 2, 1], np.float32) / 27
_FORMANT_SHARES = np.array([1, 1.2, 0.4], np.float32)
_ROUNDS = 3
# Spreads of log frequencies: F1 to F3 around the speaker's own vowel and around the IPA chart's;
# a token's ceiling around the speaker's, and theirs around what their pitch suggests.
_OWN_SPREAD = np.array([0.15, 0.10, 0.08], np.float32)
_CHART_SPREAD = np.array([0.25, 0.22, 0.12], np.float32)
_TOKEN_SPREAD, _SPEAKER_SPREAD = 0.09, 0.2
_CHART_CEILING = 5000.0


class Vowels(NamedTuple):
    """Tokens of one speaker. `tracks` is (tokens, candidates, points, F1 to F3 and bandwidths)."""

    kinds: NDArray[np.str_]
    charted: NDArray[np.float32]
    f0: NDArray[np.float64]
    tracks: NDArray[np.float32]

    def take(self, index: slice | NDArray) -> Vowels:
        return Vowels._make(column[index] for column in self)


def ceiling_for(f0: NDArray) -> float:
    """A first guess from a voice's pitch: 5,000 Hz for a man, and more for a woman or a child."""
    voiced = f0[~np.isnan(f0)]
    pitch = np.median(voiced) if len(voiced) else 170
    return float(np.interp(pitch, (110, 210, 300), (5000, 5700, 6500)))


@cache
def charted(phone: Phone | None) -> tuple[float, ...]:
    """Rough F1 to F3 for a place on the IPA chart, from a tract that suits a ceiling of 5 kHz."""
    if phone is None or phone.height is None or phone.backness is None:
        return np.nan, np.nan, 2500.0
    opening = HEIGHTS.index(phone.height) / (len(HEIGHTS) - 1)
    front, back = 2250 - 700 * opening, 1100 + 50 * opening
    f2 = np.interp(BACKNESSES.index(phone.backness), [0, 2], [front, back])
    own = np.array([300 + 420 * opening, f2 * (0.85 if phone.rounded else 1), 2500])
    own[2] = 1750 if phone.rhotic else max(2450, own[1] + 600)
    return tuple(own if phone.glide is None else 0.7 * own + 0.3 * np.array(charted(phone.glide)))


def _surprise(distances: NDArray) -> NDArray:
    """Minus the log density of Student's t with three degrees of freedom."""
    return 2 * np.log1p(distances**2 / 3)


def _distance(logs: NDArray, expected: NDArray, spread: NDArray) -> NDArray:
    """The cost of each candidate's tracks. A formant of which nothing is expected is free."""
    return _POINT_SHARES @ np.fmax(_surprise((logs - expected) / spread), 0) @ _FORMANT_SHARES


class _Candidates:
    """What can be said of each candidate without knowing the speaker."""

    def __init__(self, vowels: Vowels) -> None:
        self.vowels = vowels
        inner = np.nan_to_num(vowels.tracks[:, :, _INNER], nan=8000)  # missing is far too high
        self.logs = logs = np.log(inner[..., :3])
        parabolas = np.vander(POINTS[_INNER], 3)
        residuals = np.eye(len(parabolas)) - parabolas @ np.linalg.pinv(parabolas)
        self.roughness = abs(residuals.astype(np.float32) @ logs).mean(axis=2)
        breadth = np.log(inner[..., 3:] + 300).mean(axis=2)
        beside = np.pad(logs, [(0, 0), (1, 1), (0, 0), (0, 0)], "reflect")
        steps = abs(np.diff(beside, axis=1)).mean(axis=2)
        unstable = np.log(steps[:, 1:] + steps[:, :-1] + 0.02)
        costs = 0.6 * np.log(self.roughness + 0.01) + 2 * breadth + unstable
        self._costs = costs @ _FORMANT_SHARES
        # Back vowels need lower ceilings than front ones, to part F1 from F2.
        self.sizes = np.log(CEILINGS / np.nan_to_num(vowels.charted[:, 1:2] / 1500, nan=1) ** 0.3)

    def costs(self, ceiling: float, spread: float = _TOKEN_SPREAD) -> NDArray:
        """For a speaker of whom only the usual ceiling is known."""
        chart = self.vowels.charted
        expected = np.log(chart * np.float32(ceiling / _CHART_CEILING))[:, None, None]
        spreads = np.sqrt(_CHART_SPREAD**2 + np.float32(spread**2 - _TOKEN_SPREAD**2))
        costs = self._costs + _distance(self.logs, expected, spreads)
        if costs.shape[1] == 1:
            return costs
        return costs + _surprise((self.sizes - np.log(ceiling)) / spread)


class Norm(NamedTuple):
    """One vowel of one speaker: the median and spread of its log tracks, and how many tokens."""

    centre: NDArray
    spread: NDArray
    tokens: int

    @classmethod
    def of(cls, logs: NDArray) -> Norm:
        centre = np.median(logs, axis=0)
        return cls(centre, np.maximum(_spread(logs - centre), _OWN_SPREAD), len(logs))


_UNKNOWN = np.full((len(_POINT_SHARES), 3), np.nan, np.float32)


def _spread(deviations: NDArray) -> NDArray:
    """A standard deviation that ignores outliers."""
    return 1.48 * np.median(abs(deviations), axis=0)


@dataclass(frozen=True)
class Voice:
    """A speaker's usual ceiling, how far their tokens stray from it, and each of their vowels."""

    ceiling: float
    spread: float
    norms: dict[str, Norm]

    @classmethod
    def fit(cls, vowels: Vowels) -> Voice:
        some = _Candidates(vowels.take(slice(None, None, len(vowels.f0) // 200 + 1)))
        ceilings = np.array([each for each in CEILINGS if each > 4100])
        totals = np.array([some.costs(each).min(axis=1).sum() for each in ceilings])
        totals += 0.5 * (np.log(ceilings / ceiling_for(vowels.f0)) / _SPEAKER_SPREAD) ** 2
        voice = cls(float(ceilings[totals.argmin()]), _SPEAKER_SPREAD, {})
        candidates, tokens = _Candidates(vowels), np.arange(len(vowels.f0))
        for _ in range(_ROUNDS):
            chosen = voice._costs(candidates).argmin(axis=1)
            best = candidates.logs[tokens, chosen]
            norms = {k: Norm.of(best[vowels.kinds == k]) for k in set(vowels.kinds.tolist())}
            strays = _spread(candidates.sizes[tokens, chosen] - np.log(voice.ceiling))
            voice = cls(voice.ceiling, max(float(strays), _TOKEN_SPREAD), norms)
        return voice

    def _expected(self, vowels: Vowels) -> Iterator[NDArray]:
        """The tokens' centres, spreads and counts."""
        norms = (self.norms.get(kind, Norm(_UNKNOWN, _UNKNOWN, 1)) for kind in vowels.kinds)
        return map(np.array, zip(*norms, strict=True))

    def _costs(self, candidates: _Candidates) -> NDArray:
        centres, spreads, counts = self._expected(candidates.vowels)
        trust = 3 * (counts - 1) / (counts + 2)  # A lone token is no evidence about itself.
        own = _distance(candidates.logs, centres[:, None], spreads[:, None])
        return candidates.costs(self.ceiling, self.spread) + trust[:, None] * own

    def choose(self, vowels: Vowels) -> tuple[NDArray[np.intp], NDArray[np.str_]]:
        """Each token's candidate, and the reason to doubt its F1 or F2, if there is one."""
        candidates = _Candidates(vowels)
        costs = self._costs(candidates)
        chosen = np.arange(len(costs)), costs.argmin(axis=1)
        middles = candidates.logs[:, :, MIDDLE - 1, :2]
        odds = np.exp(costs[chosen][:, None] - costs)
        rivals = (abs(middles - middles[chosen][:, None]) > 0.15).any(axis=2)
        centres, spreads, counts = self._expected(vowels)
        away = abs(middles[chosen] - centres[:, MIDDLE - 1, :2]) / spreads[:, MIDDLE - 1, :2]
        doubts = {
            "outlier": (away > 3).any(axis=1) & (counts >= 5),
            "ambiguous": (odds * rivals).sum(axis=1) > 0.2 * odds.sum(axis=1),
            "uneven": (candidates.roughness[chosen][:, :2] > 0.08).any(axis=1),
        }
        return chosen[1], np.select(list(doubts.values()), list(doubts), "")
