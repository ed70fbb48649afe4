"""SubRip, WebVTT and the JSON of Whisper and its kin: utterances whose times are rough."""

import html
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tiers.annotation import Annotation, Interval, Tier
from tiers.errors import FormatError
from tiers.formats.times import ordered_tier, parse_clock, spanning

_TIMING = re.compile(r"\s*+([\d:.,]++)\s*+--?>\s*+([\d:.,]++)(?:\s.*)?")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s([^<>]*+)>")
_TIMESTAMP = re.compile(r"<\d[\d:.]*+>")
# Other things in angle brackets, such as <laughs>, are the transcriber's.
_STYLE = re.compile(
    r"<rt>[^<]*+|</?(?:[bciuv]|font|lang|ruby|rt)(?:[.\s][^<>]*+)?>|\{\\[^{}]*+\}|\{/?[biu]\}",
    re.IGNORECASE,
)
_MARKUP = re.compile(f"{_STYLE.pattern}|{_TIMESTAMP.pattern}|->", re.IGNORECASE)
_NAME = re.compile(r"(?:- ?|>> ?)?(\[[^\[\]\n]{1,40}\]|[^\W\d_][^:,!?\n]{0,39}):(?:\s+|$)")
_UNNAMED = "subtitles"
_LONGEST_CUE, _PAUSE = 84, 0.5  # Two lines of characters; seconds.


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str = ""


def parse(text: str, place: object) -> Annotation:
    """A SubRip or WebVTT file, with a tier for each speaker that it names."""
    cues: list[Cue] = []
    # YouTube's captions roll: each cue repeats the line before.
    rolling, shown = bool(_TIMESTAMP.search(text)), ""
    for start, end, lines in _blocks(text, place):
        speaker = ""
        for line in lines:
            before, *voices = _VOICE.split(line)
            for who, part in zip([speaker, *voices[::2]], [before, *voices[1::2]], strict=True):
                speaker, said = who, html.unescape(_STYLE.sub("", _TIMESTAMP.sub("", part))).strip()
                if said and not (rolling and said == shown and not _TIMESTAMP.search(part)):
                    cues.append(Cue(start, end, shown := said, html.unescape(who).strip()))
    return _annotation(cues, place)


def _blocks(text: str, place: object) -> Iterator[tuple[float, float, list[str]]]:
    """Each cue's times and lines. People drop blank lines and add them, so times divide cues."""
    lines = text.split("\n")
    timings = [(n, match) for n, line in enumerate(lines) if (match := _TIMING.fullmatch(line))]
    for number, line in enumerate(lines, 1):
        if "-->" in line and line.lstrip()[:1].isdigit() and not _TIMING.fullmatch(line):
            raise FormatError(f"{place}, line {number}: expected two times, found {line[:40]!r}")
    if not timings and text.strip() and not _NO_CUE.match(text):
        raise FormatError(
            f"{place}: no subtitles in it, with times such as 00:01,000 --> 00:02,500"
        )
    stops = [number for number, _ in timings[1:]] + [len(lines)]
    is_vtt = text.lstrip().startswith("WEBVTT")
    for (number, timing), stop in zip(timings, stops, strict=False):
        body = lines[number + 1 : stop]
        named = is_vtt and len(body) > 1 and not body[-2]
        if stop < len(lines) and body and (named or body[-1].strip().isdigit()):
            body.pop()  # The next cue's name or number.
        paragraphs = "\n".join(body).split("\n\n")
        kept = (
            p for n, p in enumerate(paragraphs) if not (is_vtt and n and _NO_CUE.match(p.strip()))
        )
        start, end = (parse_clock(each, f"{place}, line {number + 1}") for each in timing.groups())
        yield start, end, "\n".join(kept).split("\n")


def is_recognizers(text: str) -> bool:
    """Whether JSON is a transcript, and not some other file that lies beside a recording."""
    return '"text"' in text and bool(re.search(r'"(?:start|offsets|timestamp)"\s*:', text))


def parse_json(text: str, place: object) -> Annotation:
    """What Whisper, WhisperX, whisper.cpp and the Transformers pipeline write."""
    try:
        found = json.loads(text)
        if isinstance(found, dict):
            found = next(found[k] for k in ("segments", "transcription", "chunks") if k in found)
        cues: list[Cue] = []
        for segment in found:
            cues.append(_json_cue(segment, cues[-1].end if cues else 0.0))
    except json.JSONDecodeError as error:
        raise FormatError(f"{place}, line {error.lineno}: not whole JSON ({error.msg})") from None
    except StopIteration, LookupError, TypeError, ValueError, OverflowError, RecursionError:
        raise FormatError(
            f"{place}: not a transcript; it needs 'segments', each with 'start', 'end' and 'text'"
        ) from None
    return _annotation([cue for cue in cues if cue.text], place)


