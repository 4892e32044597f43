"""OMP, CoSaMP, the lasso and TV, against other libraries and planted signals."""

import numpy as np
import pylops
import pyproximal
import pytest
from scipy.sparse.linalg import aslinearoperator
from sklearn.linear_model import Lasso, orthogonal_mp

import oamrf_core as oa
from oamrf_core._support.probes import sign_probe
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.operators import Matrix
from oamrf_core.solvers.convex import primal_dual
from oamrf_core.solvers.system import Dictionary
from oamrf_core.transforms.catalogue import make_basis


def spikes(rng, count, rows=100, noise=0.0):
    A = 3 * rng.standard_normal((rows, 256))
    x = np.zeros(256)
    x[rng.choice(256, count, replace=False)] = rng.choice([-5, 5], count)
    return A, A @ x + noise * rng.standard_normal(rows), x


def users_weight(weight, A, y):
    return weight * np.linalg.norm(A) * np.linalg.norm(y) / A.shape[1]


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize("transform", ["identity", "dct", "db2"])
def test_the_dictionarys_short_cuts_agree_with_its_matrix(rng, transform, uneven):
    A = Matrix(rng.standard_normal((20, 63)) * rng.uniform(1, 9, 63))
    D = Dictionary(A, make_basis(transform, (7, 9)), uneven)
    for indices in ([40, 3], [3, 62, 0, 40]):
        assert D.few_columns(np.array(indices)) == pytest.approx(D.atoms.T[indices])
    assert D.norm == pytest.approx(Matrix(D.atoms).norm)


def test_textbook_omp_equals_scikit_learns(rng):
    A, y, _ = spikes(rng, 30, noise=5)
    A /= np.linalg.norm(A, axis=0)
    result = oa.recover(oa.Problem(A, y, (16, 16)), "omp", "identity", sparsity=25, growth=0)
    assert result.iterations == 25
    assert result.image.ravel() == pytest.approx(orthogonal_mp(A, y, n_nonzero_coefs=25), abs=1e-3)


@pytest.mark.parametrize("solver", ["omp", "cosamp", "lasso"])
@pytest.mark.parametrize("wrap", [np.asarray, np.float32, aslinearoperator])
def test_spikes_of_one_size_are_recovered_without_being_counted(solver, wrap, rng):
    A, y, x = spikes(rng, 18, rows=128)
    result = oa.recover(oa.Problem(wrap(A), y, (16, 16)), solver, "identity")
    assert result.status == "converged"
    assert oa.nmse(result.image.ravel(), x) < -55


@pytest.mark.parametrize("solver", ["omp", "cosamp"])
def test_greedy_solvers_do_not_fit_the_noise(solver, rng):
    A, y, x = spikes(rng, 10, noise=3)
    support = oa.recover(oa.Problem(A, y, (16, 16)), solver, "identity").maps["support"].ravel() > 0
    assert support[x != 0].all()
    assert support.sum() <= 12


def test_a_cosamp_step_is_the_published_one(rng):
    A, y, _ = spikes(rng, 10, noise=3)
    tried = np.argsort(-np.abs(A.T @ y))[:20]
    fit = np.linalg.lstsq(A[:, tried], y)[0]
    expected = np.zeros(256)
    expected[tried] = fit * (np.abs(fit) > np.median(np.abs(fit)))
    result = oa.recover(oa.Problem(A, y, (16, 16)), "cosamp", "identity", sparsity=10, fit_tol=0, max_iter=1)
    assert result.image.ravel() == pytest.approx(expected, abs=1e-8)


def test_lasso_equals_scikit_learns(rng):
    A, y, _ = spikes(rng, 15, noise=5)
    peer = Lasso(users_weight(0.2, A, y) / len(y), fit_intercept=False, tol=1e-12, max_iter=10_000).fit(A, y)
    result = oa.recover(oa.Problem(A, y, (16, 16)), "lasso", "identity", weight=0.2, tol=1e-10)
    assert result.image.ravel() == pytest.approx(peer.coef_, abs=1e-5)


