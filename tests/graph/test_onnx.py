"""ONNX's node tests, for the operators and options that our signatures can express."""

import functools
import importlib

import numpy as np
import pytest

import vecmath

onnx = pytest.importorskip("onnx")
TYPES = {"float16", "bfloat16", "float32", "float64", "bool"}


class Inexpressible(Exception):
    """The case uses an option that we have no word for."""


def node_cases(module):
    """Importing one of ONNX's modules makes its cases. Importing them all takes many seconds."""
    package = importlib.import_module("onnx.backend.test.case.node")
    with np.errstate(all="ignore"):
        importlib.import_module(f"{package.__name__}.{module}")
    operator = module.replace("_", "")
    for case in package._NodeTestCases:
        node, *others = case.model.graph.node
        if not others and node.op_type.lower() == operator and "expanded" not in case.name:
            yield case, {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}


def by_graph(method, **renamed):
    def run(*arrays, **attributes):
        graph = vecmath.Graph()
        inputs = [graph.tensor_like(array) for array in arrays]
        numbers = {ours: attributes.get(theirs, usual) for ours, (theirs, usual) in renamed.items()}
        result = getattr(graph, method)(*inputs, **numbers).set_output(True)
        result.set_data_type(arrays[0].dtype)
        return graph.build().execute(dict(zip(inputs, arrays, strict=True)))[result]

    return run


def mod(x, y, fmod=0):
    if not fmod:
        raise Inexpressible
    return by_graph("mod")(x, y)


def gelu(x, approximate=b"none"):
    return vecmath.gelu_tanh(x) if approximate == b"tanh" else vecmath.gelu(x)


def normalisation(function):
    def run(x, weight, bias=None, axis=-1, epsilon=1e-5):
        rows = x.reshape(*x.shape[:axis], -1)
        flat_bias = None if bias is None else bias.ravel()
        return function(rows, weight.ravel(), flat_bias, epsilon).reshape(x.shape)

    return run


def reduction(function, needs_elements=False):
    fused = functools.cache(lambda axis: vecmath.fuse(lambda x: function(x, axis=axis)))

    def run(x, axes=(), keepdims=1, noop_with_empty_axes=0):
        if needs_elements and not x.size:
            raise Inexpressible  # ONNX gives an infinity, where NumPy and we raise
        axis = tuple(int(a) % x.ndim for a in axes) or (() if noop_with_empty_axes else None)
        return np.reshape(fused(axis)(x), x.sum(axis, keepdims=bool(keepdims)).shape)

    return run


def norm2(x, axes=(), keepdims=1):
    axis, graph = tuple(map(int, axes)) or None, vecmath.Graph()
    tensor = graph.tensor_like(x)
    result = graph.reduction(tensor, vecmath.reduction_mode.NORM2).set_output(True)
    result.set_dim(x.sum(axis, keepdims=True).shape)
    kept = graph.build().execute({tensor: x})[result]
    return kept if keepdims else kept.squeeze(axis)


def fused(function):
    return vecmath.fuse(lambda *xs: function(*xs))


OPERATORS = {
    **{name: getattr(vecmath, name) for name in "exp expm1 log log1p sin cos tan erf".split()},
    **{name: getattr(vecmath, name) for name in "tanh sigmoid softplus mish".split()},
    **{name: by_graph(name) for name in "ceil floor reciprocal relu".split()},
    **{name: fused(getattr(np, name)) for name in "abs sqrt add pow where greater less".split()},
    "neg": fused(np.negative),
    "sub": fused(np.subtract),
    "mul": fused(np.multiply),
    "div": fused(np.divide),
    "max": fused(lambda *xs: functools.reduce(np.maximum, xs)),
    "min": fused(lambda *xs: functools.reduce(np.minimum, xs)),
    "greater_or_equal": fused(np.greater_equal),
    "less_or_equal": fused(np.less_equal),
    "and_": fused(np.logical_and),
    "not_": fused(np.logical_not),
    "clip": fused(lambda x, min=None, max=None: np.clip(x, min, max)),
    "leakyrelu": by_graph("leaky_relu", negative_slope=("alpha", 0.01)),
    "elu": by_graph("elu", elu_alpha=("alpha", 1)),
    "swish": by_graph("swish", swish_beta=("alpha", 1)),
    "mod": mod,
    "gelu": gelu,
    "softmax": vecmath.softmax,
    "logsoftmax": vecmath.log_softmax,
    "layernormalization": normalisation(vecmath.layer_norm),
    "rmsnormalization": normalisation(vecmath.rms_norm),
    "reduce_log_sum_exp": reduction(vecmath.logsumexp),
    "reducesum": reduction(vecmath.sum),
    "reducemean": reduction(vecmath.mean),
    "reducemax": reduction(np.max, needs_elements=True),
    "reducemin": reduction(np.min, needs_elements=True),
    "reduceprod": reduction(np.prod),
    "reducel1": reduction(lambda x, axis: abs(x).sum(axis)),
    "reducel2": norm2,
}


@pytest.mark.parametrize("module", OPERATORS)
def test_node_cases(module):
    passed = 0
    for case, attributes in node_cases(module):
        ((given, (expected, *_)),) = case.data_sets
        arrays = [np.asarray(array) for array in given]
        values = arrays[:1] if module.startswith("reduce") else arrays
        if not {array.dtype.name for array in values} <= TYPES:
            continue
        if case.model.graph.node[0].input[1:2] == [""]:  # a clip with no lower bound
            arrays.insert(1, np.array(-np.inf, arrays[0].dtype))
        try:
            actual = np.asarray(OPERATORS[module](*arrays, **attributes))
        except Inexpressible:
            continue
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), case.name
        wide = (np.asarray(array, np.float64) for array in (actual, expected))
        np.testing.assert_allclose(*wide, case.rtol, case.atol, err_msg=case.name)
        passed += 1
    assert passed
