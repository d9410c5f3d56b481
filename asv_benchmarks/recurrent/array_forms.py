"""The steps of `array_steps`, in a jitted `jax.lax.scan` and in a Python loop."""

from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..case import Contestant
from ..data import Array
from ..peers.jax_forms import configured_jax
from ..peers.torch_forms import inference, to_tensor
from .array_steps import FORMS
from .workloads import GATES, Workload

UNROLLS = (1, 8)


def _arguments(work: Workload, convert: Callable[[Array], Any]) -> list[tuple[Any, ...]]:
    return [tuple(map(convert, part.values())) for part in (work.weights, work.state, work.inputs)]


def python_loop(xp: Any, work: Workload, convert: Callable[[Array], Any]) -> Callable[[], Any]:
    arguments = _arguments(work, convert)

    def run() -> Any:
        step, state, sequences = FORMS[work.kind][""](xp, *arguments)
        outputs = []
        for values in zip(*sequences, strict=True):
            state, output = step(state, *values)
            outputs.append(output)
        return xp.stack(outputs)

    return run


def torch_contestants(work: Workload, threads: int) -> Iterator[Contestant]:
    import torch

    # PyTorch has the networks ready-made, and a loop in Python over a filter's samples is hopeless.
    if work.kind not in (*GATES, "biquad"):
        run = python_loop(torch, work, to_tensor)
        yield Contestant("torch", run, "loop", context=partial(inference, threads))


def jax_contestants(work: Workload, threads: int) -> Iterator[Contestant]:
    jax = configured_jax()
    names = "exp tanh maximum where concatenate zeros_like".split()
    xp = SimpleNamespace(sigmoid=jax.nn.sigmoid, **{n: getattr(jax.numpy, n) for n in names})
    weights, *arguments = _arguments(work, jax.device_put)

    def scanning(form: Callable[..., Any], unroll: int) -> Callable[[], Any]:
        # The weights are constants, so that XLA may lay them out once.
        @jax.jit
        def scan(state: Any, inputs: Any) -> Any:
            step, state, sequences = form(xp, weights, state, inputs)
            return jax.lax.scan(lambda s, xs: step(s, *xs), state, sequences, unroll=unroll)

        return lambda: scan(*arguments)[1].block_until_ready()

    for name, form in FORMS[work.kind].items():
        for unroll in UNROLLS[:1] if work.streaming else UNROLLS:
            yield Contestant("jax", scanning(form, unroll), f"{name} scan by {unroll}".strip())
