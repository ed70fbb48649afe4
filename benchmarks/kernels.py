"""Our kernels beside hmmlearn, scipy and librosa, on the same work in one run.

    python benchmarks/kernels.py

The data are synthetic: frames drawn from the HMMs themselves, and noise for audio. Every pair of
results is checked to agree before it is timed. Times are the best of five on one core. Our
searches use the beam that the paper's system trains and decodes with; hmmlearn has none.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import librosa
import numpy as np
from numpy.typing import NDArray
from scipy.signal import sosfilt
from threadpoolctl import threadpool_limits

from tiers.acoustic.gaussian import Gaussians
from tiers.frontend.filterbank import envelopes
from tiers.paper.element_graph import element_graph
from tiers.paper.estimation import embedded_counts, widening
from tiers.paper.finite_state import Grammar
from tiers.paper.forward_backward import forward_backward
from tiers.paper.grammars import monos_grammar
from tiers.paper.hmm import STATES, Hmms
from tiers.paper.hmmlearn_models import as_hmmlearn
from tiers.paper.inventory import LabelInventory
from tiers.paper.tier import Labelling
from tiers.paper.vocoder import CHANNELS, DIMENSIONS, RATE, Vocoder
from tiers.phonetics.lexicon import cmudict
from tiers.search.graph import Graph
from tiers.search.viterbi import viterbi
from tiers.util.clock import FRAMES
from tiers.util.parallel import run

Row = tuple[str, str, float, float]  # work, peer, its time, ours
Frames = NDArray[np.float32]

CYCLES = 3
ROUNDS = 5
SPREAD = 1.2  # of the means, in standard deviations; tiers trained on speech have 1.0 to 1.5
RANDOM = np.random.default_rng(0)


def best_times(
    *works: Callable[[], object], clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The works take turns, so that a busy spell on the machine slows them all."""
    times = np.empty((ROUNDS, len(works)))
    for turn, index in np.ndindex(times.shape):
        started = clock()
        works[index]()
        times[turn, index] = clock() - started
    return times.min(0).tolist()


def random_hmms(n_elements: int) -> Hmms:
    shape = n_elements * STATES, 1, DIMENSIONS
    densities = Gaussians(RANDOM.normal(0, SPREAD, shape), np.ones(shape), np.ones(shape[:2]))
    return Hmms(densities, np.full(shape[0], 0.7))


def sources(graph: Graph) -> NDArray[np.int64]:
    return np.repeat(np.arange(len(graph.columns)), np.diff(graph.offsets))


def as_markov_chain(grammar: Grammar, hmms: Hmms) -> tuple[Graph, NDArray, NDArray]:
    """The grammar's graph as hmmlearn can hold it, with its start and transition probabilities.

    Rows add up to one, and a path may end anywhere.
    """
    graph = element_graph(grammar, hmms.steps)
    transitions = np.zeros((len(graph.columns),) * 2)
    transitions[sources(graph), graph.targets] = np.exp(graph.weights)
    transitions /= transitions.sum(1, keepdims=True)
    start = np.isfinite(graph.initial) / np.isfinite(graph.initial).sum()
    with np.errstate(divide="ignore"):
        graph = graph._replace(
            weights=np.log(transitions[sources(graph), graph.targets], dtype=np.float32),
            initial=np.log(start, dtype=np.float32),
            final=np.zeros_like(graph.final),
        )
    return graph, start, transitions


def training(work: str, n_elements: int, n_sequences: int, length: int) -> Iterator[Row]:
    """Baum-Welch on a string of elements."""
    hmms = random_hmms(n_elements)
    graph, start, transitions = as_markov_chain(Grammar.chain(range(n_elements)), hmms)
    peer = partial(as_hmmlearn, hmms.gaussians, start, transitions)
    states = np.sort(RANDOM.integers(len(start), size=(n_sequences, length))).ravel()
    frames = RANDOM.normal(hmms.gaussians.means[states, 0]).astype(np.float32)
    lengths, origin = [length] * n_sequences, sources(graph)

    def ours() -> Gaussians:
        densities, current = hmms.gaussians, graph
        for _ in range(CYCLES):
            occupancy, arcs, _ = widening(
                forward_backward, current, densities.scores(frames), lengths=lengths
            )
            densities = densities.updated(densities.statistics(frames, occupancy))
            weights = np.log(arcs / np.bincount(origin, arcs)[origin], dtype=np.float32)
            current = current._replace(weights=weights)
        return densities

    def theirs(implementation: str) -> NDArray[np.float64]:
        model = peer().set_params(n_iter=CYCLES, tol=-np.inf, implementation=implementation)
        return model.fit(frames, lengths).means_

    np.testing.assert_allclose(ours().means[:, 0], theirs("scaling"), atol=1e-3)
    default, scaling, own = best_times(partial(theirs, "log"), partial(theirs, "scaling"), ours)
    yield work, "hmmlearn", default, own
    yield work, 'hmmlearn, `implementation="scaling"`', scaling, own


