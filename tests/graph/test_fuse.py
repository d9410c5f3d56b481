"""What `fuse` traces, and how it treats arrays and scalars."""

import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_dtypes import bfloat16

import vecmath
from tests.graph.support import assert_identical, normal
from tests.support import varied
from vecmath.kernels import KERNELS


def gate(x, y, bias):
    return vecmath.tanh(x + bias) * vecmath.sigmoid(y)


def assert_like_unfused(function, *arguments, fused=None):
    with np.errstate(all="ignore"):
        expected = function(*arguments)
    actual = (fused or vecmath.fuse(function))(*arguments)
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for position, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        try:
            assert_identical(ours, theirs)
        except AssertionError as error:
            error.add_note(f"in output {position}")
            raise


@pytest.fixture(scope="module")
def fused_gate():
    return vecmath.fuse(gate)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", sorted(KERNELS))
def test_each_function_has_the_bits_of_its_ufunc(name, dtype):
    function = getattr(vecmath, name)
    arguments = [varied(dtype, 1001, seed) for seed in range(function.nin)]
    assert_like_unfused(lambda *xs: function(*xs), *arguments)


def test_numpy_ufuncs_stand_for_ours():
    x, names = varied(np.float32, 300), ["exp", "log", "tanh", "sin", "log1p"]
    results = vecmath.fuse(lambda x: tuple(getattr(np, name)(x) for name in names))(x)
    for name, result in zip(names, results, strict=True):
        assert_identical(result, getattr(vecmath, name)(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_operators_round_as_in_numpy(dtype):
    def arithmetic(x, y):
        return x + y, x - y, x * y + x, x / y, -x, +x, abs(x), 2 - x, 0.1 / x, x**2, np.sqrt(x)

    assert_like_unfused(arithmetic, varied(dtype, 999, 0), varied(dtype, 999, 1))


def test_comparisons_and_logic():
    def logic(x, y):
        relations = [getattr(operator, name)(x, y) for name in "lt le gt ge eq ne".split()]
        a, b = x > 0, y < 1
        return *relations, a & b, a | b, a ^ b, ~a, np.isnan(x), np.logical_and(x, y)

    assert_like_unfused(logic, varied(np.float32, 2000, 0), varied(np.float32, 2000, 1))


def test_where_clip_maximum_and_minimum_carry_nan():
    def choose(x, y, mask):
        return np.where(mask, x, 0.5), np.clip(x, -1, 2), np.maximum(x, y), np.minimum(x, y)

    x, y = varied(np.float32, 999, 0), varied(np.float32, 999, 1)
    with np.errstate(invalid="ignore"):
        expected = choose(x, y, y > 0)
    for ours, theirs in zip(vecmath.fuse(choose)(x, y, y > 0), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_astype_really_rounds():
    def convert(x):
        narrow = x.astype(np.float16)
        return (
            narrow,
            narrow.astype(np.float64),
            x.astype("f4") + x,
            x.astype(np.int32),
            x.astype(bool),
        )

    assert_like_unfused(convert, np.append(normal(99, np.float64, scale=50), 0))


def test_astype_rounds_once():
    x = np.array([1 + 2.0**-11 + 2.0**-30, 1 + 2.0**-8 + 2.0**-30])
    half, brain = vecmath.fuse(lambda x: (x.astype(np.float16), x.astype(bfloat16)))(x)
    assert (half.view(np.uint16)[0], brain.view(np.uint16)[1]) == (0x3C01, 0x3F81)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("f4", "f8"),
        ("f2", "f4"),
        ("f4", "i4"),
        ("f4", "?"),
        ("i4", "i8"),
        ("i1", "f4"),
        ("u1", "f4"),
    ],
)
def test_arrays_promote_as_in_numpy(first, second):
    x, y = (abs(normal(40, seed=k, scale=9)).astype(t) for k, t in enumerate((first, second)))
    assert_like_unfused(lambda x, y: (x + y, x * y, x / y, x < y), x, y)


@pytest.mark.parametrize("scalar", [0.1, 3, True, np.float64(0.1), np.array(0.1)], ids=repr)
def test_python_scalars_are_weak_and_numpy_scalars_are_not(scalar):
    assert_like_unfused(lambda x, s: (x * s, x + scalar * 1), normal(40), scalar)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_16_bit_arrays_compute_in_float32_and_round_once(dtype, fused_gate):
    arguments = [normal(500, dtype, seed) for seed in range(3)]
    expected = gate(*(x.astype(np.float32) for x in arguments)).astype(dtype)
    assert_identical(fused_gate(*arguments), expected)


@pytest.mark.parametrize(
    "shapes",
    [
        [(5, 37), (5, 37), (37,)],
        [(5, 1), (1, 37), ()],
        [(3, 1, 20), (4, 1), (3, 4, 1)],
        [(1, 1), (1,), (1,)],
        [(), (), ()],
        [(0, 37), (1, 37), (37,)],
        [(4, 0), (4, 1), (0,)],
    ],
    ids=str,
)
def test_broadcasting(shapes, fused_gate):
    arguments = [normal(shape, seed=seed) for seed, shape in enumerate(shapes)]
    assert_like_unfused(gate, *arguments, fused=fused_gate)


def unaligned(x):
    copy = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


VIEWS = {
    "every second": lambda x: x[:, ::2],
    "reversed": lambda x: x[::-1, ::-1],
    "transposed": lambda x: x.T,
    "short rows": lambda x: x[:, 3:8],
    "column": lambda x: x[:, 5],
    "repeated": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "unaligned": unaligned,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides(view, fused_gate):
    x, y = view(normal((41, 70))), view(normal((41, 70), seed=1))
    assert_like_unfused(gate, x, np.array(y, np.float32, order="C"), y, fused=fused_gate)


def test_outputs_of_several_shapes_and_repeated_ones():
    def several(x, row):
        total = x + row
        return total, row * 2, total, x

    x, row = normal((6, 19)), normal(19, seed=1)
    assert_like_unfused(several, x, row)
    first, _, third, fourth = vecmath.fuse(several)(x, row)
    assert not np.shares_memory(first, third)
    assert not np.shares_memory(fourth, x)


def test_out_is_filled_and_returned():
    fused, x = vecmath.fuse(lambda x: (x + 1, x * 2)), normal((7, 20))
    whole = np.zeros((7, 40), np.float32)
    out = whole[:, ::2]
    first, second = fused(x, out=(out, None))
    assert first is out
    assert_identical(first, x + 1)
    assert_identical(second, x * 2)
    assert not whole[:, 1::2].any()


def test_out_may_be_an_input():
    x = np.ones(1000, np.float32)
    vecmath.fuse(lambda x: x - x * 0.001)(x, out=x)
    assert_identical(x, np.full(1000, 0.999, np.float32))


OVERLAPS = {
    "same": lambda a: (a, a),
    "ahead": lambda a: (a[:-1], a[1:]),
    "behind": lambda a: (a[1:], a[:-1]),
    "shifted in the row": lambda a: (a[:, :-1], a[:, 1:]),
    "reversed": lambda a: (a, a[::-1]),
    "transposed": lambda a: (a, a.T),
}


def centred_on_first_row(x, row):
    return x - x.max(axis=0, keepdims=True) + row


@pytest.fixture(scope="module")
def fused_centred():
    return vecmath.fuse(centred_on_first_row)


@pytest.mark.parametrize("overlap", OVERLAPS.values(), ids=OVERLAPS)
def test_out_may_overlap_any_input(overlap, fused_centred, fused_gate):
    x, out = overlap(normal((150, 150)))
    expected = centred_on_first_row(x, x[0])
    assert_identical(fused_centred(x, x[0], out=out), expected)
    expected = gate(x, x, x[0])
    assert_identical(fused_gate(x, x, x[0], out=out), expected)


def test_outputs_may_swap_their_inputs():
    x, y = normal((9, 300)), normal((9, 300), seed=1)
    function = lambda x, y: (y + 1, x - y.max(axis=-1, keepdims=True))  # noqa: E731
    expected = function(x, y)
    vecmath.fuse(function)(x, y, out=(x, y))
    assert_identical(np.stack([x, y]), np.stack(expected))


def test_new_sizes_and_scalars_do_not_recompile():
    def function(x, row, scale):
        z = x * scale + row
        return z / abs(z).max(axis=-1, keepdims=True)

    fused = vecmath.fuse(function)
    for rows, columns, scale in [(3, 40, 0.5), (70, 333, 2.0), (9, 5000, -1.25), (300, 3, 0.0)]:
        assert_like_unfused(function, normal((rows, columns)), normal(columns), scale, fused=fused)
    assert len(fused.signatures) == 1
    fused(normal((3, 40), np.float64), normal(40), 0.5)
    assert len(fused.signatures) == 2


def test_prepare_compiles_and_writes_nothing():
    fused, x, out = vecmath.fuse(lambda x: x + 1), normal(50), np.zeros(50, np.float32)
    fused.prepare(x, out=out)
    assert (len(fused.signatures), out.any()) == (1, False)
    assert_identical(fused(x, out=out), x + 1)
    assert len(fused.signatures) == 1


def test_a_captured_scalar_is_read_when_traced():
    scale = 2.0
    fused, x = vecmath.fuse(lambda x: x * scale), normal(9)
    fused(x)
    scale = 3.0
    assert_identical(fused(x), x * 2)


def test_a_fused_function_may_call_another(fused_gate):
    x = normal(33)
    assert_identical(vecmath.fuse(lambda x: fused_gate(x, -x, 1.0) * x)(x), gate(x, -x, 1.0) * x)


def test_name_and_docstring_are_kept():
    fused = vecmath.fuse(np.testing.assert_equal)
    assert (fused.__name__, fused.__doc__) == ("assert_equal", np.testing.assert_equal.__doc__)


def test_python_threads_may_share_a_function():
    def function(x):
        return x - x.max(axis=0, keepdims=True) * x.min(axis=1, keepdims=True)

    fused, inputs = vecmath.fuse(function), [normal((200, 300 + k % 2), seed=k) for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for x, result in zip(inputs, pool.map(fused, inputs), strict=True):
            assert_identical(result, function(x))


def test_discarded_lanes_raise_no_floating_point_error():
    x = np.array([0, 4], np.float32)
    with np.errstate(all="raise"):
        assert list(vecmath.fuse(lambda x: np.where(x > 0, 1 / x, 0))(x)) == [0, 0.25]
