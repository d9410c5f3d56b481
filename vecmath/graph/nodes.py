"""A graph of whole arrays, whose sizes are unknown until it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..ir.folds import Fold
from ..simd import Vector
from ..simd.value import in_order


class Dimension:
    """An unknown size other than 1. Broadcasting joins those that must be equal."""

    def __init__(self) -> None:
        self._joined: Dimension | None = None

    @property
    def root(self) -> Dimension:
        dimension = self
        while dimension._joined:
            dimension = dimension._joined
        return dimension

    def join(self, other: Dimension) -> None:
        if other.root is not self.root:
            other.root._joined = self.root


Dimensions = tuple[Dimension | None, ...]
"""None stands for a size of 1."""


class Layout(NamedTuple):
    """All that compiled code knows of an array."""

    dtype: np.dtype
    long: tuple[bool, ...]
    """For each axis, whether its size is other than 1."""
    order: tuple[int, ...]
    """The axes that move through memory, the slowest first."""
    dense: tuple[bool, ...]
    """For each of those, whether its stride is just the extent of what is faster."""

    @classmethod
    def of(cls, array: np.ndarray) -> Layout:
        shape, strides = array.shape, array.strides
        moving = [k for k, size in enumerate(shape) if size != 1 and (strides[k] or not array.size)]
        order = sorted(moving, key=lambda axis: -abs(strides[axis]))
        extents = [*(shape[axis] * strides[axis] for axis in order[1:]), array.itemsize]
        dense = (not array.size or strides[a] == e for a, e in zip(order, extents, strict=False))
        return cls(array.dtype, tuple(size != 1 for size in shape), tuple(order), tuple(dense))


@dataclass(frozen=True, eq=False)
class Node:
    """`op` is input, constant, size, coordinate, pointwise, view or reduce."""

    op: str
    dtype: np.dtype
    dimensions: Dimensions = ()
    args: tuple[Node, ...] = ()
    detail: Any = None
    order: tuple[int, ...] = ()
    """The best order of its long axes in loops, outermost first. Those left out do not matter."""

    @property
    def long_axes(self) -> list[int]:
        """All of them, in that order."""
        rest = (k for k, size in enumerate(self.dimensions) if size and k not in self.order)
        return [*rest, *self.order]


class Reducing(NamedTuple):
    """The detail of a `reduce`, which keeps its axes at size 1."""

    axes: frozenset[int]
    fold: Fold
    of_results: Fold
    """For the results of the parts of a long array."""
    name: str


def pointwise(function: Callable[..., Vector], args: Sequence[Node], dtype: np.dtype) -> Node:
    rank = max((len(arg.dimensions) for arg in args), default=0)
    dimensions: list[Dimension | None] = [None] * rank
    for arg in args:
        for axis, dimension in enumerate(arg.dimensions, start=rank - len(arg.dimensions)):
            if dimension and (earlier := dimensions[axis]):
                earlier.join(dimension)
            dimensions[axis] = dimensions[axis] or dimension
    orders = [tuple(axis + rank - len(arg.dimensions) for axis in arg.order) for arg in args]
    order = max(orders, key=len, default=())
    if any(not set(other) <= set(order) for other in orders):
        order = tuple(sorted(set().union(*orders)))
    return Node("pointwise", dtype, tuple(dimensions), tuple(args), function, order)


def view(source: Node, axes: Sequence[int | None]) -> Node:
    """With those of the source's axes, and a new one for each None. Only 1s may be left out."""
    dimensions = tuple(None if axis is None else source.dimensions[axis] for axis in axes)
    order = tuple(axes.index(axis) for axis in source.order)
    return Node("view", source.dtype, dimensions, (source,), tuple(axes), order)


def reduction(source: Node, reducing: Reducing, dtype: np.dtype) -> Node:
    kept = (None if k in reducing.axes else size for k, size in enumerate(source.dimensions))
    order = tuple(axis for axis in source.order if axis not in reducing.axes)
    return Node("reduce", dtype, tuple(kept), (source,), reducing, order)


def reduced_axes(node: Node) -> list[int]:
    return [axis for axis in node.args[0].long_axes if axis in node.detail.axes]


def is_along_rows(node: Node) -> bool:
    """Whether it reduces its operand's innermost axis."""
    return any(axis in node.detail.axes for axis in node.args[0].long_axes[-1:])


def shape_of(node: Node) -> tuple[Dimension | None, ...]:
    return tuple(dimension and dimension.root for dimension in node.dimensions)


def region(top: Node) -> list[Node]:
    """The pointwise operations of its own shape that lead straight to `top`."""

    def is_inside(node: Node) -> bool:
        return node.op == "pointwise" and shape_of(node) == shape_of(top)

    below = in_order([top], needs=lambda node: node.args if is_inside(node) else ())
    return list(filter(is_inside, below))
