import signal

import numpy as np
import pytest

from tests.support import run_python
from vecmath.runtime.compiling import compiling
from vecmath.runtime.ufuncs import Signature, make_ufunc
from vecmath.simd import FLOAT32
from vecmath.simd.trace import Trace


def test_import_loads_no_compiler():
    code = "import sys, vecmath; dir(vecmath); print({'numba', 'llvmlite'} & set(sys.modules))"
    assert run_python(code) == "set()"


def doubling_that_first(mishap):
    mishaps = [mishap]

    def tracer(signature):
        if mishaps:
            mishaps.pop()()
        return Trace.of(lambda x: x * 2, [FLOAT32])

    with compiling():
        return make_ufunc("double", "", 1, [Signature(FLOAT32, FLOAT32)], tracer)


INPUTS = [np.ones(3, "f"), np.ones(100_000, "f"), np.ones((3, 50_000), "f")[:, :30_000]]


@pytest.mark.parametrize("x", INPUTS)
def test_an_error_reaches_the_caller_and_the_next_call_works(x):
    double = doubling_that_first(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        double(x)
    assert (double(x) == 2).all()


@pytest.fixture
def handler():
    """Python's own for Ctrl-C, which a background job starts without."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield signal.default_int_handler
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.parametrize("x", INPUTS)
def test_ctrl_c_reaches_the_caller_and_the_next_call_works(x, handler):
    double = doubling_that_first(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        double(x)
    assert (double(x) == 2).all()
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.parametrize("delay", [0.02, 0.1, 0.2, 0.3])
def test_ctrl_c_at_any_moment_of_the_first_call(delay):
    printed = run_python(f"""
        import _thread, signal, threading, time, numpy as np, vecmath
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer({delay}, _thread.interrupt_main).start()
            vecmath.gelu(np.ones(10))
            for _ in range(2000):
                time.sleep(0.01)
        except KeyboardInterrupt:
            print("interrupted", vecmath.gelu(np.array([50.0])))
    """)
    assert printed == "interrupted [50.]"
