"""NumPy and SciPy: a ufunc where there is one, else a chain of ufuncs with no temporaries."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from ..case import Contestant
from ..data import Array, aligned_empty
from .job import CAST, Job

# Takes the input, a scratch array and the output. The last two are None when allocating.
Chain: TypeAlias = Callable[[Array, Array | None, Array | None], Array]

# gelu_tanh(x) = x / (1 + exp(-x·(GELU_LINEAR + GELU_CUBIC·x²)))
GELU_LINEAR = 2 * math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715 * GELU_LINEAR


def _one_plus_exp(t: Array) -> Array:
    return np.add(np.exp(t, t), 1, t)


def _sigmoid(x: Array, scratch: Array | None, out: Array | None) -> Array:
    return np.divide(1, _one_plus_exp(np.negative(x, scratch)), out)


def _silu(x: Array, scratch: Array | None, out: Array | None) -> Array:
    return np.divide(x, _one_plus_exp(np.negative(x, scratch)), out)


def _softplus(x: Array, scratch: Array | None, out: Array | None) -> Array:
    # Several times as fast as logaddexp or log1p, and wrong in both tails.
    t = np.exp(x, scratch)
    return np.log(np.add(t, 1, t), out)


def _mish(x: Array, scratch: Array | None, out: Array | None) -> Array:
    t = _softplus(x, scratch, scratch)
    return np.multiply(x, np.tanh(t, t), out)


def _elu(x: Array, scratch: Array | None, out: Array | None) -> Array:
    t = np.minimum(x, 0, out=scratch)
    return np.maximum(x, np.subtract(np.exp(t, t), 1, t), out=out)


def _gelu_tanh(x: Array, scratch: Array | None, out: Array | None) -> Array:
    t = np.square(x, scratch)
    np.subtract(np.multiply(t, -GELU_CUBIC, t), GELU_LINEAR, t)
    return np.divide(x, _one_plus_exp(np.multiply(t, x, t)), out)


def _rsqrt(x: Array, scratch: Array | None, out: Array | None) -> Array:
    return np.divide(1, np.sqrt(x, scratch), out)


def _times_x(gate: np.ufunc) -> Chain:
    return lambda x, scratch, out: np.multiply(x, gate(x, scratch), out)


NUMPY_FORMS: dict[str, np.ufunc | Chain] = {
    **{name: getattr(np, name) for name in "exp expm1 log log1p pow tanh sin cos tan".split()},
    "sigmoid": _sigmoid,
    "silu": _silu,
    "softplus": _softplus,
    "mish": _mish,
    "elu": _elu,
    "gelu_tanh": _gelu_tanh,
    "rsqrt": _rsqrt,
}


def _contestants(
    library: str, forms: dict[str, np.ufunc | Chain], job: Job
) -> Iterator[Contestant]:
    form = forms.get(job.function)
    if isinstance(form, np.ufunc):
        yield Contestant(library, partial(form, *job.arguments))
    elif form is not None:
        scratch = aligned_empty(job.shape, job.dtype) if job.in_place else job.out
        yield Contestant(library, partial(form, job.inputs[0], scratch, job.out))


def numpy_contestants(job: Job, threads: int) -> Iterator[Contestant]:
    if job.function == CAST and job.out is not None:
        x, out = job.inputs[0], job.out
        yield Contestant("numpy", partial(x.astype, job.dtype), "astype")
        yield Contestant("numpy", partial(np.copyto, out, x, "unsafe"), "copyto", lambda _: out)
    yield from _contestants("numpy", NUMPY_FORMS, job)


def scipy_contestants(job: Job, threads: int) -> Iterator[Contestant]:
    from scipy import special

    forms = {
        "erf": special.erf,
        "erfc": special.erfc,
        "expm1": special.expm1,
        "log1p": special.log1p,
        "sigmoid": special.expit,
        "silu": _times_x(special.expit),
        "gelu": _times_x(special.ndtr),
    }
    yield from _contestants("scipy", forms, job)
