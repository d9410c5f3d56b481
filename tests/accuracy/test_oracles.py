import math

import numpy as np
import pytest
from mpmath import mp, mpf

from vecmath.kernels import KERNELS
from vecmath_accuracy import Oracle, correctly_rounded, ulp_errors
from vecmath_accuracy.exact import Exact
from vecmath_accuracy.formats import BFLOAT16, FLOAT32, FLOAT64, widen
from vecmath_accuracy.oracles import ORACLES
from vecmath_accuracy.properties import differ
from vecmath_accuracy.sampling import Dice, arrange, random_inputs, special_inputs
from vecmath_accuracy.screening import check_screen, screen_of

INF, NAN = np.inf, np.nan

# As a textbook has them, with no care for range or cancellation: precision makes up for that.
TEXTBOOK = {
    "expm1": lambda x: mp.exp(x) - 1,
    "log1p": lambda x: mp.log(1 + x),
    "pow": lambda x, y: x**y,
    "rsqrt": lambda x: x**-0.5,
    "erfc": lambda x: 1 - mp.erf(x),
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "silu": lambda x: x / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log(1 + mp.exp(x)),
    "elu": lambda x: x if x > 0 else mp.exp(x) - 1,
    "gelu": lambda x: x / 2 * (1 + mp.erf(x / mp.sqrt(2))),
    "gelu_tanh": lambda x: x / 2 * (1 + mp.tanh(mp.sqrt(2 / mp.pi) * (x + mpf("0.044715") * x**3))),
    "mish": lambda x: x * mp.tanh(mp.log(1 + mp.exp(x))),
}


def test_every_kernel_has_an_oracle_with_a_screen():
    for name, kernel in KERNELS.items():
        assert ORACLES[name].arity == kernel.arity
        assert ORACLES[name].screen


@pytest.mark.parametrize("name", ORACLES)
def test_the_precision_is_enough(name):
    """3,000 bits and the plain formula change no value by as much as 2**-40 float64 ULP."""
    dice, oracle = Dice(3), ORACLES[name]
    x = np.concatenate([dice.scaled(-3, 5, 30), dice.scaled(-900, -3, 6), [2.0**-500, -20, 0.5]])
    if oracle.nan_below > -INF or oracle.arity == 2:
        x = np.abs(x)
    inputs = (x, dice.scaled(-3, 0, x.size))[: oracle.arity]
    with mp.workprec(3000):
        formula = TEXTBOOK.get(name) or getattr(mp, name)
        want = Exact.of([formula(*map(mpf, point)) for point in zip(*inputs, strict=True)])
    got = oracle.evaluate(*inputs)
    in_range = want.exponent > -1100
    np.testing.assert_array_equal(got.rounded(FLOAT64), want.rounded(FLOAT64))
    np.testing.assert_array_equal(got.exponent[in_range], want.exponent[in_range])
    assert np.abs((got.head - want.head) + (got.tail - want.tail))[in_range].max() < 2.0**-93


@pytest.mark.parametrize("name", ORACLES)
def test_the_screen_and_its_shortcuts_agree_with_mpmath(name):
    oracle = ORACLES[name]
    batches = [random_inputs(FLOAT32, oracle.arity, 400, Dice(4))]
    batches.append(special_inputs(FLOAT32, oracle.arity))
    if oracle.arity == 1:
        cuts = [oracle.nan_below, oracle.flat_below, oracle.flat_above, oracle.identity_above]
        cuts += [2.0**-12, -(2.0**-12), *(oracle.hard_inputs or list)()[:189]]
        batches.append((FLOAT32.step(FLOAT32.cast(cuts)[:, None], [-1, 0, 1]).ravel(),))
    inputs = arrange(FLOAT32, *batches)
    truth, screened = oracle.evaluate(*inputs), screen_of(oracle)(*inputs)
    check_screen(inputs, screened, truth)
    signed = ~np.isnan(screened)
    np.testing.assert_array_equal(np.signbit(screened[signed]), np.signbit(truth.head[signed]))


