"""float16 and bfloat16 results are correctly rounded, however they come about."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import vecmath
from tests.support import assert_same_bits, varied
from vecmath.kernels import KERNELS
from vecmath.runtime.precision import every_result, function_trace
from vecmath.simd.loop import Evaluator
from vecmath.simd.targets import AVX512, NEON
from vecmath_accuracy import correctly_rounded

EVERY_INPUT = np.arange(1 << 16, dtype=np.uint16)
both_types = pytest.mark.parametrize("dtype", [np.dtype(np.float16), np.dtype(bfloat16)], ids=str)


@both_types
@pytest.mark.parametrize("name", sorted(name for name in KERNELS if KERNELS[name].arity == 1))
def test_correctly_rounded(name, dtype):
    function, x = getattr(vecmath, name), EVERY_INPUT.view(dtype)
    table = every_result(KERNELS[name], dtype).view(dtype)
    assert_same_bits(function(x), table)
    shuffled = np.random.default_rng(0).permutation(x.size)
    assert_same_bits(function(x[shuffled]), table[shuffled])

    # Besides a sample, the inputs at which rounding twice goes wrong.
    with np.errstate(all="ignore"):
        twice = function(x.astype(np.float32)).astype(dtype)
        hard = np.flatnonzero((twice != table) & ~np.isnan(table))
    sample = np.concatenate([shuffled[:150], hard[:: len(hard) // 20 + 1]])
    assert_same_bits(table[sample], correctly_rounded(name, x[sample]))


@both_types
@pytest.mark.parametrize(("target", "is_table"), [(AVX512, False), (NEON, True)])
def test_only_wide_vectors_compute(dtype, target, is_table):
    trace = function_trace(KERNELS["exp"], 1, dtype, target)
    assert (trace.result.op == "column") == is_table
    found = Evaluator(trace)(EVERY_INPUT.view(np.int16))
    assert_same_bits(found.view(dtype), vecmath.exp(EVERY_INPUT.view(dtype)))


@both_types
def test_pow_rounds_its_float32_result(dtype):
    x, y = (varied(np.float32, 20_000, seed) for seed in range(2))
    with np.errstate(all="ignore"):
        x, y = x.astype(dtype), y.astype(dtype)
        expected = vecmath.pow(x, y, dtype=np.float32).astype(dtype)
    assert_same_bits(vecmath.pow(x, y), expected)
