"""What a tier is: a table from phones to elements, and the departures allowed from it."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from tiers import limits
from tiers.errors import FormatError
from tiers.files import PathLike, read_text

PAUSE = "pause"  # how a tier file names the pause, in a rule's context
SILENCE = "silence"  # what every tier says during one
RESERVED_NAMES = ("words", "phones", "syllables", "mismatch")


@dataclass(frozen=True)
class Departure:
    """In `phones`, `element` may be said as `said`, or left out if that is None.

    Where `after` or `before` lists phones, one of them must stand on that side.
    """

    element: str
    said: str | None
    phones: frozenset[str]
    after: frozenset[str] = frozenset()
    before: frozenset[str] = frozenset()


@dataclass(frozen=True)
class TierRules:
    """One tier. A phone with several elements has that many parts, one after the other."""

    name: str
    elements: dict[str, tuple[str, ...]]
    departures: tuple[Departure, ...] = ()
    from_source: bool = False  # learn it from periodicity and level, not from the spectrum
    in_step: bool = False  # it changes when the phones do, and has no head or tail


@dataclass(frozen=True)
class TierSet:
    """Tiers over one set of phones."""

    tiers: tuple[TierRules, ...]
    source: str = "the tier set"  # for messages

    @property
    def phones(self) -> list[str]:
        return list(self.tiers[0].elements)

    def parts(self, phone: str) -> list[tuple[str, ...]]:
        """For each part of the phone, its element on every tier."""
        rows = [tier.elements[phone] for tier in self.tiers]
        count = max(map(len, rows))
        return list(zip(*(row * count if len(row) == 1 else row for row in rows), strict=True))

    def merged_phones(self) -> list[list[str]]:
        """The groups of phones that no tier tells apart."""
        groups = defaultdict(list)
        for phone in self.phones:
            groups[tuple(self.parts(phone))].append(phone)
        return [group for group in groups.values() if len(group) > 1]


def read_tier_set(path: PathLike) -> TierSet:
    """Read a tier file; docs/tiers.md describes the format."""
    return parse_tier_set(read_text(path), str(path))


def parse_tier_set(text: str, source: str = "the tier set") -> TierSet:
    sections: list[tuple[list[str], list[tuple[int, str]]]] = []
    for number, raw in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        words = raw.split()
        if not words or words[0].startswith("#"):
            continue
        if words[0].lower() == "tier" and "=" not in words:
            sections.append((words[1:], []))
        elif sections:
            sections[-1][1].append((number, raw))
        elif "=" in raw:
            raise FormatError(f"{source}, line {number}: start with a line `tier NAME`")
    if not sections:
        raise FormatError(f"{source}: no line `tier NAME` was found")
    limits.enforce(source, len(sections), limits.TIERS, "tiers", "merge some")
    tier_set = TierSet(tuple(_parse_tier(head, lines, source) for head, lines in sections), source)
    _check(tier_set, source)
    return tier_set


def _parse_tier(head: list[str], lines: list[tuple[int, str]], source: str) -> TierRules:
    if not head or [word.lower() for word in head[1:]] not in ([], ["from", "source"]):
        raise FormatError(
            f"{source}: `tier {' '.join(head)}` should be `tier NAME` or `tier NAME from source`"
        )
    elements: dict[str, tuple[str, ...]] = {}
    departures = []
    for number, line in lines:

        def fault(cause: str, number: int = number) -> FormatError:
            return FormatError(f"{source}, line {number}: {cause}")

        left, _, right = line.partition("=")
        names, phones = left.split(), right.split()
        if not names or not phones:
            raise fault("expected `ELEMENT = PHONE PHONE ...`")
        if ">" in left:
            departures.append(_parse_departure(left, phones, fault))
            continue
        for phone in phones:
            if elements.setdefault(phone, tuple(names)) != tuple(names):
                raise fault(f"the phone {phone} already has an element on the tier {head[0]}")
    return TierRules(head[0], elements, tuple(departures), from_source=len(head) > 1)


def _parse_departure(left: str, right: list[str], fault: Callable[[str], Exception]) -> Departure:
    names = left.replace(">", " > ").split()
    if len(names) != 3 or names[1] != ">":
        raise fault("expected `ELEMENT > ELEMENT = PHONES`, with `-` for an element left out")
    slash = right.index("/") if "/" in right else len(right)
    context = right[slash + 1 :] or ["_"]
    if context.count("_") != 1:
        raise fault("a context needs one `_` in the phone's place, as in `/ _ m n`")
    gap = context.index("_")
    said = None if names[2] == "-" else names[2]
    after, before = frozenset(context[:gap]), frozenset(context[gap + 1 :])
    return Departure(names[0], said, frozenset(right[:slash]), after, before)


def _check(tier_set: TierSet, source: str) -> None:
    names = [tier.name for tier in tier_set.tiers]
    phones = {phone for tier in tier_set.tiers for phone in tier.elements}
    for tier in tier_set.tiers:
        where = f"{source}: the tier {tier.name}"
        if tier.name in RESERVED_NAMES or names.count(tier.name) > 1:
            raise FormatError(f"{where} needs another name; that one is taken")
        if missing := sorted(phones - tier.elements.keys()):
            raise FormatError(f"{where} has no element for {' '.join(missing)}")
        if not tier.elements:
            raise FormatError(f"{where} is empty")
        for rule in tier.departures:
            if unknown := sorted((rule.phones | rule.after | rule.before) - phones - {PAUSE}):
                raise FormatError(f"{where} has a rule on unknown phones: {' '.join(unknown)}")
            for phone in sorted(rule.phones):
                row = tier.elements.get(phone, ())
                if rule.element not in row:
                    raise FormatError(f"{where} has a rule on {rule.element}, which {phone} lacks")
                if rule.said is None and len(row) == 1:
                    raise FormatError(f"{where} would leave out the only element of {phone}")
    for phone in sorted(phones):
        if len({len(tier.elements[phone]) for tier in tier_set.tiers} - {1}) > 1:
            raise FormatError(f"{source}: the tiers give {phone} different numbers of parts")
