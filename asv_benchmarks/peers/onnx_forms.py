"""ONNX Runtime: one small model for each form, with input and output bound to the job's memory."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ..case import Contestant
from ..data import aligned_empty
from .job import CAST, Job

ONE = "unit = Constant<value_float=1.0>()  one = CastLike(unit, x)"
# Graphs from x (and y) to z, in ONNX's text syntax.
FORMS: dict[str, dict[str, str]] = {
    **{
        name: {"": f"z = {name.capitalize()}(x)"}
        for name in "exp log tanh sin cos tan erf sigmoid softplus elu mish".split()
    },
    "pow": {"": "z = Pow(x, y)"},
    "rsqrt": {"": "t = Sqrt(x)  z = Reciprocal(t)"},
    "expm1": {"": f"{ONE}  t = Exp(x)  z = Sub(t, one)"},
    "log1p": {"": f"{ONE}  t = Add(x, one)  z = Log(t)"},
    "erfc": {"": f"{ONE}  t = Erf(x)  z = Sub(one, t)"},
    "gelu": {"": "z = Gelu(x)", "contrib Gelu": "z = com.microsoft.Gelu(x)"},
    "gelu_tanh": {
        "": 'z = Gelu<approximate="tanh">(x)',
        "FastGelu": "z = com.microsoft.FastGelu(x)",
    },
    "silu": {
        "": "t = Sigmoid(x)  z = Mul(x, t)",
        "QuickGelu": "z = com.microsoft.QuickGelu<alpha=1.0>(x)",
    },
    CAST: {"": "z = Cast<to={result_type}>(x)"},
}
TYPE_NAMES = {"float32": "float", "float64": "double", "float16": "float16", "bfloat16": "bfloat16"}


def create_session(model: Any, threads: int) -> Any:
    """A fully optimised CPU session for an `onnx.ModelProto`."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _type_code(dtype: Any) -> int:
    import onnx

    return int(onnx.helper.np_dtype_to_tensor_dtype(dtype))


def _model(job: Job, body: str) -> Any:
    import onnx

    def declare(name: str, dtype: Any, shape: tuple[int, ...]) -> str:
        return f"{TYPE_NAMES[dtype.name]}{list(shape)} {name}"

    inputs, output = list("xy"[: len(job.inputs)]), "z"
    if job.dtype.name == "bfloat16" and job.function != CAST:
        # There are no bfloat16 kernels. For float16, the runtime adds such casts by itself.
        widen = "  ".join(f"{x} = Cast<to={onnx.TensorProto.FLOAT}>(narrow_{x})" for x in inputs)
        body = f"{widen}  {body}  narrow_z = Cast<to={onnx.TensorProto.BFLOAT16}>(z)"
        inputs, output = [f"narrow_{x}" for x in inputs], "narrow_z"
    arguments = (declare(x, a.dtype, a.shape) for x, a in zip(inputs, job.inputs, strict=True))
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 22, "com.microsoft" : 1]>
        job ({", ".join(arguments)}) => ({declare(output, job.dtype, job.shape)}) {{
            {body.format(result_type=_type_code(job.dtype))}
        }}""")


def _contestant(session: Any, job: Job, form: str) -> Contestant:
    names = [node.name for node in session.get_inputs()]
    output = session.get_outputs()[0].name
    if job.out is None:
        run = partial(session.run, [output], dict(zip(names, job.inputs, strict=True)))
        return Contestant("onnxruntime", run, form, lambda outputs: outputs[0])

    binding = session.io_binding()
    for name, array in zip([*names, output], job.arguments, strict=True):
        bind = binding.bind_output if name == output else binding.bind_input
        bind(name, "cpu", 0, _type_code(array.dtype), array.shape, array.ctypes.data)
    # The binding holds bare addresses; the reference to `job` keeps their arrays alive.
    run = partial(session.run_with_iobinding, binding)
    return Contestant("onnxruntime", run, form, lambda _: job.out)


def contestants(job: Job, threads: int) -> Iterator[Contestant]:
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    if (job.function, job.dtype.name) == ("gelu_tanh", "float64"):
        return  # these expand to formulas with float32 constants, and lose half the digits
    if job.in_place:
        # Some kernels, Gelu among them, read the input again after writing the output.
        job = replace(job, out=aligned_empty(job.shape, job.dtype))
    for form, body in FORMS.get(job.function, {}).items():
        # Many operators have no float64 kernel.
        with suppress(errors.NotImplemented):
            yield _contestant(create_session(_model(job, body), threads), job, form)
