import os
import sys
import threading

import numpy as np
import pytest

import vecmath
from tests.support import run_python

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PRINT_COUNT = "import vecmath; print(vecmath.get_num_threads())"


@pytest.mark.parametrize(
    ("environment", "count"),
    [
        ({"VECMATH_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, "3"),
        ({"VECMATH_NUM_THREADS": "", "OMP_NUM_THREADS": "5,2"}, "5"),
    ],
)
def test_default_from_the_environment(environment, count):
    assert run_python(PRINT_COUNT, **environment) == count


@on_linux
def test_default_from_the_affinity():
    pin = "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}); "
    assert run_python(pin + PRINT_COUNT, OMP_NUM_THREADS="many") == "1"


def test_bad_counts_are_refused():
    failure = run_python(PRINT_COUNT, check=False, VECMATH_NUM_THREADS="two")
    assert "VECMATH_NUM_THREADS must be from 1 to 1024, not 'two'" in failure.stderr
    with pytest.raises(ValueError, match="from 1 to 1024, not 0"):
        vecmath.set_num_threads(0)
    with pytest.raises(TypeError):
        vecmath.set_num_threads(1.5)


@on_linux
def test_workers_start_on_demand_and_then_sleep():
    printed = run_python(
        """
        import os, time, numpy as np
        before = set(os.listdir("/proc/self/task"))
        workers = lambda: set(os.listdir("/proc/self/task")) - before
        state = lambda task: open(f"/proc/self/task/{task}/stat").read().rpartition(")")[2][1]
        import vecmath
        vecmath.tanh(np.ones(1000))
        print(len(workers()))
        vecmath.tanh(np.ones(1 << 22))
        for _ in range(1000):
            time.sleep(0.02)
            if all(state(task) == "S" for task in workers()):
                break
        print(*map(state, workers()))
        """,
        VECMATH_NUM_THREADS="3",
    )
    assert printed.split() == ["0", "S", "S"]


def test_the_gil_is_released(set_threads):
    set_threads(1)
    x, out = np.ones(1 << 23), np.zeros(1 << 23)
    vecmath.erf(x[:1])
    for _ in range(50):
        out[:] = 0
        call = threading.Thread(target=vecmath.erf, args=(x, out))
        call.start()
        while call.is_alive():
            if out[0] and not out[-1]:
                return call.join()
    pytest.fail("this thread never ran during a call")


def test_many_python_threads_with_first_calls():
    printed = run_python(
        """
        import threading, numpy as np, vecmath
        from concurrent.futures import ThreadPoolExecutor
        x = np.linspace(-9, 9, 400_000, dtype=np.float32)
        names = ["exp", "tanh", "erf", "gelu"] * 4
        barrier = threading.Barrier(len(names))
        def calls(name):
            barrier.wait()
            return {hash(getattr(vecmath, name)(x).tobytes()) for _ in range(20)}
        together = list(ThreadPoolExecutor(len(names)).map(calls, names))
        vecmath.set_num_threads(1)
        print(together == [{hash(getattr(vecmath, name)(x).tobytes())} for name in names])
        """,
        VECMATH_NUM_THREADS="3",
    )
    assert printed == "True"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_while_other_threads_compile_and_compute():
    printed = run_python(
        """
        import os, signal, threading, time, numpy as np, vecmath
        x = np.linspace(-9, 9, 2_000_000, dtype=np.float32)
        expected = vecmath.tanh(x)
        def busy():
            for name in ("exp", "gelu", "sigmoid"):
                for _ in range(20):
                    getattr(vecmath, name)(x)
        threading.Thread(target=busy).start()
        children = []
        for _ in range(5):
            time.sleep(0.03)
            if (child := os.fork()) == 0:
                signal.alarm(100)
                os._exit(not ((vecmath.tanh(x) == expected).all() and vecmath.erf(0.0) == 0))
            children.append(child)
        print([os.waitpid(child, 0)[1] for child in children])
        """,
        VECMATH_NUM_THREADS="2",
    )
    assert printed == "[0, 0, 0, 0, 0]"


def test_calls_at_exit():
    printed = run_python(
        """
        import atexit, threading, numpy as np, vecmath
        x = np.zeros(1 << 21)
        tanh = vecmath.tanh
        def forever():
            while True:
                tanh(x)
        tanh(x)
        threading.Thread(target=forever, daemon=True).start()
        atexit.register(lambda: print(vecmath.exp(x).sum()))
        """,
        VECMATH_NUM_THREADS="2",
    )
    assert float(printed) == 1 << 21


def test_the_very_first_call_may_be_at_exit():
    assert (
        run_python("import atexit, vecmath; atexit.register(lambda: print(vecmath.exp(0)))")
        == "1.0"
    )
