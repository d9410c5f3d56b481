"""What `fuse` cannot do, it refuses, and says what to write instead."""

import numpy as np
import pytest

import vecmath
from tests.graph.support import normal

X = normal((3, 4))
REFUSALS = (TypeError, ValueError)

UNTRACEABLE = {
    "if": (lambda x: x if x > 0 else -x, r"np\.where"),
    "and": (lambda x: (x > 0) and (x < 1), r"np\.where"),
    "captured array": (lambda x: x + X, "argument"),
    "captured array on the left": (lambda x: X + x, "argument"),
    "captured array in where": (lambda x: np.where(x > 0, x, X), "argument"),
    "unsupported ufunc": (lambda x: np.arctan(x), "arctan"),
    "unsupported function": (lambda x: np.cumsum(x), "cumsum"),
    "ufunc method": (lambda x: np.add.accumulate(x), "accumulate"),
    "indexing": (lambda x: x[1:], "argument"),
    "conversion to an array": (lambda x: np.asarray(x) + 1, "fuse"),
    "no result": (lambda x: None, "return"),
    "axis out of range": (lambda x: x.sum(axis=2), "axis 2"),
    "axis twice": (lambda x: x.sum(axis=(1, -1)), "axis"),
    "complex": (lambda x: x.astype(complex), "complex"),
}


@pytest.mark.parametrize(("function", "advice"), UNTRACEABLE.values(), ids=UNTRACEABLE)
def test_untraceable_code(function, advice):
    with pytest.raises(REFUSALS, match=advice):
        vecmath.fuse(function)(X)


@pytest.fixture(scope="module")
def add():
    fused = vecmath.fuse(lambda x, y: x + y)
    fused(X, X)  # so that the checks are seen to hold for a compiled pattern too
    fused(X, X, out=X.copy())
    return fused


def read_only(x):
    x.flags.writeable = False
    return x


BAD_CALLS = {
    "masked array": (np.ma.masked_less(X, 0), None, "mask"),
    "shapes": (normal((3, 5)), None, "broadcast"),
    "complex": (X.astype(complex), None, "complex"),
    "out of another shape": (X, np.empty((3, 5), np.float32), "shape"),
    "out too small": (X, np.empty((1, 4), np.float32), "shape"),
    "integer out": (X, np.empty((3, 4), np.int32), "int32"),
    "read-only out": (X, read_only(X.copy()), "read-only"),
    "out that is a list": (X, [0.0] * 12, "out"),
    "too many outs": (X, (X.copy(), X.copy()), "out"),
}


@pytest.mark.parametrize(("y", "out", "cause"), BAD_CALLS.values(), ids=BAD_CALLS)
def test_bad_arguments(add, y, out, cause):
    with pytest.raises(REFUSALS, match=cause):
        add(X, y, out=out)
    np.testing.assert_array_equal(add(X, X), 2 * X)


def test_a_reduction_names_the_option_that_it_lacks():
    with pytest.raises(TypeError, match=r"sum\(\.\.\., where=\.\.\.\).*np\.where"):
        vecmath.fuse(lambda x: x.sum(where=x > 0))(np.ones(3))


def test_a_python_integer_must_fit_the_type_that_it_takes():
    shifted, x = vecmath.fuse(lambda x, n: (x + n, x < n)), np.int8([1, 2])
    for _ in range(2):  # before and after the layout is known
        with pytest.raises(OverflowError, match="300 out of bounds for int8"):
            shifted(x, 300)
        assert shifted(x, 100)[0].tolist() == [101, 102]
