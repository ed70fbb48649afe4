"""Ordinary spelling in any language that eSpeak NG speaks, pronounced word by word."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, pairwise
from typing import Any

from tiers.errors import LexiconError
from tiers.phonetics.espeak_phones import words_of
from tiers.phonetics.espeak_program import LONGEST_LINE, language_codes, transcribe
from tiers.phonetics.phone_sets import Pronunciation

# eSpeak's own voice for `zh` reads the pinyin of many characters as if it were English.
_MANDARIN = "cmn-latn-pinyin"
_VOICES = {"zh": _MANDARIN, "cmn": _MANDARIN, "zh-hk": "yue", "zh-yue": "yue", "kmr": "ku"}
_VOICES |= {"no": "nb", "nn": "nb", "es-mx": "es-419", "es-us": "es-419"}
_CLAUSE_WORDS = 25
_KEPT_SIGNS = "'-.,:/&%+=@°×÷§#$£€¥¢±·\u200c\u200d"
_EDGE = " "


def voice_for(code: str) -> str:
    """The voice for a code such as `es`, `pt-BR` or `sv_SE`: its region's, or its language's."""
    tag = code.strip().lower().replace("_", "-")
    language = tag.partition("-")[0]
    known = language_codes()
    for name in (tag, language):
        if name in _VOICES or (name in known and not name.startswith(("zh", "cmn"))):
            return _VOICES.get(name, name)
    if tag in known:
        return tag
    similar = ", ".join(get_close_matches(tag, sorted(known), 3, 0.7))
    raise LexiconError(
        f"eSpeak NG has no language {code!r}{f' (it has {similar})' if similar else ''}: give a "
        "code that `espeak-ng --voices` lists, such as es or pt-BR, or pronounce the words with "
        "--letters or --lexicon"
    )


@dataclass(frozen=True)
class Espeak:
    """Pronounces words in one of eSpeak NG's voices."""

    voice: str

    symbols = ()
    punctuation_letters = ""

    def __str__(self) -> str:
        return f"eSpeak NG's voice {self.voice}"

    def settings(self) -> dict[str, Any]:
        return {"voice": self.voice}

    def pronounce(self, clauses: Sequence[Sequence[str]]) -> list[list[Pronunciation]]:
        """For each word, how it is said in its clause and alone; none if it cannot be read."""
        pieces = [piece for clause in clauses for piece in _pieces(list(map(_plain, clause)))]
        words = list(chain.from_iterable(pieces))
        lines = list(dict.fromkeys([*words, *map(" ".join, pieces)]))
        said = dict(zip(lines, self._say(lines), strict=True))
        found = []
        for piece in pieces:
            alone = [said[word] for word in piece]
            for own, joined in zip(alone, _shares(alone, said[" ".join(piece)]), strict=True):
                found.append(_distinct([joined, tuple(chain.from_iterable(own))]))
        return found

    def _say(self, lines: list[str]) -> list[list[Pronunciation]]:
        language = self.voice.partition("-")[0]
        return [words_of(output, language) for output in transcribe(self.voice, lines)]


def _plain(word: str) -> str:
    """A word without whatever eSpeak would take as markup, phonemes or a command."""
    letters = (
        letter if unicodedata.category(letter)[0] in "LMN" or letter in _KEPT_SIGNS else " "
        for letter in re.sub("[’‘`´]", "'", word).replace("−", "-")
    )
    return "".join(letters).encode()[:LONGEST_LINE].decode(errors="ignore").strip()


def _pieces(clause: list[str]) -> Iterator[list[str]]:
    """A clause in pieces that each fit a line."""
    piece: list[str] = []
    for word in clause:
        if len(piece) == _CLAUSE_WORDS or len(" ".join([*piece, word]).encode()) > LONGEST_LINE:
            yield piece
            piece = []
        piece.append(word)
    yield piece


def _shares(alone: list[list[Pronunciation]], clause: list[Pronunciation]) -> list[Pronunciation]:
    """Each written word's share of a clause, or nothing where that is not clear.

    eSpeak joins some words and splits others, so the clause is matched with its words said alone.
    """
    expected, edges = [_EDGE], [0]
    for parts in alone:
        expected += [phone for part in parts for phone in (*part, _EDGE)]
        edges.append(len(expected) - 1)
    heard = [_EDGE, *(phone for part in clause for phone in (*part, _EDGE))]
    matcher = SequenceMatcher(None, _stressless(expected), _stressless(heard), autojunk=False)
    matched = {a + n: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}
    matched |= {0: 0, edges[-1]: len(heard) - 1}
    return [
        tuple(phone for phone in heard[matched[start] : matched[end]] if phone != _EDGE)
        if start in matched and end in matched
        else ()
        for start, end in pairwise(edges)
    ]


def _distinct(pronunciations: list[Pronunciation]) -> list[Pronunciation]:
    """Without those that are empty, or differ from an earlier one only in stress."""
    distinct: dict[Pronunciation, Pronunciation] = {}
    for phones in filter(None, pronunciations):
        distinct.setdefault(_stressless(phones), phones)
    return list(distinct.values())


def _stressless(phones: Sequence[str]) -> Pronunciation:
    return tuple(phone.lstrip("ˈˌ") for phone in phones)
