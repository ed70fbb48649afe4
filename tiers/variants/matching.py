"""Where rules could apply in strings of a lexicon's symbols."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tiers.errors import LexiconError
from tiers.phonetics.phone_sets import ARPABET, CUSTOM, IPA, PhoneSet
from tiers.phonetics.phones import Phone
from tiers.phonetics.transcript import Token
from tiers.variants.rules import CLASSES, EDGE, PAUSE, Rule, Rules, Symbols

# In a string, beside the lexicon's symbols, none of which has a space.
WORD_EDGE, SILENT, UNKNOWN = " edge", " pause", " noise"


class Match(NamedTuple):
    """The items `start:stop` of a string may have been said as `result`."""

    rule: str
    start: int
    stop: int
    result: Symbols


class Matcher:
    """Rules as one phone set reads them. Of a custom set it is told the symbols and the vowels."""

    def __init__(
        self,
        rules: Rules,
        written: PhoneSet,
        symbols: Collection[str] = (),
        vowels: Collection[str] = (),
    ) -> None:
        self.rules, self.written, self._vowels = rules.rules, written, vowels
        used = {symbol for rule in self.rules for symbol in rule.symbols}
        # English rules in ARPAbet serve an English lexicon in any alphabet.
        arpabet = all(s.isupper() and ARPABET.phone(s) for s in used) and any(
            s[1:] or not written.phone(s) for s in used
        )
        self._own = ARPABET if arpabet and written != CUSTOM else written
        for rule in self.rules:
            for symbol in rule.symbols:
                if not self.phone(symbol) and symbol not in symbols:
                    raise LexiconError(
                        f"{rules.source}, line {rule.line}: {symbol!r} is not one of the lexicon's "
                        f"symbols ({written.name}), nor of the classes {', '.join(CLASSES)}"
                    )
        self._terms: dict[str, frozenset[str]] = {}
        self._used = used.union(CLASSES)
        self._starting: dict[str, list[tuple[Rule, Symbols, Symbols]]] = {}
        self._restored: dict[Token, Token] = {}

    def phone(self, symbol: str) -> Phone | None:
        """What a rule's symbol stands for. IPA serves for sounds that the lexicon's set lacks."""
        if self._own == CUSTOM:
            return None
        return self._own.phone(symbol) or (IPA.phone(symbol) if symbol == symbol.lower() else None)

    def matches(self, items: Sequence[str]) -> Iterator[Match]:
        """In order. `items` are symbols, with a WORD_EDGE at each end of each word."""
        inserted: dict[str, int] = {}
        for start in range(1, len(items)):
            seen = set()
            for rule, target, result in self._candidates(items[start]):
                stop = start + len(target)
                if rule.name in seen or not self._fits(items, start, stop, rule, target):
                    continue
                if not target:
                    beside = items[start - 1 : start + 1]
                    again = inserted.get(rule.name) == start - 1 and beside[0] == WORD_EDGE
                    if again or SILENT in beside or UNKNOWN in beside:
                        continue
                    inserted[rule.name] = start
                seen.add(rule.name)
                yield Match(rule.name, start, stop, self._spelt(result, items[start:stop]))

    def restored(self, token: Token) -> Token:
        """With the rules undone wherever the lexicon lists their outcome beside its source.

        Otherwise `last` would be a token of deletion only when its /t/ was said.
        """
        if len(token.pronunciations) < 2:
            return token
        if token not in self._restored:
            weights: dict[Symbols, float] = {}
            for phones, weight in zip(token.pronunciations, token.weights, strict=True):
                phones = self._source(phones, token.pronunciations)
                weights[phones] = max(weight, weights.get(phones, 0))
            self._restored[token] = replace(
                token, pronunciations=tuple(weights), weights=tuple(weights.values())
            )
        return self._restored[token]

    def _source(self, phones: Symbols, listed: Sequence[Symbols]) -> Symbols:
        for other in listed:
            for _, start, stop, result in self.matches([WORD_EDGE, *other, WORD_EDGE]):
                start, stop, end = start - 1, stop - 1, start - 1 + len(result)
                outcome = *other[:start], *result, *other[stop:]
                same = self._plain(phones[start:end]) == self._plain(result)
                if same and other != phones and self._frame(outcome) == self._frame(phones):
                    phones = *phones[:start], *other[start:stop], *phones[end:]
        return phones

    def _plain(self, symbols: Symbols) -> list[str]:
        return list(map(self.written.bare, symbols))

    def _frame(self, symbols: Symbols) -> list[str]:
        """The consonants, as a reduced form often has other vowels too."""
        return ["" if "vowel" in self._terms_of(symbol) else symbol for symbol in symbols]

    def _spelt(self, result: Symbols, target: Sequence[str]) -> Symbols:
        """In the lexicon's symbols where it has them. A changed vowel keeps its stress."""
        written, spelt = self.written, []
        stresses = [s for symbol in target if (s := written.stress(symbol)) is not None]
        for symbol in result:
            phone, stress = self.phone(symbol), self._own.stress(symbol)
            if phone and (self._own != written or not written.phone(symbol)):
                own = written.symbol(phone)
                symbol = own if written.phone(own) == phone else phone.ipa
            elif written == ARPABET:
                symbol = symbol.upper()
            if phone and phone.is_vowel and written.phone(symbol):
                stress = stresses.pop(0) if stress is None and stresses else stress
                symbol = written.with_stress(written.bare(symbol), stress)
            spelt.append(symbol)
        return tuple(spelt)

    def _candidates(self, item: str) -> list[tuple[Rule, Symbols, Symbols]]:
        if item not in self._starting:
            self._starting[item] = [
                (rule, target, result)
                for rule in self.rules
                for target, result in rule.changes
                if not target or target[0] in self._terms_of(item)
            ]
        return self._starting[item]

    def _fits(
        self, items: Sequence[str], start: int, stop: int, rule: Rule, target: Symbols
    ) -> bool:
        return (
            stop < len(items)
            and all(term in self._terms_of(items[at]) for at, term in enumerate(target, start))
            and any(self._follows(items, start - 1, -1, terms) for terms in rule.left)
            and any(self._follows(items, stop, 1, terms) for terms in rule.right)
        )

    def _follows(self, items: Sequence[str], at: int, step: int, terms: Symbols) -> bool:
        """Contexts look across words' edges. Beyond the string's ends, anything may be."""
        for term in terms:
            if term != EDGE and 0 <= at < len(items) and items[at] == WORD_EDGE:
                at += step
            if 0 <= at < len(items) and term not in self._terms_of(items[at]):
                return False
            at += step
        return True

    def _terms_of(self, item: str) -> frozenset[str]:
        """The symbols and classes of the rules that an item answers to."""
        if item not in self._terms:
            marks = {WORD_EDGE: [EDGE], SILENT: [PAUSE], UNKNOWN: []}
            terms = marks[item] if item in marks else (t for t in self._used if self._is(item, t))
            self._terms[item] = frozenset(terms)
        return self._terms[item]

    def _is(self, symbol: str, term: str) -> bool:
        written = self.written
        phone, stress = written.phone(symbol), written.stress(symbol)
        if term in CLASSES:
            vowel = phone.is_vowel if phone else symbol in self._vowels
            classes = ("vowel", "stressed" if stress else "unstressed") if vowel else ("consonant",)
            return term in classes
        if phone is None:
            return term == symbol
        wanted = self._own.stress(term)
        if wanted is not None and wanted != (stress or 0):
            return False
        # ARPAbet's AH is two vowels, and a rule that names no tone means any.
        return self.phone(term) in (phone, phone.toneless, written.phone(written.bare(symbol)))
