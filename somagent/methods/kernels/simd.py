"""A SIMD vector of sixteen float32 elements, as one value inside kernels.

Sentences are too short for LLVM's loop vectoriser, which leaves most of a 25-token row to its
scalar remainder loop. Explicit vectors also fix the order of additions, so a pair's result never
depends on its place in a batch. LLVM lowers them to whatever vector unit the machine has.

Kernels use the names at the end of this file, and `+` and `*`. Each is a Numba intrinsic: a
function that takes its arguments' types, and returns a signature and a `build` that emits the code.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)
TILE = 8  # Matrices are transposed in squares of so many rows, which fit AVX2's registers.
_TILE_ROW = ir.VectorType(ir.FloatType(), TILE)
# Each stage shuffles the rows that are so far apart, in pairs, and gives two new rows for each.
# These are the shuffles that AVX does in one instruction.
_TRANSPOSING_STAGES = (
    (2, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
)


class _VectorType(types.Type):  # type: ignore[misc]
    """The vector's type in Numba."""

    def __init__(self) -> None:
        super().__init__(name="SimdVector")


_VECTOR = _VectorType()
register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_VECTOR)
)


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any = _LLVM_VECTOR
) -> Any:
    """Emit a pointer to the vector, or other `kind` of value, at element `index` of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    """Emit a vector whose element n is element `order[n]` of the given one."""
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _call(builder: Any, name: str, arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic with this name."""
    kind = ir.FunctionType(_LLVM_VECTOR, [_LLVM_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments)


def _is_float32(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(typing: Any, array: Any, index: Any) -> Any:
    """Read `WIDTH` elements of a flattened float32 array from `index`, with no bounds check."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return (_VECTOR(array, types.intp), build) if _is_float32(array) else None


def _store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to a flattened float32 array at `index`, with no bounds check."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, _VECTOR), build) if _is_float32(array) else None


def _spread(typing: Any, value: Any) -> Any:
    """Broadcast a number to every element of a vector."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(_LLVM_VECTOR, None), values[0], _INDEX(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _VECTOR(types.float32), build


def _total(typing: Any, vector: Any) -> Any:
    """Sum a vector's elements, by adding its halves, then its quarters, and so on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for step in (8, 4, 2, 1):
            partners = _shuffle(builder, sums, [element ^ step for element in range(WIDTH)])
            sums = builder.fadd(sums, partners)
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_VECTOR), build


def _multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """Compute `left * right + addend`, in one instruction where the machine has it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", values)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), build


def _above(typing: Any, left: Any, right: Any) -> Any:
    """Give an integer whose bit n is set where `left[n] > right[n]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(_VECTOR, _VECTOR), build


def _transpose_tile(
    typing: Any, matrix: Any, at: Any, width: Any, out: Any, out_at: Any, out_width: Any
) -> Any:
    """Write to `out_at` the transpose of the square at `at`, in flat matrices of these widths."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row_address(kind: Any, place: Any, row: int) -> Any:
            array, first, step = place
            index = builder.add(first, builder.mul(step, step.type(row)))
            return _address(context, builder, kind, array, index, _TILE_ROW)

        rows = [builder.load(row_address(matrix, values[:3], n), align=4) for n in range(TILE)]
        for apart, *orders in _TRANSPOSING_STAGES:
            masks = [ir.Constant(ir.VectorType(_INDEX, TILE), order) for order in orders]
            for n in (n for n in range(TILE) if not n & apart):
                both = rows[n], rows[n + apart]
                rows[n], rows[n + apart] = (builder.shuffle_vector(*both, mask) for mask in masks)
        for n, row in enumerate(rows):
            builder.store(row, row_address(out, values[3:], n), align=4)
        return context.get_dummy_value()

    signature = types.none(matrix, types.intp, types.intp, out, types.intp, types.intp)
    return (signature, build) if _is_float32(matrix) and _is_float32(out) else None


def _equal_bits(typing: Any, array: Any, index: Any, wanted: Any) -> Any:
    """Give an integer whose bit n is set where `array[index + n] == wanted`, for n below `TILE`.

    The array is flattened, and holds 32-bit integers.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(_INDEX, TILE)
        held = builder.load(_address(context, builder, array, values[0], values[1], kind), align=4)
        first = builder.insert_element(ir.Constant(kind, None), values[2], _INDEX(0))
        everywhere = builder.shuffle_vector(first, first, ir.Constant(kind, [0] * TILE))
        bits = builder.bitcast(builder.icmp_unsigned("==", held, everywhere), ir.IntType(TILE))
        return builder.zext(bits, ir.IntType(64))

    is_fit = array.dtype == types.uint32 and array.layout == "C"
    return (types.uint64(array, types.uint64, types.uint32), build) if is_fit else None


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask the processor to bring an element into its cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_level, as_data = _INDEX(0), _INDEX(3), _INDEX(1)
        builder.call(function, [address, for_reading, into_every_level, as_data])
        return context.get_dummy_value()

    return types.none(array, types.uint64), build


def _lowest_bit(typing: Any, bits: Any) -> Any:
    """Give the position of the lowest one in a 64-bit word that is not zero."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.uint64), build


def _count_bits(typing: Any, bits: Any) -> Any:
    """Count the ones in a 64-bit word. Numba has no function for this instruction."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


def _binary(emit: Any) -> Any:
    """Make an intrinsic on two vectors from `emit(builder, left, right)`."""

    def typed(typing: Any, left: Any, right: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda context, builder, _, values: emit(builder, *values)

    return intrinsic(typed)


def _overload(operation: Any, compiled: Any) -> None:
    """Let a Python operator stand for the intrinsic `compiled` when both operands are vectors."""

    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return compiled(left, right)

        return apply if left == right == _VECTOR else None

    overload(operation, strict=False)(choose)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
count_bits: Any = intrinsic(_count_bits)
lowest_bit: Any = intrinsic(_lowest_bit)
above: Any = intrinsic(_above)
transpose_tile: Any = intrinsic(_transpose_tile)
equal_bits: Any = intrinsic(_equal_bits)
prefetch: Any = intrinsic(_prefetch)
total: Any = intrinsic(_total)
multiply_add: Any = intrinsic(_multiply_add)
maximum: Any = _binary(lambda build, a, b: build.select(build.fcmp_ordered(">", a, b), a, b))
minimum: Any = _binary(lambda build, a, b: build.select(build.fcmp_ordered("<", a, b), a, b))
_overload(operator.add, _binary(ir.IRBuilder.fadd))
_overload(operator.mul, _binary(ir.IRBuilder.fmul))
