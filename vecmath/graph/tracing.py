"""The stand-in for an array while a fused function is traced."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from ..simd import FLOAT64, INT64, Vector, argument, select, sqrt
from . import nodes
from .accumulation import FOLDS, OF_RESULTS
from .lane_types import carried, check_supported, converted, is_float
from .nodes import Node
from .operations import KEEP_PYTHON_NUMBERS, lanes_function

Axes = int | Iterable[int] | None
_UNSUPPORTED = (
    "fuse cannot trace {}. Write it with operators, vecmath's functions, np.where, np.clip, "
    "astype, sum, mean, max, min and prod, or compute it outside and pass it as an argument"
)


class Traced(NDArrayOperatorsMixin):
    """`weak` marks a Python number, which takes the type of the array that it meets."""

    def __init__(self, node: Node, weak: bool = False) -> None:
        self.node, self.weak = node, weak
        self.dtype, self.ndim = node.dtype, len(node.dimensions)
        self.must_fit: set[np.dtype] = set()
        """The integer types that it has taken as an operand."""

    def __repr__(self) -> str:
        return f"<traced {self.ndim}-dimensional array of {self.dtype}>"

    @property
    def shape(self) -> tuple[Traced, ...]:
        """Sizes that take part in arithmetic, but have no value yet."""
        return tuple(count(self, [axis]) for axis in range(self.ndim))

    @property
    def size(self) -> Traced:
        return count(self, range(self.ndim))

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Traced:
        result = check_supported(np.dtype(dtype))
        return apply(lambda x: converted(x, result), self, dtype=result)

    def promoted(self, dtype: np.dtype) -> Traced:
        """As an operand of an operation in `dtype`. A 16-bit value is not rounded on the way."""
        lanes = carried(check_supported(dtype))
        if self.node.op == "constant" and self.weak:
            value = np.array(self.node.detail, lanes if is_float(dtype) else dtype)
            return Traced(Node("constant", dtype, detail=value.item()))
        if self.weak and dtype.kind in "iu" and dtype != self.dtype:
            self.must_fit.add(dtype)
        if (self.dtype, self.weak) == (dtype, False):
            return self
        return apply(lambda x: converted(x, lanes if is_float(dtype) else dtype), self, dtype=dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Traced:
        name = ufunc.__name__
        if method != "__call__":
            raise TypeError(_UNSUPPORTED.format(f"{name}.{method}"))
        if options:
            hint = "x = x + y, not x += y" if "out" in options else "astype or np.where"
            raise TypeError(f"fuse cannot trace {name}(..., {min(options)}=...): write {hint}")
        operands = [as_traced(value) for value in inputs]
        exponent = operands[-1].node.detail if operands[-1].node.op == "constant" else None
        keeps_type = operands[-1].weak and (is_float(operands[0].dtype) or type(exponent) is int)
        if name == "power" and keeps_type and exponent in _POWERS:
            return _POWERS[exponent](operands[0])
        function = lanes_function(name)
        if function is None:
            raise TypeError(_UNSUPPORTED.format(name))
        *types, result = ufunc.resolve_dtypes((*map(_promotion_type, operands), None))
        if result.kind == "b" and not any(map(is_float, types)):
            types = [dtype if dtype.kind == "b" else INT64 for dtype in types]
        promoted = [x.promoted(dtype) for x, dtype in zip(operands, types, strict=True)]

        def lanes(*vectors: Vector) -> Vector:
            value = function(result, *vectors)
            return value if is_float(result) else converted(value, result)

        lanes(*(argument(0, carried(dtype)) for dtype in types))  # it may refuse these types
        traced = apply(lanes, *promoted, dtype=check_supported(result))
        traced.weak = name in KEEP_PYTHON_NUMBERS and all(x.weak for x in operands)
        return traced

    def __pow__(self, exponent: Any) -> Any:
        return np.power(self, exponent)

    def __iadd__(self, other: Any) -> NoReturn:
        raise TypeError("fuse cannot change an array in place: write x = x + y, and pass out=")

    __isub__ = __imul__ = __itruediv__ = __setitem__ = __iadd__

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        name = {"amax": "max", "amin": "min"}.get(function.__name__, function.__name__)
        if name == "where" and len(args) == 3:
            return where(*args)
        if name in ("sum", "mean", "max", "min", "prod", "clip", "astype", "transpose"):
            return getattr(as_traced(args[0]), name)(*args[1:], **options)
        raise TypeError(_UNSUPPORTED.format(f"np.{name}"))

    def clip(
        self, min: Any = None, max: Any = None, *, a_min: Any = None, a_max: Any = None
    ) -> Any:
        low, high = a_min if min is None else min, a_max if max is None else max
        raised = self if low is None else np.maximum(self, low)
        return raised if high is None else np.minimum(raised, high)

    def _reduce(
        self,
        kind: str,
        axis: Axes = None,
        dtype: Any = None,
        *,
        keepdims: bool = False,
        **options: Any,
    ) -> Traced:
        if options:
            raise TypeError(
                f"fuse cannot trace {kind}(..., {min(options)}=...): it takes axis, dtype and "
                "keepdims. Mask the terms with np.where, or combine the result with a value"
            )
        if dtype is None:
            return reduce(self, kind, axis, keepdims)
        return reduce(self.astype(dtype), kind, axis, keepdims).astype(dtype)

    sum = functools.partialmethod(_reduce, "sum")
    mean = functools.partialmethod(_reduce, "mean")
    max = functools.partialmethod(_reduce, "max")
    min = functools.partialmethod(_reduce, "min")
    prod = functools.partialmethod(_reduce, "prod")

    def transpose(self, *axes: Any) -> Traced:
        given = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if given is None else normalize_axis_tuple(given, self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"the axes {given} do not match an array of {self.ndim} dimensions")
        return Traced(nodes.view(self.node, list(order)))

    T = property(transpose)

    def __getitem__(self, key: Any) -> Traced:
        keys = list(key) if isinstance(key, tuple) else [key]
        slices = [k for k in keys if isinstance(k, slice) and k == slice(None)]
        others = [k for k in keys if k is not None and not any(k is s for s in slices)]
        if len(others) > 1 or any(k is not ... for k in others) or len(slices) > self.ndim:
            raise TypeError(
                "fuse traces only :, None and ... as indices: slice the argument instead"
            )
        remaining, axes = iter(range(self.ndim)), list[int | None]()
        for k in keys if others else [*keys, ...]:
            taken = self.ndim - len(slices) if k is ... else 1
            axes += [None if k is None else next(remaining) for _ in range(taken)]
        return Traced(nodes.view(self.node, axes))

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "fuse cannot trace `if`, `and` or `or` on an argument: use np.where, & or |"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a fused function's arguments have no values while it is traced: use vecmath's or "
            "NumPy's ufuncs in place of math's, and capture an axis instead of passing it"
        )

    __index__ = __len__ = __iter__ = __float__

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(_UNSUPPORTED.format("a function that needs a real array"))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        raise TypeError(_UNSUPPORTED.format(f"an array's {name}"))


_POWERS: dict[Any, Callable[[Any], Any]] = {2: np.square, 0.5: np.sqrt, 1: np.positive}
"""As in NumPy."""


def _promotion_type(x: Traced) -> Any:
    return (float if is_float(x.dtype) else int) if x.weak else x.dtype


def as_traced(value: Any) -> Traced:
    if isinstance(value, Traced):
        return value
    if type(value) in (int, float):
        dtype = FLOAT64 if type(value) is float else INT64
        return Traced(Node("constant", dtype, detail=value), weak=True)
    array = np.asarray(value)
    if array.ndim:
        raise TypeError("a fused function cannot capture an array: pass it as an argument")
    return Traced(Node("constant", check_supported(array.dtype), detail=array.item()))


def apply(function: Callable[..., Vector], *operands: Traced, dtype: DTypeLike) -> Traced:
    """`function` of the operands' lanes, which broadcast."""
    return Traced(nodes.pointwise(function, [x.node for x in operands], np.dtype(dtype)))


