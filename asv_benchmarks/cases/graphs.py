"""Row functions, fused expressions and `Graph`, on usual shapes and then on many others."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import vecmath

from ..case import VECMATH, Case, Contest, Contestant
from ..data import Shape
from ..elementwise import HAS_BFLOAT16, against_yardstick
from ..expressions import FUSED, GATE, ROW_FUNCTIONS, Expression, ready_made
from ..fused import JUDGED_IN_ULP, contest, fuse, operands, our_call
from ..peers.job import Job
from ..peers.numpy_rows import NUMPY, scipy_functions

USUAL = (256, 1024)
SHAPES: tuple[Shape, ...] = (USUAL, (25_000, 10), (5, 50_000))
MANY_AXES = ((32, 64, 128), (8, 12, 50, 50))
OTHER_TYPES = ("float64", "float16", "bfloat16") if HAS_BFLOAT16 else ("float64", "float16")
SMALL = (2, 8)
ALONG_ANY_AXIS = [name for name in ROW_FUNCTIONS if not name.endswith("norm")]


def _case(
    group: str,
    expression: Expression,
    shape: Shape,
    dtype: str = "float32",
    call: Callable[[Expression, Job], Callable[[], Any]] = our_call,
) -> Case:
    axis = (expression.keywords or {}).get("axis", -1)
    variant = "x".join(map(str, shape)) + ("" if axis == -1 else f" axis={axis}")
    in_ulp = group == "graphs" and expression.name in JUDGED_IN_ULP
    return Case(
        group,
        expression.name,
        dtype,
        lambda: contest(expression, operands(expression, shape, dtype), call),
        variant,
        math.prod(shape),
        tracked=("time", "ulp") if in_ulp else ("time", "peakmem"),
    )


def _gate_as_graph(expression: Expression, job: Job) -> Callable[[], Any]:
    graph = vecmath.Graph(io_data_type=job.dtype)
    x, y, b = map(graph.tensor_like, job.inputs)
    z = graph.mul(graph.tanh(graph.bias(x, b)), graph.sigmoid(y)).set_output(True)
    return partial(graph.build().execute, dict(zip((x, y, b, z), job.arguments, strict=True)))


def _small_call(expression: Expression, call: Callable[..., Any]) -> Contest:
    inputs = operands(expression, SMALL, "float32")
    plain = Contestant("numpy", partial(expression.formula, NUMPY, *inputs))
    return against_yardstick(contest(expression, inputs, call).ours, plain)


def _compiling(expression: Expression) -> Contest:
    """Against one evaluation in NumPy: the ratio's inverse is about the calls that repay it."""
    inputs = operands(expression, USUAL, "float32")
    return against_yardstick(
        Contestant(VECMATH, lambda: fuse(expression).prepare(*inputs)),
        Contestant("numpy", partial(expression.formula, scipy_functions(), *inputs), "one call"),
    )


def _overheads() -> Iterator[Case]:
    small = {
        "fuse": partial(_small_call, GATE, our_call),
        "Graph": partial(_small_call, GATE, _gate_as_graph),
        "softmax": partial(_small_call, ready_made("softmax"), our_call),
    }
    for name, prepare in small.items():
        variant = f"one call on {SMALL[0]}x{SMALL[1]}"
        yield Case("graphs-overhead", name, "float32", prepare, variant, against_peers=False)
    for expression in FUSED:
        prepare = partial(_compiling, expression)
        yield Case(
            "graphs-overhead", expression.name, "float32", prepare, "compile", against_peers=False
        )


def cases() -> Iterator[Case]:
    everything = [*map(ready_made, ROW_FUNCTIONS), *FUSED]
    for expression in everything:
        for shape in SHAPES:
            yield _case("graphs", expression, shape)
    for name in ALONG_ANY_AXIS:
        yield _case("graphs", ready_made(name, axis=0), USUAL)
    yield _case("graphs", ready_made("sum", axis=None), USUAL)
    yield _case("graphs", replace(GATE, name="gate_as_graph"), USUAL, call=_gate_as_graph)
    yield from _overheads()

    for shape in MANY_AXES:
        for name in ("sum", "softmax", "logsumexp"):
            for axis in range(len(shape)):
                yield _case("graphs-wide", ready_made(name, axis), shape)
    for dtype in OTHER_TYPES:
        for expression in (*map(ready_made, ROW_FUNCTIONS), ready_made("sum", axis=0), GATE):
            yield _case("graphs-wide", expression, USUAL, dtype)
