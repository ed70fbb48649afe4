"""Corpora from phone strings, from spelling through a lexicon, and from CHAT transcripts."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tiers import limits
from tiers.errors import FormatError, LexiconError, TiersWarning
from tiers.files import PathLike, read_text
from tiers.phonetics import phone_sets
from tiers.phonetics.phone_sets import ARPABET, BRENT, CUSTOM, PhoneSet
from tiers.segmentation.utterances import Utterances
from tiers.segmentation.vowels import find_vowels, infer_vowels

if TYPE_CHECKING:
    from tiers.phonetics.lexicon import Lexicon

FORMATS = ("phones", "syllables", "text", "chat")
MOST_SYMBOLS = 1000
MOST_PHONES = 20_000_000

_WORD_END, _SYLLABLE_END = ";eword", ";esyll"
_LINES_TO_TELL_VOWELS = 500
_UNTRANSCRIBED = {"xxx", "yyy", "www"}


def read_utterances(
    path: PathLike,
    *,
    format: str | None = None,
    phone_set: str | None = None,
    stress: PathLike | None = None,
    lexicon: Lexicon | PathLike | None = None,
    speakers: Iterable[str] = (),
    vowels: Iterable[str] | None = None,
) -> Utterances:
    """Read one utterance a line, in one of FORMATS.

    The format is by default `chat` for a `.cha` file or a folder, `text` if there is a `lexicon`,
    and otherwise `phones`. `stress` is a file with a digit for each phone, as the Brent corpus has.
    `speakers` are CHAT codes; by default all but the child. `vowels` are the symbols that
    make a syllable, if neither the phone set nor their neighbours should tell.
    """
    is_chat = Path(path).suffix.lower() == ".cha" or Path(path).is_dir()
    format = format or ("chat" if is_chat else "phones" if lexicon is None else "text")
    lines = _chat_lines(Path(path), speakers) if format == "chat" else split_lines(read_text(path))
    corpus = parse_utterances(
        lines,
        format="text" if format == "chat" else format,
        phone_set=phone_set,
        lexicon=lexicon,
        name=str(path),
    )
    if vowels is not None:
        corpus = replace(corpus, vowels=frozenset(vowels))
        if len(corpus.codes) and not find_vowels(corpus).any():
            raise LexiconError(f"{path}: has none of the --vowels; put spaces between them")
    return corpus if stress is None else _with_stress(corpus, stress)


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them; `str.splitlines` also breaks at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def parse_utterances(
    lines: Iterable[str],
    *,
    format: str = "phones",
    phone_set: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    name: str = "the input",
) -> Utterances:
    """As `read_utterances`, for lines that are already in memory."""
    if format not in FORMATS[:3]:
        raise FormatError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    if format == "text":
        corpus = _citation_forms(list(lines), lexicon, phone_set, name)
    elif format == "syllables":
        corpus = Utterances.from_words(map(_tagged_words, lines), CUSTOM)
        corpus = replace(corpus, vowels=frozenset(corpus.symbols))
    else:
        corpus = _phone_strings(list(lines), phone_set, name)
    limits.enforce(name, len(corpus.codes), MOST_PHONES, "phones", "split the file")
    return replace(corpus, name=name)


def _tagged_words(line: str) -> list[list[str]]:
    return [word.split() for word in line.replace(_SYLLABLE_END, " ").split(_WORD_END)]


def _phone_strings(lines: list[str], named: str | None, name: str) -> Utterances:
    utterances: Sequence[Sequence[Sequence[str]]] = [_tagged_words(line) for line in lines]
    symbols = {symbol for words in utterances for word in words for symbol in word}
    phones = phone_sets.phone_set(named) if named else _detect(symbols, name)
    if phones == BRENT and any(len(symbol) > 1 for symbol in symbols):
        # A phone is one character, so longer items are the words of the corpus's own files.
        single = sum(len(item) == 1 for line in lines for item in line.split())
        if single < 0.9 * sum(len(line.split()) for line in lines):
            utterances = [[item for word in words for item in word] for words in utterances]
    corpus = Utterances.from_words(utterances, phones)
    advice = "put spaces between phones, or use --format text for words or --format syllables"
    limits.enforce(name, len(corpus.symbols), MOST_SYMBOLS, "different symbols", advice)
    if not named and phones != CUSTOM and _belies_its_phone_set(corpus):
        message = f"{name}: the symbols do not pattern as {phones.name}, so count as your own"
        warnings.warn(f"{message}; --phone-set overrules this", TiersWarning, stacklevel=2)
        corpus = Utterances.from_words(utterances, CUSTOM)
    if corpus.phone_set == CUSTOM:
        if not named:
            _check_custom(corpus, name, advice)
    elif unknown := corpus.unknown_symbols():
        if named:
            raise LexiconError(
                f"{name}: {unknown}: not in the phone set {phones.name}; "
                "correct the file, or use --phone-set custom"
            )
        message = f"{name}: {unknown}: not in {phones.name}, so taken for a phone of your own"
        warnings.warn(message, TiersWarning, stacklevel=2)
    return corpus


def _belies_its_phone_set(corpus: Utterances) -> bool:
    """Most ASCII alphabets can be read as SAMPA, but then their vowels come out wrong."""
    if corpus.phone_set == ARPABET or not "".join(corpus.symbols).isascii():
        return False
    if np.count_nonzero(np.diff(corpus.offsets)) < _LINES_TO_TELL_VOWELS:
        return False
    return bool(np.mean((find_vowels(corpus) != infer_vowels(corpus))[corpus.codes]) > 0.04)


def _check_custom(corpus: Utterances, name: str, advice: str) -> None:
    """Refuse what is more likely words, or whole utterances, than symbols of the user's own."""
    long = [code for code, symbol in enumerate(corpus.symbols) if len(symbol) > 4]
    if np.isin(corpus.codes, long).sum() > 0.05 * len(corpus.codes):
        line = np.searchsorted(corpus.offsets, np.argmax(corpus.codes == long[0]), side="right")
        raise FormatError(
            f"{name}: line {line}: unknown symbol {corpus.symbols[long[0]]!r} does not look like "
            f"one phone; {advice}, or --phone-set custom if it is"
        )


