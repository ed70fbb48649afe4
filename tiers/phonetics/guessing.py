"""Pronunciations for the words that a lexicon lacks.

There are three ways, and `guesser_for` picks the one that suits the lexicon:
English from CMUdict and a model of its spelling; the same, carried over into the lexicon's
accent and symbols; or spelling rules learned from the lexicon alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from tiers.files import LEXICONS
from tiers.phonetics.dictionary import Dictionary, Entry, cmu_dictionary, unaccented
from tiers.phonetics.joint_sequence import JointSequenceModel
from tiers.phonetics.phone_sets import ARPABET, CMU_SYMBOLS, CUSTOM, PhoneSet, Pronunciation

Guesser = Callable[[str], Pronunciation]

ENGLISH_SPELLING = LEXICONS / "cmudict-spelling.npz"
_ACCENT_EXAMPLES = 20_000
_LEAST_TO_COMPARE = 20


@dataclass(frozen=True)
class G2P:
    """Grapheme-to-phoneme conversion, by a model of letters and their sounds."""

    model: JointSequenceModel

    @classmethod
    def learn(cls, entries: Sequence[Entry], phones: PhoneSet, pruning: float = 0.0) -> G2P:
        pairs = [(entry.word, entry.phones) for entry in entries]
        return cls(JointSequenceModel.learn(pairs, phones, pruning=pruning))

    def __call__(self, word: str) -> Pronunciation:
        known = self.model.letters
        letters = "".join(letter if letter in known else unaccented(letter) for letter in word)
        return self.model([letter for letter in letters if letter in known or letter.isalnum()])


@cache
def english_spelling() -> G2P:
    """The bundled model of CMUdict's spelling, made by recipes/guesser.py."""
    return G2P(JointSequenceModel.load(ENGLISH_SPELLING))


def _english(word: str) -> Pronunciation:
    listed = cmu_dictionary().pronunciations(unaccented(word))
    return listed[0] if listed else english_spelling()(word)


@dataclass(frozen=True)
class Accent:
    """Guesses by turning CMUdict's phones into a lexicon's, as the words in both show."""

    model: JointSequenceModel
    stressed: bool

    @classmethod
    def learn(cls, entries: Sequence[Entry], lexicon: Dictionary) -> Accent:
        phones = lexicon.phone_set
        stressed = phones == CUSTOM or any(map(phones.stress, lexicon.symbols))
        pairs = [
            (_sounds(listed[0], stressed), entry.phones)
            for entry in entries
            if (listed := cmu_dictionary().pronunciations(entry.word))
        ]
        # Each phone's nearest symbol anchors the alignment, and covers phones in no shared word.
        pairs += [(_sounds([s], stressed), lexicon.respelt([s])) for s in CMU_SYMBOLS]
        return cls(JointSequenceModel.learn(pairs, phones), stressed)

    def __call__(self, word: str) -> Pronunciation:
        sounds = _sounds(_english(word), self.stressed)
        known = self.model.letters
        return self.model([s if s in known else _restressed(s, known) for s in sounds])


def _sounds(symbols: Sequence[str], stressed: bool) -> list[str]:
    return [ARPABET.ipa(symbol, stress=stressed) for symbol in symbols]


def _restressed(sound: str, known: dict) -> str:
    return next((other for other in known if other.lstrip("ˈˌ") == sound.lstrip("ˈˌ")), sound)


def _right(guesser: Guesser, entries: Sequence[Entry]) -> float:
    return sum(guesser(entry.word) == entry.phones for entry in entries) / len(entries)


def guesser_for(lexicon: Dictionary) -> Guesser:
    """The best guesser for a lexicon. It returns no phones where it cannot guess."""
    if lexicon.is_english:
        if lexicon.has_cmudict_symbols:
            return english_spelling() if lexicon.is_cmudict else _english
        examples = lexicon.sample(_ACCENT_EXAMPLES)
        if len(examples) < _LEAST_TO_COMPARE or _english_helps(examples, lexicon):
            return Accent.learn(examples, lexicon)
    return G2P.learn(list(lexicon.entries()), lexicon.phone_set)


def _english_helps(examples: list[Entry], lexicon: Dictionary) -> bool:
    """Whether held-out words come out better by way of CMUdict than from their spelling."""
    held_out = examples[::4][:500]
    unseen = {entry.word for entry in held_out}
    rest = [entry for entry in examples if entry.word not in unseen]
    own = G2P.learn(rest, lexicon.phone_set)
    return _right(Accent.learn(rest, lexicon), held_out) >= _right(own, held_out)
