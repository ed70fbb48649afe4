"""Searching one corrected stretch: a search between each two times that are fixed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.alignment.aligner import Aligner, Searched
from tiers.alignment.first_pass import forced, phone_counts
from tiers.alignment.segments import NOISE_PHONE, PAUSE_SYMBOL, Segments
from tiers.annotation import Interval, Tier
from tiers.errors import LexiconError, SearchError
from tiers.io.audio import Audio
from tiers.phonetics.phone_map import PhoneMap
from tiers.phonetics.phone_sets import is_noise, is_pause
from tiers.phonetics.syllables import syllabify
from tiers.phonetics.transcript import Token
from tiers.realignment.edits import Span
from tiers.realignment.slots import NO_WORD, Slot
from tiers.search.lattice import BETWEEN_WORDS, NOISE, ORIGIN
from tiers.search.topology import GARBAGE_PHONE, PAUSE_PHONE
from tiers.util.clock import FRAMES

_CONTEXT = 2.0  # seconds on each side that the encoder also hears
_ROOMY = 6  # frames in which any phone fits
_UNMOVED = 0.015  # seconds: a boundary found this near to where it was stays there


class Retimer:
    """The sound of one region, and the tiers that its slots give."""

    def __init__(self, aligner: Aligner, audio: Audio, region: Span) -> None:
        self._aligner, self._region = aligner, region
        self._first = int(FRAMES.frames(max(min(region[0], audio.duration) - _CONTEXT, 0)))
        end = min(region[1] + _CONTEXT, audio.duration)
        self._audio = audio.between(float(FRAMES.seconds(self._first)), end)
        self._heard: dict[object, NDArray[np.float32]] = {}

    def _scores(
        self, tokens: Sequence[Token], start: float, end: float
    ) -> tuple[NDArray[np.float32], Audio]:
        acoustics = self._aligner.setup_for(tokens).decoder.acoustics
        if acoustics not in self._heard:
            self._heard[acoustics] = acoustics.listen(self._audio.samples)[:]
        scores = self._heard[acoustics]
        first, stop = (FRAMES.frames([start, end]) - self._first).clip(0, len(scores)).tolist()
        first = min(first, len(scores) - 1)
        stop = max(stop, first + 1)
        return scores[first:stop], self._audio.between(*FRAMES.seconds([first, stop]).tolist())

    def pronounce(self, text: str, start: float, end: float) -> list[Slot]:
        """The phones of what someone typed, with pauses where the sound has them."""
        tokens = self._aligner.tokens(text) or [Token(text, noise=True)]
        decoder, _, phone_map = self._aligner.setup_for(tokens)
        words, (scores, _) = phone_map.words(tokens), self._scores(tokens, start, end)
        scores = _stretched(scores, _ROOMY * (int(phone_counts(words).sum()) + len(words)) * 2 // 3)
        found = forced(decoder, scores, words)
        slots = []
        times = start + (end - start) * found.edges / len(scores)
        for (word, number, position), time in zip(found.origin.tolist(), times, strict=False):
            if number == BETWEEN_WORDS:
                slots.append(Slot("", old_start=time))
            elif not position:
                token, noise = tokens[word], (PAUSE_SYMBOL if tokens[word].pause else NOISE_PHONE,)
                symbols = noise if token.noise else token.pronunciations[number]
                shown = text if len(tokens) == 1 else token.text
                rows = np.flatnonzero(found.in_word & (found.words == word))
                for at, symbol in enumerate(symbols):
                    label = phone_map.written.ipa(symbol) if self._aligner.ipa else symbol
                    guess = times[rows[at * len(rows) // len(symbols)]]
                    slots.append(Slot(label, symbol, (0, word), shown, guess))
        return slots

    def tiers(self, slots: list[Slot]) -> dict[str, list[Interval]]:
        """Every tier's intervals through the region."""
        firsts = [index for index, slot in enumerate(slots) if slot.start is not None]
        fixed = [*(slot.start for slot in slots if slot.start is not None), self._region[1]]
        times: list[float] = []
        tiers: dict[str, list[Interval]] = {}
        for (first, stop), (start, end) in zip(
            pairwise([*firsts, len(slots)]), pairwise(fixed), strict=True
        ):
            starts, described = self._piece(slots[first:stop], start, end)
            times += starts
            for tier in described:
                own, (head, *rest) = tiers.setdefault(tier.name, []), tier
                if own and own[-1].label == head.label and (tier.name != "said" or not head.label):
                    head = replace(head, start=own.pop().start)
                own += [head, *rest]
        rows = [
            (s, a, b)
            for s, (a, b) in zip(slots, pairwise([*times, fixed[-1]]), strict=True)
            if b > a
        ]
        tiers["phones"] = _joined([(id(s) if s.label else 0, a, b, s.label) for s, a, b in rows])
        tiers["words"] = _joined([(s.word, a, b, s.text * (s.word != NO_WORD)) for s, a, b in rows])
        if self._aligner.syllables:
            tiers["syllables"] = self._syllables(rows)
        return tiers

    def _piece(self, slots: list[Slot], start: float, end: float) -> tuple[list[float], list[Tier]]:
        """Each slot's start, and the tiers that follow the sound."""
        tokens = [Token(slot.label, ((slot.symbol,),), (1.0,)) for slot in slots if slot.label]
        decoder, refiner, phone_map = self._aligner.setup_for(tokens)
        (scores, audio), phone_map = self._scores(tokens, start, end), phone_map.with_ipa()
        tokens, phones, origin, firsts = _string(slots, phone_map)
        for roomy in (scores, _stretched(scores, _ROOMY * len(phones))):
            with suppress(SearchError):
                anywhere = np.zeros(len(phones) + 1, np.int64)
                first = decoder.timed(roomy, phones, anywhere, origin, shift=len(roomy))
                found = decoder.second_pass(roomy, first)
                break
        else:
            raise SearchError(f"the phones from {start:.3f} to {end:.3f} s cannot be aligned")
        times = np.arange(len(roomy) + 1.0)
        if roomy is scores:
            times = refiner.times(decoder, found, audio)
        times = _rounded(np.interp(times, times[[0, -1]], (start, end)), start, end)
        segments = Segments.of(found, times, tokens, phone_map, keep_all=True)
        # A pause at either end may have taken no time.
        at = dict(zip(segments.origin.tolist(), segments.times.tolist(), strict=False))
        starts = [
            at.get(row, end if index else start)
            for index, row in enumerate(origin[firsts].tolist())
        ]
        new = np.array([*starts, end])
        old = np.array([np.nan if s.old_start is None else s.old_start for s in slots] + [end])
        kept = np.where((abs(new - old) < _UNMOVED) & (new > start) & (new < end), old, new)
        if ((np.diff(kept) > 0) != (np.diff(new) > 0)).any():
            kept = new
        sure = np.ones(len(tokens))
        searched = Searched(decoder, audio, roomy, found, times, segments, sure)
        described = []
        for tier in self._aligner.sound_tiers(searched):
            edges = np.interp(np.append(tier.starts, tier.ends[-1]), new, kept)
            edges = np.where(np.isin(edges, kept), edges, _rounded(edges, start, end))
            moved = Tier.from_edges(tier.name, edges, tier.labels, tier.confidences)
            described.append(moved.with_intervals(each for each in moved if each.duration > 0))
        return kept[:-1].tolist(), described

    def _syllables(self, rows: list[tuple[Slot, float, float]]) -> list[Interval]:
        phone_map = self._aligner.setup_for(()).phone_map.with_ipa()
        intervals = []
        for (_, spoken), own in groupby(
            rows, lambda row: (row[0].word, _is_phone(row[0], phone_map))
        ):
            slots, starts, ends = zip(*own, strict=True)
            if not spoken:
                intervals.append((-1.0, starts[0], ends[-1], ""))
                continue
            for first, stop, stress in syllabify([s.symbol for s in slots], phone_map.written):
                labels, mark = (
                    [s.label for s in slots[first:stop]],
                    {1: "ˈ", 2: "ˌ"}.get(stress or 0, ""),
                )
                label = mark + "".join(labels) if self._aligner.ipa else " ".join(labels)
                intervals.append((starts[first], starts[first], ends[stop - 1], label))
        return _joined(intervals)


