"""Real linear operators with an exact adjoint, and the wrappers for what users bring."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import LinearOperator

from oamrf_core._support.caching import cached_property
from oamrf_core._support.limits import check_matrix
from oamrf_core._support.probes import gaussian_probe, sign_probe
from oamrf_core.arrays import Array, numeric_array, require_finite
from oamrf_core.errors import InputError
from oamrf_core.sensing import sparse_products

_PROBES = 8
_LANCZOS_STEPS = 10


class Operator(LinearOperator):
    """A real M x N operator, which is also a SciPy ``LinearOperator``.

    ``forward`` and ``backward`` (the adjoint) take one vector and check nothing, for use in loops.
    """

    shape: tuple[int, int]

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__(np.float64, (rows, columns))

    def forward(self, x: Array) -> Array:
        raise NotImplementedError

    def backward(self, y: Array) -> Array:
        raise NotImplementedError

    def _matvec(self, x: Array) -> Array:
        return self.forward(np.ravel(x))

    def _rmatvec(self, y: Array) -> Array:
        return self.backward(np.ravel(y))

    def dense(self) -> Array:
        """The operator as a matrix. Do not write to it: it may be the one that is stored."""
        check_matrix(*self.shape)
        rows = self.shape[0]
        matrix = np.empty(self.shape)
        for row in range(rows):
            matrix[row] = self.backward(np.eye(1, rows, row)[0])
        return matrix

    @cached_property
    def flat_field(self) -> Array:
        """The readings of an image of ones. Do not write to them."""
        return self.forward(np.ones(self.shape[1]))

    def brightness(self, y: Array) -> float:
        """The value of the flat image that best explains ``y``; 0 if the patterns cannot see one."""
        seen = self.flat_field @ self.flat_field
        return float(self.flat_field @ y / seen) if seen > 1e-6 * self.energy else 0.0

    @cached_property
    def fingerprints(self) -> Array:
        """The readings of a random image with no mean. Equal rows agree; negatives and complements change sign."""
        probe = gaussian_probe(self.shape[1])
        return self.forward(probe - probe.mean())

    @cached_property
    def row_gain(self) -> float | None:
        """``c`` if A A' = c I, so that the rows are orthogonal and of one length; otherwise None."""
        probe = gaussian_probe(self.shape[0])
        response = self.forward(self.backward(probe))
        gain = float(response @ probe / (probe @ probe))
        return gain if gain > 0 and np.abs(response / gain - probe).max() < 1e-4 else None

    @cached_property
    def energy(self) -> float:
        """The sum of the squared entries: exact for matrices and orthogonal rows, otherwise from random probes."""
        if self.row_gain is not None:
            return self.row_gain * self.shape[0]
        return float(self.column_energies.sum())

    @cached_property
    def column_energies(self) -> Array:
        """Each column's squared length: exact for matrices, otherwise a rough estimate from random probes."""
        return self.probed_energies(_PROBES)

    def probed_energies(self, count: int) -> Array:
        """An unbiased estimate of each column's squared length, from ``count`` products with random signs."""
        probes = sign_probe((count, self.shape[0]))
        return sum((self.backward(probe) ** 2 for probe in probes), np.zeros(self.shape[1])) / count

    @cached_property
    def norm(self) -> float:
        """The largest singular value, or a few percent more, so that a step of 1 / norm^2 is safe."""
        if self.row_gain is not None:
            return float(np.sqrt(self.row_gain))
        _, diagonal, beside = self.lanczos(gaussian_probe(self.shape[0]), _LANCZOS_STEPS)
        return 1.04 * float(np.sqrt(scipy.linalg.eigvalsh_tridiagonal(diagonal, beside)[-1]))

    def lanczos(self, start: Array, steps: int, tolerance: float = 1e-6) -> tuple[Array, list[float], list[float]]:
        """Lanczos's method on A A': orthonormal rows that span the Krylov space of ``start``, and A A' in that basis.

        The second value is the diagonal, and the third the one beside it. It stops early once conjugate gradients in
        that space would leave under ``tolerance`` of ``start``.
        """
        basis = np.empty((steps + 1, len(start)))
        basis[0] = start / np.linalg.norm(start)
        diagonal: list[float] = []
        beside: list[float] = []
        residual, pivot = 1.0, 1.0
        for count in range(1, steps + 1):
            following = self.forward(self.backward(basis[count - 1]))
            overlaps = basis[:count] @ following
            following = following - overlaps @ basis[:count]
            diagonal.append(overlaps[-1])
            pivot = diagonal[-1] - (beside[-1] ** 2 / pivot if beside else 0)
            beside.append(float(np.linalg.norm(following)))
            if pivot <= 0 or beside[-1] < 1e-6 * diagonal[0] or (residual := residual * beside[-1] / pivot) < tolerance:
                break
            basis[count] = following / beside[-1]
        return basis[: len(diagonal)], diagonal, beside[:-1]


