"""Machine code from Numba's JIT engine. Every use of that engine's internals is in this file.

We hand the engine finished vector IR. That skips Numba's type inference and the loading of its
library, which would double the time to a first result, and its optimiser, which only undoes the
interleaving.
"""

from __future__ import annotations

import ctypes
import functools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import llvmlite.binding as llvm
from numba import config
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler_lock import global_compiler_lock

from .native import Function, Module
from .targets import Target, choose_target

compiler_lock = global_compiler_lock
"""Re-entrant, and shared with Numba: LLVM's context serves one thread at a time."""

if hasattr(os, "register_at_fork"):
    # A child must not inherit a compilation that another thread had half done.
    os.register_at_fork(
        before=compiler_lock._lock.acquire,
        after_in_parent=compiler_lock._lock.release,
        after_in_child=compiler_lock._lock.release,
    )


def optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    """The few passes that our IR needs: variables to registers, and tidy branches."""
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0))
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, builder)


def ir_text(module: Module) -> str:
    # LLVM would otherwise split 512-bit vectors on CPUs that it tunes for 256.
    return str(module.ir).replace(
        " noinline nounwind", ' noinline nounwind "min-legal-vector-width"="512"'
    )


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        module.triple = llvm.get_process_triple()

    def _optimize_final_module(self) -> None:
        optimise(self._final_module, self._codegen._tm)


class _Engine(JITCPUCodegen):
    _library_class = _Library

    def _customize_tm_options(self, options: dict[str, Any]) -> None:
        super()._customize_tm_options(options)
        options["opt"] = 3  # NUMBA_OPT is for debugging the user's own code

    def _customize_tm_features(self) -> str:
        features = super()._customize_tm_features()
        if config.CPU_NAME is None or config.CPU_FEATURES is not None:
            return features
        # A name alone: take what that CPU has and this one does not lack.
        return ",".join(feature for feature in features.split(",") if feature.startswith("-"))


@functools.cache
def _engine() -> _Engine:
    engine = _Engine("vecmath")
    # Worker threads may still be in its code while the interpreter shuts down.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))
    return engine


def _usable_features() -> set[str]:
    """The x86 features that LLVM may use, given NUMBA_CPU_NAME and NUMBA_CPU_FEATURES.

    A name implies features, and one feature implies or excludes others. Only LLVM knows how, so
    we read the instructions that it picks.
    """
    probe = llvm.parse_assembly("""
        define void @probe(ptr %a, ptr %b, ptr %c, ptr %d) "min-legal-vector-width"="512" {
          %x = load <8 x float>, ptr %a
          %fused = call <8 x float> @llvm.fma.v8f32(<8 x float> %x, <8 x float> %x, <8 x float> %x)
          %half = fptrunc <8 x float> %fused to <8 x half>
          store <8 x half> %half, ptr %a
          %words = load <32 x i16>, ptr %b
          %product = mul <32 x i16> %words, %words
          store <32 x i16> %product, ptr %b
          %longs = load <4 x i64>, ptr %c
          %floats = sitofp <4 x i64> %longs to <4 x double>
          store <4 x double> %floats, ptr %c
          ret void
        }""")
    assembly = _engine()._tm.emit_assembly(probe)
    evidence = {
        r"vfmadd\d+ps": {"fma"},
        r"vcvtps2ph": {"f16c"},
        r"vpmullw.*[yz]mm": {"avx", "avx2"},
        r"vpmullw.*zmm": {"avx512f", "avx512bw"},
        r"vcvtqq2pd[^z\n]*ymm": {"avx512dq", "avx512vl"},
    }
    return set().union(*(names for sign, names in evidence.items() if re.search(sign, assembly)))


@functools.cache
def host_target() -> Target:
    with compiler_lock:
        return choose_target(llvm.get_process_triple(), _usable_features())


@contextmanager
def _scheduler_off() -> Iterator[None]:
    """LLVM has only a switch for the whole process. Hold the compiler lock."""
    llvm.set_option("vecmath", "-enable-misched=false")
    try:
        yield
    finally:
        llvm.set_option("vecmath", "-enable-misched=true")


class Compiled:
    """A module as machine code, which stays in memory until the process ends."""

    def __init__(self, module: Module) -> None:
        with compiler_lock, _scheduler_off() if module.keeps_order else nullcontext():
            self._library = _engine().create_library(module.name)
            self._library.add_llvm_module(llvm.parse_assembly(ir_text(module)))
            self._library.finalize()

    def address(self, function: Function) -> int:
        with compiler_lock:
            return self._library.get_pointer_to_function(function.ir.name)

    def assembly(self) -> str:
        with compiler_lock:
            return self._library.get_asm_str()
