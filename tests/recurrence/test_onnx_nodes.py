"""ONNX's own tests of its RNN, GRU and LSTM operators, with each written as a user's program."""

import functools
import warnings

import numpy as np
import pytest

import vecmath

onnx = pytest.importorskip("onnx")

INPUT_NAMES = ["X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P"]
FROM_INPUT = "p[g,k] = sum(i, W[g,k,i]*x[i]) + B[0,g,k] + B[1,g,k]"
GATES = "a[g,k] = p[g,k] + sum(j, R[g,k,j]*h[j])"
# The lets and the updates. ONNX orders a GRU's gates z, r, h and an LSTM's i, o, f, c.
EQUATIONS = {
    "RNN": ([], ["h[k] = tanh(a[0,k])"]),
    "GRU": (
        ["r[k] = sigmoid(a[1,k])", "n[k] = tanh(p[2,k] + sum(j, R[2,k,j]*(r[j]*h[j])))"],
        ["h[k] = (1 - sigmoid(a[0,k]))*n[k] + sigmoid(a[0,k])*h[k]"],
    ),
    "LSTM": (
        ["n[k] = sigmoid(a[2,k] + P[2,k]*c[k])*c[k] + sigmoid(a[0,k] + P[0,k]*c[k])*tanh(a[3,k])"],
        ["h[k] = sigmoid(a[1,k] + P[1,k]*n[k])*tanh(n[k])", "c[k] = n[k]"],
    ),
}


@functools.cache
def node_tests():
    from onnx.backend.test.loader import load_node_model_tests

    with warnings.catch_warnings(action="ignore"):
        return load_node_model_tests()


@functools.cache
def cell(operator, gates, hidden, features):
    let, update = EQUATIONS[operator]
    return vecmath.Recurrence(
        index={"g": gates, "k": hidden, "j": hidden, "i": features, "two": 2, "three": 3},
        inputs=["x[i]"],
        weights=["W[g,k,i]", "R[g,k,j]", "B[two,g,k]", "P[three,k]"],
        let=[FROM_INPUT, GATES, *let],
        update=update,
        readout="y[k] = h[k]",
    )


def execute(operator, given, hidden_size, direction=b"forward", layout=0):
    """Y, Y_h and, for an LSTM, Y_c."""
    x = given["X"].swapaxes(0, layout)
    directions, rows, features = given["W"].shape
    gates = rows // hidden_size
    absent = {"B": 2 * rows, "P": 3 * hidden_size}
    given = {name: np.zeros((directions, n), np.float32) for name, n in absent.items()} | given
    outputs, states = [], []
    for d in range(directions):
        model = cell(operator, gates, hidden_size, features).bind(
            W=given["W"][d].reshape(gates, hidden_size, -1),
            R=given["R"][d].reshape(gates, hidden_size, -1),
            B=given["B"][d].reshape(2, gates, -1),
            P=given["P"][d].reshape(3, -1),
        )
        state = model.initial_state(x.shape[1])
        for name in state:
            if f"initial_{name}" in given:
                state[name] = given[f"initial_{name}"].swapaxes(0, layout)[d]
        reverse = direction == b"reverse" or d == 1
        y, state = model.run({"x": x}, state, lengths=given.get("sequence_lens"), reverse=reverse)
        outputs.append(y)
        states.append(state)
    y = np.stack(outputs, axis=1)
    finals = [np.stack([s[name] for s in states], axis=layout) for name in "hc" if name in state]
    return [y.transpose(2, 0, 1, 3) if layout else y, *finals]


@pytest.mark.parametrize("operator", EQUATIONS)
def test_node_tests(operator):
    cases = [case for case in node_tests() if case.model.graph.node[0].op_type == operator]
    assert len(cases) >= 4
    for case in cases:
        (node,) = case.model.graph.node
        attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        names = [name for name, used in zip(INPUT_NAMES, node.input, strict=False) if used]
        for inputs, expected in case.data_sets:
            results = execute(operator, dict(zip(names, inputs, strict=True)), **attributes)
            wanted = [result for result, used in zip(results, node.output, strict=False) if used]
            for actual, reference in zip(wanted, expected, strict=True):
                np.testing.assert_allclose(
                    actual, reference, case.rtol, case.atol, err_msg=case.name, strict=True
                )
