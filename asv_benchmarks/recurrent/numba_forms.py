"""The loops that a user of Numba would write. Each takes weights, state and inputs, in that order.

A loop is named after its workload. Matrices arrive transposed, to be read along memory.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from ..case import Contestant
from ..data import Array, aligned_copy
from .workloads import GATES, Workload

ONE = np.float32(1)


def lstm(W: Array, U: Array, b: Array, d: Array, h: Array, c: Array, x: Array) -> Array:
    (steps, batch, n), c = x.shape, c.copy()
    y, projected = np.empty_like(x), (x.reshape(-1, n) @ W).reshape(steps, batch, -1)
    for t in range(steps):
        recurrent = h @ U
        for row in range(batch):
            a = recurrent[row]
            for k in range(4 * n):
                a[k] += projected[t, row, k] + b[k] + d[k]
            for k in range(n):
                kept = c[row, k] / (ONE + np.exp(-a[n + k]))
                c[row, k] = kept + np.tanh(a[2 * n + k]) / (ONE + np.exp(-a[k]))
                y[t, row, k] = np.tanh(c[row, k]) / (ONE + np.exp(-a[3 * n + k]))
        h = y[t]
    return y


def gru(W: Array, U: Array, b: Array, d: Array, h: Array, x: Array) -> Array:
    steps, batch, n = x.shape
    y, projected = np.empty_like(x), (x.reshape(-1, n) @ W).reshape(steps, batch, -1)
    for t in range(steps):
        recurrent = h @ U
        for row in range(batch):
            p, q = projected[t, row], recurrent[row]
            for k in range(3 * n):
                p[k] += b[k]
                q[k] += d[k]
            for k in range(n):
                new = np.tanh(p[2 * n + k] + q[2 * n + k] / (ONE + np.exp(-p[k] - q[k])))
                y[t, row, k] = new + (h[row, k] - new) / (ONE + np.exp(-p[n + k] - q[n + k]))
        h = y[t]
    return y


def selective_scan(
    A: Array, D: Array, state: Array, u: Array, delta: Array, B: Array, C: Array
) -> Array:
    s, y = state.T.copy(), D * u
    for t in range(len(u)):
        for n in range(len(A)):
            for c in range(len(D)):
                s[n, c] = np.exp(delta[t, c] * A[n, c]) * s[n, c] + delta[t, c] * u[t, c] * B[t, n]
                y[t, c] += C[t, n] * s[n, c]
    return y


def gated_delta_rule(S: Array, q: Array, k: Array, v: Array, g: Array, beta: Array) -> Array:
    S, y, e = S.copy(), np.zeros_like(v), np.empty_like(v[0])
    for t in range(len(q)):
        decay, share = np.exp(g[t]), beta[t]
        for b in range(len(e)):
            e[b] = share * v[t, b]
        for a in range(len(S)):
            key = share * decay * k[t, a]
            for b in range(len(e)):
                e[b] -= key * S[a, b]
        for a in range(len(S)):
            key, query = k[t, a], q[t, a]
            for b in range(len(e)):
                S[a, b] = decay * S[a, b] + key * e[b]
                y[t, b] += query * S[a, b]
    return y


def biquad(b: Array, a: Array, z: Array, x: Array) -> Array:
    (b0, b1, b2), (_, a1, a2), y = b, a, np.empty_like(x)
    if x.ndim == 1:
        first, second = z
        for t in range(len(x)):
            sample = x[t]
            y[t] = r = first + b0 * sample
            first, second = second + b1 * sample - a1 * r, b2 * sample - a2 * r
    else:
        z0, z1 = z[0].copy(), z[1].copy()
        for t in range(len(x)):
            for c in range(x.shape[1]):
                sample = x[t, c]
                y[t, c] = r = z0[c] + b0 * sample
                z0[c], z1[c] = z1[c] + b1 * sample - a1 * r, b2 * sample - a2 * r
    return y


def min_gru(Z: Array, W: Array, h: Array, x: Array) -> Array:
    z, y = x @ Z, x @ W
    for t in range(len(x)):
        for c in range(len(h)):
            y[t, c] = h[c] + (y[t, c] - h[c]) / (ONE + np.exp(np.float32(8) - z[t, c]))
        h = y[t]
    return y


def rwkv(w: Array, a: Array, b: Array, p: Array, k: Array, v: Array) -> Array:
    a, b, p, y = a.copy(), b.copy(), p.copy(), np.empty_like(v)
    for t in range(len(k)):
        for c in range(len(w)):
            top = max(p[c] - w[c], k[t, c])
            old, new = np.exp(p[c] - w[c] - top), np.exp(k[t, c] - top)
            a[c], b[c], p[c] = old * a[c] + new * v[t, c], old * b[c] + new, top
            y[t, c] = a[c] / b[c]
    return y


def envelope(e: Array, x: Array) -> Array:
    e, y = e.copy(), np.empty_like(x)
    for t in range(len(x)):
        for c in range(len(e)):
            gap = abs(x[t, c]) - e[c]
            y[t, c] = e[c] = e[c] + (np.float32(0.5) if gap > 0 else np.float32(0.0625)) * gap
    return y


def diffusion(u: Array, x: Array) -> Array:
    y, padded = np.empty_like(x), np.zeros(len(u) + 2, u.dtype)
    for t in range(len(x)):
        for c in range(len(u)):
            padded[c + 1] = u[c]
        for c in range(len(u)):
            y[t, c] = np.float32(0.25) * (padded[c] + padded[c + 1] + padded[c + 2] + x[t, c])
        u = y[t]
    return y


@cache
def _jitted(kind: str, fastmath: bool) -> Any:
    import numba

    return numba.njit(globals()[kind], fastmath=fastmath, error_model="numpy")


def contestants(work: Workload) -> Iterator[Contestant]:
    weights = [aligned_copy(weight.T) for weight in work.weights.values()]
    state, inputs = list(work.state.values()), list(work.inputs.values())
    if work.kind in GATES:
        state = [np.atleast_2d(tensor) for tensor in state]
        inputs = [x.reshape(len(x), *state[0].shape) for x in inputs]
    # An FMA can lengthen a filter's chain of dependent operations.
    for fastmath in (True, False) if work.kind == "biquad" else (True,):
        call = partial(_jitted(work.kind, fastmath), *weights, *state, *inputs)
        yield Contestant("numba", call, "fastmath" if fastmath else "")
