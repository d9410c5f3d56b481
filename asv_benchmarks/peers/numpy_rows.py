"""What expressions are made of, in NumPy. Each function reuses the one array that it needs."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from ..data import Array
from ..expressions import EPS
from .numpy_forms import NUMPY_FORMS


def _shifted(x: Array, axis: int, out: Array | None) -> tuple[Array, Array]:
    peak = x.max(axis, keepdims=True)
    return np.subtract(x, peak, out), peak


def softmax(x: Array, axis: int, out: Array | None = None) -> Array:
    t, _ = _shifted(x, axis, out)
    return np.divide(np.exp(t, t), t.sum(axis, keepdims=True), t)


def log_softmax(x: Array, axis: int, out: Array | None = None) -> Array:
    t, _ = _shifted(x, axis, out)
    return np.subtract(t, np.log(np.exp(t).sum(axis, keepdims=True)), t)


def logsumexp(x: Array, axis: int, out: Array | None = None) -> Array:
    t, peak = _shifted(x, axis, None)
    return np.add(np.log(np.exp(t, t).sum(axis)), peak.squeeze(axis), out)


def rms_norm(x: Array, weight: Array, out: Array | None = None) -> Array:
    scale = 1 / np.sqrt(np.vecdot(x, x)[..., None] / x.shape[-1] + EPS)
    t = np.multiply(x, scale, out)
    return np.multiply(t, weight, t)


def layer_norm(x: Array, weight: Array, bias: Array, out: Array | None = None) -> Array:
    t = np.subtract(x, x.mean(-1, keepdims=True), out)
    return np.add(rms_norm(t, weight, t), bias, t)


def _chain(name: str) -> Any:
    return lambda x: NUMPY_FORMS[name](x, None, None)


NUMPY = SimpleNamespace(
    **{name: getattr(np, name) for name in "exp tanh sqrt where sum mean".split()},
    **{name: _chain(name) for name in ("sigmoid", "silu")},
    softmax=softmax,
    log_softmax=log_softmax,
    logsumexp=logsumexp,
    rms_norm=rms_norm,
    layer_norm=layer_norm,
    row_max=lambda x: x.max(axis=-1, keepdims=True),
)


def scipy_functions() -> SimpleNamespace:
    """NumPy's, with SciPy's own wherever it has one."""
    from scipy import special

    own = {name: getattr(special, name) for name in ("softmax", "log_softmax", "logsumexp")}
    own |= {
        "sigmoid": special.expit,
        "silu": lambda x: x * special.expit(x),
        "gelu": lambda x: x * special.ndtr(x),
    }
    return SimpleNamespace(**vars(NUMPY) | own)
