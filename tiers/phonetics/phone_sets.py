"""The alphabets that people write phones in, and how to tell which one a file uses."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from tiers.errors import LexiconError
from tiers.phonetics.phones import STRESS_MARKS, Phone, describe, is_diacritic, is_tone, nearest

if TYPE_CHECKING:
    from tiers.annotation import Tier

Pronunciation = tuple[str, ...]


def _pairs(table: str) -> dict[str, str]:
    items = table.split()
    return dict(zip(items[::2], items[1::2], strict=True))


_CMU = _pairs(
    """AA ɑ  AE æ  AH ʌ  AO ɔ  AW aʊ  AY aɪ  EH ɛ  ER ɝ  EY eɪ  IH ɪ  IY i  OW oʊ  OY ɔɪ  UH ʊ  UW u
    B b  CH tʃ  D d  DH ð  F f  G ɡ  HH h  JH dʒ  K k  L l  M m  N n  NG ŋ  P p  R ɹ  S s  SH ʃ
    T t  TH θ  V v  W w  Y j  Z z  ZH ʒ"""
)
_ARPABET = _CMU | _pairs(
    """AX ə  AXR ɚ  AX-H ə̥  IX ɨ  UX ʉ  DX ɾ  NX ɾ̃  EL l̩  EM m̩  EN n̩  ENG ŋ̍  HV ɦ  Q ʔ  WH ʍ
    PCL p̚  TCL t̚  KCL k̚  BCL b̚  DCL d̚  GCL ɡ̚  OH ɒ  EA ɛə  IA ɪə  UA ʊə"""
)
_BRENT = _pairs(
    """I ɪ  E ɛ  & æ  A ʌ  a ɑ  O ɔ  U ʊ  6 ə  i i  e eɪ  9 aɪ  Q aʊ  u u  o oʊ  7 ɔɪ  3 ɝ  R ɚ
    # ɑɹ  % ɔɹ  * ɛɹ  ( ɪɹ  ) ʊɹ  L l̩  M m̩  ~ n̩  p p  b b  t t  d d  k k  g ɡ  c tʃ  G dʒ  f f
    v v  T θ  D ð  s s  z z  S ʃ  Z ʒ  h h  m m  n n  N ŋ  l l  r ɹ  w w  W ʍ  y j"""
)
_X_SAMPA = {letter: letter for letter in "abcdefhijklmnopqrstuvwxyz"} | _pairs(
    r"""g ɡ  A ɑ  B β  C ç  D ð  E ɛ  F ɱ  G ɣ  H ɥ  I ɪ  J ɲ  K ɬ  L ʎ  M ɯ  N ŋ  O ɔ  P ʋ  Q ɒ
    R ʁ  S ʃ  T θ  U ʊ  V ʌ  W ʍ  X χ  Y ʏ  Z ʒ  @ ə  { æ  } ʉ  1 ɨ  2 ø  3 ɜ  4 ɾ  5 ɫ  6 ɐ  7 ɤ
    8 ɵ  9 œ  & ɶ  ? ʔ  @` ɚ  3` ɝ  @\ ɘ  3\ ɞ  I\ ᵻ  U\ ᵿ  t` ʈ  d` ɖ  n` ɳ  l` ɭ  r` ɽ  s` ʂ  z` ʐ
    r\ ɹ  r\` ɻ  h\ ɦ  j\ ʝ  l\ ɺ  p\ ɸ  s\ ɕ  v\ ʋ  x\ ɧ  z\ ʑ  B\ ʙ  G\ ɢ  H\ ʜ  J\ ɟ  K\ ɮ  L\ ʟ
    M\ ɰ  N\ ɴ  R\ ʀ  X\ ħ  ?\ ʕ  O\ ʘ  |\ ǀ  !\ ǃ  =\ ǂ  b_< ɓ  d_< ɗ  g_< ɠ  : ː  :\ ˑ  ` ˞  _h ʰ
    _w ʷ  _j ʲ  ' ʲ  _G ˠ  _?\ ˤ  _> ʼ"""
)
_X_SAMPA |= {"~": "\u0303", "_~": "\u0303", "=": "\u0329", "_=": "\u0329", "_0": "\u0325"}
_X_SAMPA |= {"_v": "\u032c", "_d": "\u032a", "_^": "\u032f", "_}": "\u031a", "_t": "\u0324"}
_X_SAMPA |= {"_k": "\u0330", "_": ""}
_ENGLISH_SAMPA = re.compile(
    r"[pbtdkgfvTDszSZhmnNlrwjx?]|tS|dZ|[lmn]=|[IeE{QVU@iuAO3]:?|[eaO]I|[@ao]U|[IeEU]@|[3@]`"
)
_TO_IPA = {
    "arpabet": _ARPABET,
    "sampa": _X_SAMPA | {"r": "ɹ"},  # in SAMPA for English, r is no trill
    "x-sampa": _X_SAMPA,
    "brent": _BRENT,
}
_SAMPA_SIGN = re.compile("|".join(map(re.escape, sorted(_X_SAMPA, key=len, reverse=True))) + "|.")
_SAMPA_STRESS = {'"': 1, "'": 1, "%": 2}
_STRESS_PREFIXES = {"ipa": STRESS_MARKS | {"'": 1}, "sampa": _SAMPA_STRESS}
_STRESS_PREFIXES["x-sampa"] = _SAMPA_STRESS
_PAUSES = {"", "sil", "sp", "pau", "h#", "epi", "silence", "<sil>", "!sil", "<eps>", "<p:>", "ssil"}
_PAUSES |= {"<s>", "</s>", "brth", "_"}

