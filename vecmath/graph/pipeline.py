"""A traced function, compiled for one pattern of layouts, and its plan for given sizes."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..simd.jit import Compiled, host_target
from ..simd.native import Module
from ..simd.value import in_order
from .lane_types import is_float
from .nodes import Dimension, Layout, Node
from .stage_code import StageCode
from .stages import Array
from .staging import Staging
from .tracing import Traced, as_traced


class Static(NamedTuple):
    """An argument that is not traced: None, a bool or a string."""

    value: object


class Signature(NamedTuple):
    """What one compilation serves."""

    arguments: tuple[Layout | Static | type, ...]
    """A type stands for a Python number."""
    outputs: tuple[Layout | None, ...] | None
    in_place: bool


class Plan(NamedTuple):
    orders: list[np.ndarray]
    allocators: list[Callable[[], np.ndarray]]
    """For the outputs that were not given, and then the reductions' results."""
    must_fit: list[tuple[int, np.dtype]]
    """Arguments that are Python integers, each with a narrower type that it takes."""


class Pipeline:
    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self.arguments: list[Array] = []
        stand_ins = [*map(self._stand_in, signature.arguments)]
        returned = function(*stand_ins)
        traced = (x for x in stand_ins if isinstance(x, Traced))
        self.must_fit = [(k, dtype) for k, x in enumerate(traced) for dtype in x.must_fit]
        self.is_tuple = isinstance(returned, tuple | list)
        if returned is None or (self.is_tuple and not returned):
            raise TypeError("a fused function must return an array, or a tuple of them")
        results = [as_traced(x).node for x in (returned if self.is_tuple else [returned])]
        given = signature.outputs or (None,) * len(results)
        _check_outputs(results, given)
        nodes = list(in_order(results))
        self.reductions = [node for node in nodes if node.op == "reduce"]
        self.staging = Staging(self.arguments, results, given, signature.in_place)
        self.works_in_place = self.staging.has_one_shape and all(n.op != "view" for n in nodes)
        """Whether an output may be the very same array as an argument."""
        module = Module("graph", host_target())
        self.stages = [StageCode(module, self.staging, stage) for stage in self.staging.stages]
        compiled = Compiled(module)
        self.addresses = [compiled.address(stage.function) for stage in self.stages]

    def _stand_in(self, kind: Layout | Static | type) -> Any:
        if isinstance(kind, Static):
            return kind.value
        layout = Layout(np.dtype(kind), (), (), ()) if isinstance(kind, type) else kind
        dimensions = tuple(Dimension() if is_long else None for is_long in layout.long)
        node = Node("input", layout.dtype, dimensions, (), len(self.arguments), layout.order)
        self.arguments.append(Array.of(layout, dimensions))
        return Traced(node, weak=isinstance(kind, type))

    def _sizes(self, arguments: Sequence[np.ndarray]) -> dict[Dimension, int]:
        sizes: dict[Dimension, int] = {}
        for array, argument in zip(self.arguments, arguments, strict=True):
            for dimension, size in zip(array.dimensions, argument.shape, strict=True):
                if dimension and sizes.setdefault(dimension.root, size) != size:
                    shapes = " ".join(str(argument.shape) for argument in arguments)
                    raise ValueError(
                        f"operands could not be broadcast together with shapes {shapes}"
                    )
        for node in self.reductions:
            reduced = (node.args[0].dimensions[axis] for axis in node.detail.axes)
            if all(sizes[dimension.root] for dimension in reduced if dimension):
                continue
            if node.detail.name in ("max", "min"):
                raise ValueError(
                    f"zero-size array to reduction {node.detail.name}, which has no identity"
                )
            if node.detail.name == "mean":
                warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=5)
        for stage in self.stages:
            if stage.stage.parts:
                sizes[stage.stage.parts] = stage.shares(sizes)[1]
        return sizes

    def plan(self, arguments: Sequence[np.ndarray], outputs: Sequence[np.ndarray | None]) -> Plan:
        sizes, arrays, allocators = self._sizes(arguments), list(arguments), []
        for k, (_, layout, dimensions) in enumerate(self.staging.arrays[len(arguments) :]):
            shape = tuple(sizes[dimension.root] if dimension else 1 for dimension in dimensions)
            if (array := outputs[k] if k < len(outputs) else None) is None:
                allocators.append(_allocator(shape, layout))
                array = allocators[-1]()
            elif array.shape != shape:
                raise ValueError(f"out has the shape {array.shape}; expected {shape}")
            arrays.append(array)
        pairs = zip(self.stages, self.addresses, strict=True)
        orders = [stage.order(address, sizes, arrays) for stage, address in pairs]
        return Plan(orders, allocators, self.must_fit)


def _check_outputs(results: Sequence[Node], given: Sequence[Layout | None]) -> None:
    if len(given) != len(results):
        raise ValueError(f"out has {len(given)} array(s), but there are {len(results)} result(s)")
    for node, layout in zip(results, given, strict=True):
        if layout is None:
            continue
        if not (is_float(layout.dtype) or np.can_cast(node.dtype, layout.dtype, "same_kind")):
            raise TypeError(f"cannot cast a result of type {node.dtype} to out's {layout.dtype}")
        if layout.long != tuple(dimension is not None for dimension in node.dimensions):
            expected = ", ".join("n" if dimension else "1" for dimension in node.dimensions)
            raise ValueError(f"out has the wrong shape; expected the form ({expected})")


def _allocator(shape: tuple[int, ...], layout: Layout) -> Callable[[], np.ndarray]:
    if list(layout.order) == sorted(layout.order):
        return functools.partial(np.empty, shape, layout.dtype)
    order = [*(axis for axis in range(len(shape)) if axis not in layout.order), *layout.order]
    in_memory, back = [shape[axis] for axis in order], np.argsort(order).tolist()
    return lambda: np.empty(in_memory, layout.dtype).transpose(back)
