"""A kernel's declaration, from which its ufunc, tests, benchmarks and certificate follow."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..simd import FLOAT32, FLOAT64, Vector
from ..simd.trace import Trace


@dataclass(frozen=True)
class Kernel:
    """A function of float32 or float64 vectors, and what it promises."""

    definition: Callable[..., Vector]
    max_ulp: float
    bounds: tuple[float, float] | None = None
    odd: bool = False
    even: bool = False
    increasing: bool = False
    """It never decreases, in float32 and narrower types."""

    def __call__(self, *arguments: Vector) -> Vector:
        return self.definition(*arguments)

    @property
    def name(self) -> str:
        return self.definition.__name__

    @property
    def arity(self) -> int:
        return self.definition.__code__.co_argcount

    def trace(self, dtype: DTypeLike) -> Trace:
        """The operations behind results of this type. 16-bit results come from a wider trace."""
        working = np.dtype(dtype)
        if working.itemsize == 2:
            working = FLOAT64 if self.arity == 1 else FLOAT32
        return Trace.of(self.definition, [working] * self.arity)

    def fingerprint(self, dtype: DTypeLike) -> str:
        return self.trace(dtype).fingerprint()

    def edges(self, dtype: DTypeLike) -> np.ndarray:
        """The inputs at which a kernel of one argument changes piece or path."""
        from ..simd.paths import find_edges

        return find_edges(self.trace(dtype)) if self.arity == 1 else np.empty(0)

    def help(self) -> str:
        rounding = " 16-bit results are correctly rounded." if self.arity == 1 else ""
        arguments = ", ".join(["x"] * self.arity)
        return (
            f"{inspect.getdoc(self.definition)}\n\n"
            f"The error is below {self.max_ulp:g} ULP, with the same bits on every CPU."
            f"{rounding}\n\n"
            ">>> x = np.array([0.5, 2.0], np.float32)\n"
            f">>> y = vecmath.{self.name}({arguments})"
        )


KERNELS: dict[str, Kernel] = {}


def kernel(**promises: Any) -> Callable[[Callable[..., Vector]], Kernel]:
    def declare(definition: Callable[..., Vector]) -> Kernel:
        declared = KERNELS[definition.__name__] = Kernel(definition, **promises)
        return declared

    return declare
