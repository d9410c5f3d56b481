"""The other libraries, each in every form that may be its fastest.

A module imports its library only when asked for contestants, since asv imports every module
here in an environment that has no peers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..case import Contestant, Field
from ..data import aligned_copy
from . import jax_forms, numexpr_forms, numpy_forms, onnx_forms, torch_forms
from .job import Job


@dataclass(frozen=True)
class Peer:
    #: What must be installed; the first gives the peer's version.
    modules: tuple[str, ...]
    #: Takes a job and a thread count.
    contestants: Callable[[Job, int], Iterator[Contestant]]
    reads_strides: bool = True
    #: False for a peer that is too slow to set up for every run.
    by_default: bool = True

    @property
    def installed(self) -> bool:
        return all(find_spec(module) for module in self.modules)


PEERS = {
    "numpy": Peer(("numpy",), numpy_forms.numpy_contestants),
    "scipy": Peer(("scipy",), numpy_forms.scipy_contestants),
    "torch": Peer(("torch",), torch_forms.eager_contestants),
    "torch.compile": Peer(("torch",), torch_forms.compiled_contestants, by_default=False),
    "jax": Peer(("jax",), jax_forms.contestants, reads_strides=False),
    "onnxruntime": Peer(("onnxruntime", "onnx"), onnx_forms.contestants, reads_strides=False),
    "numexpr": Peer(("numexpr",), numexpr_forms.contestants),
}


def rivals(job: Job, field: Field) -> Iterator[Contestant]:
    """Every form in which the field's peers can do `job`."""
    for name in field.peers:
        peer = PEERS[name]
        if all(array.flags.c_contiguous for array in job.inputs):
            yield from peer.contestants(job, field.threads)
        elif all(array.flags.f_contiguous for array in job.arguments):
            yield from _transposed(peer, job, field.threads)
        else:
            yield from _gathered_first(peer, job, field.threads)
            if peer.reads_strides:
                yield from peer.contestants(job, field.threads)


def _transposed(peer: Peer, job: Job, threads: int) -> Iterator[Contestant]:
    """An elementwise function of a transpose needs no copy, in any library."""

    def transposing(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda returned: read(returned).T

    out = None if job.out is None else job.out.T
    contiguous = Job(job.function, tuple(array.T for array in job.inputs), out)
    for contestant in peer.contestants(contiguous, threads):
        yield replace(contestant, read=transposing(contestant.read))


def _gathered_first(peer: Peer, job: Job, threads: int) -> Iterator[Contestant]:
    """Copy views into contiguous buffers on the clock: some peers must, and others gain by it."""
    buffers = tuple(aligned_copy(array) for array in job.inputs)

    def gathering(call: Callable[[], Any]) -> Callable[[], Any]:
        def gather_and_call() -> Any:
            for buffer, view in zip(buffers, job.inputs, strict=True):
                np.copyto(buffer, view)
            return call()

        return gather_and_call

    for contestant in peer.contestants(replace(job, inputs=buffers), threads):
        form = ", ".join(filter(None, (contestant.form, "copied first")))
        yield replace(contestant, call=gathering(contestant.call), form=form)
