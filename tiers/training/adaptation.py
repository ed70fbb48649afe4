"""Fitting a trained model to a speaker, a language, or a labeller's boundaries."""

from collections.abc import Mapping
from dataclasses import replace

from tiers.corpus import Corpus, OnFailure, read_corpus
from tiers.errors import ModelError
from tiers.model import Model
from tiers.phonetics.lexicon import Lexicon
from tiers.training.conventions import following_labels
from tiers.training.counting import recounted
from tiers.training.examples import TrainingCorpus, warn_of_failure
from tiers.training.inventories import LexiconSource
from tiers.training.labelling import realign
from tiers.training.learning import Learner
from tiers.training.settings import LARGE_CORPUS, Settings


def adapt(
    model: Model,
    corpus: Corpus,
    *,
    lexicon: LexiconSource | None = None,
    phones: bool = False,
    speaker_lexicons: Mapping[str, Lexicon] | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    seed: int = 0,
    on_failure: OnFailure | None = None,
) -> Model:
    """A copy of `model` that fits a speaker, corpus or language better.

    Transcripts alone adapt the network. Time-aligned phones, such as corrected TextGrids, also
    teach it where their author puts boundaries. The other options are `train`'s.
    """
    if model.decoder.acoustics.head.layers is None:
        raise ModelError("this model has no network to adapt: use one of the default preset")
    if lexicon is not None:
        model = model.with_lexicon(lexicon)
    on_failure = on_failure or warn_of_failure
    said = TrainingCorpus(read_corpus(corpus), model.lexicon, speaker_lexicons, phones, on_failure)
    model = model.settled_on(said.phones)
    recordings = said.numbered(model.decoder.inventory.phones, model.native)
    recordings = realign(model.decoder, recordings, jobs, on_failure, trusting=False)

    n_frames = sum(each.n_frames for each in recordings)
    settings = settings or Settings.for_adaptation(n_frames)
    learner = Learner(model.decoder, model.decoder.acoustics.encoder, settings, seed)
    decoder = learner.learn(recordings, settings.rates(), jobs)
    if n_frames >= LARGE_CORPUS:  # enough to count durations, lags and variants anew
        decoder = recounted(decoder, recordings)
    model = replace(model, decoder=decoder, guesses=said.guesses)

    # The network keeps its own boundaries, and the author's are learned as moves from them:
    # a network would learn a few files by heart, and then show no error left to correct.
    return following_labels(model, recordings, jobs, on_failure)
