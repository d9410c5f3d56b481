import functools

import numpy as np

import vecmath
from tests.recurrence.interpreter import Interpreter, declared, shapes
from tests.support import assert_same_bits

# Between them: matrix products, functions, offsets, scalars, `init` and sizes that fill no vector.
PROGRAMS = {
    "network": {
        "index": {"c": 37, "j": 37, "i": 5},
        "inputs": ["x[i]"],
        "weights": ["W[c,i]", "U[c,j]"],
        "init": ["h[c] = W[c,0]"],
        "update": ["h[c] = tanh(sum(i, W[c,i]*x[i]) + sum(j, U[c,j]*h[j])/4)", "n = n + 1"],
        "readout": ["y[c] = h[c]", "total = sum(c, sigmoid(h[c])*U[c,c]) / n"],
    },
    "filter": {
        "index": {"c": 19, "k": 2},
        "inputs": ["x[c]", "gain"],
        "weights": ["b[k]"],
        "let": ["r[c] = z[0,c] + gain*x[c+1] - x[c-2]"],
        "update": ["z[k,c] = z[k+1,c] + b[k]*x[c] - 0.25*r[c]"],
        "readout": ["y[c] = r[c]"],
    },
}


def normal(program, section, leading=(), dtype=np.float32, seed=0):
    rng = np.random.default_rng([seed, len(section)])
    return {
        name: rng.normal(size=(*leading, *shape)).astype(dtype)
        for name, shape in shapes(program, section).items()
    }


@functools.cache
def shared_model(name):
    program = PROGRAMS[name]
    return vecmath.Recurrence(**program).bind(**normal(program, "weights"))


def each(tensors, part):
    return {name: tensor[part] for name, tensor in tensors.items()}


def by_name(program, outputs):
    """The outputs as a dict, even if there is a single readout."""
    readout = program["readout"]
    return {declared(readout)[0]: outputs} if isinstance(readout, str) else outputs


def assert_same_tensors(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_same_bits(actual[name], expected[name])


def assert_same_results(actual, expected):
    """Compares two pairs of outputs and state."""
    for actual_tensors, expected_tensors in zip(actual, expected, strict=True):
        assert_same_tensors(actual_tensors, expected_tensors)


def assert_close(actual, expected, tolerance=1e-5):
    expected = np.asarray(expected)
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= tolerance * max(1, np.abs(expected).max())


def assert_matches_interpreter(model, program, weights, inputs, dtype=np.float32):
    outputs, state = model.run(inputs)
    expected = Interpreter(program, weights, dtype).run(inputs)
    assert_same_results((by_name(program, outputs), state), expected)


def assert_same_however_it_runs(model, program, inputs):
    """Inputs are [steps, batch, ...]. Compares the batch with chunks, steps and lone sequences."""
    steps, batch = next(iter(inputs.values())).shape[:2]
    outputs, final = model.run(inputs)
    outputs = by_name(program, outputs)

    def check(result, part):
        assert_same_tensors(by_name(program, result[0]), each(outputs, part))
        return result[1]

    state = None
    for chunk in (np.s_[:1], np.s_[1 : steps // 2], np.s_[steps // 2 :]):
        state = check(model.run(each(inputs, chunk), state), chunk)
    assert_same_tensors(state, final)

    state = lone_state = None
    for t in range(steps):
        state = check(model.step(each(inputs, t), state), t)
        lone_state = check(model.step(each(inputs, (t, 0)), lone_state), (t, 0))
    assert_same_tensors(state, final)
    assert_same_tensors(lone_state, each(final, 0))

    for row in range(batch):
        state = check(model.run(each(inputs, np.s_[:, row])), np.s_[:, row])
        assert_same_tensors(state, each(final, row))
