"""The work that each peer is asked to do."""

from dataclasses import dataclass

import numpy as np

from ..data import Array

#: The function name that stands for a conversion to the type of `out`.
CAST = "cast"


@dataclass(frozen=True)
class Job:
    """An elementwise function of some arrays. With no `out`, each call allocates its result."""

    function: str
    inputs: tuple[Array, ...]
    out: Array | None

    @property
    def dtype(self) -> np.dtype:
        """The type of the result."""
        return (self.inputs[0] if self.out is None else self.out).dtype

    @property
    def our_name(self) -> str:
        """The vecmath ufunc that does this job."""
        return f"to_{self.dtype.name}" if self.function == CAST else self.function

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the result."""
        return np.broadcast_shapes(*(array.shape for array in self.inputs))

    @property
    def in_place(self) -> bool:
        return self.out is not None and np.may_share_memory(self.out, self.inputs[0])

    @property
    def arguments(self) -> tuple[Array, ...]:
        """The positional arguments of a ufunc that does this job."""
        return self.inputs if self.out is None else (*self.inputs, self.out)
