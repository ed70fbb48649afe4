"""The paper's HMMs as a decoder for the joint search, which the paper lacked.

Each sub-phonemic label is a unit, whose three states are its head, centre and tail. A tier's
element may span several labels, so it scores each frame with the best of its states.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration, Ranking
from tiers.acoustic.interfaces import Encoder, Head
from tiers.acoustic.model import AcousticModel
from tiers.alignment.decoder import Decoder
from tiers.paper.finite_state import EDGE, Grammar
from tiers.paper.hmm import DENSITY_SCALE, STATES, Hmms, best_states
from tiers.paper.inventory import LINEAR, SILENT, TIER_NAMES, LabelInventory
from tiers.paper.subphones import KINDS
from tiers.paper.systems import Systems
from tiers.paper.tier import NO_JUNCTION
from tiers.paper.vocoder import Vocoder, end_points
from tiers.phonetics.tier_set import PAUSE
from tiers.search.bigram import log_bigram
from tiers.search.topology import (
    CENTRE,
    FIRST_SPEECH_PHONE,
    GARBAGE_PHONE,
    PAUSE_PHONE,
    Inventory,
    Topology,
)

LABEL_WEIGHT = 0.5  # the linear labels' share of a frame's score
HEAD_START = 0.5  # a frame, over the model of sound that the transcript lacks
LAG_COST = 1.0  # a frame
ODD_STEP_COST = 10.0  # for a pair of labels that the grammar lacks
_SHUT_OUT = -60  # the log density of speech outside the end points, against silence's 0
# Gaussians judge short subphones poorly.
_CALIBRATION = Calibration(garbage_share=0.0, ranking=Ranking(subphone_weight=2.0, temperature=5.0))
_FIRST, _MIDDLE, _LAST = range(STATES)


@dataclass(frozen=True, eq=False)
class _VocoderChannels(Encoder):
    context = None  # the end points are the whole recording's

    vocoder: Vocoder

    def encode(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Vocoder frames, each with a flag that is 1 outside the end points."""
        frames = self.vocoder.frames(samples)
        flagged = np.ones((len(frames), frames.shape[1] + 1), np.float32)
        flagged[:, :-1], flagged[end_points(frames), -1] = frames, 0
        return flagged


