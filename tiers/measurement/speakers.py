"""What all of a speaker's recordings show of their voice, and the rows that follow from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiers.measurement.analysis import RATE, Analysis, spread
from tiers.measurement.context import cells
from tiers.measurement.qualities import formant_boost
from tiers.measurement.rows import COLUMNS, Measurement, TrackPoint
from tiers.measurement.spectra import blocks
from tiers.measurement.voices import MIDDLE, POINTS, Voice, Vowels

_SAMPLE = 2000  # At most so many tokens, evenly spread, show a voice.
_FEWEST_VOWELS = 3  # Lobanov's scores need a vowel space.
_SUFFIXES = {"": MIDDLE, "_20": 1, "_80": 7}
_TENTHS_OF_HERTZ = 40_000


@dataclass(frozen=True)
class Speaker:
    """A voice, its median F0, and the means and standard deviations of its F1 and F2."""

    voice: Voice
    f0: float
    means: NDArray
    deviations: NDArray

    @classmethod
    def fit(cls, vowels: Callable[[], Iterable[Vowels]], count: int) -> Speaker:
        """`vowels` gives the `count` tokens anew at each call, so that they need not be held."""
        stride, seen, sample = count // _SAMPLE + 1, 0, []
        for each in vowels():
            sample.append(each.take(np.arange(-seen % stride, len(each.f0), stride)))
            seen += len(each.f0)
        voice = Voice(np.nan, np.nan, {})
        if count:
            voice = Voice.fit(Vowels(*map(np.concatenate, zip(*sample, strict=True))))
        sums, pitches = np.zeros((3, 2)), np.zeros(_TENTHS_OF_HERTZ + 1, int)
        for each in vowels():
            middles = _choose(voice, each)[0][:, MIDDLE, :2].astype(float)
            middles = middles[~np.isnan(middles).any(axis=1)]
            sums += [np.sum(middles**power, axis=0) for power in range(3)]
            np.add.at(pitches, np.rint(10 * each.f0[~np.isnan(each.f0)]).astype(int), 1)
        ranks = pitches.cumsum()
        middle = ranks.searchsorted([(ranks[-1] + 1) // 2, ranks[-1] // 2 + 1])
        f0 = float(middle.mean()) / 10 if ranks[-1] else np.nan
        tokens, total, squares = sums
        means = deviations = np.full(2, np.nan)
        if len(voice.norms) >= _FEWEST_VOWELS and tokens[0] > 1:
            means = total / tokens
            variances = (squares - total * means) / (tokens - 1)
            deviations = np.sqrt(np.where(variances > 1e-6, variances, np.nan))
        return cls(voice, f0, means, deviations)

    def _points(self, analysis: Analysis) -> tuple[dict[str, NDArray], NDArray, NDArray]:
        """Each measure as (vowels, points), and each vowel's candidate and doubt."""
        tracks, chosen, doubts = _choose(self.voice, analysis.vowels)
        names = "f1", "f2", "f3", "b1", "b2", "b3"
        points = {"f0": analysis.f0} | dict(zip(names, np.moveaxis(tracks, 2, 0), strict=True))
        for name, mean, deviation in zip(names, self.means, self.deviations, strict=False):
            points[f"{name}_lobanov"] = (points[name] - mean) / deviation
        points["f0_semitones"] = 12 * np.log2(analysis.f0 / self.f0)
        return points, chosen, doubts

    def rows(self, analysis: Analysis, ceilings: tuple[float, ...]) -> Iterator[Measurement]:
        points, chosen, doubts = self._points(analysis)
        values = {name: each[:, MIDDLE] for name, each in points.items()}
        for suffix, point in _SUFFIXES.items():
            values |= {f"f{n}{suffix}": points[f"f{n}"][:, point] for n in range(4)}
        found = ~np.isnan(values["f1"])
        values["formant_ceiling"] = np.where(found, np.array(ceilings)[chosen], np.nan)
        boost = formant_boost(values["f0"], np.column_stack([values["f1"], values["f2"]]), RATE)
        values["h1_h2_corrected"] = (
            np.array(analysis.columns["h1_h2"], float)[analysis.rows] - boost
        )
        count = len(analysis.columns["phone"])
        flags = np.full(count, None)
        flags[analysis.rows] = np.where(found, doubts, "")
        columns = analysis.columns | {
            name: spread(each, analysis.rows, count, _digits(name)) for name, each in values.items()
        }
        columns["speaker"] = [analysis.speaker] * count
        columns["formant_doubt"] = [flag or None for flag in flags.tolist()]
        return map(Measurement._make, zip(*(columns[name] for name in COLUMNS), strict=True))

    def tracks(self, analysis: Analysis) -> Iterator[TrackPoint]:
        points = self._points(analysis)[0]
        columns = {name: cells(each.ravel(), _digits(name)) for name, each in points.items()}
        values = zip(*(columns[name] for name in TrackPoint._fields[6:]), strict=True)
        names = "word", "phone", "start", "duration"
        for row in analysis.rows.tolist():
            word, phone, start, duration = (analysis.columns[name][row] for name in names)
            for point in POINTS.tolist():
                when = round(100 * point), round(start + point * duration, 6)
                yield TrackPoint._make((analysis.speaker, word, phone, start, *when, *next(values)))


def _digits(name: str) -> int:
    return 3 if name.endswith(("lobanov", "semitones")) else 2 if name.startswith("h1") else 1


def _choose(voice: Voice, vowels: Vowels) -> tuple[NDArray, NDArray, NDArray]:
    """Each token's tracks, which candidate's they are, and the reason to doubt them."""
    chosen, doubts = np.zeros(len(vowels.f0), int), np.full(len(vowels.f0), "", object)
    for block in blocks(len(chosen)):
        chosen[block], doubts[block] = voice.choose(vowels.take(block))
    return vowels.tracks[np.arange(len(chosen)), chosen], chosen, doubts
