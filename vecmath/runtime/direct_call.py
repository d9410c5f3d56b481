"""A way round NumPy's dispatch, which is most of the time of a call on a small array.

It takes only calls that leave NumPy nothing to decide: plain contiguous arrays of one shape, in the
types of a loop that is already compiled, with no option but `out`. NumPy gets all the others.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable

from ..simd.jit import Compiled, host_target
from ..simd.native import C_INT, POINTER, WORD, Function, Module, Scalar, Variable
from . import c_api
from .structs import (
    C_CONTIGUOUS,
    WRITEABLE,
    ArrayFields,
    UfuncFields,
    tuple_item,
    tuple_size,
)

_LARGEST_WITH_THE_GIL = 1 << 11
_COUNT_OF_ARGUMENTS = (1 << 63) - 1


class LazyLoop(ctypes.Structure):
    """The `data` of one of a ufunc's loops."""

    _fields_ = (
        ("address", ctypes.c_void_p),
        ("compile", ctypes.py_object),
        ("source", ctypes.py_object),
        ("result", ctypes.py_object),
    )


_Require = Callable[[Scalar], None]
"""Emits a jump to NumPy's way, unless the condition holds."""


@functools.cache
def direct_call(arity: int, numpy_call: int) -> int:
    """The address of vectorcall(ufunc, arguments, count, keywords), given NumPy's own."""
    module = Module("direct", host_target())
    with module.function("call", [POINTER, POINTER, WORD, POINTER], POINTER) as code:
        with code.forever() as attempt:
            _emit_attempt(code, arity, lambda condition: attempt.break_if(~condition))
        code.leave(code.call(numpy_call, *code.parameters, returns=POINTER))
    return Compiled(module).address(code)


def _emit_attempt(code: Function, arity: int, require: _Require) -> None:
    ufunc, arguments, count, keywords = code.parameters
    given = Variable(code, count & _COUNT_OF_ARGUMENTS)
    with code.when(keywords.differs(0)):
        require(given.get().equals(arity) & tuple_size(keywords).equals(1))
        require(tuple_item(keywords, 0).equals(id(c_api.keep_forever(sys.intern("out")))))
        given.set(arity + 1)
    require(given.get().equals(arity) | given.get().equals(arity + 1))
    first, *others = inputs = [ArrayFields(arguments.word(k).load(POINTER)) for k in range(arity)]
    require(first.is_plain)
    address, result_type = _emit_choice(ufunc, first.dtype, require)
    size = _emit_size(first, require)
    for other in others:
        _require_like(other, first, first.dtype, require)

    def run(output: ArrayFields) -> None:
        arrays = [*inputs, output]
        pointers, steps = [x.data for x in arrays], [x.itemsize for x in arrays]
        loop_arguments = code.record(pointers), code.record([size]), code.record(steps)
        with code.either(size <= _LARGEST_WITH_THE_GIL) as (small, large):
            with small:
                code.call(address, *loop_arguments)
            with large, c_api.without_gil(code):
                code.call(address, *loop_arguments)
        code.leave(output.instance)

    with code.when(given.get() > arity):
        output = ArrayFields(arguments.word(arity).load(POINTER))
        _require_like(output, first, result_type, require)
        require((output.flags & (WRITEABLE | c_api.WARNS_ON_WRITE)).equals(WRITEABLE))
        for x in inputs:
            before = x.data + size * x.itemsize <= output.data
            after = output.data + size * output.itemsize <= x.data
            require(before | after | (x.data.equals(output.data) & x.dtype.equals(result_type)))
        code.call(c_api.python("Py_IncRef"), output.instance)
        run(output)
    code.call(c_api.python("Py_IncRef"), result_type)  # which the new array takes over
    made = c_api.new_like(first.instance, result_type)
    with code.when(made.differs(0), likely=True):
        run(ArrayFields(made))
    code.leave(made)


def _emit_choice(ufunc: Scalar, dtype: Scalar, require: _Require) -> tuple[Scalar, Scalar]:
    """The address and the result's type of the loop for this very dtype object."""
    code, loops = ufunc.code, (ufunc + UfuncFields.data.offset).load(POINTER)
    left = Variable(code, (ufunc + UfuncFields.ntypes.offset).load(C_INT))
    with code.forever() as search:
        require(left.get() > 0)
        left.set(left.get() - 1)
        loop = loops.word(left.get()).load(POINTER)
        search.break_if((loop + LazyLoop.source.offset).load().equals(dtype))
    address = (loop + LazyLoop.address.offset).atomic_load()
    require(address.differs(0))
    return address, (loop + LazyLoop.result.offset).load(POINTER)


def _emit_size(array: ArrayFields, require: _Require) -> Scalar:
    code = array.instance.code
    size = Variable(code, 1)
    with code.range(0, array.ndim) as axis:
        size.set(size.get() * array.size(axis))
    # For no dimensions, NumPy gives a scalar.
    require((array.flags & C_CONTIGUOUS).differs(0) & (array.ndim > 0))
    require(size.get() > 0)
    return size.get()


def _require_like(array: ArrayFields, model: ArrayFields, dtype: Scalar, require: _Require) -> None:
    require(array.is_plain)
    require(array.dtype.equals(dtype) & array.ndim.equals(model.ndim))
    require((array.flags & C_CONTIGUOUS).differs(0))
    with array.instance.code.range(0, array.ndim) as axis:
        require(array.size(axis).equals(model.size(axis)))
