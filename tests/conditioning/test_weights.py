"""A weight for each reading gives weighted least squares, whatever the kind of operator."""

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import aslinearoperator

import oamrf_core as oa
from oamrf_core.gallery import gallery_image
from oamrf_core.sensing.blocks import Blocks


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csr_array, aslinearoperator, "blocks", "complex"])
def test_conditioning_keeps_the_weighted_least_squares_fit(wrap, rng):
    A = rng.standard_normal((80, 16)) + (1j * rng.standard_normal((80, 16)) if wrap == "complex" else 0)
    given = Blocks.tiled(A[:20, :4], (2, 2), (4, 4)) if wrap == "blocks" else A if wrap == "complex" else wrap(A)
    A, weights = given.dense() if wrap == "blocks" else A, rng.exponential(size=80) * (rng.random(80) > 0.2)
    y = A @ rng.random(16) + rng.standard_normal(80)
    conditioned = oa.Problem(given, y, (4, 4), 1e-20 * weights, dark_level=None).conditioned
    expected = np.linalg.solve((A.conj().T * weights @ A).real, (A.conj().T * weights @ y).real)
    np.testing.assert_allclose(np.linalg.lstsq(conditioned.A.dense(), conditioned.y[0])[0], expected, atol=1e-9)


@pytest.mark.parametrize("solver", ["oamrf-plus", "tv", "oamrf", "omp"])
def test_solvers_gain_from_knowing_which_readings_are_noisy(solver, rng):
    image, A = gallery_image("digit-3", 16), rng.standard_normal((200, 256))
    noise = rng.choice([0.02, 2.0], 200, p=[0.8, 0.2])
    y = A @ image.ravel() + noise * rng.standard_normal(200)
    plain, weighted = (oa.recover(oa.Problem(A, y, image.shape, w, mend=False), solver) for w in (None, noise**-2))
    assert oa.psnr(weighted.image, image) > oa.psnr(plain.image, image) + 5


@pytest.mark.parametrize("solver", ["oamrf-plus", "learned", "tv", "lasso", "least-squares", "oamrf"])
def test_photon_weights_do_not_hide_the_bright_points(solver):
    problem = oa.simulate(gallery_image("stars", 16), 1, sensing="pixels", photons=1e9, budget="lamp")
    raw = (problem.A.T @ problem.y).reshape(16, 16)
    assert oa.psnr(oa.recover(problem, solver).image, problem.truth) > oa.psnr(raw, problem.truth) - 3


def test_noise_in_proportion_to_each_reading_does_not_hide_the_brightness(rng):
    scan = oa.simulate(gallery_image("camera", 16), 1, None, "hadamard")
    noise = np.hypot(0.02 * scan.y, 0.003)
    problem = scan.replace(y=scan.y + noise * rng.standard_normal(256), weights=noise**-2)
    assert oa.psnr(oa.recover(problem, "tv").image, scan.truth) > 35


def test_a_pair_that_has_lost_one_reading_is_still_used(rng):
    half, x = rng.integers(2, size=(50, 64)), rng.random(64)
    A, weights = np.vstack([half, 1 - half]), np.arange(100) % 7 > 0
    conditioned = oa.Problem(A, np.where(weights, A @ x + 9, 1e9), (8, 8), weights).conditioned
    assert conditioned.A.shape[0] == 50
    np.testing.assert_allclose(conditioned.A.forward(x), conditioned.y[0], atol=1e-9)


def test_each_frame_may_have_its_own_weights(rng):
    A, frames, weights = rng.standard_normal((24, 16)), rng.random((3, 16)), np.arange(24) % 3 != np.arange(3)[:, None]
    problem = oa.Problem(A, np.where(weights, frames @ A.T, 99), (4, 4), weights)
    for part, frame in zip(problem.parts, frames, strict=True):
        assert part.A.shape[0] == 16
        np.testing.assert_allclose(part.A.forward(frame), part.y[0], atol=1e-9)
    assert oa.recover(problem, "tv").image.shape == (3, 4, 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": [1, 2]}, "one weight for each of the 3"),
        ({"weights": [1, -1, 1]}, "negative"),
        ({"weights": [0, 0, 0]}, "all zero"),
        ({"weights": [0, 0, 1]}, "leave out every reading"),
        ({"weights": [1, np.inf, 1]}, "NaN or infinite"),
        ({"dark_level": "none"}, "dark_level is 'none'"),
        ({"dark_level": np.nan}, "dark_level is nan"),
    ],
)
def test_bad_weights_and_dark_levels_are_refused(arguments, cause):
    with pytest.raises(oa.InputError, match=cause):
        oa.Problem(np.eye(3, 4) * [[1], [1], [0]], [1, 2, 0], (2, 2), **arguments)
