"""Settings that the libraries read once, when they are imported."""

import os

# Overrides of OpenBLAS's own tuning, which would handicap NumPy.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
THREAD_COUNTS = (
    "VECMATH_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "PJRT_NPROC",  # the size of JAX's pool
)
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c",
    # NumPy's names from 2.4 on, then the earlier ones. It passes over those it does not know.
    "NPY_DISABLE_CPU_FEATURES": (
        "X86_V4 AVX512_ICL AVX512_SPR AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL"
    ),
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
#: These offer no way to hold them to AVX2.
NOT_HELD_TO_AVX2 = ("onnxruntime",)


def hold(threads: int, avx2: bool) -> None:
    """Hold every library to `threads`, and to AVX2 if asked. Call before importing NumPy."""
    for name in UNSET:
        os.environ.pop(name, None)
    os.environ.update(dict.fromkeys(THREAD_COUNTS, str(threads)), JAX_PLATFORMS="cpu")
    if avx2:
        os.environ.update(AVX2)
