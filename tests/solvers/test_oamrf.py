"""Each update of oamrf against the N x N computation that its equations describe."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.signal import convolve2d
from scipy.special import digamma, expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

import oamrf_core as oa
from oamrf_core.gallery import gallery_image
from oamrf_core.priors import adaptive
from oamrf_core.priors.distant import distant_neighbours
from oamrf_core.solvers.common.posterior import GaussianPosterior
from oamrf_core.transforms.catalogue import make_basis
from oamrf_core.transforms.neighbourhood import Neighbourhood

SIDE = 8


def window(values):
    return convolve2d(values.reshape(SIDE, SIDE), np.ones((3, 3)), "same").ravel()


def third_step(**options):
    """The system, and its states before and after the third iteration."""
    problem = oa.simulate(gallery_image("digit-7", SIDE), rate=0.6, snr_db=20)
    problem = oa.Problem(problem.A, problem.y / np.linalg.norm(problem.y) * SIDE, problem.shape)
    *_, before, after = oa.iterate(problem, "oamrf", "identity", max_iter=3, guards=False, **options)
    system = after.channels[0].system
    assert system.unit == pytest.approx(1)
    return system.D.atoms, system.y, before.channels[0].state, after.channels[0].state


@pytest.fixture(params=["repaired", "printed"])
def step(request):
    return request.param == "printed", *third_step(updates=request.param, evidence="mean-field")


def scale_covariance(A, old):
    s = old.beliefs.support
    expected_gram = A.T @ A * (np.outer(s, s) + np.diag(s * (1 - s)))
    return np.linalg.inv(np.diag(old.precisions) + old.noise_precision * expected_gram)


def moments(printed, A, old, new):
    conditional = 1 / (old.precisions + old.noise_precision * (A**2).sum(0))
    return new.beliefs.scales.mean**2 + (new.beliefs.scales.variance if printed else conditional)


def test_mean_field_scales(step):
    _, A, y, old, new = step
    covariance, scales = scale_covariance(A, old), new.beliefs.scales
    np.testing.assert_allclose(
        scales.mean, old.noise_precision * covariance @ (old.beliefs.support * (A.T @ y)), atol=1e-9
    )
    np.testing.assert_allclose(scales.variance, np.diag(covariance), rtol=1e-8)


def test_mean_field_support(step):
    printed, A, y, old, new = step
    s, m, q = old.beliefs.support.copy(), new.beliefs.scales.mean, moments(printed, A, old, new)
    for i, column in enumerate(A.T):
        s[i] = 0
        evidence = m[i] * column @ (y - A @ (s * m)) - q[i] * column @ column / 2
        s[i] = expit(np.clip(old.prior.unary[i] + old.prior.pairwise[i] + old.noise_precision * evidence, -30, 30))
    np.testing.assert_allclose(new.beliefs.support, s, rtol=1e-7)


def test_leave_one_out_evidence_is_a_ratio_of_marginal_likelihoods():
    A, y, old, new = third_step(evidence="leave-one-out")
    for i, column in enumerate(A.T):
        mean, variance = (np.where(np.arange(SIDE**2) == i, 0, values) for values in old.beliefs.stand_ins)
        off = A * variance @ A.T + np.eye(len(y)) / old.noise_precision
        on = off + np.outer(column, column) / old.precisions[i]
        ratio = multivariate_normal.logpdf(y, A @ mean, on) - multivariate_normal.logpdf(y, A @ mean, off)
        assert new.beliefs.data_term[i] == pytest.approx(ratio, abs=1e-6)
        assert new.beliefs.scales.mean[i] == pytest.approx(
            column @ np.linalg.solve(on, y - A @ mean) / old.precisions[i]
        )


def test_unary_and_precisions(step):
    *_, new = step
    count, active, (m, v) = window(np.ones(SIDE**2)), window(new.beliefs.support), new.beliefs.scales
    expected = digamma(0.1 + active) - digamma(0.9 + count - active) + new.prior.pooled[2]
    np.testing.assert_allclose(new.prior.unary, expected, atol=1e-9)
    np.testing.assert_allclose(new.precisions, (2e-6 + count) / (2e-6 + window(m**2 + v)))


def test_noise(step):
    printed, A, y, old, new = step
    s, m = new.beliefs.support, new.beliefs.scales.mean
    if printed:
        second = (np.outer(s, s) + np.diag(s * (1 - s))) * (np.outer(m, m) + np.diag(new.precisions))
        misfit = y @ y - 2 * y @ A @ new.x + np.sum(second * (A.T @ A))
    else:
        seen = A * old.beliefs.support
        misfit = np.sum((y - A @ new.x) ** 2) + np.trace(seen @ scale_covariance(A, old) @ seen.T)
        misfit += (A**2).sum(0) @ (s * (1 - s) * moments(printed, A, old, new))
    assert new.noise_precision == pytest.approx((2e-6 + len(y)) / (2e-6 + misfit))


def test_graph_and_pairwise_map(step):
    printed, *_, new = step
    s = new.beliefs.support
    active = s > s.mean() if printed else np.abs(new.x) > np.average(np.abs(new.beliefs.scales.mean), weights=s)
    np.testing.assert_array_equal(new.prior.active, active)
    machine = new.prior.machine(Neighbourhood.grid(np.zeros((SIDE, SIDE), int)))
    np.testing.assert_allclose(machine.log_odds(s), new.prior.unary + new.prior.pairwise, atol=1e-9)


def test_the_pooled_fit_is_a_logistic_regression_on_the_neighbours(rng):
    on = gallery_image("digit-3") + 0.3 * rng.standard_normal((28, 28)) > 0.4
    graph, active = Neighbourhood.grid(np.zeros(on.shape, int)), rng.random(on.shape) < 0.8
    prior = replace(adaptive.SupportPrior.blank(on.size), active=active.ravel())
    for _ in range(10):
        prior = replace(prior, unary=np.zeros(on.size)).with_pooled_fit(on.ravel() * 1.0, graph, offset=True)
    masks = [[0, 1, 0], [1, 0, 1], [0, 1, 0]], [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    pulls = [convolve2d((2 * on - 1) * active, mask, "same").ravel() for mask in masks]
    peer = LogisticRegression(fit_intercept=False, tol=1e-10).fit(
        np.column_stack([*pulls, np.ones(on.size)]), on.ravel()
    )
    np.testing.assert_allclose(prior.pooled, peer.coef_[0], atol=1e-5)


def test_window_weights_maximise_the_penalised_pseudo_likelihood(rng):
    # With one pull and one bias everywhere, a window that covers the whole 2 x 2 grid shares one weight.
    graph, support = Neighbourhood.grid(np.zeros((2, 2), int)), rng.uniform(0.4, 0.9, 4)
    pull, unary, weights = rng.uniform(0.5, 2, 4), rng.normal(0, 0.5, 4), np.zeros(4)
    for _ in range(5):
        weights = adaptive.window_weights(weights, support, pull, unary, graph)

    def cost(w):
        field = unary / 2 + w * pull
        return w**2 - np.sum((2 * support - 1) * field - np.log(np.cosh(field)))

    np.testing.assert_allclose(weights, minimize_scalar(cost).x, atol=1e-6)


def test_edges_lead_to_large_neighbours_only():
    result = oa.recover(oa.simulate(gallery_image("digit-7", 12), rate=0.6), "oamrf", "identity")
    on = np.abs(result.image) > np.abs(result.image).sum() / result.maps["support"].sum()
    expected = {
        (i, j) for i in range(144) for j in np.flatnonzero(on) if max(abs(i // 12 - j // 12), abs(i % 12 - j % 12)) == 1
    }
    assert set(map(tuple, result.edges)) == expected


@pytest.mark.parametrize("shape", [(16, 16), (13, 18), (1, 9), (2, 2), (1, 1)])
@pytest.mark.parametrize("name", ["dct", "db2"])
def test_distant_neighbours_are_mutual_and_outside_the_window(name, shape):
    basis = make_basis(name, shape)
    distant = distant_neighbours(basis).adjacency.toarray()
    np.testing.assert_array_equal(distant, distant.T)
    assert (distant + basis.neighbourhood.adjacency + np.eye(basis.size)).max() == 1


def test_who_the_distant_neighbours_are():
    def around(name, row, column):
        found = distant_neighbours(make_basis(name, (16, 16))).table[16 * row + column]
        return {divmod(site, 16) for site in found if site >= 0}

    assert around("dct", 0, 2) == {(0, 0), *((0, j) for j in range(4, 15)), *((i, 2) for i in range(2, 13))}
    assert around("haar", 1, 6) == {(0, 3), (5, 2), (5, 6), (2, 12), (2, 13), (3, 12), (3, 13)}


@pytest.mark.parametrize("transform", ["dct", "db2"])
def test_the_pairwise_map_is_the_pull_along_the_edges_shown(transform):
    result = oa.recover(oa.simulate(gallery_image("face-2", 16), 0.4), "oamrf", transform, max_iter=8)
    prior, spins = result.channels[0].state.prior, 2 * result.maps["support"].ravel() - 1
    near, (site, other) = result.basis.neighbourhood.adjacency, result.edges.T
    diagonal = (site // 16 != other // 16) & (site % 16 != other % 16)
    weights = np.where(near[site, other], prior.pooled[diagonal * 1], 2 * prior.distant_weight)
    assert not near[site, other].all()
    np.testing.assert_allclose(result.maps["pairwise"].ravel(), np.bincount(site, weights * spins[other], 256))


@pytest.mark.parametrize("transform", ["dct", "db2"])
def test_distant_edges_help_on_faces(transform):
    problems = [oa.simulate(gallery_image(f"face-{face}", 24), seed=face) for face in range(1, 5)]
    far, near = (
        np.mean([oa.psnr(oa.recover(p, "oamrf", transform, distant=distant).image, p.truth) for p in problems])
        for distant in (True, False)
    )
    assert far > near + 0.1


@pytest.mark.parametrize(("sensing", "evidence"), [("bernoulli", "leave-one-out"), ("blur", "mean-field")])
def test_a_run_names_the_e_step_that_it_took(sensing, evidence):
    problem = oa.simulate(gallery_image("digit-7", 12), 0.4, 30, sensing)
    auto, named = (oa.recover(problem, "oamrf", "identity", max_iter=3, evidence=e) for e in ("auto", evidence))
    np.testing.assert_array_equal(auto.image, named.image)
    assert auto.method.phases_used(auto.channels[0].state) == named.method.phases


def test_under_blur_it_does_not_go_on_to_fit_the_noise():
    problem = oa.simulate(gallery_image("face-2", 24), sensing="blur")
    path = [oa.psnr(step.image, problem.truth) for step in oa.iterate(problem, "oamrf", "dct")]
    assert path[-1] > max(max(path) - 0.5, 22)


def test_the_repairs_turn_a_blank_image_into_a_digit():
    problem = oa.simulate(gallery_image("digit-7"))
    printed, repaired = (
        oa.recover(problem, "oamrf", "identity", updates=u, max_iter=50) for u in ("printed", "repaired")
    )
    assert np.abs(printed.image).max() < 0.1
    assert oa.psnr(repaired.image, problem.truth) > 30


def test_on_scarce_measurements_it_leads_its_ablation_and_ends_near_its_best():
    leads, falls = [], []
    for digit in range(0, 10, 2):
        problem = oa.simulate(gallery_image(f"digit-{digit}", 20), rate=0.3, seed=digit)
        path = [oa.psnr(step.image, problem.truth) for step in oa.iterate(problem, "oamrf", "identity")]
        leads.append(path[-1] - oa.psnr(oa.recover(problem, "bernoulli", "identity").image, problem.truth))
        falls.append(max(path) - path[-1])
    assert np.mean(leads) > 0.5 > np.mean(falls)


@pytest.mark.parametrize("sensing", ["blur", "downsample"])
def test_it_recovers_a_face_from_patterns_that_miss_its_high_frequencies(sensing):
    problem = oa.simulate(gallery_image("face-2", 16), 0.4, 30, sensing)
    assert oa.psnr(oa.recover(problem, "oamrf", "dct").image, problem.truth) > 22


def test_gaussian_posterior_against_the_normal_equations(rng):
    A, y = rng.standard_normal((6, 10)), rng.standard_normal(6)
    prior, noise = rng.random(10) * (np.arange(10) % 3 > 0), rng.random(6)
    on = prior > 0
    covariance = np.linalg.inv(np.diag(1 / prior[on]) + A[:, on].T / noise @ A[:, on])
    posterior = GaussianPosterior(A, y, prior, noise)
    np.testing.assert_allclose(posterior.mean[on], covariance @ A[:, on].T @ (y / noise))
    np.testing.assert_allclose(posterior.variance[on], np.diag(covariance))
    np.testing.assert_allclose(posterior.residual, y - A @ posterior.mean)
    assert not posterior.mean[~on].any()


def test_oracle_is_ridge_regression_on_the_true_support():
    problem = oa.simulate(gallery_image("digit-4"), snr_db=20)
    truth = problem.truth.ravel()
    active = problem.A[:, truth > 0]
    ridge = np.mean((problem.y - problem.A @ truth) ** 2) / np.mean(truth[truth > 0] ** 2)
    expected = np.linalg.solve(active.T @ active + ridge * np.eye(active.shape[1]), active.T @ problem.y)
    np.testing.assert_allclose(oa.recover(problem, "oracle", "identity").image.ravel()[truth > 0], expected)


@pytest.mark.parametrize("noise", [1e-1, 1e-3, 1e-7])
def test_a_large_posterior_is_accurate_in_whichever_precision_it_takes(noise, rng):
    A = rng.standard_normal((240, 600)) / 240**0.5
    prior = np.where(rng.random(600) < 0.3, rng.exponential(2, 600), 1e-20)
    y = A @ (prior**0.5 * rng.standard_normal(600)) + noise**0.5 * rng.standard_normal(240)
    covariance = np.linalg.inv(np.diag(1 / prior) + A.T @ A / noise)
    posterior = GaussianPosterior(A, y, prior, noise)
    error_bars = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(posterior.mean / error_bars, covariance @ A.T @ y / noise / error_bars, atol=0.01)
    np.testing.assert_allclose(np.sqrt(posterior.variance), error_bars, rtol=0.01)
