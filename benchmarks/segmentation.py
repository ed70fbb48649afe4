"""Word segmentation's speed: the command, ten times the corpus, and the network's training.

    python benchmarks/segmentation.py CORPORA

CORPORA holds child-directed/. The large corpus is synthetic: ten copies, each with its consonants
and its vowels exchanged at random, since the segmenter would read mere repeats only once.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import tiers
from tiers.segmentation import RecurrentSegmenter
from tiers.segmentation.srn import SrnWeights, predict, train
from tiers.segmentation.vowels import find_vowels

COPIES = 10
NETWORK_STEPS = 20_000


def command_seconds(path: Path, *options: str) -> float:
    command = [sys.executable, "-m", "tiers", "segment", str(path), "--phone-set", "brent"]
    started = time.perf_counter()
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def relabelled_copies(corpus: tiers.Utterances) -> str:
    random, vowels, symbols = (
        np.random.default_rng(0),
        find_vowels(corpus),
        np.array(corpus.symbols),
    )
    text, copies = "\n".join(corpus.lines()) + "\n", []
    for _ in range(COPIES):
        exchanged = symbols.copy()
        for members in vowels, ~vowels:
            exchanged[members] = random.permutation(symbols[members])
        copies.append(text.translate(str.maketrans("".join(symbols), "".join(exchanged))))
    return "".join(copies)


def train_in_numpy(weights: SrnWeights, steps: NDArray, rate: float, momentum: float) -> None:
    to_hidden, to_output = weights
    hidden_change, output_change = np.zeros_like(to_hidden), np.zeros_like(to_output)
    context, bias = np.full(to_hidden.shape[1], 0.5, steps.dtype), np.ones(1, steps.dtype)
    gain = rate * (1 - momentum)
    for step, target in pairwise(steps):
        inputs = np.concatenate([step, context, bias])
        context = 1 / (1 + np.exp(-(inputs @ to_hidden)))
        hidden = np.concatenate([context, bias])
        output = 1 / (1 + np.exp(-(to_output @ hidden)))
        error = gain * (target - output) * output * (1 - output)
        blame = (error @ to_output)[:-1] * context * (1 - context)
        output_change = momentum * output_change + np.outer(error, hidden)
        hidden_change = momentum * hidden_change + np.outer(inputs, blame)
        to_output += output_change
        to_hidden += hidden_change


def network_seconds(corpus: tiers.Utterances) -> tuple[float, float]:
    """The best of three for a plain NumPy loop and for our kernel, which must agree."""
    network = RecurrentSegmenter(passes=0).fit(corpus)
    steps, times = network.encode(corpus)[0][:NETWORK_STEPS], []
    for _ in range(3):
        plain, ours = (SrnWeights(*map(np.copy, network.weights_)) for _ in range(2))
        started = time.process_time()
        train_in_numpy(plain, steps, network.rate, network.momentum)
        between = time.process_time()
        train(ours, steps, passes=1, rate=network.rate, momentum=network.momentum)
        times.append((between - started, time.process_time() - between))
    np.testing.assert_allclose(predict(ours, steps), predict(plain, steps), atol=1e-3)
    return tuple(np.min(times, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    brent = parser.parse_args().corpora / "child-directed/br-phono.txt"
    corpus = tiers.read_utterances(brent)
    tiers.segment(corpus[:100])  # Compiles, on a first run.
    with threadpool_limits(1):
        plain, ours = network_seconds(corpus)
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.txt")
        large.write_text(relabelled_copies(corpus))
        once, tenfold = command_seconds(brent), command_seconds(large)
    single = command_seconds(brent, "--jobs", "1")

    print("| work | seconds | ratio |\n| --- | --- | --- |")
    print(f"| `tiers segment`, Brent corpus | {once:.1f} | |")
    print(f"| the same with `--jobs 1` | {single:.1f} | {single / once:.1f}x as long |")
    print(f"| {COPIES} times the corpus | {tenfold:.1f} | {tenfold / once:.1f}x as long |")
    print(f"| `tiers segment --method srn` | {command_seconds(brent, '--method', 'srn'):.1f} | |")
    print(f"| network, {NETWORK_STEPS:,} updates, plain NumPy | {plain:.3f} | |")
    print(
        f"| network, {NETWORK_STEPS:,} updates, ours | {ours:.3f} | {plain / ours:.0f}x as fast |"
    )
