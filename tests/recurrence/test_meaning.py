"""The corners of the language, against values worked out by hand."""

import numpy as np
import pytest

import vecmath
from tests.recurrence.support import assert_close, assert_matches_interpreter, normal
from tests.support import assert_same_bits, varied
from vecmath.kernels import KERNELS

NAN, INF = np.nan, np.inf
INPUTS = {"one": 1, "nan": NAN, "inf": INF, "zero": 0.0, "v": [1e8, 1, -1e8], "w": [1, NAN, 2]}
EXACT = {
    "8 - 4 - 2": 2,
    "8 / 4 / 2": 1,
    "1 + 2*3": 7,
    "2*-3 - -one": -5,
    ".5 + 2. + 1e1 + 25E-2 + 1.e+1": 22.75,
    "pi": np.pi,
    "-zero": -0.0,
    "-0": -0.0,
    "-zero + 0": 0.0,
    "1e-45*one": 1e-45,
    # Through float64, this would become a tie and round down to 1.
    "1.00000005960464477539062500000001": 1 + 2.0**-23,
    # An FMA would keep the product's last bit.
    "(one + 0.000244140625)*(one + 0.000244140625) - 1.00048828125": 0.0,
    "sum(j, v[j])": 0.0,
    "sum(j, -zero)": 0.0,
    "sum(j, j)": 3,
    "sum(j, v[j+2]) + sum(j, v[j-3])": -1e8,
    "v[3]*inf": NAN,
    "sum(j, inf*abs(v[j+1]))": NAN,
    "-v[7]": -0.0,
    "where(nan, 1, 2) + where(zero, 10, 20) + where(inf, 100, nan)": 122,
    "max(nan, 1)": 1,
    "max(1, nan)": NAN,
    "min(nan, 1)": 1,
    "min(1, nan)": NAN,
    "max(-zero, zero)": -0.0,
    "min(zero, -zero)": 0.0,
    "relu(nan)": 0.0,
    "relu(-zero)": 0.0,
    "abs(-zero)": 0.0,
    "sqrt(-one)": NAN,
    "one/-zero": -INF,
    "maxof(j, v[j])": 1e8,
    "minof(j, v[j])": -1e8,
    "maxof(j, -1 - j)": -1,
    "maxof(j, w[j])": NAN,
    "minof(j, w[j])": NAN,
    "one # the rest is a comment + 5\n\t+ 2": 3,
}
POWERS = {
    "-(2*one)^2": -4,
    "(2*one)^3^2": 512,
    "(2*one)^-1^2": 0.5,
    "(2*one)^-2*8": 2,
    "(-2*one)^3": -8,
    "(-one)^0.5": NAN,
    "(-inf)^0.5": INF,
    "nan^0": 1,
    "one^nan": 1,
    "(-zero)^-1": -INF,
}


def small(**changes):
    program = {"index": {"c": 3}, "inputs": ["x[c]"], "update": ["h[c] = h[c] + x[c]"]}
    return program | {"readout": "y[c] = h[c]"} | changes


@pytest.mark.parametrize("table", [EXACT, POWERS], ids=["exact", "powers"])
def test_expressions(table):
    cell = vecmath.Recurrence(
        index={"j": 3},
        inputs=["one", "nan", "inf", "zero", "v[j]", "w[j]"],
        update=["n = n + 1"],
        readout=[f"y{n} = {expression}" for n, expression in enumerate(table)],
    )
    assert cell.exact == (table is EXACT)
    outputs, _ = cell.bind().step({name: np.float32(value) for name, value in INPUTS.items()})
    actual = {expression: repr(float(outputs[f"y{n}"])) for n, expression in enumerate(table)}
    assert actual == {text: repr(float(np.float32(value))) for text, value in table.items()}


