"""From a transcript as people write it to the words that were spoken."""

import re
import unicodedata
from dataclasses import dataclass, field

from tiers import limits
from tiers.errors import LexiconError
from tiers.phonetics.lexicon import Lexicon, Pronunciation, headword
from tiers.phonetics.numerals import MONTHS
from tiers.phonetics.phone_sets import CUSTOM, IPA, PhoneSet, is_noise, is_pause, stress_on_vowels
from tiers.phonetics.phones import split_ipa
from tiers.phonetics.reading import SIGNS, Reader


@dataclass(frozen=True)
class Token:
    """One written word, and the ways that it may have been said, likeliest first.

    A noise has no pronunciations. `guesses` holds the words in it that the lexicon lacks.
    """

    text: str
    pronunciations: tuple[Pronunciation, ...] = ()
    weights: tuple[float, ...] = ()
    noise: bool = False
    guesses: dict[str, Pronunciation] = field(default_factory=dict, hash=False)


# Round brackets hold spoken asides too, so they mark a noise only with words such as these.
_EVENT = (
    r"(?:laugh|cough|sigh|chuckl|giggl|sniff|sneez|breath|inhal|exhal|pause|gasp|groan|yawn|noise"
    r"|clears? throat|applau|music|silence|inaudible|unintelligible|unclear|crosstalk)"
    r"(?:e|s|es|ed|ing|ter|se)?"
)
_NOISE = (
    r"\[[^\[\]\n]{1,80}\]|<[^<>\s][^<>\n]{0,80}>|\{[^{}\n]{1,80}\}|\(\([^()\n]{0,80}\)\)"
    rf"|[(*](?:[a-z]+ )?{_EVENT}(?: [a-z]+)?[)*]|&=[\w:]+|\bxxx\b"
)
_SCALED_MONEY = r"[$£€¥][\d.,]*\d (?:thousand|million|billion|trillion)\b"
# Switchboard writes what a cut-off word lacks in brackets: `th[e]-`.
_CUT_OFF = r"[^\W\d]+\[[^\W\d]+\]-"
_CHUNK = re.compile(
    rf"({_CUT_OFF})|({_NOISE})|({_SCALED_MONEY}|[^\s\[<{{(*]+(?:\(\w+\)\w*)?|\S)", re.IGNORECASE
)
_BREAK = re.compile(r"-{2,}|[—―…;!?|，。、]+|\.{2,}|(?<!\d)[,:–]|[,:–](?!\d)")
# CHAT's `&-um` and `#`, and conversation analysts' latching and lengthening: `=so::`.
_TRANSCRIBERS_MARKS = re.compile(r"^&[-+]?(?=[a-z])|^#+$|^=(?=[^\W\d])|(?<=[^\W\d])(?:=$|::+)")
_MONTHS = {*MONTHS, *(month[:3] for month in MONTHS), "sept"}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff")) | {
    0x2010: "-",
    0x2011: "-",
}


def tokenize(text: str, lexicon: Lexicon, *, guess: bool = True) -> list[Token]:
    """The words and noises of a transcript. Only punctuation is left out.

    Without `guess`, a word that the lexicon lacks is a LexiconError.
    """
    chunks = _CHUNK.findall(unicodedata.normalize("NFC", text).translate(_INVISIBLE))
    limits.enforce("the transcript", len(chunks), limits.TRANSCRIPT_WORDS, "words", "split it")
    if lexicon.pronouncer and guess:
        return _pronounced(chunks, lexicon)
    mixed_case = 2 * sum(written.isupper() for _, _, written in chunks[:1000]) <= len(chunks[:1000])
    reader = Reader(lexicon, guess=guess, mixed_case=mixed_case)
    seen: dict[tuple[tuple[str, str, str], bool], list[Token]] = {}
    tokens: list[Token] = []
    for index, chunk in enumerate(chunks):
        cut_off, noise, written = chunk
        dated = written[:1].isdigit() and _has_month(chunks[max(index - 1, 0) : index + 2])
        if (chunk, dated) not in seen:
            words = [cut_off] if cut_off else _words(written, lexicon)
            found = [_token(word, reader, dated) for word in words]
            seen[chunk, dated] = [Token(noise, noise=True)] if noise else found
        tokens += seen[chunk, dated]
    return tokens


def _pronounced(chunks: list[tuple[str, str, str]], lexicon: Lexicon) -> list[Token]:
    assert lexicon.pronouncer
    clauses: list[list[str]] = [[]]
    written: list[tuple[str, bool]] = []
    for cut_off, noise, chunk in chunks:
        words = [] if noise else _words(cut_off or chunk, lexicon)
        written += [(noise, True)] if noise else [(word, False) for word in words]
        clauses[-1] += words
        if not chunk[-1:].isalnum():
            clauses.append([])
    said = iter(lexicon.pronouncer.pronounce(clauses))
    tokens = []
    for word, is_event in written:
        variants = [] if is_event else next(said)
        if not is_event and word in lexicon:
            listed = tuple(lexicon.pronunciations(word))
            tokens.append(Token(word, listed, tuple(lexicon.weights(word))))
        elif variants:
            guesses = {headword(word): min(variants, key=len)}
            tokens.append(Token(word, tuple(variants), (1.0,) * len(variants), guesses=guesses))
        else:
            tokens.append(Token(word, noise=True))
    return tokens


def _has_month(chunks: list[tuple[str, str, str]]) -> bool:
    return any(written.lower().strip(".,") in _MONTHS for _, _, written in chunks)


def _words(chunk: str, lexicon: Lexicon) -> list[str]:
    """The words in a run of characters, without the punctuation around them."""
    if chunk.isalpha():
        return [chunk]
    pieces = _BREAK.split(_TRANSCRIBERS_MARKS.sub("", chunk))
    words = [word for piece in pieces if (word := _trimmed(piece, lexicon))]
    # Some orthographies write sounds with punctuation marks.
    if words != [chunk] and chunk in lexicon and not all(word in lexicon for word in words):
        return [chunk]
    return words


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
    opens, closes = before in ("'", "’"), after in ("'", "’")
    if opens and (not closes or word == "n") and before + word in lexicon:
        return before + word + after * closes
    if closes and before not in ("'", "‘") and (word + after in lexicon or word.endswith("in")):
        return word + after
    return word


def _token(word: str, reader: Reader, beside_month: bool) -> Token:
    variants, guesses = reader.read(word, beside_month=beside_month)
    return Token(word, tuple(variants), tuple(variants.values()), guesses=guesses)


def phone_tokens(text: str, phone_set: PhoneSet) -> list[Token]:
    """A token for each phone of a transcript that is written in phones. Pauses are left out."""
    written = text.split()
    if phone_set == IPA:
        written = [part for symbol in written for part in _ipa_symbols(symbol)]
    tokens = []
    for symbol in stress_on_vowels(written, phone_set):
        if is_noise(symbol) or re.fullmatch(r"\[\w+\]|<\w+>", symbol):
            tokens.append(Token(symbol, noise=True))
        elif is_pause(symbol) or (symbol in "|.#/" and not phone_set.phone(symbol)):
            continue
        elif phone_set == CUSTOM or phone_set.phone(symbol):
            tokens.append(Token(symbol, ((symbol,),), (1.0,)))
        else:
            raise LexiconError(
                f"{symbol!r} is no {phone_set.name} phone; write phones with spaces between them"
            )
    return tokens


def _ipa_symbols(written: str) -> list[str]:
    whole = IPA.phone(written) or is_pause(written) or is_noise(written) or written[0] in "[<"
    return [written] if whole else split_ipa(written)
