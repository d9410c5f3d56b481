"""A result depends on its input alone."""

import json
import platform

import numpy as np
import pytest

from tests.support import FLOATS, assert_same_bits, run_python, varied_arguments
from vecmath.kernels import KERNELS
from vecmath.simd.jit import host_target
from vecmath.simd.loop import Evaluator
from vecmath.simd.targets import AVX2, AVX512

pytestmark = pytest.mark.filterwarnings("error")
on_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86-64")


@pytest.mark.parametrize("dtype", FLOATS)
def test_position_and_length(function, dtype):
    arguments = varied_arguments(function, dtype, 1500)
    whole = function(*arguments)
    for start, size in [(start, size) for start in range(9) for size in (*range(70), 1400)]:
        part = slice(start, start + size)
        assert_same_bits(function(*(x[part] for x in arguments)), whole[part])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neighbours(function, dtype):
    """Sorted inputs keep to the quick paths, and a special neighbour forces the general ones."""
    edges = KERNELS[function.__name__].edges(dtype).astype(dtype)
    beside_edges = [edges, np.nextafter(edges, dtype(0))]
    arguments = [
        np.sort(np.concatenate([x, *beside_edges]))
        for x in varied_arguments(function, dtype, 200_000)
    ]
    for special in (np.nan, -np.inf):
        mixed = [np.stack([x, np.full_like(x, special)], axis=1).ravel() for x in arguments]
        assert_same_bits(function(*mixed)[::2], function(*arguments))


@pytest.mark.parametrize("dtype", FLOATS)
def test_thread_count(function, dtype, set_threads):
    arguments = [np.tile(x, 300)[3:] for x in varied_arguments(function, dtype, 5001)]
    set_threads(1)
    alone = function(*arguments)
    for threads in (2, 5):
        set_threads(threads)
        assert_same_bits(function(*arguments), alone)


DIGESTS = """
    import hashlib, json, vecmath
    from tests.support import FLOATS, bits, varied_arguments
    from vecmath.functions import UFUNC_NAMES
    from vecmath.simd.jit import host_target
    digests = {}
    for function in (getattr(vecmath, name) for name in UFUNC_NAMES):
        for dtype in FLOATS:
            results = function(*varied_arguments(function, dtype, 20_001))
            digests[f"{function.__name__} {dtype}"] = hashlib.sha256(bits(results)).hexdigest()
    print(json.dumps([host_target().name, digests]))
"""


@on_x86
def test_every_target_that_this_machine_runs():
    host, expected = json.loads(run_python(DIGESTS))
    others = {"portable": {"NUMBA_CPU_NAME": "generic"}}
    if host == "avx512":
        others["avx2"] = {"NUMBA_CPU_NAME": "haswell"}
    for target, environment in others.items():
        assert json.loads(run_python(DIGESTS, **environment)) == [target, expected]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("vector_bytes", [16, 64])
def test_every_vector_width(function, dtype, vector_bytes):
    target = host_target()._replace(name="other width", vector_bytes=vector_bytes, registers=8)
    evaluate = Evaluator(KERNELS[function.__name__].trace(dtype), target)
    arguments = varied_arguments(function, dtype, 20_001)
    assert_same_bits(evaluate(*arguments), function(*arguments))


@on_x86
@pytest.mark.parametrize(
    ("name", "features", "target"),
    [("haswell", "", AVX2), ("skylake-avx512", "", AVX512), ("znver5", "-avx512f", AVX2)],
)
def test_numba_cpu_settings_choose_the_instructions(name, features, target):
    """Compiles without running, so that any x86-64 machine can check every target."""
    printed = run_python(
        """
        from vecmath.kernels import KERNELS
        from vecmath.simd.jit import host_target
        from vecmath.simd.loop import Evaluator
        print(host_target().name)
        for dtype in "fd":
            print(Evaluator(KERNELS["exp"].trace(dtype)).compiled.assembly())
        """,
        NUMBA_CPU_NAME=name,
        NUMBA_CPU_FEATURES=features,
    )
    assert printed.split()[0] == target.name
    fused = [line for line in printed.splitlines() if "vfmadd" in line]
    assert fused
    assert all(("zmm" if target == AVX512 else "ymm") in line for line in fused)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sets MXCSR through glibc's fenv_t")
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_flush_to_zero_is_ignored_and_kept():
    program = """
        import ctypes, hashlib, numpy as np, vecmath
        from tests.support import varied_arguments
        from vecmath.functions import UFUNC_NAMES
        libm, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        tiny = np.array([1e-40, -1e-45, -100, -720, -14.2, 1e-7] * 100_000)
        inputs = [tiny.astype(dtype) for dtype in "efd"] + [tiny * 1e-275]
        libm.fegetenv(mode)
        mode[7] |= {bits}
        libm.fesetenv(mode)
        digest = hashlib.sha256()
        for function in (getattr(vecmath, name) for name in UFUNC_NAMES):
            for x in inputs:
                digest.update(function(*[x] * function.nin))
        libm.fegetenv(mode)
        assert mode[7] & 0xE040 == {bits}
        print(digest.hexdigest())
    """
    flush_and_round_up = 0x8040 | 0x4000
    assert run_python(program.format(bits=flush_and_round_up)) == run_python(program.format(bits=0))