NAMES = ("arpabet", "sampa", "x-sampa", "ipa", "brent", "custom")


@dataclass(frozen=True)
class PhoneSet:
    """A way to write phones; `name` is one of NAMES."""

    name: str

    def phone(self, symbol: str) -> Phone | None:
        """The phone that a symbol stands for, or None for a symbol of the user's own."""
        return _phone(self, symbol)

    def stress(self, symbol: str) -> int | None:
        """1 for primary, 2 for secondary, 0 for unstressed, None if the symbol does not say."""
        if self.name == "arpabet":
            return int(symbol[-1]) if len(symbol) > 2 and symbol[-1] in "012" else None
        return self.stress_marks.get(symbol[:1])

    @property
    def stress_marks(self) -> dict[str, int]:
        """The signs that are written before a stressed syllable."""
        return _STRESS_PREFIXES.get(self.name, {})

    def bare(self, symbol: str) -> str:
        """The symbol without its stress."""
        if self.stress(symbol) is None:
            return symbol
        return symbol[:-1] if self.name == "arpabet" else symbol[1:]

    def with_stress(self, bare: str, stress: int | None) -> str:
        """The inverse of `bare` and `stress`."""
        if self.name == "arpabet":
            return bare if stress is None else f"{bare}{stress}"
        return next((m for m, level in self.stress_marks.items() if level == stress), "") + bare

    def symbol(self, phone: Phone) -> str:
        """How a phone is written; several symbols with spaces, if the set has none near it."""
        if self.name in ("ipa", "custom"):
            return phone.ipa
        if self.name.endswith("sampa"):
            signs = {ipa: sign for sign, ipa in reversed(_TO_IPA[self.name].items())}
            signs.setdefault("r", "r")
            letters = (signs.get(letter) or _decomposed(letter, signs) for letter in phone.ipa)
            return "".join(letters)
        symbols = {describe(ipa): symbol for symbol, ipa in _TO_IPA[self.name].items()}
        return " ".join(symbols[part] for part in nearest(phone, symbols))

    def ipa(self, symbol: str, *, stress: bool = False) -> str:
        """A symbol in IPA, with its stress mark if asked; the user's own stays as it is."""
        phone, level = self.phone(symbol), self.stress(symbol)
        if phone is None:
            return symbol
        mark = " ˈˌ"[level] if stress and level else ""
        return mark + ("ɚ" if phone.ipa == "ɝ" and level == 0 else phone.ipa)


