import base64
import io
import re

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.linalg import aslinearoperator

import oamrf_core as oa
from oamrf_core.sensing.blocks import Blocks


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    rows=st.integers(1, 30),
    height=st.integers(1, 5),
    width=st.integers(1, 5),
    levels=st.sampled_from([(0, 1), (0, 255), (-1, 1), (1e-9, 3e-9), (1, 1j)]),
    wrap=st.sampled_from([np.asarray, scipy.sparse.csc_array, aslinearoperator]),
    unit=st.sampled_from([1e-200, 1e-6, 1, 1e200]),
)
def test_conditioning_describes_the_same_image(rows, height, width, levels, wrap, unit):
    rng = np.random.default_rng(rows)
    A, x = rng.choice(levels, (rows, height * width)), rng.random(height * width)
    A[0, 0] = levels[1]
    conditioned = oa.Problem(wrap(A), A @ (unit * x), (height, width)).conditioned
    np.testing.assert_allclose(conditioned.A.forward(x), conditioned.y[0] / unit, atol=1e-8)
    real = np.vstack([A.real, A.imag])
    assert np.linalg.matrix_rank(conditioned.A.dense(), rtol=1e-9) == np.linalg.matrix_rank(real, rtol=1e-9)


@pytest.mark.parametrize(
    "wrap", [np.asarray, scipy.sparse.csr_array, aslinearoperator, lambda A: Blocks.tiled(A, (20, 20), (20, 20))]
)
def test_on_off_patterns_become_as_well_conditioned_as_signed_ones(wrap, rng):
    A = rng.integers(2, size=(200, 400)).astype(float)
    problem = oa.Problem(wrap(A), A @ rng.random(400), (20, 20))
    assert np.linalg.cond(A) > 40 > 7 > np.linalg.cond(problem.conditioned.A.dense())
    assert "non-zero mean" in problem.notes[0]


def test_signed_patterns_are_only_scaled(rng):
    problem = oa.simulate(rng.random((20, 20)))
    np.testing.assert_allclose(problem.conditioned.A.dense(), problem.A)
    assert problem.notes == ()


def test_merging_repeated_rows_keeps_the_least_squares_fit(rng):
    A = rng.standard_normal((12, 6))[rng.integers(12, size=40)]
    A[3] = 0
    y = rng.standard_normal(40)
    conditioned = oa.Problem(A, y, (2, 3)).conditioned
    assert conditioned.A.shape[0] <= 12
    np.testing.assert_allclose(np.linalg.lstsq(conditioned.A.dense(), conditioned.y[0])[0], np.linalg.lstsq(A, y)[0])


def test_later_changes_to_the_callers_arrays_do_not_reach_the_problem(rng):
    A, y = rng.standard_normal((20, 16)), rng.standard_normal(20)
    problem = oa.Problem(A, y, (4, 4))
    before = oa.recover(problem, "oamrf").image
    A[:], y[:] = 0, 0
    np.testing.assert_array_equal(oa.recover(problem, "oamrf").image, before)


@pytest.mark.parametrize(
    ("A", "y", "shape", "cause"),
    [
        (np.ones((3, 4)), [1, 2], (2, 2), "A has 3 rows"),
        (np.ones((4, 3)), [1, 2, 3], (2, 2), "transpose A"),
        (np.ones((3, 4)), [1, np.nan, 3], (2, 2), "y holds NaN"),
        (np.full((3, 4), np.inf), [1, 2, 3], (2, 2), "A holds NaN or infinite"),
        (np.zeros((3, 4)), [1, 2, 3], (2, 2), "all zeros"),
        (np.ones((3, 4)), [], (2, 2), "y is empty"),
        (np.ones((3, 4)), ["a", "b", "c"], (2, 2), "y does not hold numbers"),
        (np.ones((3, 4)), [1j, 2, 3], (2, 2), "y is complex"),
        (np.ones((3, 4)), np.ma.masked_equal([1, 2, 3], 2), (2, 2), "masked"),
        (np.ones(4), [1], (2, 2), "give a matrix"),
        (None, [1], (2, 2), "A does not hold numbers"),
        (np.ones((3, 4)), [1, 2, 3], (2, 2, 3), "three rows"),
        (np.ones((3, 4)), [1, 2, 3], (-2, -2), "shape cannot be"),
        (np.ones((3, 4)), [1, 2, 3], "2x2", "shape cannot be"),
        (np.ones((3, 4)), [1, 2, 3], (10**5, 10**5), "over the limit"),
    ],
)
def test_bad_problems_are_refused_with_the_cause(A, y, shape, cause):
    with pytest.raises(oa.InputError, match=cause):
        oa.Problem(A, y, shape)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rate": 0}, "rate cannot be"),
        ({"rate": 30}, "rate cannot be"),
        ({"rate": 2, "sensing": "fast"}, "at most 1"),
        ({"snr_db": np.nan}, "snr_db cannot be"),
        ({"seed": -1}, "seed cannot be"),
        ({"sensing": "radar"}, "Unknown sensing"),
        ({"image": np.ones(5)}, "image has shape"),
        ({"image": np.ones((512, 512))}, "matrix-free sensing"),
    ],
)
def test_bad_simulations_are_refused_with_the_cause(settings, cause):
    with pytest.raises(oa.InputError, match=cause):
        oa.simulate(**{"image": np.ones((4, 4))} | settings)


def test_patterns_that_cannot_see_the_brightness_are_named(rng):
    balanced = rng.permuted(np.tile([-1, 1], (80, 50)), axis=1)
    assert "mean brightness" in oa.Problem(balanced, balanced @ rng.random(100), (10, 10)).notes[0]


def test_a_problem_and_its_result_show_as_pictures_with_their_notes_as_text(rng):
    problem = oa.simulate(rng.random((9, 12, 3)), sensing="binary")
    problem.notes += ("<b>bold</b>",)
    result = oa.recover(problem, "tv", max_iter=3)
    for page in (problem._repr_html_(), result._repr_html_()):
        pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall('base64,([^"]+)', page)]
        assert [picture.size for picture in pictures] == [(12, 9)] * 3
        assert "&lt;b&gt;" in page
    assert np.corrcoef(np.ravel(pictures[1]), problem.truth.ravel())[0, 1] > 0.999
