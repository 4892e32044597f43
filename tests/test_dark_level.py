"""A constant that the detector adds to every reading."""

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import aslinearoperator

import oamrf_core as oa
from oamrf_core.gallery import gallery, gallery_image
from oamrf_core.holdout import Verdict, held_out
from oamrf_core.sensing.kinds import SENSING

IMAGE = gallery_image("small-camera", 20)
ON_OFF = np.random.default_rng(0).integers(2, size=(160, 400))
PATTERNS = {"±1": 2 * ON_OFF - 1, "on/off": ON_OFF, "pairs": np.vstack([ON_OFF, 1 - ON_OFF])}


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csr_array, aslinearoperator])
@pytest.mark.parametrize("level", [-8, 5000])
@pytest.mark.parametrize("kind", PATTERNS)
def test_the_true_image_fits_what_is_left_exactly(kind, level, wrap, rng):
    A = PATTERNS[kind]
    conditioned = oa.Problem(wrap(A), A @ IMAGE.ravel() + level, IMAGE.shape).conditioned
    np.testing.assert_allclose(conditioned.A.forward(IMAGE.ravel()), conditioned.y[0], atol=1e-8)
    probe = rng.standard_normal(conditioned.A.shape[0])
    assert conditioned.A.backward(probe) @ IMAGE.ravel() == pytest.approx(probe @ conditioned.y[0])


@pytest.mark.parametrize("kind", ["±1", "on/off"])
def test_the_picture_keeps_its_brightness_and_passes_the_held_out_check(kind):
    A = PATTERNS[kind]
    problem = oa.Problem(A, A @ IMAGE.ravel() + 300, IMAGE.shape)
    assert "dark level" in problem.notes[0]
    assert oa.recover(problem, "tv").image.mean() == pytest.approx(IMAGE.mean(), abs=0.02)
    assert held_out(problem, "tv").verdict is Verdict.AGREE


@pytest.mark.parametrize("sensing", sorted(set(SENSING) - {"binary"}))
def test_clean_readings_are_left_alone(sensing):
    star = np.eye(1, 400).reshape(20, 20)
    for seed, image in enumerate([star, 1 + 0 * star, *(gallery_image(key, 20) for key in gallery())]):
        assert not oa.simulate(image, 0.4, sensing=sensing, seed=seed).conditioned.ignores_dark_level


@pytest.mark.parametrize("opposite", [255 - 255 * ON_OFF, -255 * ON_OFF])
def test_opposite_pairs_in_any_order_become_their_differences(opposite, rng):
    A = rng.permutation(np.vstack([255 * ON_OFF, opposite]))
    conditioned = oa.Problem(A, A @ IMAGE.ravel() + 40, IMAGE.shape).conditioned
    assert conditioned.A.shape[0] == np.linalg.matrix_rank(conditioned.A.dense()) == len(ON_OFF)
    np.testing.assert_allclose(conditioned.A.forward(IMAGE.ravel()), conditioned.y[0], atol=1e-8)


def test_pairs_that_are_exactly_half_lit_keep_the_brightness(rng):
    half_lit = rng.permuted(np.tile([0, 1], (100, 200)), axis=1)
    A = np.vstack([half_lit, 1 - half_lit])
    assert oa.recover(oa.Problem(A, A @ IMAGE.ravel(), IMAGE.shape), "tv").image.mean() == pytest.approx(
        IMAGE.mean(), abs=0.01
    )
