import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from somagent.corpus import packing

TYPES = ["?", "i1", "u1", "i2", ">i4", "i8", "u8", "f2", "f4", "f8", "c16", "U3", "M8[s]"]
SHAPES = arrays.array_shapes(min_dims=0, min_side=0, max_side=6)


def round_trip(array, steps=None):
    return packing.unpack(*packing.pack(array, steps))


@given(arrays.arrays(st.sampled_from(TYPES).map(np.dtype), SHAPES))
def test_any_array_comes_back_bit_for_bit(array):
    for given_array in (array, array.T):
        back = round_trip(given_array)
        assert (back.dtype, back.shape) == (given_array.dtype, given_array.shape)
        assert back.tobytes() == given_array.tobytes()


def test_offsets_that_rise_and_fall_a_little_take_less_than_a_byte_each():
    offsets = np.random.default_rng(0).integers(-3, 9, 10_000).cumsum() + 10**12
    assert len(packing.pack(offsets)[1]) < 0.6 * len(offsets)
    assert np.array_equal(round_trip(offsets), offsets)


def test_a_rounded_probability_prints_the_same_and_stays_on_its_side_of_a_step():
    random = np.random.default_rng(0).random(5000)
    values = np.concatenate([random, np.arange(201) / 200, [1.0005]]).astype(np.float32)
    back = round_trip(values, 200)
    assert [f"{value:.2f}" for value in back] == [f"{value:.2f}" for value in values]
    for step in (0, 0.05, 0.4, 0.5, 1):
        assert np.array_equal(
            np.sign(back.astype(float) - step), np.sign(values.astype(float) - step)
        )
    assert len(packing.pack(values, 200)[1]) < 1.1 * len(values)


def test_what_is_no_probability_is_not_rounded():
    for odd in (np.nan, -0.123, 400.123):
        values = np.array([0.1234, odd], np.float32)
        assert round_trip(values, 200).tobytes() == values.tobytes()
