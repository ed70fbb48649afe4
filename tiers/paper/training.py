"""The paper's training, stage by stage."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.corpus import OnFailure, Recording
from tiers.corpus.attempts import attempt_each
from tiers.errors import SearchError, TiersError, named
from tiers.paper.annotator import BACK_OFF_FRAMES, annotate, flat_start, label_classes
from tiers.paper.estimation import embedded_counts, initial_counts, isolated_counts
from tiers.paper.finite_state import count_pairs
from tiers.paper.grammars import open_grammar
from tiers.paper.hmm import Hmms, HmmStatistics
from tiers.paper.inventory import LINEAR, TIER_NAMES, LabelInventory, phone_of
from tiers.paper.model import PaperModel
from tiers.paper.perceptron import Perceptron, triplets
from tiers.paper.spool import Spool
from tiers.paper.systems import Systems
from tiers.paper.tier import Labelling
from tiers.paper.utterances import Utterance, UtteranceReader
from tiers.paper.vocoder import Vocoder
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import is_noise, is_pause
from tiers.util.clock import FRAMES
from tiers.util.parallel import run

Step = Callable[[Hmms, NDArray[np.float32], list[Labelling]], HmmStatistics]

ISOLATED_CYCLES = 4
EMBEDDED_CYCLES = 5
_BATCH_FRAMES = 20_000
_FLAT_START_FRAMES = int(FRAMES.frames(20 * 60))
_FLAT_START_LONGEST = int(FRAMES.frames(40))
_MLP_FRAMES = int(FRAMES.frames(30 * 60))


class Labelled(NamedTuple):
    """Utterances end to end, and each one's segments on every tier."""

    frames: NDArray[np.float32]
    strings: dict[str, list[Labelling]]


def train_paper(
    recordings: Sequence[Recording],
    lexicon: Lexicon,
    *,
    phones: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
    mlps: bool = False,
) -> PaperModel:
    """Train the four tiers' HMMs and the linear baseline; with `mlps`, the tiers' MLPs as well.

    With `phones`, transcripts are strings of phones. A recording that cannot be used goes to
    `on_failure`; without one its error is raised.
    """
    spoken = (s for s in lexicon.symbols if not is_pause(s) and not is_noise(s))
    inventory = LabelInventory(phone_of(symbol, lexicon.phone_set) for symbol in spoken)
    vocoder = Vocoder.design()
    corpus = _Corpus(recordings, on_failure)
    with tempfile.TemporaryDirectory(prefix="tiers-") as folder:
        reader = UtteranceReader(vocoder, inventory, lexicon, phones)
        read = Spool(Path(folder, "read"), corpus.read(reader, jobs))
        annotator = flat_start(inventory, _flat_start_sample(read), jobs)
        labelled = Spool(Path(folder, "labelled"), corpus.label(inventory, annotator, read, jobs))
        if not len(labelled):
            raise TiersError("no recording could be aligned with its transcript")
        hmms = _train_hmms(inventory, labelled, jobs)
        perceptrons = _train_mlps(inventory, labelled, jobs, seed) if mlps else {}
        pairs = {name: count_pairs([], len(symbols)) for name, symbols in inventory.names.items()}
        for batch in labelled:
            for name, strings in batch.strings.items():
                pairs[name] += count_pairs((s.symbols for s in strings), len(pairs[name]) - 1)
        said = (string.symbols for batch in labelled for string in batch.strings[LINEAR])
        grammar = open_grammar(inventory, lexicon, said, pairs[LINEAR])
    grammar = grammar.looped() if corpus.connected else grammar
    systems = Systems(vocoder, inventory, grammar, annotator, hmms, perceptrons, pairs)
    return PaperModel.of(systems, lexicon, guesses=corpus.guesses)


class _Corpus:
    """Reads and labels the recordings, reports those that fail, and notes what the rest hold."""

    def __init__(self, recordings: Sequence[Recording], on_failure: OnFailure | None) -> None:
        self._recordings, self._on_failure = recordings, on_failure
        self._sources: list[Recording] = []  # of each utterance
        self.guesses: dict[str, tuple[str, ...]] = {}
        self.connected = False

    def read(self, reader: UtteranceReader, jobs: int | None) -> Iterator[list[Utterance]]:
        return _batches(self._utterances(reader, jobs))

    def label(
        self,
        inventory: LabelInventory,
        hmms: Hmms,
        batches: Spool[list[Utterance]],
        jobs: int | None,
    ) -> Iterator[Labelled]:
        done, failed = 0, set()
        label = partial(_label, inventory, hmms)
        for batch, errors in run(label, batches, jobs=jobs, description="annotating"):
            for recording, error in zip(self._sources[done:], errors, strict=False):
                if error and recording.name not in failed:
                    failed.add(recording.name)
                    self._fail(recording, named(error, recording.audio))
            done += len(errors)
            if len(batch.frames):
                yield batch

    def _utterances(self, reader: UtteranceReader, jobs: int | None) -> Iterator[Utterance]:
        for recording, (utterances, said) in attempt_each(
            reader, self._recordings, on_failure=self._fail, jobs=jobs, description="reading"
        ):
            for each in said:
                self.guesses |= each.guesses
                self.connected |= each.n_words not in (0, 1)
            self._sources += [recording] * len(utterances)
            yield from utterances
        if not self._sources:
            raise TiersError("no recording has usable sound with a transcript or labels")

    def _fail(self, recording: Recording, error: TiersError) -> None:
        if self._on_failure is None:
            raise error
        self._on_failure(recording, error)


