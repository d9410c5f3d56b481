import numpy as np
import pytest
from mpmath import mp, mpf

import vecmath
from tests.support import assert_same_bits
from vecmath.kernels.log1p import log1p_words
from vecmath.simd.loop import Evaluator
from vecmath.simd.trace import Trace
from vecmath_accuracy import ulp, ulp_errors

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def test_results_that_are_floats_come_out_exactly(dtype):
    limits = np.finfo(dtype)
    n = np.arange(-4000, 4000).astype(dtype)
    assert_same_bits(vecmath.pow(n, 2), n * n)
    assert_same_bits(vecmath.pow(n / 7, 1), n / 7)
    assert_same_bits(vecmath.pow(n * n, 0.5), abs(n))
    exponents = np.arange(limits.minexp - limits.nmant, limits.maxexp)
    assert_same_bits(vecmath.pow(2, exponents.astype(dtype)), np.ldexp(dtype(1), exponents))
    even = exponents[exponents % 2 == 0]
    assert_same_bits(vecmath.rsqrt(np.ldexp(dtype(1), even)), np.ldexp(dtype(1), -even // 2))
    assert_same_bits(vecmath.log(dtype(1)), dtype(0))


def test_the_largest_odd_exponent_keeps_the_sign(dtype):
    last_odd = 2 ** (np.finfo(dtype).nmant + 1) - 1
    exponents = np.array([last_odd - 1, last_odd, last_odd + 1, np.finfo(dtype).max], dtype)
    assert vecmath.pow(-1, exponents).tolist() == [1, -1, 1, 1]


def test_exponents_that_magnify_the_logarithms_error(dtype):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.9, 1.13, 600).astype(dtype)
    to_the_brink = np.log(np.finfo(dtype).max) * 0.99 / np.log(x)
    for y in (to_the_brink, -to_the_brink, rng.uniform(20, 28, x.size).astype(dtype)):
        assert ulp_errors("pow", x, y, actual=vecmath.pow(x, y)).max() < 1


def test_each_path_of_pow_gives_the_same_bits(dtype):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.6, 1.9, 4096).astype(dtype)
    for y in (
        rng.uniform(-23, 23, x.size).astype(dtype),
        rng.integers(-9, 9, x.size).astype(dtype),
    ):
        alone = vecmath.pow(x, y)
        for neighbour in [(-2, 3), (0, 2), (1.01, 500)]:
            mixed = [
                np.stack([v, np.full_like(v, n)], 1) for v, n in zip((x, y), neighbour, strict=True)
            ]
            assert_same_bits(vecmath.pow(*mixed)[:, 0], alone)
    assert_same_bits(vecmath.pow(-x, y), np.where(y % 2, -alone, alone))


def test_log1p_in_two_words(dtype):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(-0.2, 0.2, 900), np.exp(rng.uniform(-80, 80, 100)))
    x = x.astype(dtype)
    high = Evaluator(Trace.of(lambda x: log1p_words(x).high, [x.dtype]))(x)
    low = Evaluator(Trace.of(lambda x: log1p_words(x).low, [x.dtype]))(x)
    with mp.workprec(120):
        rows = zip(x.tolist(), high.tolist(), low.tolist(), strict=True)
        errors = np.array([float(mpf(h) + w - mp.log1p(value)) for value, h, w in rows])
    assert (abs(errors) < 0.4 * ulp(high + low)).all()