def _decomposed(letter: str, signs: dict[str, str]) -> str:
    return "".join(signs.get(part, "") for part in unicodedata.normalize("NFD", letter))


@lru_cache(maxsize=4096)
def _phone(phones: PhoneSet, symbol: str) -> Phone | None:
    bare = phones.bare(symbol)
    if phones.name == "arpabet":
        if not (bare.isupper() or bare.islower()):
            return None
        ipa = "ə" if symbol.upper() == "AH0" else _ARPABET.get(bare.upper(), "")
    elif phones.name.endswith("sampa"):
        table = _TO_IPA[phones.name]
        ipa = "".join(table.get(sign, "?") for sign in _SAMPA_SIGN.findall(bare))
    else:
        ipa = {"ipa": bare, "brent": _BRENT.get(bare, ""), "custom": ""}[phones.name]
    try:
        return describe(ipa)
    except LexiconError:
        return None


def phone_set(name: str | PhoneSet) -> PhoneSet:
    """The phone set of that name, in any letter case."""
    if isinstance(name, PhoneSet):
        return name
    spelt = {"arpa": "arpabet", "timit": "arpabet", "xsampa": "x-sampa"}.get(name.lower(), name)
    if spelt.lower() not in NAMES:
        raise LexiconError(f"unknown phone set {name!r}: choose from {', '.join(NAMES)}")
    return PhoneSet(spelt.lower())


ARPABET, SAMPA, X_SAMPA, IPA, BRENT, CUSTOM = map(PhoneSet, NAMES)
CMU_SYMBOLS = tuple(
    phone + stress for phone in _CMU for stress in ("012" if phone[0] in "AEIOU" else [""])
)


def detect_phone_set(symbols: Iterable[str], *, prefer: PhoneSet | None = None) -> PhoneSet:
    """The phone set that symbols are written in; pauses and noises are ignored.

    `prefer` wins wherever it fits. A set is chosen in spite of a few symbols that it lacks, if
    the others are typical of it: callers can then name the strays.
    """
    used = {symbol for symbol in symbols if not is_pause(symbol) and not is_noise(symbol)}
    known = {
        candidate: {symbol for symbol in used if candidate.phone(symbol)}
        for candidate in (ARPABET, IPA, X_SAMPA, BRENT)
    }
    # ARPAbet's consonants are letters of every set, so it takes a vowel or a digraph to tell.
    digraphs = [symbol for symbol in known[ARPABET] if len(symbol) > 1]
    stressed = any(symbol[-1].isdigit() for symbol in digraphs)
    if (digraphs and known[ARPABET] == used) or (stressed and 2 * len(known[ARPABET]) >= len(used)):
        return ARPABET
    if prefer and prefer != CUSTOM and all(map(prefer.phone, used)):
        return prefer
    if known[BRENT] == used and used & set("#%&()*~"):
        return BRENT
    if known[BRENT] == used and used & set("679"):
        raise LexiconError(
            f"the phones {' '.join(sorted(used & set('679')))} could be SAMPA or Brent's symbols: "
            "say which with --phone-set x-sampa or --phone-set brent"
        )
    english = all(_ENGLISH_SAMPA.fullmatch(SAMPA.bare(symbol)) for symbol in known[X_SAMPA])
    sampa = SAMPA if english else X_SAMPA
    accented = any(not symbol.isascii() for symbol in known[IPA])
    if known[IPA] == used and (accented or not english):
        return IPA
    if known[X_SAMPA] == used:
        return sampa
    typical = {
        ARPABET: len(digraphs) > 2 * len(used - known[ARPABET]),
        IPA: accented,
        X_SAMPA: any(re.search(r"[@{}\\]", symbol) for symbol in known[X_SAMPA]),
    }
    best = max(typical, key=lambda candidate: typical[candidate] * len(known[candidate]))
    if typical[best] and len(known[best]) > 0.5 * len(used):
        return sampa if best == X_SAMPA else best
    return CUSTOM


