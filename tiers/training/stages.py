"""Training from start to finish."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from tiers.acoustic.hybrid import Classifier, Hybrid
from tiers.acoustic.mixtures import evidence
from tiers.acoustic.network import Network
from tiers.alignment.decoder import Engine
from tiers.corpus import Corpus, OnFailure, read_corpus
from tiers.errors import ModelError
from tiers.model import Model
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import PhoneSet
from tiers.search.topology import build_topology
from tiers.training import bootstrap
from tiers.training.conventions import landmark_timing
from tiers.training.counting import Counts
from tiers.training.expectations import broad_classes, guided, voicing_columns
from tiers.training.inventories import LexiconSource, TierSource, training_lexicon, training_tiers
from tiers.training.labellers import following_labels
from tiers.training.labelling import realign
from tiers.training.learning import Learner
from tiers.training.pools import pools
from tiers.training.settings import Settings
from tiers.training.takes import Steps, Take, TakeReader, warn_of_failure
from tiers.training.tying import tie_contexts

if TYPE_CHECKING:
    from tiers.paper.model import PaperModel

PRESETS = ("default", "linear", "gaussian", "paper")
_GAP_SHARE = 0.45
_TRUST = 0.5  # in phonetic expectations, which keep a network's own labels from drifting


def train(
    corpus: Corpus,
    *,
    preset: str = "default",
    lexicon: LexiconSource | None = None,
    phone_set: str | None = None,
    tier_set: TierSource | None = None,
    speaker_lexicons: Mapping[str, Lexicon] | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
) -> Model | PaperModel:
    """Train a model from transcripts, or from time-aligned labels where the corpus has them.

    `preset` is one of PRESETS: tiers with a network; the same without tiers; tiers with Gaussian
    mixtures; or Huckvale's system. A recording that cannot be used is left out and passed to
    `on_failure`, which by default warns. `speaker_lexicons` serve speakers of another accent.
    """
    if preset not in PRESETS:
        raise ModelError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    recordings, on_failure = read_corpus(corpus), on_failure or warn_of_failure
    words = training_lexicon(lexicon, phone_set, alone=tier_set is not None)
    if preset == "paper":
        from tiers.paper.training import train_paper

        if tier_set is not None:
            raise ModelError("the paper preset has its own four tiers: leave out the tier file")
        return train_paper(recordings, words, jobs=jobs, seed=seed, on_failure=on_failure)

    tiers, native = training_tiers(tier_set, words)
    with_tiers = preset != "linear" and tiers.tiers[0].name != "phones"
    topology, inventory = build_topology(tiers, with_tiers=with_tiers)
    reader = TakeReader(inventory.phones, native)
    takes = reader.read_all(recordings, words, speaker_lexicons or {}, on_failure)
    takes = [takes[i] for i in np.random.default_rng(seed).permutation(len(takes))]

    frontend, examples = bootstrap.draw_sample(takes, jobs, on_failure)
    from_source = [tier.from_source for tier in tiers.tiers if with_tiers]
    engine, examples = bootstrap.bootstrap(
        frontend, topology, inventory, native, from_source, examples, jobs
    )
    takes = realign(engine, takes, jobs, on_failure)
    settings = settings or Settings.for_corpus(sum(take.n_frames for take in takes))
    sample = [(evidence(e.frames)[0], e.steps) for e in examples if e.steps is not None]
    contexts = [settings.phone_contexts, *[settings.tier_contexts] * len(from_source)]
    engine = replace(
        engine, topology=tie_contexts(engine.topology, sample, contexts), doubt=settings.doubt
    )
    if preset == "gaussian":
        engine = _with_mixtures(engine, from_source, takes, settings, seed, jobs)
    else:
        del examples, sample
        engine = _with_network(engine, native, takes, settings, seed, jobs, on_failure)
    timing = landmark_timing(broad_classes(engine, native))
    model = Model(engine, timing, words, native, guesses=reader.guesses)
    return following_labels(model, takes, jobs, on_failure)


def _with_network(
    engine: Engine,
    native: PhoneSet,
    takes: list[Take],
    settings: Settings,
    seed: int,
    jobs: int | None,
    on_failure: OnFailure,
) -> Engine:
    """Learn from the Gaussians' labels, realign with the network, and learn from those."""
    learner = Learner(engine.topology, settings, seed)
    rates = settings.rates()
    halfway = max(1, len(rates) * 2 // 5)
    weights = settings.stream_weights(engine.topology)
    progress = tqdm(total=len(rates), desc="learning", leave=False, disable=None, unit="")
    for stage, stage_rates in enumerate((rates[:halfway], rates[halfway:])):
        if stage:
            takes = realign(guided(engine, native, _TRUST), takes, jobs, on_failure)
        source = pools(engine, takes, settings, len(stage_rates), (seed, stage), jobs)
        for pool, rate in zip(source, stage_rates, strict=True):
            learner.learn(pool, rate)
            progress.update()
        engine = refitted(engine, learner.network(), learner.log_priors(), weights, takes)
    progress.close()
    return engine


def _with_mixtures(
    engine: Engine,
    from_source: Sequence[bool],
    takes: list[Take],
    settings: Settings,
    seed: int,
    jobs: int | None,
) -> Engine:
    """Context-dependent Gaussians, fitted to distorted speech so that they meet real silence."""
    frames, labels = next(pools(engine, takes, settings, 1, (seed,), jobs))
    mixtures = bootstrap.flat_mixtures(engine.topology, from_source, [frames])
    mixtures = bootstrap.grown(mixtures, [(frames, labels)], most=8)
    priors = Counts(engine.topology, alignments(takes)).log_priors()
    mixtures = replace(mixtures, log_priors=priors)
    return refitted(engine, mixtures, priors, engine.acoustics.stream_weights, takes)


def refitted(
    engine: Engine,
    classifier: Classifier,
    log_priors: NDArray[np.float32],
    weights: NDArray[np.float32],
    takes: Sequence[Take],
) -> Engine:
    """The engine with a new classifier, and with the search's costs counted from the takes."""
    counts = Counts(engine.topology, alignments(takes))
    # The weights of Gaussians only undo their overconfidence, so costs do not share them.
    network = isinstance(classifier, Network)
    topology = counts.fitted(weights if network else None)
    voicing = voicing_columns(topology, engine.inventory)
    parts = classifier, topology.stream_edges, log_priors, weights
    return replace(
        engine,
        acoustics=Hybrid(*parts, voicing=voicing, gap_share=_GAP_SHARE * network),
        topology=topology,
        bigram=counts.bigram(),
        durations=counts.durations(),
    )


def alignments(takes: Iterable[Take]) -> Iterator[Steps]:
    return (u.steps for take in takes for u in take.utterances if u.steps is not None)
