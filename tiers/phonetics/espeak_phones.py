"""From what eSpeak NG prints as IPA to phones.

Its phonemes are made for a synthesiser. Some have no IPA name and come out as ASCII, some are
pieces of a sound or several sounds, and some are borrowed from another language's voice.
"""

import re
from functools import cache, lru_cache

from tiers.phonetics.phone_sets import IPA, stress_on_vowels
from tiers.phonetics.phones import is_diacritic, split_ipa

_VOWELS = "aeiouyæøœɐɑɒɔəɘɛɜɤɨɪɯɵʉʊʌʏ"
# Rewrites are `pattern>replacement`, in order, over one word whose every phoneme has `_` on both
# sides. In a pattern, V is a vowel letter, and ' is a stress mark or none.
_INDIC = r"r\._h>ɽʱ r\.>ɽ c>tʃ ɟ>dʒ ʌ>ə h>ɦ (?<=_)([td])(?![ʃʒ̪])>\1̪ \+>"
_REWRITES = {
    "ar": r"([aiu])\.>\1 s̪>sˤ t̪>tˤ",
    "ca": "tɕ>tʃ dʑ>dʒ ʑ>ʒ ɕ>ʃ pː>p",
    "cmn": r"ts\.>ʈʂ s\.>ʂ i\.>ʐ̩ i̪>z̩ (?<=[ptksʂɕ])h>ʰ onɡ>ʊ_ŋ ər>ɚ χ>x ɑ(?!u|\S?_ŋ)>a"
    r" (?<=_)(')i(?=V)>j_\1 (?<=_)(')u(?=V)>w_\1 (?<=_)(')y(?=V)>ɥ_\1"
    r" j_(?=[jɥ])> w_w>w",
    "cs": "h>ɦ",
    "de": r"\?\?>ʊ_ɾ ɜ>ɐ ɔø>ɔʏ ɑ(?!̃)>a (?<=[Vː]_)[ɾr]_(?!'V)>ɐ̯_ [ɾr]>ʁ",
    "es": "pː>p",
    "et": r"\^>ʲ ɵ>ɤ",
    "ga": "A>ɑ",
    "it": "ɪ(?<!Vɪ)>i ʊ(?<!Vʊ)>u",
    "ja": "ä>a [̞ᵝ]>",
    "ka": "(?<=_)(p|t|k|q|ts|tʃ)(?=_)>\\1ʼ",
    "ky": "oe>ø l->ɫ",
    "lt": "l̩>ɫ ɭ>l ʂ>s ee>e",
    "mt": "iu>j",
    "nl": "ʌʊ>ʌu",
    "pl": "ɲʲ>ɲ tʃ>ʈʂ dʒ>ɖʐ ʃ>ʂ ʒ>ʐ ɔː>ɔ",
    "pt": r"ɹ>ɾ (V)̃?(V)̃?_ŋ>\1̃\2̃ (V)̃?_ŋ>\1̃",
    "ro": "ea>e̯a ɔa>o̯a",
    "ru": r"_ɪ\^>ʲ ɭʲ>lʲ ɭ>ɫ y>ɨ ɑ>a ʌ>ɐ ʑ>zʲ (?<=_)ɕ>ɕː tʃʲ?>tɕ dʒʲ>dʑ ʃ>ʂ ʒ>ʐ"
    r" (?<=[ʲjɕː]_)(')j(?=V)>\1",
    "sv": "sx>ɧ",
    "tr": "ø>ʏ",
    "vi": r"(?<=_)t(?=_)>tʰ y>ɨ e->ɛ",
    "yue": r"nɡ>_ŋ (?<=_)([ptk])(?=_(w_)?'V)>\1ʰ c>tsʰ z>ts b>p d>t ɡ>k (?<!a)a(?!a)>ɐ aa>aː"
    r" oe>œ eo>ɵ yu>y e(?!i)>ɛ o(?!u)>ɔ",
} | dict.fromkeys(["as", "bn", "gu", "hi", "kok", "mr", "ne", "or", "pa", "sd", "ur"], _INDIC)
# In every language, after its own: eSpeak's ASCII names, and marks that are repeated or its own.
_COMMON = (
    r"S>ʃ Z>ʒ N>ŋ X>χ A>ɑ E>ɛ I>ɪ O>ɔ U>ʊ @>ə :>ː \[>̪ r\.>ɽ s\.>ʂ z\.>ʐ t\.>ʈ d\.>ɖ n\.>ɳ l\.>ɭ"
    r""" n\^>ɲ l\^>ʎ [-"^`.+#?!;]> (?<=[Vː]_)ʲ>j ^_ʲ>_j _ʲ>ʲ ([ʲː])\1+>\1 (?<=[bdɖɡɟʒ])ʰ>ʱ"""
)
# Tones by eSpeak's number for them. Of Mandarin's it prints too little to tell 1 from 4.
_TONES = {
    "yue": ["˥", "˧˥", "˧", "˨˩", "˩˧", "˨", "˥"],
    "vi": ["˧", "˨˩", "˧˥", "˧˩˧", "˧ˀ˥", "˨˩ˀ", "˧"],
}
# Even the digit 3 is turned into IPA, and comes out as ɜ.
_TONAL = ("cmn", "hak", "my", "shn", "th", "vi", "yue")
_LANGUAGE_SWITCH = re.compile(r"\(([a-z]{2,3})[\w-]*\)")


