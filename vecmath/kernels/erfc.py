"""The complementary error function.

With a = |x|, erfc(a) = e^-(a² + L(a)), which is evaluated as gelu's tail is. On the left,
erfc(-a) = 2 - erfc(a).
"""

from __future__ import annotations

from ..simd import FLOAT32, FLOAT64, Vector, is_nan, lesser, select, shortcut
from .coefficients import Pieces
from .declaration import kernel
from .gelu import gaussian_tail
from .headroom import HEADROOM, shrunk

TAIL = {
    FLOAT32: Pieces("erfc_tail", offset=0.75, per_binade=4),
    FLOAT64: Pieces("erfc_tail", offset=1.75, per_binade=4),
}
VANISHES = {FLOAT32: 10.125, FLOAT64: 27.25}
LAST_LOOKUP = {FLOAT32: 10.125, FLOAT64: 26.0}
_FAR_FROM_UNDERFLOW = {FLOAT32: 9.0, FLOAT64: 26.0}


class _Stretched(Pieces):
    """The last piece goes on past its edge, which leaves narrower ones for near zero."""

    def containing(self, x: Vector) -> tuple[Vector, list[Vector]]:
        held = lesser(LAST_LOOKUP[x.dtype], x)
        offset, row = super().containing(held)
        return offset + (x - held), row


@kernel(max_ulp=1.0, bounds=(0.0, 2.0))
def erfc(x: Vector) -> Vector:
    """The complementary error function, 1 - erf(x), accurate far into its tail."""
    pieces, is_near = TAIL[x.dtype], abs(x) < _FAR_FROM_UNDERFLOW[x.dtype]
    quick = gaussian_tail(pieces, abs(x), rate=-1).rounded()

    stretched = _Stretched(pieces.name, pieces.offset, pieces.per_binade)
    parts = gaussian_tail(stretched, lesser(VANISHES[x.dtype], abs(x)), rate=-1)
    anywhere = shrunk(parts.times(x.like(HEADROOM)).rounded(), ~is_nan(x))
    tail = shortcut(is_near, quick, anywhere)
    return select(x < 0, 2 - tail, tail)
