"""Polynomials with floating-point coefficients that come close to a function."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np
from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

_POINTS_PER_COEFFICIENT = 10
_REWEIGHTINGS = 12
_SEARCH_BITS = 100


def rounded(value: mpf, dtype: np.dtype) -> mpf:
    with mp.workprec(np.finfo(dtype).nmant + 1):
        return +mpf(value)


def words(value: mpf, dtype: np.dtype, count: int = 2) -> list[mpf]:
    """Floats that add up to `value`, the largest first."""
    parts: list[mpf] = []
    for _ in range(count):
        parts.append(rounded(value - mp.fsum(parts), dtype))
    return parts


def _chebyshev_nodes(count: int) -> list[mpf]:
    return [mp.cospi(mpf(2 * k + 1) / (2 * count)) for k in range(count)]


def minimax(
    function: Function,
    low: mpf,
    high: mpf,
    degree: int,
    dtype: np.dtype,
    weight: Function = lambda x: mpf(1),
) -> list[mpf]:
    """Coefficients, constant term first, that nearly minimise the largest weighted error.

    Lawson's iteration finds the least-squares weights that level the error. Then each coefficient
    is rounded in turn, and the higher ones are fitted again to make up for it.
    """
    nodes = _chebyshev_nodes(_POINTS_PER_COEFFICIENT * 2 * (degree // 2 + 1))
    radius = max(abs(mpf(low)), abs(mpf(high)))
    points = [(mpf(low) + high + node * (mpf(high) - low)) / 2 for node in nodes]
    scales = [weight(x) for x in points]
    wanted = [scale * function(x) for scale, x in zip(scales, points, strict=True)]
    basis = [
        [scale * (x / radius) ** power for scale, x in zip(scales, points, strict=True)]
        for power in range(degree + 1)
    ]
    emphasis = [mpf(1)] * len(points)
    for _ in range(_REWEIGHTINGS):
        errors = _residual(wanted, basis, _least_squares(wanted, basis, emphasis))
        worst = max(map(abs, errors))
        emphasis = [e * abs(error) / worst for e, error in zip(emphasis, errors, strict=True)]
    coefficients = []
    for power in range(degree + 1):
        best = _least_squares(wanted, basis[power:], emphasis)[0]
        coefficients.append(rounded(best / radius**power, dtype))
        wanted = _residual(wanted, [basis[power]], [coefficients[-1] * radius**power])
    return coefficients


def _least_squares(wanted: list[mpf], basis: list[list[mpf]], emphasis: list[mpf]) -> list[mpf]:
    first, last, target = (
        [e * b for e, b in zip(emphasis, column, strict=True)]
        for column in (basis[0], basis[-1], wanted)
    )
    # The columns are successive powers, so a product of two depends on the sum of their numbers.
    moments = [mp.fdot(first, column) for column in basis[:-1]]
    moments += [mp.fdot(last, column) for column in basis]
    gram = mp.matrix([moments[row : row + len(basis)] for row in range(len(basis))])
    return list(mp.lu_solve(gram, [mp.fdot(target, column) for column in basis]))


def _residual(wanted: list[mpf], basis: list[list[mpf]], solution: Sequence[mpf]) -> list[mpf]:
    rows = zip(*basis, strict=True)
    return [value - mp.fdot(row, solution) for value, row in zip(wanted, rows, strict=True)]


@functools.cache
def _interpolation(degree: int) -> tuple[list[mpf], list[list[mpf]]]:
    nodes = _chebyshev_nodes(degree + 1)
    vandermonde = mp.matrix([[node**power for power in range(degree + 1)] for node in nodes])
    return nodes, mp.inverse(vandermonde).tolist()


def interpolate(function: Function, centre: float, radius: float, degree: int) -> list[mpf]:
    """Unrounded coefficients in x - centre. On a narrow piece this is as good as minimax."""
    nodes, inverse = _interpolation(degree)
    values = [function(centre + node * radius) for node in nodes]
    return [mp.fdot(row, values) / mpf(radius) ** power for power, row in enumerate(inverse)]


def round_point(
    function: Function, near: float, unit: mpf, dtype: np.dtype, slope_matters: bool
) -> tuple[mpf, mpf]:
    """A float just below `near` at which a function is a multiple of `unit`, and that multiple.

    The miss is under a fiftieth of the type's relative precision, so a table needs no low word.
    With `slope_matters`, the slope there is nearly a float too.
    """
    precision = mpf(float(np.finfo(dtype).epsneg))
    value = mp.nint(function(mpf(near)) / unit) * unit
    point, step = mpf(near), mp.sign(mp.diff(function, near)) * unit

    def miss(x: mpf) -> mpf:
        return function(x) - value

    while True:
        value -= step
        with mp.workprec(_SEARCH_BITS):
            point = rounded(
                mp.findroot(miss, (point, point * 0.999), tol=precision**2 / 2**20), dtype
            )
        if abs(function(point) - value) > precision * min(abs(value), 1) / 50:
            continue
        slope = mp.diff(function, point)
        if not slope_matters or abs(rounded(slope, dtype) / slope - 1) < precision / 10:
            return point, value


def piece_row(
    function: Function,
    centre: mpf,
    value: mpf,
    interval: tuple[float, float],
    terms: int,
    dtype: np.dtype,
) -> list[mpf]:
    """centre, value and p, in f(centre + r) = value + r·p(r), for the least absolute error."""
    exact, (low, high) = function(centre), interval
    slope = minimax(
        lambda r: (function(centre + r) - exact) / r,
        low - centre,
        high - centre,
        terms - 1,
        dtype,
        abs,
    )
    return [centre, value, *slope]


def odd_function_rows(
    function: Function, intervals: Sequence[tuple[float, float]], terms: int, dtype: np.dtype
) -> list[list[mpf]]:
    """The table for `Pieces.odd_function`."""
    rows = []
    for low, high in intervals:
        if low == 0 or function(mpf(low) * 0.85) > low * 0.94:
            excess = minimax(lambda x: function(x) / x - 1, low, high, terms - 1, dtype)
            rows.append([0, 2**100, *excess])
            continue
        near = (low + high) / 2
        while function(mpf(near)) > low:
            near *= 0.99
        unit = mpf(float(np.spacing(dtype.type(function(mpf(near))))))
        centre, value = round_point(function, near, unit, dtype, slope_matters=near < 1)
        rows.append(piece_row(function, centre, value, (low, high), terms, dtype))
    return rows


def grid_rows(
    function: Function, centres: Sequence[float], degree: int, dtype: np.dtype
) -> list[list[mpf]]:
    """For each centre, a polynomial whose constant term has two words."""
    radius = (centres[1] - centres[0]) / 2
    pieces = (interpolate(function, centre, radius, degree) for centre in centres)
    return [[*words(constant, dtype), *rest] for constant, *rest in pieces]
