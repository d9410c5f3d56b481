"""The checker can fail: each planted fault is caught, and located."""

from dataclasses import replace

import numpy as np
import pytest
from mpmath import mp

import vecmath
from vecmath_accuracy import Contract, Oracle, audit, correctly_rounded
from vecmath_accuracy.formats import FLOAT32, FLOAT64, format_of
from vecmath_accuracy.implementation import Implementation, ImplementationError
from vecmath_accuracy.oracles import ORACLES
from vecmath_accuracy.screening import ScreenError
from vecmath_accuracy.search import search
from vecmath_accuracy.trial import Trial


def planted(function, at, value):
    def faulty(x):
        y = function(x)
        y[x.view(f"u{x.itemsize}") == np.asarray(at, x.dtype).view(f"u{x.itemsize}")] = value
        return y

    return faulty


def moved(name, at, steps):
    """Our function, but so many floats from the correct result at one input."""
    value = format_of(at.dtype).step(np.asarray(correctly_rounded(name, at)), steps)
    return planted(getattr(vecmath, name), at, value)


def around(x):
    return tuple(FLOAT32.step(np.float32([x, x]), [-300_000, 300_000]).tolist())


def test_one_wrong_input_among_all():
    at = np.float32(-0.7312345)
    result = audit("tanh", moved("tanh", at, 2), exhaustive=True)
    assert (result.method, result.inputs, sum(result.histogram)) == ("exhaustive", 2**32, 2**32)
    assert result.worst.inputs == (at,)
    assert 1.5 <= result.max_ulp <= 2.5
    assert sum(result.histogram[10:]) == 1
    assert result.properties["symmetry"].inputs == (-at,)
    assert not result.passed


@pytest.mark.parametrize(
    ("name", "at", "value", "special"),
    [
        pytest.param("tanh", 3e20, np.nan, True, id="NaN where the screen is constant"),
        pytest.param("erf", 1e-20, 1.13e-20, False, id="error where the screen is a series"),
        pytest.param("gelu", 3e38, np.inf, False, id="overflow where the screen is x"),
        pytest.param("exp", -100, 0, False, id="flushed subnormal"),
        pytest.param("tanh", -0.0, 0.0, True, id="wrong sign at zero"),
        pytest.param("gelu", -1e10, 0.0, True, id="wrong sign after underflow"),
        pytest.param("tanh", 0.0, 1e-45, True, id="not zero where the truth is"),
        pytest.param("exp", -1000, 1e-45, False, id="not zero far past underflow"),
        pytest.param("erf", np.inf, 1 - 2.0**-24, True, id="inexact limit"),
    ],
)
def test_a_sweep_locates_a_fault(name, at, value, special):
    faulty = planted(getattr(vecmath, name), at, value)
    result = audit(name, faulty, exhaustive=True, interval=around(at))
    assert not result.passed
    case = result.properties["special values"] if special else result.worst
    assert np.float32(case.inputs[0]).tobytes() == np.float32(at).tobytes()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_tanh_from_exponentials_overflows(dtype):
    result = audit("tanh", lambda x: (np.exp(x + x) - 1) / (np.exp(x + x) + 1), dtype=dtype)
    assert result.max_ulp == np.inf
    assert np.isnan(result.worst.got)
    overflow = format_of(dtype).overflow_exponent * np.log(2) / 2
    assert overflow <= result.worst.inputs[0] < 1.2 * overflow


def test_a_clamp_that_eats_nan():
    result = audit("tanh", lambda x: vecmath.tanh(np.fmin(x, 50)), samples=100)
    assert np.isnan(result.properties["special values"].inputs[0])


@pytest.mark.parametrize("at", [6.0, 6.1, -6.0])  # 6.0 starts a run of the sweep, so ends a seam
def test_a_decrease_within_the_bound(at):
    faulty = moved("erf", np.float32(at), -1)
    result = audit("erf", faulty, exhaustive=True, interval=around(at), max_ulp=3)
    assert result.max_ulp < 3
    assert result.properties["monotonicity"].inputs == (np.float32(at),)
    assert bool(result.properties["range"]) == (at < 0)


def test_symmetry_is_checked_when_sampling():
    result = audit("tanh", moved("tanh", np.float64(1), 1), dtype="float64", samples=100)
    assert abs(result.properties["symmetry"].inputs[0]) == 1
    even = Contract(max_ulp=100, even=True)
    assert audit(ORACLES["cos"], np.cos, contract=even, samples=100).properties["symmetry"] is None
    assert audit(ORACLES["sin"], np.sin, contract=even, samples=100).properties["symmetry"]


def test_correct_rounding_is_checked_where_promised():
    at = np.float16(0.3)
    contract = Contract(max_ulp=2, correctly_rounded=True)
    result = audit("exp", moved("exp", at, 1), dtype="float16", contract=contract)
    assert result.properties["correct rounding"].inputs == (at,)
    assert result.correctly_rounded == 1 - 2.0**-16