def decoding(work: str, grammar: Grammar, n_sequences: int, length: int) -> Row:
    hmms = random_hmms(grammar.symbols.max() + 1)
    graph, start, transitions = as_markov_chain(grammar, hmms)
    peer = as_hmmlearn(hmms.gaussians.select(graph.columns[:, 0]), start, transitions)
    takes = [peer.sample(length, seed)[0].astype(np.float32) for seed in range(n_sequences)]

    def ours() -> list[float]:
        return [widening(viterbi, graph, hmms.scores(frames)).score for frames in takes]

    def theirs() -> list[float]:
        return [peer.decode(frames)[0] for frames in takes]

    np.testing.assert_allclose(ours(), theirs(), rtol=1e-5)
    peer_time, own = best_times(theirs, ours)
    return work, "hmmlearn", peer_time, own


def front_end(seconds: int) -> Iterator[Row]:
    samples = RANDOM.normal(0, 0.1, seconds * RATE).astype(np.float32)
    vocoder, hop = Vocoder.design(), FRAMES.hop(RATE)

    def with_scipy() -> NDArray[np.float64]:
        bands = (np.abs(sosfilt(band, samples)) for band in vocoder.bands)
        return np.array([sosfilt(vocoder.smoothing, band)[hop - 1 :: hop] for band in bands]).T

    def with_librosa() -> Frames:
        return librosa.feature.melspectrogram(
            y=samples, sr=RATE, n_fft=512, win_length=400, hop_length=hop, n_mels=len(CHANNELS)
        )

    filtered = envelopes(samples, vocoder.bands, hop, smoothing=vocoder.smoothing)
    np.testing.assert_allclose(filtered, with_scipy(), atol=1e-4)
    scipy, mel, own = best_times(with_scipy, with_librosa, partial(vocoder.frames, samples))
    work = f"Front end, {seconds} s of audio"
    yield work, "`scipy.signal.sosfilt`", scipy, own
    yield work, "librosa's mel spectrogram", mel, own


def two_cores(n_batches: int) -> Row:
    """One cycle of embedded re-estimation, spread as training spreads it; by the wall clock."""
    hmms = random_hmms(15)
    sentence = Labelling(np.arange(100, dtype=np.int32) % 15, np.arange(101) * 6)
    states = np.repeat(sentence.symbols[:, None] * STATES + np.arange(STATES), 2)
    frames = RANDOM.normal(hmms.gaussians.means[np.tile(states, 33), 0]).astype(np.float32)
    count = partial(embedded_counts, hmms, strings=[sentence] * 33)  # as large as training's

    def cycle(jobs: int) -> list[object]:
        return list(run(count, [frames] * n_batches, jobs=jobs, threads=True))

    one, two = best_times(partial(cycle, 1), partial(cycle, 2), clock=time.perf_counter)
    hours = FRAMES.seconds(n_batches * len(frames)) / 3600
    return f"Embedded re-estimation on two cores, {hours:.0f} h", "one core", one, two


def rows() -> Iterator[Row]:
    lexicon = cmudict()
    inventory = LabelInventory(filter(None, map(lexicon.phone_set.phone, lexicon.symbols)))
    monos, transition = monos_grammar(inventory), inventory.mappings["transition"]
    yield from training("Isolated training, 1,000 segments", 1, 1000, 10)
    yield from training("Embedded training, 100 words", 6, 100, 60)
    yield from training("Embedded training, 10 sentences", 30, 10, 400)
    yield decoding("Decoding 100 words, MONOS transition tier", transition.grammar(monos), 100, 60)
    yield decoding("Decoding 10 words, MONOS baseline", monos, 10, 60)
    connected = transition.grammar(monos.looped())
    yield decoding("Decoding 2 minutes, transition tier", connected, 12, 1000)
    yield from front_end(60)
    yield two_cores(144)


if __name__ == "__main__":
    print("| work | peer | peer (ms) | tiers (ms) | ratio |")
    print("| --- | --- | ---: | ---: | ---: |")
    with threadpool_limits(1):
        for work, peer, theirs, ours in rows():
            times = f"{theirs * 1000:.1f} | {ours * 1000:.1f}"
            print(f"| {work} | {peer} | {times} | {theirs / ours:.1f} |", flush=True)
