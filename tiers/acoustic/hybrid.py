"""From a classifier's outputs to the scores that the search adds up."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tiers.frontend.log_mel import MARGIN, voice_odds
from tiers.util.jit import kernel

_VOICE_WEIGHT = 2.0
_NEGLIGIBLE = 9.0  # a column this far below the best adds nothing to a sum of probabilities


class Classifier(Protocol):
    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        """Fill (frames, columns) with log p(frame, column), but for a constant in each stream."""


@dataclass(frozen=True, eq=False)
class Hybrid:
    """Scores are log p(column | frame) / p(column), times the weight of the column's stream.

    That is how much better the column explains the frame than sound in general does. A last
    column scores a gap: sound that the transcript does not account for.
    """

    classifier: Classifier
    edges: NDArray[np.int32]  # stream k owns the columns edges[k]:edges[k + 1]
    log_priors: NDArray[np.float32]  # (columns,)
    stream_weights: NDArray[np.float32]
    # For each column, 1 if it is `voiced` and -1 if `voiceless`. A classifier learns voicing from
    # labels that began as the dictionary's, so these columns also hear the periodicity itself.
    voicing: NDArray[np.int8] | None = field(default=None, kw_only=True)
    # A gap's share of the best score on each frame. With none, words picked from a long
    # transcript would always explain untranscribed speech better than a gap.
    gap_share: float = field(default=0.0, kw_only=True)

    def scores(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, columns + 1) scores of frames that have the front end's margins."""
        scores = np.zeros((len(frames) - 2 * MARGIN, len(self.log_priors) + 1), np.float32)
        self.classifier.log_joint(frames, scores[:, :-1])
        if self.voicing is not None:
            _add_voicing(scores, voice_odds(frames[MARGIN:-MARGIN]), self.voicing)
        _scale(scores, self.edges, self.log_priors, self.stream_weights)
        # Every stream of a gap reads the last column.
        scores[:, -1] = self.gap_share / (len(self.edges) - 1) * self.ceiling(scores)
        return scores

    def posteriors(
        self, scores: NDArray[np.float32], stream: int, spans: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Each frame's probability of being in its (frames, 2) range of one stream's columns."""
        inside = np.clip(spans, self.edges[stream], self.edges[stream + 1]).astype(np.int32)
        return _posteriors(scores, inside, self.log_priors, self.stream_weights[stream])

    def ceiling(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """The most that any state could score on each frame."""
        return np.maximum.reduceat(scores[:, :-1], self.edges[:-1], axis=1).sum(1)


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
