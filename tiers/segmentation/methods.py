"""The segmenters by name, and the one call that runs any of them."""

import inspect
from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any, Protocol, Self

from tiers.errors import TiersError
from tiers.segmentation.baselines import RandomSegmenter, UtteranceSegmenter
from tiers.segmentation.collocations import CollocationSegmenter
from tiers.segmentation.reading import parse_utterances, read_utterances
from tiers.segmentation.srn import RecurrentSegmenter
from tiers.segmentation.utterances import Utterances


class Segmenter(Protocol):
    """Neither method looks at the words that a corpus comes with."""

    def fit(self, corpus: Utterances) -> Self: ...

    def segment(self, corpus: Utterances) -> Utterances: ...


METHODS: dict[str, Callable[..., Segmenter]] = {
    "collocations": CollocationSegmenter,
    "srn": RecurrentSegmenter,
    "random": RandomSegmenter,
    "utterances": UtteranceSegmenter,
}


def segmenter(
    method: str = "collocations", *, jobs: int | None = None, **settings: Any
) -> Segmenter:
    """The segmenter of that name. `jobs` reaches those that can use several cores."""
    name = "collocations" if method.lower() == "default" else method.lower()
    if name not in METHODS:
        raise TiersError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if "jobs" in inspect.signature(METHODS[name]).parameters:
        settings["jobs"] = jobs
    return METHODS[name](**settings)


def segment(
    corpus: Utterances | str | PathLike[str] | Iterable[str],
    *,
    method: str = "collocations",
    phone_set: str | None = None,
    **settings: Any,
) -> Utterances:
    """Find the words of a corpus, a file, or a list of lines with spaces between their phones.

    `settings`, such as `seed`, go to the method's class.
    """
    chosen = segmenter(method, **settings)
    if isinstance(corpus, str | PathLike):
        corpus = read_utterances(corpus, phone_set=phone_set)
    elif not isinstance(corpus, Utterances):
        corpus = parse_utterances(corpus, phone_set=phone_set)
    return chosen.fit(corpus).segment(corpus)
