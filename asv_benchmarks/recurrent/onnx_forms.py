"""ONNX Runtime: its LSTM and GRU operators, and its Scan. Weights are constants, packed once."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..case import Contestant
from ..data import Array, aligned_copy
from ..peers.onnx_forms import create_session
from .workloads import GATES, Workload

#: Where PyTorch keeps each of ONNX's gates.
GATE_ORDER = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}
NETWORKS = {
    "lstm": "y, h_new, c_new = LSTM<hidden_size={hidden}>(x, W, R, B, , h, c)",
    "gru": "y, h_new = GRU<hidden_size={hidden}, linear_before_reset=1>(x, W, R, B, , h)",
}
SELECTIVE_SCAN = """
    drive = Mul(delta, u)
    s_new, scanned = Scan<num_scan_inputs=4, body=step (s0, dt, du, Bt, Ct) => (s1, yt) {
        rate = Mul(dt, A)  decay = Exp(rate)  kept = Mul(decay, s0)  added = Mul(Bt, du)
        s1 = Add(kept, added)  yt = MatMul(Ct, s1)
    }>(s, delta, drive, B, C)
    skip = Mul(D, u)  y = Add(scanned, skip)"""
GATED_DELTA_RULE = """
    decay = Exp(g)
    S_new, y = Scan<num_scan_inputs=6, body=step (S0, qt, kt, column, vt, dt, bt) => (S1, yt) {
        P = Mul(S0, dt)  recalled = MatMul(kt, P)  miss = Sub(vt, recalled)  e = Mul(miss, bt)
        S1 = Gemm(column, e, P)  yt = MatMul(qt, S1)
    }>(S, q, k, k_column, v, decay, beta)"""

Graph = tuple[str, dict[str, Array], dict[str, Array]]


def _network(work: Workload) -> Graph:
    def reordered(weight: Array) -> Array:
        gates = np.split(weight, GATES[work.kind])
        return np.concatenate([gates[k] for k in GATE_ORDER[work.kind]])[None]

    W, R, b, d = map(reordered, work.weights.values())
    x, hidden = work.inputs["x"], R.shape[-1]
    feeds = {"x": x.reshape(len(x), -1, hidden)}
    feeds |= {name: tensor.reshape(1, -1, hidden) for name, tensor in work.state.items()}
    weights = {"W": W, "R": R, "B": np.hstack([b, d])}
    return NETWORKS[work.kind].format(hidden=hidden), weights, feeds


def _selective_scan(work: Workload) -> Graph:
    feeds = work.inputs | {"B": work.inputs["B"][..., None], "s": work.state["s"].T}
    return SELECTIVE_SCAN, work.weights | {"A": work.weights["A"].T}, feeds


def _gated_delta_rule(work: Workload) -> Graph:
    k, v = work.inputs["k"], work.inputs["v"]
    feeds = work.inputs | work.state | {"k_column": k[..., None], "v": v[:, None]}
    return GATED_DELTA_RULE, {}, feeds


GRAPHS = {
    **dict.fromkeys(NETWORKS, _network),
    "selective_scan": _selective_scan,
    "gated_delta_rule": _gated_delta_rule,
}


def contestants(work: Workload, threads: int) -> Iterator[Contestant]:
    import onnx

    if work.kind not in GRAPHS:
        return
    body, weights, feeds = GRAPHS[work.kind](work)
    feeds = {name: aligned_copy(array) for name, array in feeds.items()}
    inputs = ", ".join(f"float{list(array.shape)} {name}" for name, array in feeds.items())
    outputs = ["y", *(f"{name}_new" for name in work.state)]
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 22]>
        work ({inputs}) => ({", ".join(f"float[] {name}" for name in outputs)}) {{ {body} }}""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, k) for k, w in weights.items())
    session = create_session(model, threads)
    run = partial(session.run, outputs, feeds)
    yield Contestant("onnxruntime", run, "", lambda returned: returned[0])

    binding, results = session.io_binding(), [aligned_copy(array) for array in run()]
    results[0][...] = np.nan
    for name, array in feeds.items():
        binding.bind_cpu_input(name, array)
    for name, array in zip(outputs, results, strict=True):
        binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    bound = partial(session.run_with_iobinding, binding)
    yield Contestant("onnxruntime", bound, "bound", lambda _: results[0])
