"""Our Gaussians and element HMMs as hmmlearn's objects, and back."""

from collections.abc import Sequence

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM
from numpy.typing import ArrayLike

from tiers.acoustic.gaussian import Gaussians
from tiers.errors import ModelError
from tiers.paper.hmm import STATES, STAY_LIMITS, Hmms

_LEFT_TO_RIGHT = np.eye(STATES, dtype=bool) | np.eye(STATES, k=1, dtype=bool)


def as_hmmlearn(
    gaussians: Gaussians, start: ArrayLike, transitions: ArrayLike
) -> GaussianHMM | GMMHMM:
    """A `GaussianHMM`, or a `GMMHMM` for mixtures. Its `fit` carries on from these parameters."""
    n_states, n_mixtures, dims = gaussians.means.shape
    if n_mixtures == 1:
        model = GaussianHMM(n_states, covariance_type="diag", init_params="")
        model.means_, model.covars_ = gaussians.means[:, 0].copy(), gaussians.variances[:, 0].copy()
    else:
        model = GMMHMM(n_states, n_mixtures, covariance_type="diag", init_params="")
        model.means_, model.covars_ = gaussians.means.copy(), gaussians.variances.copy()
        model.weights_ = gaussians.weights.copy()
    model.n_features = dims
    model.startprob_, model.transmat_ = np.array(start, float), np.array(transitions, float)
    return model


def gaussians_of(model: GaussianHMM | GMMHMM) -> Gaussians:
    """The output densities of a model with diagonal covariances."""
    if model.covariance_type != "diag":
        raise ModelError(f"the covariances are {model.covariance_type!r}; fit 'diag' ones")
    if isinstance(model, GMMHMM):
        return Gaussians(model.means_.copy(), model.covars_.copy(), model.weights_.copy())
    model.n_features = model.means_.shape[1]  # `covars_` needs it, and only fitting sets it
    variances = np.diagonal(model.covars_, axis1=1, axis2=2)
    return Gaussians(
        model.means_[:, None].copy(), variances[:, None].copy(), np.ones((len(variances), 1))
    )


def to_hmmlearn(hmms: Hmms) -> list[GaussianHMM | GMMHMM]:
    """One model for each element.

    hmmlearn has no exit, so the last state absorbs; its chance of leaving is kept as `exit_`.
    """
    models = []
    for element in map(hmms.element, range(len(hmms))):
        stay = np.append(element.stay[:-1], 1.0)
        transitions = np.diag(stay) + np.diag(1 - stay[:-1], 1)
        models.append(as_hmmlearn(element.gaussians, np.eye(STATES)[0], transitions))
        models[-1].exit_ = 1 - element.stay[-1]
    return models


def from_hmmlearn(models: Sequence[GaussianHMM | GMMHMM]) -> Hmms:
    """The inverse of `to_hmmlearn`. With no `exit_`, the last state lasts as the others do."""
    stays = []
    for model in models:
        if model.n_components != STATES or model.transmat_[~_LEFT_TO_RIGHT].any():
            raise ModelError(
                f"an element's HMM needs {STATES} states with self and next transitions only"
            )
        inner = np.diag(model.transmat_)[:-1]
        stays += [*inner, 1 - getattr(model, "exit_", 1 - inner.mean())]
    parts = [gaussians_of(model) for model in models]
    if len({part.means.shape for part in parts}) != 1:
        raise ModelError("the HMMs need the same numbers of mixtures and features")
    joined = Gaussians(
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.variances for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )
    return Hmms(joined, np.clip(stays, *STAY_LIMITS))
