"""numexpr: a precompiled expression, called with no parsing or name lookup."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..case import Contestant
from .job import Job
from .numpy_forms import GELU_CUBIC, GELU_LINEAR

FORMS = {
    **{name: f"{name}(x)" for name in "exp expm1 log log1p tanh sin cos tan".split()},
    "pow": "x ** y",
    "rsqrt": "1 / sqrt(x)",
    "sigmoid": "1 / (1 + exp(-x))",
    "silu": "x / (1 + exp(-x))",
    "softplus": "log(1 + exp(x))",
    "mish": "x * tanh(log(1 + exp(x)))",
    "elu": "where(x > 0, x, exp(x) - 1)",
    "gelu_tanh": "x / (1 + exp(-x * (linear + cubic * x * x)))",
}
# Passed as operands, because a literal would make the whole expression float64.
CONSTANTS = {"linear": GELU_LINEAR, "cubic": GELU_CUBIC}
# numexpr's `float` is float32. It has no 16-bit types.
SIGNATURE_TYPES = {"float32": float, "float64": np.float64}


def contestants(job: Job, threads: int) -> Iterator[Contestant]:
    import numexpr

    if job.function not in FORMS or job.dtype.name not in SIGNATURE_TYPES:
        return
    numexpr.set_num_threads(threads)
    expression = FORMS[job.function]
    operands = dict(zip("xy", job.inputs, strict=False))
    for name in CONSTANTS.keys() & re.findall(r"\w+", expression):
        operands[name] = np.array(CONSTANTS[name], job.dtype)
    signature = [(name, SIGNATURE_TYPES[job.dtype.name]) for name in operands]
    program = numexpr.NumExpr(expression, signature)
    yield Contestant(
        "numexpr", partial(program, *operands.values(), out=job.out, ex_uses_vml=False)
    )
