"""Each of `Graph`'s modes, called with cuDNN's keyword names."""

import functools

import numpy as np
import pytest
from scipy import special
from scipy.special import expit

import vecmath
from tests.graph.support import assert_identical, assert_near, normal
from tests.support import varied
from vecmath.graph.modes import FORMULAS

GELU_LINEAR = 2 * np.sqrt(2 / np.pi)


def gelu_tanh(x):
    return x / (1 + np.exp(-GELU_LINEAR * (x + 0.044715 * x**3)))


def backward(function):
    """By a complex step, which owes nothing to a derivative worked out by hand."""
    return lambda loss, x: loss * function(x + 1e-30j).imag * 1e30


def swish(beta):
    return lambda x: x / (1 + np.exp(-beta * x))


def elu(alpha):
    return lambda x: np.where(x.real > 0, x, alpha * np.expm1(x))


def softplus(beta):
    return lambda x: np.log1p(np.exp(beta * x)) / beta


def relu(slope=0, lower=0, upper=np.inf):
    def function(x):
        leaky = np.where(x.real < lower, lower + slope * (x - lower), x)
        return np.where(leaky.real > upper, upper, leaky)

    return function


ACTIVATIONS = [
    ("relu", {}, relu()),
    ("relu", {"negative_slope": 0.25, "lower_clip": -1, "upper_clip": 2}, relu(0.25, -1, 2)),
    ("leaky_relu", {"negative_slope": 0.125}, relu(0.125)),
    ("tanh", {}, np.tanh),
    ("sigmoid", {}, lambda x: 1 / (1 + np.exp(-x))),
    ("elu", {}, elu(1)),
    ("elu", {"elu_alpha": 1.5}, elu(1.5)),
    ("gelu", {}, lambda x: x * special.erfc(-x / np.sqrt(2)) / 2),
    ("gelu_approx_tanh", {}, gelu_tanh),
    ("softplus", {}, softplus(1)),
    ("softplus", {"softplus_beta": 2.5}, softplus(2.5)),
    ("swish", {}, swish(1)),
    ("swish", {"swish_beta": 1.75}, swish(1.75)),
]
EXACT = {
    "a b": {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "div": np.divide,
        "add_square": lambda a, b: a + b * b,
        "logical_and": np.logical_and,
        "logical_or": np.logical_or,
    },
    "input bias": {"bias": np.add},
    "input scale": {"scale": np.multiply},
    "input0 input1": {"min": np.fmin, "max": np.fmax, "mod": np.fmod, "pow": vecmath.pow},
    "input comparison": {
        "cmp_eq": np.equal,
        "cmp_neq": np.not_equal,
        "cmp_gt": np.greater,
        "cmp_ge": np.greater_equal,
        "cmp_lt": np.less,
        "cmp_le": np.less_equal,
    },
    "input": {
        **{
            name: getattr(np, name) for name in "abs ceil floor sqrt reciprocal logical_not".split()
        },
        **{name: getattr(vecmath, name) for name in "rsqrt exp log sin cos tan erf".split()},
        "identity": np.positive,
        "neg": np.negative,
    },
    "input0 input1 mask": {"binary_select": lambda a, b, mask: np.where(mask != 0, a, b)},
}


def outputs_of(make, *arrays, **types):
    graph = vecmath.Graph(**types)
    inputs = [graph.tensor_like(array) for array in arrays]
    outputs = [tensor.set_output(True) for tensor in make(graph, *inputs)]
    results = graph.build().execute(dict(zip(inputs, arrays, strict=True)))
    return [results[tensor] for tensor in outputs]


