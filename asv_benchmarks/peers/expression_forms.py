"""Each peer's ways to evaluate a whole expression."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..case import Contestant, Field
from ..expressions import EPS, Expression
from . import jax_forms, numexpr_forms, onnx_forms
from .job import Job
from .numpy_rows import NUMPY, scipy_functions
from .torch_forms import inference, to_array, to_tensor

Forms = Iterator[Contestant]
IN_SCIPY = ("softmax", "log_softmax", "logsumexp", "gate", "swiglu", "bias_gelu")


def _on_arrays(library: str, function: Callable[..., Any], job: Job, form: str = "") -> Contestant:
    """16-bit arrays go through float32: NumPy's arithmetic on them is slow, and its sums stall."""

    def widened() -> Any:
        return function(*(array.astype(np.float32) for array in job.inputs)).astype(job.dtype)

    call = widened if job.dtype.itemsize == 2 else partial(function, *job.inputs)
    return Contestant(library, call, form, np.asarray)


def _numpy(expression: Expression, job: Job, threads: int) -> Forms:
    if "gelu" not in expression.name:
        function = partial(expression.formula, NUMPY)
        yield _on_arrays("numpy", function, job)
        if expression.keywords is not None and job.dtype.itemsize > 2:
            yield _on_arrays("numpy", partial(function, out=job.out), job, "out=")


def _scipy(expression: Expression, job: Job, threads: int) -> Forms:
    if expression.name.startswith(IN_SCIPY):
        yield _on_arrays("scipy", partial(expression.formula, scipy_functions()), job)


def _numexpr(expression: Expression, job: Job, threads: int) -> Forms:
    import numexpr

    kind = numexpr_forms.SIGNATURE_TYPES.get(job.dtype.name)
    if expression.numexpr and kind:
        numexpr.set_num_threads(threads)
        program = numexpr.NumExpr(expression.numexpr, [(x, kind) for x in expression.operands])
        yield Contestant("numexpr", partial(program, *job.inputs, out=job.out, ex_uses_vml=False))


def _torch_function(expression: Expression) -> Callable[..., Any]:
    import torch

    same = "exp tanh sqrt where sigmoid softmax log_softmax logsumexp sum mean".split()
    functions = SimpleNamespace(
        **{name: getattr(torch, name) for name in same},
        silu=torch.nn.functional.silu,
        gelu=torch.nn.functional.gelu,
        layer_norm=lambda x, w, b: torch.layer_norm(x, x.shape[-1:], w, b, EPS),
        rms_norm=lambda x, w: torch.rms_norm(x, x.shape[-1:], w, EPS),
        row_max=lambda x: x.amax(-1, keepdim=True),
    )
    return lambda *tensors, **out: expression.formula(functions, *tensors, **out)


def _tensors(job: Job) -> list[Any]:
    return [to_tensor(array) for array in job.arguments]


def _torch(expression: Expression, job: Job, threads: int) -> Forms:
    *inputs, out = _tensors(job)
    call, context = partial(_torch_function(expression), *inputs), partial(inference, threads)
    yield Contestant("torch", call, "", to_array, context)
    if expression.keywords:
        yield Contestant("torch", partial(call, out=out), "out=", to_array, context)


def _torch_compiled(expression: Expression, job: Job, threads: int) -> Forms:
    import torch

    *inputs, out = _tensors(job)
    function = _torch_function(expression)
    forms = {"": function, "out=": lambda *tensors: out.copy_(function(*tensors))}
    # Every case compiles these same code objects, which would soon reach the recompile limit.
    torch.compiler.reset()
    for form, eager in forms.items():
        call = partial(torch.compile(eager, fullgraph=True, dynamic=False), *inputs)
        yield Contestant("torch.compile", call, form, to_array, partial(inference, threads))


def _jax(expression: Expression, job: Job, threads: int) -> Forms:
    jax = jax_forms.configured_jax()

    def rms_norm(x: Any, w: Any) -> Any:
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + EPS) * w

    functions = SimpleNamespace(
        **{name: getattr(jax.numpy, name) for name in "exp tanh sqrt where sum mean".split()},
        **{n: getattr(jax.nn, n) for n in "sigmoid silu softmax log_softmax logsumexp".split()},
        gelu=lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),
        layer_norm=lambda x, w, b: jax.nn.standardize(x, epsilon=EPS) * w + b,
        rms_norm=rms_norm,
        row_max=NUMPY.row_max,
    )
    function = partial(expression.formula, functions)
    inputs = [jax.device_put(array) for array in job.inputs]
    yield Contestant("jax", jax_forms._allocating(jax, function, inputs), "", np.array)
    yield Contestant("jax", jax_forms._donating(jax, function, inputs), "donated", np.array)


def _onnxruntime(expression: Expression, job: Job, threads: int) -> Forms:
    import onnx
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    types = {**onnx_forms.TYPE_NAMES, "bool": "bool"}
    *inputs, output = (
        f"{types[array.dtype.name]}{list(array.shape) or ''} {name}"
        for name, array in zip((*expression.operands, "z"), job.arguments, strict=True)
    )
    for form, body in expression.onnx.items():
        model = onnx.parser.parse_model(f"""
            <ir_version: 10, opset_import: ["" : 23, "com.microsoft" : 1]>
            job ({", ".join(inputs)}) => ({output}) {{ {body} }}""")
        # Many operators have no kernel for float64 or bfloat16, or do not admit the type.
        lacking = () if job.dtype == np.float32 else (errors.NotImplemented, errors.InvalidGraph)
        with suppress(*lacking):
            yield onnx_forms._contestant(onnx_forms.create_session(model, threads), job, form)


FORMS = {
    "numpy": _numpy,
    "scipy": _scipy,
    "numexpr": _numexpr,
    "torch": _torch,
    "torch.compile": _torch_compiled,
    "jax": _jax,
    "onnxruntime": _onnxruntime,
}


def expression_rivals(expression: Expression, job: Job, field: Field) -> Forms:
    for peer in field.peers:
        if peer in FORMS:
            yield from FORMS[peer](expression, job, field.threads)
