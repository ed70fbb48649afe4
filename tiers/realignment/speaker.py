"""One speaker's tiers, aligned again wherever their words or phones were corrected."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress, groupby

import numpy as np

from tiers.alignment.aligner import Aligner
from tiers.annotation import Interval, Tier
from tiers.errors import LexiconError
from tiers.io.audio import Audio
from tiers.phonetics.phone_sets import IPA, is_noise, is_pause, phone_set_of
from tiers.realignment.edits import Edits, Span, clipped, spliced, with_pins
from tiers.realignment.retiming import Retimer
from tiers.realignment.slots import Corrections, Slot

_SPELT = ("words", "phones", "syllables")
_SAMPLE = 30  # words by which to tell whether a lexicon is the one that aligned


def realigned(
    aligner: Aligner, load: Callable[[], Audio], edits: Mapping[str, Edits]
) -> dict[str, Tier]:
    """New tiers by their kind, or none if no word or phone has been corrected."""
    if not (spelt := [edits[kind] for kind in ("words", "phones") if kind in edits]):
        return {}
    words, phones = spelt[0], edits.get("phones") or _blank(spelt[0].tier)
    corrections = Corrections(words, phones)
    if not (regions := corrections.regions()):
        return {}
    ipa = aligner.lexicon.phone_set != IPA and phone_set_of(phones.written.labels) == IPA
    aligner = replace(aligner, ipa=ipa, syllables="syllables" in edits, said="said" in edits)
    if len(spelt) == 2 and any(words.tier.labels[i] for i in np.flatnonzero(words.relabelled)):
        _check_lexicon(aligner, words.written, phones.written)
    audio, patches = load(), []
    for region in regions:
        retimer = Retimer(aligner, audio, region)
        slots = corrections.slots(region, retimer.pronounce)
        if ipa:
            _find_symbols(aligner, slots)
        tiers = retimer.tiers(slots)
        patches.append((tiers, _changed(region, tiers, corrections)))
    result = {}
    for kind, own in edits.items():
        elements = kind not in _SPELT and kind != "said"
        new = [clipped(Tier("", tiers.get(kind, ())), *span) for tiers, span in patches]
        tier = spliced(own.tier, new, elements=elements)
        if kind not in ("words", "phones"):
            chosen = own.relabelled | (own.pinned[:-1] & own.pinned[1:])
            tier = spliced(tier, [[each] for each in compress(own.tier, chosen)], elements=False)
        result[kind] = with_pins(tier, own, elements=kind not in ("words", "phones"))
    return result


def _blank(like: Tier) -> Edits:
    tier = Tier("", [Interval(like.starts[0], like.ends[-1], "")])
    return Edits.of(tier, tier)


def _changed(region: Span, new: Mapping[str, list[Interval]], corrections: Corrections) -> Span:
    """The region without the words at its ends that came out as they were."""
    spans = [span for span in corrections.spans if span[0] <= region[1] and span[1] >= region[0]]
    for kind, own in (("words", corrections.words), ("phones", corrections.phones)):
        moved = set(new[kind]).difference(clipped(own.tier, *region))
        spans += [(each.start, each.end) for each in moved]
    start, end = min(spans)[0], max(end for _, end in spans)
    touched = [word for word in new["words"] if word.end > start and word.start < end]
    return (touched[0].start, touched[-1].end) if touched else region


def _listed(aligner: Aligner, word: str, labels: list[str]) -> tuple[str, ...] | None:
    """The lexicon's pronunciation that a word's labels spell."""
    written = aligner.lexicon.phone_set
    try:
        listed = [phones for token in aligner.tokens(word) for phones in token.pronunciations]
    except LexiconError:
        return None
    return next((p for p in listed if labels in (list(p), list(map(written.ipa, p)))), None)


def _find_symbols(aligner: Aligner, slots: list[Slot]) -> None:
    """Labels in IPA have lost their stress, which the lexicon still knows."""
    for _, group in groupby(slots, lambda slot: slot.word):
        own = list(group)
        symbols = _listed(aligner, own[0].text, [slot.label for slot in own])
        for slot, symbol in zip(own, symbols or (), strict=False):
            slot.symbol = symbol


def _check_lexicon(aligner: Aligner, words: Tier, phones: Tier) -> None:
    spoken = words.labelled()
    verdicts = []
    for word in spoken[:: len(spoken) // _SAMPLE + 1]:
        labels = [each.label for each in clipped(phones, word.start + 1e-3, word.end - 1e-3)]
        if not all(is_pause(label) or is_noise(label) for label in labels):
            verdicts.append(_listed(aligner, word.label, labels) is not None)
    if len(verdicts) > 2 and np.mean(verdicts) < 1 / 3:
        raise LexiconError(
            "a word was changed, and this lexicon is not the one that the others were aligned "
            "with; give the same --lexicon, --language, --letters or --phones as to align"
        )
