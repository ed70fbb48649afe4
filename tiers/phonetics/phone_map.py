"""From the symbols of a lexicon or a label file to a model's numbered phones."""

import math
from collections.abc import Iterable, Sequence
from copy import copy

from tiers.errors import LexiconError
from tiers.phonetics.phone_sets import CUSTOM, IPA, PhoneSet
from tiers.phonetics.phones import Phone, nearest
from tiers.phonetics.tier_set import PAUSE
from tiers.phonetics.transcript import Token


class _OrIPA(PhoneSet):
    def phone(self, symbol: str) -> Phone | None:
        return PhoneSet(self.name).phone(symbol) or IPA.phone(symbol)


class PhoneMap:
    """Reads symbols of the phone set `written` as indices into `phones`, which are in `native`.

    A symbol that the model lacks is read as the nearest phone or phones that it has.
    """

    def __init__(self, phones: Sequence[str], native: PhoneSet, written: PhoneSet) -> None:
        self.written = written
        self._pause = phones.index(PAUSE)
        self._numbers = {name: n for n, name in enumerate(phones) if name != PAUSE}
        self._by_sound: dict[Phone, int] = {}
        for name, number in self._numbers.items():
            if phone := native.phone(name):
                self._by_sound.setdefault(phone, number)
        self._by_name = native == written or not self._by_sound
        self._seen: dict[str, tuple[int, ...]] = {}

    def __getitem__(self, symbol: str) -> tuple[int, ...]:
        if symbol not in self._seen:
            self._seen[symbol] = self._read(symbol)
        return self._seen[symbol]

    def with_ipa(self) -> PhoneMap:
        """A map that also reads IPA, as people write it for what their alphabet lacks."""
        if self.written in (IPA, CUSTOM):
            return self
        extended = copy(self)
        extended.written, extended._seen = _OrIPA(self.written.name), dict(self._seen)
        return extended

    def string(self, symbols: Iterable[str]) -> list[int]:
        return [number for symbol in symbols for number in self[symbol]]

    def words(self, tokens: Iterable[Token]) -> list[list[tuple[list[int], float]]]:
        """Each token's pronunciations with their log weights, as a lattice takes them."""
        return [
            [([self._pause], 0.0)] if token.pause else self._pronunciations(token)
            for token in tokens
        ]

    def _pronunciations(self, token: Token) -> list[tuple[list[int], float]]:
        weighted = zip(token.pronunciations, token.weights, strict=True)
        return [
            # Of variants that sound alike to the model, the lexicon's first should win.
            (self.string(symbols), math.log(max(weight, 1e-9)) - 0.01 * rank)
            for rank, (symbols, weight) in enumerate(weighted)
        ]

    def _read(self, symbol: str) -> tuple[int, ...]:
        for name in (symbol, self.written.bare(symbol)) if self._by_name else ():
            if name in self._numbers:
                return (self._numbers[name],)
        phone = self.written.phone(symbol)
        if phone is None or not self._by_sound:
            raise LexiconError(
                f"the model has no phone for the symbol {symbol!r} ({self.written.name}): correct "
                "the symbol, name its set with --phone-set, or train a model with this lexicon"
            )
        return tuple(self._by_sound[each] for each in nearest(phone, self._by_sound))
