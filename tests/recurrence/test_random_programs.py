"""Random programs against the interpreter. VECMATH_RANDOM_PROGRAMS sets how many of each class."""

import os

import numpy as np
import pytest

import vecmath
from tests.recurrence.interpreter import Interpreter
from tests.recurrence.random_programs import random_program
from tests.recurrence.support import (
    assert_matches_interpreter,
    assert_same_however_it_runs,
    by_name,
    each,
    normal,
)

SEEDS = range(int(os.environ.get("VECMATH_RANDOM_PROGRAMS", "24")))
# Enough rows for the code that puts a batch across the lanes, with some left over.
STEPS_AND_ROWS = (9, 21)
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-42, -3e38]


def prepared(seed, exact):
    program = random_program(seed, exact)
    print(program)
    dtype = np.float64 if seed % 4 == 3 else np.float32
    weights = normal(program, "weights", (), dtype, seed)
    cell = vecmath.Recurrence(**program, dtype=dtype)
    assert cell.exact == exact
    return program, weights, cell.bind(**weights), dtype


def with_special_values(inputs, seed):
    rng = np.random.default_rng(seed)
    return {
        name: np.where(rng.random(x.shape) < 0.1, rng.choice(SPECIAL, x.shape).astype(x.dtype), x)
        for name, x in inputs.items()
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_exact_programs_match_bit_for_bit(seed):
    program, weights, model, dtype = prepared(seed, exact=True)
    inputs = normal(program, "inputs", (4,), dtype, seed)
    for values in (inputs, with_special_values(inputs, seed)):
        assert_matches_interpreter(model, program, weights, values, dtype)
    assert_same_however_it_runs(
        model, program, normal(program, "inputs", STEPS_AND_ROWS, dtype, seed)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_inexact_programs_match_a_step_at_a_time(seed):
    program, weights, model, dtype = prepared(seed, exact=False)
    tolerance = 1e-5 if dtype == np.float32 else 1e-13
    reference = Interpreter(program, weights, np.float64)

    def check(actual, expected):
        assert actual.keys() == expected.keys()
        for name, tensor in expected.items():
            scale = max(1, np.abs(tensor).max())
            np.testing.assert_allclose(actual[name], tensor, 0, tolerance * scale, err_msg=name)

    check(model.initial_state(), reference.initial_state())
    inputs, state = normal(program, "inputs", STEPS_AND_ROWS, dtype, seed), model.initial_state()
    for t in range(3):
        expected_outputs, expected_state = reference.step(each(inputs, (t, 0)), state)
        outputs, state = model.step(each(inputs, (t, 0)), state)
        check(by_name(program, outputs) | state, expected_outputs | expected_state)
    assert_same_however_it_runs(model, program, inputs)
