"""Sixteen single-precision numbers as one value inside a kernel: a 4 x 4 patch, or a row of a 16 x 16 matrix.

Numba vectorises only long loops, so algebra this small would otherwise run a number at a time. LLVM maps the value to
whatever registers the processor has. Arrays must be C-contiguous float32; offsets are flat, and are not checked.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from oamrf_core._support.compiled import kernel
from oamrf_core.arrays import Array

COUNT = 16
F = np.float32
_ROW = 4
_ROLLS = [[np.roll(np.arange(COUNT).reshape(_ROW, -1), -k, axis).ravel() for k in range(_ROW)] for axis in (0, 1)]
_FLAGS = ["contract", "reassoc"]
_FLOATS, _BITS = ir.VectorType(ir.FloatType(), COUNT), ir.VectorType(ir.IntType(32), COUNT)

Lanes = Any
"""Exists only in compiled code. It has ``+``, ``-``, ``*`` and ``/``, lane by lane."""


class _LanesType(types.Type):
    pass


_LANES, _ARRAY = _LanesType("Lanes"), None
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(returns: Any, *takes: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that writes LLVM instructions callable from kernels. An array reaches it as a pointer."""

    def define(write: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            operands = [
                context.make_array(kind)(context, builder, value).data if taken is _ARRAY else value
                for taken, kind, value in zip(takes, signature.args, values, strict=True)
            ]
            return write(builder, *operands)

        @wraps(write)
        def typed(context: Any, *given: Any) -> Any:
            kinds = [kind if taken is _ARRAY else taken for taken, kind in zip(takes, given, strict=True)]
            layouts = {(kind.dtype, kind.layout) for kind in kinds if isinstance(kind, types.Array)}
            return (returns(*kinds), generate) if layouts <= {(types.float32, "C")} else None

        return intrinsic(typed)

    return define


def _pointer(builder: ir.IRBuilder, data: ir.Value, offset: ir.Value, count: int) -> ir.Value:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(ir.FloatType(), count).as_pointer())


def _patch_rows(builder: ir.IRBuilder, data: ir.Value, corner: ir.Value, width: ir.Value) -> list[ir.Value]:
    offsets = [builder.add(corner, builder.mul(width, width.type(row))) for row in range(_ROW)]
    return [_pointer(builder, data, offset, _ROW) for offset in offsets]


def _picked(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, places: Any) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(list(places)))