class Matrix(Operator):
    """A stored matrix, dense or CSR. Products return float64, but a dense matrix's run in its own precision."""

    def __init__(self, entries: Any) -> None:
        super().__init__(*entries.shape)
        self.is_sparse: bool = scipy.sparse.issparse(entries)
        self.entries = entries.tocsr() if self.is_sparse else entries
        if self.is_sparse:
            # 32-bit indices are a quarter less to read.
            index = np.int32 if self.entries.nnz < 2**31 else np.int64
            starts, columns = (part.astype(index, copy=False) for part in (self.entries.indptr, self.entries.indices))
            self._csr = starts, columns, self.entries.data

    def forward(self, x: Array) -> Array:
        if self.is_sparse:
            return sparse_products.product(*self._csr, np.ascontiguousarray(x, float).reshape(self.shape[1]))
        return np.asarray(self.entries @ x.astype(self.entries.dtype, copy=False), dtype=np.float64)

    def backward(self, y: Array) -> Array:
        if self.is_sparse:
            y = np.ascontiguousarray(y, float).reshape(self.shape[0])
            return sparse_products.transposed_product(*self._csr, y, self.shape[1])
        return np.asarray(self.entries.T @ y.astype(self.entries.dtype, copy=False), dtype=np.float64)

    def dense(self) -> Array:
        check_matrix(*self.shape)
        return self.entries.toarray() if self.is_sparse else self.entries

    @cached_property
    def energy(self) -> float:
        return float(self.column_energies.sum())

    @cached_property
    def column_energies(self) -> Array:
        entries = self.entries
        squares = entries.multiply(entries).sum(axis=0) if self.is_sparse else np.einsum("ij,ij->j", entries, entries)
        return np.asarray(squares, dtype=np.float64)


class Functions(Operator):
    """An operator given by its two products."""

    def __init__(
        self, shape: tuple[int, int], forward: Callable[[Array], Array], backward: Callable[[Array], Array]
    ) -> None:
        super().__init__(*shape)
        self._forward, self._backward = forward, backward

    def forward(self, x: Array) -> Array:
        return self._forward(x)

    def backward(self, y: Array) -> Array:
        return self._backward(y)


def weighted_rows(A: Operator, factors: Array) -> Operator:
    """A with each row times its factor, less the rows whose factor is 0."""
    kept = np.flatnonzero(factors)
    factors = factors[kept]
    if isinstance(A, Matrix):
        return Matrix(A.entries[kept] * factors[:, None].astype(A.entries.dtype))

    def backward(y: Array) -> Array:
        padded = np.zeros(A.shape[0])
        padded[kept] = factors * y
        return A.backward(padded)

    return Functions((len(kept), A.shape[1]), lambda x: factors * A.forward(x)[kept], backward)


