"""The recurrences that are timed, with their weights and inputs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import vecmath

from ..data import Array, aligned_copy

GATES = {"lstm": 4, "gru": 3}
NUMERATOR, DENOMINATOR = (0.02, 0.04, 0.02), (1, -1.56, 0.64)


@dataclass(frozen=True)
class Workload:
    """The peers take weights, inputs and state by position, in the order of these dicts."""

    kind: str
    model: Any
    weights: dict[str, Array]
    inputs: dict[str, Array]
    state: dict[str, Array]
    #: One step, through each library's call for streaming.
    streaming: bool = False


class _Draw:
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def __call__(self, *shape: int, low: float = -1, high: float = 1) -> Array:
        return aligned_copy(self.rng.uniform(low, high, shape).astype(np.float32))

    def like(self, state: dict[str, Array]) -> dict[str, Array]:
        return {name: self(*x.shape, low=0).astype(x.dtype) for name, x in state.items()}


def network(kind: str, steps: int, hidden: int, batch: int | None = None) -> Workload:
    draw, rows = _Draw(), GATES[kind] * hidden
    shapes = {"weight_ih": (rows, hidden), "weight_hh": (rows, hidden)}
    weights = {
        name: draw(*shape, low=-(hidden**-0.5), high=hidden**-0.5)
        for name, shape in (shapes | {"bias_ih": (rows,), "bias_hh": (rows,)}).items()
    }
    model = getattr(vecmath.cells, kind)(**weights)
    shape = (batch, hidden) if batch else (hidden,)
    state = {name: draw(*shape) for name in ("hc" if kind == "lstm" else "h")}
    return Workload(kind, model, weights, {"x": draw(steps, *shape)}, state, streaming=steps == 1)


def selective_scan(steps: int, channels: int, states: int) -> Workload:
    draw = _Draw()
    weights = {"A": draw(channels, states, low=-16, high=-1), "D": draw(channels)}
    inputs = {"u": draw(steps, channels), "delta": draw(steps, channels, low=0.001, high=0.1)}
    inputs |= {"B": draw(steps, states), "C": draw(steps, states)}
    model = vecmath.cells.selective_scan(weights["A"], weights["D"])
    return Workload("selective_scan", model, weights, inputs, {"s": draw(channels, states)})


def gated_delta_rule(steps: int, size: int) -> Workload:
    draw = _Draw()
    inputs = {name: draw(steps, size) for name in "qkv"}
    inputs["k"] /= np.linalg.norm(inputs["k"], axis=1, keepdims=True)
    inputs |= {"g": draw(steps, low=-0.2, high=0), "beta": draw(steps, low=0)}
    model = vecmath.cells.gated_delta_rule(size, size)
    return Workload("gated_delta_rule", model, {}, inputs, {"S": draw(size, size)})


def biquad(steps: int, channels: int | None, dtype: str, a: Any = DENOMINATOR) -> Workload:
    draw = _Draw()
    weights = {"b": np.array(NUMERATOR, dtype), "a": np.array(a, dtype)}
    model = vecmath.cells.lfilter(weights["b"], weights["a"], channels=channels)
    x = (draw(steps, channels) if channels else draw(steps)).astype(dtype)
    return Workload("biquad", model, weights, {"x": x}, draw.like(model.initial_state()))


def dying_biquad(steps: int, channels: int | None) -> Workload:
    """Silence. Within 2,000 steps the state is subnormal, and rounding keeps it from reaching 0."""
    work = biquad(steps, channels, "float32", a=(1, -1.2, 0.9))
    return replace(work, inputs={"x": np.full_like(work.inputs["x"], 0)})


#: Programs that are not among the ready-made cells. Every input, weight and state is in (0, 1).
USER_PROGRAMS: dict[str, dict[str, Any]] = {
    "min_gru": {
        "inputs": ["x[j]"],
        "weights": ["Z[c,j]", "W[c,j]"],
        "let": ["z[c] = sigmoid(sum(j, Z[c,j]*x[j]) - 8)"],
        "update": ["h[c] = h[c] + z[c]*(sum(j, W[c,j]*x[j]) - h[c])"],
        "readout": "y[c] = h[c]",
    },
    "rwkv": {
        "inputs": ["k[c]", "v[c]"],
        "weights": ["w[c]"],
        "let": [
            "top[c] = max(p[c] - w[c], k[c])",
            "old[c] = exp(p[c] - w[c] - top[c])",
            "new[c] = exp(k[c] - top[c])",
        ],
        "update": [
            "a[c] = old[c]*a[c] + new[c]*v[c]",
            "b[c] = old[c]*b[c] + new[c]",
            "p[c] = top[c]",
        ],
        "readout": "y[c] = a[c] / b[c]",
    },
    "envelope": {
        "inputs": ["x[c]"],
        "let": ["gap[c] = abs(x[c]) - e[c]"],
        "update": ["e[c] = e[c] + where(gap[c], 0.5, 0.0625)*gap[c]"],
        "readout": "y[c] = e[c]",
    },
    "diffusion": {
        "inputs": ["x[c]"],
        "update": ["u[c] = 0.25*(u[c-1] + u[c] + u[c+1] + x[c])"],
        "readout": "y[c] = u[c]",
    },
}


def user_program(kind: str, steps: int, size: int) -> Workload:
    draw, program = _Draw(), USER_PROGRAMS[kind]

    def tensors(section: str, *leading: int) -> dict[str, Array]:
        parts = (text.split("=")[0].split("[") for text in program.get(section, []))
        return {name: draw(*leading, *[size] * len(axes.split(",")), low=0) for name, axes in parts}

    weights = tensors("weights")
    model = vecmath.Recurrence(index={"c": size, "j": size}, **program).bind(**weights)
    return Workload(kind, model, weights, tensors("inputs", steps), tensors("update"))
