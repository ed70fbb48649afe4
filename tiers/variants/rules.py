"""Rule files, such as `td: T D > - / consonant _ #`. docs/variants.md describes the notation."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tiers import limits
from tiers.errors import FormatError, naming
from tiers.files import LEXICONS, PathLike, read_text

EDGE, PAUSE = "#", "pause"
CLASSES = ("consonant", "vowel", "stressed", "unstressed", PAUSE)
MOST_RULES = 1000

Symbols = tuple[str, ...]

_NOTHING = ("-", "–", "—", "∅", "Ø")
_ARROW = re.compile(r"\s*(?:-->|(?<=\S\s)[-=]>|→|(?<!_)>)\s*")
_EXAMPLE = "as in `td: T D > - / consonant _ #`"


class Rule(NamedTuple):
    """One line. Lines that share a name are one variable."""

    name: str
    changes: tuple[tuple[Symbols, Symbols], ...]  # what the lexicon has, and what may be said
    # The contexts, of which one must fit on each side. Each reads outwards from the change.
    left: tuple[Symbols, ...]
    right: tuple[Symbols, ...]
    line: int

    @property
    def symbols(self) -> Iterator[str]:
        strings = *self.left, *self.right, *(side for change in self.changes for side in change)
        return (s for string in strings for s in string if s != EDGE and s not in CLASSES)


@dataclass(frozen=True)
class Rules:
    """The rules of one file."""

    rules: tuple[Rule, ...]
    source: str = "the rules"

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(rule.name for rule in self.rules))

    @classmethod
    def from_text(cls, text: str, source: str = "the rules") -> Rules:
        rules: list[Rule] = []
        for number, line in enumerate(text.splitlines(), 1):
            line = line.strip(' \t\xa0,;"')
            # A line above the rules that has no sign of one is a title.
            if line and line[0] != "#" and (rules or re.search("[>→/_]", line)):
                with naming(f"{source}, line {number}"):
                    rules.append(_parse(line, number))
                limits.enforce(source, len(rules), MOST_RULES, "rules", "split the file")
        if not rules:
            raise FormatError(f"{source}: has no rule; write one a line, {_EXAMPLE}")
        return cls(tuple(rules), source)


def read_rules(path: Rules | PathLike) -> Rules:
    """Read a rule file. `"english"` names the one that comes with tiers."""
    if isinstance(path, Rules):
        return path
    if str(path).lower() == "english" and not os.path.isfile(path):
        path = LEXICONS / "english-rules.txt"
    return Rules.from_text(read_text(path), str(path))


def _parse(line: str, number: int) -> Rule:
    name, colon, rest = line.partition(":")
    if not colon or _ARROW.search(name) or not name.strip():
        raise FormatError(f"a rule starts with its name and a colon, {_EXAMPLE}")
    change, slash, context = rest.partition("/")
    sides = _ARROW.split(change.strip())
    if len(sides) != 2 or not all(side.strip(", ") for side in sides):
        raise FormatError(f"expected phones, `>` and what they become, {_EXAMPLE}")
    targets, results = map(_strings, sides)
    if len(results) not in (1, len(targets)):
        raise FormatError(
            "give one result, or one for each phone before `>`; join phones that follow one "
            "another with `+`, as in `IH0+NG > AH0+N`"
        )
    for symbol in (symbol for string in targets + results for symbol in string):
        if symbol in (EDGE, PAUSE, "_") or symbol in _NOTHING:
            raise FormatError(f"`{symbol}` cannot be part of a change; the context follows `/`")
    if classes := {symbol for string in results for symbol in string}.intersection(CLASSES):
        raise FormatError(f"a result is a phone, not the class `{min(classes)}`")
    changes = tuple(zip(targets, results * (len(targets) // len(results)), strict=True))
    if any(target == result for target, result in changes):
        raise FormatError("a phone and its result are the same")
    left, right = _contexts(context if slash else "_")
    if () in targets and left == right == ((),):
        raise FormatError("an insertion needs a context, as in `- > T / N _ S`")
    return Rule(name.strip(), changes, left, right, number)


def _strings(text: str) -> list[Symbols]:
    """Spaces part alternatives, and `+` joins a sequence."""
    strings = []
    for item in re.sub(r"\s*\+\s*", "+", re.sub("[,;]", " ", text)).split():
        symbols = [s.lower() if s.lower() in CLASSES else s for s in item.split("+")]
        if "" in symbols:
            raise FormatError("`+` needs a phone on each side")
        strings.append(() if item in _NOTHING else tuple(symbols))
    return strings


def _contexts(text: str) -> tuple[tuple[Symbols, ...], tuple[Symbols, ...]]:
    # X-SAMPA has underscores of its own, so one that stands alone comes first.
    sides = re.split(r"(?<![^\s#])_+(?![^\s#])", text)
    sides = sides if len(sides) > 1 else re.split("_+", text)
    if len(sides) != 2:
        raise FormatError("a context needs one `_` in the phone's place, as in `/ vowel _ #`")
    left, right = map(_strings, sides)
    if () in left + right:
        raise FormatError("`-` means nothing in a context; leave that side empty")
    return _outwards([string[::-1] for string in reversed(left)]), _outwards(right)


def _outwards(choices: list[Symbols]) -> tuple[Symbols, ...]:
    """An edge right beside `_` must be there, and the rest describes the word beyond it."""
    if len(choices) > 1 and choices[0] == (EDGE,):
        return tuple((EDGE, *string) for string in choices[1:])
    return tuple(choices) or ((),)
