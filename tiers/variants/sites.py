"""The places in an aligned utterance where rules could apply, each with what the sound says."""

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
from tiers.variants.matching import SILENT, UNKNOWN, WORD_EDGE, Matcher
from tiers.variants.probability import WEIGHTS, evidence, kind_of
from tiers.variants.rules import PAUSE, Rules, Symbols

_NEIGHBOURS = 2  # phones on either side whose boundaries may move in a forced choice
_REACH = 30  # frames of them, at the most
_NOISE = "noise"

# Gives parts that have these phones, if the model can compose them.
SetupWith = Callable[[Iterable[Phone]], Setup | None]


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
    setup_with: SetupWith

    @classmethod
    def of(cls, rules: Rules, setup: Setup, setup_with: SetupWith) -> SiteFinder:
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
        judge = _Judge(searched, sound, self.setup_with)
        for rule, start, stop, result in self.matcher.matches(symbols):
            at_end = symbols[start] == WORD_EDGE  # an insertion after a word's last phone
            _, row, word, position = items[start - at_end]
            number = segments.origin["pronunciation"][row]
            place = position + at_end, position + at_end + stop - start
            before, after = _neighbour(symbols, start - 1, -1), _neighbour(symbols, stop, 1)
            kind = kind_of(
                [*map(written.phone, symbols[start:stop])], [*map(written.phone, result)]
            )
            phones, cues = range(heard[items[start].row], heard[items[stop].row]), None
            if len(phones) == items[stop].row - items[start].row and segments.heard[row] != UNSAID:
                cues = judge.cues(phones, result, kind, pause=after == PAUSE)
            pronunciation = segments.tokens[word].pronunciations[number]
            yield RuleSite(rule, word, pronunciation, *place, result, before, after, kind, cues)


class _Judge:
    """Makes the forced choices of one utterance. Rules for one phone share their searches."""

    def __init__(self, searched: Searched, sound: EncodedSound, setup_with: SetupWith) -> None:
        self._searched, self._sound, self._setup_with = searched, sound, setup_with
        found = searched.found
        spoken = found.posteriors[np.repeat(found.spoken, found.lengths), 0]
        self._clarity = float(spoken.sum() / max(len(spoken), 1))
        self._last: tuple[object, Vicinity] | None = None

    def cues(self, phones: range, result: Symbols, kind: str, *, pause: bool) -> VariantCues | None:
        """For these phones of the hypothesis; None if the model takes the result for the same."""
        searched, first, stop = self._searched, phones.start, phones.stop
        found, decoder, phone_map = searched.found, searched.decoder, searched.segments.phone_map
        edges, by_contrast = found.edges, "contrast" in WEIGHTS[kind]
        start = max(edges[max(first - _NEIGHBOURS, 0)], edges[first] - _REACH)
        end = min(edges[min(stop + _NEIGHBOURS, len(found.phones))], edges[stop] + _REACH)
        # A neighbour that has only a frame or two inside is left out.
        low = min(int(edges.searchsorted(start + 2, "right")) - 1, first)
        high = max(int(edges.searchsorted(end - 2)), stop)
        string = found.phones[low:high].tolist()
        if by_contrast and (setup := self._composed(result)):
            names, decoder = decoder.inventory.phones, setup.decoder
            phone_map, numbers = setup.phone_map.with_ipa(), decoder.inventory.phones.index
            string = [p if p < FIRST_SPEECH_PHONE else numbers(names[p]) for p in string]
        kept, changed = string[first - low : stop - low], phone_map.string(result)
        if by_contrast and kept == changed:
            return None
        if self._last is None or self._last[0] != (first, stop, decoder):
            frames, beside = (
                slice(int(start), int(end)),
                (string[: first - low], string[stop - low :]),
            )
            self._last = (first, stop, decoder), Vicinity(decoder, self._sound, frames, *beside)
        return self._last[1].cues(kept, changed, pause=pause, clarity=self._clarity)

    def _composed(self, result: Symbols) -> Setup | None:
        """Other parts, if the decoder lacks a phone of the result."""
        phones = [*filter(None, map(self._searched.segments.phone_map.written.phone, result))]
        names = self._searched.decoder.inventory.phones[FIRST_SPEECH_PHONE:]
        if all(phone.ipa in names for phone in phones):
            return None
        known = [phone for name in names if (phone := IPA.phone(name)) and phone.ipa == name]
        return self._setup_with(phones + known) if len(known) == len(names) else None


def _neighbour(symbols: list[str], at: int, step: int) -> str:
    symbol = symbols[at + step] if symbols[at] == WORD_EDGE else symbols[at]
    return {SILENT: PAUSE, UNKNOWN: _NOISE}.get(symbol, symbol)
