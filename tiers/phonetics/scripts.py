"""Words in scripts that are written without spaces."""

import re
import unicodedata
from itertools import groupby

from tiers.phonetics.dictionary import Dictionary

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
# Thai and Lao, Tibetan, Burmese, Khmer.
UNSPACED = f"{HAN}{_KANA}\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3"
_LONGEST_GUESS = 40


def is_unspaced(text: str) -> bool:
    return max(text, default="") > "\u0e00" and bool(re.search(f"[{UNSPACED}]", text))


def words_in(text: str, dictionary: Dictionary, *, han_apart: bool = True) -> list[str]:
    """Cut a run of writing into the fewest listed words that leave the least of it unlisted.

    What is unlisted is cut where the script changes, and with `han_apart` at every Chinese
    character.
    """
    units = _units(text)
    # From each unit to the end: how many are unlisted, how many pieces, and minus the next cut.
    best = [(0, 0, 0)] * (len(units) + 1)
    for start in reversed(range(len(units))):
        choices = [(best[start + 1][0] + 1, best[start + 1][1] + 1, -start - 1)]
        for stop in range(start + 1, len(units) + 1):
            word = "".join(units[start:stop])
            if not dictionary.has_prefix(word):
                break
            if word in dictionary:
                choices.append((best[stop][0], best[stop][1] + 1, -stop))
        best[start] = min(choices)
    pieces, start = [], 0
    while start < len(units):
        stop = -best[start][2]
        pieces.append("".join(units[start:stop]))
        start = stop
    words = []
    for script, group in groupby(pieces, lambda piece: piece in dictionary or _script(piece)):
        run = list(group)
        step = 1 if script is True or (han_apart and script == "CJK") else _LONGEST_GUESS
        words += ["".join(run[at : at + step]) for at in range(0, len(run), step)]
    return words


def _units(text: str) -> list[str]:
    """What a word cannot start inside: a letter with its marks, or a run of another script."""
    units: list[str] = []
    for unit in re.findall(f"[{UNSPACED}]|[^{UNSPACED}]+", text):
        if units and (unicodedata.category(unit[0])[0] == "M" or unit in "ーゃゅょャュョ"):
            units[-1] += unit
        else:
            units.append(unit)
    return units


def _script(text: str) -> str:
    return "CJK" if re.match(f"[{HAN}]", text) else script_of(text[0])


def script_of(letter: str) -> str:
    """`LATIN`, `CYRILLIC`, `CJK` and so on."""
    return unicodedata.name(letter, "").partition(" ")[0]
