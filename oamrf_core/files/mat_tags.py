"""A look through the tags of a MATLAB 5 to 7 file, before SciPy reads it.

SciPy believes the tags: one wrong byte can end the whole process, and nothing limits what a struct unpacks to.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import IO

from oamrf_core.files.sources import check_entries, check_unpacked

_HEADER_BYTES, _TAG_BYTES = 128, 8
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_COMPLEX_FLAG = 0x800


def vetted(stream: IO[bytes], name: str, max_entries: int) -> IO[bytes]:
    """The same file, unpacked. It raises if the file is over the limit, or its tags do not hold together."""
    check_unpacked(name, stream.seek(0, io.SEEK_END), max_entries)
    stream.seek(0)
    content = memoryview(stream.read())
    endian = "<" if content[126:_HEADER_BYTES] == b"IM" else ">"
    variables = list(_elements(content[_HEADER_BYTES:], endian, padded=False))
    sizes = [_unpacked_size(kind, body, endian) for kind, body in variables]
    check_unpacked(name, sum(sizes), max_entries)

    plain = io.BytesIO()
    plain.write(content[:_HEADER_BYTES])
    for (kind, body), size in zip(variables, sizes, strict=True):
        if kind == _COMPRESSED:
            unpacker = zlib.decompressobj()
            body = memoryview(unpacker.decompress(body, 2 * _TAG_BYTES + size))[_TAG_BYTES:]
            if not unpacker.eof:  # only at its end is the checksum compared
                raise EOFError
        _check_array(body, endian, name, max_entries)
        plain.writelines([struct.pack(f"{endian}II", _MATRIX, len(body)), body])
    plain.seek(0)
    return plain


def _elements(content: memoryview, endian: str, *, padded: bool = True) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position < len(content):
        kind, size = struct.unpack_from(f"{endian}II", content, position)
        if kind >> 16:  # up to four bytes are kept inside the tag itself
            yield kind & 0xFFFF, content[position + 4 : position + _TAG_BYTES][: kind >> 16]
            size = 0
        elif position + _TAG_BYTES + size > len(content):
            raise EOFError
        else:
            yield kind, content[position + _TAG_BYTES :][:size]
        position += _TAG_BYTES + size + (-size % 8 if padded else 0)


def _unpacked_size(kind: int, body: memoryview, endian: str) -> int:
    if kind != _COMPRESSED:
        return len(body)
    return struct.unpack(f"{endian}II", zlib.decompressobj().decompress(body[:1024], _TAG_BYTES))[1]


def _check_array(body: memoryview, endian: str, name: str, max_entries: int) -> None:
    """An array is its flags, shape and name, and then either values or further arrays."""
    parts = list(_elements(body, endian))
    if not parts:
        return
    flags, _ = struct.unpack(f"{endian}II", parts[0][1])
    array_class = flags & 0xFF
    shape = () if array_class == _OPAQUE else struct.unpack(f"{endian}{len(parts[1][1]) // 4}i", parts[1][1])
    if array_class != _SPARSE:
        check_entries(name, shape, max_entries)
    holds_arrays = array_class in (_CELL, _STRUCT, _OBJECT, _FUNCTION, _OPAQUE)
    if holds_arrays:
        is_whole = math.prod(shape) <= len(body)
    else:
        is_whole = len(shape) > 1 and len(parts) == 4 + 2 * (array_class == _SPARSE) + bool(flags & _COMPLEX_FLAG)
    for kind, part in parts:
        if kind == _MATRIX and holds_arrays:
            _check_array(part, endian, name, max_entries)
        elif kind not in _VALUE_TYPES:
            is_whole = False
    if not is_whole:
        raise ValueError("the parts of an array do not fit its flags")
