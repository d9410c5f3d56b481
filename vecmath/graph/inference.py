"""The shape, layout and types of each tensor of a `Graph`, worked out and checked."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..simd import FLOAT32, FLOAT64, INT32
from .modes import BOOLEAN_MODES, INTEGER_MODES, reduction_mode
from .tensors import Operation, Tensor, data_type, named_type

Shape = tuple[int, ...]
_NEED_AN_ELEMENT = (reduction_mode.MIN, reduction_mode.MAX, reduction_mode.AMAX)


class Defaults(NamedTuple):
    io: data_type | None
    intermediate: data_type | None
    compute: data_type | None


class Resolved(NamedTuple):
    shape: Shape
    stride: Shape | None
    dtype: np.dtype
    working: np.dtype
    """The type that its operation computes in."""

    def allocator(self) -> Callable[[], np.ndarray]:
        """Makes empty arrays of this layout."""
        if self.stride is None or math.prod(self.shape) == 0:
            return partial(np.empty, self.shape, self.dtype)
        strides = [step * self.dtype.itemsize for step in self.stride]
        reaches = [step * (size - 1) for step, size in zip(strides, self.shape, strict=True)]
        span = sum(map(abs, reaches)) + self.dtype.itemsize
        first = -sum(reach for reach in reaches if reach < 0)
        return lambda: np.ndarray(self.shape, self.dtype, np.empty(span, np.uint8), first, strides)


def resolve(tensors: Sequence[Tensor], defaults: Defaults) -> dict[Tensor, Resolved]:
    """`tensors` must be in the order of their making."""
    known: dict[Tensor, Resolved] = {}
    for tensor in tensors:
        operation, declared = tensor.operation, named_type(tensor.data_type)
        if operation is None:
            assert tensor.dim is not None
            shape = tensor.dim
            dtype = working = (declared or defaults.io or data_type.FLOAT).dtype
        else:
            operands = [known[operand] for operand in operation.operands]
            shape = _shape(tensor, operation, [operand.shape for operand in operands])
            compute = operation.compute_type or defaults.compute
            working = _working_type(tensor, operation, compute, [x.dtype for x in operands])
            declared = declared or (defaults.io if tensor.is_output else defaults.intermediate)
            dtype = declared.dtype if declared else working
        _check_stride(tensor, shape)
        known[tensor] = Resolved(shape, tensor.stride, dtype, working)
    return known


def _working_type(
    tensor: Tensor, operation: Operation, compute: data_type | None, operands: list[np.dtype]
) -> np.dtype:
    mode = operation.mode
    for limited, modes in ((data_type.INT32, INTEGER_MODES), (data_type.BOOLEAN, BOOLEAN_MODES)):
        if compute is limited and mode not in modes:
            raise TypeError(
                f"{tensor}: {mode} cannot compute in {limited.name}, which has only "
                f"{', '.join(sorted(modes))}; give it a float compute_data_type"
            )
    if compute in (data_type.HALF, data_type.BFLOAT16):
        return FLOAT32
    if compute and compute is not data_type.BOOLEAN:
        return compute.dtype
    # With no arithmetic type given, one that holds every operand exactly.
    values = set(operands[:2]) - {data_type.BOOLEAN.dtype}
    if values == {INT32} and mode in INTEGER_MODES:
        return INT32
    return FLOAT64 if values & {INT32, FLOAT64} else FLOAT32


def _shape(tensor: Tensor, operation: Operation, operands: list[Shape]) -> Shape:
    if isinstance(operation.mode, reduction_mode):
        return _reduced_shape(tensor, operation.mode, operands[0])
    try:
        shape = np.broadcast_shapes(*operands)
    except ValueError:
        listed = " and ".join(str(list(operand)) for operand in operands)
        raise ValueError(f"{tensor}: dims {listed} do not broadcast") from None
    if tensor.dim not in (None, shape):
        raise ValueError(f"{tensor} has dim {list(shape)}, but set_dim says {list(tensor.dim)}")
    axis = operation.numbers.get("axis")
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise ValueError(f"{tensor}: axis {axis} is out of range for dim {list(shape)}")
    return shape


def _reduced_shape(tensor: Tensor, mode: reduction_mode, source: Shape) -> Shape:
    dim = tensor.dim
    advice = f"call set_dim with its input's dim, {list(source)}, and 1 on each reduced axis"
    if dim is None or 1 not in dim:
        raise ValueError(f"{tensor} reduces no axis: {advice}")
    pairs = list(zip(dim, source, strict=False))
    if len(dim) != len(source) or any(size not in (1, whole) for size, whole in pairs):
        raise ValueError(f"{tensor} cannot have dim {list(dim)}: {advice}")
    if mode in _NEED_AN_ELEMENT and (1, 0) in pairs:
        raise ValueError(f"{tensor}: {mode.name} of an empty axis has no value")
    return dim


def _check_stride(tensor: Tensor, shape: Shape) -> None:
    if tensor.stride is None:
        return
    described = f"stride {list(tensor.stride)} with dim {list(shape)}"
    if len(tensor.stride) != len(shape):
        raise ValueError(f"{tensor} has {described}: their lengths differ")
    if tensor.is_output and 0 not in shape:
        reach = 0
        for step, size in sorted(zip(map(abs, tensor.stride), shape, strict=True)):
            if size > 1 and step <= reach:
                raise ValueError(f"{tensor} is an output, and {described} makes its axes overlap")
            reach += step * (size - 1)
