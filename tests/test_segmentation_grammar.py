"""The sampler's kernels against the grammar, written out by enumeration."""

from collections import Counter
from itertools import product
from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiers.segmentation.grammar import parsing, sampler, state
from tiers.segmentation.grammar.state import FUNCTION, HEAD, NONE, UTTERANCE, WORD
from tiers.segmentation.grammar.text import EMPTY, UNIQUE, index_text, string_at

utterances = st.lists(st.text("ptkai", min_size=1, max_size=12), min_size=1, max_size=12)


def indexed(lines):
    stream = "." + ".".join(lines) + "."
    phones = np.array(["ptkai".find(letter) for letter in stream])
    return stream, index_text(phones, phones > 2)


def sampled(text, sweeps=3):
    chain, chart = state.empty_state(text), parsing.empty_chart(text)
    random = np.random.default_rng(0)
    for sweep in range(sweeps):
        sampler._sweep(text, chain, chart, np.arange(len(text.utterances)), sweep)
        sampler._estimate_rules(chain)
        sampler._sample_restaurants(chain, random)
    return chain, chart


@given(utterances)
def test_strings_have_one_number_if_and_only_if_they_recur(lines):
    stream, text = indexed(lines)
    spans = [(a, b) for b in range(len(stream)) for a in range(b) if "." not in stream[a:b]]
    counts, numbers = Counter(stream[a:b] for a, b in spans), {}
    for a, b in spans:
        number = string_at(text.rows, text.strings, a, b)
        assert (number == UNIQUE) == (counts[stream[a:b]] == 1)
        assert number != EMPTY
        assert number == UNIQUE or numbers.setdefault(number, stream[a:b]) == stream[a:b]
    assert len(numbers) == sum(count > 1 for count in counts.values())


@given(utterances)
def test_analyses_spell_their_utterances_and_removing_them_empties_the_chain(lines):
    stream, text = indexed(lines)
    chain, _ = sampled(text)

    def spelling(link):
        if link == NONE:
            return ""
        table = chain.tables[chain.links[link]["table"]]
        own = stream[table["start"] : table["stop"]]
        assert table["category"] >= WORD or spelling(table["parts"]) == own
        return own + spelling(chain.links[link]["next"])

    assert list(map(spelling, chain.analyses)) == [line for line in lines if set(line) & set("ai")]
    for analysis in chain.analyses.tolist():
        state.remove(text, chain, analysis)
    for counts in (
        chain.counts.view(np.float32),
        chain.pieces,
        chain.tables["size"],
        chain.categories["customers"],
    ):
        assert not counts.any()


def enumerate_parses(stream, text, chain, start, stop):
    """The probability of each way to divide a string into stored strings and new words."""
    categories, totals, positions = chain.categories, chain.totals[0], text.positions

    def piece(kind, a, b, prior):
        count = chain.pieces[string_at(text.rows, text.strings, a, b), kind]
        smoothing = parsing.SMOOTHING[kind]
        return (count + smoothing * prior) / (totals["pieces"][kind] + smoothing)

    def spelt(c, a, b):
        vowels = [p for p in range(a, b) if stream[p] in "ai"]
        if not vowels or (c != WORD and len(vowels) > 1):
            return 0
        chance = piece(state.ONSET, a, vowels[0], positions[a]["onset_prior"])
        chance *= piece(state.CODA, vowels[-1] + 1, b, positions[b]["coda_prior"])
        for n, (v, after) in enumerate(zip(vowels, [*vowels[1:], None], strict=True)):
            chance *= piece(state.VOWEL, v, v + 1, text.vowel_prior)
            seen = totals["syllables"][min(n, 1)]
            chance *= seen[int(bool(after))] / seen.sum() if c == WORD else 1
            if after:
                chance *= piece(state.MEDIAL, v + 1, after, positions[v + 1]["onset_prior"])
        return chance

    def whole(c, a, b):
        category, tables = categories[c], chain.tables[chain.tables["size"] > 0]
        same = [
            t
            for t in tables
            if t["category"] == c and stream[t["start"] : t["stop"]] == stream[a:b]
        ]
        stored = sum(table["size"] - category["discount"] for table in same)
        new = category["concentration"] + category["discount"] * category["tables"]
        result = Counter({(a,): stored})
        for cuts, chance in ({(a,): spelt(c, a, b)} if c >= WORD else body(c, a, b)).items():
            result[cuts] += new * chance
        total = category["customers"] + category["concentration"]
        return {cuts: chance / total for cuts, chance in result.items() if chance}

    def body(c, a, b, previous=None):
        rule, result = categories[c], Counter()
        chances = {None: rule["first_function"], FUNCTION: rule["more_functions"], HEAD: 0}
        choices = {FUNCTION: chances[previous], HEAD: 1 - chances[previous]}
        choices[HEAD] *= rule["more_heads"] if previous == HEAD else 1
        for (kind, chosen), middle in product(choices.items(), range(a + 1, b + 1)):
            if not chosen or not (first := whole(c + kind, a, middle)):
                continue
            rest = {(): (1 - rule["more_heads"]) * (kind == HEAD)}
            if middle < b:
                rest, chosen = body(c, middle, b, kind), chosen * positions[middle]["start_weight"]
            for (left, p), (right, q) in product(first.items(), rest.items()):
                result[left + right] += chosen * p * q
        return result

    return body(UTTERANCE, start, stop)


def test_parses_are_drawn_with_the_probabilities_that_enumeration_gives():
    stream, text = indexed(["patika", "pa", "tika", "pat", "kapa", "tikati", "ikat", "atpa"] * 2)
    chain, chart = sampled(text)
    text.positions["start_weight"] = np.random.default_rng(0).uniform(0.2, 1, len(stream))
    chain.categories["concentration"] = 200  # so that new tables are drawn often enough to test
    start, stop = text.utterances[0]
    for analysis in chain.analyses[[0, 8]].tolist():
        state.remove(text, chain, analysis)
    expected = enumerate_parses(stream, text, chain, start, stop)

    parsing.sum_forwards(text, chain, chart, UTTERANCE, start, stop)
    ended = chart.cells["ended"][stop - start, UTTERANCE + HEAD]
    scale = chart.cells["scale"][: stop - start].prod()
    total = ended / scale * (1 - chain.categories[UTTERANCE]["more_heads"])
    assert total == pytest.approx(expected.total(), rel=1e-5)

    draws, drawn = 20_000, Counter()
    for _ in range(draws):
        steps = chart.steps[: parsing.choose_backwards(text, chain, chart, UTTERANCE, start, stop)]
        drawn[tuple(sorted(set(steps[:, 1].tolist())))] += 1
    assert sum(count > 200 for count in drawn.values()) >= 4
    for cuts in {*expected, *drawn}:
        assert drawn[cuts] / draws == pytest.approx(expected[cuts] / expected.total(), abs=0.012)


@given(st.lists(st.integers(1, 9), max_size=8), st.floats(0.01, 0.99), st.floats(0.1, 100))
def test_seating_probability_is_that_of_seating_customers_one_by_one(sizes, discount, strength):
    chance, seated = 1.0, 0
    for tables, size in enumerate(sizes):
        for present in range(size):
            weight = present - discount if present else strength + discount * tables
            chance, seated = chance * weight / (seated + strength), seated + 1
    histogram = np.bincount(np.array(sizes, dtype=int))
    ours = sampler.seating_log_probability(histogram, discount, strength)
    assert exp(ours) == pytest.approx(chance, rel=1e-6, abs=0)
