"""Python threads, process pools and long lives, with all the interfaces at once."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import vecmath
from tests.ecosystem.support import gate
from tests.recurrence.support import shared_model
from tests.support import run_python


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_sixteen_threads_and_then_pools():
    printed = run_python(
        """
        import multiprocessing, threading, numpy as np, vecmath
        from concurrent.futures import ThreadPoolExecutor
        from tests.ecosystem.support import CALLS, digest
        from tests.recurrence.support import shared_model
        x = np.random.default_rng(0).normal(size=(300, 67, 5)).astype(np.float32)
        shared_model("network")
        names, barrier = [*CALLS], threading.Barrier(16)
        def mixed(thread):
            barrier.wait()
            order = (names * 4)[thread % 4 :]
            return {(name, digest(name, x)) for name in order}
        together = set().union(*ThreadPoolExecutor(16).map(mixed, range(16)))
        pooled = []
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                digests = pool.starmap_async(digest, [(name, x) for name in names]).get(200)
                pooled.append(set(zip(names, digests)))
        vecmath.set_num_threads(1)
        alone = {(name, digest(name, x)) for name in names}
        print([results == alone for results in (together, *pooled)])
        """,
        VECMATH_NUM_THREADS="3",
    )
    assert printed == "[True, True, True]"


@pytest.mark.parametrize(
    "call",
    [
        lambda x: vecmath.tanh(x),
        lambda x: gate(x, x),
        lambda x: shared_model("network").step({"x": x}),
    ],
    ids=["ufunc", "fuse", "step"],
)
def test_calls_keep_no_memory(call):
    x = np.ones(5, np.float32)
    call(x)
    tracemalloc.start()
    try:
        for _ in range(10_000):
            call(x.copy())
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 50_000