def common_type(*operands: Traced) -> np.dtype:
    return np.result_type(*(_promotion_type(x)(0) if x.weak else x.dtype for x in operands))


def where(condition: Any, a: Any, b: Any) -> Traced:
    choices = as_traced(a), as_traced(b)
    dtype = common_type(*choices)
    mask = as_traced(condition).astype(bool)
    return apply(select, mask, *(x.promoted(dtype) for x in choices), dtype=dtype)


def coordinate(x: Traced, axis: int) -> Traced:
    """Each element's position along an axis."""
    (axis,) = normalize_axis_tuple(axis, x.ndim)
    return Traced(Node("coordinate", INT64, x.node.dimensions, detail=axis, order=x.node.order))


def count(x: Traced, axes: Iterable[int]) -> Traced:
    """The product of these axes' sizes."""
    sizes = [Node("size", INT64, detail=d) for axis in axes if (d := x.node.dimensions[axis])]
    if not sizes:
        return as_traced(1)
    return Traced(nodes.pointwise(lambda *s: functools.reduce(operator.mul, s), sizes, INT64), True)


def all_axes(x: Traced, axes: Any) -> tuple[int, ...]:
    return normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)


def accumulate(x: Traced, kind: str, axes: Axes, name: str = "") -> Traced:
    """One of accumulation.FOLDS, in its accumulator's type, with the axes kept."""
    lanes = carried(x.dtype)
    fold = FOLDS[kind](lanes)
    dtype = fold.result_type([argument(0, lanes)])
    of_results = FOLDS[OF_RESULTS.get(kind, kind)](dtype)
    reducing = nodes.Reducing(frozenset(all_axes(x, axes)), fold, of_results, name)
    return Traced(nodes.reduction(x.node, reducing, INT64 if kind == "count" else dtype))


def squeezed(x: Traced, axes: Iterable[int]) -> Traced:
    return Traced(nodes.view(x.node, sorted(set(range(x.ndim)).difference(axes))))


def safe_scale(x: Traced, axes: Axes) -> Traced:
    """A power of two that keeps the squares of float64 values along these axes within range."""

    def scale(peak: Vector) -> Vector:
        return select(peak > 2.0**480, 2.0**-600, select(peak < 2.0**-480, 2.0**600, peak.like(1)))

    return apply(scale, accumulate(abs(x), "peak", axes), dtype=FLOAT64)


def reduce(x: Traced, kind: str, axes: Axes, keepdims: bool) -> Traced:
    """sum, mean, max, min, prod or norm2, with NumPy's result types."""
    axes, dtype = all_axes(x, axes), x.dtype
    if not is_float(dtype) and kind not in ("max", "min"):
        dtype = FLOAT64 if kind in ("mean", "norm2") else INT64
        x = x.promoted(dtype)
    if kind == "mean":
        total = accumulate(x, "sum", axes, kind) / count(x, axes)
    elif kind == "norm2" and dtype == FLOAT64:
        scale = safe_scale(x, axes)
        total = np.sqrt(accumulate(x * scale, "sum of squares", axes)) / scale
    elif kind == "norm2":
        total = apply(sqrt, accumulate(x, "sum of squares", axes), dtype=FLOAT64)
    else:
        total = accumulate(x, kind, axes, kind)
    result = total.promoted(dtype)
    return result if keepdims else squeezed(result, axes)
