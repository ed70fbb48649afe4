import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from tiers.acoustic.gaussian import Gaussians
from tiers.errors import ModelError
from tiers.paper.hmm import Hmms, HmmStatistics
from tiers.paper.hmmlearn_models import from_hmmlearn, to_hmmlearn


def mixtures(n_states, n_mixtures, offset=0.0):
    random = np.random.default_rng(0)
    shape = n_states, n_mixtures, 5
    weights = random.dirichlet([3] * n_mixtures, n_states)
    densities = Gaussians(random.normal(offset, 1, shape), random.uniform(0.5, 2, shape), weights)
    return densities, random.normal(offset, 1, (1500, 5)).astype(np.float32)


@pytest.mark.parametrize("n_mixtures", [1, 4])
@pytest.mark.parametrize("offset", [0, 1000])
def test_scores_agree_with_scipy(n_mixtures, offset):
    densities, frames = mixtures(3, n_mixtures, offset)
    logs = norm.logpdf(frames[:, None, None], densities.means, np.sqrt(densities.variances))
    expected = logsumexp(logs.sum(-1), axis=-1, b=densities.weights)
    np.testing.assert_allclose(densities.scores(frames), expected, atol=1e-4)


@pytest.mark.parametrize("n_mixtures", [1, 2])
def test_labels_in_two_batches_count_as_certain_posteriors_do(n_mixtures):
    densities, frames = mixtures(3, n_mixtures)
    labels = np.arange(len(frames)) % 4 - 1
    first = densities.statistics(frames[:99], labels[:99])
    hard = first + densities.statistics(frames[99:], labels[99:])
    soft = densities.statistics(frames, labels[:, None] == np.arange(3))
    np.testing.assert_allclose(hard.sums, soft.sums, atol=1e-2)
    np.testing.assert_allclose(hard.squares, soft.squares, atol=1e-2)
    np.testing.assert_allclose(hard.sums[1].sum(0), frames[labels == 1].sum(0), atol=1e-2)


def test_states_with_little_or_no_data_stay_alive():
    _, frames = mixtures(1, 1)
    frames[:10] = 3.0
    labels = np.array([0] * 10 + [1] + [3] * (len(frames) - 11))
    hmms = Hmms.flat(2, frames)
    for densities in (hmms.gaussians, hmms.gaussians.split()):
        counts = HmmStatistics(
            densities.statistics(frames, labels), np.array([10.0, 0, 0, 900, 0, 0])
        )
        updated = Hmms(densities, hmms.stay).updated(counts)
        assert np.isfinite(updated.scores(frames)).all()
        assert np.isfinite(updated.steps).all()
        np.testing.assert_allclose(updated.gaussians.variances[0, -1], frames.var(0) / 100, 1e-3)
        np.testing.assert_array_equal(updated.gaussians.means[1:3], densities.means[1:3])


def test_splitting_finds_two_modes():
    frames = np.random.default_rng(0).normal([[-3, -3], [3, 3]] * 500)
    densities = Gaussians.flat(1, frames).split()
    for _ in range(30):
        densities = densities.updated(densities.statistics(frames, np.zeros(1000, int)))
    np.testing.assert_allclose(densities.means[0], [[-3, -3], [3, 3]], atol=0.2)


@pytest.mark.parametrize("n_mixtures", [1, 2])
def test_hmms_go_to_hmmlearn_and_back(n_mixtures):
    densities, frames = mixtures(6, n_mixtures)
    hmms = Hmms(densities, np.linspace(0.3, 0.8, 6))
    models = to_hmmlearn(hmms)
    assert models[1].score(frames[:1]) == pytest.approx(hmms.scores(frames)[0, 3], abs=1e-4)
    back = from_hmmlearn(models)
    np.testing.assert_allclose(back.stay, hmms.stay)
    np.testing.assert_allclose(back.scores(frames), hmms.scores(frames))
    models[0].transmat_ = np.full((3, 3), 1 / 3)
    with pytest.raises(ModelError, match="self and next"):
        from_hmmlearn(models)
