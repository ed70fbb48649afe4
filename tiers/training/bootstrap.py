"""From a flat start to Gaussian models of every stream, on a sample that fits in memory."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration
from tiers.acoustic.encoders import MelBands
from tiers.acoustic.gaussian import Gaussians
from tiers.acoustic.mixtures import CONTEXT, Mixtures, cepstra_and_source
from tiers.acoustic.model import AcousticModel
from tiers.alignment.decoder import Decoder
from tiers.corpus import OnFailure, Recording
from tiers.corpus.attempts import attempt_each
from tiers.errors import SearchError, TiersError
from tiers.frontend.log_mel import RATE, LogMel
from tiers.phonetics.phone_sets import PhoneSet
from tiers.search.joint import pdfs_of, run_edges
from tiers.search.product import STEP, Steps
from tiers.search.topology import CENTRE, GARBAGE_PHONE, PAUSE_PHONE, Inventory, Topology
from tiers.training.counting import Tallies
from tiers.training.examples import Example, TrainingRecording
from tiers.training.expectations import guided, voicing_pdfs
from tiers.training.labelling import align_example, label_edges, steps_of
from tiers.training.pools import Pool
from tiers.training.tying import tie_contexts
from tiers.util import parallel

_SAMPLE_FRAMES = 200_000
LONGEST_SECONDS = 60  # A flat start finds its way only in short utterances.
_SHARD_FRAMES = 8000
_LONG_PAUSE = 20  # frames
_FRAMES_A_COMPONENT = 60
_MOST_MIXTURES = 8
_ITERATIONS, _SPLITS = 14, (6, 9, 11)  # of the phones alone; and when their mixtures double
# Gaussians of overlapping frames are overconfident; two source features are much less so.
_PHONE_WEIGHT, _TIER_WEIGHT, _SOURCE_WEIGHT = 0.3, 0.08, 0.4
_FIRST_TRUST, _LAST_TRUST = 3.0, 0.7  # the weight of phonetic expectations


@dataclass(frozen=True)
class Sampled:
    example: Example
    frames: NDArray[np.float32]
    padding: int
    speech: NDArray[np.bool_]
    colour: NDArray[np.float32]
    steps: Steps | None = None


def _draw_sample(
    recordings: Sequence[TrainingRecording], jobs: int | None, on_failure: OnFailure
) -> tuple[LogMel, list[Sampled]]:
    """The front end, fitted to the corpus, and the features of its first short utterances."""
    log_mel = LogMel.design()
    sample = _first_sampled(log_mel, recordings, _SAMPLE_FRAMES // 10, jobs, on_failure)
    log_mel = log_mel._replace(typical=np.mean([e.colour for e in sample], axis=0))
    return log_mel, _first_sampled(log_mel, recordings, _SAMPLE_FRAMES, jobs, on_failure)


def _first_sampled(
    log_mel: LogMel,
    recordings: Sequence[TrainingRecording],
    n_frames: int,
    jobs: int | None,
    fail: OnFailure,
) -> list[Sampled]:
    sample: list[Sampled] = []
    failures: list[tuple[Recording, TiersError]] = []
    for first in range(0, len(recordings), 64):
        work, batch = partial(_sampled, log_mel), recordings[first : first + 64]
        done = attempt_each(work, batch, on_failure=lambda *f: failures.append(f), jobs=jobs)
        for _, found in list(done):
            for each in found:
                sample.append(each)
                n_frames -= len(each.speech)
                if n_frames < 0:
                    return sample
    if not sample:  # otherwise they are reported when the whole corpus is aligned
        for failure in failures:
            fail(*failure)
        raise TiersError(
            "no recording can start the training: it needs some readable ones of under "
            f"{LONGEST_SECONDS} s, or longer ones with a TextGrid of utterances"
        )
    return sample


def _sampled(log_mel: LogMel, recording: TrainingRecording) -> list[Sampled]:
    return [
        Sampled(example, log_mel.frames(samples, CONTEXT), padding, *log_mel.survey(samples))
        for example, samples, padding in recording.sounds()
        if example.phones is not None or len(samples) <= LONGEST_SECONDS * RATE
    ]


def flat_start(
    topology: Topology,
    inventory: Inventory,
    native: PhoneSet,
    from_source: Sequence[bool],
    recordings: Sequence[TrainingRecording],
    jobs: int | None,
    on_failure: OnFailure,
) -> tuple[Decoder, list[Sampled]]:
    """Viterbi training: the phones alone, then all streams in the joint search."""
    log_mel, sample = _draw_sample(recordings, jobs, on_failure)
    weights = [_PHONE_WEIGHT, *(_SOURCE_WEIGHT if s else _TIER_WEIGHT for s in from_source)]
    bigram = np.zeros((len(inventory.phones),) * 2, np.float32)

    trust, voicing = _FIRST_TRUST, voicing_pdfs(topology, inventory)

    def decoder_of(mixtures: Mixtures, topology: Topology) -> Decoder:
        used = np.array(weights[: len(mixtures.streams)], np.float32)
        acoustics = AcousticModel(
            MelBands(log_mel),
            mixtures,
            topology.stream_edges,
            mixtures.log_priors,
            used,
            calibration=Calibration(garbage_share=0.0),
            voicing=voicing if len(used) > 1 else None,
        )
        decoder = Decoder(acoustics, topology, inventory, bigram, lags=len(used) > 1)
        return guided(decoder, native, trust)

    def iterate(mixtures: Mixtures, topology: Topology) -> tuple[Mixtures, Topology]:
        nonlocal sample
        sample = _realigned(decoder_of(mixtures, topology), sample, jobs)
        tallies = Tallies(topology, (e.steps for e in sample if e.steps is not None))
        mixtures = _reestimated(mixtures, _labelled(topology, sample))
        return replace(mixtures, log_priors=tallies.log_priors()), tallies.with_self_loops()

    units = topology.dictionary_units
    subphones = np.split(units, np.searchsorted(units, topology.first_unit[1:-1]))
    sample = [e for e in map(partial(_evenly_cut, subphones), sample) if e is not None]
    if not sample:
        raise SearchError("the labels of every recording run past its end")
    some_frames = [each.frames for each in sample[:100]]
    # An element's head and tail start as copies of its centre.
    mixtures = _reestimated(flat_mixtures(topology, [], some_frames), _labelled(topology, sample))
    centres = np.searchsorted(topology.element, topology.element[: topology.stream_edges[1]])
    mixtures = replace(mixtures, streams=[mixtures.streams[0].select(centres)])
    n_frames = sum(len(each.speech) for each in sample)
    most = min(_MOST_MIXTURES, n_frames / len(centres) / _FRAMES_A_COMPONENT)
    for iteration in range(_ITERATIONS):
        if iteration in _SPLITS and 2 * mixtures.streams[0].weights.shape[1] <= most:
            mixtures = replace(mixtures, streams=[mixtures.streams[0].split()])
        mixtures, topology = iterate(mixtures, topology)
        trust = max(_LAST_TRUST, 0.7 * trust)

    if from_source:
        sample = _realigned(decoder_of(mixtures, _favouring_new_elements(topology)), sample, jobs)
        tiers = flat_mixtures(topology, from_source, some_frames)
        tiers = grown(tiers, list(_labelled(topology, sample)), most=2)
        mixtures = replace(tiers, streams=[mixtures.streams[0], *tiers.streams[1:]])
    for _ in range(3):
        mixtures, topology = iterate(mixtures, topology)
    tallies = Tallies(topology, (e.steps for e in sample if e.steps is not None))
    topology = tallies.fitted()._replace(lag_cost=topology.lag_cost)
    return decoder_of(mixtures, topology), sample


def tied(topology: Topology, sample: Sequence[Sampled], most_contexts: list[int]) -> Topology:
    """The topology with context-dependent pdfs, chosen by how the sample sounds."""
    labelled = [(cepstra_and_source(e.frames)[0], e.steps) for e in sample if e.steps is not None]
    return tie_contexts(topology, labelled, most_contexts)


def flat_mixtures(
    topology: Topology, from_source: Sequence[bool], frames: Sequence[NDArray[np.float32]]
) -> Mixtures:
    """Gaussians that all describe the frames as a whole; with no `from_source`, of phones only."""
    kinds = cepstra_and_source(np.concatenate(frames))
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
    shares = (mixtures.statistics(frames, labels[CONTEXT:-CONTEXT]) for frames, labels in labelled)
    totals = reduce(lambda one, other: [*map(operator.add, one, other, strict=True)], shares)
    streams = [s.updated(t, floor=0.03) for s, t in zip(mixtures.streams, totals, strict=True)]
    return replace(mixtures, streams=streams)


def _labelled(topology: Topology, sample: Sequence[Sampled]) -> Iterator[Pool]:
    for shard in _shards(sample):
        pdfs = [pdfs_of(e.steps, topology) for e in shard if e.steps is not None]
        yield Pool.of([each.frames for each in shard], pdfs)


def _shards(sample: Sequence[Sampled]) -> list[list[Sampled]]:
    shards: list[list[Sampled]] = []
    filled = _SHARD_FRAMES
    for each in sample:
        if filled >= _SHARD_FRAMES:
            shards.append([])
            filled = 0
        shards[-1].append(each)
        filled += len(each.frames)
    return shards


def _realigned(decoder: Decoder, sample: list[Sampled], jobs: int | None) -> list[Sampled]:
    shards = parallel.run(partial(_align_shard, decoder), _shards(sample), jobs=jobs)
    results = zip(sample, (steps for shard in shards for steps in shard), strict=True)
    aligned = [replace(each, steps=steps) for each, steps in results if steps is not None]
    if not aligned:
        raise SearchError("every recording is too short for its transcript")
    return aligned


def _align_shard(decoder: Decoder, shard: list[Sampled]) -> list[Steps | None]:
    results: list[Steps | None] = []
    for each in shard:
        try:
            scores = decoder.acoustics.scores(each.frames)
            results.append(steps_of(align_example(decoder, each.example, scores, each.padding)))
        except SearchError:  # reported when the whole corpus is aligned
            results.append(None)
    return results


def _evenly_cut(subphones: Sequence[NDArray[np.int64]], each: Sampled) -> Sampled | None:
    """The first alignment: the corpus's labels, or the phones' subphones spread over the speech.

    `subphones` has each phone's dictionary units.
    """
    example, count = each.example, len(each.speech)
    units = np.full(count, PAUSE_PHONE, np.int16)

    def spread(phones: Sequence[int], frames: NDArray[np.int64]) -> None:
        string = np.concatenate([subphones[phone] for phone in phones])
        units[frames] = string[np.arange(len(frames)) * len(string) // max(len(frames), 1)]

    if example.phones is not None:
        try:
            edges = label_edges(example, each.padding, count)
        except SearchError:
            return None
        for i, phone in enumerate(example.phones):
            spread([phone], np.arange(edges[i], edges[i + 1]))
    elif example.words:
        edges = run_edges(each.speech.view(np.int8))
        spoken = each.speech[edges[:-1]]
        spoken[1:-1] |= np.diff(edges)[1:-1] < _LONG_PAUSE
        phones = [p for word in example.words for p in (word[0][0] if word else [GARBAGE_PHONE])]
        spread(phones, np.flatnonzero(np.repeat(spoken, np.diff(edges))))
    steps = np.zeros(count, STEP)
    steps["left"], steps["right"] = units, CENTRE
    return replace(each, steps=steps)


def _favouring_new_elements(topology: Topology) -> Topology:
    """An element that occurs only as a variant needs first examples: take every chance of one."""
    elements = topology.unit_elements
    bonus = 5 * (~np.isin(elements, elements[topology.dictionary_units])).any(1).astype(np.float32)
    return topology._replace(within=topology.within + bonus, across=topology.across + bonus)
