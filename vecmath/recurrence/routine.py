"""A program as one native function: the whole loop over time, for tiles of a batch's rows."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..ir.emitter import Frame, Nest, emit_nest
from ..ir.expressions import Access, Assignment, Index, Subscript, Tensor, volume, with_accesses
from ..ir.memory import Position, Storage
from ..runtime import launching
from ..simd.jit import Compiled, host_target
from ..simd.native import POINTER, Function, Module, Scalar
from . import planning
from .packing import Pack, is_worth_packing
from .planning import Statement
from .program import Program
from .schedule import Schedule

_LONGEST_BLOCK = 64
_BLOCK_BYTES = 1 << 18
_LARGEST_LOCAL, _ALL_LOCALS = 1 << 10, 1 << 14
_FIRST_LEVEL_CACHE = 1 << 15

STEPS, FIRST_ROW, TILES, TIME_STRIDES = range(4)
"""The parameters. The strides of the inputs and outputs are followed by the packs' addresses.

The arrays are the inputs, the outputs, the old states and the new states.
"""


def _dense_strides(tensor: Tensor, contiguous: int | None, unit: int = 1) -> tuple[list[int], int]:
    """Strides in bytes, and the whole size, with the contiguous axis padded to `unit` elements."""
    strides, size = [0] * len(tensor.axes), tensor.dtype.itemsize
    for axis in sorted(range(len(strides)), key=lambda axis: (axis != contiguous, -axis)):
        strides[axis] = size
        size *= tensor.shape[axis] + (-tensor.shape[axis] % unit if axis == contiguous else 0)
    return strides, size


class Routine:
    """Planned on creation, and compiled when `address` is first asked for."""

    def __init__(
        self, program: Program, schedule: Schedule, rows: int, single: Routine | None = None
    ) -> None:
        """A routine for several rows at once takes the layout of the states from the `single`."""
        self.program, self.rows, self.target = program, rows, host_target()
        self.row = Index("row", rows)
        ahead = [statement.target.tensor for statement in schedule.ahead]
        step_bytes = rows * program.dtype.itemsize * sum(volume(tensor.axes) for tensor in ahead)
        block = max(4, min(_LONGEST_BLOCK, _BLOCK_BYTES // max(step_bytes, 1)) // 4 * 4)
        self.time = Index("time", block, dynamic=True)
        self.timed = {*program.inputs, *program.outputs, *ahead}
        self.weights = {*program.weights, *(part.target.tensor for part in schedule.once)}
        self.batched: dict[Tensor, Tensor] = {}

        self.ahead = [Statement(self._batch(part), ()) for part in schedule.ahead]
        self.each_step = [Statement(self._batch(part), [self.time]) for part in schedule.each_step]
        self.streams = [self._batched(tensor) for tensor in (*program.inputs, *program.outputs)]
        self.states = [self._batched(state) for state in program.states]
        self.locals = [tensor for tensor in self.batched.values() if tensor not in self.streams]
        given = {tensor: _last_long_axis(tensor) for tensor in self.streams}
        self.lanes = self.target.lanes(program.dtype)
        self.plan = planning.plan(self.ahead + self.each_step, given, {*self.locals}, self.lanes)
        self.step_work = sum(
            statement.cost(spread, self.plan.layouts, self.lanes)
            // (block if k < len(ahead) else 1)
            for k, (statement, spread) in enumerate(self._statements())
        )
        self.state_axes: list[int | None] = (
            single.state_axes
            if single
            else [axis - 1 if (axis := self.plan.layouts[state]) else None for state in self.states]
        )
        """Each state's contiguous axis. Callers' arrays have it too, to save transposing."""
        self.packs: list[Pack] = []
        self.raw_weights: list[Tensor] = []
        self.workspace = 0

    def _statements(self) -> list[tuple[Statement, Index | None]]:
        return list(zip(self.ahead + self.each_step, self.plan.spreads, strict=True))

    def _batched(self, tensor: Tensor) -> Tensor:
        if tensor not in self.batched:
            leading = (self.time, self.row) if tensor in self.timed else (self.row,)
            self.batched[tensor] = Tensor(tensor.name, tensor.dtype, leading + tensor.axes)
        return self.batched[tensor]

    def _batch(self, statement: Assignment) -> Assignment:
        def batched(access: Access) -> Access:
            if access.tensor in self.weights:
                return access
            leading = [Subscript(self.time)] if access.tensor in self.timed else []
            row = Subscript(self.row if self.rows > 1 else None)
            return Access(self._batched(access.tensor), (*leading, row, *access.subscripts))

        return Assignment(batched(statement.target), *with_accesses([statement.value], batched))

    def _nest(self, statement: Statement, spread: Index | None) -> tuple[Nest, int]:
        """Its loops, reading packs for weights, and the bytes of those."""
        nest = planning.nest(statement, spread, (self.time, self.row), self.target)
        summed = [index for reduction in reversed(statement.sums) for index in reduction.indices]
        first = len(self.packs)

        def packed(access: Access) -> Access:
            if access.tensor not in self.weights:
                return access
            if not is_worth_packing(access):
                self.raw_weights.append(access.tensor)
                return access
            self.packs.append(Pack.of(access, nest, summed, spread))
            return self.packs[-1].packed

        target, value = statement.assignment
        nest = nest._replace(assignments=[Assignment(target, *with_accesses([value], packed))])
        return nest, sum(
            math.prod(pack.shape) for pack in self.packs[first:]
        ) * value.dtype.itemsize

    @functools.cached_property
    def address(self) -> int:
        self.packs, self.raw_weights, self.workspace = [], [], 0
        nests = [self._nest(statement, spread) for statement, spread in self._statements()]
        module = Module("recurrence", self.target)
        with module.function("run", launching.BODY) as code:
            parameters, arrays, workspace, part, parts = code.parameters
            tiles = parameters.word(TILES).load()
            storage = self._local_storage(code, workspace) | self._weight_storage(parameters)
            with code.range(tiles * part // parts, tiles * (part + 1) // parts) as tile:
                row = parameters.word(FIRST_ROW).load() + tile * self.rows
                states = arrays.word(len(self.streams))
                self._copy_states(Frame(storage, {}, {}), states, row, inward=True)
                self._emit_steps(storage, nests, parameters, arrays, row)
                new_states = states.word(len(self.states))
                self._copy_states(Frame(storage, {}, {}), new_states, row, inward=False)
        return Compiled(module).address(code)

    def _local_storage(self, code: Function, workspace: Scalar) -> dict[Tensor, Storage]:
        storage, on_stack = {}, 0
        for tensor in self.locals:
            strides, size = _dense_strides(tensor, self.plan.layouts[tensor], self.lanes)
            if size <= _LARGEST_LOCAL and on_stack + size <= _ALL_LOCALS:
                start = code.stack(size, zeroed=True)
                on_stack += size
            else:
                start = workspace + self.workspace
                self.workspace += size + -size % 64
            storage[tensor] = Storage(start, tuple(strides), self.plan.layouts[tensor] is not None)
        return storage

    def _weight_storage(self, parameters: Scalar) -> dict[Tensor, Storage]:
        count, first = len(self.packs) + len(self.raw_weights), TIME_STRIDES + len(self.streams)
        starts = (parameters.word(first + k).load(POINTER) for k in range(count))
        storage = {pack.packed.tensor: pack.storage(next(starts)) for pack in self.packs}
        for weight in self.raw_weights:
            storage[weight] = Storage(next(starts), tuple(_dense_strides(weight, None)[0]))
        return storage

    def weight_arrays(self, weights: Mapping[Tensor, np.ndarray]) -> list[np.ndarray]:
        """Those whose addresses end the parameters. For after compiling."""
        packed = [pack.fill(weights[pack.source.tensor]) for pack in self.packs]
        return packed + [np.ascontiguousarray(weights[weight]) for weight in self.raw_weights]

    def _copy_states(self, frame: Frame, arrays: Scalar, row: Scalar, inward: bool) -> None:
        for k, (state, axis) in enumerate(zip(self.states, self.state_axes, strict=True)):
            outside = Tensor(state.name, state.dtype, state.axes)
            strides, _ = _dense_strides(outside, None if axis is None else axis + 1)
            start = arrays.word(k).load(POINTER) + row * strides[0]
            source, target = (outside, state) if inward else (state, outside)
            subscripts = tuple(Subscript(i if i.size > 1 else None) for i in state.axes)
            copy = Statement(
                Assignment(Access(target, subscripts), Access(source, subscripts).read()), ()
            )
            contiguous = self.plan.layouts[state]
            spread = None if contiguous is None else state.axes[contiguous]
            storage = {**frame.storage, outside: Storage(start, tuple(strides))}
            nest = planning.nest(copy, spread, (), self.target)
            emit_nest(row.code, nest, frame._replace(storage=storage))

    def _emit_steps(
        self,
        storage: dict[Tensor, Storage],
        nests: Sequence[tuple[Nest, int]],
        parameters: Scalar,
        arrays: Scalar,
        row: Scalar,
    ) -> None:
        code, steps = row.code, parameters.word(STEPS).load()
        block = self.time.size if self.ahead else 1 << 40
        with code.range(0, steps, block) as first:
            for k, stream in enumerate(self.streams):
                (_, *strides), _ = _dense_strides(stream, None)
                time_stride = parameters.word(TIME_STRIDES + k).load()
                start = arrays.word(k).load(POINTER) + (row * strides[0] + first * time_stride)
                storage[stream] = Storage(start, (time_stride, *strides))
            count = code.minimum(steps - first, block)
            frame = Frame(storage, {self.time: count}, {})
            for nest, _ in nests[: len(self.ahead)]:
                emit_nest(code, nest, frame)
            with code.range(0, count) as step:
                frame = frame._replace(point={self.time: Position(step)})
                for nest, weight_bytes in nests[len(self.ahead) :]:
                    # Every other step starts where the last ended, with what is still cached.
                    turns = weight_bytes > _FIRST_LEVEL_CACHE
                    turns &= nest.assignments[0].target.tensor not in self.states
                    emit_nest(code, nest, frame, (step & 1).equals(1) if turns else None)


def _last_long_axis(tensor: Tensor) -> int | None:
    return max((k for k, axis in enumerate(tensor.axes) if axis.size > 1 and k), default=None)
