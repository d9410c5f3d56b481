"""Our machine code under fixed names, for a user's `@njit` code to call.

Only the names go into the user's code. So neither `fastmath` nor Numba's optimiser meets our
arithmetic, and code from Numba's cache is linked to what this process has compiled.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from ..simd import FLOAT64
from ..simd.jit import Compiled, host_target
from ..simd.lanes import Lanes, element_type
from ..simd.lowering import Lowering
from ..simd.native import Function, Module
from ..simd.trace import Trace
from .compiling import compiling
from .inner_loop import compile_inner_loop
from .ufuncs import Signature, Tracer

TRACERS: dict[np.ufunc, Tracer] = {}


class Export(NamedTuple):
    """One function in one type."""

    ufunc: np.ufunc
    dtype: np.dtype

    @property
    def lane_counts(self) -> list[int]:
        """One, and each width that LLVM may choose: half a register on CPUs that it tunes for
        that, and half of that again in a loop that also has float64."""
        target = host_target()
        fewest, most = target.lanes(FLOAT64) // 2, target.lanes(self.dtype)
        return [1, *(count for count in (2, 4, 8, 16) if fewest <= count <= most)]

    def symbol(self, lanes: int | None = None) -> str:
        """The name of the function of so many lanes, or of the ufunc's inner loop."""
        return f"vecmath.{self.ufunc.__name__}.{self.dtype}.{f'x{lanes}' if lanes else 'loop'}"

    def function_type(self, lanes: int) -> ir.FunctionType:
        element = element_type(self.dtype)
        kind = element if lanes == 1 else ir.VectorType(element, lanes)
        return ir.FunctionType(kind, [kind] * self.ufunc.nin)

    def trace(self) -> Trace:
        return TRACERS[self.ufunc](Signature(self.dtype, self.dtype))


@functools.cache
def define_loop(export: Export) -> None:
    with compiling():
        llvm.add_symbol(export.symbol(), compile_inner_loop(export.ufunc.__name__, export.trace()))


@functools.cache
def define_functions(export: Export) -> None:
    with compiling():
        module, trace = Module(export.ufunc.__name__, host_target()), export.trace()
        functions = {
            count: _emit_function(module, trace, export.function_type(count), count)
            for count in export.lane_counts
        }
        compiled = Compiled(module)
        for count, function in functions.items():
            llvm.add_symbol(export.symbol(count), compiled.address(function))


class Link:
    """Defines an export's symbols when it is made, and again wherever it is unpickled."""

    def __init__(self, define: Callable[[Export], None], export: Export) -> None:
        define(export)
        self._arguments = define, export

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Link, self._arguments


def named_for(ufunc: np.ufunc, closure: Any) -> Any:
    """Numba names machine code by a function's name and a count. Counts repeat from process to
    process, so cached closures of one name could be taken for each other."""
    closure.__qualname__ = f"{ufunc.__name__}.{closure.__qualname__}"
    return closure


def _emit_function(module: Module, trace: Trace, kind: ir.FunctionType, count: int) -> Function:
    with module.function(f"x{count}", kind.args, kind.return_type) as code:
        lanes = Lanes(code, count)
        values = {
            node: [code.builder.bitcast(parameter.value, lanes.type(node.dtype))]
            for node, parameter in zip(trace.arguments, code.parameters, strict=True)
        }
        ((result,),) = Lowering(lanes, 1).evaluate([trace.result], values)
        code.leave(code.builder.bitcast(result, kind.return_type))
    return code
