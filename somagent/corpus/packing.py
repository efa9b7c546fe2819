"""An array as a few compressed frames.

The array becomes unsigned integers of the narrowest type: its values above their minimum, or the
differences between neighbours where those compress better. Their first bytes, their second bytes
and so on each form a plane, and each plane is a Zstandard frame.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

_TRIAL_SIZE = 2048  # So many values show whether an array compresses better as differences.
# In numbers, a short repeat costs more as a match than the entropy coder would spend on it.
_FOR_NUMBERS = zstandard.ZstdCompressionParameters.from_level(1, min_match=7)
_ON_A_STEP = 0x8000  # This flag lies above the number of any step, of which there are thousands.
_INTEGER_SIZES = (1, 2, 4, 8)


class Packing(NamedTuple):
    """What it takes to get an array back from its frames."""

    dtype: str
    shape: Sequence[int]
    steps: int | None  # The values were rounded to so many steps between 0 and 1.
    least: int  # This was taken from every value.
    has_differences: bool
    frame_sizes: Sequence[int]


def pack(array: NDArray[Any], steps: int | None = None) -> tuple[Packing, bytes]:
    """Compress an array. Nothing is lost, unless it holds probabilities and `steps` is given.

    A probability that lies between two of so many even steps then comes back as their middle. So
    it stays on the same side of every step.
    """
    if steps and not _are_probabilities(array):
        steps = None
    codes = _step_codes(array, steps) if steps else _bits(array)
    least = int(codes.min()) if len(codes) else 0
    codes = (codes - least).astype(np.min_scalar_type(int(codes.max(initial=least)) - least))
    compress = zstandard.ZstdCompressor(compression_params=_FOR_NUMBERS).compress
    plain_size, differences_size = (
        sum(len(compress(plane)) for plane in _planes(trial))
        for trial in (codes[:_TRIAL_SIZE], _differences(codes[:_TRIAL_SIZE]))
    )
    has_differences = differences_size < plain_size
    frames = list(map(compress, _planes(_differences(codes) if has_differences else codes)))
    sizes = list(map(len, frames))
    packing = Packing(array.dtype.str, array.shape, steps, least, has_differences, sizes)
    return packing, b"".join(frames)


def unpack(packing: Packing, frames: bytes | memoryview) -> NDArray[Any]:
    """Return the array that was packed into these frames."""
    planes, begin = [], 0
    for size in packing.frame_sizes:
        planes.append(np.frombuffer(zstandard.decompress(frames[begin : begin + size]), np.uint8))
        begin += size
    codes = np.stack(planes, axis=1).view(f"<u{len(planes)}").ravel()
    if packing.has_differences:
        codes = _from_differences(codes)
    dtype = np.dtype(packing.dtype)
    if packing.steps:
        values = _from_step_codes(codes.astype(np.uint16) + packing.least, packing.steps)
        return values.astype(dtype).reshape(packing.shape)
    return _from_bits(codes.astype(_bits_type(dtype)) + packing.least, dtype, packing.shape)


def _are_probabilities(array: NDArray[Any]) -> bool:
    """Sums of probabilities may pass 1 a little. NaN fails both comparisons."""
    return bool(array.min(initial=0) >= 0 and array.max(initial=0) < 2)


def _step_codes(probabilities: NDArray[Any], steps: int) -> NDArray[Any]:
    """Give each value the number of the step below it, or flag that it lies on that step."""
    scaled = probabilities.ravel() * np.float64(steps)
    codes: NDArray[Any] = scaled.astype(np.uint16)
    codes[codes == scaled] |= _ON_A_STEP
    return codes


def _from_step_codes(codes: NDArray[Any], steps: int) -> NDArray[Any]:
    values: NDArray[Any] = np.where(codes >= _ON_A_STEP, codes - _ON_A_STEP, codes + 0.5) / steps
    return values


def _bits_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the unsigned type as which values are packed. Odd types are packed byte by byte."""
    return np.dtype(f"<u{dtype.itemsize if dtype.itemsize in _INTEGER_SIZES else 1}")


def _bits(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype == np.bool_:
        return np.packbits(array)
    return array.ravel().view(_bits_type(array.dtype))


def _from_bits(bits: NDArray[Any], dtype: np.dtype[Any], shape: Sequence[int]) -> NDArray[Any]:
    if dtype == np.bool_:
        bits = np.unpackbits(bits, count=math.prod(shape))
    return bits.view(dtype).reshape(shape)


def _planes(codes: NDArray[Any]) -> Iterator[memoryview]:
    by_byte = codes.astype(codes.dtype.newbyteorder("<"), copy=False).view(np.uint8)
    # Unlike `tobytes`, `copy` releases the GIL.
    return (by_byte[byte :: codes.itemsize].copy().data for byte in range(codes.itemsize))


def _differences(codes: NDArray[Any]) -> NDArray[Any]:
    """Take each value from the next. In zigzag order, 0, -1, 1, -2, small ones stay small."""
    changes = codes.copy()
    changes[1:] -= codes[:-1]
    signed, sign_bit = changes.view(f"i{codes.itemsize}"), 8 * codes.itemsize - 1
    zigzag: NDArray[Any] = ((signed + signed) ^ (signed >> sign_bit)).view(codes.dtype)
    return zigzag


def _from_differences(zigzag: NDArray[Any]) -> NDArray[Any]:
    return np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=zigzag.dtype)
