"""The loops of one stage: which of them become one, and how they are tiled."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from ..ir.emitter import Loop, Nest
from ..ir.expressions import (
    Access,
    Assignment,
    Index,
    Subscript,
    Tensor,
    accesses,
    rewrite,
    with_accesses,
)
from ..ir.tiling import node_cost
from ..simd import FLOAT32, FLOAT64, Vector
from ..simd.targets import Target
from ..simd.value import in_order
from .nodes import Layout
from .stages import Stage

_TILE_COST = 480
_STRIDED_COST = 48
_MEMORY_COST = 4
_MOST_LONG_ROWS = 4


class Loops:
    def __init__(self, stage: Stage, layouts: Mapping[Tensor, Layout], target: Target) -> None:
        self.layouts, self.target = layouts, target
        self.outer, self.assignments = stage.loops, stage.assignments
        self.merged: list[tuple[Index, Index]] = []
        """Each index that is gone, outermost first, with the one that now runs through it."""
        self._merge()
        nodes = self._nodes()
        self.sums = [node for node in nodes if node.op == "reduce"]
        self.indices = [*self.outer, *(i for node in self.sums for i in node.detail.indices)]
        along_rows = [node.detail.indices[-1] for node in self.sums if node.detail.is_across_lanes]
        self.spread = list(dict.fromkeys([*self.outer[-1:] * stage.spread, *along_rows]))
        self.cost = sum(map(node_cost, nodes)) + _MEMORY_COST
        is_single = any(node.dtype == FLOAT32 for node in nodes)
        self.lanes = target.lanes(FLOAT32 if is_single else FLOAT64) if self.spread else 1
        strided = sum(map(self._is_strided, self.accesses()))
        self._affordable = _TILE_COST // (self.cost + strided * _STRIDED_COST)
        self._rows = [index for index in self.outer if index not in self.spread][-1:]

    def _nodes(self) -> list[Vector]:
        return list(in_order(assignment.value for assignment in self.assignments))

    def accesses(self) -> list[Access]:
        targets, values = zip(*self.assignments, strict=True)
        return [*targets, *accesses(values)]

    def _merge(self) -> None:
        """Make one loop of two nested ones, wherever every array lets them be."""
        nodes, touched = self._nodes(), self.accesses()
        counted = {node.detail for node in nodes if node.op == "index"}
        chains = [self.outer, *(node.detail.indices for node in nodes if node.op == "reduce")]
        for pair in itertools.chain.from_iterable(map(itertools.pairwise, chains)):
            if counted.isdisjoint(pair) and all(self._is_dense(x, *pair) for x in touched):
                self.merged.append(pair)
        gone = {outer for outer, _ in self.merged}

        def merged(access: Access) -> Access:
            kept = (Subscript(None) if s.along in gone else s for s in access.subscripts)
            return Access(access.tensor, tuple(kept))

        def rule(_: Vector, node: Vector) -> Vector:
            if node.op == "reduce":
                kept = tuple(index for index in node.detail.indices if index not in gone)
                node.detail = node.detail._replace(indices=kept)
            return node

        targets, values = zip(*self.assignments, strict=True)
        rewritten = rewrite(with_accesses(values, merged), rule)
        self.assignments = list(map(Assignment, map(merged, targets), rewritten))
        self.outer = [index for index in self.outer if index not in gone]

    def _is_dense(self, access: Access, outer: Index, inner: Index) -> bool:
        if not {outer, inner}.intersection(access.indices):
            return True
        layout = self.layouts[access.tensor]
        alongs = [access.subscripts[axis].along for axis in layout.order]
        steps = zip(itertools.pairwise(alongs), layout.dense, strict=False)
        return any(pair == (outer, inner) and is_dense for pair, is_dense in steps)

    def _is_strided(self, access: Access) -> bool:
        if set(self.spread).isdisjoint(access.indices):
            return False
        layout = self.layouts[access.tensor]
        return not (layout.dense[-1] and access.subscripts[layout.order[-1]].along in self.spread)

    def _nest(self, tiled: Sequence[Index], copies: int) -> Nest:
        loops = [Loop(i, max(copies, 1) if i in tiled else 1, i in self.spread) for i in self.outer]
        return Nest(loops, self.lanes, self.assignments)

    def nest(self) -> Nest:
        """As many vectors in flight as the registers hold, and as compile quickly."""
        registers = self.target.registers
        room = min(self._affordable, registers // (4 if self.sums else 8))
        for node in self.sums:
            words = node.detail.fold.start(node.args[0].dtype)
            count = node.detail.partials if node.detail.is_across_lanes else self.lanes
            size = count * sum(word.dtype.itemsize for word in words)
            room = min(room, registers // 2 * self.target.vector_bytes // size)
        if self._rows and any(node.detail.is_across_lanes for node in self.sums):
            return self._nest(self._rows, min(room, _MOST_LONG_ROWS))
        return self._nest(self.outer[-1:], room)

    def nest_for_short_rows(self) -> Nest | None:
        """Rows that fit in one vector go many together: each has too little work to overlap."""
        if not (self._rows and self.spread) or len(self.indices) > len(self.outer) + len(self.sums):
            return None
        if not all(node.detail.is_across_lanes for node in self.sums):
            return None
        room = self.target.registers // (4 if self.sums else 8)
        return self._nest(self._rows, min(room, 2 * self._affordable))
