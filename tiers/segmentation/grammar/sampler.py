"""One chain of the sampler: reparse every utterance, then every table, then the parameters."""

from math import exp, lgamma, log

import numpy as np
from numpy.typing import NDArray

from tiers.segmentation.grammar.parsing import Chart, choose_backwards, empty_chart, sum_forwards
from tiers.segmentation.grammar.state import (
    N_CATEGORIES,
    NONE,
    PHRASE3,
    UTTERANCE,
    WORD,
    SamplerState,
    add,
    count_word_starts,
    empty_state,
    remove,
)
from tiers.segmentation.grammar.text import Text
from tiers.util.jit import kernel

MEAN_CONCENTRATION = 1000.0
METROPOLIS_STEPS = 30


def run_chain(text: Text, sweeps: int, seed: np.random.SeedSequence) -> NDArray[np.float64]:
    """For each position, the share of the chain's later half in which a word starts there."""
    random = np.random.default_rng(seed)
    state, chart = empty_state(text), empty_chart(text)
    votes = np.zeros(len(text.positions))
    # Chains differ most by what they meet first. Later sweeps go in the order of memory.
    order = random.permutation(len(text.utterances))
    for sweep in range(sweeps):
        _sweep(text, state, chart, order, int(random.integers(2**32)))
        order.sort()
        _estimate_rules(state)
        _sample_restaurants(state, random)
        if sweep >= sweeps // 2:
            count_word_starts(text, state, votes)
    return votes / (sweeps - sweeps // 2)


@kernel
def _sweep(text: Text, state: SamplerState, chart: Chart, order: NDArray, seed: int) -> None:
    np.random.seed(seed)
    # Reparsing a table changes all its customers at once, which single utterances seldom can.
    for root in range(UTTERANCE, WORD):
        for index in range(len(order) if root == UTTERANCE else state.totals[0].tables_used):
            if root == UTTERANCE:
                start, stop = text.utterances[order[index], 0], text.utterances[order[index], 1]
                analysis = state.analyses[order[index]]
            else:
                table = state.tables[index]
                if table.category != root or table.size == 0:
                    continue
                start, stop, analysis = table.start, table.stop, table.parts
            remove(text, state, analysis)
            sum_forwards(text, state, chart, root, start, stop)
            n_steps = choose_backwards(text, state, chart, root, start, stop)
            analysis = add(text, state, chart.steps, n_steps, chart.stops)
            if root == UTTERANCE:
                state.analyses[order[index]] = analysis
            else:
                state.tables[index].parts = analysis


def _tables_in_use(state: SamplerState) -> NDArray:
    tables = state.tables[: state.totals[0]["tables_used"]]
    return tables[tables["size"] > 0]


def _estimate_rules(state: SamplerState) -> None:
    """Set the chances of function words and of further heads to their posterior means."""
    categories, tables = state.categories, _tables_in_use(state)
    phrases = tables[tables["parts"] != NONE]
    first_parts = state.tables["category"][state.links["table"][phrases["parts"]]]
    with_function = np.bincount(phrases["category"][first_parts > WORD], minlength=WORD)[PHRASE3:]
    wholes = np.append(len(state.analyses), categories["tables"][PHRASE3:WORD])
    heads, functions = np.split(categories["customers"][PHRASE3:], [WORD])
    categories["more_heads"][:WORD] = (heads - wholes + 1) / (heads + 2)
    categories["first_function"][PHRASE3:WORD] = (with_function + 1) / (wholes[PHRASE3:] + 2)
    categories["more_functions"][PHRASE3:WORD] = (functions - with_function + 1) / (functions + 2)


def _sample_restaurants(state: SamplerState, random: np.random.Generator) -> None:
    """Draw each category's discount and concentration, given the sizes of its tables."""
    tables = _tables_in_use(state)
    for index in range(PHRASE3, N_CATEGORIES):
        category = state.categories[index]
        category["discount"], category["concentration"] = _metropolis(
            np.bincount(tables["size"][tables["category"] == index]),
            category["discount"],
            category["concentration"],
            random.random((METROPOLIS_STEPS, 3)),
        )


@kernel
def seating_log_probability(sizes: NDArray, discount: float, concentration: float) -> float:
    """Of a Pitman-Yor seating in which `sizes[n]` tables have `n` customers."""
    total, tables, customers = 0.0, 0, 0
    for size in range(1, len(sizes)):
        if sizes[size]:
            total += sizes[size] * (lgamma(size - discount) - lgamma(1 - discount))
            tables += sizes[size]
            customers += sizes[size] * size
    ratio = concentration / discount
    total += tables * log(discount) + lgamma(ratio + tables) - lgamma(ratio)
    return total + lgamma(concentration) - lgamma(concentration + customers)


@kernel
def _metropolis(
    sizes: NDArray, discount: float, concentration: float, uniform: NDArray
) -> tuple[float, float]:
    """A walk in logit and log space, under a flat and an exponential prior."""
    current = -np.inf
    for step in range(len(uniform)):
        stride = 0.5 if step else 0.0
        a = 1 / (1 + (1 / discount - 1) * exp(stride * (uniform[step, 0] - 0.5)))
        b = concentration * exp(stride * (uniform[step, 1] - 0.5))
        score = seating_log_probability(sizes, a, b) + log(a * (1 - a) * b) - b / MEAN_CONCENTRATION
        if score - current > log(uniform[step, 2]):
            current, discount, concentration = score, a, b
    return discount, concentration
