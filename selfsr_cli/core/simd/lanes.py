"""Sixteen float32 values that compiled functions treat as one number. LLVM lowers them to AVX-512, AVX2 or NEON.

Lanes take + - * / with each other and with plain numbers. The functions here work only inside compiled functions,
except `fixed` and `aligned`, which prepare their arguments.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

WIDTH = 16
HALF = 8
_FEATURES: str | None = getattr(config, "CPU_FEATURES", None)
CAN_COMPRESS = "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES)  # in one instruction

Lanes = Any  # in annotations: one vector, or an array of them
Array = NDArray[Any]
Fixed = tuple[int, ...]

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
_FAST = ("fast",)

# The shuffles of a transposition: two rounds within 128-bit quarters and two between them, all single instructions.
_ROUNDS = [
    ([lane & 12 | (lane & 2) >> 1 | (lane & 1) << 4 for lane in range(WIDTH)], 2),
    ([lane & 13 | (lane & 2) << 3 for lane in range(WIDTH)], 2),
    ([lane & 11 | (lane & 4) << 2 for lane in range(WIDTH)], 4),
    ([lane & 7 | (lane & 8) << 1 for lane in range(WIDTH)], 8),
]
_RESULT_ROWS = [row & 12 | (row & 1) << 1 | (row & 2) >> 1 for row in range(WIDTH)]


def fixed(count: int) -> Fixed:
    """Carry `count` in a type: compiled code is compiled for each count, and `len` gives it back as a constant."""
    return (0,) * count


def aligned(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """An uninitialised array that starts on a cache line, so that no vector of it straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)


def padded(count: int) -> int:
    """`count` rounded up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
extending.register_model(_LanesType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS))


class _Code:
    """What is at hand while one operation is being written as LLVM instructions."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.signature, self.values = context, builder, signature, values

    def cast(self, argument: int, kind: Any) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.signature.args[argument], kind)

    def lanes(self, argument: int) -> Any:
        is_vector = self.signature.args[argument] == _LANES
        return self.values[argument] if is_vector else self.broadcast(self.cast(argument, types.float32), _FLOATS)

    def bits(self, argument: int) -> Any:
        if self.signature.args[argument] == _LANES:
            return self.builder.bitcast(self.values[argument], _INTS)
        return self.broadcast(self.cast(argument, types.int32), _INTS)

    def broadcast(self, scalar: Any, kind: Any) -> Any:
        first = self.builder.insert_element(kind(ir.Undefined), scalar, _INT(0))
        return self.shuffle(first, first, [0] * WIDTH)

    def shuffle(self, left: Any, right: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(_INT, len(order))(order))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments, fastmath=() if result == _INTS else _FAST)

    def array(self, argument: int) -> Any:
        return self.context.make_array(self.signature.args[argument])(self.context, self.builder, self.values[argument])

    def pointer(self, argument: int = 1, count: int = WIDTH) -> Any:
        """To `count` values of the array that is the first argument, from the flat index that is `argument`."""
        array, start = self.array(0), self.cast(argument, types.intp)
        if self.context.enable_boundscheck:
            for index in (start, self.builder.add(start, start.type(count - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, array.nitems, 0)
        return self.builder.bitcast(
            self.builder.gep(array.data, [start]), ir.VectorType(_FLOATS.element, count).as_pointer()
        )

    def make_array(self, memory: Any, shape: list[Any], item_size: int) -> Any:
        kind = self.signature.return_type
        array = self.context.make_array(kind)(self.context, self.builder)
        strides = [shape[0].type(item_size)]
        for side in shape[:0:-1]:
            strides.insert(0, self.builder.mul(strides[0], side))
        data = self.builder.bitcast(memory, array.data.type)
        populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()


def _operation(count: int, result: Any, write: Callable[[_Code], Any]) -> Any:
    """A function of `count` arguments for compiled code. `result` is its type, or computes that from its arguments'."""

    def typed(*kinds: Any) -> Any:
        kind = result if isinstance(result, types.Type) else result(*kinds)
        return kind(*kinds), lambda *state: write(_Code(*state))

    # Numba reads the number of arguments from the function's own signature.
    by_count = [
        lambda _, a: typed(a),
        lambda _, a, b: typed(a, b),
        lambda _, a, b, c: typed(a, b, c),
        lambda _, a, b, c, d: typed(a, b, c, d),
    ]
    return extending.intrinsic(by_count[count - 1])


def _arithmetic(instruction: str, *operators: Any) -> None:
    def write(*state: Any) -> Any:
        code = _Code(*state)
        return getattr(code.builder, instruction)(code.lanes(0), code.lanes(1), flags=_FAST)

    def typer(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    for function in operators:
        extending.type_callable(function)(lambda context: typer)
        for pair in [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]:
            extending.lower_builtin(function, *pair)(write)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv, operator.itruediv)


def _store(code: _Code) -> None:
    code.builder.store(code.lanes(2), code.pointer(), align=4)


def _load_halves(code: _Code) -> Any:
    halves = [code.builder.load(code.pointer(argument, HALF), align=4) for argument in (1, 2)]
    return code.shuffle(halves[0], halves[1], list(range(WIDTH)))


def _add_halves(code: _Code) -> None:
    for half in range(2):
        pointer = code.pointer(1 + half, HALF)
        part = code.shuffle(code.values[3], code.values[3], list(range(half * HALF, (half + 1) * HALF)))
        code.builder.store(code.builder.fadd(code.builder.load(pointer, align=4), part), pointer, align=4)


def _stack(code: _Code) -> Any:
    shape = cgutils.unpack_tuple(code.builder, code.values[0])
    count = shape[0]
    for side in shape[1:]:
        count = code.builder.mul(count, side)
    return code.make_array(code.builder.alloca(_FLOATS, count), shape, 4 * WIDTH)


def _scalars(code: _Code) -> Any:
    array = code.array(0)
    return code.make_array(array.data, [code.builder.mul(array.nitems, array.nitems.type(WIDTH))], 4)


def _transpose(code: _Code) -> None:
    first = code.builder.gep(code.array(0).data, [code.cast(1, types.intp)])
    pointers = [code.builder.gep(first, [_INT(row)]) for row in range(WIDTH)]
    rows = [code.builder.load(pointer) for pointer in pointers]
    for level, (low, shift) in enumerate(_ROUNDS):
        high = [lane + shift for lane in low]
        for row in (row for row in range(WIDTH) if not row >> level & 1):
            pair = rows[row], rows[row + 2**level]
            rows[row], rows[row + 2**level] = code.shuffle(*pair, low), code.shuffle(*pair, high)
    for row, pointer in zip(_RESULT_ROWS, pointers, strict=True):
        code.builder.store(rows[row], pointer)


def _totals(code: _Code) -> Any:
    first = code.array(0).data
    sums = [code.builder.load(code.builder.gep(first, [_INT(row)])) for row in range(WIDTH)]
    for low, shift in _ROUNDS:
        high = [lane + shift for lane in low]
        pairs = zip(sums[::2], sums[1::2], strict=True)
        sums = [code.builder.fadd(code.shuffle(*pair, low), code.shuffle(*pair, high)) for pair in pairs]
    return sums[0]


def _bits_below(code: _Code) -> Any:
    is_below = code.builder.fcmp_ordered("<", code.lanes(0), code.lanes(1))
    return code.builder.zext(code.builder.bitcast(is_below, ir.IntType(WIDTH)), code.context.get_value_type(types.intp))


def _store_chosen(code: _Code) -> Any:
    builder, bits = code.builder, code.builder.trunc(code.cast(3, types.intp), ir.IntType(WIDTH))
    chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH))
    packed = code.call("experimental.vector.compress.v16i32", _INTS, code.bits(2), chosen, _INTS(ir.Undefined))
    builder.store(builder.bitcast(packed, _FLOATS), code.pointer(), align=4)
    start = code.cast(1, types.intp)
    return builder.add(start, builder.zext(builder.ctpop(bits), start.type))


