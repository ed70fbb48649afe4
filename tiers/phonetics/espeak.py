"""Ordinary spelling in any language that eSpeak NG speaks, pronounced word by word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, groupby, pairwise
from typing import Any

from tiers.errors import LexiconError
from tiers.phonetics.espeak_phones import words_of
from tiers.phonetics.espeak_program import LONGEST_LINE, language_codes, transcribe
from tiers.phonetics.numerals import roman_value
from tiers.phonetics.phone_sets import Pronunciation
from tiers.phonetics.scripts import HAN, script_of

# eSpeak's own voice for `zh` reads the pinyin of many characters as if it were English.
_MANDARIN = "cmn-latn-pinyin"
_VOICES = {"zh": _MANDARIN, "cmn": _MANDARIN, "zh-hk": "yue", "zh-yue": "yue", "kmr": "ku"}
_VOICES |= {"chr": "chr", "no": "nb", "nn": "nb", "es-mx": "es-419", "es-us": "es-419"}
# The languages whose voices read a script. Others name its letters, so the first reads it for them.
_READERS = {
    "ARABIC": "ar fa ur sd ug ku ps",
    "ARMENIAN": "hy hyw",
    "CJK": f"{_MANDARIN} cmn yue hak ja",
    "CYRILLIC": "ru ba be bg bs cv hr kk ky mk mn nog sr tt uk uz",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "THAI": "th",
}
# Usual ways to type a letter that a voice does not know, and would spell the word out for.
_LETTERS = {
    "as": {"\u09af\u09bc": "\u09df", "\u09a1\u09bc": "\u09dc", "\u09a2\u09bc": "\u09dd"},
    "cv": dict(zip("ăĕçÿĂĔÇŸ", "ӑӗҫӳӐӖҪӲ", strict=True)),
    "or": {"\u0b4d\u0b71": "\u0b4d\u0b2c"},
}
# How years before 2000 are said, where eSpeak knows only the amount.
_YEARS = {"de": "{} hundert {}", "nl": "{} {}", "sv": "{} hundra {}", "da": "{} hundrede og {}"}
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
    graphemes = ()
    uses_context = True

    def __str__(self) -> str:
        return f"eSpeak NG's voice {self.voice}"

    @property
    def reads_han(self) -> bool:
        return self.voice != "ja"

    def settings(self) -> dict[str, Any]:
        return {"voice": self.voice}

    def pronounce(self, clauses: Sequence[Sequence[str]]) -> list[list[Pronunciation]]:
        """For each word, how it is said in its clause and alone; none if it cannot be read."""
        pieces = [
            (voice, piece)
            for clause in clauses
            for voice, words in groupby(map(self._readable, clause), self._voice_of)
            for piece in _pieces(words)
        ]
        lines: dict[str, list[str]] = {}
        for voice, piece in pieces:
            others = (each for word in piece for each in _respellings(word, voice))
            lines.setdefault(voice, []).extend([*piece, *others, _line(piece)])
        said = {voice: _said(voice, each) for voice, each in lines.items()}
        found = []
        for voice, piece in pieces:
            alone = [said[voice][word] for word in piece]
            for word, share in zip(piece, _shares(alone, said[voice][_line(piece)]), strict=True):
                readings = (said[voice][each] for each in (word, *_respellings(word, voice)))
                found.append(_distinct([share, *(tuple(chain(*each)) for each in readings)]))
        return found

    def _readable(self, word: str) -> str:
        for typed, known in _LETTERS.get(self.voice, {}).items():
            word = word.replace(typed, known)
        return _plain(word)

    def _voice_of(self, word: str) -> str:
        """Its own, unless the word is in a script that this voice cannot read."""
        if self.voice == _MANDARIN and re.fullmatch("[A-Za-z'.-]+", word):  # pinyin has digits
            return "en"
        readers = _READERS.get(script_of(next(filter(str.isalpha, word), " ")), "").split()
        return self.voice if not readers or _language(self.voice) in readers else readers[0]


def _language(voice: str) -> str:
    return voice.partition("-")[0]


def _said(voice: str, lines: list[str]) -> dict[str, list[Pronunciation]]:
    # The Japanese voice says "Chinese letter" for each kanji.
    readable = [x for x in dict.fromkeys(lines) if voice != "ja" or not re.search(f"[{HAN}]", x)]
    outputs = (words_of(output, _language(voice)) for output in transcribe(voice, readable))
    return {line: [] for line in lines} | dict(zip(readable, outputs, strict=True))


def _respellings(word: str, voice: str) -> list[str]:
    """Other ways to say a word, written so that eSpeak finds them."""
    if re.match(r"[^\W\d]-[^\W\d]", word):  # Romanian `s-a` does not start with a letter's name
        return [word.replace("-", "", 1)]
    if word[-1:] == "." and word[:-1].isdigit():
        return _respellings(word[:-1], voice)
    if re.fullmatch(r"1[1-9]\d\d", word) and _language(voice) in _YEARS:
        return [_YEARS[_language(voice)].format(word[:2], int(word[2:]) or "")]
    if _language(voice) == "fr" and (ordinal := re.fullmatch(r"([IVXL]+|\d+)(e|[eè]me|ᵉ)", word)):
        return [f"{roman_value(ordinal[1]) or ordinal[1]}ème"]
    value = roman_value(word) if "C" not in word else None
    return [str(value)] if value else []


def _line(words: list[str]) -> str:
    """A clause as eSpeak best reads it: Chinese joined up, and no new sentence after `3.`."""
    line = re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", " ".join(words))
    return re.sub(r"(?<=\d\. )\w", lambda letter: letter[0].lower(), line)


def _plain(word: str) -> str:
    """A word without whatever eSpeak would take as markup, phonemes or a command."""
    word = re.sub("[\uff01-\uffee]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), word)
    letters = (
        letter if unicodedata.category(letter)[0] in "LMN" or letter in _KEPT_SIGNS else " "
        for letter in re.sub("[\u02b0-\u02ff]", "", re.sub("[’‘`´ʻʼ]", "'", word)).replace("−", "-")
    )
    return "".join(letters).encode()[:LONGEST_LINE].decode(errors="ignore").strip()


def _pieces(clause: Iterable[str]) -> Iterator[list[str]]:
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
