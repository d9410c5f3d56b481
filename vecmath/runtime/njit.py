"""Our ufuncs inside a user's `@njit` code.

Every use of the internals of Numba's typing and lowering is in this file.
"""

# Numba infers the types of the functions that it compiles.
# mypy: allow-untyped-defs

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, from_dtype, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import make_overload_template
from numba.extending import intrinsic, overload

from ..simd import FLOAT32
from ..simd.native import BYTE, VOID
from .njit_arrays import array_function
from .symbols import TRACERS, Export, Link, define_functions, define_loop, named_for
from .ufuncs import Tracer

_INLINED = {"fastmath": False, "forceinline": True}
_PYTHON_NUMBERS = {types.int64: int, types.float64: float}


def register(ufunc: np.ufunc, tracer: Tracer) -> None:
    """Teach Numba the ufunc. This compiles nothing, and loads no more of Numba."""
    TRACERS[ufunc] = tracer

    def apply(inputs, out):
        raise NotImplementedError("only for compiled code")

    @overload(apply, jit_options=_INLINED)
    def _(inputs, out):
        return named_for(ufunc, _implementation(ufunc, list(inputs), out))

    # Numba reads the names and defaults of these parameters.
    def unary(x, out=None):
        return named_for(ufunc, lambda x, out=None: apply((x,), out))

    def binary(x1, x2, out=None):
        return named_for(ufunc, lambda x1, x2, out=None: apply((x1, x2), out))

    # Were the ufunc itself the key, Numba would turn a call on arrays into a loop of its own.
    key = {1: unary, 2: binary}[ufunc.nin]
    key.__name__ = key.__qualname__ = ufunc.__name__
    template = make_overload_template(key, key, _INLINED, strict=True, inline="never")
    cpu_target.typing_context.insert_global(ufunc, types.Function(template))


def _implementation(ufunc: np.ufunc, inputs: Sequence[Any], out: Any) -> Callable[..., Any]:
    export = Export(ufunc, _working_type(ufunc, inputs))
    arrays = [x for x in inputs if isinstance(x, types.Array)]
    if cgutils.is_nonelike(out):
        if arrays:
            return array_function(_loop_call(export), export, inputs, None)
        call = _scalar_call(export)
        return lambda inputs, out: call(inputs)
    if not (isinstance(out, types.Array) and out.mutable and isinstance(out.dtype, types.Float)):
        raise TypingError(f"vecmath.{ufunc.__name__}: out must be a writable float array: {out}")
    return array_function(_loop_call(export), export, inputs, out)


def _working_type(ufunc: np.ufunc, inputs: Sequence[Any]) -> np.dtype:
    """The type that the ufunc would choose, but float32 for float16, which Numba lacks."""
    has_array = any(isinstance(x, types.Array) for x in inputs)

    def numpy_type(x: Any) -> Any:
        element = x.dtype if isinstance(x, types.Array) else types.unliteral(x)
        if not isinstance(element, types.Float | types.Integer | types.Boolean):
            raise TypingError(f"vecmath.{ufunc.__name__} takes real numbers or arrays, not {x}")
        is_weak = has_array and not isinstance(x, types.Array) and element in _PYTHON_NUMBERS
        return _PYTHON_NUMBERS[element] if is_weak else np.dtype(element.name)

    return np.promote_types(ufunc.resolve_dtypes((*map(numpy_type, inputs), None))[-1], FLOAT32)


def _link(context: Any, define: Callable[[Export], None], export: Export) -> None:
    """Numba's cache pickles these constants with every function that calls this one, however
    indirectly, and unpickles them before it loads the machine code."""
    context.environment.consts.append(Link(define, export))


def _scalar_call(export: Export) -> Any:
    """call(numbers), which LLVM may replace with a vector function when it vectorises a loop."""
    result = from_dtype(export.dtype)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        _link(context, define_functions, export)
        given = zip(cgutils.unpack_tuple(builder, args[0]), signature.args[0], strict=True)
        numbers = [context.cast(builder, value, kind, result) for value, kind in given]
        return builder.call(_declare_functions(builder.module, export), numbers)

    return intrinsic(lambda typing_context, inputs: (result(inputs), emit))


def _declare_functions(module: ir.Module, export: Export) -> ir.Function:
    scalar, *vectors = functions = [
        ir.Function(module, export.function_type(count), export.symbol(count))
        for count in export.lane_counts
    ]
    variants = ",".join(
        f"_ZGV_LLVM_N{count}{'v' * export.ufunc.nin}_{scalar.name}({export.symbol(count)})"
        for count in export.lane_counts[1:]
    )
    # llvmlite's own `add` refuses these attributes.
    set.add(scalar.attributes, f'"vector-function-abi-variant"="{variants}"')
    for function in functions:
        set.update(function.attributes, ["nounwind", "willreturn", "speculatable", "memory(none)"])
    # Nothing calls the vector functions yet, and LLVM would drop them before it vectorises.
    pointers = ir.Constant.literal_array([vector.bitcast(BYTE.as_pointer()) for vector in vectors])
    used = ir.GlobalVariable(module, pointers.type, "llvm.compiler.used")
    used.initializer, used.linkage, used.section = pointers, "appending", "llvm.metadata"
    return scalar


def _loop_call(export: Export) -> Any:
    """call(addresses, count, steps): the ufunc's inner loop, given tuples of words."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        _link(context, define_loop, export)
        slots = [cgutils.alloca_once_value(builder, value) for value in args]
        kind = ir.FunctionType(VOID, [slot.type for slot in slots])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, export.symbol()), slots)
        return context.get_dummy_value()

    return intrinsic(
        lambda typing_context, addresses, count, steps: (types.none(addresses, count, steps), emit)
    )
