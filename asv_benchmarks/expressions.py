"""The expressions that the graph benchmarks time, each written once over a library `m`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

ROW_FUNCTIONS = ("softmax", "log_softmax", "logsumexp", "layer_norm", "rms_norm", "sum", "mean")
EPS = 1e-5


@dataclass(frozen=True)
class Expression:
    name: str
    #: Takes a library's functions, then the operands.
    formula: Callable[..., Any]
    #: Their names. "w" and "b" run along the last axis, and "keep" is a mask.
    operands: tuple[str, ...]
    #: Graphs from the operands to z, in ONNX's text syntax, by form.
    onnx: Mapping[str, str]
    numexpr: str = ""
    #: For one ready-made function, its keywords. The formula then takes `out` too.
    keywords: Mapping[str, Any] | None = None


def _constant(name: str, value: float) -> str:
    return f"{name}_ = Constant<value_float={value}>()  {name} = CastLike({name}_, x)"


def _reduce(operator: str, source: str, result: str, axis: int | None, keep: int = 0) -> str:
    if axis is None:
        return f"{result} = Reduce{operator}<keepdims={keep}>({source})"
    axes = f"{result}_axes = Constant<value_ints=[{axis}]>()"
    return f"{axes}  {result} = Reduce{operator}<keepdims={keep}>({source}, {result}_axes)"


def ready_made(name: str, axis: int | None = -1) -> Expression:
    operands = {"layer_norm": "x w b", "rms_norm": "x w"}.get(name, "x").split()
    keywords = {} if name.endswith("norm") else {"axis": axis}
    onnx = {
        "softmax": f"z = Softmax<axis={axis}>(x)",
        "log_softmax": f"z = LogSoftmax<axis={axis}>(x)",
        "logsumexp": _reduce("LogSumExp", "x", "z", axis),
        "layer_norm": "z = LayerNormalization(x, w, b)",
        "rms_norm": "z = RMSNormalization(x, w)",
        "sum": _reduce("Sum", "x", "z", axis),
        "mean": _reduce("Mean", "x", "z", axis),
    }

    def formula(m: Any, *arrays: Any, **out: Any) -> Any:
        return getattr(m, name)(*arrays, **keywords, **out)

    return Expression(name, formula, tuple(operands), {"": onnx[name]}, keywords=keywords)


def _scaled_by_peak(m: Any, x: Any, y: Any, b: Any) -> Any:
    z = m.tanh(x + b) * m.sigmoid(y)
    return z / m.row_max(abs(z))


def _adam_update(m: Any, x: Any, y: Any, g: Any) -> Any:
    return x - 0.125 * (0.875 * y + 0.125 * g) / (m.sqrt(y * y + g * g) + 0.0625)


_GATE = "s = Add(x, b)  t = Tanh(s)  u = Sigmoid(y)"

GATE = Expression(
    "gate",
    lambda m, x, y, b: m.tanh(x + b) * m.sigmoid(y),
    ("x", "y", "b"),
    {"": f"{_GATE}  z = Mul(t, u)"},
    "tanh(x + b) / (1 + exp(-y))",
)
FUSED = (
    GATE,
    Expression(
        "gate_scaled_by_peak",
        _scaled_by_peak,
        ("x", "y", "b"),
        {
            "": f"{_GATE}  v = Mul(t, u)  a = Abs(v)"
            f"  {_reduce('Max', 'a', 'p', -1, 1)}  z = Div(v, p)"
        },
    ),
    Expression(
        "swiglu",
        lambda m, x, y: m.silu(x) * y,
        ("x", "y"),
        {
            "": "s = Sigmoid(x)  t = Mul(x, s)  z = Mul(t, y)",
            "QuickGelu": "t = com.microsoft.QuickGelu<alpha=1.0>(x)  z = Mul(t, y)",
        },
        "x * y / (1 + exp(-x))",
    ),
    Expression(
        "bias_gelu",
        lambda m, x, b: m.gelu(x + b),
        ("x", "b"),
        {"": "t = Add(x, b)  z = Gelu(t)", "BiasGelu": "z = com.microsoft.BiasGelu(x, b)"},
    ),
    Expression(
        "masked_attention",
        lambda m, x, keep: m.softmax(m.where(keep, x * 0.125, -1e4), axis=-1),
        ("x", "keep"),
        {
            "": f"{_constant('scale', 0.125)}  {_constant('low', -1e4)}  s = Mul(x, scale)"
            "  t = Where(keep, s, low)  z = Softmax(t)"
        },
    ),
    Expression(
        "residual_layer_norm",
        lambda m, x, y, w, b: m.layer_norm(x + y, w, b),
        ("x", "y", "w", "b"),
        {
            "": "t = Add(x, y)  z = LayerNormalization(t, w, b)",
            "Skip": f"z = com.microsoft.SkipLayerNormalization<epsilon={EPS:f}>(x, y, w, b)",
        },
    ),
    Expression(
        "gaussian_kernel_sum",
        lambda m, x, b: m.sum(m.exp(-((x - b) * (x - b))), axis=-1),
        ("x", "b"),
        {
            "": f"d = Sub(x, b)  s = Mul(d, d)  n = Neg(s)  e = Exp(n)"
            f"  {_reduce('Sum', 'e', 'z', -1)}"
        },
        "sum(exp(-((x - b) ** 2)), axis=1)",
    ),
    Expression(
        "adam_update",
        _adam_update,
        ("x", "y", "g"),
        {
            "": f"{_constant('rate', 0.125)}  {_constant('decay', 0.875)}"
            f"  {_constant('floor', 0.0625)}  a = Mul(decay, y)  c = Mul(rate, g)  m = Add(a, c)"
            "  yy = Mul(y, y)  gg = Mul(g, g)  v = Add(yy, gg)  r = Sqrt(v)  d = Add(r, floor)"
            "  n = Mul(rate, m)  q = Div(n, d)  z = Sub(x, q)"
        },
        "x - (7 * y + g) / (64 * sqrt(y * y + g * g) + 4)",  # a float literal would be float64
    ),
)
