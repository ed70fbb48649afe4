"""The joint search against an enumeration of every combination of the tiers' own paths."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiers.errors import SearchError
from tiers.phonetics.tier_set import parse_tier_set
from tiers.search.joint import Product, pdfs_of, timed_path
from tiers.search.lattice import (
    DELETED,
    TranscriptCosts,
    Variant,
    confusion_network,
    transcript,
    word_tree,
)
from tiers.search.topology import CENTRE, GARBAGE_PHONE, LEADS, TRAILS, build_topology

TIERS = parse_tier_set(
    """
    tier voicing
      voiced = a z
      voiceless = t
      voiced > voiceless = z
    tier manner
      vowel = a
      fricative = z
      closure release = t
      release > - = t
    """
)
A, Z, T = 2, 3, 4


def random_topology(random):
    topology, _ = build_topology(TIERS)

    def weights(like):
        return np.where(np.isfinite(like), -random.random(like.shape), -np.inf).astype("f4")

    return topology._replace(
        within=weights(topology.within),
        across=weights(topology.across),
        stay=weights(topology.stay),
        leave=weights(topology.leave),
        lag_cost=-weights(topology.lag_cost) / 2,
    )


def unit_strings(topology, phones):
    """Every way through a phone string, pauses at both ends, with its weight."""
    ways = [([0], 0.0)]
    for phone in phones[1:]:
        units = range(topology.first_unit[phone], topology.first_unit[phone + 1])
        ways = [([*s, u], w + topology.across[s[-1], u]) for s, w in ways for u in units]
        ways += [([*s, u], w + topology.within[s[-1], u]) for s, w in ways for u in units]
        ways = [way for way in ways if np.isfinite(way[1])]
    return ways


def skeleton(topology, units):
    """The (states, streams) pdfs of a unit string, and the states that follow a junction."""
    rows, junctions = [topology.pdfs[units[0], CENTRE, 0]], []
    for a, b in pairwise(units):
        rows += [topology.pdfs[a, b, 0]] * int(topology.has_tail[a])
        junctions.append(len(rows))
        rows += [topology.pdfs[a, b, 1]] * int(topology.has_head[b])
        rows.append(topology.pdfs[b, CENTRE, 0])
    return np.array(rows), junctions


def brute_force(topology, phones, scores, lags):
    """Give each stream every timing of its own, and keep the combinations that the rules allow."""
    best, frames = -np.inf, np.arange(len(scores))
    for units, weight in unit_strings(topology, phones):
        rows, junctions = skeleton(topology, units)
        element = topology.element[rows]
        # The pauses at the ends are left out whole, or not at all.
        for first, last in product((0, junctions[0]), (len(rows) - 1, junctions[-1] - 1)):
            states = range(first + 1, last + 1)
            for entries in combinations(frames[1:], len(states)):
                anchor = first + np.searchsorted(entries, frames, "right")
                moves = np.diff(anchor) > 0
                pdfs = rows[anchor, 0]
                total = weight + scores[frames, pdfs].sum()
                total += np.where(moves, topology.leave[pdfs[:-1]], topology.stay[pdfs[:-1]]).sum()
                options = []
                for k in (1, 2):
                    free = [
                        s in junctions and lags and element[s - 1, k] != element[s, k]
                        for s in states
                    ]
                    times = product(
                        *(frames[1:] if f else [t] for f, t in zip(free, entries, strict=False))
                    )
                    options.append([t for t in times if all(np.diff(t) > 0)])
                for timings in product(*options):
                    table = np.array([entries, *timings]).reshape(3, -1)
                    if np.any(table.max(0)[:-1] >= table.min(0)[1:]):
                        continue  # the streams must meet in every state
                    value = total
                    for k in (1, 2):
                        own = first + np.searchsorted(table[k], frames, "right")
                        value += scores[frames, rows[own, k]].sum()
                        for mine, theirs in zip(
                            own[own != anchor], anchor[own != anchor], strict=False
                        ):
                            old, new = element[min(mine, theirs), k], element[max(mine, theirs), k]
                            value -= topology.lag_cost[old, new, LEADS if mine > theirs else TRAILS]
                    best = max(best, value)
    return best


def random_scores(random, topology, n_frames):
    return 2 * random.standard_normal((n_frames, topology.n_pdfs + 1)).astype("f4")


@given(
    seed=st.integers(0, 2**32),
    word=st.lists(st.sampled_from([A, Z, T]), min_size=1, max_size=2),
    n_frames=st.integers(2, 9),
    lags=st.booleans(),
)
def test_the_best_score_is_that_of_brute_force(seed, word, n_frames, lags):
    random = np.random.default_rng(seed)
    topology = random_topology(random)
    scores = random_scores(random, topology, n_frames)
    expected = brute_force(topology, [0, *word, 0], scores, lags)
    search = Product(confusion_network(np.array([0, *word, 0]))[0], topology, lags=lags)
    if expected == -np.inf:
        with pytest.raises(SearchError):
            search.paths(scores)
    else:
        assert search.paths(scores)[0].score == pytest.approx(expected, abs=1e-3)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_a_tree_of_words_gives_the_word_that_brute_force_does(seed):
    random = np.random.default_rng(seed)
    topology = random_topology(random)
    scores = random_scores(random, topology, 7)
    words = [[A], [A, T], [A, Z], [T, A], [T]]
    expected = [brute_force(topology, [0, *word, 0], scores, True) for word in words]
    lattice, endings = word_tree([[(word, 0.0)] for word in words])
    [path] = Product(lattice, topology, lags=True).paths(scores)
    assert endings[path.last_node, 0] == np.argmax(expected)
    assert path.score == pytest.approx(max(expected), abs=1e-3)


def scores_for(topology, inventory, *streams):
    """Scores that favour, on each frame, the element that each stream's string names."""
    scores = np.full((len(streams[0]), topology.n_pdfs + 1), -3, "f4")
    edges = topology.stream_edges
    for k, letters in enumerate(streams):
        for pdf in range(edges[k], edges[k + 1]):
            name = inventory.elements[topology.element[pdf]]
            scores[[name.startswith(letter) for letter in letters], pdf] = 2
    scores[:, -1] = 0
    return scores


