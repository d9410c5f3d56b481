"""What a ufunc of two arguments adds, shown on pow."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import vecmath
from tests.support import FLOATS, assert_same_bits

pytestmark = pytest.mark.filterwarnings("error")
inf, nan = np.inf, np.nan

EXPONENTS = [-inf, -3, -2, -0.5, -0.0, 0.0, 0.5, 2, 3, inf, nan]
C99 = [
    (-inf, [0, -0.0, 0, 0, 1, 1, inf, inf, -inf, inf, nan]),
    (-4, [0, -1 / 64, 1 / 16, nan, 1, 1, nan, 16, -64, inf, nan]),
    (-1, [1, -1, 1, nan, 1, 1, nan, 1, -1, 1, nan]),
    (-0.25, [inf, -64, 16, nan, 1, 1, nan, 1 / 16, -1 / 64, 0, nan]),
    (-0.0, [inf, -inf, inf, inf, 1, 1, 0, 0, -0.0, 0, nan]),
    (0.0, [inf, inf, inf, inf, 1, 1, 0, 0, 0, 0, nan]),
    (0.25, [inf, 64, 16, 2, 1, 1, 0.5, 1 / 16, 1 / 64, 0, nan]),
    (1, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]),
    (4, [0, 1 / 64, 1 / 16, 0.5, 1, 1, 2, 16, 64, inf, nan]),
    (inf, [0, 0, 0, 0, 1, 1, inf, inf, inf, inf, nan]),
    (nan, [nan, nan, nan, nan, 1, 1, nan, nan, nan, nan, nan]),
]


def near_one(shape, dtype=np.float32, seed=0):
    """Numbers whose repeated powers neither settle nor overflow."""
    return np.exp(np.random.default_rng(seed).normal(0, 0.02, shape)).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("base", "row"), C99)
def test_the_c99_table(base, row, dtype):
    exponents, expected = np.array(EXPONENTS, dtype), np.array(row, dtype)
    assert_same_bits(vecmath.pow(dtype(base), exponents), expected)
    assert_same_bits([vecmath.pow(dtype(base), y) for y in exponents], expected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("x", "y"), [((50, 1), (70,)), ((3000,), ()), ((), (3000,)), ((2, 1, 9), (4, 1)), ((0,), (1,))]
)
def test_broadcasting(x, y, dtype):
    x, y = near_one(x, dtype), 9 * near_one(y, dtype, seed=1)
    assert_same_bits(vecmath.pow(x, y), vecmath.pow(*map(np.copy, np.broadcast_arrays(x, y))))


@given(st.data(), arrays.array_shapes(max_dims=3, max_side=20))
def test_operands_of_different_layouts(data, shape):
    x, y = near_one(shape), np.asfortranarray(near_one(shape, seed=1))
    view = data.draw(arrays.basic_indices(shape, min_dims=1))
    assert_same_bits(vecmath.pow(x[view], y[view]), vecmath.pow(x, y.copy("C"))[view])


@pytest.mark.parametrize("dtype", FLOATS)
def test_python_scalars_keep_the_type(dtype):
    x = np.array([2, 3], dtype)
    assert_same_bits(vecmath.pow(x, 2), np.array([4, 9], dtype))
    assert_same_bits(vecmath.pow(-2.0, x), np.array([4, -8], dtype))


def test_types_promote_as_in_numpy():
    for first, second in itertools.product("?bhilefd", repeat=2):
        x, y = np.ones(1, first), np.ones(1, second)
        assert vecmath.pow(x, y).dtype == np.hypot(x, y).dtype
    assert_same_bits(vecmath.pow(2, -1), np.float64(0.5))


@pytest.mark.parametrize("size", [100, 100_000])
@pytest.mark.parametrize(
    ("first", "second", "destination"),
    [
        np.s_[:, :, :],
        np.s_[1:, :-1, :-1],
        np.s_[:-1, 1:, :-1],
        np.s_[:-1, 1:, 1:],
        np.s_[:-40, 40:, 20:-20],
        np.s_[::-1, :, :],
        np.s_[::2, 1::2, ::2],
        np.s_[:, 5:6, :],
    ],
)
def test_overlap(size, first, second, destination):
    x = near_one(size)
    expected = vecmath.pow(x[first].copy(), x[second].copy())
    vecmath.pow(x[first], x[second], out=x[destination])
    assert_same_bits(x[destination], expected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(1,), (2,), (300,), (40, 70), (3, 2)])
def test_reduce_and_accumulate_feed_each_result_to_the_next(shape, dtype):
    x = near_one(shape, dtype)
    x.flat[0] = 3
    for axis in range(x.ndim):
        steps = list(itertools.accumulate(np.moveaxis(x, axis, 0), vecmath.pow))
        assert_same_bits(vecmath.pow.accumulate(x, axis), np.stack(steps, axis))
        assert_same_bits(vecmath.pow.reduce(x, axis), steps[-1])


def test_a_long_reduction_is_not_shared_among_threads(set_threads):
    x = np.concatenate([[3], np.tile([2, 0.5], 30_000), [2]]).astype(np.float32)
    set_threads(4)
    assert vecmath.pow.reduce(x) == 9
    assert vecmath.pow.accumulate(x).tolist() == [3, 9] * 30_001


def test_reduce_has_no_identity_and_one_order():
    with pytest.raises(ValueError, match="no identity"):
        vecmath.pow.reduce(np.empty(0))
    with pytest.raises(ValueError, match="not reorderable"):
        vecmath.pow.reduce(np.ones((2, 2)), axis=None)
    assert vecmath.pow.reduce([3.0, 2.0], initial=2) == 64


def test_reduceat():
    x = near_one(90)
    expected = [functools.reduce(vecmath.pow, part) for part in np.split(x, [2, 50])]
    assert_same_bits(vecmath.pow.reduceat(x, [0, 2, 50]), expected)


def test_outer():
    assert vecmath.pow.outer([-2, 3], [0, 1, 5]).tolist() == [[1, -2, -32], [1, 3, 243]]


def test_at_applies_repeated_indices_in_turn():
    x = np.array([2, 3, 4], np.float32)
    vecmath.pow.at(x, [0, 0, 2], np.array([2, 3, 0.5], np.float32))
    assert x.tolist() == [64, 3, 2]


def test_where_leaves_the_rest():
    x = np.array([2.0, 3.0, 4.0])
    assert vecmath.pow(x, x, out=x, where=[True, False, True]).tolist() == [4, 3, 256]
