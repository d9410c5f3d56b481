"""softmax, log_softmax, logsumexp and the norms."""

import mpmath as mp
import numpy as np
import pytest
from scipy import special

import vecmath
from tests.graph.support import ALL_FLOATS, ROW_FUNCTIONS, assert_near, normal
from tests.support import assert_same_bits

SOFTMAX_ULP = 4
EXPONENTIAL = ["softmax", "log_softmax", "logsumexp"]


def layer_norm(x, weight=1, bias=0, eps=1e-5):
    return rms_norm(x - x.mean(-1, keepdims=True), weight, bias, eps)


def rms_norm(x, weight=1, bias=0, eps=1e-5):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight + bias


def reference(name):
    others = {"layer_norm": layer_norm, "rms_norm": rms_norm, "sum": np.sum, "mean": np.mean}
    return others.get(name) or getattr(special, name)


@pytest.mark.parametrize("dtype", ALL_FLOATS)
@pytest.mark.parametrize("name", ROW_FUNCTIONS)
def test_every_type_and_out(name, dtype):
    function, x = getattr(vecmath, name), normal((7, 83), dtype) + dtype(1)
    options = {"axis": -1} if not name.endswith("norm") else {}
    expected = reference(name)(x.astype(np.float64), **options)
    result = function(x, **options)
    assert (result.dtype, result.shape) == (dtype, expected.shape)
    eps = float(np.nextafter(dtype(1), dtype(2))) - 1
    np.testing.assert_allclose(result.astype(np.float64), expected, 4 * eps, eps)
    out = np.empty_like(result)
    assert function(x, **options, out=out) is out
    assert_same_bits(out, result)
    if result.shape == x.shape:
        assert_same_bits(function(x, **options, out=x), result)