@dataclass(frozen=True, eq=False)
class _Densities(Head):
    hmms: list[Hmms]  # of each stream
    log_priors: NDArray[np.float32]

    def log_joint(self, frames: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        features, outside = frames[:, :-1], frames[:, -1] > 0
        streams = [hmms.scores(features) for hmms in self.hmms]
        for scores in streams:
            scores[outside] = np.where(np.arange(scores.shape[1]) // STATES == SILENT, 0, _SHUT_OUT)
        np.concatenate([streams[0], *map(best_states, streams[1:])], axis=1, out=out)
        out *= DENSITY_SCALE
        out += self.log_priors


def joint_decoder(systems: Systems, *, label_weight: float = LABEL_WEIGHT) -> Decoder:
    """A decoder whose phones are named in IPA. The tiers split what `label_weight` leaves."""
    inventory, hmms, pair_counts = systems.inventory, systems.hmms, systems.pair_counts
    visits = {name: counts.sum(0)[:EDGE] + 1 for name, counts in pair_counts.items()}
    frames = [np.repeat(visits[LINEAR], STATES) / (1 - hmms[LINEAR].stay)]
    frames += [visits[name] * hmms[name].durations for name in TIER_NAMES]
    edges = np.cumsum([0, *map(len, frames)]).astype(np.int32)
    log_priors = np.log(np.concatenate([each / each.sum() for each in frames]), dtype=np.float32)
    weights = [label_weight, *[(1 - label_weight) / len(TIER_NAMES)] * len(TIER_NAMES)]
    densities = _Densities([hmms[name] for name in inventory.names], log_priors)
    favoured = np.subtract(log_priors, HEAD_START, dtype=np.float32)
    parts = densities, edges, favoured, np.array(weights, np.float32)
    acoustics = AcousticModel(_VocoderChannels(systems.vocoder), *parts, calibration=_CALIBRATION)

    # Units are the labels, with garbage put in after silence.
    labels = np.append(SILENT, np.arange(len(inventory.labels)))
    spoken = (inventory.phones.index(label.phone) for label in inventory.labels[1:])
    phone = np.array(
        [PAUSE_PHONE, GARBAGE_PHONE, *(FIRST_SPEECH_PHONE + number for number in spoken)]
    )
    within, across = _steps(inventory, systems.grammar, labels)
    stay, leave = np.pad(hmms[LINEAR].steps, ((0, edges[-1] + 1 - edges[1]), (0, 0))).T
    n_labels = len(inventory.labels)
    n_elements = n_labels + edges[-1] + 1 - edges[1]
    element = np.append(np.arange(edges[1]) // STATES, np.arange(n_labels, n_elements))
    tables = Topology(
        first_unit=np.searchsorted(phone, np.arange(phone[-1] + 2)).astype(np.int32),
        has_head=phone != GARBAGE_PHONE,
        has_tail=phone != GARBAGE_PHONE,
        within=within,
        across=across,
        pdfs=_pdfs(inventory, labels, edges),
        element=element.astype(np.int32),
        stay=stay.copy(),
        leave=leave.copy(),
        lag_cost=np.full((n_elements, n_elements, 2), LAG_COST, np.float32),
    )
    names = Inventory(
        [PAUSE, PAUSE, *map(str, inventory.phones)],
        list(TIER_NAMES),
        [name for symbols in inventory.names.values() for name in symbols],
    )
    member = np.eye(phone[-1] + 1, dtype=np.int64)[np.delete(phone, GARBAGE_PHONE)]
    phone_pairs = member.T @ pair_counts[LINEAR][:EDGE, :EDGE] @ member
    np.fill_diagonal(phone_pairs, 0)
    return Decoder(acoustics, tables, names, log_bigram(phone_pairs))


def _pdfs(
    inventory: LabelInventory, labels: NDArray[np.int64], edges: NDArray[np.int32]
) -> NDArray[np.int32]:
    """What every stream reads beside each junction, as `Topology.pdfs` holds it."""
    pdfs = np.empty((len(labels), len(labels) + 1, 2, len(edges) - 1), np.int32)
    pdfs[:, :CENTRE, 0, 0] = labels[:, None] * STATES + _LAST
    pdfs[:, :CENTRE, 1, 0] = labels * STATES + _FIRST
    pdfs[:, CENTRE, :, 0] = labels[:, None] * STATES + _MIDDLE
    for stream, mapping in enumerate(inventory.mappings.values(), 1):
        element, junction = mapping.element[labels], mapping.junction[np.ix_(labels, labels)]
        shared, lends = junction != NO_JUNCTION, mapping.lends[labels, None]
        pdfs[:, :CENTRE, 0, stream] = np.where(shared & lends, junction, element[:, None])
        pdfs[:, :CENTRE, 1, stream] = np.where(shared, junction, element)
        pdfs[:, CENTRE, :, stream] = element[:, None]
    pdfs += edges[:-1]
    pdfs[GARBAGE_PHONE, :, 0] = pdfs[:, GARBAGE_PHONE, 1] = pdfs[GARBAGE_PHONE, CENTRE] = edges[-1]
    return pdfs


def _steps(
    inventory: LabelInventory, grammar: Grammar, labels: NDArray[np.int64]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weights of steps between units, inside a phone and from one phone to the next."""
    within = np.full((len(labels), len(labels)), -np.inf, np.float32)
    units = [inventory.labels[label] for label in labels]
    for a, b in pairwise(range(FIRST_SPEECH_PHONE, len(units))):
        same_variant = (units[a].phone, units[a].variant) == (units[b].phone, units[b].variant)
        if same_variant and KINDS.index(units[a].kind) < KINDS.index(units[b].kind):
            within[a, b] = 0
    continued, opens = np.isfinite(within).any(1), ~np.isfinite(within).any(0)
    kinds = np.array([unit.kind for unit in units])
    unreleased = np.array([u.variant == "coda" and u.phone.manner == "stop" for u in units])
    closes = ~continued | (kinds == "burst") | unreleased
    allowed = np.outer(closes, opens)
    allowed[:FIRST_SPEECH_PHONE] |= np.isfinite(within[kinds == "gap"]).any(0)
    usual = np.zeros((len(inventory.labels) + 1,) * 2, bool)
    usual[*grammar.looped().pairs.T] = usual[SILENT, SILENT] = True
    costs = np.where(usual[np.ix_(labels, labels)], 0, -ODD_STEP_COST)
    return within, np.where(allowed, costs, -np.inf).astype(np.float32)
