"""What the sound says about one place: a forced choice, and what a phonetician would look at."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.model import AcousticModel
from tiers.alignment.decoder import WINDOW, Decoder
from tiers.alignment.posteriorgram import tier_posteriors
from tiers.errors import SearchError
from tiers.frontend.log_mel import HOP
from tiers.frontend.periodicity import periodicity
from tiers.search.joint import timed_path

_STEPS = 2  # of the level in each frame: short enough to show a burst
_BESIDE = 4  # frames on either side, in which a vowel reaches its level
_RIPPLE = 0.2  # of the range of levels: a smaller rise is no burst
_HOPELESS = -300.0  # the score of a string that its frames cannot hold
_LONGEST = 20  # frames; beyond that a longer phone says nothing more


class VariantCues(NamedTuple):
    """The first two compare the two forms; the others describe the phones that are at stake."""

    contrast: float  # of the two paths' scores, compressed, as the network is overconfident
    ratio: float  # log ratio of the frames' worth of probability that each has
    duration: float  # log frames
    voiceless: float  # log frames without voice
    pause: float  # 1 before a pause, in which a closure is lost
    clarity: float  # the mean probability of the utterance's phones, which noise lowers
    # These are relative to the sound around, so that noise and the channel count less.
    creak: float  # the periodicity that the sound leading in has lost
    dip: float  # of the level, below the sounds on both sides
    burst: float  # the level's greatest rise inside, beyond a ripple


class EncodedSound:
    """One utterance, encoded once. As a sequence, it is an acoustic model's scores."""

    def __init__(self, acoustics: AcousticModel, samples: NDArray[np.float32]) -> None:
        self.samples, self._acoustics, self._margin = samples, acoustics, acoustics.head.context
        self._frames = acoustics.encoder.frames(samples, self._margin)
        self._kept: NDArray[np.float32] | None = None
        if len(self) <= WINDOW:
            self._kept = self[:]

    def __len__(self) -> int:
        return len(self._frames) - 2 * self._margin

    def __getitem__(self, frames: slice) -> NDArray[np.float32]:
        if self._kept is not None:
            return self._kept[frames]
        start, stop, _ = frames.indices(len(self))
        context = self._acoustics.head.context
        rows = np.arange(start - context, stop + context) + self._margin
        features = self._frames.take(rows, 0, mode="clip").astype(np.float32, copy=False)
        return self._acoustics.scores(features)

    def heard_by(self, acoustics: AcousticModel) -> EncodedSound:
        """The scores of another head over the same encoder."""
        if acoustics is self._acoustics:
            return self
        other = copy(self)
        other._acoustics, other._kept = acoustics, None
        return other


class _Fit(NamedTuple):
    score: float
    frames: slice  # of the phones in question
    presence: float


class Vicinity:
    """The frames around one place, and the phones on either side that share them."""

    def __init__(
        self,
        decoder: Decoder,
        sound: EncodedSound,
        frames: slice,
        before: Sequence[int],
        after: Sequence[int],
    ) -> None:
        self._decoder, self._before, self._after = decoder, before, after
        self._scores = scores = sound.heard_by(decoder.acoustics)[frames]
        self._phones = tier_posteriors(decoder, scores, 0)
        self._fits: dict[tuple[int, ...], _Fit] = {}
        first = frames.start - _BESIDE
        piece = sound.samples[max(first, 0) * HOP : (frames.stop + _BESIDE) * HOP]
        samples = np.zeros((len(scores) + 2 * _BESIDE) * HOP, np.float32)
        samples[max(-first, 0) * HOP :][: len(piece)] = piece
        self._periodicity = periodicity(samples, len(samples) // HOP)
        steps = np.diff(samples, prepend=samples[0]).reshape(-1, HOP // _STEPS)
        powers = np.einsum("ij,ij->i", steps, steps)
        levels = np.log10(powers + 1e-6 * powers.max() + 1e-20)
        levels = np.convolve(np.pad(levels, 1, "edge"), np.full(3, 1 / 3), "valid")
        self._levels = levels / (np.ptp(levels) + 0.1)
        self._best_voice = np.sort(self._periodicity)[len(self._periodicity) * 9 // 10]
        self._voiced = self._periodicity[_BESIDE:-_BESIDE]
        if "voicing" in decoder.inventory.tiers:
            voicing = tier_posteriors(decoder, scores, 1 + decoder.inventory.tiers.index("voicing"))
            self._voiced = voicing.of("voiced") if "voiced" in voicing.elements else self._voiced

    def cues(
        self, kept: Sequence[int], changed: Sequence[int], *, pause: bool, clarity: float
    ) -> VariantCues:
        own, other = self._fit(tuple(kept)), self._fit(tuple(changed))
        frames = (own if kept else other).frames
        start, stop = _BESIDE + frames.start, _BESIDE + max(frames.stop, frames.start + 1)
        left, inside, right = (
            self._levels[_STEPS * a : _STEPS * b]
            for a, b in ((start - _BESIDE, start), (start, stop), (stop, stop + _BESIDE))
        )
        return VariantCues(
            contrast=float(np.arcsinh((other.score - own.score) / 10)),
            ratio=other.presence - own.presence if kept and changed else 0.0,
            duration=float(np.log(min(stop - start, _LONGEST))),
            voiceless=float(np.log((1 - self._voiced[frames]).sum() + 0.3)),
            pause=float(pause),
            clarity=clarity,
            creak=float(self._best_voice - self._periodicity[start - 3 : start + 1].mean()),
            dip=float(max(min(left.max(), right.max()) - inside.min(), 0)),
            burst=max(float((inside - np.minimum.accumulate(inside)).max()) - _RIPPLE, 0),
        )

    def _fit(self, middle: tuple[int, ...]) -> _Fit:
        if middle not in self._fits:
            phones = np.array([*self._before, *middle, *self._after], np.int32)
            anywhere = np.zeros(len(phones) + 1, np.int64)
            topology, scores, first = self._decoder.topology, self._scores, len(self._before)
            try:
                if not len(phones):
                    raise SearchError
                path, _ = timed_path(
                    phones, anywhere, topology, scores, lags=False, shift=len(scores)
                )
                score, frames = path.score, path.nodes.searchsorted([first, first + len(middle)])
            except SearchError:
                score, frames = _HOPELESS, np.zeros(2, int)
            inside = slice(*frames.tolist())
            names = {self._decoder.inventory.phones[phone] for phone in middle}
            worth = sum(float(self._phones.of(name)[inside].sum()) for name in names)
            self._fits[middle] = _Fit(score, inside, float(np.log(worth + 0.002)))
        return self._fits[middle]