@pytest.mark.parametrize("length", [1, 2, 10, 17, 1024, 50_000])
def test_every_float32_softmax_element_is_within_4_ulp(length):
    for scale, centre in [(0.01, 0), (2, 0), (30, 0), (30, 1000), (10, -77)]:
        x = normal((100_000 // length, length), scale=scale) + np.float32(centre)
        assert_near(vecmath.softmax(x), special.softmax(x.astype(np.float64), -1), SOFTMAX_ULP)


@pytest.mark.parametrize("shape", [(60, 5), (2, 700)], ids=str)
@pytest.mark.parametrize("scale", [1, 200])
def test_float64_against_mpmath(shape, scale):
    x = normal(shape, np.float64, scale=scale)
    with mp.workprec(1500):  # log_softmax of the peak is the logarithm of 1 + 1e-300
        exact = np.vectorize(mp.mpf)(x)
        powers = np.vectorize(mp.exp)(exact)
        totals = powers.sum(axis=1, keepdims=True)
        logarithms = np.vectorize(mp.log)(totals)
        assert_near(vecmath.softmax(x), powers / totals, SOFTMAX_ULP)
        assert_near(vecmath.log_softmax(x), exact - logarithms, SOFTMAX_ULP)
        np.testing.assert_allclose(
            vecmath.logsumexp(x), logarithms[:, 0].astype(float), 1e-15, 3e-16
        )


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", EXPONENTIAL)
def test_other_axes(name, axis):
    x = normal((9, 21, 35)) + 3
    expected = reference(name)(x.astype(np.float64), axis=axis)
    assert_near(getattr(vecmath, name)(x, axis=axis), expected, SOFTMAX_ULP)


def test_masked_entries_and_rows():
    x = np.float32([[0, -np.inf, 0], [-np.inf] * 3, [1, np.nan, -np.inf], [-3e38, 3e38, 0]])
    expected = np.float32([[0.5, 0, 0.5], [np.nan] * 3, [np.nan] * 3, [0, 1, 0]])
    assert_same_bits(vecmath.softmax(x), expected)
    expected[1] = 0
    assert_same_bits(vecmath.softmax(x, zero_masked_rows=True), expected)
    half = np.log(np.float32(0.5))
    np.testing.assert_allclose(vecmath.log_softmax(x)[0], [half, -np.inf, half], 2e-7)
    np.testing.assert_allclose(vecmath.logsumexp(x), [-half, -np.inf, np.nan, 3e38], 2e-7)


def test_logsumexp_of_infinity_and_of_nothing():
    assert vecmath.logsumexp(np.float32([-np.inf, -np.inf])) == -np.inf
    assert vecmath.logsumexp(np.float32([np.inf, 1])) == np.inf
    assert list(vecmath.logsumexp(np.empty((2, 0), np.float32))) == [-np.inf] * 2


def test_the_small_term_is_not_dropped():
    assert_near(vecmath.logsumexp(np.array([0.0, -40])), 4.248354255291589e-18, 2)
    assert_near(vecmath.log_softmax(np.float32([20, 0]))[0], -2.061153620314381e-9, 2)


def test_variance_does_not_cancel():
    result = vecmath.layer_norm(np.float32([40000, 40001, 40002, 40003]))
    assert_near(result, np.float32([-1.3416355, -0.4472118, 0.4472118, 1.3416355]), 2)


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
@pytest.mark.parametrize(
    ("mean", "scale"), [(1e6, 1), (0, 1e30), (1e30, 1e25), (0, 1e-30), (0, 5e37)]
)
def test_norms_survive_extreme_rows(name, mean, scale):
    x = (normal((4, 777), np.float64, scale=scale) + mean).astype(np.float32)
    expected = reference(name)(x.astype(np.float64))
    np.testing.assert_allclose(
        getattr(vecmath, name)(x), expected, 5e-7, 1e-7 * abs(expected).max()
    )


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_float64_norms_survive_values_whose_squares_overflow(name):
    x = normal((3, 100), np.float64)
    expected = reference(name)(x, eps=0)
    np.testing.assert_allclose(getattr(vecmath, name)(x * 2.0**600), expected, 1e-14, 1e-15)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_row_normalises_to_zero(dtype):
    x = np.array([[0], [0.1], [-12345.678], [1e30]], dtype).repeat(777, axis=1)
    assert not vecmath.layer_norm(x).any()
    assert not vecmath.rms_norm(x)[0].any()


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_weight_bias_and_eps(name):
    x, weight, bias = normal((2, 3, 50)), normal(50, seed=1), normal(50, seed=2)
    for options in ({"weight": weight}, {"bias": bias}, {"weight": weight, "bias": bias, "eps": 2}):
        expected = reference(name)(x.astype(np.float64), **options)
        np.testing.assert_allclose(getattr(vecmath, name)(x, **options), expected, 1e-6, 1e-6)


@pytest.mark.parametrize("name", ["softmax", "layer_norm"])
def test_nan_stays_in_its_row(name):
    x = normal((40, 10))
    expected = getattr(vecmath, name)(x)
    x[7, 3], expected[7] = np.nan, np.nan
    assert_same_bits(getattr(vecmath, name)(x), expected)


def test_row_functions_fuse_with_the_bits_of_separate_calls():
    def block(x, y, keep, weight):
        attention = vecmath.softmax(np.where(keep, x * 0.125, -np.inf))
        return attention, vecmath.layer_norm(x + y, weight), vecmath.logsumexp(x - y, axis=0)

    arguments = normal((20, 50)), normal((20, 50), seed=1), np.tri(20, 50, dtype=bool), normal(50)
    for ours, theirs in zip(vecmath.fuse(block)(*arguments), block(*arguments), strict=True):
        assert_same_bits(ours, theirs)


def test_lists_and_integers_compute_in_float64():
    assert_near(vecmath.softmax([1, 2, 3]), special.softmax([1.0, 2, 3]), SOFTMAX_ULP)
    assert vecmath.softmax([1, 2, 3]).dtype == np.float64


def test_bad_arguments():
    x = normal((3, 4))
    with pytest.raises(np.exceptions.AxisError):
        vecmath.softmax(x, axis=2)
    with pytest.raises(ValueError, match="broadcast"):
        vecmath.layer_norm(x, weight=normal(5))
    with pytest.raises(ValueError, match="shape"):
        vecmath.logsumexp(x, out=np.empty(4, np.float32))


@pytest.mark.parametrize("norm", [vecmath.layer_norm, vecmath.rms_norm])
def test_without_eps_the_norms_survive_squares_that_underflow(norm):
    x = normal((3, 20), np.float64)
    assert_near(norm(x * 2.0**-900, eps=0.0), norm(x, eps=0.0), 1)


def test_layer_norm_survives_a_difference_that_overflows():
    result = vecmath.layer_norm(np.float32([[3e38, -3e38, -3e38]] * 2))
    np.testing.assert_allclose(result, [[2**0.5, -(0.5**0.5), -(0.5**0.5)]] * 2, rtol=1e-6)
