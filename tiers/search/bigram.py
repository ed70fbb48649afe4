"""The language model of decoding with no transcript."""

import numpy as np
from numpy.typing import NDArray


def log_bigram(counts: NDArray[np.number]) -> NDArray[np.float32]:
    """Log probabilities of the next symbol, with Witten-Bell smoothing towards its frequency."""
    frequencies = (counts.sum(0) + 1) / (counts.sum() + len(counts))
    novelty = np.maximum(np.count_nonzero(counts, axis=1), 1)[:, None]
    smoothed = (counts + novelty * frequencies) / (counts.sum(1, keepdims=True) + novelty)
    return np.log(smoothed).astype(np.float32)
