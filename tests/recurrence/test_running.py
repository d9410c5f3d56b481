"""What `bind`, `run` and `step` take and give."""

import copy
import pickle

import numpy as np
import pytest

import vecmath
from tests.recurrence.interpreter import shapes
from tests.recurrence.support import (
    PROGRAMS,
    assert_matches_interpreter,
    assert_same_results,
    assert_same_tensors,
    each,
    normal,
    shared_model,
)

pytestmark = pytest.mark.filterwarnings("error")
FILTER = PROGRAMS["filter"]


@pytest.mark.parametrize("reverse", [False, True])
def test_lengths_and_reverse(name, reverse):
    model, lengths = shared_model(name), [150, 0, 1, 64, 65, 149, 7, 150, 3]
    inputs = normal(PROGRAMS[name], "inputs", (150, len(lengths)))
    start = normal(PROGRAMS[name], "update", (len(lengths),))
    for row, length in enumerate(lengths):
        for x in inputs.values():
            x[length:, row] = np.nan
    outputs, state = model.run(inputs, start, lengths=lengths, reverse=reverse)
    for row, length in enumerate(lengths):
        order = np.arange(length)[:: -1 if reverse else 1]
        alone = model.run(each(inputs, (order, row)), each(start, row))
        assert_same_results((each(outputs, (order, row)), each(state, row)), alone)
        assert not any(y[length:, row].any() for y in outputs.values())


def test_reverse_without_lengths_or_batch(name):
    model, inputs = shared_model(name), normal(PROGRAMS[name], "inputs", (70,))
    outputs, state = model.run(inputs, reverse=True)
    backward = np.s_[::-1]
    assert_same_results((each(outputs, backward), state), model.run(each(inputs, backward)))


@pytest.mark.parametrize("leading", [(0,), (0, 3), (4, 0)])
def test_no_steps_or_no_sequences(name, leading):
    model, program = shared_model(name), PROGRAMS[name]
    outputs, state = model.run(normal(program, "inputs", leading))
    expected = {key: (*leading, *shape) for key, shape in shapes(program, "readout").items()}
    assert {key: y.shape for key, y in outputs.items()} == expected
    assert_same_tensors(state, model.initial_state(*leading[1:]))


def test_resetting_one_row():
    model, inputs = shared_model("network"), normal(PROGRAMS["network"], "inputs", (5, 3))
    first, state = model.run(inputs)
    continued, _ = model.run(inputs, state)
    for key, fresh in model.initial_state().items():
        state[key][1] = fresh
    outputs, _ = model.run(inputs, state)
    assert_same_tensors(each(outputs, np.s_[:, 1]), each(first, np.s_[:, 1]))
    assert_same_tensors(each(outputs, np.s_[:, ::2]), each(continued, np.s_[:, ::2]))


def test_results_are_the_callers_own(name):
    model, inputs = shared_model(name), normal(PROGRAMS[name], "inputs")
    outputs, state = model.step(inputs)
    kept = copy.deepcopy((outputs, state))
    later_outputs, later_state = model.step(inputs, state)
    for tensors in (later_outputs, later_state, model.initial_state(), model.initial_state(2)):
        for tensor in tensors.values():
            np.asarray(tensor)[...] = 7
    assert_same_results((outputs, state), kept)
    assert_same_results(model.step(inputs), kept)
    outputs["y"][...] = 7
    assert_same_tensors(state, kept[1])


def misaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


