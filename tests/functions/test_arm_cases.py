"""The directed cases of Arm's optimized-routines."""

import numpy as np
import pytest

import vecmath
from tests.support import assert_same_bits, cases_folder
from vecmath.kernels import KERNELS
from vecmath_accuracy import ulp

# Arm has these for one type only, or not at all.
FILES = "exp expf tanh tanhf erf erff erfc erfcf expm1 expm1f".split()
FILES += "sinf cosf tanf".split()
FILES += "log logf log1p log1pf pow powf".split()


def parse(text, dtype):
    """The value, and the fraction of an ULP by which the true magnitude exceeds it."""
    size = dtype.itemsize
    digits = text.replace(".", "")
    value = np.array(int(digits[: 2 * size], 16), f"u{size}").view(dtype)[()]
    return value, float.fromhex(f"0.{digits[2 * size :]}0")


def is_signalling(value):
    quiet_bit = 1 << np.finfo(value.dtype).nmant - 1
    return np.isnan(value) and not int(value.view(f"u{value.itemsize}")) & quiet_bit


@pytest.mark.parametrize("file", FILES)
def test_cases(file):
    name = file if file in KERNELS else file.removesuffix("f")
    dtype = np.dtype(np.float64 if file == name else np.float32)
    lines = (cases_folder("arm") / f"{file}.tst").read_text().splitlines()
    cases = [dict(f.split("=") for f in line.split()) for line in lines if line.startswith("func")]
    assert cases
    for case in cases:
        inputs = [parse(case[key], dtype)[0] for key in ("op1", "op2") if key in case]
        if name == "pow" and any(map(is_signalling, inputs)):
            continue
        want, beyond = parse(case["result"], dtype)
        got = getattr(vecmath, name)(*inputs)
        if np.isfinite(want) and (want or beyond):
            error = (got - want) / ulp(want) - np.copysign(beyond, want)
            assert abs(error) < KERNELS[name].max_ulp, case
        else:
            assert_same_bits(got, want)
