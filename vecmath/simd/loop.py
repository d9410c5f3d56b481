"""A trace as a loop over contiguous arrays."""

from __future__ import annotations

import ctypes

import numpy as np

from .jit import Compiled, host_target
from .lanes import Lanes
from .lowering import Lowering
from .native import FLAG, POINTER, WORD, Function, Module, Scalar
from .targets import Target
from .trace import Trace


def _is_lookup(trace: Trace) -> bool:
    """Whether it only reads a 16-bit table, for which vectors would just be packed and unpacked."""
    nodes = trace.operations()
    return trace.result.op == "column" and all(node.dtype.itemsize == 2 for node in nodes)


def _widest(trace: Trace) -> int:
    return max(node.dtype.itemsize for node in (*trace.arguments, trace.result))


def lane_count(trace: Trace, target: Target) -> int:
    """As many lanes as one register holds of the widest array."""
    return 2 if _is_lookup(trace) else target.vector_bytes // _widest(trace)


def interleaving(trace: Trace, target: Target) -> int:
    """How many vectors to take through the operations together, as measured on Zen 5."""
    if _is_lookup(trace):
        return 8
    if target.registers < 32:
        return 2
    # A vector of 16-bit elements takes two registers once it is widened.
    if _widest(trace) == 2:
        return 3
    return 6 if 40 <= trace.cost() < 60 else 5


def _is_table_of_polynomials(trace: Trace) -> bool:
    """In these, LLVM's x86 scheduler takes one vector after another, which costs 8 to 35%."""
    operations = [node.op for node in trace.operations()]
    return "shortcut" not in operations and 5 * operations.count("column") > trace.cost() > 8


def emit_loop(module: Module, trace: Trace, interleaved: bool = True) -> Function:
    """loop(*inputs, output, count, stream), for a count that is a multiple of `lane_count`.

    `stream` asks for stores that pass the caches by, and needs an output aligned to 64 bytes.
    """
    operands = len(trace.arguments) + 1
    module.keeps_order = module.target.architecture == "x86_64" and _is_table_of_polynomials(trace)
    with module.function("loop", [*[POINTER] * operands, WORD, FLAG]) as code:
        *arrays, count, stream = code.parameters
        lanes = Lanes(code, lane_count(trace, module.target))
        copies = interleaving(trace, module.target)
        never = code.scalar(FLAG(0))
        in_blocks = count - count % (copies * lanes.count) if interleaved else 0
        if interleaved:
            with code.range(0, in_blocks, copies * lanes.count) as start:
                streams = never if _is_lookup(trace) else stream
                _emit_block(lanes, copies, trace, arrays, start, streams)
        with code.range(in_blocks, count, lanes.count) as start:
            _emit_block(lanes, 1, trace, arrays, start, never)
    return code


def _emit_block(
    lanes: Lanes,
    copies: int,
    trace: Trace,
    arrays: list[Scalar],
    start: Scalar,
    stream: Scalar,
) -> None:
    def addresses(array: Scalar, dtype: np.dtype) -> list[Scalar]:
        first = array + start * dtype.itemsize
        return [first + copy * lanes.count * dtype.itemsize for copy in range(copies)]

    values = {
        node: [lanes.load(address, node.dtype) for address in addresses(array, node.dtype)]
        for node, array in zip(trace.arguments, arrays, strict=False)
    }
    (results,) = Lowering(lanes, copies).evaluate([trace.result], values)
    stores = list(zip(addresses(arrays[-1], trace.result.dtype), results, strict=True))

    with lanes.code.either(stream, likely=False) as (past_caches, plainly):
        with past_caches:
            for address, vector in stores:
                lanes.stream(address, vector, trace.result.dtype)
        with plainly:
            for address, vector in stores:
                lanes.store(address, vector)


class Evaluator:
    """Runs a trace on one-dimensional arrays, on this thread and in its floating-point mode."""

    def __init__(self, trace: Trace, target: Target | None = None) -> None:
        module = Module("evaluator", target or host_target())
        loop = emit_loop(module, trace, interleaved=False)  # compiling is most of its time
        self.trace = trace
        self.lanes = lane_count(trace, module.target)
        self.compiled = Compiled(module)
        pointers = [ctypes.c_void_p] * (len(trace.arguments) + 1)
        signature = ctypes.CFUNCTYPE(None, *pointers, ctypes.c_int64, ctypes.c_bool)
        self._loop = signature(self.compiled.address(loop))

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        size = len(inputs[0])
        padded = size + -size % self.lanes
        arrays = [
            np.zeros(padded, node.dtype) for node in (*self.trace.arguments, self.trace.result)
        ]
        for array, given in zip(arrays, inputs, strict=False):
            array[:size] = given
        self._loop(*(array.ctypes.data for array in arrays), padded, False)
        return arrays[-1][:size]
