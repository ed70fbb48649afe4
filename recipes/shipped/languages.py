"""Each language's states, the terms that compose them, and how often each occurs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shipped.speech import ENGLISH, Utterance
from tiers.alignment.decoder import Decoder
from tiers.model.composition import pdf_terms
from tiers.phonetics.default_tiers import default_tier_set, further_tiers
from tiers.phonetics.phones import describe
from tiers.search.topology import HURRY, Inventory, Topology, build_topology

_ASPIRATED = ("p", "t", "k", "tʃ")


@dataclass
class Language:
    topology: Topology
    inventory: Inventory
    terms: list[tuple[str, ...]]  # of each pdf
    log_priors: np.ndarray | None = None

    @cached_property
    def positions(self) -> np.ndarray:
        return self.topology.positions


def languages_of(utterances: list[Utterance], english: Decoder) -> dict[str, Language]:
    """English keeps its context-dependent states, each of which has a term of its own too."""
    topology, inventory = english.topology._replace(hurry=HURRY), english.inventory
    names = [name + "ʰ" * (name in _ASPIRATED) for name in inventory.elements]
    terms = pdf_terms(topology, inventory._replace(elements=names))
    for pdf in range(topology.stream_edges[1]):
        terms[pdf] += (f"English {pdf}",)
    languages = {ENGLISH: Language(topology, inventory, terms)}
    for name in sorted({u.language for u in utterances} - {ENGLISH}):
        tokens = (token for u in utterances if u.language == name for token in u.tokens)
        symbols = {symbol for token in tokens for each in token.pronunciations for symbol in each}
        phones = set(map(describe, symbols))
        topology, inventory = build_topology(default_tier_set(phones, further_tiers(phones)))
        languages[name] = Language(topology, inventory, pdf_terms(topology, inventory))
    return languages


def count_priors(languages: dict[str, Language], utterances: list[Utterance]) -> None:
    for name, language in languages.items():
        counts = np.ones(language.topology.n_pdfs)
        for utterance in utterances:
            if utterance.language == name and utterance.pdfs is not None:
                counts += np.bincount(utterance.pdfs[utterance.pdfs >= 0], minlength=len(counts))
        shares = counts * language.topology.n_streams / counts.sum()
        language.log_priors = np.log(shares, dtype=np.float32)