def _string(
    slots: list[Slot], phone_map: PhoneMap
) -> tuple[list[Token], NDArray[np.int32], NDArray[np.void], list[int]]:
    """Slots as the search takes them: tokens, phones, origins, and each slot's first phone."""
    tokens: list[Token] = []
    phones: list[int] = []
    origin: list[tuple[int, int, int]] = []
    firsts: list[int] = []
    # The search may delete a phone, but not a token's only one: so a chosen phone stands alone.
    for _, group in groupby(
        slots, lambda s: s.word if _is_phone(s, phone_map) and not s.chosen else id(s)
    ):
        own, word = list(group), len(tokens)
        if not _is_phone(own[0], phone_map):
            label = own[0].label
            firsts.append(len(phones))
            phones.append(PAUSE_PHONE if is_pause(label) else GARBAGE_PHONE)
            origin.append((word, NOISE, 0) if label else (word, BETWEEN_WORDS, len(phones)))
            tokens += [Token(label, noise=True, pause=is_pause(label))] * bool(label)
            continue
        tokens.append(Token(own[0].text, (tuple(slot.symbol for slot in own),), (1.0,)))
        start = len(phones)
        for slot in own:
            firsts.append(len(phones))
            phones += phone_map[slot.symbol]
        origin += [(word, 0, position) for position in range(len(phones) - start)]
    return tokens, np.array(phones, np.int32), np.array(origin, ORIGIN), firsts


def _is_phone(slot: Slot, phone_map: PhoneMap) -> bool:
    """A label that the model cannot read stays, over sound of any kind."""
    with suppress(LexiconError):
        return (
            not is_pause(slot.symbol) and not is_noise(slot.symbol) and bool(phone_map[slot.symbol])
        )
    return False


def _stretched(scores: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """With frames repeated, as a person may leave a phone less time than a search needs."""
    return scores if len(scores) >= count else scores[np.arange(count) * len(scores) // count]


def _rounded(times: NDArray[np.float64], start: float, end: float) -> NDArray[np.float64]:
    rounded = times.round(7).clip(start, end)
    rounded[times == times[0]], rounded[times == times[-1]] = start, end
    return rounded


def _joined(rows: Sequence[tuple[object, float, float, str]]) -> list[Interval]:
    """One interval for each run of rows with one key."""
    runs = (list(run) for _, run in groupby(rows, lambda row: row[0]))
    return [Interval(run[0][1], run[-1][2], run[0][3]) for run in runs]
