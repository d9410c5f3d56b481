import numpy as np
from ml_dtypes import bfloat16

from tests.support import assert_same_bits
from vecmath_accuracy import assert_max_ulp

ALL_FLOATS = [np.float16, bfloat16, np.float32, np.float64]
ROW_FUNCTIONS = ["softmax", "log_softmax", "logsumexp", "layer_norm", "rms_norm", "sum", "mean"]


def normal(shape, dtype=np.float32, seed=0, scale=2):
    return np.asarray(np.random.default_rng(seed).normal(0, scale, shape)).astype(dtype)


def assert_near(actual, expected, max_ulps):
    """`expected` may be of a wider type. The shapes must be equal."""
    assert np.shape(actual) == np.shape(expected)
    assert_max_ulp(actual, expected, max_ulps)


def assert_identical(actual, expected):
    """The same type, shape and bits, for integers and booleans too."""
    if np.asarray(expected).dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected, strict=True)
    else:
        assert_same_bits(actual, expected)
