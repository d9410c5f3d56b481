"""float64 stand-ins for the oracles, where NumPy has none. They share no code with vecmath."""

from __future__ import annotations

import numpy as np


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def softplus(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


# SciPy and Numba are slow to import, and an oracle asked for mpmath values needs neither.


def erf(x: np.ndarray) -> np.ndarray:
    import scipy.special

    return scipy.special.erf(x)


def erfc(x: np.ndarray) -> np.ndarray:
    import scipy.special

    return scipy.special.erfc(x)


def _circular(x: np.ndarray, quarter_turns: int, tangent: bool = False) -> np.ndarray:
    from .circular import circular

    return circular(x, quarter_turns, tangent)


def sin(x: np.ndarray) -> np.ndarray:
    return _circular(x, 0)


def cos(x: np.ndarray) -> np.ndarray:
    return _circular(x, 1)


def tan(x: np.ndarray) -> np.ndarray:
    return _circular(x, 0, tangent=True)
