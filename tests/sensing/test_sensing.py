import numpy as np
import pylops
import pytest
import scipy.fft
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import oamrf_core as oa
from oamrf_core.sensing.blocks import Blocks
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.sensing.operators import as_operator
from oamrf_core.sensing.orthogonal import ChosenRows, Fourier, Hadamard

SHAPES = [(16, 16), (28, 28), (33, 33), (19, 6), (1, 9), (1, 1)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("kind", SENSING)
def test_operator_contract(kind, shape, rng):
    pixels = shape[0] * shape[1]
    count = max(1, pixels // 3)
    A, _ = as_operator(SENSING[kind].draw(shape, count, rng))
    count = SENSING[kind].measurements(shape, count)
    assert A.shape == (count, pixels)
    x, y = rng.standard_normal(pixels), rng.standard_normal(count)
    kept = x.copy(), y.copy()
    matrix = A.dense()
    assert A.forward(x) @ y == pytest.approx(x @ A.backward(y), rel=1e-10)
    np.testing.assert_allclose(A @ x, matrix @ x, atol=1e-10)
    np.testing.assert_array_equal(np.concatenate(kept), np.concatenate([x, y]))
    assert 1 - 1e-9 <= A.norm / np.linalg.norm(matrix, 2) <= 1.05
    assert A.energy == pytest.approx(np.sum(matrix**2))
    if isinstance(A, ChosenRows | Blocks):
        np.testing.assert_allclose(matrix @ matrix.T, np.eye(count), atol=1e-10)


@pytest.mark.parametrize("kind", SENSING)
def test_a_seed_fixes_patterns_and_noise(kind, rng):
    image = rng.random((12, 10))
    first, again, other = (oa.simulate(image, sensing=kind, seed=seed).y for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_noise_has_the_asked_snr_and_leaves_the_patterns_alone(rng):
    image = rng.random((128, 128))
    clean, noisy = (oa.simulate(image, snr_db=snr_db, sensing="fast") for snr_db in (None, 20))
    np.testing.assert_allclose(clean.y, clean.A @ image.ravel())
    assert oa.nmse(noisy.y, clean.y) == pytest.approx(-20, abs=0.3)
    assert noisy.noise_std == pytest.approx(np.std(noisy.y - clean.y), rel=0.05)


@pytest.mark.parametrize("shape", [(1, 128), (128, 1)])
def test_hadamard_rows_are_in_sequency_order(shape):
    patterns = Hadamard(shape, np.arange(128)).dense()
    np.testing.assert_allclose(np.abs(patterns), 128**-0.5)
    assert np.count_nonzero(np.diff(np.sign(patterns)), axis=1).tolist() == list(range(128))


def test_a_hadamard_pattern_is_one_down_times_one_across():
    pattern = Hadamard((2, 4), np.array([1 * 4 + 2])).dense().reshape(2, 4)
    np.testing.assert_allclose(pattern * 8**0.5, np.outer([1, -1], [1, -1, -1, 1]))


def test_zigzag_order_walks_the_antidiagonals(rng):
    rows = Hadamard.draw((4, 4), 6, rng, order="zigzag").rows
    assert [divmod(row, 4) for row in rows] == [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2)]


def test_fourier_rows_are_parts_of_the_dft(rng):
    image = rng.random((6, 5))
    term = scipy.fft.fft2(image, norm="ortho")[1, 2]
    measured = Fourier((6, 5), np.array([1 * 5 + 2, 5 * 5 + 3])) @ image.ravel()
    np.testing.assert_allclose(np.abs(measured), np.sqrt(2) * np.abs([term.real, term.imag]))


def test_tiled_blocks_measure_each_tile_in_row_order(rng):
    image, patterns = rng.random((4, 9)), rng.standard_normal((5, 6))
    measured = (Blocks.tiled(patterns, (2, 3), (4, 9)) @ image.ravel()).reshape(6, 5)
    np.testing.assert_allclose(measured[4], patterns @ image[2:, 3:6].ravel())


@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, scipy.sparse.coo_matrix, aslinearoperator, "pylops"])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_users_operators_act_like_their_matrix(wrap, imaginary, rng):
    matrix = rng.standard_normal((5, 8)) + imaginary * rng.standard_normal((5, 8))
    given = pylops.MatrixMult(matrix, dtype=matrix.dtype) if wrap == "pylops" else wrap(matrix)
    A, is_complex = as_operator(given)
    assert is_complex == bool(imaginary)
    np.testing.assert_allclose(A.dense(), np.vstack([matrix.real, matrix.imag]) if imaginary else matrix)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_sparse_products_are_scipy_s(dtype, rng):
    """With an empty row, wide indices, and entries that are unsorted and repeated."""
    columns, starts = np.array([6, 1, 1, 0, 7, 3], np.int64), np.array([0, 3, 3, 6], np.int64)
    matrix = scipy.sparse.csr_array((rng.uniform(1, 9, 6).astype(dtype), columns, starts), (3, 9))
    A, x, y = as_operator(matrix)[0], rng.standard_normal(18)[::2], rng.standard_normal(3)
    np.testing.assert_allclose(A.forward(x), matrix @ x)
    np.testing.assert_allclose(A.backward(y), matrix.T @ y)
    with pytest.raises(ValueError, match="size 8"):
        A.forward(x[1:])


@pytest.mark.parametrize(("rmatvec", "cause"), [(None, "no adjoint"), (lambda y: 2 * np.tile(y, 2), "not the adjoint")])
def test_a_missing_or_wrong_adjoint_is_refused(rmatvec, cause):
    with pytest.raises(ValueError, match=cause):
        as_operator(LinearOperator((2, 4), lambda x: x[:2] + x[2:], rmatvec, dtype=float))
