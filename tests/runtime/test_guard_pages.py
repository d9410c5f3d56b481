import sys

import pytest

from tests.support import run_python


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_nothing_outside_an_array_is_touched():
    printed = run_python("""
        import numpy as np, vecmath
        from tests.support import FLOATS, assert_same_bits, guarded, varied_arguments
        from vecmath.functions import UFUNC_NAMES
        for function in (getattr(vecmath, name) for name in UFUNC_NAMES):
            for dtype in FLOATS:
                arguments = varied_arguments(function, dtype, 1100)
                expected = function(*arguments)
                for at_end in (True, False):
                    *inputs, out = (guarded(x, at_end) for x in (*arguments, expected * 0))
                    for size in (*range(1, 70), 1099):
                        for step in (1, 2, 3):
                            part = np.s_[-size::step] if at_end else np.s_[:size:step]
                            function(*(x[part] for x in inputs), out=out[part])
                            assert_same_bits(out[part], expected[part])
                    backward = function(*(x[::-1] for x in inputs), out=out)
                    assert_same_bits(backward, expected[::-1])
        print("untouched")
    """)
    assert printed == "untouched"


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_the_guard_page_catches_an_overrun():
    overrun = """
        import numpy as np
        from tests.support import guarded
        np.lib.stride_tricks.as_strided(guarded(np.ones(3), at_end=True), (4,)).sum()
    """
    assert run_python(overrun, check=False).returncode < 0
