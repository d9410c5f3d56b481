"""A ufunc's bfloat16 loops, which are added once ml_dtypes has been imported.

That import is slow, so we never start it for a function that can do without. NumPy calls a
ufunc's type resolver for each combination of types that it has not met, and ours adds the loops.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence

import numpy as np

from ..simd.jit import Compiled, host_target
from ..simd.native import C_INT, POINTER, Module
from . import c_api
from .compiling import compiling
from .structs import UfuncFields
from .ufuncs import Signature, Tracer, add_user_loop

_DEFAULT_TYPE_RESOLVER = 39
_MOST_OPERANDS = 3

Demands = tuple[np.dtype | None, ...] | None
"""The types that `dtype=` or `signature=` asks for."""


class _LateLoops:
    def __init__(
        self, ufunc: np.ufunc, signatures: Callable[[np.dtype], Sequence[Signature]], tracer: Tracer
    ) -> None:
        self.ufunc, self.signatures, self.tracer = ufunc, signatures, tracer
        self.added: Sequence[Signature] = ()

    def resolve(
        self, inputs: Sequence[np.ndarray], demands: Demands
    ) -> tuple[np.dtype, ...] | None:
        """The types of the loop to run, or None to let NumPy choose.

        NumPy finds these loops only through an input's type, and then widens beside a Python float.
        """
        has_others = self.ufunc.ntypes > 0
        if has_others and not hasattr(sys.modules.get("ml_dtypes"), "bfloat16"):
            return None
        bfloat16 = self._add()
        demanded = {k: dtype for k, dtype in enumerate(demands or ()) if dtype is not None}
        given = {x.dtype for x in inputs if not c_api.was_python_float(x)}
        if has_others and bfloat16 not in demanded.values() and given != {bfloat16}:
            return None
        for signature in self.added:
            dtypes = signature.dtypes(self.ufunc.nin)
            may_cast = has_others or 0 in demanded or np.can_cast(inputs[0].dtype, signature.source)
            if may_cast and all(dtypes[k] == dtype for k, dtype in demanded.items()):
                return dtypes
        return None

    def _add(self) -> np.dtype:
        try:
            from ml_dtypes import bfloat16
        except ImportError:
            message = f"vecmath.{self.ufunc.__name__} needs ml_dtypes: pip install ml_dtypes"
            raise ImportError(message) from None
        dtype = np.dtype(bfloat16)
        with compiling():
            if not self.added:
                self.added = self.signatures(dtype)
                for signature in self.added:
                    add_user_loop(self.ufunc, dtype, signature, self.tracer)
        return dtype


_LATE_LOOPS: dict[np.ufunc, _LateLoops] = {}


def _resolve(ufunc: np.ufunc, demands: Demands, *inputs: np.ndarray) -> object:
    return _LATE_LOOPS[ufunc].resolve(inputs, demands)


@functools.cache
def _type_resolver() -> int:
    """It is native so that an exception reaches the caller."""
    module = Module("resolver", host_target())
    with module.function("resolve", [POINTER, C_INT, *[POINTER] * 3], C_INT) as code:
        ufunc, casting, operands, demands, dtypes = code.parameters
        arity, none = (ufunc + UfuncFields.nin.offset).load(C_INT), code.pointer(id(None))
        demanded = code.select(demands.equals(0), none, demands)
        arguments = code.record([ufunc, demanded, *[0] * _MOST_OPERANDS])
        inputs = arguments.word(2)
        with code.range(0, arity) as k:
            inputs.word(k).store(operands.word(k).load())
        hook = code.pointer(id(c_api.keep_forever(_resolve)))
        call = c_api.python("PyObject_Vectorcall")
        chosen = code.call(call, hook, arguments, arity + 2, 0, returns=POINTER)
        with code.when(chosen.equals(0)):
            code.leave(C_INT(-1))
        with code.when(chosen.differs(none)):
            with code.range(0, arity + 1) as k:
                item = code.call(c_api.python("PySequence_GetItem"), chosen, k, returns=POINTER)
                dtypes.word(k).store(item)
            code.call(c_api.python("Py_DecRef"), chosen)
            code.leave(C_INT(0))
        code.call(c_api.python("Py_DecRef"), chosen)
        # Given `out`, NumPy would choose by its type, and then remember that for these inputs.
        default = c_api.ufunc_api(_DEFAULT_TYPE_RESOLVER)
        status = code.call(default, ufunc, casting, inputs, demands, dtypes, returns=C_INT)
        code.leave(code.builder.trunc(status.value, C_INT))
    return Compiled(module).address(code)


def add_bfloat16_loops(
    ufunc: np.ufunc, signatures: Callable[[np.dtype], Sequence[Signature]], tracer: Tracer
) -> None:
    """`signatures` gets the bfloat16 type. A ufunc with no other loops imports it when called."""
    _LATE_LOOPS[ufunc] = _LateLoops(ufunc, signatures, tracer)
    fields = UfuncFields.from_address(id(ufunc))
    fields.type_resolver = _type_resolver()
    # NumPy does not ask the resolver of a ufunc that has neither loops nor this dictionary.
    fields.userloops = id(c_api.keep_forever({}))
