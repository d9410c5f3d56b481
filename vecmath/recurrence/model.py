"""A cell with its weights: what users run."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..ir.expressions import volume
from ..runtime.compiling import compiling
from ..runtime.launching import LayoutCache, empty_like, launch, layout_key
from ..simd import FLOAT32
from . import arrays
from .executor import Executor, code_for

if TYPE_CHECKING:
    from .cell import Recurrence

State = dict[str, np.ndarray]

_WORK_BETWEEN_INTERRUPTS = 1 << 28
_ELEMENTS_OF_A_COPY = 1 << 18


class _Call(NamedTuple):
    """All that follows from the arrays' types, shapes and strides."""

    orders: list[np.ndarray]
    outputs: list[np.ndarray]
    """Stand-ins of their shape and type, which hold one element."""
    initial_states: Callable[[], list[np.ndarray]]


class Model:
    """Made by `Recurrence.bind`. It never changes, so that many threads may share it."""

    def __init__(self, cell: Recurrence, weights: Mapping[str, ArrayLike]) -> None:
        self.cell = cell
        program = self._program = cell._program
        given = arrays.in_declared_order("weight", weights, program.weights)
        self._weights = {}
        for tensor, value in zip(program.weights, given, strict=True):
            array = arrays.real_array("weight", tensor, value)
            arrays.check_shape("weight", tensor, array, ())
            self._weights[tensor.name] = array.copy()
        pairs = zip(given, self._weights.values(), strict=True)
        self.dtype: np.dtype = cell.dtype or arrays.working_type(FLOAT32, pairs)
        """The working type, unless that is open and an input or a state is float64."""
        self._start()

    def _start(self) -> None:
        program = self._program = self.cell._program
        self._inputs, self._states, self._outputs = (
            [tensor.name for tensor in tensors]
            for tensors in (program.inputs, program.states, program.outputs)
        )
        self._executors: dict[np.dtype, Executor] = {}
        self._calls: tuple[LayoutCache[_Call], ...] = (LayoutCache(), LayoutCache())
        self._executor(self.dtype)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.cell, self._weights, self.dtype

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.cell, self._weights, self.dtype = state
        self._start()

    def __repr__(self) -> str:
        return f"<vecmath model in {self.dtype}: {self._inputs} -> {self._outputs}>"

    def _executor(self, dtype: np.dtype) -> Executor:
        if dtype not in self._executors:
            with compiling():
                if dtype not in self._executors:
                    code = code_for(self.cell._description, dtype)
                    self._executors[dtype] = Executor(code, self._weights)
        return self._executors[dtype]

    def initial_state(self, batch: int | None = None) -> State:
        """A fresh state, for one sequence or for a batch of them."""
        if batch is not None and operator.index(batch) < 0:
            raise ValueError(f"the batch size must not be negative, but is {batch}")
        states = self._executor(self.dtype).initial_states(() if batch is None else (batch,))
        return dict(zip(self._states, states, strict=True))

    def step(
        self, inputs: Mapping[str, ArrayLike], state: Mapping[str, ArrayLike] | None = None
    ) -> tuple[Any, State]:
        """One step: the output and the new state. Each input may have a batch axis first."""
        return self._run_directly(inputs, state, False) or self._run(inputs, state, False)

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        state: Mapping[str, ArrayLike] | None = None,
        *,
        lengths: ArrayLike | None = None,
        reverse: bool = False,
    ) -> tuple[Any, State]:
        """Every step's output, and the last state. Each input is [T, ...] or [T, batch, ...].

        Past a sequence's length, its state stays and its output is 0. With `reverse`, each
        sequence starts at its own last step.
        """
        if lengths is None and not reverse and (done := self._run_directly(inputs, state, True)):
            return done
        return self._run(inputs, state, True, lengths, reverse)

    def _run_directly(self, inputs: Any, state: Any, has_time: bool) -> tuple[Any, State] | None:
        """The quick way, for arrays like some that needed no conversion before."""
        try:
            given = [*map(inputs.__getitem__, self._inputs)]
            old = () if state is None else [*map(state.__getitem__, self._states)]
            orders, stand_ins, initial_states = self._calls[has_time][layout_key(*given, *old)]
        except (AttributeError, LookupError, TypeError):
            return None
        if len(inputs) != len(given) or (old and len(state) != len(old)):
            return None
        outputs, new = empty_like(*stand_ins), empty_like(*old) or initial_states()
        for order in orders:
            launch(order, *given, *outputs, *(old or new), *new)
        return self._results(outputs), dict(zip(self._states, new))  # noqa: B905  (a keyword is slow)

    def _results(self, outputs: Sequence[np.ndarray]) -> Any:
        if self.cell._has_one_readout:
            return outputs[0]
        return dict(zip(self._outputs, outputs, strict=True))

    def _run(
        self, inputs: Any, state: Any, has_time: bool, lengths: Any = None, reverse: bool = False
    ) -> tuple[Any, State]:
        program = self._program
        values = arrays.in_declared_order("input", inputs, program.inputs)
        checks = [("input", tensor) for tensor in program.inputs]
        if state is not None:
            values += arrays.in_declared_order("state", state, program.states)
            checks += [("state", tensor) for tensor in program.states]
        given = [arrays.real_array(*check, v) for check, v in zip(checks, values, strict=True)]
        leading = arrays.leading_axes(program.inputs[0], given[0], has_time)
        batch = leading[has_time:]
        for (kind, tensor), array in zip(checks, given, strict=True):
            arrays.check_shape(kind, tensor, array, leading if kind == "input" else batch)
        dtype = self.cell.dtype or arrays.working_type(self.dtype, zip(values, given, strict=True))
        executor, sequences, old = self._executor(dtype), given[: len(inputs)], given[len(inputs) :]

        states = executor.empty_states(batch) if old else executor.initial_states(batch)
        for copy, original in zip(states, old, strict=False):
            copy[...] = original
        allocate = np.empty if lengths is None else np.zeros
        outputs = [allocate(leading + tensor.shape, dtype) for tensor in program.outputs]
        streams = [array if has_time else array[None] for array in (*sequences, *outputs)]
        steps, rows = len(streams[0]), math.prod(batch)
        is_ready = [_is_ready(array, dtype) for array in streams]
        chunk = _WORK_BETWEEN_INTERRUPTS // max(1, rows * executor.code.single.step_work)
        if lengths is not None or not all(is_ready):
            per_step = rows * sum(volume(t.axes) for t in (*program.inputs, *program.outputs))
            chunk = min(chunk, _ELEMENTS_OF_A_COPY // max(1, per_step))
        for times, active in _segments(steps, batch, lengths, max(1, chunk), reverse):
            orders = _run_segment(executor, streams, states, times, active)
            same_layout = all(map(_is_like, old, states))
            is_whole = lengths is None and not reverse and steps <= max(1, chunk)
            if is_whole and all(is_ready) and same_layout and all(map(operator.is_, given, values)):
                fresh = functools.partial(executor.initial_states, batch)
                stand_ins = [np.broadcast_to(dtype.type(0), output.shape) for output in outputs]
                call = _Call(orders, stand_ins, fresh)
                self._calls[has_time].remember(given, call)
        return self._results(outputs), dict(zip(self._states, states, strict=True))


def _is_ready(stream: np.ndarray, dtype: np.dtype) -> bool:
    """Whether a routine can use it as it is: each step contiguous, wherever the steps lie."""
    return stream.dtype == dtype and stream[:1].flags.c_contiguous


def _is_like(array: np.ndarray, model: np.ndarray) -> bool:
    return array.dtype == model.dtype and arrays.has_strides(array, model.strides)


def _segments(
    steps: int, batch: tuple[int, ...], lengths: Any, chunk: int, reverse: bool
) -> Iterator[tuple[slice, np.ndarray | None]]:
    """Runs of steps, in order, each with the rows that are still going unless all are."""
    edges = [0, steps]
    if lengths is not None:
        lengths = np.asarray(lengths)
        if lengths.dtype.kind not in "iu" and lengths.size:
            raise TypeError(f"lengths must be integers, not {lengths.dtype}")
        if lengths.shape != batch and (batch or lengths.shape != (1,)):
            raise ValueError(f"lengths has the shape {lengths.shape}; expected {batch}")
        if ((lengths < 0) | (lengths > steps)).any():
            raise ValueError(f"lengths must be from 0 to the {steps} steps of the input")
        edges = sorted({0, *lengths.ravel().tolist()})
    direction = -1 if reverse else 1
    for low, high in list(itertools.pairwise(edges))[::direction]:
        going = None if lengths is None else lengths >= high
        active = None if going is None or going.all() else np.flatnonzero(going)
        for start in range(low, high, chunk)[::direction]:
            stop = min(start + chunk, high)
            yield (
                slice(stop - 1, start - 1 if start else None, -1)
                if reverse
                else slice(start, stop),
                active,
            )


def _run_segment(
    executor: Executor,
    streams: Sequence[np.ndarray],
    states: Sequence[np.ndarray],
    times: slice,
    active: np.ndarray | None,
) -> list[np.ndarray]:
    """Write the outputs of these steps, and advance the states. Gives the orders that it used."""
    dtype, count = executor.dtype, len(executor.code.program.inputs)
    parts, going = [stream[times] for stream in streams], states
    if active is not None:
        parts = [part.take(active, axis=1) for part in parts[:count]] + [
            np.empty((len(part), len(active), *part.shape[2:]), dtype) for part in parts[count:]
        ]
        going = executor.empty_states(active.shape)
        for some, whole in zip(going, states, strict=True):
            some[...] = whole[active]
    parts = [part if _is_ready(part, dtype) else part.astype(dtype, order="C") for part in parts]
    rows = going[0].size // volume(executor.code.program.states[0].axes)
    orders = executor.orders(len(parts[0]), rows, [part.strides[0] for part in parts])
    for order in orders:
        launch(order, *parts, *going, *going)
    if active is not None:
        for stream, part in zip(streams[count:], parts[count:], strict=True):
            stream[times, active] = part
        for some, whole in zip(going, states, strict=True):
            whole[active] = some
    return orders
