"""ELAN's .eaf files, through pympi. ELAN counts in whole milliseconds and has no points."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from pympi import Elan

from tiers.annotation import Annotation, Interval
from tiers.errors import FormatError
from tiers.files import PathLike, atomic_write
from tiers.formats.times import ordered_tier, spanning

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(path: PathLike) -> Annotation:
    try:
        document = Elan.Eaf(os.fspath(path), suppress_version_warning=True)
        tiers = {name: _intervals(document, name) for name in document.tiers}
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror})") from error
    except Exception as error:  # pympi raises plain Exceptions, and whatever a bad value causes.
        raise FormatError(f"{path}: not a whole ELAN file; save it again from ELAN") from error
    return spanning(ordered_tier(name, intervals, path) for name, intervals in tiers.items())


def _intervals(document: Any, tier: str) -> list[Interval]:
    aligned, references = document.tiers[tier][:2]
    spans = _spans(document, tier)
    labels = {key: value[2] for key, value in aligned.items()}
    labels |= {key: value[1] for key, value in references.items()}
    return [Interval(*spans[key], label or "") for key, label in labels.items()]


def _spans(document: Any, tier: str) -> dict[str, tuple[float, float]]:
    """Each annotation's times. Subdivisions that have none share their parent's evenly."""
    aligned, references, attributes = document.tiers[tier][:3]
    spans: dict[str, tuple[float, float]] = {}
    run: list[str] = []
    for key, (_, last, *_) in aligned.items():
        run.append(key)
        if document.timeslots[last] is not None:
            start, end = document.timeslots[aligned[run[0]][0]], document.timeslots[last]
            spans |= _divide(run, start / 1000, end / 1000)
            run = []
    if references:
        parents = _spans(document, attributes["PARENT_REF"])
        children: dict[str, list[str]] = {}
        for key, (parent, *_) in references.items():
            children.setdefault(parent, []).append(key)
        for parent, keys in children.items():
            spans |= _divide(keys, *parents[parent])
    return spans


def _divide(keys: list[str], start: float, end: float) -> dict[str, tuple[float, float]]:
    edges = np.linspace(start, end, len(keys) + 1).tolist()
    return {key: (edges[index], edges[index + 1]) for index, key in enumerate(keys)}


def write(annotation: Annotation, path: PathLike) -> None:
    document = Elan.Eaf(author="")
    document.remove_tier("default")
    if isinstance(annotation.audio, str | os.PathLike):
        document.add_linked_file(Path(annotation.audio).resolve().as_uri(), mimetype="audio/*")
    for tier in annotation.tiers:
        if _NOT_IN_XML.search("".join([tier.name, *tier.labels])):
            raise FormatError(f"{path}: tier {tier.name!r} has a control character; remove it")
        name = tier.name or "unnamed"
        while name in document.tiers:
            name += "'"
        document.add_tier(name)
        for interval in tier.labelled():
            start = max(round(interval.start * 1000), 0)
            end = max(round(interval.end * 1000), start + 1)
            document.add_annotation(name, start, end, interval.label)
    with atomic_write(path) as temporary, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        document.to_file(os.fspath(temporary))
