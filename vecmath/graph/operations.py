"""What each ufunc that can be fused does to lanes, with NumPy's meaning."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from ..ir.expressions import call
from ..ir.folds import maximum, minimum
from ..kernels import KERNELS
from ..simd import Vector, constant, floor, is_nan, rounding_shift, select, sqrt, times_sign
from ..simd.value import BOOL, INT32
from .lane_types import converted

KEEP_PYTHON_NUMBERS = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "negative",
    "absolute",
    "square",
    "power",
}
"""As operators on Python numbers, these give Python numbers."""

_ALIASES = {"power": "pow", "expit": "sigmoid", "true_divide": "divide", "fabs": "absolute"}


def _truth(x: Vector) -> Vector:
    return converted(x, BOOL)


def _of_floats(function: Callable[[Vector], Vector]) -> Callable[[Vector], Vector]:
    """A rounding, which leaves integers alone."""
    return lambda x: function(x) if x.dtype.kind == "f" else x


def _rint(x: Vector) -> Vector:
    shift = rounding_shift(x) / 1.5
    return select(abs(x) < shift, times_sign((abs(x) + shift) - shift, x), x)


def _absolute(x: Vector) -> Vector:
    return abs(x) if x.dtype.kind == "f" else select(x < 0, -x, x)


def _is_infinite(x: Vector) -> Vector:
    return abs(x).equals(np.inf) if x.dtype.kind == "f" else constant(0, BOOL)


_ON_NUMBERS: dict[str, Callable[..., Vector]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "absolute": _absolute,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "sqrt": sqrt,
    "sign": lambda x: select(x > 0, 1, select(x < 0, -1, select(is_nan(x), x, 0))),
    "copysign": lambda x, y: times_sign(abs(x), y),
    "floor": _of_floats(floor),
    "ceil": _of_floats(lambda x: -floor(-x)),
    "trunc": _of_floats(lambda x: times_sign(floor(abs(x)), x)),
    "rint": _of_floats(_rint),
    "maximum": maximum,
    "minimum": minimum,
    "fmax": lambda a, b: select(is_nan(a) | (b > a), b, a),
    "fmin": lambda a, b: select(is_nan(a) | (b < a), b, a),
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Vector.equals,
    "not_equal": lambda a, b: ~a.equals(b),
    "isnan": is_nan,
    "isinf": _is_infinite,
    "isfinite": lambda x: ~(is_nan(x) | _is_infinite(x)),
}
_ON_BITS: dict[str, Callable[..., Vector]] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "logical_and": lambda a, b: _truth(a) & _truth(b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: _truth(a) ^ _truth(b),
    "logical_not": lambda x: ~_truth(x),
}


def lanes_function(name: str) -> Callable[..., Vector] | None:
    """For the ufunc of this name, a function of the result's type and the operands' lanes."""
    name = _ALIASES.get(name, name)

    def function(result: np.dtype, *operands: Vector) -> Vector:
        if name in _ON_BITS:
            return _ON_BITS[name](*operands)
        if name.startswith("to_"):
            return converted(operands[0], result)
        if operands[0].dtype.kind != "f" and name in ("pow", "reciprocal"):
            raise TypeError(f"fuse traces {name} only for floats: convert with astype first")
        if name in KERNELS:
            return call(KERNELS[name], *operands)
        return _ON_NUMBERS[name](*(x.astype(INT32) if x.dtype == BOOL else x for x in operands))

    is_known = name in KERNELS or name in _ON_NUMBERS or name in _ON_BITS or name.startswith("to_")
    return function if is_known else None
