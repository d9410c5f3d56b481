"""The SIMD value. Arithmetic on it computes nothing: it records an operation to lower later."""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

BOOL = np.dtype(np.bool_)
INT16, INT32, INT64 = np.dtype(np.int16), np.dtype(np.int32), np.dtype(np.int64)
FLOAT16, FLOAT32, FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)


class Vector:
    """Any number of lanes of one type. The lanes never see each other.

    Every float operation rounds once, as IEEE 754 says, and none is fused or reordered. Integers
    are signed and wrap. `==` is identity, so that values can be keys: compare with `equals`.
    """

    __slots__ = ("args", "detail", "dtype", "op")
    __array_ufunc__ = None  # so that `numpy scalar * vector` comes to __rmul__

    def __init__(self, op: str, dtype: np.dtype, *args: Vector, detail: Any = None) -> None:
        self.op = op
        self.dtype = dtype
        self.args = args
        self.detail = detail

    def like(self, other: Operand) -> Vector:
        """`other` as a vector of this type."""
        if not isinstance(other, Vector):
            return constant(other, self.dtype)
        if other.dtype != self.dtype:
            raise TypeError(f"operands of different types: {self.dtype} and {other.dtype}")
        return other

    @property
    def bits(self) -> Vector:
        """The same bits as an integer."""
        return self.view(f"i{self.dtype.itemsize}")

    def view(self, dtype: DTypeLike) -> Vector:
        return self if self.dtype == dtype else Vector("view", np.dtype(dtype), self)

    def astype(self, dtype: DTypeLike) -> Vector:
        """Convert as C does. A float must be in range to become an integer."""
        return self if self.dtype == dtype else Vector("convert", np.dtype(dtype), self)

    def _with(self, op: str, other: Operand) -> Vector:
        return Vector(op, self.dtype, self, self.like(other))

    def _compare(self, relation: str, other: Operand) -> Vector:
        return Vector("compare", BOOL, self, self.like(other), detail=relation)

    def __add__(self, other: Operand) -> Vector:
        return self._with("add", other)

    def __sub__(self, other: Operand) -> Vector:
        return self._with("subtract", other)

    def __mul__(self, other: Operand) -> Vector:
        return self._with("multiply", other)

    def __truediv__(self, other: Operand) -> Vector:
        return self._with("divide", other)

    def __and__(self, other: Operand) -> Vector:
        return self._with("and", other)

    def __or__(self, other: Operand) -> Vector:
        return self._with("or", other)

    def __xor__(self, other: Operand) -> Vector:
        return self._with("xor", other)

    def __lshift__(self, count: Operand) -> Vector:
        return self._with("shift_left", count)

    def __rshift__(self, count: Operand) -> Vector:
        """Shift zeros in. `shift_signed` copies the sign."""
        return self._with("shift_right", count)

    def shift_signed(self, count: Operand) -> Vector:
        return self._with("shift_signed", count)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Operand) -> Vector:
        return self.like(other) - self

    def __rtruediv__(self, other: Operand) -> Vector:
        return self.like(other) / self

    def __neg__(self) -> Vector:
        return Vector("negate", self.dtype, self)

    def __invert__(self) -> Vector:
        return Vector("invert", self.dtype, self)

    def __abs__(self) -> Vector:
        return Vector("fabs", self.dtype, self)

    def __lt__(self, other: Operand) -> Vector:
        return self._compare("<", other)

    def __le__(self, other: Operand) -> Vector:
        return self._compare("<=", other)

    def __gt__(self, other: Operand) -> Vector:
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> Vector:
        return self._compare(">=", other)

    def equals(self, other: Operand) -> Vector:
        return self._compare("==", other)

    def __bool__(self) -> bool:
        raise TypeError("lanes cannot branch apart: use select(condition, a, b)")


Operand = Vector | float | np.floating | np.integer


def constant(number: float | np.floating | np.integer, dtype: DTypeLike) -> Vector:
    """`number` in every lane, rounded to `dtype`."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        bits = int(np.array(number, dtype).view(f"u{dtype.itemsize}"))
    else:
        bits = int(number) % (1 << 8 * dtype.itemsize)
    return Vector("constant", dtype, detail=bits)


def argument(position: int, dtype: DTypeLike) -> Vector:
    """A value that the loop around the traced code supplies."""
    return Vector("argument", np.dtype(dtype), detail=position)


_Node = TypeVar("_Node", bound=Hashable)


def in_order(
    roots: Iterable[_Node],
    known: Container[_Node] = (),
    needs: Callable[[_Node], Iterable[_Node]] = operator.attrgetter("args"),
) -> Iterator[_Node]:
    """Each value that `roots` need and that is not `known`, once, after all that it needs."""
    seen: set[_Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, ready = stack.pop()
        if node in known:
            continue
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(list(needs(node))))