def phone_set_of(labels: Iterable[str]) -> PhoneSet:
    """The phone set of a tier's labels, which may be few, and have noises and notes among them."""
    symbols = {label.strip() for label in labels if not re.match(r"\s*[\[<(*]\w", label)}
    try:
        return detect_phone_set(symbols)
    except LexiconError:
        return X_SAMPA  # Brent's symbols are not used for labelling speech


def stress_on_vowels(symbols: Sequence[str], phone_set: PhoneSet) -> tuple[str, ...]:
    """Move each stress mark from the start of its syllable to the syllable's vowel."""
    moved, mark = [], ""
    for symbol in symbols:
        if symbol[0] in phone_set.stress_marks:
            mark, symbol = symbol[0], symbol[1:]
        phone = phone_set.phone(symbol)
        if phone and phone.syllabic:
            mark, symbol = "", mark + symbol
        if symbol:
            moved.append(symbol)
    return tuple(moved)


def marks_on_letters(symbols: Sequence[str]) -> tuple[str, ...]:
    """Join IPA's marks that stand alone to the phone before them, and tones to its syllable's."""
    joined: list[str] = []
    for symbol in symbols:
        if not is_diacritic(symbol) or IPA.phone(symbol):
            joined.append(symbol)
        elif joined:
            nuclei = (at for at, s in enumerate(joined) if (p := IPA.phone(s)) and p.syllabic)
            joined[max(nuclei, default=-1) if is_tone(symbol) else -1] += symbol
    return tuple(joined)


def is_pause(label: str) -> bool:
    """Whether a label is one of the usual ways to mark silence."""
    label = label.strip()
    # In mixed case, such as `Sp`, the letters may be SAMPA.
    return label in _PAUSES or (label.isupper() and label.lower() in _PAUSES)


def is_noise(label: str) -> bool:
    """Whether a label marks a sound that is not transcribed, as Kaldi and MFA write it."""
    return label.lower() in ("spn", "nsn", "<unk>", "+spn+", "+nsn+")


def non_speech_kind(symbols: Sequence[str]) -> str | None:
    """`sil` for a pronunciation that is a pause, `spn` for one that is a noise."""
    if len(symbols) != 1:
        return None
    return "sil" if is_pause(symbols[0]) else "spn" if is_noise(symbols[0]) else None


_TIMIT_FOLDS = _pairs(
    """AX AH  AX-H AH  AXR ER  IX IH  UX UW  DX T  NX N  EL L  EM M  EN N  ENG NG  HV HH  WH W
    PCL P  TCL T  KCL K  BCL B  DCL D  GCL G"""
)
_RELEASES = {"TCL": ("T", "CH"), "DCL": ("D", "JH")} | {f"{s}CL": (s,) for s in "PKBG"}


def is_timit(labels: Iterable[str]) -> bool:
    """Whether phone labels are TIMIT's, which add closures and more to ARPAbet."""
    symbols = {label.strip() for label in labels}
    marked = any(symbol.upper() in (*_RELEASES, "H#", "Q") for symbol in symbols)
    return marked and phone_set_of(symbols) == ARPABET


def fold_timit(tier: Tier) -> Tier:
    """ARPAbet or TIMIT labels as CMUdict's 39 phones without stress, and pauses as empty labels.

    A closure joins its release, and a glottal stop joins the next phone.
    """
    from tiers.annotation import Interval, Tier

    folded: list[Interval] = []
    previous = ""
    for interval in tier:
        symbol = "" if is_pause(interval.label) else ARPABET.bare(interval.label.strip()).upper()
        label, start = _TIMIT_FOLDS.get(symbol, symbol), interval.start
        if (
            symbol in _RELEASES.get(previous, ())
            or previous == "Q"
            or (folded and not previous + symbol)
        ):
            start = folded.pop().start
        folded.append(Interval(start, interval.end, "" if symbol == "Q" else label))
        previous = symbol
    return Tier(tier.name, folded)
