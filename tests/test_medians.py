from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tiers.acoustic.durations import Durations
from tiers.search.medians import REACH, Chain, lengths_within_reach, median_edges


def chain_of(lengths, skips=0.2, weights=None):
    """Each segment has three columns of its own."""
    edges, n = np.cumsum([0, *lengths]), len(lengths)
    pdfs = np.arange(3 * n, dtype=np.int32).reshape(n, 3, 1)
    weights = np.ones(lengths_within_reach(edges).shape) if weights is None else weights
    return Chain(edges, pdfs, np.broadcast_to(skips, (n, 2)).copy(), weights.astype(np.float32))


def brute_force(chain, scores, scale):
    edges, pdfs, skips, length_weights = chain
    sums = np.vstack((np.zeros(scores.shape[1]), scale * scores.cumsum(0)))

    def segment(i, start, stop):
        head, centre, tail = sums[:, pdfs[i, :, 0]].T
        ways = (
            np.exp(head[a] - head[start] + centre[b] - centre[a] + tail[stop] - tail[b])
            * skips[i, 0] ** (a == start)
            * skips[i, 1] ** (b == stop)
            for a in range(start, stop)
            for b in range(a + 1, stop + 1)
        )
        longer = stop - start - (edges[i + 1] - edges[i])
        return max(ways, default=0) * length_weights[i, longer + 2 * REACH]

    chances = np.zeros((len(edges), len(scores) + 1))
    near = [range(max(e - REACH, 0), min(e + REACH, len(scores)) + 1) for e in edges[1:-1]]
    for inner in product(*near):
        timing = [0, *inner, len(scores)]
        weight = np.prod([segment(i, *span) for i, span in enumerate(pairwise(timing))])
        chances[range(len(edges)), timing] += weight
    places = np.arange(len(scores) + 2) - 0.5
    return [np.interp(row.sum() / 2, np.append(0, row.cumsum()), places) for row in chances]


@settings(max_examples=20)
@given(st.lists(st.integers(1, 7), min_size=1, max_size=3), st.integers(0, 99))
def test_medians_are_those_of_every_timing_written_out(lengths, seed):
    random = np.random.default_rng(seed)
    skips = random.uniform(0.1, 1, (len(lengths), 2))
    chain = chain_of(lengths, skips, random.uniform(0.1, 1, (len(lengths), 4 * REACH + 1)))
    scores = random.normal(0, 2, (sum(lengths), 3 * len(lengths))).astype(np.float32)
    found = median_edges(chain, scores, scores.max(1), 0.5)
    np.testing.assert_allclose(found, brute_force(chain, scores, 0.5), atol=1e-3)
    assert (np.diff(found) > 1 - 1e-6).all()


def test_where_the_sound_says_nothing_durations_divide_it():
    lengths, parts = np.array([3, 21]), np.array([1, 2], np.int32)
    after = np.log([[1] * 3, [8] * 3, [16] * 3], dtype=np.float32)
    durations = Durations(np.zeros_like(after), after, np.full(3, 0.1, np.float32))
    weights = durations.densities(parts, lengths, lengths_within_reach(np.array([0, 3, 24])))
    silent = np.zeros((24, 6), np.float32)
    found = median_edges(chain_of(lengths, weights=weights), silent, silent[:, 0].copy(), 0.5)
    assert found[1] == pytest.approx(8, abs=1)


def test_clear_sound_holds_its_boundaries_however_long_it_lasts():
    lengths = [5, 3000, 9]
    owners = np.repeat(range(3), lengths)
    scores = np.where(owners[:, None] == np.arange(9) // 3, 300, -300).astype(np.float32)
    found = median_edges(chain_of(lengths), scores, scores.max(1), 0.5)
    np.testing.assert_allclose(found, [0, 5, 3005, 3014], atol=1e-6)


def test_densities_are_those_of_students_t_over_log_lengths():
    after = np.full((2, 2), np.log(8), np.float32)
    durations = Durations(np.zeros_like(after), after, np.full(2, 0.4, np.float32))
    others = np.tile(np.arange(1, 40), (2, 1))
    pause, phone = durations.densities(np.array([0, 1], np.int32), np.array([50, 8]), others)
    expected = stats.t.pdf(np.log(others[0] / 8) / 0.4, 4) / others[0]
    np.testing.assert_allclose(phone / phone.sum(), expected / expected.sum(), rtol=1e-4)
    assert (pause == 1).all()


def test_a_chain_for_other_scores_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        median_edges(chain_of([2, 2]), np.zeros((5, 6), np.float32), np.zeros(5, np.float32), 1)