def tier_of(path, topology, inventory, stream):
    return [
        inventory.elements[e] for e in topology.element[pdfs_of(path.steps, topology)[:, stream]]
    ]


def test_a_tier_follows_its_own_evidence_only_with_lags():
    topology, inventory = build_topology(TIERS)
    voicing = ["voiced"] * 9 + ["voiceless"] * 5
    scores = scores_for(topology, inventory, "a" * 6 + "z" * 8, voicing, "v" * 6 + "f" * 8)
    phones, edges = np.array([A, Z]), np.array([0, 6, 14])
    free, _ = timed_path(phones, edges, topology, scores, lags=True)
    tied, _ = timed_path(phones, edges, topology, scores, lags=False)
    assert tier_of(free, topology, inventory, 1) == voicing
    assert tier_of(tied, topology, inventory, 1) == ["voiced"] * 6 + ["voiceless"] * 8
    assert free.visits()[1].tolist() == tied.visits()[1].tolist() == [0, 6, 14]


def test_garbage_passes_over_many_missing_words_in_few_frames():
    topology, inventory = build_topology(TIERS, with_tiers=False)
    scores = scores_for(topology, inventory, "a" * 30 + "z" * 30)
    words = [[([A], 0.0)], *[[([T], 0.0)]] * 300, [([Z], 0.0)]]
    lattice, origin = transcript(words, TranscriptCosts(2, 36, 5))
    [path] = Product(lattice, topology, lags=False).paths(scores)
    assert set(origin["word"][path.nodes[lattice.phones[path.nodes] > GARBAGE_PHONE]]) == {0, 301}
    assert np.sum(lattice.phones[path.nodes] == GARBAGE_PHONE) < 12


def test_in_a_hurry_a_phone_needs_only_one_frame():
    topology, inventory = build_topology(TIERS, with_tiers=False)
    scores = scores_for(topology, inventory, "pazazap")
    lattice, _ = confusion_network(np.array([0, A, Z, A, Z, A, 0]))
    with pytest.raises(SearchError):
        Product(lattice, topology, lags=False).paths(scores)
    [path] = Product(lattice, topology._replace(hurry=-1.0), lags=False).paths(scores)
    assert path.nodes.tolist() == list(range(7))


@pytest.mark.parametrize(
    ("heard", "cost", "said"), [("t", 10, [A, T, A]), ("t", 99, [A, Z, A]), ("a", 5, [A, A])]
)
def test_a_variant_wins_where_the_sound_pays_its_cost(heard, cost, said):
    topology, inventory = build_topology(TIERS, with_tiers=False)
    scores = scores_for(topology, inventory, "a" * 6 + heard * 6 + "a" * 6)
    variants = [Variant(1, T, cost), Variant(1, DELETED, cost)]
    string, edges = np.array([A, Z, A]), np.array([0, 6, 12, 18])
    path, phones = timed_path(string, edges, topology, scores, lags=False, variants=variants)
    assert phones[path.visits()[1][:-1]].tolist() == said
