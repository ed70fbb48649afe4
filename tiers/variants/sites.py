"""The places in an aligned utterance where rules could apply, each with what the sound says."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from tiers.alignment.aligner import Searched, Setup
from tiers.alignment.segments import PAUSE_SYMBOL, UNSAID
from tiers.phonetics.phone_sets import CUSTOM, IPA
from tiers.phonetics.phones import Phone
from tiers.search.topology import FIRST_SPEECH_PHONE
from tiers.variants.evidence import EncodedSound, VariantCues, Vicinity
from tiers.variants.matching import SILENT, UNKNOWN, WORD_EDGE, Match, Matcher
from tiers.variants.probability import WEIGHTS, evidence, kind_of
from tiers.variants.rules import PAUSE, Rules, Symbols

_NEIGHBOURS = 2  # phones on either side whose boundaries may move in a forced choice
_REACH = 30  # frames of them, at the most
_NOISE = "noise"


class RuleSite(NamedTuple):
    """The symbols `start:stop` of a word's pronunciation may have been said as `result`."""

    rule: str
    word: int
    pronunciation: Symbols
    start: int
    stop: int
    result: Symbols
    before: str
    after: str
    kind: str
    cues: (
        VariantCues | None
    )  # None if the model cannot tell the two apart, or the word was not heard

    @property
    def evidence(self) -> float:
        if self.cues is None:
            return nan
        return evidence(self.kind, self.cues, inserted=self.start == self.stop)


class _Item(NamedTuple):
    symbol: str
    row: int  # its first in the segments
    word: int = -1
    position: int = 0


def _items(searched: Searched) -> list[_Item]:
    """The utterance as a matcher reads it, from a pause to a pause."""
    segments = searched.segments
    symbols, keys = segments.symbols
    garbage = np.append(searched.found.untranscribed, False)[segments.heard].tolist()
    items, last_key = [_Item(SILENT, 0)], -1
    for row, (word, key) in enumerate(zip(segments.words.tolist(), keys.tolist(), strict=True)):
        if key < 0 or segments.tokens[word].noise:
            silent = symbols[key] == PAUSE_SYMBOL if key >= 0 else not garbage[row]
            item = _Item(SILENT if silent else UNKNOWN, row)
        elif key != last_key:
            item = _Item(
                symbols[key], row, word, (items[-1].position + 1) * (word == items[-1].word)
            )
        else:
            continue
        if item.word != items[-1].word:
            items.append(_Item(WORD_EDGE, row))
        items.append(item)
        last_key = key
    closing = [WORD_EDGE] * (items[-1].word >= 0) + [SILENT]
    return items + [_Item(symbol, len(keys)) for symbol in closing]


@dataclass(frozen=True)
class SiteFinder:
    matcher: Matcher
    # Parts that also have these phones, if the model can compose them.
    setup_with: Callable[[Iterable[Phone]], Setup | None]

    @classmethod
    def of(
        cls, rules: Rules, setup: Setup, setup_with: Callable[[Iterable[Phone]], Setup | None]
    ) -> SiteFinder:
        """Symbols of the user's own are known by the model's tiers alone."""
        topology, inventory = setup.decoder.topology, setup.decoder.inventory
        if (written := setup.phone_map.written) != CUSTOM:
            return cls(Matcher(rules, written), setup_with)
        names = np.array([*inventory.elements, ""])[topology.unit_elements[:, 1:]]
        vowels = {inventory.phones[p] for p in topology.unit_phone[(names == "vowel").any(1)]}
        return cls(Matcher(rules, written, inventory.phones, vowels), setup_with)

    def sites(self, searched: Searched, sound: EncodedSound) -> Iterator[RuleSite]:
        segments, items = searched.segments, _items(searched)
        written, symbols = segments.phone_map.written, [item.symbol for item in items]
        heard = np.append(0, np.cumsum(segments.heard != UNSAID)).tolist()
        vicinities: dict[object, Vicinity] = {}
        for match in self.matcher.matches(symbols):
            rule, start, stop, result = match
            if start == stop and symbols[start] == WORD_EDGE:  # at the end of the word before
                owner = items[start - 1]._replace(position=items[start - 1].position + 1)
            else:
                owner = items[start]
            number = segments.origin["pronunciation"][items[start - (owner != items[start])].row]
            pronunciation = segments.tokens[owner.word].pronunciations[number]
            before, after = _neighbour(symbols, start - 1, -1), _neighbour(symbols, stop, 1)
            kind = kind_of(
                *([written.phone(s) for s in side] for side in (symbols[start:stop], result))
            )
            phones = range(heard[items[start].row], heard[items[stop].row])
            cues = None
            if len(phones) == items[stop].row - items[start].row:
                cues = self._cues(searched, sound, match, phones, kind, after, vicinities)
            place = owner.position, owner.position + stop - start
            yield RuleSite(
                rule, owner.word, pronunciation, *place, result, before, after, kind, cues
            )

    def _cues(
        self,
        searched: Searched,
        sound: EncodedSound,
        match: Match,
        phones: range,
        kind: str,
        following: str,
        vicinities: dict[object, Vicinity],
    ) -> VariantCues | None:
        found, decoder, phone_map = searched.found, searched.decoder, searched.segments.phone_map
        edges, first, stop = found.edges, phones.start, phones.stop
        start = max(edges[max(first - _NEIGHBOURS, 0)], edges[first] - _REACH)
        end = min(edges[min(stop + _NEIGHBOURS, len(found.phones))], edges[stop] + _REACH)
        # A neighbour that has only a frame or two inside is left out.
        low = min(int(edges.searchsorted(start + 2, "right")) - 1, first)
        high = max(int(edges.searchsorted(end - 2)), stop)
        string = found.phones[low:high].tolist()
        if "contrast" in WEIGHTS[kind] and (setup := self._composed(searched, match.result)):
            names, decoder = decoder.inventory.phones, setup.decoder
            phone_map = setup.phone_map.with_ipa()
            string = [
                p if p < FIRST_SPEECH_PHONE else decoder.inventory.phones.index(names[p])
                for p in string
            ]
        kept, changed = string[first - low : stop - low], phone_map.string(match.result)
        if "contrast" in WEIGHTS[kind] and kept == changed:
            return None
        if (key := (first, stop, decoder)) not in vicinities:
            if len(vicinities) > 8:
                vicinities.clear()
            beside = string[: first - low], string[stop - low :]
            vicinities[key] = Vicinity(decoder, sound, slice(int(start), int(end)), *beside)
        return vicinities[key].cues(kept, changed, pause=following == PAUSE)

    def _composed(self, searched: Searched, result: Symbols) -> Setup | None:
        """Other parts, if the decoder lacks a phone of the result."""
        phones = [*filter(None, map(searched.segments.phone_map.written.phone, result))]
        names = searched.decoder.inventory.phones[FIRST_SPEECH_PHONE:]
        if all(phone.ipa in names for phone in phones):
            return None
        known = [phone for name in names if (phone := IPA.phone(name)) and phone.ipa == name]
        return self.setup_with(phones + known) if len(known) == len(names) else None


def _neighbour(symbols: list[str], at: int, step: int) -> str:
    symbol = symbols[at + step] if symbols[at] == WORD_EDGE else symbols[at]
    return {SILENT: PAUSE, UNKNOWN: _NOISE}.get(symbol, symbol)
