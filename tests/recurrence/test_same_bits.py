"""A sequence's result depends on that sequence alone."""

import hashlib
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vecmath
from tests.recurrence.random_programs import random_program
from tests.recurrence.support import (
    PROGRAMS,
    assert_same_however_it_runs,
    assert_same_results,
    by_name,
    each,
    normal,
    shared_model,
)
from tests.support import bits, run_python
from vecmath.simd.jit import host_target


def test_whole_chunked_stepped_and_batched(name):
    inputs = normal(PROGRAMS[name], "inputs", (300, 19))
    inputs["x"][100, 3] = np.nan
    assert_same_however_it_runs(shared_model(name), PROGRAMS[name], inputs)


def test_thread_count(name, set_threads):
    model, inputs = shared_model(name), normal(PROGRAMS[name], "inputs", (2000, 37))
    lengths = np.random.default_rng(0).integers(0, 2001, 37)
    for options in ({}, {"lengths": lengths, "reverse": True}):
        set_threads(1)
        alone = model.run(inputs, **options)
        for threads in (2, 5):
            set_threads(threads)
            assert_same_results(model.run(inputs, **options), alone)


def test_many_threads_share_one_new_model():
    program = PROGRAMS["network"]
    model = vecmath.Recurrence(**program).bind(**normal(program, "weights"))

    def work(model, seed):
        inputs = normal(program, "inputs", (500, 1 + seed % 5), seed=seed)
        outputs, state = model.run(inputs)
        for t in range(50):
            _, state = model.step(each(inputs, t), state)
        return outputs, state

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(work, [model] * 32, range(32)))
    for seed, result in enumerate(results):
        assert_same_results(result, work(shared_model("network"), seed))


def digests():
    programs = [*PROGRAMS.values(), random_program(0, exact=True), random_program(0, exact=False)]
    found = []
    for program, dtype in zip([*programs, programs[0]], "ffffd", strict=True):
        model = vecmath.Recurrence(**program).bind(**normal(program, "weights"))
        outputs, state = model.run(normal(program, "inputs", (40, 3), dtype))
        tensors = by_name(program, outputs) | state
        found += [hashlib.sha256(bits(x).tobytes()).hexdigest() for x in tensors.values()]
    return found


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86-64")
def test_every_target_that_this_machine_runs():
    expected = digests()
    code = "from tests.recurrence.test_same_bits import digests; print(*digests())"
    for cpu in ["generic", "haswell"] if host_target().name == "avx512" else ["generic"]:
        assert run_python(code, NUMBA_CPU_NAME=cpu).split() == expected
