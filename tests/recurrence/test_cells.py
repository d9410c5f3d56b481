"""The ready-made cells against PyTorch, SciPy and their definitions."""

import numpy as np
import pytest

from tests.recurrence.support import assert_close
from vecmath import cells

STEPS = 40


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


@pytest.mark.parametrize(
    ("kind", "hidden", "options", "dtype"),
    [
        ("RNN", 5, {"nonlinearity": "tanh"}, "float32"),
        ("RNN", 17, {"nonlinearity": "relu", "bias": False}, "float32"),
        ("GRU", 50, {}, "float32"),
        ("GRU", 3, {"bias": False}, "float64"),
        ("LSTM", 100, {}, "float32"),
        ("LSTM", 16, {}, "float64"),
    ],
)
def test_networks_match_pytorch(kind, hidden, options, dtype):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layer = getattr(torch.nn, kind)(7, hidden, **options, dtype=getattr(torch, dtype))
    weights = {key.removesuffix("_l0"): value for key, value in layer.state_dict().items()}
    ours = {key: value for key, value in options.items() if key != "bias"}
    x = normal(STEPS, 3, 7, dtype=dtype)
    y, state = getattr(cells, kind.lower())(**weights, **ours).run({"x": x})

    expected, final = layer.requires_grad_(False)(torch.from_numpy(x))
    expected_state = {"h": final[0], "c": final[1]} if kind == "LSTM" else {"h": final}
    tolerance = 1e-5 if dtype == "float32" else 1e-13
    assert (y.dtype, state.keys()) == (dtype, expected_state.keys())
    assert_close(y, expected, tolerance)
    for name, tensor in expected_state.items():
        assert_close(state[name], tensor[0], tolerance)


@pytest.mark.parametrize("taps", [1, 4])
def test_causal_convolution_matches_pytorch(taps):
    torch = pytest.importorskip("torch")
    weight, bias, x = normal(21, 1, taps), normal(21), normal(STEPS, 21)
    expected = torch.conv1d(*map(torch.tensor, (x.T, weight, bias)), padding=taps - 1, groups=21)
    y, state = cells.causal_convolution(weight, bias).run({"x": x})
    assert_close(y, expected.T[:STEPS])
    assert (state["past"] == x[::-1][:taps]).all()


def test_selective_scan_matches_its_closed_form():
    A, D = -np.abs(normal(19, 4)), normal(19)
    u, delta = normal(2, STEPS, 19)
    delta = np.abs(delta) / 4
    B, C = normal(2, STEPS, 4)
    y, _ = cells.selective_scan(A, D).run({"u": u, "delta": delta, "B": B, "C": C})
    time = np.cumsum(delta, axis=0, dtype=np.float64)
    decay = np.exp((time[:, None] - time)[..., None] * A)
    scanned = np.einsum("ts,tscn,sc,sn,tn->tc", np.tri(STEPS), decay, delta * u, B, C)
    assert_close(y, scanned + D * u)


def test_linear_attention_is_masked_attention():
    (q, k), v = normal(2, STEPS, 5), normal(STEPS, 18)
    y, state = cells.linear_attention(5, 18).run({"q": q, "k": k, "v": v})
    assert_close(y, np.tril(q @ k.T) @ v)
    assert_close(state["S"], k.T @ v)


def test_gated_delta_rule_matches_its_matrix_form():
    (q, k), v = normal(2, STEPS, 6), normal(STEPS, 20)
    k /= np.linalg.norm(k, axis=1, keepdims=True)
    g, beta = -np.abs(normal(STEPS)) / 8, np.linspace(0.1, 1, STEPS, dtype=np.float32)
    y, _ = cells.gated_delta_rule(6, 20).run({"q": q, "k": k, "v": v, "g": g, "beta": beta})
    memory = np.zeros((6, 20))
    for t in range(STEPS):
        erase = np.eye(6) - beta[t] * np.outer(k[t], k[t])
        memory = np.exp(g[t]) * erase @ memory + beta[t] * np.outer(k[t], v[t])
        assert_close(y[t], q[t] @ memory)


