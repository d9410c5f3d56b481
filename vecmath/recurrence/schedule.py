"""When each value of a program is computed: once, for a block of steps, or in each step.

Moving a value to a temporary changes no bits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..ir.expressions import (
    Access,
    Assignment,
    FreeIndices,
    Index,
    Tensor,
    reads,
    rewrite,
    stash,
    temporary,
    volume,
)
from ..simd import Vector
from ..simd.value import in_order
from .program import Program

_COSTLY = ("call", "reduce")
_LARGEST_TEMPORARY = 1 << 22
_LARGEST_AHEAD = 1 << 14


class Schedule(NamedTuple):
    once: list[Assignment]
    """Terms of the weights alone. Their results are weights to the rest."""
    ahead: list[Assignment]
    """What reads no state, so that a block of steps can share the loading of its weights."""
    each_step: list[Assignment]


def schedule(program: Program) -> Schedule:
    step = [*program.lets, *_committed_together(program.updates), *program.readouts]
    fixed = set(program.weights)
    once: list[Assignment] = []
    stateless, each_step = fixed | set(program.inputs), []
    lets = {let.target.tensor for let in program.lets}
    for statement in step:
        # With no inputs, this is the program that computes another's `once`.
        for part in _split(statement, stateless) if program.inputs else [statement]:
            target, sources = part.target.tensor, {read.tensor for read in reads([part.value])}
            if part.target is not statement.target or target in lets:
                if sources <= fixed:
                    once.append(part)
                    fixed.add(target)
                if sources <= stateless and (
                    target in fixed or volume(target.axes) <= _LARGEST_AHEAD
                ):
                    stateless.add(target)
            if target not in fixed:
                each_step.append(part)
    ahead: list[Assignment] = []
    wanted: set[Tensor] = set()
    for part in reversed(each_step):
        has_sum = any(node.op == "reduce" for node in in_order([part.value]))
        if part.target.tensor in stateless and (has_sum or part.target.tensor in wanted):
            ahead.insert(0, part)
            wanted.update(read.tensor for read in reads([part.value]))
    moved = {part.target.tensor for part in ahead}
    left = [part for part in each_step if part.target.tensor not in moved]
    return Schedule(once, ahead, _in_fewer_passes(left))


def _in_fewer_passes(statements: Sequence[Assignment]) -> list[Assignment]:
    """A statement that the next one sums or copies is computed, and stored, in that one's loop."""
    merged: list[Assignment] = []
    for statement in statements:
        if merged and _can_run_inside(merged[-1], statement):
            target, value = merged.pop()
            statement = _with_value(statement, target, stash(target, value))
        merged.append(statement)
    return merged


def _with_value(statement: Assignment, read: Access, value: Vector) -> Assignment:
    def rule(_: Vector, node: Vector) -> Vector:
        return value if node.op == "read" and node.detail == read else node

    return Assignment(statement.target, *rewrite([statement.value], rule))


def _can_run_inside(first: Assignment, second: Assignment) -> bool:
    """Whether the second visits each element once, and no read can see a store out of turn."""
    sums = [node for node in in_order([second.value]) if node.op == "reduce"]
    if len(sums) > 1 or not (sums or second.value.op == "read"):
        return False
    visited = [*second.target.indices, *(index for node in sums for index in node.detail.indices)]
    sources = reads([first.value, second.value])
    return (
        set(visited) == set(first.target.indices)
        and first.target in reads([second.value])
        and not any(node.op in ("reduce", "stash") for node in in_order([first.value]))
        and all(read == first.target for read in sources if read.tensor is first.target.tensor)
        and all(read.tensor is not second.target.tensor for read in sources)
    )


def _committed_together(updates: Sequence[Assignment]) -> list[Assignment]:
    """Updates in an order that lets most of them overwrite their state. The rest use a copy."""
    sources = {update.target.tensor: reads([update.value]) for update in updates}
    readers = dict.fromkeys(sources, 0)
    for state, accesses in sources.items():
        for other in {read.tensor for read in accesses} & sources.keys() - {state}:
            readers[other] += 1
    ordered, copies, left = [], [], list(updates)
    while left:
        update = min(left, key=lambda update: readers[update.target.tensor])
        left.remove(update)
        state = update.target.tensor
        own = [read for read in sources[state] if read.tensor is state]
        if readers[state] or not all(_reads_onward(read, update.target) for read in own):
            new = temporary(state.dtype, update.target.indices)
            copies.append(Assignment(update.target, new.read()))
            update = Assignment(new, update.value)
        ordered.append(update)
        for other in {read.tensor for read in sources[state]} & sources.keys() - {state}:
            readers[other] -= 1
    return ordered + copies


def _reads_onward(read: Access, target: Access) -> bool:
    """Whether loops that run upward reach each element that is read before they overwrite it."""
    pairs = zip(read.subscripts, target.subscripts, strict=True)
    return all(source.along is written.along and source.offset >= 0 for source, written in pairs)


def _split(statement: Assignment, stateless: set[Tensor]) -> list[Assignment]:
    """The statement, after temporaries for the costly terms that gain from loops of their own."""
    (root,) = rewrite([statement.value])
    nodes, free = list(in_order([root])), FreeIndices()
    has_calls = any(node.op == "call" for node in nodes)
    has_state = _propagated(nodes, lambda read: read.tensor not in stateless)
    scopes = {root: frozenset(statement.target.indices)}
    moved: dict[Vector, Sequence[Index]] = {}
    for node in reversed(nodes):
        scope, size = scopes[node], volume(free[node])
        is_sum = node.op == "reduce"
        if node.op in _COSTLY and (
            (is_sum and node.detail.is_across_lanes and (node is not root or size < volume(scope)))
            or (size < volume(scope) and size <= _LARGEST_TEMPORARY)
            or (is_sum and not has_state[node] and has_state[root] and size <= _LARGEST_AHEAD)
            or (is_sum and has_calls and node is not root and size <= _LARGEST_AHEAD)
        ):
            known = statement.target.indices
            moved[node] = [*sorted(free[node].difference(known), key=lambda index: index.name)]
            moved[node] = [*moved[node], *(index for index in known if index in free[node])]
            scope = free[node]
        for arg in node.args:
            inner = node.detail.indices if is_sum else ()
            scopes[arg] = scopes.get(arg, frozenset()).union(scope, inner)
    parts = []

    def extract(old: Vector, new: Vector) -> Vector:
        if old not in moved:
            return new
        parts.append(Assignment(temporary(new.dtype, moved[old]), new))
        return parts[-1].target.read()

    (value,) = rewrite([root], extract)
    return [*parts, Assignment(statement.target, value)]


def _propagated(nodes: Sequence[Vector], test: Callable[[Access], bool]) -> dict[Vector, bool]:
    """For each node, whether any read below it passes the test."""
    found: dict[Vector, bool] = {}
    for node in nodes:
        found[node] = test(node.detail) if node.op == "read" else any(map(found.get, node.args))
    return found
