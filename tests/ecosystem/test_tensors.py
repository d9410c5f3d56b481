"""The routes that docs/ecosystem.md gives for pandas, PyTorch and JAX."""

import numpy as np
import pandas as pd
import pytest
from ml_dtypes import bfloat16

import vecmath
from tests.support import assert_same_bits

X = np.random.default_rng(0).normal(size=(6, 50)).astype(np.float32)
product = vecmath.fuse(lambda x, y: x * y)


def test_pandas_labels_align_in_a_ufunc_and_are_ignored_by_fuse():
    a, b = pd.Series([2.0, 3.0], ["p", "q"]), pd.Series([1.0, 2.0], ["q", "p"])
    pd.testing.assert_series_equal(vecmath.pow(a, b), pd.Series([4.0, 3.0], ["p", "q"]))
    assert product(a, b).tolist() == [2, 6]
    assert type(product(a, b)) is type(vecmath.softmax(a.to_frame())) is np.ndarray


def test_pandas_missing_values_stay_missing():
    result = vecmath.exp(pd.Series([0, None], dtype="Float32"))
    pd.testing.assert_series_equal(result, pd.Series([1, None], dtype="Float32"))


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_torch_in_and_out_without_a_copy(name):
    torch = pytest.importorskip("torch")
    tensor, is_bfloat16 = torch.tensor(X).to(getattr(torch, name)).T, name == "bfloat16"
    array = tensor.view(torch.int16).numpy().view(bfloat16) if is_bfloat16 else tensor.numpy()
    assert array.ctypes.data == tensor.data_ptr()

    result = vecmath.gelu(array)
    back = torch.from_numpy(result.view(np.int16) if is_bfloat16 else result).view(tensor.dtype)
    assert back.data_ptr() == result.ctypes.data
    assert_same_bits(back.double().numpy().astype(name), vecmath.gelu(X.T.astype(name)))

    vecmath.gelu(array, out=array)
    assert torch.equal(tensor, back)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
def test_jax_in_and_out_without_a_copy(dtype):
    jax = pytest.importorskip("jax")
    cpu = jax.devices("cpu")[0]
    tensor = jax.device_put(X.astype(dtype), cpu)
    array = np.asarray(tensor)
    assert array.ctypes.data == tensor.unsafe_buffer_pointer()

    memory = np.empty(array.nbytes + 64, np.uint8)
    out = np.ndarray(array.shape, dtype, memory, -memory.ctypes.data % 64)
    back = jax.device_put(vecmath.gelu(array, out=out), cpu, may_alias=True)
    assert back.unsafe_buffer_pointer() == out.ctypes.data
    assert_same_bits(back, vecmath.gelu(X.astype(dtype)))
