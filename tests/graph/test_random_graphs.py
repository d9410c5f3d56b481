"""Seeded random graphs, through `fuse` and through `Graph`, against plain NumPy."""

import numpy as np
import pytest

import vecmath
from tests.graph.support import normal

# Each is tame: no chain of them overflows, or turns a rounding error into a jump.
POINTWISE = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "neg": np.negative,
    "abs": np.abs,
    "tanh": np.tanh,
}
REDUCTIONS = {"ADD": np.sum, "AVG": np.mean, "MAX": np.max, "MIN": np.min}


def random_inputs(rng):
    shape = rng.choice([2, 3, 5, 17, 40], rng.integers(1, 5))
    shape[-1] = rng.choice([3, 10, 33, 130])
    inputs = []
    for position in range(3):
        own = np.where(rng.random(len(shape)) < 0.3 * position, 1, shape)
        own = own[rng.integers(len(shape)) if position == 2 else 0 :]
        order, step = rng.permutation(len(own)), rng.choice([1, 1, 1, -1, 2])
        if rng.random() < 0.7:
            order.sort()
        stored = own[order] * ([1] * (len(own) - 1) + [abs(step)])
        array = normal(stored, np.float64, rng.integers(1000), scale=1)
        inputs.append(array[..., ::step].transpose(np.argsort(order)))
    return inputs


def random_program(rng, inputs, may_drop_axes):
    """Steps of (name, operand numbers, keywords), and every value as NumPy computes it."""
    steps, values = [], list(inputs)
    while len(steps) < 10:
        # One operand is recent, so that most steps lead to the last.
        operands = [len(values) - 1 - rng.integers(2), rng.integers(len(values))]
        rank = np.ndim(values[operands[0]])
        if rank and rng.random() < 0.3:
            axes = tuple(map(int, rng.choice(rank, rng.integers(1, min(rank, 2) + 1), False)))
            keywords = {"axis": axes, "keepdims": not may_drop_axes or bool(rng.random() < 0.6)}
            step = (str(rng.choice(list(REDUCTIONS))), operands[:1], keywords)
        else:
            name = str(rng.choice(list(POINTWISE)))
            step = (name, operands[: POINTWISE[name].nin], {})
            shapes = [np.shape(values[k])[::-1] for k in operands]
            if any(1 not in (a, b) and a != b for a, b in zip(*shapes, strict=False)):
                continue
        steps.append(step)
        values = evaluate([step], values)
    return steps, values


def evaluate(steps, inputs):
    values = list(inputs)
    for name, operands, keywords in steps:
        values.append((POINTWISE | REDUCTIONS)[name](*(values[k] for k in operands), **keywords))
    return values


def assert_agree(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9, strict=True)


@pytest.mark.parametrize("seed", range(20))
def test_fuse(seed):
    rng = np.random.default_rng(seed)
    inputs = random_inputs(rng)
    steps, expected = random_program(rng, inputs, may_drop_axes=True)
    fused = vecmath.fuse(lambda *xs: tuple(evaluate(steps, xs)[::-4]))
    assert_agree(fused(*inputs), expected[::-4])


@pytest.mark.parametrize("seed", range(100, 110))
def test_graph(seed):
    rng = np.random.default_rng(seed)
    inputs = random_inputs(rng)
    steps, expected = random_program(rng, inputs, may_drop_axes=False)
    graph = vecmath.Graph()
    tensors = [graph.tensor_like(array) for array in inputs]
    for (name, operands, _), value in zip(steps, expected[len(inputs) :], strict=True):
        arguments = [tensors[k] for k in operands]
        if name in REDUCTIONS:
            result = graph.reduction(*arguments, vecmath.reduction_mode[name]).set_dim(value.shape)
        else:
            result = getattr(graph, name)(*arguments)
        tensors.append(result)
    outputs = [tensor.set_output(True) for tensor in tensors[:0:-4]]
    results = graph.build().execute(dict(zip(tensors, inputs, strict=False)))
    assert_agree([results[tensor] for tensor in outputs], expected[:0:-4])
