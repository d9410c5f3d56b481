import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from mpmath import mp, mpf

from vecmath_accuracy import assert_max_ulp, diff_ulps, ulp
from vecmath_accuracy.exact import Exact
from vecmath_accuracy.formats import FLOAT32, FORMATS, widen
from vecmath_accuracy.loops import float32_errors
from vecmath_accuracy.sampling import Dice, arrange, random_inputs, special_inputs

INF, NAN = np.inf, np.nan
LARGEST = float(np.finfo(np.float32).max)
every_format = pytest.mark.parametrize("fmt", FORMATS.values(), ids=FORMATS)


def finite_values(fmt, count):
    ranks = Dice(1).integers(-fmt.infinity_bits + 1, fmt.infinity_bits - 2, count)
    return fmt.unrank(np.concatenate([ranks, [0, 1, 2]]))


def test_ulp_follows_java():
    x = np.float32([0, -0.0, 1, -1, 1e-45, LARGEST, INF, -INF, NAN])
    want = np.float32([2.0**-149] * 2 + [2.0**-23] * 2 + [2.0**-149, 2.0**104, INF, INF, NAN])
    np.testing.assert_array_equal(ulp(x), want, strict=True)
    assert ulp(0.0) == 5e-324
    assert isinstance(ulp(np.float16(1)), np.float16)


@every_format
def test_ulp_is_the_gap_to_the_next_value(fmt):
    x = np.abs(finite_values(fmt, 2000))
    np.testing.assert_array_equal(widen(ulp(x)), widen(fmt.step(x, 1)) - widen(x))


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        (1, 1 + 2.0**-25, 0.25),
        (1, 1 - 2.0**-26, 0.25),  # in the binade of the unrounded value, not of 1
        (1 - 2.0**-24, 1, 0.5),
        (2.0**-149, 0, 1),
        (1, 0, 2.0**149),
        (0, 2.0**-140, 512),
        (-0.0, 0, 0),
        (NAN, NAN, 0),
        (NAN, 1, INF),
        (1, NAN, INF),
        (INF, NAN, INF),
        (INF, INF, 0),
        (INF, -INF, INF),
        (LARGEST, INF, INF),
        (INF, 1e300, 0),
        (-INF, -(2.0**128), 0),
        (-INF, 2.0**128, 2.0**25),
        (INF, LARGEST, 1),
        (INF, LARGEST + 2.0**103, 0.5),
        (LARGEST, 2.0**128, 1),
    ],
)
def test_both_measures_follow_the_definition(actual, expected, error):
    assert diff_ulps(np.float32(actual), float(expected)) == error
    assert diff_ulps(np.float32(actual), mpf(expected)) == error
    errors = np.empty(1)
    float32_errors(np.float32([actual]), np.float64([expected]), errors)
    assert errors[0] == error


def test_the_compiled_measure_agrees_with_the_general_one():
    dice = Dice(2)
    (x,) = arrange(FLOAT32, random_inputs(FLOAT32, 1, 9000, dice), special_inputs(FLOAT32, 1))
    truth = widen(x) * (1 + dice.scaled(-26, -20, x.size))
    for part in (slice(None), slice(1000, 2000)):  # with and without infinities and NaNs
        errors, exact = np.empty(x[part].size), Exact.of(truth[part])
        rounded, _, _ = float32_errors(x[part], truth[part], errors)
        np.testing.assert_array_equal(errors, exact.errors(x[part], FLOAT32))
        assert rounded == np.sum((exact.rounded(FLOAT32) == x[part]) | np.isnan(x[part]))


@every_format
def test_rounding_sees_the_last_bit_beside_a_midpoint(fmt):
    low = np.abs(finite_values(fmt, 200))
    high = fmt.step(low, 1)
    even = np.where(fmt.rank(low) % 2 == 0, widen(low), widen(high))
    with mp.workprec(400):
        middles = np.array([(mpf(float(a)) + float(b)) / 2 for a, b in zip(low, high, strict=True)])
        for nudge, want in ((-1, widen(low)), (0, even), (1, widen(high))):
            values = middles * (1 + nudge * mpf(2) ** -300)
            np.testing.assert_array_equal(widen(Exact.of(values).rounded(fmt)), want)
            np.testing.assert_array_equal(widen(Exact.of(-values).rounded(fmt)), -want)
        np.testing.assert_array_equal(diff_ulps(low, middles), 0.5)


def test_float64_errors_are_fractional_against_wider_values():
    want = float((Fraction(1, 3) - Fraction(1 / 3)) * 2**54)
    with mp.workprec(200):
        assert diff_ulps(1 / 3, mpf(1) / 3) == pytest.approx(want, abs=1e-12)
    assert diff_ulps(2.0**60, 2**60 + 64) == 0.25
    if np.finfo(np.longdouble).nmant > 52:
        assert diff_ulps(1 / 3, np.longdouble(1) / 3) == pytest.approx(want, abs=1e-3)


def test_a_failure_names_the_worst_element():
    actual = np.float32([[1, 2.5], [3.0000005, 4]])
    with pytest.raises(AssertionError) as failure:
        assert_max_ulp(actual, [[1, 2.5000003], [3, 4]], 1)
    for part in ("2 of 4", "2 ULP at index [1, 0]", "3.0000005 (0x1.800004p+1)", "3.0 (0x1.8p+1)"):
        assert part in str(failure.value)
    assert_max_ulp(actual, [[1, 2.5], [3, 4]], 2)


@pytest.mark.parametrize(
    ("actual", "expected"), [([1, NAN], [1, 2]), ([1e-30], [0]), ([], [[1.0], [2.0]])]
)
def test_the_assertion_can_fail(actual, expected):
    with pytest.raises(AssertionError):
        assert_max_ulp(np.float32(actual), expected, 1000)


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="not in int64"):
        diff_ulps(np.int64(1), 1.0)
    with pytest.raises(TypeError, match="complex"):
        diff_ulps(1.0, 1j)
    with pytest.raises(ValueError, match="max_ulps"):
        assert_max_ulp(1.0, 2.0, NAN)


def test_the_measure_needs_numpy_alone():
    code = (
        "import sys, vecmath_accuracy as a; a.assert_max_ulp(1.0, 1.0, 0);"
        "print({'mpmath', 'numba', 'scipy', 'ml_dtypes', 'matplotlib', 'tqdm'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
