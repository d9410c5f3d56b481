"""PyTorch's networks and SciPy's filters."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np

from ..case import Contestant
from ..peers.torch_forms import inference, to_tensor
from .workloads import GATES, Workload


def torch_contestants(work: Workload, threads: int) -> Iterator[Contestant]:
    """The operators behind `torch.nn`'s modules, which would add checks in Python."""
    import torch

    if work.kind not in GATES:
        return
    weights = [to_tensor(weight) for weight in work.weights.values()]
    hidden, is_lstm = weights[1].shape[1], work.kind == "lstm"
    x = to_tensor(work.inputs["x"]).reshape(len(work.inputs["x"]), -1, hidden)
    state = [to_tensor(tensor).reshape(1, -1, hidden) for tensor in work.state.values()]
    options = {"num_layers": 1, "dropout": 0.0, "train": False, "bidirectional": False}
    layer = partial(getattr(torch, work.kind), x, state if is_lstm else state[0], weights, True)
    call = partial(layer, **options, batch_first=False)
    for form, onednn in (("", True), ("no oneDNN", False)):
        yield Contestant("torch", call, form, itemgetter(0), partial(inference, threads, onednn))
    if work.streaming and is_lstm:
        call = partial(torch.lstm_cell, x[0], [tensor[0] for tensor in state], *weights)
        yield Contestant("torch", call, "cell", itemgetter(0), partial(inference, threads))


def scipy_contestants(work: Workload, threads: int) -> Iterator[Contestant]:
    """With time as the last axis, which suits SciPy best. The transposing is off the clock."""
    from scipy import signal

    if work.kind != "biquad":
        return
    b, a = work.weights.values()
    x, zi = (np.ascontiguousarray(array.T) for array in (work.inputs["x"], work.state["z"]))
    for call in (
        partial(signal.lfilter, b, a, x, zi=zi),
        partial(signal.sosfilt, np.concatenate([b, a])[None], x, zi=zi[None]),
    ):
        yield Contestant("scipy", call, call.func.__name__, lambda returned: returned[0].T)
