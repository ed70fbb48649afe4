"""What transcribers write that is not speech: speakers' labels, pauses, noises and other marks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Chunk(NamedTuple):
    """A run of writing between spaces, or a noise."""

    text: str
    noise: bool = False


# Round brackets and slashes hold speech too, so they mark a noise only with words such as these.
_EVENT = (
    r"(?:laugh|cough|sigh|chuckl|giggl|sniff|sneez|breath|inhal|exhal|pause|gasp|groan|yawn|noise"
    r"|clears? throat|applau|music|silence|inaudible|unintelligible|unclear|crosstalk|whisper"
    r"|indistinct|redacted)(?:e|s|es|ed|ing|ter|se|y)?"
)
_DESCRIPTION = re.compile(
    rf"\b(?:{_EVENT}|(?:slam|ring|knock|bang|beep|click|sound|speak|talk|interrupt)(?:s|.?ing)"
    r"|background|recording|tape|sic)\b|^[:=*%+^?.]",
    re.I,
)
# Square and angle brackets hold noises, but also overlapping and slow talk, which has these.
_TALK = re.compile(
    r"\w[.,?!]$|(?<![\w-])(?:i|you|we|he|she|it|they|that|my|me|and|but|so|was|is|like|what|well"
    r"|yeah|yes|yep|no|oh|okay|ok|right|really|uh|um|huh|mm+|m+-?hm+|uh-huh|\w+n['’]t)(?![\w-])",
    re.I,
)
# Switchboard writes what a cut-off word lacks in brackets: `th[e]-`.
CUT_OFF = r"(?<![^\W\d])[^\W\d]+\[[^\W\d]+\]-"
_BRACKETED = r"\[[^\[\]\n]{1,200}\]|<[^<>\s][^<>\n]{0,200}>"
_NOISE = (
    rf"{_BRACKETED}|\{{[^{{}}\n]{{1,80}}\}}|\(\([^()\n]{{0,200}}\)\)|\([ ?]+\)"
    rf"|[(*](?:[a-z]+ )?{_EVENT}(?: [a-z]+)?[)*]|&=[\w:]+|\bxxx\b"
    rf"|(?<!\w)/(?:{_EVENT}|\?+|RD-[\w-]+)/|(?<![\w.])[.·]h{{2,}}\b"
)
_SCALED_MONEY = r"[$£€¥][\d.,]*\d (?:thousand|million|billion|trillion)\b"
_CHUNK = re.compile(
    rf"({CUT_OFF})|({_NOISE})|({_SCALED_MONEY}|[^\s\[<{{(*]+(?:\(\w+\)\w*)?|\S)", re.IGNORECASE
)
_TIME = r"\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
_UNSPOKEN = re.compile(
    # Timed pauses, time stamps, and CHAT's codes such as [/].
    r"[(\[](?:(?:pause|silence):? ?\d*[.,]?\d+|\d*[.,]\d\d?)(?: ?s(?:ec(?:ond)?s?)?)?[)\]]"
    rf"|[(\[]{_TIME}[)\]]|\[[/*!<>-]+\]"
    # Emoji, and faces with a letter in them.
    r"|.\ufe0f\u20e3?|[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\U000e0020-\U000e007f]\u200d?"
    r"|(?<!\S)(?:[:;]-?[DPp]|<3)(?!\S)",
    re.I,
)
# Conversation analysts' marks for pitch and laughter, and for quiet, smiling and creaky voice.
_PROSODY = re.compile(
    r"[↑↓↗↘→⇗⇘⌈⌉⌊⌋]|(?<=\w)\(h+\)(?=\w)"
    r"|(?<![\w°])°+(?=[^\W\d]{2}|[Ia]\b)|(?<=[^\W\d])[.,?:]*°+(?![\w°])"
    r"|(?<!\w)[£#](?=[^\W\d][^£#\n]{0,80}[£#](?!\w))|(?<=[^\W\d])[.,?:]*(?:£|(?<![A-GF])#)(?!\w)"
)
_ROLE = r"(?i:speaker|interview(?:er|ee)|participant|respondent|subject|fieldworker|moderator)"
_CODE = rf"{_ROLE}(?:[ _]?(?:\d+|[A-Z]))?|\*?[A-Z]{{1,12}}\d*|[A-Z][A-Za-z]*[_\d][\w-]*"
_NAME = r"(?:(?:Mrs?|Ms|Dr)\. )?[^\W\d_a-z][\w'’-]{0,20}(?: [A-Z][A-Za-z-]+)?"
_LABEL = re.compile(rf"(?<!\S)(?:({_CODE})|{_NAME}):(?=\s)")
_TURN_START = re.compile(r"(\n\s*)$|[.?!…)\]\"”]\s+$")
_NUMBERED_LINE = re.compile(r"\n[ \t]*\d+[.)]?(?=\s)")
# These, with a colon, are as likely to be a word that is drawn out.
_DRAWN_OUT = {"I", "O", "OH", "NO", "SO", "AH", "UH", "UM", "OK", "OKAY", "YES", "YEAH", "WELL"}


def chunks(text: str, is_word: Callable[[str], bool]) -> Iterator[Chunk]:
    """A transcript's words, with their punctuation, and noises. `is_word` knows odd spellings."""
    text = _without_labels(_UNSPOKEN.sub(" ", text), is_word)
    text = _without_overlaps(_PROSODY.sub("", text))
    for cut_off, noise, written in _CHUNK.findall(text):
        yield Chunk(cut_off or noise or written, bool(noise))


