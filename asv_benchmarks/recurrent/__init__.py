"""Contests between a recurrence and the peers' ways to run it."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..case import VECMATH, Contest, Contestant, Field, Verdict
from ..data import Array
from . import array_forms, numba_forms, onnx_forms, ready_made
from .workloads import Workload

TOLERANCE = 1e-5
FORMS: dict[str, list[Callable[[Workload, int], Iterator[Contestant]]]] = {
    "scipy": [ready_made.scipy_contestants],
    "torch": [ready_made.torch_contestants, array_forms.torch_contestants],
    "jax": [array_forms.jax_contestants],
    "onnxruntime": [onnx_forms.contestants],
}
NUMPY = SimpleNamespace(**vars(np), sigmoid=lambda x: 1 / (1 + np.exp(-x)))


def our_contestant(work: Workload) -> Contestant:
    if work.streaming:
        call = partial(work.model.step, {k: x[0] for k, x in work.inputs.items()}, work.state)
    else:
        call = partial(work.model.run, work.inputs, work.state)
    return Contestant(VECMATH, call, read=lambda returned: returned[0])


def _rivals(work: Workload, field: Field) -> Iterator[Contestant]:
    # Whoever has vecmath has Numba, so its loop always takes part.
    yield from numba_forms.contestants(work)
    for peer in field.peers:
        for contestants in FORMS.get(peer, []):
            yield from contestants(work, field.threads)


def against_peers(work: Workload) -> Contest:
    """Each contestant's outputs must agree with NumPy's in float64."""

    @cache
    def expected() -> Array:
        widen: Callable[[Array], Any] = partial(np.asarray, dtype=np.float64)
        return array_forms.python_loop(NUMPY, work, widen)().ravel()

    def judge(contestant: Contestant) -> Verdict:
        with contestant.context():
            actual = np.asarray(contestant.read(contestant.call())).ravel()
        if (actual.shape, actual.dtype) != (expected().shape, work.model.dtype):
            return Verdict(agrees=False)
        error = np.abs(actual - expected()).max()
        return Verdict(bool(error <= TOLERANCE * max(1, np.abs(expected()).max())))

    return Contest(our_contestant(work), partial(_rivals, work), judge)
