"""A `Graph`'s tensors, their types, and the operations that make them."""

from __future__ import annotations

import enum
import importlib
import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .modes import reduction_mode

if TYPE_CHECKING:
    from .builder import Graph


class data_type(enum.Enum):
    """The element types of a `Graph`. The matching NumPy dtypes may stand in for them."""

    HALF = "float16"
    BFLOAT16 = "bfloat16"
    FLOAT = "float32"
    DOUBLE = "float64"
    INT32 = "int32"
    BOOLEAN = "bool"

    @property
    def dtype(self) -> np.dtype:
        if self is data_type.BFLOAT16:
            importlib.import_module("ml_dtypes")  # it tells NumPy this name
        return np.dtype(self.value)


TypeLike: TypeAlias = data_type | DTypeLike | None


def named_type(given: TypeLike) -> data_type | None:
    if given is None or isinstance(given, data_type):
        return given
    try:
        return data_type(np.dtype(given).name)
    except (TypeError, ValueError):
        choices = ", ".join(member.name for member in data_type)
        raise TypeError(f"{given!r} is not a Graph data type: use one of {choices}") from None


def _integers(what: str, values: Iterable[int]) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, values))
    except TypeError:
        raise TypeError(f"{what} must be a sequence of integers, not {values!r}") from None


class Operation(NamedTuple):
    mode: str | reduction_mode
    operands: tuple[Tensor, ...]
    numbers: Mapping[str, Any]
    compute_type: data_type | None


class Tensor:
    """An input of a `Graph`, or the result of one of its operations. The setters chain."""

    def __init__(self, graph: Graph, name: str, operation: Operation | None = None) -> None:
        self.graph = graph
        self.name = name
        self.operation = operation
        # What the user declared. `build` works out whatever is None.
        self.dim: tuple[int, ...] | None = None
        self.stride: tuple[int, ...] | None = None
        self.data_type: TypeLike = None
        self.is_output = False

    def __repr__(self) -> str:
        return f"<tensor {self.name!r}>"

    def _changed(self) -> Tensor:
        self.graph._built = None
        return self

    def set_output(self, is_output: bool = True) -> Tensor:
        """Have `execute` store this tensor. The others never reach memory as a whole."""
        if is_output and self.operation is None:
            raise ValueError(f"{self} is an input: make graph.identity() of it the output")
        self.is_output = bool(is_output)
        return self._changed()

    def set_dim(self, dim: Iterable[int]) -> Tensor:
        """Declare the shape. A reduction's result must, with 1 on each reduced axis."""
        sizes = _integers("dim", dim)
        if any(size < 0 for size in sizes):
            raise ValueError(f"dim cannot hold a negative size: {list(sizes)}")
        self.dim = sizes
        return self._changed()

    def set_stride(self, stride: Iterable[int] | None) -> Tensor:
        """Declare the layout, in elements. None is row-major."""
        self.stride = None if stride is None else _integers("stride", stride)
        return self._changed()

    def set_data_type(self, data_type: TypeLike) -> Tensor:
        """Declare the type that this tensor's values are rounded to."""
        self.data_type = named_type(data_type)
        return self._changed()

    def set_name(self, name: str) -> Tensor:
        """Name this tensor in error messages."""
        self.name = name
        return self
