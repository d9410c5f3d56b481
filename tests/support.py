import ctypes
import mmap
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

FLOATS = [np.float16, np.float32, np.float64]


def run_python(code, check=True, **environment):
    """What a fresh interpreter prints, or with check=False the finished process."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith("_NUM_THREADS") and not name.startswith("NUMBA_CPU")
    }
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=inherited | environment,
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
        timeout=240,
    )
    if not check:
        return process
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def cases_folder(name):
    if "VECMATH_CASES" not in os.environ:
        pytest.skip("VECMATH_CASES does not name the folder of outside test cases")
    return Path(os.environ["VECMATH_CASES"]) / name


def bits(values):
    """The bits of floats, with every NaN the same."""
    values = np.asarray(values)
    with np.errstate(invalid="ignore"):
        canonical = np.where(np.isnan(values), np.array(np.nan, values.dtype), values)
    return canonical.view(f"u{values.dtype.itemsize}")


def assert_same_bits(actual, expected):
    assert np.asarray(actual).dtype == np.asarray(expected).dtype
    np.testing.assert_array_equal(bits(actual), bits(expected), strict=True)


def varied(dtype, size, seed=0):
    """Ordinary, large and special values, and random bits, shuffled together."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    kinds = [
        rng.normal(0, 1, size),
        rng.normal(0, 8, size),
        rng.normal(0, 300, size),
        rng.choice([0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan], size),
    ]
    kinds = [kind.astype(dtype) for kind in kinds]
    kinds.append(np.frombuffer(rng.bytes(size * dtype.itemsize), dtype))
    chosen = rng.choice(len(kinds), size, p=[0.35, 0.3, 0.1, 0.05, 0.2])
    return np.stack(kinds)[chosen, np.arange(size)]


def varied_arguments(ufunc, dtype, size):
    return [varied(dtype, size, seed) for seed in range(ufunc.nin)]


def guarded(values, at_end):
    """A copy with an unreadable page right after its end, or right before its start."""
    page = mmap.PAGESIZE
    size = values.nbytes + -values.nbytes % page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for offset in (0, page + size):
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + (size - values.nbytes if at_end else 0)
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy
