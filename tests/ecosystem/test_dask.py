"""A cluster of worker processes on loopback gives the bits of a local run."""

import os

import numpy as np
import pytest
import xarray as xr
from ml_dtypes import bfloat16

import vecmath
from tests.ecosystem.support import gate
from tests.recurrence.support import PROGRAMS, normal, shared_model
from tests.support import FLOATS, assert_same_bits, varied

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

X, Y = np.random.default_rng(0).normal(size=(2, 23, 101)).astype(np.float32)


@pytest.fixture(scope="module", autouse=True)
def client():
    with distributed.Client(
        n_workers=2, threads_per_worker=2, processes=True, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


def by_rows(array):
    return da.from_array(array, chunks=(5, -1))


def test_blocks_run_in_other_processes_with_one_vecmath_thread():
    def report(block):
        return np.array([[os.getpid(), vecmath.get_num_threads()]])

    processes, threads = by_rows(X).map_blocks(report, chunks=(1, 2), dtype=int).compute().T
    assert os.getpid() not in processes
    assert set(threads) == {1}


@pytest.mark.parametrize("dtype", [*FLOATS, bfloat16])
def test_ufuncs_are_lazy(dtype):
    x = varied(dtype, 5000).reshape(50, 100)
    lazy = vecmath.gelu(da.from_array(x, chunks=(17, 33)))
    assert isinstance(lazy, da.Array) and lazy.dtype == dtype
    assert_same_bits(lazy.compute(), vecmath.gelu(x))


def test_two_arguments_and_conversions():
    lazy = vecmath.to_bfloat16(vecmath.pow(abs(by_rows(X)), Y[0]))
    assert isinstance(lazy, da.Array)
    assert_same_bits(lazy.compute(), vecmath.to_bfloat16(vecmath.pow(abs(X), Y[0])))


def test_xarray_stays_lazy_and_labelled():
    field = xr.DataArray(X, {"station": np.arange(23) * 10}, ("station", "time"), name="level")
    chunked = field.chunk(station=5)
    softmax = xr.apply_ufunc(
        vecmath.softmax,
        chunked,
        input_core_dims=[["time"]],
        output_core_dims=[["time"]],
        dask="parallelized",
    )
    for lazy, expected in [(vecmath.gelu(chunked), vecmath.gelu(X)), (softmax, vecmath.softmax(X))]:
        assert isinstance(lazy.data, da.Array)
        xr.testing.assert_identical(lazy.compute(), field.copy(data=expected))


def in_main():
    """As a script or a notebook defines it: workers cannot import it."""
    namespace = {"__name__": "__main__", "vecmath": vecmath}
    exec("@vecmath.fuse\ndef product(x, y):\n    return vecmath.silu(x) * y", namespace)
    return namespace["product"]


def closure(scale):
    return vecmath.fuse(lambda x, y: vecmath.softmax(x * scale + y))


@pytest.mark.parametrize("fused", [gate, in_main(), closure(0.5), closure(3.0)])
def test_fused_functions_go_through_map_blocks(fused):
    assert_same_bits(da.map_blocks(fused, by_rows(X), by_rows(Y)).compute(), fused(X, Y))


def test_a_function_sent_by_value_is_traced_once_in_each_worker():
    @vecmath.fuse
    def stamped(x):
        return x * 0 + int.from_bytes(os.urandom(3))

    stamps = da.zeros(20, chunks=2).map_blocks(stamped, meta=np.empty(0)).compute()
    assert len(set(stamps)) <= 2


def test_a_recurrence_over_a_batch_in_chunks():
    model, x = shared_model("network"), normal(PROGRAMS["network"], "inputs", (30, 23))["x"]
    lazy = da.from_array(x, chunks=(-1, (1, 5, 17), -1)).map_blocks(
        lambda block: model.run({"x": block})[0]["y"], chunks=(30, (1, 5, 17), 37), dtype=x.dtype
    )
    assert_same_bits(lazy.compute(), model.run({"x": x})[0]["y"])
