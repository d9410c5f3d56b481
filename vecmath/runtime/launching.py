"""Calling compiled loops on arrays, in a tenth of the time that ctypes would take.

`layout_key(*objects)` gives bytes that are equal only for objects of the same types and, for
arrays, the same dtype objects, shapes, strides, writability and overlaps. With it, a caller checks
each new layout once. `launch(order, *arrays)` then runs an order on the arrays' data, unchecked,
without the GIL, on as many threads as pays, and in the default floating-point mode.
`empty_like(*arrays)` gives a tuple of what np.empty_like would give for each.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from ..simd.jit import Compiled, host_target
from ..simd.native import C_INT, POINTER, WORD, Function, Module, Scalar, Variable
from . import c_api, pool
from .compiling import compiling
from .environment import default_mode
from .structs import MAX_DIMENSIONS, WRITEABLE, ArrayFields, type_of

BODY = [POINTER, POINTER, POINTER, WORD, WORD]
"""The parameters of body(parameters, data of each array, workspace, part, parts)."""

_ADDRESS, _WORK, _MOST_PARTS, _WORKSPACE, _PARAMETERS = range(5)
_METH_FASTCALL = 0x80
_CACHE_LINE = 64
_LAYOUTS_KEPT = 256

_Entry = TypeVar("_Entry")


def order(
    address: int, parameters: Sequence[int], work: int, most_parts: int, workspace: int = 0
) -> np.ndarray:
    """A body with its parameters. Work is in vector instructions, and the workspace in bytes."""
    return np.array([address, min(work, 1 << 60), most_parts, workspace, *parameters], np.int64)


class LayoutCache(dict[bytes, _Entry], Generic[_Entry]):
    """What was worked out for each recent `layout_key`."""

    def __init__(self) -> None:
        self._kept: dict[int, object] = {}

    def remember(self, objects: Sequence[Any], entry: _Entry) -> None:
        if len(self) >= _LAYOUTS_KEPT:
            self.clear()
        # A key holds the addresses of types and dtypes, which no other object may come to have.
        for kind in (*map(type, objects), *(x.dtype for x in objects if type(x) is np.ndarray)):
            if id(kind) not in self._kept:
                if len(self._kept) >= _LAYOUTS_KEPT:
                    return
                self._kept[id(kind)] = kind
        self[layout_key(*objects)] = entry


def _emit_layout_key(module: Module) -> Function:
    with module.function("layout_key", [POINTER, POINTER, WORD], POINTER) as code:
        _, objects, count = code.parameters
        key = code.dynamic_stack(count * (count + 4 + 2 * MAX_DIMENSIONS) * 8)
        extents, length = code.dynamic_stack(count * 3 * 8), Variable(code, 0)

        def append(word: Scalar) -> None:
            key.word(length.get()).store(word)
            length.set(length.get() + 1)

        with code.range(0, count) as number:
            array, extent = (
                ArrayFields(objects.word(number).load(POINTER)),
                extents.word(3 * number),
            )
            append(type_of(array.instance))
            for word in range(3):
                extent.word(word).store(0)
            with code.when(array.is_plain):
                append(array.dtype.integer)
                append(array.ndim | (array.flags & WRITEABLE))
                start = array.data
                low, high = Variable(code, start), Variable(code, start + array.itemsize)
                with code.range(0, array.ndim) as axis:
                    size, stride = array.size(axis), array.stride(axis)
                    append(size)
                    append(stride)
                    low.set(low.get() + code.minimum((size - 1) * stride, 0))
                    high.set(high.get() + code.maximum((size - 1) * stride, 0))
                for word, value in enumerate((start, low.get(), high.get())):
                    extent.word(word).store(value)
                with code.range(0, number) as earlier:
                    other = [extents.word(3 * earlier + word).load() for word in range(3)]
                    with code.when((other[1] < high.get()) & (low.get() < other[2])):
                        append(earlier * 2 + code.select(other[0].equals(start), 1, 0))
        make_bytes = c_api.python("PyBytes_FromStringAndSize")
        code.leave(code.call(make_bytes, key, length.get() * 8, returns=POINTER))
    return code


def _emit_task(module: Module) -> Function:
    with module.function("task", pool.TASK) as code:
        context, part, parts = code.parameters
        order, arrays = context.load(POINTER), context.word(1).load(POINTER)
        size, memory = order.word(_WORKSPACE).load(), Variable(code, code.pointer(0))
        with code.when(size > 0):
            allocate = c_api.python("PyMem_RawMalloc")
            memory.set(code.call(allocate, size + _CACHE_LINE, returns=POINTER))
            with code.when(memory.get().equals(0), likely=False):
                context.word(2).atomic("xchg", 1)
                code.leave()
        workspace = memory.get() + (0 - memory.get().integer) % _CACHE_LINE
        with default_mode(code):
            body = order.word(_ADDRESS).load()
            code.call(body, order.word(_PARAMETERS), arrays, workspace, part, parts)
        with code.when(size > 0):
            code.call(c_api.python("PyMem_RawFree"), memory.get())
    return code


def _emit_launch(module: Module) -> Function:
    task = _emit_task(module)
    with module.function("launch", [POINTER, POINTER, WORD], POINTER) as code:
        _, objects, count = code.parameters
        data = code.dynamic_stack(count * 8)
        with code.range(0, count) as number:
            data.word(number).store(ArrayFields(objects.word(number).load(POINTER)).data)
        order = data.load(POINTER)
        context = code.record([order, data.word(1), 0])
        work, most_parts = order.word(_WORK).load(), order.word(_MOST_PARTS).load()
        with c_api.without_gil(code):
            pool.share(code, task, context, work, most_parts)
        with code.when(context.word(2).load().differs(0), likely=False):
            code.leave(code.call(c_api.python("PyErr_NoMemory"), returns=POINTER))
        code.call(c_api.python("Py_IncRef"), code.pointer(id(None)))
        code.leave(code.pointer(id(None)))
    return code


def _emit_empty_like(module: Module) -> Function:
    with module.function("empty_like", [POINTER, POINTER, WORD], POINTER) as code:
        _, objects, count = code.parameters
        arrays = code.call(c_api.python("PyTuple_New"), count, returns=POINTER)
        with code.range(0, code.select(arrays.equals(0), 0, count)) as number:
            made = c_api.new_like(objects.word(number).load(POINTER), code.pointer(0))
            with code.when(made.equals(0), likely=False):
                code.call(c_api.python("Py_DecRef"), arrays)
                code.leave(made)
            code.call(c_api.python("PyTuple_SetItem"), arrays, number, made, returns=C_INT)
        code.leave(arrays)
    return code


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _builtins() -> list[Callable[..., Any]]:
    create = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
        c_api.python("PyCFunction_NewEx")
    )
    with compiling():
        module = Module("launching", host_target())
        functions = {
            b"layout_key": _emit_layout_key(module),
            b"launch": _emit_launch(module),
            b"empty_like": _emit_empty_like(module),
        }
        compiled = Compiled(module)
        definitions = [
            _MethodDefinition(name, compiled.address(function), _METH_FASTCALL, None)
            for name, function in functions.items()
        ]
    return [create(ctypes.addressof(c_api.keep_forever(d)), None, None) for d in definitions]


layout_key, launch, empty_like = _builtins()
