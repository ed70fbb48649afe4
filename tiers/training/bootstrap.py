"""From a flat start to Gaussian models of every stream, on a sample that fits in memory."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.hybrid import Hybrid
from tiers.acoustic.mixtures import Mixtures, evidence
from tiers.alignment.decoder import Engine
from tiers.corpus import OnFailure, Recording
from tiers.errors import SearchError, TiersError
from tiers.frontend.log_mel import MARGIN, RATE, Wideband
from tiers.phonetics.phone_sets import PhoneSet
from tiers.search.joint import columns_of, run_edges
from tiers.search.topology import GAP_PHONE, HUB, PAUSE_PHONE, Inventory, Topology
from tiers.training.counting import Counts
from tiers.training.expectations import guided, voicing_columns
from tiers.training.labelling import each_take, label_edges, read_utterance, steps_of
from tiers.training.pools import Pool, pooled
from tiers.training.takes import Steps, Take, Utterance
from tiers.util import parallel

_SAMPLE_FRAMES = 200_000
LONGEST_SECONDS = 60  # A flat start finds its way only in short utterances.
_SHARD_FRAMES = 8000
_LONG_PAUSE = 20  # frames
_FRAMES_A_COMPONENT = 60
_MOST_MIXTURES = 8
# Gaussians of overlapping frames are overconfident; two source features are much less so.
_PHONE_WEIGHT, _TIER_WEIGHT, _SOURCE_WEIGHT = 0.3, 0.08, 0.4
_FIRST_TRUST, _LAST_TRUST = 3.0, 0.7  # the weight of phonetic expectations


@dataclass(frozen=True)
class Example:
    utterance: Utterance
    frames: NDArray[np.float32]
    padding: int
    speech: NDArray[np.bool_]
    colour: NDArray[np.float32]
    steps: Steps | None = None


def draw_sample(
    takes: Sequence[Take], jobs: int | None, on_failure: OnFailure
) -> tuple[Wideband, list[Example]]:
    """The front end, fitted to the corpus, and the features of its first short utterances."""
    frontend = Wideband.design()
    sample = _first_examples(frontend, takes, _SAMPLE_FRAMES // 10, jobs, on_failure)
    frontend = replace(frontend, typical=np.mean([e.colour for e in sample], axis=0))
    return frontend, _first_examples(frontend, takes, _SAMPLE_FRAMES, jobs, on_failure)


def _first_examples(
    frontend: Wideband, takes: Sequence[Take], n_frames: int, jobs: int | None, fail: OnFailure
) -> list[Example]:
    examples: list[Example] = []
    failures: list[tuple[Recording, TiersError]] = []
    for first in range(0, len(takes), 64):
        work, batch = partial(_examples, frontend), takes[first : first + 64]
        for found in list(each_take(work, batch, jobs, lambda *failure: failures.append(failure))):
            for example in found:
                examples.append(example)
                n_frames -= len(example.speech)
                if n_frames < 0:
                    return examples
    if not examples:  # otherwise they are reported when the whole corpus is aligned
        for failure in failures:
            fail(*failure)
        raise TiersError(
            "no recording can start the training: it needs some readable ones of under "
            f"{LONGEST_SECONDS} s, or longer ones with a TextGrid of utterances"
        )
    return examples


def _examples(frontend: Wideband, take: Take) -> list[Example]:
    return [
        Example(utterance, frontend.frames(samples), padding, *frontend.survey(samples))
        for utterance, samples, padding in take.sounds()
        if utterance.phones is not None or len(samples) <= LONGEST_SECONDS * RATE
    ]


def bootstrap(
    frontend: Wideband,
    topology: Topology,
    inventory: Inventory,
    native: PhoneSet,
    from_source: Sequence[bool],
    examples: list[Example],
    jobs: int | None,
) -> tuple[Engine, list[Example]]:
    """Viterbi training: the phones alone, then all streams in the joint search."""
    weights = [_PHONE_WEIGHT, *(_SOURCE_WEIGHT if s else _TIER_WEIGHT for s in from_source)]
    bigram = np.zeros((len(inventory.phones),) * 2, np.float32)

    trust, voicing = _FIRST_TRUST, voicing_columns(topology, inventory)

    def engine_of(mixtures: Mixtures, topology: Topology) -> Engine:
        used = np.array(weights[: len(mixtures.streams)], np.float32)
        hybrid = Hybrid(
            mixtures,
            topology.stream_edges,
            mixtures.log_priors,
            used,
            voicing=voicing if len(used) > 1 else None,
        )
        engine = Engine(frontend, hybrid, topology, inventory, bigram, lags=len(used) > 1)
        return guided(engine, native, trust)

    def iterate(mixtures: Mixtures, topology: Topology) -> tuple[Mixtures, Topology]:
        nonlocal examples
        examples = _realigned(engine_of(mixtures, topology), examples, jobs)
        counts = Counts(topology, (e.steps for e in examples if e.steps is not None))
        mixtures = _reestimated(mixtures, _labelled(topology, examples))
        return replace(mixtures, log_priors=counts.log_priors()), counts.with_self_loops()

    units = topology.dictionary_units
    parts = np.split(units, np.searchsorted(units, topology.first_unit[1:-1]))
    examples = [e for e in map(partial(_evenly_cut, parts), examples) if e is not None]
    if not examples:
        raise SearchError("the labels of every recording run past its end")
    some_frames = [example.frames for example in examples[:100]]
    # An element's head and tail start as copies of its hub.
    mixtures = _reestimated(flat_mixtures(topology, [], some_frames), _labelled(topology, examples))
    hubs = np.searchsorted(topology.element, topology.element[: topology.stream_edges[1]])
    mixtures = replace(mixtures, streams=[mixtures.streams[0].select(hubs)])
    n_frames = sum(len(example.speech) for example in examples)
    most = min(_MOST_MIXTURES, n_frames / len(hubs) / _FRAMES_A_COMPONENT)
    for iteration in range(14):
        if iteration in (6, 9, 11) and 2 * mixtures.streams[0].weights.shape[1] <= most:
            mixtures = replace(mixtures, streams=[mixtures.streams[0].split()])
        mixtures, topology = iterate(mixtures, topology)
        trust = max(_LAST_TRUST, 0.7 * trust)

    if from_source:
        examples = _realigned(
            engine_of(mixtures, _favouring_new_elements(topology)), examples, jobs
        )
        tiers = flat_mixtures(topology, from_source, some_frames)
        tiers = grown(tiers, list(_labelled(topology, examples)), most=2)
        mixtures = replace(tiers, streams=[mixtures.streams[0], *tiers.streams[1:]])
    for _ in range(3):
        mixtures, topology = iterate(mixtures, topology)
    counts = Counts(topology, (e.steps for e in examples if e.steps is not None))
    topology = counts.fitted()._replace(lag_cost=topology.lag_cost)
    return engine_of(mixtures, topology), examples


def flat_mixtures(
    topology: Topology, from_source: Sequence[bool], frames: Sequence[NDArray[np.float32]]
) -> Mixtures:
    """Gaussians that all describe the frames as a whole; with no `from_source`, of phones only."""
    kinds = evidence(np.concatenate(frames))
    sizes = np.diff(topology.stream_edges)
    wanted = zip(sizes, [False, *from_source], strict=False)
    streams = [Gaussians.flat(size, kinds[source]) for size, source in wanted]
    return Mixtures(streams, np.repeat(-np.log(sizes), sizes).astype(np.float32))


def grown(mixtures: Mixtures, labelled: Sequence[Pool], *, most: int) -> Mixtures:
    """Fit up to `most` components a state to frames whose labels stay as they are."""
    mixtures = _reestimated(mixtures, labelled)
    for _ in range(int(np.log2(most))):
        mixtures = replace(mixtures, streams=[stream.split() for stream in mixtures.streams])
        for _ in range(3):
            mixtures = _reestimated(mixtures, labelled)
    return mixtures


def _reestimated(mixtures: Mixtures, labelled: Iterable[Pool]) -> Mixtures:
    shares = (mixtures.statistics(frames, labels[MARGIN:-MARGIN]) for frames, labels in labelled)
    totals = reduce(lambda one, other: [*map(operator.add, one, other)], shares)
    streams = [s.updated(t, floor=0.03) for s, t in zip(mixtures.streams, totals, strict=True)]
    return replace(mixtures, streams=streams)


def _labelled(topology: Topology, examples: Sequence[Example]) -> Iterator[Pool]:
    for shard in _shards(examples):
        columns = [columns_of(e.steps, topology) for e in shard if e.steps is not None]
        yield pooled([example.frames for example in shard], columns)


def _shards(examples: Sequence[Example]) -> list[list[Example]]:
    shards: list[list[Example]] = []
    filled = _SHARD_FRAMES
    for example in examples:
        if filled >= _SHARD_FRAMES:
            shards.append([])
            filled = 0
        shards[-1].append(example)
        filled += len(example.frames)
    return shards


def _realigned(engine: Engine, examples: list[Example], jobs: int | None) -> list[Example]:
    shards = parallel.run(partial(_align_shard, engine), _shards(examples), jobs=jobs)
    results = zip(examples, (steps for shard in shards for steps in shard), strict=True)
    aligned = [replace(example, steps=steps) for example, steps in results if steps is not None]
    if not aligned:
        raise SearchError("every recording is too short for its transcript")
    return aligned


def _align_shard(engine: Engine, shard: list[Example]) -> list[Steps | None]:
    results: list[Steps | None] = []
    for example in shard:
        try:
            reading = read_utterance(engine, example.utterance, example.frames, example.padding)
            results.append(steps_of(reading))
        except SearchError:  # reported when the whole corpus is aligned
            results.append(None)
    return results


def _evenly_cut(parts: Sequence[NDArray[np.int64]], example: Example) -> Example | None:
    """The first alignment: the corpus's labels, or the phones' parts spread over the speech.

    `parts` has each phone's dictionary units.
    """
    utterance, count = example.utterance, len(example.speech)
    units = np.full(count, PAUSE_PHONE, np.int16)

    def spread(phones: Sequence[int], frames: NDArray[np.int64]) -> None:
        string = np.concatenate([parts[phone] for phone in phones])
        units[frames] = string[np.arange(len(frames)) * len(string) // max(len(frames), 1)]

    if utterance.phones is not None:
        try:
            edges = label_edges(utterance, example.padding, count)
        except SearchError:
            return None
        for i, phone in enumerate(utterance.phones):
            spread([phone], np.arange(edges[i], edges[i + 1]))
    elif utterance.words:
        edges = run_edges(example.speech.view(np.int8))
        spoken = example.speech[edges[:-1]]
        spoken[1:-1] |= np.diff(edges)[1:-1] < _LONG_PAUSE
        phones = [p for word in utterance.words for p in (word[0][0] if word else [GAP_PHONE])]
        spread(phones, np.flatnonzero(np.repeat(spoken, np.diff(edges))))
    steps = np.stack((units, np.full_like(units, HUB), np.zeros_like(units)), axis=1)
    return replace(example, steps=steps)


def _favouring_new_elements(topology: Topology) -> Topology:
    """An element that occurs only as a departure needs first examples: take every chance of one."""
    elements = topology.unit_elements
    bonus = 5 * (~np.isin(elements, elements[topology.dictionary_units])).any(1).astype(np.float32)
    return topology._replace(within=topology.within + bonus, across=topology.across + bonus)
