"""PyTorch, in inference mode, on tensors that share the job's memory."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ..case import Contestant
from ..data import Array
from .job import CAST, Job

PLAIN = "exp expm1 log log1p pow tanh sin cos tan erf erfc sigmoid rsqrt".split()
ACTIVATIONS = "gelu silu softplus elu mish".split()


def to_tensor(array: Array) -> Any:
    """Shares memory. It goes through integers because `from_numpy` knows no bfloat16."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # that a broadcast view is read-only
        bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
    return bits.view(getattr(torch, array.dtype.name))


def to_array(tensor: Any) -> Array:
    import torch

    bits = tensor.view(getattr(torch, f"int{8 * tensor.element_size()}"))
    return bits.numpy().view(np.dtype(str(tensor.dtype).removeprefix("torch.")))


@contextmanager
def inference(threads: int, onednn: bool = True) -> Iterator[None]:
    import torch

    torch.set_num_threads(threads)
    torch.backends.mkldnn.enabled = onednn
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.backends.mkldnn.enabled = True


def _operator(job: Job) -> Callable[..., Any] | None:
    """The function for this job, or None if PyTorch cannot do it."""
    import torch

    if any(stride < 0 for array in job.inputs for stride in array.strides):
        return None
    # torch.nn.functional wraps these in Python and hides their `out`.
    native = torch._C._nn
    operators = {
        **{name: getattr(torch, name) for name in PLAIN},
        **{name: getattr(native, name) for name in ACTIVATIONS},
        "gelu_tanh": partial(native.gelu, approximate="tanh"),
        CAST: lambda x, out: out.copy_(x),
    }
    return operators.get(job.function)


def _bind(operator: Callable[..., Any], job: Job) -> Callable[[], Any]:
    keywords = {} if job.out is None else {"out": to_tensor(job.out)}
    return partial(operator, *map(to_tensor, job.inputs), **keywords)


def eager_contestants(job: Job, threads: int) -> Iterator[Contestant]:
    if operator := _operator(job):
        call = _bind(operator, job)
        yield Contestant("torch", call, "", to_array, partial(inference, threads))
        if job.function.startswith("gelu"):
            context = partial(inference, threads, onednn=False)
            yield Contestant("torch", call, "no oneDNN", to_array, context)


def compiled_contestants(job: Job, threads: int) -> Iterator[Contestant]:
    """Needs a C++ compiler, and many seconds for each case."""
    import torch

    operator = _operator(job)
    if operator is None:
        return

    def function(*inputs: Any, out: Any = None) -> Any:
        result = inputs[0] if job.function == CAST else operator(*inputs)
        return result if out is None else out.copy_(result)

    # Every case compiles this same code object, which would soon reach the recompile limit.
    torch.compiler.reset()
    call = _bind(torch.compile(function, fullgraph=True, dynamic=False), job)
    yield Contestant("torch.compile", call, "", to_array, partial(inference, threads))