def test_figures_match_a_direct_count():
    interval = (1.0, 1 + 2.0**-12)
    x = FLOAT32.unrank(np.arange(2**11 + 1) + FLOAT32.rank(1.0))
    want, got = np.exp(x.astype(float)), FLOAT32.step(vecmath.exp(x), FLOAT32.rank(x) % 3 // 2)
    errors = np.abs(got - want) * 2.0**22

    def rough(x):
        return FLOAT32.step(vecmath.exp(x), FLOAT32.rank(x) % 3 // 2)

    for exhaustive in (True, False):
        result = audit("exp", rough, exhaustive=exhaustive, interval=interval, samples=50_000)
        assert result.inputs == x.size
        assert result.max_ulp == pytest.approx(errors.max())
        assert result.mean_ulp == pytest.approx(errors.mean())
        assert result.max_absolute_error == pytest.approx(errors.max() * 2.0**-22)
        assert result.correctly_rounded == np.mean(got == want.astype("f4"))
        assert result.histogram[:10] == tuple(np.histogram(errors, 10, (0, 1))[0])


def searched(name, function, fmt, edges=()):
    trial = Trial(name, ORACLES[name], Implementation(function), fmt, Contract())
    search(trial, 2000, 0, np.float64(edges))
    return trial.result("searched")


def test_a_search_aims_beside_edges_and_thresholds():
    at = FLOAT64.step(np.float64(-0.8125), 3)[()]
    assert searched("exp", moved("exp", at, 2), FLOAT64, [0.8125]).worst.inputs == (at,)
    last_finite = 709.782712893384
    early_overflow = planted(vecmath.exp, last_finite, np.inf)
    assert searched("exp", early_overflow, FLOAT64).worst.inputs == (last_finite,)


def test_a_search_climbs():
    def bump(x):
        height = 1000 * np.maximum(0, 1 - np.abs(x - 3.3) * 4)
        return FLOAT32.step(vecmath.tanh(x), -np.nan_to_num(height).astype(int))

    assert searched("tanh", bump, FLOAT32).max_ulp > 998.4


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_two_arguments(dtype):
    def naive(x, y):
        return np.exp(y * np.log(x))

    def wide(x, y):
        return np.float_power(x, y).astype(x.dtype)

    assert searched("pow", wide, format_of(dtype)).passed
    assert audit(ORACLES["pow"], naive, dtype=dtype, samples=500).properties["special values"]


def test_the_users_own_oracle():
    assert audit(mp.atan, np.arctan, max_ulp=4, samples=300).passed
    assert not audit(mp.atan, np.tanh, max_ulp=4, samples=300).passed
    with pytest.raises(ValueError, match="screen"):
        audit(mp.atan, np.arctan, exhaustive=True)
    oracle = Oracle(mp.atan, screen=np.arctan)
    assert audit(oracle, np.arctan, max_ulp=4, exhaustive=True, interval=around(1)).passed


@pytest.mark.parametrize("exhaustive", [False, True])
def test_a_wrong_screen_is_refused(exhaustive):
    sloppy = replace(ORACLES["tanh"], screen=lambda x: np.tanh(x) * (1 + 1e-10))
    with pytest.raises(ScreenError):
        audit(sloppy, vecmath.tanh, exhaustive=exhaustive, interval=around(1), samples=100)


def test_odd_implementations():
    widened = audit("tanh", lambda x: np.tanh(x.astype(float)), samples=100)
    assert widened.failures == ["type: returned float64 for float32"]
    assert audit("tanh", lambda x: vecmath.tanh(x, out=x), samples=100).passed
    with pytest.raises(ImplementationError, match="of shape"):
        audit("tanh", lambda x: x[:1], samples=100)
    with pytest.raises(ImplementationError, match="ZeroDivisionError"):
        audit("tanh", lambda x: 1 / 0, exhaustive=True)


@pytest.mark.parametrize("spec", ["torch:tanh", "jax.numpy:tanh"])
def test_frameworks_get_their_own_arrays(spec):
    pytest.importorskip(spec.replace(":", ".").split(".")[0])
    for dtype in ("bfloat16", "float64"):
        result = audit("tanh", spec, dtype=dtype, interval=(0.5, 2), samples=100)
        assert result.returned_dtype == dtype
        assert result.max_ulp < 16


def test_flush_to_zero_is_refused():
    torch = pytest.importorskip("torch")
    if not torch.set_flush_denormal(True):
        pytest.skip("this CPU cannot flush subnormals")
    try:
        with pytest.raises(ValueError, match="flush-to-zero"):
            audit("exp", samples=100)
    finally:
        torch.set_flush_denormal(False)


def test_samples_are_seeded():
    first, again, other = (audit("erf", samples=3000, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.mean_ulp != other.mean_ulp
