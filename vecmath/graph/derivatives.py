"""The activations' derivatives, and the activations whose argument is scaled by some β.

No tail comes from a difference such as 1 - tanh², and no exponent is rounded before it is used:
either would lose the relative accuracy there. Each function works on the left tail, with a = |x|,
and the right one follows from symmetry.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from ..kernels import KERNELS
from ..kernels.exp import SATURATION, Exponential, exponential
from ..kernels.gelu import TAIL, TAIL_VANISHES, gaussian_tail
from ..simd import DoubleWord, Vector, exact_product, fma, lesser, select, times_sign

_SQRT_2_OVER_PI = Fraction("0.79788456080286535587989211986876373695")
_GELU_TANH_CUBIC = Fraction("0.044715")
_GELU_TANH_VANISHES = 30.0
_HEADROOM = 2.0**96
_FAR = 70.0
"""Beyond this exponent a tail is enlarged by the headroom, and shrinks back in the last step."""


def _vanishes(x: Vector) -> float:
    """The a from which e^-a rounds to zero even after any factor that it gets here."""
    return SATURATION[x.dtype] + 15


def _words(x: Vector, number: Fraction) -> tuple[float, float]:
    high = float(x.dtype.type(float(number)))
    return high, float(number - Fraction(high))


def _times(x: Vector, number: Fraction) -> DoubleWord:
    number_high, number_low = _words(x, number)
    high, low = exact_product(x, number_high)
    return DoubleWord(high, fma(x, number_low, low))


class _Decay(NamedTuple):
    """e^-a = enlarged·shrink, where `enlarged` is never subnormal."""

    enlarged: Exponential
    shrink: Vector

    @classmethod
    def of(cls, a: Vector, a_low: Vector | None = None) -> _Decay:
        limit, is_far = _vanishes(a), a > _FAR
        low = None if a_low is None else select(a < limit, a_low, 0)
        power = exponential(lesser(limit, a), low, rate=-1)
        enlarged = power.times(select(is_far, a.like(_HEADROOM), 1))
        return cls(enlarged, select(is_far, a.like(1 / _HEADROOM), 1))

    def bell(self, factor: Vector | float) -> Vector:
        """factor·e/(1 + e)², for e = e^-a."""
        enlarged = self.enlarged.rounded()
        e = enlarged * self.shrink
        return enlarged * factor / fma(e, e + 2, 1) * self.shrink


def _scaled_magnitude(x: Vector, beta: float) -> tuple[Vector, DoubleWord]:
    """β·x, and its exact magnitude."""
    high, low = exact_product(x, beta)
    return high, DoubleWord(abs(high), times_sign(low, high))


def _gate_slope(gate: Vector, a: DoubleWord, w: DoubleWord) -> Vector:
    """The derivative of x·sigmoid(u) for an odd u, given u's sign, a = |u| and w = |x·u'|.

    On the left it is e·(1 + e - w)/(1 + e)². The terms of that sum are exact where they cancel.
    """
    decay = _Decay.of(*a)
    scale = decay.enlarged.scale * decay.shrink
    factor = ((1 - w.high) + scale) + fma(scale, decay.enlarged.excess, -w.low)
    left = decay.bell(select(a.high > _vanishes(gate), -1, factor))
    return select(gate > 0, 1 - left, left)


def _times_logistic(factor: Vector, x: Vector, beta: float) -> Vector:
    z, a = _scaled_magnitude(x, beta)
    decay = _Decay.of(*a)
    enlarged = decay.enlarged.rounded()
    share = select(z < 0, enlarged, 1) / fma(enlarged, decay.shrink, 1)
    finite = select(z < -_vanishes(x), times_sign(x.like(0), factor), factor)
    return finite * share * select(z < 0, decay.shrink, 1)


def swish(x: Vector, beta: float) -> Vector:
    return KERNELS["silu"](x) if beta == 1 else _times_logistic(x, x, beta)


def softplus(x: Vector, beta: float) -> Vector:
    if beta == 1:
        return KERNELS["softplus"](x)
    z, z_low = exact_product(x, beta)
    value = KERNELS["softplus"](z)
    # min(value, 1) is close enough to the slope for a correction this small.
    corrected = fma(select(abs(z) < _vanishes(x), z_low, 0), lesser(1, value), value)
    return select(z > _FAR, x, corrected / beta)


def sigmoid_slope(x: Vector) -> Vector:
    return _Decay.of(abs(x)).bell(1)


def tanh_slope(x: Vector) -> Vector:
    return _Decay.of(2 * abs(x)).bell(4)


def softplus_slope(x: Vector, beta: float) -> Vector:
    return KERNELS["sigmoid"](x) if beta == 1 else _times_logistic(x.like(1), x, beta)


def elu_slope(x: Vector, alpha: float) -> Vector:
    decay = _Decay.of(abs(x))
    return select(x > 0, 1, decay.enlarged.rounded() * alpha * decay.shrink)


def swish_slope(x: Vector, beta: float) -> Vector:
    z, a = _scaled_magnitude(x, beta)
    return _gate_slope(z, a, a)


def _odd_cubic(a: Vector, linear: Fraction, cubic: Fraction) -> DoubleWord:
    """a·(linear + cubic·a²), in two words."""
    square = exact_product(a, a)
    term = _times(square.high, cubic)
    linear_high, linear_low = _words(a, linear)
    total = term.high + linear_high
    taken = total - linear_high
    lost = (linear_high - (total - taken)) + (term.high - taken)
    rest = fma(square.low, float(cubic), (term.low + linear_low) + lost)
    high, low = exact_product(a, total)
    return DoubleWord(high, fma(a, rest, low))


def gelu_tanh_slope(x: Vector) -> Vector:
    a, linear = lesser(_GELU_TANH_VANISHES, abs(x)), 2 * _SQRT_2_OVER_PI
    cubic = linear * _GELU_TANH_CUBIC
    return _gate_slope(x, _odd_cubic(a, linear, cubic), _odd_cubic(a, linear, 3 * cubic))


def gelu_slope(x: Vector) -> Vector:
    """Φ(x) + x·φ(x)."""
    a = lesser(math.sqrt(2 * _vanishes(x)), abs(x))
    headroom = x.like(_HEADROOM)
    held = lesser(TAIL_VANISHES[x.dtype], a)
    tail = gaussian_tail(TAIL[x.dtype], held, rate=-0.5, doublings=-1).times(headroom)
    bell = exponential(*exact_product(a, a), rate=-0.5).times(headroom)
    weight = _times(a, _SQRT_2_OVER_PI / 2)
    rest = fma(-bell.scale, fma(weight.high, bell.excess, weight.low), tail.scale * tail.excess)
    left = (fma(-weight.high, bell.scale, tail.scale) + rest) * (1 / _HEADROOM)
    return select(x > 0, 1 - left, left)
