"""The operations that kernels are made of. IEEE 754 fixes the result of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .value import Operand, Vector


def _alike(*operands: Operand) -> list[Vector]:
    first = next(operand for operand in operands if isinstance(operand, Vector))
    return [first.like(operand) for operand in operands]


def fma(a: Operand, b: Operand, c: Operand) -> Vector:
    """a·b + c, rounded once."""
    args = _alike(a, b, c)
    return Vector("fma", args[0].dtype, *args)


def sqrt(x: Vector) -> Vector:
    return Vector("sqrt", x.dtype, x)


def floor(x: Vector) -> Vector:
    return Vector("floor", x.dtype, x)


def remainder(x: Vector, y: Vector) -> Vector:
    """C's fmod, which is exact. It is a library call for each lane: keep it off the quick path."""
    return Vector("remainder", x.dtype, x, x.like(y))


def select(condition: Vector, a: Operand, b: Operand) -> Vector:
    """a where the condition holds, else b. One of them must be a vector, to give the type."""
    args = _alike(a, b)
    return Vector("select", args[0].dtype, condition, *args)


def shortcut(ordinary: Vector, quick: Vector, general: Vector) -> Vector:
    """`general`, which costs only `quick` while all the lanes in flight are `ordinary`.

    The two must have the same bits in every ordinary lane, or a result would depend on its
    neighbours. `general = select(ordinary, quick, ...)` is the sure way to that.
    """
    return Vector("shortcut", general.dtype, ordinary, general.like(quick), general)


def lesser(a: Operand, b: Operand) -> Vector:
    """a if a < b, else b: a NaN comes through as b, and is dropped as a."""
    a, b = _alike(a, b)
    return select(a < b, a, b)


def greater(a: Operand, b: Operand) -> Vector:
    """a if a > b, else b: a NaN comes through as b, and is dropped as a."""
    a, b = _alike(a, b)
    return select(a > b, a, b)


def clamp(x: Vector, low: Operand, high: Operand) -> Vector:
    """x held within [low, high]. NaN stays NaN."""
    return lesser(high, greater(low, x))


def is_nan(x: Vector) -> Vector:
    return ~x.equals(x)


def is_within(x: Vector, low: float, high: float) -> Vector:
    """low ≤ x < high, for positive limits, in one integer comparison."""
    first, end = x.like(low).detail, x.like(high).detail
    to_overflow = (1 << 8 * x.dtype.itemsize - 1) - end
    return x.bits + to_overflow > first + to_overflow - 1


def times_sign(value: Vector, x: Vector) -> Vector:
    """`value`, negated where x has its sign bit set."""
    return (value.bits ^ (x.bits & x.like(-0.0).bits)).view(value.dtype)


def polynomial(x: Vector, coefficients: Sequence[Operand] | np.ndarray) -> Vector:
    """Horner's rule. The constant term comes first."""
    total = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = fma(total, x, coefficient)
    return total


def mantissa_bits(x: Vector) -> int:
    """The stored bits of x's significand: 23 or 52."""
    return np.finfo(x.dtype).nmant


def rounding_shift(x: Vector, step: float = 1.0) -> float:
    """The number whose addition rounds to a multiple of `step`, and leaves it in the low bits."""
    return 1.5 * 2.0 ** mantissa_bits(x) * step