def is_event(text: str) -> bool:
    """Whether this is the name of a noise in square brackets, such as `[laugh]`."""
    return bool(re.fullmatch(rf"\[{_EVENT}\]", text, re.I))


def _without_overlaps(text: str) -> str:
    """Talk without the brackets around it, which may start inside a word."""
    squares = re.findall(r"\[([^\[\]\n]{1,200})\]", text)
    # Where most square brackets hold talk, that is what this transcriber uses them for.
    usual = 2 * sum(bool(_TALK.search(inside)) for inside in squares) > len(squares) > 2

    def opened(match: re.Match[str]) -> str:
        inside = match[0][1:-1]
        talk = not inside or _TALK.search(inside) or (usual and match[0][0] == "[")
        return inside if talk and not match[1] and not _DESCRIPTION.search(inside) else match[0]

    return re.sub(rf"({CUT_OFF})|{_BRACKETED}|(?<=\w)[\[\]](?=\w)", opened, text)


def _without_labels(text: str, is_word: Callable[[str], bool]) -> str:
    """A word before a colon is a label if it starts a turn, in a text that has such turns.

    One turn shows that where the label is a code such as `A:`; names need two.
    """
    if ":" not in text:
        return text
    lines = "\n" + text.strip()
    if len(_NUMBERED_LINE.findall(lines)) == len(re.findall(r"\n.*\S", lines)) > 1:
        lines = _NUMBERED_LINE.sub("\n", lines)
    found = [match for match in _LABEL.finditer(lines) if not is_word(match[0])]
    before = {m: _TURN_START.search(lines, max(m.start() - 20, 0), m.start()) for m in found}
    starts = [match for match in found if before[match]]
    codes = {match[0] for match in found if match[1] and match[1] not in _DRAWN_OUT}
    starts_a_line = any(start and start[1] for start in before.values())
    labels = {match[0] for match in starts}
    if codes.isdisjoint(labels) and not (starts_a_line and sum(m[0] in labels for m in found) > 1):
        return text
    if lines.count("\n") == 1:  # on one line, a turn may follow one that has no full stop
        labels |= codes | {label for label, n in Counter(m[0] for m in found).items() if n > 1}
    return _LABEL.sub(lambda match: "\n" if match[0] in labels else match[0], lines)
