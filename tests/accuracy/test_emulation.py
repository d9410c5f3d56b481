import re

import numpy as np
import pytest

import vecmath
from vecmath.functions import UFUNC_NAMES
from vecmath.runtime.environment import default_mode
from vecmath.simd import FLOAT32, Table
from vecmath.simd.loop import emit_loop
from vecmath.simd.native import FLAG, POINTER, VOID, WORD, Module
from vecmath.simd.targets import AVX2, NEON
from vecmath.simd.trace import Trace
from vecmath_accuracy import emulation
from vecmath_accuracy.cli import main
from vecmath_accuracy.emulation import emit_for_arm, loops, run_on_arm
from vecmath_accuracy.emulator import Emulated, assembly, find_programs


@pytest.fixture
def qemu():
    try:
        find_programs()
    except FileNotFoundError as missing:
        pytest.skip(str(missing))


@pytest.mark.parametrize("name", UFUNC_NAMES)
def test_arm_gets_vector_code_with_no_library_call(name):
    for loop in loops([name], ["float32", "float64"]):
        text = assembly(emit_for_arm(loop.trace()).module)
        assert re.search(r"\bq\d+\b", text)
        assert not re.findall(r"\tbl\t(?!vecmath_).*", text)
        assert not re.findall(r"\t(?:f(?!mov)\w+|[su]cvtf)\t[hsdwx]\d.*", text)


def test_the_command_finds_the_same_bits(qemu, capsys):
    assert main(["emulate", "tanh", "pow", "to_float16", "--inputs", "2000"]) == 0
    assert capsys.readouterr().out.count("ok, the same bits") == 12


def test_one_wrong_bit_at_one_edge_is_caught(qemu, monkeypatch, capsys):
    edge = emulation.KERNELS["tanh"].edges("float32")[-3]

    def planted(kernel, arity, dtype, target):
        def function(x):
            return (kernel(x).bits ^ x.equals(edge).astype(np.int32)).view(dtype)

        return Trace.of(function, [dtype])

    monkeypatch.setattr(emulation, "function_trace", planted)
    assert main(["emulate", "tanh", "--dtype", "float32", "--inputs", "1"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED, 2 of" in printed
    assert f"at {edge.hex()} " in printed


def test_missing_programs_are_named_in_one_line(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["emulate"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "aarch64-linux-gnu-ld" in line
    assert "qemu-aarch64-static" in line


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["sinh"], "unknown function"), (["--inputs", "0"], "at least 1")]
)
def test_wrong_calls(qemu, arguments, cause, capsys):
    assert main(["emulate", *arguments]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("rows", [2, 4, 8, 16, 32])
@pytest.mark.parametrize(
    ("entry", "index"), [("i4", "i4"), ("i4", "i8"), ("i8", "i4"), ("i8", "i8")]
)
def test_table_rows(qemu, rows, entry, index):
    rng = np.random.default_rng(rows)
    values = np.frombuffer(rng.bytes(rows * 3 * int(entry[1])), entry).reshape(rows, 3)
    indices = np.frombuffer(rng.bytes(2400), index)

    def mix(a, b, c):
        return (a - b) ^ c

    trace = Trace.of(lambda k: mix(*Table(values).row(k)), [indices.dtype])
    np.testing.assert_array_equal(run_on_arm(trace, indices), mix(*values[indices % rows].T))


def test_arms_floating_point_mode_is_ignored_and_kept(qemu):
    module = Module("mode", NEON)
    loop = emit_loop(module, emulation.KERNELS["exp"].trace(FLOAT32))
    with module.function("caller", [POINTER] * 4 + [WORD]) as code:
        x, guarded, unguarded, registers, count = code.parameters
        for k, name in enumerate(("fpcr", "fpsr")):
            code.intrinsic(f"llvm.aarch64.set.{name}", VOID, registers.word(k).load().value)
        with default_mode(code):
            code.call(loop, x, guarded, count, FLAG(0))
        for k, name in enumerate(("fpcr", "fpsr")):
            registers.word(2 + k).store(code.intrinsic(f"llvm.aarch64.get.{name}", WORD))
        code.call(loop, x, unguarded, count, FLAG(0))
    flush_and_round_up, divided_by_zero = 1 << 24 | 1 << 22, 2
    registers = np.array([flush_and_round_up, divided_by_zero, 0, 0])
    x = np.linspace(-103, 100, 64, dtype=np.float32)
    guarded, unguarded = np.zeros((2, x.size), np.float32)
    Emulated(code)(x, guarded, unguarded, registers, x.size)
    np.testing.assert_array_equal(guarded, vecmath.exp(x))
    assert unguarded[0] != guarded[0] > 0
    assert registers[2:].tolist() == [flush_and_round_up, divided_by_zero]


def test_a_library_call_does_not_link(qemu):
    with Module("calls", NEON).function("f", [POINTER]) as code:
        code.intrinsic("expf", VOID)
    with pytest.raises(RuntimeError, match="expf"):
        Emulated(code)


def test_a_module_for_another_target_is_refused():
    with pytest.raises(ValueError, match="not for NEON"):
        assembly(Module("other", AVX2))
