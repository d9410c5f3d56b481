"""Fused code stays inside its arrays, and allocates nothing of their size."""

import sys
import tracemalloc

import numpy as np
import pytest

import vecmath
from tests.graph.support import normal
from tests.support import run_python


def scaled_gate(x, y):
    z = vecmath.tanh(x + 1) * vecmath.sigmoid(y)
    return z / abs(z).max(axis=-1, keepdims=True)


def centred_exponential(x, y):
    z = vecmath.exp(x - y)
    return z - z.mean(axis=0)


FUSED_GATE, FUSED_CENTRED = vecmath.fuse(scaled_gate), vecmath.fuse(centred_exponential)
CALLS = {
    "rows": lambda x, y, out: FUSED_GATE(x, y, out=out),
    "columns": lambda x, y, out: FUSED_CENTRED(x, y, out=out),
    "strided": lambda x, y, out: FUSED_GATE(x[:, ::-1], y, out=out),
    "softmax": lambda x, y, out: vecmath.softmax(x, out=out),
    "softmax in place": lambda x, y, out: vecmath.softmax(x, out=x),
    "layer_norm": lambda x, y, out: vecmath.layer_norm(x, out=out),
    "sum": lambda x, y, out: vecmath.sum(x),
}


@pytest.mark.parametrize("shape", [(2000, 1000), (2, 1_000_000)], ids=str)
@pytest.mark.parametrize("name", CALLS)
def test_no_intermediate_has_the_size_of_the_input(name, shape):
    x, y, out = normal(shape), np.ones(shape, np.float32), np.empty(shape, np.float32)
    CALLS[name](x[:, :99].copy(), y[:, :99].copy(), out[:, :99].copy())  # compiles
    tracemalloc.start()
    try:
        CALLS[name](x, y, out)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    column_sums = 8 * shape[1] if name == "columns" else 0  # float64
    assert peak < column_sums + x.nbytes / 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_nothing_outside_an_array_is_touched():
    printed = run_python("""
        import numpy as np, vecmath
        from tests.graph.support import assert_identical, normal
        from tests.support import guarded

        @vecmath.fuse
        def function(x, keep, row):
            z = np.where(keep, x + row, 0)
            return z, z > 0, z.sum(axis=0), vecmath.softmax(z)

        shapes = [(rows, columns) for rows in (2, 17) for columns in (*range(2, 36), 129, 1031)]
        for dtype, step in [(np.float32, 1), (np.float16, 1), (np.float64, 3)]:
            for rows, columns in shapes:
                x = normal((rows, step * (columns - 1) + 1), dtype)
                expected = function(x[:, ::step], x[:, ::step] > -1, x[0, ::step])
                for at_end in (True, False):
                    inputs = [guarded(array, at_end)[..., ::step] for array in (x, x > -1, x[0])]
                    outputs = tuple(guarded(np.zeros_like(array), at_end) for array in expected)
                    for ours, theirs in zip(function(*inputs, out=outputs), expected):
                        assert_identical(ours, theirs)
        print("untouched")
    """)
    assert printed == "untouched"
