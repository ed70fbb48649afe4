"""Training from start to finish."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tiers.acoustic.calibration import Calibration, Ranking
from tiers.acoustic.interfaces import Encoder
from tiers.acoustic.mixtures import CONTEXT
from tiers.acoustic.model import AcousticModel
from tiers.alignment.decoder import Decoder
from tiers.alignment.junctions import broad_classes
from tiers.alignment.refiner import BoundaryRefiner
from tiers.corpus import Corpus, OnFailure, read_corpus
from tiers.errors import ModelError
from tiers.files import PathLike
from tiers.loading import load
from tiers.model import Model
from tiers.phonetics.lexicon import Lexicon
from tiers.phonetics.phone_sets import IPA, PhoneSet
from tiers.search.topology import build_topology
from tiers.training import bootstrap
from tiers.training.calibrating import calibrated
from tiers.training.conventions import following_labels
from tiers.training.counting import Tallies, recounted
from tiers.training.examples import TrainingCorpus, TrainingRecording, warn_of_failure
from tiers.training.expectations import guided, voicing_pdfs
from tiers.training.inventories import LexiconSource, TierSource, training_lexicon, training_tiers
from tiers.training.labelling import realign
from tiers.training.learning import Learner
from tiers.training.pools import PoolMaker
from tiers.training.settings import Settings

PRESETS = ("default", "linear", "gaussian", "paper")
_TRUST = 0.5  # in phonetic expectations, which keep a network's own labels from drifting
# Gaussians judge short subphones poorly, and are too sure of their best state.
_FOR_MIXTURES = Calibration(
    garbage_share=0.0, ranking=Ranking(subphone_weight=2.0, temperature=5.0)
)


def train(
    corpus: Corpus,
    *,
    preset: str = "default",
    base: Model | Encoder | PathLike | None = "bundled",
    lexicon: LexiconSource | None = None,
    phone_set: str | None = None,
    phones: bool = False,
    tier_set: TierSource | None = None,
    speaker_lexicons: Mapping[str, Lexicon] | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
) -> Model:
    """Train a model from transcripts, or from time-aligned labels where the corpus has them.

    `preset` is one of PRESETS: tiers with a network; the same without tiers; tiers with Gaussian
    mixtures; or Huckvale's system. A network is built on the encoder of `base`, or with "none" on
    nothing. A recording that cannot be used is left out and passed to `on_failure`, which by
    default warns. `speaker_lexicons` serve speakers of another accent.
    """
    if preset not in PRESETS:
        raise ModelError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    if preset in ("gaussian", "paper") and str(base) not in ("bundled", "none", "None"):
        raise ModelError(f"the {preset} preset has no base: leave out --base")
    listed, on_failure = read_corpus(corpus), on_failure or warn_of_failure
    words = training_lexicon(lexicon, phone_set, alone=tier_set is not None)
    if preset == "paper":
        from tiers.paper.training import train_paper

        if tier_set is not None:
            raise ModelError("the paper preset has its own four tiers: leave out the tier file")
        return train_paper(
            listed, words, phones=phones, jobs=jobs, seed=seed, on_failure=on_failure
        )

    if preset == "gaussian" or str(base) in ("none", "None"):
        base = None
    elif not isinstance(base, Model | Encoder):
        base = load(base)
    said = TrainingCorpus(listed, words, speaker_lexicons, phones, on_failure)
    tiers, native = training_tiers(tier_set, words, said.phones)
    with_tiers = preset != "linear" and tiers.tiers[0].name != "phones"
    topology, inventory = build_topology(tiers, with_tiers=with_tiers)
    recordings = said.numbered(inventory.phones, native)
    recordings = [recordings[i] for i in np.random.default_rng(seed).permutation(len(recordings))]

    from_source = [tier.from_source for tier in tiers.tiers if with_tiers]
    composer = base.composer if isinstance(base, Model) and native == IPA and not tier_set else None
    if composer:  # which knows these phones already, by their tiers
        decoder, sample = composer.decoder(topology, inventory), None
    else:
        untrained = topology, inventory, native, from_source
        decoder, sample = bootstrap.flat_start(*untrained, recordings, jobs, on_failure)
    recordings = realign(decoder, recordings, jobs, on_failure)
    n_frames = sum(each.n_frames for each in recordings)
    settings = settings or (Settings.on_a_base if composer else Settings.for_corpus)(n_frames)
    if sample is not None:
        contexts = [settings.phone_contexts, *[settings.tier_contexts] * len(from_source)]
        decoder = replace(decoder, topology=bootstrap.tied(decoder.topology, sample, contexts))
        del sample
    if preset == "gaussian":
        decoder = _with_mixtures(decoder, from_source, recordings, settings, seed, jobs)
    else:
        encoder = base.decoder.acoustics.encoder if isinstance(base, Model) else base
        learner = Learner(decoder, encoder or decoder.acoustics.encoder, settings, seed)
        decoder = _with_network(learner, native, recordings, jobs, on_failure)
    refiner = BoundaryRefiner.untrained(broad_classes(decoder.topology, inventory, native))
    decoder = calibrated(decoder, recordings, settings, seed)
    model = Model(decoder, refiner, words, native, guesses=said.guesses)
    return following_labels(model, recordings, jobs, on_failure)


def _with_network(
    learner: Learner,
    native: PhoneSet,
    recordings: list[TrainingRecording],
    jobs: int | None,
    on_failure: OnFailure,
) -> Decoder:
    """Learn from the first labels, realign with the network, and learn from those."""
    rates = learner.settings.rates()
    halfway = max(1, len(rates) * 2 // 5)
    decoder = recounted(learner.learn(recordings, rates[:halfway], jobs), recordings)
    recordings = realign(guided(decoder, native, _TRUST), recordings, jobs, on_failure)
    return recounted(learner.learn(recordings, rates[halfway:], jobs), recordings)


def _with_mixtures(
    decoder: Decoder,
    from_source: Sequence[bool],
    recordings: list[TrainingRecording],
    settings: Settings,
    seed: int,
    jobs: int | None,
) -> Decoder:
    """Context-dependent Gaussians, fitted to distorted speech so that they meet real silence."""
    topology, old = decoder.topology, decoder.acoustics
    maker = PoolMaker(old.encoder, CONTEXT, topology, settings.distortion)
    [pool] = maker.pools(recordings, settings.pool_frames, 1, (seed,), jobs)
    mixtures = bootstrap.flat_mixtures(topology, from_source, [pool.frames])
    priors = Tallies.of(topology, recordings).log_priors()
    mixtures = replace(bootstrap.grown(mixtures, [pool], most=8), log_priors=priors)
    acoustics = AcousticModel(
        *(old.encoder, mixtures, topology.stream_edges, priors, old.stream_weights),
        calibration=_FOR_MIXTURES,
        voicing=voicing_pdfs(topology, decoder.inventory),
    )
    # The weights of Gaussians only undo their overconfidence, so costs do not share them.
    return recounted(replace(decoder, acoustics=acoustics), recordings, weighted=False)
