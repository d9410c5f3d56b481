"""The backward modes' factors, and the activations with a β, against mpmath."""

from functools import partial

import mpmath as mp
import numpy as np
import pytest

from tests.support import assert_same_bits, varied
from vecmath.graph import derivatives, modes
from vecmath.simd.loop import Evaluator
from vecmath.simd.trace import Trace
from vecmath_accuracy import diff_ulps

BETA = 1.703125  # exact in float32
EXPONENT_LIMIT = {np.float32: 115, np.float64: 760}
NEAR_ZERO = 0.25


def logistic(x):
    return 1 / (1 + mp.exp(-x))


def gate_slope(u, w):
    return logistic(u) * (1 + w * logistic(-u))


def gelu_tanh_slope(x):
    linear, cubic = 2 * mp.sqrt(2 / mp.pi), mp.mpf("0.044715")
    return gate_slope(linear * (x + cubic * x**3), linear * (x + 3 * cubic * x**3))


def linear_reach(rate):
    return lambda limit: limit / rate


# name: function, truth, the |x| of a given exponent, bound in ULP, values at -inf and inf, zero
FUNCTIONS = {
    "tanh_slope": (
        derivatives.tanh_slope,
        lambda x: mp.sech(x) ** 2,
        linear_reach(2),
        3,
        (0, 0),
        None,
    ),
    "sigmoid_slope": (
        derivatives.sigmoid_slope,
        lambda x: logistic(x) * logistic(-x),
        linear_reach(1),
        3,
        (0, 0),
        None,
    ),
    "elu_slope": (
        partial(derivatives.elu_slope, alpha=BETA),
        lambda x: mp.mpf(1) if x > 0 else BETA * mp.exp(x),
        linear_reach(1),
        2,
        (0, 1),
        None,
    ),
    "softplus_slope": (
        partial(derivatives.softplus_slope, beta=BETA),
        lambda x: logistic(BETA * x),
        linear_reach(BETA),
        3,
        (0, 1),
        None,
    ),
    "swish_slope": (
        partial(derivatives.swish_slope, beta=1.0),
        lambda x: gate_slope(x, x),
        linear_reach(1),
        5,
        (0, 1),
        -1.2784645,
    ),
    "swish_slope_beta": (
        partial(derivatives.swish_slope, beta=-BETA),
        lambda x: gate_slope(-BETA * x, -BETA * x),
        linear_reach(BETA),
        5,
        (1, 0),
        1.2784645 / BETA,
    ),
    "gelu_slope": (
        derivatives.gelu_slope,
        lambda x: mp.ncdf(x) + x * mp.npdf(x),
        lambda limit: (2 * limit) ** 0.5,
        3,
        (0, 1),
        -0.7517915,
    ),
    "gelu_tanh_slope": (
        derivatives.gelu_tanh_slope,
        gelu_tanh_slope,
        lambda limit: (14 * limit) ** (1 / 3),
        5,
        (0, 1),
        -0.7524614,
    ),
    "swish": (
        partial(derivatives.swish, beta=BETA),
        lambda x: x * logistic(BETA * x),
        linear_reach(BETA),
        4,
        (0, np.inf),
        None,
    ),
    "softplus": (
        partial(derivatives.softplus, beta=BETA),
        lambda x: mp.log1p(mp.exp(BETA * x)) / BETA,
        linear_reach(BETA),
        4,
        (0, np.inf),
        None,
    ),
}


def largest_errors(name, dtype, count):
    """In ULP away from the function's zero, and in units of eps near it."""
    function, truth, reach, _, _, zero = FUNCTIONS[name]
    rng, limit = np.random.default_rng(0), reach(EXPONENT_LIMIT[dtype])
    parts = [
        rng.uniform(-limit, limit, count),
        rng.uniform(-limit, -0.75 * limit, count),
        rng.normal(0, 2, 2 * count),
        rng.choice([-1, 1], count) * 10 ** rng.uniform(-12, 0, count),
    ]
    x = np.concatenate(parts).astype(dtype)
    actual = Evaluator(Trace.of(function, [x.dtype]))(x)
    with mp.workprec(120):
        expected = np.array([truth(mp.mpf(float(value))) for value in x])
        is_near = abs(x - zero) < NEAR_ZERO if zero else np.zeros(len(x), bool)
        gaps = [abs(float(a) - e) for a, e in zip(actual[is_near], expected[is_near], strict=True)]
        ulps = diff_ulps(actual, expected)[~is_near]
    return ulps.max(), float(max(gaps, default=0)) / float(np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_error_is_within_the_documented_bound(name, dtype):
    relative, absolute = largest_errors(name, dtype, 300)
    assert relative < FUNCTIONS[name][3]
    assert absolute < 0.5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_limits_and_nan(name, dtype):
    function, _, _, _, (left, right), _ = FUNCTIONS[name]
    huge = np.finfo(dtype).max
    x = np.array([-np.inf, -huge, -1e10, np.inf, huge, 1e10, np.nan], dtype)
    expected = [left] * 3 + list(x[3:6] if right == np.inf else [right] * 3) + [np.nan]
    np.testing.assert_array_equal(Evaluator(Trace.of(function, [x.dtype]))(x), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_mod_is_exact_for_any_ratio(dtype):
    fmod = Evaluator(Trace.of(modes._fmod, [np.dtype(dtype)] * 2))
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    y = (rng.uniform(1, 2, 20_000) * rng.choice([-1, 1], 20_000)).astype(dtype)
    multiples = y * np.floor(2 ** rng.uniform(0, info.nmant - 1, y.size)).astype(dtype)
    pairs = [(varied(dtype, y.size, 0), varied(dtype, y.size, 1)), (multiples, y)]
    with np.errstate(all="ignore"):
        pairs += [(np.nextafter(multiples, 0), y), (multiples * info.tiny / 8, y * info.tiny / 8)]
        for a, b in pairs:
            assert_same_bits(fmod(a, b), np.fmod(a, b))
