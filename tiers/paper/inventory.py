"""A model's labels and tiers, and the way from pronunciations to labels and back."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiers import excitation, non_obstruent, obstruent, transition
from tiers.errors import LexiconError
from tiers.paper.subphones import KINDS, inventory_of, parts_of
from tiers.paper.tier import Labelling, TierMapping
from tiers.phonetics.phone_sets import PhoneSet
from tiers.phonetics.phones import Phone, nearest

TIERS = (excitation.TIER, non_obstruent.TIER, obstruent.TIER, transition.TIER)
TIER_NAMES = tuple(tier.name for tier in TIERS)
LINEAR = "labels"  # the name of the linear system's one tier
SILENT = 0  # the number of silence, among the labels and on every tier


def phone_of(symbol: str, phone_set: PhoneSet) -> Phone:
    phone = phone_set.phone(symbol)
    if phone is None:
        raise LexiconError(
            f"the paper's tiers have no element for the phone {symbol!r}: write phones in "
            "ARPAbet, SAMPA or IPA, or train the default preset with tiers of your own"
        )
    return phone


class LabelInventory:
    """The sub-phonemic labels of a set of phones, numbered."""

    def __init__(self, phones: Iterable[Phone]) -> None:
        self.phones = sorted(set(phones), key=str)
        self.labels = inventory_of(self.phones)
        self._numbers = {label: number for number, label in enumerate(self.labels)}
        self._nearest: dict[Phone, tuple[Phone, ...]] = {}

    @cached_property
    def mappings(self) -> dict[str, TierMapping]:
        return {tier.name: TierMapping(tier, self.labels) for tier in TIERS}

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """What the symbols of each tier are called, the linear labels first."""
        elements = {tier.name: list(tier.elements) for tier in TIERS}
        return {LINEAR: [label.name for label in self.labels]} | elements

    def parts(self, symbols: Iterable[str], phone_set: PhoneSet) -> list[list[int]]:
        """The labels of each symbol of a word. A foreign phone has those of the nearest ones."""
        spoken = [self._said_as(phone_of(symbol, phone_set)) for symbol in symbols]
        parts = iter(parts_of([phone for phones in spoken for phone in phones]))
        return [[self._numbers[label] for _ in each for label in next(parts)] for each in spoken]

    def string(self, symbols: Iterable[str], phone_set: PhoneSet) -> tuple[int, ...]:
        return tuple(label for part in self.parts(symbols, phone_set) for label in part)

    def after_pause(self, string: Sequence[int]) -> Sequence[int]:
        """Without the gap of an initial stop, which cannot be told from the pause."""
        return string[1:] if len(string) > 1 and self.labels[string[0]].kind == "gap" else string

    def unreleased(self, string: Sequence[int]) -> Sequence[int]:
        """Without the burst of a final stop, as a word often is before the next."""
        return (
            string[:-1] if len(string) > 2 and self.labels[string[-1]].kind == "burst" else string
        )

    def mapped_down(self, linear: Labelling) -> dict[str, Labelling]:
        """A linear labelling, and the four tiers that it implies."""
        tiers = {name: mapping.segments(linear) for name, mapping in self.mappings.items()}
        return {LINEAR: linear} | tiers

    def phone_starts(self, string: NDArray[np.int32]) -> NDArray[np.int64]:
        """The places in a string of labels where a new phone, or a pause, begins."""
        phones = np.unique([label.phone.ipa for label in self.labels], return_inverse=True)[1]
        order = np.array([KINDS.index(label.kind) for label in self.labels])
        continues = (np.diff(phones[string]) == 0) & (np.diff(order[string]) > 0)
        return np.flatnonzero(np.append(True, ~continues))

    def _said_as(self, phone: Phone) -> tuple[Phone, ...]:
        if phone not in self._nearest:
            self._nearest[phone] = nearest(phone, self.phones)
        return self._nearest[phone]
