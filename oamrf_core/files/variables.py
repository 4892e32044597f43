"""The named arrays in a file. Its first bytes, not its name, say what kind of file it is."""

import math
import zipfile
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import scipy.sparse

from oamrf_core.errors import InputError
from oamrf_core.files import matlab
from oamrf_core.files.sources import (
    NPY_MAGIC,
    Source,
    check_entries,
    check_unpacked,
    npy_header,
    opened,
    peek,
    read_npy,
    source_name,
)
from oamrf_core.files.tables import read_table
from oamrf_core.limits import MAX_MATRIX_ENTRIES, MAX_PIXELS

DATA_TYPES = ("npz", "npy", "mat", "h5", "hdf5", "csv", "tsv", "txt", "dat")

_SPARSE_KINDS = {b"csr": scipy.sparse.csr_array, b"csc": scipy.sparse.csc_array}


@dataclass(frozen=True)
class Variables:
    """What a file holds.

    Attributes
    ----------
    arrays
        Numeric arrays and sparse matrices, in their stored types.
    skipped
        The names of everything else: text, cells, pickled objects.
    columns
        A table's columns, by heading. They are used only when asked for by name.
    """

    name: str
    arrays: dict[str, Any]
    skipped: tuple[str, ...] = ()
    from_matlab: bool = False
    columns: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()


def read_variables(source: Source, max_entries: int = MAX_MATRIX_ENTRIES) -> Variables:
    """Read a .npz, .npy, .mat, HDF5 or text file. Nothing is unpickled, and ``max_entries`` is checked first."""
    name = source_name(source)
    with opened(source) as stream:
        head = peek(stream, 516)
        if head.startswith(NPY_MAGIC):
            return _sorted_out(name, {"array": read_npy(stream, name, max_entries)})
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _sorted_out(name, _read_npz(stream, name, max_entries))
        if matlab.is_hdf5(head, name):
            return _sorted_out(name, matlab.read_hdf5(stream, name, max_entries, reverse_axes=True), from_matlab=True)
        if head.startswith(matlab.HDF5_MAGIC):
            return _sorted_out(name, matlab.read_hdf5(stream, name, max_entries, reverse_axes=False))
        if matlab.is_classic(head):
            return _sorted_out(name, matlab.read_classic(stream, name, max_entries), from_matlab=True)
        if head.startswith(b"# Created by Octave"):
            raise InputError(f"{name} is in Octave's text format; save it again with save('-v7', ...).")
        table = read_table(stream, name, max_bytes=max_entries)
    return Variables(name, table.arrays, columns=table.columns, notes=table.notes)


def _sorted_out(name: str, contents: dict[str, Any], from_matlab: bool = False) -> Variables:
    arrays = {}
    for key, value in contents.items():
        if scipy.sparse.issparse(value):
            arrays[key] = _checked_sparse(value, name)
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            plain = value.squeeze() if value.ndim > 3 else value  # grey frames come as H x W x 1 x M
            arrays[key] = plain.astype(value.dtype.newbyteorder("="), copy=False)
    return Variables(name, arrays, tuple(key for key in contents if key not in arrays), from_matlab)


def _checked_sparse(matrix: Any, name: str) -> Any:
    if max(matrix.shape) > 4 * MAX_PIXELS:
        raise InputError(
            f"{name} holds a sparse matrix with a side over the limit of {4 * MAX_PIXELS:,}; use a smaller image."
        )
    if matrix.format != "coo":
        matrix.check_format(full_check=True)  # SciPy trusts the indices, and would read outside the matrix
    return scipy.sparse.csr_array(matrix)


def _read_npz(stream: IO[bytes], name: str, max_entries: int) -> dict[str, Any]:
    with zipfile.ZipFile(stream) as archive:
        members = {member[:-4]: member for member in archive.namelist() if member.endswith(".npy")}
        if not members:
            raise InputError(f"{name} is a workbook or an archive with no arrays; save it as CSV, .npz or .mat.")
        plain, size = [], 0
        for key, member in members.items():
            with archive.open(member) as part:
                shape, dtype = npy_header(part)
            if not dtype.hasobject:
                plain.append(key)
                size += math.prod(shape) * dtype.itemsize
                check_entries(name, shape, max_entries)
                check_unpacked(name, size, max_entries)
        contents: dict[str, Any] = dict.fromkeys(members)
        for key in plain:
            with archive.open(members[key]) as part:
                contents[key] = np.lib.format.read_array(part, allow_pickle=False)
    return {"array": _saved_sparse(contents, name)} if {"format", "data", "shape"} <= set(plain) else contents


def _saved_sparse(parts: dict[str, Any], name: str) -> Any:
    """The matrix of a file that ``scipy.sparse.save_npz`` wrote."""
    kind, shape = parts["format"].astype(bytes).item(), tuple(parts["shape"])
    if kind == b"coo":
        where = parts["coords"] if "coords" in parts else (parts["row"], parts["col"])
        return scipy.sparse.coo_array((parts["data"], tuple(where)), shape)
    if kind not in _SPARSE_KINDS:
        raise InputError(f"{name} holds a kind of sparse matrix that is not read; save it again after .tocsr().")
    return _SPARSE_KINDS[kind]((parts["data"], parts["indices"], parts["indptr"]), shape)