def test_these_tests_cover_all_50_modes():
    tested = {name for modes in EXACT.values() for name in modes}
    tested |= {name + suffix for name, *_ in ACTIVATIONS for suffix in ("", "_backward")}
    assert tested - {"bias", "scale", "leaky_relu", "leaky_relu_backward"} == set(FORMULAS)
    assert (len({*FORMULAS, "gen_index"}), len(vecmath.reduction_mode)) == (50, 9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("keywords", EXACT)
def test_plain_modes_on_any_value(keywords, dtype):
    arrays = [varied(dtype, 3000, seed) for seed, _ in enumerate(keywords.split())]
    for array in arrays:
        array[np.isnan(array)] = np.nan  # C's fmin does not ignore a signalling NaN

    def make(graph, *inputs):
        named = dict(zip(keywords.split(), inputs, strict=True))
        return [getattr(graph, name)(**named) for name in EXACT[keywords]]

    for (name, function), result in zip(
        EXACT[keywords].items(), outputs_of(make, *arrays), strict=True
    ):
        with np.errstate(all="ignore"):
            expected = function(*arrays).astype(dtype)
        np.testing.assert_array_equal(result, expected, name, strict=True)
        if name not in ("min", "max"):  # which may give either zero
            assert_identical(result, expected)


@pytest.mark.parametrize(
    ("name", "numbers", "function"), ACTIVATIONS, ids=[a[0] for a in ACTIVATIONS]
)
def test_activations_forward_and_backward(name, numbers, function):
    def make(graph, loss, x):
        forward = getattr(graph, name)(input=x, **numbers)
        return forward, getattr(graph, f"{name}_backward")(loss=loss, input=x, **numbers)

    loss, x = normal(500, seed=1), np.append(normal(499, scale=2.5), np.float32(np.nan))
    forward, gradient = outputs_of(make, loss, x)
    wide = x[:-1].astype(np.float64)
    np.testing.assert_allclose(forward[:-1], function(wide), 5e-7, 1e-7)
    np.testing.assert_allclose(gradient[:-1], backward(function)(loss[:-1], wide), 1e-6, 2e-7)
    assert np.isnan([forward[-1], gradient[-1]]).all()


def test_backward_modes_keep_their_tails():
    x = np.float32([-30, 30])
    (result,) = outputs_of(lambda g, loss, x: [g.sigmoid_backward(loss, x)], x, x)
    assert_near(result, x * expit(30.0) * expit(-30.0), 4)


def test_relu_at_its_corners():
    def make(graph, one, x):
        clips = {"negative_slope": 0.5, "lower_clip": -1, "upper_clip": 2}
        return (
            graph.relu(x),
            graph.relu(x, lower_clip=-1, upper_clip=2),
            graph.relu_backward(one, x),
            graph.relu_backward(one, x, **clips),
        )

    x = np.float32([-np.inf, -1, 0, 2, np.inf])
    expected = [[0, 0, 0, 2, np.inf], [-1, -1, 0, 2, 2], [0, 0, 0, 1, 1], [0.5, 0.5, 1, 0, 0]]
    assert_identical(np.stack(outputs_of(make, np.float32([1]), x)), np.float32(expected))


def test_gen_index_and_a_causal_mask():
    def make(graph, x, fill):
        rows, columns = graph.gen_index(x, axis=1), graph.gen_index(input=x, axis=-1)
        keep = graph.cmp_ge(rows, columns, compute_data_type=vecmath.data_type.BOOLEAN)
        keep.set_data_type(vecmath.data_type.BOOLEAN)
        first = graph.gen_index(x, 0, compute_data_type=np.int32).set_data_type(np.int32)
        return first, rows, keep, graph.binary_select(x, fill, keep)

    x, causal = normal((2, 19, 37)), np.tri(19, 37, dtype=bool)
    first, rows, keep, masked = outputs_of(make, x, np.float32([[[-np.inf]]]))
    assert_identical(first, np.indices(x.shape, np.int32)[0])
    assert_identical(rows, np.indices(x.shape, np.float32)[1])
    assert_identical(keep, np.stack([causal, causal]))
    assert_identical(masked, np.where(causal, x, -np.inf))


def test_int32_wraps_and_compares_exactly():
    def make(graph, a, b):
        less = graph.cmp_lt(a, b)
        return (
            graph.add(a, b),
            graph.sub(a, b),
            graph.mul(a, b),
            less,
            graph.binary_select(a, b, less),
        )

    a, b = np.int32([2**31 - 1, -(2**31), 2**30, 7]), np.int32([1, 1, 2**30 + 1, -3])
    results = outputs_of(make, a, b, compute_data_type=vecmath.data_type.INT32)
    expected = [a + b, a - b, a * b, a < b, np.minimum(a, b)]
    assert_identical(np.stack(results), np.int32(expected))


REDUCTIONS = {
    "ADD": np.sum,
    "MUL": np.prod,
    "MIN": np.min,
    "MAX": np.max,
    "AVG": np.mean,
    "AMAX": lambda x, **where: abs(x).max(**where),
    "NORM1": lambda x, **where: abs(x).sum(**where),
    "NORM2": lambda x, **where: np.sqrt((x * x).sum(**where)),
    "MUL_NO_ZEROS": lambda x, **where: np.where(x == 0, 1, x).prod(**where),
}


def reductions(graph, x, dim, names=REDUCTIONS):
    return [graph.reduction(input=x, mode=vecmath.reduction_mode[n]).set_dim(dim) for n in names]


@pytest.mark.parametrize("dim", [(5, 6, 1), (1, 6, 19), (5, 1, 1)], ids=str)
def test_reduction_modes(dim):
    x = normal((5, 6, 19), scale=1)
    x[0], x[1, 2, 3], x[2, 3, 4] = 0, 0, np.nan
    axes = tuple(axis for axis, size in enumerate(dim) if size == 1)
    results = outputs_of(functools.partial(reductions, dim=dim), x)
    for function, result in zip(REDUCTIONS.values(), results, strict=True):
        assert_near(result, function(x.astype(np.float64), axis=axes, keepdims=True), 1)


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 2.0**100), (np.float64, 2.0**900)])
def test_norm2_neither_overflows_nor_underflows(dtype, size):
    x = np.array([[3 * size, -4 * size], [3 / size, 4 / size], [0, 0], [np.inf, 1]], dtype)
    (result,) = outputs_of(functools.partial(reductions, dim=[4, 1], names=["NORM2"]), x)
    assert_near(result[:, 0], np.array([5 * size, 5 / size, 0, np.inf]), 1)
