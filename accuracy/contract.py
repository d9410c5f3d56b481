"""What a function promises, and the bridge to the kernels that declare it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .formats import FORMATS, Format


@dataclass(frozen=True)
class Contract:
    """The bound and the properties that an audit checks. Special values are always checked."""

    max_ulp: float = 1.0
    """Every error must be strictly below this."""
    bounds: tuple[float, float] | None = None
    odd: bool = False
    even: bool = False
    increasing: bool = False
    correctly_rounded: bool = False


def kernels() -> dict[str, Any]:
    from vecmath.kernels import KERNELS

    return KERNELS


def kernel_named(name: str) -> Any:
    if name not in kernels():
        raise ValueError(f"unknown function {name!r}; choose from: {', '.join(kernels())}")
    return kernels()[name]


def ufunc_of(kernel: Any) -> np.ufunc:
    import vecmath

    return getattr(vecmath, kernel.name)


def formats_of(kernel: Any) -> list[Format]:
    """The types that the kernel's ufunc returns unchanged."""
    ufunc = ufunc_of(kernel)
    return [
        fmt
        for fmt in FORMATS.values()
        if ufunc(*[np.empty(0, fmt.dtype)] * kernel.arity).dtype == fmt.dtype
    ]


def contract_of(kernel: Any, fmt: Format, ours: bool = True) -> Contract:
    """Other libraries are held to the same bound and properties, but not to correct rounding."""
    return Contract(
        max_ulp=kernel.max_ulp,
        # A true value within the bounds may round to a result that is just outside them.
        bounds=kernel.bounds and tuple(map(float, fmt.cast(kernel.bounds))),
        odd=kernel.odd,
        even=kernel.even,
        increasing=kernel.increasing and fmt.width <= 32,
        correctly_rounded=ours and fmt.width == 16 and kernel.arity == 1,
    )


def can_sweep(arity: int, fmt: Format) -> bool:
    return arity == 1 and fmt.width <= 32
