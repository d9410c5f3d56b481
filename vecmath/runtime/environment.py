"""IEEE 754's default floating-point mode, whatever mode the caller is in."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..simd.jit import Compiled, host_target
from ..simd.native import C_INT, POINTER, VOID, WORD, Function, Module, Scalar
from . import c_api

_SAVED_BYTES = 128
_MXCSR_DEFAULT, _MXCSR_FLAGS = 0x1F80, 0x3F


def _enter(code: Function, saved: Scalar) -> None:
    # Writing a control register is slow, and the mode is nearly always right already.
    match code.module.target.architecture:
        case "x86_64":
            code.intrinsic("llvm.x86.sse.stmxcsr", VOID, saved.value)
            with code.when((saved.load(C_INT) & ~_MXCSR_FLAGS).differs(_MXCSR_DEFAULT), False):
                code.intrinsic("llvm.x86.sse.ldmxcsr", VOID, code.record([_MXCSR_DEFAULT]).value)
        case "aarch64":
            saved.store(code.intrinsic("llvm.aarch64.get.fpcr", WORD))
            saved.word(1).store(code.intrinsic("llvm.aarch64.get.fpsr", WORD))
            with code.when(saved.load().differs(0), False):
                code.intrinsic("llvm.aarch64.set.fpcr", VOID, WORD(0))
        case _:
            code.call(c_api.c_library("feholdexcept"), saved, returns=C_INT)


def _leave(code: Function, saved: Scalar) -> None:
    match code.module.target.architecture:
        case "x86_64":
            code.intrinsic("llvm.x86.sse.ldmxcsr", VOID, saved.value)
        case "aarch64":
            code.intrinsic("llvm.aarch64.set.fpsr", VOID, saved.word(1).load().value)
            with code.when(saved.load().differs(0), False):
                code.intrinsic("llvm.aarch64.set.fpcr", VOID, saved.load().value)
        case _:
            code.call(c_api.c_library("fesetenv"), saved, returns=C_INT)


@contextmanager
def default_mode(code: Function) -> Iterator[None]:
    """Emit a block that rounds to nearest and keeps subnormals, then restores mode and flags.

    Restoring the flags is what keeps NumPy from warning of lanes that were computed and dropped.
    LLVM may move arithmetic out of the block, but not calls: put it in a function of its own.
    """
    saved = code.stack(_SAVED_BYTES)
    _enter(code, saved)
    yield
    _leave(code, saved)


@functools.cache
def _switches() -> list[Callable[[object], None]]:
    module = Module("environment", host_target())
    functions = []
    for switch in (_enter, _leave):
        with module.function(switch.__name__, [POINTER]) as code:
            switch(code, *code.parameters)
        functions.append(code)
    compiled = Compiled(module)
    return [ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(compiled.address(code)) for code in functions]


@contextmanager
def default_mode_in_python() -> Iterator[None]:
    """The same for Python code, such as that which works out a kernel's constants."""
    enter, leave = _switches()
    saved = ctypes.create_string_buffer(_SAVED_BYTES)
    enter(saved)
    try:
        yield
    finally:
        leave(saved)
