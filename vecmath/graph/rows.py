"""softmax, the norms and the sums: fused functions like a user's own, which they may be part of."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..ir.expressions import call
from ..kernels import KERNELS
from ..kernels.exp import Steps
from ..simd import FLOAT32, FLOAT64, Vector, floor, fma, select, sqrt
from .fusion import Fused
from .lane_types import carried, is_float
from .tracing import Traced, accumulate, all_axes, apply, count, reduce, safe_scale, squeezed

Axis = int | tuple[int, ...] | None

_NEGLIGIBLE = {FLOAT32: 125.0, FLOAT64: 800.0}
"""Even 2^30 entries that lie this far below the peak add up to nothing."""
_HEADROOM_BITS = {FLOAT32: 58, FLOAT64: 200}


def _floating(x: Traced) -> Traced:
    """Integers promote as in np.tanh."""
    return x if is_float(x.dtype) else x.promoted(np.promote_types(x.dtype, np.float16))


def _weight(x: Vector, peak: Vector) -> Vector:
    """e^x, times a factor that depends on the peak alone and keeps every weight normal or 0.

    x - peak would round, at a cost of 40 ULP. So the factor is a power of two, unless the peak is
    so large that the difference is exact wherever it matters.
    """
    negligible = _NEGLIGIBLE[x.dtype]
    origin = select(abs(peak) > 2.5 * negligible, peak, 0)
    top = peak - origin
    above = x - origin
    doublings = _HEADROOM_BITS[x.dtype] - floor(top * (1 / math.log(2)))
    weight = Steps.nearest(above, doublings=doublings).exponential_of(above).rounded()
    return select(above < top - negligible, 0, weight)


def _softmax(x: Traced, axis: Axis, zero_masked_rows: bool) -> Traced:
    x = _floating(x)
    lanes, peak = carried(x.dtype), accumulate(x, "peak", axis)
    is_empty: Any = 0.0
    if zero_masked_rows:
        is_empty = (peak == -np.inf).astype(FLOAT64)
        peak = np.where(peak > -np.inf, peak, 0)  # type: ignore[assignment]
    weights = apply(_weight, x, peak, dtype=x.dtype)
    factor = (1 / (accumulate(weights, "sum", axis) + is_empty)).promoted(lanes)
    return apply(lambda weight, factor: weight * factor, weights, factor, dtype=x.dtype)


def _log_sum_above_peak(x: Traced, peak: Traced, axis: Axis) -> Traced:
    """log Σ e^(x - peak). One peak stays out of the sum, where it would drown the small terms."""
    lanes = carried(x.dtype)
    below = apply(lambda x, top: select(x.equals(top), 0, _weight(x, top)), x, peak, dtype=lanes)
    ties = accumulate(apply(Vector.equals, x, peak, dtype=bool), "count", axis)
    unit = apply(lambda top: _weight(top, top), peak, dtype=lanes)
    rest = accumulate(below, "sum", axis) / unit + (ties - 1)
    return apply(functools.partial(call, KERNELS["log1p"]), rest.promoted(lanes), dtype=lanes)


def _log_softmax(x: Traced, axis: Axis) -> Traced:
    x = _floating(x)
    peak = accumulate(x, "peak", axis)
    excess = _log_sum_above_peak(x, peak, axis)
    return apply(lambda x, peak, excess: (x - peak) - excess, x, peak, excess, dtype=x.dtype)


def _logsumexp(x: Traced, axis: Axis, keepdims: bool) -> Traced:
    def total(peak: Vector, excess: Vector) -> Vector:
        return select(abs(peak) < np.inf, peak + excess, peak)

    x = _floating(x)
    peak = accumulate(x, "max", axis)
    result = apply(total, peak, _log_sum_above_peak(x, peak, axis), dtype=x.dtype)
    return result if keepdims else squeezed(result, all_axes(x, axis))


def _norm(x: Traced, eps: Any, *affine: Traced, centred: bool, has: tuple[bool, bool]) -> Traced:
    """The statistics are in float64. A mean is taken away in two words, since it may be large."""
    x = _floating(x)
    lanes, size, dtype = carried(x.dtype), count(x, all_axes(x, -1)), x.dtype
    if lanes == FLOAT64:
        # Tiny values are scaled up only beside a tiny eps. Any other would overflow.
        scale = np.minimum(safe_scale(x, -1), np.where(eps <= 2.0**-200, np.inf, np.float64(1)))
        x, eps = x * scale, np.maximum(eps * scale * scale, (eps > 0) * 4 * math.ulp(0))
    rest: Any = 0.0
    if centred:
        mean = accumulate(x, "sum", -1) / size
        # Halved, so that the difference cannot overflow. The same FMA does both.
        mean, eps = mean * 0.5, eps * 0.25
        rounded = mean.promoted(lanes)
        x = apply(lambda x, centre: fma(x, 0.5, -centre), x.promoted(lanes), rounded, dtype=lanes)
        rest = mean - rounded if lanes == FLOAT32 else accumulate(x, "sum", -1) / size
    variance = np.maximum(accumulate(x, "sum of squares", -1) / size - rest * rest, 0)
    factor = apply(lambda spread: 1 / sqrt(spread), variance + eps, dtype=FLOAT64)
    if centred:
        offset = (-rest * factor).promoted(lanes)
        x = apply(fma, x, factor.promoted(lanes), offset, dtype=lanes)
    else:
        x = x.promoted(lanes) * factor.promoted(lanes)
    dtype = np.result_type(dtype, *(term.dtype for term in affine if not term.weak))
    operands = [term.promoted(dtype) for term in (x, *affine)]
    return apply(_AFFINE[has], *operands, dtype=dtype)


_AFFINE: dict[tuple[bool, bool], Callable[..., Vector]] = {
    (True, True): fma,
    (True, False): lambda x, weight: x * weight,
    (False, True): lambda x, bias: x + bias,
    (False, False): lambda x: x,
}


@functools.lru_cache(maxsize=None, typed=True)
def _fused(definition: Callable[..., Traced], *options: Any) -> Fused:
    return Fused(lambda x: definition(x, *options))


@functools.cache
def _fused_norm(centred: bool, has_weight: bool, has_bias: bool) -> Fused:
    return Fused(functools.partial(_norm, centred=centred, has=(has_weight, has_bias)))


def _normalise(centred: bool, x: Any, weight: Any, bias: Any, eps: Any, out: Any) -> Any:
    if not isinstance(eps, Traced) and not eps >= 0:
        raise ValueError(f"eps must not be negative, but is {eps}")
    affine = [term for term in (weight, bias) if term is not None]
    return _fused_norm(centred, weight is not None, bias is not None)(x, eps, *affine, out=out)


def softmax(
    x: ArrayLike, axis: Axis = -1, *, zero_masked_rows: bool = False, out: np.ndarray | None = None
) -> Any:
    """e^x over its sum along `axis`, within 4 ULP. An entry of -inf gives 0.

    A row of nothing but -inf gives NaN, or zeros with `zero_masked_rows`.
    """
    return _fused(_softmax, axis, zero_masked_rows)(x, out=out)


def log_softmax(x: ArrayLike, axis: Axis = -1, *, out: np.ndarray | None = None) -> Any:
    """x - logsumexp(x), which keeps its relative accuracy near 0."""
    return _fused(_log_softmax, axis)(x, out=out)


def logsumexp(
    x: ArrayLike, axis: Axis = -1, *, keepdims: bool = False, out: np.ndarray | None = None
) -> Any:
    """log Σ e^x along `axis`, without overflow."""
    return _fused(_logsumexp, axis, keepdims)(x, out=out)


def layer_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
    *,
    out: np.ndarray | None = None,
) -> Any:
    """(x - mean)/√(variance + eps)·weight + bias, over the last axis."""
    return _normalise(True, x, weight, bias, eps, out)


def rms_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
    *,
    out: np.ndarray | None = None,
) -> Any:
    """x/√(mean(x²) + eps)·weight + bias, over the last axis."""
    return _normalise(False, x, weight, bias, eps, out)


def sum(
    x: ArrayLike, axis: Axis = None, *, keepdims: bool = False, out: np.ndarray | None = None
) -> Any:
    """As np.sum, but accumulated in float64, or for float64 in two words, on every axis."""
    return _fused(reduce, "sum", axis, keepdims)(x, out=out)


def mean(
    x: ArrayLike, axis: Axis = None, *, keepdims: bool = False, out: np.ndarray | None = None
) -> Any:
    """As np.mean, with the accuracy of `sum`."""
    return _fused(reduce, "mean", axis, keepdims)(x, out=out)
