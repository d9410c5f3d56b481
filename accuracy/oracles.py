"""One declaration for each function: its mpmath definition, its conventions and its screen.

Arguments are clipped where a tail has become negligible. That keeps mpmath quick at 1e300, and
keeps the tail visible at a finite precision: tanh(1e300) must stay below 1, in 1's lower binade.
A clipped value is within 2**-140 of the truth relatively, or both are out of every format's range.
"""

from __future__ import annotations

import math
from functools import lru_cache
from math import inf, nan
from typing import Any

import numpy as np
from mpmath import mp, mpf

from . import screens
from .oracle import Oracle

_OUT_OF_RANGE = 2000  # exp(-2000) underflows even when multiplied by the largest float64
_NEGLIGIBLE = 104  # exp(-104) is 2**-150


def _clip(x: Any, low: float, high: float) -> Any:
    rough = float(x)
    return mpf(low) if rough < low else mpf(high) if rough > high else x


def _exp(x: Any) -> Any:
    return mp.exp(_clip(x, -_OUT_OF_RANGE, _OUT_OF_RANGE))


def _expm1(x: Any) -> Any:
    return mp.expm1(_clip(x, -_NEGLIGIBLE, _OUT_OF_RANGE))


def _tanh(x: Any) -> Any:
    return mp.tanh(_clip(x, -_NEGLIGIBLE / 2, _NEGLIGIBLE / 2))


@lru_cache(maxsize=8)
def _remembered(function: Any, x: Any, precision: int) -> Any:
    """erf and erfc are slowest where they are clipped, and are asked for there again and again."""
    return function(x)


def _erf(x: Any) -> Any:
    return _remembered(mp.erf, _clip(x, -10, 10), mp.prec)


def _erfc(x: Any) -> Any:
    return _remembered(mp.erfc, _clip(x, -10, 45), mp.prec)


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + mp.exp(-_clip(x, -_OUT_OF_RANGE, _NEGLIGIBLE)))


def _softplus(x: Any) -> Any:
    return x + mp.log1p(_exp(-x)) if x > 0 else mp.log1p(_exp(x))


def _gelu_tanh(x: Any) -> Any:
    # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel in the negative tail.
    return x * _sigmoid(mp.sqrt(8 / mp.pi) * (x + 44715 * x**3 / 1000000))


def _pow(x: Any, y: Any) -> Any:
    magnitude = _exp(y * mp.log(abs(x)))
    return -magnitude if x < 0 and float(y) % 2 == 1 else magnitude


def _pow_special(x: float, y: float) -> float | None:
    """C99 F.9.4.4."""
    if y == 0 or x == 1:
        return 1.0
    if math.isnan(x) or math.isnan(y):
        return nan
    if math.isinf(y):
        return 1.0 if x == -1 else inf if (abs(x) > 1) == (y > 0) else 0.0
    if x == 0 or math.isinf(x):
        magnitude = inf if (x == 0) == (y < 0) else 0.0
        return math.copysign(magnitude, x) if abs(y) % 2 == 1 else magnitude
    return nan if x < 0 and not y.is_integer() else None


@lru_cache
def _right_angles() -> list[float]:
    """Floats beside multiples of pi/2, where argument reduction cancels most."""
    with mp.workprec(1400):
        inputs = [float(k * mp.pi / 2) for k in range(1, 65)]
        for precision, exponents in ((24, range(-20, 105)), (53, range(-50, 972))):
            for exponent in exponents:
                # The denominators of its continued fraction bring 2**exponent closest.
                rest, before, best = mp.frac(mp.ldexp(2, exponent) / mp.pi), 0, 1
                while (following := int(1 / rest) * best + before) < 2**precision:
                    rest, before, best = mp.frac(1 / rest), best, following
                inputs.append(math.ldexp(best, exponent))
    return inputs


def _smooth(function: Any, screen: Any, limits: tuple[float, float], **rest: Any) -> Oracle:
    return Oracle(function, screen, limits, series=True, **rest)


ORACLES: dict[str, Oracle] = {
    "exp": _smooth(_exp, np.exp, (0.0, inf), flat_below=-128, flat_above=128),
    "expm1": _smooth(_expm1, np.expm1, (-1.0, inf), flat_below=-30, flat_above=128),
    "log": Oracle(mp.log, np.log, (nan, inf), nan_below=0),
    "log1p": _smooth(mp.log1p, np.log1p, (nan, inf), nan_below=-1),
    "pow": Oracle(_pow, np.power, special=_pow_special, arity=2),
    "rsqrt": Oracle(
        lambda x: 1 / mp.sqrt(x),
        lambda x: 1 / np.sqrt(x),
        (nan, 0.0),
        special=lambda x: math.copysign(inf, x) if x == 0 else None,
        nan_below=0,
    ),
    "sin": _smooth(mp.sin, screens.sin, (nan, nan), hard_inputs=_right_angles),
    "cos": _smooth(mp.cos, screens.cos, (nan, nan), hard_inputs=_right_angles),
    "tan": _smooth(mp.tan, screens.tan, (nan, nan), hard_inputs=_right_angles),
    "tanh": _smooth(_tanh, np.tanh, (-1.0, 1.0), flat_below=-16, flat_above=16),
    "erf": _smooth(_erf, screens.erf, (-1.0, 1.0), flat_below=-5.5, flat_above=5.5),
    "erfc": _smooth(_erfc, screens.erfc, (2.0, 0.0), flat_below=-5.5, flat_above=11),
    "sigmoid": _smooth(_sigmoid, screens.sigmoid, (0.0, 1.0), flat_below=-128, flat_above=30),
    "silu": _smooth(
        lambda x: x * _sigmoid(x),
        lambda x: x * screens.sigmoid(x),
        (-0.0, inf),
        flat_below=-128,
        identity_above=30,
    ),
    "softplus": _smooth(
        _softplus, screens.softplus, (0.0, inf), flat_below=-128, identity_above=28
    ),
    "elu": _smooth(
        lambda x: x if x > 0 else _expm1(x),
        lambda x: np.where(x > 0, x, np.expm1(x)),
        (-1.0, inf),
        flat_below=-30,
        identity_above=2.0**-12,
    ),
    "gelu": _smooth(
        lambda x: x * _erfc(-x / mp.sqrt(2)) / 2,
        lambda x: 0.5 * x * screens.erfc(x * -math.sqrt(0.5)),
        (-0.0, inf),
        flat_below=-16,
        identity_above=7.5,
    ),
    "gelu_tanh": _smooth(
        _gelu_tanh,
        lambda x: x * screens.sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)),
        (-0.0, inf),
        flat_below=-12,
        identity_above=6.5,
    ),
    "mish": _smooth(
        lambda x: x * _tanh(_softplus(x)),
        lambda x: x * np.tanh(screens.softplus(x)),
        (-0.0, inf),
        flat_below=-128,
        identity_above=16,
    ),
}
