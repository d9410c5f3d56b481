"""Real numpy.ufunc objects, each of whose loops is compiled when it is first called."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..simd.jit import Compiled, host_target
from ..simd.native import POINTER, Module
from ..simd.trace import Trace
from . import c_api
from .compiling import compiling
from .direct_call import LazyLoop, direct_call
from .inner_loop import compile_inner_loop
from .structs import UfuncFields

_FROM_FUNC_AND_DATA, _REGISTER_LOOP_FOR_TYPE = 1, 2
_NO_IDENTITY = -1


class Signature(NamedTuple):
    """One loop of a ufunc: the type of all its inputs, and of its result."""

    source: np.dtype
    result: np.dtype

    def dtypes(self, arity: int) -> tuple[np.dtype, ...]:
        return (*[self.source] * arity, self.result)


Tracer = Callable[[Signature], Trace]


def _lazy_loop(name: str, tracer: Tracer, signature: Signature) -> int:
    def compile_loop() -> None:
        with compiling():
            if not loop.address:
                loop.address = compile_inner_loop(name, tracer(signature))

    loop = c_api.keep_forever(LazyLoop(None, compile_loop, *signature))
    return ctypes.addressof(loop)


@functools.cache
def _gate() -> int:
    """The function that NumPy calls for every loop. It compiles the loop if need be, and runs it.

    It is native because ctypes would swallow an exception, and NumPy return an unfilled array.
    This leaves the exception set, and NumPy raises it.
    """
    module = Module("gate", host_target())
    with module.function("gate", [POINTER] * 4) as code:
        *arguments, loop = code.parameters
        with code.when(loop.atomic_load().equals(0), likely=False), c_api.holding_gil(code):
            failed_before = code.call(c_api.python("PyErr_Occurred"), returns=POINTER)
            with code.when(failed_before.equals(0)):
                compile_loop = loop.word(1).load(POINTER)
                none = code.call(c_api.python("PyObject_CallNoArgs"), compile_loop, returns=POINTER)
                code.call(c_api.python("Py_DecRef"), none)
        address = loop.atomic_load()
        with code.when(address.differs(0), likely=True):
            code.call(address, *arguments)
    return Compiled(module).address(code)


def _c_array(kind: Any, values: Sequence[int] | bytes) -> int:
    return ctypes.addressof(c_api.keep_forever((kind * len(values))(*values)))


def make_ufunc(
    name: str, doc: str, arity: int, signatures: Sequence[Signature], tracer: Tracer
) -> np.ufunc:
    """A ufunc that pickles as `vecmath.<name>`. NumPy takes the first loop that is a safe cast."""
    pointer, integer = ctypes.c_void_p, ctypes.c_int
    create = ctypes.PYFUNCTYPE(
        ctypes.py_object, *[pointer] * 3, *[integer] * 4, pointer, pointer, integer
    )(c_api.ufunc_api(_FROM_FUNC_AND_DATA))
    types = [dtype.num for signature in signatures for dtype in signature.dtypes(arity)]
    ufunc = create(
        _c_array(pointer, [_gate()] * len(signatures)),
        _c_array(pointer, [_lazy_loop(name, tracer, signature) for signature in signatures]),
        _c_array(ctypes.c_byte, types),
        len(signatures),
        arity,
        1,
        _NO_IDENTITY,
        _c_array(ctypes.c_ubyte, name.encode() + b"\0"),
        _c_array(ctypes.c_ubyte, doc.encode() + b"\0"),
        0,
    )
    ufunc.__module__, ufunc.__qualname__ = "vecmath", name
    fields = UfuncFields.from_address(id(ufunc))
    fields.vectorcall = direct_call(arity, fields.vectorcall)
    return ufunc


def add_user_loop(ufunc: np.ufunc, user: np.dtype, signature: Signature, tracer: Tracer) -> None:
    """Add a loop with a type that is not NumPy's own."""
    pointer, integer = ctypes.c_void_p, ctypes.c_int
    register = ctypes.PYFUNCTYPE(integer, ctypes.py_object, integer, *[pointer] * 3)(
        c_api.ufunc_api(_REGISTER_LOOP_FOR_TYPE)
    )
    types = _c_array(integer, [dtype.num for dtype in signature.dtypes(ufunc.nin)])
    register(ufunc, user.num, _gate(), types, _lazy_loop(ufunc.__name__, tracer, signature))
