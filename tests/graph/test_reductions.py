"""Reductions inside fused functions, and the ready-made sum and mean."""

import math
import platform

import numpy as np
import pytest

import vecmath
from tests.graph.support import ALL_FLOATS, assert_near, normal
from tests.support import assert_same_bits, run_python

KINDS = ["sum", "mean", "max", "min", "prod"]
ROUNDED_ONCE = 0.5 + 1e-3


def every_kind(axis, keepdims=False):
    return vecmath.fuse(lambda x: tuple(getattr(x, k)(axis=axis, keepdims=keepdims) for k in KINDS))


@pytest.mark.parametrize("axis", [0, 1, -1, (0, 1), (0, 2), (1, 2), None, ()], ids=str)
def test_every_axis_is_as_good_as_float64_rounded_once(axis):
    keepdims = axis in (1, (0, 2))
    fused = every_kind(axis, keepdims)
    for shape in [(3, 5, 7), (19, 33, 70), (2, 2, 1025)]:
        x = np.exp(normal(shape, scale=0.05)) * np.sign(normal(shape, seed=1))
        for kind, result in zip(KINDS, fused(x), strict=True):
            assert result.dtype == np.float32
            expected = getattr(x.astype(np.float64), kind)(axis=axis, keepdims=keepdims)
            assert_near(result, expected, ROUNDED_ONCE)


def test_numpy_functions_are_the_methods():
    x = normal((6, 21), np.float64)
    results = vecmath.fuse(lambda x: tuple(getattr(np, kind)(x, 1) for kind in KINDS))(x)
    for kind, result in zip(KINDS, results, strict=True):
        np.testing.assert_allclose(result, getattr(np, kind)(x, 1), 1e-13, strict=True)


def test_reductions_may_stand_anywhere():
    def function(x, y):
        centred = x - x.mean(axis=0)
        spread = (centred * centred).sum(axis=1, keepdims=True)
        return centred / spread + abs(y).max(), (spread * y).min(axis=0).sum(), x.sum(1) * 2

    x, y = normal((23, 45), np.float64), normal(45, np.float64, seed=1)
    for ours, theirs in zip(vecmath.fuse(function)(x, y), function(x, y), strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-12, strict=True)


SHARED_WITH_A_REDUCTION = {
    "by columns": lambda e, y: y * e / e.sum(2)[:, None],
    "transposed sums": lambda e, y: e / e.sum(2, keepdims=True).transpose(1, 0, 2),
    "both": lambda e, y: e / (s := e.sum(2, keepdims=True)) + s.transpose(1, 0, 2),
    "transposed terms": lambda e, y: e / (e + e.transpose(1, 0, 2)).sum(2, keepdims=True),
    "booleans": lambda e, y: (large := e > 20) ^ large.max(2, keepdims=True),
}


@pytest.mark.parametrize("name", SHARED_WITH_A_REDUCTION)
def test_a_costly_value_that_waits_in_the_output_spoils_nothing(name):
    def function(x, y):
        return SHARED_WITH_A_REDUCTION[name](np.exp(x), y)

    x, y = normal((2, 11, 11, 11), np.float64)
    y = y.transpose(0, 2, 1)
    np.testing.assert_allclose(vecmath.fuse(function)(x, y), function(x, y), 1e-13, strict=True)


