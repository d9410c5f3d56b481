"""Indexed expressions: SIMD values whose leaves read tensors, such as sum(j, U[c,j]·h[j-1])."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..simd import INT64, Vector
from ..simd.value import in_order
from .folds import Fold

_ACCESSES = ("read", "stash")


@dataclass(frozen=True, eq=False)
class Index:
    name: str
    size: int
    """With `dynamic`, only a typical size: the real one is known at run time."""
    dynamic: bool = False


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: np.dtype
    axes: tuple[Index, ...]
    """The indices that give its shape."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)


class Subscript(NamedTuple):
    along: Index | None
    offset: int = 0


class Access(NamedTuple):
    tensor: Tensor
    subscripts: tuple[Subscript, ...]

    @property
    def indices(self) -> tuple[Index, ...]:
        return tuple(dict.fromkeys(index for index, _ in self.subscripts if index))

    def read(self) -> Vector:
        """The element, or +0 outside the tensor."""
        return Vector("read", self.tensor.dtype, detail=self)


def volume(indices: Iterable[Index]) -> int:
    return math.prod(index.size for index in indices)


def temporary(dtype: np.dtype, indices: Iterable[Index]) -> Access:
    """A new tensor with an axis for each of the indices, at those indices."""
    axes = tuple(indices)
    return Access(Tensor("temporary", dtype, axes), tuple(map(Subscript, axes)))


class Assignment(NamedTuple):
    target: Access
    value: Vector


class Reduction(NamedTuple):
    """How a `reduce` goes through its terms. That order is all that its bits depend on."""

    fold: Fold
    indices: tuple[Index, ...]
    """They run upward, the last one fastest."""
    partials: int = 1
    """Term k of the last index goes to partial result k mod this power of two. The upper half of
    the partials is then merged into the lower until one is left."""

    @property
    def is_across_lanes(self) -> bool:
        """Whether the partials fill the widest vector. No loop around it may then be spread."""
        return self.partials >= 16


def reduce(reduction: Reduction, *terms: Vector) -> Vector:
    return Vector("reduce", reduction.fold.result_type(terms), *terms, detail=reduction)


def index_value(index: Index, dtype: np.dtype) -> Vector:
    wide = index.dynamic or index.size > 1 << 30
    return Vector("index", INT64 if wide else np.dtype(np.int32), detail=index).astype(dtype)


def call(function: Callable[..., Vector], *arguments: Vector) -> Vector:
    """A costly function, kept as one operation so that a schedule can move it."""
    return Vector("call", arguments[0].dtype, *arguments, detail=function)


def stash(target: Access, value: Vector) -> Vector:
    """`value`, which is also stored whenever it is computed."""
    return Vector("stash", value.dtype, value, detail=target)


def reads(roots: Iterable[Vector]) -> list[Access]:
    return [node.detail for node in in_order(roots) if node.op == "read"]


def accesses(roots: Iterable[Vector]) -> list[Access]:
    """The reads, and what is stashed."""
    return [node.detail for node in in_order(roots) if node.op in _ACCESSES]


def rewrite(
    roots: Sequence[Vector], rule: Callable[[Vector, Vector], Vector] = lambda old, new: new
) -> list[Vector]:
    """Rebuild from the leaves up, with equal operations made one.

    The rule gets each node, and the same on its rewritten operands, and gives what replaces it.
    """
    replaced: dict[Vector, Vector] = {}
    distinct: dict[object, Vector] = {}
    for node in in_order(roots):
        args = tuple(replaced[arg] for arg in node.args)
        key = (node.op, node.dtype, args, node.detail)
        if key not in distinct:
            distinct[key] = rule(node, Vector(node.op, node.dtype, *args, detail=node.detail))
        replaced[node] = distinct[key]
    return [replaced[root] for root in roots]


def with_accesses(roots: Sequence[Vector], replace: Callable[[Access], Access]) -> list[Vector]:
    def rule(_: Vector, node: Vector) -> Vector:
        if node.op in _ACCESSES:
            node.detail = replace(node.detail)
        return node

    return rewrite(roots, rule)


class FreeIndices(dict[Vector, frozenset[Index]]):
    """The indices that each value depends on, worked out when asked for."""

    def __missing__(self, root: Vector) -> frozenset[Index]:
        for node in in_order([root], self):
            free: frozenset[Index] = frozenset().union(*(self[arg] for arg in node.args))
            match node.op:
                case "read" | "stash":
                    free = free.union(node.detail.indices)
                case "index":
                    free = frozenset([node.detail])
                case "reduce":
                    free = free.difference(node.detail.indices)
            self[node] = free
        return self[root]
