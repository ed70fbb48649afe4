"""Speech described on parallel phonetic tiers. docs/api.md is the guide to these names."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "annotation": ["Annotation", "Interval", "Tier"],
    "io.audio": ["Audio", "load_audio"],
    "batch.corrections": ["with_corrections"],
    "batch.measuring": ["measure_corpus"],
    "batch.recognizing": ["recognize_corpus"],
    "batch.reviewing": ["review"],
    "batch.report": ["Report"],
    "batch.textgrids": ["align_corpus", "decode_corpus"],
    "batch.checking": ["check"],
    "corpus.conversion": ["convert"],
    "corpus": ["Recording", "read_corpus"],
    "batch.demonstration": ["demo"],
    "errors": ["TiersError", "TiersWarning"],
    "formats": ["read_annotation", "write_annotation"],
    "measurement": ["measure"],
    "loading": ["load"],
    "model": ["Model"],
    "measurement.vowel_space": ["plot_vowels"],
    "util.parallel": ["cluster"],
    "phonetics.contrasts": ["lost_contrasts"],
    "phonetics.lexicon": ["Lexicon", "read_letters", "read_lexicon", "write_lexicon"],
    "phonetics.tier_set": ["read_tier_set"],
    "plotting": ["plot"],
    "scoring": ["score"],
    "segmentation": ["Utterances", "read_utterances", "score_words", "segment"],
    "segmentation.speech": ["find_words"],
    "batch.segmenting": ["segment_corpus"],
    "training": ["Settings", "adapt", "train"],
    "variants.rules": ["Rules", "read_rules"],
    "batch.variants": ["find_variants"],
    "batch.realigning": ["realign_corpus"],
    "alignment.posteriorgram": ["Posteriorgram", "posteriorgram"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tiers' has no attribute {name!r}")
    return getattr(import_module(f"tiers.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