@pytest.mark.parametrize(
    ("b", "a", "channels"),
    [
        ([0.2, 0.4, 0.2], [1, -0.4, 0.2], None),
        ([1], [2, -1, 0.5], 19),
        ([1, 2, 3, 4], [3, 1], 3),
    ],
)
def test_lfilter_matches_scipy(b, a, channels):
    signal = pytest.importorskip("scipy.signal")
    shape = [channels] if channels else []
    x, zi = normal(STEPS, *shape), normal(max(len(a), len(b)) - 1, *shape)
    y, state = cells.lfilter(b, a, channels=channels).run({"x": x}, {"z": zi})
    expected, final = signal.lfilter(b, a, x, axis=0, zi=zi)
    assert_close(y, expected, 1e-14)
    assert_close(state["z"], final, 1e-14)


def test_a_filter_of_order_zero_is_a_gain():
    assert cells.lfilter(3, 2).run({"x": np.arange(3.0)})[0].tolist() == [0, 1.5, 3]


def test_a_narrow_filter_keeps_its_precision_unless_asked():
    signal = pytest.importorskip("scipy.signal")
    (b, a), x = signal.butter(6, 0.02), np.ones(5000, np.float32)
    assert_close(cells.lfilter(b, a).run({"x": x})[0], signal.lfilter(b, a, x), 1e-6)
    assert cells.lfilter(b, a, dtype="float32").dtype == np.float32
    assert cells.lfilter(np.float32(b), np.float32(a)).dtype == np.float32


@pytest.mark.parametrize("shape", [(), (17,)])
def test_sosfilt_matches_scipy(shape):
    signal = pytest.importorskip("scipy.signal")
    sos = signal.butter(6, 0.1, output="sos")
    x, zi = normal(STEPS, *shape), normal(3, 2, *shape)
    model = cells.sosfilt(sos, channels=shape[0] if shape else None)
    y, state = model.run({"x": x}, {f"z{n}": z for n, z in enumerate(zi)})
    expected, final = signal.sosfilt(sos, x, axis=0, zi=zi)
    assert_close(y, expected, 1e-13)
    assert_close(np.stack([state[f"z{n}"] for n in range(3)]), final, 1e-13)


@pytest.mark.parametrize("channels", [None, 5])
def test_ema_approaches_a_constant(channels):
    x = np.ones((STEPS, channels) if channels else STEPS, np.float32)
    y, _ = cells.ema(0.1, channels=channels).run({"x": x})
    assert_close(y, 1 - np.cumprod(0.9 * x, axis=0))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cells.lstm(normal(12, 5), normal(12, 4)), r"weight_hh .*\[16, 4\], not \[12, 4\]"),
        (lambda: cells.gru(normal(5, 12), normal(12, 4)), r"weight_ih .*\[12, input\]"),
        (lambda: cells.rnn(normal(4, 5), normal(4, 4), normal(5)), r"bias_ih .*\[4\]"),
        (lambda: cells.rnn(normal(4, 5), normal(4, 4), nonlinearity="sin"), "'tanh' or 'relu'"),
        (lambda: cells.selective_scan(normal(4)), r"A .*\[channels, states\]"),
        (lambda: cells.linear_attention(4, 0), "value_size must be a positive integer"),
        (lambda: cells.gated_delta_rule(4.5, 2), "key_size must be a positive integer"),
        (lambda: cells.causal_convolution(normal(4, 2, 3)), r"weight .*\[channels, taps\]"),
        (lambda: cells.lfilter([1], [0, 1]), "must not be 0"),
        (lambda: cells.lfilter([], [1]), r"b .*\[taps\], not \[0\]"),
        (lambda: cells.sosfilt(normal(2, 5)), r"sos .*\[sections, 6\]"),
        (lambda: cells.ema(1.5), "between 0 and 1"),
        (lambda: cells.ema(0.5, channels=0), "channels must be a positive integer"),
    ],
)
def test_wrong_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_complex_coefficients_are_refused():
    with pytest.raises(TypeError, match="b must hold real numbers"):
        cells.lfilter([1j], [1])
