"""A ufunc's inner loop: any strides and length, around the one contiguous vector loop.

What is strided, and what is left of the last vector, goes through buffers on the stack. So every
element meets the same instructions, and nothing past an array's end is touched.
"""

from __future__ import annotations

import functools
import operator

from ..simd.jit import Compiled, host_target
from ..simd.lanes import Lanes
from ..simd.loop import emit_loop, lane_count
from ..simd.native import POINTER, Function, Module, Scalar, Variable
from ..simd.trace import Trace
from . import pool
from .environment import default_mode
from .strided import Operand, copy

_BUFFERED = 256
_ALIGN_FROM = 1024
_CACHE_LINE = 64
_MEMORY_COST = 4
_STREAM_FROM_BYTES = 1 << 24


def _operands(trace: Trace, pointers: Scalar, steps: Scalar) -> list[Operand]:
    return [
        Operand(pointers.word(k).load(POINTER), steps.word(k).load(), node.dtype.itemsize)
        for k, node in enumerate((*trace.arguments, trace.result))
    ]


def compile_inner_loop(name: str, trace: Trace) -> int:
    """The address of loop(pointers, count, steps), as NumPy calls it."""
    module = Module(name, host_target())
    task = _emit_task(module, trace, emit_loop(module, trace))
    with module.function("inner_loop", [POINTER] * 3) as code:
        pointers, dimensions, steps = code.parameters
        count = dimensions.load()
        *inputs, output = _operands(trace, pointers, steps)
        entangled = functools.reduce(operator.or_, (_entangled(x, output, count) for x in inputs))
        # With one input, NumPy lets an overlap through only where a forward pass is safe. With
        # two, `reduce` and `accumulate` feed each result to the next.
        block = code.select(entangled, 1, _BUFFERED) if len(inputs) > 1 else _BUFFERED
        in_place = functools.reduce(operator.or_, (x.start.equals(output.start) for x in inputs))
        stream = (count * output.itemsize >= _STREAM_FROM_BYTES) & ~in_place
        context = code.record([pointers, steps, count, block, code.select(stream, 1, 0)])
        work = count * (trace.cost() + _MEMORY_COST) // lane_count(trace, module.target)
        pool.share(code, task, context, work, code.select(entangled, 1, count))
    return Compiled(module).address(code)


def _entangled(source: Operand, output: Operand, count: Scalar) -> Scalar:
    """Whether the order of the elements may matter."""
    code = count.code

    def extent(operand: Operand) -> tuple[Scalar, Scalar]:
        first, last = operand.start.integer, operand.at(count - 1).integer
        return code.minimum(first, last), code.maximum(first, last) + operand.itemsize

    (source_low, source_high), (output_low, output_high) = extent(source), extent(output)
    overlap = (source_low < output_high) & (output_low < source_high)
    same = source.start.equals(output.start) & source.step.equals(output.step)
    return (overlap & ~same) | output.step.equals(0)


def _emit_task(module: Module, trace: Trace, loop: Function) -> Function:
    lanes = lane_count(trace, module.target)
    with module.function("task", pool.TASK) as code:
        context, part, parts = code.parameters
        operands = _operands(trace, context.load(POINTER), context.word(1).load(POINTER))
        count, block, stream = (context.word(k).load() for k in (2, 3, 4))
        output = operands[-1]
        position, stop = Variable(code, 0), Variable(code, count)
        with code.when(parts > 1):
            share = (count // parts // _BUFFERED + 1) * _BUFFERED
            position.set(part * share)
            stop.set(code.minimum(part * share + share, count))
        direct = functools.reduce(operator.and_, (x.contiguous for x in operands), block > 1)
        with default_mode(code), code.forever() as pieces:
            start, left = position.get(), stop.get() - position.get()
            pieces.break_if(left <= 0)
            # A short first piece aligns the output, so that no store straddles two cache lines.
            gap = (0 - output.at(start).integer) % _CACHE_LINE
            head = gap // output.itemsize
            whole = code.select(left < lanes, left, left - left % lanes)
            size = code.select((left >= _ALIGN_FROM) & (head > 0), head, whole)
            size = code.select(direct, size, code.minimum(left, block))
            streams = stream.equals(1) & gap.equals(0) & (size > _BUFFERED)
            _emit_piece(Lanes(code, lanes), loop, operands, start, size, streams)
            position.set(start + size)
        with code.when(stream.equals(1), likely=False):
            Lanes(code, lanes).finish_streams()
    return code


def _emit_piece(
    lanes: Lanes,
    loop: Function,
    operands: list[Operand],
    start: Scalar,
    size: Scalar,
    streams: Scalar,
) -> None:
    code = lanes.code
    ragged = (size % lanes.count).differs(0)
    padded = (size + (lanes.count - 1)) // lanes.count * lanes.count
    arrays = [x._replace(start=x.at(start)) for x in operands]
    buffers = [
        Operand(code.stack(_BUFFERED * x.itemsize), code.scalar(x.itemsize), x.itemsize)
        for x in operands
    ]
    buffered = [ragged | ~x.contiguous for x in operands]
    for array, buffer, needed in zip(arrays[:-1], buffers, buffered, strict=False):
        with code.when(needed):
            # Spare lanes repeat an element, since stack litter could take a slow path.
            filler = lanes.broadcast(array.element(array.start))
            lanes.store(buffer.at(padded - lanes.count), filler)
            copy(array, buffer, size)
    pointers = [
        code.select(needed, buffer.start, array.start)
        for array, buffer, needed in zip(arrays, buffers, buffered, strict=True)
    ]
    code.call(loop, *pointers, padded, streams)
    with code.when(buffered[-1]):
        copy(buffers[-1], arrays[-1], size)
