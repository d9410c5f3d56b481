"""`Graph`: the pointwise and reduction graphs of cuDNN's frontend, on the CPU."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .activation_methods import ActivationMethods
from .built import BuiltGraph
from .inference import Defaults, resolve
from .methods import Options, PointwiseMethods
from .modes import reduction_mode
from .tensors import Operation, Tensor, TypeLike, data_type, named_type

__all__ = ["Graph", "Tensor", "data_type", "reduction_mode"]


class Graph(PointwiseMethods, ActivationMethods):
    """A graph of pointwise operations and reductions, compiled as a whole.

    `io_data_type` is the default type of inputs and outputs, `intermediate_data_type` that of the
    other tensors, and `compute_data_type` that of arithmetic.

    >>> graph = vecmath.Graph(io_data_type=vecmath.data_type.FLOAT)
    >>> x = graph.tensor([2, 3])
    >>> y = graph.relu(x).set_output(True)
    >>> result = graph.build().execute({x: np.ones((2, 3), np.float32)})[y]
    """

    def __init__(
        self,
        name: str = "",
        io_data_type: TypeLike = None,
        intermediate_data_type: TypeLike = None,
        compute_data_type: TypeLike = None,
    ) -> None:
        self.name = name
        types = (io_data_type, intermediate_data_type, compute_data_type)
        self._defaults = Defaults(*map(named_type, types))
        self._tensors: list[Tensor] = []
        self._built: BuiltGraph | None = None

    def tensor(
        self,
        dim: Iterable[int],
        stride: Iterable[int] | None = None,
        data_type: TypeLike = None,
        name: str = "",
    ) -> Tensor:
        """Declare an input. `stride` counts elements, and is row-major by default."""
        tensor = Tensor(self, name or f"input_{len(self._tensors)}")
        self._tensors.append(tensor.set_dim(dim).set_stride(stride).set_data_type(data_type))
        return tensor

    def tensor_like(self, array: ArrayLike, name: str = "") -> Tensor:
        """Declare an input with the shape, strides and type of `array`."""
        array = np.asarray(array)
        stride = [step // array.itemsize for step in array.strides]
        return self.tensor(array.shape, stride, array.dtype, name)

    def reduction(self, input: Tensor, mode: reduction_mode, **options: Unpack[Options]) -> Tensor:
        """Reduce each axis on which the result's `set_dim` puts 1."""
        if not isinstance(mode, reduction_mode):
            raise TypeError(f"mode must be a member of vecmath.reduction_mode, not {mode!r}")
        return self._record(mode, [input], options)

    def build(self) -> Graph:
        """Validate and compile. A later change to the graph needs another `build`."""
        self._built = BuiltGraph(resolve(self._tensors, self._defaults))
        return self

    def execute(self, arrays: Mapping[Tensor, Any]) -> dict[Tensor, np.ndarray]:
        """Fill the outputs in `arrays`, allocate the missing ones, and return them all."""
        if self._built is None:
            raise RuntimeError("call build() after the graph's last change and before execute()")
        if type(arrays) is not dict and not isinstance(arrays, Mapping):
            raise TypeError(f"execute takes a dict of tensor: array, not {type(arrays).__name__}")
        return self._built.execute(arrays)

    def _record(
        self, mode: str | reduction_mode, operands: list[Tensor], options: Options, **numbers: Any
    ) -> Tensor:
        label = mode if isinstance(mode, str) else "reduction"
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"{label}() got an unexpected keyword argument {min(unknown)!r}")
        for operand in operands:
            if not isinstance(operand, Tensor):
                raise TypeError(
                    f"{label} takes tensors, not {type(operand).__name__}: declare it with "
                    "tensor() or tensor_like(), and give its values to execute()"
                )
            if operand.graph is not self:
                raise ValueError(f"{label}: {operand} belongs to another graph")
        compute_type = named_type(options.get("compute_data_type"))
        name = options.get("name") or f"{label}_{len(self._tensors)}"
        self._tensors.append(
            Tensor(self, name, Operation(mode, tuple(operands), numbers, compute_type))
        )
        self._built = None
        return self._tensors[-1]
