"""A decoder for any set of phones, composed from what a network learned of their tiers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from tiers.acoustic.calibration import Calibration
from tiers.acoustic.durations import Durations
from tiers.acoustic.interfaces import Encoder
from tiers.acoustic.model import AcousticModel
from tiers.acoustic.network import Network
from tiers.alignment.decoder import Decoder
from tiers.alignment.junctions import broad_classes, junction_kinds
from tiers.alignment.refiner import BoundaryRefiner
from tiers.phonetics.default_tiers import default_tier_set, further_tiers
from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.phones import Phone, describe
from tiers.phonetics.terms import POSITIONS, element_terms, phone_terms
from tiers.search.topology import (
    AT_CENTRE,
    CENTRE,
    FIRST_SPEECH_PHONE,
    HURRY,
    PAUSE_PHONE,
    Inventory,
    Topology,
    build_topology,
)

# Rivals for a transcript's own phones: what else a frame might have been.
COMMON_PHONES = "a e i o u ə p t k b d ɡ tʃ m n ŋ f v s z ʃ x h l ɾ j w"
RARE_VARIANT = -7.0  # log odds of a departure that training never saw

# Vowels shade into one another, so a network's opinion of one is worth less.
VOWEL_CAUTION = 2.5

_STREAM_WEIGHTS = {"voicing": 0.075, "manner": 0.15, "place": 0.225}
_PHONE_WEIGHT, _FURTHER_WEIGHT = 0.55, 0.02
_MOST_RIVALS = 100  # phones; tones can make hundreds, which would slow every search
_LAG_COST = 2.0  # a frame, times the tier's weight
_PAUSE_SHARE = 0.2  # of all frames
_LEAVING_CENTRE, _LEAVING_PAUSE = 0.3, 0.05  # the chance on each frame
_NEXT_PHONE_COST = 6.0  # with no transcript
# How long a subphone lasts in any language; longer if it is written so, or ends a phrase.
_FRAMES: dict[str | None, float] = {"vowel": 10, "release": 3, "voiced release": 2}
_OTHER_FRAMES, _LENGTHENING, _DURATION_SPREAD = 7, 1.5, 0.5


@dataclass(frozen=True, eq=False)
class Composer:
    """The last layer of a head, as a vector for each term; see `tiers.phonetics.terms`.

    A sum of vectors gives a state's log-likelihood ratio, whatever its frequency in any language.
    """

    encoder: Encoder
    hidden: Network  # whose rectified outputs the vectors weigh
    terms: Sequence[str]
    vectors: NDArray[np.float32]  # (terms, hidden units + 1), the last being a bias
    calibration: Calibration
    refiner: BoundaryRefiner  # of which the filters and weights serve every set of phones

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def compose(
        self, phones: Iterable[Phone], language: Iterable[Phone] = ()
    ) -> tuple[Decoder, BoundaryRefiner]:
        """For these phones, among the others of their `language`, and with the tiers of them all.

        Most transcripts of a language then share a decoder.
        """
        own = frozenset(phones).union(map(describe, COMMON_PHONES.split()))
        every = own.union(language)
        return self._composed(
            every if len(every) <= _MOST_RIVALS else own, tuple(further_tiers(every))
        )

    def head(self, terms: Iterable[tuple[str, ...]], log_priors: NDArray[np.float32]) -> Network:
        """The network whose pdfs have these terms."""
        last = np.stack(list(map(self._vector, terms)), axis=1)
        window, weights, biases = self.hidden.window, self.hidden.weights, self.hidden.biases
        return Network(window, [*weights, last[:-1]], [*biases, last[-1] + log_priors])

    def decoder(self, topology: Topology, inventory: Inventory) -> Decoder:
        """An untrained topology over the default tiers, made ready to use."""
        shares = [_STREAM_WEIGHTS.get(name, _FURTHER_WEIGHT) for name in inventory.tiers]
        weights = np.array([_PHONE_WEIGHT, *shares], np.float32)
        weights /= weights.sum()
        topology, log_priors = _with_usual_costs(topology, weights), _even_priors(topology)
        head = self.head(pdf_terms(topology, inventory), log_priors)
        parts = self.encoder, head, topology.stream_edges, log_priors, weights
        pairs = np.ones((len(inventory.phones),) * 2, np.float32)
        return Decoder(
            AcousticModel(*parts, calibration=self.calibration),
            topology,
            inventory,
            -_NEXT_PHONE_COST * pairs,
            durations=_usual_durations(topology, inventory),
            variant_odds=cautious(RARE_VARIANT * pairs, inventory),
        )

    @cached_property
    def _composed(self) -> Callable[..., tuple[Decoder, BoundaryRefiner]]:
        @lru_cache(maxsize=24)
        def composed(
            phones: frozenset[Phone], further: tuple[str, ...]
        ) -> tuple[Decoder, BoundaryRefiner]:
            topology, inventory = build_topology(default_tier_set(phones, further))
            classes = broad_classes(topology, inventory, IPA)
            kinds, offsets = junction_kinds(classes), np.zeros((len(classes), 2))
            refiner = replace(self.refiner, kinds=kinds, offsets=offsets)
            return self.decoder(topology, inventory), refiner

        return composed

    @cached_property
    def _vector(self) -> Callable[[tuple[str, ...]], NDArray[np.float32]]:
        """A term that training never met adds nothing."""
        rows = {term: row for row, term in enumerate(self.terms)}
        return lru_cache(maxsize=8192)(
            lambda terms: self.vectors[[rows[term] for term in terms if term in rows]].sum(0)
        )


def pdf_terms(topology: Topology, inventory: Inventory) -> list[tuple[str, ...]]:
    names, elements = inventory.elements, topology.element[:-1].tolist()
    streams = np.repeat(np.arange(topology.n_streams), np.diff(topology.stream_edges)).tolist()
    positions = [POSITIONS[position] for position in topology.positions[:-1].tolist()]
    return [
        element_terms(inventory.tiers[stream - 1], names[element], position)
        if stream
        else phone_terms(names[element], element - names.index(names[element]), position)
        for stream, element, position in zip(streams, elements, positions, strict=True)
    ]


def cautious(variant_odds: NDArray[np.float32], inventory: Inventory) -> NDArray[np.float32]:
    """The odds, made longer against hearing a vowel as another sound, or another as a vowel."""
    vowels = np.array(
        [bool(phone and phone.is_vowel) for phone in map(IPA.phone, inventory.phones)]
    )
    doubted = vowels[:, None] | vowels
    doubted[:, PAUSE_PHONE] = False
    return np.where(doubted, np.float32(VOWEL_CAUTION) * variant_odds, variant_odds)


def _even_priors(topology: Topology) -> NDArray[np.float32]:
    """Log priors for a language in which every subphone is as common as any other."""
    units = np.delete(topology.dictionary_units, 1)
    pdfs = topology.pdfs[np.ix_(units, np.append(units, CENTRE))]
    shares = np.where(units == PAUSE_PHONE, _PAUSE_SHARE * len(units), 1.0)
    frames = np.outer(shares, [*shares / shares.sum(), 1])
    frames = np.broadcast_to(frames[..., None, None], pdfs.shape)
    counts = np.bincount(pdfs.ravel(), frames.ravel(), topology.n_pdfs) + 0.3
    return np.log(counts * topology.n_streams / counts.sum(), dtype=np.float32)


def _usual_durations(topology: Topology, inventory: Inventory) -> Durations:
    classes = broad_classes(topology, inventory, IPA)
    frames = np.array([_FRAMES.get(name, _OTHER_FRAMES) for name in classes], np.float32)
    units = topology.dictionary_units[FIRST_SPEECH_PHONE:]
    for subphone, unit in enumerate(units, start=1):
        phone = IPA.phone(inventory.phones[topology.unit_phone[unit]])
        if phone and (phone.long or phone.glide) and topology.has_head[unit]:
            frames[subphone] *= _LENGTHENING
    after = np.log(frames)[:, None].repeat(len(frames), axis=1)
    after[:, PAUSE_PHONE] += np.log(_LENGTHENING)
    return Durations(np.zeros_like(after), after, np.full_like(frames, _DURATION_SPREAD))


def _with_usual_costs(topology: Topology, weights: NDArray[np.float32]) -> Topology:
    leaving = np.where(topology.positions == AT_CENTRE, _LEAVING_CENTRE, 0.5).astype(np.float32)
    leaving[topology.pdfs[PAUSE_PHONE, CENTRE, 0, 0]] = _LEAVING_PAUSE
    stay, leave = np.log1p(-leaving), np.log(leaving)
    stay[-1] = leave[-1] = 0  # garbage's cost is the lattice's business
    sizes = np.diff([*topology.unit_elements[PAUSE_PHONE], len(topology.lag_cost)])
    lag_cost = topology.lag_cost * (_LAG_COST * np.repeat(weights, sizes))[:, None, None]
    return topology._replace(stay=stay, leave=leave, lag_cost=lag_cost, hurry=HURRY)
