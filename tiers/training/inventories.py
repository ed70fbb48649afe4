"""Which lexicon and which tiers a training run uses."""

from __future__ import annotations

import warnings
from os import PathLike

from tiers import limits
from tiers.errors import LexiconError, TiersWarning
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
from tiers.phonetics.phone_sets import CUSTOM, IPA, PhoneSet, is_noise, is_pause
from tiers.phonetics.tier_set import TierRules, TierSet, read_tier_set

LexiconSource = Lexicon | str | PathLike[str]
TierSource = TierSet | str | PathLike[str]


def training_lexicon(source: LexiconSource | None, phone_set: str | None) -> Lexicon:
    """The user's words over CMUdict's, or in place of them if the phone set is another."""
    if source is None:
        return cmudict()
    own = source if isinstance(source, Lexicon) else read_lexicon(source, phone_set=phone_set)
    return cmudict().overridden_by(own) if own.phone_set.name == "arpabet" else own


def training_tiers(source: TierSource | None, lexicon: Lexicon) -> tuple[TierSet, PhoneSet]:
    """The tiers, and the phone set in which they name phones."""
    written = lexicon.phone_set
    symbols = [s for s in lexicon.symbols if not is_pause(s) and not is_noise(s)]
    limits.enforce(
        "the lexicon", len({*map(written.bare, symbols)}), limits.PHONES, "phones", "merge some"
    )
    if source is not None:
        tiers = source if isinstance(source, TierSet) else read_tier_set(source)
        check_tier_set(tiers, lexicon, "the tier set" if source is tiers else str(source))
        return tiers, written
    if written == CUSTOM:  # nothing is known of these symbols, so they are the only tier
        return TierSet((TierRules("phones", {symbol: (symbol,) for symbol in symbols}),)), written
    if strays := [symbol for symbol in symbols if written.phone(symbol) is None]:
        raise LexiconError(
            f"the lexicon has symbols that are not {written.name}: {' '.join(strays)}; correct "
            "them, or use --phone-set custom with a tier file"
        )
    return default_tier_set(phone for phone in map(written.phone, symbols) if phone), IPA


def check_tier_set(tiers: TierSet, lexicon: Lexicon, name: str) -> None:
    """Refuse a tier set that lacks a phone of the lexicon; warn of the contrasts that it loses."""
    known = set(tiers.phones)
    names = {s: s if s in known else lexicon.phone_set.bare(s) for s in lexicon.symbols}
    missing = [
        s for s, n in names.items() if n not in known and not is_pause(s) and not is_noise(s)
    ]
    if missing:
        raise LexiconError(f"{name} has no elements for the lexicon's phones {' '.join(missing)}")
    entries = (
        (entry.word, tuple(names[s] for s in entry.phones if names[s] in known))
        for entry in lexicon.entries()
    )
    phones, words = tiers.merged_phones(), tiers.merged_words(entries)
    if phones or words:
        examples = ", ".join(map("/".join, words[:8])) + ", ..." * (len(words) > 8)
        warnings.warn(
            f"{name} loses contrasts. Phones that no tier tells apart: "
            f"{', '.join(map('/'.join, phones)) or 'none'}. "
            f"Groups of words that merge: {len(words)}{f' ({examples})' * bool(words)}",
            TiersWarning,
            stacklevel=3,
        )
