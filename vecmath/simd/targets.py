"""The instruction sets that we tune for. They differ in speed, never in results."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Target(NamedTuple):
    name: str
    architecture: str
    vector_bytes: int
    registers: int
    converts_half: bool

    def lanes(self, dtype: np.dtype) -> int:
        return self.vector_bytes // dtype.itemsize


AVX512 = Target("avx512", "x86_64", 64, 32, converts_half=True)
AVX2 = Target("avx2", "x86_64", 32, 16, converts_half=True)
NEON = Target("neon", "aarch64", 16, 32, converts_half=True)

_AVX2_FEATURES = {"avx", "avx2", "fma", "f16c"}
_AVX512_FEATURES = _AVX2_FEATURES | {"avx512f", "avx512dq", "avx512bw", "avx512vl"}


def choose_target(triple: str, features: set[str]) -> Target:
    """The best target for an LLVM triple and the CPU features that may be used."""
    architecture = triple.split("-")[0]
    if architecture in ("aarch64", "arm64"):
        return NEON
    if features >= _AVX512_FEATURES:
        return AVX512
    if features >= _AVX2_FEATURES:
        return AVX2
    return Target("portable", architecture, 16, 16, converts_half=False)
