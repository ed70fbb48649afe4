"""HTK's label files and master label files, and the other formats that are called `.lab`."""

import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import PurePosixPath

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError
from tiers.formats.lines import (
    NUMBER,
    XWAVES_HEADER_END,
    Lines,
    numbered_lines,
    parse_xwaves,
    timed_lines,
)
from tiers.formats.times import ordered_tier, spanning

HTK_RATE = 10_000_000

_HTK_FIELD = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*+)\1(?!\S)|((?:\\.|\S)++)""")
_HTK_ALTERNATIVE = "///"
_HTK_STATE = re.compile(r"s\d+")
_HTK_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_FULL_CONTEXT = re.compile(r"[^^]++\^[^-]++-([^+]++)\+[^=]++=.+")


def parse_lab(text: str, place: object) -> Annotation:
    """xwaves labels, HTK labels, or start and end in seconds as Audacity and WaveSurfer write."""
    if header_end := XWAVES_HEADER_END.search(text):
        return parse_xwaves(text, header_end.start(), place)
    lines = _first_alternative(numbered_lines(text, place))
    spans = list(timed_lines(lines))
    # The file does not say its unit, but a label lasts from a millisecond to half a minute.
    mean = sum(end - start for start, end, _ in spans) / max(len(spans), 1)
    if mean >= HTK_RATE / 1000:
        return _parse_htk(lines, place)
    if mean > 30 and all(end.is_integer() for _, end, _ in spans):
        raise FormatError(
            f"{place}: its times are neither seconds nor HTK's 100 ns; "
            "if they count samples, give it the extension .phn"
        )
    return spanning([ordered_tier("phones", (Interval(*span) for span in spans), place)])


def _unescaped(field: str) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    return _HTK_ESCAPE.sub(unescape, field.encode()).decode(errors="replace")


def _htk_names(text: str) -> list[str]:
    """A line's names, from the lowest level up. A bare number after a name is its score."""
    names: list[str] = []
    may_be_score = False
    for _, quoted, bare in _HTK_FIELD.findall(text):
        is_score = may_be_score and bool(re.fullmatch(NUMBER, bare))
        names += [] if is_score else [_unescaped(quoted or bare)]
        may_be_score = not is_score
    return names or [""]


def _first_alternative(lines: Lines) -> list[tuple[str, str]]:
    return list(takewhile(lambda line: line[1] != _HTK_ALTERNATIVE, lines))


def _htk_string(label: str) -> str:
    if re.fullmatch(r"""[^\s"'\\\d.+-][^\s"\\]*""", label):
        return label
    return '"' + re.sub(r'["\\]', r"\\\g<0>", label).replace("\n", r"\012") + '"'


def _parse_htk(lines: Lines, place: object) -> Annotation:
    """A line names the units that start there: HVite's state, if any, then phone, then word."""
    rows = [(a / HTK_RATE, b / HTK_RATE, _htk_names(rest)) for a, b, rest in timed_lines(lines)]
    depth = max((len(names) for *_, names in rows), default=1)
    has_states = depth > 1 and all(_HTK_STATE.fullmatch(names[0]) for *_, names in rows)
    levels = ["states", "phones", "words"][not has_states :][:depth]
    tiers: dict[str, list[Interval]] = {level: [] for level in levels}
    for start, end, names in rows:
        starting = dict(zip(levels, names, strict=False))
        if context := _FULL_CONTEXT.fullmatch(starting.get("phones", "")):
            starting["phones"] = context[1]
        for level, found in tiers.items():
            if level in starting:
                found.append(Interval(start, end, starting[level]))
            elif found and not (level == "words" and _in_pause(tiers["phones"])):
                found[-1] = Interval(found[-1].start, end, found[-1].label)
    return spanning(ordered_tier(level, tiers[level], place) for level in reversed(levels))


def _in_pause(phones: list[Interval]) -> bool:
    return bool(phones) and phones[-1].label in ("sp", "sil")


def render_htk(tier: Tier) -> str:
    return "".join(
        f"{round(each.start * HTK_RATE)} {round(each.end * HTK_RATE)} {_htk_string(each.label)}\n"
        for each in tier.labelled()
    )


def parse_mlf(text: str, place: object) -> dict[str, Annotation]:
    """The recordings of an HTK master label file, by name."""
    lines = numbered_lines(text, place)
    if next(lines, ("", ""))[1] != "#!MLF!#":
        raise FormatError(f"{place}: a master label file starts with #!MLF!#")
    annotations = {}
    for where, pattern in lines:
        path = PurePosixPath(_htk_names(pattern)[0])
        name = str(path.parent / path.stem).removeprefix("*/")
        if name in annotations:
            raise FormatError(f"{where}: {name!r} is listed twice")
        body = []
        for line in lines:
            if line[1] == ".":
                break
            body.append(line)
        else:
            raise FormatError(f"{where}: the labels of {name!r} do not end with a full stop")
        annotations[name] = _parse_htk(_first_alternative(body), place)
    return annotations


def render_mlf(tiers: Mapping[str, Tier]) -> str:
    patterns = {name: _htk_string(f"*/{name}.lab").strip('"') for name in tiers}
    entries = (f'"{patterns[name]}"\n{render_htk(tier)}.\n' for name, tier in tiers.items())
    return "#!MLF!#\n" + "".join(entries)
