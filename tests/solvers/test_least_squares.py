import numpy as np
import pytest
import scipy.ndimage
from scipy.sparse.linalg import LinearOperator

import oamrf_core as oa
from oamrf_core.gallery import gallery_image
from oamrf_core.solvers.reference.least_squares import LeastSquares

FACE = gallery_image("face-1", 16)


@pytest.mark.parametrize(("rate", "guards"), [(0.2, True), (0.7, True), (3, True), (1.2, False)])
def test_it_is_the_pseudo_inverse(rate, guards):
    rng = np.random.default_rng(5)
    A = rng.standard_normal((round(rate * FACE.size), FACE.size))
    y = A @ FACE.ravel() + 0.2 * rng.standard_normal(len(A))
    result = oa.recover(oa.Problem(A, y, FACE.shape), LeastSquares, guards=guards)
    np.testing.assert_allclose(result.image.ravel(), np.linalg.pinv(A) @ y, atol=1e-3)


def test_a_mask_is_zero_filled_in_one_step():
    seen = np.random.default_rng(5).random(FACE.shape) < 0.4
    result = oa.recover(oa.Problem(np.eye(FACE.size)[seen.ravel()], FACE[seen], FACE.shape), LeastSquares)
    assert result.iterations == 1
    np.testing.assert_allclose(result.image, FACE * seen, atol=1e-9)


@pytest.mark.parametrize(("scene", "noise"), [("camera", 0.002), ("camera", 0.02), ("stars", 0.001)])
def test_under_blur_it_stops_near_the_best_step(scene, noise):
    truth = gallery_image(scene, 48)

    def blur(x):
        return scipy.ndimage.gaussian_filter(x.reshape(truth.shape), 1.5, mode="wrap").ravel()

    y = blur(truth) + noise * np.random.default_rng(5).standard_normal(truth.size)
    problem = oa.Problem(LinearOperator((truth.size,) * 2, blur, blur), y, truth.shape)
    path = [oa.psnr(step.image, truth) for step in oa.iterate(problem, LeastSquares, guards=False)]
    assert oa.psnr(oa.recover(problem, LeastSquares).image, truth) > max(path) - 1.5 > path[-1]
