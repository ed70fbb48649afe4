"""Which lexicon and which tiers a training run uses."""

import warnings
from collections.abc import Iterable
from os import PathLike

from tiers import limits
from tiers.errors import LexiconError, TiersWarning
from tiers.phonetics.contrasts import lost_contrasts
from tiers.phonetics.default_tiers import default_tier_set
from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
from tiers.phonetics.phone_sets import ARPABET, CUSTOM, IPA, PhoneSet, is_noise, is_pause
from tiers.phonetics.phones import Phone
from tiers.phonetics.tier_set import TierRules, TierSet, read_tier_set

LexiconSource = Lexicon | str | PathLike[str]
TierSource = TierSet | str | PathLike[str]


def training_lexicon(
    source: LexiconSource | None, phone_set: str | None, *, alone: bool = False
) -> Lexicon:
    """The user's words over CMUdict's, or `alone`, as they are if the phone set is another."""
    if source is None:
        return cmudict()
    own = source if isinstance(source, Lexicon) else read_lexicon(source, phone_set=phone_set)
    return cmudict().overridden_by(own) if own.phone_set == ARPABET and not alone else own


def training_tiers(
    source: TierSource | None, lexicon: Lexicon, said: Iterable[Phone]
) -> tuple[TierSet, PhoneSet]:
    """The tiers, and the phone set in which they name phones.

    The phones `said` count where no list of words limits them, as with eSpeak's.
    """
    written = lexicon.phone_set
    symbols = [s for s in lexicon.symbols if not is_pause(s) and not is_noise(s)]
    limits.enforce(
        "the lexicon", len({*map(written.bare, symbols)}), limits.PHONES, "phones", "merge some"
    )
    if source is not None:
        tiers = source if isinstance(source, TierSet) else read_tier_set(source)
        if lost := lost_contrasts(tiers, lexicon):
            warnings.warn(f"{tiers.source}: {lost}", TiersWarning, stacklevel=3)
        return tiers, written
    if written == CUSTOM:  # nothing is known of these symbols, so they are the only tier
        return TierSet((TierRules("phones", {symbol: (symbol,) for symbol in symbols}),)), written
    if strays := [symbol for symbol in symbols if written.phone(symbol) is None]:
        raise LexiconError(
            f"the lexicon has symbols that are not {written.name}: {' '.join(strays)}; correct "
            "them, or use --phone-set custom with a tier file"
        )
    phones = {*filter(None, map(written.phone, symbols))}
    phones.update(said if lexicon.pronouncer or not symbols else ())
    limits.enforce("the corpus", len(phones), limits.PHONES, "phones", "merge some")
    return default_tier_set(phones), IPA
