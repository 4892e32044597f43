"""MATLAB files of every version. A struct's fields become variables called ``struct.field``."""

import struct
import warnings
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import scipy.sparse

from oamrf_core.files.mat_tags import vetted
from oamrf_core.files.sources import check_entries, check_unpacked

HDF5_MAGIC = b"\x89HDF"

_VERSION_4_TYPES = {base + 10 * precision + kind for base in (0, 1000) for precision in range(6) for kind in range(3)}
_NOT_NUMBERS = (b"char", b"cell", b"string", b"function_handle")


def is_hdf5(head: bytes, name: str) -> bool:
    """Whether this is version 7.3: HDF5 after a header of 512 bytes, which scripts that write one may leave out."""
    if head.startswith(HDF5_MAGIC):
        return name.lower().endswith(".mat")
    return head.startswith(b"MATLAB 7.3") or head[512:].startswith(HDF5_MAGIC)


def is_classic(head: bytes) -> bool:
    """Whether these first bytes begin a file of version 4 to 7."""
    if head.startswith(b"MATLAB 5.0") or head[124:128] in (b"\0\1IM", b"\1\0MI"):
        return True
    # Version 4 has no signature; it opens with type, rows, columns, a complex flag and the length of a name.
    headers = [struct.unpack_from(f"{endian}5i", head) for endian in "<>"] if len(head) >= 20 else []
    return any(kind in _VERSION_4_TYPES and flag in (0, 1) and 1 < size < 256 for kind, _, _, flag, size in headers)


def read_classic(stream: IO[bytes], name: str, max_entries: int) -> dict[str, Any]:
    """Values keep their stored types: asking SciPy for MATLAB's own would drop imaginary parts."""
    import scipy.io

    with warnings.catch_warnings(action="ignore"):
        if scipy.io.matlab.matfile_version(stream)[0] == 1:
            stream = vetted(stream, name, max_entries)
        else:
            for _, shape, kind in scipy.io.whosmat(stream):
                check_entries(name, () if kind == "sparse" else shape, max_entries)
        contents = scipy.io.loadmat(stream, spmatrix=False)
    return dict(_flattened({key: value for key, value in contents.items() if not key.startswith("__")}))


def _flattened(contents: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in contents.items():
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            yield from _flattened({f"{key}.{field}": value[field].item() for field in value.dtype.names})
        else:
            yield key, value


def read_hdf5(stream: IO[bytes], name: str, max_entries: int, *, reverse_axes: bool) -> dict[str, Any]:
    """Version 7.3, which stores the axes in reverse, or a plain HDF5 file."""
    import h5py

    with h5py.File(stream, "r") as file:
        nodes: dict[str, Any] = {}
        file.visititems(nodes.__setitem__)  # this follows no links, so nothing outside the file is reached
        nodes = {path: node for path, node in nodes.items() if not path.startswith("#")}
        stored = {path: node for path, node in nodes.items() if isinstance(node, h5py.Dataset) and _is_numeric(node)}
        for node in stored.values():
            check_entries(name, node.shape, max_entries)
        check_unpacked(name, sum(node.nbytes for node in stored.values()), max_entries)
        arrays = {path: _values(node).T if reverse_axes else _values(node) for path, node in stored.items()}
        contents = {path: arrays.get(path) for path, node in nodes.items() if isinstance(node, h5py.Dataset)}
        for path, node in nodes.items():
            if "MATLAB_sparse" in node.attrs:
                data, rows, starts = (contents.pop(f"{path}/{part}", None) for part in ("data", "ir", "jc"))
                contents[path] = _sparse(int(node.attrs["MATLAB_sparse"]), data, rows, starts)
    return {path.replace("/", "."): value for path, value in contents.items()}


def _is_numeric(node: Any) -> bool:
    if node.shape is None or node.external or node.is_virtual:
        return False
    is_object = "MATLAB_object_decode" in node.attrs or node.attrs.get("MATLAB_class") in _NOT_NUMBERS
    return not is_object and (node.dtype.kind in "biufc" or node.dtype.names == ("real", "imag"))


def _values(node: Any) -> Any:
    if node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    values = np.asarray(node[()])
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _sparse(height: int, data: Any, rows: Any, starts: Any) -> Any:
    shape = height, starts.size - 1
    if data is None:  # MATLAB stores no values for a matrix of zeros
        return scipy.sparse.csc_array(shape)
    return scipy.sparse.csc_array((data.ravel(), rows.ravel().astype(int), starts.ravel().astype(int)), shape)
