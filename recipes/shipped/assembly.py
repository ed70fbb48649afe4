"""From a trained network and the labels so far, to a model."""

from dataclasses import replace

import hand_labels
import numpy as np

import tiers
from shipped.languages import Language
from shipped.networks import Net
from shipped.speech import ENGLISH, Utterance
from tiers.acoustic.calibration import Calibration
from tiers.acoustic.encoders import MelBands
from tiers.acoustic.model import AcousticModel
from tiers.acoustic.network import RoundedNetwork
from tiers.alignment.junctions import broad_classes
from tiers.alignment.refiner import BoundaryRefiner
from tiers.model.composition import RARE_VARIANT, Composer, cautious
from tiers.search.topology import PAUSE_PHONE
from tiers.training.counting import Tallies

BIGRAM_WEIGHT = 1.0
FIRST_VARIANT_ODDS = -5.0
UNFITTED = Calibration(garbage_share=0.25, garbage_cost=50.0, variant_weight=0.4, voicing_cost=1.0)


def assemble(
    net: Net,
    bands: MelBands,
    start: tiers.Model,
    languages: dict[str, Language],
    utterances: list[Utterance],
    sentences: list[hand_labels.Sentence],
) -> tiers.Model:
    """A model with boundary weights for English, but not yet calibrated."""
    encoder, english, decoder = net.encoder(bands), languages[ENGLISH], start.decoder
    refiner = BoundaryRefiner.untrained(
        broad_classes(english.topology, english.inventory, start.native)
    )
    vectors = net.vectors.detach().numpy().copy()
    composer = Composer(
        encoder, net.hidden_layer(), net.terms, vectors, UNFITTED, BoundaryRefiner.untrained([None])
    )
    weights, topology = decoder.acoustics.stream_weights, english.topology
    head = RoundedNetwork.from_arrays(composer.head(english.terms, english.log_priors).arrays())
    parts = encoder, head, topology.stream_edges
    acoustics = AcousticModel(*parts, english.log_priors, weights, calibration=UNFITTED)
    odds = np.full_like(decoder.bigram, FIRST_VARIANT_ODDS)
    if spoken := [
        u for u in utterances if u.steps is not None and u.language == ENGLISH and not u.held_out
    ]:
        tallies = Tallies(topology, (u.steps for u in spoken))
        # Best paths show fewer lags than there are, so counting them again only raises their costs.
        topology = tallies.fitted(weights)._replace(lag_cost=topology.lag_cost)
        decoder = replace(
            decoder, bigram=BIGRAM_WEIGHT * tallies.bigram(), durations=tallies.durations()
        )
        odds = variant_odds(np.concatenate([u.said_as for u in spoken]), len(odds))
    decoder = replace(
        decoder,
        acoustics=acoustics,
        topology=topology,
        variant_odds=cautious(odds, english.inventory),
    )
    model = replace(start, decoder=decoder, refiner=refiner, composer=composer)
    observed = [
        hand_labels.observe(model, sentence)
        for sentence in hand_labels.with_noisy_copies(sentences)
    ]
    return hand_labels.with_weights(model, hand_labels.fitted(observed))


def variant_odds(said_as: np.ndarray, n_phones: int) -> np.ndarray:
    counts = np.zeros((n_phones, n_phones))
    np.add.at(counts, tuple(said_as.T), 1)
    odds = np.log(counts / (np.diag(counts)[:, None] + 1) + np.exp(RARE_VARIANT), dtype=np.float32)
    odds[PAUSE_PHONE] = RARE_VARIANT
    return odds.clip(max=-1)
