"""ELAN's .eaf files, by the EAF 3.0 schema. ELAN counts whole milliseconds and has no points."""

import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, pairwise
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError
from tiers.files import PathLike, caseless, read_bytes
from tiers.formats.times import check_range, ordered_tier, parse_time, spanning, without_overlaps

Span = tuple[float, float]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


def read(path: PathLike, recording: str | None = None) -> Annotation:
    """Times are the media file's: that of `recording`, where several are linked."""
    content = read_bytes(path)
    try:
        root = ElementTree.fromstring(content.lstrip())
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(root.tag)
        times = _slot_times(root, _time_origin(root, recording or Path(path).stem, path), path)
        spans = _spans(root, times)
        return spanning(_tier(tier, spans, path) for tier in root.iterfind("TIER"))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise FormatError(f"{path}: not a whole ELAN file; save it again from ELAN") from error


def _time_origin(root: Element, recording: str, place: object) -> float:
    """Where in the media file the annotations' clock starts, in milliseconds."""

    def remoteness(media: Element) -> tuple[bool, bool]:
        stem = PurePosixPath(unquote(media.get("MEDIA_URL", "")).replace("\\", "/")).stem
        return caseless(stem) != caseless(recording), "audio" not in media.get("MIME_TYPE", "")

    media = min(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=remoteness, default=Element(""))
    return parse_time(media.get("TIME_ORIGIN") or "0", place)


def _parents_first(root: Element) -> Iterator[Element]:
    children: dict[str | None, list[Element]] = {}
    names = {tier.get("TIER_ID") for tier in root.iterfind("TIER")}
    for tier in root.iterfind("TIER"):
        parent = tier.get("PARENT_REF")
        children.setdefault(parent if parent in names else None, []).append(tier)
    waiting = children.pop(None, [])
    while waiting:
        yield (tier := waiting.pop())
        waiting += children.pop(tier.attrib["TIER_ID"], [])


def _slots_of(annotation: Element) -> tuple[str, str]:
    return annotation.attrib["TIME_SLOT_REF1"], annotation.attrib["TIME_SLOT_REF2"]


def _slot_times(root: Element, origin: float, place: object) -> dict[str, float]:
    """A slot with no time lies evenly between its neighbours: on its tier, or else in the list."""
    slots = {
        slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE")
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
    }
    times = {key: (parse_time(ms, place) + origin) / 1000 for key, ms in slots.items() if ms}
    check_range(times.values(), place)
    for tier in _parents_first(root):
        pairs = list(map(_slots_of, tier.iterfind("*/ALIGNABLE_ANNOTATION")))
        following = {first: last for first, last in pairs if first not in times}
        for first, last in pairs:
            chain = [first, last]
            while first in times and chain[-1] not in times and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 2 and chain[-1] in times:
                edges = np.linspace(times[first], times[chain[-1]], len(chain))
                times |= zip(chain, edges.tolist(), strict=True)
    known = [(index, times[key]) for index, key in enumerate(slots) if key in times] or [(0, 0)]
    guessed = np.interp(range(len(slots)), np.array(known)[:, 0], np.array(known)[:, 1])
    return dict(zip(slots, guessed.tolist(), strict=True)) | times


def _spans(root: Element, times: dict[str, float]) -> dict[Element, Span]:
    """Each annotation's times. Those that refer to another share its time evenly."""
    spans: dict[Element, Span] = {}
    by_id = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    for tier in _parents_first(root):
        for each in tier.iterfind("*/ALIGNABLE_ANNOTATION"):
            first, last = _slots_of(each)
            spans[each] = times[first], times[last]
        families: dict[str, list[Element]] = {}
        for each in tier.iterfind("*/REF_ANNOTATION"):
            families.setdefault(each.attrib["ANNOTATION_REF"], []).append(each)
        for parent, children in families.items():
            edges = np.linspace(*spans[by_id[parent]], len(children) + 1).tolist()
            spans |= zip(_in_order(children), pairwise(edges), strict=True)
    return spans


def _in_order(siblings: list[Element]) -> list[Element]:
    """Each names the one before it. Where they do not form a chain, the file's order holds."""
    after = {each.get("PREVIOUS_ANNOTATION") or None: each for each in siblings}
    chain: list[Element] = []
    while (key := chain[-1].get("ANNOTATION_ID") if chain else None) in after:
        chain.append(after.pop(key))
    return chain if len(chain) == len(siblings) else siblings


def _composed(text: str | None) -> str:
    return unicodedata.normalize("NFC", text or "")


def _tier(element: Element, spans: dict[Element, Span], place: object) -> Tier:
    intervals = (
        Interval(*spans[each], _composed(each.findtext("ANNOTATION_VALUE")))
        for each in element.iterfind("ANNOTATION/*")
    )
    name, speaker = _composed(element.attrib["TIER_ID"]), _composed(element.get("PARTICIPANT"))
    tier = ordered_tier(name, intervals, place, speaker.strip())
    tier.parent = _composed(element.get("PARENT_REF")) or None
    return tier


def render(annotation: Annotation, place: object) -> str:
    """Every tier is written as an independent one."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
    root.set(_SCHEMA, "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if isinstance(annotation.audio, str | os.PathLike):
        url = Path(annotation.audio).resolve().as_uri()
        kind = "audio/x-wav" if url.lower().endswith(".wav") else "audio/*"
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=kind)
    order = SubElement(root, "TIME_ORDER")
    slots: list[tuple[int, Element, str]] = []
    names: set[str] = set()
    numbers = count(1)
    for tier in annotation.tiers:
        if _NOT_IN_XML.search("".join([tier.name, tier.speaker or "", *tier.labels])):
            raise FormatError(f"{place}: tier {tier.name!r} has a control character; remove it")
        name = tier.name or "unnamed"
        while name in names:
            name += "'"
        names.add(name)
        element = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=name)
        if tier.speaker:
            element.set("PARTICIPANT", tier.speaker)
        end = 0
        for each in (tier if tier.points else without_overlaps(tier, place)).labelled():
            start = max(round(each.start * 1000), end)
            end = max(round(each.end * 1000), start + 1)
            outer, key = SubElement(element, "ANNOTATION"), f"a{next(numbers)}"
            inner = SubElement(outer, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=key)
            SubElement(inner, "ANNOTATION_VALUE").text = each.label
            slots += [(start, inner, "TIME_SLOT_REF1"), (end, inner, "TIME_SLOT_REF2")]
    for number, (time, inner, edge) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        inner.set(edge, f"ts{number}")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true")
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
