"""Scalar code and control flow around the vectors, written as Python that emits LLVM IR."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np
from llvmlite import ir

from .targets import Target

VOID, POINTER = ir.VoidType(), ir.PointerType()
FLAG, BYTE, C_INT, WORD = ir.IntType(1), ir.IntType(8), ir.IntType(32), ir.IntType(64)

_serial = itertools.count()


def literal(kind: ir.Type, text: str) -> ir.Value:
    """A constant in LLVM's own notation: llvmlite is slow to spell out each element."""
    value = ir.FormattedConstant(C_INT, text)
    value.type = kind
    return value


class Module:
    """Functions and constants that are compiled together."""

    def __init__(self, name: str, target: Target) -> None:
        # One engine holds every module, so that names must differ across them.
        self.name = f"vecmath_{name}_{next(_serial)}"
        self.target = target
        self.ir = ir.Module(self.name)
        self.keeps_order = False
        """Whether LLVM must leave the instructions in the order in which they were emitted."""
        self._constants: dict[bytes, ir.GlobalVariable] = {}

    def function(
        self, name: str, parameters: Sequence[ir.Type], returns: ir.Type = VOID
    ) -> Function:
        signature = ir.FunctionType(returns, parameters)
        return Function(self, ir.Function(self.ir, signature, f"{self.name}_{name}"))

    def constant_array(self, values: np.ndarray) -> ir.GlobalVariable:
        # The padding lets a whole register be loaded from the last element.
        data = values.tobytes() + bytes(16)
        if data not in self._constants:
            kind = ir.ArrayType(BYTE, len(data))
            array = ir.GlobalVariable(self.ir, kind, f"table{len(self._constants)}")
            array.initializer = literal(kind, 'c"\\' + data.hex("\\") + '"')
            array.global_constant, array.linkage, array.align = True, "private", 64
            array.type = POINTER
            self._constants[data] = array
        return self._constants[data]


