"""Worker threads, in native code, that share the parts of one job with its caller.

The caller publishes a job, and takes parts like any worker, so that the job ends even if no worker
comes. A caller that finds the pool busy works alone. Workers start on demand, spin briefly after
each job, and then sleep on a lock.
"""

from __future__ import annotations

import ctypes
import functools
import os

import numpy as np

from ..simd.jit import Compiled, host_target
from ..simd.native import C_INT, POINTER, WORD, Function, Module, Number, Scalar, Variable
from . import c_api
from .threads import MAX_THREADS, thread_count

TASK = [POINTER, WORD, WORD]
"""The parameters of task(context, part, parts)."""

# Work is counted in vector instructions, of which a core runs about ten in a nanosecond.
_WORK_TO_SHARE = 80_000
_WORK_OF_A_PART = 40_000
_WORK_TO_WAKE = 2_500_000
_PARTS_PER_THREAD = 8
_SPIN_NANOSECONDS = 100_000

_LINE = 16  # words, so that fields which different threads write share no cache line


class _State:
    """The addresses of the pool's fields."""

    WORDS = 3 * _LINE + (2 + _PARTS_PER_THREAD) * MAX_THREADS

    def __init__(self, code: Function, memory: np.ndarray) -> None:
        word = code.pointer(memory.ctypes.data).word
        self.threads = code.pointer(ctypes.addressof(thread_count))
        self.busy, self.started, self.last_end, self.streak = map(word, range(4))
        self.unclaimed, self.task, self.context = map(word, range(_LINE, _LINE + 3))
        self.parts, self.parts_each = word(_LINE + 3), word(_LINE + 4)
        self.unfinished = word(2 * _LINE)
        self.asleep, self.locks = word(3 * _LINE), word(3 * _LINE + MAX_THREADS)
        self.taken = word(3 * _LINE + 2 * MAX_THREADS)


def share(
    code: Function, task: Function, context: Scalar, work: Number, most_parts: Number
) -> None:
    """Emit calls of task(context, part, parts) for every part, on as many threads as pays."""
    with code.either(code.scalar(work) < _WORK_TO_SHARE) as (small, large):
        with small:
            code.call(task, context, 0, 1)
        with large:
            code.call(_dispatcher(), task, context, work, most_parts)


@functools.cache
def _dispatcher() -> int:
    memory = c_api.keep_forever(np.zeros(_State.WORDS, np.int64))
    c_api.keep_forever(thread_count)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=functools.partial(memory.fill, 0))
    module = Module("pool", host_target())
    take_parts = _emit_take_parts(module, memory)
    wake = _emit_wake(module, memory, _emit_worker(module, memory, take_parts))
    dispatch = _emit_dispatch(module, memory, take_parts, wake)
    return Compiled(module).address(dispatch)


def _emit_take_parts(module: Module, memory: np.ndarray) -> Function:
    """take_parts(thread): run parts until none is unclaimed.

    Each thread starts with the same parts in every job, whose data may still be in its cache.
    """
    with module.function("take_parts", [WORD]) as code:
        state, (thread,) = _State(code, memory), code.parameters
        with code.forever() as loop:
            unclaimed = state.unclaimed.atomic_load()
            loop.break_if(unclaimed.equals(0))
            # The job cannot end, nor its fields change, while we hold one of its parts.
            with code.when(state.unclaimed.replace_if(unclaimed, unclaimed - 1)):
                parts = state.parts.load()
                candidate = Variable(code, thread * state.parts_each.load())
                with code.forever() as search:
                    part = candidate.get() % parts
                    candidate.set(part + 1)
                    with code.when(state.taken.word(part).atomic_load().equals(0)):
                        search.break_if(state.taken.word(part).atomic("xchg", 1).equals(0))
                code.call(state.task.load(), state.context.load(POINTER), part, parts)
                state.unfinished.atomic("sub", 1)
    return code


def _is_recent(code: Function, time: Scalar) -> Scalar:
    elapsed = c_api.nanoseconds(code) - time
    return (elapsed >= 0) & (elapsed < _SPIN_NANOSECONDS)


def _emit_worker(module: Module, memory: np.ndarray, take_parts: Function) -> Function:
    with module.function("worker", [POINTER]) as code:
        state, number = _State(code, memory), code.parameters[0].integer
        with code.forever():
            idle_since = Variable(code, c_api.nanoseconds(code))
            with code.forever() as spinning:
                spinning.break_if(number >= state.threads.atomic_load())
                with code.when(state.unclaimed.atomic_load() > 0):
                    code.call(take_parts, number)
                    idle_since.set(c_api.nanoseconds(code))
                spinning.break_if(~_is_recent(code, idle_since.get()))
                c_api.yield_cpu(code)
            state.asleep.word(number).atomic("xchg", 1)
            _acquire(code, state.locks.word(number).load(POINTER))
    return code


def _acquire(code: Function, lock: Scalar) -> None:
    code.call(c_api.python("PyThread_acquire_lock"), lock, C_INT(1), returns=C_INT)


def _emit_wake(module: Module, memory: np.ndarray, worker: Function) -> Function:
    """wake(threads): have workers 1 to threads - 1 running."""
    with module.function("wake", [WORD]) as code:
        state, (threads,) = _State(code, memory), code.parameters
        with code.range(1, threads) as number:
            slot = state.locks.word(number)
            with code.when(state.asleep.word(number).atomic("xchg", 0).equals(1)):
                code.call(c_api.python("PyThread_release_lock"), slot.load(POINTER))
            with code.when(number > state.started.load(), likely=False):
                # A thread that the system refuses is not asked for again: the others do its share.
                state.started.store(number)
                with c_api.holding_gil(code):
                    lock = code.call(c_api.python("PyThread_allocate_lock"), returns=POINTER)
                    with code.when(lock.differs(0)):
                        slot.store(lock)
                        _acquire(code, lock)
                        code.call(c_api.python("PyThread_start_new_thread"), worker, number)
    return code


def _emit_dispatch(
    module: Module, memory: np.ndarray, take_parts: Function, wake: Function
) -> Function:
    with module.function("dispatch", [POINTER, POINTER, WORD, WORD]) as code:
        state, (task, context, work, most_parts) = _State(code, memory), code.parameters
        threads = code.minimum(state.threads.atomic_load(), most_parts)
        with code.when(threads > 1), code.when(state.busy.replace_if(0, 1)):
            parts = code.minimum(work // _WORK_OF_A_PART, threads * _PARTS_PER_THREAD)
            threads = code.minimum(threads, parts)
            parts = code.minimum(parts - parts % threads, most_parts)
            with code.range(0, parts) as part:
                state.taken.word(part).store(0)
            state.parts_each.store(parts // threads)
            state.task.store(task)
            state.context.store(context)
            state.parts.store(parts)
            state.unfinished.atomic("xchg", parts)
            state.unclaimed.atomic("xchg", parts)
            # Waking costs more than a small job gains, unless such jobs come back to back.
            recent = _is_recent(code, state.last_end.load())
            streak = code.select(recent, state.streak.load(), 0) + work
            state.streak.store(code.minimum(streak, _WORK_TO_WAKE))
            with code.when(streak >= _WORK_TO_WAKE):
                code.call(wake, threads)
            code.call(take_parts, 0)
            with code.forever() as waiting:
                waiting.break_if(state.unfinished.atomic_load().equals(0))
                c_api.yield_cpu(code)
            state.last_end.store(c_api.nanoseconds(code))
            state.busy.atomic("xchg", 0)
            code.leave()
        code.call(task, context, 0, 1)
    return code