def _json_cue(segment: dict[str, Any], reached: float) -> Cue:
    if "offsets" in segment:
        start, end = (segment["offsets"][edge] / 1000 for edge in ("from", "to"))
    else:
        start, end = (
            segment["timestamp"] if "timestamp" in segment else (segment["start"], segment["end"])
        )
    start = reached if start is None else float(start)
    text = unicodedata.normalize("NFC", segment["text"]).strip()
    speaker = segment.get("speaker")
    return Cue(start, float(end or start), text, "" if speaker is None else str(speaker))


def _with_named_speakers(cues: list[Cue]) -> Iterator[Cue]:
    """Zoom and people write `Name:` before a turn. A colon after other words is punctuation."""
    matches = [None if cue.speaker else _NAME.match(cue.text) for cue in cues]
    seen = Counter(match[1] for match in matches if match)
    opens = bool(matches and matches[0])
    usual = opens and seen.total() > 1 and 2 * seen.total() >= len({cue[:2] for cue in cues})

    def is_name(name: str) -> bool:
        recurs, last = seen[name] > 1, name.split()[-1]
        if name.isupper():
            return recurs or opens or name[0] == "["
        # "Ann Lee" and "Speaker 2" end as names do, and "He said" does not.
        return name[0] == "[" or (opens and usual + recurs + (not last.islower()) > 1)

    speaker = ""
    for cue, match in zip(cues, matches, strict=True):
        if match and is_name(name := match[1]):
            speaker, cue = name.strip("[] "), cue._replace(text=cue.text[match.end() :])
        speaker = cue.speaker or speaker
        yield cue._replace(speaker=speaker)


def _annotation(cues: list[Cue], place: object) -> Annotation:
    """The lines of a cue become one interval; speakers who share a cue get its time in turn."""
    shown: dict[tuple[float, float], list[Cue]] = {}
    for cue in _with_named_speakers(cues):
        turns = shown.setdefault(cue[:2], [])
        if turns and turns[-1].speaker == cue.speaker:
            cue = cue._replace(text=f"{turns.pop().text} {cue.text}".strip())
        turns.append(cue)
    speakers: dict[str, list[Interval]] = {}
    for (start, end), turns in shown.items():
        # A recognizer may give a cue no duration, or less.
        share = max(end - start, 0.001) / len(turns)
        for index, turn in enumerate(turns):
            first, last = (round(start + share * step, 9) for step in (index, index + 1))
            speakers.setdefault(turn.speaker, []).append(Interval(first, last, turn.text))
    annotation = spanning(
        ordered_tier(name or _UNNAMED, intervals, place, name)
        for name, intervals in speakers.items()
    )
    annotation.rough = True
    return annotation


def _cues_of(tier: Tier, speaker: str) -> list[Cue]:
    """An utterance is a cue. Words run together until a pause, or until the cue is full."""
    cues: list[Cue] = []
    for each in tier.labelled():
        text = " ".join(each.label.split())
        if tier.kind == "words" and cues and each.start - cues[-1].end < _PAUSE:
            longer = f"{cues[-1].text} {text}"
            if len(longer) <= _LONGEST_CUE:
                cues[-1] = cues[-1]._replace(end=each.end, text=longer)
                continue
        cues.append(Cue(each.start, each.end, text, speaker))
    return cues


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(max(round(seconds * 1000), 0), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


def render(tiers: Iterable[Tier], *, vtt: bool) -> str:
    """Subtitles of the tiers together. Where there are several, each cue names its speaker."""
    tiers = list(tiers)
    cues: list[Cue] = []
    for tier in tiers:
        speaker = tier.speaker_and_kind()[0] or tier.name * (len(tiers) > 1)
        cues += _cues_of(tier, " ".join(speaker.split()))
    parts = ["WEBVTT\n\n"] * vtt
    for number, (start, end, text, speaker) in enumerate(sorted(cues), 1):
        # SubRip has no escapes of its own, so only what would be misread gets HTML's.
        if vtt or _MARKUP.search(text) or html.unescape(text) != text:
            text = html.escape(text, False).replace("{", "&#123;")
        if vtt and speaker:
            text = f"<v {html.escape(speaker, False)}>{text}"
        elif len(tiers) > 1:
            text = f"[{speaker}]: {text}"
        times = (_clock(time, "." if vtt else ",") for time in (start, end))
        parts.append(f"{number}\n{' --> '.join(times)}\n{text}\n\n")
    return "".join(parts)
