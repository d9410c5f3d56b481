"""`Graph`'s types, life cycle and errors."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import vecmath
from tests.graph.support import normal
from tests.support import assert_same_bits
from vecmath import Graph, data_type, reduction_mode


@pytest.mark.parametrize(
    ("io", "intermediate", "compute"),
    [
        (np.float16, np.float32, np.float32),
        (np.float16, np.float16, np.float16),
        (bfloat16, np.float32, bfloat16),
        (np.float32, bfloat16, np.float32),
        (np.float32, np.float64, np.float64),
        (np.float64, np.float64, np.float32),
    ],
)
def test_each_tensor_rounds_to_its_declared_type(io, intermediate, compute):
    graph = Graph(io_data_type=io, intermediate_data_type=intermediate, compute_data_type=compute)
    x, y = graph.tensor([300]), graph.tensor([300])
    z = graph.sub(graph.mul(x, y), x).set_output(True)
    a, b = normal(300, io), normal(300, io, seed=1)
    working = np.float64 if compute == np.float64 else np.float32
    product = (a.astype(working) * b.astype(working)).astype(intermediate)
    expected = (product.astype(working) - a.astype(working)).astype(io)
    assert_same_bits(graph.build().execute({x: a, y: b})[z], expected)


def test_a_tensor_or_an_operation_overrides_the_defaults():
    graph = Graph("overrides", data_type.FLOAT, data_type.FLOAT, data_type.FLOAT)
    x = graph.tensor(dim=[50], stride=[1], data_type=data_type.DOUBLE, name="x")
    narrow = graph.mul(x, x).set_output(True).set_data_type(data_type.HALF).set_name("narrow")
    wide = graph.add(narrow, x, compute_data_type=data_type.DOUBLE, name="wide")
    wide.set_data_type(np.float64).set_output(True)
    a = normal(50, np.float64)
    results = graph.build().execute({x: a})
    assert_same_bits(results[narrow], (a.astype(np.float32) ** 2).astype(np.float16))
    assert_same_bits(results[wide], results[narrow] + a)


@pytest.fixture(scope="module")
def built():
    graph = Graph(io_data_type=data_type.FLOAT)
    x, unused = graph.tensor([3, 20], name="x"), graph.tensor([7])
    hidden = graph.neg(x, name="hidden")
    y = graph.abs(hidden, name="y").set_output(True)
    peak = graph.reduction(y, reduction_mode.MAX).set_dim([3, 1]).set_output(True)
    return graph.build(), x, unused, hidden, y, peak


def test_execute_fills_what_is_supplied_and_allocates_the_rest(built):
    graph, x, unused, _, y, peak = built
    a, out = normal((3, 20)), np.empty((3, 20), np.float32)
    results = graph.execute({x: a, y: out, unused: normal(7)})
    assert list(results) == [y, peak]
    assert results[y] is out
    assert_same_bits(out, abs(a))
    assert_same_bits(results[peak], abs(a).max(axis=1, keepdims=True))
    assert graph.execute({x: a})[peak] is not results[peak]


def test_arrays_may_have_other_strides_and_may_overlap(built):
    graph, x, _, _, y, _ = built
    a = normal((20, 3)).T
    expected = abs(a)
    assert_same_bits(graph.execute({x: a, y: a[::-1]})[y], expected)


def test_declared_strides_are_compiled_by_build_and_given_to_outputs():
    a = normal((2, 5, 6, 20)).transpose(0, 3, 1, 2)[::-1]  # channels last
    graph = Graph()
    x = graph.tensor_like(a)
    y = graph.neg(x).set_output(True).set_dim(a.shape).set_stride([600, 1, 120, 20])
    compiled = graph.build()._built.fused.signatures
    assert len(compiled) == 1
    result = graph.execute({x: a})[y]
    assert_same_bits(result, -a)
    assert result.strides == (2400, 4, 480, 80)
    assert len(graph._built.fused.signatures) == 1


def test_a_change_needs_another_build():
    graph = Graph()
    x = graph.tensor([])
    y, feed = graph.neg(x).set_output(True), {x: np.float32(2)}
    for change in (lambda: None, lambda: y.set_data_type(np.float16), lambda: graph.abs(x)):
        change()
        with pytest.raises(RuntimeError, match=r"call build\(\)"):
            graph.execute(feed)
        assert graph.build().execute(feed)[y] == -2


def test_an_empty_axis_sums_to_zero():
    graph = Graph()
    x = graph.tensor([2, 0])
    total = graph.reduction(x, reduction_mode.ADD).set_dim([2, 1]).set_output(True)
    assert graph.build().execute({x: np.empty((2, 0), np.float32)})[total].tolist() == [[0], [0]]


ADD = reduction_mode.ADD
MISTAKES = {
    "reduces no axis": lambda g, x: g.reduction(x, ADD),
    r"reduces no axis: call set_dim .* \[3, 4\]": lambda g, x: g.reduction(x, ADD).set_dim([3, 4]),
    r"cannot have dim \[1, 2\]": lambda g, x: g.reduction(x, ADD).set_dim([1, 2]),
    r"cannot have dim \[1\]": lambda g, x: g.reduction(x, ADD).set_dim([1]),
    "MAX of an empty axis": lambda g, x: g.reduction(g.tensor([0]), reduction_mode.MAX).set_dim(
        [1]
    ),
    "member of vecmath.reduction_mode": lambda g, x: g.reduction(x, "sum"),
    r"'sum'>: dims \[3, 4\] and \[5\] do not": lambda g, x: g.add(x, g.tensor([5]), name="sum"),
    r"set_dim says \[3, 1\]": lambda g, x: g.exp(x).set_dim([3, 1]),
    "negative size": lambda g, x: g.tensor([-1]),
    "sequence of integers": lambda g, x: g.tensor([2.5]),
    "lengths differ": lambda g, x: g.neg(g.tensor([3, 4], stride=[1])),
    "axes overlap": lambda g, x: g.neg(x).set_stride([2, 1]),
    "axis 2 is out of range": lambda g, x: g.gen_index(x, 2),
    "exp cannot compute in INT32": lambda g, x: g.exp(x, compute_data_type=data_type.INT32),
    "add cannot compute in BOOLEAN": lambda g, x: g.add(x, x, compute_data_type=bool),
    "not a Graph data type": lambda g, x: g.tensor([1], data_type=np.complex64),
    "takes tensors, not float": lambda g, x: g.mul(x, 0.5),
    "another graph": lambda g, x: Graph().neg(x),
    "is an input": lambda g, x: x,
    "unexpected keyword argument 'beta'": lambda g, x: g.swish(x, beta=2),
    "positional": lambda g, x: g.exp(x, data_type.FLOAT),
    "swish_beta must be a number": lambda g, x: g.swish(x, swish_beta=x),
    "negative_slope cannot be nan": lambda g, x: g.leaky_relu(x, np.nan),
    "softplus_beta cannot be 0": lambda g, x: g.softplus(x, softplus_beta=0),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_in_a_graph(message):
    graph = Graph()
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message](graph, graph.tensor([3, 4])).set_output(True)
        graph.build()


def test_a_graph_needs_an_output():
    with pytest.raises(ValueError, match="set_output"):
        Graph().build()


def test_mistakes_in_a_call(built):
    graph, x, _, hidden, y, _ = built
    a = normal((3, 20))
    mistakes = {
        "needs an array for the input <tensor 'x'>": {},
        r"dim \[3, 20\], but its array has shape \(20,\)": {x: a[0]},
        "'x'> is float32, but its array is float64": {x: a.astype(np.float64)},
        "'y'> is float32, but its array is float16": {x: a, y: a.astype(np.float16)},
        "needs a NumPy array, not list": {x: a, y: a.tolist()},
        "'hidden'> is not stored": {x: a, hidden: a.copy()},
        "'y' is not a tensor of this graph": {x: a, "y": a.copy()},
        "read-only": {x: a, y: np.broadcast_to(a, a.shape)},
        "mask": {x: np.ma.masked_less(a, 0)},
        "takes a dict": [a],
    }
    for message, feed in mistakes.items():
        with pytest.raises((TypeError, ValueError), match=message):
            graph.execute(feed)


def test_the_names_are_public():
    assert {"Graph", "data_type", "reduction_mode", "fuse"} <= set(vecmath.__all__)
