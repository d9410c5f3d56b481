"""A program in one working type with its weights, run on arrays that are already in order."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from ..ir.expressions import Tensor
from ..runtime import launching
from ..runtime.compiling import compiling
from .description import Description
from .program import Program, translate
from .routine import Routine
from .schedule import schedule

_ROWS_THAT_SHARE_WEIGHTS = 4
_LARGEST_BATCHED_WORK = 1 << 24


class Code:
    """The routines of one program, which all its models share."""

    def __init__(self, program: Program) -> None:
        self.program, self.schedule = program, schedule(program)
        self.single = Routine(program, self.schedule, 1)

    @functools.cached_property
    def batched(self) -> Routine | None:
        """A routine for several rows at once, if that is quicker than one by one."""
        single = self.single
        if single.step_work > _LARGEST_BATCHED_WORK:
            return None
        across_lanes = Routine(self.program, self.schedule, single.lanes, single)
        if 2 * across_lanes.step_work < single.lanes * single.step_work:
            return across_lanes
        reads_matrix = any(
            statement.sums and access.tensor in single.weights and len(access.indices) > 1
            for statement in single.each_step
            for access in statement.accesses
        )
        if not reads_matrix:
            return None
        return Routine(self.program, self.schedule, _ROWS_THAT_SHARE_WEIGHTS, single)

    @functools.cached_property
    def preparation(self) -> list[Code]:
        """Programs of one step, whose readouts are what depends on the weights alone."""
        dtype, weights, once = self.program.dtype, list(self.program.weights), self.schedule.once
        if not (once or self.program.init):
            return []
        return [Code(Program(dtype, [], weights, [], [], [], [*once, *self.program.init]))]


@functools.cache
def code_for(description: Description, dtype: np.dtype) -> Code:
    return Code(translate(description, dtype))


class Executor:
    def __init__(self, code: Code, weights: Mapping[str, np.ndarray]) -> None:
        self.code, self.dtype = code, code.program.dtype
        self._packed: dict[Routine, tuple[list[int], list[np.ndarray]]] = {}
        with compiling():
            self.values: dict[Tensor, np.ndarray] = {
                weight: weights[weight.name].astype(self.dtype, copy=False)
                for weight in code.program.weights
            }
            """Of the weights, what is computed from them, and the states that have an `init`."""
            for preparation in code.preparation:
                tensors = preparation.program.outputs
                results = [np.empty(tensor.shape, self.dtype) for tensor in tensors]
                preparer = Executor(preparation, weights)  # owns the memory that the order reads
                (order,) = preparer.orders(1, 1, [0] * len(results))
                launching.launch(order, *results)
                self.values.update(zip(tensors, results, strict=True))
        self._addresses(code.single)

    def _addresses(self, routine: Routine) -> list[int]:
        """Of the routine, and then of the weights as it wants them."""
        if routine not in self._packed:
            with compiling():
                address, packed = routine.address, routine.weight_arrays(self.values)
            addresses = [address, *(array.ctypes.data for array in packed)]
            self._packed.setdefault(routine, (addresses, packed))
        return self._packed[routine][0]

    def empty_states(self, batch: tuple[int, ...]) -> list[np.ndarray]:
        """Arrays for the states, with the strides that the routines expect."""
        arrays = []
        for state, axis in zip(self.code.program.states, self.code.single.state_axes, strict=True):
            if axis is None:
                arrays.append(np.empty(batch + state.shape, self.dtype))
                continue
            shape = (*batch, *state.shape[:axis], *state.shape[axis + 1 :], state.shape[axis])
            order = list(range(len(shape)))
            order.insert(len(batch) + axis, order.pop())
            arrays.append(np.empty(shape, self.dtype).transpose(order))
        return arrays

    def initial_states(self, batch: tuple[int, ...]) -> list[np.ndarray]:
        arrays = self.empty_states(batch)
        for state, array in zip(self.code.program.states, arrays, strict=True):
            array[...] = self.values.get(state, 0)
        return arrays

    def orders(self, steps: int, rows: int, time_strides: Sequence[int]) -> list[np.ndarray]:
        """What to launch, in turn, on the inputs, outputs, old states and new states."""
        orders, done = [], 0
        batched = self.code.batched if rows >= _ROWS_THAT_SHARE_WEIGHTS else None
        for routine in (batched, self.code.single):
            if routine and (tiles := (rows - done) // routine.rows):
                address, *weights = self._addresses(routine)
                parameters = [steps, done, tiles, *time_strides, *weights]
                work = steps * tiles * routine.step_work
                orders.append(launching.order(address, parameters, work, tiles, routine.workspace))
                done += tiles * routine.rows
        return orders