def _detect(symbols: set[str], name: str) -> PhoneSet:
    letters = set("".join(symbols))
    strays = [letter for letter in letters if not BRENT.phone(letter)]
    if len(letters & set("#%&()*~679")) > 1 + len(strays):
        return BRENT
    try:
        return phone_sets.detect_phone_set(symbols)
    except LexiconError as error:
        raise LexiconError(f"{name}: {error}") from error


def _with_stress(corpus: Utterances, path: PathLike) -> Utterances:
    lines = ["".join(line.split()) for line in split_lines(read_text(path))]
    lines += [""] * (len(corpus) - len(lines))
    lengths = np.diff(corpus.offsets).tolist() + [0] * (len(lines) - len(corpus))
    for number, (digits, length) in enumerate(zip(lines, lengths, strict=True), 1):
        if not re.fullmatch(f"[012]{{{length}}}", digits):
            raise FormatError(
                f"{path}: line {number}: needs a digit from 0 to 2 for each of the {length} phones "
                f"on that line of {corpus.name}; use the stress file made for this corpus"
            )
    # The file marks whole syllables with 2 for primary stress; the network wants only the vowel.
    primary = np.array([digit == "2" for digit in "".join(lines)], dtype=bool)
    phones = map(corpus.phone_set.phone, corpus.symbols)
    may_carry = np.array([phone is None or phone.syllabic for phone in phones], dtype=bool)
    return replace(corpus, stressed=primary & may_carry[corpus.codes])


def _citation_forms(
    lines: list[str], source: Lexicon | PathLike | None, phone_set: str | None, name: str
) -> Utterances:
    """Each word as the first pronunciation that the lexicon has, or guesses."""
    from tiers.phonetics.lexicon import Lexicon, cmudict, read_lexicon
    from tiers.phonetics.transcript import tokenize

    lexicon = source
    if not isinstance(lexicon, Lexicon):
        lexicon = cmudict()
        if source is not None:
            own = read_lexicon(source, phone_set=phone_set, prefer=lexicon.phone_set)  # type: ignore[arg-type]
            lexicon = lexicon.overridden_by(own)
    utterances, guessed = [], {}
    for number, line in enumerate(lines, 1):
        try:
            tokens = [token for token in tokenize(line, lexicon) if not token.noise]
        except LexiconError as error:
            raise LexiconError(f"{name}: line {number}: {error}") from error
        utterances.append([token.pronunciations[0] for token in tokens])
        for token in tokens:
            guessed.update(token.guesses)
    if guessed:
        some = ", ".join(list(guessed)[:10]) + ", ..." * (len(guessed) > 10)
        message = f"{name}: guessed the pronunciation of {some}; give your own with --lexicon"
        warnings.warn(message, TiersWarning, stacklevel=2)
    return Utterances.from_words(utterances, lexicon.phone_set)


def _chat_lines(path: Path, speakers: Iterable[str]) -> list[str]:
    """The words of each utterance by the speakers; none where part of it is not transcribed."""
    from pylangacq import CHAT

    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() == ".cha")
    wanted, heard, lines = {speaker.upper() for speaker in speakers}, set(), []
    for file in files:
        try:
            utterances = CHAT.from_strs(
                [read_text(file)], parallel=False, strict=False
            ).utterances()
        except ValueError as error:
            raise FormatError(f"{file}: not a CHAT transcript ({error})") from error
        for utterance in utterances:
            if not (speaker := (utterance.participant or "").upper()):
                continue
            heard.add(speaker)
            if speaker in wanted if wanted else speaker != "CHI":
                said = re.findall(r"\w+", (utterance.tiers or {})[str(utterance.participant)])
                words = " ".join(token.word for token in utterance.tokens or ())
                lines.append(
                    "" if _UNTRANSCRIBED.intersection(said) else re.sub("[_+]", " ", words)
                )
    if not heard:
        raise FormatError(f"{path}: has no CHAT utterances; give a .cha file or a folder of them")
    if not lines or wanted - heard:
        missing = ", ".join(sorted(wanted - heard)) or "anyone but the child"
        raise FormatError(
            f"{path}: has no utterance by {missing}; choose from {', '.join(sorted(heard))} "
            "with --speaker"
        )
    return lines