@cache
def _rewrites(language: str) -> list[tuple[re.Pattern[str], str]]:
    rules = []
    for rule in f"{_REWRITES.get(language, '')} {_COMMON}".split():
        pattern, _, replacement = rule.rpartition(">")
        pattern = pattern.replace("[V", f"[{_VOWELS}").replace("V", f"[{_VOWELS}]")
        rules.append((re.compile(pattern.replace("'", "[ˈˌ]?")), replacement))
    return rules


def words_of(output: str, language: str) -> list[tuple[str, ...]]:
    """The phones of each word that eSpeak printed, in a voice of that language."""
    words = []
    for word in output.split():
        first, *switches = _LANGUAGE_SWITCH.split(word)
        phones = _phones(first, language)
        for switched, part in zip(switches[::2], switches[1::2], strict=True):
            language = switched
            phones += _phones(part, language)
        if phones:
            words.append(phones)
    return words


@lru_cache(maxsize=16384)
def _phones(word: str, language: str) -> tuple[str, ...]:
    text = re.sub("_+", "_", f"_{word}_")
    if language in _TONAL:
        text = re.sub("(?<=[^_ˈˌ])ɜ(?=_)", "3", re.sub("[ˈˌ]", "", text))
    for pattern, replacement in _rewrites(language):
        text = pattern.sub(replacement, text)
    phones: list[str] = []
    for name in filter(None, text.split("_")):
        for symbol in _symbols(re.sub(r"\d", "", name)):
            phone = IPA.phone(symbol)
            if phone and not phone.is_vowel and phones[-1:] == [symbol]:
                phones[-1] = symbol.removesuffix("ː") + "ː"
            else:
                phones.append(symbol)
        if language in _TONES and (number := re.search("[1-7]", name)):
            _add_tone(phones, _TONES[language][int(number[0]) - 1])
    return stress_on_vowels(phones, IPA)


def _symbols(name: str) -> list[str]:
    """One phoneme as phones. What is no phone at all is left out."""
    name = re.sub(r"^([ˈˌ]?)(.+)\2$", r"\1\2ː", name)
    parts = [name] if IPA.phone(name) else split_ipa(name)
    return [
        IPA.ipa(part, stress=True) for part in parts if IPA.phone(part) and not is_diacritic(part)
    ]


def _add_tone(phones: list[str], tone: str) -> None:
    """On the last vowel, or on a nasal that is a syllable by itself."""
    vowels = [at for at, symbol in enumerate(phones) if (p := IPA.phone(symbol)) and p.is_vowel]
    if phones:
        phones[vowels[-1] if vowels else -1] += tone
