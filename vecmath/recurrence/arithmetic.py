"""What the language's numbers and functions mean, and the liberties of inexact programs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from ..ir.expressions import Assignment, FreeIndices, Tensor, reads, rewrite, volume
from ..ir.folds import FIRST_MAXIMUM, FIRST_MINIMUM, FUSED_DOT, SUM
from ..kernels import KERNELS
from ..simd import FLOAT32, Vector, fma, select, sqrt
from ..simd.value import in_order

EXACT_FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "sqrt": sqrt,
    "abs": lambda x: abs(x),
    "relu": lambda x: select(x > 0, x, 0),
    "max": lambda a, b: select(a >= b, a, b),
    "min": lambda a, b: select(a <= b, a, b),
    "where": lambda c, a, b: select(c > 0, a, b),
}
INEXACT_FUNCTIONS = {name: kernel for name, kernel in KERNELS.items() if kernel.arity == 1}
FOLDS = {"sum": SUM, "maxof": FIRST_MAXIMUM, "minof": FIRST_MINIMUM}
RESERVED = frozenset([*EXACT_FUNCTIONS, "exp", "log", "tanh", "erf", "sigmoid", "sum", "pi"])
"""Ember's names only: an addition of ours must not take a name from a valid program."""

_ACROSS_LANES = 16
_TERMS_IN_FLIGHT = 128


def number(text: str, dtype: np.dtype) -> np.floating:
    """A decimal, rounded once."""
    wide = float(text)
    if dtype == FLOAT32 and 0 < wide < math.inf and not np.float64(wide).view(np.int64) & 1:
        # Rounding to odd first, so that no false tie appears.
        side = Decimal(text).compare(Decimal.from_float(wide))
        wide = math.nextafter(wide, math.copysign(math.inf, side)) if side else wide
    with np.errstate(all="ignore"):
        return dtype.type(wide)


def relax(assignments: Sequence[Assignment], inputs: Sequence[Tensor]) -> list[Assignment]:
    """Fuse products into sums, and split long sums. Only the program decides how, not the CPU."""
    values = [assignment.value for assignment in assignments]
    free, summed_axes = FreeIndices(), _summed_axes(values)

    def partials(node: Vector) -> int:
        (index,), results = node.detail.indices, volume(free[node])
        # A state that is summed both ways, or an input, cannot be laid out to suit this sum.
        along_rows = any(
            len(access.indices) > 1
            and access.subscripts[-1].along is index
            and (access.tensor in inputs or len(summed_axes[access.tensor]) > 1)
            for access in reads(node.args)
        )
        if index.size >= _ACROSS_LANES and (results < 4 or (along_rows and results <= 1 << 22)):
            return _ACROSS_LANES * (4 if index.size >= 256 and results < 4 else 1)
        ways = 1
        while ways < 4 and 2 * ways * results <= _TERMS_IN_FLIGHT and 8 * ways <= index.size:
            ways *= 2
        return ways

    def rule(old: Vector, node: Vector) -> Vector:
        if node.op == "reduce" and node.detail.fold is SUM:
            reduction, (term,) = node.detail._replace(partials=partials(old)), node.args
            if term.op == "multiply":
                fused = reduction._replace(fold=FUSED_DOT)
                return Vector("reduce", node.dtype, *term.args, detail=fused)
            return Vector("reduce", node.dtype, term, detail=reduction)
        if node.op in ("add", "subtract"):
            left, right = node.args
            if left.op == "multiply":
                return fma(left.args[0], left.args[1], right if node.op == "add" else -right)
            if right.op == "multiply":
                a, b = right.args
                return fma(a if node.op == "add" else -a, b, left)
        return node

    relaxed = rewrite(values, rule)
    return [Assignment(a.target, value) for a, value in zip(assignments, relaxed, strict=True)]


def _summed_axes(values: Sequence[Vector]) -> defaultdict[Tensor, set[int]]:
    axes = defaultdict(set)
    for node in in_order(values):
        for access in reads(node.args) if node.op == "reduce" else ():
            for axis, subscript in enumerate(access.subscripts):
                if subscript.along in node.detail.indices:
                    axes[access.tensor].add(axis)
    return axes
