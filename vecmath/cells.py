"""Ready-made recurrences. Each is a function from weights to a bound model.

They are ordinary programs: `model.cell.to_json()` shows the equations, to copy and change. Shapes
are those of one step of one sequence. `dtype` fixes the working type, which otherwise is float32,
or float64 if a weight, an input or the state is.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .recurrence.cell import Recurrence
from .recurrence.cell_arguments import (
    GATE_WEIGHTS,
    array,
    channel_axis,
    gates,
    normalised,
    optional,
    size,
)
from .recurrence.model import Model

__all__ = [
    "causal_convolution",
    "ema",
    "gated_delta_rule",
    "gru",
    "lfilter",
    "linear_attention",
    "lstm",
    "rnn",
    "selective_scan",
    "sosfilt",
]


def rnn(
    weight_ih: ArrayLike,
    weight_hh: ArrayLike,
    bias_ih: ArrayLike | None = None,
    bias_hh: ArrayLike | None = None,
    *,
    nonlinearity: str = "tanh",
    dtype: DTypeLike | None = None,
) -> Model:
    """An Elman network, with the weights of `torch.nn.RNNCell`. `nonlinearity` is tanh or relu.

    Input: x [input]. Output: [hidden]. State: h [hidden].
    """
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', not {nonlinearity!r}")
    index, weights = gates(1, weight_ih, weight_hh, bias_ih, bias_hh)
    return Recurrence(
        index=index,
        inputs=["x[i]"],
        weights=GATE_WEIGHTS,
        let=["a[k] = sum(i, W[0,k,i]*x[i]) + b[0,k] + d[0,k] + sum(j, U[0,k,j]*h[j])"],
        update=[f"h[k] = {nonlinearity}(a[k])"],
        readout="y[k] = h[k]",
        dtype=dtype,
    ).bind(**weights)


def gru(
    weight_ih: ArrayLike,
    weight_hh: ArrayLike,
    bias_ih: ArrayLike | None = None,
    bias_hh: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Model:
    """A gated recurrent unit, with the weights of `torch.nn.GRUCell` (reset, update, new).

    Input: x [input]. Output: [hidden]. State: h [hidden].
    """
    index, weights = gates(3, weight_ih, weight_hh, bias_ih, bias_hh)
    return Recurrence(
        index=index,
        inputs=["x[i]"],
        weights=GATE_WEIGHTS,
        let=[
            "p[g,k] = sum(i, W[g,k,i]*x[i]) + b[g,k]",
            "q[g,k] = sum(j, U[g,k,j]*h[j]) + d[g,k]",
            "n[k] = tanh(p[2,k] + sigmoid(p[0,k] + q[0,k])*q[2,k])",
        ],
        update=["h[k] = n[k] + sigmoid(p[1,k] + q[1,k])*(h[k] - n[k])"],
        readout="y[k] = h[k]",
        dtype=dtype,
    ).bind(**weights)


def lstm(
    weight_ih: ArrayLike,
    weight_hh: ArrayLike,
    bias_ih: ArrayLike | None = None,
    bias_hh: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Model:
    """An LSTM, with the weights of `torch.nn.LSTMCell` (input, forget, cell, output).

    Input: x [input]. Output: [hidden]. State: h [hidden] and c [hidden].
    """
    index, weights = gates(4, weight_ih, weight_hh, bias_ih, bias_hh)
    return Recurrence(
        index=index,
        inputs=["x[i]"],
        weights=GATE_WEIGHTS,
        let=[
            "a[g,k] = sum(i, W[g,k,i]*x[i]) + b[g,k] + d[g,k] + sum(j, U[g,k,j]*h[j])",
            "n[k] = sigmoid(a[1,k])*c[k] + sigmoid(a[0,k])*tanh(a[2,k])",
        ],
        update=["h[k] = sigmoid(a[3,k])*tanh(n[k])", "c[k] = n[k]"],
        readout="y[k] = h[k]",
        dtype=dtype,
    ).bind(**weights)


def selective_scan(
    A: ArrayLike, D: ArrayLike | None = None, *, dtype: DTypeLike | None = None
) -> Model:
    """Mamba's selective scan, with rates A [channels, states] and a skip weight D [channels].

    Inputs: u [channels], delta [channels] (after its softplus), B [states] and C [states].
    Output: [channels]. State: s [channels, states].
    """
    A = array("A", A, "channels", "states")
    channels, states = A.shape
    return Recurrence(
        index={"c": channels, "n": states},
        inputs=["u[c]", "delta[c]", "B[n]", "C[n]"],
        weights=["A[c,n]", "D[c]"],
        update=["s[c,n] = exp(delta[c]*A[c,n])*s[c,n] + delta[c]*u[c]*B[n]"],
        readout="y[c] = D[c]*u[c] + sum(n, C[n]*s[c,n])",
        dtype=dtype,
    ).bind(A=A, D=optional("D", D, channels))


def linear_attention(key_size: int, value_size: int, *, dtype: DTypeLike | None = None) -> Model:
    """Causal attention with no softmax: each output is the sum of (q·k) v over the steps so far.

    Inputs: q [key_size], k [key_size] and v [value_size]. Output: [value_size].
    State: S [key_size, value_size]. Put several heads on the batch axis.
    """
    return Recurrence(
        index={"a": size("key_size", key_size), "b": size("value_size", value_size)},
        inputs=["q[a]", "k[a]", "v[b]"],
        update=["S[a,b] = S[a,b] + k[a]*v[b]"],
        readout="y[b] = sum(a, q[a]*S[a,b])",
        dtype=dtype,
    ).bind()


def gated_delta_rule(key_size: int, value_size: int, *, dtype: DTypeLike | None = None) -> Model:
    """A memory that decays by exp(g), then moves its value for k a share beta of the way to v.

    Inputs: q [key_size], k [key_size] (of length 1, for stability), v [value_size], and the scalars
    g and beta. Output: [value_size]. State: S [key_size, value_size].
    Put several heads on the batch axis.
    """
    return Recurrence(
        index={"a": size("key_size", key_size), "b": size("value_size", value_size)},
        inputs=["q[a]", "k[a]", "v[b]", "g", "beta"],
        let=["decay = exp(g)", "e[b] = beta*(v[b] - decay*sum(a, k[a]*S[a,b]))"],
        update=["S[a,b] = decay*S[a,b] + k[a]*e[b]"],
        readout="y[b] = sum(a, q[a]*S[a,b])",
        dtype=dtype,
    ).bind()


def causal_convolution(
    weight: ArrayLike, bias: ArrayLike | None = None, *, dtype: DTypeLike | None = None
) -> Model:
    """A depthwise convolution over time, with the weights of `torch.nn.Conv1d(groups=channels)`.

    `weight` is [channels, taps] or [channels, 1, taps], and its last tap meets the newest input.
    Input: x [channels]. Output: [channels]. State: past [taps, channels], the newest first.
    """
    weight = np.asarray(weight)
    if weight.ndim == 3 and weight.shape[1] == 1:
        weight = weight[:, 0]
    channels, taps = array("weight", weight, "channels", "taps").shape
    return Recurrence(
        index={"k": taps, "c": channels},
        inputs=["x[c]"],
        weights=["W[c,k]", "b[c]"],
        update=["past[k,c] = where(k, past[k-1,c], x[c])"],
        readout="y[c] = sum(k, W[c,k]*past[k,c]) + b[c]",
        dtype=dtype,
    ).bind(W=weight[:, ::-1], b=optional("bias", bias, channels))


def lfilter(
    b: ArrayLike, a: ArrayLike, *, channels: int | None = None, dtype: DTypeLike | None = None
) -> Model:
    """The filter of `scipy.signal.lfilter(b, a, x, axis=0)`, in transposed direct form II.

    Input: x, a scalar or [channels]. Output: the same. State: z [order] or [order, channels],
    which is SciPy's `zi`.
    """
    b, a = array("b", np.atleast_1d(b), "taps"), array("a", np.atleast_1d(a), "taps")
    taps = max(len(b), len(a), 2)
    b, a = normalised(np.pad(b, (0, taps - len(b))), np.pad(a, (0, taps - len(a))), dtype)
    index, c, and_c = channel_axis(channels)
    return Recurrence(
        index={"k": taps - 1, "m": taps, **index},
        inputs=[f"x{c}"],
        weights=["b[m]", "a[m]"],
        let=[f"r{c} = z[0{and_c}] + b[0]*x{c}"],
        update=[f"z[k{and_c}] = z[k+1{and_c}] + b[k+1]*x{c} - a[k+1]*r{c}"],
        readout=f"y{c} = r{c}",
        dtype=dtype,
    ).bind(b=b, a=a)


def sosfilt(
    sos: ArrayLike, *, channels: int | None = None, dtype: DTypeLike | None = None
) -> Model:
    """The second-order sections of `scipy.signal.sosfilt(sos, x, axis=0)`; sos is [sections, 6].

    Input: x, a scalar or [channels]. Output: the same. State: z0, z1 and so on, each [2] or
    [2, channels], which are the rows of SciPy's `zi`.
    """
    sos = array("sos", np.atleast_2d(sos), "sections", 6)
    b, a = normalised(sos[:, :3], sos[:, 3:], dtype)
    index, c, and_c = channel_axis(channels)
    signal, let, update = f"x{c}", [], []
    for n in range(len(sos)):
        let.append(f"r{n}{c} = b[{n},0]*{signal} + z{n}[0{and_c}]")
        update.append(
            f"z{n}[k{and_c}] = b[{n},k+1]*{signal} - a[{n},k+1]*r{n}{c} + z{n}[k+1{and_c}]"
        )
        signal = f"r{n}{c}"
    return Recurrence(
        index={"s": len(sos), "k": 2, "m": 3, **index},
        inputs=[f"x{c}"],
        weights=["b[s,m]", "a[s,m]"],
        let=let,
        update=update,
        readout=f"y{c} = {signal}",
        dtype=dtype,
    ).bind(b=b, a=a)


def ema(alpha: float, *, channels: int | None = None, dtype: DTypeLike | None = None) -> Model:
    """An exponential moving average from 0, in which the newest input has the share `alpha`.

    Input: x, a scalar or [channels]. Output: the same. State: mean, the same.
    """
    if not 0 <= array("alpha", alpha) <= 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha}")
    index, c, _ = channel_axis(channels)
    return Recurrence(
        index=index,
        inputs=[f"x{c}"],
        weights=["alpha"],
        update=[f"mean{c} = (1 - alpha)*mean{c} + alpha*x{c}"],
        readout=f"y{c} = mean{c}",
        dtype=dtype,
    ).bind(alpha=alpha)
