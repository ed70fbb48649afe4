"""Which contrasts of a lexicon a tier set loses."""

from collections import defaultdict
from dataclasses import dataclass

from tiers.errors import LexiconError
from tiers.files import PathLike
from tiers.phonetics.lexicon import Lexicon, read_lexicon
from tiers.phonetics.phone_sets import is_noise, is_pause
from tiers.phonetics.tier_set import TierSet, read_tier_set

_EXAMPLES = 8


@dataclass(frozen=True)
class LostContrasts:
    """Groups that have the same elements on every tier. It is false if there are none."""

    phones: list[list[str]]
    words: list[list[str]]

    def __bool__(self) -> bool:
        return bool(self.phones or self.words)

    def __str__(self) -> str:
        if not self:
            return "no contrast is lost"
        phones = ", ".join(map("/".join, self.phones)) or "none"
        words = ", ".join(map("/".join, self.words[:_EXAMPLES])) or "none"
        more = f" and {len(self.words) - _EXAMPLES} more groups" * (len(self.words) > _EXAMPLES)
        return f"the tiers lose contrasts. Phones that merge: {phones}. Words: {words}{more}"


def lost_contrasts(tier_set: TierSet | PathLike, lexicon: Lexicon | PathLike) -> LostContrasts:
    """The phones and words that only the `phones` tier would tell apart.

    A phone of the lexicon that the tier set lacks is a LexiconError.
    """
    tiers = tier_set if isinstance(tier_set, TierSet) else read_tier_set(tier_set)
    words = lexicon if isinstance(lexicon, Lexicon) else read_lexicon(lexicon)
    parts = {phone: tiers.parts(phone) for phone in tiers.phones}
    names = {s: s if s in parts else words.phone_set.bare(s) for s in words.symbols}
    missing = [s for s in names if names[s] not in parts and not is_pause(s) and not is_noise(s)]
    if missing:
        raise LexiconError(
            f"{tiers.source} has no elements for the lexicon's phones {' '.join(missing)}"
        )
    groups: dict[object, dict[tuple[str, ...], str]] = defaultdict(dict)
    for entry in words.entries():
        phones = tuple(names[symbol] for symbol in entry.phones if names[symbol] in parts)
        elements = tuple(part for phone in phones for part in parts[phone])
        groups[elements].setdefault(phones, entry.word)
    distinct = (sorted(set(group.values())) for group in groups.values())
    return LostContrasts(tiers.merged_phones(), [group for group in distinct if len(group) > 1])