def test_order_within_a_step():
    model = vecmath.Recurrence(
        index={},
        inputs=["x"],
        init=["b = 1"],
        let=["old = a"],
        update=["a = b", "b = a + b"],
        readout=["before = old", "after = a"],
    ).bind()
    outputs, state = model.run({"x": np.zeros(6, np.float32)})
    assert outputs["before"].tolist() == [0, 1, 1, 2, 3, 5]
    assert outputs["after"].tolist() == [1, 1, 2, 3, 5, 8]
    assert state == {"a": 8, "b": 13}


@pytest.mark.parametrize(
    "changes",
    [
        {"update": ["h[c,j] = h[j,c] + x[c]*j"], "readout": "y[c] = h[c,c]"},
        {"update": ["h[c] = h[c-1] + h[c+1] + h[0] + x[c]"], "init": ["h[j] = j"]},
        {"inputs": ["gelu[c]", "maxof"], "update": ["h[c] = gelu[c]*maxof + h[c]"]},
        {"update": ["h[c] = x[c+16777216] + x[c-16777216] + x[16777216] + x[c]"]},
        {"update": ["h[c] = " + "abs(1 - " * 39 + "x[c]" + ")" * 39]},
    ],
    ids=["transposed state", "neighbours", "names of additions", "far offsets", "nested"],
)
def test_programs(changes):
    program = small(index={"c": 33, "j": 33}, **changes)
    model = vecmath.Recurrence(**program).bind()
    assert_matches_interpreter(model, program, {}, normal(program, "inputs", (5,)))


def test_a_long_chain_is_not_nesting():
    cell = vecmath.Recurrence(**small(update=["h[c] = " + " + ".join(["x[c]"] * 2000)]))
    y, _ = cell.bind().step({"x": np.float32([1, 2, 3])})
    assert y.tolist() == [2000, 4000, 6000]


def test_every_function_has_the_bits_of_its_ufunc():
    names = [name for name, kernel in KERNELS.items() if kernel.arity == 1]
    readout = [f"y_{name} = {name}(x)" for name in names]
    cell = vecmath.Recurrence(index={}, inputs=["x"], update=["n = n"], readout=readout)
    x = varied(np.float32, 2000)
    outputs, _ = cell.bind().run({"x": x})
    for name in names:
        assert_same_bits(outputs[f"y_{name}"], getattr(vecmath, name)(x))


@pytest.mark.parametrize("body", ["exp(x[c])", "x[c]^2", "gelu(x[c])", "log(x[c])", "erf(x[c])"])
@pytest.mark.parametrize("section", ["init", "let", "readout"])
def test_a_function_in_any_section_makes_a_program_inexact(section, body):
    target = "h" if section == "init" else "t"
    program = small(inputs=["u"], weights=["x[c]"], update=["h[c] = u"])
    assert vecmath.Recurrence(**program).exact
    assert not vecmath.Recurrence(**program | {section: [f"{target}[c] = {body}"]}).exact


def test_a_running_softmax():
    cell = vecmath.Recurrence(
        index={"c": 50, "j": 50},
        inputs=["x[c]"],
        let=["e[c] = exp(x[c] - maxof(j, x[j]))"],
        update=["p[c] = p[c] + e[c] / sum(j, e[j])"],
        readout="y[c] = p[c]",
    )
    x = np.random.default_rng(0).normal(500, 3, (20, 50)).astype(np.float32)
    e = np.exp(x.astype(np.float64) - 500)
    assert_close(cell.bind().run({"x": x})[0], np.cumsum(e / e.sum(1, keepdims=True), axis=0))


@pytest.mark.parametrize("size", [5, 33, 200])
def test_terms_of_the_weights_alone(size):
    """These are computed once, by code and packed weights that are then dropped."""
    program = small(
        index={"c": size, "j": size},
        weights=["w[c,j]"],
        init=["h[c] = sum(j, w[c,j])"],
        update=["h[c] = h[c] + x[c]*sum(j, w[j,c])"],
    )
    for seed in range(5):
        weights = normal(program, "weights", seed=seed)
        model = vecmath.Recurrence(**program).bind(**weights)
        assert_matches_interpreter(model, program, weights, normal(program, "inputs", (2,)))
