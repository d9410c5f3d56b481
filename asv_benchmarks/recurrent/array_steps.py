"""Each workload in whole-array operations of `xp`, which is NumPy, JAX or PyTorch.

A form takes the weights, state and inputs. It does what it can for all steps at once, and gives
back a step function, the first state and the sequences to scan.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

Scan = tuple[Callable[..., tuple[Any, Any]], Any, Any]


def lstm(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    (W, U, b, d), (x,) = weights, inputs
    n = U.shape[1]

    def step(state: Any, p: Any) -> tuple[Any, Any]:
        h, c = state
        a = p + h @ U.T
        i, f, g, o = (a[..., k * n : (k + 1) * n] for k in range(4))
        c = xp.sigmoid(f) * c + xp.sigmoid(i) * xp.tanh(g)
        h = xp.sigmoid(o) * xp.tanh(c)
        return (h, c), h

    return step, state, (x @ W.T + (b + d),)


def gru(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    (W, U, b, d), (x,) = weights, inputs
    n = U.shape[1]

    def step(h: Any, p: Any) -> tuple[Any, Any]:
        q = h @ U.T + d
        gates = xp.sigmoid(p[..., : 2 * n] + q[..., : 2 * n])
        new = xp.tanh(p[..., 2 * n :] + gates[..., :n] * q[..., 2 * n :])
        h = new + gates[..., n:] * (h - new)
        return h, h

    return step, state[0], (x @ W.T + b,)


def selective_scan(xp: Any, weights: Any, state: Any, inputs: Any, transposed: bool) -> Scan:
    A, D = weights

    def step(s: Any, u: Any, delta: Any, B: Any, C: Any) -> tuple[Any, Any]:
        if transposed:
            s = xp.exp(delta * A.T) * s + (delta * u) * B[:, None]
            return s, D * u + (C[:, None] * s).sum(0)
        s = xp.exp(delta[:, None] * A) * s + (delta * u)[:, None] * B
        return s, D * u + s @ C

    return step, state[0].T if transposed else state[0], inputs


def gated_delta_rule(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    def step(S: Any, q: Any, k: Any, v: Any, decay: Any, beta: Any) -> tuple[Any, Any]:
        S = decay * S
        S = S + k[:, None] * (beta * (v - k @ S))
        return S, q @ S

    q, k, v, g, beta = inputs
    return step, state[0], (q, k, v, xp.exp(g), beta)


def biquad(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    (b0, b1, b2), (_, a1, a2) = weights

    def step(z: Any, x: Any) -> tuple[Any, Any]:
        y = z[0] + b0 * x
        return (z[1] + b1 * x - a1 * y, b2 * x - a2 * y), y

    return step, tuple(state[0]), inputs


def min_gru(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    (Z, W), (x,) = weights, inputs

    def step(h: Any, z: Any, new: Any) -> tuple[Any, Any]:
        h = h + z * (new - h)
        return h, h

    return step, state[0], (xp.sigmoid(x @ Z.T - 8), x @ W.T)


def rwkv(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    def step(state: Any, k: Any, v: Any) -> tuple[Any, Any]:
        a, b, p = state
        p = p - weights[0]
        top = xp.maximum(p, k)
        old, new = xp.exp(p - top), xp.exp(k - top)
        a, b = old * a + new * v, old * b + new
        return (a, b, top), a / b

    return step, state, inputs


def envelope(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    def step(e: Any, x: Any) -> tuple[Any, Any]:
        gap = abs(x) - e
        e = e + xp.where(gap > 0, 0.5, 0.0625) * gap
        return e, e

    return step, state[0], inputs


def diffusion(xp: Any, weights: Any, state: Any, inputs: Any) -> Scan:
    edge = xp.zeros_like(state[0][:1])

    def step(u: Any, x: Any) -> tuple[Any, Any]:
        padded = xp.concatenate([edge, u, edge])
        u = 0.25 * (padded[:-2] + u + padded[2:] + x)
        return u, u

    return step, state[0], inputs


FORMS: dict[str, dict[str, Callable[..., Scan]]] = {
    **{
        form.__name__: {"": form}
        for form in (lstm, gru, gated_delta_rule, biquad, min_gru, rwkv, envelope, diffusion)
    },
    "selective_scan": {
        "": partial(selective_scan, transposed=False),
        "transposed": partial(selective_scan, transposed=True),
    },
}
