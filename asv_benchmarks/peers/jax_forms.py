"""JAX: jitted, on device arrays. `environment` holds its threads."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..case import Contestant
from .job import CAST, Job


def configured_jax() -> Any:
    """JAX with float64, and with each call run on the calling thread."""
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return jax


def _function(jax: Any, job: Job) -> Callable[..., Any] | None:
    primitives = "exp expm1 log log1p tanh sin cos tan erf erfc rsqrt".split()
    functions = {
        **{name: getattr(jax.lax, name) for name in primitives},
        **{name: getattr(jax.nn, name) for name in "sigmoid silu softplus elu mish".split()},
        "pow": jax.numpy.power,
        "gelu": partial(jax.nn.gelu, approximate=False),
        "gelu_tanh": partial(jax.nn.gelu, approximate=True),
        CAST: lambda x: x.astype(job.dtype),
    }
    return functions.get(job.function)


def _formula(jax: Any, job: Job) -> Callable[..., Any] | None:
    """The textbook formula, which fuses, and can beat the careful one in `jax.nn`."""
    lax = jax.lax
    formulas = {
        "gelu": lambda x: 0.5 * x * (1 + lax.erf(x * 0.5**0.5)),
        "softplus": lambda x: lax.log(1 + lax.exp(x)),
        "mish": lambda x: x * lax.tanh(lax.log(1 + lax.exp(x))),
        "elu": lambda x: lax.select(x > 0, x, lax.exp(x) - 1),
    }
    return formulas.get(job.function)


def _allocating(jax: Any, function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    jitted = jax.jit(function)
    return lambda: jitted(*inputs).block_until_ready()


def _donating(jax: Any, function: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    """JAX's nearest thing to `out=`: each result is written over the one before."""
    jitted = jax.jit(lambda _, *arrays: function(*arrays), donate_argnums=0, keep_unused=True)
    result = jax.numpy.zeros_like(jax.eval_shape(function, *inputs))

    def call() -> Any:
        nonlocal result
        result = jitted(result, *inputs).block_until_ready()
        return result

    return call


def contestants(job: Job, threads: int) -> Iterator[Contestant]:
    jax = configured_jax()
    # An aligned NumPy array becomes a device array with no copy.
    inputs = [jax.device_put(array) for array in job.inputs]
    for form, function in (("", _function(jax, job)), ("formula", _formula(jax, job))):
        if function is None:
            continue
        yield Contestant("jax", _allocating(jax, function, inputs), form, np.array)
        if job.out is not None:
            donated = ", ".join(filter(None, (form, "donated")))
            yield Contestant("jax", _donating(jax, function, inputs), donated, np.array)