def test_integers_and_booleans_reduce_as_in_numpy():
    def function(x):
        return x.sum(axis=1), x.max(axis=0), x.min(), (x > 0).sum(axis=1), (x > 0).mean()

    x = normal((9, 50), np.int32, scale=4e8)
    for ours, theirs in zip(vecmath.fuse(function)(x), function(x), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_nan_is_carried_from_any_position(axis):
    x = np.ones((71, 70), np.float32)
    np.fill_diagonal(x, np.nan)  # the last row has none
    for result in every_kind(axis)(np.ascontiguousarray(x if axis else x.T)):
        assert list(np.isnan(result)) == [True] * 70 + [False]


def test_infinities_add_as_in_numpy():
    x = np.array([[np.inf, 1], [-np.inf, 1], [np.inf, -np.inf], [1e308, 1e308]])
    np.testing.assert_array_equal(vecmath.sum(x, axis=1), [np.inf, -np.inf, np.nan, np.inf])


def test_empty_axes_behave_as_in_numpy():
    empty = np.empty((3, 0), np.float32)
    with pytest.warns(RuntimeWarning, match="Mean of empty slice"):
        total, mean, product = vecmath.fuse(lambda x: (x.sum(1), x.mean(1), x.prod(1)))(empty)
    assert_same_bits(
        np.stack([total, mean, product]), np.float32([[0], [np.nan], [1]]).repeat(3, 1)
    )
    peak = vecmath.fuse(lambda x: x.max(axis=1))
    assert peak(empty.T).shape == (0,)
    peak(normal((3, 4)))
    with pytest.raises(ValueError, match=r"zero-size|empty"):
        peak(empty)
    assert vecmath.sum(empty) == 0


def test_a_sum_does_not_stall():
    assert list(vecmath.mean(np.ones((20_000_000, 2), np.float32), axis=0)) == [1, 1]


@pytest.mark.parametrize("dtype", ALL_FLOATS)
def test_a_sum_does_not_drift(dtype):
    x = abs(normal((100_003, 3), dtype, scale=0.1))
    exact = np.array([math.fsum(column) for column in x.T.astype(np.float64)])
    bound = 4 if dtype == np.float64 else ROUNDED_ONCE
    total = vecmath.sum(x, axis=0)
    assert total.dtype == dtype
    assert_near(total, exact, bound)
    assert_near(vecmath.mean(np.ascontiguousarray(x.T), axis=1), exact / len(x), bound)


def test_a_float32_sum_may_pass_beyond_float32():
    x = np.float32([3e38, 3e38, -3e38]).repeat(100)
    assert vecmath.mean(x) == pytest.approx(1e38, rel=1e-7)


@pytest.mark.parametrize("axis", [0, 1, None])
def test_the_layout_changes_no_bit(axis):
    x = normal((130, 2 * 75), np.float64)[:, ::2]
    expected = vecmath.sum(np.ascontiguousarray(x), axis=axis)
    assert_same_bits(vecmath.sum(x, axis=axis), expected)
    assert_same_bits(vecmath.sum(np.asfortranarray(x), axis=axis), expected)


@pytest.mark.parametrize("function", [vecmath.rms_norm, vecmath.fuse(lambda x: x.prod(-1))])
def test_the_other_rows_change_no_bit(function):
    x = 1 + normal((500, 33), np.float64, scale=1)
    expected = function(x)
    assert_same_bits(np.stack([function(row) for row in x]), expected)
    assert_same_bits(function(x[1:4]), expected[1:4])


@pytest.mark.parametrize("shape", [(1500, 1501), (2, 1_100_001), (700_001, 3)], ids=str)
def test_the_thread_count_changes_no_bit(shape, set_threads):
    x = normal(shape, np.float64)

    def results(threads):
        set_threads(threads)
        return [vecmath.sum(x, axis=axis) for axis in (0, 1, None)] + [vecmath.softmax(x)]

    expected = results(1)
    np.testing.assert_allclose(expected[0], x.sum(axis=0), atol=1e-8)
    for threads in (2, 3):
        for ours, alone in zip(results(threads), expected, strict=True):
            assert ours.tobytes() == alone.tobytes()


DIGESTS = """
    import hashlib, numpy as np, vecmath
    from tests.graph.support import normal
    def function(x):
        return x.sum(axis=0), x.sum(axis=1), x.sum(), x.prod(axis=1), x.max(axis=1)
    fused = vecmath.fuse(function)
    for shape in [(37, 10), (19, 1031)]:
        wide, narrow = normal(shape, np.float64), normal(shape)
        for result in (*fused(wide), vecmath.softmax(narrow), vecmath.layer_norm(narrow)):
            print(hashlib.sha256(result.tobytes()).hexdigest())
"""


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="names x86 CPUs")
def test_the_cpu_changes_no_bit():
    from llvmlite.binding import get_host_cpu_features

    expected = run_python(DIGESTS)
    assert len(set(expected.split())) == 14
    for cpu in ["generic", "haswell"][: 1 + get_host_cpu_features()["avx2"]]:
        assert run_python(DIGESTS, NUMBA_CPU_NAME=cpu) == expected