@pytest.mark.parametrize("free", [True, False])
def test_lasso_meets_its_optimality_conditions_in_wavelets(free):
    problem = oa.simulate(gallery_image("camera", 16), 0.5)
    result = oa.recover(problem, "lasso", "db2", weight=0.1, free_scaling=free, tol=1e-10, max_iter=5000)
    gradient = problem.A.T @ (problem.y - problem.A @ result.image.ravel())
    pull = result.coefficients_of(gradient.reshape(16, 16)) / users_weight(0.1, problem.A, problem.y)
    expected, on = np.sign(result.coefficients), result.maps["support"] > 0
    expected[:2, :2] *= not free
    assert pull[on] == pytest.approx(expected[on], abs=1e-5)
    assert np.abs(pull[~on]).max() < 1


def test_tv_equals_pyproximals():
    truth = gallery_image("camera", 12)[:, :9]
    problem = oa.simulate(truth, 0.6, 20)
    A, y = problem.A, problem.y
    stacked = pylops.VStack([pylops.MatrixMult(A), pylops.Gradient(truth.shape, kind="forward")])
    terms = [pyproximal.L2(b=y), pyproximal.L21(2, users_weight(0.1, A, y))]
    peer = pyproximal.optimization.primaldual.PrimalDual(
        pyproximal.Box(), pyproximal.VStack(terms, nn=[len(y), 216]), stacked, np.zeros(108), 0.5, 0.14, niter=3000
    )
    result = oa.recover(problem, "tv", weight=0.1, tol=0, max_iter=2000)
    assert result.image.ravel() == pytest.approx(peer, abs=1e-3)


@pytest.mark.parametrize("transform", ["auto", "haar", "dct", "patches"])
def test_tv_ignores_the_transform(transform):
    problem = oa.simulate(gallery_image("camera", 16))
    result = oa.recover(problem, "tv", transform)
    assert result.transform == "identity"
    np.testing.assert_array_equal(result.image, oa.recover(problem, "tv", "identity").image)
    np.testing.assert_allclose(result.coefficients, result.image)


@pytest.mark.parametrize("solver", ["lasso", "tv"])
@pytest.mark.parametrize("snr_db", [10, 25, None])
def test_the_chosen_weight_is_near_the_best(solver, snr_db):
    problems = [oa.simulate(gallery_image(key, 48), 0.6, snr_db, "fast") for key in ("astronaut", "camera", "coffee")]

    def score(**options):
        return np.mean([oa.psnr(oa.recover(p, solver, "db2", **options).image, p.truth) for p in problems])

    assert score() > max(score(weight=weight) for weight in (0.003, 0.03, 0.1, 0.3)) - 0.6


@pytest.mark.parametrize("solver", ["omp", "cosamp", "lasso"])
def test_too_few_measurements_still_give_an_attempt_and_not_a_blank(solver):
    problem = oa.simulate(gallery_image("digit-3"), 0.3)
    assert oa.recover(problem, solver, "identity").residual < 0.6


@pytest.mark.parametrize("solver", ["lasso", "tv"])
def test_no_probe_makes_the_chosen_weight_fit_the_noise(solver, monkeypatch):
    problem = oa.simulate(gallery_image("face-1", 24), 0.4, -10, seed=2)
    for stream in range(12):
        monkeypatch.setattr(primal_dual, "sign_probe", lambda shape, stream=stream: sign_probe(shape, stream))
        assert oa.nmse(oa.recover(problem, solver, "dct").image, problem.truth) < 0


def test_photon_weights_do_not_make_a_blurred_photograph_look_sparse_in_pixels():
    problem = oa.simulate(gallery_image("camera", 32), 1, sensing="blur", photons=1e4)
    assert oa.psnr(oa.recover(problem, "lasso").image, problem.truth) > 17
