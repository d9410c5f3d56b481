"""The C functions that compiled code calls, of CPython, NumPy and the system, by address."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ..simd.native import C_INT, POINTER, Function, Scalar

_Kept = TypeVar("_Kept")

if sys.platform == "win32":
    _C_LIBRARY = ctypes.CDLL("ucrtbase")
    _YIELD, _CLOCK = ctypes.WinDLL("kernel32").SwitchToThread, _C_LIBRARY._timespec64_get
else:
    _C_LIBRARY = ctypes.CDLL(None)
    _YIELD, _CLOCK = _C_LIBRARY.sched_yield, _C_LIBRARY.timespec_get
_TIME_UTC = 1
_NEW_LIKE_ARRAY = 277  # in numpy/__multiarray_api.h
# Flags of arrays, from multiarray/arrayobject.h, which NumPy does not install.
_WAS_PYTHON_FLOAT, WARNS_ON_WRITE = 1 << 29, 1 << 31


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def python(name: str) -> int:
    return _address(ctypes.pythonapi[name])


def c_library(name: str) -> int:
    return _address(_C_LIBRARY[name])


def _api_entry(table: str, slot: int) -> int:
    signature = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    capsule = getattr(np._core._multiarray_umath, table)  # type: ignore[attr-defined]
    return signature(python("PyCapsule_GetPointer"))(capsule, None)[slot]


def ufunc_api(slot: int) -> int:
    """An entry of the table in numpy/__ufunc_api.h, whose order is part of NumPy's ABI."""
    return _api_entry("_UFUNC_API", slot)


def new_like(array: Scalar, dtype: Scalar) -> Scalar:
    """Emit np.empty_like(array, dtype, subok=False). The dtype may be null, and is taken over."""
    create, keep_order = _api_entry("_ARRAY_API", _NEW_LIKE_ARRAY), C_INT(2)
    return array.code.call(create, array, keep_order, dtype, C_INT(0), returns=POINTER)


def was_python_float(operand: np.ndarray) -> bool:
    """Whether NumPy made this operand of a type resolver from a Python float."""
    return bool(operand.flags.num & _WAS_PYTHON_FLOAT)


def keep_forever(value: _Kept) -> _Kept:
    """For what native code points to, and may use until the very end of the process."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


@contextmanager
def holding_gil(code: Function) -> Iterator[None]:
    state = code.call(python("PyGILState_Ensure"), returns=C_INT)
    yield
    code.call(python("PyGILState_Release"), code.builder.trunc(state.value, C_INT))


@contextmanager
def without_gil(code: Function) -> Iterator[None]:
    thread = code.call(python("PyEval_SaveThread"), returns=POINTER)
    yield
    code.call(python("PyEval_RestoreThread"), thread)


def yield_cpu(code: Function) -> None:
    code.call(_address(_YIELD), returns=C_INT)


def nanoseconds(code: Function) -> Scalar:
    """The wall clock, which may jump."""
    time = code.stack(16)
    code.call(_address(_CLOCK), time, C_INT(_TIME_UTC), returns=C_INT)
    return time.load() * 1_000_000_000 + time.word(1).load(C_INT)
