"""How the steps of a decoder's innermost loops are compiled."""

from typing import cast

import numba

from somagent.corpus.compiled import Function


def inner_step(function: Function) -> Function:
    """Compile a function on arrays by itself, and have LLVM inline the result into its callers.

    A `kernel` would cost a call with many arguments. An `inlined` function with branches would
    leave the counting of its arrays' references in the caller's loop.
    """
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
    return cast(Function, compiler(function))
