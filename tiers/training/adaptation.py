"""Fitting a trained model to a speaker, a corpus, or a labeller's boundaries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from tiers.acoustic.network import Network
from tiers.corpus import Corpus, OnFailure, read_corpus
from tiers.errors import ModelError
from tiers.model import Model
from tiers.phonetics.lexicon import Lexicon
from tiers.training.inventories import LexiconSource
from tiers.training.labellers import following_labels
from tiers.training.labelling import realign
from tiers.training.learning import Learner
from tiers.training.pools import pools
from tiers.training.settings import LARGE_CORPUS, Settings
from tiers.training.stages import refitted
from tiers.training.takes import TakeReader, warn_of_failure


def adapt(
    model: Model,
    corpus: Corpus,
    *,
    lexicon: LexiconSource | None = None,
    speaker_lexicons: Mapping[str, Lexicon] | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
) -> Model:
    """A copy of `model` that fits a speaker or corpus better.

    Transcripts alone adapt the network. Time-aligned phones, such as corrected TextGrids, also
    teach it where their author puts boundaries. The other options are `train`'s.
    """
    engine, hybrid = model.engine, model.engine.acoustics
    if not isinstance(hybrid.classifier, Network):
        raise ModelError("this model has no network to adapt: use one of the default preset")
    if lexicon is not None:
        model = model.with_lexicon(lexicon)
    on_failure = on_failure or warn_of_failure
    reader = TakeReader(engine.inventory.phones, model.native)
    takes = reader.read_all(read_corpus(corpus), model.lexicon, speaker_lexicons or {}, on_failure)
    takes = realign(engine, takes, jobs, on_failure, trusting=False)

    n_frames = sum(take.n_frames for take in takes)
    settings = settings or Settings.for_adaptation(n_frames)
    learner, rates = Learner(engine.topology, settings, seed, hybrid.classifier), settings.rates()
    source = pools(engine, takes, settings, len(rates), (seed,), jobs)
    steps = zip(source, rates, strict=True)
    for pool, rate in tqdm(steps, "adapting", len(rates), leave=False, disable=None, unit=""):
        learner.learn(pool, rate)
    old, new = np.exp(hybrid.log_priors), np.exp(learner.log_priors())
    priors = np.log(new + settings.loyalty * (old - new))
    if n_frames < LARGE_CORPUS:  # too little to count durations, lags and departures anew
        hybrid = replace(hybrid, classifier=learner.network(), log_priors=priors)
        engine = replace(engine, acoustics=hybrid)
    else:
        engine = refitted(engine, learner.network(), priors, hybrid.stream_weights, takes)
    model = replace(model, engine=engine, guesses=reader.guesses)

    # The network keeps its own boundaries, and the author's are learned as moves from them:
    # a network would learn a few files by heart, and then show no error left to correct.
    return following_labels(model, takes, jobs, on_failure)
