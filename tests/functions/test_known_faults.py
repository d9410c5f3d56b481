"""Kinds of fault that other libraries have shipped."""

import numpy as np
import pytest

import vecmath
from tests.support import FLOATS, assert_same_bits
from vecmath_accuracy import ulp_errors

inf = np.inf

FINITE = {
    "overflow inside a formula": [("tanh", 46), ("sigmoid", 89), ("gelu", 3e38), ("erf", 3e38)],
    "out of range": [("tanh", -8.51089), ("sigmoid", -18)],
    "a lost tail": [("gelu", -5.5), ("gelu", -10), ("gelu", -14), ("sigmoid", -89)],
    "subnormals flushed": [("exp", -100), ("tanh", 1e-44), ("erf", -1e-40), ("gelu", 1e-40)],
    "overflow inside a logarithm": [("softplus", 100), ("log1p", 2e38), ("rsqrt", 3e38)],
    "subnormals misread": [("log", 1.4e-45), ("log", 1e-39), ("rsqrt", 1e-44), ("log1p", -1e-40)],
    "lost beside 1": [("log", 1), ("log1p", 6e-8), ("softplus", -17), ("softplus", -100)],
    "a gate that overflows": [("gelu_tanh", 10.6), ("gelu_tanh", 3e38), ("silu", 89), ("mish", 45)],
    "a gate that closes early": [("gelu_tanh", -5.5), ("gelu_tanh", -10), ("silu", -95)],
    "a tail lost to 1": [("erfc", 4), ("erfc", 9.5), ("erfc", 26), ("mish", -18), ("mish", -95)],
    "cancellation against 1": [("expm1", 1e-7), ("expm1", -0.04), ("elu", -1e-7), ("elu", -1e-40)],
    "1 dropped too soon": [("expm1", 17), ("expm1", 37), ("silu", -17), ("silu", -37)],
    "a lost reduction": [("sin", 1e22), ("cos", 3e38), ("tan", 1e10), ("sin", 4096), ("tan", 4e6)],
}
LIMITS = {
    "sin": (np.nan, -0.0, 0.0, np.nan),
    "cos": (np.nan, 1.0, 1.0, np.nan),
    "tan": (np.nan, -0.0, 0.0, np.nan),
    "log": (np.nan, -inf, -inf, inf),
    "log1p": (np.nan, -0.0, 0.0, inf),
    "rsqrt": (np.nan, -inf, inf, 0.0),
    "softplus": (0.0, 0.6931471805599453, 0.6931471805599453, inf),
    "exp": (0.0, 1.0, 1.0, inf),
    "tanh": (-1.0, -0.0, 0.0, 1.0),
    "erf": (-1.0, -0.0, 0.0, 1.0),
    "sigmoid": (0.0, 0.5, 0.5, 1.0),
    "gelu": (-0.0, -0.0, 0.0, inf),
    "gelu_tanh": (-0.0, -0.0, 0.0, inf),
    "silu": (-0.0, -0.0, 0.0, inf),
    "mish": (-0.0, -0.0, 0.0, inf),
    "elu": (-1.0, -0.0, 0.0, inf),
    "expm1": (-1.0, -0.0, 0.0, inf),
    "erfc": (2.0, 1.0, 1.0, 0.0),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("name", "x"), [case for kind in FINITE.values() for case in kind])
def test_hard_inputs(name, x, dtype):
    nearby = (x * np.linspace(0.9, 1.1, 41)).astype(dtype)
    assert ulp_errors(name, nearby, actual=getattr(vecmath, name)(nearby)).max() < 1


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", LIMITS)
def test_infinities_and_zeros(name, dtype):
    x = np.array([-inf, -0.0, 0.0, inf], dtype)
    assert_same_bits(getattr(vecmath, name)(x), np.array(LIMITS[name], dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_no_clamp_eats_nan(function, dtype):
    infinity = np.array([inf, -inf], dtype).view(f"u{np.dtype(dtype).itemsize}")
    nans = np.concatenate([infinity | 1, infinity | 0x155, infinity | infinity[0] >> 1]).view(dtype)
    assert np.isnan(function(*[nans] * function.nin)).all()


def test_exp_does_not_overflow_early():
    assert vecmath.exp(709.782712) == pytest.approx(1.7976915288326598e308, rel=2e-16)
    assert np.isfinite(vecmath.exp(np.float32(88.72283)))


def test_exp_keeps_subnormals():
    assert vecmath.exp(np.float32(-100)).view(np.uint32) == 0x1B