LAYOUTS = {
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "Fortran": lambda x: x.copy(order="F"),
    "strided": lambda x: np.stack([x, x + 1], axis=-1)[..., 0],
    "backward": lambda x: np.flip(np.flip(x).copy()),
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "misaligned": misaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_serves_and_is_left_unchanged(name, layout):
    program, model = PROGRAMS[name], shared_model(name)
    plain = normal(program, "weights"), normal(program, "inputs", (9, 3))
    plain += (normal(program, "update", (3,)),)
    weights, inputs, state = laid_out = [
        {key: LAYOUTS[layout](x) for key, x in tensors.items()} for tensors in plain
    ]
    rebound = model.cell.bind(**weights)
    assert_same_results(rebound.run(inputs, state), model.run(*plain[1:]))
    assert_same_results(
        rebound.step(each(inputs, 0), state), model.step(each(plain[1], 0), plain[2])
    )
    np.testing.assert_equal(laid_out, list(plain))


def test_broadcast_inputs(name):
    model, inputs = shared_model(name), normal(PROGRAMS[name], "inputs")
    views = {key: np.broadcast_to(x, (6, 2, *x.shape)) for key, x in inputs.items()}
    assert_same_results(model.run(views), model.run(copy.deepcopy(views)))


def test_bind_copies_the_weights():
    weights, inputs = normal(FILTER, "weights"), normal(FILTER, "inputs", (4,))
    model = shared_model("filter").cell.bind(**weights)
    weights["b"][...] = 0
    assert_same_results(model.run(inputs), shared_model("filter").run(inputs))


def test_cells_and_models_pickle(name):
    model, inputs = shared_model(name), normal(PROGRAMS[name], "inputs", (4,))
    expected = model.run(inputs)
    assert_same_results(pickle.loads(pickle.dumps(model)).run(inputs), expected)
    cell = pickle.loads(pickle.dumps(model.cell))
    assert cell.to_json() == model.cell.to_json()
    assert_same_results(cell.bind(**normal(PROGRAMS[name], "weights")).run(inputs), expected)


@pytest.mark.parametrize(
    ("fixed", "weight", "given", "working"),
    [
        (None, "f4", "f4", np.float32),
        (None, "f2", "f2", np.float32),
        (None, "f8", "f4", np.float64),
        (None, "f4", "f8", np.float64),
        ("float32", "f8", "f8", np.float32),
        (np.float64, "f4", "f4", np.float64),
    ],
)
def test_working_type(fixed, weight, given, working):
    weights, inputs = normal(FILTER, "weights", (), weight), normal(FILTER, "inputs", (4,), given)
    model = vecmath.Recurrence(**FILTER, dtype=fixed).bind(**weights)
    assert model.dtype == (fixed or np.promote_types(weight, "f4"))
    assert_matches_interpreter(model, FILTER, weights, inputs, working)


def test_a_float64_state_keeps_its_precision():
    state = normal(FILTER, "update", (), np.float64)
    _, kept = shared_model("filter").run(normal(FILTER, "inputs", (0,)), state)
    assert_same_tensors(kept, state)


def test_a_python_number_as_a_weight_loses_nothing():
    cell = vecmath.Recurrence(
        index={}, inputs=["x"], weights=["w"], update=["h = w*x"], readout="y = h"
    )
    assert float(cell.bind(w=0.1).step({"x": np.float64(1)})[0]) == 0.1


def zeros(*shape):
    return np.zeros(shape, np.float32)


GOOD = {"x": zeros(4, 2, 19), "gain": zeros(4, 2)}


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"inputs": GOOD | {"x": zeros(4, 2, 18)}}, ValueError, ["x", "19", "18"]),
        ({"inputs": GOOD | {"x": zeros(4, 2, 1, 19)}}, ValueError, ["x", "4, 2, 1, 19"]),
        ({"inputs": {"x": zeros(19), "gain": zeros()}}, ValueError, ["x", "19"]),
        ({"inputs": GOOD | {"gain": zeros(5, 2)}}, ValueError, ["gain", "5, 2"]),
        ({"inputs": GOOD | {"gain": zeros(4)}}, ValueError, ["gain", "4"]),
        ({"inputs": {"x": GOOD["x"]}}, ValueError, ["gain"]),
        ({"inputs": GOOD | {"extra": zeros(4)}}, ValueError, ["extra"]),
        ({"inputs": GOOD["x"]}, TypeError, ["dict"]),
        ({"inputs": GOOD | {"gain": zeros(4, 2) + 1j}}, TypeError, ["gain", "complex"]),
        ({"inputs": GOOD | {"gain": np.full((4, 2), "1")}}, TypeError, ["gain"]),
        ({"state": {"z": zeros(3, 2, 19)}}, ValueError, ["z", "3, 2, 19", "2, 2, 19"]),
        ({"state": {"z": zeros(2, 2, 19), "q": zeros(2)}}, ValueError, ["q"]),
        ({"state": {}}, ValueError, ["z"]),
        ({"lengths": [1, 2, 3]}, ValueError, ["lengths"]),
        ({"lengths": [1, 5]}, ValueError, ["lengths", "4"]),
        ({"lengths": [-1, 2]}, ValueError, ["lengths"]),
        ({"lengths": [1.5, 2]}, (TypeError, ValueError), ["lengths", "integer"]),
    ],
)
def test_wrong_arguments_of_run(arguments, error, words):
    with pytest.raises(error) as caught:
        shared_model("filter").run(**{"inputs": GOOD} | arguments)
    assert [word for word in words if word not in str(caught.value)] == []


@pytest.mark.parametrize(
    ("inputs", "state"),
    [
        (GOOD, None),
        ({"x": zeros(18), "gain": zeros()}, {"z": zeros(2, 19)}),
        ({"x": zeros(19), "gain": zeros()}, {"z": zeros(19, 2)}),
        ({"x": zeros(19), "gain": zeros(), "extra": zeros()}, {"z": zeros(2, 19)}),
        ({"x": zeros(19), "gain": zeros()}, {"y": zeros(2, 19)}),
    ],
)
def test_wrong_arguments_of_step(inputs, state):
    model = shared_model("filter")
    model.step({"x": zeros(19), "gain": zeros()}, {"z": zeros(2, 19)})
    with pytest.raises(ValueError, match=r"19|extra|z"):
        model.step(inputs, state)


@pytest.mark.parametrize(
    ("weights", "error", "pattern"),
    [
        ({}, ValueError, r"\bb\b"),
        ({"b": zeros(2), "extra": zeros(2)}, ValueError, "extra"),
        ({"b": zeros(3)}, ValueError, r"2.*3|3.*2"),
        ({"b": 1.0}, ValueError, "2"),
        ({"b": zeros(2) + 1j}, TypeError, "complex"),
        ({"b": ["1", "2"]}, TypeError, r"\bb\b"),
    ],
)
def test_wrong_weights(weights, error, pattern):
    with pytest.raises(error, match=pattern):
        shared_model("filter").cell.bind(**weights)
