"""Synthetic coarticulation: rules that turn American English citation forms into spoken ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tiers.phonetics.phone_sets import IPA
from tiers.phonetics.phones import describe
from tiers.segmentation.features import symbol_features
from tiers.segmentation.utterances import Utterances

PAUSE = ""
# In IPA, as CMUdict and the Brent corpus pronounce them.
_REDUCING = set(str.split("tu ænd æt kæn æz ðæn ʌv ðʌ wɑz wʌz fɹʌm ʌs bʌt sʌm ðɛm ju æn"))
_DROPPING_H = set(str.split("hi hɪm hɪz hɝ hɚ hæv hæz hæd"))
_PALATALS = {"t": "tʃ", "d": "dʒ", "s": "ʃ", "z": "ʒ"}
_NEIGHBOURS = {"æ": "ɛ", "ɑ": "ɔ", "ɔ": "ɑ", "i": "ɪ", "u": "ɨ", "ɝ": "ə", "ɚ": "ə"}
_NASALS = {"p": "m", "b": "m", "m": "m", "k": "ŋ", "ɡ": "ŋ"}


class Site(NamedTuple):
    """A phone of a citation form in its context, in IPA. Neighbours may be in other words."""

    before: str
    phone: str
    after: str
    word: str
    is_first: bool
    is_last: bool
    after_is_stressed: bool


class SpeechProcess(NamedTuple):
    """`change` gives the spoken phone ("" to drop it), or None where the rule does not apply."""

    name: str
    probability: float
    change: Callable[[Site], str | None]


def _is_nucleus(ipa: str) -> bool:
    return ipa != PAUSE and describe(ipa).syllabic


def _is_consonant(ipa: str) -> bool:
    return ipa != PAUSE and not describe(ipa).syllabic


def _degeminate(site: Site) -> str | None:
    return "" if site.is_last and site.phone == site.after and _is_consonant(site.phone) else None


def _palatalise(site: Site) -> str | None:
    return _PALATALS.get(site.phone) if site.is_last and site.after == "j" else None


def _flap(site: Site) -> str | None:
    between = (_is_nucleus(site.before) or site.before == "ɹ") and _is_nucleus(site.after)
    weak = site.is_last or not (site.is_first or site.after_is_stressed)
    return "ɾ" if site.phone in ("t", "d") and between and weak else None


def _simplify_cluster(site: Site) -> str | None:
    enclosed = _is_consonant(site.before) and _is_consonant(site.after)
    return "" if site.phone in ("t", "d") and site.is_last and enclosed else None


def _glottalise(site: Site) -> str | None:
    unreleased = _is_nucleus(site.before) and not _is_nucleus(site.after)
    return "ʔ" if site.phone == "t" and site.is_last and unreleased else None


def _assimilate_nasal(site: Site) -> str | None:
    return _NASALS.get(site.after) if site.phone == "n" and site.is_last else None


def _devoice(site: Site) -> str | None:
    voiceless = site.after != PAUSE and not describe(site.after).voiced
    return "s" if site.phone == "z" and site.is_last and voiceless else None


def _drop_h(site: Site) -> str | None:
    return "" if site.phone == "h" and site.word in _DROPPING_H and site.before != PAUSE else None


def _reduce(site: Site) -> str | None:
    weak = site.word in _REDUCING and site.after != PAUSE
    return "ə" if weak and _is_nucleus(site.phone) else None


def _centralise(site: Site) -> str | None:
    return "ɨ" if site.phone in ("ə", "ɪ") else None


def _shift(site: Site) -> str | None:
    return _NEIGHBOURS.get(site.phone)


def _drop_r(site: Site) -> str | None:
    return "" if site.phone == "ɹ" and _is_nucleus(site.before) else None


# The first rule whose context fits a phone is the only one that may change it. The probabilities
# are the rates in the TIMIT sample, to the nearest 0.05: see recipes/connected_speech_rates.py.
RULES = (
    SpeechProcess("doubled consonant merges", 0.65, _degeminate),
    SpeechProcess("t d s z palatalise before j", 0.45, _palatalise),
    SpeechProcess("t d flap between vowels", 0.6, _flap),
    SpeechProcess("final t d drop between consonants", 0.4, _simplify_cluster),
    SpeechProcess("final t is glottal", 0.1, _glottalise),
    SpeechProcess("final n takes the next place", 0.15, _assimilate_nasal),
    SpeechProcess("final z devoices", 0.15, _devoice),
    SpeechProcess("h drops in pronouns and auxiliaries", 0.1, _drop_h),
    SpeechProcess("function words' vowels reduce", 0.5, _reduce),
    SpeechProcess("ə and ɪ centralise", 0.35, _centralise),
    SpeechProcess("a vowel shifts to its neighbour", 0.1, _shift),
    SpeechProcess("ɹ drops after a vowel", 0.25, _drop_r),
)


def sites(words: Sequence[Sequence[str]], stressed: Sequence[bool]) -> Iterator[Site]:
    """Each phone of one utterance, given as words of IPA phones with each phone's stress."""
    flat, strong, at = [PAUSE, *(p for word in words for p in word), PAUSE], [*stressed, False], 0
    for word in words:
        for index in range(len(word)):
            edges = index == 0, index == len(word) - 1
            before, phone, after = flat[at : at + 3]
            at += 1
            yield Site(before, phone, after, "".join(word), *edges, strong[at])


def first_rule(site: Site) -> tuple[SpeechProcess, str] | None:
    """The rule that may change a phone, and what it would make of it."""
    changes = ((rule, rule.change(site)) for rule in RULES)
    return next(((rule, spoken) for rule, spoken in changes if spoken is not None), None)


def in_ipa(corpus: Utterances) -> Utterances:
    """The same corpus in IPA. Symbols that differ only in stress become one."""
    symbol_features(corpus)  # names any symbol that has no phone
    spelt = [str(corpus.phone_set.phone(symbol)) for symbol in corpus.symbols]
    symbols, codes = np.unique(spelt, return_inverse=True)
    return replace(
        corpus, symbols=tuple(symbols.tolist()), codes=codes[corpus.codes], phone_set=IPA
    )


def coarticulate(corpus: Utterances, *, seed: int = 0) -> Utterances:
    """Apply RULES at random to a corpus with its true words. The result is in IPA."""
    draws = iter(np.random.default_rng(seed).random(len(corpus.codes)).tolist())
    rules: dict[Site, tuple[SpeechProcess, str] | None] = {}
    utterances, stressed = [], []
    for words, start, stop in zip(
        in_ipa(corpus).words(), corpus.offsets, corpus.offsets[1:], strict=False
    ):
        stress = corpus.stressed[start:stop].tolist()
        spoken: list[list[str]] = []
        for site, is_stressed in zip(sites(words, stress), stress, strict=True):
            if site not in rules:
                rules[site] = first_rule(site)
            phone, draw, found = site.phone, next(draws), rules[site]
            if found and draw < found[0].probability:
                # A word is never dropped whole, so both versions have the same words.
                phone = found[1] or site.phone * (site.is_first and site.is_last)
            if site.is_first:
                spoken.append([])
            if phone:
                spoken[-1].append(phone)
                stressed.append(is_stressed and (phone == site.phone or phone not in "əɨ"))
        utterances.append(spoken)
    return replace(Utterances.from_words(utterances, IPA), stressed=np.array(stressed, dtype=bool))
