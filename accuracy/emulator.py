"""Runs a module that was emitted for NEON, as a small Linux program under QEMU.

The program has no C library. It reads the arguments from stdin, calls one function, and writes
their memory to stdout. So the link fails if LLVM has turned any operation into a library call.
"""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

from vecmath.simd.jit import compiler_lock, ir_text, optimise
from vecmath.simd.native import POINTER, WORD, Function, Module, Number, Scalar, Variable

_TRIPLE = "aarch64-unknown-linux-gnu"
_PROGRAMS = [
    ["aarch64-linux-gnu-as"],
    ["aarch64-linux-gnu-ld"],
    ["qemu-aarch64-static", "qemu-aarch64"],
]
# llvmlite cannot assemble for another CPU, and LLVM has no intrinsic for this.
_SYSTEM_CALL = b".global system_call\nsystem_call: mov x8, x6; svc #0; ret\n"
_READ, _WRITE, _EXIT, _MMAP = 63, 64, 93, 222
_READABLE_AND_WRITABLE, _PRIVATE_AND_ANONYMOUS = 0x3, 0x22
_ALIGNMENT = 64


def find_programs() -> list[str]:
    """The paths of the assembler, the linker and the emulator."""
    found = {names[0]: next(filter(None, map(shutil.which, names)), "") for names in _PROGRAMS}
    if missing := [name for name, path in found.items() if not path]:
        raise FileNotFoundError(
            f"cannot find {', '.join(missing)}: "
            "apt install binutils-aarch64-linux-gnu qemu-user-static"
        )
    return list(found.values())


def assembly(module: Module) -> str:
    """The module's aarch64 assembly. This needs no other program."""
    with compiler_lock:
        machine, prepared = _prepare(module)
        return machine.emit_assembly(prepared)


def _prepare(module: Module) -> tuple[llvm.TargetMachine, llvm.ModuleRef]:
    if module.target.architecture != "aarch64":
        raise ValueError(f"the module was emitted for {module.target.name}, not for NEON")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(opt=3, codemodel="small")
    prepared = llvm.parse_assembly(ir_text(module))
    prepared.triple, prepared.data_layout = _TRIPLE, str(machine.target_data)
    optimise(prepared, machine)
    return machine, prepared


class Emulated:
    """A function of pointers and integers, which uses no address of this process."""

    def __init__(self, function: Function) -> None:
        assembler, linker, self._qemu = find_programs()
        self._takes_array = [each.value.type == POINTER for each in function.parameters]
        start = _emit_start(function)
        with compiler_lock:
            machine, prepared = _prepare(function.module)
            machine_code = machine.emit_object(prepared)
        with tempfile.TemporaryDirectory() as folder:
            ours, system, program = (Path(folder, name) for name in ("ours", "system", "program"))
            ours.write_bytes(machine_code)
            _run([assembler, "-o", system], _SYSTEM_CALL)
            _run([linker, "-e", start.ir.name, "-o", program, ours, system])
            self._program = program.read_bytes()

    def __call__(self, *arguments: np.ndarray | int) -> None:
        """Each array gets memory of its own, aligned to 64 bytes, and is then copied back."""
        if [isinstance(each, np.ndarray) for each in arguments] != self._takes_array:
            raise TypeError("give an array for each pointer, and an int for each other parameter")
        image, words = bytearray(8 * len(arguments)), []
        for each in arguments:
            if isinstance(each, np.ndarray):
                image += bytes(-len(image) % _ALIGNMENT)
                words.append(len(image))
                image += each.tobytes()
            else:
                words.append(each)
        image[: 8 * len(words)] = np.array(words, "<i8").tobytes()
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "program")
            program.write_bytes(self._program)
            program.chmod(0o700)
            after = _run([self._qemu, program], len(image).to_bytes(8, "little") + image)
        for each, offset in zip(arguments, words, strict=True):
            if isinstance(each, np.ndarray) and each.flags.writeable:
                each[...] = np.ndarray(each.shape, each.dtype, after, offset)


def _run(command: list[str | Path], given: bytes = b"") -> bytes:
    process = subprocess.run(command, input=given, capture_output=True)
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip() or f"status {process.returncode}"
        raise RuntimeError(f"{Path(command[0]).name} failed: {reason}")
    return process.stdout


def _emit_start(function: Function) -> Function:
    """The input is a size, then an image: a word for each parameter, followed by the arrays."""
    with function.module.function(f"start_{function.ir.name}", []) as code:
        header = code.stack(8)
        _transfer(code, _READ, 0, header, 8)
        size, access = header.load(), (_READABLE_AND_WRITABLE, _PRIVATE_AND_ANONYMOUS)
        address = _system_call(code, _MMAP, 0, size, *access, -1, 0)
        image = code.scalar(code.builder.inttoptr(address.value, POINTER))
        _transfer(code, _READ, 0, image, size)
        arguments = []
        for position, parameter in enumerate(function.parameters):
            word, kind = image.word(position).load(), parameter.value.type
            is_array = kind == POINTER
            arguments.append(image + word if is_array else code.builder.trunc(word.value, kind))
        code.call(function, *arguments)
        _transfer(code, _WRITE, 1, image, size)
        _system_call(code, _EXIT, 0)
    return code


def _transfer(code: Function, call: int, file: int, start: Scalar, size: Number) -> None:
    done = Variable(code, 0)
    with code.forever() as loop:
        loop.break_if(done.get() >= size)
        moved = _system_call(code, call, file, (start + done.get()).integer, size - done.get())
        with code.when(moved <= 0):
            _system_call(code, _EXIT, 1)
        done.set(done.get() + moved)


def _system_call(code: Function, number: int, *arguments: Number) -> Scalar:
    operands = [code.operand(each) for each in (*arguments, *[0] * (6 - len(arguments)), number)]
    return code.scalar(code.intrinsic("system_call", WORD, *operands))
