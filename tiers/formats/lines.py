"""Formats with one label a line: TIMIT, HTK and its master label files, xwaves, and CTM."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError
from tiers.formats.times import ordered_tier, parse_time, spanning, without_gaps

HTK_RATE = 10_000_000
TIMIT_RATE = 16_000

Lines = Iterable[tuple[str, str]]  # Where each line is, and its text.

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TIMED = re.compile(rf"\s*{_NUMBER}\s+{_NUMBER}(?:\s|$)")
_XWAVES_HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_HTK_FIELD = re.compile(r'"((?:\\.|[^"\\])*)"|(\S+)')
_HTK_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_FULL_CONTEXT = re.compile(r"[^^]+\^[^-]+-([^+]+)\+[^=]+=.+")


def _lines(text: str, place: object) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{place}, line {number}", line.strip()


def is_timed(text: str) -> bool:
    """Whether the text of a `.lab` file is timed labels rather than words."""
    header_end = _XWAVES_HEADER_END.search(text)
    lines = [line for line in text[header_end.end() if header_end else 0 :].split("\n") if line]
    if not lines or not _TIMED.match(lines[0]):
        return False
    # One line such as "10 20 thirty forty" is a transcript.
    return bool(header_end) or len(lines) > 1 or len(lines[0].split()) == 3


def _spans(lines: Lines) -> Iterator[tuple[float, float, str]]:
    for place, line in lines:
        start, end, *label = [*line.split(maxsplit=2), ""]
        if not label:
            raise FormatError(f"{place}: expected a start, an end and a label, found {line[:40]!r}")
        yield parse_time(start, place), parse_time(end, place), label[0]


def parse_timit(text: str, place: object, name: str, rate: int) -> Annotation:
    """Lines of first sample, last sample and label."""
    spans = _spans(_lines(text, place))
    intervals = (Interval(start / rate, end / rate, label) for start, end, label in spans)
    return spanning([ordered_tier(name, intervals, place)])


def render_timit(tier: Tier, place: object, rate: int) -> str:
    return "".join(
        f"{round(each.start * rate)} {round(each.end * rate)} {_one_line(each.label, place)}\n"
        for each in tier.labelled()
    )


def _one_line(label: str, place: object, forbidden: str = "\n") -> str:
    if found := re.search(f"[{forbidden}]", label):
        raise FormatError(
            f"{place}: this format cannot hold {found[0]!r} in {label!r}; write a TextGrid"
        )
    return label


def parse_lab(text: str, place: object) -> Annotation:
    """xwaves labels, HTK labels, or start and end in seconds as Audacity and WaveSurfer write."""
    if header_end := _XWAVES_HEADER_END.search(text):
        return _parse_xwaves(text, header_end.start(), place)
    lines = list(_lines(text, place))
    spans = list(_spans(lines))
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


def _parse_xwaves(text: str, header_size: int, place: object) -> Annotation:
    separator = re.search(r"^separator (\S)", text[:header_size], re.MULTILINE)
    body = "\n" * text.count("\n", 0, header_size) + text[header_size:].replace("#", "", 1)
    intervals, start = [], 0.0
    for end, _colour, fields in _spans(_lines(body, place)):
        label = fields.split(separator[1])[0].strip() if separator else fields
        intervals.append(Interval(start, end, label))
        start = end
    return spanning([ordered_tier("phones", intervals, place)])


def render_xwaves(tier: Tier, duration: float, place: object) -> str:
    edges, labels = without_gaps(tier, duration, place)
    rows = zip(edges[1:], labels, strict=True)
    return "#\n" + "".join(f"{end} 125 {_one_line(label, place)}\n" for end, label in rows)


def _htk_fields(line: str) -> list[str]:
    def unescape(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    fields = (quoted or bare for quoted, bare in _HTK_FIELD.findall(line))
    return [_HTK_ESCAPE.sub(unescape, each.encode()).decode(errors="replace") for each in fields]


def _htk_string(label: str) -> str:
    if re.fullmatch(r"""[^\s"'\\\d.+-][^\s"\\]*""", label):
        return label
    return '"' + re.sub(r'["\\]', r"\\\g<0>", label).replace("\n", r"\012") + '"'


def _parse_htk(lines: Lines, place: object) -> Annotation:
    """After a phone and its score, HVite names the word that starts there."""
    phones: list[Interval] = []
    words: list[Interval] = []
    for first, last, rest in _spans(lines):
        start, end = first / HTK_RATE, last / HTK_RATE
        label, *others = _htk_fields(rest) or [""]
        context = _FULL_CONTEXT.fullmatch(label)
        phones.append(Interval(start, end, context[1] if context else label))
        if names := [field for field in others if not re.fullmatch(_NUMBER, field)]:
            words.append(Interval(start, end, names[-1]))
        elif words and label not in ("sp", "sil"):
            words[-1] = Interval(words[-1].start, end, words[-1].label)
    tiers = [ordered_tier("words", words, place)] if words else []
    return spanning([*tiers, ordered_tier("phones", phones, place)])


def render_htk(tier: Tier) -> str:
    return "".join(
        f"{round(each.start * HTK_RATE)} {round(each.end * HTK_RATE)} {_htk_string(each.label)}\n"
        for each in tier.labelled()
    )


def parse_mlf(text: str, place: object) -> dict[str, Annotation]:
    """The recordings of an HTK master label file, by name."""
    lines = _lines(text, place)
    if next(lines, ("", ""))[1] != "#!MLF!#":
        raise FormatError(f"{place}: a master label file starts with #!MLF!#")
    annotations = {}
    for where, pattern in lines:
        path = PurePosixPath(_htk_fields(pattern)[0])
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
        annotations[name] = _parse_htk(body, place)
    return annotations


def render_mlf(tiers: Mapping[str, Tier]) -> str:
    patterns = {name: _htk_string(f"*/{name}.lab").strip('"') for name in tiers}
    entries = (f'"{patterns[name]}"\n{render_htk(tier)}.\n' for name, tier in tiers.items())
    return "#!MLF!#\n" + "".join(entries)


def parse_ctm(text: str, place: object, name: str) -> dict[str, Annotation]:
    """The recordings of a CTM file, by name. Where one has several channels, each is a tier."""
    recordings: dict[str, dict[str, list[Interval]]] = {}
    for where, line in _lines(text, place):
        if line.startswith(";;"):
            continue
        if len(fields := line.split()) < 5:
            raise FormatError(f"{where}: expected recording, channel, start, duration and label")
        start, duration = (parse_time(field, where) for field in fields[2:4])
        confidence = None if fields[5:6] in ([], ["NA"]) else parse_time(fields[5], where)
        interval = Interval(start, round(start + duration, 9), fields[4], confidence)
        recordings.setdefault(fields[0], {}).setdefault(fields[1], []).append(interval)
    return {
        recording: spanning(
            ordered_tier(f"{channel} - {name}" if len(channels) > 1 else name, intervals, place)
            for channel, intervals in channels.items()
        )
        for recording, channels in recordings.items()
    }


def render_ctm(tiers: Mapping[str, Tier], place: object) -> str:
    lines = []
    for name, tier in tiers.items():
        recording = re.sub(r"\s", "_", name)
        for each in tier.labelled():
            label = _one_line(each.label, place, r"\s")
            confidence = "" if each.confidence is None else f" {each.confidence:.3f}"
            start, duration = round(each.start, 9), round(each.duration, 9)
            lines.append(f"{recording} 1 {start} {duration} {label}{confidence}\n")
    return "".join(lines)
