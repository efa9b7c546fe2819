"""Sixteen float32 lanes as one value inside kernels.

Sentences are too short for LLVM's loop vectoriser, which leaves most of a 25-token row to its
scalar remainder loop. Explicit lanes also fix the order of additions, so a pair's result never
depends on its place in a batch. LLVM lowers them to whatever vector unit the machine has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _call(builder: Any, name: str, arguments: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments)


def _is_float32(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(typing: Any, array: Any, index: Any) -> Any:
    """Elements `index:index + WIDTH` of a flattened float32 array. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return (_LANES(array, types.intp), build) if _is_float32(array) else None


def _store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, _LANES), build) if _is_float32(array) else None


def _spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), values[0], _INDEX(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _LANES(types.float32), build


def _total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for step in (8, 4, 2, 1):
            partners = _shuffle(builder, vector, [lane ^ step for lane in range(WIDTH)])
            vector = builder.fadd(vector, partners)
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(_LANES), build


def _multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fmuladd", values)

    return _LANES(_LANES, _LANES, _LANES), build


def _count_bits(typing: Any, bits: Any) -> Any:
    """The ones in a 64-bit word. Numba has no function for this instruction."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


def _binary(emit: Any) -> Any:
    def typed(typing: Any, left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, _, values: emit(builder, *values)

    return intrinsic(typed)


def _overload(operation: Any, compiled: Any) -> None:
    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return compiled(left, right)

        return apply if left == right == _LANES else None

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
