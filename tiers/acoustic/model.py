"""From sound to the scores that the search adds up."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration
from tiers.acoustic.interfaces import Encoder, Head
from tiers.util.jit import kernel

_VOICE_WEIGHT = 2.0
_NEGLIGIBLE = 9.0  # a pdf this far below the best adds nothing to a sum of probabilities


class FrameScores(Protocol):
    """A recording's (frames, pdfs + 1) scores, a slice at a time: an array, or a lazy one."""

    def __len__(self) -> int: ...
    def __getitem__(self, frames: slice, /) -> NDArray[np.float32]: ...


@dataclass(frozen=True, eq=False)
class AcousticModel:
    """Scores are log p(pdf | frame) / p(pdf), times the weight of the pdf's stream.

    That log-likelihood ratio (LLR) says how much better the pdf explains the frame than sound in
    general does. A last column scores garbage: sound that the transcript does not account for.
    """

    encoder: Encoder
    head: Head
    edges: NDArray[np.int32]  # stream k owns the pdfs edges[k]:edges[k + 1]
    log_priors: NDArray[np.float32]  # (pdfs,)
    stream_weights: NDArray[np.float32]
    calibration: Calibration = field(default_factory=Calibration, kw_only=True)
    # For each pdf, 1 if it is `voiced` and -1 if `voiceless`. A head learns voicing from labels
    # that began as the dictionary's, so these also hear the periodicity, if the encoder has it.
    voicing: NDArray[np.int8] | None = field(default=None, kw_only=True)

    def listen(self, samples: NDArray[np.float32]) -> FrameScores:
        """Encode 16 kHz samples. Their scores, which take more room, are made on demand."""
        return _LazyScores(self, self.encoder.frames(samples, self.head.context))

    def scores(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """The scores of features that have the head's context at each end."""
        margin = self.head.context
        scores = np.zeros((len(frames) - 2 * margin, len(self.log_priors) + 1), np.float32)
        self.head.log_joint(frames, scores[:, :-1])
        if self.voicing is not None and (cues := self.encoder.cues(frames[margin:])):
            _add_voicing(scores, cues.voice_odds, self.voicing)
        _scale(scores, self.edges, self.log_priors, self.stream_weights)
        # Every stream of garbage reads the last column.
        share = self.calibration.garbage_share / (len(self.edges) - 1)
        scores[:, -1] = share * self._best_sums(scores)
        return scores

    def posteriors(
        self, scores: NDArray[np.float32], stream: int, spans: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Each frame's probability of being in its (frames, 2) range of one stream's pdfs."""
        inside = np.clip(spans, self.edges[stream], self.edges[stream + 1]).astype(np.int32)
        return _posteriors(scores, inside, self.log_priors, self.stream_weights[stream])

    def ceiling(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """The most that any state could score on each frame."""
        share = self.calibration.garbage_share / (len(self.edges) - 1)
        return scores[:, -1] / np.float32(share) if share else self._best_sums(scores)

    def _best_sums(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.maximum.reduceat(scores[:, :-1], self.edges[:-1], axis=1).sum(1)


@dataclass(frozen=True)
class _LazyScores:
    model: AcousticModel
    frames: NDArray[np.floating]

    def __len__(self) -> int:
        return len(self.frames) - 2 * self.model.head.context

    def __getitem__(self, frames: slice) -> NDArray[np.float32]:
        start, stop, _ = frames.indices(len(self))
        rows = self.frames[start : stop + 2 * self.model.head.context]
        return self.model.scores(rows.astype(np.float32, copy=False))


@kernel
def _add_voicing(
    scores: NDArray[np.float32], odds: NDArray[np.float32], voicing: NDArray[np.int8]
) -> None:
    for c in range(len(voicing)):
        if voicing[c]:
            for t in range(len(scores)):
                scores[t, c] += _VOICE_WEIGHT * min(voicing[c] * odds[t], 0)


@kernel
def _scale(
    scores: NDArray[np.float32],
    edges: NDArray[np.int32],
    log_priors: NDArray[np.float32],
    stream_weights: NDArray[np.float32],
) -> None:
    near = np.empty(scores.shape[1], np.float32)
    for t in range(len(scores)):
        for k in range(len(stream_weights)):
            row, priors = scores[t, edges[k] : edges[k + 1]], log_priors[edges[k] : edges[k + 1]]
            best = row[0]
            for c in range(len(row)):
                best = row[c] if row[c] > best else best
            count, total = 0, np.float32(0)
            for c in range(len(row)):  # with no branch, as none could be predicted
                near[np.uint32(count)] = row[c] - best
                count += row[c] > best - np.float32(_NEGLIGIBLE)
            for c in range(count):
                total += np.exp(near[c])
            norm, weight = best + np.log(total), stream_weights[k]
            for c in range(len(row)):
                row[c] = weight * (row[c] - norm - priors[c])


@kernel
def _posteriors(
    scores: NDArray[np.float32],
    spans: NDArray[np.int32],
    log_priors: NDArray[np.float32],
    weight: np.float32,
) -> NDArray[np.float32]:
    posteriors = np.zeros(len(spans), np.float32)
    for t in range(len(spans)):
        total = np.float32(0)
        for c in range(spans[t, 0], spans[t, 1]):
            total += np.exp(scores[t, c] / weight + log_priors[c])
        posteriors[t] = min(total, np.float32(1))
    return posteriors
