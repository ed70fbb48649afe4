"""Aligners that know rules: one lists where they could apply, one lets the winners shape it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tiers.alignment.aligner import Aligner, Searched, check_usable
from tiers.alignment.decoder import Decoder
from tiers.alignment.describing import grouped
from tiers.alignment.result import Alignment
from tiers.annotation import Annotation
from tiers.io.audio import Audio
from tiers.phonetics.transcript import Token
from tiers.variants.evidence import EncodedSound
from tiers.variants.probability import logistic, prior_log_odds
from tiers.variants.sites import RuleSite, SiteFinder

_INDEX = "sites"
_APOSTROPHE_FOR_G = re.compile(r"(?<=\win)['’]$", re.IGNORECASE)


class Occurrence(NamedTuple):
    """A site in a recording: whose it is, and its word with that word's times."""

    speaker: str
    word: str
    start: float
    end: float
    confidence: float
    site: RuleSite


@dataclass(frozen=True, kw_only=True)
class _RuleAligner(Aligner):
    finder: SiteFinder

    def _sites(
        self, audio: Audio, tokens: Sequence[Token], trusting: bool
    ) -> tuple[Searched, EncodedSound, list[RuleSite]]:
        check_usable(audio, tokens)
        tokens = [self.finder.matcher.restored(self._in_full(token)) for token in tokens]
        decoder, _, phone_map = setup = self.setup_for(tokens)
        # The forced choices start from the lexicon's phones, so the search may not leave them.
        setup = setup._replace(decoder=_literal(decoder), phone_map=phone_map.with_ipa())
        sound = EncodedSound(decoder.acoustics, audio.samples)
        searched = self.search(setup, audio, sound, tokens, trusting=trusting)
        return searched, sound, list(self.finder.sites(searched, sound))

    def _in_full(self, token: Token) -> Token:
        """`talkin'` is a token of `talking`, to be judged by its sound like any other."""
        spelt = _APOSTROPHE_FOR_G.sub("g", token.text)
        if spelt == token.text or self.phones or spelt.lower() not in self.lexicon:
            return token
        [full] = self.tokens(spelt)
        return replace(full, text=token.text)


@dataclass(frozen=True, kw_only=True)
class SiteAligner(_RuleAligner):
    """Finds the sites of one recording.

    A transcript's utterances may be tried on several channels, or be dealt out among speakers.
    So an alignment gets a tier of keys to its words' sites, which goes wherever the words go.
    """

    _found: list[tuple[str, float, list[RuleSite]]] = field(default_factory=list)

    @property
    def tier_names(self) -> list[str]:
        return [*super().tier_names, _INDEX]

    def align(self, audio: Audio, tokens: Sequence[Token], *, trusting: bool = False) -> Alignment:
        searched, _, sites = self._sites(audio, tokens, trusting)
        alignment, segments = self.describe(searched), searched.segments
        keys = [""] * len(tokens)
        for word, own in _by_word(sites).items():
            keys[word], sure = str(len(self._found)), float(searched.word_confidences[word])
            self._found.append((tokens[word].text, sure, own))
        alignment.tiers.append(
            grouped(_INDEX, segments.words, keys, segments.times, segments.confidences)
        )
        return alignment

    def occurrences(self, alignment: Annotation) -> Iterator[Occurrence]:
        """Those of an alignment that this aligner made, speaker by speaker."""
        made = [tier for tier in alignment if tier.kind == _INDEX and tier.confidences is not None]
        for tier in made:
            for key in tier.labelled():
                word, sure, sites = self._found[int(key.label)]
                speaker = tier.speaker_and_kind()[0]
                yield from (Occurrence(speaker, word, key.start, key.end, sure, s) for s in sites)


@dataclass(frozen=True, kw_only=True)
class VariantAligner(_RuleAligner):
    """Aligns each word as the rules that more likely than not applied have changed it."""

    base_rates: Mapping[str, float]

    def align(self, audio: Audio, tokens: Sequence[Token], *, trusting: bool = False) -> Alignment:
        searched, sound, sites = self._sites(audio, tokens, trusting)
        said = list(searched.segments.tokens)
        for word, own in _by_word(sites).items():
            said[word] = replace(said[word], pronunciations=(self._winner(own),), weights=(1.0,))
        setup = self.setup_for(said)
        setup = setup._replace(phone_map=setup.phone_map.with_ipa())
        scores = sound.heard_by(setup.decoder.acoustics)
        return self.describe(self.search(setup, audio, scores, said, trusting=trusting))

    def _winner(self, sites: list[RuleSite]) -> tuple[str, ...]:
        """The likeliest rule goes first, and takes its phones from the others."""
        phones = sites[0].pronunciation
        # Each symbol has a slot, and so has each gap, for an insertion.
        slots: list[tuple[str, ...]] = [()] * (2 * len(phones) + 1)
        slots[1::2] = [(symbol,) for symbol in phones]
        taken: set[int] = set()
        odds = [(self._log_odds(site), site) for site in sites if site.cues is not None]
        for log_odds, site in sorted(odds, key=lambda pair: -pair[0]):
            span = range(2 * site.start + 1, 2 * site.stop) or range(
                2 * site.start, 2 * site.start + 1
            )
            changed = slots.copy()
            changed[span.start : span.stop] = [site.result] + [()] * (len(span) - 1)
            if log_odds > 0 and taken.isdisjoint(span) and any(changed):
                slots, taken = changed, taken.union(span)
        return sum(slots, ())

    def _log_odds(self, site: RuleSite) -> float:
        rate = min(max(self.base_rates.get(site.rule, 0.5), 1e-9), 1 - 1e-9)
        return float(np.log(rate / (1 - rate))) + site.evidence


def estimate_base_rates(sites: Iterable[RuleSite]) -> dict[str, float]:
    """The share of each rule's tokens to which it applies."""
    evidences = defaultdict(list)
    for site in sites:
        if site.cues is not None:
            evidences[site.rule].append(site.evidence)
    return {
        rule: float(logistic(prior_log_odds(np.array(each)))[0]) for rule, each in evidences.items()
    }


def _by_word(sites: Iterable[RuleSite]) -> dict[int, list[RuleSite]]:
    words = defaultdict(list)
    for site in sites:
        words[site.word].append(site)
    return words


@lru_cache(maxsize=8)
def _literal(decoder: Decoder) -> Decoder:
    return replace(decoder, variant_odds=None)
