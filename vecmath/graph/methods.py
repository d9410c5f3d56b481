"""`Graph`'s plain pointwise methods, spelled out so that editors can see their arguments."""

from __future__ import annotations

import abc
import operator
from typing import Any, TypedDict, Unpack

from .tensors import Tensor, TypeLike


class Options(TypedDict, total=False):
    """The keywords that every operation takes."""

    compute_data_type: TypeLike
    name: str


class Recorder(abc.ABC):
    @abc.abstractmethod
    def _record(
        self, mode: str, operands: list[Tensor], options: Options, **numbers: Any
    ) -> Tensor:
        """Add an operation to the graph, and return its result."""


class PointwiseMethods(Recorder):
    def add(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """a + b."""
        return self._record("add", [a, b], options)

    def sub(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """a - b."""
        return self._record("sub", [a, b], options)

    def mul(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """a·b."""
        return self._record("mul", [a, b], options)

    def div(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """a/b."""
        return self._record("div", [a, b], options)

    def add_square(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """a + b·b."""
        return self._record("add_square", [a, b], options)

    def logical_and(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where neither is zero, else 0."""
        return self._record("logical_and", [a, b], options)

    def logical_or(self, a: Tensor, b: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where either is not zero, else 0."""
        return self._record("logical_or", [a, b], options)

    def logical_not(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where the input is zero, else 0."""
        return self._record("logical_not", [input], options)

    def bias(self, input: Tensor, bias: Tensor, **options: Unpack[Options]) -> Tensor:
        """input + bias."""
        return self._record("add", [input, bias], options)

    def scale(self, input: Tensor, scale: Tensor, **options: Unpack[Options]) -> Tensor:
        """input·scale."""
        return self._record("mul", [input, scale], options)

    def min(self, input0: Tensor, input1: Tensor, **options: Unpack[Options]) -> Tensor:
        """The lesser one. A NaN operand is ignored."""
        return self._record("min", [input0, input1], options)

    def max(self, input0: Tensor, input1: Tensor, **options: Unpack[Options]) -> Tensor:
        """The greater one. A NaN operand is ignored."""
        return self._record("max", [input0, input1], options)

    def mod(self, input0: Tensor, input1: Tensor, **options: Unpack[Options]) -> Tensor:
        """The exact remainder, with the sign of input0, as C's fmod."""
        return self._record("mod", [input0, input1], options)

    def pow(self, input0: Tensor, input1: Tensor, **options: Unpack[Options]) -> Tensor:
        """input0 to the power input1."""
        return self._record("pow", [input0, input1], options)

    def cmp_eq(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input == comparison, else 0."""
        return self._record("cmp_eq", [input, comparison], options)

    def cmp_neq(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input != comparison, else 0."""
        return self._record("cmp_neq", [input, comparison], options)

    def cmp_gt(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input > comparison, else 0."""
        return self._record("cmp_gt", [input, comparison], options)

    def cmp_ge(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input >= comparison, else 0."""
        return self._record("cmp_ge", [input, comparison], options)

    def cmp_lt(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input < comparison, else 0."""
        return self._record("cmp_lt", [input, comparison], options)

    def cmp_le(self, input: Tensor, comparison: Tensor, **options: Unpack[Options]) -> Tensor:
        """1 where input <= comparison, else 0."""
        return self._record("cmp_le", [input, comparison], options)

    def identity(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The input, rounded to the result's type."""
        return self._record("identity", [input], options)

    def neg(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """-x."""
        return self._record("neg", [input], options)

    def abs(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """|x|."""
        return self._record("abs", [input], options)

    def ceil(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The least whole number that is not below x."""
        return self._record("ceil", [input], options)

    def floor(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The greatest whole number that is not above x."""
        return self._record("floor", [input], options)

    def sqrt(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """√x."""
        return self._record("sqrt", [input], options)

    def rsqrt(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """1/√x."""
        return self._record("rsqrt", [input], options)

    def reciprocal(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """1/x."""
        return self._record("reciprocal", [input], options)

    def exp(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """e^x."""
        return self._record("exp", [input], options)

    def log(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The natural logarithm."""
        return self._record("log", [input], options)

    def sin(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The sine, of radians."""
        return self._record("sin", [input], options)

    def cos(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The cosine, of radians."""
        return self._record("cos", [input], options)

    def tan(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The tangent, of radians."""
        return self._record("tan", [input], options)

    def erf(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The error function."""
        return self._record("erf", [input], options)

    def binary_select(
        self, input0: Tensor, input1: Tensor, mask: Tensor, **options: Unpack[Options]
    ) -> Tensor:
        """input0 where mask is not zero, else input1."""
        return self._record("binary_select", [input0, input1, mask], options)

    def gen_index(self, input: Tensor, axis: int, **options: Unpack[Options]) -> Tensor:
        """Each element's coordinate along `axis`."""
        return self._record("gen_index", [input], options, axis=operator.index(axis))