class Scalar:
    """A 64-bit integer, a pointer (whose offsets are in bytes) or a flag."""

    def __init__(self, code: Function, value: ir.Value) -> None:
        self.code = code
        self.value = value

    def _with(self, instruction: str, other: Number) -> Scalar:
        emit = getattr(self.code.builder, instruction)
        return Scalar(self.code, emit(self.value, self.code.operand(other)))

    def _compare(self, relation: str, other: Number) -> Scalar:
        left, right = self.integer, self.code.scalar(other).integer
        return Scalar(self.code, self.code.builder.icmp_signed(relation, left.value, right.value))

    @property
    def integer(self) -> Scalar:
        if self.value.type != POINTER:
            return self
        return Scalar(self.code, self.code.builder.ptrtoint(self.value, WORD))

    def __add__(self, other: Number) -> Scalar:
        if isinstance(other, int) and other == 0:
            return self
        if self.value.type != POINTER:
            return self._with("add", other)
        offset = [self.code.operand(other)]
        return Scalar(self.code, self.code.builder.gep(self.value, offset, source_etype=BYTE))

    def __sub__(self, other: Number) -> Scalar:
        return self._with("sub", other)

    def __rsub__(self, other: int) -> Scalar:
        return self.code.scalar(other) - self

    def __mul__(self, other: Number) -> Scalar:
        return self if isinstance(other, int) and other == 1 else self._with("mul", other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __floordiv__(self, other: Number) -> Scalar:
        """For operands that are not negative, as is `%`."""
        return self._with("udiv", other)

    def __mod__(self, other: Number) -> Scalar:
        return self._with("urem", other)

    def __and__(self, other: Number) -> Scalar:
        return self._with("and_", other)

    def __or__(self, other: Number) -> Scalar:
        return self._with("or_", other)

    def __invert__(self) -> Scalar:
        return Scalar(self.code, self.code.builder.not_(self.value))

    def __lt__(self, other: Number) -> Scalar:
        return self._compare("<", other)

    def __le__(self, other: Number) -> Scalar:
        return self._compare("<=", other)

    def __gt__(self, other: Number) -> Scalar:
        return self._compare(">", other)

    def __ge__(self, other: Number) -> Scalar:
        return self._compare(">=", other)

    def equals(self, other: Number) -> Scalar:
        return self._compare("==", other)

    def differs(self, other: Number) -> Scalar:
        return self._compare("!=", other)

    def __bool__(self) -> bool:
        raise TypeError("this value is known only at run time: use Function.when")

    def load(self, kind: ir.Type = WORD) -> Scalar:
        """What this points to. A narrower integer is widened."""
        return self.code.widened(self.code.builder.load(self.value, typ=kind, align=1))

    def store(self, value: Number | ir.Value) -> None:
        self.code.builder.store(self.code.operand(value), self.value, align=1)

    def word(self, index: Number) -> Scalar:
        """The address of an entry, in an array of integers or pointers."""
        return self + index * 8

    def atomic_load(self) -> Scalar:
        return Scalar(self.code, self.code.builder.load_atomic(self.value, "acquire", 8, typ=WORD))

    def atomic(self, operation: str, operand: Number) -> Scalar:
        """Apply "add", "sub" or "xchg" to the word here, and return what it held."""
        value = self.code.operand(operand)
        return Scalar(
            self.code, self.code.builder.atomic_rmw(operation, self.value, value, "seq_cst")
        )

    def replace_if(self, expected: Number, new: Number) -> Scalar:
        """Compare and swap. True if it swapped."""
        builder, operand = self.code.builder, self.code.operand
        outcome = builder.cmpxchg(self.value, operand(expected), operand(new), "seq_cst")
        return Scalar(self.code, builder.extract_value(outcome, 1))


Number = Scalar | int


class Variable:
    """A value that changes as the code runs. It ends up in a register."""

    def __init__(self, code: Function, initial: Number | ir.Value) -> None:
        self.code = code
        self.kind = code.operand(initial).type
        self._slot = code.slot(self.kind)
        self.set(initial)

    def get(self) -> Scalar:
        return Scalar(self.code, self.code.builder.load(self._slot, typ=self.kind))

    def set(self, value: Number | ir.Value) -> None:
        self.code.builder.store(self.code.operand(value), self._slot)


class Function:
    """A function being written. As a context manager, it returns at the end of the block."""

    def __init__(self, module: Module, function: ir.Function) -> None:
        self.module = module
        self.ir = function
        function.attributes.add("nounwind")
        function.attributes.add("noinline")
        self._entry = ir.IRBuilder(function.append_basic_block())
        self.builder = ir.IRBuilder(function.append_basic_block())
        self._entry.position_before(self._entry.branch(self.builder.block))
        self.parameters = [Scalar(self, parameter) for parameter in function.args]

    def __enter__(self) -> Function:
        return self

    def __exit__(self, failure: type | None, *details: object) -> None:
        if failure is None and not self.builder.block.is_terminated:
            self.leave()

    def leave(self, result: Number | ir.Value | None = None) -> None:
        if result is None:
            self.builder.ret_void()
        else:
            self.builder.ret(self.operand(result))

    def operand(self, value: Number | Function | ir.Value) -> ir.Value:
        if isinstance(value, Scalar):
            return value.value
        if isinstance(value, Function):
            return self.builder.bitcast(value.ir, POINTER)
        return WORD(value) if isinstance(value, int) else value

    def scalar(self, value: Number | ir.Value) -> Scalar:
        return Scalar(self, self.operand(value))

    def widened(self, value: ir.Value) -> Scalar:
        if isinstance(value.type, ir.IntType) and 1 < value.type.width < 64:
            value = self.builder.sext(value, WORD)
        return Scalar(self, value)

    def pointer(self, address: int) -> Scalar:
        return Scalar(self, self.builder.inttoptr(WORD(address), POINTER))

    def slot(self, kind: ir.Type) -> ir.Value:
        slot = self._entry.alloca(kind)
        slot.type = POINTER
        return slot

    def stack(self, size: int, zeroed: bool = False) -> Scalar:
        """`size` bytes that last as long as the call, aligned for any vector."""
        memory = self.slot(ir.ArrayType(BYTE, size))
        memory.align = 64
        if zeroed:
            self.intrinsic("llvm.memset.p0.i64", VOID, memory, BYTE(0), WORD(size), FLAG(0))
        return Scalar(self, memory)

    def dynamic_stack(self, size: Scalar) -> Scalar:
        memory = self.builder.alloca(BYTE, size.value)
        memory.type, memory.align = POINTER, 16
        return Scalar(self, memory)

    def zeros(self) -> Scalar:
        """The address of a zero of any scalar type."""
        return Scalar(self, self.module.constant_array(np.zeros(1)))

    def record(self, values: Sequence[Number | ir.Value]) -> Scalar:
        """An array of words on the stack."""
        memory = self.stack(8 * len(values))
        for index, value in enumerate(values):
            memory.word(index).store(value)
        return memory

    def select(self, condition: Scalar, a: Number, b: Number) -> Scalar:
        return Scalar(self, self.builder.select(condition.value, self.operand(a), self.operand(b)))

    def minimum(self, a: Number, b: Number) -> Scalar:
        return self.select(self.scalar(a) < b, a, b)

    def maximum(self, a: Number, b: Number) -> Scalar:
        return self.select(self.scalar(a) > b, a, b)

    def call(
        self,
        callee: Function | Number,
        *args: Number | Function | ir.Value,
        returns: ir.Type = VOID,
    ) -> Scalar:
        """Call a function of this module, or the C function at an address."""
        operands = [self.operand(arg) for arg in args]
        if isinstance(callee, Function):
            return self.widened(self.builder.call(callee.ir, operands))
        signature = ir.FunctionType(returns, [operand.type for operand in operands])
        address = self.builder.inttoptr(self.scalar(callee).integer.value, signature.as_pointer())
        return self.widened(self.builder.call(address, operands))

    def intrinsic(self, name: str, returns: ir.Type, *args: ir.Value) -> ir.Value:
        known = self.module.ir.globals
        if name not in known:
            ir.Function(self.module.ir, ir.FunctionType(returns, [arg.type for arg in args]), name)
        return self.builder.call(known[name], args)

    def when(self, condition: Scalar, likely: bool | None = None) -> AbstractContextManager[None]:
        return self.builder.if_then(condition.value, likely)

    def either(
        self, condition: Scalar, likely: bool | None = None
    ) -> AbstractContextManager[tuple[AbstractContextManager[None], AbstractContextManager[None]]]:
        """`with code.either(c) as (then, otherwise)`, and a `with` for each of them."""
        return self.builder.if_else(condition.value, likely)

    @contextmanager
    def forever(self) -> Iterator[Loop]:
        loop = Loop(self)
        yield loop
        if not self.builder.block.is_terminated:
            self.builder.branch(loop.top)
        self.builder.position_at_end(loop.end)

    @contextmanager
    def range(self, start: Number, stop: Number, step: Number = 1) -> Iterator[Scalar]:
        counter = Variable(self, start)
        with self.when(counter.get() < stop), self.forever() as loop:
            index = counter.get()
            yield index
            following = index + step
            counter.set(following)
            loop.break_if(following >= stop)


class Loop:
    def __init__(self, code: Function) -> None:
        self._builder = code.builder
        self.top = code.builder.append_basic_block()
        self.end = code.builder.append_basic_block()
        code.builder.branch(self.top)
        code.builder.position_at_end(self.top)

    def break_if(self, condition: Scalar) -> None:
        rest = self._builder.append_basic_block()
        self._builder.cbranch(condition.value, self.end, rest)
        self._builder.position_at_end(rest)
