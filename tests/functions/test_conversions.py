import numpy as np
import pytest

import vecmath
from tests.support import FLOATS, assert_same_bits, varied
from vecmath.simd import FLOAT32
from vecmath.simd.half import from_half_in_software, to_half_in_software
from vecmath.simd.loop import Evaluator
from vecmath.simd.trace import Trace

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def around_every_tie(dtype):
    halves = np.append(EVERY_HALF[:0x7C00].astype(dtype), dtype(65536))
    ties = (halves[1:] + halves[:-1]) / 2
    near = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    return np.concatenate([near, -near, varied(dtype, 100_000)])


def astype(x, dtype):
    with np.errstate(all="ignore"):
        return x.astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_to_float16_matches_astype(dtype):
    x = around_every_tie(dtype)
    assert_same_bits(vecmath.to_float16(x), astype(x, np.float16))


@pytest.mark.parametrize("dtype", FLOATS)
def test_to_float32_matches_astype(dtype):
    x = np.concatenate([astype(EVERY_HALF, dtype), varied(dtype, 100_000)])
    assert_same_bits(vecmath.to_float32(x), astype(x, np.float32))


def test_software_conversions_match_astype():
    x = around_every_tie(np.float32)
    narrow = Evaluator(Trace.of(to_half_in_software, [FLOAT32]))
    widen = Evaluator(Trace.of(from_half_in_software, [np.dtype(np.int16)]))
    assert_same_bits(narrow(x).view(np.float16), astype(x, np.float16))
    assert_same_bits(widen(EVERY_HALF.view(np.int16)), astype(EVERY_HALF, np.float32))


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (np.float64(1 + 2**-11 + 2**-30), 0x3C01),
        (np.float32(2**-25), 0x0000),
        (np.nextafter(np.float32(2**-25), np.float32(1)), 0x0001),
    ],
)
def test_rounds_once(x, expected):
    assert vecmath.to_float16(x).view(np.uint16) == expected


@pytest.mark.parametrize(
    "nan", [np.uint32(0x7F800001).view(np.float32), np.uint64(0x7FF << 52 | 1).view(np.float64)]
)
def test_nan_does_not_become_infinity(nan):
    assert np.isnan(vecmath.to_float16(nan))
