"""Contests over a whole expression: a fused function, a `Graph`, or a ready-made row function."""

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np

import vecmath
from vecmath_accuracy import diff_ulps

from .case import VECMATH, Contest, Contestant, Verdict
from .data import Array, Shape, aligned_copy, aligned_empty, operand
from .expressions import ROW_FUNCTIONS, Expression
from .judge import DIGITS_SHARE
from .peers.expression_forms import expression_rivals
from .peers.job import Job
from .peers.numpy_rows import NUMPY, scipy_functions

# Where terms cancel, an error in ULP says more about the data than about the library.
JUDGED_IN_ULP = ("softmax",)
SAMPLES = 2**16


def operands(expression: Expression, shape: Shape, dtype: str) -> tuple[Array, ...]:
    def make(position: int, name: str) -> Array:
        if name == "keep":  # causal, as in the last rows of a longer sequence
            rows, columns = shape
            return aligned_copy(np.tri(rows, columns, max(columns - rows, 0), dtype=bool))
        return operand("", position, shape[-1:] if name in ("w", "b") else shape, dtype)

    return tuple(make(position, name) for position, name in enumerate(expression.operands))


def fuse(expression: Expression) -> Any:
    names = (*ROW_FUNCTIONS, "exp", "tanh", "sigmoid", "silu", "gelu")
    ours = SimpleNamespace(**vars(NUMPY) | {name: getattr(vecmath, name) for name in names})
    return vecmath.fuse(lambda *arrays: expression.formula(ours, *arrays))


def our_call(expression: Expression, job: Job) -> Callable[[], Any]:
    if expression.keywords is None:
        return partial(fuse(expression), *job.inputs, out=job.out)
    function = getattr(vecmath, expression.name)
    return partial(function, *job.inputs, **expression.keywords, out=job.out)


def _judge(job: Job, truth: Array, contestant: Contestant) -> Verdict:
    assert job.out is not None
    job.out[...] = np.nan  # one that wrote nothing must not pass on another's result
    with contestant.context():
        result = np.asarray(contestant.read(contestant.call()))
    if (result.shape, result.dtype) != (job.out.shape, job.dtype):
        return Verdict(agrees=False)
    step = 1 + 2 * (result.size // (2 * SAMPLES))  # odd, so as to visit every column
    actual, expected = result.reshape(-1)[::step], truth.reshape(-1)[::step]
    tolerance = float(ml_dtypes.finfo(job.dtype).eps) ** DIGITS_SHARE
    floor = float(ml_dtypes.finfo(job.dtype).smallest_subnormal)
    typical = max(tolerance * np.sqrt(np.mean(expected**2)), floor)
    agrees = np.allclose(actual.astype(np.float64), expected, rtol=tolerance, atol=typical)
    if job.function in JUDGED_IN_ULP and job.dtype != np.float64:
        return Verdict(agrees, float(diff_ulps(actual, expected).max()))
    return Verdict(agrees)


def contest(
    expression: Expression,
    inputs: Sequence[Array],
    call: Callable[[Expression, Job], Callable[[], Any]] = our_call,
) -> Contest:
    """Everyone is judged against the expression in float64."""
    wide = [array if array.dtype == bool else array.astype(np.float64) for array in inputs]
    truth = np.asarray(expression.formula(scipy_functions(), *wide))
    job = Job(expression.name, tuple(inputs), aligned_empty(truth.shape, inputs[0].dtype))
    ours = Contestant(VECMATH, call(expression, job), read=lambda _: job.out)
    return Contest(ours, partial(expression_rivals, expression, job), partial(_judge, job, truth))
