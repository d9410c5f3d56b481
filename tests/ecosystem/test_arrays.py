"""Huge, mapped, read-only, empty and many-dimensional arrays."""

import sys

import numpy as np
import pytest

import vecmath
from tests.ecosystem.support import CALLS
from tests.support import assert_same_bits

X = np.random.default_rng(0).normal(size=(12, 3, 5)).astype(np.float32)
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@each_call
def test_a_file_mapped_read_only(call, tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for array in (mapped, np.asarray(mapped)):
        assert_same_bits(call(array), call(X))


@pytest.mark.parametrize("function", [vecmath.tanh, vecmath.softmax])
def test_a_mapped_file_as_out(function, tmp_path):
    out = np.memmap(tmp_path / "y", X.dtype, "w+", shape=X.shape)
    assert function(X, out=out) is out
    function(X, out=np.asarray(out))  # a call with this layout is now remembered
    out.flush()
    assert_same_bits(np.fromfile(tmp_path / "y", X.dtype), function(X).ravel())
    with pytest.raises(ValueError, match="read-only"):
        function(X, out=np.asarray(np.memmap(tmp_path / "y", X.dtype, "r", shape=X.shape)))


@each_call
@pytest.mark.parametrize("empty", [np.s_[:0], np.s_[:, :0]], ids=["first", "second"])
def test_an_axis_of_length_zero(call, empty):
    assert_same_bits(call(X[empty]), call(X)[empty])


@pytest.mark.parametrize("name", ["ufunc", "fuse", "softmax"])
def test_32_dimensions(name):
    flat = np.random.default_rng(0).normal(size=(2,) * 8).astype(np.float32)[::-1].swapaxes(1, 5)
    spread = (None, None, None, slice(None)) * 8
    assert flat[spread].ndim == 32
    assert_same_bits(CALLS[name](flat[spread]), CALLS[name](flat.copy())[spread])


def test_a_recurrence_on_32_dimensions():
    index = {f"i{k}": 1 if k % 10 else 2 for k in range(30)}
    at = f"[{','.join(index)}]"
    cell = vecmath.Recurrence(
        index=index, inputs=[f"x{at}"], update=[f"s{at} = s{at} + x{at}"], readout=f"y{at} = s{at}"
    )
    x = np.arange(48, dtype=np.float32).reshape(3, 2, *index.values())
    assert_same_bits(cell.bind().run({"x": x})[0], x.cumsum(axis=0))


def test_a_sum_of_more_than_2_to_the_31_elements():
    x = np.broadcast_to(np.ones(1 << 12, np.float32), ((1 << 19) + 1, 1 << 12))
    assert vecmath.sum(x) == 2**31 + 2**12


@each_call
@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_elements_more_than_2_to_the_31_apart(call, tmp_path):
    far = np.memmap(tmp_path / "sparse", X.dtype, "w+", shape=(2, 1 << 28, 3, 5))[:, -1]
    far[...] = X[:2]
    assert_same_bits(call(far), call(X[:2]))
    (tmp_path / "sparse").unlink()
