"""The default tier set, derived from the articulatory features of any phones."""

from collections.abc import Callable, Iterable

from tiers.phonetics.phones import Phone
from tiers.phonetics.tier_set import PAUSE, Departure, TierRules, TierSet

_PARTS = {"stop": ("closure", "release"), "affricate": ("closure", "fricative")}
_OBSTRUENTS = ("stop", "affricate", "fricative")


def default_tier_set(inventory: Iterable[Phone]) -> TierSet:
    """`voicing`, `manner` and `place` over phones named by their IPA. No two phones merge."""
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
    closed = having(lambda phone: phone.manner in _PARTS)
    oral_vowels = having(lambda phone: phone.is_vowel and not phone.nasalised and bool(nasals))
    manner = TierRules(
        "manner",
        {phone.ipa: _manner(phone) for phone in phones},
        (
            Departure("release", None, stops, before=constricted | {PAUSE}),
            Departure("release", None, having(lambda phone: phone.ipa in ("t", "d"))),  # a tap
            # Nothing shows where a silent closure starts after a pause.
            Departure("closure", None, closed, after=frozenset([PAUSE])),
            Departure("vowel", "nasalised", oral_vowels, before=nasals),
        ),
    )
    place = TierRules("place", {phone.ipa: (_place(phone),) for phone in phones})
    tier_set = TierSet((voicing, manner, place))
    # Length, aspiration and the like have no tier: such phones become places of their own.
    for group in tier_set.merged_phones():
        place.elements.update({ipa: (ipa,) for ipa in sorted(group, key=len)[1:]})
    return tier_set


def _manner(phone: Phone) -> tuple[str, ...]:
    if phone.is_vowel and phone.nasalised:
        return ("nasalised",)
    return _PARTS.get(phone.manner, (phone.manner,))


def _place(phone: Phone) -> str:
    """A vowel's place is its quality."""
    if phone.is_vowel:
        return phone.ipa
    return "rhotic" if phone.ipa in ("ɹ", "ɻ") else str(phone.place)
