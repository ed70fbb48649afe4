"""Viterbi and forward-backward against brute force over every path, and against hmmlearn."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from tiers.acoustic.gaussian import Gaussians
from tiers.errors import SearchError
from tiers.paper.forward_backward import forward_backward
from tiers.paper.hmmlearn_models import as_hmmlearn
from tiers.search.graph import Graph
from tiers.search.viterbi import best_endings, viterbi

N_COLUMNS = 3


@st.composite
def problems(draw):
    """A small sparse graph with tied columns, its scores, and perhaps a corridor."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_states, n_frames = draw(st.integers(1, 4)), draw(st.integers(1, 5))

    def sparse(*shape):
        return np.where(random.random(shape) < 0.7, random.normal(size=shape), -np.inf)

    dense = sparse(n_states, n_states)
    sources, targets = np.nonzero(np.isfinite(dense))
    columns = random.integers(N_COLUMNS, size=(n_states, draw(st.integers(1, 2))))
    ends = sparse(n_states), sparse(n_states)
    graph = Graph.from_arcs(columns, sources, targets, dense[sources, targets], *ends)
    corridor = None
    if draw(st.booleans()):
        limits = random.integers(0, 2, n_states), random.integers(3, 6, n_states)
        corridor = np.stack(limits, axis=1).astype(np.int32)
    spread = draw(st.sampled_from([1, 30]))
    return graph, dense, random.normal(0, spread, (n_frames, N_COLUMNS)), corridor


def every_path(graph, dense, scores, corridor):
    totals = {}
    for path in product(range(len(dense)), repeat=len(scores)):
        total = graph.initial[path[0]] + graph.final[path[-1]] + dense[path[:-1], path[1:]].sum()
        total += sum(scores[t, graph.columns[s]].sum() for t, s in enumerate(path))
        inside = corridor is None or all(t in range(*corridor[s]) for t, s in enumerate(path))
        if inside and np.isfinite(total):
            totals[path] = total
    return totals


@given(problems())
def test_viterbi_finds_the_best_path_into_every_final_state(problem):
    graph, _, scores, corridor = problem
    totals = every_path(*problem)
    if not totals:
        with pytest.raises(SearchError):
            viterbi(graph, scores, corridor=corridor)
        return
    best = {path[-1]: totals[path] for path in sorted(totals, key=totals.get)}
    found = best_endings(graph, scores, 4, corridor=corridor)
    expected = pytest.approx(sorted(best.values(), reverse=True), abs=1e-3)
    assert [path.score for path in found] == expected
    assert [totals[tuple(path.states)] for path in found] == expected


@given(problems())
def test_forward_backward_sums_over_every_path(problem):
    graph, dense, scores, corridor = problem
    totals = every_path(*problem)
    if not totals:
        with pytest.raises(SearchError):
            forward_backward(graph, scores, corridor=corridor)
        return
    score = logsumexp(list(totals.values()))
    occupancy, arcs = np.zeros_like(scores), np.zeros_like(dense)
    for path, total in totals.items():
        frames = np.arange(len(path))[:, None]
        np.add.at(occupancy, (frames, graph.columns[list(path)]), np.exp(total - score))
        np.add.at(arcs, (list(path[:-1]), list(path[1:])), np.exp(total - score))
    found = forward_backward(graph, scores, corridor=corridor)
    assert found.score == pytest.approx(score, abs=1e-3)
    np.testing.assert_allclose(found.occupancy, occupancy, atol=1e-4)
    np.testing.assert_allclose(found.arcs, arcs[np.isfinite(dense)], atol=1e-4)


def ergodic(n_states, n_mixtures):
    random = np.random.default_rng(n_states)
    shape = n_states, n_mixtures, 4
    weights = random.dirichlet([5] * n_mixtures, n_states)
    densities = Gaussians(random.normal(size=shape), random.uniform(0.5, 2, shape), weights)
    start, transitions = (
        random.dirichlet([1] * n_states),
        random.dirichlet([1] * n_states, n_states),
    )
    sources, targets = np.nonzero(transitions)
    logs = np.log(transitions).ravel(), np.log(start), np.zeros(n_states)
    graph = Graph.from_arcs(range(n_states), sources, targets, *logs)
    return densities, graph, as_hmmlearn(densities, start, transitions)


@pytest.mark.parametrize("n_mixtures", [1, 3])
def test_long_searches_agree_with_hmmlearn(n_mixtures):
    densities, graph, peer = ergodic(6, n_mixtures)
    frames = peer.sample(3000, random_state=0)[0]
    scores = densities.scores(frames)
    score, states = peer.decode(frames)
    for beam in (np.inf, 30):
        path = viterbi(graph, scores, beam=beam)
        assert path.score == pytest.approx(score, rel=1e-6)
        np.testing.assert_array_equal(path.states, states)
        posteriors = forward_backward(graph, scores, beam=beam)
        assert posteriors.score == pytest.approx(peer.score(frames), rel=1e-6)
        np.testing.assert_allclose(posteriors.occupancy, peer.predict_proba(frames), atol=1e-4)


@pytest.mark.parametrize("n_mixtures", [1, 2])
def test_re_estimation_agrees_with_hmmlearn(n_mixtures):
    densities, graph, peer = ergodic(4, n_mixtures)
    frames, lengths = peer.sample(1500, random_state=1)[0], [700, 1, 799]
    occupancy, arcs, _ = forward_backward(graph, densities.scores(frames), lengths=lengths)
    ours = densities.updated(densities.statistics(frames, occupancy))
    peer.set_params(n_iter=1, **({"covars_prior": 0} if n_mixtures == 1 else {})).fit(
        frames, lengths
    )
    arcs = arcs.reshape(4, 4)
    np.testing.assert_allclose(arcs / arcs.sum(1, keepdims=True), peer.transmat_, atol=1e-5)
    np.testing.assert_allclose(ours.means.squeeze(), peer.means_, atol=1e-4)
    if n_mixtures == 1:
        variances = np.diagonal(peer.covars_, axis1=1, axis2=2)
    else:
        np.testing.assert_allclose(ours.weights, peer.weights_, atol=1e-5)
        # GMMHMM measures its variances from the means that it started with.
        variances = peer.covars_ - (ours.means - densities.means) ** 2
    np.testing.assert_allclose(ours.variances.squeeze(), variances, atol=1e-4)


def test_a_narrow_beam_drops_a_path_that_starts_badly():
    graph = Graph.from_arcs([0, 1], [0, 1], [0, 1], [0, 0], [0, 0], [0, 0])
    scores = [[0, -5], [-10, 0]]
    assert viterbi(graph, scores).states.tolist() == [1, 1]
    assert viterbi(graph, scores, beam=4).states.tolist() == [0, 0]
    assert forward_backward(graph, scores, beam=4).occupancy.tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize("search", [viterbi, forward_backward])
def test_scores_that_do_not_fit_the_graph_are_refused(search):
    graph = Graph.from_arcs([0, 1], [0, 1], [1, 1], [0, 0], [0, -np.inf], [-np.inf, 0])
    with pytest.raises(ValueError, match="need"):
        search(graph, np.zeros((4, 1)))
    for n_frames in (0, 1):
        with pytest.raises(SearchError, match="too short"):
            search(graph, np.zeros((n_frames, 2)))
