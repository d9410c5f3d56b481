"""From a description to indexed expressions, with every check of names, ranks and limits."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from ..ir.expressions import (
    Access,
    Assignment,
    Index,
    Reduction,
    Subscript,
    Tensor,
    call,
    index_value,
    reduce,
    volume,
)
from ..kernels import KERNELS
from ..simd import Vector, constant
from .arithmetic import EXACT_FUNCTIONS, FOLDS, INEXACT_FUNCTIONS, RESERVED, number, relax
from .description import Description
from .syntax import Equation, Node, suggestion

MAX_RANK = 30
MAX_ELEMENTS = 1 << 28
MAX_TOTAL_ELEMENTS = 1 << 31
MAX_TERMS = 1 << 40

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Program(NamedTuple):
    dtype: np.dtype
    inputs: Sequence[Tensor]
    weights: Sequence[Tensor]
    init: Sequence[Assignment]
    lets: Sequence[Assignment]
    updates: Sequence[Assignment]
    readouts: Sequence[Assignment]
    exact: bool = True

    @property
    def states(self) -> list[Tensor]:
        return [update.target.tensor for update in self.updates]

    @property
    def outputs(self) -> list[Tensor]:
        return [readout.target.tensor for readout in self.readouts]


@functools.lru_cache(maxsize=256)
def translate(description: Description, dtype: np.dtype) -> Program:
    translator, section = _Translator(description, dtype), description.section
    inputs, weights = (
        [translator.declare(equation, equation.declaration()) for equation in section(name)]
        for name in ("inputs", "weights")
    )
    parsed = {
        name: [(equation, *equation.assignment()) for equation in section(name)]
        for name in ("init", "let", "update", "readout")
    }
    lets, states, _ = (
        [translator.declare(equation, target) for equation, target, _ in parsed[name]]
        for name in ("let", "update", "readout")
    )
    translator.readable.update(weights)
    init: dict[Tensor, Assignment] = {}
    for equation, target, value in parsed["init"]:
        translator.check_init(equation, target, states, init)
        assignment = translator.assign(equation, target, value)
        init[assignment.target.tensor] = assignment
    translator.readable.update(inputs, states)
    step = []
    for equation, target, value in parsed["let"] + parsed["update"] + parsed["readout"]:
        step.append(translator.assign(equation, target, value))
        if equation.section == "let":
            translator.readable.add(step[-1].target.tensor)
    if not translator.exact:
        step = relax(step, inputs)
    ends = len(lets), len(lets) + len(states)
    sections = step[: ends[0]], step[ends[0] : ends[1]], step[ends[1] :]
    return Program(dtype, inputs, weights, [*init.values()], *sections, translator.exact)


def _subscript(index: Index | None, offset: int = 0) -> Subscript:
    """An index of size 1 is the number 0, and needs no loop."""
    return Subscript(index if index and index.size > 1 else None, offset)


class _Translator:
    equation: Equation

    def __init__(self, description: Description, dtype: np.dtype) -> None:
        self.dtype = dtype
        self.indices = {name: Index(name, size) for name, size in description.sizes}
        self.tensors: dict[str, Tensor] = {}
        self.sections: dict[Tensor, str] = {}
        self.readable: set[Tensor] = set()
        self.elements = 0
        self.exact = True
        if taken := RESERVED.intersection(self.indices):
            raise ValueError(f"index: {min(taken)!r} is a reserved name")

    def fail(self, node: Node, problem: str) -> NoReturn:
        self.equation.fail(node.token, problem)

    def unknown(self, node: Node, kind: str, known: Iterable[str]) -> NoReturn:
        name = node.token.text
        self.fail(node, f"unknown {kind} {name[:60]!r}{suggestion(name, known)}")

    def index(self, node: Node) -> Index:
        if node.token.text in self.tensors:
            self.fail(node, f"{node.token.text!r} is a tensor, and an index is needed here")
        return self.indices.get(node.token.text) or self.unknown(node, "index", self.indices)

    def index_in_scope(self, node: Node, scope: Sequence[Index]) -> Index:
        if (index := self.index(node)) not in scope:
            self.fail(
                node, f"the index {index.name!r} is out of scope: not on the left, nor summed"
            )
        return index

    def axes(self, target: Node) -> tuple[Index, ...]:
        if len(target.children) > MAX_RANK:
            self.fail(target, f"more subscripts than the limit of {MAX_RANK}")
        axes: list[Index] = []
        for subscript in target.children:
            if subscript.token.kind != "name" or subscript.operators:
                self.fail(subscript, "only a plain index may stand here")
            index = self.index(subscript)
            if index in axes and self.equation.section not in ("inputs", "weights"):
                self.fail(subscript, f"the index {index.name!r} is repeated on the left")
            axes.append(index)
        return tuple(axes)

    def declare(self, equation: Equation, target: Node) -> Tensor:
        self.equation, name = equation, target.token.text
        if name in RESERVED:
            self.fail(target, f"{name!r} is a reserved name")
        if name in self.indices or name in self.tensors:
            where = "index" if name in self.indices else self.sections[self.tensors[name]]
            self.fail(target, f"duplicate name {name!r}: it is declared in {where} too")
        tensor = self.tensors[name] = Tensor(name, self.dtype, self.axes(target))
        self.sections[tensor] = equation.section
        self.elements += volume(tensor.axes)
        if volume(tensor.axes) > MAX_ELEMENTS:
            self.fail(target, f"{name!r} has more elements than the limit of 2^28")
        if self.elements > MAX_TOTAL_ELEMENTS:
            self.fail(target, "the tensors together have more elements than the limit of 2^31")
        return tensor

    def check_init(
        self, equation: Equation, target: Node, states: list[Tensor], done: Iterable[Tensor]
    ) -> None:
        self.equation, name = equation, target.token.text
        state = self.tensors.get(name)
        if state is None or state not in states:
            hint = suggestion(name, (state.name for state in states))
            self.fail(target, f"{name!r} is not a state, since no update assigns it{hint}")
        if state in done:
            self.fail(target, f"{name!r} is initialised twice")
        shape = tuple(axis.size for axis in self.axes(target))
        if shape != state.shape:
            self.fail(target, f"{name!r} has the shape {state.shape} in update, and {shape} here")

    def assign(self, equation: Equation, target: Node, value: Node) -> Assignment:
        self.equation = equation
        scope = self.axes(target)
        access = Access(self.tensors[target.token.text], tuple(map(_subscript, scope)))
        return Assignment(access, self.value(value, scope))

    def value(self, node: Node, scope: Sequence[Index]) -> Vector:
        text = node.token.text
        if node.kind == "number":
            if np.isinf(value := number(text, self.dtype)):
                self.fail(node, f"this number is not finite in {self.dtype}")
            return constant(value, self.dtype)
        if node.kind == "name" and text == "pi":
            return constant(math.pi, self.dtype)
        if node.kind == "name" and text in self.indices:
            index = self.index_in_scope(node, scope)
            return index_value(index, self.dtype) if index.size > 1 else constant(0, self.dtype)
        if node.kind in ("name", "read"):
            return self.read(node, scope)
        if node.kind == "call" and text in FOLDS:
            return self.fold(node, scope)
        function = self.function(node) if node.kind == "call" else None
        # A comprehension would double the frames, and reach Python's limit before ours.
        first, *rest = operands = [*map(self.value, node.children, itertools.repeat(scope))]
        if function:
            return function(*operands)
        if node.kind == "power":
            self.exact = False
            is_square = rest[0].op == "constant" and rest[0].detail == first.like(2).detail
            return first * first if is_square else call(KERNELS["pow"], *operands)
        for symbol, operand in zip(node.operators, rest, strict=True):
            first = _OPERATORS[symbol](first, operand)
        return -first if node.kind == "negate" else first

    def read(self, node: Node, scope: Sequence[Index]) -> Vector:
        name = node.token.text
        if name in self.indices:
            self.fail(node, f"{name!r} is an index, and takes no subscripts")
        tensor = self.tensors.get(name) or self.unknown(node, "name", [*self.tensors, "pi"])
        if tensor not in self.readable:
            section, source = self.equation.section, self.sections[tensor]
            reason = "is not computed yet" if section == "let" == source else f"is in {source}"
            self.fail(node, f"{section} may not read {name!r}, which {reason}")
        if len(node.children) != len(tensor.axes):
            rank, given = len(tensor.axes), len(node.children)
            self.fail(node, f"{name!r} has rank {rank}, but is given {given} subscript(s)")
        subscripts = tuple(
            _subscript(self.index_in_scope(s, scope) if s.token.kind == "name" else None, s.offset)
            for s in node.children
        )
        for (index, offset), size in zip(subscripts, tensor.shape, strict=True):
            if not -(index.size if index else 1) < offset < size:
                return constant(0, self.dtype)
        return Access(tensor, subscripts).read()

    def check_arity(self, node: Node, arity: int) -> None:
        if len(node.children) != arity:
            given = len(node.children)
            self.fail(node, f"{node.token.text} takes {arity} argument(s), but is given {given}")

    def function(self, node: Node) -> functools.partial[Vector]:
        name = node.token.text
        if name in EXACT_FUNCTIONS:
            self.check_arity(node, EXACT_FUNCTIONS[name].__code__.co_argcount)
            return functools.partial(EXACT_FUNCTIONS[name])
        if name not in INEXACT_FUNCTIONS:
            self.unknown(node, "function", [*EXACT_FUNCTIONS, *INEXACT_FUNCTIONS, *FOLDS])
        self.check_arity(node, 1)
        self.exact = False
        return functools.partial(call, INEXACT_FUNCTIONS[name])

    def fold(self, node: Node, scope: Sequence[Index]) -> Vector:
        self.check_arity(node, 2)
        (name, body), fold = node.children, FOLDS[node.token.text]
        if name.kind != "name":
            self.fail(name, f"the first argument of {node.token.text} must be an index")
        if (index := self.index(name)) in scope:
            self.fail(name, f"the index {index.name!r} is already in scope, so cannot be summed")
        if volume([*scope, index]) > MAX_TERMS:
            self.fail(name, "one step would have more terms than the limit of 2^40")
        term = self.value(body, [*scope, index])
        if index.size == 1:
            return fold.finish(fold.step(fold.start(self.dtype), term))
        return reduce(Reduction(fold, (index,)), term)
