"""Problem files as this package writes them: plain arrays, in .npz or .mat.

A matrix is saved as ``A``, ``y`` and ``shape``, with its pixels in column order for MATLAB. Sensing that has no matrix
is saved as the few arrays that define it, named ``<kind>_<part>``. A simulation adds ``truth`` and ``noise_std``.
``weights`` and ``dark_level`` are saved where the problem has them; a dark level of 0 says that there is none.
"""

import io
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import scipy.sparse

from oamrf_core._support.limits import MAX_PIXELS
from oamrf_core.arrays import Array, Shape, real_array
from oamrf_core.errors import InputError
from oamrf_core.files.sources import Variables, dimensions
from oamrf_core.files.writing import PathLike, checked_suffix, whole_file
from oamrf_core.options import Option
from oamrf_core.problem import Problem
from oamrf_core.sensing.blocks import Blocks, TileGroup
from oamrf_core.sensing.camera import Binning, Convolution
from oamrf_core.sensing.operators import Operator, as_operator
from oamrf_core.sensing.orthogonal import ChosenRows, Fourier, Hadamard, ScrambledDCT
from oamrf_core.sensing.tomography import Radon

FORMAT_VERSION = 2
"""A file that needs nothing newer is marked as version 1, so that the first release opens it too."""

PROBLEM_TYPES = (".npz", ".mat")
RESERVED = ("shape", "truth", "noise_std", "dark_level", "oamrf_format")

_ROW_KINDS = {"pixels": ChosenRows, "fourier": Fourier, "hadamard": Hadamard, "fast": ScrambledDCT}
_VERSION_2_OPERATORS = ("tomography_angles", "blur_kernel", "downsample_factor")
_FACTOR = Option(1, "", 1, MAX_PIXELS)
_MAX_MAT_BYTES = 2**31  # of one variable in a version 7 file


