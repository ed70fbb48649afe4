"""The tables from which the joint search builds its states.

A phone is made of *units*: one for each subphone (a closure, a release), and one more for each
variant of a subphone (a devoiced closure). A unit has a centre state, and a head and a tail state
that depend on its neighbours. A *stream* is the phones (stream 0) or one tier; every state reads
one pdf, which is a column of the scores, in each stream.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.phonetics.tier_set import PAUSE, SILENCE, TierSet

# Phones, and units, 0 and 1. Garbage is sound that the transcript does not account for.
PAUSE_PHONE, GARBAGE_PHONE, FIRST_SPEECH_PHONE = 0, 1, 2
CENTRE = -1  # in place of the second unit of a junction
LEADS, TRAILS = 0, 1
AT_CENTRE, AT_TAIL, AT_HEAD = range(3)
HURRY = -7.0  # the usual weight of passing over a head or a tail


class Topology(NamedTuple):
    """Log weights are -inf where a step is not allowed."""

    first_unit: NDArray[np.int32]  # phone p has the units first_unit[p]:first_unit[p + 1]
    has_head: NDArray[np.bool_]  # (units,)
    has_tail: NDArray[np.bool_]
    within: NDArray[np.float32]  # (units, units): weight of a step inside a phone
    across: NDArray[np.float32]  # (units, units): and from one phone to the next
    # (a, b, side, stream): side 0 is a's tail before b, side 1 is b's head after a.
    # b = CENTRE gives a's centre, on both sides.
    pdfs: NDArray[np.int32]
    element: NDArray[np.int32]  # (pdfs,): an index into the elements of all streams
    stay: NDArray[np.float32]  # (pdfs,): weight of a self-loop, read in stream 0
    leave: NDArray[np.float32]
    # (element, next element, LEADS or TRAILS): cost a frame, never negative, of being on the
    # other side of a junction than the phones are; inf for a tier that keeps in step.
    lag_cost: NDArray[np.float32]
    hurry: float = -np.inf  # weight of passing over a head or a tail, as fast speech must

    @property
    def n_streams(self) -> int:
        return int(self.pdfs.shape[3])

    @property
    def n_pdfs(self) -> int:
        """Not counting the last, which garbage reads."""
        return len(self.element) - 1

    @property
    def unit_phone(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.first_unit) - 1), np.diff(self.first_unit))

    @property
    def unit_elements(self) -> NDArray[np.int32]:
        """(units, streams)"""
        return self.element[self.pdfs[:, CENTRE, 0]]

    @property
    def dictionary_units(self) -> NDArray[np.int64]:
        """The first unit of each subphone, which is the one that is no variant."""
        return np.flatnonzero(np.diff(self.unit_elements[:, 0], prepend=-1))

    @property
    def stream_edges(self) -> NDArray[np.int32]:
        """Stream k owns the pdfs edges[k]:edges[k + 1]; those of one element are adjacent."""
        starts = np.searchsorted(self.element[:-1], self.unit_elements[PAUSE_PHONE])
        return np.append(starts, self.n_pdfs).astype(np.int32)

    @property
    def positions(self) -> NDArray[np.int64]:
        """For each pdf, whether it is read AT_CENTRE of its element, AT_TAIL or AT_HEAD."""
        positions = np.zeros(len(self.element), np.int64)
        positions[self.pdfs[:, :CENTRE, 0]] = AT_TAIL
        positions[self.pdfs[:, :CENTRE, 1]] = AT_HEAD
        positions[self.pdfs[:, CENTRE]] = AT_CENTRE
        return positions

    def with_pdfs(self, leaves: NDArray[np.integer]) -> Topology:
        """Give a pdf to every (element, leaf) in use, `leaves` being shaped like `pdfs`.

        Leaf 0 is the element's centre. Durations go back to their defaults.
        """
        span = int(leaves.max()) + 1
        keys = self.element[self.pdfs] * span + leaves
        used = np.bincount(keys.ravel()) > 0
        even_odds = np.full(used.sum(), np.log(0.5), np.float32)
        return self._replace(
            pdfs=(np.cumsum(used, dtype=np.int32) - 1)[keys],
            element=(np.flatnonzero(used) // span).astype(np.int32),
            stay=even_odds,
            leave=even_odds.copy(),
        )

    def positional_leaves(self) -> NDArray[np.int32]:
        """Leaves that ignore context: AT_TAIL where an element ends, AT_HEAD where one starts."""
        elements = self.unit_elements.copy()
        elements[GARBAGE_PHONE] = elements[PAUSE_PHONE]
        changes = (elements[:, None] != elements[None, :]) & self.lagging
        changes[..., 0] = True
        leaves = np.zeros(self.pdfs.shape, np.int32)
        leaves[:, :CENTRE, 0] = AT_TAIL * (changes & self.has_tail[:, None, None])
        leaves[:, :CENTRE, 1] = AT_HEAD * (changes & self.has_head[None, :, None])
        return leaves

    @property
    def lagging(self) -> NDArray[np.bool_]:
        """For each stream, whether it may cross a junction in its own time."""
        silences = self.unit_elements[PAUSE_PHONE]
        return np.isfinite(self.lag_cost[silences, silences, LEADS])


class Inventory(NamedTuple):
    """The names of what a topology numbers."""

    phones: list[str]  # the pause and garbage first
    tiers: list[str]  # streams 1 and up
    elements: list[str]  # of all streams, in the streams' order


class _Unit(NamedTuple):
    phone: int
    subphone: int
    elements: tuple[str, ...]
    after: frozenset[str]
    before: frozenset[str]
    is_variant: bool


_VARIANT_WEIGHT = -2.0  # until training has counted how often each happens
_FIRST_LAG_COST = 1.0


def build_topology(tier_set: TierSet, *, with_tiers: bool = True) -> tuple[Topology, Inventory]:
    """An untrained topology. Without tiers it is the linear system on the same subphones."""
    phones = [PAUSE, PAUSE, *tier_set.phones]
    kept = tier_set.tiers if with_tiers else ()
    silent = (SILENCE,) * len(kept)
    units = [_Unit(p, 0, silent, frozenset(), frozenset(), False) for p in (0, 1)]
    for index in range(FIRST_SPEECH_PHONE, len(phones)):
        units += _units_of(tier_set, phones[index], index, with_tiers)
    subphones = [[silent], [silent], *map(tier_set.parts, tier_set.phones)]

    names: list[str] = []
    elements = np.empty((len(units), 1 + len(kept)), np.int32)
    for stream in range(1 + len(kept)):
        keys = [u.elements[stream - 1] if stream else (max(u.phone, 1), u.subphone) for u in units]
        numbers = {key: len(names) + n for n, key in enumerate(dict.fromkeys(keys))}
        elements[:, stream] = [numbers[key] for key in keys]
        names += [key if isinstance(key, str) else phones[key[0]] for key in numbers]
    lag_cost = np.full((len(names) + 1, len(names) + 1, 2), _FIRST_LAG_COST, np.float32)
    lag_cost[elements[:, [False, *(tier.in_step for tier in kept)]]] = np.inf
    elements[GARBAGE_PHONE] = len(names)

    # Until `with_pdfs`, a pdf is an element.
    pdfs = np.empty((len(units), len(units) + 1, 2, elements.shape[1]), np.int32)
    pdfs[:] = elements[:, None, None]
    pdfs[:, :CENTRE, 1] = elements[None]
    owner, subphone = np.array([(unit.phone, unit.subphone) for unit in units]).T
    follows = (owner[:, None] == owner) & (subphone[:, None] + 1 == subphone)
    within = np.where(follows, [_VARIANT_WEIGHT * unit.is_variant for unit in units], -np.inf)
    enter, leave = (
        np.array([_edge_weights(tier_set, u, subphones[u.phone], phones, side) for u in units])
        for side in ("after", "before")
    )
    unused = np.empty(0, np.float32)
    topology = Topology(
        first_unit=np.searchsorted(owner, range(len(phones) + 1)).astype(np.int32),
        has_head=(subphone == 0) & (owner != GARBAGE_PHONE),
        has_tail=~follows.any(1) & (owner != GARBAGE_PHONE),
        within=within.astype(np.float32),
        across=np.ascontiguousarray(leave[:, owner] + enter[:, owner].T, np.float32),
        pdfs=pdfs,
        element=np.arange(len(names) + 1, dtype=np.int32),
        stay=unused,
        leave=unused,
        lag_cost=lag_cost,
    )
    leaves = topology.positional_leaves()
    return topology.with_pdfs(leaves), Inventory(phones, [tier.name for tier in kept], names)


def _units_of(tier_set: TierSet, phone: str, index: int, with_tiers: bool) -> list[_Unit]:
    anywhere: frozenset[str] = frozenset()
    units = []
    for subphone, row in enumerate(tier_set.parts(phone)):
        choices = [
            [(element, anywhere, anywhere, False)]
            + [
                (rule.said, rule.after, rule.before, True)
                for rule in tier.departures
                if rule.said and rule.element == element and phone in rule.phones
            ]
            for tier, element in zip(tier_set.tiers, row, strict=True)
            if with_tiers
        ]
        for choice in product(*choices):
            after = anywhere.union(*(option[1] for option in choice))
            before = anywhere.union(*(option[2] for option in choice))
            said = tuple(option[0] for option in choice)
            units.append(_Unit(index, subphone, said, after, before, any(o[3] for o in choice)))
    return units


def _edge_weights(
    tier_set: TierSet,
    unit: _Unit,
    subphones: Sequence[tuple[str, ...]],
    phones: Sequence[str],
    side: str,
) -> list[float]:
    """The weight of the unit being its phone's first `after`, or last `before`, each phone."""
    omitted = subphones[: unit.subphone] if side == "after" else subphones[unit.subphone + 1 :]
    neighbours = set(getattr(unit, side) or phones)
    for row in omitted:
        neighbours &= {
            neighbour
            for tier, element in zip(tier_set.tiers, row, strict=True)
            for rule in tier.departures
            if rule.said is None and rule.element == element and phones[unit.phone] in rule.phones
            for neighbour in getattr(rule, side) or phones
        }
    weight = _VARIANT_WEIGHT * (len(omitted) + (unit.is_variant and side == "after"))
    return [weight if phone in neighbours else -np.inf for phone in phones]