@pytest.mark.parametrize(
    ("name", "want"),
    [
        ("exp", [0, 0, 1, 1, INF, INF]),
        ("expm1", [-1, -1, -0.0, 0, INF, INF]),
        ("log", [NAN, NAN, -INF, -INF, 709.1962086421661, INF]),
        ("log1p", [NAN, NAN, -0.0, 0, 709.1962086421661, INF]),
        ("rsqrt", [NAN, NAN, -INF, INF, 1e-154, 0]),
        ("sin", [NAN, -0.4533964905016491, -0.0, 0, 0.4533964905016491, NAN]),
        ("tanh", [-1, -1, -0.0, 0, 1, 1]),
        ("erf", [-1, -1, -0.0, 0, 1, 1]),
        ("erfc", [2, 2, 1, 1, 0, 0]),
        ("sigmoid", [0, 0, 0.5, 0.5, 1, 1]),
        ("softplus", [0, 0, math.log(2), math.log(2), 1e308, INF]),
        ("elu", [-1, -1, -0.0, 0, 1e308, INF]),
        *[(name, [-0.0, -0.0, -0.0, 0, 1e308, INF]) for name in ("gelu", "gelu_tanh", "silu")],
        ("mish", [-0.0, -0.0, -0.0, 0, 1e308, INF]),
    ],
)
def test_limits_zeros_and_huge_arguments(name, want):
    got = correctly_rounded(name, [-INF, -1e308, -0.0, 0, 1e308, INF, NAN])
    assert not differ(got, np.float64([*want, NAN])).any(), got


def test_pow_follows_annex_f():
    x, y = map(widen, special_inputs(FLOAT32, 2))
    with np.errstate(all="ignore"):
        want = np.array([np.float_power(a, b) for a, b in zip(x, y, strict=True)])
        assert not differ(correctly_rounded("pow", x, y, dtype="f4"), want.astype("f4")).any()


def test_exact_results_and_true_ties_are_recognised():
    assert not ulp_errors("pow", [16, 3, 10], [0.25, 5, 22], actual=[2.0, 243, 1e22]).any()
    assert correctly_rounded("pow", np.float16([47, 49]), 2).tolist() == [2208, 2400]
    assert correctly_rounded("pow", np.float16([15, 13]), 3).tolist() == [3376, 2196]


@pytest.mark.parametrize("name", ["gelu", "silu", "gelu_tanh"])
def test_half_of_a_bfloat16_subnormal_is_no_tie(name):
    """x/2 is midway, but the term in x**2 pushes the true value up."""
    x = BFLOAT16.unrank([1, 3, 5, -2, -4, -6])
    assert BFLOAT16.rank(correctly_rounded(name, x)).tolist() == [1, 2, 3, -1, -2, -3]


def test_a_saturated_value_stays_in_the_lower_binade():
    below_one = np.float32(1 - 2.0**-24)
    for name, x in (("tanh", 1e30), ("erf", 1e30), ("sigmoid", 1e30), ("cos", 1e-300)):
        assert ulp_errors(name, x, actual=below_one) == pytest.approx(1)
        screened = screen_of(ORACLES[name])(np.float32([max(x, 1e-40)]))
        assert screened[0] < 1


def test_a_bare_mpmath_function_is_an_oracle():
    got = correctly_rounded(mp.asin, np.float32([-0.0, 0, 1, 2, NAN]))
    assert not differ(got, np.float32([-0.0, 0, math.pi / 2, NAN, NAN])).any()
    with pytest.raises(TypeError, match="must compute with mpmath"):
        Oracle(math.exp).evaluate(1.0)
    with pytest.raises(ValueError, match=r"no oracle for 'tahn'.*tanh"):
        correctly_rounded("tahn", 1.0)
