"""The tables from which the joint search builds its states.

A phone is made of *units*: one for each part (a closure, a release), and one more for each way in
which a part may depart from the dictionary. A unit has a hub state, and a head and a tail state
that depend on its neighbours. A *stream* is the phones (stream 0) or one tier; every state reads
one score column in each stream.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiers.phonetics.tier_set import PAUSE, SILENCE, TierSet

# Phones, and units, 0 and 1. A gap is sound that the transcript does not account for.
PAUSE_PHONE, GAP_PHONE, FIRST_SPEECH_PHONE = 0, 1, 2
HUB = -1  # in place of the second unit of a junction
LEADS, TRAILS = 0, 1


class Topology(NamedTuple):
    """Log weights are -inf where a step is not allowed."""

    first_unit: NDArray[np.int32]  # phone p has the units first_unit[p]:first_unit[p + 1]
    has_head: NDArray[np.bool_]  # (units,)
    has_tail: NDArray[np.bool_]
    within: NDArray[np.float32]  # (units, units): weight of a step inside a phone
    across: NDArray[np.float32]  # (units, units): and from one phone to the next
    # (a, b, side, stream): side 0 is a's tail before b, side 1 is b's head after a.
    # b = HUB gives a's hub, on both sides.
    columns: NDArray[np.int32]
    element: NDArray[np.int32]  # (columns,): an index into the elements of all streams
    stay: NDArray[np.float32]  # (columns,): weight of a self-loop, read in stream 0
    leave: NDArray[np.float32]
    # (element, next element, LEADS or TRAILS): cost a frame, never negative, of being on the
    # other side of a junction than the phones are.
    lag_cost: NDArray[np.float32]

    @property
    def n_streams(self) -> int:
        return int(self.columns.shape[3])

    @property
    def n_columns(self) -> int:
        """Not counting the last column, which a gap reads."""
        return len(self.element) - 1

    @property
    def unit_phone(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.first_unit) - 1), np.diff(self.first_unit))

    @property
    def unit_elements(self) -> NDArray[np.int32]:
        """(units, streams)"""
        return self.element[self.columns[:, HUB, 0]]

    @property
    def dictionary_units(self) -> NDArray[np.int64]:
        """The first unit of each phone part, which is the one that departs from nothing."""
        return np.flatnonzero(np.diff(self.unit_elements[:, 0], prepend=-1))

    @property
    def stream_edges(self) -> NDArray[np.int32]:
        """Stream k owns the columns edges[k]:edges[k + 1]; those of one element are adjacent."""
        starts = np.searchsorted(self.element[:-1], self.unit_elements[PAUSE_PHONE])
        return np.append(starts, self.n_columns).astype(np.int32)

    def with_columns(self, leaves: NDArray[np.int64]) -> Topology:
        """Give a column to every (element, leaf) in use, `leaves` being shaped like `columns`.

        Leaf 0 is the element's hub. Durations go back to their defaults.
        """
        own = self.element[self.columns].astype(np.int64)
        span = int(leaves.max()) + 1
        keys, columns = np.unique(own * span + leaves, return_inverse=True)
        even_odds = np.full(len(keys), np.log(0.5), np.float32)
        return self._replace(
            columns=columns.reshape(own.shape).astype(np.int32),
            element=(keys // span).astype(np.int32),
            stay=even_odds,
            leave=even_odds.copy(),
        )

    def positional_leaves(self) -> NDArray[np.int64]:
        """Leaves that ignore context: 1 where an element ends, 2 where one starts, else 0."""
        elements = self.unit_elements.copy()
        elements[GAP_PHONE] = elements[PAUSE_PHONE]
        changes = elements[:, None] != elements[None, :]
        changes[..., 0] = True
        leaves = np.zeros(self.columns.shape, np.int64)
        leaves[:, :HUB, 0] = 1 * (changes & self.has_tail[:, None, None])
        leaves[:, :HUB, 1] = 2 * (changes & self.has_head[None, :, None])
        return leaves


class Inventory(NamedTuple):
    """The names of what a topology numbers."""

    phones: list[str]  # the pause and the gap first
    tiers: list[str]  # streams 1 and up
    elements: list[str]  # of all streams, in the streams' order


class _Unit(NamedTuple):
    phone: int
    part: int
    elements: tuple[str, ...]
    after: frozenset[str]
    before: frozenset[str]
    departs: bool


_DEPARTURE_WEIGHT = -2.0  # until training has counted how often each happens
_FIRST_LAG_COST = 1.0


def build_topology(tier_set: TierSet, *, with_tiers: bool = True) -> tuple[Topology, Inventory]:
    """An untrained topology. Without tiers it is the linear system on the same phone parts."""
    phones = [PAUSE, PAUSE, *tier_set.phones]
    kept = tier_set.tiers if with_tiers else ()
    silent = (SILENCE,) * len(kept)
    units = [_Unit(p, 0, silent, frozenset(), frozenset(), False) for p in (0, 1)]
    for index in range(FIRST_SPEECH_PHONE, len(phones)):
        units += _units_of(tier_set, phones[index], index, with_tiers)
    n_parts = [1, 1, *(len(tier_set.parts(phone)) for phone in tier_set.phones)]

    names: list[str] = []
    elements = np.empty((len(units), 1 + len(kept)), np.int32)
    for stream in range(1 + len(kept)):
        keys = [u.elements[stream - 1] if stream else (max(u.phone, 1), u.part) for u in units]
        numbers = {key: len(names) + n for n, key in enumerate(dict.fromkeys(keys))}
        elements[:, stream] = [numbers[key] for key in keys]
        names += [key if isinstance(key, str) else phones[key[0]] for key in numbers]
    elements[GAP_PHONE] = len(names)

    # Until `with_columns`, a column is an element.
    columns = np.empty((len(units), len(units) + 1, 2, elements.shape[1]), np.int32)
    columns[:] = elements[:, None, None]
    columns[:, :HUB, 1] = elements[None]
    within, across = _steps(tier_set, units, phones, n_parts)
    unused = np.empty(0, np.float32)
    topology = Topology(
        first_unit=np.searchsorted([u.phone for u in units], range(len(phones) + 1)).astype("i4"),
        has_head=np.array([u.part == 0 and u.phone != GAP_PHONE for u in units]),
        has_tail=np.array([u.part == n_parts[u.phone] - 1 and u.phone != GAP_PHONE for u in units]),
        within=within,
        across=across,
        columns=columns,
        element=np.arange(len(names) + 1, dtype=np.int32),
        stay=unused,
        leave=unused,
        lag_cost=np.full((len(names) + 1, len(names) + 1, 2), _FIRST_LAG_COST, np.float32),
    )
    leaves = topology.positional_leaves()
    return topology.with_columns(leaves), Inventory(phones, [tier.name for tier in kept], names)


def _units_of(tier_set: TierSet, phone: str, index: int, with_tiers: bool) -> list[_Unit]:
    anywhere: frozenset[str] = frozenset()
    units = []
    for part, row in enumerate(tier_set.parts(phone)):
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
            units.append(_Unit(index, part, said, after, before, any(o[3] for o in choice)))
    return units


def _steps(
    tier_set: TierSet, units: Sequence[_Unit], phones: Sequence[str], n_parts: Sequence[int]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    def omissible(phone: int, parts: range, side: str, neighbour: str) -> bool:
        return all(
            any(
                rule.said is None
                and phones[phone] in rule.phones
                and rule.element == tier_set.parts(phones[phone])[part][t]
                and neighbour in (getattr(rule, side) or {neighbour})
                for t, tier in enumerate(tier_set.tiers)
                for rule in tier.departures
            )
            for part in parts
        )

    def edge_weight(unit: _Unit, side: str, neighbour: str) -> float:
        count = n_parts[unit.phone]
        skipped = range(unit.part) if side == "after" else range(unit.part + 1, count)
        fits = neighbour in (getattr(unit, side) or {neighbour})
        if not fits or not omissible(unit.phone, skipped, side, neighbour):
            return -np.inf
        return _DEPARTURE_WEIGHT * (len(skipped) + (unit.departs and side == "after"))

    owner = [unit.phone for unit in units]
    enter = np.array([[edge_weight(u, "after", p) for u in units] for p in phones], np.float32)
    leave = np.array([[edge_weight(u, "before", p) for p in phones] for u in units], np.float32)
    within = np.full((len(units), len(units)), -np.inf, np.float32)
    for (i, a), (j, b) in product(enumerate(units), repeat=2):
        if a.phone == b.phone and b.part == a.part + 1:
            within[i, j] = _DEPARTURE_WEIGHT * b.departs
    return within, leave[:, owner] + enter[owner]
