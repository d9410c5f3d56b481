"""Memory and interrupts, each in a process of its own."""

import sys

import pytest

from tests.support import run_python


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_nothing_outside_an_array_is_touched():
    printed = run_python("""
        from tests.recurrence.support import PROGRAMS, assert_same_results, normal, shared_model
        from tests.support import guarded
        for name, program in PROGRAMS.items():
            model = shared_model(name)
            for steps, batch in [((), ()), ((), (3,)), ((1,), ()), ((67,), ()), ((5,), (21,))]:
                plain = normal(program, "inputs", steps + batch), normal(program, "update", batch)
                for at_end in (True, False):
                    fenced = [{k: guarded(x, at_end) for k, x in d.items()} for d in plain]
                    call = model.run if steps else model.step
                    for options in [{}, {"reverse": True}] if steps else [{}]:
                        assert_same_results(call(*fenced, **options), call(*plain, **options))
        print("untouched")
    """)
    assert printed == "untouched"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_steps():
    """Keeping the input's projection for every step would take 400 MB."""
    printed = run_python("""
        import pathlib, re, numpy as np, vecmath
        def peak_megabytes():  # getrusage would give the parent's peak, if that is higher
            status = pathlib.Path("/proc/self/status").read_text()
            return int(re.search(r"VmHWM:\\s*([0-9]+)", status)[1]) / 1000
        model = vecmath.Recurrence(
            index={"c": 256, "i": 2},
            inputs=["x[i]"],
            weights=["W[c,i]"],
            update=["h[c] = h[c]/2 + tanh(sum(i, W[c,i]*x[i]))"],
            readout="y = sum(c, h[c])",
        ).bind(W=np.ones((256, 2), "f"))
        x = np.ones((400_000, 2), "f")
        model.run({"x": x[:1000]})
        before = peak_megabytes()
        model.run({"x": x})
        for _ in range(30_000):
            model.step({"x": x[0]})
        print(peak_megabytes() - before)
    """)
    assert float(printed) < 20


def test_ctrl_c_stops_a_long_run_and_the_next_one_works():
    """Left alone, each of these runs would take many minutes."""
    printed = run_python("""
        import _thread, signal, threading, time, numpy as np, vecmath
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = vecmath.Recurrence(
            index={"c": 1 << 20},
            inputs=["x"],
            update=["h[c] = tanh(h[c] + x)"],
            readout="y = h[0]",
        ).bind()
        for batch in [(), (4,)]:
            x = np.ones((2_000_000, *batch), "f")
            expected, _ = model.run({"x": x[:2]})
            start = time.monotonic()
            try:
                threading.Timer(0.1, _thread.interrupt_main).start()
                model.run({"x": x})
            except KeyboardInterrupt:
                print(time.monotonic() - start < 20, (model.run({"x": x[:2]})[0] == expected).all())
    """)
    assert printed.split() == ["True"] * 4