def _elementwise(count: int, name: str) -> Any:
    return _operation(count, _LANES, lambda code: code.call(f"{name}.v16f32", _FLOATS, *map(code.lanes, range(count))))


def _bitwise(count: int, write: Callable[..., Any]) -> Any:
    def on_bits(code: _Code) -> Any:
        return code.builder.bitcast(write(code, *map(code.bits, range(count))), _FLOATS)

    return _operation(count, _LANES, on_bits)


# load(array, index) and store(array, index, lanes): 16 values of a C-order array of 32-bit items, from a flat index.
load = _operation(2, _LANES, lambda code: code.builder.load(code.pointer(), align=4))
store = _operation(3, types.void, _store)
# load_halves(array, first, second) and add_halves(array, first, second, lanes): 8 values from each of two indices.
load_halves = _operation(3, _LANES, _load_halves)
add_halves = _operation(4, types.void, _add_halves)
# bits_below(lanes, limit): an integer whose bit i says whether lane i is below the limit.
bits_below = _operation(2, types.intp, _bits_below)
# store_chosen(array, index, lanes, bits): store the lanes whose bits are set, side by side, and return the index after
# them. The rest of the 16 places may be overwritten. It is slow without CAN_COMPRESS.
store_chosen = _operation(4, types.intp, _store_chosen)
# splat(number): the same value in every lane.
splat = _operation(1, _LANES, lambda code: code.lanes(0))
# stack(shape): an uninitialised array of Lanes that lives until the compiled function returns. Never call it in a loop.
stack = _operation(1, lambda shape: types.Array(_LANES, len(shape), "C"), _stack)
# scalars(array of Lanes): the same memory as a flat float32 array.
scalars = _operation(1, types.Array(types.float32, 1, "C"), _scalars)
# transpose(array of Lanes, index): swap rows and lanes of the 16 vectors from that flat index on.
transpose = _operation(2, types.void, _transpose)
# totals(array of 16 Lanes): the sum of vector i in lane i.
totals = _operation(1, _LANES, _totals)
# total(lanes): their sum.
total = _operation(
    1,
    types.float32,
    lambda code: code.call("vector.reduce.fadd.v16f32", _FLOATS.element, _FLOATS.element(0), code.lanes(0)),
)

minimum = _elementwise(2, "minnum")
maximum = _elementwise(2, "maxnum")
sqrt = _elementwise(1, "sqrt")
absolute = _elementwise(1, "fabs")
copysign = _elementwise(2, "copysign")

# A key is a positive distance whose low bits hold an index, so that sorting keys carries the index along.
# keyed(distances, mask, index); index_bits(keys, mask) gives the index back, to be stored in an integer array.
keyed = _bitwise(
    3, lambda code, value, mask, index: code.builder.or_(code.builder.and_(value, code.builder.not_(mask)), index)
)
index_bits = _bitwise(2, lambda code, key, mask: code.builder.and_(key, mask))
lesser_key = _bitwise(2, lambda code, left, right: code.call("smin.v16i32", _INTS, left, right))
greater_key = _bitwise(2, lambda code, left, right: code.call("smax.v16i32", _INTS, left, right))
