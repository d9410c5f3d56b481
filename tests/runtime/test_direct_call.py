"""Plain calls go round NumPy's dispatch. `casting=` sends the same call through it."""

import sys

import numpy as np
import pytest

import vecmath
from tests.support import FLOATS, assert_same_bits, varied

THROUGH_NUMPY = {"casting": "same_kind"}


@pytest.fixture(autouse=True)
def compiled():
    for dtype in FLOATS:
        x = np.ones(1, dtype)
        vecmath.tanh(x), vecmath.pow(x, x), vecmath.to_float16(x), vecmath.to_float32(x)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(1,), (7,), (3, 5, 2), (2048,), (2049,), (0,), (2, 0)])
@pytest.mark.parametrize("name", ["tanh", "pow", "to_float16", "to_float32"])
def test_both_ways_agree(name, shape, dtype):
    ufunc = getattr(vecmath, name)
    inputs = [varied(dtype, np.prod(shape), seed).reshape(shape) for seed in range(ufunc.nin)]
    expected = ufunc(*inputs, **THROUGH_NUMPY)
    assert_same_bits(ufunc(*inputs), expected)
    for call in (lambda out: ufunc(*inputs, out), lambda out: ufunc(*inputs, out=out)):
        out = np.zeros_like(expected)
        assert call(out) is out
        assert_same_bits(out, expected)


@pytest.mark.parametrize("shift", [-40, -1, 0, 1, 40])
def test_overlapping_output(shift):
    memory = varied(np.float32, 400)
    x, out = memory[100:300], memory[100 + shift : 300 + shift]
    expected = vecmath.tanh(x.copy())
    assert_same_bits(vecmath.tanh(x, out), expected)


def test_widening_over_its_own_input():
    out = np.linspace(1, 2, 200, dtype=np.float32)
    x = out.view(np.float16)[:200]
    expected = x.astype(np.float32)
    assert_same_bits(vecmath.to_float32(x, out), expected)


def test_what_numpy_must_decide():
    x = np.linspace(1, 2, 6, dtype=np.float32).reshape(2, 3)
    y = vecmath.tanh(x)
    assert type(vecmath.tanh(np.array(1, np.float32))) is np.float32
    assert type(vecmath.tanh(x.view(np.recarray))) is np.recarray
    assert_same_bits(vecmath.tanh(x.astype(">f4" if x.dtype.str[0] == "<" else "<f4")), y)
    assert_same_bits(vecmath.tanh(x, np.empty((2, 3))), y.astype(np.float64))
    assert_same_bits(vecmath.tanh(x, np.empty((3, 2), np.float32).T), y)
    assert_same_bits(vecmath.tanh(x, out=None), y)
    assert vecmath.pow(x[:1], x[:, :1].copy()).shape == (2, 3)
    assert vecmath.tanh(x, dtype=np.float64).dtype == np.float64
    with pytest.raises(ValueError, match="broadcast"):
        vecmath.tanh(x, np.empty((3, 2), np.float32))
    with pytest.raises(TypeError):
        vecmath.tanh(x, y, out=y)
    y.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        vecmath.tanh(x, y)


def test_no_reference_is_kept_or_lost():
    x = np.ones(5, np.float32)
    out = np.empty_like(x)
    before = [sys.getrefcount(item) for item in (x, out, x.dtype)]
    for _ in range(1000):
        vecmath.tanh(x), vecmath.tanh(x, out)
    after = [sys.getrefcount(item) for item in (x, out, x.dtype)]
    assert after[:2] == before[:2]
    assert abs(after[2] - before[2]) < 100  # the garbage collector may free other arrays
