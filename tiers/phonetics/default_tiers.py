"""The default tier set, derived from the articulatory features of any phones."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.phones import Phone
from tiers.phonetics.tier_set import PAUSE, Departure, TierRules, TierSet

# What else may tell phones apart. Each becomes a tier only for phones that need it.
FURTHER_TIERS: dict[str, Callable[[Phone], str]] = {
    "phonation": lambda p: "aspirated" if p.aspirated and p.phonation == "modal" else p.phonation,
    "airstream": lambda phone: phone.airstream,
    "secondary": lambda phone: phone.secondary or "plain",
    "length": lambda phone: "long" if phone.long else "short",
    "tone": lambda phone: phone.tone or "none",
}
_SUBPHONES = {"stop": ("closure", "release"), "affricate": ("closure", "fricative")}
_OBSTRUENTS = ("stop", "affricate", "fricative")


def default_tier_set(inventory: Iterable[Phone], further: Iterable[str] | None = None) -> TierSet:
    """`voicing`, `manner` and `place`, over phones named by their IPA, and the `further` tiers.

    By default those are the ones needed, and no two phones merge.
    """
    phones = sorted(set(inventory), key=str)

    def having(test: Callable[[Phone], bool]) -> frozenset[str]:
        return frozenset(phone.ipa for phone in phones if test(phone))

    nasals = having(lambda phone: phone.manner == "nasal")
    voicing = TierRules(
        "voicing",
        {phone.ipa: ("voiced" if phone.voiced else "voiceless",) for phone in phones},
        (
            Departure(
                "voiced", "voiceless", having(lambda p: p.voiced and p.manner in _OBSTRUENTS)
            ),
            Departure("voiceless", "voiced", having(lambda p: p.ipa in ("h", "t"))),  # [ɦ], a tap
        ),
        from_source=True,
    )
    stops = having(lambda phone: phone.manner == "stop")
    constricted = having(lambda phone: phone.manner not in ("vowel", "approximant"))
    closed = having(lambda phone: manners(phone)[0] == "closure")
    oral_vowels = having(lambda phone: phone.is_vowel and not phone.nasalised and bool(nasals))
    manner = TierRules(
        "manner",
        {phone.ipa: manners(phone) for phone in phones},
        (
            Departure("release", None, stops, before=constricted | {PAUSE}),
            Departure("release", None, having(lambda phone: phone.ipa in ("t", "d"))),  # a tap
            # Nothing shows where a silent closure starts after a pause.
            Departure("closure", None, closed, after=frozenset([PAUSE])),
            Departure("vowel", "nasalised", oral_vowels, before=nasals),
        ),
    )
    tiers = [voicing, manner, TierRules("place", {p.ipa: (place(p),) for p in phones})]
    elements: dict[str, tuple[str, ...]]
    for name in further_tiers(phones) if further is None else further:
        elements = {phone.ipa: (FURTHER_TIERS[name](phone),) for phone in phones}
        tiers.append(TierRules(name, elements, in_step=True))
    if further is None and (merged := TierSet(tuple(tiers)).merged_phones()):
        elements = {phone.ipa: ("none",) for phone in phones}
        elements |= {ipa: (ipa,) for group in merged for ipa in sorted(group, key=len)[1:]}
        tiers.append(TierRules("detail", elements, in_step=True))
    return TierSet(tuple(tiers))


def further_tiers(phones: Iterable[Phone]) -> list[str]:
    """The further tiers that tell apart any phones of one voicing, manner and place."""
    groups = defaultdict(list)
    for phone in phones:
        groups[phone.voiced, manners(phone), place(phone)].append(phone)
    return [
        name
        for name, element in FURTHER_TIERS.items()
        if any(len(set(map(element, group))) > 1 for group in groups.values() if len(group) > 1)
    ]


def manners(phone: Phone) -> tuple[str, ...]:
    """The element of each subphone."""
    if phone.is_vowel:
        return ("nasalised" if phone.nasalised else "vowel",)
    row: tuple[str, ...] = _SUBPHONES.get(phone.manner, (phone.manner,))
    if phone.lateral and row[-1] == "fricative":
        row = (*row[:-1], "lateral-fricative")
    return ("nasal",) * phone.prenasalised + row


@lru_cache(maxsize=4096)
def place(phone: Phone) -> str:
    """A vowel's place is its quality."""
    letters = unicodedata.normalize("NFD", phone.toneless.ipa)
    if phone.is_vowel:
        quality = "".join(c for c in letters if unicodedata.category(c) in ("Ll", "Lo") or c == "˞")
        plain = IPA.phone(quality if phone.glide else "".join(dict.fromkeys(quality)))
        return plain.ipa if plain and plain.is_vowel else phone.toneless.ipa
    if set(letters) & set("ɕʑ"):
        return "alveolo-palatal"
    return "rhotic" if set(letters) & set("ɹɻ") else str(phone.place)