def _batches(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    batch, size = [], 0
    for utterance in utterances:
        batch.append(utterance)
        size += len(utterance.frames)
        if size >= _BATCH_FRAMES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _flat_start_sample(batches: Spool[list[Utterance]]) -> list[list[Utterance]]:
    """Utterances short enough to align with no model, spread evenly over the corpus."""

    def suitable() -> Iterator[Utterance]:
        utterances = (utterance for batch in batches for utterance in batch)
        return (u for u in utterances if u.times or len(u.frames) <= _FLAT_START_LONGEST)

    total = sum(len(utterance.frames) for utterance in suitable())
    if not total:
        raise TiersError(
            f"a flat start needs some utterances of under {FRAMES.seconds(_FLAT_START_LONGEST):.0f}"
            " s: cut the recordings, or mark their utterances in a TextGrid"
        )
    return list(_batches(islice(suitable(), 0, None, -(-total // _FLAT_START_FRAMES))))


def _label(
    inventory: LabelInventory, hmms: Hmms, batch: list[Utterance]
) -> tuple[Labelled, list[SearchError | None]]:
    frames = [batch[0].frames[:0]]
    strings: dict[str, list[Labelling]] = {name: [] for name in inventory.names}
    errors: list[SearchError | None] = []
    for utterance in batch:
        try:
            linear = annotate(hmms, utterance)
        except SearchError as error:
            errors.append(error)
            continue
        errors.append(None)
        frames.append(utterance.frames)
        for name, segments in inventory.mapped_down(linear).items():
            strings[name].append(segments)
    return Labelled(np.concatenate(frames), strings), errors


def _train_hmms(
    inventory: LabelInventory, batches: Spool[Labelled], jobs: int | None
) -> dict[str, Hmms]:
    """Every tier, and the linear labels, independently of the others."""
    frames = next(iter(batches)).frames
    hmms = {name: Hmms.flat(len(symbols), frames) for name, symbols in inventory.names.items()}
    classes = label_classes(inventory)
    steps: list[Step] = [initial_counts]
    steps += [isolated_counts] * ISOLATED_CYCLES + [embedded_counts] * EMBEDDED_CYCLES
    for cycle, step in enumerate(steps, 1):
        description = f"training HMMs, cycle {cycle} of {len(steps)}"
        results = run(
            partial(_count, step, hmms), batches, jobs=jobs, description=description, threads=True
        )
        totals = next(results)
        for counts in results:
            totals = {name: totals[name] + counts[name] for name in hmms}
        totals[LINEAR] = totals[LINEAR].backed_off(classes, BACK_OFF_FRAMES)
        hmms = {name: hmms[name].updated(totals[name]) for name in hmms}
    return hmms


def _count(step: Step, hmms: dict[str, Hmms], batch: Labelled) -> dict[str, HmmStatistics]:
    return {name: step(hmms[name], batch.frames, batch.strings[name]) for name in hmms}


def _train_mlps(
    inventory: LabelInventory, batches: Spool[Labelled], jobs: int | None, seed: int
) -> dict[str, Perceptron]:
    stride = -(-sum(len(batch.frames) for batch in batches) // _MLP_FRAMES)
    inputs, elements = [], []
    for frames, strings in batches:
        ends = np.cumsum([string.edges[-1] for string in strings[LINEAR]])
        inputs.append(np.vstack(list(map(triplets, np.split(frames, ends[:-1]))))[::stride].copy())
        rows = [np.concatenate([s.per_frame() for s in strings[name]]) for name in TIER_NAMES]
        elements.append(np.stack(rows)[:, ::stride].copy())
    train = partial(_train_mlp, np.concatenate(inputs), seed)
    sizes = [len(inventory.names[name]) for name in TIER_NAMES]
    tasks = list(zip(np.hstack(elements), sizes, strict=True))
    trained = run(train, tasks, jobs=jobs or -1, description="training MLPs")
    return dict(zip(TIER_NAMES, trained, strict=True))


def _train_mlp(
    inputs: NDArray[np.float32], seed: int, task: tuple[NDArray[np.int32], int]
) -> Perceptron:
    return Perceptron.train(inputs, *task, seed)
