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


class _VectorType(types.Type):  # type: ignore[misc]
    """The vector's type in Numba."""

    def __init__(self) -> None:
        super().__init__(name="SimdVector")


_VECTOR = _VectorType()
register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_VECTOR)
)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to the vector that starts at element `index` of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _LLVM_VECTOR.as_pointer())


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
total: Any = intrinsic(_total)
multiply_add: Any = intrinsic(_multiply_add)
maximum: Any = _binary(lambda build, a, b: build.select(build.fcmp_ordered(">", a, b), a, b))
_overload(operator.add, _binary(ir.IRBuilder.fadd))
_overload(operator.mul, _binary(ir.IRBuilder.fmul))