def permuted_columns(A: Operator, order: Array) -> Operator:
    """``A[:, order]``."""
    if isinstance(A, Matrix):
        return Matrix(A.entries[:, order])
    inverse = np.argsort(order)
    return Functions(A.shape, lambda x: A.forward(x[inverse]), lambda y: A.backward(y)[order])


class ProductCounter:
    """Counts the products made inside its ``with`` blocks by the operators that it has ``watched``.

    ``products`` becomes None once one is read as a matrix, since no count describes the work done on that.
    """

    products: int | None = 0
    _counting = False

    def watched(self, A: Operator) -> Operator:
        """A copy of the same class, since solvers choose their route by it. It shares A's arrays."""
        counted = copy(A)
        for name in ("forward", "backward"):
            setattr(counted, name, partial(self._product, getattr(A, name)))
        counted.dense = partial(self._matrix, A)  # type: ignore[method-assign]
        return counted

    def __enter__(self) -> Self:
        self._counting = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._counting = False

    def _product(self, apply: Callable[[Array], Array], vector: Array) -> Array:
        if self._counting and self.products is not None:
            self.products += 1
        return apply(vector)

    def _matrix(self, A: Operator) -> Array:
        if self._counting:
            self.products = None
        return A.dense()


def as_operator(A: Any) -> tuple[Operator, bool]:
    """A user's array, sparse matrix, or SciPy or PyLops operator as a checked real ``Operator``.

    The second value says whether A was complex. If so, its imaginary rows follow its real ones.
    """
    if isinstance(A, Operator):
        return A, False
    if hasattr(A, "matvec"):
        return _foreign_operator(A)
    sparse = scipy.sparse.issparse(A)
    entries: Any = A if sparse else numeric_array(A, "A")
    if entries.ndim != 2 or 0 in entries.shape:
        raise InputError(f"A has shape {entries.shape}", "give a matrix with a row for each pattern, a column a pixel")
    if sparse:
        entries = scipy.sparse.csr_array(entries)
    else:
        check_matrix(*entries.shape)
    require_finite(entries.data if sparse else entries, "A")
    is_complex = entries.dtype.kind == "c"
    if is_complex:
        entries = (scipy.sparse.vstack if sparse else np.vstack)([entries.real, entries.imag])
    # Large patterns of bytes fit single precision exactly, in half the memory.
    single = entries.dtype == np.float32 or (entries.dtype.itemsize <= 2 and entries.size > 2**24)
    return Matrix(entries.astype(np.float32 if single else np.float64, copy=False)), is_complex


def _foreign_operator(A: Any) -> tuple[Operator, bool]:
    rows, columns = (int(side) for side in A.shape)
    probe = gaussian_probe(columns)
    response = np.ravel(A.matvec(probe))
    require_finite(response, "The output of A")
    is_complex = np.iscomplexobj(response)

    def forward(x: Array) -> Array:
        y = np.ravel(A.matvec(x.astype(np.float64)))
        return np.concatenate([y.real, y.imag], dtype=np.float64) if is_complex else y.astype(np.float64)

    def backward(y: Array) -> Array:
        x = A.rmatvec(y[:rows] + 1j * y[rows:] if is_complex else y.astype(np.float64))
        return np.ravel(x).real.astype(np.float64)

    operator = Functions((rows * (1 + is_complex), columns), forward, backward)
    _check_adjoint(operator, probe)
    return operator, is_complex


def _check_adjoint(operator: Operator, probe: Array) -> None:
    response = operator.forward(probe)
    try:
        back = operator.backward(response)
    except NotImplementedError:
        raise InputError("A has no adjoint", "give the operator an rmatvec that applies its transpose") from None
    # Sums, not dot products, which would wake BLAS threads to spin beside the solver.
    if not np.isclose(np.sum(back * probe), np.sum(response * response), rtol=1e-3, atol=0):
        raise InputError(
            "A's rmatvec is not the adjoint of its matvec", "make it apply the transpose, at the same scale"
        )
