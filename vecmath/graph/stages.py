"""What a graph becomes: stages, and the arrays that they read and write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..ir.expressions import (
    Access,
    Assignment,
    Index,
    Subscript,
    Tensor,
)
from ..simd import Vector
from .lane_types import for_storing, loaded, stored
from .nodes import Dimension, Dimensions, Layout

Indices = tuple[Index | None, ...]


class Array(NamedTuple):
    """An argument, an output or a reduction's result."""

    tensor: Tensor
    layout: Layout
    dimensions: Dimensions

    @classmethod
    def of(cls, layout: Layout, dimensions: Dimensions) -> Array:
        axes = tuple(Index("axis", 1, dynamic=True) for _ in dimensions)
        return cls(Tensor("array", stored(layout.dtype), axes), layout, dimensions)

    @classmethod
    def new(cls, dtype: np.dtype, dimensions: Dimensions, order: Sequence[int]) -> Array:
        long = tuple(dimension is not None for dimension in dimensions)
        return cls.of(Layout(dtype, long, tuple(order), (True,) * len(order)), dimensions)

    def at(self, indices: Indices) -> Access:
        moving = (index if k in self.layout.order else None for k, index in enumerate(indices))
        return Access(self.tensor, tuple(map(Subscript, moving)))

    def read(self, indices: Indices) -> Vector:
        return loaded(self.at(indices).read(), self.layout.dtype)

    def assign(self, indices: Indices, value: Vector) -> Assignment:
        return Assignment(self.at(indices), for_storing(value, self.layout.dtype))


@dataclass
class Stage:
    loops: list[Index]
    spread: bool
    """Whether the last loop runs across the lanes. If not, the reductions inside do."""
    assignments: list[Assignment] = field(default_factory=list)
    parts: Dimension | None = None
    """For a reduction to one number, which has no loop: how many parts are reduced separately."""
