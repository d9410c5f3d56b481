"""Which index of each statement runs across the lanes, and which axis of a tensor is contiguous.

The choices depend on each other. So each index is tried as everyone's favourite, and the cheapest
outcome by a count of instructions is kept.
"""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..ir.emitter import Loop, Nest
from ..ir.expressions import Access, Assignment, FreeIndices, Index, Tensor, accesses, volume
from ..ir.tiling import even_share, node_cost
from ..simd.targets import Target
from ..simd.value import in_order

_FAVOURITES_TRIED = 6
_SHIFT_PENALTY = 40
"""A vector read that straddles two recent stores waits for them both."""
_UNROLLED_COST = 200
_TILE_COST = 800
_SHARED_TILE = 4

Layouts = Mapping[Tensor, int | None]
"""The contiguous axis of each tensor but the weights, which are packed to suit each read."""


class Statement:
    """An assignment, with what the choices need to know of it."""

    def __init__(self, assignment: Assignment, bound: Collection[Index]) -> None:
        self.assignment = assignment
        self.indices = [index for index in assignment.target.indices if index not in bound]
        nodes, free = list(in_order([assignment.value])), FreeIndices()
        self.sums = [node.detail for node in nodes if node.op == "reduce"]
        self.size = sum(map(node_cost, nodes)) + 1
        self.has_calls = any(node.op == "call" for node in nodes)
        self.costs: Counter[frozenset[Index]] = Counter()
        for node in nodes:
            span = free[node].union(node.detail.indices if node.op == "reduce" else ())
            self.costs[span.difference(bound)] += node_cost(node)
        self.costs[frozenset(self.indices)] += 1
        self.accesses = [assignment.target, *accesses([assignment.value])]
        self.forced = next((s.indices[-1] for s in self.sums if s.is_across_lanes), None)
        self.bound = bound

    def choices(self) -> list[Index | None]:
        if self.forced:
            return [self.forced]
        return [*(index for index in reversed(self.indices) if not index.dynamic), None]

    def vectors(self, indices: Collection[Index], spread: Index | None, lanes: int) -> int:
        sizes = (i.size for i in indices if i is not spread and i not in self.bound)
        return math.prod(sizes) * (-(-spread.size // lanes) if spread and spread in indices else 1)

    def cost(self, spread: Index | None, layouts: Layouts, lanes: int) -> int:
        total = sum(cost * self.vectors(span, spread, lanes) for span, cost in self.costs.items())
        for access in self.accesses:
            axes = _axes_along(access, spread)
            if spread and axes and access.tensor in layouts:
                vectors = self.vectors(access.indices, spread, lanes)
                if axes != [layouts[access.tensor]]:
                    total += vectors * 2 * min(lanes, spread.size)
                elif access.subscripts[axes[0]].offset:
                    total += _SHIFT_PENALTY + vectors
        return total


def _axes_along(access: Access, index: Index | None) -> list[int]:
    return [
        k for k, subscript in enumerate(access.subscripts) if index and subscript.along is index
    ]


class Plan(NamedTuple):
    cost: int
    spreads: list[Index | None]
    layouts: Layouts


def plan(statements: Sequence[Statement], given: Layouts, free: set[Tensor], lanes: int) -> Plan:
    """`given` has the layouts that are fixed, and `free` the tensors whose layouts we choose."""

    def with_favourite(favourite: Index | None) -> Plan:
        votes: dict[Tensor, Counter[int]] = defaultdict(Counter)
        for statement in statements:
            choices = statement.choices()
            widest = max(choices, key=lambda index: min(index.size, 4 * lanes) if index else 0)
            spread = favourite if favourite in choices and favourite else widest
            for access in statement.accesses:
                for axis in _axes_along(access, spread):
                    votes[access.tensor][axis] += volume(access.indices)
        layouts = {
            tensor: max(votes[tensor], key=votes[tensor].__getitem__, default=None)
            for tensor in free
        }
        layouts.update(given)
        costs = [functools.partial(s.cost, layouts=layouts, lanes=lanes) for s in statements]
        spreads = [min(s.choices(), key=cost) for s, cost in zip(statements, costs, strict=True)]
        total = sum(cost(spread) for cost, spread in zip(costs, spreads, strict=True))
        in_vectors = {
            access.tensor
            for statement, spread in zip(statements, spreads, strict=True)
            for access in statement.accesses
            if _axes_along(access, spread)
        }
        # Copied as a vector, a state of scalars would be packed and unpacked in every step.
        return Plan(total, spreads, layouts | dict.fromkeys(free - in_vectors))

    uses = Counter(index for statement in statements for index in statement.choices() if index)
    favourites = [None, *(index for index, _ in uses.most_common(_FAVOURITES_TRIED))]
    return min(map(with_favourite, favourites), key=lambda plan: plan.cost)


def nest(
    statement: Statement, spread: Index | None, shared: Sequence[Index], target: Target
) -> Nest:
    """The loops. The `shared` indices, of time and batch, are those that no weight depends on."""
    lanes = target.lanes(statement.assignment.value.dtype) if spread else 1
    while spread and not statement.forced and 2 < lanes >= 2 * spread.size:
        lanes //= 2
    counts = {index: statement.vectors([index], spread, lanes) for index in statement.indices}
    own = [index for index in statement.indices if index not in shared and index is not spread]
    common = [index for index in statement.indices if index in shared and index is not spread]
    inner = [spread] if spread in counts else []

    in_registers = target.registers // (8 if statement.has_calls else 4)
    room = max(1, min(in_registers, _TILE_COST // statement.size))
    vectors = math.prod(counts.values())
    if vectors <= min(target.registers, _UNROLLED_COST // statement.size) and not statement.sums:
        room = vectors  # with no loop left, small tensors stay in registers
    copies = dict.fromkeys(counts, 1)
    if statement.sums and common and not statement.has_calls:
        copies[common[-1]] = min(_SHARED_TILE, counts[common[-1]])
        room = max(3, target.registers // 8)
    depth = max(
        (s.partials // (lanes if s.is_across_lanes else 1) for s in statement.sums), default=1
    )
    room = max(1, room // depth)
    for index in [*inner, *reversed(own), *reversed(common)]:
        if index and copies[index] == 1 and not index.dynamic:
            copies[index] = even_share(counts[index], room)
            room //= copies[index]
    # Innermost, the shared indices find a weight's panel still in the cache.
    order = [*own, *inner, *common] if statement.sums else [*common, *own, *inner]
    loops = [Loop(index, copies[index], index is spread) for index in order if index]
    return Nest(loops, lanes, [statement.assignment])
