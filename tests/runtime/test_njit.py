"""Inside a user's @njit code, the functions give the ufuncs' bits."""

import re

import numba
import numpy as np
import pytest

import vecmath
from tests.support import assert_same_bits, run_python, varied, varied_arguments
from vecmath import tanh


@numba.njit
def new_tanh(x):
    return vecmath.tanh(x)


@numba.njit
def tanh_into(x, out):
    return tanh(x, out=out)


@numba.njit
def new_pow(x, y):
    return vecmath.pow(x, y)


def calls_vector_function(compiled):
    return re.search(r"vecmath\.\w+\.float\d+\.x(2|4|8|16)\b", *compiled.inspect_asm().values())


def scalar_loop(function, **options):
    def unary(out, x):
        for i in numba.prange(out.size):
            out[i] = function(x[i])

    def binary(out, x, y):
        for i in numba.prange(out.size):
            out[i] = function(x[i], y[i])

    return numba.njit(unary if function.nin == 1 else binary, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scalar_loop_is_vectorised_and_ignores_fastmath(function, dtype):
    loop = scalar_loop(function, fastmath=True)
    arguments = varied_arguments(function, dtype, 3000)
    out = np.empty(3000, dtype)
    for length in (1, 13, 3000):  # Short loops call the scalar function, or a narrower one.
        for first in range(0, 3000, length):
            loop(*(x[first : first + length] for x in (out, *arguments)))
        assert_same_bits(out, function(*arguments))
    assert calls_vector_function(loop)


def test_lone_scalar():
    lone = numba.njit(lambda x: tanh(x))
    assert lone(0.5) == tanh(0.5)
    assert not calls_vector_function(lone)


def test_layouts():
    x = varied(np.float32, 6000).reshape(10, 20, 30)
    columns = x.T
    for view in (x, columns, x[::2, 1:, ::-3], x[:, :, :1], x[:, 2:7], x[:0], np.array(x[0, 0, 0])):
        assert_same_bits(new_tanh(view), tanh(view))
    assert new_tanh(columns).flags.f_contiguous


@pytest.mark.parametrize(
    ("source", "target"),
    [np.s_[:, :], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[::-1, :], np.s_[5:6, :], np.s_[::2, 1::2]],
)
def test_out_may_overlap(source, target):
    memory = varied(np.float64, 2000)
    expected = memory.copy()
    tanh(memory[source], out=expected[target])
    tanh_into(memory[source], memory[target])
    assert_same_bits(memory, expected)


def test_out_of_another_type_or_order():
    x = varied(np.float32, 600).reshape(20, 30).T
    for out in (np.empty((30, 20)), np.empty_like(x)):
        tanh_into(x, out)
        assert_same_bits(out, tanh(x).astype(out.dtype))


@pytest.mark.parametrize("x", [3, np.int16(3), np.arange(5, dtype=np.int16), np.arange(5)])
def test_integers_are_promoted(x):
    result = new_tanh(x)
    assert np.array_equal(result, tanh(x))
    assert np.isscalar(x) or result.dtype == tanh(x).dtype


def test_two_arguments_broadcast():
    x, y = abs(varied(np.float32, 600)).reshape(20, 30), varied(np.float64, 30)
    for arguments in ((x, y), (x.T, 2.5)):
        assert_same_bits(new_pow(*arguments), vecmath.pow(*arguments))
    with pytest.raises(ValueError, match="broadcast"):
        new_pow(x, y[:7])


def test_bad_arguments():
    with pytest.raises(numba.TypingError, match="takes real numbers or arrays, not complex128"):
        new_tanh(1j)
    with pytest.raises(numba.TypingError, match="out must be a writable float array"):
        tanh_into(np.ones(3), np.ones(3, int))
    with pytest.raises(ValueError, match="broadcast"):
        tanh_into(np.ones(3), np.ones(4))


MODULE = """
import numba, vecmath

@numba.njit(cache=True, fastmath=True)
def rows(x, out):
    for i in range(len(x)):
        vecmath.exp(x[i], out[i])

@numba.njit(cache=True)
def inner(x):
    return vecmath.erf(x)

@numba.njit(cache=True)
def outer(x):
    return inner(x)

@numba.njit(cache=True, parallel=True)
def parallel(x, out):
    for i in numba.prange(x.size):
        out[i] = vecmath.tanh(inner(x[i]))

@numba.njit(cache=True, parallel=True)
def parallel_rows(x, out):
    for i in numba.prange(len(x)):
        vecmath.exp(x[i], out[i])

@numba.vectorize(cache=True)
def vectorized(x):
    return vecmath.gelu(x)
"""

USE = """
    import sys
    sys.path.insert(0, {folder!r})
    import user, numpy as np, vecmath
    from tests.support import assert_same_bits, varied
    x = np.tile(varied(np.float32, 4096), (2, 256))
    outs = np.zeros((3, *x.shape), x.dtype)
    user.parallel_rows(x, outs[0])
    user.rows(x, outs[1])
    user.parallel(x[0], outs[2, 0])
    with np.errstate(all="ignore"):
        assert_same_bits(user.vectorized(x), vecmath.gelu(x))
    assert_same_bits(outs[:2], [vecmath.exp(x)] * 2)
    assert_same_bits(outs[2, 0], vecmath.tanh(vecmath.erf(x[0])))
    print([len(f.stats.cache_hits) for f in (user.rows, user.parallel, user.parallel_rows)])
"""


def test_cache_serves_another_process(tmp_path):
    (tmp_path / "user.py").write_text(MODULE)
    program = USE.format(folder=str(tmp_path))
    assert run_python(program, VECMATH_NUM_THREADS="2") == "[0, 0, 0]"
    # `outer` is compiled around an `inner` from the cache, and then loaded without it.
    outer = "user.outer(x[0, 0]) == vecmath.erf(x[0, 0])"
    assert run_python(f"{program}    assert {outer}", VECMATH_NUM_THREADS="2") == "[1, 1, 1]"
    alone = program.split("    outs =")[0] + f"    print({outer}, len(user.outer.stats.cache_hits))"
    assert run_python(alone) == "True 1"


def test_ufunc_made_before_numba_is_imported():
    program = """
        from vecmath import erf
        import numba
        print(numba.njit(lambda x: erf(x))(0.5) == erf(0.5))
    """
    assert run_python(program) == "True"
