import numpy as np
import pytest
from ml_dtypes import bfloat16

import vecmath
from tests.support import assert_same_bits, run_python, varied

EVERY_VALUE = np.arange(1 << 16, dtype=np.uint16).view(bfloat16)
SOME = np.array([0.5, 1, 2.5], bfloat16)


def astype(x, dtype):
    with np.errstate(all="ignore"):
        return x.astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_to_bfloat16_rounds_once(dtype):
    lower = np.arange(0x7F80, dtype=np.uint16)
    values = np.append(lower.view(bfloat16).astype(np.float64), 2.0**128)
    ties = ((values[1:] + values[:-1]) / 2).astype(dtype)
    cases = [
        (values[:-1].astype(dtype), lower),
        (np.nextafter(ties, 0), lower),
        (ties, lower + lower % 2),
        (np.nextafter(ties, np.inf), lower + 1),
    ]
    for x, expected in cases:
        assert_same_bits(vecmath.to_bfloat16(x), expected.view(bfloat16))
        assert_same_bits(vecmath.to_bfloat16(-x), (expected | 0x8000).view(bfloat16))


def test_conversions_match_astype():
    nans = np.uint32([0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF]).view(np.float32)
    for x in (EVERY_VALUE, EVERY_VALUE.view(np.float16), varied(np.float32, 100_000), nans):
        assert_same_bits(vecmath.to_bfloat16(x), astype(x, bfloat16))
    assert_same_bits(vecmath.to_float32(EVERY_VALUE), astype(EVERY_VALUE, np.float32))
    assert_same_bits(vecmath.to_float16(EVERY_VALUE), astype(EVERY_VALUE, np.float16))


@pytest.mark.parametrize("other", [2, 2.0, *(np.ones(3, code) for code in "?bhefd"), SOME])
def test_promotion_is_numpy_s(other):
    assert vecmath.pow(SOME, other).dtype == np.power(SOME, other).dtype
    assert vecmath.pow(other, SOME).dtype == np.power(other, SOME).dtype


def test_dtype_chooses_the_loop():
    wide = SOME.astype(np.float32)
    assert_same_bits(vecmath.exp(SOME, dtype=np.float32), vecmath.exp(wide))
    assert_same_bits(vecmath.exp(wide, dtype=bfloat16), vecmath.exp(SOME))
    assert_same_bits(vecmath.pow(wide, wide, dtype=bfloat16), vecmath.pow(SOME, SOME))


def test_bad_types():
    for call in (
        lambda: vecmath.to_bfloat16(1j),
        lambda: vecmath.to_bfloat16(SOME, dtype=np.float32),
        lambda: vecmath.exp(1j, dtype=bfloat16),
    ):
        with pytest.raises(TypeError, match="ufunc"):
            call()


def test_imported_last_and_only_by_its_users():
    run_python("""
        import sys, numpy as np
        from vecmath import *
        assert exp(np.int16(1)).dtype == to_float32(1.0).dtype == np.float32
        assert "ml_dtypes" not in sys.modules
        from ml_dtypes import bfloat16
        # `out` must not decide the loop for later calls.
        exp(np.int8([1]), out=np.empty(1, bfloat16))
        assert exp(np.int8([1])).dtype == np.float16
        assert exp(bfloat16(1)).dtype == bfloat16
    """)


def test_to_bfloat16_imports_ml_dtypes_or_asks_for_it():
    printed = run_python("""
        import sys, vecmath
        sys.modules["ml_dtypes"] = None
        assert vecmath.exp(0) == 1
        try:
            vecmath.to_bfloat16(1.0)
        except ImportError as error:
            print(error)
        del sys.modules["ml_dtypes"]
        print(vecmath.to_bfloat16(1.0).dtype)
    """)
    assert printed == "vecmath.to_bfloat16 needs ml_dtypes: pip install ml_dtypes\nbfloat16"
