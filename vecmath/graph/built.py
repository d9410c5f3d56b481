"""A validated `Graph` as one fused function, and the checks on the arrays that it is given."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..simd.value import BOOL
from .fusion import Fused
from .inference import Resolved
from .modes import COMPARISONS, FORMULAS, LOGICAL, REDUCTIONS, reduction_mode
from .tensors import Operation, Tensor
from .tracing import Traced, apply, coordinate, reduce


def _result(operation: Operation, resolved: Resolved, operands: list[Traced]) -> Traced:
    mode, working = operation.mode, resolved.working
    if isinstance(mode, reduction_mode):
        kind, term = REDUCTIONS[mode]
        axes = tuple(axis for axis, size in enumerate(resolved.shape) if size == 1)
        return reduce(apply(term, operands[0].astype(working), dtype=working), kind, axes, True)
    if mode == "gen_index":
        return coordinate(operands[0], operation.numbers["axis"] % len(resolved.shape))
    types = [BOOL if mode in LOGICAL else working] * 2 + [BOOL]  # a third operand is a mask
    return apply(
        partial(FORMULAS[mode], **operation.numbers),
        *(operand.astype(dtype) for operand, dtype in zip(operands, types, strict=False)),
        dtype=BOOL if mode in COMPARISONS or mode in LOGICAL else working,
    )


class BuiltGraph:
    def __init__(self, resolved: dict[Tensor, Resolved]) -> None:
        self.resolved = resolved
        self.outputs = [tensor for tensor in resolved if tensor.is_output]
        if not self.outputs:
            raise ValueError("the graph has no output: call set_output(True) on a result")
        needed = set(self.outputs)
        for tensor in reversed(resolved):
            if tensor in needed and tensor.operation:
                needed.update(tensor.operation.operands)
        self.needed = [tensor for tensor in resolved if tensor in needed]
        self.inputs = [tensor for tensor in self.needed if tensor.operation is None]
        self._slots = [
            (tensor, resolved[tensor].shape, resolved[tensor].dtype, resolved[tensor].allocator())
            for tensor in (*self.inputs, *self.outputs)
        ]
        self.fused = Fused(self._trace)
        # These show the compiler the declared layouts. Their memory is never touched.
        arrays = [allocate() for *_, allocate in self._slots]
        self.fused.prepare(*arrays[: len(self.inputs)], out=tuple(arrays[len(self.inputs) :]))

    def _trace(self, *inputs: Traced) -> tuple[Traced, ...]:
        values = dict(zip(self.inputs, inputs, strict=True))
        for tensor in self.needed:
            if operation := tensor.operation:
                resolved, operands = self.resolved[tensor], [values[x] for x in operation.operands]
                values[tensor] = _result(operation, resolved, operands).astype(resolved.dtype)
        return tuple(values[tensor] for tensor in self.outputs)

    def execute(self, given: Mapping[Tensor, Any]) -> dict[Tensor, np.ndarray]:
        arrays, results, unread = [], {}, len(given)
        for tensor, shape, dtype, allocate in self._slots:
            array = given.get(tensor)
            if array is None and tensor.is_output:
                array = allocate()
            else:
                unread -= 1
                if type(array) is not np.ndarray or array.shape != shape or array.dtype != dtype:
                    array = self._checked(tensor, array)
            if tensor.is_output:
                results[tensor] = array
            else:
                arrays.append(array)
        if unread:
            self._check_keys(given)
        self.fused(*arrays, out=tuple(results.values()))
        return results

    def _checked(self, tensor: Tensor, given: Any) -> np.ndarray:
        if given is None:
            raise ValueError(f"execute needs an array for the input {tensor}")
        if tensor.is_output and not isinstance(given, np.ndarray):
            raise TypeError(f"the output {tensor} needs a NumPy array, not {type(given).__name__}")
        array, resolved = np.asanyarray(given), self.resolved[tensor]
        if array.shape != resolved.shape:
            raise ValueError(
                f"{tensor} has dim {list(resolved.shape)}, but its array has shape {array.shape}"
            )
        if array.dtype.name != resolved.dtype.name:
            raise TypeError(f"{tensor} is {resolved.dtype}, but its array is {array.dtype}")
        return array

    def _check_keys(self, given: Mapping[Tensor, Any]) -> None:
        for key in given:
            if key not in self.resolved:
                raise ValueError(f"{key!r} is not a tensor of this graph")
            if key.operation and not key.is_output:
                raise ValueError(f"{key} is not stored: call set_output(True) on it before build()")
