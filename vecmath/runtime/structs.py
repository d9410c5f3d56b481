"""The fields of CPython's and NumPy's objects that we read or set, on a 64-bit system."""

from __future__ import annotations

import ctypes

import numpy as np

from ..simd.native import C_INT, POINTER, Number, Scalar

C_CONTIGUOUS, WRITEABLE = 0x1, 0x400
MAX_DIMENSIONS = 64

_HEAD = object.__basicsize__


def type_of(instance: Scalar) -> Scalar:
    return (instance + (_HEAD - 8)).load()


def tuple_size(instance: Scalar) -> Scalar:
    return (instance + _HEAD).load()


def tuple_item(instance: Scalar, index: int) -> Scalar:
    return (instance + tuple.__basicsize__).word(index).load(POINTER)


class ArrayFields:
    """PyArrayObject_fields, in numpy/ndarraytypes.h. Each use emits a load."""

    def __init__(self, instance: Scalar) -> None:
        self.instance = instance

    def _field(self, word: int) -> Scalar:
        return (self.instance + _HEAD).word(word)

    @property
    def is_plain(self) -> Scalar:
        """Whether it is an array at all, and of no subclass. Ask this first."""
        return type_of(self.instance).equals(id(np.ndarray))

    @property
    def data(self) -> Scalar:
        return self._field(0).load()

    @property
    def ndim(self) -> Scalar:
        return self._field(1).load(C_INT)

    def size(self, axis: Number) -> Scalar:
        return self._field(2).load(POINTER).word(axis).load()

    def stride(self, axis: Number) -> Scalar:
        return self._field(3).load(POINTER).word(axis).load()

    @property
    def dtype(self) -> Scalar:
        return self._field(5).load(POINTER)

    @property
    def itemsize(self) -> Scalar:
        """`elsize` in PyArray_Descr."""
        return (self.dtype + _HEAD).word(3).load()

    @property
    def flags(self) -> Scalar:
        return self._field(6).load(C_INT)


class UfuncFields(ctypes.Structure):
    """PyUFuncObject, in numpy/ufuncobject.h."""

    _fields_ = (
        ("head", ctypes.c_byte * _HEAD),
        ("nin", ctypes.c_int),
        ("nout_to_identity", ctypes.c_int * 3),
        ("functions", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
        ("ntypes", ctypes.c_int),
        ("reserved", ctypes.c_int),
        ("name_to_obj", ctypes.c_void_p * 5),
        ("userloops", ctypes.c_void_p),
        ("core_counts", ctypes.c_int * 2),
        ("core_arrays", ctypes.c_void_p * 4),
        ("type_resolver", ctypes.c_void_p),
        ("dict", ctypes.c_void_p),
        ("vectorcall", ctypes.c_void_p),
    )
