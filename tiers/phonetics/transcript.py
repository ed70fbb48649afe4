"""From a transcript as people write it to the words that were spoken."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from tiers import limits
from tiers.errors import LexiconError, TiersWarning
from tiers.phonetics import markup
from tiers.phonetics.dictionary import headword, plain_apostrophes
from tiers.phonetics.lexicon import Lexicon, Pronouncer
from tiers.phonetics.numerals import MONTHS
from tiers.phonetics.phone_sets import (
    CUSTOM,
    IPA,
    PhoneSet,
    Pronunciation,
    is_noise,
    is_pause,
    marks_on_letters,
    stress_on_vowels,
)
from tiers.phonetics.phones import is_diacritic, split_ipa, untied
from tiers.phonetics.reading import SIGNS, Verbalizer
from tiers.phonetics.scripts import UNSPACED, is_unspaced, words_in


@dataclass(frozen=True)
class Token:
    """One written word, and the ways that it may have been said, likeliest first.

    A noise has no pronunciations; one that is known to be silence is also a `pause`. `guesses`
    holds the words in it that the lexicon lacks.
    """

    text: str
    pronunciations: tuple[Pronunciation, ...] = ()
    weights: tuple[float, ...] = ()
    noise: bool = False
    guesses: dict[str, Pronunciation] = field(default_factory=dict, hash=False)
    pause: bool = False


class _Word(NamedTuple):
    text: str
    noise: bool = False
    after: str = ""  # the punctuation mark that follows it


_BREAK = re.compile(
    r"(-{2,}|[—―…;!?|¿¡，。、！？；：（）「」『』《》〈〉【】〔〕・～〜｡､«»„“”।॥،؛؟۔።፣፤։။၊។་།]+"
    r"|\.{2,}|(?<!\d)[,:–．]|[,:–．](?!\d))"
)
# CHAT's `&-um` and `#`, and conversation analysts' latching and lengthening: `=so::`.
_TRANSCRIBERS_MARKS = re.compile(r"^&[-+]?(?=[a-z])|^#+$|^=(?=[^\W\d])|(?<=[^\W\d])(?:=$|::+)")
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:[\xa0\u202f]\d{3}| \d00)+\b")  # `10 000`
_MONTHS = {*MONTHS, *(month[:3] for month in MONTHS), "sept"}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff")) | {
    0x2010: "-",
    0x2011: "-",
}
# While a text is cut up, punctuation marks that are letters hide among the Tangut ones.
_DISGUISE = 0x17000


def tokenize(text: str, lexicon: Lexicon, *, guess: bool = True) -> list[Token]:
    """The words and noises of a transcript, without punctuation, labels and transcribers' marks.

    Without `guess`, a word that the lexicon lacks is a LexiconError.
    """
    _limit(len(text.split()))
    words = list(islice(_written_words(text, lexicon), limits.TRANSCRIPT_WORDS + 1))
    _limit(len(words))
    if lexicon.pronouncer and guess:
        said = _pronounced(words, lexicon, lexicon.pronouncer)
    else:
        said = _verbalized(words, lexicon, guess)
    return [_noise(word.text, lexicon) if word.noise else next(said) for word in words]


def _limit(count: int) -> None:
    limits.enforce("the transcript", count, limits.TRANSCRIPT_WORDS, "words", "split it")


def _noise(text: str, lexicon: Lexicon) -> Token:
    kind = lexicon.non_speech.get(headword(text))
    named = text.strip("()[]<>{}/*").lower() in ("pause", "silence", "sil")
    return Token(text, noise=True, pause=kind == "sil" if kind else named)


def _verbalized(words: list[_Word], lexicon: Lexicon, guess: bool) -> Iterator[Token]:
    mixed_case = 2 * sum(word.text.isupper() for word in words[:1000]) <= len(words[:1000])
    verbalizer = Verbalizer(lexicon, guess=guess, mixed_case=mixed_case)

    @cache
    def token(text: str, beside_month: bool) -> Token:
        variants, guesses = verbalizer.read(text, beside_month=beside_month)
        return Token(text, tuple(variants), tuple(variants.values()), guesses=guesses)

    for index, word in enumerate(words):
        if not word.noise:
            around = words[max(index - 1, 0) : index + 2] if word.text[0].isdigit() else ()
            yield token(word.text, any(other.text.lower() in _MONTHS for other in around))


def _pronounced(words: list[_Word], lexicon: Lexicon, pronouncer: Pronouncer) -> Iterator[Token]:
    clauses: list[list[str]] = [[]]
    asked = [not w.noise and (pronouncer.uses_context or w.text not in lexicon) for w in words]
    for word, ask in zip(words, asked, strict=True):
        ordinal = word.after == "." and word.text.isdigit()  # as in German: `3. Mai`
        clauses[-1] += [word.text + "." * ordinal] * ask
        if not ask or (word.after and not ordinal):
            clauses.append([])
    said = iter(pronouncer.pronounce(list(filter(None, clauses))))
    for (text, noise, _), ask in zip(words, asked, strict=True):
        variants = next(said) if ask else []
        if noise:
            continue
        if text in lexicon:
            yield Token(text, tuple(lexicon.pronunciations(text)), tuple(lexicon.weights(text)))
        elif variants:
            # The shortest is the word itself: neither a letter's name nor a liaison.
            guesses = {headword(text): min(variants, key=len)}
            yield Token(text, tuple(variants), (1.0,) * len(variants), guesses=guesses)
        else:
            warnings.warn(
                f"{pronouncer} has no sounds for {text!r}, which is aligned as a whole, with no "
                "phones; to get them, put it in a lexicon",
                TiersWarning,
                stacklevel=2,
            )
            yield Token(text, noise=True)


def _written_words(text: str, lexicon: Lexicon) -> Iterator[_Word]:
    text = re.sub(f"(?<=[{UNSPACED}])\u200b", " ", text) if "\u200b" in text else text
    text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text, undisguise = _disguised(text, lexicon.pronouncer.graphemes if lexicon.pronouncer else ())
    if lexicon.pronouncer and lexicon.pronouncer.uses_context:
        text = _THOUSANDS.sub(lambda number: "".join(number[0].split()), text)
    seen: dict[markup.Chunk, list[_Word]] = {}
    for chunk in markup.chunks(text, lexicon.__contains__):
        if chunk not in seen:
            whole = chunk.noise or headword(chunk.text) in lexicon.non_speech
            found = [_Word(*chunk)] if whole else _words(chunk.text, lexicon)
            plain = [word._replace(text=word.text.translate(undisguise)) for word in found]
            seen[chunk] = [
                word._replace(noise=word.noise or _is_non_speech(word.text, lexicon))
                for word in plain
            ]
        yield from seen[chunk]


def _is_non_speech(text: str, lexicon: Lexicon) -> bool:
    breath = re.fullmatch("h{2,}", text) and text not in lexicon and lexicon.is_english
    return bool(breath) or headword(text) in lexicon.non_speech


def _disguised(text: str, graphemes: Iterable[str]) -> tuple[str, dict[int, str]]:
    """The text with letters for the punctuation in these graphemes, and the way back."""
    spellings = {unicodedata.normalize("NFC", plain_apostrophes(each)) for each in graphemes}
    marked = sorted((each for each in spellings if not each.isalnum()), key=len, reverse=True)
    letters = list(text)
    disguises: dict[str, str] = {}
    pattern = "|".join(map(re.escape, marked))
    for match in re.finditer(pattern, plain_apostrophes(text), re.I) if marked else ():
        for at in range(*match.span()):
            if unicodedata.category(text[at])[0] in "PS":
                letters[at] = disguises.setdefault(text[at], chr(_DISGUISE + len(disguises)))
    return "".join(letters), {ord(letter): mark for mark, letter in disguises.items()}


def _words(chunk: str, lexicon: Lexicon) -> list[_Word]:
    """The words in a run of characters, without the punctuation around them."""
    if (chunk.isalpha() and not is_unspaced(chunk)) or re.fullmatch(markup.CUT_OFF, chunk):
        return [_Word(chunk)]
    unmarked = _TRANSCRIBERS_MARKS.sub("", chunk)
    # One colon lengthens a sound too, but may also stand between words: `ye:ah`, `so:then`.
    undrawn = re.sub(r"(?<=[^\W\d]):(?=[^\W\d])", "", unmarked)
    if undrawn != unmarked and (core := _trimmed(unmarked, lexicon)) in lexicon:
        return [_Word(core)]
    parts = _BREAK.split(undrawn if _trimmed(undrawn, lexicon) in lexicon else unmarked)
    words = []
    for piece, mark in zip(parts[::2], [*parts[1::2], ""], strict=True):
        *inner, last = _spaced(_trimmed(piece, lexicon), lexicon) or [""]
        words += [
            *map(_Word, inner),
            _Word(last, after=(piece.rpartition(last or " ")[2] + mark)[:1]),
        ]
    words = [word for word in words if word.text]
    # Some orthographies write sounds with punctuation marks.
    if chunk in lexicon and not all(word.text in lexicon for word in words):
        return [_Word(chunk)]
    return words


def _spaced(text: str, lexicon: Lexicon) -> list[str]:
    if not is_unspaced(text):
        return [text]
    han_apart = lexicon.pronouncer is not None and lexicon.pronouncer.reads_han
    pieces = words_in(text, lexicon, han_apart=han_apart)
    return [word for piece in pieces if (word := _trimmed(piece, lexicon))]


def _is_spoken(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" or character in SIGNS


def _trimmed(piece: str, lexicon: Lexicon) -> str:
    spoken = [index for index, character in enumerate(piece) if _is_spoken(character)]
    if all(unicodedata.combining(piece[index]) for index in spoken):
        return ""
    start, end = spoken[0], spoken[-1] + 1
    before, word, after = piece[:start][-1:], piece[start:end], piece[end : end + 1]
    if word[0].isdigit() and before in ("-", "−", ".", "'", "’"):
        return before + word if before not in "'’" or word.endswith("s") else word
    if after == "-" or (after == ")" and "(" in word):
        return word + after
    if after == "." and "." in word and word + after in lexicon:
        return word + after
    # An apostrophe at the edge is the word's own in `'em` and `goin'`, but a quote in `'cause'`.
    opens, closes = before in ("'", "’", "‘"), after in ("'", "’")
    if opens and (not closes or word == "n") and before + word in lexicon:
        return before + word + after * closes
    if closes and before not in ("'", "‘") and (word + after in lexicon or word.endswith("in")):
        return word + after
    return word


def phone_tokens(text: str, phone_set: PhoneSet) -> list[Token]:
    """A token for each phone of a transcript that is written in phones. Pauses are left out."""
    written = tuple(text.split())
    if phone_set == IPA:
        written = marks_on_letters([part for symbol in written for part in _ipa_symbols(symbol)])
    tokens = []
    for symbol in stress_on_vowels(written, phone_set):
        if is_noise(symbol) or re.fullmatch(r"\[\w+\]|<\w+>", symbol):
            tokens.append(Token(symbol, noise=True))
        elif is_pause(symbol) or (symbol in "||.#/‖" and not phone_set.phone(symbol)):
            continue
        elif phone_set == CUSTOM or phone_set.phone(symbol):
            tokens.append(Token(symbol, ((symbol,),), (1.0,)))
        else:
            raise LexiconError(
                f"{symbol!r} is no {phone_set.name} phone; write phones with spaces between them"
            )
    return tokens


def is_plainly_ipa(texts: Sequence[str], usual: PhoneSet) -> bool:
    """Whether transcripts of phones can only be IPA, where the `usual` set was expected."""

    def readable(text: str, phone_set: PhoneSet) -> bool:
        try:
            phone_tokens(text, phone_set)
        except LexiconError:
            return False
        return True

    others = [text for text in texts if not readable(text, usual) and readable(text, IPA)]
    if all(map(str.isascii, others)):  # `hh ax l o` is more likely ARPAbet with a slip
        others = [t for t in others if not any(s[1:] and usual.phone(s) for s in t.split())]
    return len(others) > sum(not readable(text, IPA) and readable(text, usual) for text in texts)


def _ipa_symbols(written: str) -> list[str]:
    """The phones of a symbol or a word. `[pa]` and `pau` are phones, not a noise and a pause."""
    if IPA.phone(written) or is_diacritic(written) or is_noise(written) or written in ("sil", "sp"):
        return [written]
    parts = split_ipa(re.sub(r"^[/\[]|[/\],]+$|-", "", written))
    parts = [p for part in parts for p in ([part] if IPA.phone(part) else split_ipa(untied(part)))]
    if markup.is_event(written) or written[0] == "<":
        return [written]
    readable = all(IPA.phone(part) or is_diacritic(part) or part in "ˈˌ" for part in parts)
    return [written] if not readable and (is_pause(written) or written[0] == "[") else parts