@_instruction(_LANES, types.float32)
def repeated(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    first = builder.insert_element(_FLOATS(ir.Undefined), value, ir.IntType(32)(0))
    return _picked(builder, first, first, [0] * COUNT)


@_instruction(_LANES, _ARRAY, types.intp)
def load(builder: ir.IRBuilder, data: ir.Value, offset: ir.Value) -> ir.Value:
    return builder.load(_pointer(builder, data, offset, COUNT), align=4)


@_instruction(types.none, _ARRAY, types.intp, _LANES)
def store(builder: ir.IRBuilder, data: ir.Value, offset: ir.Value, lanes: ir.Value) -> None:
    builder.store(lanes, _pointer(builder, data, offset, COUNT), align=4)


@_instruction(_LANES, _ARRAY, types.intp, types.intp)
def load_patch(builder: ir.IRBuilder, data: ir.Value, corner: ir.Value, width: ir.Value) -> ir.Value:
    a, b, c, d = (builder.load(row, align=4) for row in _patch_rows(builder, data, corner, width))
    return _picked(builder, _picked(builder, a, b, range(8)), _picked(builder, c, d, range(8)), range(COUNT))


@_instruction(types.none, _ARRAY, types.intp, types.intp, _LANES)
def add_patch(builder: ir.IRBuilder, data: ir.Value, corner: ir.Value, width: ir.Value, lanes: ir.Value) -> None:
    for start, row in zip(range(0, COUNT, _ROW), _patch_rows(builder, data, corner, width), strict=True):
        part = _picked(builder, lanes, lanes, range(start, start + _ROW))
        builder.store(builder.fadd(builder.load(row, align=4), part), row, align=4)


@_instruction(_LANES, _LANES)
def turned(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    """Each number five lanes on, so that sixteen turns take it through every lane."""
    return _picked(builder, lanes, lanes, [(lane + 5) % COUNT for lane in range(COUNT)])


@_instruction(_LANES, _ARRAY, _LANES)
def transformed(builder: ir.IRBuilder, table: ir.Value, patch: ir.Value) -> ir.Value:
    """``matrix @ patch @ matrix.T``, where ``table`` is ``transform_table(matrix)``."""
    for axis, places in enumerate(_ROLLS):
        rolled = [_picked(builder, patch, patch, roll.tolist()) for roll in places]
        offsets = [ir.IntType(64)(COUNT * (_ROW * axis + shift)) for shift in range(_ROW)]
        factors = [builder.load(_pointer(builder, table, offset, COUNT), align=4) for offset in offsets]
        patch = reduce(partial(builder.fadd, flags=_FLAGS), map(partial(builder.fmul, flags=_FLAGS), rolled, factors))
    return patch


def transform_table(matrix: Array) -> Array:
    """The entry of a 4 x 4 ``matrix`` that each lane needs, for each roll of a patch along each axis."""
    own = np.indices((_ROW, _ROW)).reshape(2, 1, COUNT)
    return matrix[own, (own + np.arange(_ROW)[:, None]) % _ROW].astype(F).ravel()


@_instruction(_LANES, _LANES)
def root(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(builder.module.declare_intrinsic("llvm.sqrt.v16f32", fnty=kind), [lanes])


@_instruction(types.float32, _LANES)
def summed(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    for half in (8, 4, 2, 1):
        lanes = builder.fadd(*(_picked(builder, lanes, lanes, range(start, start + half)) for start in (0, half)))
    return builder.extract_element(lanes, ir.IntType(32)(0))


@_instruction(_LANES, _LANES, _LANES)
def lesser(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(_LANES, _LANES, _LANES)
def greater(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


@_instruction(_LANES, _LANES, types.int32, types.int32)
def tagged(builder: ir.IRBuilder, lanes: ir.Value, mask: ir.Value, first: ir.Value) -> ir.Value:
    """The numbers with their low bits, ``mask``, replaced by a count from ``first``, which survives sorting."""
    pair = builder.insert_element(_BITS(ir.Undefined), builder.not_(mask), ir.IntType(32)(0))
    pair = builder.insert_element(pair, first, ir.IntType(32)(1))
    kept, firsts = (_picked(builder, pair, pair, [place] * COUNT) for place in (0, 1))
    tags = builder.add(firsts, _BITS(list(range(COUNT))))
    return builder.bitcast(builder.or_(builder.and_(builder.bitcast(lanes, _BITS), kept), tags), _FLOATS)


def _define_arithmetic(symbol: Callable[..., Any], name: str) -> None:
    @_instruction(_LANES, _LANES, _LANES)
    def apply(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(builder, name)(a, b, flags=_FLAGS)

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


@kernel
def quick_exp(z: Lanes) -> Lanes:
    """exp(z) to about 1% for |z| < 14, saturating beyond 40."""
    z = lesser(greater(z, repeated(-40)), repeated(40)) * repeated(1 / 32)
    power = repeated(1 / 24)
    for term in (1 / 6, 1 / 2, 1.0, 1.0):
        power = power * z + repeated(term)
    for _ in range(5):
        power = power * power
    return power


@kernel
def spread(at_corners: Array, taps: Array, width: int) -> Array:
    """For each pixel of a flat image, the sum over the corners of the patches that hold it, under a window."""
    for step in (1, width):
        total = taps[0] * at_corners
        for tap in range(1, _ROW):
            shifted, weight = total[tap * step :], taps[tap]
            for i in range(len(shifted)):
                shifted[i] += weight * at_corners[i]
        at_corners = total
    return at_corners


@kernel
def aligned(rows: int) -> Array:
    """Room for ``rows`` values, none of which straddles two cache lines."""
    room = np.empty(COUNT * (rows + 1), F)
    start = COUNT - np.intp(room.ctypes.data) // 4 % COUNT
    return room[start : start + COUNT * rows]
