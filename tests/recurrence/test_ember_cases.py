"""The cases of ember.cpp, which defined the language. They check our interpreter too."""

import json

import numpy as np
import pytest

import vecmath
from tests.recurrence.interpreter import Interpreter, shapes
from tests.recurrence.support import assert_close
from tests.support import assert_same_bits, cases_folder


def decoded(tensor):
    values = np.frombuffer(bytes.fromhex(tensor["f32"]), ">f4")
    return values.astype(np.float32).reshape(tensor["shape"])


def compiled(node, weights, inputs, exact):
    cell = vecmath.Recurrence.from_json(node)
    assert cell.exact == exact
    return cell.bind(**weights).run(inputs)


def interpreted(node, weights, inputs, exact):
    outputs, state = Interpreter(node, weights).run(inputs)
    return *outputs.values(), state


@pytest.mark.parametrize("execute", [compiled, interpreted])
def test_every_case(execute):
    paths = sorted(cases_folder("ember").glob("*.json"))
    assert paths
    for path in paths:
        case = json.loads(path.read_text())
        node, exact = case["node"], case["class"] == "EXACT"
        stored = zip(shapes(node, "weights"), node.get("weights", {}).values(), strict=True)
        weights = {name: decoded(case["weights"][key.format(i=0)]) for name, key in stored}
        wired = zip(shapes(node, "inputs").items(), node["in"], strict=True)
        inputs = {
            name: decoded(case["inputs"][key]).reshape(-1, *shape) for (name, shape), key in wired
        }
        output, state = execute(node, weights, inputs, exact)

        check = assert_same_bits if exact else assert_close
        check(output.reshape(len(output), -1), decoded(case["expect"][node["out"]]))
        expected_state = case["expect_state"][node["state"]]
        assert state.keys() == expected_state.keys()
        for name, tensor in expected_state.items():
            check(state[name], decoded(tensor))
