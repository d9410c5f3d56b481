"""The sine and the cosine.

x = n·π/16 + r, so sin x = S·cos r + C·sin r, with S and C from a table of half a turn. S + C·r is
kept in two words, and what is left is a hundred times smaller. The cosine starts 8 rows further on.
"""

from __future__ import annotations

from ..simd import Vector, fma, polynomial, times_sign
from .angles import Angle, of_angle, step_words
from .coefficients import fitted, fitted_table
from .declaration import kernel

STEPS_PER_TURN = 32


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), odd=True)
def sin(x: Vector) -> Vector:
    """The sine of an angle in radians, however large."""
    return of_angle(_sine, x, STEPS_PER_TURN, ahead=0)


@kernel(max_ulp=1.0, bounds=(-1.0, 1.0), even=True)
def cos(x: Vector) -> Vector:
    """The cosine of an angle in radians, however large."""
    return of_angle(_sine, x, STEPS_PER_TURN, ahead=STEPS_PER_TURN // 4)


def _sine(angle: Angle) -> Vector:
    steps, head, number = angle
    dtype = head.dtype
    _, second, third = step_words(STEPS_PER_TURN, dtype)
    sine, cosine, sine_low = fitted_table("trig_sines", dtype).row(steps)
    r = fma(number, -second, head)
    line = fma(cosine, r, sine)
    rise = line - sine  # exact
    # Taken from the head, this makes up for the rounding of r too. Subtracting it keeps -0.
    weight = cosine * number
    excess = fma(weight, third, fma(weight, second, fma(-cosine, head, rise)))
    square = r * r
    even, odd = (polynomial(square, curve) for curve in fitted("trig_bends", dtype))
    # Operands are emitted from left to right, and this order needs the fewest registers.
    value = -(excess + fma(fma(rise, odd, sine * even), square, -sine_low)) + line
    half_turns = steps << 8 * dtype.itemsize - (STEPS_PER_TURN.bit_length() - 1)
    return times_sign(value, half_turns.view(dtype))