def save_problem(path: PathLike, problem: Problem, *, dense: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a .npz or .mat file that ``load_problem`` reads back. ``dense`` writes any sensing as a matrix."""
    suffix = checked_suffix(path, PROBLEM_TYPES)
    with whole_file(path, inputs) as stream:
        _write(stream, problem, suffix, dense)


def problem_bytes(problem: Problem, suffix: str) -> bytes:
    stream = io.BytesIO()
    _write(stream, problem, suffix, dense=False)
    return stream.getvalue()


def _write(stream: IO[bytes], problem: Problem, suffix: str, dense: bool) -> None:
    arrays = {} if dense else _operator_arrays(problem.A)
    arrays = arrays or {"A": _matrix(problem, suffix, dense)}
    arrays |= {"y": problem.y, "shape": np.array(problem.shape)}
    dark_level = None if problem.dark_level == "auto" else problem.dark_level or 0.0
    known = {
        "truth": problem.truth,
        "noise_std": problem.noise_std,
        "weights": problem.weights,
        "dark_level": dark_level,
    }
    arrays |= {key: value for key, value in known.items() if value is not None}
    is_new = dark_level or arrays.keys() & {"weights", *_VERSION_2_OPERATORS}
    arrays["oamrf_format"] = FORMAT_VERSION if is_new else 1
    if suffix == ".mat":
        import scipy.io

        scipy.io.savemat(stream, arrays | {"shape": np.array([problem.shape], float)}, oned_as="column")
    else:
        np.savez(stream, **arrays)


def _matrix(problem: Problem, suffix: str, dense: bool) -> Any:
    A = problem.A
    if scipy.sparse.issparse(A) and suffix == ".mat" and not dense:
        A = scipy.sparse.csc_array(A)
    elif scipy.sparse.issparse(A) or hasattr(A, "matvec"):
        operator, is_complex = as_operator(A)
        A = operator.dense()
        A = A[: len(A) // 2] + 1j * A[len(A) // 2 :] if is_complex else A
    else:
        A = np.asarray(A)
    if suffix != ".mat":
        return A
    if A.size * A.dtype.itemsize >= _MAX_MAT_BYTES:
        raise InputError("A is over the limit of 2 GB for a variable in a .mat file", "save it as .npz")
    return A[:, np.arange(A.shape[1]).reshape(problem.grid).ravel(order="F")]


def _operator_arrays(A: Any) -> dict[str, Any]:
    if isinstance(A, Blocks):
        return {
            f"blocks_{part}_{index}": array
            for index, group in enumerate(A.groups)
            for part, array in group._asdict().items()
        }
    if isinstance(A, Radon):
        return {"tomography_angles": A.angles}
    if isinstance(A, Convolution):
        return {"blur_kernel": A.kernel}
    if isinstance(A, Binning):
        return {"downsample_factor": A.factor}
    if isinstance(A, ScrambledDCT):
        return {"fast_rows": A.rows, "fast_order": A.order, "fast_signs": A.signs}
    return {f"{kind}_rows": A.rows for kind, cls in _ROW_KINDS.items() if isinstance(A, ChosenRows) and type(A) is cls}


def check_version(file: Variables) -> None:
    if np.any(file.arrays.get("oamrf_format", 0) > FORMAT_VERSION):
        raise InputError(f"{file.name} was saved by a newer version of OA-MRF Lab", "upgrade to read it")


def holds_operator(file: Variables) -> bool:
    marks = ["blocks_pixels_0", *_VERSION_2_OPERATORS, *(f"{kind}_rows" for kind in _ROW_KINDS)]
    return "oamrf_format" in file.arrays and any(mark in file.arrays for mark in marks)


def read_operator(file: Variables, shape: tuple[int, ...] | None) -> Operator:
    """The matrix-free sensing that the file defines."""
    stored = np.ravel(file.arrays.get("shape", ())).tolist()
    if shape is None or list(shape[:2]) != stored[:2]:
        raise InputError(f"The patterns in {file.name} fit only the shape that was saved with them", "give no other")
    try:
        return _operator(file.arrays, (shape[0], shape[1]))
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError(f"The patterns in {file.name} are damaged", "simulate or copy it again") from None


def _operator(arrays: dict[str, Any], shape: Shape) -> Operator:
    pixels = shape[0] * shape[1]
    if "blocks_pixels_0" in arrays:
        return _blocks(arrays, pixels)
    if "tomography_angles" in arrays:
        return Radon(shape, real_array(arrays["tomography_angles"], "angles").ravel())
    if "blur_kernel" in arrays:
        return Convolution(shape, real_array(arrays["blur_kernel"], "kernel"))
    if "downsample_factor" in arrays:
        return Binning(shape, int(_FACTOR.checked("factor", arrays["downsample_factor"].item())))
    kind = next(kind for kind in _ROW_KINDS if f"{kind}_rows" in arrays)
    rows = _indices(arrays[f"{kind}_rows"], pixels)
    if kind != "fast":
        return _ROW_KINDS[kind](shape, rows)
    signs = arrays["fast_signs"].reshape(pixels)
    if np.any(signs**2 != 1):
        raise ValueError
    return ScrambledDCT(shape, rows, _indices(arrays["fast_order"], pixels).reshape(pixels), signs)


def _blocks(arrays: dict[str, Any], pixels: int) -> Blocks:
    groups = []
    for index in range(sum(key.startswith("blocks_pixels_") for key in arrays)):
        tiles, patterns = arrays[f"blocks_pixels_{index}"], arrays[f"blocks_patterns_{index}"]
        _, size = tiles.shape
        groups.append(
            TileGroup(tiles, real_array(patterns, "A").reshape(-1, size) if patterns.size else np.empty((0, size)))
        )
    _indices(np.concatenate([group.pixels.ravel() for group in groups]), pixels).reshape(pixels)
    return Blocks(groups)


def _indices(values: Array, total: int) -> Array:
    """Distinct whole numbers below ``total``."""
    flat = values.ravel().astype(np.intp, casting="same_kind")
    if flat.min() < 0 or flat.max() >= total or np.bincount(flat).max() > 1:
        raise ValueError
    return flat


def noise_model(file: Variables) -> dict[str, Any]:
    """``Problem``'s ``weights`` and ``dark_level``, where this package saved them. Others' variables are left alone."""
    arrays, model = file.arrays, dict[str, Any]()
    if "oamrf_format" in arrays and "weights" in arrays:
        model["weights"] = arrays["weights"]
    if "oamrf_format" in arrays and "dark_level" in arrays:
        model["dark_level"] = float(real_array(arrays["dark_level"], "dark_level").flat[0]) or None
    return model


def attach_truth(problem: Problem, file: Variables, notes: list[str]) -> None:
    """Give the problem the file's true image and noise level, where it has them."""
    truth, noise = file.arrays.get("truth"), file.arrays.get("noise_std")
    if isinstance(truth, np.ndarray) and truth.shape == problem.image_shape:
        problem.truth = real_array(truth, "truth")
    elif truth is not None:
        notes.append(f"'truth' is {dimensions(truth.shape)}, which is not the image's shape, so it was left out.")
    if isinstance(noise, np.ndarray) and noise.size == 1:
        problem.noise_std = real_array(noise, "noise_std").item()
