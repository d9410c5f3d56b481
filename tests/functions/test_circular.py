"""sin, cos and tan where the argument nearly cancels against a multiple of π/2."""

import numpy as np
import pytest
from mpmath import mp

import vecmath
from vecmath.kernels.angles import ORDINARY_LIMIT
from vecmath_accuracy import ulp_errors
from vecmath_accuracy.oracles import ORACLES

pytestmark = [
    pytest.mark.parametrize("name", ["sin", "cos", "tan"]),
    pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64)], ids=str),
]


def assert_below_one_ulp(name, x):
    assert ulp_errors(name, x, actual=getattr(vecmath, name)(x)).max() < 1


def test_the_worst_cancellations_among_ordinary_angles(name, dtype):
    """Of all right angles up to the limit, those nearest to a float for their size."""
    count = np.arange(1.0, ORDINARY_LIMIT[dtype] / (np.pi / 2))
    with mp.workprec(200):
        words = []
        for _ in range(4):  # short enough for exact products
            words.append(float(mp.mpf(mp.pi / 2 - mp.fsum(words), prec=28)))
    x = (count * words[0] + count * (words[1] + words[2])).astype(dtype)
    miss = x.astype(np.float64)
    for word in words:
        miss -= count * word
    assert_below_one_ulp(name, x[np.argsort(np.abs(miss) / count)[:200]])


def test_the_worst_cancellation_in_each_binade(name, dtype):
    x = np.array(ORACLES[name].hard_inputs())
    assert_below_one_ulp(name, x[x <= np.finfo(dtype).max].astype(dtype))
