"""What each of `Graph`'s pointwise and reduction modes computes."""

from __future__ import annotations

import enum
import math
import operator
from collections.abc import Callable
from functools import partial

from ..ir.expressions import call
from ..kernels import KERNELS
from ..simd import Vector, floor, fma, is_nan, lesser, mantissa_bits, select, shortcut, sqrt
from ..simd.primitives import remainder, times_sign
from . import derivatives

Formula = Callable[..., Vector]
"""Takes a mode's tensors by position and its numbers by keyword."""


def _costly(function: Formula) -> Formula:
    return lambda *xs, **numbers: call(partial(function, **numbers) if numbers else function, *xs)


def _backward(slope: Formula) -> Formula:
    return lambda loss, x, **numbers: loss * _costly(slope)(x, **numbers)


def _fmod(x: Vector, y: Vector) -> Vector:
    a, b = abs(x), abs(y)
    ratio = a / b
    # The rounded ratio is at most one too large, and the FMA is exact either way.
    rest = fma(-floor(ratio), b, a)
    quick = times_sign(select(rest < 0, rest + b, rest), x)
    return shortcut((ratio < 2.0 ** mantissa_bits(x)) & (b < math.inf), quick, remainder(x, y))


def _relu(x: Vector, slope: float, lower: float, upper: float | None) -> Vector:
    leaky = select(x < lower, lower + slope * (x - lower) if slope else lower, x)
    return leaky if upper is None else lesser(upper, leaky)


def _relu_backward(
    loss: Vector, x: Vector, slope: float, lower: float, upper: float | None
) -> Vector:
    factor = select(x <= lower, slope, select(is_nan(x), x, 1))
    return loss * (factor if upper is None else select(x >= upper, 0, factor))


def _elu(x: Vector, alpha: float) -> Vector:
    unit = call(KERNELS["elu"], x)
    return unit if alpha == 1 else select(x > 0, x, unit * alpha)


def _kernel(name: str) -> Formula:
    return lambda *xs: call(KERNELS[name], *xs)


COMPARISONS: dict[str, Formula] = {
    "cmp_eq": Vector.equals,
    "cmp_neq": lambda a, b: ~a.equals(b),
    "cmp_gt": operator.gt,
    "cmp_ge": operator.ge,
    "cmp_lt": operator.lt,
    "cmp_le": operator.le,
}
LOGICAL: dict[str, Formula] = {
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_not": operator.invert,
}
FORMULAS: dict[str, Formula] = {
    **COMPARISONS,
    **LOGICAL,
    **{name: _kernel(name) for name in "exp log sin cos tan erf tanh sigmoid gelu".split()},
    "rsqrt": _kernel("rsqrt"),
    "pow": _kernel("pow"),
    "gelu_approx_tanh": _kernel("gelu_tanh"),
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "add_square": lambda a, b: a + b * b,
    "min": lambda a, b: select(is_nan(a) | (b < a), b, a),
    "max": lambda a, b: select(is_nan(a) | (b > a), b, a),
    "mod": _costly(_fmod),
    "identity": lambda x: x,
    "neg": operator.neg,
    "abs": Vector.__abs__,
    "ceil": lambda x: -floor(-x),
    "floor": floor,
    "sqrt": sqrt,
    "reciprocal": lambda x: 1 / x,
    "binary_select": lambda a, b, mask: select(mask, a, b),
    "relu": _relu,
    "elu": _elu,
    "swish": _costly(derivatives.swish),
    "softplus": _costly(derivatives.softplus),
    "relu_backward": _relu_backward,
    "tanh_backward": _backward(derivatives.tanh_slope),
    "sigmoid_backward": _backward(derivatives.sigmoid_slope),
    "elu_backward": _backward(derivatives.elu_slope),
    "gelu_backward": _backward(derivatives.gelu_slope),
    "gelu_approx_tanh_backward": _backward(derivatives.gelu_tanh_slope),
    "softplus_backward": _backward(derivatives.softplus_slope),
    "swish_backward": _backward(derivatives.swish_slope),
}
"""Every pointwise mode but gen_index, which reads no element."""

INTEGER_MODES = frozenset({"add", "sub", "mul", "binary_select", "gen_index", *COMPARISONS})
BOOLEAN_MODES = frozenset({"binary_select", *COMPARISONS, *LOGICAL})


class reduction_mode(enum.Enum):
    """How `Graph.reduction` combines elements. Every mode carries NaN through."""

    ADD = enum.auto()
    MUL = enum.auto()
    MIN = enum.auto()
    MAX = enum.auto()
    AVG = enum.auto()
    AMAX = enum.auto()
    """The largest |x|."""
    NORM1 = enum.auto()
    NORM2 = enum.auto()
    MUL_NO_ZEROS = enum.auto()
    """The product of the elements that are not zero, or 1 if there are none."""


REDUCTIONS: dict[reduction_mode, tuple[str, Formula]] = {
    reduction_mode.ADD: ("sum", FORMULAS["identity"]),
    reduction_mode.MUL: ("prod", FORMULAS["identity"]),
    reduction_mode.MIN: ("min", FORMULAS["identity"]),
    reduction_mode.MAX: ("max", FORMULAS["identity"]),
    reduction_mode.AVG: ("mean", FORMULAS["identity"]),
    reduction_mode.AMAX: ("max", FORMULAS["abs"]),
    reduction_mode.NORM1: ("sum", FORMULAS["abs"]),
    reduction_mode.NORM2: ("norm2", FORMULAS["identity"]),
    reduction_mode.MUL_NO_ZEROS: ("prod", lambda x: select(x.equals(0), 1, x)),
}
"""The kind of reduction, and the term that each element gives it."""
