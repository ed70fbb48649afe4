"""The phones that a corrected stretch must hold, and the times that a person gave them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiers.realignment.edits import NEW, SAME_TIME, Edits, Span, among, edges_of

NO_WORD = (-1, 0)
_INTO_A_PAUSE = 0.15  # seconds by which a word beside an edit may grow
_A_LETTER = 0.1  # and more for each letter that it has gained


@dataclass
class Slot:
    """A phone, or with no label a pause."""

    label: str
    symbol: str = ""  # the label as the lexicon writes it
    word: tuple[int, int] = NO_WORD  # its interval, and its place among the words typed there
    text: str = ""  # of the word
    old_start: float | None = None
    start: float | None = None  # these two only if they are fixed
    end: float | None = None
    chosen: bool = False  # whether a person wrote the label


# Gives a word's text, its start and its end, and gets slots whose `old_start` is a first guess.
Pronounce = Callable[[str, float, float], list[Slot]]


@dataclass(eq=False)
class Corrections:
    """One speaker's words and phones, as a person left them."""

    words: Edits
    phones: Edits

    def __post_init__(self) -> None:
        # A boundary of both tiers that is moved a second time goes where it was put last.
        for one, other in ((self.words, self.phones), (self.phones, self.words)):
            other.pinned &= other.fresh | ~among(edges_of(other.tier), one.vacated)

    @cached_property
    def spans(self) -> list[Span]:
        return sorted([*self.words.spans, *self.phones.spans, *self._rooms.values()])

    def regions(self) -> list[Span]:
        """Around each edit: the words that it touches, and one more on each side."""
        tier = self.words.tier
        merged: list[Span] = []
        for start, end in self.spans:
            first = int(tier.ends.searchsorted(start - SAME_TIME).clip(max=len(tier) - 1))
            last = int(tier.starts.searchsorted(end + SAME_TIME)) - 1
            span = self._limit(first, start, -1), self._limit(max(last, 0), end, 1)
            while merged and span[0] <= merged[-1][1]:
                earlier = merged.pop()
                span = min(span[0], earlier[0]), max(span[1], earlier[1])
            merged.append(span)
        return merged

    def _limit(self, index: int, time: float, step: int) -> float:
        tier = self.words.tier
        outer = tier.ends if step > 0 else tier.starts
        if tier.labels[index].strip() and 0 <= index + step < len(tier):
            time, index = outer[index], index + step
        if tier.labels[index].strip():
            return float(outer[index])
        return float(time + step * min(_INTO_A_PAUSE, abs(outer[index] - time) / 2))

    def slots(self, region: Span, pronounce: Pronounce) -> list[Slot]:
        """In order. A slot's `start` is then the only fixed time, and those rise strictly."""
        tier, slots = self.words.tier, []
        for index in range(
            tier.ends.searchsorted(region[0], "right"), tier.starts.searchsorted(region[1])
        ):
            if not (own := list(self._slots_of(index, pronounce))):
                continue
            if own[0].start is None:
                own[0].start = self.words.pin(index)
            if own[-1].end is None:
                own[-1].end = self.words.pin(index + 1)
            slots += own
        return self._in_order(slots, region)

    def _slots_of(self, index: int, pronounce: Pronounce) -> Iterator[Slot]:
        words, phones = self.words, self.phones
        word, text = words.tier[index], words.tier.labels[index]
        inside = self._labelled[slice(*self._middles.searchsorted((word.start, word.end)))]
        if not words.relabelled[index]:
            was = words.written[words.source[index]]
            inside = self._labelled[slice(*self._homes.searchsorted((was.start, was.end)))]
        elif not phones.relabelled[inside].any():
            inside = inside[:0]
        if not text.strip() and not len(inside):
            taken = [self._rooms[i] for i in (index - 1, index + 1) if i in self._rooms]
            if not any(start <= word.start and word.end <= end for start, end in taken):
                yield Slot("", old_start=word.start)
        for phone in inside.tolist():
            label, old = phones.tier.labels[phone], float(phones.tier.starts[phone])
            pins = phones.pin(phone), phones.pin(phone + 1)
            yield Slot(label, label.strip(), (index, 0), text, old, *pins, phones.relabelled[phone])
        if text.strip() and not len(inside):
            yield from self._pronounced(
                index, pronounce(text, *self._rooms.get(index, (word.start, word.end)))
            )

    def _pronounced(self, index: int, slots: list[Slot]) -> list[Slot]:
        """A new word's phones take over the boundaries that were set among the old one's."""
        word = self.words.tier[index]
        if self.words.pinned[index] and not slots[0].label:
            del slots[0]
        if self.words.pinned[index + 1] and not slots[-1].label:
            del slots[-1]
        pins = self._phone_pins[slice(*self._phone_pins.searchsorted((word.start, word.end)))]
        for time in pins.tolist():
            if free := [
                slot
                for slot in slots
                if slot.start is None and (slot is slots[0]) == (time == word.start)
            ]:
                min(free, key=lambda slot: abs((slot.old_start or 0) - time)).start = time
        for slot in slots:
            slot.word, slot.old_start = (index, slot.word[1]) if slot.label else NO_WORD, None
        return slots

    def _in_order(self, slots: list[Slot], region: Span) -> list[Slot]:
        """Where two fixed times cannot both hold, that of the tier `phones` does."""
        joined, exact = slots[:1], set(self._phone_pins.tolist())
        for left, right in pairwise(slots):
            if left.end is not None and right.start is not None and left.end != right.start:
                if left.end in exact and right.start in exact:
                    word = left.word if left.word == right.word else NO_WORD
                    joined.append(Slot("", word=word, text=left.text, start=left.end))
                elif left.end in exact:
                    right.start = left.end
            elif right.start is None:
                right.start = left.end
            if right.label or joined[-1].label or right.start is not None:
                joined.append(right)
        joined[0].start, fixed = region[0], [joined[0]]
        for slot in joined[1:]:
            if slot.start is None:
                continue
            while (
                slot.start in exact
                and len(fixed) > 1
                and fixed[-1].start not in exact
                and (fixed[-1].start or 0) >= slot.start
            ):
                fixed.pop().start = None
            if slot.start == fixed[-1].start and not fixed[-1].label:  # a pause with no time left
                fixed[-1].end = slot.start
                fixed.append(slot)
            elif (fixed[-1].start or 0) < slot.start < region[1]:
                fixed.append(slot)
            else:
                slot.start = None
        return [s for s in joined if s.label or s.start is None or s.end != s.start]

    @cached_property
    def _rooms(self) -> dict[int, Span]:
        """Where each changed word may be: what a transcript lacked lies in the pauses beside it."""
        words, tier, rooms = self.words, self.words.tier, {}
        for index in np.flatnonzero(words.relabelled).tolist():
            word, source = tier[index], words.source[index]
            was = words.written.labels[source] if source != NEW else ""
            reach = _INTO_A_PAUSE + _A_LETTER * max(len(word.label) - len(was), 0)
            start, end = word.start, word.end
            if self._is_open(index - 1):
                start = max(start - reach, float(tier.starts[index - 1]))
            if self._is_open(index + 1):
                end = min(end + reach, float(tier.ends[index + 1]))
            if word.label.strip():
                rooms[index] = start, end
        return rooms

    def _is_open(self, index: int) -> bool:
        """Whether an interval is a pause at which nobody has set a boundary."""
        tier = self.words.tier
        if not 0 <= index < len(tier) or tier.labels[index].strip():
            return False
        pins = self._phone_pins
        inside = (pins >= tier.starts[index]) & (pins <= tier.ends[index])
        return not (self.words.pinned[index : index + 2].any() or inside.any())

    @cached_property
    def _phone_pins(self) -> NDArray[np.float64]:
        return np.array(self.phones.pins)

    @cached_property
    def _labelled(self) -> NDArray[np.int64]:
        return np.flatnonzero([bool(label.strip()) for label in self.phones.tier.labels])

    @cached_property
    def _middles(self) -> NDArray[np.float64]:
        tier = self.phones.tier
        return ((tier.starts + tier.ends) / 2)[self._labelled]

    @cached_property
    def _homes(self) -> NDArray[np.float64]:
        """Where each labelled phone lay when we wrote it, which tells its word."""
        written, source = self.phones.written, self.phones.source[self._labelled]
        homes = ((written.starts + written.ends) / 2)[source]
        is_new = (source == NEW) | (np.array(written.labels)[source] == "")
        return np.maximum.accumulate(np.where(is_new, self._middles, homes))
