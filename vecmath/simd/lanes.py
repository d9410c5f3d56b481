"""LLVM vectors of a chosen width: their types, and their ways to and from memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from llvmlite import ir

from .native import C_INT, FLAG, VOID, Function, Number, Scalar, literal

_FLOATS = {2: ir.HalfType(), 4: ir.FloatType(), 8: ir.DoubleType()}


def element_type(dtype: np.dtype) -> ir.Type:
    if dtype.kind == "f":
        return _FLOATS[dtype.itemsize]
    return FLAG if dtype.kind == "b" else ir.IntType(8 * dtype.itemsize)


def suffix(kind: ir.VectorType) -> str:
    """How a type is spelled in the name of an intrinsic."""
    return f"v{kind.count}{kind.element.intrinsic_name}"


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


class Lanes:
    """Emits vectors of `count` lanes into a function."""

    def __init__(self, code: Function, count: int) -> None:
        self.code = code
        self.builder = code.builder
        self.target = code.module.target
        self.count = count

    def type(self, dtype: np.dtype) -> ir.VectorType:
        return ir.VectorType(element_type(dtype), self.count)

    def constant(self, bits: int, dtype: np.dtype) -> ir.Value:
        element = FLAG if dtype.kind == "b" else ir.IntType(8 * dtype.itemsize)
        text = f"splat ({element} {bits})"
        if dtype.kind == "f":
            text = f"bitcast (<{self.count} x {element}> {text} to {self.type(dtype)})"
        return literal(self.type(dtype), text)

    def shuffle(self, a: ir.Value, b: ir.Value, picks: Iterable[int]) -> ir.Value:
        order = list(picks)
        return self.builder.shuffle_vector(a, b, ir.VectorType(C_INT, len(order))(order))

    def window(self, vector: ir.Value, first: int, count: int) -> ir.Value:
        """`count` lanes from `first` on. Those past the vector's end are undefined."""
        size = vector.type.count
        if (first, count) == (0, size):
            return vector
        picks = [min(lane, size) for lane in range(first, first + count)]
        return self.shuffle(vector, vector.type(ir.Undefined), picks)

    def concatenate(self, parts: Sequence[ir.Value]) -> ir.Value:
        """The last part is repeated, up to a power of two of them."""
        parts = [*parts, *[parts[-1]] * (_power_of_two(len(parts)) - len(parts))]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [self.shuffle(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def assemble(self, elements: Sequence[ir.Value]) -> ir.Value:
        vector = ir.VectorType(elements[0].type, self.count)(ir.Undefined)
        for lane, element in enumerate(elements):
            vector = self.builder.insert_element(vector, element, C_INT(lane))
        return vector

    def broadcast(self, element: ir.Value) -> ir.Value:
        first = self.assemble([element])
        return self.shuffle(first, first, [0] * self.count)

    def pack(self, uniform: Sequence[ir.Value]) -> ir.Value:
        """A short vector with one lane for each of these, in which all lanes are alike."""
        if all(vector is uniform[0] for vector in uniform):
            return self.shuffle(uniform[0], uniform[0], [0] * _power_of_two(len(uniform)))
        return self.concatenate([self.shuffle(vector, vector, [0]) for vector in uniform])

    def unpack(self, packed: ir.Value, count: int) -> list[ir.Value]:
        return [self.shuffle(packed, packed, [lane] * self.count) for lane in range(count)]

    def first(self, count: Number) -> ir.Value:
        """The mask of the lanes below `count`."""
        if isinstance(count, int):
            return ir.VectorType(FLAG, self.count)([lane < count for lane in range(self.count)])
        limit = self.broadcast(self.builder.trunc(count.value, C_INT))
        return self.builder.icmp_signed("<", limit.type(list(range(self.count))), limit)

    def all(self, masks: Sequence[ir.Value]) -> Scalar:
        mask = masks[0]
        for other in masks[1:]:
            mask = self.builder.and_(mask, other)
        name = f"llvm.vector.reduce.and.{suffix(mask.type)}"
        return self.code.scalar(self.code.intrinsic(name, FLAG, mask))

    def load(self, address: Scalar, dtype: np.dtype, mask: ir.Value | None = None) -> ir.Value:
        """Lanes outside the mask touch no memory, and are zero."""
        kind = self.type(dtype)
        if mask is None:
            return self.builder.load(address.value, typ=kind, align=1)
        name = f"llvm.masked.load.{suffix(kind)}.p0"
        return self.code.intrinsic(name, kind, address.value, C_INT(1), mask, kind(None))

    def store(self, address: Scalar, vector: ir.Value, mask: ir.Value | None = None) -> None:
        if mask is None:
            self.builder.store(vector, address.value, align=1)
        else:
            name = f"llvm.masked.store.{suffix(vector.type)}.p0"
            self.code.intrinsic(name, VOID, vector, address.value, C_INT(1), mask)

    def prefetch(self, address: Scalar) -> None:
        """A hint, which any address can take."""
        to_read, into_every_cache, as_data = C_INT(0), C_INT(3), C_INT(1)
        hint = to_read, into_every_cache, as_data
        self.code.intrinsic("llvm.prefetch.p0", VOID, address.value, *hint)

    def stream(self, address: Scalar, vector: ir.Value, dtype: np.dtype) -> None:
        """Store past the caches, at an address aligned to the vector. End with `finish_streams`."""
        store = self.builder.store(vector, address.value, align=self.count * dtype.itemsize)
        store.set_metadata("nontemporal", self.code.module.ir.add_metadata([C_INT(1)]))

    def finish_streams(self) -> None:
        if self.target.architecture == "x86_64":
            self.code.intrinsic("llvm.x86.sse.sfence", VOID)
