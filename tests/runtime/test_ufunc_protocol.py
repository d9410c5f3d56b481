import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import vecmath
from tests.support import FLOATS, assert_same_bits, varied, varied_arguments
from vecmath.functions import UFUNC_NAMES

pytestmark = pytest.mark.filterwarnings("error")
X = np.linspace(-3, 3, 3000, dtype=np.float32)


@pytest.mark.parametrize("name", UFUNC_NAMES)
def test_is_a_ufunc_that_pickles(name):
    function = getattr(vecmath, name)
    assert isinstance(function, np.ufunc)
    assert pickle.loads(pickle.dumps(function)) is function
    assert name in dir(vecmath)


def test_unknown_name():
    with pytest.raises(AttributeError, match="tanhh"):
        vecmath.tanhh  # noqa: B018


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefd"])
def test_types_promote_as_in_numpy(dtype):
    x = np.arange(2).astype(dtype)
    assert_same_bits(vecmath.tanh(x), vecmath.tanh(x.astype(np.tanh(x).dtype)))


@pytest.mark.parametrize("bad", [[1j], ["1"], np.array([1.0], object), None])
def test_other_types_are_refused(bad):
    with pytest.raises(TypeError, match="ufunc 'tanh' not supported"):
        vecmath.tanh(bad)


def test_scalars_lists_and_empty_arrays():
    assert type(vecmath.exp(0)) is np.float64
    assert type(vecmath.exp(np.float32(0))) is np.float32
    assert vecmath.exp([[0], [-np.inf]]).tolist() == [[1], [0]]
    assert vecmath.exp(np.empty((3, 0))).shape == (3, 0)


def test_out_where_and_dtype():
    out = np.full_like(X, 7)
    assert vecmath.tanh(X, out=out, where=X > 1) is out
    assert_same_bits(out, np.where(X > 1, vecmath.tanh(X), 7))
    assert_same_bits(vecmath.tanh(X, dtype=np.float64), vecmath.tanh(X.astype(np.float64)))


@given(st.data(), st.sampled_from(FLOATS), arrays.array_shapes(max_dims=3, max_side=40))
def test_any_layout(data, dtype, shape):
    base = varied(dtype, int(np.prod(shape))).reshape(shape)
    view = data.draw(arrays.basic_indices(shape, min_dims=1))
    order = data.draw(st.permutations(range(base[view].ndim)))
    x = base[view].transpose(order)
    expected = np.zeros_like(base)
    expected[view] = vecmath.gelu(base)[view]
    out = np.zeros_like(base)
    vecmath.gelu(x, out=out[view].transpose(order))
    assert_same_bits(out, expected)
    assert_same_bits(vecmath.gelu(x), vecmath.gelu(x.copy()))


@pytest.mark.parametrize("dtype", FLOATS)
def test_unaligned_swapped_and_broadcast(dtype):
    x = varied(dtype, 3000)
    unaligned = np.frombuffer(bytearray(b"\0" + x.tobytes()), dtype, offset=1)
    assert_same_bits(vecmath.erf(unaligned, out=unaligned), vecmath.erf(x))
    assert_same_bits(vecmath.erf(x.astype(x.dtype.newbyteorder())), vecmath.erf(x))
    assert_same_bits(vecmath.erf(np.broadcast_to(x[:1], 999)), vecmath.erf(x[:1]).repeat(999))


@pytest.mark.parametrize("size", [100, 3_000_000])
@pytest.mark.parametrize(
    ("source", "destination"),
    [
        np.s_[:, :],
        np.s_[1:, :-1],
        np.s_[:-1, 1:],
        np.s_[33:, :-33],
        np.s_[::-1, :],
        np.s_[::2, 1::2],
        np.s_[-2::-1, :0:-1],
    ],
)
def test_overlap(size, source, destination):
    x = np.random.default_rng(0).normal(size=size).astype(np.float32)
    expected = vecmath.tanh(x[source].copy())
    vecmath.tanh(x[source], out=x[destination])
    assert_same_bits(x[destination], expected)


@pytest.mark.parametrize("offset", [0, 1, 5])
def test_outputs_larger_than_the_caches(offset):
    out = np.zeros(3000 * 3000 + 16, np.float32)
    vecmath.tanh(np.tile(X, 3000), out=out[offset : offset - 16])
    assert_same_bits(out, np.pad(np.tile(vecmath.tanh(X), 3000), (offset, 16 - offset)))


def test_at():
    x = X.copy()
    vecmath.tanh.at(x, [0, 0, 1])
    assert x[:3].tolist() == [vecmath.tanh(vecmath.tanh(X[0])), vecmath.tanh(X[1]), X[2]]


def test_masked_arrays_pandas_and_xarray():
    masked = vecmath.sigmoid(np.ma.masked_greater(X, 0))
    assert (masked.mask == (X > 0)).all()
    assert_same_bits(masked.compressed(), vecmath.sigmoid(X[X <= 0]))
    frame = pd.DataFrame({"a": X[:2]}, index=["p", "q"])
    expected = pd.DataFrame({"a": vecmath.sigmoid(X[:2])}, index=["p", "q"])
    pd.testing.assert_frame_equal(vecmath.sigmoid(frame), expected)
    pd.testing.assert_series_equal(vecmath.sigmoid(frame.a), expected.a)
    xr.testing.assert_identical(vecmath.sigmoid(frame.a.to_xarray()), expected.a.to_xarray())


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UFUNC_NAMES)
def test_no_floating_point_warnings(name, dtype):
    function = getattr(vecmath, name)
    arguments = varied_arguments(function, dtype, 5000)
    with np.errstate(all="raise"):
        assert function(*arguments).shape == (5000,)
