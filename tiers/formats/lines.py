"""Formats with one label a line: TIMIT, xwaves and CTM, and what HTK's shares with them."""

import re
from collections.abc import Iterable, Iterator, Mapping

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError
from tiers.formats.times import ordered_tier, parse_time, spanning, without_gaps, without_overlaps

TIMIT_RATE = 16_000

Lines = Iterable[tuple[str, str]]  # Where each line is, and its text.

NUMBER = r"[-+]?(?:\d++[.,]?\d*+|\.\d++)(?:[eE][-+]?\d+)?"
_TIMED = re.compile(rf"\s*{NUMBER}\s+{NUMBER}(?:\s|$)")
XWAVES_HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)


def numbered_lines(text: str, place: object) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{place}, line {number}", line.strip()


def is_timed(text: str) -> bool:
    """Whether the text of a `.lab` file is timed labels rather than words."""
    header_end = XWAVES_HEADER_END.search(text)
    lines = [line for line in text[header_end.end() if header_end else 0 :].split("\n") if line]
    if not lines or not _TIMED.match(lines[0]):
        return False
    # One line such as "10 20 thirty forty" is a transcript.
    return bool(header_end) or len(lines) > 1 or len(lines[0].split()) == 3


def timed_lines(lines: Lines) -> Iterator[tuple[float, float, str]]:
    for place, line in lines:
        start, end, *label = [*line.split(maxsplit=2), ""]
        if not label:
            raise FormatError(f"{place}: expected a start, an end and a label, found {line[:40]!r}")
        yield parse_time(start, place), parse_time(end, place), label[0]


def parse_timit(text: str, place: object, name: str, rate: int) -> Annotation:
    """Lines of first sample, last sample and label."""
    spans = timed_lines(numbered_lines(text, place))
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


def parse_xwaves(text: str, header_size: int, place: object) -> Annotation:
    separator = re.search(r"^separator (\S)", text[:header_size], re.MULTILINE)
    body = "\n" * text.count("\n", 0, header_size) + text[header_size:].replace("#", "", 1)
    intervals, start = [], 0.0
    for end, _colour, fields in timed_lines(numbered_lines(body, place)):
        label = fields.split(separator[1])[0].strip() if separator else fields
        intervals.append(Interval(start, end, label))
        start = end
    return spanning([ordered_tier("phones", intervals, place)])


def render_xwaves(tier: Tier, duration: float, place: object) -> str:
    tier = without_overlaps(tier, place)
    edges, labels = without_gaps(tier, float(tier.starts.min(initial=0)), duration)
    rows = zip(edges[1:], labels, strict=True)
    return "#\n" + "".join(f"{end} 125 {_one_line(label, place)}\n" for end, label in rows)


def parse_ctm(text: str, place: object, name: str) -> dict[str, Annotation]:
    """The recordings of a CTM file, by name. Where one has several channels, each is a tier.

    Of the alternatives between `<ALT_BEGIN>` and `<ALT_END>`, the first is taken.
    """
    passing_over = False
    recordings: dict[str, dict[str, list[Interval]]] = {}
    for where, line in numbered_lines(text, place):
        if line.startswith(";;"):
            continue
        if len(fields := line.split()) < 5:
            raise FormatError(f"{where}: expected recording, channel, start, duration and label")
        if (mark := fields[4].upper()) in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            passing_over = mark == "<ALT>"
            continue
        if passing_over or fields[2:5] == ["*", "*", "@"]:
            continue
        start, duration = (parse_time(field, where) for field in fields[2:4])
        confidence = None if fields[5:6] in ([], ["NA"], ["<NA>"]) else parse_time(fields[5], where)
        interval = Interval(start, round(start + duration, 9), fields[4], confidence)
        recordings.setdefault(fields[0], {}).setdefault(fields[1], []).append(interval)
    return {
        recording: spanning(
            ordered_tier(name, intervals, place).of_speaker(
                channel * (len(channels) > 1), named=True
            )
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
