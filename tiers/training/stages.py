"""Training from start to finish, and adaptation, which repeats its last stage."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from tiers import limits
from tiers.acoustic.hybrid import Hybrid
from tiers.acoustic.mixtures import evidence
from tiers.acoustic.network import Network
from tiers.alignment.timing import Timing
from tiers.corpus import Corpus, Recording, read_corpus
from tiers.engine import Engine
from tiers.errors import LexiconError, ModelError, TiersError, TiersWarning
from tiers.model import Model
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
from tiers.phonetics.phone_sets import CUSTOM, IPA, PhoneSet, is_noise, is_pause
from tiers.phonetics.tier_set import TierRules, TierSet, read_tier_set
from tiers.search.topology import build_topology
from tiers.training import bootstrap
from tiers.training.counting import Counts
from tiers.training.learning import Learner
from tiers.training.pools import POOL_FRAMES, pools
from tiers.training.settings import Settings
from tiers.training.takes import OnFailure, Take, TakeReader, realign
from tiers.training.tying import tie_contexts

if TYPE_CHECKING:
    from tiers.paper.model import PaperModel

PRESETS = ("default", "linear", "gaussian", "paper")
LexiconSource = Lexicon | str | PathLike[str]


def train(
    corpus: Corpus,
    *,
    preset: str = "default",
    lexicon: LexiconSource | None = None,
    phone_set: str | None = None,
    tier_set: TierSet | str | PathLike[str] | None = None,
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
    recordings, on_failure = read_corpus(corpus), on_failure or _warn
    words = _training_lexicon(lexicon, phone_set)
    if preset == "paper":
        from tiers.paper.training import train_paper

        if tier_set is not None:
            raise ModelError("the paper preset has its own four tiers: leave out the tier file")
        return train_paper(recordings, words, jobs=jobs, seed=seed, on_failure=on_failure)

    tiers, native = _tier_set(tier_set, words)
    limits.enforce("the lexicon", len(tiers.phones), limits.PHONES, "phones", "merge some")
    with_tiers = preset != "linear" and tiers.tiers[0].name != "phones"
    topology, inventory = build_topology(tiers, with_tiers=with_tiers)
    reader = TakeReader(inventory.phones, native)
    takes = _takes(recordings, reader, words, speaker_lexicons or {}, on_failure)
    takes = [takes[i] for i in np.random.default_rng(seed).permutation(len(takes))]

    frontend, examples = bootstrap.draw_sample(takes, jobs, on_failure)
    from_source = [tier.from_source for tier in tiers.tiers if with_tiers]
    engine, examples = bootstrap.bootstrap(
        frontend, topology, inventory, native, from_source, examples, jobs
    )
    takes = _some(realign(engine, takes, jobs, on_failure))
    settings = settings or Settings.for_corpus(sum(take.n_frames for take in takes), with_tiers)
    sample = [(evidence(e.frames)[0], e.steps) for e in examples if e.steps is not None]
    contexts = [settings.phone_contexts, *[settings.tier_contexts] * len(from_source)]
    engine = replace(engine, topology=tie_contexts(engine.topology, sample, contexts))
    if preset == "gaussian":
        engine = _with_mixtures(engine, from_source, takes, seed, jobs)
    else:
        del examples, sample
        engine = _with_network(engine, takes, settings, seed, jobs, on_failure)
    return Model(engine, Timing(), words, native, guesses=reader.guesses)


def adapt(
    model: Model,
    corpus: Corpus,
    *,
    lexicon: LexiconSource | None = None,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
) -> Model:
    """A copy of `model` that fits a speaker or corpus better.

    Transcripts alone adapt the network. Time-aligned phones, such as corrected TextGrids, also
    teach it where their author puts boundaries.
    """
    if not isinstance(model, Model) or not isinstance(model.engine.acoustics.classifier, Network):
        raise ModelError(
            "only a model with a network can be adapted: train one by default settings"
        )
    if lexicon is not None:
        model = model.with_lexicon(lexicon)
    on_failure = on_failure or _warn
    reader = TakeReader(model.engine.inventory.phones, model.native)
    takes = _takes(read_corpus(corpus), reader, model.lexicon, {}, on_failure)
    takes = _some(realign(model.engine, takes, jobs, on_failure, check=True))
    raise NotImplementedError


def _with_network(
    engine: Engine,
    takes: list[Take],
    settings: Settings,
    seed: int,
    jobs: int | None,
    on_failure: OnFailure,
) -> Engine:
    """Learn from the Gaussians' labels, realign with the network, and learn from those."""
    learner = Learner(engine.topology, settings, seed)
    n_pools = max(2, round(settings.frames / POOL_FRAMES))
    rates = settings.rate * np.minimum(1, np.linspace(1.6, 0.04, n_pools))
    weights = settings.stream_weights(engine.topology.n_streams)
    progress = tqdm(total=n_pools, desc="learning", leave=False, disable=None, unit="")
    for stage, stage_rates in enumerate(np.split(rates, [max(1, n_pools * 2 // 5)])):
        if stage:
            takes = _some(realign(engine, takes, jobs, on_failure))
        source = pools(
            engine.frontend, engine.topology, takes, len(stage_rates), (seed, stage), jobs
        )
        for pool, rate in zip(source, stage_rates, strict=True):
            learner.learn(pool, float(rate))
            progress.update()
        hybrid = Hybrid(
            learner.network(), engine.topology.stream_edges, learner.log_priors(), weights
        )
        engine = _recounted(engine, hybrid, takes)
    progress.close()
    return engine


def _with_mixtures(
    engine: Engine, from_source: Sequence[bool], takes: list[Take], seed: int, jobs: int | None
) -> Engine:
    """Context-dependent Gaussians, fitted to distorted speech so that they meet real silence."""
    frames, labels = next(pools(engine.frontend, engine.topology, takes, 1, (seed,), jobs))
    mixtures = bootstrap.flat_mixtures(engine.topology, from_source, [frames])
    mixtures = bootstrap.grown(mixtures, [(frames, labels)], most=8)
    priors = Counts(engine.topology, _alignments(takes)).log_priors()
    mixtures = replace(mixtures, log_priors=priors)
    hybrid = Hybrid(mixtures, engine.topology.stream_edges, priors, engine.acoustics.stream_weights)
    return _recounted(engine, hybrid, takes)


def _recounted(engine: Engine, hybrid: Hybrid, takes: Sequence[Take]) -> Engine:
    counts = Counts(engine.topology, _alignments(takes))
    return replace(engine, acoustics=hybrid, topology=counts.fitted(), bigram=counts.bigram())


def _alignments(takes: Iterable[Take]) -> list[np.ndarray]:
    return [u.steps for take in takes for u in take.utterances if u.steps is not None]


def _warn(recording: Recording, error: TiersError) -> None:
    warnings.warn(f"left out of training: {error}", TiersWarning, stacklevel=2)


def _some(takes: list[Take]) -> list[Take]:
    if not takes:
        raise TiersError("none of the corpus's recordings can be used for training")
    return takes


def _takes(
    recordings: Iterable[Recording],
    reader: TakeReader,
    lexicon: Lexicon,
    speaker_lexicons: Mapping[str, Lexicon],
    on_failure: OnFailure,
) -> list[Take]:
    takes = []
    for recording in recordings:
        try:
            takes.append(reader.read(recording, speaker_lexicons.get(recording.speaker, lexicon)))
        except TiersError as error:
            on_failure(recording, error)
    return _some(takes)


def _training_lexicon(source: LexiconSource | None, phone_set: str | None) -> Lexicon:
    """The user's words over CMUdict's, or in place of them if the phone set is another."""
    if source is None:
        return cmudict()
    own = source if isinstance(source, Lexicon) else read_lexicon(source, phone_set=phone_set)
    return cmudict().overridden_by(own) if own.phone_set.name == "arpabet" else own


def _tier_set(
    source: TierSet | str | PathLike[str] | None, lexicon: Lexicon
) -> tuple[TierSet, PhoneSet]:
    """The tiers, and the phone set in which they name phones."""
    written = lexicon.phone_set
    symbols = [s for s in lexicon.symbols if not is_pause(s) and not is_noise(s)]
    if source is not None:
        tiers = source if isinstance(source, TierSet) else read_tier_set(source)
        check_tier_set(tiers, lexicon, "the tier set" if source is tiers else str(source))
        return tiers, written
    if written == CUSTOM:  # nothing is known of these symbols, so they are the only tier
        return TierSet((TierRules("phones", {symbol: (symbol,) for symbol in symbols}),)), written
    if strays := [symbol for symbol in symbols if written.phone(symbol) is None]:
        raise LexiconError(
            f"the lexicon has symbols that are not {written.name}: {' '.join(strays)}; correct "
            "them, or use --phone-set custom with a tier file"
        )
    return default_tier_set(phone for phone in map(written.phone, symbols) if phone), IPA


def check_tier_set(tiers: TierSet, lexicon: Lexicon, name: str) -> None:
    """Refuse a tier set that lacks a phone of the lexicon; warn of the contrasts that it loses."""
    known = set(tiers.phones)
    names = {s: s if s in known else lexicon.phone_set.bare(s) for s in lexicon.symbols}
    missing = [
        s for s, n in names.items() if n not in known and not is_pause(s) and not is_noise(s)
    ]
    if missing:
        raise LexiconError(f"{name} has no elements for the lexicon's phones {' '.join(missing)}")
    entries = (
        (entry.word, tuple(names[s] for s in entry.phones if names[s] in known))
        for entry in lexicon.entries()
    )
    phones, words = tiers.merged_phones(), tiers.merged_words(entries)
    if phones or words:
        examples = ", ".join(map("/".join, words[:8])) + ", ..." * (len(words) > 8)
        warnings.warn(
            f"{name} loses contrasts. Phones that no tier tells apart: "
            f"{', '.join(map('/'.join, phones)) or 'none'}. "
            f"Groups of words that merge: {len(words)}{f' ({examples})' * bool(words)}",
            TiersWarning,
            stacklevel=3,
        )
